package protection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/risk"
)

// A broker's list of positions can omit one that is still open. So a position is taken to have ended only when
// fills add up to its size. Until then it is missing: its exits are kept, and apply again when it is listed.

// TrackPositions compares the broker's list with what is known of each position.
func (m *Manager) TrackPositions() error {
	for _, id := range slices.Sorted(maps.Keys(m.State.Positions)) {
		t := m.State.Positions[id]
		switch listed := m.listedAs(id, t); {
		case listed != nil && !t.MissingSince.IsZero():
			m.noteReturned(id, t, listed)
		case listed != nil:
		case t.ClosedByFills() || m.isReversed(id, t) || m.Broker.Mode() == api.Paper:
			m.forgetPosition(id)
			if m.Broker.Mode() != api.Paper { // a paper position's fills always add up
				m.AddNote(t.Symbol, id, ledger.Note{Ended: true})
			}
		default:
			m.noteMissing(id, t)
		}
	}
	for i := range m.Snapshot.Positions {
		m.noteListed(&m.Snapshot.Positions[i])
	}
	maps.DeleteFunc(m.State.Brackets, func(id string, _ ledger.Bracket) bool { return m.State.Positions[id] == nil })
	return nil
}

// listedAs returns the listed position that continues a tracked one, or nil. Where an account nets, its id may change.
func (m *Manager) listedAs(id string, t *ledger.TrackedPosition) *broker.Position {
	return m.PositionWhere(func(p *broker.Position) bool {
		renamed := !t.MissingSince.IsZero() && ledger.SameSymbol(p.Symbol, t.Symbol) &&
			!m.Broker.Capabilities(p.Class).Hedging
		return p.Side == t.Side && (p.PositionID == id || renamed)
	})
}

// isReversed reports whether the broker shows the opposite position in its place.
func (m *Manager) isReversed(id string, t *ledger.TrackedPosition) bool {
	return m.Position(id) != nil || m.Netted(t.Symbol, t.Side.Closing().Direction()) != nil
}

func (m *Manager) forgetPosition(id string) {
	delete(m.State.Positions, id)
	delete(m.State.Brackets, id)
}

func (m *Manager) noteListed(p *broker.Position) {
	t := m.State.Positions[p.PositionID]
	if t == nil {
		t = &ledger.TrackedPosition{Symbol: p.Symbol, Class: p.Class, Side: p.Side}
		t.Basis = ledger.Basis{Quantity: p.Quantity, AveragePrice: p.AveragePrice}
		if p.Option != nil {
			t.Underlying = p.Option.Underlying
		}
		m.setTracked(p.PositionID, t)
	}
	switch {
	case p.Quantity.GreaterThan(t.Quantity):
		t.LeftByFills, t.LeftByOrders = decimal.Max(t.LeftByFills, p.Quantity), decimal.Max(t.LeftByOrders, p.Quantity)
		t.Quantity, t.ChangedAt = p.Quantity, m.Now()
	case p.Quantity.LessThan(t.Quantity):
		t.Quantity, t.ChangedAt = p.Quantity, m.Now()
	case m.FillsErr == nil && m.Now().Sub(t.ChangedAt) > reconcile.PositionLag:
		// Every fill has arrived by now, so a difference is a fee in kind or the like.
		t.LeftByFills, t.LeftByOrders = p.Quantity, p.Quantity
	}
}

func (m *Manager) setTracked(id string, t *ledger.TrackedPosition) {
	if m.State.Positions == nil {
		m.State.Positions = map[string]*ledger.TrackedPosition{}
	}
	m.State.Positions[id] = t
}

// noteReturned gives a missing position its exits back, unless later fills account for all that is now listed.
func (m *Manager) noteReturned(id string, t *ledger.TrackedPosition, listed *broker.Position) {
	wanted, guarded := m.State.Brackets[id]
	m.forgetPosition(id)
	if t.ClosedByFills() && listed.PositionID != id || !t.Reopened.LessThan(listed.Quantity) {
		return
	}
	m.AuditOwn("position", "", fmt.Sprintf("position %s in %s is listed again", listed.PositionID, listed.Symbol))
	m.noteListed(listed)
	m.State.Positions[listed.PositionID].Protected = t.Protected
	m.State.Positions[listed.PositionID].Managed = t.Managed
	m.State.Positions[listed.PositionID].PlansTaken = t.PlansTaken
	if _, hasOwn := m.State.Brackets[listed.PositionID]; guarded && !hasOwn {
		wanted.PendingAtBroker = wanted.PendingAtBroker && m.BrokerHoldsStops(listed)
		m.SetBracket(listed, wanted)
	}
}

