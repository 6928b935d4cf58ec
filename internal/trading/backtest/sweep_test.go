package backtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/backtest"
)

const grid = averages + longCross + shortCross + ten + `"stop": {"percent": 2}, "leaders": 100,
	"sweep": {"fast.length": [3, 5, 8], "slow.length": {"from": 20, "to": 40, "step": 10},
		"stop.percent": {"from": 0.1, "to": 0.3, "step": 0.1}}, `

func TestEachLeaderIsAPlainRunOnEachPart(t *testing.T) {
	bars := walk(3, 1050)
	whole, ranked, heldOut := stock(bars), stock(bars.Slice(0, 800)), stock(bars)
	whole.Markets[0].First, ranked.Markets[0].First, heldOut.Markets[0].First = 50, 50, 800
	result := run(t, grid, whole)
	if s := result.Sweep; s.Combinations != 27 || len(result.Ranking) != 27 || s.RankedBars != 750 ||
		s.HeldOutBars != 250 || barAt(*s.HeldOutFrom) != 800 {
		t.Fatalf("got %+v", s)
	}
	for i, leader := range result.Ranking {
		plain := longCross + shortCross + ten +
			fmt.Sprintf(`"indicators": {"fast": {"type": "sma", "length": %v}, "slow": {"type": "sma", "length": %v}},
			"stop": {"percent": %v}`, leader.Params["fast.length"], leader.Params["slow.length"],
				leader.Params["stop.percent"])
		diff := cmp.Diff(run(t, plain, ranked).Summary.Performance, leader.InSample) +
			cmp.Diff(run(t, plain, heldOut).Summary.Performance, *leader.HeldOut)
		if alone := run(t, plain, whole); i == 0 {
			alone.Summary.DeflatedSharpe = result.Summary.DeflatedSharpe // only a sweep has one
			diff += cmp.Diff(alone.Summary, result.Summary) + cmp.Diff(alone.Trades, result.Trades) +
				cmp.Diff(alone.Rules, result.Rules)
		} else if *leader.InSample.Sharpe > *result.Ranking[i-1].InSample.Sharpe {
			t.Errorf("rank %d is better than the one above", leader.Rank)
		}
		if diff != "" {
			t.Fatalf("rank %d: %s", leader.Rank, diff)
		}
	}
}

func TestHeldOutBarsPlayNoPartInTheRanking(t *testing.T) {
	bars, other := walk(3, 1000), walk(4, 1000)
	before := run(t, grid, stock(bars)).Ranking
	for i := 750; i < 1000; i++ {
		bars.Open[i], bars.High[i], bars.Low[i], bars.Close[i] =
			other.Open[i], other.High[i], other.Low[i], other.Close[i]
	}
	for i, after := range run(t, grid, stock(bars)).Ranking {
		if !cmp.Equal(before[i].Params, after.Params) || !cmp.Equal(before[i].InSample, after.InSample) ||
			cmp.Equal(before[i].HeldOut, after.HeldOut) {
			t.Fatalf("%+v became %+v", before[i], after)
		}
	}
	result := run(t, grid+`"holdoutPct": 0`, stock(bars))
	if result.Ranking[0].HeldOut != nil || !cmp.Equal(result.Ranking[0].InSample, result.Summary.Performance) {
		t.Errorf("with nothing held out, got %+v", result.Ranking[0])
	}
	wantNote(t, result, "No bars were held out")
}

func TestHoldoutWithoutASweepIsAPlainRunOnEachPart(t *testing.T) {
	const plain = averages + longCross + ten
	bars := walk(3, 1050)
	whole, early, late := stock(bars), stock(bars.Slice(0, 750)), stock(bars)
	whole.Markets[0].First, early.Markets[0].First, late.Markets[0].First = 50, 50, 750
	result, alone := run(t, plain+`"holdoutPct": 30`, whole), run(t, plain, whole)
	diff := cmp.Diff(&run(t, plain, early).Summary, result.InSample) +
		cmp.Diff(&run(t, plain, late).Summary, result.HeldOut) + cmp.Diff(alone.Summary, result.Summary)
	if diff != "" || alone.HeldOut != nil {
		t.Errorf("%s; without holdoutPct, %+v is held out", diff, alone.HeldOut)
	}
}

