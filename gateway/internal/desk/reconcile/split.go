package reconcile

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/risk"
)

const (
	// splitLag is how far apart a broker's prices, position, fills and report may show one split.
	splitLag = 30 * 24 * time.Hour
	// oldPricesLast is how long after a split prices may still be in the old shares: a long weekend.
	oldPricesLast = 5 * 24 * time.Hour
)

func ratioOf(split broker.Split) float64 { return split.New.Div(split.Old).InexactFloat64() }

// distance is how far apart two prices or ratios are, as the logarithm of their quotient.
func distance(a, b float64) float64 { return math.Abs(math.Log(a / b)) }

// isNearer reports whether a price is nearer to one price than to another.
func isNearer(price, to, than api.Decimal) bool {
	at := price.InexactFloat64()
	return distance(at, to.InexactFloat64()) < distance(at, than.InexactFloat64())
}

// noteSplit applies a split, unless another source has already shown it.
func (a *Account) noteSplit(symbol string, split broker.Split, source ledger.SplitSource) {
	const sameRatio = 0.01
	if a.Broker.Mode() == api.Paper { // its fills are its only source
		a.applySplit(symbol, split, time.Time{})
		return
	}
	history, ratio := a.EditHistory(symbol), ratioOf(split)
	history.Splits = slices.DeleteFunc(history.Splits, func(applied ledger.AppliedSplit) bool {
		return a.Now().Sub(applied.At) > splitLag
	})
	isSource := func(awaited ledger.SplitSource) bool { return awaited == source }
	for i, applied := range history.Splits {
		if distance(applied.Ratio, ratio) < sameRatio && slices.Contains(applied.Awaited, source) {
			history.Splits[i].Awaited = slices.DeleteFunc(applied.Awaited, isSource)
			return
		}
	}
	awaited := []ledger.SplitSource{ledger.SplitInFills, ledger.SplitInReport}
	for id, t := range a.State.Positions {
		if ledger.SameSymbol(t.Symbol, symbol) {
			awaited = append(awaited, ledger.SplitInPosition(id))
		}
	}
	history.Splits = append(history.Splits,
		ledger.AppliedSplit{Ratio: ratio, At: a.Now(), Awaited: slices.DeleteFunc(awaited, isSource)})

	var jumpedAt time.Time
	if a.Now().Sub(history.JumpAt) < splitLag && distance(history.Jump, ratio) < distance(1, ratio)/2 {
		jumpedAt = history.JumpAt
	} else if history.Price.IsPositive() {
		history.OldPrice, history.Price = history.Price, *split.Price(&history.Price)
		if actions.IsLarge(ratio) {
			history.OldUntil = a.Now().Add(oldPricesLast)
		}
	}
	history.Jump, history.JumpAt = 0, time.Time{}
	a.applySplit(symbol, split, jumpedAt)
}

// applySplit restates all that the desk remembers of a symbol in its new shares. If the price showed the split
// earlier, at jumpedAt, the levels that have been set since are in the new shares already.
func (a *Account) applySplit(symbol string, split broker.Split, jumpedAt time.Time) {
	a.AuditOwn("split", "", "a "+split.String()+" split of "+symbol+" scaled its position and orders")
	a.AddNote(symbol, "", ledger.Note{Split: &split})
	isOld := func(setAt time.Time) bool { return jumpedAt.IsZero() || setAt.Before(jumpedAt) }
	for id, t := range a.State.Positions {
		if !ledger.SameSymbol(t.Symbol, symbol) {
			continue
		}
		t.Quantity, t.LeftByFills = split.Quantity(t.Quantity), split.Quantity(t.LeftByFills)
		t.LeftByOrders = t.LeftByFills
		t.RemovedStop, t.StopBeforeJump, t.ChangedAt = split.Price(t.RemovedStop), nil, a.Now()
		movedSince := a.State.Brackets[id].Moved && a.State.Brackets[id].SetAt.After(t.EndedStopAt)
		t.Managed.Split(split.New, split.Old)
		if bracket, held := a.State.Brackets[id]; held && (bracket.Suspended || isOld(bracket.SetAt)) {
			a.State.Brackets[id] = a.splitBracket(bracket, a.Position(id), split)
		}
		if isOld(t.EndedStopAt) && !movedSince && !a.hasStopSince(id, t.EndedStopAt) {
			a.keepStopOf(a.Position(id), split.Price(a.recentEndedStop(t)))
		}
		t.EndedStop, t.EndedStopAt = nil, time.Time{}
	}
	for _, o := range a.Orders {
		setAt := o.CreatedAt
		if o.ModifiedAt.After(setAt) {
			setAt = o.ModifiedAt
		}
		if ledger.SameSymbol(o.Symbol, symbol) && (o.Suspended || isOld(setAt)) {
			a.splitOrder(o, split)
		}
	}
}

