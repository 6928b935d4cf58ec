package reconcile

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Refresh reads the account, its orders and its new fills. A fill may be newer
// than the positions, which are then read again: otherwise a loss would count
// both as open and as realised, and a closed position could be closed twice.
func (a *Account) Refresh() error {
	const mostRereads = 2
	a.shared, a.refreshing = &broker.SharedReads{}, true
	defer func() { a.refreshing = false }()
	for rereads := 0; ; rereads++ {
		a.ReadAccount()
		if a.AccountErr != nil || rereads == mostRereads {
			return nil // a failed read is kept in a.AccountErr
		}
		filled := a.updateOrders()
		if err := a.importExternalOrders(); err != nil {
			return err
		}
		if newer, err := a.recordFills(); err != nil || !filled && !newer {
			return err
		}
	}
}

// updateOrders updates every order that the broker should have,
// and reports whether one that it no longer lists has filled.
func (a *Account) updateOrders() (filled bool) {
	for _, o := range a.Orders {
		if !o.AtBroker() {
			continue
		}
		if i := slices.IndexFunc(a.Snapshot.Working, o.Matches); i >= 0 {
			a.applyReport(o, a.Snapshot.Working[i])
			continue
		}
		before := o.FilledQuantity
		if !a.lookUpOrder(o) {
			a.noteUnlisted(o)
		}
		filled = filled || !o.FilledQuantity.Equal(before)
	}
	return filled
}

// noteUnlisted times an order that the broker neither lists nor explains. In the end it is unknown, so that
// an operator can settle it. A resting exit is ended sooner, by protection.Manager.
func (a *Account) noteUnlisted(o *ledger.Order) {
	if !o.Working() || o.Status == api.Unknown {
		return
	}
	o.UnlistedSince = cmp.Or(o.UnlistedSince, a.Now())
	if !o.IsRestingExit() && a.Now().Sub(o.UnlistedSince) > PositionLag {
		a.Transition(o, ledger.ByBroker, api.Unknown, "it is no longer listed as working, and "+o.Reason)
	}
}

// lookUpOrder asks about one order, and reports whether the broker answered.
// If not, the order keeps its status and counts against the limits, and its reason gives the error.
func (a *Account) lookUpOrder(o *ledger.Order) (answered bool) {
	order, err := Read(a, func(ctx context.Context) (broker.Order, error) { return a.Broker.Order(ctx, o.Ref()) })
	wasUnknown := o.Status == api.Unknown
	switch {
	case err == nil:
		a.applyReport(o, order)
	case wasUnknown && o.Recorded.IsZero() && errors.Is(err, broker.ErrNeverPlaced):
		o.Undelivered = ledger.LostOnTheWay
		a.Reject(o, ledger.ByBroker, api.BrokerRejected,
			"the order never reached the broker, so nothing was traded"+o.RetryAdvice())
	case !wasUnknown && o.Working():
		o.Reason = "the broker cannot report its status: " + api.AsError(err).Message
	}
	if wasUnknown && o.Status != api.Unknown {
		a.AuditOwn("reconcile", o.OrderID, string(o.Status))
	}
	return err == nil
}

// applyReport takes the broker's word for an order.
func (a *Account) applyReport(o *ledger.Order, order broker.Order) {
	if o.SetByOperator {
		o.FilledQuantity, o.InPosition, o.AveragePrice = api.Decimal{}, api.Decimal{}, nil
	}
	o.UnlistedSince = time.Time{}
	a.FillTo(o, order.FilledQuantity)
	o.BrokerOrderID, o.PositionID = cmp.Or(order.ID, o.BrokerOrderID), cmp.Or(order.PositionID, o.PositionID)
	o.AveragePrice, o.SetByOperator = cmp.Or(order.AveragePrice, o.AveragePrice), false
	// A change whose reply was lost shows here. Exits that the broker does not report are kept,
	// to be placed after the fill.
	if order.Quantity.IsPositive() && order.Type != "" {
		o.Quantity, o.Type, o.LimitPrice, o.StopPrice = order.Quantity, order.Type, order.LimitPrice, order.StopPrice
		o.StopLoss, o.TakeProfit = cmp.Or(order.StopLoss, o.StopLoss), cmp.Or(order.TakeProfit, o.TakeProfit)
		o.TIF = cmp.Or(order.TIF, o.TIF)
	}
	if !o.External {
		o.Obsolete = cmp.Or(o.Obsolete, order.Obsolete)
		a.noteEndedStop(o, order)
	}
	if order.Status == api.Rejected {
		a.Reject(o, ledger.ByBroker, api.BrokerRejected, "the broker rejected the order: "+
			cmp.Or(order.Reason, "it gave no reason"))
		return
	}
	reason := order.Reason
	o.Refusal = ""
	if order.Status == api.OrderCancelled {
		reason = cmp.Or(o.CancelReason, reason)
	}
	a.Transition(o, ledger.ByBroker, order.Status, reason)
}

