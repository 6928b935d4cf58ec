package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/indstockstest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestKiteTradesAndOnlyAnalysisFallsBackToINDstocks(t *testing.T) {
	t.Parallel()
	kite, fallback, dir := kitetest.New(t, time.Now), indstockstest.New(t, time.Now), t.TempDir()
	config := writeConfig(t, fmt.Sprintf(`
accounts: [{key: zerodha, driver: kite, url: %q, apiKey: %s, tokenFile: %q, live: true, approval: never}]
feeds: [{name: indstocks, url: %q, token: %s}]`, kite.URL, kitetest.APIKey, writeFile(t, dir, "token", kitetest.Token), fallback.URL, indstockstest.Token))
	contains(t, run(t, "", "doctor", "--config", config).printed(t), "ok    feed kite: NSE:INFY was 1500",
		"ok    feed indstocks: NSE:INFY was 1499")

	keys, key := keyWithEveryScope(t)
	s := start(t, "TZ=America/Los_Angeles", "REQUEST_TIMEOUT=60000", "serve", "--config", config, "--keys", keys,
		"--enable-write")
	quotes := func(symbols string) reply {
		return s.tool(t, "get_quote", object{"symbols": symbols, "forceRefresh": true}, key...).ok()
	}
	average := func(timeframe string) reply {
		return s.tool(t, "compute", object{
			"symbol": "NSE:INFY", "timeframe": timeframe, "indicators": object{"sma": true},
		}, key...).ok()
	}
	buy := func(id string) reply {
		return s.tool(t, "place_order", object{
			"symbol": "NSE:INFY", "side": "buy", "quantity": 10, "stopLoss": 1450, "clientOrderID": id,
		}, key...)
	}
	before := kite.Count("/quote")
	quotes("NSE:INFY,NSE:M&M,NSE:NIFTY 50").shows(object{
		"quotes.0.source": "kite", "quotes.0.last": 1500, "quotes.2.last": 24030,
	})
	if asked := kite.Count("/quote") - before; asked != 1 {
		t.Errorf("three quotes took %d requests, and Kite allows one a second", asked)
	}
	average("1D").shows(object{"meta.source": "kite"})

	kite.Do(func() { kite.Token = "tomorrowstoken" })
	quotes("NSE:INFY").shows(object{
		"quotes.0.source": "indstocks", "quotes.0.symbol": "NSE:INFY", "quotes.0.last": 1499,
	})
	average("1h").shows(object{"meta.source": "indstocks"})
	asked := fallback.Count("")
	buy("expired").fails(http.StatusBadGateway, "broker_unavailable", "write it to the tokenFile")

	// The account can be read again, so only a price is lacking.
	writeFile(t, dir, "token", "tomorrowstoken")
	kite.Always("/quote", upstreamtest.HTMLPage(http.StatusOK))
	buy("unpriced").fails(http.StatusBadGateway, "broker_unavailable", "web page")
	if kite.Count("POST") > 0 || fallback.Count("") != asked {
		t.Fatal("an order was sent without Kite's price, or asked for another")
	}

	kite.Mend()
	buy("priced").ok().shows(object{"status": "filled", "mode": "live", "averagePrice": 1500.05, "protected": true})
}
