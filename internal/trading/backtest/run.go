package backtest

import (
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/performance"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// detail says how much a run keeps.
type detail int

const (
	figuresOnly detail = iota
	withEquity
	withTrades // and the equity
)

// outcome is the result of a run.
type outcome struct {
	api.BacktestSummary
	counts
	// exposedRows counts those in which a position was held.
	exposedRows int
	equity      []float64
	trades      []api.BacktestTrade
	open        []api.OpenTrade
}

// counts are what the notes need to know of a run.
type counts struct {
	skipped  [strategy.Skips]int
	unhedged int
	refused  map[string]int // by the account's rule
	// beyondDefaults are the default limits that some order would break.
	beyondDefaults []string
	ruined         bool
}

// run is a simulation in progress. It goes from one tick at which something may happen to the next: each symbol looks
// along its own bars for the next that needs attention, which depends on no other symbol.
type run struct {
	*simulation
	account
	counts
	detail   detail
	from, to int // rows
	// endsFlat closes every position at the last close.
	endsFlat bool

	books []book
	// wakes has the tick at which each book next needs attention.
	wakes []tick
	// taken counts the symbols that are held or have an entry order working.
	taken int
	// rebalances are the rows of those still to come.
	rebalances []int

	tally       performance.Tally
	trades      []api.BacktestTrade
	bothTouched int
	exposure    exposure

	// These are reused from tick to tick.
	due     []*book
	closes  []strategy.Close
	intents []strategy.Intent
}

// book is one symbol in a run.
type book struct {
	*track
	symbol  int
	signals *strategy.Signals
	terms   *strategy.Terms
	// The run covers the bars from..to-1. bar is the one that it next attends to.
	from, to, bar int

	// working is set while order waits for its price.
	held, working bool
	// trades counts the positions opened on tradeDate.
	trades    int
	tradeDate int64
	// weight is what an allocation has yet to trade it to.
	weight pendingWeight

	position
	order workingOrder
}

// run trades the rows from..to-1, starting flat.
func (s *simulation) run(from, to int, keep detail) (*outcome, error) {
	return s.newRun(from, to, keep).trade()
}

func (r *run) trade() (*outcome, error) {
	from, to, result := r.from, r.to, new(outcome)
	r.limited = r.Account != nil
	if r.detail >= withEquity || r.limited {
		result.equity = make([]float64, to-from)
	}
	r.equity = result.equity
	r.curve = performance.NewCurve(r.cash, result.equity)
	if r.endsFlat {
		to-- // the last row is recorded once its positions are closed
	}
	for {
		at := r.nextTick()
		if row := min(r.rowsBefore(at), to); !r.recordCloses(from+r.curve.Len(), row) {
			r.ruined = true
			r.closeAll(from+r.curve.Len(), api.ExitMarginCall)
			continue
		}
		if at == never {
			break
		}
		r.attend(at)
		for _, b := range r.due {
			r.sumAhead(b)
		}
	}
	if r.endsFlat {
		r.closeAll(to, api.ExitEndOfWindow)
	}
	if last := r.curve.Last(); math.IsInf(last, 0) || math.IsNaN(last) {
		return nil, api.Errorf(api.InvalidArgument, "the equity grew too large to count; use a smaller size").At("size")
	}
	r.finish(result)
	return result, nil
}

func (s *simulation) newRun(from, to int, keep detail) *run {
	r := &run{
		simulation: s, detail: keep, from: from, to: to,
		account: account{costs: &s.strategy.Costs, clock: &s.clock, cash: s.strategy.Cash, nextDividend: never},
		books:   make([]book, len(s.tracks)), wakes: slices.Repeat([]tick{never}, len(s.tracks)),
	}
	first, _ := slices.BinarySearch(s.rebalanceRows, from+1)
	last, _ := slices.BinarySearch(s.rebalanceRows, to)
	r.rebalances = s.rebalanceRows[first:last]
	if s.windows != nil && s.strategy.Rebalance != nil && !slices.Contains(r.rebalances, from+1) {
		r.rebalances = append([]int{from + 1}, r.rebalances...) // a window does not wait in cash for a new period
	}
	if (len(s.tracks) > 1 || s.hedge != nil) && s.rowOpens == nil {
		r.sums = newSums(from, to)
	}
	if keep == withTrades {
		r.trades = []api.BacktestTrade{}
	}
	for i, t := range s.tracks {
		b := &r.books[i]
		b.track, b.symbol, b.signals, b.terms = t, i, s.signals[i], &s.terms[i]
		b.from, b.to = t.barsBefore(from), t.barsBefore(to)
		if s.strategy.Rebalance == nil && b.from < b.to {
			r.awaitEntry(b, b.from)
		}
	}
	return r
}

// nextTick finds the next tick at which anything may happen, and the books that are due then.
func (r *run) nextTick() tick {
	next := r.nextDividend
	if len(r.rebalances) > 0 {
		next = min(next, r.rowOpen(r.rebalances[0]))
	}
	r.due = r.due[:0]
	for i, wake := range r.wakes {
		if wake > next || wake == never {
			continue
		}
		if wake < next {
			next, r.due = wake, r.due[:0]
		}
		r.due = append(r.due, &r.books[i])
	}
	return next
}

func (r *run) attend(at tick) {
	if !isOpen(at) {
		for _, b := range r.due {
			r.finishBar(b, at)
		}
		r.payDividends(at)
		return
	}
	r.payDividends(at)
	switch {
	case r.strategy.Rebalance == nil:
		r.openBars(at)
	case len(r.rebalances) > 0 && r.rowOpen(r.rebalances[0]) == at:
		r.allocate(at) // the books that open now are due at the next turn
	default:
		r.rebalance(at)
	}
}

func (r *run) wakeAtOpen(b *book, bar int) { b.bar, r.wakes[b.symbol] = bar, b.opens(bar) }

func (r *run) wakeAtClose(b *book, bar int) { b.bar, r.wakes[b.symbol] = bar, b.closes(bar) }

// isLastEver reports whether a bar is the last of a symbol whose bars end early.
func (b *book) isLastEver(bar int) bool { return b.endsEarly && bar == b.end-1 }

// closeAll closes everything at the end of a row, and records that row.
func (r *run) closeAll(row int, reason api.ExitReason) {
	at := r.rowEnd(row)
	for i := range r.books {
		b := &r.books[i]
		if !b.held {
			continue
		}
		b.bar = min(b.barAt(at), b.to-1)
		r.closeAtMarket(b, at, reason)
		r.wakes[i], b.weight = never, pendingWeight{}
		if r.strategy.Rebalance == nil {
			r.awaitEntry(b, b.bar)
		}
	}
	r.curve.AddFlat(1, r.cash)
}

func (r *run) finish(result *outcome) {
	for i := range r.books {
		b := &r.books[i]
		if !b.held {
			continue
		}
		r.exposure.leave(r.to)
		if r.detail == withTrades {
			result.open = append(result.open, r.describeOpen(b))
		}
	}
	summary := performance.Figures(&r.tally, &r.curve, r.times[r.from], r.times[r.to-1])
	summary.BuyAndHoldPct = r.buyAndHoldPct(r.from, r.to)
	summary.ExposurePct = exposurePct(r.exposure.rows, r.to-r.from)
	result.exposedRows = r.exposure.rows
	summary.Commission, summary.Dividends = approx.Denoise(r.commission), approx.Denoise(r.dividends)
	summary.BothTouched, summary.SkippedEntries = r.bothTouched, r.unhedged
	for _, count := range r.skipped {
		summary.SkippedEntries += count
	}
	for _, count := range r.refused {
		summary.SkippedEntries += count
	}
	result.BacktestSummary, result.counts, result.trades = summary, r.counts, r.trades
}

// exposure counts the rows in which any position was held after the open.
type exposure struct {
	rows, held int
	// The rows before counted are in rows. The present stretch of holding lasts at least to the row before until.
	counted, until int
}

func (e *exposure) enter(row int) {
	if e.held == 0 {
		e.counted = max(e.counted, row)
	}
	e.held++
}

// leave ends a position that was held in the rows before one.
func (e *exposure) leave(row int) {
	e.held--
	e.until = max(e.until, row, e.counted)
	if e.held == 0 {
		e.rows += e.until - e.counted
		e.counted = e.until
	}
}

func timeOf(unix int64) time.Time { return time.Unix(unix, 0).UTC() }
