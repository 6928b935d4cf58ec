package alerts

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

func TestARuleFiresWhenItBecomesTrue(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("A", 10, 10, 10)
	r.add("B", 10, 10, 12)
	r.watch()
	const rule = `"symbols": "A,B", "rule": "close > level", "params": {"level": 11}`
	saved := r.set(`{"name": "once", "note": "Buy it", ` + rule + `}`)
	require.Contains(t, strings.Join(saved.Warnings, " "), "already true for B.")
	r.set(`{"name": "again", "repeat": true, ` + rule + `}`)
	r.add("A", 12, 12.5, 10, 13)
	r.caughtUp("again", "A")
	r.add("B", 12, 10, 11.5)
	r.caughtUp("again", "B")
	r.caughtUp("once", "B")
	require.Equal(t, []string{"A 3 12", "B 5 11.5"}, r.firings("once"))
	require.Equal(t, []string{"A 3 12", "A 6 13", "B 5 11.5"}, r.firings("again"))
	require.Equal(t, api.AlertFired, r.alert("once").Status)
	require.Equal(t, api.AlertActive, r.alert("again").Status)
	for _, event := range r.events() {
		if event.Name == "once" && event.Symbol == "A" {
			require.Equal(t, `"once": A closed at 12 on the 1D bar of 2020-01-04, and close > level became true. `+
				`Note: Buy it`, event.Message)
		}
	}
}

func TestAPriceAlertCatchesUpFromHighsAndLows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.addRows("A", "100,100,100,100,0", "100,120,80,100,0") // from before the alerts
	r.set(`{"name": "up", "symbols": "A", "above": 110, "repeat": true}`)
	r.set(`{"name": "down", "symbols": "a", "below": 90, "expires": "9999-12-31"}`)
	r.addRows("A", "100,110,90,100,0", "100,111,99,101,0", "0,0,0,0,0", "101,102,89,100,0", "100,115,99,114,0",
		"114,116,112,113,0")
	r.watch()
	r.caughtUp("up", "A")
	require.Equal(t, []string{"A 3 111", "A 6 115"}, r.firings("up"))
	require.Equal(t, []string{"A 5 89"}, r.firings("down"))
}

func TestASplitScalesTheLevelAndFiresNothing(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"appended", "adjusted", "adjusted and not reported"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.add("A", 100, 100, 100)
			r.set(`{"name": "down", "symbols": "A", "below": 90}`)
			r.set(`{"name": "up", "symbols": "A", "above": 104}`)
			r.set(`{"name": "rule", "symbols": "A", "rule": "close < 90"}`)
			if kind != "appended" {
				require.NoError(t, os.Remove(r.path("A")))
				r.days["A"] = 0
				r.add("A", 25, 25, 25)
			}
			split := "4"
			if kind == "adjusted and not reported" {
				split = "0"
			}
			r.addRows("A", "25,25,25,25,"+split)
			r.watch()
			for _, name := range []string{"down", "up", "rule"} {
				r.caughtUp(name, "A")
			}
			require.Empty(t, r.events())
			require.InDelta(t, 22.5, r.alert("down").Symbols[0].Level, 0)
			r.add("A", 23, 22, 26.5)
			r.caughtUp("up", "A")
			require.Equal(t, []string{"A 5 22"}, r.firings("down"))
			require.Equal(t, []string{"A 6 26.5"}, r.firings("up"))
		})
	}
}

func TestARuleWaitsForTheOtherSymbolsBar(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("A", 10, 10, 10)
	r.add("B", 11, 11, 11)
	r.set(`{"name": "x", "symbols": "A", "rule": "close > other", "repeat": true,
		"indicators": {"other": {"type": "series", "source": "close", "symbol": "B"}}}`)
	r.watch()
	r.add("A", 12, 12)
	r.await("x", "it waits", func(a api.Alert) bool { return strings.Contains(a.Problem, "next 1D bar of B") })
	r.add("B", 13, 11.5)
	r.caughtUp("x", "A")
	require.Equal(t, []string{"A 4 12"}, r.firings("x"), "on day 3, A was above only B's close of the day before")
	require.Len(t, r.events(), 1)
	require.Empty(t, r.alert("x").Problem)
}

