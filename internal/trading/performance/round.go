package performance

import (
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
)

// ratioPlaces is the precision of percentages and ratios.
const ratioPlaces = 4

// Rounder rounds statistics in place, to the digits that mean something. Prices, quantities and the amounts that must
// add up (profit, commission, dividends and equity) stay exact.
type Rounder struct{ moneyPlaces int }

// RounderFor suits an account of that size: cents, or finer for one of less than 10,000.
func RounderFor(equity float64) Rounder {
	return Rounder{min(8, max(2, 6-int(math.Log10(max(equity, approx.Noise)))))}
}

// Units is how many of its smallest amounts make one of the currency: 100 for cents.
func (r Rounder) Units() float64 { return math.Pow10(r.moneyPlaces) }

func round(places int, values ...*float64) {
	for _, value := range values {
		if value != nil && math.Abs(*value) < 1/approx.Noise {
			*value = approx.Round(*value, places)
		}
	}
}

// Performance rounds the figures by which runs are compared. p may be nil.
func (r Rounder) Performance(p *api.Performance) {
	if p == nil {
		return
	}
	round(r.moneyPlaces, p.Expectancy)
	round(ratioPlaces, &p.ReturnPct, p.CagrPct, p.BuyAndHoldPct, p.WinRatePct, p.ProfitFactor, &p.MaxDrawdownPct,
		p.Sharpe, p.Sortino, p.Calmar, &p.ExposurePct)
}

// Summary rounds a summary, which may be nil.
func (r Rounder) Summary(s *api.BacktestSummary) {
	if s == nil {
		return
	}
	r.Performance(&s.Performance)
	round(ratioPlaces, s.BarsPerYear, s.AverageR, s.DeflatedSharpe)
	if b := s.Benchmark; b != nil {
		round(ratioPlaces, &b.ReturnPct, b.CagrPct, &b.MaxDrawdownPct, b.Sharpe, b.Sortino, b.Calmar)
	}
	if b := s.Bootstrap; b != nil {
		round(2, &b.ReturnPct.Low, &b.ReturnPct.High, &b.MaxDrawdownPct.Low, &b.MaxDrawdownPct.High)
	}
	for i := range s.Yearly {
		round(ratioPlaces, &s.Yearly[i].ReturnPct, s.Yearly[i].BenchmarkPct)
	}
}

// Trade rounds a trade's statistics. t may be nil.
func (r Rounder) Trade(t *api.OpenTrade) {
	if t != nil {
		round(ratioPlaces, t.RMultiple)
		round(r.moneyPlaces, &t.MAE, &t.MFE)
	}
}

// Report rounds all of a backtest's report.
func (r Rounder) Report(report *api.BacktestReport) {
	r.Summary(&report.Summary)
	r.Summary(report.InSample)
	r.Summary(report.HeldOut)
	r.Trade(report.OpenPosition)
	for i := range report.Trades {
		r.Trade(&report.Trades[i].OpenTrade)
	}
	for i := range report.OpenPositions {
		r.Trade(&report.OpenPositions[i])
	}
	for _, symbol := range report.BySymbol {
		round(ratioPlaces, symbol.WinRatePct, symbol.ProfitFactor)
	}
	for i := range report.Ranking {
		r.Performance(&report.Ranking[i].InSample)
		r.Performance(report.Ranking[i].HeldOut)
	}
	if walk := report.WalkForward; walk != nil {
		r.Summary(&walk.Summary)
		for i := range walk.Windows {
			r.Performance(&walk.Windows[i].InSample)
			r.Performance(&walk.Windows[i].OutOfSample)
		}
	}
}