func TestFewerTradesThanMinTradesRankLast(t *testing.T) {
	// A target of 1% closes three trades for 10 each, and one of 5% closes one for 50.
	const spec = ten + `"long": {"entry": "true"}, "target": {"percent": 1}, "sweep": {"target.percent": [1, 5]},
		"rankBy": "netPnl", "holdoutPct": 0, `
	bars := daily("100 0", "100 101 100 100 0", "100 101 100 100 0", "100 105 100 100 0")
	for _, c := range []struct {
		minTrades string
		leader    float64
		note      string
	}{
		{"null", 5, "2 of the 2 leaders closed fewer than 10 trades"},
		{"3", 1, "1 of the 2 leaders closed fewer trades than minTrades, 3"},
		{"4", 5, "2 of the 2 leaders closed fewer trades than minTrades, 4"},
	} {
		result := run(t, spec+`"minTrades": `+c.minTrades, bars)
		if got := result.Ranking[0].Params["target.percent"]; got != c.leader {
			t.Errorf("with minTrades %s, the leader is %v", c.minTrades, got)
		}
		wantNote(t, result, c.note)
	}
}

func TestDrawdownRanksLowFirstAndIdleRunsLast(t *testing.T) {
	spec := byVolume + ten + `"sweep": {"size.units": [5000, 20, 10]}, "rankBy": "maxDrawdownPct", "holdoutPct": 0`
	var got []float64
	for _, leader := range run(t, spec, daily("100 1", "100 0", "90 0")).Ranking {
		got = append(got, leader.Params["size.units"])
	}
	if fmt.Sprint(got) != "[10 20 5000]" {
		t.Errorf("got %v", got)
	}
}

func TestInvalidCombinationsAreCounted(t *testing.T) {
	spec := `"indicators": {"macd": true}, "long": {"entry": "macd.hist > 0", "exit": "macd.hist < 0"}, ` +
		`"sweep": {"macd.fast": [10, 30], "macd.slow": [20, 40]}`
	result := run(t, spec, stock(walk(1, 300)))
	if result.Sweep.Combinations != 3 || result.Sweep.Invalid != 1 {
		t.Errorf("got %+v", result.Sweep)
	}
	wantNote(t, result, "fast must be less than slow")
}

func TestRerunsAreIdenticalOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	// More combinations than one batch takes, and many that tie.
	spec := averages + longCross + ten +
		`"leaders": 1000, "rankBy": "winRatePct", "sweep": {"fast.length": {"from": 1, "to": 25}, ` +
		`"slow.length": {"from": 26, "to": 50}}`
	var first string
	for _, cores := range []int{1, 2, 7} {
		runtime.GOMAXPROCS(cores)
		text, err := json.Marshal(run(t, spec, stock(walk(2, 400))))
		if cores == 1 {
			first = string(text)
		}
		if err != nil || string(text) != first {
			t.Fatalf("the report differs on %d cores: %v", cores, err)
		}
	}
}

func TestProgressAndCancellation(t *testing.T) {
	spec, _ := decode(grid)
	input, calls := stock(walk(1, 500)), 0
	_, err := backtest.Run(t.Context(), spec, input, func(done, total int) {
		calls++
		if done != calls || total != 28 {
			t.Errorf("call %d says %d of %d", calls, done, total)
		}
	})
	if err != nil || calls != 28 {
		t.Errorf("%d calls: %v", calls, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = backtest.Run(ctx, spec, input, func(done, _ int) {
		cancel()
		if done > runtime.GOMAXPROCS(0) {
			t.Errorf("combination %d started after the call was cancelled", done)
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLimitsOnWork(t *testing.T) {
	for _, test := range []struct {
		bars       int
		spec, want string
	}{
		{api.MaxBacktestBars + 1, byVolume, "limit of 2500000"},
		{600_000, averages + longCross + `"sweep": {"fast.length": {"from": 1, "to": 10000}}`,
			"10000 combinations is above"},
		{2_000_000, `"long": {"entry": "` + strings.Repeat("1+(", 40) + "low" + strings.Repeat(")", 40) + ` > 0"}`,
			"columns is above"},
	} {
		input := daily()
		input.Markets[0].Bars.Time = make([]int64, test.bars) // refused before any price is read
		if _, err := try(test.spec, input); !api.HasCode(err, api.TooLarge) ||
			!strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestASpecSurvivesBeingWrittenOut(t *testing.T) {
	spec, _ := decode(grid + `"holdoutPct": "0", "rankBy": "NETPNL"`)
	text, _ := json.Marshal(spec)
	again, err := jsonbind.Decode[api.BacktestSpec](text, nil)
	if err != nil || !cmp.Equal(spec, again, cmp.AllowUnexported(api.Moment{})) || *again.HoldoutPct != 0 ||
		again.RankBy != "netPnl" {
		t.Errorf("%s: %v", text, err)
	}
}
