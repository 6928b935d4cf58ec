package desk

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
)

// ModifyOrder answers modify_order.
func (d *Desk) ModifyOrder(ctx context.Context, request *api.ModifyOrderRequest) (*api.Order, error) {
	return act(ctx, d, request.AccountKey, api.ModifyOrder.Name, request, func(s *session) (*api.Order, error) {
		r, err := s.modifyOrder(request)
		if err != nil {
			return nil, err
		}
		s.noteOrder(r)
		return r.outcome()
	})
}

// modifyOrder returns the order as changed, or the change if that awaits approval.
func (s *session) modifyOrder(request *api.ModifyOrderRequest) (*record, error) {
	r, err := s.order(request.OrderID)
	switch {
	case err != nil:
		return nil, err
	case !r.working() || r.Status == api.Unknown || r.Fired != "":
		return nil, r.notWorking("modified")
	case s.unread != nil:
		return nil, s.unread
	}
	p, err := s.planChange(r, request)
	if err != nil {
		return nil, err
	}
	if pending, err := s.admitOrderChange(r, p, &amendment{Order: request}); pending != nil || err != nil {
		return pending, err
	}
	s.note(r.OrderID, "modifying")
	answer, fatal := s.replace(r, p.Terms)
	if fatal == nil {
		fatal = s.reconcile()
	}
	if fatal == nil && answer != nil {
		fatal = s.writeFailure(answer, "get_orders")
	}
	return r, fatal
}

// changed returns an exit after a request to move or remove it.
func changed(current, asked *api.Decimal, remove bool, tick api.Decimal) *api.Decimal {
	if remove {
		return nil
	}
	return cmp.Or(onTick(asked, tick), current)
}

func (s *session) planChange(r *record, request *api.ModifyOrderRequest) (*plan, error) {
	market, err := s.marketFor(r.Symbol)
	if err != nil {
		return nil, err
	}
	p, tick := &plan{Terms: r.Terms, Market: market, gtt: r.GTT, closes: r.Closes, replaces: r}, market.Instrument.Tick
	if request.Type != "" && request.Type != r.Type {
		p.Type, p.LimitPrice, p.StopPrice = request.Type, nil, nil
	}
	p.LimitPrice = cmp.Or(limitOnTick(request.LimitPrice, tick, p.direction()), p.LimitPrice)
	p.StopPrice, p.TIF = cmp.Or(onTick(request.StopPrice, tick), p.StopPrice), cmp.Or(request.TIF, p.TIF)
	p.StopLoss = changed(p.StopLoss, request.StopLoss, request.RemoveStop, tick)
	p.TakeProfit = changed(p.TakeProfit, request.TakeProfit, request.RemoveTarget, tick)
	if cmp.Or(request.Quantity, request.Lots) != nil {
		if p.Quantity, err = units(market.Instrument, request.Quantity, request.Lots); err != nil {
			return nil, err
		}
	}
	hasExits := cmp.Or(p.StopLoss, p.TakeProfit) != nil
	switch invalid := api.CheckPrices(p.Type, p.LimitPrice, p.StopPrice); {
	case invalid != nil:
		return nil, invalid
	case r.GTT && (p.Type != r.Type || p.TIF != r.TIF):
		return nil, api.Errorf(api.InvalidArgument, "a GTT keeps its type and tif; cancel it and place another").At("type")
	case !p.unfilled().IsPositive():
		return nil, api.Errorf(api.InvalidArgument, "%s has already filled, so the new total must be above that; to stop the rest, cancel it", r.FilledQuantity).At("quantity")
	case r.Closes != "" && hasExits != (p.Type == api.OCO):
		return nil, api.Errorf(api.InvalidArgument, "an exit takes stopLoss and takeProfit only if it is a one-cancels-other GTT, which must keep at least one").At("stopLoss")
	case r.FilledQuantity.IsPositive() && r.isEntry() && request.Exits != (api.Exits{}):
		return nil, api.Errorf(api.Conflict, "the order has begun to fill, so its stop and target are now its position's; use modify_position").At("stopLoss")
	case !p.Quantity.Equal(r.Quantity) && !r.Waiting && !s.Broker.Capabilities(market.Instrument.AssetClass).ModifyQuantity:
		return nil, api.Errorf(api.Unsupported, "the broker cannot change an order's quantity; cancel it and place another").At("quantity")
	}
	return p, s.checkFeatures(p)
}

