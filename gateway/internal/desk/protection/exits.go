package protection

import (
	"cmp"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/risk"
)

// fillsShowWithin is how long after an order has gone from the broker's list its fill may still appear.
const fillsShowWithin = 5 * time.Second

// Closable is how much of a position no close in flight has taken.
func (m *Manager) Closable(position *broker.Position) api.Decimal {
	free := position.Quantity
	for _, exit := range append(m.ExitsOf(position), m.LegsClosing(position)...) {
		if exit.InFlight() {
			free = free.Sub(exit.Reduction(position))
		}
	}
	return decimal.Max(free, decimal.Zero)
}

// ReduceRestingExits shrinks resting exits before a close, at a broker that would let both fill and cross flat.
func (m *Manager) ReduceRestingExits(position broker.Position, closing api.Decimal) error {
	atBroker := func(position *broker.Position) (total api.Decimal) {
		for _, exit := range append(m.ExitsOf(position), m.LegsClosing(position)...) {
			if !exit.Unsent {
				total = total.Add(exit.Reduction(position))
			}
		}
		return total
	}
	if !atBroker(&position).Add(closing).GreaterThan(position.Quantity) {
		return nil
	}
	for _, o := range slices.DeleteFunc(m.LegsClosing(&position), (*ledger.Order).InFlight) {
		if err := m.CancelOwn(o, "one of its legs is being closed by another order"); err != nil {
			return err
		}
	}
	exits := slices.DeleteFunc(m.ExitsOf(&position), func(o *ledger.Order) bool { return o.Unsent })
	if err := m.fitExits(exits, position.Quantity.Sub(closing), position.Class, true); err != nil {
		return err
	}
	if err := cmp.Or(m.Refresh(), m.AccountErr); err != nil {
		return err
	}
	if now := m.Position(position.PositionID); now == nil || now.Side != position.Side ||
		atBroker(now).Add(closing).GreaterThan(now.Quantity) {
		return api.Errorf(api.Conflict, "the position's other exits are filling or have not yet been cancelled, so "+
			"this close could reverse the position; check get_positions, then try again")
	}
	return nil
}

// TrimExits keeps each position's resting exits within its size, and cancels those whose position has ended.
func (m *Manager) TrimExits() error {
	for _, o := range m.Orders {
		if o.Closes == "" || !o.Working() || o.FiredAs != "" || o.InFlight() || m.ClosedBy(o) != nil ||
			m.isMissing(o.Closes) {
			continue
		}
		if o.External {
			o.Closes = "" // not ours to cancel, but it would now open a position
		} else if err := m.CancelOwn(o, "its position has been closed"); err != nil {
			return err
		}
	}
	for _, position := range slices.Clone(m.Snapshot.Positions) {
		if err := m.fitExits(m.ExitsOf(&position), position.Quantity, position.Class, false); err != nil {
			return err
		}
	}
	return nil
}

