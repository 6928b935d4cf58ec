package instrument

// minorUnits are the hundredths that some exchanges quote in, with their currencies.
var minorUnits = map[string]string{"GBp": "GBP", "GBX": "GBP", "ZAc": "ZAR", "ZAC": "ZAR", "ILA": "ILS", "USX": "USD"}

// MajorUnit returns the currency of a unit such as pence, and the power of ten that turns a price into it.
// Any other code is returned as it is.
func MajorUnit(code string) (currency string, shift int32) {
	if major, ok := minorUnits[code]; ok {
		return major, -2
	}
	if code == "KWF" { // fils, of which a dinar has 1,000
		return "KWD", -3
	}
	return code, 0
}

// SharesQuoteInHundredths reports whether a currency's exchanges quote shares in pence or the like.
func SharesQuoteInHundredths(currency string) bool {
	return currency == "GBP" || currency == "ZAR" || currency == "ILS"
}
