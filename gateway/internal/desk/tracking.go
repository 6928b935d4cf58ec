package desk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// A broker's list of positions can omit one that is still open. So a position is taken to have ended only when
// fills add up to its size. Until then it is missing: its exits are kept, and apply again when it is listed.

// trackedPosition is a position as it was last listed. Its JSON is a stored format.
type trackedPosition struct {
	Symbol     string         `json:"symbol"`
	Underlying string         `json:"underlying,omitempty"`
	Class      api.AssetClass `json:"class,omitempty"`
	Side       api.Direction  `json:"side"`
	Quantity   api.Decimal    `json:"quantity"`
	// LeftByFills and LeftByOrders are how much the broker's fills, and the reports of our own closes, leave open.
	LeftByFills  api.Decimal `json:"leftByFills"`
	LeftByOrders api.Decimal `json:"leftByOrders"`
	// ChangedAt is when any of those quantities last changed.
	ChangedAt    time.Time `json:"changedAt"`
	MissingSince time.Time `json:"missingSince,omitzero"`
	// Overdue is set once it has been missing for longer than positionLag.
	Overdue bool `json:"overdue,omitempty"`
	// Reopened is how much has been opened the same way while it was missing.
	Reopened api.Decimal `json:"reopened,omitzero"`
	// NeverListed marks an entry's fill whose position the broker has not shown at all.
	NeverListed bool `json:"neverListed,omitempty"`
	// RemovedStop is the stop that a caller took off, until there is another.
	RemovedStop *api.Decimal `json:"removedStop,omitempty"`
}

func (t *trackedPosition) closedByFills() bool {
	return !t.LeftByFills.IsPositive() || !t.LeftByOrders.IsPositive()
}

// countFill applies a fill to the positions that it may belong to. r is its order, or nil.
func (s *session) countFill(fill broker.Fill, r *record) {
	for id, t := range s.state.Positions {
		unnamed := fill.PositionID == "" || !s.Broker.Capabilities(t.Class).Hedging
		if id != fill.PositionID && (!unnamed || !sameSymbol(t.Symbol, fill.Symbol)) {
			continue
		}
		opensHedge := r != nil && r.isEntry() && s.Broker.Capabilities(t.Class).Hedging
		switch {
		case fill.Side.Direction() != t.Side && !opensHedge:
			t.LeftByFills = t.LeftByFills.Sub(fill.Quantity)
		case fill.Side.Direction() != t.Side:
		case !t.MissingSince.IsZero() && fill.Time.After(t.MissingSince):
			t.Reopened = t.Reopened.Add(fill.Quantity)
		case !t.LeftByFills.IsPositive(): // closed and opened again between two reads
			t.LeftByFills, t.LeftByOrders = fill.Quantity, fill.Quantity
		}
		t.ChangedAt = s.now()
	}
}

// countClose applies what one of our own closes has filled.
func (s *session) countClose(positionID string, quantity api.Decimal) {
	if t := s.state.Positions[positionID]; t != nil {
		t.LeftByOrders = t.LeftByOrders.Sub(quantity)
		t.ChangedAt = s.now()
	}
}

// trackPositions compares the broker's list with what is known of each position.
func (s *session) trackPositions() error {
	for _, id := range slices.Sorted(maps.Keys(s.state.Positions)) {
		t := s.state.Positions[id]
		switch listed := s.listedAs(id, t); {
		case listed != nil && !t.MissingSince.IsZero():
			s.noteReturned(id, t, listed)
		case listed != nil:
		case t.closedByFills() || s.isReversed(id, t) || s.Broker.Mode() == api.Paper:
			s.forgetPosition(id)
		default:
			s.noteMissing(id, t)
		}
	}
	for i := range s.book.Positions {
		s.noteListed(&s.book.Positions[i])
	}
	maps.DeleteFunc(s.state.Guards, func(id string, _ guard) bool { return s.state.Positions[id] == nil })
	return nil
}

// listedAs returns the listed position that continues a tracked one, or nil. Where an account nets, its id may change.
func (s *session) listedAs(id string, t *trackedPosition) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool {
		renamed := !t.MissingSince.IsZero() && sameSymbol(p.Symbol, t.Symbol) && !s.Broker.Capabilities(p.Class).Hedging
		return p.Side == t.Side && (p.PositionID == id || renamed)
	})
}

// isReversed reports whether the broker shows the opposite position in its place.
func (s *session) isReversed(id string, t *trackedPosition) bool {
	return s.position(id) != nil || s.netted(t.Symbol, t.Side.Closing().Direction()) != nil
}

func (s *session) forgetPosition(id string) {
	delete(s.state.Positions, id)
	delete(s.state.Guards, id)
}

func (s *session) noteListed(p *broker.Position) {
	t := s.state.Positions[p.PositionID]
	if t == nil {
		t = &trackedPosition{Symbol: p.Symbol, Class: p.Class, Side: p.Side}
		if p.Option != nil {
			t.Underlying = p.Option.Underlying
		}
		s.setTracked(p.PositionID, t)
	}
	switch {
	case p.Quantity.GreaterThan(t.Quantity):
		t.LeftByFills, t.LeftByOrders = decimal.Max(t.LeftByFills, p.Quantity), decimal.Max(t.LeftByOrders, p.Quantity)
		t.Quantity, t.ChangedAt = p.Quantity, s.now()
	case p.Quantity.LessThan(t.Quantity):
		t.Quantity, t.ChangedAt = p.Quantity, s.now()
	case s.unbooked == nil && s.now().Sub(t.ChangedAt) > positionLag:
		// Every fill has arrived by now, so a difference is a fee in kind or the like.
		t.LeftByFills, t.LeftByOrders = p.Quantity, p.Quantity
	}
}

