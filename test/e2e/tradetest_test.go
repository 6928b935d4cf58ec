package e2e

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/mt4test"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// tradeTestOn is the command line for an account with those settings, beside a paper one.
func tradeTestOn(t *testing.T, settings, symbol string) []string {
	config := writeConfig(t, "accounts: [{key: other, driver: paper}, {key: mine, "+settings+"}]")
	return []string{"doctor", "--trade-test", "--config", config, "--account", "mine", "--symbol", symbol}
}

func failsSaying(t *testing.T, got outcome, parts ...string) {
	t.Helper()
	if got.exit != 1 {
		t.Errorf("want a failure: %+v", got)
	}
	contains(t, got.stdout, parts...)
}

func mt5Holds(t *testing.T, fake *mt5test.Fake, positions int) {
	t.Helper()
	fake.Do(func() {
		if len(fake.Positions) != positions || len(fake.Pending) != 0 {
			t.Errorf("the broker has %d positions and %d orders", len(fake.Positions), len(fake.Pending))
		}
	})
}

func mt5Writes(fake *mt5test.Fake) int {
	return fake.Count("POST") + fake.Count("PUT") + fake.Count("DELETE")
}

// mt5Done carries out a change, and answers as the bridge does.
var mt5Done = upstreamtest.AfterActing(upstreamtest.Answer(http.StatusOK, `{"retcode":10009}`))

const cleanedUp = "ok    trade test, clean-up"

func TestTradeTestPassesOnPaper(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	contains(t, run(t, "", "doctor", "--trade-test", "--state-dir", state).printed(t), "2000 DEMO-FX on account paper",
		"is long 1000 DEMO-FX", cleanedUp)
	hasMembers(t, decode(t, run(t, "", "call", "get_orders", "--json", "--state-dir", state).printed(t)), object{
		"orders.3.type": "limit", "orders.3.status": "cancelled", "orders.2.side": "buy",
		"orders.2.filledQuantity": 2000,
		"orders.1.side":           "sell", "orders.1.filledQuantity": 1000, "orders.0.side": "sell",
		"orders.0.filledQuantity": 1000,
	})
	// The limit allows one share, and not two.
	price := decode(t, run(t, "", "call", "get_quote", `{"symbols":"DEMO-STOCK"}`,
		"--json").printed(t)).(object)["quotes"].([]any)[0].(object)["ask"].(float64)
	tight := fmt.Sprintf("driver: paper, limits: {maxOrderValue: %.0f}", 1.5*price)
	contains(t, run(t, "", tradeTestOn(t, tight, "demo-stock")...).printed(t), "1 DEMO-STOCK on account mine",
		"partial close: not tried", cleanedUp)
}

func TestTradeTestPassesOnEachDriver(t *testing.T) {
	t.Parallel()
	netting := mt5test.New(t, time.Now)
	netting.Do(func() { netting.MarginMode = 0 })
	// Levels are 94%, 95% and 104% of the ask of 1.1002. Alpaca is left out,
	// as its rate limit makes a run take a minute.
	for name, c := range map[string]struct{ settings, symbol, entered, reduced string }{
		"mt5 hedging": {
			mt5Settings(mt5test.New(t, time.Now)), "eurusd", "long 2000 EURUSD with stop 1.03419 and target 1.14421",
			"long 1000 EURUSD with stop 1.04519 and target 1.14421",
		},
		"mt5 netting": {mt5Settings(netting), "EURUSD", "long 2000 EURUSD", "long 1000 EURUSD"},
		"mt4": {
			mt4Settings(mt4test.Start(t, time.Now).Dir, mt4test.Login), "EURUSD", "long 2000 EURUSD",
			"long 1000 EURUSD",
		},
		"oanda": {oandaSettings(oandatest.New(t)), "EUR_USD", "long 2 EUR_USD", "long 1 EUR_USD"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			contains(t, run(t, "", tradeTestOn(t, c.settings, c.symbol)...).printed(t), "which is practice", c.entered,
				c.reduced, "ok    trade test, fills", cleanedUp)
		})
	}
}

func TestTradeTestRefusesBeforeSendingAnything(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		tradeMode             int
		extra, symbol, reason string
	}{
		"real money that the config allows": {
			2, ", live: true, approval: never", "EURUSD", "account mine is real money",
		},
		"real money":        {2, "", "EURUSD", "account mine is real money"},
		"an approval":       {0, ", approval: always", "EURUSD", "approval: never"},
		"a limit":           {0, ", limits: {denySymbols: [EURUSD]}", "EURUSD", "denySymbols"},
		"no symbol":         {0, "", "", "--symbol"},
		"an unknown symbol": {0, "", "NOSUCH", "NOSUCH"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake := mt5test.New(t, time.Now)
			fake.Do(func() { fake.TradeMode = c.tradeMode })
			failsSaying(t, run(t, "", tradeTestOn(t, mt5Settings(fake)+c.extra, c.symbol)...),
				"FAIL  trade test, start", c.reason)
			if sent := mt5Writes(fake); sent != 0 {
				t.Errorf("%d writes were sent", sent)
			}
		})
	}
}

