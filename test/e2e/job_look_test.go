package e2e

import (
	"math"
	"slices"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The five jobs that a new user must be able to do on the first day, each through the official Go client:
//
//	go test ./test/e2e -run DayOne

// "Start with no broker account, add the server to an assistant and ask for balance, positions and EURUSD's hourly
// RSI, MACD and ATR." All the set-up is one command line, in an empty home.
func TestDayOneJob1ConnectAndLook(t *testing.T) {
	t.Parallel()
	began := time.Now()
	agent := connectAssistant(t, &sdk.CommandTransport{Command: command(t, "mcp", "--data", writeWorkedExport(t))})
	asks := func(name string, arguments, want object) any {
		t.Helper()
		result := agent.gets(name, arguments, want)
		if size := len(asJSON(t, result)); size > 3000 {
			t.Errorf("%s gave %d bytes, which is more than a few KB", name, size)
		}
		return result
	}
	asks("get_account_balances", nil, object{"mode": "paper", "currency": "USD", "cash": 100000, "equity": 100000})
	asks("get_positions", nil, object{"mode": "paper", "positions": []any{}})

	// The file ends with a long rise of a pip a bar, so RSI is 100 and MACD 7 pips.
	// A bar's high is 1.5 pips above the close before.
	lastBar := time.Date(2025, 1, 6, 999, 0, 0, 0, time.UTC)
	hourly := object{"symbol": "EURUSD", "timeframe": "1h", "indicators": atDefaults("rsi", "macd", "atr")}
	values := asks("compute", hourly, object{
		"meta.source": "files", "meta.time.19": lastBar.Unix(), "meta.unsettled": []any{},
	})
	hasValues(t, values, object{
		"rsi.19": 100.0, "macd.macd.19": 0.0007, "macd.signal.19": 0.0007, "macd.hist.19": 0.0, "atr.19": 0.00015,
	})
	closed := lastBar.Add(time.Hour)
	if age, _ := dig(values, "meta.ageMinutes").(float64); age < began.Sub(closed).Minutes()-1 ||
		age > time.Since(closed).Minutes() {
		t.Errorf("a bar that closed at %v is said to be %v minutes old", closed, age)
	}

	// After 40 rises and 20 falls, Wilder's average gain is (13/14)²⁰ of a pip, and the loss is the rest: 22.71.
	// The chart agrees.
	hourly["end"] = "2025-01-08T13:00:00Z"
	hasValues(t, asks("compute", hourly, nil), object{"rsi.19": 100 * math.Pow(13.0/14, 20)})
	chart := agent.call("render_chart", hourly)
	hasMembers(t, chart, object{"content.0.mimeType": "image/png"})
	contains(t, dig(chart, "content.1.text").(string), "source files", "8 Jan 2025 12:00 UTC", "RSI 14 22.71")

	quote := asks("get_quote", object{"symbols": "EURUSD"}, object{
		"quotes.0.source": "files", "quotes.0.last": 1.1959, "quotes.0.timestamp": lastBar,
	})
	if age := dig(quote, "quotes.0.ageSeconds").(float64); age < began.Sub(lastBar).Seconds()-1 ||
		age > time.Since(lastBar).Seconds()+1 {
		t.Errorf("a price of %v is said to be %v seconds old", lastBar, age)
	}

	// Trading is off.
	if listed := column(dig(agent.seen(agent.ListTools(t.Context(), nil)), "tools"), "name"); slices.Contains(listed,
		"place_order") {
		t.Errorf("the tools are %v", listed)
	}
	agent.isRefused("place_order", object{
		"symbol": "EURUSD", "side": "buy", "quantity": 1000,
	}, "forbidden", "--enable-write")
	asks("get_orders", nil, object{"orders": []any{}})

	if took := time.Since(began); took > 5*time.Minute {
		t.Errorf("it took %v", took)
	}
}
