package backtest_test

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// naive is a second simulator, written from the manual's words. It visits every symbol on every day, keeps real cash,
// and has its rules as Go functions. It knows one calendar, one currency and whole shares without leverage.
type naive struct {
	api.Strategy
	rules   naiveRules
	symbols []*naiveSymbol
	hedge   *naiveSymbol

	cash   float64
	trades []naiveTrade
	equity []float64
}

type naiveRules struct {
	// These are by side: long, then short. Any may be nil.
	entry, exit, add                  [2]func(s *naiveSymbol, bar int) bool
	price                             [2]func(s *naiveSymbol, bar int) float64
	filter                            func(s *naiveSymbol, bar int) bool
	priority, stopLevel, rank, weight func(s *naiveSymbol, bar int) float64
}

type naiveSymbol struct {
	indicators.Bars
	name      string
	dividends map[int64]float64
	bar       int // today's, or -1
	closed    int // bars that have closed
	last      float64

	*naivePosition
	order  *naiveOrder
	weight *float64
	place  int
}

type naivePosition struct {
	sign, quantity, entered, entryPrice, flow, hedged float64
	stop, breakEvenAt, highest                        float64
	targets                                           [][2]float64 // price, and percent or 0
	entries, barsHeld                                 int
	opened                                            int64
}

type naiveOrder struct{ sign, level, price, quantity, hedged, stop, target float64 }

type naiveTrade struct {
	Symbol        string
	Entry, Exit   int64
	Quantity, Pnl float64
	Reason        api.ExitReason
}

func newNaiveSymbol(m *backtest.Market) *naiveSymbol {
	s := &naiveSymbol{Bars: m.Bars, name: m.Symbol, dividends: map[int64]float64{}}
	for _, action := range m.Actions {
		s.dividends[action.Time] = action.Dividend
	}
	return s
}

func runNaively(spec api.Strategy, rules naiveRules, input backtest.Input) *naive {
	n := &naive{Strategy: spec, rules: rules, cash: spec.Cash}
	for i := range input.Markets {
		n.symbols = append(n.symbols, newNaiveSymbol(&input.Markets[i]))
	}
	all := n.symbols
	if input.Hedge != nil {
		n.hedge = newNaiveSymbol(input.Hedge)
		all = append(slices.Clip(all), n.hedge)
	}
	var days []int64
	for _, s := range all {
		days = append(days, s.Time...)
	}
	days = slices.Compact(slices.Sorted(slices.Values(days)))
	for i, day := range days {
		for _, s := range all {
			if s.bar = slices.Index(s.Time, day); s.bar >= 0 {
				s.last = s.Open[s.bar]
			}
		}
		n.payDividends(day)
		if spec.Rebalance == nil {
			n.open(day)
		} else {
			n.rebalance(day, i > 0 && time.Unix(day, 0).UTC().Month() != time.Unix(days[i-1], 0).UTC().Month())
		}
		for _, s := range all {
			if s.bar >= 0 {
				s.last, s.closed = s.Close[s.bar], s.bar+1
			}
		}
		for _, s := range n.symbols {
			if s.bar >= 0 {
				n.finishDay(s, day, i < len(days)-1)
			}
		}
		equity, _ := n.value()
		n.equity = append(n.equity, equity)
	}
	return n
}

func (n *naive) payDividends(day int64) {
	for _, s := range n.symbols {
		if s.naivePosition == nil {
			continue
		}
		paid := s.sign * s.quantity * s.dividends[day]
		if n.hedge != nil {
			paid -= s.sign * s.hedged * n.hedge.dividends[day]
		}
		n.cash += paid
		s.flow += paid
	}
}

func (n *naive) quote(mid, sign float64) float64 { return mid + sign*n.Costs.Spread/2 }

func (n *naive) slip(price, sign float64) float64 { return price * (1 + sign*n.Costs.SlippagePct/100) }

func (n *naive) market(mid, sign float64) float64 { return n.slip(n.quote(mid, sign), sign) }

func (n *naive) value() (equity, free float64) {
	equity = n.cash
	count := func(sign, quantity, mid float64) {
		equity += sign * quantity * n.quote(mid, -sign)
		free -= quantity * n.quote(mid, -sign)
	}
	for _, s := range n.symbols {
		if s.naivePosition != nil {
			count(s.sign, s.quantity, s.last)
		}
		if s.naivePosition != nil && n.hedge != nil {
			count(-s.sign, s.hedged, n.hedge.last)
		}
	}
	return equity, equity + free
}

