//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// sharedAlpaca is an Alpaca account, with its real rate limit, that several processes use on one state directory.
type sharedAlpaca struct {
	*upstreamtest.Server
	t      testing.TB
	fake   *alpacatest.Fake
	config string
	state  string
	// slowURL reaches the fake after the delay.
	slowURL string
}

// newSharedAlpaca puts a delay in front of every request.
func newSharedAlpaca(t testing.TB, latency time.Duration) *sharedAlpaca {
	a := &sharedAlpaca{t: t, fake: alpacatest.New(time.Now), state: t.TempDir()}
	a.Server = upstreamtest.NewServer(t, a.fake)
	target, _ := url.Parse(a.URL)
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	a.slowURL = front.URL
	a.config = writeConfig(t, fmt.Sprintf("accounts: [{key: us, driver: alpaca, url: %q, keyID: %s, secretKey: %s}]",
		front.URL, alpacatest.KeyID, alpacatest.SecretKey))
	return a
}

func (a *sharedAlpaca) start() *server {
	return start(a.t, "gateway", "--gateway-token", contractToken, "--config", a.config, "--state-dir", a.state)
}

func (a *sharedAlpaca) call(s *server, tool string, arguments any) reply {
	a.t.Helper()
	return s.post(a.t, "/v1/"+tool, arguments, "Authorization", "Bearer "+contractToken)
}

// buyCoin opens a position whose stop the gateway must hold, as Alpaca holds none for crypto.
func (a *sharedAlpaca) buyCoin(s *server) {
	a.call(s, "place_order", `{"symbol":"BTC/USD","side":"buy","quantity":0.1,"stopLoss":55000}`).ok()
}

