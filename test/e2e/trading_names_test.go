package e2e

import "testing"

// Every file is at 50, so 400 units tie up 20,000 of the 25,000 that one symbol may.
func TestABarFileIsTradedUnderOneNameAtATime(t *testing.T) {
	t.Parallel()
	data := writeLastCloses(t, map[string]float64{
		"ACME_export": 50, "EUR_USD_D1": 50, "BANNED_D1": 50, "NSE_BAD": 50, "NSE_INFY": 50, "NSE_TCS": 50,
	})
	writeFile(t, data, "EUR_USD_H1.csv",
		"time,open,high,low,close\n2024-01-03T10:00:00Z,50,50,50,50\n2024-01-03T11:00:00Z,50,50,50,50\n")
	s := start(t, "serve", "--enable-write", "--data", data, "--config",
		writeConfig(t, "limits: {denySymbols: [BANNED, NSE_BAD]}"))
	buy := func(symbol string) reply {
		return s.tool(t, "place_order", object{"symbol": symbol, "side": "buy", "quantity": 400})
	}
	buy("EUR").fails(404, "unknown_symbol")
	buy("BANNED_D1").fails(422, "risk_rejected", "denySymbols")

	buy("EUR_USD_D1").ok()
	buy("EUR_USD").fails(422, "risk_rejected", "trade it as EUR_USD_D1")
	buy("eur_usd_h1").fails(422, "risk_rejected", "trade it as EUR_USD_D1")
	s.tool(t, "close_position", `{"symbol":"EUR_USD_D1"}`).ok()
	buy("EUR_USD").ok()

	s.tool(t, "place_order", `{"symbol":"ACME","side":"buy","quantity":400,"type":"limit","limitPrice":49}`).ok()
	buy("ACME_export").fails(422, "risk_rejected", "trade it as ACME")

	buy("NSE_INFY").ok() // different instruments may share a first part
	buy("NSE_TCS").ok()
}