// The first bar is a Wednesday, so the weeks end on days 4, 11 and 18.
func TestARuleReadsALongerTimeframeAndAnyNumberOfEarlierBars(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("A", 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 11, 10.5)
	r.set(`{"name": "week", "symbols": "A", "rule": "close > week", "repeat": true,
		"indicators": {"week": {"type": "series", "source": "close", "timeframe": "1W"}}}`)
	r.add("B", 12)
	for range 30 {
		r.add("B", 10, 10, 10, 10, 10, 10, 10, 10, 10, 10)
	}
	r.set(`{"name": "since", "symbols": "B", "rule": "barsSince(close > 11) >= 302"}`)
	r.watch()
	r.add("A", 11.5, 12, 12, 12, 12, 12, 11.8, 12.2)
	r.add("B", 10, 10)
	r.caughtUp("week", "A")
	r.caughtUp("since", "B")
	require.Equal(t, []string{"A 13 11.5", "A 20 12.2"}, r.firings("week"))
	require.Equal(t, []string{"B 302 10"}, r.firings("since"))
}

func TestAnAlertFollowsItsPortfolio(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("A", 10, 10, 10)
	r.add("B", 10, 10, 10)
	addTo := func(arguments string) {
		request, err := jsonbind.Decode[api.PortfolioAddition]([]byte(arguments), nil)
		require.NoError(t, err)
		_, err = r.portfolios.Add(t.Context(), request)
		require.NoError(t, err)
	}
	removeFrom := func(arguments string) {
		request, err := jsonbind.Decode[api.PortfolioRemoval]([]byte(arguments), nil)
		require.NoError(t, err)
		_, err = r.portfolios.Remove(t.Context(), request)
		require.NoError(t, err)
	}
	addTo(`{"portID": "mine", "new": true, "symbols": ["A"]}`)
	require.Equal(t, "mine", r.set(`{"name": "x", "portID": "CURRENT", "above": 11}`).PortID)
	r.watch()
	addTo(`{"portID": "mine", "symbols": ["B"]}`)
	r.caughtUp("x", "B")
	removeFrom(`{"portID": "mine", "symbols": ["A"]}`)
	r.await("x", "A has gone", func(a api.Alert) bool { return a.SymbolCount == 1 })
	r.add("A", 12)
	r.add("B", 12)
	r.caughtUp("x", "B")
	require.Equal(t, []string{"B 3 12"}, r.firings("x"))
	removeFrom(`{"portID": "mine", "deletePortfolio": true}`)
	r.await("x", "it says why", func(a api.Alert) bool { return strings.Contains(a.Problem, "has been deleted") })
}

func TestAProblemIsListedAndGetsOneEvent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("A", 10, 10, 10)
	r.set(`{"name": "x", "symbols": "A", "rule": "close > 11"}`)
	require.NoError(t, os.Rename(r.path("A"), r.path("Z")))
	stop := r.watch()
	r.await("x", "there is an event", func(api.Alert) bool { return len(r.events()) > 0 })
	require.Contains(t, r.alert("x").Problem, `A cannot be checked: no feed has the symbol "A"`)
	require.Equal(t, `"x": this alert cannot be checked for A.`, r.events()[0].Message)
	require.Contains(t, r.events()[0].Reason, "no feed has")
	stop()
	svc := r.open(r.data)
	svc.reportAfter = 0
	r.watchWith(svc)
	r.set(`{"name": "later", "symbols": "Z", "rule": "sma(close, 50) > 0"}`)
	r.await("later", "there is an event", func(api.Alert) bool { return len(r.events()) > 1 })
	require.Contains(t, r.events()[1].Reason, "needs 50 bars and has 3")
	_, err := r.Delete(t.Context(), &api.AlertName{Name: "later"})
	require.NoError(t, err)
	require.NoError(t, os.Rename(r.path("Z"), r.path("A")))
	r.add("A", 12)
	r.caughtUp("x", "A")
	require.Empty(t, r.alert("x").Problem)
	require.Len(t, r.events(), 3)
}

