package risk

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Market is an instrument and its price.
type Market struct {
	Instrument api.Instrument
	Quote      api.Quote
	// Rate is the account's currency per unit of the instrument's.
	Rate api.Decimal
	// BarClock is set where a quote's age means nothing, as on historical bars.
	BarClock bool
	// Aliases are other symbols for the same prices.
	Aliases []string
	// MaxOrder is the largest quantity that the broker takes in one order, or 0.
	MaxOrder api.Decimal
}

// quoteAge is in seconds.
func (m *Market) quoteAge(now time.Time) int64 { return now.Unix() - m.Quote.Timestamp.Unix() }

// valueOf is the most that a quantity on those terms can be worth, in the account's currency.
func (m *Market) valueOf(terms api.OrderParams, quantity api.Decimal) api.Decimal {
	first, _ := firstFill(terms, m.Quote)
	return decimal.Max(first, worstFill(terms, m.Quote)).Mul(quantity).Mul(m.Rate)
}

func (m *Market) marginOf(terms api.OrderParams, quantity api.Decimal) api.Decimal {
	return m.valueOf(terms, quantity).Div(m.Instrument.Leverage)
}

// Order is an order in exact terms, ready to be checked.
type Order struct {
	api.OrderParams
	Market
	// Closes is the position that the order only reduces.
	Closes string
	Sizing *api.Sizing
	// Replaces is this same order as the account already has it, which must not be counted twice.
	Replaces *WorkingOrder
	// Legs are the parts of an order of several. IsLeg marks one that is sent alone, after the whole has passed.
	Legs  []*Order
	IsLeg bool
	// Triggered marks a stop or a target that has been reached, which no limit blocks.
	Triggered bool
	// HasTargets is set if it gives its position managed targets.
	HasTargets bool
	// PriceCap, if set, is the worst price at which a stop order enters. The limits judge a fill at it.
	PriceCap *api.Decimal
	// Violations are those found in planning it. A check reports them with its own.
	Violations Violations
}

// HasExits reports whether the order gives its position a stop or any target.
func (o *Order) HasExits() bool {
	return HasBracket(o.OrderParams) || o.HasTargets || o.Replaces != nil && o.Replaces.HasTargets
}

func (o *Order) direction() api.Direction { return o.Side.Direction() }

func (o *Order) underlying() string { return underlyingOf(o.Symbol, o.Instrument.Option) }

// Unfilled is the quantity that is still to trade.
func (o *Order) Unfilled() api.Decimal {
	if o.Replaces == nil {
		return o.Quantity
	}
	return o.Quantity.Sub(o.Replaces.Filled)
}

func (o *Order) partlyFilled() bool { return o.Replaces != nil && o.Replaces.Filled.IsPositive() }

// onlyCloses reports whether the order, or each of its legs, only reduces a position.
func (o *Order) onlyCloses() bool {
	opens := func(leg *Order) bool { return leg.Closes == "" }
	return o.Closes != "" || o.Legs != nil && !slices.ContainsFunc(o.Legs, opens)
}

// lossAt is what a quantity loses between two prices, in the account's currency; 0 if it gains.
func (o *Order) lossAt(entry, stop, quantity api.Decimal) api.Decimal {
	return decimal.Max(decimal.Zero, o.direction().Gain(stop, entry)).Mul(quantity).Mul(o.Rate)
}

// trade is what an order in one symbol does.
func (o *Order) trade() Trade {
	price, _ := firstFill(o.OrderParams, o.Quote)
	quantity := signed(o.Side, o.Unfilled())
	return Trade{Symbol: o.Symbol, Terms: o.Instrument.Option, Quantity: quantity, Price: price, Closes: o.Closes}
}

// OptionTrades lists what the order does to options; it is nil for any other order.
func (o *Order) OptionTrades() (trades []Trade) {
	if o.Instrument.Option != nil && o.Legs == nil {
		return []Trade{o.trade()}
	}
	for _, leg := range o.Legs {
		trades = append(trades, leg.trade())
	}
	return trades
}

// Plan puts a request in exact terms: it rounds the prices, sizes the order, and decides whether it only closes.
func (a *Account) Plan(market Market, request *api.OrderRequest) (*Order, error) {
	return a.PlanCapped(market, request, nil)
}

