package e2e

import (
	"fmt"
	"testing"

	"github.com/tickside/tickside/internal/fake/oandatest"
)

func TestOANDAFromConfigToOrder(t *testing.T) {
	t.Parallel()
	fake := oandatest.New(t)
	config := writeConfig(t,
		fmt.Sprintf(`accounts: [{key: fx, driver: oanda, url: %q, account: %s, token: %s, practice: true}]`, fake.URL,
			oandatest.Account, oandatest.Token))
	contains(t, run(t, "", "doctor", "--config", config).printed(t), "ok    feed oanda: EUR_USD was 1.10005",
		"practice")

	keys, key := keyWithEveryScope(t)
	s := start(t, "TZ=Asia/Kolkata", "REQUEST_TIMEOUT=60000", "serve", "--config", config, "--keys", keys,
		"--enable-write")
	s.tool(t, "get_quote", object{"symbols": "usd_jpy"}, key...).ok().shows(object{
		"quotes.0.source": "oanda", "quotes.0.bid": 160,
	})
	s.tool(t, "get_history", object{
		"symbol": "EUR_USD", "frequency": "4h", "end": "2024-01-03T09:00:00Z", "limit": 2,
	}, key...).ok().
		shows(object{"bars.0.timestamp": "2024-01-03T02:00:00Z", "bars.1.timestamp": "2024-01-03T06:00:00Z"})
	s.tool(t, "compute", object{"symbol": "EUR_USD", "timeframe": "1h", "indicators": object{"rsi": true}},
		key...).ok().shows(object{"meta.source": "oanda"})
	// 0.5% of 100,000 USD ÷ (0.5 JPY to the stop ÷ 160) = 160,000 units.
	s.tool(t, "place_order", object{"symbol": "USD_JPY", "side": "buy", "riskPct": 0.5, "stopPips": 50}, key...).ok().
		shows(object{"status": "filled", "mode": "practice", "averagePrice": 160.01, "protected": true})
	if got, want := fake.Trades(), "USD_JPY 160000 stop 159.510 target none"; got != want {
		t.Errorf("OANDA has %q, want %q", got, want)
	}
}
