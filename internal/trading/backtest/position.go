package backtest

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/performance"
	"github.com/tickside/tickside/internal/trading/sizing"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// position is a trade in progress: what the strategy knows of it, and its money.
type position struct {
	strategy.Position
	own holding
	// other is the hedge. Its track is nil if there is none.
	other holding
	// entryRate is the account's currency for one unit of the prices', at the first entry.
	entryRate float64

	// The rest is kept only for a report.
	performance.Excursion
	// The bars before unseen are in the Excursion. If enteredInside is set, only afterEntry counts of the first.
	unseen        int
	enteredInside bool
	afterEntry    fill.Bar
	fills         []api.TradeFill
}

// fillEntry opens a position in a book's bar, or adds to it.
func (r *run) fillEntry(b *book, intent *strategy.Intent, order *strategy.Order, at tick) {
	if b.held {
		r.watch(b, at, order.Price)
		b.Add(order.Price, order.Quantity)
	} else {
		r.open(b, intent, order, at)
	}
	r.raise(&b.own, order.Quantity, order.Price, at)
	if h := &b.other; r.hedge != nil {
		r.raise(h, order.HedgeQuantity, fill.MarketPrice(r.costs, h.priceAt(at), h.sign), at)
	}
	r.logFill(b, b.own.sign*order.Quantity, order.Price, "")
}

func (r *run) open(b *book, intent *strategy.Intent, order *strategy.Order, at tick) {
	b.held = true
	b.Position = r.strategy.Open(intent, order.Price, order.Quantity, b.sharesAfter(b.bar))
	b.entryRate, b.Excursion, b.fills = b.rateAt(at), performance.Excursion{}, b.fills[:0]
	b.unseen, b.enteredInside = b.bar, order.Resting
	r.start(&b.own, b.track, b.terms, signOf(intent.Long), b.bar, b.to)
	if t := r.hedge; t != nil {
		r.start(&b.other, t, &r.hedgeTerms, -b.own.sign, t.barAt(at), t.barsBefore(r.to))
	}
	r.exposure.enter(b.row(b.bar))
	if !r.strategy.ReadsPosition() {
		return
	}
	if date := int64(b.line.Date(b.bar)); date != b.tradeDate {
		b.tradeDate, b.trades = date, 0
	}
	b.trades++
}

// fillExit closes all or a part of a position in a book's bar, and as much of its hedge.
func (r *run) fillExit(b *book, exit exits.Exit, price float64, at tick, reason api.ExitReason) {
	b.Exits.Reduce(exit)
	if exit.Quantity == 0 {
		return
	}
	if reason == api.ExitEndOfData || reason == api.ExitMarginCall {
		r.watchBars(b, b.closedBy(at)+1)
	}
	r.watch(b, at, price)
	quantity := exit.Quantity
	if b.Exits.Held == 0 {
		quantity = b.own.quantity()
	}
	if r.hedge != nil {
		r.reduceHedge(&b.other, quantity/b.own.quantity(), at)
	}
	r.reduce(&b.own, quantity, price, at)
	r.logFill(b, -b.own.sign*quantity, price, reason)
	if b.Exits.Held == 0 {
		r.endTrade(b, reason)
	}
}

// reduceHedge closes a share of a hedge at its latest price: the open, or after a fill inside the bar, the close.
func (r *run) reduceHedge(h *holding, share float64, at tick) {
	quantity := h.quantity()
	if share < 1 {
		step := r.hedgeTerms.Step * h.sharesAfter(h.barAt(at))
		quantity = min(sizing.WholeSteps(quantity*share, 1, step), approx.Denoise(quantity-step))
	}
	if quantity > 0 {
		r.reduce(h, quantity, fill.MarketPrice(r.costs, h.priceAt(at), -h.sign), at)
	}
}

// endTrade counts a position that has been closed as a trade.
func (r *run) endTrade(b *book, reason api.ExitReason) {
	b.held = false
	r.taken--
	if reason == api.ExitSignal || reason == api.ExitRebalance {
		r.exposure.leave(b.row(b.bar))
	} else {
		r.exposure.leave(b.row(b.bar) + 1)
	}
	pnl := b.own.netPnl() + b.other.netPnl()
	r.tally.Add(pnl, b.rMultiple(pnl))
	if r.detail == withTrades {
		r.trades = append(r.trades, api.BacktestTrade{
			OpenTrade: r.describe(b, b.bar, 0, 0), ExitTime: timeOf(b.Bars.Time[b.bar]),
			ExitPrice: approx.Scale(b.own.exits.price, b.sharesAfter(b.bar)), ExitReason: reason,
		})
	}
}

func (p *position) rMultiple(pnl float64) float64 {
	entries := &p.own.entries
	return performance.RMultiple(pnl, entries.price, float64(p.Exits.FirstStop), entries.quantity, p.entryRate)
}

