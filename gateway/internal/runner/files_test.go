package runner_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/sidecar/backtests"
)

// host is a gateway that watches its accounts, and can be restarted.
type host struct {
	testing.TB
	settings string
	options  gateway.Options
	server   *gateway.Server
	client   *client.Client
}

func newHost(t testing.TB, settings string, options gateway.Options) *host {
	options.StateDir = t.TempDir()
	h := &host{TB: t, settings: settings, options: options}
	h.open()
	return h
}

func (h *host) open() {
	h.server = newGateway(h, h.settings, h.options)
	h.client = must(client.NewClient(client.Options{
		Handler: h.server, Timeout: time.Minute, Token: func() (string, error) { return token, nil },
	}))
	h.server.Watch()
}

func try[In, Out any](h *host, operation api.Operation[In, Out], arguments string) (*Out, error) {
	return client.Call(h.Context(), h.client, operation, must(jsonbind.Decode[In]([]byte(arguments), nil)))
}

func call[In, Out any](h *host, operation api.Operation[In, Out], arguments string) *Out {
	h.Helper()
	result, err := try(h, operation, arguments)
	check(h, err)
	return result
}

func (h *host) tryStart(runID, spec string, change func(*api.RunRequest)) (*api.Run, error) {
	parsed, _, err := backtests.ParseSpec("spec.yaml", []byte(spec))
	check(h, err)
	request := &api.RunRequest{RunID: runID, Spec: parsed}
	if change != nil {
		change(request)
	}
	return client.Call(h.Context(), h.client, api.StartStrategy, request)
}

func (h *host) start(spec string) {
	h.Helper()
	_, err := h.tryStart("r", spec, nil)
	check(h, err)
}

func (h *host) run() api.Run {
	return call(h, api.GetStrategies, `{"runID": "r", "limit": 1000}`).Runs[0]
}

func (h *host) await(what string, holds func(api.Run) bool) api.Run {
	h.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if holds(call(h, api.GetStrategies, `{"runID": "r", "limit": 3}`).Runs[0]) {
			return h.run()
		}
		if time.Now().After(deadline) {
			h.Fatalf("want %s, and the run is %s", what, jsonbind.MustMarshal(call(h, api.GetStrategies, `{}`)))
		}
	}
}

func (h *host) awaitBar(start time.Time) api.Run {
	h.Helper()
	return h.await("the bar of "+start.String(), func(r api.Run) bool { return r.LastBar.Equal(start) })
}

// orders lists a run's orders, each as "action symbol outcome quantity@price".
func orders(r api.Run) string {
	var all []string
	for _, decision := range r.Decisions {
		for _, o := range decision.Orders {
			all = append(all, fmt.Sprintf("%s %s %s %s@%s",
				o.Action, o.Symbol, o.Outcome, o.FilledQuantity, o.FillPrice))
		}
	}
	return strings.Join(all, ", ")
}

func (h *host) wantOrders(r api.Run, want string) {
	h.Helper()
	if got := orders(r); got != want {
		h.Fatalf("the orders are\n%s, want\n%s\n%s", got, want, jsonbind.MustMarshal(r))
	}
}

func (h *host) wantEvents(want string) {
	h.Helper()
	var reasons []string
	for _, event := range call(h, api.GetEvents, `{"types": "strategy"}`).Events {
		reasons = append(reasons, event.Reason)
	}
	if got := strings.Join(reasons, " "); got != want {
		h.Errorf("the strategy events are %q, want %q", got, want)
	}
}

func day(n int) time.Time { return firstDay.AddDate(0, 0, n) }

// days are daily bars from day n on, each given as an open and a close.
func days(n int, prices ...float64) (rows []string) {
	for pair := range slices.Chunk(prices, 2) {
		rows = append(rows, fmt.Sprintf("%s,%.2f,%.2f,%.2f,%.2f,1000,0,0\n", day(n+len(rows)).Format(time.RFC3339),
			pair[0], slices.Max(pair), slices.Min(pair), pair[1]))
	}
	return rows
}

// onFiles has three flat bars of each symbol.
func onFiles(t *testing.T, symbols ...string) (h *host, dir string) {
	t.Parallel()
	dir = t.TempDir()
	for _, symbol := range symbols {
		writeBars(t, dir, symbol, days(0, 90, 90, 90, 90, 90, 90))
	}
	return newHost(t, roomy, gateway.Options{DataDir: dir}), dir
}

const above100 = `
data: {symbols: [AAA], timeframe: 1D}
long: {entry: "close > 100", exit: "close < 100"}
size: {units: 10}
`

