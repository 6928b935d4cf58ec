package tools_test

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// forwarded makes a call, and returns the last operation and arguments that reached the gateway.
// That gateway's one order is T1, which buys X.
func forwarded(t *testing.T, scopes []api.Scope, enableWrite bool, call string) (heard string, err error) {
	t.Helper()
	gateway, err := client.NewClient(client.Options{
		Token: func() (string, error) { return "token", nil }, Timeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			heard = strings.TrimPrefix(r.URL.Path, api.GatewayPrefix) + " " + string(body)
			_, _ = io.WriteString(
				w,
				`{"orderID":"T1","status":"accepted","orders":[{"orderID":"T1","symbol":"X","side":"buy"}]}`,
			)
		}),
	})
	if err != nil {
		t.Fatal(err)
	}
	catalog := tools.New(
		tools.Options{
			Gateway:     gateway,
			EnableWrite: enableWrite,
			Recorder:    telemetry.NewMetrics().Recorder("sidecar", slog.LevelDebug),
		},
	)
	name, arguments, _ := strings.Cut(call, " ")
	_, err = catalog.Call(
		api.WithCaller(t.Context(), api.Caller{Key: "agent", Scopes: scopes}),
		name,
		[]byte(arguments),
	)
	return heard, err
}

// essence drops what every call gains: a generated id, and the defaults.
func essence(t *testing.T, call string) map[string]any {
	t.Helper()
	name, arguments, _ := strings.Cut(call, " ")
	var members map[string]any
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber()
	if decoder.Decode(&members) != nil {
		t.Fatalf("cannot read %q", call)
	}
	for member, usual := range map[string]string{"clientOrderID": "auto-", "type": "market", "tif": "gtc"} {
		if text, _ := members[member].(string); strings.HasPrefix(text, usual) {
			delete(members, member)
		}
	}
	members["tool"] = name
	return members
}

