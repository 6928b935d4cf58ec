package backtest_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/backtest"
)

func hasNote(result *backtest.Result, words string) bool {
	return slices.ContainsFunc(result.Notes, func(note string) bool { return strings.Contains(note, words) })
}

// flatBars makes a bar of each price.
func flatBars(prices ...float64) backtest.Input {
	var rows []string
	for _, price := range prices {
		rows = append(rows, fmt.Sprint(price, " 0"))
	}
	return daily(rows...)
}

func TestAWalkForwardByHand(t *testing.T) {
	t.Parallel()
	// Bars 0 to 2 rise, so long leads, and loses 2 a share on bars 3 and 4. Bars 2 to 4 fall after their first fill,
	// so short leads, and gains 5 on bars 5 and 6. Bar 7 is a window of its own. Each order costs 1.
	result := run(t, ten+`"params": {"side": 1}, "long": {"entry": "side > 0"}, "short": {"entry": "side < 0"},
		"costs": {"commissionPerOrder": 1}, "cash": 10000, "sweep": {"params.side": [1, -1]}, "rankBy": "netPnl",
		"walkForward": {"train": 3, "test": 2}`, flatBars(100, 101, 103, 104, 102, 100, 95, 94))
	want := "long 10 3@104 4@102 endOfWindow -22; short 10 5@100 6@95 endOfWindow 48; short 10 7@94 7@94 endOfWindow -2"
	if got := story(result); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var windows []string
	for _, w := range result.WalkForward.Windows {
		windows = append(windows, fmt.Sprint(barAt(w.TrainFrom), barAt(w.TrainTo), barAt(w.TestFrom), barAt(w.TestTo),
			w.Params["params.side"], w.InSample.NetPnl, w.OutOfSample.FinalEquity))
	}
	summary := result.WalkForward.Summary
	diff := cmp.Diff([]string{"0 2 3 4 1 19 9978", "2 4 5 6 -1 19 10026", "4 6 7 7 -1 49 10024"}, windows) +
		cmp.Diff([]float64{10000, 9999, 9978, 9977, 10026, 10024}, result.Equity) + cmp.Diff(summary, result.Summary) +
		cmp.Diff("3 5 3 24 6 100", fmt.Sprint(barAt(summary.From), summary.Bars, summary.Trades, summary.NetPnl,
			summary.Commission, summary.ExposurePct))
	if diff != "" {
		t.Error(diff)
	}
	near(t, "the benchmark's return", summary.Benchmark.ReturnPct, 100*(94.0/103-1), 1e-9)
	wantNote(t, result, "Windows that lost money: 2 of 3")
}

const windowSweep = averages + longCross + shortCross + `"stop": {"percent": 2}, "minTrades": 8,
	"sweep": {"fast.length": [3, 5, 8], "slow.length": [12, 20, 30]}, `

func TestEachWindowsLeaderIsThatOfASweepOfItsTraining(t *testing.T) {
	t.Parallel()
	bars := walk(7, 900)
	for _, anchored := range []bool{false, true} {
		spec := fmt.Sprintf(`"walkForward": {"train": 200, "test": 90, "anchored": %v}`, anchored)
		result, netPnl := run(t, windowSweep+spec, stock(bars)), 0.0
		for i, w := range result.WalkForward.Windows {
			training := stock(bars.Slice(0, 200+90*i))
			if !anchored {
				training.Markets[0].First = 90 * i
			}
			leader := run(t, windowSweep+`"holdoutPct": 0`, training).Ranking[0]
			if diff := cmp.Diff(leader.Params, w.Params) + cmp.Diff(leader.InSample, w.InSample); diff != "" {
				t.Errorf("anchored %v, window %d: %s", anchored, i, diff)
			}
			netPnl += w.OutOfSample.NetPnl
		}
		near(t, "the count of windows", float64(len(result.WalkForward.Windows)), 8, 0)
		near(t, "the windows' profit", netPnl, result.Summary.NetPnl, 1e-9)
	}
}

func TestADifferentFutureChangesNoEarlierWindow(t *testing.T) {
	t.Parallel()
	const spec = windowSweep + `"walkForward": {"train": 200, "test": 100}`
	before, other := run(t, spec, stock(walk(7, 900))), walk(8, 900)
	for from := 200; from < 900; from += 100 {
		bars := walk(7, from)
		for i := from; i < 900; i++ {
			bars.Append(other.At(i))
		}
		after, next := run(t, spec, stock(bars)), (from-200)/100
		was, is := before.WalkForward.Windows, after.WalkForward.Windows
		if diff := cmp.Diff(was[:next], is[:next]) + cmp.Diff(was[next].Params, is[next].Params) +
			cmp.Diff(before.Equity[:from-199], after.Equity[:from-199]); diff != "" {
			t.Errorf("with other bars from %d: %s", from, diff)
		}
	}
}

func TestAnAllocationIsInvestedFromEachWindowsFirstBar(t *testing.T) {
	t.Parallel()
	result := run(t, `"params": {"n": 5}, "rebalance": {"every": "1M", "rank": "close / close[n]", "top": 1},
		"sweep": {"params.n": [5, 10]}, "walkForward": {"train": 50, "test": 17}`, stock(walk(1, 200)))
	for _, w := range result.WalkForward.Windows {
		if w.OutOfSample.ExposurePct != 100 {
			t.Errorf("the window from %v was invested for %v%% of its bars", w.TestFrom, w.OutOfSample.ExposurePct)
		}
	}
}

