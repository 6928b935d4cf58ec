package mt4_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/runner/runnertest"
)

func TestStrategyRun(t *testing.T) {
	t.Parallel()
	w := startFixture(t)
	faults := w.faults()
	faults.Outage = func() {
		w.ea.Do(func() { w.ea.Frozen = true })
		w.driver.SetTimeout(20 * time.Millisecond)
	}
	faults.Mend = func() {
		w.thaw()
		w.driver.SetTimeout(time.Minute)
	}
	runnertest.Run(runnertest.Broker{
		Faults: faults, // a ticket opens whole or not at all
		RefuseEntry: func() {
			w.ea.Once("OPEN_ORDER", w.refuse("OPEN_ORDER", "Could not open order: not enough money"))
		},
	})
}
