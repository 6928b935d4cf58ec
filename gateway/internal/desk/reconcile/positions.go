package reconcile

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// PositionLag is how long after a fill its position may take to appear. Past it, the position is taken to have ended.
const PositionLag = time.Minute

// Position returns the open position with that id, or nil.
func (a *Account) Position(id string) *broker.Position {
	return a.PositionWhere(func(p *broker.Position) bool { return p.PositionID == id })
}

// PositionWhere returns the first open position that matches, or nil.
func (a *Account) PositionWhere(matches func(*broker.Position) bool) *broker.Position {
	for i := range a.Snapshot.Positions {
		if matches(&a.Snapshot.Positions[i]) {
			return &a.Snapshot.Positions[i]
		}
	}
	return nil
}

// Opposite returns the position that an order would reduce, on an account that nets.
func (a *Account) Opposite(symbol string, side api.Side) *broker.Position {
	return a.PositionWhere(func(p *broker.Position) bool {
		return ledger.SameSymbol(p.Symbol, symbol) && p.Side != side.Direction() &&
			!a.Broker.Capabilities(p.Class).Hedging
	})
}

// Netted returns the position that is held that way in a symbol, on an account that nets.
func (a *Account) Netted(symbol string, held api.Direction) *broker.Position {
	return a.Opposite(symbol, held.Closing())
}

// ClosedBy returns the position that an exit reduces, or nil if it has ended.
// Some brokers reuse a position's id when it is reopened the other way.
func (a *Account) ClosedBy(exit *ledger.Order) *broker.Position {
	return a.PositionWhere(func(p *broker.Position) bool {
		return p.PositionID == exit.Closes && p.Side != exit.Side.Direction()
	})
}

// ExitsOf returns a position's working and unknown closes, and those whose fill it does not show yet.
func (a *Account) ExitsOf(position *broker.Position) (exits []*ledger.Order) {
	for _, o := range a.Orders {
		if (o.Working() || o.AwaitsPosition()) && o.FiredAs == "" && !o.Repeatable &&
			o.Closes == position.PositionID && position.Side != o.Side.Direction() {
			exits = append(exits, o)
		}
	}
	return exits
}

// FilledInto returns the position that an entry's fill is now part of, or nil.
func (a *Account) FilledInto(o *ledger.Order) *broker.Position {
	return a.PositionWhere(func(p *broker.Position) bool {
		nets := o.PositionID == "" && ledger.SameSymbol(p.Symbol, o.Symbol) && !a.Broker.Capabilities(p.Class).Hedging
		return p.Side == o.Side.Direction() && (p.PositionID == o.PositionID || nets)
	})
}

// SignedQuantity is the position in an option, below 0 for a short.
func (a *Account) SignedQuantity(symbol string) api.Decimal {
	position := a.PositionWhere(func(held *broker.Position) bool { return ledger.SameSymbol(held.Symbol, symbol) })
	if position == nil {
		return decimal.Zero
	}
	return position.Side.Gain(decimal.Zero, position.Quantity)
}

// LegsClosing returns the orders at the broker of which one leg reduces the position.
func (a *Account) LegsClosing(position *broker.Position) (closing []*ledger.Order) {
	for _, o := range a.Orders {
		if o.Legs != nil && !o.Unsent && o.Reduction(position).IsPositive() {
			closing = append(closing, o)
		}
	}
	return closing
}

// LagIsOver reports whether the positions must by now show an order's fill. The paper broker's always do.
func (a *Account) LagIsOver(o *ledger.Order) bool {
	return a.Broker.Mode() == api.Paper || a.Now().Sub(o.FilledAt) > PositionLag
}

// Holder says who watches. The paper broker is a part of the gateway.
func (a *Account) Holder(brokerHolds bool) api.Holder {
	if brokerHolds && a.Broker.Mode() != api.Paper {
		return api.HeldByBroker
	}
	return api.HeldByGateway
}

// BrokerHoldsStops reports whether the broker, and not the gateway, holds the position's stop and target.
func (a *Account) BrokerHoldsStops(position *broker.Position) bool {
	return a.Broker.Capabilities(position.Class).Stops
}
