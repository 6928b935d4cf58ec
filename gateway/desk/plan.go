package desk

import (
	"cmp"
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
	"github.com/tickside/tickside/internal/sizing"
)

// plan is an order in exact terms, with what it must be checked against.
type plan struct {
	api.Terms
	broker.Market
	gtt bool
	// closes is the position that the order only reduces, which makes it an exit.
	closes string
	sizing *api.Sizing
	// replaces is the ledger's entry for this same order, which must not be counted twice.
	replaces   *record
	violations []api.Violation
	// legs are the parts of an order of several; partOfLegs marks one that is sent alone.
	legs       []*plan
	partOfLegs bool
	// uncovers is set by check if the order leaves a short option without cover.
	uncovers bool
}

func (p *plan) violates(rule, format string, args ...any) {
	p.violations = append(p.violations, api.Violation{Rule: rule, Message: fmt.Sprintf(format, args...)})
}

func (p *plan) direction() api.Direction { return p.Side.Direction() }

// unfilled is the quantity that is still to trade.
func (p *plan) unfilled() api.Decimal {
	if p.replaces == nil {
		return p.Quantity
	}
	return p.Quantity.Sub(p.replaces.FilledQuantity)
}

// begun reports whether the order has filled in part.
func (p *plan) begun() bool { return p.replaces != nil && p.replaces.FilledQuantity.IsPositive() }

// immediate reports whether an order on those terms never rests.
func immediate(terms api.Terms) bool { return terms.Type == api.Market || terms.TIF == api.IOC }

// touch returns the price at which a position is opened that way now, and the one at which it is closed.
func touch(quote api.Quote, direction api.Direction) (opening, closing api.Decimal) {
	if direction == api.Long {
		return quote.Ask, quote.Bid
	}
	return quote.Bid, quote.Ask
}

// worstFill is the least favourable price that the terms allow, gaps aside. Risk is measured from it.
func worstFill(terms api.Terms, quote api.Quote) api.Decimal {
	market, _ := touch(quote, terms.Side.Direction())
	switch {
	case terms.LimitPrice != nil:
		return *terms.LimitPrice
	case terms.StopPrice != nil && terms.Side.Direction().Gain(market, *terms.StopPrice).IsPositive():
		return *terms.StopPrice
	}
	return market
}

// firstFill is the price at which the order would trade first: the market's, if it is already through it.
func firstFill(terms api.Terms, quote api.Quote) (price api.Decimal, atOnce bool) {
	direction := terms.Side.Direction()
	market, _ := touch(quote, direction)
	switch {
	case terms.StopPrice != nil && direction.Gain(market, *terms.StopPrice).IsPositive():
		return *terms.StopPrice, false
	case terms.LimitPrice != nil && direction.Gain(*terms.LimitPrice, market).IsPositive():
		return *terms.LimitPrice, false
	}
	return market, true
}

// valueOf is the most that a quantity on those terms can be worth, in the account's currency.
func (p *plan) valueOf(terms api.Terms, quantity api.Decimal) api.Decimal {
	first, _ := firstFill(terms, p.Quote)
	return decimal.Max(first, worstFill(terms, p.Quote)).Mul(quantity).Mul(p.Rate)
}

func (p *plan) marginOf(terms api.Terms, quantity api.Decimal) api.Decimal {
	return p.valueOf(terms, quantity).Div(p.Instrument.Leverage)
}

// lossAt is what a quantity loses between two prices, in the account's currency; 0 if it gains.
func (p *plan) lossAt(entry, stop, quantity api.Decimal) api.Decimal {
	return decimal.Max(decimal.Zero, p.direction().Gain(stop, entry)).Mul(quantity).Mul(p.Rate)
}

// onTick rounds a price to the nearest tick.
func onTick(price *api.Decimal, tick api.Decimal) *api.Decimal {
	if price == nil {
		return nil
	}
	return new(price.DivRound(tick, 0).Mul(tick))
}

// limitOnTick never rounds a limit to a worse price, once a float's tail is taken off.
func limitOnTick(price *api.Decimal, tick api.Decimal, direction api.Direction) *api.Decimal {
	if price == nil {
		return nil
	}
	ticks := price.DivRound(tick, 4)
	if direction == api.Long {
		return new(ticks.Floor().Mul(tick))
	}
	return new(ticks.Ceil().Mul(tick))
}

// smallestOrder is the least quantity that is on the step.
func smallestOrder(instrument api.Instrument) api.Decimal {
	return decimal.Max(instrument.MinQuantity, instrument.Step).Div(instrument.Step).Ceil().Mul(instrument.Step)
}

