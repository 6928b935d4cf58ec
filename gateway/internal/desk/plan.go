package desk

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/options"
	"github.com/tickside/tickside/internal/trading/sizing"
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
	// effect is set by check: what the order does to the options on its underlying.
	effect options.Effect
	// isClose marks a market close, for which resting exits make way.
	isClose bool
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