func TestReplacedDeletedAndExpiredAlertsDoNotFire(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("A", 10, 10, 10)
	r.watch()
	r.set(`{"name": "gone", "symbols": "A", "above": 11}`)
	require.False(t, r.set(`{"name": "x", "symbols": "A", "above": 11}`).Replaced)
	r.add("A", 10)
	r.caughtUp("x", "A")
	_, err := r.Delete(t.Context(), &api.AlertName{Name: "gone"})
	require.NoError(t, err)
	require.True(t, r.set(`{"name": "X", "symbols": "A", "above": 13}`).Replaced)
	r.ahead.Store(int64(-time.Hour))
	r.set(fmt.Sprintf(`{"name": "old", "symbols": "A", "above": 11, "expires": "%d"}`, time.Now().Unix()-60))
	r.ahead.Store(0)
	r.add("A", 12)
	r.caughtUp("x", "A")
	r.caughtUp("old", "A")
	require.Empty(t, r.events())
	require.Equal(t, api.AlertExpired, r.alert("old").Status)
}

// Watchers start and stop at random, and for a while no event can be stored.
func TestNoFiringIsDoubledOrLost(t *testing.T) {
	t.Parallel()
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	r.add("A", 10, 10, 10)
	r.set(`{"name": "rule", "symbols": "A", "rule": "close > 11", "repeat": true}`)
	r.set(`{"name": "price", "symbols": "A", "above": 11, "repeat": true}`)
	exec := func(statement string) {
		require.NoError(t, r.Store.Write(func(tx *store.Tx) error { return tx.Exec(statement) }))
	}
	services := []*Service{r.open(r.data), r.open(r.data)}
	stops := []func(){r.watchWith(services[0]), r.watchWith(services[1])}
	var want []string
	for round, last := 0, 10; round < 12; round++ {
		if round == 4 {
			exec(`CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT raise(ABORT, 'full'); END`)
		}
		for range 5 {
			price := 10 + 2*random.IntN(2)
			if price > last {
				want = append(want, fmt.Sprintf("A %d 12", r.days["A"]))
			}
			r.add("A", float64(price))
			last = price
		}
		time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
		victim := random.IntN(2)
		stops[victim]()
		stops[victim] = r.watchWith(services[victim])
		if round == 7 {
			exec(`DROP TRIGGER full`)
		}
	}
	r.caughtUp("rule", "A")
	r.caughtUp("price", "A")
	require.Equal(t, want, r.firings("rule"))
	require.Equal(t, want, r.firings("price"))
}

func TestTheProcessWithThePricesTakesOverAndSetSaysIfNoneLasts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Ephemeral = true
	r.add("A", 10, 10, 10)
	warnings := func() string {
		listed, err := r.Get(t.Context(), &api.AlertsQuery{})
		require.NoError(t, err)
		return strings.Join(listed.Warnings, " ")
	}
	require.Contains(t, r.set(`{"name": "x", "symbols": "A", "above": 11}`).Warnings[0], "No persistent gateway is")
	r.watchWith(r.open(""))
	r.await("x", "it lacks the file", func(a api.Alert) bool { return a.Problem != "" })
	require.Contains(t, warnings(), "No persistent gateway has the bar files")
	r.watch()
	r.add("A", 12)
	r.caughtUp("x", "A")
	require.Empty(t, warnings())
}

