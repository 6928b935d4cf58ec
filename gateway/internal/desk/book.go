package desk

import (
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// position returns the open position with that id, or nil.
func (s *session) position(id string) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool { return p.PositionID == id })
}

func (s *session) positionWhere(matches func(*broker.Position) bool) *broker.Position {
	for i := range s.book.Positions {
		if matches(&s.book.Positions[i]) {
			return &s.book.Positions[i]
		}
	}
	return nil
}

// opposite returns the position that an order would reduce, on an account that nets.
func (s *session) opposite(symbol string, side api.Side) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool {
		return sameSymbol(p.Symbol, symbol) && p.Side != side.Direction() && !s.Broker.Capabilities(p.Class).Hedging
	})
}

// netted returns the position that is held that way in a symbol, on an account that nets.
func (s *session) netted(symbol string, held api.Direction) *broker.Position {
	return s.opposite(symbol, held.Closing())
}

func sameSymbol(a, b string) bool { return strings.EqualFold(a, b) }

// closedBy returns the position that an exit reduces, or nil if it has ended.
// Some brokers reuse a position's id when it is reopened the other way.
func (s *session) closedBy(exit *record) *broker.Position {
	return s.positionWhere(func(p *broker.Position) bool { return p.PositionID == exit.Closes && p.Side != exit.Side.Direction() })
}

// exitsOf returns a position's working and unknown closes, and those whose fill it does not show yet.
func (s *session) exitsOf(position *broker.Position) (exits []*record) {
	for _, r := range s.records {
		if (r.working() || r.unseen()) && r.Fired == "" && r.Closes == position.PositionID && position.Side != r.Side.Direction() {
			exits = append(exits, r)
		}
	}
	return exits
}
