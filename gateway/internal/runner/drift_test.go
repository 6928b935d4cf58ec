package runner_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/sidecar/backtests"
)

// A run that is left alone has no drift. One that is halted and closed by hand has, and every consequence of that, in
// its sizes, slots and hedges, goes to those two causes.
func TestRandomRunsAccountForAllTheirDrift(t *testing.T) {
	for seed := range uint64(driftSeeds()) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, dataDir := rand.New(rand.NewPCG(seed, 19)), t.TempDir()
			rows := map[string][]string{}
			for _, symbol := range []string{"AAA", "BBB", "CCC", "HHH"} {
				rows[symbol] = walk{bars: 200, step: 24 * time.Hour, dividends: 0.02, splits: 0.003}.rows(random)
			}
			reveal := func(days int) {
				for symbol, all := range rows {
					writeBars(t, dataDir, symbol, all[:days])
				}
			}
			reveal(80)
			settings, text := randomAccount(random), randomSpec(random, "1D")
			spec, _, err := backtests.ParseSpec("random.yaml", []byte(text))
			check(t, err)
			g := startOnFiles(t, settings, dataDir)
			_, err = attempt(g, api.StartStrategy, `{"runID":"r","spec":%s}`, must(json.Marshal(spec)))
			if api.HasCode(err, api.RiskRejected) { // its sizes are beyond this account's limits
				g.requireError(err, api.RiskRejected, "every entry")
				return
			}
			check(t, err)

			reveal(120)
			found := g.untilDay(120).Drift
			// The broker rounds each fill to the cent.
			if found == nil || math.Abs(found.Difference) > 0.25 || found.Unexplained != 0 {
				t.Fatalf("left alone, it has the drift %+v\n%s%s", found, text, settings)
			}
			for _, held := range perform(g, api.GetPositions, `{}`).Positions {
				perform(g, api.ClosePosition, `{"symbol":%q}`, held.Symbol)
			}
			perform(g, api.HaltTrading, `{"reason":"a test"}`)
			reveal(140)
			g.untilDay(140)
			perform(g, api.ResumeTrading, `{}`)
			reveal(200)
			run := g.untilDay(200)
			found = run.Drift
			requireCurvesEndAtTheDrift(t, perform(g, api.GetStrategies, `{"runID":"r","equity":50}`).Runs[0])
			if found == nil || found.Unexplained != 0 || found.Downtime != 0 || found.Slippage != 0 ||
				found.RevisedBars != 0 ||
				math.Abs(found.RunPnl-run.Equity.Sub(run.Capital).InexactFloat64()) > 0.011 {
				t.Errorf("with equity %s, it has the drift %+v %v\n%s%s",
					run.Equity, found, run.Warnings, text, settings)
			}
		})
	}
}

// driftSeeds is few, as each waits for a gateway to notice its files. TICKSIDE_DRIFT_SEEDS asks for more.
func driftSeeds() int {
	count, _ := strconv.Atoi(os.Getenv("TICKSIDE_DRIFT_SEEDS"))
	return cmp.Or(count, 4)
}

func requireCurvesEndAtTheDrift(t *testing.T, run api.Run) {
	t.Helper()
	capital := run.Capital.InexactFloat64()
	for profit, points := range map[*float64][]api.EquityPoint{
		&run.Drift.RunPnl: run.Curves.Run, &run.Drift.BacktestPnl: run.Curves.Backtest,
	} {
		last := points[len(points)-1]
		if len(points) != 50 || !last.Time.Equal(run.LastBar) || math.Abs(last.Value-capital-*profit) > 0.011 {
			t.Errorf("a curve of %d points ends at %+v; want a profit of %v at %s",
				len(points), last, *profit, run.LastBar)
		}
	}
}

// Both buy 10 at the open of 102. The run's are closed by hand at 104, and the backtest's are worth 110 a day later.
func TestTheCurvesOfARunAndItsBacktest(t *testing.T) {
	h, dir := onFiles(t, "AAA")
	h.start(above100)
	appendBars(t, dir, "AAA", days(3, 90, 101, 102, 104)...)
	h.awaitBar(day(4))
	call(h, api.ClosePosition, `{"symbol": "AAA"}`)
	appendBars(t, dir, "AAA", days(5, 104, 110)...)
	if h.awaitBar(day(5)).Curves != nil {
		t.Error("it has curves that were not asked for")
	}
	from := func(values ...float64) (points []api.EquityPoint) {
		for i, value := range values {
			points = append(points, api.EquityPoint{Time: day(2 + i), Value: value})
		}
		return points
	}
	require.Equal(t, &api.RunCurves{
		Run: from(100_000, 100_000, 100_020, 100_020), Backtest: from(100_000, 100_000, 100_020, 100_080),
	}, call(h, api.GetStrategies, `{"runID": "r", "equity": 100}`).Runs[0].Curves)
	_, err := client.Call(t.Context(), h.client, api.GetStrategies, &api.RunsQuery{Equity: 100})
	require.ErrorContains(t, err, "pass runID")
}
