package paper

import (
	"context"
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/actions"
)

const (
	// sameExDate is how far apart, in seconds, two sources may time one ex-date.
	sameExDate = 20 * api.Hour
	// longestCorrection is how far, in seconds, a source may move an ex-date for it to count as the same dividend.
	longestCorrection = 5 * api.Day
	// mostHoldings bounds the changes of quantity that are kept for a symbol.
	mostHoldings = 64
)

// holdings is how much of a symbol was held when, since a dividend may be reported after later trades.
type holdings struct {
	// Changes are oldest first, and there is at least one.
	Changes []holding
	// DividendsAfter is the market's time after which an ex-date earns a dividend, in Unix seconds.
	DividendsAfter int64
	// LastExDate is that of the last dividend that was settled.
	LastExDate int64 `json:",omitempty"`
}

// holding is the quantity held after the market's time Time, in today's shares. It is negative for a short.
type holding struct {
	Time     int64
	Quantity api.Decimal
}

func (h *holdings) last() *holding { return &h.Changes[len(h.Changes)-1] }

// before is the quantity that was held going into a time.
func (h *holdings) before(at int64) api.Decimal {
	for _, change := range slices.Backward(h.Changes) {
		if change.Time < at {
			return change.Quantity
		}
	}
	return decimal.Zero
}

// noteHolding records a position's quantity as of the market's time at.
func (s *accountTx) noteHolding(p *position, at int64) {
	change, h := holding{at, signed(p.Side, p.Quantity)}, s.Holdings[key(p.Symbol)]
	switch {
	case h == nil:
		s.Holdings[key(p.Symbol)] = &holdings{Changes: []holding{change}, DividendsAfter: at}
	case at <= h.last().Time:
		h.last().Quantity = change.Quantity
	default:
		h.Changes = append(h.Changes[max(0, len(h.Changes)+1-mostHoldings):], change)
	}
}

// splitHoldings restates in the new shares what was held before a time.
func (s *accountTx) splitHoldings(symbol string, split broker.Split, before int64) {
	h := s.Holdings[key(symbol)]
	if h == nil {
		return
	}
	for i, change := range h.Changes {
		if change.Time < before {
			h.Changes[i].Quantity = change.Quantity.Mul(split.New).DivRound(split.Old, averagePlaces)
		}
	}
}

// payDividend pays whoever was long at the ex-date, and charges a short, unless that has been done.
// The account has followed the splits up to the time splitUntil.
func (s *accountTx) payDividend(t *ticker, action actions.Action, splitUntil int64) {
	h := s.Holdings[key(t.Instrument.Symbol)]
	if h == nil || action.Dividend <= 0 || action.Time <= h.DividendsAfter {
		return
	}
	held, moved := h.before(action.Time), h.exDateMoved(t.Actions, action.Time)
	if held.IsZero() {
		return
	}
	h.DividendsAfter, h.LastExDate = action.Time+sameExDate, action.Time
	s.changes++
	// Prices that were always adjusted for it do not fall by it. Those that were adjusted only now did.
	if moved || action.DividendInPrices && t.revision < action.Yield/2 {
		return
	}
	laterSplits := decimal.NewFromFloat(t.Actions.Between(action.Time, splitUntil).RawSplits())
	amount := convert(held.Mul(decimal.NewFromFloat(action.Dividend)), t.Rate).DivRound(laterSplits, moneyPlaces)
	s.Cash = s.Cash.Add(amount)
	s.fills = append(s.fills, broker.Charge(nextID(&s.LastFill), s.timeOf(&t.priced, action.Time),
		t.Instrument.Symbol, broker.DividendReason, amount.Neg()))
}

// exDateMoved reports whether a source has taken the last dividend off its date, and put it on exDate.
func (h *holdings) exDateMoved(reported actions.List, exDate int64) bool {
	return exDate-h.LastExDate <= longestCorrection && !slices.ContainsFunc(
		reported.Between(h.LastExDate-sameExDate, h.LastExDate+sameExDate),
		func(action actions.Action) bool { return action.Dividend > 0 })
}

// payFormerHolders pays the late dividends of closed positions, in the bar files that were read for their time.
func (s *accountTx) payFormerHolders(ctx context.Context) {
	for _, symbol := range slices.Sorted(maps.Keys(s.Holdings)) {
		h, read := s.Holdings[symbol], s.rates.read[symbol]
		if s.Marks[symbol] != nil || read == nil {
			continue
		}
		reported := fileNamed(read, read.Origin).Actions
		for _, action := range reported.Between(h.DividendsAfter, h.last().Time) {
			// Without a rate it waits for a later call.
			if prices, err := s.rates.open(ctx, symbol, feed.Latest); err == nil {
				prices.Actions = reported
				s.payDividend(&ticker{priced: prices, mark: &mark{Rate: prices.rate}}, action, h.last().Time)
			}
		}
	}
}

// resumeHoldings comes when a symbol with nothing open is traded again. What was held
// before is forgotten unless it is known to be in the same shares of the same series.
func (s *accountTx) resumeHoldings(t *ticker) {
	symbol := key(t.Instrument.Symbol)
	h, read := s.Holdings[symbol], s.rates.read[symbol]
	if h != nil && (read == nil || fileNamed(read, read.Origin).Actions.After(h.last().Time).RawSplits() != 1) {
		delete(s.Holdings, symbol)
	}
}

// pruneHoldings forgets the symbols whose prices are no longer read.
func (s *accountTx) pruneHoldings() {
	maps.DeleteFunc(s.Holdings, func(symbol string, _ *holdings) bool {
		return !s.isOpen(symbol) && !slices.Contains(s.Clock.Symbols, symbol)
	})
}
