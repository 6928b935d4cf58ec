package backtest

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// pendingWeight is a target that a symbol trades to at its next open.
type pendingWeight struct {
	percent float64
	// order is its place among the purchases.
	order int
	// untried is set until the symbol's first open in the period.
	untried bool
	// target is the quantity at this open, negative for a short.
	target float64
}

// allocate decides the weights at the first open of a period, on each symbol's latest close.
func (r *run) allocate(at tick) {
	row, fixed := r.rebalances[0], len(r.strategy.Rebalance.Weights) > 0
	r.rebalances, r.closes = r.rebalances[1:], r.closes[:0]
	for i := range r.books {
		b := &r.books[i]
		if b.from == b.to {
			continue
		}
		if bar := b.closedBy(at); (bar >= b.from || fixed && b.row(b.from) == row) && !b.isLastEver(bar) {
			r.closes = append(r.closes, strategy.Close{Symbol: i, Signals: b.signals, Bar: bar})
		}
		b.weight = pendingWeight{}
		if b.held {
			r.awaitPeriod(b, row)
			r.sumAhead(b)
		}
	}
	for order, weight := range r.strategy.Allocate(r.closes) {
		b := &r.books[weight.Symbol]
		b.weight.percent, b.weight.order = weight.Percent, order
		r.awaitPeriod(b, row)
	}
}

// awaitPeriod wakes a book at its first open from a row on, if it has one.
func (r *run) awaitPeriod(b *book, row int) {
	if bar := b.barsBefore(row); bar < b.to {
		b.weight.untried = true
		r.wakeAtOpen(b, bar)
	}
}

// rebalance trades the books that open at a tick to their weights: sales first, and then purchases.
func (r *run) rebalance(at tick) {
	equity := r.funds(at).Equity
	for _, b := range r.due {
		b.weight.untried = false
		b.weight.target = r.strategy.Retarget(b.weight.percent, b.own.units, quoteOf(b.track, b.terms, b.bar, at),
			equity)
		if b.weight.target == 0 && b.weight.percent != 0 && equity > 0 {
			r.skipped[strategy.TooSmall]++
			r.journal.addSkip(b, strategy.TooSmall)
		}
		r.sellDown(b, at)
	}
	slices.SortStableFunc(r.due, func(a, b *book) int { return a.weight.order - b.weight.order })
	funds := r.funds(at)
	// A market that opens later may have yet to sell what pays for a purchase here.
	salesToCome := false
	for i := 0; i < len(r.books) && !salesToCome; i++ {
		salesToCome = r.books[i].held && r.books[i].weight.untried
	}
	for _, b := range r.due {
		whole := r.buyUp(b, at, &funds, salesToCome)
		switch {
		case !whole && salesToCome && b.bar+1 < b.to:
			r.wakeAtOpen(b, b.bar+1)
		case b.held && b.isLastEver(b.to-1):
			r.wakeAtClose(b, b.to-1)
		default:
			r.wakes[b.symbol] = never
		}
	}
}

// sellDown reduces a holding that is above its target, or on the other side.
func (r *run) sellDown(b *book, at tick) {
	if !b.held {
		return
	}
	kept := max(0, b.own.sign*b.weight.target)
	switch excess := approx.DenoiseAs(b.Exits.Held-kept, b.Exits.Held); {
	case kept == 0:
		r.closeAtMarket(b, at, api.ExitRebalance)
	case excess > 0:
		price := b.own.marketPrice(at, -b.own.sign)
		r.fillExit(b, exits.Exit{Quantity: excess}, price, at, api.ExitRebalance)
	}
}

// buyUp raises a holding towards its target. It reports whether the funds paid for all of that.
func (r *run) buyUp(b *book, at tick, funds *strategy.Funds, salesToCome bool) (whole bool) {
	target := math.Abs(b.weight.target)
	wanted := approx.DenoiseAs(target-math.Abs(b.own.units), target)
	if wanted <= 0 {
		return true
	}
	intent := strategy.Intent{
		Symbol: b.symbol, Action: strategy.Enter, Long: b.weight.target > 0,
		Price: exits.None, Stop: exits.None, Target: exits.None,
	}
	if b.held {
		intent.Action = strategy.Add
	}
	order, skip := r.strategy.Purchase(intent.Long, wanted, quoteOf(b.track, b.terms, b.bar, at), *funds)
	if skip != 0 {
		if !salesToCome && !b.held {
			r.skipped[skip]++
		}
		return false
	}
	whole = order.Quantity >= wanted*(1-1e-9)
	if !r.passesLimits(b, &intent, &order, at, funds.Equity) {
		return true
	}
	funds.Free -= order.Cost
	if !b.held {
		r.taken++
	}
	r.fillEntry(b, &intent, &order, at)
	return whole
}
