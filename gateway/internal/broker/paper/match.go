package paper

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// step is a stretch of last prices: a bar, what was added to one, or a quote.
type step struct {
	indicators.Bar
	// continues is set if it comes after all that was seen of the bar at Time.
	continues bool
	// isQuote is set if it only repeats the last price.
	isQuote bool
}

// level is an order, or a position's exits, as the fill rule takes it.
type level struct {
	order       *order // nil for the exits
	watch       *watch
	buy         bool
	stop, limit float64 // NaN for none
}

// hit is a level that a step reaches.
type hit struct {
	level
	stopped bool
	price   float64 // on the level's side of the spread
	// last is the last price at that moment, and within the bar that it was tested on.
	last   float64
	within indicators.Bar
}

func float(price *api.Decimal) float64 {
	if price == nil {
		return math.NaN()
	}
	return price.InexactFloat64()
}

func isBuy(side api.Side) bool { return side.Direction() == api.Long }

func (o *order) level() level {
	l := level{order: o, watch: &o.Watch, buy: isBuy(o.Side), stop: math.NaN(), limit: math.NaN()}
	switch {
	case o.Type == api.OCO:
		l.stop, l.limit = float(o.StopLoss), float(o.TakeProfit)
	case o.Type == api.Limit || o.Triggered:
		l.limit = float(cmp.Or(o.LimitPrice, o.PriceCap))
	case o.Type == api.Market: // a stop that every price has passed
		l.stop = math.Inf(1)
		if l.buy {
			l.stop = math.Inf(-1)
		}
	default:
		l.stop = float(o.StopPrice)
	}
	return l
}

func (s *accountTx) levels(t *ticker) []level {
	if s.exitsWait(t) {
		return s.marketOrders(t)
	}
	if t.levelsAt == s.changes {
		return t.levels
	}
	t.levels, t.levelsAt = nil, s.changes
	if p := s.position(t.Instrument.Symbol); p != nil && p.hasLevels() {
		target, _ := p.nextTarget()
		t.levels = append(t.levels,
			level{watch: &p.Watch, buy: p.Side == api.Short, stop: float(p.Stop), limit: float(target)})
	}
	for _, o := range s.Working {
		held := s.options.HoldTriggers && o.GTT && o.Closes == ""
		if !held && strings.EqualFold(o.Symbol, t.Instrument.Symbol) {
			t.levels = append(t.levels, o.level())
		}
	}
	return t.levels
}

func (t *ticker) offset(buy bool) float64 {
	if buy {
		return t.toAsk
	}
	return t.toBid
}

// shift adds two decimal prices without the error of a float's sum.
func (t *ticker) shift(price, by float64) float64 {
	if by == 0 {
		return price
	}
	return math.Round((price+by)*t.scale) / t.scale
}

// side is the ask for a buy, or the bid, that goes with a last price.
func (t *ticker) side(buy bool, last float64) float64 { return t.shift(last, t.offset(buy)) }

func (t *ticker) test(l level, bar indicators.Bar) (hit, bool) {
	prices := fill.Bar{Open: t.side(l.buy, bar.Open), High: t.side(l.buy, bar.High), Low: t.side(l.buy, bar.Low)}
	price, reason, _ := fill.Exit(!l.buy, l.stop, l.limit, prices)
	if reason == fill.NotFilled {
		return hit{}, false
	}
	return hit{
		level: l, stopped: reason == fill.StopLoss, price: price, last: t.shift(price, -t.offset(l.buy)), within: bar,
	}, true
}

// match fills all that a step reaches, one at a time, since each fill changes what is left.
func (s *accountTx) match(t *ticker, at step) {
	s.expire(t, func(o *order) bool { return o.Expires != 0 && at.Time >= o.Expires })
	if p := s.position(t.Instrument.Symbol); p != nil && !at.isQuote {
		p.MovedAtClose = false
	}
	for {
		first, ok := s.firstHit(t, at)
		if !ok {
			break
		}
		s.execute(t, first, at.Bar)
	}
	s.noteBest(t, at)
	for _, l := range s.levels(t) {
		l.watch.rest = nil
	}
	s.expire(t, func(o *order) bool { return o.Expires == 0 && !at.continues && at.Time > o.Placed })
}

// expireAfterClose ends day orders by the wall clock, since a closed market's own time stands still.
// It waits until a delayed feed has had time to send the session's last prices.
func (s *accountTx) expireAfterClose(t *ticker) {
	const longestDelay = 30 * api.Minute
	if !t.BarClock {
		s.expire(t, func(o *order) bool { return o.Expires != 0 && s.now.Unix() >= o.Expires+longestDelay })
	}
}

func (s *accountTx) expire(t *ticker, due func(*order) bool) {
	for _, l := range s.levels(t) {
		if l.order != nil && l.order.TIF == api.ForDay && due(l.order) {
			s.end(l.order, api.Expired, "its day ended")
		}
	}
}

