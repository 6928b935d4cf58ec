package backtest

import (
	"context"
	"math"
	"sort"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// Journal is every order and fill of one backtest. Its prices and quantities are adjusted for later splits, and its
// money is in the account's currency. A symbol is a place in Symbols, and a bar is a place in that symbol's bars.
type Journal struct {
	Summary api.BacktestSummary
	// Times are the starts of the bars tested, and Equity is that at each one's close.
	Times  []int64
	Equity []float64
	// Symbols are the input's Markets, and then any hedge.
	Symbols  []JournalSymbol
	HasHedge bool
	Orders   []JournalOrder
	Fills    []JournalFill

	places map[*track]int
}

// JournalOrder is an attempt to open or raise a position. Only a backtest with an Account records those that are sized.
type JournalOrder struct {
	Symbol, Bar int
	Value       float64
	// Risk is the distance from its price to its stop. It is NaN if it has none.
	Risk float64
	// Skip is why it got no size, and Broken are the account's rules that refused it.
	Skip   strategy.Skip
	Broken []string
}

// JournalFill is one fill. Units are negative for a sale.
type JournalFill struct {
	Symbol, Bar                    int
	Units, Price, Rate, Commission float64
	IsEntry                        bool
	// Reason is empty for an entry, and for a hedge.
	Reason api.ExitReason
}

// JournalSymbol is what is needed to value a holding as the backtest does.
type JournalSymbol struct {
	*Market
	Terms strategy.Terms
	// IsForeign is set if its prices are in another currency,
	// and PaidInFull if a move of that is then part of the profit.
	IsForeign, PaidInFull bool
	Dividends             []JournalDividend

	track *track
}

// JournalDividend is a payment for each share that is held at a bar's open, or else at its close.
type JournalDividend struct {
	Bar    int
	AtOpen bool
	Amount float64
}

// Record tests a spec that has no sweep, and returns its journal.
func Record(ctx context.Context, spec *api.BacktestSpec, input Input) (*Journal, error) {
	p, err := newPlan(spec)
	if err != nil {
		return nil, err
	}
	j, err := newJob(p, input, nil)
	if err != nil {
		return nil, err
	}
	journal := &Journal{HasHedge: j.hedge != nil, places: map[*track]int{}}
	return journal, j.each(ctx, j.rows(), p.valid[:1], func(_ int, s *simulation) error {
		for i, t := range s.tracks {
			journal.addSymbol(t, &s.terms[i])
		}
		if s.hedge != nil {
			journal.addSymbol(s.hedge, &s.hedgeTerms)
		}
		r := s.newRun(0, s.rows(), withEquity)
		r.journal = journal
		run, err := r.trade()
		if err == nil {
			journal.Summary, journal.Times, journal.Equity = run.BacktestSummary, j.times, run.equity
		}
		return err
	})
}

// BarAt is the first bar that had not closed at a Unix time. It is the count of the bars if all had.
func (s *JournalSymbol) BarAt(unix int64) int {
	return sort.Search(s.Bars.Len(), func(bar int) bool { return s.track.line.Close(bar) > unix })
}

// Rate is the account's currency for one unit of the symbol's, at the close of the tested bar that is nearest to one.
func (s *JournalSymbol) Rate(bar int) float64 {
	t := s.track
	if t.isEmpty() {
		return 1
	}
	return t.rateAt(t.closes(min(max(bar, t.first), t.end-1)))
}

// ClosingPrice is what a holding is valued at after the last bar.
func (s *JournalSymbol) ClosingPrice(long bool) float64 {
	if s.track.isEmpty() {
		return 0
	}
	return s.Bars.Close[s.track.end-1] + s.Terms.Offset(-exits.SignOf(long), s.track.sharesAfter(s.track.end-1))
}

func (j *Journal) addSymbol(t *track, terms *strategy.Terms) {
	symbol := JournalSymbol{
		Market: t.Market, Terms: *terms, IsForeign: t.rates != nil, PaidInFull: t.isPaidInFull(terms), track: t,
	}
	for _, paid := range t.dividends {
		symbol.Dividends = append(symbol.Dividends, JournalDividend{paid.bar, paid.atOpen, paid.amount})
	}
	j.places[t] = len(j.Symbols)
	j.Symbols = append(j.Symbols, symbol)
}

// The methods below do nothing on a nil journal.

func (j *Journal) addOrder(b *book, intent *strategy.Intent, order *strategy.Order, at tick, broken []string) {
	if j != nil {
		j.Orders = append(j.Orders, JournalOrder{
			Symbol: b.symbol, Bar: b.bar, Value: order.Quantity * order.Price * b.rateAt(at),
			Risk: math.Abs(order.Price - float64(intent.Stop)), Broken: broken,
		})
	}
}

func (j *Journal) addSkip(b *book, skip strategy.Skip) {
	if j != nil {
		j.Orders = append(j.Orders, JournalOrder{Symbol: b.symbol, Bar: b.bar, Risk: math.NaN(), Skip: skip})
	}
}

func (j *Journal) addFill(h *holding, units, price float64, at tick, commission float64) {
	if j != nil {
		j.Fills = append(j.Fills, JournalFill{
			Symbol: j.places[h.track], Bar: h.barAt(at), Units: units, Price: price, Rate: h.rateAt(at),
			Commission: commission, IsEntry: units*h.sign > 0,
		})
	}
}

// setReason gives the newest fill its reason.
func (j *Journal) setReason(reason api.ExitReason) {
	if j != nil {
		j.Fills[len(j.Fills)-1].Reason = reason
	}
}
