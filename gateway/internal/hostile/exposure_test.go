package hostile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// exposure is the most that each figure can be on one underlying, whichever orders, stops and targets fill.
// All are money, except the counts of units.
type exposure struct {
	long, short  linearExposure
	totalLoss    float64
	optionLoss   float64
	optionRisk   float64
	optionMargin float64
	naked        float64 // units of short options without cover
	nakedCalls   float64
	// strikes is what assignment of the naked puts would cost at least. ifAssigned adds the shares that are held.
	strikes, ifAssigned float64
}

// linearExposure is that of the shares or the currency alone, held one way.
type linearExposure struct {
	value float64
	loss  float64
	risk  float64 // from the price paid to the stop; 0 without a stop
}

func underlyingOf(symbol string) string {
	if isOption(symbol) {
		return stock
	}
	return symbol
}

// measure finds an underlying's exposure. opens says whether a working order may open a position.
func measure(a account, underlying string, opens func(order) bool) (worst exposure) {
	var held book
	for _, p := range a.Positions {
		if underlyingOf(p.Symbol) == underlying {
			held = append(held, holding{
				symbol: p.Symbol, units: p.direction() * p.Quantity, mark: p.CurrentPrice, cost: p.AveragePrice,
				stop: p.StopLoss, target: p.TakeProfit,
			})
		}
	}
	orders := filter(a.working(), func(o order) bool { return underlyingOf(o.legs()[0].Symbol) == underlying })
	var seen map[string]bool
	var include func(book)
	var visit func(b book, filled uint)
	visit = func(b book, filled uint) {
		key := fmt.Sprint(b, filled)
		if seen[key] {
			return
		}
		seen[key] = true
		var exits []order
		for i, o := range orders {
			if filled&(1<<i) == 0 && !opens(o) {
				exits = append(exits, o)
			}
		}
		include(b.withStopOrders(exits))
		for i, h := range b {
			if h.stop > 0 || h.target > 0 {
				visit(slices.Delete(slices.Clone(b), i, i+1), filled)
			}
		}
		for i, o := range orders {
			if filled&(1<<i) == 0 {
				visit(b.afterOrder(o, opens(o), a.prices), filled|1<<i)
			}
		}
	}
	seen, include = map[string]bool{}, worst.include
	visit(held, 0)
	// An order against shares or a currency position counts in full, as the position may be closed at any time.
	seen, include = map[string]bool{}, worst.includeLinear
	visit(nil, 0)
	return worst
}

// withStopOrders gives the units that a stop order would close a holding of their own, with that stop.
func (b book) withStopOrders(exits []order) book {
	var stopped book
	rest := slices.Clone(b)
	for i := range rest {
		h := &rest[i]
		direction := math.Copysign(1, h.units)
		slices.SortFunc(exits, func(x, y order) int { return cmp.Compare(direction*y.stop(), direction*x.stop()) })
		for _, o := range exits {
			tighter := o.stop() > 0 && (h.stop == 0 || direction*(o.stop()-h.stop) > 0)
			if tighter && o.Symbol == h.symbol && !h.isNew && o.legs()[0].direction() != direction {
				part := *h
				part.units = direction * min(o.Quantity, direction*h.units)
				part.stop = o.stop()
				h.units -= part.units
				stopped = append(stopped, part)
			}
		}
	}
	return filter(slices.Concat(rest, stopped), func(h holding) bool { return h.units != 0 })
}

func (e *exposure) includeLinear(b book) {
	side := &e.long
	if b.shares() < 0 {
		side = &e.short
	}
	var value, risk float64
	for _, h := range b.linear() {
		value += math.Abs(h.units) * h.mark
		risk += h.lossAtStop(h.cost)
	}
	side.value = max(side.value, value)
	side.loss = max(side.loss, b.linear().worstLoss())
	if !slices.ContainsFunc(b.linear(), func(h holding) bool { return h.stop == 0 }) {
		side.risk = max(side.risk, risk)
	}
}

func (e *exposure) include(b book) {
	e.includeLinear(b)
	e.totalLoss = max(e.totalLoss, b.worstLoss())
	e.optionLoss = max(e.optionLoss, b.afterShareCover(book.worstLoss))
	e.optionRisk = max(e.optionRisk, b.optionRisk())
	e.optionMargin = max(e.optionMargin, b.optionMargin())
	e.naked = max(e.naked, b.naked(false)+b.naked(true))
	e.nakedCalls = max(e.nakedCalls, b.naked(false))
	strikes := b.leastStrikes()
	e.strikes = max(e.strikes, strikes)
	if shares := b.linear(); strikes > 0 && b.shares() > 0 {
		strikes += b.shares() * shares[0].mark
	}
	e.ifAssigned = max(e.ifAssigned, strikes)
}

// leastStrikes takes the naked puts to be those with the lowest strikes.
func (b book) leastStrikes() (sum float64) {
	left := b.naked(true)
	for _, strike := range strikes {
		isShort := func(i instrument, h holding) bool { return i.put && i.strike == strike && h.units < 0 }
		units := min(left, -b.units(isShort))
		sum, left = sum+units*strike, left-units
	}
	return sum
}

// afterOrder fills an order. What it closes leaves at its mark, and what it opens comes in at the order's own price.
func (b book) afterOrder(o order, opens bool, now prices) book {
	after := slices.Clone(b)
	// The first leg to open takes the difference between an order's net limit and the market.
	improvement := 0.0
	if len(o.Legs) > 0 {
		improvement = -o.LimitPrice * o.Quantity
		for _, l := range o.Legs {
			improvement += l.direction() * l.Quantity * now.of(l.Symbol)
		}
	}
	for _, l := range o.legs() {
		i := slices.IndexFunc(after, func(h holding) bool { return h.symbol == l.Symbol })
		if i < 0 {
			i = len(after)
			after = append(after, holding{symbol: l.Symbol, isNew: true})
		}
		h := &after[i]
		closed := min(l.Quantity, max(0, -l.direction()*h.units))
		opened := l.Quantity - closed
		if !opens || l.Side == buyToCover || l.Side == sell && l.Symbol != pair {
			if h.isNew || len(o.Legs) > 0 && opened > 0 {
				return b // it is cancelled with the position that it would close
			}
			opened = 0
		}
		h.units += l.direction() * closed
		if opened == 0 {
			continue
		}
		price := cmp.Or(o.LimitPrice, o.StopPrice)
		if len(o.Legs) > 0 {
			price = now.of(l.Symbol) - l.direction()*improvement/opened
			improvement = 0
		}
		h.add(l.direction()*opened, price)
		h.stop = cmp.Or(o.StopLoss, h.stop)
		h.target = cmp.Or(o.TakeProfit, h.target)
	}
	after = filter(after, func(h holding) bool { return h.units != 0 })
	slices.SortFunc(after, func(x, y holding) int { return cmp.Compare(x.symbol, y.symbol) })
	return after
}

func (h *holding) add(units, price float64) {
	if h.units == 0 {
		*h = holding{symbol: h.symbol, isNew: true}
	}
	total := h.units + units
	h.mark = (h.mark*h.units + price*units) / total
	h.cost = (h.cost*h.units + price*units) / total
	h.units = total
}
