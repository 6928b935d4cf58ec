package reconcile

import (
	"cmp"
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// recordFills enters the broker's new fills, from which losses are counted. It
// reports whether one of them may be newer than the positions.
func (a *Account) recordFills() (newer bool, err error) {
	var next string
	var fills []broker.Fill
	fills, a.FillsErr = Read(a, func(ctx context.Context) (fills []broker.Fill, err error) {
		fills, next, err = a.Broker.Fills(ctx, a.State.FillCursor)
		return fills, err
	})
	if a.FillsErr != nil {
		return false, nil //nolint:nilerr // it stops entries, but must not stop exits
	}
	fills, err = a.NewFills(fills)
	if err != nil {
		return false, err
	}
	for _, fill := range fills {
		a.OnFill(fill)
		if fill.Split != nil {
			a.noteSplit(fill.Symbol, *fill.Split, ledger.SplitInFills)
		}
		if fill.IsCharge() {
			a.AddCharge(fill)
			continue
		}
		o, err := a.orderFor(broker.Order{ID: fill.OrderID, ClientID: fill.ClientID})
		if err != nil {
			return false, err
		}
		// Some brokers give a position's stop the id of the order that opened it.
		if o != nil && o.Legs == nil && o.Side.Direction() != fill.Side.Direction() {
			o = nil
		}
		a.recordFill(fill, o)
		wasUnknownToOrder := false
		if o != nil {
			wasUnknownToOrder = a.creditFill(o, fill)
		}
		newer = newer || wasUnknownToOrder || !fill.RealizedPnl.IsZero()
	}
	a.State.FillCursor = next
	return newer, nil
}

// recordFill enters a fill. o is its order, or nil.
func (a *Account) recordFill(fill broker.Fill, o *ledger.Order) {
	a.AddFill(fill, o)
	if fill.Reason == broker.SplitReason { // applySplit has already left out the fraction of a share
		return
	}
	a.countFill(fill, o)
	// A position that came and went unseen must not leave its exits to the next one.
	for _, entry := range a.Orders {
		undoes := ledger.SameSymbol(entry.Symbol, fill.Symbol) && entry.Side.Direction() != fill.Side.Direction() &&
			(entry.PositionID == "" || entry.PositionID == fill.PositionID)
		if undoes && entry.IsEntry() && entry.Recorded.GreaterThan(entry.InPosition) && a.FilledInto(entry) == nil {
			entry.InPosition, entry.Protected = entry.Recorded, nil
		}
	}
}

// creditFill adds a fill to its order, and reports whether the order did not know of it.
func (a *Account) creditFill(o *ledger.Order, fill broker.Fill) bool {
	if o.Legs != nil { // a leg's units are not sets, so only the broker can say how many of those have filled
		before := o.FilledQuantity
		if o.Status != api.Filled {
			a.lookUpOrder(o)
		}
		return !o.FilledQuantity.Equal(before)
	}
	o.Recorded, o.PositionID = o.Recorded.Add(fill.Quantity), cmp.Or(fill.PositionID, o.PositionID)
	if !o.Recorded.GreaterThan(o.FilledQuantity) {
		return false
	}
	o.BrokerOrderID = cmp.Or(o.BrokerOrderID, fill.OrderID)
	if o.Status.Final() { // given up for lost, or cancelled too late
		o.Refusal = ""
		a.Transition(o, ledger.ByBroker, api.Unknown, "the broker reports a fill for it after all")
	}
	a.lookUpOrder(o)
	if o.Recorded.GreaterThan(o.FilledQuantity) { // the fill is proof enough
		cost := cmp.Or(o.AveragePrice, &fill.Price).Mul(o.FilledQuantity)
		cost = cost.Add(fill.Price.Mul(o.Recorded.Sub(o.FilledQuantity)))
		o.AveragePrice, o.SetByOperator = new(cost.Div(o.Recorded)), false
		a.FillTo(o, o.Recorded)
		if !o.Remaining().IsPositive() {
			a.Transition(o, ledger.ByBroker, api.Filled, "")
		}
	}
	return true
}

// countFill applies a fill to the positions that it may belong to. o is its order, or nil.
func (a *Account) countFill(fill broker.Fill, o *ledger.Order) {
	for id, t := range a.State.Positions {
		unnamed := fill.PositionID == "" || !a.Broker.Capabilities(t.Class).Hedging
		if id != fill.PositionID && (!unnamed || !ledger.SameSymbol(t.Symbol, fill.Symbol)) {
			continue
		}
		opensHedge := o != nil && o.IsEntry() && a.Broker.Capabilities(t.Class).Hedging
		switch {
		case fill.Side.Direction() != t.Side && !opensHedge:
			t.LeftByFills = t.LeftByFills.Sub(fill.Quantity)
		case fill.Side.Direction() != t.Side:
		case !t.MissingSince.IsZero() && fill.Time.After(t.MissingSince):
			t.Reopened = t.Reopened.Add(fill.Quantity)
		case !t.LeftByFills.IsPositive(): // closed and opened again between two reads
			t.LeftByFills, t.LeftByOrders = fill.Quantity, fill.Quantity
			for _, first := range a.ExitsInProgress(id) {
				first.Exit.Stop("its position has been closed")
			}
		}
		t.ChangedAt = a.Now()
	}
}

// countClose applies what one of our own closes has filled.
func (a *Account) countClose(positionID string, quantity api.Decimal) {
	if t := a.State.Positions[positionID]; t != nil {
		t.LeftByOrders = t.LeftByOrders.Sub(quantity)
		t.ChangedAt = a.Now()
	}
}
