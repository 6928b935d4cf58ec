package instrument

// demoPair is the demo market's price of a euro in dollars.
const demoPair = "DEMO-FX"

// RatePair is a symbol whose price may give the rate between two currencies.
type RatePair struct {
	Symbol string
	// Inverse is set if its price is that of the second currency in the first.
	Inverse bool
}

// AsDollars counts a dollar stablecoin as a dollar.
func AsDollars(currency string) string {
	if IsDollar(currency) {
		return "USD"
	}
	return currency
}

// RatePairs lists the names under which feeds have the rate from one currency to another, in the order to try them.
// withDemo allows the demo market's made-up rate, which is only for its own made-up symbols.
func RatePairs(from, to string, withDemo bool) []RatePair {
	from, to = AsDollars(from), AsDollars(to)
	pairs := []RatePair{
		{from + to, false}, {from + "_" + to, false}, {to + from, true}, {to + "_" + from, true},
		{from + to + "=X", false},
	}
	if to == "USD" {
		pairs = append(pairs, RatePair{from + "USDT", false})
	} else if from == "USD" {
		pairs = append(pairs, RatePair{to + "USDT", true})
	}
	if withDemo && (from+to == "EURUSD" || to+from == "EURUSD") {
		pairs = append(pairs, RatePair{demoPair, to == "EUR"})
	}
	return pairs
}
