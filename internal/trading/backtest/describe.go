package backtest

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/performance"
)

// describeOpen describes a position that is still open after the last row.
func (r *run) describeOpen(b *book) api.OpenTrade {
	at := r.rowEnd(r.to - 1)
	r.watchBars(b, b.to)
	own, _ := b.own.mark(at)
	var other float64
	if r.hedge != nil {
		other, _ = b.other.mark(at)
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
		trade.Fills = b.describeFills()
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
	if r.detail == withTrades {
		b.fills = append(b.fills, loggedFill{b.bar, units, price, reason})
	}
}

func (b *book) describeFills() []api.TradeFill {
	fills := make([]api.TradeFill, len(b.fills))
	for i, logged := range b.fills {
		shares := b.sharesAfter(logged.bar)
		fills[i] = api.TradeFill{
			Time: timeOf(b.Bars.Time[logged.bar]), Reason: logged.reason,
			Quantity: approx.Scale(logged.units, 1/shares), Price: approx.Scale(logged.price, shares),
		}
	}
	return fills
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
	highs, lows := b.Bars.High[from:until], b.Bars.Low[from:until]
	highest, lowest := extremes(highs, lows)
	highAt, lowAt := from, from
	if b.rates != nil { // each is converted at the rate of its own bar
		highAt, lowAt = from+slices.Index(highs, highest), from+slices.Index(lows, lowest)
	}
	r.see(b, highest, b.closes(highAt))
	r.see(b, lowest, b.closes(lowAt))
}

// extremes gives the highest high and the lowest low. Unless a price is negative, the order of the prices is that of
// their bits as integers, which are compared several times faster.
func extremes(highs, lows []float64) (highest, lowest float64) {
	high, low := int64(0), int64(math.MaxInt64)
	for i := range lows[:len(highs)] {
		high, low = max(high, int64(math.Float64bits(highs[i]))), min(low, int64(math.Float64bits(lows[i])))
	}
	if low < 0 {
		return slices.Max(highs), slices.Min(lows)
	}
	return math.Float64frombits(uint64(high)), math.Float64frombits(uint64(low))
}

// see takes into a position's excursion its profit before costs, at a price of its symbol.
func (r *run) see(b *book, price float64, at tick) {
	profit := b.own.gain + b.own.profit(b.own.quantity(), price, b.rateAt(at))
	if h := &b.other; r.hedge != nil {
		profit += h.gain + h.profit(h.quantity(), h.priceAt(at), h.rateAt(at))
	}
	b.See(profit)
}