func TestOtherPricesDoNotStandInForABarFile(t *testing.T) {
	t.Parallel()
	r, other := newRig(t), newRig(t)
	for _, symbol := range []string{"A", "DEMO-STOCK"} {
		r.add(symbol, 10, 10, 10)
		r.set(`{"name": "price ` + symbol + `", "symbols": "` + symbol + `", "above": 11}`)
		r.set(`{"name": "rule ` + symbol + `", "symbols": "` + symbol + `", "rule": "close > 11"}`)
	}
	other.add("A", 10, 10, 10, 12)
	svc := r.open(other.data)
	svc.Ephemeral = true
	r.watchWith(svc)
	for symbol, words := range map[string]string{"A": "different --data folder", "DEMO-STOCK": "now come from demo"} {
		for _, name := range []string{"price " + symbol, "rule " + symbol} {
			r.await(name, "it says why", func(a api.Alert) bool { return strings.Contains(a.Problem, words) })
			require.Empty(t, r.firings(name))
		}
	}
}

func TestBadAlertsAreRefusedAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("A", 10, 10, 10)
	for arguments, words := range map[string]string{
		`"symbols": "A"`:                                          "exactly one of",
		`"symbols": "A", "above": 2, "below": 1`:                  "exactly one of",
		`"above": 1`:                                              "either symbols or portID",
		`"symbols": "*", "above": 1`:                              "cannot include *",
		`"symbols": "A", "above": 0`:                              "above must be a number above 0",
		`"symbols": "A", "above": 1, "timeframe": "1h"`:           "take no timeframe",
		`"symbols": "A,NOPE", "above": 1`:                         `no feed has the symbol "NOPE"`,
		`"portID": "none", "above": 1`:                            "there is no portfolio",
		`"symbols": "A", "above": 1, "expires": "2020-01-01"`:     "already passed",
		`"symbols": "A", "rule": "clsoe > 1"`:                     "clsoe",
		`"symbols": "A", "rule": "barsHeld > 1"`:                  "barsHeld",
		`"symbols": "A", "rule": "close > 1", "timeframe": "5m"`:  "cannot be made",
		`"symbols": "A", "rule": "highest(close, 20000) > close"`: "20000",
		`"symbols": "A", "rule": "x > 1", "indicators": {"x": {"type": "rsi", "symbol": "NOPE"}}`: "NOPE",
	} {
		_, err := r.trySet(`{"name": "x", ` + arguments + `}`)
		require.ErrorContains(t, err, words, arguments)
	}
	_, err := r.Delete(t.Context(), &api.AlertName{Name: "x"})
	require.True(t, api.HasCode(err, api.NotFound))
}

func TestTheLimitIsKeptAndRepliesStaySmall(t *testing.T) {
	if testing.Short() {
		t.Skip("it stores 20,000 states")
	}
	t.Parallel()
	r := newRig(t)
	require.NoError(t, r.Store.Write(func(tx *store.Tx) error {
		states := make([]state, api.MaxSymbols)
		for i := range states {
			states[i] = state{Symbol: fmt.Sprint("S", i)}
		}
		states[0].Problem = strings.Repeat("<", maxProblemBytes)
		for i := range api.MaxAlerts / api.MaxSymbols {
			d := &definition{Name: fmt.Sprint(i), Note: strings.Repeat("é", 200)}
			if _, err := insert(tx, d, []string{}, states); err != nil {
				return err
			}
		}
		return nil
	}))
	_, err := r.trySet(`{"name": "x", "symbols": "DEMO-FX", "above": 9}`)
	require.ErrorContains(t, err, "there can be 20000 alerts")
	for _, query := range []api.AlertsQuery{{}, {Name: "3"}} {
		listed, err := r.Get(t.Context(), &query)
		require.NoError(t, err)
		require.Less(t, len(store.Document(listed)), api.ModelResultBytes)
		require.Equal(t, query.Name == "", listed.NextCursor != 0)
	}
	require.True(t, r.set(`{"name": "3", "symbols": "DEMO-FX", "above": 9}`).Replaced)
}
