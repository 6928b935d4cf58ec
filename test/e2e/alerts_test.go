package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

const twentyDayHigh = "close > highest(high, 20)[1]"

func TestAnAssistantSetsAnAlertInOneCall(t *testing.T) {
	t.Parallel()
	agent := connectAssistant(t, &sdk.CommandTransport{Command: command(t, "mcp", "--enable-write")})
	saved := agent.gets("set_alert", object{"name": "gold", "symbols": "DEMO-GOLD", "rule": twentyDayHigh}, object{
		"status": "active", "timeframe": "1D", "symbols.0.symbol": "DEMO-GOLD", "symbols.0.source": "demo",
	})
	contains(t, fmt.Sprint(dig(saved, "warnings")), "No persistent gateway is running")
	agent.gets("get_alerts", nil, object{"alerts.0.rule": twentyDayHigh})
	agent.isRefused("set_alert", object{"name": "x", "symbols": "NOPE", "above": 1}, "unknown_symbol", "NOPE")
	agent.gets("delete_alert", object{"name": "gold"}, object{"deleted": true})
	agent.isRefused("delete_alert", object{"name": "gold"}, "not_found")
}

func TestAnAppendedBarFiresAnAlertOnceThroughAKill(t *testing.T) {
	t.Parallel()
	data, receiver, rows := t.TempDir(), newHook(t, 0), []string{"date,open,high,low,close,volume"}
	add := func(closes ...int) {
		for _, price := range closes {
			date := time.Date(2024, time.March, len(rows), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
			rows = append(rows, fmt.Sprintf("%s,100,%d,99,%d,1000", date, price+1, price))
		}
		writeFile(t, data, "ACME.csv", strings.Join(rows, "\n")+"\n")
	}
	for range 25 {
		add(100)
	}
	line := []string{
		"serve", "--enable-write", "--data", data, "--state-dir", t.TempDir(), "--config", receiver.config(t),
	}
	s := start(t, line...)
	agent := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"})
	saved := agent.gets("set_alert", object{
		"name": "breakout", "symbols": "ACME", "rule": twentyDayHigh, "repeat": true, "note": "Check the volume",
	}, object{"symbols.0.holds": false})
	require.NotContains(t, fmt.Sprint(dig(saved, "warnings")), "lasting")

	add(101, 103) // 101 only equals the high
	agent.gets("get_events", object{"types": "alert", "since": "0", "waitSeconds": 20}, object{
		"events.0.name": "breakout", "events.0.symbol": "ACME", "events.0.price": 103,
	})
	s.kill()
	add(105, 100, 107) // still true, then false, then true
	start(t, line...)
	eventually(t, "the missed firing is delivered", func() bool { return len(receiver.received()) >= 2 })
	const message = `"breakout": ACME closed at %d on the 1D bar of 2024-03-%d, and %s became true. ` +
		"Note: Check the volume"
	require.Equal(t, []string{
		fmt.Sprintf(message, 103, 27, twentyDayHigh), fmt.Sprintf(message, 107, 30, twentyDayHigh),
	}, receiver.received())
}

func TestAlertsKeepToTheirScopes(t *testing.T) {
	t.Parallel()
	keys, data := newKeyring(t), t.TempDir()
	key := func(name, scopes string) []string {
		return []string{"X-API-Key", keys.create(name, "--scopes", scopes)}
	}
	owner := key("owner", "MarketData,AccountsRead,PortfoliosRead,PortfoliosWrite")
	trader, writer := key("trader", "AccountsRead,TradingExecute"), key("writer", "PortfoliosWrite")
	writeFile(t, data, "ACME.csv", closesFrom("100", "100"))
	s := start(t, "serve", "--enable-write", "--keys", keys.path, "--data", data)
	const alert = `{"name":"up","symbols":"ACME","above":105,"note":"private"}`
	s.tool(t, "set_alert", alert, writer...).fails(403, "forbidden", "MarketData")
	s.tool(t, "set_alert", alert, owner...).ok()
	writeFile(t, data, "ACME.csv", closesFrom("100", "100", "110"))
	s.tool(t, "get_events", `{"since":"0","waitSeconds":20}`, owner...).ok().shows(object{"events.0.note": "private"})

	s.tool(t, "halt_trading", `{"reason":"testing"}`, trader...).ok()
	s.tool(t, "get_events", `{}`, trader...).ok().shows(object{"events.0.type": "halt", "events.1": nil})
	s.tool(t, "get_events", `{"types":"alert"}`, trader...).fails(403, "forbidden", "PortfoliosRead")
}
