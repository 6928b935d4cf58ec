// Package protection keeps each position's stop, target and resting exits in force and in step with its size.
package protection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Manager protects the positions of one account.
type Manager struct{ *reconcile.Account }

// BracketOf returns the exits that a position has, or should have.
func (m *Manager) BracketOf(position *broker.Position) ledger.Bracket {
	wanted := m.State.Brackets[position.PositionID]
	if wanted.Side != position.Side {
		wanted = ledger.Bracket{Side: position.Side}
	}
	switch {
	case wanted.Rescaled || wanted.Suspended: // what the broker has may be in the old shares
	case wanted.PendingAtBroker:
		wanted.Stop = risk.Tighter(position.Side, position.StopLoss, wanted.Stop)
		wanted.Target = cmp.Or(wanted.Target, position.TakeProfit)
	case m.HeldExits(position).Trails(): // the stop only tightens, whoever moves it
		wanted.Stop = risk.Tighter(position.Side, position.StopLoss, wanted.Stop)
		wanted.Target = cmp.Or(position.TakeProfit, wanted.Target)
	default: // what the broker has stands: a person may have moved it there
		wanted.Stop, wanted.Target = cmp.Or(position.StopLoss, wanted.Stop), cmp.Or(position.TakeProfit, wanted.Target)
	}
	return wanted
}

// requireBracket gives a position levels that the desk must now see to.
func (m *Manager) requireBracket(position *broker.Position, wanted ledger.Bracket) {
	wanted.PendingAtBroker, wanted.SetAt, wanted.PlaceAfter = m.BrokerHoldsStops(position), m.Now(), time.Time{}
	wanted.Trailed = false
	m.SetBracket(position, wanted)
}

// SetBracket records the levels that a position should have.
func (m *Manager) SetBracket(position *broker.Position, wanted ledger.Bracket) {
	wanted.Side = position.Side
	if wanted.Stop == nil && wanted.Target == nil {
		delete(m.State.Brackets, position.PositionID)
		return
	}
	if m.State.Brackets == nil {
		m.State.Brackets = map[string]ledger.Bracket{}
	}
	m.State.Brackets[position.PositionID] = wanted
}

// InForce returns the stop and target that would act now.
func (m *Manager) InForce(position *broker.Position) (stop, target *api.Decimal) {
	if m.BrokerHoldsStops(position) {
		return position.StopLoss, position.TakeProfit
	}
	wanted := m.BracketOf(position)
	return wanted.Stop, wanted.Target
}

// EnsureBrackets makes sure that every position has the exits that were asked for, and reads them back.
func (m *Manager) EnsureBrackets() error {
	for id := range m.State.Brackets {
		if position := m.Position(id); position != nil {
			m.updateBracket(position)
		}
	}
	attached := map[*ledger.Order]api.Decimal{}
	for _, o := range m.Orders {
		if !o.IsEntry() || !o.AwaitsPosition() && o.Status != api.Unknown {
			continue
		}
		switch position := m.FilledInto(o); {
		case o.AwaitsPosition() && position != nil && o.Trades != nil && position.Quantity.Equal(o.HeldBefore) &&
			!m.LagIsOver(o):
			// Cover is counted in units, so it is not enough that there is a position.
		case o.AwaitsPosition() && position != nil:
			m.attachBracket(o, position)
			attached[o] = o.FilledQuantity
		case o.AwaitsPosition() && m.LagIsOver(o):
			m.stopWaitingFor(o)
		case position != nil && o.StopLoss != nil && position.Quantity.GreaterThan(o.HeldBefore) &&
			m.BracketOf(position).Stop == nil:
			m.attachBracket(o, position) // it seems to have filled, and its stop cannot wait for proof
		}
	}
	for _, id := range slices.Sorted(maps.Keys(m.State.Brackets)) {
		if err := m.restoreBracket(id); err != nil || m.AccountErr != nil {
			return err
		}
	}
	for o, quantity := range attached {
		o.InPosition = quantity
		if position := m.FilledInto(o); position != nil {
			o.Protected = new(m.EffectiveStop(position) != nil && position.StopProblem == "")
			if warning := cannotFire + position.StopProblem; position.StopProblem != "" &&
				!slices.Contains(o.Warnings, warning) {
				o.Warnings = append(o.Warnings, warning)
			}
			if o.Status.Final() { // a later fill may open another
				o.PositionID = position.PositionID
			}
		}
	}
	return nil
}

