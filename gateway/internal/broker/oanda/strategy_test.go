package oanda_test

import (
	"testing"

	"github.com/tickside/tickside/gateway/internal/runner/runnertest"
)

func TestStrategyRun(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"netting", "hedging"} {
		t.Run(kind, func(t *testing.T) {
			r := parallel(t, accountKinds[kind]...)
			runnertest.Run(runnertest.Broker{
				Faults:      r.faults(), // its market orders fill whole or not at all
				RefuseEntry: func() { r.fake.Do(func() { r.fake.Liquidity = 1 }) },
				TakeEntries: func() { r.fake.Do(func() { r.fake.Liquidity = 0 }) },
			})
		})
	}
}
