package e2e

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/mt4test"
)

func TestMetaTrader4(t *testing.T) {
	t.Parallel()
	ea := mt4test.Start(t, time.Now)
	config := writeConfig(t, fmt.Sprintf(`
accounts:
  - key: fx
    driver: mt4
    dir: '%s'
    login: %s
    timezone: NewYork+7
    practice: true
    symbols:
      EURUSD: {assetClass: forex, baseCurrency: EUR, currency: USD, tick: 0.00001, lotSize: 100000, step: 1000, leverage: 30}
`, ea.Dir, mt4test.Login))
	// Each process has a state directory of its own, so only the EA's folder keeps them apart.
	call := func(args ...string) string {
		got := run(t, "", append(args, "--config", config, "--state-dir", t.TempDir())...)
		return got.stdout + got.stderr
	}
	var group sync.WaitGroup
	group.Go(func() { contains(t, call("doctor"), "ok    account fx: practice", "ok    feed mt4") })
	group.Go(func() { contains(t, call("call", "get_quote", `{"symbols":"eurusd"}`, "--json"), "1.1001", "mt4") })
	group.Go(func() {
		contains(t, call("call", "compute",
			`{"symbol":"EURUSD","timeframe":"1h","last":1,"indicators":{"mean":{"type":"sma","length":5}}}`, "--json"), "mean", "1.1", "mt4")
	})
	for _, lots := range []string{"0.11", "0.12"} {
		group.Go(func() {
			order := `{"symbol":"EURUSD","side":"buy","lots":` + lots + `,"stopPips":20}`
			hasMembers(t, decode(t, call("call", "place_order", order, "--json", "--enable-write")), object{
				"status": "filled", "protected": true, "stopLoss": 1.0981,
			})
		})
	}
	group.Wait()
	if sent := ea.Received("OPEN_ORDER"); len(sent) != 2 {
		t.Errorf("want two orders: %q", sent)
	}
}