// updateBracket takes in what the broker shows. An entry that was sent before the stop was moved may just have put its
// own, older stop on the position, and the moved one must then be placed again.
func (m *Manager) updateBracket(position *broker.Position) {
	wanted := m.State.Brackets[position.PositionID]
	if wanted.Suspended && position.StopLoss != nil && !api.SamePrice(position.StopLoss, wanted.Stop) {
		wanted = ledger.Bracket{Stop: position.StopLoss, SetAt: m.Now()} // a person has set a new stop at the broker
		m.SetBracket(position, wanted)
	}
	overwrites := func(o *ledger.Order) bool {
		return o.IsEntry() && o.AwaitsPosition() && wanted.SetAt.After(o.SentAt) && m.FilledInto(o) == position
	}
	movedAtBroker := wanted.Moved && wanted.Side == position.Side && m.BrokerHoldsStops(position)
	if movedAtBroker && slices.ContainsFunc(m.Orders, overwrites) {
		wanted.PendingAtBroker = true
		m.SetBracket(position, wanted)
	}
	m.SetBracket(position, m.BracketOf(position))
}

// attachBracket hands a filled entry's exits to its position. A later part of the same fill leaves them as they
// are, and a stop that has been moved since the entry was sent is never loosened.
func (m *Manager) attachBracket(o *ledger.Order, position *broker.Position) {
	m.dropEndedExits(o, position)
	wanted := m.BracketOf(position)
	if wanted.Suspended && o.StopLoss != nil && !o.Suspended {
		wanted = ledger.Bracket{}
	}
	wanted.Moved = wanted.Moved && wanted.SetAt.After(o.SentAt)
	switch {
	case m.ManagedExits(position).Trails() && !wanted.Moved:
		wanted.Stop = risk.Tighter(position.Side, wanted.Stop, o.StopLoss)
		wanted.Target = cmp.Or(o.TakeProfit, wanted.Target)
	case wanted.Moved:
		wanted.Stop = risk.Tighter(position.Side, wanted.Stop, o.StopLoss)
		wanted.Target = cmp.Or(wanted.Target, o.TakeProfit)
	case o.InPosition.IsZero():
		wanted.Stop, wanted.Target = cmp.Or(o.StopLoss, wanted.Stop), cmp.Or(o.TakeProfit, wanted.Target)
	default:
		wanted.Stop, wanted.Target = cmp.Or(wanted.Stop, o.StopLoss), cmp.Or(wanted.Target, o.TakeProfit)
	}
	if cmp.Or(o.StopLoss, o.TakeProfit) != nil {
		m.requireBracket(position, wanted)
	}
	m.attachManaged(o, position)
}

// stopWaitingFor ends the search for a fill's position. If the broker never named it, it may be one that lacks a stop.
func (m *Manager) stopWaitingFor(o *ledger.Order) {
	o.InPosition = o.FilledQuantity
	m.awaitPosition(o)
	bare := m.PositionWhere(func(p *broker.Position) bool {
		return ledger.SameSymbol(p.Symbol, o.Symbol) && p.Side == o.Side.Direction() && m.EffectiveStop(p) == nil
	})
	if bare != nil && o.StopLoss != nil && o.PositionID == "" {
		m.HaltOwn(fmt.Sprintf("order %s filled, but the broker does not say into which position, "+
			"and position %s in %s has no stop", o.OrderID, bare.PositionID, bare.Symbol))
	}
}

// restoreBracket places a position's exits again if the broker lacks them. If a stop
// cannot be had, entries halt.
func (m *Manager) restoreBracket(id string) error {
	position := m.Position(id)
	if position == nil || !m.BrokerHoldsStops(position) || m.confirmBracket(position) || m.isClosing(position) {
		return nil
	}
	wanted := m.BracketOf(position)
	if m.Now().Before(wanted.PlaceAfter) || wanted.Suspended || m.State.History(position.Symbol).Unchecked != "" {
		return nil
	}
	if awaitsTrail(position, wanted) {
		return nil // PlaceTrailedStop sends it, after any exit
	}
	stop, target := m.placeable(position, wanted)
	if api.SamePrice(position.StopLoss, stop) && api.SamePrice(position.TakeProfit, target) {
		return nil
	}
	wanted.PlaceAfter = m.Now().Add(reconcile.RetryAfter)
	m.SetBracket(position, wanted)
	m.AuditOwn("protect", "",
		fmt.Sprintf("placing the stop and target that position %s in %s lacks", id, position.Symbol))
	brokerErr, storeErr := m.SendBracket(*position, stop, target)
	position = m.Position(id)
	if storeErr != nil || m.AccountErr != nil || position == nil || m.confirmBracket(position) {
		return storeErr
	}
	inOldShares := wanted.Rescaled && !api.SamePrice(position.StopLoss, stop)
	if inOldShares || stop != nil && risk.Looser(position.Side, position.StopLoss, m.BracketOf(position).Stop) {
		cause := "the broker accepted it, but does not show it"
		if brokerErr != nil {
			cause = api.AsError(brokerErr).Message
		}
		m.HaltOwn(fmt.Sprintf("position %s in %s lacks its stop at %s, which could not be placed: %s",
			id, position.Symbol, wanted.Stop, cause))
	}
	return nil
}