// splitBracket scales a position's levels. Those that the broker has scaled itself stand, and the desk replaces
// those that it has left in the old shares. position is nil if it is not listed.
func (a *Account) splitBracket(old ledger.Bracket, position *broker.Position, split broker.Split) ledger.Bracket {
	bracket := old
	bracket.Stop, bracket.Target, bracket.Suspended = split.Price(old.Stop), split.Price(old.Target), false
	isPaper := a.Broker.Mode() == api.Paper
	if !isPaper {
		bracket.SetAt, bracket.PlaceAfter = a.Now(), time.Time{}
	}
	if position == nil || !a.BrokerHoldsStops(position) {
		return bracket
	}
	fromBroker := func(shown, before *api.Decimal) *api.Decimal {
		switch {
		case old.PendingAtBroker:
			return nil
		case isPaper:
			return shown
		}
		return inNewShares(shown, before, split)
	}
	bracket.Stop = cmp.Or(fromBroker(position.StopLoss, old.Stop), bracket.Stop)
	bracket.Target = cmp.Or(fromBroker(position.TakeProfit, old.Target), bracket.Target)
	if !isPaper {
		bracket.PendingAtBroker, bracket.Rescaled = true, true
	}
	return bracket
}

func (a *Account) splitOrder(o *ledger.Order, split broker.Split) {
	o.Suspended = false
	if o.Open() {
		o.Managed = o.Managed.Split(split.New, split.Old)
	}
	if o.Exiting() {
		exit := o.Exit
		exit.Quantity, exit.Keep = split.Quantity(exit.Quantity), split.Quantity(exit.Keep)
		exit.Filled = split.Quantity(exit.Filled)
	}
	switch {
	case o.Status == api.PendingApproval:
		// An approval is of the terms that were shown, which are no longer those of the market.
		a.Transition(o, ledger.ByDesk, api.OrderCancelled,
			"a "+split.String()+" split changed the price while it awaited approval; place it again")
	case o.Unsent && o.Legs == nil:
		a.splitTrigger(o, split)
	case a.Broker.Mode() != api.Paper && !o.External && !o.Unsent:
		a.splitSentOrder(o, split)
	case o.AwaitsPosition() && o.Recorded.IsPositive():
		// It filled before the split, and has yet to hand its exits to the position.
		o.StopLoss, o.TakeProfit = split.Price(o.StopLoss), split.Price(o.TakeProfit)
	}
}

// inNewShares scales a level that the broker shows, unless the broker has itself scaled it from what it was before.
func inNewShares(shown, before *api.Decimal, split broker.Split) *api.Decimal {
	if shown != nil && before != nil && isNearer(*shown, *split.Price(before), *before) {
		return shown
	}
	return split.Price(shown)
}

// noteAsked keeps the terms of an order with levels that a real broker may or may not scale.
func (a *Account) noteAsked(o *ledger.Order) {
	if a.Broker.Mode() != api.Paper && (o.Type != api.Market || risk.HasBracket(o.OrderParams())) {
		o.Asked = new(o.Params)
	}
}

// splitTrigger scales a trigger that the gateway holds.
func (a *Account) splitTrigger(o *ledger.Order, split broker.Split) {
	terms := split.Order(o.OrderParams())
	filled := split.Quantity(o.FilledQuantity)
	if !terms.Quantity.GreaterThan(filled) {
		a.keepStop(o, risk.ProtectiveStop(terms))
		a.Transition(o, ledger.ByDesk, api.OrderCancelled, "a "+split.String()+" split left it less than one share")
		return
	}
	o.Params, o.FilledQuantity, o.ModifiedAt = ledger.Params(terms), filled, a.Now()
}

