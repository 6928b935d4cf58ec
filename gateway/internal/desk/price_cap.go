package desk

import (
	"sort"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/internal/trading/risk"
)

// planTrigger plans the order that a trigger stands for. With maxGapPct, riskPct sizes it for a fill at the cap.
func (s *session) planTrigger(market risk.Market, request *api.OrderRequest, maxGapPct *api.Decimal) (*plan, error) {
	account := s.riskAccount()
	order, err := account.Plan(market, request)
	switch {
	case err != nil:
		return nil, err
	case order.Closes != "" && maxGapPct != nil:
		return nil, api.Errorf(api.InvalidArgument, "this trigger is an exit, so it takes no maxGapPct").At("maxGapPct")
	case order.Closes != "":
		return &plan{Order: order, gtt: true}, nil
	}
	priceCap := &managed.Cap{Percent: maxGapPct, Tick: market.Instrument.Tick}
	if maxGapPct != nil {
		order, err = account.PlanCapped(market, request, priceCap.Price(order.OrderParams))
	}
	return &plan{Order: order, gtt: true, priceCap: priceCap}, err
}

// limitToCap turns the market order of a trigger that has fired into a limit through the market, and within its cap.
// Its stop and target go with it, as with any entry. A broker with no stop-limit orders, as MetaTrader, is taken to
// refuse a limit through the market, and still gets the market order.
func (s *session) limitToCap(o *ledger.Order, market broker.InstrumentQuote, priceCap api.Decimal) {
	can := s.Broker.Capabilities(market.Instrument.AssetClass)
	if !can.StopLimit {
		return
	}
	side := o.Side.Direction()
	price := risk.MarketPrice(market.Quote, side)
	limit := priceThrough(price, market.Instrument.Tick, side, market.Instrument.Option != nil, 0)
	if side.Gain(priceCap, limit).IsPositive() {
		limit = priceCap
	}
	o.Type, o.LimitPrice, o.Triggered = api.Limit, &limit, true
	if can.Day {
		o.TIF = api.ForDay
	}
	if len(s.check(s.planAgain(o, market)).Violations) > 0 { // the room for slippage must not get it refused
		o.LimitPrice = new(price.DivRound(market.Instrument.Tick, 0).Mul(market.Instrument.Tick))
	}
}

// fitCap gives a trigger's order the price of its cap, for the limits to judge. A default cap is first narrowed to the
// room that they leave, so that it is never itself the reason for a refusal or an approval. It returns the cap to keep.
func (s *session) fitCap(priceCap *managed.Cap, order *risk.Order, check func(*risk.Order) risk.Result) *managed.Cap {
	order.PriceCap = priceCap.Price(order.OrderParams)
	if order.PriceCap == nil || priceCap.Percent != nil {
		return priceCap
	}
	trigger, trial := *order.StopPrice, *order
	trial.PriceCap = &trigger
	atTrigger := check(&trial)
	if len(atTrigger.Violations) > 0 {
		order.PriceCap = &trigger
		return priceCap
	}
	isTooWide := func(ticks int) bool {
		trial.PriceCap = priceCap.Narrowed(trigger, ticks).Price(order.OrderParams)
		result := check(&trial)
		return len(result.Violations) > 0 || result.NeedsApproval && !atTrigger.NeedsApproval
	}
	ticks := int(order.PriceCap.Sub(trigger).Abs().Div(priceCap.Tick).IntPart())
	if !isTooWide(ticks) {
		return priceCap
	}
	narrowed := priceCap.Narrowed(trigger, sort.Search(ticks, isTooWide)-1)
	order.PriceCap = narrowed.Price(order.OrderParams)
	broker.Warn(s.Context, "The account's limits leave room for a fill at no worse than %s, so that is the priceCap, "+
		"and a price that jumps past it is not traded. A smaller order leaves more room.", order.PriceCap)
	return narrowed
}
