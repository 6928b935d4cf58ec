package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

func TestAnAssistantReviewsThisMonthsBreakoutsInOneCall(t *testing.T) {
	t.Parallel()
	data, bars := t.TempDir(), "date,open,high,low,close\n"
	add := func(row string) {
		bars += row + "\n"
		writeFile(t, data, "AAA.csv", bars)
	}
	add("2024-01-29,100,101,99,100")
	add("2024-01-30,100,101,99,100")
	config := writeConfig(t, "accounts: [{key: paper, driver: paper, commissionPerOrder: 1}]\n"+
		"instruments: {AAA: {calendar: XNYS}}")
	s := start(t, "serve", "--enable-write", "--data", data, "--config", config)
	agent := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"})
	buy := func(id, tag string, stop float64) {
		agent.gets("place_order", object{
			"symbol": "AAA", "side": "buy", "quantity": 10, "stopLoss": stop, "tags": []string{tag},
			"clientOrderID": id,
		}, object{"status": "filled", "tags.0": tag})
	}
	sell := func(id string) {
		agent.gets("close_position", object{"symbol": "AAA", "clientOrderID": id}, object{"status": "filled"})
	}
	day := func(row string) {
		add(row)
		agent.gets("get_account_balances", object{}, object{"mode": "paper"})
	}
	buy("january", "breakout", 95)
	day("2024-01-31,100,103,99,102")
	sell("january out")
	buy("winner", "breakout", 97)
	day("2024-02-01,102,106,98,105")
	day("2024-02-02,105,115,104,112")
	sell("winner out")
	buy("loser", "breakout", 108)
	day("2024-02-05,112,114,110,111")
	day("2024-02-06,111,111,101,103")
	buy("other", "=1+1", 90)
	day("2024-02-07,103,104,102,104")
	sell("other out")

	// The winner made 10 × 10 − 2 on a risk of 50. The loser lost 10 × 4 + 2 on a risk of 40.
	result := agent.gets("get_performance", object{"tag": "breakout", "start": "2024-02-01"}, object{
		"mode": "paper", "summary.trades": 2, "summary.netPnl": 56, "summary.winRatePct": 50,
		"summary.commission": 4, "summary.averageR": 0.455, "trades.2": nil,
		"trades.0.pnl": 98, "trades.0.rMultiple": 1.96, "trades.0.mae": -40, "trades.0.mfe": 130,
		"trades.0.exitReason": "manual",
		"trades.1.pnl":        -42, "trades.1.exitReason": "stopLoss", "trades.1.mae": -40, "trades.1.mfe": 20,
	})
	// The equity peaked at 100,115 on 2 February, and fell to 100,073.
	agent.gets("get_performance", object{"groupBy": "month", "equity": 100}, object{
		"summary.netPnl": 82, "summary.finalEquity": 100082, "summary.maxDrawdownPct": 0.042, "warnings": nil,
		"summary.cagrPct": nil, // of only a few days
		"groups.0.group":  "2024-01", "groups.0.netPnl": 18, "groups.1.netPnl": 64, "equity.4.value": 100115,
	})

	curve := s.tool(t, "get_performance", `{"equity":100,"maxTrades":0}`, "Accept", "text/csv").ok()
	contains(t, curve.body, "time,value\n", "2024-02-02T00:00:00Z,100115\n")

	lots := s.tool(t, "get_performance", `{"lots":true,"maxTrades":1,"start":"2024-02-01"}`, "Accept", "text/csv").ok()
	contains(t, lots.body, "symbol,side,quantity,acquired,sold,proceeds,cost,gain,currency,tradeID,tags\n",
		"AAA,long,10,2024-01-31,2024-02-02,1119,1021,98,USD,", "2024-02-06,1079,1121,-42,", ",'=1+1\n")
	contains(t, s.tool(t, "get_performance", `{"lots":true,"symbol":"B"}`, "Accept", "text/csv").ok().body, "acquired")

	lesson := object{"symbol": "aaa", "lesson": "Do not chase a gap.", "tradeID": dig(result, "trades.1.tradeID")}
	saved := agent.gets("save_trade_reflection", lesson, object{"saved": true})
	agent.gets("save_trade_reflection", object{"symbol": "AAA", "lesson": "A gap may fill."}, object{"saved": true})
	agent.gets("recall_agent_memories", object{"situation": "chasing a breakout"}, object{
		"memories.0.pnl": -42, "memories.0.entryPrice": 112, "memories.0.exitReason": "stopLoss",
	})
	named := object{"id": dig(saved, "id")}
	agent.gets("delete_trade_reflection", named, object{"deleted": true})
	agent.isRefused("delete_trade_reflection", named, "not_found")
	agent.gets("recall_agent_memories", object{"situation": "chasing gaps"}, object{
		"memories.0.lesson": "A gap may fill.", "memories.1": nil,
	})
	lesson["tradeID"] = "1-9"
	agent.isRefused("save_trade_reflection", lesson, "not_found")
}

func TestALessonCannotCopyATradeWithoutAccountsRead(t *testing.T) {
	t.Parallel()
	keys := filepath.Join(t.TempDir(), "keys.json")
	key, err := access.FindKeyFile(keys).Create("writer", []api.Scope{api.PortfoliosRead, api.PortfoliosWrite})
	if err != nil {
		t.Fatal(err)
	}
	start(t, "serve", "--enable-write", "--keys", keys).
		tool(t, "save_trade_reflection", `{"symbol":"A","lesson":"Any","tradeID":"2"}`, "Authorization", "Bearer "+key).
		fails(403, "forbidden", "AccountsRead")
}

func TestAReviewExplainsAPartlyClosedPosition(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	s.tool(t, "place_order", `{"symbol":"DEMO-STOCK","side":"buy","quantity":10}`).ok()
	const warning = "A partly closed position counts as open"
	if before := s.tool(t, "get_performance", `{}`).ok(); strings.Contains(before.body, warning) {
		t.Errorf("nothing was sold, but the review is %s", before.body)
	}
	s.tool(t, "close_position", `{"symbol":"DEMO-STOCK","percent":40}`).ok()
	after := s.tool(t, "get_performance", `{}`).ok()
	after.shows(object{"summary.trades": 0, "openPositions.0.quantity": 10, "openPositions.0.fills.1.quantity": -4})
	contains(t, after.body, warning)
}
