package e2e

import (
	"fmt"
	"testing"
)

// The calls that the four products print, as written, against the real desk.

func startForSpellings(t *testing.T) *server {
	t.Helper()
	t.Parallel()
	return start(t, "serve", "--enable-write",
		"--data", writeLastCloses(t, map[string]float64{
			"XAUUSD": 2660, "AAPL": 214.29, "EUR_USD": 1.1, "RELIANCE": 2485.5,
		}),
		"--config", writeConfig(t, `
accounts: [{key: "IB:U1234567", driver: paper}]
instruments:
  XAUUSD: {assetClass: commodity, currency: USD, tick: 0.01, lotSize: 100, leverage: 20}
  EUR_USD: {assetClass: forex, currency: USD, tick: 0.00001, pip: 0.0001, lotSize: 100000, leverage: 30}`))
}

func TestTheMT4ConnectorsCalls(t *testing.T) {
	s := startForSpellings(t)
	s.tool(t, "mt4_get_account", "{}").ok().shows(object{"mode": "paper", "cash": 100000})
	s.tool(t, "mt4_get_quote", `{"symbol":"XAUUSD"}`).ok().shows(object{"quotes.0.bid": 2660})
	s.post(t, "/mcp/tools/call",
		`{"name":"mt4_execute_trade","arguments":{"symbol":"XAUUSD","action":"buy","lots":0.1,"stopLoss":2640,"takeProfit":2680}}`).ok().
		shows(object{
			"structuredContent.status": "filled", "structuredContent.quantity": 10, "structuredContent.protected": true,
		})
	ticket := s.tool(t, "mt4_get_positions", "{}").ok().shows(object{
		"positions.0.stopLoss": 2640, "positions.0.takeProfit": 2680,
	}).at("positions.0.positionID")
	s.tool(t, "mt4_modify_position",
		object{"ticket": ticket, "stopLoss": 2650}).ok().shows(object{"stopLoss": 2650, "takeProfit": 2680})
	s.tool(t, "mt4_close_position", object{"ticket": ticket, "lots": 0.04}).ok().shows(object{"filledQuantity": 4})
	s.tool(t, "mt4_close_position", object{"ticket": ticket}).ok().shows(object{"filledQuantity": 6})
	s.tool(t, "mt4_execute_trade", `{"symbol":"XAUUSD","action":"sell","lots":0.1,"stopLoss":0,"takeProfit":0}`).ok()
	s.tool(t, "mt4_get_positions", "").ok().shows(object{"positions.0.side": "short", "positions.0.stopLoss": nil})
	omits(t, s.get(t, "/tools").ok().body, "mt4_", "close_trade", "get_funds", "account_id")
}

func TestTradersCalls(t *testing.T) {
	s := startForSpellings(t)
	const order = `{"account_id":"IB:U1234567","instrument":"EUR_USD","side":"short","stop_pips":20`
	s.tool(t, "list_accounts", "").ok().shows(object{"accounts.0.accountKey": "IB:U1234567"})
	s.tool(t, "get_account_summary", `{"account_id":"IB:U1234567"}`).ok().shows(object{"equity": 100000})
	// 1% of 100000, over 20 pips of 0.0001.
	s.tool(t, "place_order", order+`}`).ok().shows(object{
		"sent": false, "passed": true, "quantity": 500000, "risk": 1000,
	})
	s.tool(t, "get_orders", "").ok().shows(object{"orders": []any{}})
	s.tool(t, "place_order", order+
		`,"risk_pct":0.5,"confirm":true}`).ok().shows(object{"status": "filled", "quantity": 250000})
	id := s.tool(t, "list_open_trades", "").ok().shows(object{
		"positions.0.side": "short", "positions.0.stopLoss": 1.102,
	}).at("positions.0.positionID")
	s.tool(t, "update_stop", object{"trade_id": id, "stop_price": 0,
		"take_price": 1.09}).ok().shows(object{"stopLoss": 1.102, "takeProfit": 1.09})
	s.tool(t, "update_stop", object{"trade_id": id, "stop_price": 1.101,
		"take_price": -1}).ok().shows(object{"stopLoss": 1.101, "takeProfit": nil})
	s.tool(t, "close_trade", object{"trade_id": id, "units": 50000}).ok().shows(object{"filledQuantity": 50000})
	s.tool(t, "close_trade", object{"trade_id": id, "units": 0}).ok().shows(object{"filledQuantity": 200000})
	all := s.tool(t, "get_transactions", `{"since_id":0}`).ok().shows(object{"transactions.0.symbol": "EUR_USD"})
	s.tool(t, "get_transactions",
		fmt.Sprintf(`{"since_id":%s}`, all.at("cursor"))).ok().shows(object{"transactions": []any{}})
}