// noteMissing keeps a position that the broker does not list and no fill has closed.
func (m *Manager) noteMissing(id string, t *ledger.TrackedPosition) {
	switch missingFor := m.Now().Sub(t.MissingSince); {
	case t.MissingSince.IsZero():
		t.MissingSince = m.Now()
		m.AuditOwn("position", "", missingText(id, t))
	case missingFor > broker.FillHistory:
		m.AuditOwn("position", "",
			fmt.Sprintf("position %s in %s has been missing for 40 days, and is no longer tracked", id, t.Symbol))
		m.forgetPosition(id)
	case missingFor > reconcile.PositionLag && !t.Overdue:
		m.noteOverdue(id, t)
	}
}

// noteOverdue moves a missing position's stop orders into its own stop. Left at the broker, they could open a position.
func (m *Manager) noteOverdue(id string, t *ledger.TrackedPosition) {
	t.Overdue = true
	absent := &broker.Position{Position: api.Position{PositionID: id, Side: t.Side}, Class: t.Class}
	wanted := m.BracketOf(absent)
	for _, exit := range m.ExitsOf(absent) {
		wanted.Stop = risk.Tighter(t.Side, wanted.Stop, risk.ProtectiveStop(exit.OrderParams()))
	}
	m.SetBracket(absent, wanted)
	switch {
	case wanted.Stop == nil && wanted.Target == nil:
		m.forgetPosition(id)
	case wanted.Stop != nil && !m.BrokerHoldsStops(absent):
		m.HaltOwn(missingText(id, t))
	}
}

// awaitPosition keeps the exits of an entry that has filled but whose position has not appeared.
func (m *Manager) awaitPosition(o *ledger.Order) {
	id, side := cmp.Or(o.PositionID, o.OrderID), o.Side.Direction()
	if !risk.HasBracket(o.OrderParams()) || m.State.Positions[id] != nil || m.Broker.Mode() == api.Paper {
		return
	}
	m.setTracked(id, &ledger.TrackedPosition{
		Symbol: o.Symbol, Side: side, Quantity: o.FilledQuantity,
		LeftByFills: o.FilledQuantity, LeftByOrders: o.FilledQuantity,
		ChangedAt: m.Now(), MissingSince: m.Now(), Overdue: true, NeverListed: true,
	})
	absent := &broker.Position{Position: api.Position{PositionID: id, Side: side}}
	m.SetBracket(absent, ledger.Bracket{Stop: o.StopLoss, Target: o.TakeProfit, PendingAtBroker: true, SetAt: m.Now()})
}

func missingText(id string, t *ledger.TrackedPosition) string {
	return fmt.Sprintf("the broker no longer lists position %s in %s, but no fill has closed it; "+
		"its stop and target are kept, and apply again when it is listed", id, t.Symbol)
}

// mayStillBeOpen reports whether a position that the test picks has been missing for less than positionLag.
func (m *Manager) mayStillBeOpen(picks func(id string, t *ledger.TrackedPosition) bool) bool {
	for id, t := range m.State.Positions {
		if t.MayStillBeOpen() && picks(id, t) {
			return true
		}
	}
	return false
}

func (m *Manager) isMissing(positionID string) bool {
	return m.mayStillBeOpen(func(id string, _ *ledger.TrackedPosition) bool { return id == positionID })
}

func (m *Manager) isMissingIn(symbol string) bool {
	return m.mayStillBeOpen(func(_ string, t *ledger.TrackedPosition) bool {
		return ledger.SameSymbol(t.Symbol, symbol)
	})
}

// MissingWarnings has a sentence for each missing position.
func (m *Manager) MissingWarnings() (warnings []string) {
	for _, id := range slices.Sorted(maps.Keys(m.State.Positions)) {
		if t := m.State.Positions[id]; !t.MissingSince.IsZero() && !t.NeverListed {
			warnings = append(warnings, missingText(id, t)+
				". If it has really ended, call modify_position with removeStop")
		}
	}
	return warnings
}

// ForgetMissing drops the exits of a missing position at a caller's request, and reports whether there was one.
func (m *Manager) ForgetMissing(ref api.PositionRef) (forgotten api.Position, found bool) {
	for id, t := range m.State.Positions {
		named := (ref.PositionID == "" || ref.PositionID == id) &&
			(ref.Symbol == "" || ledger.SameSymbol(ref.Symbol, t.Symbol))
		if named && t.Overdue {
			m.Audit("", fmt.Sprintf("forgetting the missing position %s in %s", id, t.Symbol))
			m.forgetPosition(id)
			return api.Position{PositionID: id, Symbol: t.Symbol, Side: t.Side}, true
		}
	}
	return forgotten, false
}
