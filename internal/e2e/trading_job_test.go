package e2e

import (
	"io"
	"math"
	"net/http"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// forgetful loses the next reply, once the server has given it.
type forgetful struct{ loseNext atomic.Bool }

func (f *forgetful) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := client.Transport.RoundTrip(request)
	if err == nil && request.Method == http.MethodPost && f.loseNext.CompareAndSwap(true, false) {
		response.Body.Close()
		return nil, io.ErrUnexpectedEOF
	}
	return response, err
}

// assistant is the official Go client.
type assistant struct {
	t *testing.T
	*sdk.ClientSession
}

func connectAssistant(t *testing.T, transport sdk.Transport) assistant {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return assistant{t, session}
}

// call returns the whole tool result.
func (a assistant) call(name string, arguments object) any {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		a.t.Fatal(err)
	}
	return decode(a.t, asJSON(a.t, result))
}

// gets requires a success with those members, and returns it.
func (a assistant) gets(name string, arguments, want object) any {
	a.t.Helper()
	result := a.call(name, arguments)
	if dig(result, "isError") == true {
		a.t.Fatalf("%s: %v", name, dig(result, "content.0.text"))
	}
	hasMembers(a.t, dig(result, "structuredContent"), want)
	return dig(result, "structuredContent")
}

// "Buy, risk 1%, stop 20 pips, target 40", under the default limits. The market cannot be made to
// fall, so the daily loss of 3% comes from a commission of 2% an order: the second one passes it.
func TestTradingSafelyThroughTheGoSDK(t *testing.T) {
	t.Parallel()
	settings := []string{"--enable-write", "--state-dir", t.TempDir(), "--config", writeConfig(t, "accounts: [{key: paper, driver: paper, commissionPerOrder: 2000}]")}
	s, network := start(t, append([]string{"serve"}, settings...)...), &forgetful{}
	overHTTP := func() assistant {
		return connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: network}})
	}
	order := object{"symbol": "DEMO-FX", "side": "buy", "riskPct": 1, "stopPips": 20, "takeProfitPips": 40, "clientOrderID": "job-2"}

	agent := overHTTP()
	// 1% of 100000, over 20 pips of 0.0001.
	agent.gets("check_safety", order, object{"passed": true, "sent": false, "mode": "paper", "quantity": 500000, "risk": 1000})
	network.loseNext.Store(true)
	if _, err := agent.CallTool(t.Context(), &sdk.CallToolParams{Name: "place_order", Arguments: order}); err == nil {
		t.Fatal("the reply was not lost")
	}
	agent = overHTTP()
	entry := agent.gets("place_order", order, object{"status": "filled", "filledQuantity": 500000, "protected": true})
	agent.gets("get_orders", nil, object{"orders.0.orderID": dig(entry, "orderID"), "orders.1": nil})
	stop, target := dig(entry, "stopLoss").(float64), dig(entry, "takeProfit").(float64)
	if math.Abs(target-stop-0.0060) > 1e-9 {
		t.Errorf("the stop %v and the target %v are not 60 pips apart", stop, target)
	}

	stop = math.Round(stop*1e5+20) / 1e5
	agent.gets("modify_position", object{"symbol": "DEMO-FX", "stopLoss": stop}, object{"stopLoss": stop, "takeProfit": target})
	agent.gets("system_status", nil, object{"halted": false})
	agent.gets("close_position", object{"symbol": "DEMO-FX", "quantity": 250000}, object{"status": "filled"})
	half := object{"positions.0.quantity": 250000, "positions.0.stopLoss": stop, "positions.0.takeProfit": target, "positions.0.protected": true, "positions.1": nil}
	agent.gets("get_positions", nil, half)

	s.kill()
	agent = connectAssistant(t, &sdk.CommandTransport{Command: command(t, append([]string{"mcp"}, settings...)...)})
	agent.gets("get_positions", nil, half)
	refusal := agent.call("place_order", object{"symbol": "DEMO-FX", "side": "buy", "quantity": 1000, "clientOrderID": "one-more"})
	hasMembers(t, refusal, object{"isError": true, "_meta.tickside/error.code": "risk_rejected", "_meta.tickside/error.mode": "paper"})
	contains(t, dig(refusal, "content.0.text").(string), "maxDailyLossPct", "mode: paper", "clientOrderID: one-more")
	agent.gets("close_position", object{"symbol": "DEMO-FX"}, object{"status": "filled", "filledQuantity": 250000})
	agent.gets("get_positions", nil, object{"positions": []any{}})
}
