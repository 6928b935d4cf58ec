package risk

import (
	"cmp"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/options"
)

// changedLevel returns a stop or a target after a request to move or remove it.
func changedLevel(current, asked *api.Decimal, remove bool, tick api.Decimal) *api.Decimal {
	if remove {
		return nil
	}
	return cmp.Or(onTick(asked, tick), current)
}

func (o *Order) changeBracket(exits api.Exits) {
	o.StopLoss = changedLevel(o.StopLoss, exits.StopLoss, exits.RemoveStop, o.Instrument.Tick)
	o.TakeProfit = changedLevel(o.TakeProfit, exits.TakeProfit, exits.RemoveTarget, o.Instrument.Tick)
}

// PlanChange returns a working order as a request would change it.
func PlanChange(market Market, w *WorkingOrder, request *api.ModifyOrderRequest) (*Order, error) {
	o := &Order{OrderParams: w.OrderParams, Market: market, Closes: w.Closes, Replaces: w}
	if request.Type != "" && request.Type != w.Type {
		o.Type, o.LimitPrice, o.StopPrice = request.Type, nil, nil
	}
	o.LimitPrice = cmp.Or(limitOnTick(request.LimitPrice, market.Instrument.Tick, o.direction()), o.LimitPrice)
	o.StopPrice = cmp.Or(onTick(request.StopPrice, market.Instrument.Tick), o.StopPrice)
	o.TIF = cmp.Or(request.TIF, o.TIF)
	o.changeBracket(request.Exits)
	if err := o.resize(request.Quantity, request.Lots); err != nil {
		return nil, err
	}
	if invalid := api.CheckPrices(o.Type, o.LimitPrice, o.StopPrice); invalid != nil {
		return nil, invalid
	}
	return o, nil
}

// CheckChange checks an order from PlanChange. Only a change that adds risk must pass the limits on entries.
func (a *Account) CheckChange(o *Order) Result {
	c, old := a.newCheck(o), o.Replaces
	if c.changeAddsRisk() {
		result := c.run()
		result.Before = c.exposureBefore()
		return result
	}
	if old.isEntry() && !api.SamePrice(o.TakeProfit, old.TakeProfit) {
		c.checkTarget()
	}
	c.checkLevels()
	larger := o.Quantity.GreaterThan(old.Quantity)
	if larger && a.wouldUncover(o) {
		c.Violations.Add("allowNakedOptions",
			"a larger quantity would leave a short option uncovered; cancel the order and place another")
	} else if larger && a.effectOfOrder(o).RaisesRisk() {
		c.Violations.Add("position", "a larger quantity would remove a hedge; cancel the order and place another")
	}
	c.checkBracketKeepsCover()
	p := a.closedBy(old)
	if p == nil && old.Closes != "" {
		c.Violations.Add("position", "the position that this order was to reduce has been closed; cancel the order")
	} else if p != nil && larger && o.Unfilled().GreaterThan(a.uncommitted(p, old)) {
		c.Violations.Add("position", "only %s of the position is not already being closed by other orders",
			a.uncommitted(p, old))
	}
	if len(c.Violations) > 0 || !a.ActsAsStop(old) || !o.weakensStop(p.Side, old.OrderParams) {
		return Result{Violations: c.Violations}
	}
	changed := *old
	changed.OrderParams = o.OrderParams
	after := Account{Orders: slices.Clone(a.Orders)}
	after.Orders[slices.IndexFunc(a.Orders, func(w WorkingOrder) bool { return w.is(old) })] = changed
	return a.checkLoosening(o.Market, p, after.EffectiveStop(p, nil), a.effectOfChange(o))
}

func (c *check) changeAddsRisk() bool {
	old := c.Replaces
	if !old.isEntry() {
		// A close that removes a hedge may not be hurried while entries are refused. A stop can always be moved.
		staysStop := ProtectiveStop(old.OrderParams) != nil && c.Type == old.Type
		return !staysStop && !c.Quantity.GreaterThan(old.Quantity) && c.RemovesHedge(&c.Order)
	}
	// An entry's new stop or target becomes its position's, which may be a hedge.
	gainsExit := c.StopLoss != nil && old.StopLoss == nil || HasBracket(c.OrderParams) && !HasBracket(old.OrderParams)
	widensCap := c.PriceCap != nil && old.PriceCap != nil &&
		c.direction().Gain(*old.PriceCap, *c.PriceCap).IsPositive()
	return !c.lowersRisk(old.OrderParams) || widensCap || gainsExit && c.effectOfChange(&c.Order).RaisesRisk()
}

// lowersRisk reports whether an entry's new terms can lose no more, and tie up no more, than its old.
func (o *Order) lowersRisk(old api.OrderParams) bool {
	// Only a buy limit may move: a sell limit moved up is further from filling, but worth more.
	lowerBid := o.direction() == api.Long && o.LimitPrice != nil && old.LimitPrice != nil &&
		o.LimitPrice.LessThan(*old.LimitPrice)
	return o.Type == old.Type && (lowerBid || api.SamePrice(o.LimitPrice, old.LimitPrice)) &&
		api.SamePrice(o.StopPrice, old.StopPrice) && (o.TIF == old.TIF || o.TIF == api.ForDay) &&
		!o.Quantity.GreaterThan(old.Quantity) && !Looser(o.direction(), o.StopLoss, old.StopLoss)
}