// PlanCapped is Plan for a stop order that may fill at any price up to priceCap, and is sized for that price.
func (a *Account) PlanCapped(market Market, request *api.OrderRequest, priceCap *api.Decimal) (*Order, error) {
	if err := a.CheckContract(market.Instrument); err != nil {
		return nil, err
	}
	tick := market.Instrument.Tick
	o := &Order{Market: market, PriceCap: priceCap, HasTargets: len(request.Targets) > 0, OrderParams: api.OrderParams{
		Symbol: market.Instrument.Symbol, Side: request.Side, Type: request.Type, TIF: request.TIF,
		LimitPrice: limitOnTick(request.LimitPrice, tick, request.Side.Direction()),
		StopPrice:  onTick(request.StopPrice, tick),
		StopLoss:   onTick(request.StopLoss, tick), TakeProfit: onTick(request.TakeProfit, tick),
	}}
	if err := o.setBracketByPips(request); err != nil {
		return nil, err
	}
	if request.RiskPct != nil {
		a.sizeByRisk(o, *request.RiskPct)
	} else if request.Value != nil {
		a.sizeByValue(o, *request.Value)
	} else if err := o.resize(request.Quantity, request.Lots); err != nil {
		return nil, err
	}
	a.classify(o)
	if o.Closes != "" && o.HasExits() {
		return nil, api.Errorf(api.InvalidArgument, "this order only reduces the open position in %s, "+
			"so it takes no stop or target; use close_position, or modify_position", o.Symbol).At("stopLoss")
	}
	return o, nil
}

// Replan plans an order that has been waiting, at today's price.
func (a *Account) Replan(market Market, waiting *WorkingOrder) *Order {
	o := &Order{OrderParams: waiting.OrderParams, Market: market, Replaces: waiting, PriceCap: waiting.PriceCap}
	a.classify(o)
	o.MustClose(waiting.Closes, "order")
	return o
}

// MustClose refuses an order or a leg that was to close a position and would now open one, or the other way round.
func (o *Order) MustClose(positionID, noun string) {
	if o.Closes != positionID {
		o.Violations.Add("position", "the position in %s has changed since, "+
			"so this %s would no longer do what was asked", o.Symbol, noun)
	}
}

// PlanOCO plans a stop and a target that close a position. One level alone is a single stop or limit order.
func (a *Account) PlanOCO(market Market, p *Position, request *api.GTTRequest) (*Order, error) {
	tick := market.Instrument.Tick
	o := &Order{Market: market, Closes: p.PositionID, OrderParams: api.OrderParams{
		Symbol: p.Symbol, Side: p.Side.Closing(), Type: api.OCO, Quantity: p.Quantity, TIF: api.GTC,
		StopLoss: onTick(request.StopLoss, tick), TakeProfit: onTick(request.TakeProfit, tick),
	}}
	if err := o.resize(request.Quantity, request.Lots); err != nil {
		return nil, err
	}
	if free := a.uncommitted(p, nil); o.Quantity.GreaterThan(free) {
		o.Violations.Add("position", "only %s of the %s %s held are not already being closed by other orders",
			free, p.Quantity, o.Symbol)
	}
	if o.StopLoss == nil || o.TakeProfit == nil {
		o.checkLevels()
		o.Type = api.Stop
		if o.StopLoss == nil {
			o.Type = api.Limit
		}
		o.StopPrice, o.LimitPrice = o.StopLoss, o.TakeProfit
		o.StopLoss, o.TakeProfit = nil, nil
	}
	return o, nil
}

// CheckContract refuses an option that has expired or whose terms are unknown.
func (a *Account) CheckContract(instrument api.Instrument) error {
	switch terms := instrument.Option; {
	case terms == nil && instrument.AssetClass == api.Option:
		return api.Errorf(api.Unsupported,
			"the strike and expiration of %s are unknown, so no order in it can be checked", instrument.Symbol)
	case terms != nil && !a.Now.Before(terms.ExpiresAt):
		return api.Errorf(api.InvalidArgument, "%s expired on %s; get_option_chain lists the live contracts",
			strings.ToUpper(instrument.Symbol), terms.Expiration).At("symbol")
	}
	return nil
}

// resize sets the quantity, if either is given.
func (o *Order) resize(quantity, lots *api.Decimal) (err error) {
	if quantity != nil || lots != nil {
		o.Quantity, err = Units(o.Instrument, quantity, lots)
	}
	return err
}

func (o *Order) setBracketByPips(request *api.OrderRequest) error {
	if (request.StopPips != nil || request.TakeProfitPips != nil) && !o.Instrument.Pip.IsPositive() {
		return api.Errorf(api.InvalidArgument,
			"the pip of %s is unknown; give stopLoss and takeProfit as prices", o.Symbol).At("stopPips")
	}
	entry, _ := firstFill(o.OrderParams, o.Quote)
	pip := signed(o.Side, o.Instrument.Pip)
	if request.StopPips != nil {
		o.StopLoss = onTick(new(entry.Sub(request.StopPips.Mul(pip))), o.Instrument.Tick)
	}
	if request.TakeProfitPips != nil {
		o.TakeProfit = onTick(new(entry.Add(request.TakeProfitPips.Mul(pip))), o.Instrument.Tick)
	}
	return nil
}