// read keeps 20 callers reading from the servers until stop is called, which returns how many reads there were.
func (a *sharedAlpaca) read(arguments string, servers ...*server) (stop func() int64) {
	var stopped atomic.Bool
	var reads atomic.Int64
	var group sync.WaitGroup
	for i := range 20 {
		address := servers[i%len(servers)].url + "/v1/get_positions"
		group.Go(func() {
			for !stopped.Load() {
				r, err := tryRequest(a.t, http.MethodPost, address, arguments, "Authorization", "Bearer "+contractToken)
				if err == nil && r.status == http.StatusOK {
					reads.Add(1)
				}
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	stop = sync.OnceValue(func() int64 {
		stopped.Store(true)
		group.Wait()
		return reads.Load()
	})
	a.t.Cleanup(func() { stop() })
	return stop
}

const readsPositions = "GET /v2/positions"

func TestReadersInFourProcessesCostTheBrokerNothing(t *testing.T) {
	t.Parallel()
	a := newSharedAlpaca(t, 0)
	servers := []*server{a.start(), a.start(), a.start(), a.start()}
	a.buyCoin(servers[1])
	for _, s := range servers { // each process reads the write of another
		a.call(s, "get_positions", "{}").ok().shows(object{"positions.0.stopLoss": 55000})
	}
	began, before := time.Now(), a.Count(readsPositions)
	stop := a.read("{}", servers...)
	time.Sleep(6 * time.Second)
	reads := stop()
	// One owner alone polls Alpaca every five seconds. One more is allowed for a poll that runs late.
	polls, allowed := a.Count(readsPositions)-before, int(time.Since(began)/(5*time.Second))+2
	if reads < 40 || polls > allowed {
		t.Errorf("%d reads made %d polls, and %d are allowed", reads, polls, allowed)
	}
	a.call(servers[2], "close_position", `{"symbol":"BTC/USD"}`).ok()
	a.call(servers[3], "get_positions", "{}").ok().shows(object{"positions": []any{}})
}

// The read never ends by itself, so an exit that waited for it would leave a time-out in the event log.
func TestAnExitAndAHaltInterruptAReadOfTheBroker(t *testing.T) {
	t.Parallel()
	a := newSharedAlpaca(t, 0)
	owner := a.start()
	a.buyCoin(owner)
	a.call(owner, "get_positions", `{"forceRefresh":true}`).ok()
	for tool, through := range map[string]*server{"halt_trading": owner, "close_position": a.start()} {
		hanging := make(chan struct{})
		a.Once("GET /v2/account", func(_ http.ResponseWriter, r *http.Request, _ func()) {
			close(hanging)
			<-r.Context().Done()
		})
		stop := a.read(`{"forceRefresh":true}`, owner)
		<-hanging
		arguments := map[string]string{"halt_trading": `{"reason":"test"}`, "close_position": `{"symbol":"BTC/USD"}`}
		a.call(through, tool, arguments[tool]).ok()
		stop()
	}
	a.call(owner, "get_events", `{"types":["connection"]}`).ok().shows(object{"events": []any{}})
}

func TestAnotherProcessTakesOverAndAHeldStopFiresOnce(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := newSharedAlpaca(t, 0)
			owner := a.start()
			a.buyCoin(owner)
			a.call(owner, "get_positions", `{"forceRefresh":true}`).ok()
			standby := a.start()

			// The owner stops in mid-poll, holding the account's lock, with the price that fires the stop on its way.
			var stopped atomic.Bool
			a.Once("GET /v2/account/activities", func(_ http.ResponseWriter, _ *http.Request, _ func()) {
				_ = owner.cmd.Process.Signal(signal)
				a.Do(func() { a.fake.Move("BTC/USD", decimal.NewFromInt(50000)) })
				stopped.Store(true)
				panic(http.ErrAbortHandler)
			})
			eventually(t, "the owner polls", stopped.Load)
			eventually(t, "the stop fires", func() bool { return a.Count("POST") == 2 })
			a.call(standby, "get_positions", `{"forceRefresh":true}`).ok().shows(object{"positions": []any{}})

			if signal == syscall.SIGSTOP {
				_ = owner.cmd.Process.Signal(syscall.SIGCONT)
				a.call(owner, "get_positions", `{"forceRefresh":true}`).ok().shows(object{"positions": []any{}})
				a.call(owner, "halt_trading", `{"reason":"its interrupted poll is over by now"}`).ok()
			}
			if sent := a.Count("POST"); sent != 2 {
				t.Errorf("%d orders were sent for one entry and one stop", sent)
			}
		})
	}
}

func TestAServerThatMayTradeTakesAnAccountFromOneThatMayNot(t *testing.T) {
	t.Parallel()
	data, state := t.TempDir(), t.TempDir()
	writeFile(t, data, "AAA.csv", flatDailyBars(100, 100))
	flags := []string{"--data", data, "--state-dir", state}
	trigger := `{"symbol":"AAA","side":"buy","quantity":5,"triggerPrice":90}`
	placed := run(t, "", append([]string{"call", "--enable-write", "place_gtt_order", trigger}, flags...)...)
	contains(t, placed.stdout, "accepted")

	readOnly := start(t, append([]string{"serve"}, flags...)...)
	writeFile(t, data, "AAA.csv", flatDailyBars(100, 100, 89))
	readOnly.tool(t, "get_positions", "{}").ok().shows(object{"positions": []any{}})
	contains(t, readOnly.tool(t, "list_gtt_orders", "{}").ok().body, "--enable-write")

	start(t, append([]string{"serve", "--enable-write"}, flags...)...)
	eventually(t, "the trigger fires", func() bool {
		return readOnly.tool(t, "get_positions", "{}").ok().at("positions.0") != nil
	})
}

func TestAProcessWithoutTheBarsGivesUpAnAccountWithARestingOrder(t *testing.T) {
	d, data := newStateDir(t), t.TempDir()
	writeFile(t, data, "AAA.csv", flatDailyBars(100, 100))
	d.call("system_status", "{}")
	withoutBars := d.serve()
	withoutBars.tool(t, "get_positions", "{}").ok()
	// Of two processes that are both fit, the one that may trade would be the owner.
	withBars := start(t, "serve", "--state-dir", d.path, "--data", data)
	d.call("place_order", `{"symbol":"AAA","side":"buy","quantity":5,"type":"limit","limitPrice":99,"tif":"gtc"}`,
		"--data", data)
	writeFile(t, data, "AAA.csv", flatDailyBars(100, 100, 98))
	eventually(t, "the order fills", func() bool {
		return withBars.tool(t, "get_orders", "{}").ok().at("orders.0.status") == "filled"
	})
}

func TestAReadThroughAnotherProcessShowsTheBarJustAppended(t *testing.T) {
	d, data := newStateDir(t), t.TempDir()
	closes := []float64{100, 100}
	writeFile(t, data, "AAA.csv", flatDailyBars(closes...))
	owner := d.serve("--data", data)
	other := start(t, "serve", "--state-dir", d.path, "--data", data)
	for price := 99; price > 89; price-- {
		order := fmt.Sprintf(`{"symbol":"AAA","side":"buy","quantity":1,"type":"limit","limitPrice":%d,"tif":"gtc"}`,
			price)
		owner.tool(t, "place_order", order).ok()
		closes = append(closes, float64(price)-0.5)
		writeFile(t, data, "AAA.csv", flatDailyBars(closes...))
		other.tool(t, "get_orders", "{}").ok().shows(object{"orders.0.status": "filled"})
	}
}
