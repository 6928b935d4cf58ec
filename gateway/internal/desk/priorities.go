package desk

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/platform/wait"
)

// How long work waits for bar files that have changed before it takes the account's lock. It goes on with the last
// version of any that is not ready.
const (
	// otherFilesWait is for exits and stops, which must not wait on a large file in another symbol.
	otherFilesWait = 40 * time.Millisecond
	allFilesWait   = reconcile.BrokerTimeout
)

// preload has a paper account's bar files parsed: those of the symbols named, and within wait, the rest.
func (d *Desk) preload(ctx context.Context, a *account, wait time.Duration, symbols ...string) {
	if paper, ok := a.currentBroker().(broker.Preloader); ok {
		paper.Preload(ctx, wait, symbols)
	}
}

// priorityOf gives a command its place in the queues, and names the symbols whose prices it needs.
// It goes by the ledger alone. Whether the command is truly an exit is for the limits to say.
func (d *Desk) priorityOf(a *account, arguments any) (level priority.Level, symbols []string) {
	switch asked := arguments.(type) {
	case *api.HaltRequest:
		remembered, _ := ledger.ReadState(d.store, a.Key) // the session reports a failure
		if remembered.Halt == "" {
			return priority.Halt, nil
		}
	case *api.CancelRequest:
		for _, id := range asked.OrderID {
			o, _ := ledger.ReadOrder(d.store, a.Key, id) // the session reports a failure
			if o != nil && o.Working() {
				return priority.Exit, nil
			}
		}
	case *api.FlattenRequest:
		return priority.Exit, asked.Symbols
	case *api.CloseRequest:
		return priority.Exit, d.symbolsOf(a, asked.PositionRef)
	case *api.ModifyPositionRequest:
		return priority.Exit, d.symbolsOf(a, asked.PositionRef)
	case *api.ModifyOrderRequest:
		o, _ := ledger.ReadOrder(d.store, a.Key, asked.OrderID) // the session reports a failure
		if o != nil && o.Closes != "" {
			return priority.Exit, []string{o.Symbol}
		}
	case *api.OrderRequest:
		return d.priorityOfLegs(a, append([]api.Leg{{Symbol: asked.Symbol, Side: asked.Side}}, asked.Legs...))
	case *api.GTTRequest:
		if asked.TriggerPrice == nil {
			return priority.Exit, []string{asked.Symbol}
		}
		return d.priorityOfLegs(a, []api.Leg{{Symbol: asked.Symbol, Side: asked.Side}})
	case *api.SwingRequest:
		return priority.Entry, []string{asked.Symbol}
	}
	return priority.Entry, nil
}

// priorityOfLegs takes an order for an exit if each of its legs goes against a position.
func (d *Desk) priorityOfLegs(a *account, legs []api.Leg) (level priority.Level, symbols []string) {
	remembered, _ := ledger.ReadState(d.store, a.Key) // the session reports a failure
	level = priority.Exit
	for _, leg := range legs {
		if leg.Symbol == "" {
			continue
		}
		symbols = append(symbols, leg.Symbol)
		if !remembered.HoldsAgainst(leg) {
			level = priority.Entry
		}
	}
	return level, symbols
}

func (d *Desk) symbolsOf(a *account, ref api.PositionRef) []string {
	if ref.Symbol != "" {
		return []string{ref.Symbol}
	}
	remembered, _ := ledger.ReadState(d.store, a.Key) // the session reports a failure
	if held := remembered.Positions[ref.PositionID]; held != nil {
		return []string{held.Symbol}
	}
	return nil
}

// yieldToCommands returns a context that ends when anything more urgent than the poll waits for the account.
func (d *Desk) yieldToCommands(
	ctx context.Context, a *account, level priority.Level,
) (context.Context, context.CancelFunc) {
	const checkEvery = 2 * time.Millisecond
	ctx, cancel := context.WithCancel(ctx)
	lock := d.store.Lease("account "+a.Key, 0)
	go func() {
		for wait.For(ctx, checkEvery) {
			if lock.WantedAbove(level) {
				cancel()
			}
		}
	}()
	return ctx, cancel
}
