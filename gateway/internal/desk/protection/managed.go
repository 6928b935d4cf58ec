package protection

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/internal/trading/risk"
)

const (
	// stepsInTrail sets the smallest move of a stop that a broker holds: this fraction of its distance from the price.
	stepsInTrail = 20
	// moveEvery is the least time between two moves of one position's stop at a broker.
	moveEvery = 2 * time.Second
)

// ManagedExits returns a position's managed exits, whoever holds them, or nil.
func (m *Manager) ManagedExits(position *broker.Position) *managed.Exits {
	return cmp.Or(position.Managed, m.HeldExits(position))
}

// HeldExits returns the managed exits that the desk itself must act on, or nil.
func (m *Manager) HeldExits(position *broker.Position) *managed.Exits {
	if t := m.State.Positions[position.PositionID]; t != nil && t.Side == position.Side {
		return t.Managed
	}
	return nil
}

// SetManagedExits replaces a position's managed exits.
func (m *Manager) SetManagedExits(position broker.Position, exits *managed.Exits) error {
	if !exits.Active() {
		exits = nil
	}
	if !m.BrokerManagesExits() {
		m.noteListed(&position)
		m.State.Positions[position.PositionID].Managed = exits
		return nil
	}
	brokerErr, storeErr := m.SendManagedExits(position, exits)
	if storeErr == nil && brokerErr != nil {
		return m.WriteFailure(brokerErr, "get_positions")
	}
	return storeErr
}

// dropEndedExits forgets the exits of an earlier position, if an entry has opened another under the same id.
func (m *Manager) dropEndedExits(o *ledger.Order, position *broker.Position) {
	t := m.State.Positions[position.PositionID]
	if t != nil && o.ManagedQuantity.IsZero() && o.InPosition.IsZero() && o.FilledQuantity.Equal(position.Quantity) &&
		o.HeldBefore.IsZero() {
		t.Managed, t.PlansTaken = nil, nil
	}
}

// attachManaged counts an entry's new fills into its position's managed exits, and hands over its own, once.
func (m *Manager) attachManaged(o *ledger.Order, position *broker.Position) {
	t, added := m.State.Positions[position.PositionID], o.FilledQuantity.Sub(o.ManagedQuantity)
	if t == nil || !added.IsPositive() || m.BrokerManagesExits() || t.Managed == nil && o.Managed == nil {
		return
	}
	// The list of positions may lag the order, so what is held is also worked out from the fills.
	held := decimal.Max(position.Quantity, added)
	if o.ManagedQuantity.IsZero() {
		added = o.FilledQuantity.Sub(o.InPosition)
	}
	if t.Managed != nil {
		t.Managed.Add(*cmp.Or(o.AveragePrice, &position.AveragePrice), added)
		t.Managed.State.Entry = position.AveragePrice.InexactFloat64()
	}
	o.ManagedQuantity = o.FilledQuantity
	if o.Managed != nil && !slices.Contains(t.PlansTaken, o.OrderID) {
		t.PlansTaken = append(t.PlansTaken, o.OrderID)
		t.Managed = o.Managed.Apply(t.Managed, position.Side, position.AveragePrice, held, m.BracketOf(position).Stop)
	}
}

// Trail tightens a position's stop for a price at which it could be closed. It changes only the ledger: the gateway
// watches the new level until PlaceTrailedStop has given it to the broker.
func (m *Manager) Trail(position *broker.Position, price api.Decimal) {
	exits, wanted := m.HeldExits(position), m.BracketOf(position)
	if !exits.MovesStop() {
		return
	}
	// Follow is given a copy, as a list of positions that lags a split or a fill must not change what was entered.
	next := *exits
	next.Follow(position.Quantity, wanted.Stop)
	breaksEven := next.State.BreakEven(price.InexactFloat64())
	next.TrailFrom(price.InexactFloat64())
	exits.State.BreakEvenAt = next.State.BreakEvenAt
	stop := next.Stop()
	if !risk.Looser(position.Side, wanted.Stop, stop) {
		return
	}
	atBroker := m.BrokerHoldsStops(position)
	if atBroker && wanted.Stop != nil && !breaksEven {
		move := position.Side.Gain(*wanted.Stop, *stop)
		if move.Mul(decimal.NewFromInt(stepsInTrail)).LessThan(position.Side.Gain(*stop, price)) {
			return
		}
	}
	// If the broker lacks anything else, that is placed at once, and this move with it.
	wanted.Trailed = atBroker &&
		(wanted.Trailed || !wanted.PendingAtBroker && api.SamePrice(position.StopLoss, wanted.Stop))
	wanted.Stop, wanted.SetAt, wanted.Moved, wanted.PendingAtBroker = stop, m.Now(), true, atBroker
	m.SetBracket(position, wanted)
}

// awaitsTrail reports whether all that the broker lacks is a move of the trail, and its earlier stop stands.
func awaitsTrail(position *broker.Position, wanted ledger.Bracket) bool {
	return wanted.Trailed && !wanted.Rescaled && position.StopLoss != nil &&
		api.SamePrice(position.TakeProfit, wanted.Target)
}

// PlaceTrailedStop moves one stop at the broker: the one that has waited longest. One request a poll, after the exits,
// keeps within the broker's rate limit. A refusal halts nothing, as the earlier stop stands.
func (m *Manager) PlaceTrailedStop() error {
	var next *broker.Position
	var movedAt time.Time
	for _, id := range slices.Sorted(maps.Keys(m.State.Brackets)) {
		position, t := m.Position(id), m.State.Positions[id]
		if position == nil || t == nil || !m.canMoveStop(position) || m.Now().Before(t.StopMovedAt.Add(moveEvery)) {
			continue
		}
		if next == nil || t.StopMovedAt.Before(movedAt) {
			next, movedAt = position, t.StopMovedAt
		}
	}
	if next == nil || !m.Readable() || m.Interrupted() {
		return nil
	}
	id, wanted := next.PositionID, m.BracketOf(next)
	m.State.Positions[id].StopMovedAt = m.Now()
	wanted.PlaceAfter = m.Now().Add(reconcile.RetryAfter)
	m.SetBracket(next, wanted)
	m.AuditOwn("trail", "", "moving the stop of position "+id+" in "+next.Symbol+" to "+wanted.Stop.String())
	_, err := m.SendBracket(*next, wanted.Stop, wanted.Target)
	if err != nil || !m.Readable() || m.Position(id) == nil {
		return err
	}
	if moved := m.Position(id); moved.StopLoss == nil { // a broker that replaces a stop in two steps has lost it
		wanted.PlaceAfter = time.Time{}
		m.SetBracket(moved, wanted)
	}
	return m.restoreBracket(id)
}

func (m *Manager) canMoveStop(position *broker.Position) bool {
	wanted := m.BracketOf(position)
	return awaitsTrail(position, wanted) && !wanted.Suspended && !m.Now().Before(wanted.PlaceAfter) &&
		risk.Looser(position.Side, position.StopLoss, wanted.Stop) && len(m.ExitsInProgress(position.PositionID)) == 0
}
