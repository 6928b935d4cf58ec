package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestAnAlpacaAccountFromConfigToOrder(t *testing.T) {
	t.Parallel()
	service := upstreamtest.NewServer(t, alpacatest.New(time.Now))
	config := writeConfig(t, fmt.Sprintf("accounts:\n  - {key: us, driver: alpaca, url: %q, keyID: %s, secretKey: "+
		"%s}\n", service.URL, alpacatest.KeyID, alpacatest.SecretKey))
	state := t.TempDir()
	succeeds := func(args ...string) string {
		t.Helper()
		result := run(t, "", append(args, "--config", config, "--state-dir", state)...)
		if result.exit != 0 {
			t.Fatalf("%v: %s%s", args, result.stdout, result.stderr)
		}
		return result.stdout
	}
	call := func(tool, arguments string, want object) {
		t.Helper()
		hasMembers(t, decode(t, succeeds("call", tool, arguments, "--json", "--enable-write")), want)
	}
	contains(t, succeeds("doctor"), "practice", "feed alpaca", "SPY")
	call("get_quote", `{"symbols":"AAPL,BTC/USD"}`, object{
		"quotes.0.ask": 200.01, "quotes.0.source": "alpaca", "quotes.1.bid": 60000,
	})
	// Every one of the fake's bars closes at 201.
	call("compute", `{"symbol":"AAPL","timeframe":"1D","last":1,"indicators":{"sma":{"length":20}}}`,
		object{"sma.0": 201, "meta.source": "alpaca"})
	call("place_order", `{"symbol":"AAPL","side":"buy","quantity":10,"stopLoss":190,"takeProfit":220}`,
		object{"mode": "practice", "status": "filled", "averagePrice": 200.01, "protected": true})
	if sent := service.Count("POST"); sent != 1 {
		t.Fatalf("%d orders were sent", sent)
	}
}

func TestATriggerReachesAlpacaAsALimitWithItsStop(t *testing.T) {
	t.Parallel()
	fake := alpacatest.New(time.Now)
	service := upstreamtest.NewServer(t, fake)
	keys, key := keyWithEveryScope(t)
	s := start(t, "serve", "--enable-write", "--keys", keys, "--config", writeConfig(t, fmt.Sprintf(
		"accounts: [{key: us, driver: alpaca, url: %q, keyID: %s, secretKey: %s}]",
		service.URL, alpacatest.KeyID, alpacatest.SecretKey)))
	s.tool(t, "place_gtt_order", `{"symbol":"AAPL","side":"buy","quantity":10,"triggerPrice":202,"stopLoss":200}`,
		key...).ok().shows(object{"heldBy": "gateway", "priceCap": 203})
	fake.Move("AAPL", decimal.New(2025, -1))
	eventually(t, "the trigger to fill", func() bool {
		return s.tool(t, "list_gtt_orders", "", key...).ok().at("orders.0.status") == "filled"
	})
	s.tool(t, "get_orders", "", key...).ok().shows(object{"orders.0.type": "limit", "orders.0.limitPrice": 203})
	s.tool(t, "get_positions", "", key...).ok().shows(object{
		"positions.0.stopLoss": 200, "positions.0.protected": true, "positions.0.stopHeldBy": "broker",
	})
}
