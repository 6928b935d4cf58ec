package kite_test

import (
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/runner/runnertest"
)

func TestStrategyRun(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Do(func() { r.Brokerage = 20 })
	runnertest.Run(runnertest.Broker{
		Faults:      r.faults(),
		LimitFills:  func(units api.Decimal) { r.Do(func() { r.Depth = units.InexactFloat64() }) },
		RefuseEntry: func() { r.Do(func() { r.RegisteredIP = "192.0.2.1" }) },
		TakeEntries: func() { r.Do(func() { r.RegisteredIP = "" }) },
	})
}

func TestARunThatCannotWorkIsRefused(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	account := runnertest.Broker{Faults: r.faults()}
	r.Fails(runnertest.TryStart(account, "short", false), api.Unsupported, "no short positions")
	r.Fails(runnertest.TryStart(account, "long", true), api.Unsupported, "exits when its client does")
}
