package e2e

import (
	"io"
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

// "Buy EURUSD, risk 1%, stop 20 pips, target 40." Preview, place, lose the reply, retry, move the stop, close half.
// The limits are the defaults. EURUSD stands at 1.1 with no spread, until it gaps to 1.087.
func TestDayOneJob2TradeSafely(t *testing.T) {
	t.Parallel()
	const calm = "time,open,high,low,close\n2025-01-06T09:00:00Z,1.1,1.1,1.1,1.1\n2025-01-06T10:00:00Z,1.1,1.1,1.1,1.1\n"
	data := writeLastCloses(t, map[string]float64{"ACME": 50})
	writeFile(t, data, "EURUSD.csv", calm)
	settings := []string{"--enable-write", "--data", data, "--state-dir", t.TempDir(), "--config", writeConfig(t,
		"instruments: {EURUSD: {assetClass: forex, currency: USD, tick: 0.00001, pip: 0.0001, step: 1000, lotSize: "+
			"100000, leverage: 30}}")}
	s, network := start(t, append([]string{"serve"}, settings...)...), &forgetful{}
	overHTTP := func() assistant {
		return connectAssistant(t, &sdk.StreamableClientTransport{
			Endpoint: s.url + "/mcp", HTTPClient: &http.Client{Transport: network},
		})
	}
	order := object{
		"symbol": "EURUSD", "side": "buy", "riskPct": 1, "stopPips": 20, "takeProfitPips": 40, "clientOrderID": "job-2",
	}

	// The preview: 1% of 100000, over 20 pips of 0.0001.
	agent := overHTTP()
	agent.gets("check_safety", order, object{
		"passed": true, "sent": false, "mode": "paper", "quantity": 500000, "risk": 1000,
	})
	agent.gets("get_orders", nil, object{"orders": []any{}})

	// Exactly one entry, with a verified stop.
	network.loseNext.Store(true)
	if _, err := agent.CallTool(t.Context(), &sdk.CallToolParams{Name: "place_order", Arguments: order}); err == nil {
		t.Fatal("the reply was not lost")
	}
	agent = overHTTP()
	first := dig(agent.gets("get_orders", nil, object{"orders.0.status": "filled"}), "orders.0.orderID")
	agent.gets("place_order", order, object{
		"orderID": first, "filledQuantity": 500000, "averagePrice": 1.1, "stopLoss": 1.098, "takeProfit": 1.104,
		"protected": true,
	})
	agent.gets("get_orders", nil, object{"orders.0.orderID": first, "orders.1": nil})

	// The target is intact.
	agent.gets("modify_position", object{"symbol": "EURUSD", "stopLoss": 1.099}, object{
		"quantity": 500000, "stopLoss": 1.099, "takeProfit": 1.104,
	})
	agent.gets("close_position", object{"symbol": "EURUSD", "quantity": 250000}, object{"status": "filled"})
	agent.gets("get_positions", nil, object{
		"positions.0.quantity": 250000, "positions.0.stopLoss": 1.099, "positions.0.takeProfit": 1.104,
		"positions.0.protected": true, "positions.1": nil,
	})

	// The stop was resized: it sells the half that is left, and no more. 250000 × (1.1 − 1.087) is 3250,
	// past the daily 3%.
	agent.gets("place_order", object{"symbol": "ACME", "side": "buy", "quantity": 10}, object{"status": "filled"})
	writeFile(t, data, "EURUSD.csv", calm+"2025-01-06T11:00:00Z,1.087,1.087,1.087,1.087\n")
	onlyShares := object{"positions.0.symbol": "ACME", "positions.1": nil}
	agent.gets("get_positions", nil, onlyShares)
	agent.gets("get_account_balances", nil, object{"equity": 96750})

	// After a restart, entries fail and closes work.
	s.kill()
	agent = connectAssistant(t, &sdk.CommandTransport{Command: command(t, append([]string{"mcp"}, settings...)...)})
	agent.gets("get_positions", nil, onlyShares)
	refusal := agent.call("place_order", object{
		"symbol": "EURUSD", "side": "buy", "quantity": 1000, "clientOrderID": "one-more",
	})
	hasMembers(t, refusal, object{
		"isError": true, "_meta.tickside/error.code": "risk_rejected", "_meta.tickside/error.mode": "paper",
	})
	contains(t, dig(refusal, "content.0.text").(string), "maxDailyLossPct", "mode: paper", "clientOrderID: one-more")
	agent.gets("close_position", object{"symbol": "ACME"}, object{"status": "filled", "filledQuantity": 10})
	agent.gets("get_account_balances", nil, object{"cash": 96750, "marginUsed": 0})
}