func TestAliasesBecomeOurs(t *testing.T) {
	for _, pair := range [][2]string{
		{`mt4_get_account `, `get_account_balances {}`},
		{`mt4_get_positions {"symbol":"X"}`, `get_positions {"symbol":"X"}`},
		{`mt4_execute_trade {"symbol":"XAUUSD","action":"buy","lots":0.1,"stopLoss":2640,"takeProfit":2680}`,
			`place_order {"symbol":"XAUUSD","side":"buy","lots":0.1,"stopLoss":2640,"takeProfit":2680}`},
		{`mt4_execute_trade {"symbol":"X","action":"SELL","lots":"0.30000000000000000001","stopLoss":0,` +
			`"takeProfit":"0.0","clientOrderID":"a"}`,
			`place_order {"symbol":"X","side":"sell","lots":0.30000000000000000001,"clientOrderID":"a"}`},
		{`mt4_modify_position {"ticket":12345678901234567890,"stopLoss":1.5}`,
			`modify_position {"positionID":"12345678901234567890","stopLoss":1.5}`},
		{`mt4_close_position {"ticket":"7","lots":0.05}`, `close_position {"positionID":"7","lots":0.05}`},

		{`list_accounts null`, `enum_trading_accounts {}`},
		{`get_account_summary {"account_id":"fx"}`, `get_account_balances {"accountKey":"fx"}`},
		{`list_open_trades {}`, `get_positions {}`},
		{`get_transactions {"since_id":41,"account_id":"fx",` +
			`"changesOnly":false}`, `get_transactions {"since":"41","accountKey":"fx"}`},
		{`place_order {"instrument":"EUR_USD","side":"long","stop_pips":20}`, `check_safety {"symbol":"EUR_USD",` +
			`"side":"buy","stopPips":20,"riskPct":1}`},
		{`place_order {"instrument":"X","side":"long","stop_pips":20,` +
			`"confirm":"false"}`, `check_safety {"symbol":"X","side":"buy","stopPips":20,"riskPct":1}`},
		{`place_order {"symbol":"X","side":"buy","quantity":1,` +
			`"confirm":false}`, `check_safety {"symbol":"X","side":"buy","quantity":1}`},
		{`place_order {"instrument":"X","side":"Short","stop_pips":20,"risk_pct":0.5,` +
			`"confirm":true}`, `place_order {"symbol":"X","side":"sellShort","stopPips":20,"riskPct":0.5}`},
		{`place_order {"instrument":"X","side":"long","lots":2,` +
			`"confirm":true}`, `place_order {"symbol":"X","side":"buy","lots":2}`},
		{`check_safety {"instrument":"X","side":"long","stop_pips":20,` +
			`"confirm":true}`, `check_safety {"symbol":"X","side":"buy","stopPips":20,"riskPct":1}`},
		{`close_trade {"trade_id":"7","units":0}`, `close_position {"positionID":"7"}`},
		{`close_trade {"trade_id":7,"units":1000,"reqID":"a"}`, `close_position {"positionID":"7","quantity":1000,` +
			`"clientOrderID":"a"}`},
		{`update_stop {"trade_id":"7","stop_price":1.1,` +
			`"take_price":0}`, `modify_position {"positionID":"7","stopLoss":1.1}`},
		{`update_stop {"trade_id":"7","stop_price":0,` +
			`"take_price":-1}`, `modify_position {"positionID":"7","removeTarget":true}`},
		{`update_stop {"trade_id":"7","stop_price":-1,"take_price":2}`, `modify_position {"positionID":"7",` +
			`"removeStop":true,"takeProfit":2}`},

		{`get_funds {}`, `get_account_balances {}`},
		{`place_order {"symbol":"X","side":"BUY","quantity":5,"price":0,` +
			`"order_type":"MARKET"}`, `place_order {"symbol":"X","side":"buy","quantity":5}`},
		{`place_order {"symbol":"X","side":"BUY","quantity":5,"price":9.5,` +
			`"order_type":"LIMIT"}`, `place_order {"symbol":"X","side":"buy","quantity":5,"type":"limit",` +
			`"limitPrice":9.5}`},
		{`check_safety {"symbol":"X","side":"SELL","quantity":5,"price":9.5}`, `check_safety {"symbol":"X",` +
			`"side":"sell","quantity":5,"type":"limit","limitPrice":9.5}`},
		{`place_gtt_order {"symbol":"X","action":"BUY","trigger_price":9,"target_price":0,"stop_loss_price":0,` +
			`"quantity":2}`,
			`place_gtt_order {"symbol":"X","side":"buy","triggerPrice":9,"quantity":2}`},
		{`place_gtt_order {"symbol":"X","action":"SELL","trigger_price":0,"target_price":12,"stop_loss_price":8,` +
			`"quantity":2}`,
			`place_gtt_order {"symbol":"X","side":"sell","takeProfit":12,"stopLoss":8,"quantity":2}`},
		{`setup_swing_trade {"symbol":"X","entry_price":10,"target_price":12,"stop_loss_price":9,"quantity":2}`,
			`setup_swing_trade {"symbol":"X","entryPrice":10,"takeProfit":12,"stopLoss":9,"quantity":2}`},

		{`place_order {"accountKey":"IB:U1","order":{"Legs":[{"Symbol":"AAPL","Action":"Buy","Quantity":100,` +
			`"OrderType":"Limit","LimitPrice":210.00,"TIF":"Day"}]},"stopLoss":200,"reqID":"a"}`,
			`place_order {"accountKey":"IB:U1","symbol":"AAPL","side":"buy","quantity":100,"type":"limit",` +
				`"limitPrice":210,"tif":"day","stopLoss":200,"clientOrderID":"a"}`},
		{`place_order {"order":"{\"Legs\":[{\"Symbol\":\"X\",\"Action\":\"BuyToCover\",\"Quantity\":1,` +
			`\"OrderType\":\"StopLimit\",\"LimitPrice\":3,\"StopPrice\":2}]}"}`,
			`place_order {"symbol":"X","side":"buyToCover","quantity":1,"type":"stopLimit","limitPrice":3,` +
				`"stopPrice":2}`},
		{`place_order {"order":{"Legs":[{"Symbol":"X","Action":"Buy","Quantity":1,"OrderType":"Limit"},{"Symbol":"Y",` +
			`"Action":"SellShort","Quantity":2,"OrderType":"Limit"}]},"limitPrice":3}`,
			`place_order {"legs":[{"symbol":"X","side":"buy","quantity":1},{"symbol":"Y","side":"sellShort",` +
				`"quantity":2}],"type":"limit","limitPrice":3}`},
		{`modify_order {"order":{"OrderID":"00051f7d.6743a1e2",` +
			`"Legs":[{"LimitPrice":211.50}]}}`, `modify_order {"orderID":"00051f7d.6743a1e2","limitPrice":211.5}`},
		{`modify_order {"order":{"OrderID":"T1","Legs":[{"Symbol":"x","Action":"Buy","Quantity":3,` +
			`"TIF":"Day"}]}}`, `modify_order {"orderID":"T1","quantity":3,"tif":"day"}`},
		{`get_orders {"reqID":"a"}`, `get_orders {"clientOrderID":"a"}`},
	} {
		heard, err := forwarded(t, api.AgentScopes, true, pair[0])
		if err != nil {
			t.Errorf("%s: %v", pair[0], err)
		} else if diff := cmp.Diff(essence(t, pair[1]), essence(t, heard)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", pair[0], diff)
		}
	}
}

