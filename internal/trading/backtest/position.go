package backtest

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/performance"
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
	// levelTick is the tick that its levels are on, in the adjusted shares.
	levelTick float64

	// The rest is kept only for a report.
	performance.Excursion
	// The bars before unseen are in the Excursion. If enteredInside is set, only afterEntry counts of the first.
	unseen        int
	enteredInside bool
	afterEntry    fill.Bar
	fills         []loggedFill
}

// loggedFill has negative units for a sale, and no reason for an entry.
type loggedFill struct {
	bar          int
	units, price float64
	reason       api.ExitReason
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
		r.raise(h, order.HedgeQuantity, h.marketPrice(at, h.sign), at)
	}
	r.logFill(b, b.own.sign*order.Quantity, order.Price, "")
}

func (r *run) open(b *book, intent *strategy.Intent, order *strategy.Order, at tick) {
	b.held = true
	b.Position = r.strategy.Open(intent, b.terms, order.Price, order.Quantity, b.sharesAfter(b.bar))
	b.entryRate, b.Excursion, b.fills = b.rateAt(at), performance.Excursion{}, b.fills[:0]
	b.levelTick = b.terms.Tick / b.sharesAfter(b.bar)
	b.unseen, b.enteredInside = b.bar, order.Resting
	r.start(&b.own, b.track, b.terms, exits.SignOf(intent.Long), b.bar, b.to)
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
	if reason == api.ExitEndOfData || reason == api.ExitMarginCall || reason == api.ExitEndOfWindow {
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
	r.journal.setReason(reason)
	r.logFill(b, -b.own.sign*quantity, price, reason)
	if b.Exits.Held == 0 {
		r.endTrade(b, reason)
	}
}

// reduceHedge closes a share of a hedge at its latest price: the open, or after a fill inside the bar, the close.
func (r *run) reduceHedge(h *holding, share float64, at tick) {
	quantity := strategy.HedgeToClose(h.quantity(), share, r.hedgeTerms.Step*h.sharesAfter(h.barAt(at)))
	if quantity > 0 {
		r.reduce(h, quantity, h.marketPrice(at, -h.sign), at)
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
		r.makeRoomForTrade()
		r.trades = append(r.trades, api.BacktestTrade{
			OpenTrade: r.describe(b, b.bar, 0, 0), ExitTime: timeOf(b.Bars.Time[b.bar]),
			ExitPrice: approx.Scale(b.own.exits.price, b.sharesAfter(b.bar)), ExitReason: reason,
		})
	}
}

// makeRoomForTrade grows the list to what the pace of trading so far will fill, as append would copy it many times.
// Until a sixteenth of the rows have passed, the pace says too little, and it only doubles.
func (r *run) makeRoomForTrade() {
	count, rows, passed := len(r.trades), r.to-r.from, r.curve.Len()
	switch {
	case count < cap(r.trades):
	case passed <= rows/16:
		r.trades = slices.Grow(r.trades, count)
	default:
		expected := count * rows / passed
		r.trades = slices.Grow(r.trades, expected+expected/4-count)
	}
}

func (p *position) rMultiple(pnl float64) float64 {
	entries := &p.own.entries
	return performance.RMultiple(pnl, entries.price, float64(p.Exits.FirstStop), entries.quantity, p.entryRate)
}
