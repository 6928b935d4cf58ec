package instrument_test

import (
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/instrument"
)

func TestPairs(t *testing.T) {
	for want, symbols := range map[instrument.Pair]string{
		{Class: api.Forex, Base: "EUR",
			Quote: "USD"}: "EURUSD eurusd EUR_USD EUR-USD EUR/USD EUR.USD EURUSD=X EURUSDm EURUSDM EURUSDc " +
			"EURUSD.pro EURUSD# EURUSD60 EURUSDH1 EURUSD_H1 OANDA:EURUSD DAT_ASCII_EURUSD_M1_2020",
		{Class: api.Forex, Base: "USD", Quote: "JPY"}:     "USDJPY JPY=X usd_jpy",
		{Class: api.Forex, Base: "USD", Quote: "TRY"}:     "USDTRY",
		{Class: api.Forex, Base: "USD", Quote: "CAD"}:     "USDCAD",
		{Class: api.Forex, Base: "NOK", Quote: "SEK"}:     "NOKSEK NOK_SEK",
		{Class: api.Commodity, Base: "XAU", Quote: "USD"}: "XAUUSD XAU_USD XAUUSDm",
		{Class: api.Crypto, Base: "BTC",
			Quote: "USDT"}: "BTCUSDT btcusdt BTC_USDT BTCUSDT.P Binance_BTCUSDT_d BTCUSDT-1m-2024-01",
		{Class: api.Crypto, Base: "BTC", Quote: "USD"}:     "BTC-USD BTCUSD XBTUSD_1440 BTCUSDm",
		{Class: api.Crypto, Base: "BTC", Quote: "FDUSD"}:   "BTCFDUSD",
		{Class: api.Crypto, Base: "BNB", Quote: "USD"}:     "BNBUSD",
		{Class: api.Crypto, Base: "DOT", Quote: "USD"}:     "DOTUSD",
		{Class: api.Crypto, Base: "ETH", Quote: "BTC"}:     "ETH_BTC ETHBTC",
		{Class: api.Crypto, Base: "USDT", Quote: "TRY"}:    "USDTTRY",
		{Class: api.Crypto, Base: "1INCH", Quote: "USDC"}:  "1INCHUSDC",
		{Class: api.Crypto, Base: "NEWONE", Quote: "USDT"}: "NEWONEUSDT NEWONE-USDT",
	} {
		for symbol := range strings.FieldsSeq(symbols) {
			if got, ok := instrument.Classify(symbol); !ok || got != want {
				t.Errorf("%s is %v, %v; want %v", symbol, got, ok, want)
			}
		}
	}
}

func TestTickersAreNotPairs(t *testing.T) {
	const symbols = "AAPL BTC ETH GBTC FBTC QETH USD USDU USDT EUR BRK_B BRK-B AAPL_USD SPY-USD AMD_USD NOK_EUR " +
		"COP_USD SPX500_USD NYSE_BTC SOL.AX LINK DASH 000938 7203.T RELIANCE INDUSINDBK EURONEXT USDUSD DEMO-FX " +
		"USDINR24JANFUT CL=F ALLTOP"
	for _, symbol := range append(strings.Fields(symbols), "") {
		if got, ok := instrument.Classify(symbol); ok {
			t.Errorf("%q is taken for %v", symbol, got)
		}
	}
}