// firstHit takes a bar to go from its open, first against the position and
// then the other way. Of equals, the position's exits come first, then older orders.
func (s *accountTx) firstHit(t *ticker, at step) (hit, bool) {
	var hits []hit
	p := s.position(t.Instrument.Symbol)
	for _, l := range s.levels(t) {
		bar, applies := l.watch.part(at)
		if !applies || l.order == nil && p.MovedAtClose {
			continue
		}
		if h, ok := t.test(l, bar); ok {
			hits = append(hits, h)
		}
	}
	if len(hits) == 0 {
		return hit{}, false
	}
	leg := func(h hit) int {
		switch {
		case h.last == h.within.Open:
			return 0
		case p == nil || (h.last < at.Open) == (p.Side == api.Long):
			return 1
		}
		return 2
	}
	return slices.MinFunc(hits, func(a, b hit) int {
		return cmp.Or(cmp.Compare(leg(a), leg(b)), cmp.Compare(math.Abs(a.last-at.Open), math.Abs(b.last-at.Open)))
	}), true
}

// after is the part of the bar that surely follows the hit. A price that rose to
// the level goes on to the high, but its low may have come before.
func (h *hit) after() indicators.Bar {
	rest := h.within
	if h.last > rest.Open {
		rest.Low = min(h.last, rest.Close)
	} else if h.last < rest.Open {
		rest.High = max(h.last, rest.Close)
	}
	rest.Open = h.last
	return rest
}

// price is what a hit fills at: slipped if it takes the market, and on the tick, against the trader.
func (s *accountTx) price(t *ticker, h hit) api.Decimal {
	return s.applySlippage(t, h.buy, decimal.NewFromFloat(h.price), h.stopped)
}

func (s *accountTx) applySlippage(t *ticker, buy bool, price api.Decimal, slips bool) api.Decimal {
	if slips && !s.options.SlippagePct.IsZero() {
		slip := sizing.PercentOf(price, s.options.SlippagePct)
		if !buy {
			slip = slip.Neg()
		}
		price = price.Add(slip)
	}
	tick := t.Instrument.Tick
	ticks, over := price.QuoRem(tick, 0)
	if buy && over.IsPositive() {
		ticks = ticks.Add(one)
	}
	return decimal.Max(ticks, one).Mul(tick)
}

func (s *accountTx) execute(t *ticker, h hit, bar indicators.Bar) {
	o, rest := h.order, h.after()
	if o != nil && !o.Triggered && (o.Type == api.StopLimit || o.isPastCap(h.price)) {
		o.Triggered, o.Watch = true, watch{Since: bar.Time, rest: &rest}
		s.changes++
		return
	}
	reason := ""
	if o == nil || o.Type == api.OCO {
		reason = "takeProfit"
		if h.stopped {
			reason = "stopLoss"
		}
	}
	price := s.price(t, h)
	if o == nil {
		p := s.position(t.Instrument.Symbol)
		if _, isManaged := p.nextTarget(); isManaged && !h.stopped {
			s.scaleOut(t, p, price, reason)
		} else {
			s.closeOut(t, p, price, reason)
		}
		return
	}

	if o.isPastCap(price.InexactFloat64()) { // by slippage
		price = *o.PriceCap
	}

	// Margin and losses are judged at the moment of the fill, not at the bar's close.
	behind := t.behind
	if behind {
		t.markNear(h.last)
	}
	err := s.checkMargin(t, o, price, false)
	if s.isEntry(o) {
		s.enforceLosses(s.lossState())
	}
	t.behind = behind
	if o.Status.Final() { // a loss limit has cancelled it
		return
	}
	if err != nil {
		s.end(o, api.Rejected, err.Error())
		return
	}
	if p := s.fillOrder(t, o, price, reason); p != nil {
		before := p.Stop
		p.attachExits(o, h, bar)
		p.attachManaged(o, before)
	}
}

// isPastCap reports whether a price is worse than the order may enter at.
func (o *order) isPastCap(price float64) bool {
	return o.PriceCap != nil && o.Side.Direction().Gain(*o.PriceCap, decimal.NewFromFloat(price)).IsPositive()
}

func (p *position) hasLevels() bool { return p.Stop != nil || p.Target != nil || p.Managed.Active() }

// attachExits gives a position the exits of the entry that has just filled into it.
func (p *position) attachExits(entry *order, h hit, bar indicators.Bar) {
	if bar.Time < p.Watch.Since && entry.StopLoss == nil && entry.TakeProfit == nil {
		return // a feed that has fallen behind must not wake the old exits
	}
	p.Watch.Since = bar.Time
	// In doubt the stop is reached and a new target is not. An old target has had the whole bar.
	rest, keptTarget := h.after(), entry.TakeProfit == nil
	if entry.Managed != nil && p.Target == nil && p.Managed == nil { // its targets and break-even are new
		keptTarget = false
	}
	if p.Side == api.Long || keptTarget {
		rest.Low = bar.Low
	}
	if p.Side == api.Short || keptTarget {
		rest.High = bar.High
	}
	p.Stop, p.Target = cmp.Or(entry.StopLoss, p.Stop), cmp.Or(entry.TakeProfit, p.Target)
	if p.hasLevels() || entry.Managed != nil {
		p.Watch.rest = &rest
	}
}