// lowersRisk reports whether an entry's new terms can lose no more, and tie up no more, than its old.
func (p *plan) lowersRisk(old api.Terms) bool {
	same := func(a, b *api.Decimal) bool { return a == nil && b == nil || a != nil && b != nil && a.Equal(*b) }
	// A sell limit moved up is further from filling, but worth more.
	limitSafe := same(p.LimitPrice, old.LimitPrice) || p.direction() == api.Long && p.LimitPrice != nil && old.LimitPrice != nil && p.LimitPrice.LessThan(*old.LimitPrice)
	return p.Type == old.Type && limitSafe && same(p.StopPrice, old.StopPrice) && (p.TIF == old.TIF || p.TIF == api.ForDay) &&
		!p.Quantity.GreaterThan(old.Quantity) && !looser(p.direction(), p.StopLoss, old.StopLoss)
}

func (s *session) admitOrderChange(r *record, p *plan, change *amendment) (pending *record, err error) {
	if r.isEntry() && !p.lowersRisk(r.Terms) {
		s.check(p)
		return s.admit(p, p.valueOf(p.Terms, p.Quantity), change, "order "+r.OrderID)
	}
	p.checkLevels()
	position := s.closedBy(r)
	if position != nil && p.unfilled().GreaterThan(s.unclaimed(position, r)) {
		p.violates("position", "only %s of the position is not already being closed by other orders", s.unclaimed(position, r))
	}
	if err := s.refusal(p); err != nil || position == nil {
		return nil, err
	}
	before, old := s.stopOf(position, nil), r.Terms
	r.Terms = p.Terms
	after := s.stopOf(position, nil)
	r.Terms = old
	if !looser(position.Side, after, before) {
		return nil, nil
	}
	return s.admitLoosening(*position, after, p.Terms, change)
}

// admitLoosening passes a wider stop, or none, through the limits as an entry.
func (s *session) admitLoosening(position broker.Position, stop *api.Decimal, shown api.Terms, change *amendment) (pending *record, err error) {
	market, err := s.marketFor(position.Symbol)
	if err != nil {
		return nil, err
	}
	p := &plan{Market: market, Terms: asEntry(position)}
	s.checkAccount(p)
	if stop == nil && s.requiresStop() {
		p.violates("requireStop", "this account's positions must keep a stop; move it, or close the position")
	}
	held, coming := s.stakes(p)
	if s.Broker.Capabilities(position.Class).Hedging {
		// Take this position out at its old stop, and put it back at the new.
		held = append(held, stake{position.AveragePrice, position.Quantity.Neg(), s.stopOf(&position, nil)})
	} else {
		held = nil
		for i := range coming {
			coming[i].stop = cmp.Or(coming[i].stop, stop)
		}
	}
	s.checkRisk(p, append(append(held, coming...), stake{position.AveragePrice, position.Quantity, stop}))
	value := p.valueOf(p.Terms, p.Quantity)
	p.Terms = shown
	return s.admit(p, value, change, "the stop of position "+position.PositionID)
}

// asEntry is the order that would open the position.
func asEntry(position broker.Position) api.Terms {
	terms := api.Terms{Symbol: position.Symbol, Side: api.Buy, Type: api.Market, Quantity: position.Quantity, TIF: api.GTC}
	if position.Side == api.Short {
		terms.Side = api.SellShort
	}
	return terms
}

func (s *session) refusal(p *plan) error {
	if len(p.violations) == 0 {
		return nil
	}
	failure := api.Errorf(api.RiskRejected, "%s", riskRejection(p.violations))
	failure.Mode, failure.Violations = s.Broker.Mode(), p.violations
	return failure
}

// admit is the gate for a change that adds risk. It returns the change as a record if that must await approval.
func (s *session) admit(p *plan, value api.Decimal, change *amendment, subject string) (pending *record, err error) {
	if err := s.refusal(p); err != nil || s.approved {
		return nil, err
	}
	if s.countEntry(); !s.needsApproval(value) {
		return nil, nil
	}
	pending = s.newRecord(p.Terms, "")
	pending.Amendment, pending.Requester = change, s.request.caller.Key
	what := "a change to "
	if change.Cancel != "" {
		what = "the cancellation of order " + change.Cancel + ", which is "
	}
	s.holdForApproval(pending, "this is not a new order but "+what+subject+". It adds risk, so an operator must approve it; nothing has changed yet")
	return pending, nil
}