func TestMistakesInAWalkForwardAreNamed(t *testing.T) {
	t.Parallel()
	const usual = `"walkForward": {"train": 100, "test": 50}`
	for spec, want := range map[string]string{
		averages + longCross + usual:                              "add a sweep",
		windowSweep + usual + `, "holdoutPct": 20`:                "leave out holdoutPct",
		windowSweep + usual + `, "leaders": 3`:                    "leave out leaders",
		windowSweep + `"walkForward": {"train": 2200, "test": 5}`: "none to test on",
		windowSweep + `"walkForward": {"train": 20, "test": 50}`:  "the first training window has 20",
		windowSweep + `"walkForward": {"train": 100, "test": 2}`:  "1050 windows is above the limit",
	} {
		if _, err := try(spec, stock(walk(1, 2200))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// trending is a walk in which each bar's return has a mean of persistence × the one before. At 0 there is no edge.
func trending(seed uint64, count int, persistence float64) backtest.Input {
	random, bars := rand.New(rand.NewPCG(seed, 2)), indicators.MakeBars(count)
	price, change := 100.0, 0.0
	for i := range count {
		change = persistence*change + random.NormFloat64()/100
		open := price
		price *= 1 + change
		bars.Append(indicators.Bar{
			Time: firstDay + int64(i)*api.Day, Open: open, High: max(open, price), Low: min(open, price), Close: price,
		})
	}
	return stock(bars)
}

// checkFalseAlarms sweeps 500 combinations on each of some walks with no edge.
func checkFalseAlarms(t *testing.T, walks int) {
	const spec = averages + longCross + shortCross + `"size": {"percentEquity": 50}, "leaders": 1,
		"sweep": {"fast.length": {"from": 1, "to": 20}, "slow.length": {"from": 21, "to": 45}}`
	called := 0
	for seed := range walks {
		result := run(t, spec, trending(uint64(seed), 250, 0))
		significant := hasNote(result, "is statistically significant")
		if significant == hasNote(result, "is not statistically significant") || result.Sweep.Combinations != 500 {
			t.Fatalf("seed %d: %+v, %q", seed, result.Sweep, result.Notes)
		}
		if significant {
			called++
		}
	}
	t.Logf("%d of %d random walks were called significant", called, walks)
	if called > walks/20 {
		t.Error("that is more than 5%")
	}
}

func TestOnlyARealEdgeIsCalledSignificant(t *testing.T) {
	t.Parallel()
	checkFalseAlarms(t, 20) // the reference tests try 200
	const momentum = `"params": {"n": 1, "move": 0}, "size": {"percentEquity": 50},
		"long": {"entry": "close > close[n] + move"}, "short": {"entry": "close < close[n] - move"},
		"sweep": {"params.n": {"from": 1, "to": 20}, "params.move": {"from": 0, "to": 0.48, "step": 0.02}}`
	wantNote(t, run(t, momentum, trending(1, 2000, 0.3)), "is statistically significant")
}

func TestTheDeflatedSharpeRatioUsesEveryCombinationOnTheBarsRanked(t *testing.T) {
	t.Parallel()
	result := run(t, grid, stock(walk(3, 1000)))
	// The formula of Bailey and López de Prado, from the ranking and the equity. The walk has 365.25 bars a year.
	var sum, squares float64
	for _, leader := range result.Ranking {
		sharpe := *leader.InSample.Sharpe / math.Sqrt(365.25)
		sum, squares = sum+sharpe, squares+sharpe*sharpe
	}
	const bestOf27 = 2.0296 // (1 − γ) Φ⁻¹(1 − 1/27) + γ Φ⁻¹(1 − 1/(27e))
	luck := bestOf27 * math.Sqrt((squares-sum*sum/27)/26)
	z := (*result.Ranking[0].InSample.Sharpe/math.Sqrt(365.25) - luck) * math.Sqrt(748)
	near(t, "deflatedSharpe, but for skew", *result.Summary.DeflatedSharpe, math.Erfc(-z/math.Sqrt2)/2, 0.05)
}

func TestNotesSayWhenTheEvidenceIsThin(t *testing.T) {
	t.Parallel()
	// Buying at bar 1 and selling after one, two or three bars makes -5, 50 or -20.
	const spec = ten + `"params": {"n": 2}, "long": {"entry": "close == 99", "exit": "barsHeld >= n"}, `
	const sweep = `"rankBy": "netPnl", "holdoutPct": 0, "sweep": {"params.n": [2, 3, 1, 4]}`
	bars := flatBars(99, 100, 99.5, 105, 98, 101, 101)
	for _, c := range []struct {
		spec, note string
		wanted     bool
		bars       backtest.Input
	}{
		{spec, "Too few trades closed to tell skill from luck: 1,", true, bars},
		{averages + longCross, "Too few trades", false, stock(walk(1, 3000))},
		{spec, "No costs were charged", true, bars},
		{spec + `"costs": {"spread": 0.02}`, "No costs", false, bars},
		{spec + sweep, "2 of the leader's 2 neighbours", true, bars},
		{spec + sweep, "neighbours", false, flatBars(99, 100, 101, 105, 102, 90, 90)},
	} {
		if result := run(t, c.spec, c.bars); hasNote(result, c.note) != c.wanted {
			t.Errorf("%s: %q should be there: %v; got %q", c.spec, c.note, c.wanted, result.Notes)
		}
	}
}
