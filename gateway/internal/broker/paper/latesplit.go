package paper

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
)

// mostGaps bounds the gaps that are kept for a symbol. The smallest are forgotten first.
const mostGaps = 16

// gap is a jump between two bars that was matched as a move of the market, as no split was known there.
// A late split is applied only to a gap, and uses it up, so no split can be applied twice.
type gap struct {
	// Time and Open are those of the bar after it.
	Time int64
	Open float64
	// Previous is the bar before it, and Earlier an older one if any was known.
	Previous, Earlier pastClose
}

// noteGap comes before a new bar is observed.
func (t *ticker) noteGap(bar indicators.Bar) {
	if !traded(t.Seen) || !traded(bar) || t.Instrument.AssetClass != api.Stock ||
		withinTolerance(t.Seen.Close/bar.Open) {
		return
	}
	isSplit := func(action actions.Action) bool { return action.Split != 0 }
	if slices.ContainsFunc(t.Actions.Between(t.Seen.Time, bar.Time), isSplit) {
		return
	}
	g := gap{Time: bar.Time, Open: bar.Open, Previous: pastClose{t.Seen.Time, t.Seen.Close}}
	if len(t.Before) > 0 {
		g.Earlier = t.Before[0]
	}
	t.Gaps = append(t.Gaps, g)
	if len(t.Gaps) > mostGaps {
		smallest := slices.MinFunc(t.Gaps, func(a, b gap) int { return cmp.Compare(a.size(), b.size()) })
		t.Gaps = slices.DeleteFunc(t.Gaps, func(other gap) bool { return other == smallest })
	}
}

func (g gap) size() float64 { return math.Abs(math.Log(g.Previous.Close / g.Open)) }

func (g gap) shows(split float64) bool { return actions.ShowsSplit(g.Previous.Close, g.Open, split) }

// split is the split that the gap has turned out to be, or 1. file is nil on a live feed.
func (g gap) split(reported actions.List, file *feed.File) (ratio float64, exDate int64) {
	seenAt := g.Time
	if file != nil {
		g.Time, g.Previous.Time = stampIn(file, g.Time), stampIn(file, g.Previous.Time)
		g.Earlier.Time = stampIn(file, g.Earlier.Time)
	}
	for _, action := range reported.Between(g.Previous.Time, g.Time) {
		if action.RawSplit() != 1 || action.Split != 0 && actions.IsLarge(action.Split) && g.shows(action.Split) {
			return action.Split, min(action.Time, seenAt)
		}
	}
	if file == nil {
		return 1, 0
	}
	// A download may adjust the prices before the gap without saying why. One corrected row is no such evidence.
	factor := g.rescaling(file, g.Previous)
	if withinTolerance(factor) || !withinTolerance(g.rescaling(file, g.Earlier)/factor) {
		return 1, 0
	}
	if usual, ok := actions.UsualSplit(factor, revisionTolerance); ok && g.shows(usual) {
		return usual, seenAt
	}
	return 1, 0
}

// stampIn is the time that a file gives to a bar that was seen. Downloads differ in the hour that they give a day.
func stampIn(file *feed.File, seen int64) int64 {
	if file.Timeframe.Nominal() != api.Day {
		return seen
	}
	i := firstTraded(file.Bars, file.Timeframe.Start(seen))
	if i >= 0 && sameBar(file.Timeframe, file.Bars.Time[i], seen) {
		return file.Bars.Time[i]
	}
	return seen
}

// rescaling is what a file has divided a close before the gap by. It is 1 if that is unknown,
// or if the bar after the gap has changed too.
func (g gap) rescaling(file *feed.File, past pastClose) float64 {
	before, after := lastTraded(file.Bars, past.Time), firstTraded(file.Bars, g.Time)
	if before < 0 || after < 0 || file.Bars.Time[before] != past.Time || file.Bars.Time[after] != g.Time ||
		!withinTolerance(file.Bars.Open[after]/g.Open) {
		return 1
	}
	return past.Close / closeAsOf(file, before, g.Time)
}

// lateSplits is what one share becomes through the gaps after a time that a file now shows to be splits.
func (h *history) lateSplits(file *feed.File, after int64) float64 {
	shares := 1.0
	for _, g := range h.Gaps {
		if g.Time > after {
			ratio, _ := g.split(file.Actions, file)
			shares *= ratio
		}
	}
	return shares
}

// applyLateSplits applies the splits whose evidence has come after their first prices were matched.
func (s *accountTx) applyLateSplits(t *ticker) {
	var file *feed.File
	if len(t.Files) > 0 {
		file = t.ownFile(&t.PriceHistory)
	}
	var unexplained []gap
	for _, g := range t.Gaps {
		if ratio, exDate := g.split(t.Actions, file); ratio != 1 {
			s.applyLateSplit(t, ratio, exDate)
		} else {
			unexplained = append(unexplained, g)
		}
	}
	t.Gaps = unexplained
}

// applySplitInSeenBar applies a split that has put the last bar seen into new shares: a week that was still forming,
// or days that a download has replaced. The split rescales Seen too, so it cannot be applied twice.
func (s *accountTx) applySplitInSeenBar(t *ticker) {
	if len(t.Files) == 0 || t.Bars.Len() == 0 || t.Bars.Time[0] != t.Seen.Time || !traded(t.Seen) {
		return
	}
	since := t.Seen.Time - 1
	if len(t.Before) > 0 {
		since = t.Before[0].Time
	}
	for _, action := range t.Actions.Between(since, t.Seen.Time) {
		factor := t.Seen.Open / t.Bars.Open[0]
		if !withinTolerance(factor) && withinTolerance(factor/action.RawSplit()) {
			s.split(&t.priced, t.mark, action.Split, t.Seen.Time)
		}
	}
}

// applyLateSplit scales what dates from before the ex-date. The mark is in the new shares already.
func (s *accountTx) applyLateSplit(t *ticker, ratio float64, exDate int64) {
	symbol := t.Instrument.Symbol
	split, p := newSplit(&t.Instrument, ratio), s.position(symbol)
	s.changes++
	s.splitOrders(symbol, split, exDate)
	s.splitHoldings(symbol, split, exDate)
	if p == nil || p.OpenedAt >= exDate {
		return
	}
	if s.Holdings[key(symbol)].last().Time >= exDate {
		p.SplitProblem = fmt.Sprintf("the %s split of %s at %s became known only after the position had been traded "+
			"at the new prices, so it cannot be applied, and the position's quantity, exits and profit are wrong; "+
			"close the position, or use another account key to start again with a true balance",
			split, symbol, formatTime(exDate))
		return
	}
	whole, profit := p.Quantity, s.lossState().Profit
	s.announceSplit(&t.priced, split, exDate)
	s.splitPosition(&t.priced, t.mark, split, exDate, exDate)
	// An exit that was placed since, for the whole position, is still for all of it and no more.
	for _, o := range s.Working {
		if o.Closes == p.ID && o.Placed >= exDate && (o.Quantity.GreaterThanOrEqual(whole) ||
			o.Quantity.GreaterThan(p.Quantity)) {
			o.Quantity = p.Quantity
		}
	}
	// A loss period that began after the gap began with the false profit, so taking that away is no loss in it.
	correction := s.lossState().Profit.Sub(profit)
	for i := range s.Losses {
		if period := &s.Losses[i]; period.Start.Unix() > exDate {
			period.StartProfit = period.StartProfit.Add(correction)
		}
	}
}
