package e2e

import (
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/mt5test"
)

func TestMetaTrader5(t *testing.T) {
	t.Parallel()
	fake := mt5test.New(t, time.Now)
	config := writeConfig(t, "accounts: [{key: fx, driver: mt5, url: '"+fake.Address()+"', token: "+mt5test.Token+"}]")
	state := t.TempDir()
	tickside := func(args ...string) string {
		t.Helper()
		result := run(t, "", append(args, "--config", config, "--state-dir", state)...)
		if result.exit != 0 {
			t.Fatalf("%v: %+v", args, result)
		}
		return result.stdout
	}
	call := func(tool, arguments string) any {
		t.Helper()
		return decode(t, tickside("call", tool, arguments, "--json", "--enable-write"))
	}
	contains(t, tickside("doctor"), "practice, through the mt5 driver", "EURUSD was 1.1")
	hasMembers(t, call("get_quote", `{"symbols":"eurusd"}`), object{"quotes.0.ask": 1.1002, "quotes.0.source": "mt5"})
	// The fake's daily bars close at the day of the month: 12, 13 and 14 June.
	hasMembers(t, call("compute",
		`{"symbol":"EURUSD","timeframe":"1D","end":"2024-06-15","last":1,"indicators":{"sma":{"length":3}}}`),
		object{"sma.0": 13, "meta.source": "mt5"})
	hasMembers(t, call("get_history",
		`{"symbol":"EURUSD","frequency":"1D","start":"2024-06-12","end":"2024-06-13","newestFirst":true}`),
		object{
			"bars.0.date": "2024-06-13", "bars.0.close": 13, "bars.1.date": "2024-06-12",
			"bars.1.timestamp": "2024-06-11T21:00:00Z",
		})
	hasMembers(t, call("place_order", `{"symbol":"EURUSD","side":"buy","lots":0.1,"stopPips":50}`),
		object{"mode": "practice", "status": "filled", "quantity": 10000, "protected": true})
	hasMembers(t, call("get_positions", "{}"), object{
		"positions.0.stopLoss": 1.0952, "positions.0.stopHeldBy": "broker",
	})
	// The server moves to UTC, which the next order must learn from the ticks.
	fake.Do(func() { fake.Wall = time.Time.Unix })
	hasMembers(t, call("place_order", `{"symbol":"USDJPY","side":"buy","lots":0.1,"stopPips":50}`),
		object{"status": "filled"})
}