func TestAliasesNeverGuess(t *testing.T) {
	const leg = `place_order {"order":{"Legs":[{"Symbol":"X","Action":"Buy","Quantity":1,`
	for _, pair := range [][2]string{
		{`mt4_execute_trade {"symbol":"X","lots":1}`, "side is required"},
		{`mt4_execute_trade {"symbol":"X","action":"buy"}`, "exactly one of quantity"},
		{`mt4_execute_trade {"symbol":"X","action":"buy","side":"sell","lots":1}`, "side is given twice"},
		{`mt4_execute_trade {"symbol":"X","action":"buy","lots":1,"stopLoss":5,` +
			`"stopLoss":0}`, "stopLoss is given twice"},
		{`mt4_execute_trade {"symbol":"X","action":"buy","lots":1,"stopLoss":-5}`, "stopLoss must be a number above 0"},
		{`mt4_execute_trade {"symbol":"X","action":"buy","lots":1,"sl":5}`, `unknown argument "sl"`},
		{`mt4_execute_trade {"symbol":`, "not valid JSON"},
		{`mt4_modify_position {"ticket":1,"stopLoss":0,"takeProfit":2}`, "removeStop"},
		{`mt4_modify_position {"ticket":1,"takeProfit":0}`, "removeTarget"},
		{`mt4_close_position {}`, "positionID or symbol"},
		{`place_order {"instrument":"X","stop_pips":20,"confirm":true}`, "side is required"},
		{`place_order {"instrument":"X","side":"long","stop_pips":20,"risk_pct":0,` +
			`"confirm":true}`, "riskPct must be a number above 0"},
		{`place_order {"instrument":"X","side":"long","stop_pips":20,` +
			`"confirm":"yes"}`, "confirm must be true or false"},
		{`place_order {"instrument":"X","side":"long","stop_pips":20,"units":5,` +
			`"confirm":true}`, `unknown argument "units"`},
		{`place_order {"symbol":"X","side":"buy","stop_pips":20,"confirm":true}`, "exactly one of quantity"},
		{`close_trade {"trade_id":"7","units":-5}`, "quantity must be a number above 0"},
		{`update_stop {"trade_id":"7","stop_price":0,"take_price":0}`, "nothing to change"},
		{`place_order {"symbol":"X","side":"BUY","price":0,"order_type":"MARKET"}`, "exactly one of quantity"},
		{`place_order {"symbol":"X","quantity":1,"order_type":"MARKET"}`, "side is required"},
		{`place_order {"symbol":"X","side":"BUY","quantity":1,"price":9,` +
			`"order_type":"MARKET"}`, "would ignore its price"},
		{`place_order {"symbol":"X","side":"BUY","quantity":1,"price":9,"type":"market"}`, "takes no limitPrice"},
		{`place_order {"symbol":"X","side":"BUY","quantity":1,"price":0,"order_type":"LIMIT"}`, "needs limitPrice"},
		{`place_gtt_order {"symbol":"X","trigger_price":9,"quantity":1}`, "side is required"},
		{`setup_swing_trade {"symbol":"X","entry_price":10,"target_price":12,` +
			`"stop_loss_price":9}`, "exactly one of quantity"},
		{`setup_swing_trade {"symbol":"X","entry_price":10,"target_price":9,"stop_loss_price":12,` +
			`"quantity":1}`, "must be below entry_price"},
		{leg + `"Routing":"ARCA"}]}}`, "Routing is not supported, as"},
		{leg + `"DisplaySize":10}]}}`, "DisplaySize is not supported, as"},
		{leg + `"SpInstructions":"AON"}]}}`, "SpInstructions is not supported, as"},
		{leg + `"Trail":1}]}}`, `unknown argument "order.Legs[0].Trail"`},
		{leg + `"LimitPrice":1}]}}`, "takes no limitPrice"},
		{leg + `"TIF":"Day"}],"OrderID":"T1"}}`, "call modify_order"},
		{leg + `"LimitPrice":1},{"Symbol":"Y","Action":"Sell","Quantity":1}]}}`, "one net limitPrice"},
		{`place_order {"order":{"Legs":[{"Symbol":"X","Action":"Buy"}]}}`, "quantity must be a number above 0"},
		{`place_order {"order":{"Legs":[{"Symbol":"X","Quantity":1}]}}`, "side must be one of"},
		{`place_order {"order":{}}`, "at least one leg"},
		{`modify_order {"order":{"OrderID":"T1","Legs":[{"Action":"Sell","LimitPrice":2}]}}`, "cannot be changed"},
		{`modify_order {"order":{"OrderID":"T1","Legs":[{"Symbol":"Y","LimitPrice":2}]}}`, "cannot be changed"},
		{`modify_order {"order":{"Legs":[{"LimitPrice":2}]}}`, "orderID is required"},
		{`get_transactions {"changesOnly":true}`, "cursor as since"},
	} {
		heard, err := forwarded(t, api.AgentScopes, true, pair[0])
		if err == nil || !strings.Contains(err.Error(), pair[1]) ||
			heard != "" && !strings.HasPrefix(heard, "get_orders") {
			t.Errorf("%s: want %q, got %v after %q", pair[0], pair[1], err, heard)
		}
	}
}

func TestAliasesHaveTheirTargetsScope(t *testing.T) {
	refused := func(scopes []api.Scope, enableWrite bool, call, words string) {
		t.Helper()
		if heard, err := forwarded(
			t,
			scopes,
			enableWrite,
			call,
		); !api.HasCode(err, api.Forbidden) || !strings.Contains(err.Error(), words) ||
			heard != "" {
			t.Errorf("%s: want %q, got %v after %q", call, words, err, heard)
		}
	}
	for _, name := range strings.Fields("mt4_execute_trade mt4_modify_position mt4_close_position " +
		"close_trade update_stop") {
		refused(api.ReadScopes, true, name, "TradingExecute")
		refused(api.AgentScopes, false, name, "--enable-write")
	}
	for _, name := range strings.Fields("mt4_get_account mt4_get_positions list_accounts get_account_summary " +
		"list_open_trades get_funds") {
		refused([]api.Scope{api.MarketData}, true, name, "AccountsRead")
	}
	refused(
		[]api.Scope{api.TradingExecute},
		true,
		`place_order {"instrument":"X","side":"long","stop_pips":20}`,
		"AccountsRead",
	)
}
