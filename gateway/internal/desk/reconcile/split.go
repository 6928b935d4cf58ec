package reconcile

import (
	"cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// applySplit restates all that the desk remembers of a symbol in its new shares. The broker has
// already scaled the position and the working orders, and its reports of those have been taken in.
func (a *Account) applySplit(symbol string, split broker.Split) {
	a.AuditOwn("split", "", "a "+split.String()+" split of "+symbol+" scaled its position and orders")
	for id, t := range a.State.Positions {
		if !ledger.SameSymbol(t.Symbol, symbol) {
			continue
		}
		t.Quantity, t.LeftByFills = split.Quantity(t.Quantity), split.Quantity(t.LeftByFills)
		t.LeftByOrders = t.LeftByFills
		t.RemovedStop, t.ChangedAt = split.Price(t.RemovedStop), a.Now()
		bracket, held := a.State.Brackets[id]
		if !held {
			continue
		}
		bracket.Stop, bracket.Target = split.Price(bracket.Stop), split.Price(bracket.Target)
		if position := a.Position(id); position != nil && !bracket.PendingAtBroker {
			bracket.Stop = cmp.Or(position.StopLoss, bracket.Stop)
			bracket.Target = cmp.Or(position.TakeProfit, bracket.Target)
		}
		a.State.Brackets[id] = bracket
	}
	for _, o := range a.Orders {
		if ledger.SameSymbol(o.Symbol, symbol) {
			a.splitOrder(o, split)
		}
	}
}

func (a *Account) splitOrder(o *ledger.Order, split broker.Split) {
	switch {
	case o.Status == api.PendingApproval:
		// An approval is of the terms that were shown, which are no longer those of the market.
		a.Transition(o, ledger.ByDesk, api.OrderCancelled,
			"a "+split.String()+" split changed the price while it awaited approval; place it again")
	case o.AwaitsPosition() && o.Recorded.IsPositive():
		// It filled before the split, and has yet to hand its exits to the position.
		o.StopLoss, o.TakeProfit = split.Price(o.StopLoss), split.Price(o.TakeProfit)
	}
}