func (n *naive) trade(p *naivePosition, sign, quantity, price float64) {
	if quantity > 0 {
		flow := -sign*quantity*price - quantity*price*n.Costs.CommissionPct/100 - n.Costs.CommissionPerOrder
		n.cash += flow
		p.flow += flow
	}
}

func (n *naive) sell(s *naiveSymbol, quantity, price float64, day int64, reason api.ExitReason) {
	if n.hedge != nil {
		part := floor(s.hedged * quantity / s.quantity)
		n.trade(s.naivePosition, s.sign, part, n.market(n.hedge.last, s.sign))
		s.hedged -= part
	}
	n.trade(s.naivePosition, -s.sign, quantity, price)
	if s.quantity -= quantity; s.quantity == 0 {
		n.trades = append(n.trades, naiveTrade{s.name, s.opened, day, s.entered, s.flow, reason})
		s.naivePosition = nil
	}
}

func (n *naive) buy(s *naiveSymbol, o *naiveOrder, day int64) {
	if s.naivePosition == nil {
		s.naivePosition = &naivePosition{sign: o.sign, stop: o.stop, opened: day, breakEvenAt: math.NaN()}
		risk := o.sign * (o.price - o.stop)
		if n.Stop != nil && n.Stop.BreakEvenAtR > 0 && risk > tie {
			s.breakEvenAt = o.price + o.sign*risk*n.Stop.BreakEvenAtR
		}
		if !math.IsNaN(o.target) {
			s.targets = [][2]float64{{o.target, 0}}
		}
		for _, target := range n.Targets {
			if risk > tie {
				s.targets = append(s.targets, [2]float64{o.price + o.sign*risk*target.R, target.Percent})
			}
		}
	}
	s.entryPrice = (s.entryPrice*s.quantity + o.price*o.quantity) / (s.quantity + o.quantity)
	s.quantity, s.entered, s.hedged, s.entries = s.quantity+o.quantity, s.entered+o.quantity, s.hedged+o.hedged,
		s.entries+1
	n.trade(s.naivePosition, o.sign, o.quantity, o.price)
	if n.hedge != nil {
		n.trade(s.naivePosition, -o.sign, o.hedged, n.market(n.hedge.last, -o.sign))
	}
}

// tie is how near two prices must be to count as equal.
const tie = 1e-9

func floor(x float64) float64 { return math.Floor(x + tie) }

func sideOf(sign float64) int { return int(1-sign) / 2 }

// exits fills the stop and the targets that prices reach.
func (n *naive) exits(s *naiveSymbol, open, high, low float64, day int64) {
	for s.naivePosition != nil {
		sign, target := s.sign, math.NaN()
		if len(s.targets) > 0 {
			target = sign * s.targets[0][0]
		}
		// Turned so that higher is better, at the prices that it can be closed at.
		first, a, b := sign*n.quote(open, -sign), sign*n.quote(high, -sign), sign*n.quote(low, -sign)
		stop := sign * s.stop
		switch {
		case first <= stop+tie || min(a, b) <= stop+tie && !(first >= target-tie):
			n.sell(s, s.quantity, n.slip(sign*min(first, stop), -sign), day, api.ExitStopLoss)
		case max(a, b) >= target-tie:
			quantity := s.quantity
			if percent := s.targets[0][1]; percent > 0 {
				quantity = min(quantity, floor(s.entered*percent/100))
			}
			s.targets = s.targets[1:]
			n.sell(s, quantity, sign*max(first, target), day, api.ExitTakeProfit)
		default:
			return
		}
	}
}