// splitSentOrder scales the exits that an entry has yet to hand to its position. An order that the broker has left
// in the old shares is marked for cancellation, and the position takes over a stop that the split has ended.
func (a *Account) splitSentOrder(o *ledger.Order, split broker.Split) {
	asked, scaled := cmp.Or(o.Asked, &o.Params), o.OrderParams()
	scaled.LimitPrice = inNewShares(o.LimitPrice, asked.LimitPrice, split)
	scaled.StopPrice = inNewShares(o.StopPrice, asked.StopPrice, split)
	scaled.StopLoss = inNewShares(o.StopLoss, asked.StopLoss, split)
	scaled.TakeProfit = inNewShares(o.TakeProfit, asked.TakeProfit, split)
	if o.IsEntry() && o.Open() {
		o.StopLoss, o.TakeProfit = scaled.StopLoss, scaled.TakeProfit
	}
	unscaled := !api.SamePrice(cmp.Or(o.StopPrice, o.LimitPrice, o.StopLoss),
		cmp.Or(scaled.StopPrice, scaled.LimitPrice, scaled.StopLoss))
	switch {
	case o.Working() && unscaled:
		o.Obsolete = "a " + split.String() + " split made its price out of date"
		a.keepStop(o, risk.ProtectiveStop(scaled))
	case o.Status.Final() && o.Status != api.Filled && !o.CancelAsked: // the broker has just removed it
		a.keepStop(o, risk.ProtectiveStop(scaled))
	}
	a.noteAsked(o)
}

// keepStop makes the scaled level of a stop order that a split ends the position's own stop.
func (a *Account) keepStop(o *ledger.Order, stop *api.Decimal) {
	a.keepStopOf(a.ClosedBy(o), stop)
}

func (a *Account) keepStopOf(position *broker.Position, stop *api.Decimal) {
	if position == nil || stop == nil {
		return
	}
	if a.State.Brackets == nil {
		a.State.Brackets = map[string]ledger.Bracket{}
	}
	bracket := a.State.Brackets[position.PositionID]
	bracket.Side, bracket.Stop, bracket.SetAt = position.Side, risk.Tighter(position.Side, bracket.Stop, stop), a.Now()
	bracket.PendingAtBroker = a.BrokerHoldsStops(position)
	a.State.Brackets[position.PositionID] = bracket
}

// noteEndedStop remembers a stop order that the broker has ended unasked, as the split behind that may show later.
func (a *Account) noteEndedStop(o *ledger.Order, report broker.Order) {
	t, stop := a.State.Positions[o.Closes], risk.ProtectiveStop(o.OrderParams())
	ended := report.Status == api.Rejected || report.Status == api.OrderCancelled || report.Obsolete != ""
	if t != nil && stop != nil && ended && o.Status == api.Accepted && !o.CancelAsked && !a.splitSince(o) {
		t.EndedStop, t.EndedStopAt = risk.Tighter(t.Side, stop, a.recentEndedStop(t)), a.Now()
	}
}

func (a *Account) recentEndedStop(t *ledger.TrackedPosition) *api.Decimal {
	if a.Now().Sub(t.EndedStopAt) >= oldPricesLast {
		return nil
	}
	return t.EndedStop
}

// splitSince reports whether a split has been applied since an order was made, and so has dealt with it.
func (a *Account) splitSince(o *ledger.Order) bool {
	return slices.ContainsFunc(a.State.History(o.Symbol).Splits, func(applied ledger.AppliedSplit) bool {
		return applied.At.After(o.CreatedAt)
	})
}

// hasStopSince reports whether a caller has given a position another stop after that time.
func (a *Account) hasStopSince(positionID string, since time.Time) bool {
	return slices.ContainsFunc(a.Orders, func(o *ledger.Order) bool {
		return o.Closes == positionID && o.Working() && o.CreatedAt.After(since) &&
			risk.ProtectiveStop(o.OrderParams()) != nil
	})
}
