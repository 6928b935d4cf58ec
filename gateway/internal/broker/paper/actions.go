package paper

import (
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/actions"
)

// applyActions comes before a ticker's price of the Unix time at is matched. It applies the splits that show in
// the prices since the last bar seen, and pays the dividends that are due.
func (s *accountTx) applyActions(t *ticker, at int64) {
	from := max(t.Seen.Time, t.actionsUntil)
	t.actionsUntil = max(from, at)
	if len(t.Actions) == 0 {
		return
	}
	earliest := from
	if h := s.Holdings[key(t.Instrument.Symbol)]; h != nil {
		// A dividend may be reported after its ex-date's first price.
		earliest = min(from, h.DividendsAfter)
	}
	for _, action := range t.Actions.Between(earliest, at) {
		if action.Time > from && action.RawSplit() != 1 {
			s.markToMarket()
			s.split(&t.priced, t.mark, action.Split, action.Time)
		}
		s.payDividend(t, action, from)
	}
}

// timeOf is when an action is booked: on a bar file, at its bar.
func (s *accountTx) timeOf(prices *priced, exDate int64) time.Time {
	if prices.BarClock {
		return time.Unix(exDate, 0).UTC()
	}
	return s.now
}

// split gives ratio new shares for each old one, in the symbol's position, its orders and its mark.
func (s *accountTx) split(prices *priced, m *mark, ratio float64, exDate int64) {
	const everything = math.MaxInt64
	split := newSplit(&prices.Instrument, ratio)
	s.announceSplit(prices, split, exDate)
	m.rescale(1 / ratio)
	m.Bid = m.Bid.Mul(split.Old).DivRound(split.New, averagePlaces)
	m.Ask = m.Ask.Mul(split.Old).DivRound(split.New, averagePlaces)
	s.splitOrders(prices.Instrument.Symbol, split, everything)
	s.splitHoldings(prices.Instrument.Symbol, split, everything)
	s.splitPosition(prices, m, split, exDate, everything)
}

func newSplit(terms *api.Instrument, ratio float64) broker.Split {
	newShares, oldShares := actions.Fraction(ratio)
	return broker.Split{
		New: decimal.NewFromFloat(newShares), Old: decimal.NewFromFloat(oldShares), Tick: terms.Tick, Step: terms.Step,
	}
}

// announceSplit books the notice by which the desk scales its own record of the position.
func (s *accountTx) announceSplit(prices *priced, split broker.Split, exDate int64) {
	notice := broker.Charge(nextID(&s.LastFill), s.timeOf(prices, exDate), prices.Instrument.Symbol,
		broker.SplitReason, decimal.Zero)
	notice.Split = &split
	s.fills = append(s.fills, notice)
	s.changes++
}

// splitOrders scales the symbol's orders that were placed before a time.
func (s *accountTx) splitOrders(symbol string, split broker.Split, before int64) {
	for _, o := range slices.Clone(s.Working) {
		if key(o.Symbol) != key(symbol) || o.Placed >= before {
			continue
		}
		if scaled := split.Order(o.OrderParams); scaled.Quantity.IsPositive() {
			o.OrderParams, o.PriceCap = scaled, split.Price(o.PriceCap)
			o.Managed = o.Managed.Split(split.New, split.Old)
		} else {
			s.end(o, api.OrderCancelled, "a "+split.String()+" split left it less than one share")
		}
	}
}

// splitPosition scales the symbol's position, and those of its exits that were set before a time.
// m must be in the new shares.
func (s *accountTx) splitPosition(prices *priced, m *mark, split broker.Split, exDate, before int64) {
	p := s.position(prices.Instrument.Symbol)
	if p == nil {
		return
	}
	whole := split.Quantity(p.Quantity)
	p.Quantity = p.Quantity.Mul(split.New).DivRound(split.Old, averagePlaces)
	p.Average = p.Cost.DivRound(p.Quantity, averagePlaces)
	p.Managed.Split(split.New, split.Old)
	p.Best, p.ClosedBar = 0, m.Seen
	if p.StopMovedAt < before {
		p.Stop = split.Price(p.Stop)
	}
	if p.TargetMovedAt < before {
		p.Target = split.Price(p.Target)
	}
	if fraction := p.Quantity.Sub(whole); fraction.IsPositive() {
		s.reduce(&ticker{priced: *prices, mark: m}, p, broker.Fill{
			Side: p.Side.Closing(), Quantity: fraction, Price: closingPrice(p.Side, m.Bid, m.Ask),
			Reason: broker.SplitReason,
		})
		s.fills[len(s.fills)-1].Time = s.timeOf(prices, exDate)
		if s.Holdings[key(p.Symbol)] != nil {
			s.noteHolding(p, exDate-1)
		}
	}
}