// units turns a quantity or a number of lots into units, and refuses what is off the step.
func units(instrument api.Instrument, quantity, lots *api.Decimal) (api.Decimal, error) {
	asked, unit, field := quantity, decimal.NewFromInt(1), "quantity"
	if lots != nil {
		asked, unit, field = lots, instrument.LotSize, "lots"
	}
	if !unit.IsPositive() {
		return decimal.Zero, api.Errorf(api.InvalidArgument, "the lot size of %s is unknown; give quantity in units", instrument.Symbol).At(field)
	}
	total, least := asked.Mul(unit), smallestOrder(instrument)
	below := sizing.Quantity(total, decimal.NewFromInt(1), instrument.Step)
	if below.Equal(total) && !total.LessThan(least) {
		return total, nil
	}
	valid := "the smallest is " + least.Div(unit).String()
	if !below.LessThan(least) {
		valid = fmt.Sprintf("the nearest valid are %s and %s", below.Div(unit), below.Add(instrument.Step).Div(unit))
	}
	return total, api.Errorf(api.InvalidArgument, "%s %s is off the step: %s trades in steps of %s units, and a lot is %s units; %s",
		field, asked, instrument.Symbol, instrument.Step, instrument.LotSize, valid).At(field)
}

// planOrder puts a request in exact terms, and decides whether it is an exit.
func (s *session) planOrder(request *api.OrderRequest) (*plan, error) {
	if s.unread != nil {
		return nil, s.unread
	}
	if len(request.Legs) > 0 {
		return s.planLegs(request)
	}
	market, err := s.marketFor(request.Symbol)
	if err != nil {
		return nil, err
	}
	return s.planAt(market, request)
}

func (s *session) planAt(market broker.Market, request *api.OrderRequest) (p *plan, err error) {
	if err := s.checkOption(market); err != nil {
		return nil, err
	}
	tick, direction := market.Instrument.Tick, request.Side.Direction()
	p = &plan{Market: market, Terms: api.Terms{
		Symbol: market.Instrument.Symbol, Side: request.Side, Type: request.Type, TIF: request.TIF,
		LimitPrice: limitOnTick(request.LimitPrice, tick, direction), StopPrice: onTick(request.StopPrice, tick),
		StopLoss: onTick(request.StopLoss, tick), TakeProfit: onTick(request.TakeProfit, tick),
	}}
	if err := p.placeByPips(request); err != nil {
		return nil, err
	}
	if request.RiskPct != nil {
		s.sizeByRisk(p, *request.RiskPct)
	} else if p.Quantity, err = units(p.Instrument, request.Quantity, request.Lots); err != nil {
		return nil, err
	}
	s.classify(p)
	if p.closes != "" && (p.StopLoss != nil || p.TakeProfit != nil) {
		return nil, api.Errorf(api.InvalidArgument, "this order only reduces the open position in %s, so it takes no stop or target; use close_position, or modify_position", p.Symbol).At("stopLoss")
	}
	return p, nil
}

// planAgain plans an entry that has been waiting, at today's price.
func (s *session) planAgain(r *record, market broker.Market) *plan {
	p := &plan{Terms: r.Terms, Market: market, gtt: r.GTT && r.Type != api.Market, replaces: r}
	if s.classify(p); p.closes != r.Closes {
		p.violates("position", "the position in %s has changed since, so this order would no longer do what was asked", r.Symbol)
	}
	return p
}

func (p *plan) placeByPips(request *api.OrderRequest) error {
	if (request.StopPips != nil || request.TakeProfitPips != nil) && !p.Instrument.Pip.IsPositive() {
		return api.Errorf(api.InvalidArgument, "the pip of %s is unknown; give stopLoss and takeProfit as prices", p.Symbol).At("stopPips")
	}
	entry, _ := firstFill(p.Terms, p.Quote)
	pip := p.Instrument.Pip
	if p.direction() == api.Short {
		pip = pip.Neg()
	}
	if request.StopPips != nil {
		p.StopLoss = onTick(new(entry.Sub(request.StopPips.Mul(pip))), p.Instrument.Tick)
	}
	if request.TakeProfitPips != nil {
		p.TakeProfit = onTick(new(entry.Add(request.TakeProfitPips.Mul(pip))), p.Instrument.Tick)
	}
	return nil
}

func (s *session) sizeByRisk(p *plan, riskPct api.Decimal) {
	distance := p.direction().Gain(*p.StopLoss, worstFill(p.Terms, p.Quote))
	budget := sizing.PercentOf(s.book.Equity, riskPct)
	p.Quantity = sizing.Quantity(budget, distance.Mul(p.Rate), p.Instrument.Step)
	if !distance.IsPositive() {
		return // reported as a stop on the wrong side
	}
	p.sizing = &api.Sizing{
		Currency: s.book.Currency, Equity: s.book.Equity, RiskBudget: budget, StopDistance: distance, ConversionRate: p.Rate,
		Arithmetic: fmt.Sprintf("%s %s × %s%% ÷ (%s to the stop × rate %s), rounded down to a step of %s = %s units",
			s.book.Equity, s.book.Currency, riskPct, distance, p.Rate, p.Instrument.Step, p.Quantity),
	}
	if p.Quantity.IsZero() || p.Quantity.LessThan(p.Instrument.MinQuantity) {
		p.violates("minQuantity", "the risk allows less than the smallest order of %s units: %s", smallestOrder(p.Instrument), p.sizing.Arithmetic)
	}
}

