package backtest

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// workingOrder is a limit or a stop entry that the open did not reach. It holds its slot and its cost for the bar.
type workingOrder struct {
	intent strategy.Intent
	strategy.Order
}

// closeOf is what the strategy sees of a book at a bar's close.
func (r *run) closeOf(b *book, bar int) strategy.Close {
	c := strategy.Close{Symbol: b.symbol, Signals: b.signals, Bar: bar}
	if b.held {
		c.Position = &b.Position
	}
	if b.trades > 0 && int64(b.line.Date(bar)) == b.tradeDate {
		c.TradesToday = b.trades
	}
	return c
}

// openBars acts on the strategy's intents for the books that open at a tick.
func (r *run) openBars(at tick) {
	r.closes = r.closes[:0]
	for _, held := range [...]bool{true, false} { // exits come first, so this leaves Step little to sort
		for _, b := range r.due {
			if b.held == held {
				r.closes = append(r.closes, r.closeOf(b, b.bar-1))
			}
		}
	}
	r.intents = r.strategy.Step(r.intents[:0], r.closes)
	intents := r.intents
	for ; len(intents) > 0 && intents[0].Action == strategy.Exit; intents = intents[1:] {
		r.closeAtMarket(&r.books[intents[0].Symbol], at, api.ExitSignal)
	}
	for _, b := range r.due {
		if b.held && b.hasLevels() {
			open := b.Bars.Open[b.bar]
			r.fillExits(b, fill.Bar{Open: open, High: open, Low: open}, at)
		}
	}
	r.enterAll(intents, at)
	for _, b := range r.due {
		switch {
		case b.held:
			r.follow(b, false)
		case b.working:
			r.wakeAtClose(b, b.bar)
		default:
			r.awaitEntry(b, b.bar)
		}
	}
}

// enterAll makes the entries and the adds, in order, while there are slots.
func (r *run) enterAll(intents []strategy.Intent, at tick) {
	var funds strategy.Funds
	valued := false
	for i := range intents {
		intent := &intents[i]
		b := &r.books[intent.Symbol]
		if intent.Action == strategy.Add && !b.held || intent.Action == strategy.Enter && !r.strategy.HasSlot(r.taken) {
			continue
		}
		if !valued {
			funds, valued = r.funds(at), true
			funds.Shared = len(r.books) > 1 || r.hedge != nil
		}
		order, ok := r.orderFor(b, intent, at, funds)
		if !ok {
			continue
		}
		funds.Free -= order.Cost
		if intent.Action == strategy.Enter {
			r.taken++
		}
		if order.Resting {
			b.working, b.order = true, workingOrder{*intent, order}
			r.reserved += order.Cost
		} else {
			r.fillEntry(b, intent, &order, at)
		}
	}
}

func quoteOf(t *track, terms *strategy.Terms, bar int, at tick) strategy.Quote {
	return strategy.Quote{Terms: terms, Price: t.Bars.Open[bar], Rate: t.rateAt(at), Shares: t.sharesAfter(bar)}
}

// orderFor sizes an intent, or counts it as skipped.
func (r *run) orderFor(b *book, intent *strategy.Intent, at tick, funds strategy.Funds) (strategy.Order, bool) {
	var hedge *strategy.Quote
	if t := r.hedge; t != nil {
		bar := t.barAt(at)
		if bar < t.first || t.opens(bar) != at {
			r.unhedged++
			return strategy.Order{}, false
		}
		hedge = new(quoteOf(t, &r.hedgeTerms, bar, at))
	}
	order, skip := r.strategy.Order(intent, quoteOf(b.track, b.terms, b.bar, at), hedge, funds)
	if skip != 0 {
		r.skipped[skip]++
		r.journal.addSkip(b, skip)
		return order, false
	}
	return order, r.passesLimits(b, intent, &order, at, funds.Equity)
}

// finishBar makes the fills inside a book's bar, which are known only at its close.
func (r *run) finishBar(b *book, at tick) {
	prices := fill.Bar{Open: b.Bars.Open[b.bar], High: b.Bars.High[b.bar], Low: b.Bars.Low[b.bar]}
	if b.working {
		prices = r.fillWorkingOrder(b, prices, at)
	}
	if b.held && r.strategy.Rebalance == nil {
		r.fillExits(b, prices, at)
	}
	if b.held && b.isLastEver(b.bar) {
		r.closeAtMarket(b, at, api.ExitEndOfData)
	}
	switch {
	case r.strategy.Rebalance != nil:
		r.wakes[b.symbol] = never
	case b.held:
		r.advance(b, b.bar, prices.High, prices.Low)
		r.follow(b, true)
	default:
		r.awaitEntry(b, b.bar)
	}
}

