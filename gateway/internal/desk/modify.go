package desk

import (
	"cmp"
	"context"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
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
	case r.Legs != nil:
		return nil, api.Errorf(api.Unsupported, "an order of several legs cannot be changed; cancel it and place another")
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
	if answer == nil && fatal == nil {
		r.Trades = p.trades()
	}
	if fatal == nil {
		fatal = s.catchUp()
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
	switch invalid := api.CheckPrices(p.Type, p.LimitPrice, p.StopPrice); {
	case invalid != nil:
		return nil, invalid
	case r.GTT && (p.Type != r.Type || p.TIF != r.TIF):
		return nil, api.Errorf(api.InvalidArgument, "a GTT keeps its type and tif; cancel it and place another").At("type")
	case !p.unfilled().IsPositive():
		return nil, api.Errorf(api.InvalidArgument, "%s has already filled, so the new total must be above that; to stop the rest, cancel it", r.FilledQuantity).At("quantity")
	case p.Type == api.OCO && (p.StopLoss == nil || p.TakeProfit == nil):
		return nil, api.Errorf(api.InvalidArgument, "a one-cancels-other GTT keeps both its levels; cancel it and place another").At("stopLoss")
	case r.Closes != "" && p.Type != api.OCO && request.Exits != (api.Exits{}):
		return nil, api.Errorf(api.InvalidArgument, "this order is an exit, so it has no stop or target of its own; give stopPrice or limitPrice").At("stopLoss")
	case r.FilledQuantity.IsPositive() && r.isEntry() && request.Exits != (api.Exits{}):
		return nil, api.Errorf(api.Conflict, "the order has begun to fill, so its stop and target are now its position's; use modify_position").At("stopLoss")
	case !p.Quantity.Equal(r.Quantity) && !r.Waiting && !s.Broker.Capabilities(market.Instrument.AssetClass).ModifyQuantity:
		return nil, api.Errorf(api.Unsupported, "the broker cannot change an order's quantity; cancel it and place another").At("quantity")
	}
	return p, s.checkFeatures(p)
}

// lowersRisk reports whether an entry's new terms can lose no more, and tie up no more, than its old.
func (p *plan) lowersRisk(old api.Terms) bool {
	// A sell limit moved up is further from filling, but worth more.
	limitSafe := api.SamePrice(p.LimitPrice, old.LimitPrice) || p.direction() == api.Long && p.LimitPrice != nil && old.LimitPrice != nil && p.LimitPrice.LessThan(*old.LimitPrice)
	return p.Type == old.Type && limitSafe && api.SamePrice(p.StopPrice, old.StopPrice) && (p.TIF == old.TIF || p.TIF == api.ForDay) &&
		!p.Quantity.GreaterThan(old.Quantity) && !looser(p.direction(), p.StopLoss, old.StopLoss)
}

// changeRaisesRisk reports whether an order's new terms must pass the limits as an entry.
func (s *session) changeRaisesRisk(r *record, p *plan) bool {
	if r.isEntry() {
		gainsBracket := hasBracket(p.Terms) && !hasBracket(r.Terms)
		return !p.lowersRisk(r.Terms) || gainsBracket && s.bracketRemovesHedge(p)
	}
	// A close that removes a hedge may not be hurried while entries are refused. A stop can always be moved.
	staysStop := protectiveStop(r.Terms) != nil && p.Type == r.Type
	return !staysStop && !p.Quantity.GreaterThan(r.Quantity) && (s.uncovers(p) || s.effectOfOrder(p).RaisesRisk())
}

// bracketRemovesHedge reports whether an entry's stop or target, which becomes its position's, would close a hedge.
func (s *session) bracketRemovesHedge(p *plan) bool {
	held := s.netted(p.Symbol, p.direction())
	return held != nil && s.effectOfExits(held, p.StopLoss, p.TakeProfit).RaisesRisk()
}

func (s *session) admitOrderChange(r *record, p *plan, change *amendment) (pending *record, err error) {
	if s.changeRaisesRisk(r, p) {
		s.check(p)
		return s.admit(p, s.atStake(p), change, "order "+r.OrderID)
	}
	if r.isEntry() && !api.SamePrice(p.TakeProfit, r.TakeProfit) {
		s.checkTarget(p)
	}
	p.checkLevels()
	if p.Quantity.GreaterThan(r.Quantity) && s.uncovers(p) {
		p.violates("allowNakedOptions", "a larger quantity would take cover from a short option; cancel the order and place another")
	} else if p.Quantity.GreaterThan(r.Quantity) && s.effectOfOrder(p).RaisesRisk() {
		p.violates("position", "a larger quantity would remove a hedge; cancel the order and place another")
	}
	s.checkCoverKept(p)
	position := s.closedBy(r)
	switch {
	case position == nil && r.Closes != "":
		p.violates("position", "the position that this order was to reduce has been closed; cancel the order")
	case position != nil && p.Quantity.GreaterThan(r.Quantity) && p.unfilled().GreaterThan(s.unclaimed(position, r)):
		p.violates("position", "only %s of the position is not already being closed by other orders", s.unclaimed(position, r))
	}
	if err := s.refusal(p); err != nil || position == nil || !s.countsAsStop(position, r) || !p.weakensStop(position.Side, r.Terms) {
		return nil, err
	}
	old := r.Terms
	r.Terms = p.Terms
	after := s.stopOf(position, nil)
	r.Terms = old
	return s.admitLoosening(*position, after, p.Terms, change)
}

// countsAsStop reports whether an exit would cut a loss before the position's own stop does.
func (s *session) countsAsStop(position *broker.Position, exit *record) bool {
	own, _ := s.exitsInForce(position)
	return looser(position.Side, own, protectiveStop(exit.Terms))
}

// weakensStop reports whether a stop order's new terms are further off, smaller, shorter-lived or less sure to fill than its old.
func (p *plan) weakensStop(held api.Direction, old api.Terms) bool {
	lessSure := p.Type == api.StopLimit && (old.Type != api.StopLimit || held.Gain(*old.LimitPrice, *p.LimitPrice).GreaterThan(held.Gain(*old.StopPrice, *p.StopPrice)))
	return p.Quantity.LessThan(old.Quantity) ||
		p.Type != api.Market && (lessSure || p.TIF != old.TIF && p.TIF == api.ForDay || looser(held, protectiveStop(p.Terms), protectiveStop(old)))
}

// admitLoosening passes a wider stop, or none, through the limits as an entry.
// So too a stop or a target that would close a hedge.
func (s *session) admitLoosening(position broker.Position, stop *api.Decimal, shown api.Terms, change *amendment) (pending *record, err error) {
	market, err := s.marketFor(position.Symbol)
	if err != nil {
		return nil, err
	}
	p := &plan{Market: market, Terms: asEntry(position)}
	p.effect = s.effectOfExits(&position, stop, shown.TakeProfit)
	s.checkAccount(p)
	s.checkOptionLimits(p)
	hadStop := s.guardOf(&position).Stop != nil || s.stopOf(&position, nil) != nil
	if stop == nil && hadStop && s.requiresStop() {
		p.violates("requireStop", "this account's positions must keep a stop; move it, or close the position")
	}
	s.checkRisk(p, s.stakesWithStop(p, &position, stop))
	value := decimal.Max(s.valueHeld(p), p.inAccountCurrency(p.effect.Margin.Total))
	p.Terms = shown
	return s.admit(p, value, change, "the stop of position "+position.PositionID)
}

// stakesWithStop lists what is held and coming in a position's symbol and direction, if it had that stop.
func (s *session) stakesWithStop(p *plan, position *broker.Position, stop *api.Decimal) []stake {
	held, coming := s.stakes(p)
	if s.Broker.Capabilities(position.Class).Hedging {
		// Take this position out at its old stop, and put it back at the new.
		held = append(held, stake{position.AveragePrice, position.Quantity.Neg(), s.stopOf(position, nil)})
	} else {
		held = nil
		for i := range coming {
			coming[i].stop = cmp.Or(coming[i].stop, stop)
		}
	}
	return append(append(held, coming...), stake{position.AveragePrice, position.Quantity, stop})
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
	pending.Amendment, pending.IsChange, pending.Requester = change, true, s.request.caller.Key
	what := "a change to "
	if change.CancelOrder != "" {
		what = "the cancellation of order " + change.CancelOrder + ", which is "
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
	// If the reply is lost, a larger order must not be left with the wider stop that it was never checked against.
	stop := r.StopLoss
	if r.isEntry() {
		r.StopLoss = tighter(r.Side.Direction(), stop, terms.StopLoss)
	}
	var order broker.Order
	answer, fatal = s.tell(r, func(ctx context.Context, writer broker.Writer) (err error) {
		order, err = writer.Modify(ctx, r.ref(), r.request(terms))
		return err
	})
	if fatal != nil || broker.NothingChanged(answer) {
		r.StopLoss = stop
	} else if answer == nil {
		r.Terms = terms
		s.apply(r, order)
	}
	return answer, fatal
}
