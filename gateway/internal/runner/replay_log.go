package runner

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/review"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/performance"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// replayLog keeps what a replay's report needs beyond the ledger, which knows neither why the run closed a position
// nor which hedge was whose.
type replayLog struct {
	*run
	times  []int64
	equity []float64
	// exposed counts the rows that closed with a position, and skipped the entries that were not made.
	exposed, skipped int
	// endings and hedges are by book, with one for each trade.
	endings map[int][]ending
	hedges  map[int][]*hedgeTrade
}

// ending is how a position ended. stage orders the exits of one bar: the run's own, levels at the open, and the rest.
type ending struct {
	reason api.ExitReason
	stage  int
}

// hedgeTrade sums up the fills of one pair's hedge.
type hedgeTrade struct {
	side                            api.Direction
	entered, cost, exited, proceeds float64
	commission, dividends           float64
	isClosed                        bool
}

func (l *replayLog) addDecision(decided *decision) {
	l.times, l.equity = append(l.times, decided.bar), append(l.equity, decided.Equity)
	if l.holdsAny() {
		l.exposed++
	}
}

// addOrder takes in an order that has just ended.
func (l *replayLog) addOrder(o *order) {
	if l.endings == nil {
		l.endings, l.hedges = map[int][]ending{}, map[int][]*hedgeTrade{}
	}
	s := l.series[o.Book]
	switch {
	case o.FilledQuantity.IsZero():
		if o.isEntry() && o.Outcome != api.RunUnfilled && o.Reason != noSlot {
			l.skipped++
		}
	case o.Hedge:
		l.addHedgeOrder(o)
	case !o.isEntry() && s.Quantity.IsZero():
		l.endings[o.Book] = append(l.endings[o.Book], endingOf(s, o))
	}
}

func endingOf(s *series, o *order) ending {
	end := ending{reason: cmp.Or(o.ExitReason, api.ExitSignal)}
	switch o.Action {
	case api.RunStopLoss, api.RunTakeProfit:
		end.reason = api.ExitReason(o.Action)
	case api.RunManual:
		end.reason = api.ExitReason(o.Reason)
	}
	asked := o.Intent
	asked.Long = !asked.Long
	switch {
	case end.reason == api.ExitSignal || end.reason == api.ExitRebalance:
	case o.AtClose || !s.hasNext() || o.Action == api.RunManual ||
		strategy.EntryPrice(&asked, strategy.Quote{Terms: &s.terms, Price: s.raw(s.next).Open, Shares: 1}).Resting:
		end.stage = 2
	default:
		end.stage = 1
	}
	return end
}

func (l *replayLog) addHedgeOrder(o *order) {
	book := o.Intent.Symbol
	all := l.hedges[book]
	if len(all) == 0 || all[len(all)-1].isClosed {
		all = append(all, &hedgeTrade{side: o.Side.Direction()})
	}
	l.hedges[book] = all
	h, quantity := all[len(all)-1], o.FilledQuantity.InexactFloat64()
	if o.isEntry() {
		h.entered, h.cost = h.entered+quantity, h.cost+quantity*o.FillPrice.InexactFloat64()
	} else {
		h.exited, h.proceeds = h.exited+quantity, h.proceeds+quantity*o.FillPrice.InexactFloat64()
	}
	h.commission += o.Commission.InexactFloat64()
	h.isClosed = l.series[book].HedgeHeld == 0
}

// addHedgeIncome shares a dividend on the hedge among the pairs that hold it.
func (l *replayLog) addHedgeIncome(amount float64) {
	for book, all := range l.hedges {
		if h := all[len(all)-1]; !h.isClosed {
			h.dividends += amount * l.series[book].HedgeHeld / l.hedge.Quantity.InexactFloat64()
		}
	}
}

// report reads the trades from the ledger, and sums them up with the run's own equity.
func (l *replayLog) report(reviewer *review.Reviewer) (*Replayed, error) {
	if err := l.reconcile(); err != nil {
		return nil, err
	}
	reviewed, err := reviewer.GetPerformance(l.ctx, &api.PerformanceQuery{MaxTrades: new(math.MaxInt32)})
	if err != nil {
		return nil, err
	}
	type placed struct {
		api.BacktestTrade
		stage, book int
	}
	var trades []placed
	counts := map[int]int{}
	for _, from := range reviewed.Trades {
		s := l.bySymbol[strings.ToUpper(from.Symbol)]
		if s == l.hedge {
			continue
		}
		next, number := placed{BacktestTrade: tradeOf(&from), book: s.index}, counts[s.index]
		counts[s.index]++
		if endings := l.endings[s.index]; number < len(endings) {
			next.ExitReason, next.stage = endings[number].reason, endings[number].stage
		}
		if hedges := l.hedges[s.index]; number < len(hedges) {
			hedges[number].addTo(&next.BacktestTrade, l.hedge)
		}
		trades = append(trades, next)
	}
	slices.SortStableFunc(trades, func(a, b placed) int {
		return cmp.Or(a.ExitTime.Compare(b.ExitTime), a.stage-b.stage, a.book-b.book)
	})
	report := api.BacktestReport{Trades: make([]api.BacktestTrade, len(trades))}
	for i := range trades {
		report.Trades[i] = trades[i].BacktestTrade
	}
	report.Summary = performance.Summarise(report.Trades, l.times, l.equity)
	report.Summary.Commission, report.Summary.Dividends = reviewed.Summary.Commission, reviewed.Summary.Dividends
	report.Summary.SkippedEntries = l.skipped
	report.Summary.ExposurePct = 100 * float64(l.exposed) / float64(len(l.times))
	performance.RounderFor(l.Spec.Cash).Report(&report)
	return &Replayed{Summary: report.Summary, Trades: report.Trades}, nil
}

func tradeOf(from *api.ReviewedTrade) api.BacktestTrade {
	known := func(value *float64) float64 { return *cmp.Or(value, new(0.0)) }
	return api.BacktestTrade{
		OpenTrade: api.OpenTrade{
			Symbol: from.Symbol, EntryTime: *from.EntryTime, Side: from.Side, Quantity: from.Quantity,
			EntryPrice: known(from.EntryPrice), Commission: from.Commission, Pnl: from.Pnl, Dividends: from.Dividends,
			SplitRatio: from.SplitRatio, RMultiple: from.RMultiple, MAE: known(from.MAE), MFE: known(from.MFE),
			Fills: from.Fills,
		},
		ExitTime: from.ExitTime, ExitPrice: known(from.ExitPrice), ExitReason: from.ExitReason,
	}
}

func (h *hedgeTrade) addTo(trade *api.BacktestTrade, hedge *series) {
	pnl := exits.SignOf(h.side == api.Long)*(h.proceeds-h.cost)*hedge.Rate - h.commission + h.dividends
	trade.Hedge = &api.HedgeLeg{
		Symbol: hedge.symbol, Side: h.side, Quantity: approx.Denoise(h.entered),
		EntryPrice: approx.Denoise(h.cost / h.entered), ExitPrice: approx.Denoise(h.proceeds / h.exited), Pnl: pnl,
	}
	if trade.RMultiple != nil && trade.Pnl != 0 {
		trade.RMultiple = new(*trade.RMultiple * (trade.Pnl + pnl) / trade.Pnl)
	}
	trade.Pnl, trade.Commission, trade.Dividends = trade.Pnl+pnl, trade.Commission+h.commission,
		trade.Dividends+h.dividends
}