// unclaimed is how much of a position no other working or unknown order is already closing.
func (s *session) unclaimed(position *broker.Position, except *record) api.Decimal {
	free := position.Quantity
	for _, exit := range append(s.exitsOf(position), s.legsClosing(position)...) {
		if exit != except {
			free = free.Sub(exit.takesFrom(position))
		}
	}
	return decimal.Max(free, decimal.Zero)
}

// classify marks an order that only reduces a position as an exit. Any other is an entry.
func (s *session) classify(p *plan) {
	ownedOutright := p.Instrument.AssetClass == api.Stock || p.Instrument.Leverage.Equal(decimal.NewFromInt(1))
	held, free := s.opposite(p.Symbol, p.Side), decimal.Zero
	if held != nil {
		free = s.unclaimed(held, p.replaces)
	}
	if p.Instrument.Option != nil && p.Side == api.Sell && held == nil {
		p.Side = api.SellShort // selling is how an option is written; allowNakedOptions guards it
	}
	switch {
	case held != nil && p.Side == api.SellShort && ownedOutright:
		p.violates("position", "the account is long %s %s; close that before selling short", held.Quantity, p.Symbol)
	case held != nil && p.unfilled().IsPositive() && !p.unfilled().GreaterThan(free):
		p.closes = held.PositionID
	case held != nil && !free.Equal(held.Quantity):
		p.violates("position", "of the %s %s held, other orders are already closing all but %s; cancel them, or use close_position", held.Quantity, p.Symbol, free)
	case p.Side == api.BuyToCover:
		p.violates("position", "buyToCover only reduces a short position, and %s %s can be covered; use buy to go long, or close_position", free, p.Symbol)
	case p.Side == api.Sell && ownedOutright:
		p.violates("position", "sell only reduces a long position in %s, and %s can be sold; use sellShort to go short, or close_position", p.Symbol, free)
	}
}

// checkFeatures refuses what the broker cannot do, before anything is sent.
func (s *session) checkFeatures(p *plan) error {
	can := s.Broker.Capabilities(p.Instrument.AssetClass)
	sent := !p.gtt && p.Type != api.Market // a GTT that the broker cannot hold is sent as a market order
	for _, feature := range []struct {
		lacking     bool
		name, field string
	}{
		{!can.Shorts && p.closes == "" && p.direction() == api.Short && p.violations == nil, "short positions", "side"},
		{sent && !can.StopOrders && p.Type == api.Stop, "stop orders", "type"},
		{sent && !can.StopLimit && p.Type == api.StopLimit, "stop-limit orders", "type"},
		{sent && !can.Day && p.TIF == api.ForDay, "day orders", "tif"},
		{sent && !can.GTC && p.TIF == api.GTC, "gtc orders (the default; set tif, or use place_gtt_order)", "tif"},
		{sent && !can.IOC && p.TIF == api.IOC, "ioc orders", "tif"},
	} {
		if feature.lacking {
			return api.Errorf(api.Unsupported, "the broker of account %s has no %s for %s; nothing was sent", s.Key, feature.name, p.Symbol).At(feature.field)
		}
	}
	watched := func(terms api.Terms) bool {
		return p.gtt && !brokerHolds(can, p.Type) || !can.Stops && p.closes == "" && cmp.Or(terms.StopLoss, terms.TakeProfit) != nil
	}
	// What the gateway already watches may be changed from any process.
	if already := p.replaces != nil && p.replaces.working() && watched(p.replaces.Terms); watched(p.Terms) && !already {
		return s.checkCanWatch()
	}
	return nil
}

func brokerHolds(can api.Capabilities, trigger api.OrderType) bool {
	if trigger == api.OCO {
		return can.OCO
	}
	return can.GTT
}

// checkCanWatch refuses to stake real money on a process that ends with its caller.
func (s *session) checkCanWatch() error {
	if s.desk.ephemeral && s.Broker.Mode() == api.Live {
		return api.Errorf(api.Unsupported, "the broker cannot hold this stop or trigger, and this process ends with its caller, so nothing would watch it; "+
			"run tickside gateway, and connect to it with --gateway. Nothing was sent")
	}
	return nil
}
