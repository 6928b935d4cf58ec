package desk

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/risk"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// closePatience is how long a close waits for its turn at the account, whether or not its caller still does.
const closePatience = 2 * time.Minute

// ClosePosition answers close_position.
func (d *Desk) ClosePosition(ctx context.Context, request *api.CloseRequest) (*api.Order, error) {
	partial := isPartial(request)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closePatience)
	defer cancel()
	return d.submitIdempotent(ctx, api.ClosePosition.Name, request, partial, func(s *session) (*plan, error) {
		if !s.Readable() {
			return s.planUnreadClose(request)
		}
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
		quantity, err := quantityToClose(market.Instrument, position.Quantity, request)
		if err != nil {
			return nil, err
		}
		return s.planClose(*position, &quantity)
	})
}

// planUnreadClose plans a close from what the ledger remembers of a position, as the broker cannot be read.
// Its exit sends nothing until the broker can, and then sizes each order from the position as it is.
func (s *session) planUnreadClose(request *api.CloseRequest) (*plan, error) {
	var named []broker.Position
	for id, t := range s.State.Positions {
		if !t.ClosedByFills() && !t.Overdue && isNamed(request.PositionRef, id, t.Symbol) {
			named = append(named, broker.Position{
				Position: api.Position{PositionID: id, Symbol: t.Symbol, Side: t.Side, Quantity: t.Quantity},
				Class:    t.Class,
			})
		}
	}
	if len(named) != 1 || s.Unavailable != nil || s.ForbidsOrders() || s.Broker.Mode() == api.Paper {
		return nil, s.AccountErr
	}
	position, quantity := named[0], named[0].Quantity
	if isPartial(request) {
		terms, known := s.Terms.Of(position.Symbol)
		if !known {
			return nil, s.AccountErr
		}
		part, err := quantityToClose(terms.Instrument, quantity, request)
		if err != nil || part.GreaterThan(quantity) || !part.Mod(terms.Instrument.Step).IsZero() {
			return nil, cmp.Or(err, s.AccountErr)
		}
		quantity = part
	}
	if quantity.GreaterThan(s.protection.Closable(&position)) { // an earlier close may yet fill
		return nil, s.AccountErr
	}
	p := marketClose(position, quantity)
	p.isExit = true
	return p, nil
}

func isNamed(ref api.PositionRef, positionID, symbol string) bool {
	return (ref.PositionID == "" || ref.PositionID == positionID) &&
		(ref.Symbol == "" || ledger.SameSymbol(ref.Symbol, symbol))
}

func isPartial(request *api.CloseRequest) bool {
	return cmp.Or(request.Quantity, request.Lots) != nil || request.Percent != nil && *request.Percent < 100
}

// quantityToClose is the size of a partial close, in units. A percentage is rounded down to the step.
func quantityToClose(instrument api.Instrument, held api.Decimal, request *api.CloseRequest) (api.Decimal, error) {
	if request.Percent == nil {
		return risk.Units(instrument, request.Quantity, request.Lots)
	}
	share := sizing.PercentOf(held, decimal.NewFromFloat(*request.Percent))
	quantity := sizing.Quantity(share, decimal.NewFromInt(1), instrument.Step)
	if !quantity.IsPositive() || quantity.LessThan(instrument.MinQuantity) {
		return quantity, api.Errorf(api.InvalidArgument, "%v%% of %s %s is less than the smallest order",
			*request.Percent, held, instrument.Symbol).At("percent")
	}
	return quantity, nil
}

// namedPosition finds the one position that a caller means.
func (s *session) namedPosition(ref api.PositionRef) (*broker.Position, error) {
	if s.AccountErr != nil {
		return nil, s.AccountErr
	}
	var ids []string
	for _, position := range s.Snapshot.Positions {
		if isNamed(ref, position.PositionID, position.Symbol) {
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
	for _, o := range s.ExitsOf(&position) {
		if o.PartOf != nil && o.ExitReason == "" && isRestingLimit(o) { // this close will take its place
			free = free.Add(o.Remaining())
		}
	}
	free = decimal.Min(free, position.Quantity)
	quantity = cmp.Or(quantity, &free)
	switch {
	case quantity.GreaterThan(position.Quantity):
		return nil, api.Errorf(api.InvalidArgument, "the position holds only %s %s, so %s cannot be closed; "+
			"leave quantity out to close it all", position.Quantity, position.Symbol, quantity).At("quantity")
	case quantity.GreaterThan(free) || !free.IsPositive():
		return nil, api.Errorf(api.Conflict, "an earlier close of this position is still working or unknown, "+
			"and leaves %s %s; see get_orders", free, position.Symbol)
	}
	p := marketClose(position, *quantity)
	if !s.accountFor(p.Order).RemovesHedge(p.Order) {
		p.isExit = !s.ForbidsOrders()
		return p, nil
	}
	if err := s.enforcePostponedLosses(); err != nil {
		return nil, err
	}
	market, err := s.Quote(position.Symbol) // the limits need its price
	p.Market = risk.Market(market)
	return p, err
}

// marketClose is a market order for some of a position. It needs no price.
func marketClose(position broker.Position, quantity api.Decimal) *plan {
	instrument := api.Instrument{Symbol: position.Symbol, AssetClass: position.Class, Option: position.Option}
	return &plan{isClose: true, position: position, Order: &risk.Order{
		Closes: position.PositionID, Market: risk.Market{Instrument: instrument},
		OrderParams: api.OrderParams{
			Symbol: position.Symbol, Side: position.Side.Closing(), Type: api.Market, Quantity: quantity, TIF: api.GTC,
		},
	}}
}

// closeForCaller starts a caller's exit. It replaces any earlier one that is failing, so a retry cannot close twice.
func (s *session) closeForCaller(p *plan, clientOrderID, fingerprint string) (*api.Order, error) {
	position := p.position
	err := s.stopExits(p.Closes, "a later close has replaced it", func(first *ledger.Order) bool {
		return !first.Exit.Fired() && (first.Exit.Problem != "" || first.Exit.UseLimit || first.Repeatable)
	})
	if err != nil {
		return nil, err
	}
	first, err := s.startExit(exitRequest{
		position: position, quantity: p.Quantity, clientOrderID: clientOrderID, fingerprint: fingerprint,
		flattens: p.flattens,
		keep:     decimal.Max(s.protection.Closable(&position).Sub(p.Quantity), decimal.Zero),
	})
	if err != nil {
		return nil, err
	}
	if first.HasSummary() {
		s.AuditOrder(first.Shown())
	}
	return s.outcomeOf(first, "")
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
