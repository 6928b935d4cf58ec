package alpaca_test

import (
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/runner/runnertest"
)

func TestStrategyRun(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	runnertest.Run(runnertest.Broker{
		Faults:      w.faults(),
		LimitFills:  func(units api.Decimal) { w.Do(func() { w.fake.Depth = units }) },
		RefuseEntry: func() { w.Do(func() { w.fake.RejectNext = true }) },
	})
}
