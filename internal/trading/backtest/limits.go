package backtest

import (
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/risk"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// This file puts a run's orders to package risk, as the desk does. Its prices and quantities are those of the day,
// and not adjusted for later splits.

// sampledOrders is how many of its first orders a run with no account puts to the default limits, for a note.
const sampledOrders = 20

// sizeRules are the default limits that the note is about.
var sizeRules = []string{"maxPositionPct", "maxRiskPct", "maxOpenPositions"}

var defaultLimits = risk.DefaultLimits()

// limitState is what the limits remember in a run.
type limitState struct {
	periods risk.LossPeriods
	// measured rows of the equity curve are in the periods. lowest is the least equity checked since they last changed.
	measured int
	lowest   float64
	// lastLossAt is the start of the last bar in which a fill realised a loss.
	lastLossAt time.Time
	sampled    int
}

// passesLimits reports whether the account would take an order that opens or raises a position.
func (r *run) passesLimits(b *book, intent *strategy.Intent, order *strategy.Order, at tick, equity float64) bool {
	if r.Account == nil {
		if r.detail == withTrades {
			r.sampleDefaultLimits(b, intent, order, at, equity)
		}
		return true
	}
	account := r.riskAccount(r.Account.Limits, at, equity+r.Account.OtherEquity)
	account.Live = r.Account.Mode == api.Live
	account.Now = timeOf(b.Bars.Time[b.bar])
	account.EntryBlocks = r.entryBlocks(account.Now, equity)
	broken := r.brokenRules(account, b, intent, order, at)
	r.journal.addOrder(b, intent, order, at, broken)
	if len(broken) == 0 {
		return true
	}
	if r.refused == nil {
		r.refused = map[string]int{}
	}
	r.refused[broken[0]]++
	return false
}

func (r *run) sampleDefaultLimits(b *book, intent *strategy.Intent, order *strategy.Order, at tick, equity float64) {
	crowded := r.taken >= defaultLimits.MaxOpenPositions && !b.held
	if crowded && !slices.Contains(r.beyondDefaults, "maxOpenPositions") {
		r.beyondDefaults = append(r.beyondDefaults, "maxOpenPositions")
	}
	if r.limits.sampled >= sampledOrders || !b.Instrument.Tick.IsPositive() || !b.Instrument.Step.IsPositive() {
		return
	}
	r.limits.sampled++
	for _, rule := range r.brokenRules(r.riskAccount(defaultLimits, at, equity), b, intent, order, at) {
		if slices.Contains(sizeRules, rule) && !slices.Contains(r.beyondDefaults, rule) {
			r.beyondDefaults = append(r.beyondDefaults, rule)
		}
	}
}

// brokenRules names the rules that an order breaks, or failing that, its hedge.
func (r *run) brokenRules(
	account *risk.Account, b *book, intent *strategy.Intent, order *strategy.Order, at tick,
) (rules []string) {
	quote := quoteOf(b.track, b.terms, b.bar, at)
	planned, rules := check(account, b.track, quote, RequestOf(intent, order.Quantity, quote.Shares))
	if len(rules) > 0 || r.hedge == nil {
		return rules
	}
	account.Orders = append(account.Orders, risk.WorkingOrder{OrderParams: planned, Outstanding: planned.Quantity})
	quote = quoteOf(r.hedge, &r.hedgeTerms, r.hedge.barAt(at), at)
	hedge := strategy.Intent{Long: !intent.Long, Price: exits.None, Stop: exits.None, Target: exits.None}
	_, rules = check(account, r.hedge, quote, RequestOf(&hedge, order.HedgeQuantity, quote.Shares))
	return rules
}

func check(
	account *risk.Account, t *track, quote strategy.Quote, request *api.OrderRequest,
) (planned api.OrderParams, rules []string) {
	last := approx.Scale(quote.Price, quote.Shares)
	market := risk.Market{
		Instrument: t.Instrument, Rate: exact(quote.Rate), BarClock: true,
		Quote: api.Quote{Last: exact(last), Bid: exact(last - quote.BelowMid), Ask: exact(last + quote.AboveMid)},
	}
	market.Instrument.Leverage = exact(quote.Leverage)
	market.Instrument.Step, market.Instrument.MinQuantity = exact(quote.Step), exact(quote.MinQuantity)
	order, err := account.Plan(market, request)
	if err != nil {
		return planned, []string{"the quantity step"}
	}
	for _, violation := range account.Check(order).Violations {
		rules = append(rules, violation.Rule)
	}
	return order.OrderParams, rules
}

// RequestOf is the order that an entry is put to the limits as, in the shares of its day. It names no symbol.
func RequestOf(intent *strategy.Intent, quantity, shares float64) *api.OrderRequest {
	request := &api.OrderRequest{
		Side: api.SellShort, Type: api.Market, TIF: api.GTC, Size: api.Size{Quantity: new(exact(quantity / shares))},
		StopLoss: priceOf(intent.Stop, shares), TakeProfit: priceOf(intent.Target, shares),
	}
	if intent.Long {
		request.Side = api.Buy
	}
	switch intent.Type {
	case strategy.LimitOrder:
		request.Type, request.LimitPrice = api.Limit, priceOf(intent.Price, shares)
	case strategy.StopOrder:
		request.Type, request.StopPrice = api.Stop, priceOf(intent.Price, shares)
	}
	return request
}

func exact(value float64) api.Decimal { return decimal.NewFromFloat(approx.Denoise(value)) }

func priceOf(level exits.Level, shares float64) *api.Decimal {
	if !level.IsSet() {
		return nil
	}
	return new(exact(float64(level) * shares))
}

// riskAccount is the run's account at an open.
func (r *run) riskAccount(limits risk.Limits, at tick, equity float64) *risk.Account {
	account := &risk.Account{Limits: limits, Balances: api.Balances{Currency: r.currency, Equity: exact(equity)}}
	account.Positions = make([]risk.Position, 0, len(r.holdings))
	for i := range r.books {
		b := &r.books[i]
		if b.held {
			account.Positions = append(account.Positions, r.riskPosition(&b.own, b.Exits.Stop, at))
		}
		if b.held && r.hedge != nil {
			account.Positions = append(account.Positions, r.riskPosition(&b.other, exits.None, at))
		}
		if b.working {
			request := RequestOf(&b.order.intent, b.order.Quantity, b.sharesAfter(b.bar))
			account.Orders = append(account.Orders, risk.WorkingOrder{
				Outstanding: *request.Quantity,
				OrderParams: api.OrderParams{
					Symbol: b.Instrument.Symbol, Side: request.Side, Type: request.Type, Quantity: *request.Quantity,
					LimitPrice: request.LimitPrice, StopPrice: request.StopPrice, StopLoss: request.StopLoss,
				},
			})
		}
	}
	return account
}

func (r *run) riskPosition(h *holding, stop exits.Level, at tick) risk.Position {
	shares := h.sharesAfter(h.barAt(at))
	_, value := h.mark(at)
	kept := &h.asDecimals
	position := risk.Position{
		Class: h.Instrument.AssetClass, Margin: *kept.margin.of(value / h.terms.Leverage),
		Position: api.Position{
			PositionID: h.Instrument.Symbol, Symbol: h.Instrument.Symbol, Side: h.side(),
			Quantity: *kept.quantity.of(h.quantity() / shares), AveragePrice: *kept.price.of(h.price * shares),
		},
	}
	if stop.IsSet() {
		position.StopLoss = kept.stop.of(float64(stop) * shares)
	}
	return position
}

// positionDecimals are a holding's figures as they were last put to the limits. Every order is checked against every
// position, and converting them again would be most of the work.
type positionDecimals struct{ margin, quantity, price, stop keptDecimal }

type keptDecimal struct {
	from  float64
	value *api.Decimal
}

func (k *keptDecimal) of(value float64) *api.Decimal {
	if k.value == nil || k.from != value {
		*k = keptDecimal{value, new(exact(value))}
	}
	return k.value
}

// entryBlocks applies the loss limits and the cooldown. Like a paper account on bar files, it measures the equity at
// each close and as an order is placed, and times each by its bar's start.
func (r *run) entryBlocks(now time.Time, equity float64) (blocks risk.Violations) {
	state := &r.limits
	for ; state.measured < r.curve.Len(); state.measured++ {
		r.measureLosses(timeOf(r.times[r.from+state.measured]), r.equity[state.measured])
	}
	r.measureLosses(now, equity)
	for i, rule := range risk.LossRules {
		if state.periods[i].Reached {
			blocks.Add(rule, "the loss limit was reached")
		}
	}
	cooldown := time.Duration(r.Account.Limits.CooldownMinutes) * time.Minute
	if cooldown > 0 && now.Before(state.lastLossAt.Add(cooldown)) {
		blocks.Add("cooldownMinutes", "entries pause after a loss")
	}
	return blocks
}

// measureLosses takes in the equity at a time after the rows that have been measured.
func (r *run) measureLosses(now time.Time, equity float64) {
	state, limits := &r.limits, &r.Account.Limits
	equity += r.Account.OtherEquity
	if state.periods.Due(now) {
		before := r.curve.Start()
		if state.measured > 0 {
			before = r.equity[state.measured-1]
		}
		state.periods.Advance(now, func(time.Time) api.Decimal { return exact(before + r.Account.OtherEquity) })
		state.lowest = math.Inf(1)
	}
	if equity < state.lowest { // only a new low can reach another limit
		state.lowest = equity
		state.periods.Check(risk.LossLimits{limits.MaxDailyLossPct, limits.MaxWeeklyLossPct, limits.MaxMonthlyLossPct},
			risk.Standing{Equity: exact(equity), Profit: exact(equity)})
	}
}