// FillTo raises an order's filled quantity. An entry is then unprotected until its stop has been read back.
func (a *Account) FillTo(o *ledger.Order, quantity api.Decimal) {
	if !quantity.GreaterThan(o.FilledQuantity) {
		return
	}
	a.countClose(o.Closes, quantity.Sub(o.FilledQuantity))
	for i, leg := range o.Legs {
		o.Legs[i].FilledQuantity = leg.Quantity.Mul(quantity).Div(o.Quantity)
	}
	o.FilledQuantity, o.FilledAt = quantity, a.Now()
	if o.IsEntry() && !o.External {
		o.Protected = new(false)
	}
}

// orderFor finds the ledger's entry for an order that the broker names, or nil.
func (a *Account) orderFor(order broker.Order) (*ledger.Order, error) {
	if i := slices.IndexFunc(a.Orders, func(o *ledger.Order) bool { return o.Matches(order) }); i >= 0 {
		return a.Orders[i], nil
	}
	if order.ClientID != "" {
		if o, err := a.Find(ledger.ByID, order.ClientID); o != nil || err != nil {
			return o, err
		}
	}
	return a.Find(ledger.ByBrokerID, order.ID)
}

// importExternalOrders enters orders that were placed elsewhere, so that they count
// against the limits, and revives one that was given up for lost.
func (a *Account) importExternalOrders() error {
	for _, order := range a.Snapshot.Working {
		o, err := a.orderFor(order)
		switch {
		case err != nil:
			return err
		case o == nil && slices.ContainsFunc(a.Orders, func(o *ledger.Order) bool { return o.MayBe(order) }):
		case o == nil && a.mayProtectOmitted(order):
		case o == nil:
			o = a.NewOrder(order.OrderParams, "")
			o.External, o.ClientOrderID, o.SentAt = true, "external-"+o.OrderID, a.Now()
			if held := a.Opposite(o.Symbol, o.Side); held != nil && !o.Quantity.GreaterThan(held.Quantity) {
				o.Closes = held.PositionID
			}
			a.applyReport(o, order)
		case o.SetByOperator || o.Status == api.Rejected || o.Status.Final() && !o.UnlistedSince.IsZero():
			a.applyReport(o, order)
			a.AuditOwn("reconcile", o.OrderID, "found working at the broker after all")
		}
	}
	return nil
}

// mayProtectOmitted reports whether a working order may be the stop or target of a position that this read omits.
func (a *Account) mayProtectOmitted(order broker.Order) bool {
	for id, t := range a.State.Positions {
		omitted := a.Position(id) == nil && !t.ClosedByFills() && !t.Overdue
		if omitted && ledger.SameSymbol(t.Symbol, order.Symbol) && t.Side != order.Side.Direction() {
			return true
		}
	}
	return false
}

// LossLimits are the daily, weekly and monthly limits.
func (a *Account) LossLimits() risk.LossLimits {
	limits := a.Policy.Limits
	return risk.LossLimits{limits.MaxDailyLossPct, limits.MaxWeeklyLossPct, limits.MaxMonthlyLossPct}
}

// shareLossLimits comes before a read of the account, in which a broker that keeps the losses may fill orders.
func (a *Account) shareLossLimits() {
	if keeper, ok := a.Broker.(broker.LossKeeper); ok {
		keeper.LimitLosses(a.LossLimits(), a.State.Breaches)
	}
}