func TestTradeTestStopsIfTheMoneyTurnsReal(t *testing.T) {
	t.Parallel()
	fake := mt5test.New(t, time.Now)
	fake.Once("PUT /orders", func(w http.ResponseWriter, r *http.Request, act func()) {
		fake.Do(func() { fake.TradeMode = 2 })
		mt5Done(w, r, act)
	})
	failsSaying(t, run(t, "", tradeTestOn(t, mt5Settings(fake)+", live: true, approval: never", "EURUSD")...),
		"FAIL  trade test, modify", "now reaches a live one", "FAIL  trade test, clean-up")
	if sent := mt5Writes(fake); sent != 2 {
		t.Errorf("want only the order and its change, but %d writes were sent", sent)
	}
}

func TestTradeTestRefusesASymbolInUse(t *testing.T) {
	t.Parallel()
	for listed, terms := range map[string]string{"is long 1000 EURUSD": "",
		"limit) is accepted": `,"type":"limit","limitPrice":1`} {
		fake := mt5test.New(t, time.Now)
		// From another state directory, so that only the broker knows of it.
		run(t, "", "call", "place_order", `{"symbol":"EURUSD","side":"buy","quantity":1000`+terms+`}`, "--enable-write",
			"--config", writeConfig(t, "accounts: [{key: fx, "+mt5Settings(fake)+"}]")).printed(t)
		before := mt5Writes(fake)
		failsSaying(t, run(t, "", tradeTestOn(t, mt5Settings(fake), "eurusd")...), "EURUSD is in use", listed)
		if sent := mt5Writes(fake) - before; sent != 0 {
			t.Errorf("%d writes were sent", sent)
		}
	}
}

func TestTradeTestCleansUpAfterAFailure(t *testing.T) {
	t.Parallel()
	refusal := upstreamtest.Answer(http.StatusInternalServerError, `{"error":"Failed to modify: Request rejected"}`)
	for step, refused := range map[string]string{"modify": "PUT /orders", "move the stop": "PUT /positions"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			fake := mt5test.New(t, time.Now)
			fake.Always(refused, refusal)
			failsSaying(t, run(t, "", tradeTestOn(t, mt5Settings(fake), "EURUSD")...), "FAIL  trade test, "+step,
				cleanedUp)
			mt5Holds(t, fake, 0)
		})
	}
	t.Run("or says what is left", func(t *testing.T) {
		t.Parallel()
		fake := mt5test.New(t, time.Now)
		fake.Once("PUT /positions", func(w http.ResponseWriter, r *http.Request, act func()) {
			// After any other refusal, the close would be retried until the step timed out.
			fake.Always("POST", upstreamtest.Answer(http.StatusOK, `{"retcode":10018,"comment":"Market closed"}`))
			refusal(w, r, act)
		})
		failsSaying(t, run(t, "", tradeTestOn(t, mt5Settings(fake), "EURUSD")...),
			"FAIL  trade test, clean-up: this is left: position", "is long 2000 EURUSD with stop 1.03419", "close_position")
		mt5Holds(t, fake, 1)
	})
}

func TestTradeTestCleansUpAfterCtrlC(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a process cannot be sent Ctrl-C there")
	}
	t.Parallel()
	for _, during := range []string{"PUT /orders", "PUT /positions"} {
		fake := mt5test.New(t, time.Now)
		cmd, started := command(t, tradeTestOn(t, mt5Settings(fake), "EURUSD")...), make(chan *os.Process, 1)
		fake.Once(during, func(w http.ResponseWriter, r *http.Request, act func()) {
			if err := (<-started).Signal(os.Interrupt); err != nil {
				t.Error(err)
			}
			mt5Done(w, r, act)
		})
		var stdout strings.Builder
		cmd.Stdout = &stdout
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		started <- cmd.Process
		_ = cmd.Wait() // the exit code says it
		failsSaying(t, outcome{stdout: stdout.String(), exit: cmd.ProcessState.ExitCode()}, "interrupted", cleanedUp)
		mt5Holds(t, fake, 0)
	}
}

func mt5Settings(fake *mt5test.Fake) string {
	return "driver: mt5, url: '" + fake.Address() + "', token: " + mt5test.Token
}

func oandaSettings(fake *oandatest.Fake) string {
	return "driver: oanda, practice: true, url: '" + fake.URL + "', account: " + oandatest.Account + ", token: " +
		oandatest.Token
}

func mt4Settings(dir, login string) string {
	return "driver: mt4, dir: '" + dir + "', login: " + login + ", timezone: NewYork+7, practice: true, symbols: " +
		"{EURUSD: {assetClass: forex, baseCurrency: EUR, currency: USD, tick: 0.00001, lotSize: 100000, step: 1000, " +
		"leverage: 30}}"
}
