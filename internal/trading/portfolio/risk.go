package portfolio

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/performance"
)

const (
	// leastCloses give two returns, and so a variance. enoughCloses are about three months.
	leastCloses, enoughCloses = 3, 60
	// tail is the share of days that lose more than the value at risk.
	tail = 0.05
	// mostPairs is how many correlated pairs are reported.
	mostPairs = 5
	// slackDays allows for weekends and holidays at either end of a period.
	slackDays = 7
	// YearDays is the length of the default period.
	YearDays = 365
)

// Exposure is an amount of money that moves with a series.
type Exposure struct {
	// Symbol is the holding, and Follows the series: the holding itself, or an option's underlying.
	Symbol, Follows string
	Amount          float64
	// Capital is how much of the portfolio's value it accounts for.
	Capital float64
	Series  Series
	// Problem says why it has no series.
	Problem string
}

// Risk is how today's weights would have done.
type Risk struct {
	api.PortfolioRisk
	// SharesPct is each exposure's part of the variance, by symbol.
	SharesPct map[string]float64
	Warnings  []string
	// curve is the portfolio's worth, from 1.
	curve Series
}

// Measure holds each exposure's weight in value constant from start, or if that is nil over the last year of the
// data. It uses only the dates on which they all have a close, so no price is ever filled in. One that has too few
// is left out, together with its capital. ok is false, and a warning says why, if there are no figures.
func Measure(exposures []Exposure, value float64, start *calendar.Date) (risk Risk, ok bool) {
	first, last := period(exposures, start)
	kept, leftOut := withEnoughCloses(exposures, first)
	var series []Series
	for _, e := range kept {
		series = append(series, e.Series)
	}
	for _, e := range leftOut {
		value -= e.Capital
		risk.LeftOut = append(risk.LeftOut, api.SymbolProblem{Symbol: e.Symbol, Reason: e.Problem})
	}
	var dates []calendar.Date
	if len(kept) > 0 {
		dates = commonDates(series[0], series[1:]...)
	}
	if len(dates) < leastCloses || value <= 0 {
		risk.Warnings = []string{whyNoFigures(leftOut, len(dates))}
		return risk, false
	}
	if len(leftOut) > 0 {
		risk.Warnings = []string{fmt.Sprintf("Some holdings are left out of the risk figures, which describe "+
			"only the rest of the portfolio, worth %.2f.", value)}
	}
	risk.Warnings = append(risk.Warnings, periodWarnings(kept, dates, first, last)...)
	risk.measure(kept, dates, value)
	return risk, true
}

func whyNoFigures(leftOut []Exposure, closes int) string {
	if closes >= leastCloses {
		return "There are no risk figures, as the holdings that have a history are not worth more than 0 with the cash."
	}
	text := fmt.Sprintf("There are no risk figures, as the holdings share %d daily closes in the period", closes)
	if len(leftOut) > 0 {
		text += fmt.Sprintf(" (%s: %s)", leftOut[0].Symbol, leftOut[0].Problem)
	}
	return text + "."
}

func period(exposures []Exposure, start *calendar.Date) (first, last calendar.Date) {
	last = calendar.UTCDate(-api.TimeLimit)
	for _, e := range exposures {
		if count := len(e.Series.Dates); count > 0 {
			last = max(last, e.Series.Dates[count-1])
		}
	}
	return *cmp.Or(start, new(last-YearDays)), last
}

// withEnoughCloses keeps one new or delisted holding from shrinking the period of all the others to a few days.
func withEnoughCloses(exposures []Exposure, first calendar.Date) (kept, leftOut []Exposure) {
	most := 0
	for _, e := range exposures {
		most = max(most, len(e.Series.Since(first).Dates))
	}
	needed := max(leastCloses, min(enoughCloses, most/2))
	for _, e := range exposures {
		e.Series = e.Series.Since(first)
		if count := len(e.Series.Dates); count < needed {
			e.Problem = cmp.Or(e.Problem,
				fmt.Sprintf("it has %d daily closes since %s, and needs %d", count, first, needed))
			leftOut = append(leftOut, e)
		} else {
			kept = append(kept, e)
		}
	}
	return kept, leftOut
}

func periodWarnings(kept []Exposure, dates []calendar.Date, first, last calendar.Date) (warnings []string) {
	begins := func(e Exposure) calendar.Date { return e.Series.Dates[0] }
	ends := func(e Exposure) calendar.Date { return e.Series.Dates[len(e.Series.Dates)-1] }
	newest := slices.MaxFunc(kept, func(a, b Exposure) int { return cmp.Compare(begins(a), begins(b)) })
	if begins(newest) > first+slackDays {
		warnings = append(warnings, fmt.Sprintf("risk starts on %s and not %s, as the history of %s starts then.",
			begins(newest), first, newest.Follows))
	}
	oldest := slices.MinFunc(kept, func(a, b Exposure) int { return cmp.Compare(ends(a), ends(b)) })
	if ends(oldest) < last-slackDays {
		warnings = append(warnings, fmt.Sprintf("risk ends on %s and not %s, as the history of %s ends then.",
			ends(oldest), last, oldest.Follows))
	}
	if len(dates) < enoughCloses {
		warnings = append(warnings,
			fmt.Sprintf("risk is based on only %d returns, so its figures are imprecise.", len(dates)-1))
	}
	return warnings
}