func (n *naive) open(day int64) {
	type wish struct {
		*naiveSymbol
		side, priority float64
		add            bool
	}
	var wishes []wish
	for _, s := range n.symbols {
		if s.bar < 1 {
			continue
		}
		holds := func(rule func(*naiveSymbol, int) bool) bool { return rule != nil && rule(s, s.bar-1) }
		w := wish{naiveSymbol: s}
		if long, short := holds(n.rules.entry[0]), holds(n.rules.entry[1]); long && !short {
			w.side = 1
		} else if short && !long {
			w.side = -1
		}
		if n.rules.priority != nil {
			w.priority = n.rules.priority(s, s.bar-1)
		}
		if s.naivePosition != nil {
			reverses := w.side == -s.sign
			if !reverses {
				w.side = 0
			}
			switch side := sideOf(s.sign); {
			case reverses || holds(n.rules.exit[side]):
				n.sell(s, s.quantity, n.market(s.last, -s.sign), day, api.ExitSignal)
			case holds(n.rules.add[side]) && s.entries < []*api.SideRules{n.Long, n.Short}[side].MaxEntries:
				w.side, w.add = s.sign, true
			}
		}
		n.exits(s, s.last, s.last, s.last, day)
		if w.side != 0 && (!w.add || s.naivePosition != nil) {
			wishes = append(wishes, w)
		}
	}
	sort.SliceStable(wishes, func(a, b int) bool {
		if wishes[a].add != wishes[b].add {
			return wishes[a].add
		}
		return wishes[a].priority > wishes[b].priority
	})
	equity, free := n.value()
	for _, w := range wishes {
		taken := 0
		for _, s := range n.symbols {
			if s.naivePosition != nil || s.order != nil {
				taken++
			}
		}
		if w.add || n.Positions.Max == 0 || taken < n.Positions.Max {
			free -= n.enter(w.naiveSymbol, w.side, equity, free, day)
		}
	}
}

func (n *naive) stopFrom(s *naiveSymbol, bar int, from, sign float64) float64 {
	switch {
	case n.Stop == nil:
		return math.NaN()
	case n.rules.stopLevel != nil:
		return n.rules.stopLevel(s, bar)
	}
	return from * (1 - sign*n.Stop.Percent/100)
}

// enter returns the cash that it ties up.
func (n *naive) enter(s *naiveSymbol, sign, equity, free float64, day int64) float64 {
	o := &naiveOrder{sign: sign, price: n.market(s.last, sign), target: math.NaN()}
	from, resting := s.Close[s.bar-1], false
	if rule := n.rules.price[sideOf(sign)]; rule != nil && s.naivePosition == nil {
		from = rule(s, s.bar-1)
		gap := sign * (n.quote(s.last, sign) - from)
		switch {
		case n.isLimit(sign) && gap > tie:
			o.price, resting = from, true
		case n.isLimit(sign):
			o.price = n.quote(s.last, sign)
		case gap < -tie:
			o.price, resting = n.slip(from, sign), true
		}
	}
	o.level, o.stop = from, n.stopFrom(s, s.bar-1, from, sign)
	if s.naivePosition != nil {
		o.stop = s.stop
	}
	if n.Target != nil {
		o.target = from * (1 + sign*n.Target.Percent/100)
	}
	commission, fixed := n.Costs.CommissionPct/100, n.Costs.CommissionPerOrder
	switch share := n.Size.PercentEquity / 100; {
	case n.Stop != nil && math.IsNaN(o.stop), n.hedge != nil && n.hedge.bar < 0:
	case n.Size.Units > 0:
		o.quantity = n.Size.Units
	case share > 0:
		o.quantity = floor((equity - fixed) * share / (o.price * (1 + share*commission)))
	case sign*(o.price-o.stop) > tie:
		o.quantity = floor(equity * n.Size.RiskPct / 100 / (sign * (o.price - o.stop)))
	}
	each := o.price * (1 + commission)
	if n.hedge != nil {
		each, fixed = each*(1+n.Hedge.Ratio), 2*fixed
	}
	if most := floor((free - fixed) / each); o.quantity > most && len(n.symbols) == 1 && n.hedge == nil {
		return 0
	} else if o.quantity = min(o.quantity, most); n.hedge != nil {
		o.hedged = floor(o.quantity * o.price * n.Hedge.Ratio / n.market(n.hedge.last, -sign))
	}
	if o.quantity < 1 || n.hedge != nil && o.hedged < 1 {
		return 0
	}
	if resting {
		s.order = o
	} else {
		n.buy(s, o, day)
	}
	return o.quantity*each + fixed
}

func (n *naive) isLimit(sign float64) bool {
	return []*api.SideRules{n.Long, n.Short}[sideOf(sign)].LimitAt != ""
}