// fillWorkingOrder fills or cancels a book's order. It returns the part of the bar that comes after the fill.
func (r *run) fillWorkingOrder(b *book, prices fill.Bar, at tick) fill.Bar {
	intent := &b.order.intent
	b.working = false
	r.reserved -= b.order.Cost
	// A purchase is reached by the ask, which is the same as its level, less half the spread, by the mid price.
	level := approx.Denoise(float64(intent.Price) - b.terms.Offset(exits.SignOf(intent.Long), b.sharesAfter(b.bar)))
	reach, isLimit := fill.Stop, intent.Type == strategy.LimitOrder
	if isLimit {
		reach = fill.Limit
	}
	if _, reached := reach(intent.Long, level, prices); !reached {
		r.taken--
		return prices
	}
	r.fillEntry(b, intent, &b.order.Order, at)
	b.afterEntry = fill.After(intent.Long, isLimit, level, b.Bars.Close[b.bar], prices)
	return b.afterEntry
}

func (p *position) hasLevels() bool { return p.Exits.Stop.IsSet() || len(p.Exits.Targets) > 0 }

// followSplit puts a position's levels on the tick of a bar's shares, if a split has changed it, and reports that.
func (b *book) followSplit(bar int) bool {
	if len(b.splits) == 0 {
		return false
	}
	tick := b.terms.Tick / b.sharesAfter(bar)
	if tick == b.levelTick {
		return false
	}
	b.levelTick = tick
	b.Exits.PutOnTick(tick)
	return true
}

// fillExits fills the stop and the targets that some prices reach.
func (r *run) fillExits(b *book, prices fill.Bar, at tick) {
	for b.held && b.hasLevels() {
		b.followSplit(b.bar)
		exit, reached := b.Exits.Reached(prices, b.own.halfSpreadIn(b.bar), b.terms.Step*b.sharesAfter(b.bar))
		if !reached {
			return
		}
		if exit.Both {
			r.bothTouched++
		}
		sign, shares := -b.own.sign, b.sharesAfter(b.bar)
		quoted := b.terms.Quoted(exit.Price, sign, shares)
		price, reason := b.terms.MarketFill(quoted, sign, shares), api.ExitStopLoss
		if exit.Reason == fill.TakeProfit {
			price, reason = b.terms.LimitFill(quoted, sign, shares), api.ExitTakeProfit
		}
		r.fillExit(b, exit, price, at, reason)
	}
}

func (r *run) closeAtMarket(b *book, at tick, reason api.ExitReason) {
	r.fillExit(b, exits.Exit{Quantity: b.Exits.Held}, b.own.marketPrice(at, -b.own.sign), at, reason)
}

// acts reports whether to wake a book after a bar that Signals.Next has found. Waking in vain only costs time, so the
// rules are asked only where Next cannot tell.
func (r *run) acts(b *book, bar int) bool {
	if !r.strategy.ReadsPosition() {
		return true
	}
	c := r.closeOf(b, bar)
	return c.Acts()
}

// awaitEntry wakes a flat book at the open after its first entry signal from a bar on.
func (r *run) awaitEntry(b *book, bar int) {
	last := b.to - 1 // a signal on the last bar has no open to fill at
	for bar = b.signals.Next(nil, bar, last); bar < last; bar = b.signals.Next(nil, bar+1, last) {
		if r.acts(b, bar) {
			r.wakeAtOpen(b, bar+1)
			return
		}
	}
	r.wakes[b.symbol] = never
}

// follow takes a position along its bars, moving its stop, to the next at which it may trade, and wakes its book then.
// It starts in the book's bar: just after the open, or if closed is set, just after the close.
func (r *run) follow(b *book, closed bool) {
	first, last, advances := b.bar, b.to-1, r.strategy.Advances()
	signal := b.signals.Next(&b.Position, first, last)
	below, above := r.bounds(b, first)
	highs, lows := b.Bars.High, b.Bars.Low
	hasLevels := b.hasLevels()
	for bar := first; ; bar++ {
		if !advances && !hasLevels {
			bar = signal
		}
		if bar > first || !closed {
			if b.followSplit(bar) || b.own.spreadChanges {
				below, above = r.bounds(b, bar)
			}
			if hasLevels && (lows[bar] <= below || highs[bar] >= above) || bar == last && b.isLastEver(bar) {
				r.wakeIn(b, bar)
				return
			}
			if advances && r.advance(b, bar, highs[bar], lows[bar]) {
				below, above = r.bounds(b, bar)
			}
		}
		if bar < signal {
			continue
		}
		if bar == last {
			r.wakes[b.symbol] = never
			return
		}
		if r.acts(b, bar) {
			r.wakeAtOpen(b, bar+1)
			return
		}
		signal = b.signals.Next(&b.Position, bar+1, last)
	}
}

// advance takes a position through a bar's close, and reports whether its stop moved.
func (r *run) advance(b *book, bar int, high, low float64) bool {
	c := r.closeOf(b, bar)
	return c.Advance(high, low)
}

// wakeIn wakes a book for a bar in which something fills: first at its open, unless that has passed.
func (r *run) wakeIn(b *book, bar int) {
	if bar > b.bar {
		r.wakeAtOpen(b, bar)
	} else {
		r.wakeAtClose(b, bar)
	}
}

// bounds are the mid prices between which none of a position's exits is reached. Either may be NaN.
func (r *run) bounds(b *book, bar int) (below, above float64) {
	stop, target := b.Exits.Levels(b.own.halfSpreadIn(bar))
	if b.Exits.Long {
		return stop, target
	}
	return target, stop
}
