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

// corporateActions are a job's actions, by kind.
type corporateActions struct {
	splits    []api.CorporateAction
	dividends []dividend
}

func (j *job) placeActions() {
	j.splits = slices.DeleteFunc(slices.Clone(j.Actions), func(a api.CorporateAction) bool { return a.Split <= 0 })
	j.dividends = dividendsOf(j.Actions, j.Bars, j.Timeframe)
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

// followPosition adds a position's closes to the equity curve until it ends, and pays its dividends on the way.
// It stops before the first close at which the equity is gone.
func (a *account) followPosition(p *position, end int) (solvent bool) {
	// Equity counts a position at the price that it could be closed at.
	units, breakEven, from := p.sign*p.quantity, a.quote(p.price, p.sign), p.bar
	for _, due := range dividendsAfter(a.dividends, p.bar) {
		if due.bar > end || due.bar == end && !due.atOpen || due.bar >= a.bars.Len() {
			break
		}
		if !a.curve.appendPosition(a.bars.Close[from:due.bar], a.cash, units, breakEven) {
			return false
		}
		paid := float64(units * due.amount)
		a.cash += paid
		a.dividendsPaid += paid
		p.dividends += paid
		from = due.bar
	}
	return a.curve.appendPosition(a.bars.Close[from:end], a.cash, units, breakEven)
}

// sizeInSharesOfTheDay sizes an entry at the price that then traded, so that it is a whole number of steps of
// real shares. The result is in adjusted shares.
func (a *account) sizeInSharesOfTheDay(p *position) float64 {
	shares := a.sharesAfter(p.bar)
	traded := *p
	traded.price, traded.stop = scaled(p.price, shares), scaled(p.stop, shares)
	return a.quantity(&traded) * shares
}

func (s *simulation) sharesAfter(bar int) float64 {
	return SharesAfter(s.splits, s.bars.Time[min(bar, s.bars.Len()-1)])
}

func scaled(value, factor float64) float64 {
	const coarser = 100 // adjusted prices are rounded to fewer digits than denoise keeps
	if factor == 1 {
		return value
	}
	return denoiseAs(value*factor, coarser*value*factor)
}

// inSharesOfTheDay restates a trade that ends in a bar in the shares of its entry.
func (a *account) inSharesOfTheDay(trade api.OpenTrade, p *position, end int) api.OpenTrade {
	shares := a.sharesAfter(p.bar)
	trade.Quantity, trade.EntryPrice = scaled(trade.Quantity, 1/shares), scaled(trade.EntryPrice, shares)
	trade.Dividends = denoise(p.dividends)
	if atEnd := a.sharesAfter(end); atEnd != shares {
		trade.SplitRatio = denoise(shares / atEnd)
	}
	return trade
}

// reinvested is what one share at a bar's close grows to if each later dividend buys more at its ex-date's close.
func reinvested(all []dividend, closes []float64, from int) float64 {
	shares := 1.0
	for _, due := range all {
		if from < due.bar && due.bar < len(closes) && closes[due.bar] > 0 {
			shares *= 1 + due.amount/closes[due.bar]
		}
	}
	return shares
}

// TotalReturn is the worth at each close of one share bought at the first, with its dividends reinvested.
func TotalReturn(reported []api.CorporateAction, bars indicators.Bars, timeframe api.Timeframe) []float64 {
	worth := slices.Clone(bars.Close)
	due, shares := dividendsOf(reported, bars, timeframe), 1.0
	for bar := range worth {
		for ; len(due) > 0 && due[0].bar == bar; due = due[1:] {
			shares *= reinvested(due[:1], bars.Close, 0)
		}
		worth[bar] *= shares
	}
	return worth
}
