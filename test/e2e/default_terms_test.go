package e2e

import "testing"

func TestPairsAndCoinsInFilesTradeWithNoConfig(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	for symbol, price := range map[string]float64{"EURUSD": 1.1025, "BTCUSD": 64000, "XAUUSD": 2500} {
		writeFile(t, data, symbol+".csv", flatDailyBars(price, price))
	}
	s := start(t, "serve", "--enable-write", "--data", data)
	// 1% of 100,000 USD, at 50 pips of 0.0001 a unit, is 200,000 units.
	s.tool(t, "place_order", `{"symbol":"EURUSD","side":"buy","riskPct":1,"stopPips":50}`).ok().
		shows(object{"status": "filled", "quantity": 200_000, "stopLoss": 1.0975})
	s.tool(t, "place_order", `{"symbol":"BTCUSD","side":"buy","quantity":0.15625}`).ok().
		shows(object{"status": "filled"})
	s.tool(t, "get_instrument", `{"symbol":"XAUUSD"}`).ok().
		shows(object{"assetClass": "commodity", "currency": "USD", "lotSize": 100, "step": 0.01})
}

func TestAFileFromBefore1970IsServed(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	writeFile(t, data, "OLD.csv", "date,open,high,low,close\n"+
		"1969-12-30,9,9,9,9\n1969-12-31,8,8,8,8\n1970-01-02,7,7,7,7\n")
	start(t, "serve", "--data", data).tool(t, "get_history", `{"symbol":"OLD","timeframe":"1D"}`).ok().
		shows(object{"bars.0.date": "1969-12-30", "bars.2.close": 7})
}
