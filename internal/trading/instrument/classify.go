// Package instrument works out what a symbol names, for sources such as bar files that give nothing but the name.
package instrument

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// Pair is one asset priced in another.
type Pair struct {
	// Class is Forex for two currencies, Commodity for a metal (which keeps forex hours) and Crypto for a coin.
	Class api.AssetClass
	// Base is what one unit is, and Quote is what it is priced in: EUR and USD for EURUSD.
	Base, Quote string
}

var (
	// currencies is not all of ISO 4217, which has such words and tickers as ALL, TOP and AMD.
	currencies = strings.Fields(`USD EUR JPY GBP AUD CAD CHF NZD CNH CNY HKD SGD INR KRW TWD THB IDR MYR PHP VND PKR
		SEK NOK DKK ISK PLN CZK HUF RON RUB UAH KZT TRY ILS SAR AED QAR KWD EGP NGN KES ZAR MXN BRL ARS CLP COP PEN`)
	metals = strings.Fields("XAU XAG XPT XPD")
	// stablecoins are worth a dollar. No ticker ends in one, so whatever is priced in one is a coin.
	stablecoins = strings.Fields("USDT USDC FDUSD")
	// quoteCoins also price other coins, but tickers such as GBTC end in them, so the base must be a known coin.
	quoteCoins = strings.Fields("BTC XBT ETH BNB BUSD TUSD DAI")
	coins      = slices.Concat(stablecoins, quoteCoins, strings.Fields(`XRP SOL ADA DOGE XDG TRX LTC BCH BSV DOT LINK
		AVAX XLM XMR ETC EOS ATOM UNI MATIC POL SHIB TON NEAR APT ARB OP SUI FIL ICP HBAR VET ALGO XTZ AAVE MKR ZEC
		DASH NEO IOTA MIOTA PEPE BONK WIF INJ SEI TIA TAO HYPE ENA ONDO RENDER RNDR FET GRT SAND MANA AXS CRV SNX COMP
		SUSHI YFI LDO STX IMX KAS CRO FTM LUNA EGLD THETA RUNE CHZ ENJ BAT ZRX QTUM XEM WAVES KSM PAXG XAUT WBTC`))
	quotes = slices.Concat(stablecoins, currencies, quoteCoins)

	// alsoTickers are currencies that are stocks too. NOK_EUR is more likely Nokia in euros than the krone.
	alsoTickers = strings.Fields("NOK COP PEN PHP")

	word = regexp.MustCompile(`[A-Za-z0-9]+`)
	// markedSuffix is a broker's suffix in lower case after a pair in upper case, as in EURUSDm.
	markedSuffix = regexp.MustCompile(`^([A-Z0-9]{6,})[a-z]+[0-9]*$`)
	// knownSuffix is an account type, or the timeframe that MetaTrader adds to an export's name, as in EURUSD60.
	knownSuffix = regexp.MustCompile(`^(M|C|I|R|Z|SB|PRO|ECN|RAW|STD|MINI|MICRO|PERP)?([MHDW]?[0-9]+[MHDW]?|DAILY)?$`)
)

// Classify reports whether a symbol names a pair of currencies, a metal against a currency, or a coin against a
// currency or another coin. It reads EURUSD, EUR_USD, EUR-USD, EURUSD=X, EURUSD.pro, EURUSDm and Binance_BTCUSDT_1h.
// A name that could be a stock's ticker, such as BTC or GBTC, is not a pair.
func Classify(symbol string) (Pair, bool) {
	words := word.FindAllString(symbol, -1)
	for i, text := range words {
		words[i] = strings.ToUpper(markedSuffix.ReplaceAllString(text, "$1"))
	}
	for i, text := range words {
		if pair, ok := splitPair(text); ok {
			return pair, true
		}
		if i+1 == len(words) {
			break
		}
		next := words[i+1]
		if slices.Contains(alsoTickers, text) && (next == "USD" || next == "EUR" || next == "GBP") {
			continue
		}
		if pair, ok := pairOf(text, next); ok {
			return pair, true
		}
	}
	// Yahoo writes USDJPY as JPY=X.
	if quote, ok := strings.CutSuffix(strings.ToUpper(symbol), "=X"); ok && slices.Contains(currencies, quote) {
		return pairOf("USD", quote)
	}
	return Pair{}, false
}

// IsDollar reports whether a currency is the US dollar or a stablecoin that is worth one.
func IsDollar(currency string) bool {
	return currency == "USD" || currency == "BUSD" || currency == "TUSD" || slices.Contains(stablecoins, currency)
}

// splitPair reads a pair that is written as one word.
func splitPair(text string) (Pair, bool) {
	for _, quote := range quotes {
		at := strings.LastIndex(text, quote)
		if at < 1 || !knownSuffix.MatchString(text[at+len(quote):]) {
			continue
		}
		if pair, ok := pairOf(text[:at], quote); ok {
			return pair, true
		}
	}
	return Pair{}, false
}

func pairOf(base, quote string) (Pair, bool) {
	pair := Pair{Base: usualName(base), Quote: usualName(quote)}
	switch inCurrency := slices.Contains(currencies, quote); {
	case pair.Base == pair.Quote:
		return Pair{}, false
	case inCurrency && slices.Contains(currencies, base):
		pair.Class = api.Forex
	case inCurrency && slices.Contains(metals, base):
		pair.Class = api.Commodity
	case slices.Contains(stablecoins, quote), slices.Contains(coins, base) && slices.Contains(quotes, quote):
		pair.Class = api.Crypto
	default:
		return Pair{}, false
	}
	return pair, true
}

// usualName replaces Kraken's and BitMEX's name for Bitcoin.
func usualName(asset string) string {
	if asset == "XBT" {
		return "BTC"
	}
	return asset
}