// weakensStop reports whether a stop order's new terms are further off, smaller, shorter-lived or less sure to fill.
func (o *Order) weakensStop(held api.Direction, old api.OrderParams) bool {
	lessSure := o.Type == api.StopLimit && (old.Type != api.StopLimit ||
		held.Gain(*old.LimitPrice, *o.LimitPrice).GreaterThan(held.Gain(*old.StopPrice, *o.StopPrice)))
	shorterLived := o.TIF != old.TIF && o.TIF == api.ForDay
	further := Looser(held, ProtectiveStop(o.OrderParams), ProtectiveStop(old))
	return o.Quantity.LessThan(old.Quantity) || o.Type != api.Market && (lessSure || shorterLived || further)
}

// ActsAsStop reports whether an order would cut a position's loss before the position's own stop does.
func (a *Account) ActsAsStop(w *WorkingOrder) bool {
	p := a.closedBy(w)
	return p != nil && Looser(p.Side, p.StopLoss, ProtectiveStop(w.OrderParams))
}

// CheckCancel checks the cancellation of an order. It adds risk only if the order acts as a stop.
func (a *Account) CheckCancel(market Market, w *WorkingOrder) Result {
	if !a.ActsAsStop(w) {
		return Result{}
	}
	p := a.closedBy(w)
	return a.checkLoosening(market, p, a.EffectiveStop(p, w), a.effectOfCancel(p, w))
}

// asEntry is the order that would open the position.
func (p *Position) asEntry(market Market) *Order {
	terms := api.OrderParams{Symbol: p.Symbol, Side: api.Buy, Type: api.Market, Quantity: p.Quantity, TIF: api.GTC}
	if p.Side == api.Short {
		terms.Side = api.SellShort
	}
	return &Order{OrderParams: terms, Market: market}
}

// PlanBracket returns the entry that would open a position with its stop and target changed.
func PlanBracket(market Market, p *Position, exits api.Exits) *Order {
	o := p.asEntry(market)
	o.StopLoss, o.TakeProfit = p.intendedStop(), p.TakeProfit
	o.changeBracket(exits)
	closing, tick := closingPrice(market.Quote, p.Side), market.Instrument.Tick
	o.checkSides(p.Side, onTick(exits.StopLoss, tick), onTick(exits.TakeProfit, tick), closing, closing)
	return o
}

// CheckBracket checks giving a position the stop and target of an order from PlanBracket.
func (a *Account) CheckBracket(p *Position, o *Order) Result {
	c := a.newCheck(o)
	c.checkBracketKeepsCover()
	c.checkReplacedStop(p)
	c.checkPositive()
	c.Violations = append(c.Violations, a.OrderBlocks...)
	if len(c.Violations) > 0 {
		return Result{Violations: c.Violations}
	}
	var result Result
	effect := a.effectOfBracket(p, o.StopLoss, o.HasExits())
	closesHedge := p.intendedStop() == nil && effect.RaisesRisk() // a stop that is there can always be tightened
	if closesHedge || Looser(p.Side, o.StopLoss, p.intendedStop()) {
		result = a.checkLoosening(o.Market, p, o.StopLoss, effect)
	}
	result.Warnings = c.stopWarnings(p)
	return result
}

// checkReplacedStop keeps a stop from being widened past maxRiskPct by removing it first. The loss is
// measured from the market if that is worse than the entry, so that some stop can always be set.
func (c *check) checkReplacedStop(p *Position) {
	if c.StopLoss == nil || !Looser(p.Side, c.StopLoss, p.RemovedStop) || c.EffectiveStop(p, nil) != nil {
		return
	}
	from := p.AveragePrice
	if p.UnrealizedPnl.IsNegative() {
		from = p.CurrentPrice
	}
	c.checkRisk([]tranche{{from, p.Quantity, c.StopLoss}})
}

// checkLoosening applies the limits on entries to a wider stop, to none, or to a bracket that would close a hedge.
func (a *Account) checkLoosening(market Market, p *Position, stop *api.Decimal, effect options.Effect) Result {
	c := a.newCheck(p.asEntry(market))
	c.effect = effect
	c.Violations = append(c.Violations, a.EntryBlocks...)
	c.checkOptionLimits()
	oldStop := a.EffectiveStop(p, nil)
	if stop == nil && cmp.Or(p.RequestedStop, oldStop) != nil && a.requiresStop() {
		c.Violations.Add("requireStop", "this account's positions must keep a stop; move it, or close the position")
	}
	held, pending := c.tranches()
	if a.Hedging { // take this position out at its old stop, as it is added below at the new
		held = append(held, tranche{p.AveragePrice, p.Quantity.Neg(), oldStop})
	} else {
		held = nil
		for i := range pending {
			pending[i].stop = cmp.Or(pending[i].stop, stop)
		}
	}
	c.checkRisk(slices.Concat(held, pending, []tranche{{p.AveragePrice, p.Quantity, stop}}))
	value := decimal.Max(c.valueHeld(), c.inAccountCurrency(effect.Margin.Total), effect.Unhedged.Mul(c.Rate))
	return Result{
		Violations: c.Violations, AddsRisk: true, NeedsApproval: a.needsApproval(value), LoosensStopOf: p.PositionID,
		Exposure: c.exposureAt(p, stop), Before: new(c.exposureAt(p, oldStop)),
	}
}
