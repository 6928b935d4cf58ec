package e2e

import "testing"

func TestAFormat7LedgerOpensWholeAndItsOrdersReplay(t *testing.T) {
	t.Parallel()
	dump := readText(t, "testdata/format-7.sql") + readText(t, "testdata/format-7-ledger.sql")
	state, data := stateFrom(t, writeFile(t, t.TempDir(), "dump.sql", dump)), t.TempDir()
	writeFile(t, data, "AAA.csv", flatDailyBars(100, 100))
	writeFile(t, data, "BBB.csv", flatDailyBars(100, 100, 89))
	flags := []string{"--state-dir", state, "--data", data, "--config", writeConfig(t, "{}")}
	readOnly := start(t, append([]string{"serve"}, flags...)...)
	readOnly.tool(t, "get_positions", "{}").ok().shows(object{
		"positions.0.quantity": 69, "positions.0.stopLoss": 95, "positions.0.takeProfit": 120, "positions.1": nil,
	})
	readOnly.tool(t, "get_performance", "{}").ok().shows(object{
		"summary.trades": 0, "summary.netPnl": 0, "openPositions.0.quantity": 70, "openPositions.0.entryPrice": 100,
		"openPositions.0.rMultiple": 0, "openPositions.0.fills.2.quantity": -1,
	})
	readOnly.kill()

	keys, key := keyWithEveryScope(t)
	s := start(t, append([]string{"serve", "--enable-write", "--keys", keys}, flags...)...)
	call := func(tool, arguments string) reply { return s.tool(t, tool, arguments, key...) }
	call("place_order", `{"symbol":"AAA","side":"buy","riskPct":0.25,"stopLoss":95,"takeProfit":120,
		"clientOrderID":"entry <1>"}`).ok().shows(object{"orderID": "TKO4S75ZTYTOM", "sizing.riskBudget": 250})
	call("close_position", `{"symbol":"AAA","quantity":1,"clientOrderID":"trim"}`).ok().
		shows(object{"orderID": "TDDMBKAFAPNVG"})
	call("place_order", `{"symbol":"AAA","side":"buy","quantity":900,"clientOrderID":"refused"}`).
		fails(422, "risk_rejected").shows(object{"orderID": "TSQW7ONRPXZG3", "violations.0.rule": "maxRiskPct"})
	call("place_order", `{"symbol":"AAA","side":"buy","quantity":11,"clientOrderID":"add"}`).fails(409, "conflict")
	call("place_gtt_order", `{"symbol":"BBB","side":"buy","quantity":5,"triggerPrice":90,"clientOrderID":"trigger"}`).
		ok().shows(object{"orderID": "T5QN6P76MZGAE", "status": "filled"})

	change := call("get_orders", `{"status":"pendingApproval"}`).ok().shows(object{"orders.0.isChange": true})
	call("approve_order", asJSON(t, object{"orderID": change.at("orders.0.orderID")})).ok()
	call("get_positions", "{}").ok().shows(object{"positions.0.quantity": 69, "positions.0.stopLoss": 90})
	contains(t, call("get_audit_log", `{"limit":100}`).ok().body, "sending buy 50 AAA")
	call("get_transactions", "{}").ok().shows(object{"transactions.0.orderID": "TKO4S75ZTYTOM"})

	// 69 shares gain 7 each, and the 70 that were bought risked 5 each at the first stop.
	writeFile(t, data, "AAA.csv", flatDailyBars(100, 100, 107))
	call("close_position", `{"symbol":"AAA"}`).ok()
	call("get_performance", "{}").ok().shows(object{"trades.0.pnl": 483, "trades.0.rMultiple": 1.38})
}