func (r *Risk) measure(exposures []Exposure, dates []calendar.Date, value float64) {
	each, total := make([][]float64, len(exposures)), make([]float64, len(dates)-1)
	for i, e := range exposures {
		each[i] = returns(e.Series.on(dates))
		for day, change := range each[i] {
			total[day] += e.Amount / value * change
		}
	}
	r.curve = Series{dates, []float64{1}}
	for day, change := range total {
		r.curve.Values = append(r.curve.Values, max(0, r.curve.Values[day]*(1+change)))
	}
	first, last := dates[0], dates[len(dates)-1]
	summary := performance.Summarise(nil, unixTimes(dates), r.curve.Values)
	variance, loss := covariance(total, total), -quantile(total, tail)
	r.From, r.To, r.Returns = first.String(), last.String(), len(total)
	r.ReturnPct, r.MaxDrawdownPct = Rounded(summary.ReturnPct), Rounded(summary.MaxDrawdownPct)
	r.VolatilityPct = Rounded(100 * math.Sqrt(variance**summary.BarsPerYear))
	r.ValueAtRiskPct, r.ValueAtRisk = Rounded(100*loss), approx.Round(loss*value, 2)
	r.Correlated = mostCorrelated(exposures, each)
	if !moves(variance) {
		return
	}
	r.SharesPct = map[string]float64{}
	for i, e := range exposures { // wᵢ cov(rᵢ, r) ÷ var(r), which add up to 1
		r.SharesPct[e.Symbol] = Rounded(100 * e.Amount / value * covariance(each[i], total) / variance)
	}
}

// Compare fits the portfolio to a benchmark on the dates that they share. It is nil if there are too few.
func (r *Risk) Compare(symbol string, benchmark Series) *api.BenchmarkFit {
	solvent := r.curve
	if ruin := slices.Index(solvent.Values, 0); ruin >= 0 {
		solvent = Series{solvent.Dates[:ruin], solvent.Values[:ruin]}
	}
	dates := commonDates(solvent, benchmark)
	if len(dates) < leastCloses {
		return nil
	}
	worth := benchmark.on(dates)
	own, other := returns(solvent.on(dates)), returns(worth)
	fit := &api.BenchmarkFit{
		Symbol: symbol, From: dates[0].String(), To: dates[len(dates)-1].String(),
		ReturnPct: Rounded(100 * (worth[len(worth)-1]/worth[0] - 1)),
	}
	if variance := covariance(other, other); moves(variance) {
		fit.Beta = new(Rounded(covariance(own, other) / variance))
	}
	return fit
}

// mostCorrelated counts each series once, however many exposures follow it.
func mostCorrelated(exposures []Exposure, each [][]float64) (pairs []api.CorrelatedPair) {
	var symbols []string
	var scaled [][]float64 // to a mean of 0 and a length of 1, so that a dot product is a correlation
	for i, e := range exposures {
		deviations := centred(each[i])
		if squares := dot(deviations, deviations); moves(squares) && !slices.Contains(symbols, e.Follows) {
			for day := range deviations {
				deviations[day] /= math.Sqrt(squares)
			}
			symbols, scaled = append(symbols, e.Follows), append(scaled, deviations)
		}
	}
	for i := range scaled {
		for j := i + 1; j < len(scaled); j++ {
			correlation := Rounded(dot(scaled[i], scaled[j]))
			if len(pairs) == mostPairs && correlation <= pairs[mostPairs-1].Correlation {
				continue
			}
			pairs = append(pairs,
				api.CorrelatedPair{Symbols: []string{symbols[i], symbols[j]}, Correlation: correlation})
			slices.SortStableFunc(pairs, func(a, b api.CorrelatedPair) int {
				return cmp.Compare(b.Correlation, a.Correlation)
			})
			pairs = pairs[:min(len(pairs), mostPairs)]
		}
	}
	return pairs
}

// Rounded keeps the decimal places of a percentage or a ratio in a reply.
func Rounded(figure float64) float64 { return approx.Round(figure, 4) + 0 } // adding 0 turns -0 into 0

// moves reports whether a variance of returns is more than rounding error.
func moves(variance float64) bool { return variance > approx.Noise*approx.Noise }

func unixTimes(dates []calendar.Date) []int64 {
	times := make([]int64, len(dates))
	for i, date := range dates {
		times[i] = date.Unix()
	}
	return times
}

func centred(values []float64) []float64 {
	var sum float64
	for _, value := range values {
		sum += value
	}
	deviations := make([]float64, len(values))
	for i, value := range values {
		deviations[i] = value - sum/float64(len(values))
	}
	return deviations
}

func dot(x, y []float64) (sum float64) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// covariance is that of a sample.
func covariance(x, y []float64) float64 { return dot(centred(x), centred(y)) / float64(len(x)-1) }

// quantile interpolates between the two nearest values, as NumPy does by default. share is below 1.
func quantile(values []float64, share float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	whole, fraction := math.Modf(share * float64(len(sorted)-1))
	below, above := sorted[int(whole)], sorted[int(whole)+1]
	return below + fraction*(above-below)
}