// replace gives a working order new terms.
func (s *session) replace(r *record, terms api.Terms) (answer, fatal error) {
	if r.Waiting {
		r.Terms = terms
		return nil, nil
	}
	var order broker.Order
	answer, fatal = s.tell(r, func(ctx context.Context, writer broker.Writer) (err error) {
		order, err = writer.Modify(ctx, r.ref(), r.request(terms))
		return err
	})
	if answer == nil && fatal == nil {
		r.Terms = terms
		s.apply(r, order)
	}
	return answer, fatal
}

// ModifyPosition answers modify_position.
func (d *Desk) ModifyPosition(ctx context.Context, request *api.ModifyPositionRequest) (*api.PositionChange, error) {
	return act(ctx, d, request.AccountKey, api.ModifyPosition.Name, request, func(s *session) (*api.PositionChange, error) {
		return s.modifyPosition(request)
	})
}

func (s *session) modifyPosition(request *api.ModifyPositionRequest) (*api.PositionChange, error) {
	found, err := s.named(request.PositionRef)
	if err != nil {
		return nil, err
	}
	position := *found
	market, err := s.marketFor(position.Symbol)
	if err != nil {
		return nil, err
	}
	old, tick := s.guardOf(&position), market.Instrument.Tick
	p := &plan{Market: market, Terms: asEntry(position)}
	p.StopLoss, p.TakeProfit = changed(old.Stop, request.StopLoss, request.RemoveStop, tick), changed(old.Target, request.TakeProfit, request.RemoveTarget, tick)
	_, closing := touch(market.Quote, position.Side)
	p.checkSides(position.Side, onTick(request.StopLoss, tick), onTick(request.TakeProfit, tick), closing, closing)
	if err := s.refusal(p); err != nil {
		return nil, err
	}
	if !s.brokerHoldsStops(&position) && cmp.Or(request.StopLoss, request.TakeProfit) != nil {
		if err := s.checkCanWatch(); err != nil {
			return nil, err
		}
	}
	if looser(position.Side, p.StopLoss, old.Stop) {
		exact := *request
		exact.PositionRef = api.PositionRef{PositionID: position.PositionID} // an approval is for this position, not the next in its symbol
		pending, err := s.admitLoosening(position, p.StopLoss, p.Terms, &amendment{Position: &exact})
		if err != nil {
			return nil, err
		}
		if pending != nil {
			s.noteOrder(pending)
			return &api.PositionChange{AccountHeader: s.header(), Position: s.describe(&position), Pending: new(pending.Order)}, nil
		}
	}
	return s.moveExits(position, old, guard{Stop: p.StopLoss, Target: p.TakeProfit})
}

// moveExits changes a position's exits, and returns it only once they have been read back.
func (s *session) moveExits(position broker.Position, old, wanted guard) (*api.PositionChange, error) {
	levels := func(g guard) string {
		level := func(price *api.Decimal) string {
			if price == nil {
				return "none"
			}
			return price.String()
		}
		return fmt.Sprintf("stop %s, target %s", level(g.Stop), level(g.Target))
	}
	s.note("", fmt.Sprintf("position %s: from %s to %s", position.PositionID, levels(old), levels(wanted)))
	s.setGuard(&position, wanted)
	var answer, fatal error
	if s.brokerHoldsStops(&position) {
		if answer, fatal = s.setExits(position, wanted.Stop, wanted.Target); fatal != nil || broker.NothingChanged(answer) {
			old.NotBefore = time.Time{}
			s.setGuard(&position, old)
		}
	}
	now := s.position(position.PositionID)
	var inForce guard
	if now != nil {
		inForce.Stop, inForce.Target = s.exitsInForce(now)
	}
	switch {
	case fatal != nil:
		return nil, fatal
	case now != nil && levels(inForce) == levels(wanted):
		return &api.PositionChange{AccountHeader: s.header(), Position: s.describe(now)}, nil
	case answer == nil && s.unread == nil && now == nil:
		return nil, api.Errorf(api.Conflict, "position %s was closed as the change was made; see get_transactions", position.PositionID)
	case answer == nil:
		answer = api.Errorf(api.OutcomeUnknown, "the new levels could not be read back")
	}
	failure := s.writeFailure(answer, "get_positions")
	s.note("", failure.Error())
	return nil, failure
}