func TestAppendedBarsTradeAsTheBacktestAcrossRestarts(t *testing.T) {
	t.Parallel()
	seeds := uint64(4)
	if testing.Short() {
		seeds = 2
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			const bars, first = 60, 3
			random, dir, rows := rand.New(rand.NewPCG(seed, 20)), t.TempDir(), map[string][]string{}
			for _, symbol := range []string{"AAA", "BBB", "CCC", "HHH"} {
				rows[symbol] = walk{bars: bars, step: 24 * time.Hour, dividends: 0.04, splits: 0.015}.rows(random)
				writeBars(t, dir, symbol, rows[symbol][:first])
			}
			settings, spec := randomAccount(random), randomSpec(random, "1D")
			spec = strings.Replace(spec, "timeframe: 1D", "timeframe: 1D, start: "+day(first-1).Format(time.DateOnly),
				1)
			h := newHost(t, settings, gateway.Options{DataDir: dir})
			h.start(spec)
			for done := first; done < bars; {
				next := min(bars, done+pick(random, 1, 5, 25))
				for symbol, all := range rows {
					appendBars(t, dir, symbol, all[done:next]...)
				}
				if done = next; random.IntN(4) == 0 {
					h.server.Stop()
					h.open()
				}
				call(h, api.GetPositions, `{}`) // a reader must not take the account past the run
			}
			r := h.awaitBar(day(bars - 1))
			tested, err := (&backtests.Runner{Gateway: h.client, AccountKey: "main"}).RunYAML(t.Context(), "s",
				[]byte(spec))
			check(t, err)
			if want := decimal.NewFromFloat(
				tested.Summary.FinalEquity); r.Equity.Sub(want).Abs().InexactFloat64() > 0.011 {
				t.Errorf("the equity is %s, and the backtest's %s\n%s\n%s\n%s",
					r.Equity, want, settings, spec, orders(r))
			}
			if len(r.Decisions) != bars-first+1 {
				t.Errorf("there are %d decisions, want %d", len(r.Decisions), bars-first+1)
			}
		})
	}
}

func TestARunNeverChangesAndHasItsSymbolsToItself(t *testing.T) {
	h, _ := onFiles(t, "AAA", "BBB")
	h.start(above100)
	h.start(above100)
	call(h, api.PlaceOrder, `{"symbol": "BBB", "side": "buy", "quantity": 1}`)
	for _, c := range []struct{ runID, spec, want string }{
		{"r", strings.Replace(above100, "units: 10", "units: 11", 1), "never changes"},
		{"other", above100, "belongs to the run r"},
		{"other", strings.Replace(above100, "AAA", "BBB", 1), "has a position or an order in BBB"},
		{"other", strings.Replace(above100, "AAA", "AAA, DEMO-STOCK", 1), "cannot be synchronised"},
		{"other", above100 + "sweep: {size.units: [1, 2]}", "one set of parameters"},
	} {
		if _, err := h.tryStart(c.runID, c.spec, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want a refusal with %q", err, c.want)
		}
	}
	if _, err := try(h, api.PlaceOrder, `{"symbol": "aaa", "side": "buy", "quantity": 1}`); !api.HasCode(err,
		api.RiskRejected) {
		t.Errorf("an entry by hand in the run's symbol gave %v", err)
	}
	call(h, api.StopStrategy, `{"runID": "r"}`)
	call(h, api.PlaceOrder, `{"symbol": "AAA", "side": "buy", "quantity": 1}`)
	if runs := call(h, api.GetStrategies, `{}`).Runs; len(runs) != 1 || runs[0].Status != api.RunStopped {
		t.Errorf("the runs are %+v", runs)
	}
}

func TestABarWaitsForEverySymbol(t *testing.T) {
	h, dir := onFiles(t, "AAA", "BBB")
	h.start(strings.Replace(above100, "AAA", "AAA, BBB", 1))
	appendBars(t, dir, "AAA", days(3, 99, 101, 102, 103)...)
	r := h.await("a wait", func(r api.Run) bool { return strings.Contains(r.Reason, "next bar of BBB") })
	if !r.LastBar.Equal(day(2)) {
		t.Errorf("it has gone on to %s", r.LastBar)
	}
	appendBars(t, dir, "BBB", days(3, 99, 104, 105, 106)...)
	h.wantOrders(h.awaitBar(day(4)), "enter AAA filled 10@102, enter BBB filled 10@105")
}