func (s *session) setTracked(id string, t *trackedPosition) {
	if s.state.Positions == nil {
		s.state.Positions = map[string]*trackedPosition{}
	}
	s.state.Positions[id] = t
}

// noteReturned gives a missing position its exits back, unless later fills account for all that is now listed.
func (s *session) noteReturned(id string, t *trackedPosition, listed *broker.Position) {
	wanted, guarded := s.state.Guards[id]
	s.forgetPosition(id)
	if t.closedByFills() && listed.PositionID != id || !t.Reopened.LessThan(listed.Quantity) {
		return
	}
	s.noteOwn("position", "", fmt.Sprintf("position %s in %s is listed again", listed.PositionID, listed.Symbol))
	if _, hasOwn := s.state.Guards[listed.PositionID]; guarded && !hasOwn {
		wanted.Owed = wanted.Owed && s.brokerHoldsStops(listed)
		s.setGuard(listed, wanted)
	}
}

// noteMissing keeps a position that the broker does not list and no fill has closed.
func (s *session) noteMissing(id string, t *trackedPosition) {
	switch missingFor := s.now().Sub(t.MissingSince); {
	case t.MissingSince.IsZero():
		t.MissingSince = s.now()
		s.noteOwn("position", "", missingText(id, t))
	case missingFor > broker.FillHistory:
		s.noteOwn("position", "", fmt.Sprintf("position %s in %s has been missing for 40 days, and is forgotten", id, t.Symbol))
		s.forgetPosition(id)
	case missingFor > positionLag && !t.Overdue:
		s.noteOverdue(id, t)
	}
}

// noteOverdue moves a missing position's stop orders into its own stop. Left at the broker, they could open a position.
func (s *session) noteOverdue(id string, t *trackedPosition) {
	t.Overdue = true
	absent := &broker.Position{Position: api.Position{PositionID: id, Side: t.Side}, Class: t.Class}
	wanted := s.guardOf(absent)
	for _, exit := range s.exitsOf(absent) {
		wanted.Stop = risk.Tighter(t.Side, wanted.Stop, risk.ProtectiveStop(exit.Terms))
	}
	s.setGuard(absent, wanted)
	switch {
	case wanted.Stop == nil && wanted.Target == nil:
		s.forgetPosition(id)
	case wanted.Stop != nil && !s.brokerHoldsStops(absent):
		s.haltOwn(missingText(id, t))
	}
}

// awaitPosition keeps the exits of an entry that has filled but whose position has not appeared.
func (s *session) awaitPosition(r *record) {
	id, side := cmp.Or(r.PositionID, r.OrderID), r.Side.Direction()
	if !risk.HasBracket(r.Terms) || s.state.Positions[id] != nil || s.Broker.Mode() == api.Paper {
		return
	}
	s.setTracked(id, &trackedPosition{
		Symbol: r.Symbol, Side: side, Quantity: r.FilledQuantity, LeftByFills: r.FilledQuantity, LeftByOrders: r.FilledQuantity,
		ChangedAt: s.now(), MissingSince: s.now(), Overdue: true, NeverListed: true,
	})
	absent := &broker.Position{Position: api.Position{PositionID: id, Side: side}}
	s.setGuard(absent, guard{Stop: r.StopLoss, Target: r.TakeProfit, Owed: true, SetAt: s.now()})
}

func missingText(id string, t *trackedPosition) string {
	return fmt.Sprintf("the broker no longer lists position %s in %s, but no fill has closed it; "+
		"its stop and target are kept, and apply again when it is listed", id, t.Symbol)
}

func (t *trackedPosition) mayStillBeOpen() bool { return !t.MissingSince.IsZero() && !t.Overdue }

// mayStillBeOpen reports whether a position that the test picks has been missing for less than positionLag.
func (s *session) mayStillBeOpen(picks func(id string, t *trackedPosition) bool) bool {
	for id, t := range s.state.Positions {
		if t.mayStillBeOpen() && picks(id, t) {
			return true
		}
	}
	return false
}

func (s *session) isMissing(positionID string) bool {
	return s.mayStillBeOpen(func(id string, _ *trackedPosition) bool { return id == positionID })
}

func (s *session) isMissingIn(symbol string) bool {
	return s.mayStillBeOpen(func(_ string, t *trackedPosition) bool { return sameSymbol(t.Symbol, symbol) })
}

// mayProtectOmitted reports whether a working order may be the stop or target of a position that this read omits.
func (s *session) mayProtectOmitted(order broker.Order) bool {
	for id, t := range s.state.Positions {
		omitted := s.position(id) == nil && !t.closedByFills() && !t.Overdue
		if omitted && sameSymbol(t.Symbol, order.Symbol) && t.Side != order.Side.Direction() {
			return true
		}
	}
	return false
}

func (s *session) missingWarnings() (warnings []string) {
	for _, id := range slices.Sorted(maps.Keys(s.state.Positions)) {
		if t := s.state.Positions[id]; !t.MissingSince.IsZero() && !t.NeverListed {
			warnings = append(warnings, missingText(id, t)+". If it has really ended, call modify_position with removeStop")
		}
	}
	return warnings
}

// forgetMissing drops the exits of a missing position at a caller's request, and reports whether there was one.
func (s *session) forgetMissing(ref api.PositionRef) (forgotten api.Position, found bool) {
	for id, t := range s.state.Positions {
		named := (ref.PositionID == "" || ref.PositionID == id) && (ref.Symbol == "" || sameSymbol(ref.Symbol, t.Symbol))
		if named && t.Overdue {
			s.note("", fmt.Sprintf("forgetting the missing position %s in %s", id, t.Symbol))
			s.forgetPosition(id)
			return api.Position{PositionID: id, Symbol: t.Symbol, Side: t.Side}, true
		}
	}
	return forgotten, false
}