// describeOpen describes a position that is still open after the last row.
func (r *run) describeOpen(b *book) api.OpenTrade {
	at := r.rowEnd(r.to - 1)
	r.watchBars(b, b.to)
	own, _ := r.mark(&b.own, at)
	var other float64
	if r.hedge != nil {
		other, _ = r.mark(&b.other, at)
	}
	return r.describe(b, b.to-1, own, other)
}

// describe gives a position as of a bar, in the shares of its entry. It is told the open profit of each half.
func (r *run) describe(b *book, bar int, openProfit, hedgeProfit float64) api.OpenTrade {
	own, other := &b.own, &b.other
	shares := b.sharesAfter(own.firstBar)
	pnl := own.netPnl() + other.netPnl() + openProfit + hedgeProfit
	size := max(own.entries.quantity*math.Abs(own.entries.price)*b.entryRate, math.Abs(pnl))
	trade := api.OpenTrade{
		Symbol: b.Symbol, EntryTime: timeOf(b.Bars.Time[own.firstBar]), Side: own.side(),
		Quantity: approx.Scale(own.entries.quantity, 1/shares), EntryPrice: approx.Scale(own.entries.price, shares),
		Commission: approx.Denoise(own.paid + other.paid), Dividends: approx.Denoise(own.received + other.received),
		Pnl: approx.DenoiseAs(pnl, size), RMultiple: performance.Finite(b.rMultiple(pnl)),
		MAE: approx.DenoiseAs(b.MAE, size), MFE: approx.DenoiseAs(b.MFE, size),
	}
	if atEnd := b.sharesAfter(bar); atEnd != shares {
		trade.SplitRatio = approx.Denoise(shares / atEnd)
	}
	if own.entries.count > 1 || own.exits.count > 1 || b.held && own.exits.count > 0 {
		trade.Fills = slices.Clone(b.fills)
	}
	if r.hedge != nil {
		shares := other.sharesAfter(other.firstBar)
		trade.Hedge = &api.HedgeLeg{
			Symbol: other.Symbol, Side: other.side(), Quantity: approx.Scale(other.entries.quantity, 1/shares),
			EntryPrice: approx.Scale(other.entries.price, shares),
			ExitPrice:  approx.Scale(other.exits.price, other.sharesAfter(other.barAt(b.closes(bar)))),
			Pnl:        approx.DenoiseAs(other.netPnl()+hedgeProfit, size),
		}
	}
	return trade
}

func (h *holding) side() api.Direction {
	if h.sign > 0 {
		return api.Long
	}
	return api.Short
}

func (r *run) logFill(b *book, units, price float64, reason api.ExitReason) {
	if r.detail < withTrades {
		return
	}
	shares := b.sharesAfter(b.bar)
	b.fills = append(b.fills, api.TradeFill{
		Time: timeOf(b.Bars.Time[b.bar]), Quantity: approx.Scale(units, 1/shares), Price: approx.Scale(price, shares),
		Reason: reason,
	})
}

// watch brings a position's excursion up to a fill in the book's bar. Of that bar it counts only the open and the
// fill, as the high and the low may have come later.
func (r *run) watch(b *book, at tick, price float64) {
	if r.detail < withTrades {
		return
	}
	r.watchBars(b, b.bar)
	if r.hedge == nil && !isOpen(at) && b.bar > b.own.firstBar && b.unseen == b.bar {
		r.see(b, b.Bars.Open[b.bar], at)
	}
	r.see(b, price, at)
}

// watchBars brings a position's excursion up to the open of a bar.
func (r *run) watchBars(b *book, until int) {
	from := b.unseen
	if r.detail < withTrades || from >= until {
		return
	}
	b.unseen = until
	if r.hedge != nil { // the two halves' highs and lows need not have come together
		for bar := from; bar < until; bar++ {
			r.see(b, b.Bars.Close[bar], b.closes(bar))
		}
		return
	}
	if b.enteredInside && from == b.own.firstBar {
		r.see(b, b.afterEntry.High, b.closes(from))
		r.see(b, b.afterEntry.Low, b.closes(from))
		from++
	}
	if from == until {
		return
	}
	highest, lowest := from, from
	highs, lows := b.Bars.High, b.Bars.Low
	for bar, high, low := from, highs[from], lows[from]; bar < until; bar++ {
		if highs[bar] > high {
			highest, high = bar, highs[bar]
		}
		if lows[bar] < low {
			lowest, low = bar, lows[bar]
		}
	}
	r.see(b, highs[highest], b.closes(highest))
	r.see(b, lows[lowest], b.closes(lowest))
}

// see takes into a position's excursion its profit before costs, at a price of its symbol.
func (r *run) see(b *book, price float64, at tick) {
	profit := b.own.gain + b.own.profit(b.own.quantity(), price, b.rateAt(at))
	if h := &b.other; r.hedge != nil {
		profit += h.gain + h.profit(h.quantity(), h.priceAt(at), h.rateAt(at))
	}
	b.See(profit)
}