// fitExits shrinks or cancels exits until they fit in room, keeping stops before
// targets. Unless it is for a close, it leaves alone those that the
// broker keeps in step, those placed elsewhere, and room for closes in flight:
// they may yet fail, and a stop given up for one would be a stop dropped.
func (m *Manager) fitExits(exits []*ledger.Order, room api.Decimal, class api.AssetClass, forClose bool) error {
	can := m.Broker.Capabilities(class)
	rank := func(o *ledger.Order) int {
		switch {
		case o.InFlight():
			return 0
		case risk.ProtectiveStop(o.OrderParams()) != nil:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(exits, func(a, b *ledger.Order) int { return cmp.Compare(rank(a), rank(b)) })
	for _, o := range exits {
		if !forClose && (o.InFlight() || o.External || can.ReduceOnly && !o.Unsent) {
			continue
		}
		keep := decimal.Min(o.Outstanding(), decimal.Max(room, decimal.Zero))
		room = room.Sub(keep)
		if keep.Equal(o.Outstanding()) || o.InFlight() {
			continue
		}
		if err := m.reduceExit(o, keep, can); err != nil {
			return err
		}
	}
	return nil
}

// reduceExit cuts an exit to a quantity. A stop that has to go is handed to the position first.
func (m *Manager) reduceExit(o *ledger.Order, keep api.Decimal, can api.Capabilities) error {
	terms := o.OrderParams()
	terms.Quantity = o.FilledQuantity.Add(keep)
	if keep.IsPositive() && (o.Unsent || can.ModifyQuantity && !m.Now().Before(o.NotBefore)) {
		m.AuditOwn("resize", o.OrderID, "cut to "+terms.Quantity.String()+", to follow its position")
		if brokerErr, storeErr := m.Replace(o, terms); brokerErr == nil || storeErr != nil {
			return storeErr
		}
	}
	m.handOverStop(o)
	return m.CancelOwn(o, "it no longer fits its position")
}

// handOverStop makes the level of a stop order that is about to end the position's own stop.
func (m *Manager) handOverStop(o *ledger.Order) {
	position, stop := m.ClosedBy(o), risk.ProtectiveStop(o.OrderParams())
	if position == nil || stop == nil || o.Obsolete != "" { // a split has handed over the scaled level
		return
	}
	if wanted := m.BracketOf(position); risk.Looser(position.Side, wanted.Stop, stop) {
		wanted.Stop, wanted.Suspended = stop, wanted.Suspended || o.Suspended
		m.requireBracket(position, wanted)
	}
}

// EndUnlistedExits ends the resting exits that the broker neither lists nor explains, so that they block no close.
// It waits until a fill would have shown: in the fills, or if those cannot be read, in the position.
func (m *Manager) EndUnlistedExits() error {
	wait := fillsShowWithin
	if m.FillsErr != nil {
		wait = reconcile.PositionLag
	}
	for _, o := range m.Orders {
		overdue := o.IsRestingExit() && !o.UnlistedSince.IsZero() && m.Now().Sub(o.UnlistedSince) >= wait
		if !overdue || m.isMissing(o.Closes) {
			continue
		}
		if !o.CancelAsked && !o.External {
			m.handOverStop(o)
		}
		m.Transition(o, ledger.ByBroker, api.OrderCancelled,
			"it is no longer listed as working, so it is assumed to have ended, though "+o.Reason)
		m.AuditOwn("reconcile", o.OrderID, o.Reason)
	}
	return nil
}

// CancelOrphanedExits cancels the exits of positions that have ended. One that stays halts entries,
// as the next position would inherit it.
func (m *Manager) CancelOrphanedExits() error {
	if m.ForbidsOrders() {
		return nil
	}
	for _, ref := range m.Snapshot.OrphanedExits {
		if m.isMissingIn(ref.Symbol) {
			continue
		}
		m.AuditOwn("cancel", "", "removing "+ref.ID+", an exit that no position in "+ref.Symbol+" needs")
		brokerErr, storeErr := m.SendCancel(nil, ref)
		if storeErr != nil {
			return storeErr
		}
		if brokerErr != nil {
			m.HaltOwn("the exit " + ref.ID + " in " + ref.Symbol +
				" is still working after its position closed, and could not be " +
				"cancelled: " + api.AsError(brokerErr).Message)
		}
	}
	m.Snapshot.OrphanedExits = nil
	return nil
}

// FollowCloses notes the closes that their positions now show, and the doubtful ones that can safely be repeated.
func (m *Manager) FollowCloses() error {
	for _, o := range m.Orders {
		position := m.ClosedBy(o)
		unchanged := position != nil && position.Quantity.Equal(o.HeldBefore)
		if o.Closes != "" && o.AwaitsPosition() && (!unchanged || m.LagIsOver(o)) {
			o.InPosition = o.FilledQuantity
		}
		o.Repeatable = o.Status == api.Unknown && o.Type == api.Market && unchanged && position.ClosesByTicket &&
			o.Quantity.Equal(position.Quantity) && o.FilledQuantity.IsZero()
	}
	return nil
}

// FollowTriggers credits each held exit trigger with what it has filled, once its orders have ended.
func (m *Manager) FollowTriggers() error {
	for _, o := range m.Orders {
		if o.FiredAs == "" {
			continue
		}
		order, err := m.Order(o.FiredAs)
		if err != nil {
			return err
		}
		order = order.Shown()
		if !order.Status.Final() {
			continue
		}
		o.FiredAs, o.FilledQuantity = "", o.FilledQuantity.Add(order.FilledQuantity)
		o.AveragePrice = cmp.Or(order.AveragePrice, o.AveragePrice)
		if !o.Remaining().IsPositive() {
			m.Transition(o, ledger.ByBroker, api.Filled, "it fired as order "+order.OrderID)
		}
	}
	return nil
}

// FollowLegs notes the fills that every leg's position now shows,
// and cancels a resting order that has a leg with too little left to close.
func (m *Manager) FollowLegs() error {
	for _, o := range m.Orders {
		if o.Legs == nil {
			continue
		}
		if err := m.CopyLegFills(o); err != nil {
			return err
		}
		unchanged := func(t risk.Trade) bool { return t.Held.Equal(m.SignedQuantity(t.Symbol)) }
		if o.AwaitsPosition() && (m.LagIsOver(o) || !slices.ContainsFunc(o.Trades, unchanged)) {
			o.InPosition = o.FilledQuantity
			for i := range o.Trades {
				o.Trades[i].Held = m.SignedQuantity(o.Trades[i].Symbol)
			}
		}
		crossesFlat := func(t risk.Trade) bool {
			return t.Closes != "" && !m.isMissing(t.Closes) &&
				m.SignedQuantity(t.Symbol).Add(t.Quantity).Sign() == t.Quantity.Sign()
		}
		if !o.InFlight() && !o.AwaitsPosition() && slices.ContainsFunc(o.AsWorking().PendingTrades(), crossesFlat) {
			if err := m.CancelOwn(o, "the position that one of its legs was to close has been closed"); err != nil {
				return err
			}
		}
	}
	return nil
}

// CopyLegFills shows in an order what its legs that were sent alone have filled.
func (m *Manager) CopyLegFills(o *ledger.Order) error {
	for i, leg := range o.Legs {
		if leg.OrderID == "" {
			continue
		}
		part, err := m.Order(leg.OrderID)
		if err != nil {
			return err
		}
		o.Legs[i].FilledQuantity, o.Legs[i].AveragePrice = part.FilledQuantity, part.AveragePrice
	}
	return nil
}
