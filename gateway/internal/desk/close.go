package desk

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// ClosePosition answers close_position.
func (d *Desk) ClosePosition(ctx context.Context, request *api.CloseRequest) (*api.Order, error) {
	partial := cmp.Or(request.Quantity, request.Lots) != nil
	return d.once(ctx, api.ClosePosition.Name, request, partial, func(s *session) (*plan, error) {
		position, err := s.named(request.PositionRef)
		if err != nil {
			return nil, err
		}
		if !partial { // needs no price, so a feed that is down cannot stop it
			return s.planClose(*position, nil)
		}
		market, err := s.marketFor(position.Symbol)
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

// named finds the one position that a caller means.
func (s *session) named(ref api.PositionRef) (*broker.Position, error) {
	if s.unread != nil {
		return nil, s.unread
	}
	var ids []string
	for _, position := range s.book.Positions {
		if (ref.PositionID == "" || ref.PositionID == position.PositionID) && (ref.Symbol == "" || sameSymbol(ref.Symbol, position.Symbol)) {
			ids = append(ids, position.PositionID)
		}
	}
	switch len(ids) {
	case 0:
		return nil, api.Errorf(api.NotFound, "account %s has no open position %q; get_positions lists them", s.Key, strings.TrimSpace(ref.PositionID+" "+ref.Symbol))
	case 1:
		return s.position(ids[0]), nil
	}
	return nil, api.Errorf(api.InvalidArgument, "there are several positions in %s; give one positionID of %s", ref.Symbol, strings.Join(ids, ", ")).At("positionID")
}

// inFlight reports whether an exit may fill at any moment, whatever the price, or has ended and is yet to show.
func (r *record) inFlight() bool {
	return r.Status == api.Unknown || r.Type == api.Market || r.Status.Final()
}

// closable is how much of a position no close in flight has taken.
func (s *session) closable(position *broker.Position) api.Decimal {
	free := position.Quantity
	for _, exit := range append(s.exitsOf(position), s.legsClosing(position)...) {
		if exit.inFlight() {
			free = free.Sub(exit.takesFrom(position))
		}
	}
	return decimal.Max(free, decimal.Zero)
}

// planClose plans a market exit of that quantity, or of all that is not already being closed.
// It changes nothing.
func (s *session) planClose(position broker.Position, quantity *api.Decimal) (*plan, error) {
	free := s.closable(&position)
	quantity = cmp.Or(quantity, &free)
	switch {
	case quantity.GreaterThan(position.Quantity):
		return nil, api.Errorf(api.InvalidArgument, "the position holds only %s %s, so %s cannot be closed; leave quantity out to close it all", position.Quantity, position.Symbol, quantity).At("quantity")
	case quantity.GreaterThan(free) || !free.IsPositive():
		return nil, api.Errorf(api.Conflict, "an earlier close of this position is still working or unknown, and leaves %s %s; see get_orders", free, position.Symbol)
	}
	instrument := api.Instrument{Symbol: position.Symbol, AssetClass: position.Class, Option: position.Option}
	p := &plan{isClose: true, Order: &risk.Order{
		Closes: position.PositionID, Market: risk.Market{Instrument: instrument},
		Triggered: s.request.caller.Surface == api.Desk,
		Terms: api.Terms{
			Symbol: position.Symbol, Side: position.Side.Closing(), Type: api.Market, Quantity: *quantity, TIF: api.GTC,
		},
	}}
	if p.Triggered || !s.accountFor(p.Order).RemovesHedge(p.Order) {
		return p, nil
	}
	market, err := s.marketFor(position.Symbol) // the limits need its price
	p.Market = risk.Market(market)
	return p, err
}

// makeWayFor shrinks resting exits for a close that is about to be sent. None is given up
// for a close that the limits will refuse, or that must wait for approval.
func (s *session) makeWayFor(p *plan) error {
	if !p.isClose || s.Broker.Capabilities(p.Instrument.AssetClass).ReduceOnly {
		return nil
	}
	result := s.check(p)
	if len(result.Violations) > 0 || result.NeedsApproval {
		return nil
	}
	return s.makeWay(*s.position(p.Closes), p.Quantity)
}

// makeWay shrinks resting exits before a close, at a broker that would let both fill and cross flat.
func (s *session) makeWay(position broker.Position, closing api.Decimal) error {
	atBroker := func(position *broker.Position) (total api.Decimal) {
		for _, exit := range append(s.exitsOf(position), s.legsClosing(position)...) {
			if !exit.Waiting {
				total = total.Add(exit.takesFrom(position))
			}
		}
		return total
	}
	if !atBroker(&position).Add(closing).GreaterThan(position.Quantity) {
		return nil
	}
	for _, r := range slices.DeleteFunc(s.legsClosing(&position), (*record).inFlight) {
		if err := s.cancelOwn(r, "one of its legs is being closed by another order"); err != nil {
			return err
		}
	}
	exits := slices.DeleteFunc(s.exitsOf(&position), func(r *record) bool { return r.Waiting })
	if err := s.fitExits(exits, position.Quantity.Sub(closing), position.Class, true); err != nil {
		return err
	}
	if err := cmp.Or(s.refresh(), s.unread); err != nil {
		return err
	}
	if now := s.position(position.PositionID); now == nil || now.Side != position.Side || atBroker(now).Add(closing).GreaterThan(now.Quantity) {
		return api.Errorf(api.Conflict, "the position's other exits are filling or have not yet been cancelled, so this close could cross flat; check get_positions, then try again")
	}
	return nil
}

// trimExits keeps each position's resting exits within its size, and cancels those whose position has ended.
func (s *session) trimExits() error {
	for _, r := range s.records {
		if r.Closes == "" || !r.working() || r.Fired != "" || r.inFlight() || s.closedBy(r) != nil || s.isMissing(r.Closes) {
			continue
		}
		if r.External {
			r.Closes = "" // not ours to cancel, but it would now open a position
		} else if err := s.cancelOwn(r, "its position has been closed"); err != nil {
			return err
		}
	}
	for _, position := range slices.Clone(s.book.Positions) {
		if err := s.fitExits(s.exitsOf(&position), position.Quantity, position.Class, false); err != nil {
			return err
		}
	}
	return nil
}

// fitExits shrinks or cancels exits until they fit in room, keeping stops before
// targets. Unless it is making way for a close, it leaves alone those that the
// broker keeps in step, those placed elsewhere, and room for closes in flight:
// they may yet fail, and a stop given up for one would be a stop dropped.
func (s *session) fitExits(exits []*record, room api.Decimal, class api.AssetClass, makingWay bool) error {
	can := s.Broker.Capabilities(class)
	rank := func(r *record) int {
		switch {
		case r.inFlight():
			return 0
		case risk.ProtectiveStop(r.Terms) != nil:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(exits, func(a, b *record) int { return cmp.Compare(rank(a), rank(b)) })
	for _, r := range exits {
		if !makingWay && (r.inFlight() || r.External || can.ReduceOnly && !r.Waiting) {
			continue
		}
		keep := decimal.Min(r.outstanding(), decimal.Max(room, decimal.Zero))
		if room = room.Sub(keep); keep.Equal(r.outstanding()) || r.inFlight() {
			continue
		}
		if err := s.shrink(r, keep, can); err != nil {
			return err
		}
	}
	return nil
}

// shrink cuts an exit to a quantity. A stop that has to go is handed to the position first.
func (s *session) shrink(r *record, keep api.Decimal, can api.Capabilities) error {
	terms := r.Terms
	terms.Quantity = r.FilledQuantity.Add(keep)
	if keep.IsPositive() && (r.Waiting || can.ModifyQuantity && !s.now().Before(r.NotBefore)) {
		s.noteOwn("resize", r.OrderID, "cut to "+terms.Quantity.String()+", to follow its position")
		if answer, fatal := s.replace(r, terms); answer == nil || fatal != nil {
			return fatal
		}
	}
	if position, stop := s.closedBy(r), risk.ProtectiveStop(r.Terms); position != nil && stop != nil {
		if wanted := s.guardOf(position); risk.Looser(position.Side, wanted.Stop, stop) {
			wanted.Stop = stop
			s.owe(position, wanted)
		}
	}
	return s.cancelOwn(r, "it no longer fits its position")
}