func TestSkopaqTradersCalls(t *testing.T) {
	s := startForSpellings(t)
	s.tool(t, "get_funds", "").ok().shows(object{"cash": 100000})
	s.tool(t, "check_safety",
		`{"symbol":"RELIANCE","quantity":1,"price":0,"side":"BUY"}`).ok().shows(object{"passed": true,
		"margin": 2485.5})
	s.tool(t, "place_order",
		`{"symbol":"RELIANCE","side":"BUY","quantity":2,"price":0,"order_type":"MARKET"}`).ok().shows(
		object{"status": "filled", "averagePrice": 2485.5})
	s.tool(t, "place_order",
		`{"symbol":"RELIANCE","side":"BUY","quantity":1,"price":2400,"order_type":"LIMIT"}`).ok().shows(
		object{"status": "accepted", "limitPrice": 2400})
	s.tool(t, "get_positions", "").ok().shows(object{"positions.0.quantity": 2})
	s.tool(t, "get_holdings", "").ok().shows(object{"holdings.0.quantity": 2})
	s.tool(t, "get_orders", "").ok().shows(object{"orders.0.type": "limit", "orders.1.type": "market"})
	s.tool(t, "place_gtt_order",
		`{"symbol":"RELIANCE","action":"BUY","trigger_price":2300,"target_price":0,"stop_loss_price":0,"quantity":1}`).ok().shows(object{"status": "accepted"})
	s.tool(t, "place_gtt_order",
		`{"symbol":"RELIANCE","action":"SELL","trigger_price":0,"target_price":2600,"stop_loss_price":2350,"quantity":2}`).ok().shows(object{"type": "oco"})
	s.tool(t, "setup_swing_trade",
		`{"symbol":"AAPL","entry_price":200,"target_price":230,"stop_loss_price":190,"quantity":1}`).ok().shows(
		object{"side": "buy", "stopLoss": 190})
	s.tool(t, "list_gtt_orders", "").ok().shows(object{
		"orders.0.takeProfit": 230, "orders.2.symbol": "RELIANCE", "orders.3": nil,
	})
	s.tool(t, "system_status", "").ok().shows(object{"halted": false, "accounts.0.mode": "paper"})
}

func TestMedvedTradersCalls(t *testing.T) {
	s := startForSpellings(t)
	const account = `{ "accountKey": "IB:U1234567"`
	s.tool(t, "enum_trading_accounts", "").ok().shows(object{"accounts.0.accountKey": "IB:U1234567"})
	s.tool(t, "start_trading_account", account+"}").ok().shows(object{"connected": true})
	s.tool(t, "get_account_balances", account+`,"forceRefresh":true}`).ok().shows(object{"cash": 100000})
	s.tool(t, "get_positions", account+`,"forceRefresh":true}`).ok().shows(object{"positions": []any{}})
	placed := s.tool(t, "place_order", account+`,
		"order": { "Legs": [ { "Symbol":"AAPL", "Action":"Buy", "Quantity":100,
		"OrderType":"Limit", "LimitPrice":210.00, "TIF":"Day" } ] } }`).ok().shows(object{"status": "accepted", "limitPrice": 210, "tif": "day"})
	id := placed.at("orderID").(string)
	s.tool(t, "modify_order", account+`, "order": { "OrderID":"`+id+`", "Legs": [ { "LimitPrice": 211.50 } ] } }`).ok().
		shows(object{"limitPrice": 211.5, "quantity": 100, "tif": "day"})
	s.tool(t, "modify_order", account+`, "order": { "OrderID":"`+id+
		`", "Legs": [ { "Symbol":"AAPL", "Action":"Buy", "Quantity": 90 } ] } }`).ok().shows(object{"quantity": 90})
	s.tool(t, "get_orders", object{"reqID": placed.at("clientOrderID")}).ok().shows(object{"orders.0.orderID": id})
	s.tool(t, "cancel_order", account+`, "orderID": ["`+id+`"] }`).ok().shows(object{"orders.0.status": "cancelled"})
	s.tool(t, "get_transactions", account+`,"forceRefresh":true,"changesOnly":false}`).ok().shows(object{
		"transactions.0.clientOrderID": placed.at("clientOrderID"),
	})
	s.tool(t, "get_transactions", account+`,"changesOnly":true}`).fails(400, "invalid_argument", "since")
	s.tool(t, "stop_trading_account", account+"}").ok().shows(object{"connected": false})
}