func (a *Account) sizeByRisk(o *Order, riskPct api.Decimal) {
	distance := o.direction().Gain(*o.StopLoss, worstFill(o.fillTerms(), o.Quote))
	budget := a.percentOfEquity(riskPct)
	o.Quantity = sizing.Quantity(budget, distance.Mul(o.Rate), o.Instrument.Step)
	if !distance.IsPositive() {
		return // reported as a stop on the wrong side
	}
	equity, currency := a.Balances.Equity, a.Balances.Currency
	o.Sizing = &api.Sizing{
		Currency: currency, Equity: equity, RiskBudget: budget, StopDistance: distance, ConversionRate: o.Rate,
		Arithmetic: fmt.Sprintf("%s %s × %s%% ÷ (%s to the stop × rate %s), rounded down to a step of %s = %s units",
			equity, currency, riskPct, distance, o.Rate, o.Instrument.Step, o.Quantity),
	}
	if o.Quantity.IsZero() || o.Quantity.LessThan(o.Instrument.MinQuantity) {
		o.Violations.Add("minQuantity", "the risk allows less than the smallest order of %s units: %s",
			smallestOrder(o.Instrument), o.Sizing.Arithmetic)
	}
}

// sizeByValue gives the order as many whole steps as an amount of the account's currency pays for, before costs.
func (a *Account) sizeByValue(o *Order, value api.Decimal) {
	each := o.valueOf(o.OrderParams, decimal.NewFromInt(1))
	o.Quantity = sizing.Quantity(value, each, o.Instrument.Step)
	if o.Quantity.IsZero() || o.Quantity.LessThan(o.Instrument.MinQuantity) {
		o.Violations.Add("minQuantity", "a value of %s is less than the smallest order, %s units at %s each",
			a.money(value), smallestOrder(o.Instrument), a.money(each))
	}
}

// classify sets Closes on an order that only reduces a position. Any other is an entry.
func (a *Account) classify(o *Order) {
	ownedOutright := o.Instrument.AssetClass == api.Stock || o.Instrument.Leverage.Equal(decimal.NewFromInt(1))
	held, free := a.opposite(o.Symbol, o.Side), decimal.Zero
	if held != nil {
		free = a.uncommitted(held, o.Replaces)
	}
	if o.Instrument.Option != nil && o.Side == api.Sell && held == nil {
		o.Side = api.SellShort // selling is how an option is written; allowNakedOptions guards it
	}
	switch {
	case held != nil && o.Side == api.SellShort && ownedOutright:
		o.Violations.Add("position", "the account is long %s %s; close that before selling short",
			held.Quantity, o.Symbol)
	case held != nil && o.Unfilled().IsPositive() && !o.Unfilled().GreaterThan(free):
		o.Closes = held.PositionID
	case held != nil && !free.Equal(held.Quantity):
		o.Violations.Add("position", "of the %s %s held, other orders are already closing all but %s; "+
			"cancel them, or use close_position", held.Quantity, o.Symbol, free)
	case o.Side == api.BuyToCover:
		o.Violations.Add("position", "buyToCover only reduces a short position, and %s %s can be covered; "+
			"use buy to go long, or close_position", free, o.Symbol)
	case o.Side == api.Sell && ownedOutright:
		o.Violations.Add("position", "sell only reduces a long position in %s, and %s can be sold; "+
			"use sellShort to go short, or close_position", o.Symbol, free)
	}
}

// checkLevels holds prices, as rounded, to their sides of the market.
func (o *Order) checkLevels() {
	o.checkPositive()
	market := MarketPrice(o.Quote, o.direction())
	if o.Type == api.OCO {
		o.checkSides(o.direction().Closing().Direction(), o.StopLoss, o.TakeProfit, market, market)
		return
	}
	entry, atOnce := firstFill(o.OrderParams, o.Quote)
	stopBound := entry
	if atOnce { // a stop inside the spread would fill straight away
		stopBound = closingPrice(o.Quote, o.direction())
	} else if o.LimitPrice != nil && o.direction().Gain(*o.LimitPrice, entry).IsPositive() {
		stopBound = *o.LimitPrice
	}
	o.checkSides(o.direction(), o.StopLoss, o.TakeProfit, stopBound, entry)
}

func (o *Order) checkPositive() {
	for _, price := range []*api.Decimal{o.LimitPrice, o.StopPrice, o.StopLoss, o.TakeProfit} {
		if price != nil && !price.IsPositive() {
			o.Violations.Add("price", "a price rounds to %s with a tick size of %s; it must be above 0",
				price, o.Instrument.Tick)
		}
	}
}

func (o *Order) checkSides(held api.Direction, stop, target *api.Decimal, stopBound, targetBound api.Decimal) {
	losing, winning := "below", "above"
	if held == api.Short {
		losing, winning = winning, losing
	}
	if stop != nil && !held.Gain(*stop, stopBound).IsPositive() {
		o.Violations.Add("stopSide", "stopLoss, rounded to the tick, is %s; for a %s it must be %s %s",
			stop, held, losing, stopBound)
	}
	if target != nil && !held.Gain(targetBound, *target).IsPositive() {
		o.Violations.Add("targetSide", "takeProfit, rounded to the tick, is %s; for a %s it must be %s %s",
			target, held, winning, targetBound)
	}
}