// placeable leaves out a level that a split has scaled to beyond a price which is still in the old shares.
// The broker would refuse it, or close the position.
func (m *Manager) placeable(position *broker.Position, wanted ledger.Bracket) (stop, target *api.Decimal) {
	stop, target = wanted.Stop, wanted.Target
	if !m.InOldShares(position.Symbol, position.CurrentPrice) {
		return stop, target
	}
	if stop != nil && !position.Side.Gain(*stop, position.CurrentPrice).IsPositive() {
		stop = nil
	}
	if target != nil && !position.Side.Gain(position.CurrentPrice, *target).IsPositive() {
		target = nil
	}
	return stop, target
}

// isClosing reports whether the broker has taken closes for all of a position. At some
// brokers they reserve it, so that no stop can be placed; if they fail, it is placed then.
func (m *Manager) isClosing(position *broker.Position) bool {
	left := position.Quantity
	for _, exit := range m.ExitsOf(position) {
		if (exit.Type == api.Market || exit.PartOf != nil) && exit.Status != api.Unknown {
			left = left.Sub(exit.Outstanding())
		}
	}
	return !left.IsPositive()
}

// confirmBracket reports whether the broker shows all that a position should have,
// and if so notes that nothing is pending.
func (m *Manager) confirmBracket(position *broker.Position) bool {
	wanted := m.BracketOf(position)
	if !api.SamePrice(position.StopLoss, wanted.Stop) || !api.SamePrice(position.TakeProfit, wanted.Target) {
		return false
	}
	wanted.PendingAtBroker, wanted.Rescaled, wanted.PlaceAfter = false, false, time.Time{}
	wanted.Trailed = false
	m.SetBracket(position, wanted)
	return true
}

// NoteStopChange remembers a stop that is taken off, until there is another.
func (m *Manager) NoteStopChange(position *broker.Position, from, to *api.Decimal) {
	switch t := m.State.Positions[position.PositionID]; {
	case t == nil:
	case to != nil:
		t.RemovedStop = nil
	case from != nil:
		t.RemovedStop = from
	}
}

// MoveBracket changes a position's exits, and returns it only once they have been read back.
func (m *Manager) MoveBracket(position broker.Position, old, wanted ledger.Bracket) (*api.PositionChange, error) {
	levels := func(g ledger.Bracket) string {
		level := func(price *api.Decimal) string {
			if price == nil {
				return "none"
			}
			return price.String()
		}
		return fmt.Sprintf("stop %s, target %s", level(g.Stop), level(g.Target))
	}
	m.Audit("", fmt.Sprintf("position %s: from %s to %s", position.PositionID, levels(old), levels(wanted)))
	m.SetBracket(&position, wanted)
	var brokerErr, storeErr error
	if m.BrokerHoldsStops(&position) {
		brokerErr, storeErr = m.SendBracket(position, wanted.Stop, wanted.Target)
		if storeErr != nil || broker.NothingChanged(brokerErr) {
			m.SetBracket(&position, old)
		}
	}
	now := m.Position(position.PositionID)
	var inForce ledger.Bracket
	if now != nil {
		inForce.Stop, inForce.Target = m.InForce(now)
	}
	switch {
	case storeErr != nil:
		return nil, storeErr
	case now != nil && m.AccountErr == nil && levels(inForce) == levels(wanted):
		return &api.PositionChange{AccountHeader: m.Header(), Position: m.Describe(now)}, nil
	case brokerErr == nil && m.AccountErr == nil && now == nil:
		return nil, api.Errorf(api.Conflict, "position %s was closed while the change was being made; see get_events",
			position.PositionID)
	case brokerErr == nil:
		brokerErr = api.Errorf(api.OutcomeUnknown, "the new levels could not be read back")
	}
	failure := m.WriteFailure(brokerErr, "get_positions")
	m.Audit("", failure.Error())
	return nil, failure
}