func (n *naive) finishDay(s *naiveSymbol, day int64, testGoesOn bool) {
	open, high, low := s.Open[s.bar], s.High[s.bar], s.Low[s.bar]
	if o := s.order; o != nil {
		s.order, open = nil, o.level-o.sign*n.Costs.Spread/2
		if low-tie <= open && open <= high+tie {
			n.buy(s, o, day)
		}
		if n.isLimit(o.sign) && o.sign > 0 {
			high = max(open, s.last)
		} else if n.isLimit(o.sign) {
			low = min(open, s.last)
		}
	}
	n.exits(s, open, high, low, day)
	if s.naivePosition != nil && s.closed == s.Len() && testGoesOn {
		n.sell(s, s.quantity, n.market(s.last, -s.sign), day, api.ExitEndOfData)
	}
	if s.naivePosition == nil {
		return
	}
	s.barsHeld, s.highest = s.barsHeld+1, max(s.highest, high)
	tighten := func(level float64) {
		if s.sign*(level-s.stop) > 0 {
			s.stop = level
		}
	}
	if max(s.sign*n.quote(high, -s.sign), s.sign*n.quote(low, -s.sign)) >= s.sign*s.breakEvenAt-tie {
		s.breakEvenAt = math.NaN()
		tighten(s.entryPrice)
	}
	if n.Stop != nil && n.Stop.Trailing {
		tighten(n.stopFrom(s, s.bar, s.last, s.sign))
	}
}

func (n *naive) chooseWeights() {
	var chosen []*naiveSymbol
	var total float64
	rule := func(of func(*naiveSymbol, int) float64, s *naiveSymbol) float64 {
		if of == nil {
			return 1
		}
		return of(s, s.closed-1)
	}
	for i, s := range n.symbols {
		s.weight, s.place = new(0.0), i
		switch {
		case s.closed == s.Len():
		case len(n.Rebalance.Weights) > 0 && (s.closed > 0 || s.bar == 0):
			s.weight = &n.Rebalance.Weights[i].Value
		case s.closed > 0 && (n.rules.filter == nil || n.rules.filter(s, s.closed-1)) &&
			!math.IsNaN(rule(n.rules.rank, s)):
			chosen = append(chosen, s)
		}
	}
	sort.SliceStable(chosen, func(a, b int) bool {
		return rule(n.rules.rank, chosen[a]) > rule(n.rules.rank, chosen[b])
	})
	places := len(chosen)
	if n.Rebalance.Top > 0 {
		places, chosen = n.Rebalance.Top, chosen[:min(len(chosen), n.Rebalance.Top)]
	}
	for _, s := range chosen {
		total += rule(n.rules.weight, s)
	}
	for place, s := range chosen {
		s.weight, s.place = new(100*float64(len(chosen))/float64(places)*rule(n.rules.weight, s)/total), place
	}
}

func (n *naive) rebalance(day int64, newMonth bool) {
	if !newMonth {
		return
	}
	n.chooseWeights()
	equity, _ := n.value()
	wanted := map[*naiveSymbol]float64{}
	for _, s := range n.symbols {
		if s.bar < 0 {
			continue
		}
		target, held := floor(equity**s.weight/100/s.last), 0.0
		if s.naivePosition != nil {
			held = s.quantity
		}
		if held > 0 && *s.weight > 0 && math.Abs(100*held*s.last/equity-*s.weight) <= n.Rebalance.DriftPct {
			continue
		}
		if wanted[s] = target - held; target < held {
			n.sell(s, held-target, n.market(s.last, -1), day, api.ExitRebalance)
		}
	}
	for _, s := range slices.SortedStableFunc(slices.Values(n.symbols), func(a, b *naiveSymbol) int {
		return a.place - b.place
	}) {
		price := n.market(s.last, 1)
		most := floor((n.cash - n.Costs.CommissionPerOrder) / (price * (1 + n.Costs.CommissionPct/100)))
		if quantity := min(wanted[s], most); quantity > 0 {
			n.buy(s, &naiveOrder{sign: 1, price: price, quantity: quantity, stop: math.NaN(), target: math.NaN()}, day)
		}
	}
}

// differences compares a result with the naive one.
func (n *naive) differences(result *backtest.Result) string {
	for i, want := range n.equity {
		if len(result.Equity) != len(n.equity) || math.Abs(result.Equity[i]-want) > 1e-5 {
			return fmt.Sprintf("the equity at bar %d of %d is %v, want %v",
				i, len(result.Equity), result.Equity[i], want)
		}
	}
	if len(result.Trades) != len(n.trades) {
		return fmt.Sprintf("%d trades, want %d", len(result.Trades), len(n.trades))
	}
	for _, got := range result.Trades {
		if !slices.ContainsFunc(n.trades, func(want naiveTrade) bool {
			same := naiveTrade{
				got.Symbol, got.EntryTime.Unix(), got.ExitTime.Unix(), got.Quantity, want.Pnl, got.ExitReason,
			}
			return same == want && math.Abs(got.Pnl-want.Pnl) < 1e-5
		}) {
			return fmt.Sprintf("the naive simulator has no trade %+v", got)
		}
	}
	return ""
}
