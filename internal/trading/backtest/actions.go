package backtest

import (
	"slices"
	"sort"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/actions"
)

// The bars are adjusted for splits, and a position is held in their units, so a split changes nothing in it.
// Only an entry's size, and the quantities and prices that are reported, are in the shares of their day.

// SharesAfter is what one share at a Unix time becomes through the splits after it.
func SharesAfter(reported []api.CorporateAction, at int64) float64 {
	shares := 1.0
	for _, action := range slices.Backward(reported) {
		if action.Time <= at {
			break
		}
		if action.Split > 0 {
			shares *= action.Split
		}
	}
	return shares
}

// dividend is a payment for each adjusted share, in the bar of its ex-date.
type dividend struct {
	bar int
	// atOpen is set unless the ex-date falls later in the bar, as it may in a week.
	atOpen bool
	amount float64
}

// corporateActions are a market's actions, by kind.
type corporateActions struct {
	splits    []api.CorporateAction
	dividends []dividend
}

func placeActions(m *Market) corporateActions {
	return corporateActions{
		splits:    slices.DeleteFunc(slices.Clone(m.Actions), func(a api.CorporateAction) bool { return a.Split <= 0 }),
		dividends: dividendsOf(m.Actions, m.Bars, m.Timeframe),
	}
}

// dividendsOf places the dividends in the bars. One that comes after the last is left out.
func dividendsOf(reported []api.CorporateAction, bars indicators.Bars, timeframe api.Timeframe) (all []dividend) {
	for _, action := range reported {
		if action.Dividend <= 0 {
			continue
		}
		bar, atOpen := actions.BarOf(bars.Time, timeframe, action.Time)
		if bar < bars.Len() {
			all = append(all, dividend{bar, atOpen, action.Dividend})
		}
	}
	return all
}

// dividendsAfter returns those due to someone who holds from a bar's open on.
func dividendsAfter(all []dividend, bar int) []dividend {
	first := sort.Search(len(all), func(i int) bool { return all[i].bar > bar || all[i].bar == bar && !all[i].atOpen })
	return all[first:]
}

// sharesAfter is what one share in a bar becomes through the later splits.
func (t *track) sharesAfter(bar int) float64 {
	if len(t.splits) == 0 {
		return 1
	}
	return SharesAfter(t.splits, t.Bars.Time[bar])
}

// nextDividend is when a holding is next paid.
func (h *holding) nextDividend() tick {
	switch {
	case len(h.due) == 0 || h.due[0].bar >= h.until:
		return never
	case h.due[0].atOpen:
		return h.opens(h.due[0].bar)
	}
	return h.closes(h.due[0].bar)
}

// payDividends pays those that are due at a tick. A short pays them.
func (a *account) payDividends(at tick) {
	if a.nextDividend > at {
		return
	}
	a.nextDividend = never
	for _, h := range a.holdings {
		for ; h.nextDividend() <= at; h.due = h.due[1:] {
			paid := float64(h.units * h.due[0].amount * h.rateAt(at))
			a.cash += paid
			a.dividends += paid
			h.received += paid
		}
		a.nextDividend = min(a.nextDividend, h.nextDividend())
	}
}

// TotalReturn is the worth at each close of one share whose dividends are reinvested. It is read-only.
func TotalReturn(reported []api.CorporateAction, bars indicators.Bars, timeframe api.Timeframe) []float64 {
	return totalReturn(bars.Close, dividendsOf(reported, bars, timeframe))
}

// totalReturn is the worth at each close of one share bought at the first, if each later dividend buys more at its
// ex-date's close. It is read-only.
func totalReturn(closes []float64, due []dividend) []float64 {
	if len(due) == 0 {
		return closes
	}
	worth, shares := make([]float64, len(closes)), 1.0
	for bar, price := range closes {
		for ; len(due) > 0 && due[0].bar == bar; due = due[1:] {
			if bar > 0 && price > 0 {
				shares *= 1 + due[0].amount/price
			}
		}
		worth[bar] = price * shares
	}
	return worth
}