// rescale multiplies the remembered prices.
func (h *history) rescale(factor float64) {
	seen := &h.Seen
	seen.Open, seen.High, seen.Low, seen.Close = seen.Open*factor, seen.High*factor, seen.Low*factor, seen.Close*factor
	h.Before = slices.Clone(h.Before)
	for i := range h.Before {
		h.Before[i].Close *= factor
	}
}

// followRescaling brings the account into the shares of a history that its source has rescaled.
func (s *accountTx) followRescaling(prices *priced, m *mark, rescaled rescaledError) {
	if rescaled.split != 1 {
		s.split(prices, m, rescaled.split, m.Seen.Time)
	}
	// The rest is an adjustment for dividends, which changes no position.
	m.rescale(rescaled.factor * rescaled.split)
	s.mustSave = true
}

// explainRescaling returns the split that makes sense of past prices having been multiplied by factor, or 1 if
// dividends alone do. later are the source's actions since those prices. distinctive is set if the prices
// varied, so that another series cannot have matched them by chance.
func explainRescaling(factor float64, later actions.List, distinctive bool) (split float64, ok bool) {
	split, expected := later.SplitsInPrices(), 1.0
	for _, action := range later {
		if action.DividendInPrices {
			expected *= 1 - action.Yield
		}
	}
	if withinTolerance(factor * split / expected) {
		return split, true
	}
	if distinctive {
		return actions.UsualSplit(1/factor, revisionTolerance)
	}
	// One price matches many series, so only the commonest splits are believed, and only if they are exact.
	const exact = 0.002
	split, ok = actions.UsualSplit(1/factor, exact)
	newShares, oldShares := actions.Fraction(split)
	return split, ok && (min(newShares, oldShares) == 1 || newShares*oldShares == 3*2)
}

// checkLiveSplit returns a rescaledError if a live feed has adjusted its history for a split since the mark was made.
// It refuses prices of which some are from before a split and some from after.
func (m *mark) checkLiveSplit(prices *priced) error {
	if prices.Instrument.AssetClass != api.Stock || !traded(m.Seen) {
		return nil
	}
	bars, later := prices.Bars, prices.Actions.After(m.Seen.Time)
	split, factor := 1.0, bars.Open[0]/m.Seen.Open
	if reported := later.SplitsInPrices(); bars.Time[0] != m.Seen.Time {
		// The bar that was seen is gone, so the next one has to show which shares the mark is in.
		if actions.ShowsSplit(m.Seen.Close, bars.Open[0], reported) {
			split = reported
		}
	} else if !withinTolerance(factor) {
		if explained, ok := explainRescaling(factor, later, true); ok {
			split = explained
		}
	}
	last := bars.At(bars.Len() - 1)
	pending := split
	for _, action := range prices.Actions.Between(last.Time, last.Time+api.Week) {
		if action.Split != 0 {
			pending = action.Split
		}
	}
	quoted := prices.Quote.Last.InexactFloat64()
	if actions.IsLarge(pending) &&
		(actions.ShowsSplit(last.Close, quoted, pending) || actions.ShowsSplit(quoted, last.Close, pending)) {
		return api.Errorf(api.FeedUnavailable, "%s has just split, and its quote and bars are not yet both "+
			"split-adjusted; pricing resumes when they are", prices.Instrument.Symbol)
	}
	if split != 1 {
		return rescaledError{key(prices.Instrument.Symbol), 1 / split, split}
	}
	if prices.ActionsUnknown && actions.IsSplitSized(m.Seen.Close, quoted) {
		return api.Errorf(api.FeedUnavailable, "the price of %s has moved enough to suggest a split, and its feed "+
			"cannot confirm one at the moment", prices.Instrument.Symbol)
	}
	return nil
}
