package desk

import (
	"cmp"
	"context"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/risk"
)

// ClosePosition answers close_position.
func (d *Desk) ClosePosition(ctx context.Context, request *api.CloseRequest) (*api.Order, error) {
	partial := cmp.Or(request.Quantity, request.Lots) != nil
	return d.submitIdempotent(ctx, api.ClosePosition.Name, request, partial, func(s *session) (*plan, error) {
		position, err := s.namedPosition(request.PositionRef)
		if err != nil {
			return nil, err
		}
		if !partial { // needs no price, so a feed that is down cannot stop it
			return s.planClose(*position, nil)
		}
		market, err := s.Quote(position.Symbol)
		if err != nil {
			return nil, err
		}
		quantity, err := risk.Units(market.Instrument, request.Quantity, request.Lots)
		if err != nil {
			return nil, err
		}
		return s.planClose(*position, &quantity)
	})
}

// namedPosition finds the one position that a caller means.
func (s *session) namedPosition(ref api.PositionRef) (*broker.Position, error) {
	if s.AccountErr != nil {
		return nil, s.AccountErr
	}
	var ids []string
	for _, position := range s.Snapshot.Positions {
		if (ref.PositionID == "" || ref.PositionID == position.PositionID) &&
			(ref.Symbol == "" || ledger.SameSymbol(ref.Symbol, position.Symbol)) {
			ids = append(ids, position.PositionID)
		}
	}
	switch len(ids) {
	case 0:
		return nil, api.Errorf(api.NotFound, "account %s has no open position %q; get_positions lists them",
			s.Key, strings.TrimSpace(ref.PositionID+" "+ref.Symbol))
	case 1:
		return s.Position(ids[0]), nil
	}
	return nil, api.Errorf(api.InvalidArgument, "there are several positions in %s; give one positionID of %s",
		ref.Symbol, strings.Join(ids, ", ")).At("positionID")
}

// planClose plans a market exit of that quantity, or of all that is not already being closed.
// It changes nothing.
func (s *session) planClose(position broker.Position, quantity *api.Decimal) (*plan, error) {
	free := s.protection.Closable(&position)
	quantity = cmp.Or(quantity, &free)
	switch {
	case quantity.GreaterThan(position.Quantity):
		return nil, api.Errorf(api.InvalidArgument, "the position holds only %s %s, so %s cannot be closed; "+
			"leave quantity out to close it all", position.Quantity, position.Symbol, quantity).At("quantity")
	case quantity.GreaterThan(free) || !free.IsPositive():
		return nil, api.Errorf(api.Conflict, "an earlier close of this position is still working or unknown, "+
			"and leaves %s %s; see get_orders", free, position.Symbol)
	}
	instrument := api.Instrument{Symbol: position.Symbol, AssetClass: position.Class, Option: position.Option}
	p := &plan{isClose: true, Order: &risk.Order{
		Closes: position.PositionID, Market: risk.Market{Instrument: instrument},
		Triggered: s.Request.Caller.Surface == api.Desk,
		OrderParams: api.OrderParams{
			Symbol: position.Symbol, Side: position.Side.Closing(), Type: api.Market, Quantity: *quantity, TIF: api.GTC,
		},
	}}
	if p.Triggered || !s.accountFor(p.Order).RemovesHedge(p.Order) {
		return p, nil
	}
	market, err := s.Quote(position.Symbol) // the limits need its price
	p.Market = risk.Market(market)
	return p, err
}

// reduceRestingExitsFor shrinks resting exits for a close that is about to be sent. None is given up
// for a close that the limits will refuse, or that must wait for approval.
func (s *session) reduceRestingExitsFor(p *plan) error {
	if !p.isClose || s.Broker.Capabilities(p.Instrument.AssetClass).ReduceOnly {
		return nil
	}
	result := s.check(p)
	if len(result.Violations) > 0 || result.NeedsApproval {
		return nil
	}
	for _, part := range p.Parts() {
		position := s.Position(part.Closes)
		if position == nil {
			return api.Errorf(api.Conflict, "the position in %s has just been closed; check get_positions", part.Symbol)
		}
		if err := s.protection.ReduceRestingExits(*position, part.Quantity); err != nil {
			return err
		}
	}
	return nil
}
