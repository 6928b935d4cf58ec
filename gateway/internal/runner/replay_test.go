package runner_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/internal/sidecar/backtests"
	"github.com/tickside/tickside/internal/sidecar/backtests/library"
	"github.com/tickside/tickside/internal/trading/backtest"
)

func newThrowaway(t testing.TB, settings, dataDir string) *gateway.Throwaway {
	t.Helper()
	copied, err := newGateway(t, settings, gateway.Options{DataDir: dataDir}).NewThrowaway("", time.Minute)
	check(t, err)
	t.Cleanup(func() { check(t, copied.Remove()) })
	return copied
}

func backtestIn(t testing.TB, account *gateway.Throwaway, spec string) *backtests.Run {
	t.Helper()
	tester := backtests.Runner{Gateway: account.Client, AccountKey: account.AccountKey}
	tested, err := tester.RunYAML(t.Context(), "spec.yaml", []byte(spec))
	check(t, err)
	return tested
}

// compareReplay returns how many trades were compared.
func compareReplay(t *testing.T, settings, dataDir, spec string) int {
	t.Helper()
	account := newThrowaway(t, settings, dataDir)
	tested := backtestIn(t, account, spec)
	replayed, err := account.Replay(t.Context(), tested.Spec.Data, tested.Rules, tested.Input, nil)
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, settings, spec)
	}
	if difference := backtest.FirstDifference(tested.Trades, replayed.Trades); difference != "" {
		t.Fatalf("%s\n%s\n%s", difference, settings, spec)
	}
	if want, got := tested.Summary.FinalEquity, replayed.Summary.FinalEquity; math.Abs(got-want) > 0.011 {
		t.Fatalf("the replay ends with %v, and the backtest with %v\n%s\n%s", got, want, settings, spec)
	}
	return len(tested.Trades)
}

func TestEveryBuiltInExampleReplaysAsItBacktests(t *testing.T) {
	t.Parallel()
	entries := must(library.Library{}.List())
	if testing.Short() {
		entries = entries[:2]
	}
	for _, entry := range entries {
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			compareReplay(t, roomy, "", string(must(library.Library{}.Read(entry))))
		})
	}
}

func TestRandomSpecsReplayAsTheyBacktest(t *testing.T) {
	compareRandomReplays(t, 0, quickSeeds)
}

// quickSeeds is how many random specs every run of the tests replays. The reference tag adds more.
const quickSeeds = 20

func compareRandomReplays(t *testing.T, firstSeed, endSeed uint64) {
	t.Parallel()
	for seed := firstSeed; seed < endSeed; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, dir := rand.New(rand.NewPCG(seed, 19)), t.TempDir()
			bars := walk{bars: 50, step: 24 * time.Hour, missing: pick(random, 0, 0, 0.04)}
			timeframe := "1D"
			if random.IntN(4) == 0 {
				bars.step, timeframe = time.Hour, "1h"
			} else if random.IntN(3) == 0 {
				bars.dividends, bars.splits = 0.04, 0.015
			}
			for _, symbol := range []string{"AAA", "BBB", "CCC", "HHH"} {
				writeBars(t, dir, symbol, bars.rows(random))
			}
			t.Log("trades:", compareReplay(t, randomAccount(random), dir, randomSpec(random, timeframe)))
		})
	}
}
