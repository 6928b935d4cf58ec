package e2e

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// "Buy 100 ACME with a 10% trailing stop, and sell half at 55."
func TestAScaleOutWithATrailingStopTakesOneCall(t *testing.T) {
	t.Parallel()
	const calm = "time,open,high,low,close\n2025-01-06,50,50,50,50\n2025-01-07,50,50,50,50\n"
	data := t.TempDir()
	writeFile(t, data, "ACME.csv", calm)
	s := start(t, "serve", "--enable-write", "--data", data, "--state-dir", t.TempDir())
	agent := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"})
	agent.gets("place_order", object{
		"symbol": "ACME", "side": "buy", "quantity": 100, "trail": object{"percent": 10},
		"targets": []any{object{"price": 55, "percent": 50}},
	}, object{"status": "filled", "stopLoss": 45, "protected": true, "trail.percent": 10})

	writeFile(t, data, "ACME.csv", calm+"2025-01-08,51,56,50,55\n2025-01-09,55,61,54,60\n2025-01-10,59,59,56,57\n")
	agent.gets("get_positions", nil, object{"positions.0.quantity": 50, "positions.0.stopLoss": 54})
	agent.gets("flatten", nil, object{"flat": true, "closes.0.filledQuantity": 50})
	agent.gets("get_account_balances", nil, object{"equity": 100600}) // 50 × 5 + 50 × 7
}
