package mt5_test

import (
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/runner/runnertest"
	"github.com/tickside/tickside/internal/fake/mt5test"
)

func TestStrategyRun(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]int{"hedging": hedging, "netting": netting} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newFixture(t, func(f *mt5test.Fake) { f.MarginMode, f.Commission = mode, 0.05 })
			runnertest.Run(runnertest.Broker{
				Faults: w.faults(),
				LimitFills: func(units api.Decimal) {
					w.change(func(f *mt5test.Fake) { f.Depth = units.InexactFloat64() })
				},
				RefuseEntry: func() { w.change(func(f *mt5test.Fake) { f.NoAlgo = true }) },
				TakeEntries: func() { w.change(func(f *mt5test.Fake) { f.NoAlgo = false }) },
			})
		})
	}
}