func TestAManualCloseIsBookedAndAwaitsAFreshSignal(t *testing.T) {
	h, dir := onFiles(t, "AAA")
	h.start(above100)
	appendBars(t, dir, "AAA", days(3, 99, 101, 102, 104)...)
	h.awaitBar(day(4))
	call(h, api.ClosePosition, `{"symbol": "AAA"}`)
	appendBars(t, dir, "AAA", days(5, 104, 105, 105, 106, 106, 99, 99, 101, 103, 103)...)
	r := h.awaitBar(day(9))
	h.wantOrders(r, "enter AAA filled 10@102, manual AAA filled 10@104, enter AAA filled 10@103")
	h.wantEvents("manualClose")
	if r.Equity.String() != "100020" {
		t.Errorf("the equity is %s, want the 20 that the manual close gained", r.Equity)
	}
}

func TestAHaltStopsEntriesAndNeverExits(t *testing.T) {
	h, dir := onFiles(t, "AAA")
	h.start(above100)
	appendBars(t, dir, "AAA", days(3, 99, 101, 102, 104)...)
	h.awaitBar(day(4))
	call(h, api.HaltTrading, `{"reason": "a test"}`)
	appendBars(t, dir, "AAA", days(5, 104, 99, 98, 101, 102, 99)...)
	h.wantOrders(h.awaitBar(day(7)), "enter AAA filled 10@102, exit AAA filled 10@98, enter AAA refused 0@0")
}

func TestARunPausesAtItsOwnDrawdown(t *testing.T) {
	h, dir := onFiles(t, "AAA")
	_, err := h.tryStart("r", above100, func(request *api.RunRequest) {
		request.Capital, request.MaxDrawdownPct = new(decimal.NewFromInt(2000)), 5
	})
	check(t, err)
	appendBars(t, dir, "AAA", days(3, 99, 101, 102, 92, 91, 101, 102, 99)...) // 10 × 10 is 5% of 2,000
	r := h.awaitBar(day(6))
	h.wantOrders(r, "enter AAA filled 10@102, exit AAA filled 10@91, enter AAA refused 0@0")
	h.wantEvents("paused")
	if r.Status != api.RunPaused || r.Equity.String() != "1890" {
		t.Errorf("it is %s, with %s", r.Status, r.Equity)
	}
}

func TestStoppingKeepsTheStopsOrFlattens(t *testing.T) {
	h, dir := onFiles(t, "AAA", "BBB")
	spec := above100 + "stop: {percent: 10, trailing: true}"
	_, err := h.tryStart("flat", strings.Replace(spec, "AAA", "BBB", 1), nil)
	check(t, err)
	h.start(spec)
	for _, symbol := range []string{"BBB", "AAA"} {
		appendBars(t, dir, symbol, days(3, 99, 101, 102, 110)...)
	}
	h.awaitBar(day(4))
	h.await("both positions", func(api.Run) bool {
		return call(h, api.GetStrategies, `{"runID": "flat"}`).Runs[0].LastBar.Equal(day(4))
	})
	call(h, api.StopStrategy, `{"runID": "r"}`)
	if r := call(h, api.StopStrategy, `{"runID": "flat", "flatten": true}`); len(r.Positions) > 0 ||
		r.Equity.String() != "100080" {
		t.Errorf("after flatten it is %+v", r)
	}
	held := call(h, api.GetPositions, `{}`).Positions
	if len(held) != 1 || held[0].Symbol != "AAA" || !held[0].Protected || held[0].StopLoss.String() != "99" {
		t.Errorf("the positions are %+v, want AAA with its trailed stop at 99", held)
	}
}

func TestARunningTotalGoesOnBeyondTheWindow(t *testing.T) {
	t.Parallel()
	const bars = 10_100 // more than the run reads at once
	dir, rising := t.TempDir(), make([]string, bars+30)
	for i := range rising {
		rising[i] = fmt.Sprintf("%s,%[2]d,%[2]d,%[2]d,%[2]d,7,0,0\n",
			firstDay.Add(time.Duration(i)*time.Minute).Format(time.RFC3339), 100+i)
	}
	writeBars(t, dir, "AAA", rising[:bars])
	h := newHost(t, roomy, gateway.Options{DataDir: dir})
	h.start("data: {symbol: AAA, timeframe: 1m}\nindicators: {flow: {type: obv}}\nlong: {entry: flow < 0}")
	var first float64
	for _, count := range []int{bars, bars + 15, bars + 30} {
		if count > bars {
			appendBars(t, dir, "AAA", rising[count-15:count]...)
		}
		decisions := h.awaitBar(firstDay.Add(time.Duration(count-1) * time.Minute)).Decisions
		got := decisions[len(decisions)-1].Seen[0].Values["flow"]
		if count == bars {
			first = got
		}
		// Every close rises, so each bar since the first adds its volume of 7.
		if got-first != float64(7*(count-bars)) || first < 7*(bars-1) || first > 7*bars {
			t.Errorf("after %d bars, obv is %v", count, got)
		}
	}
}
