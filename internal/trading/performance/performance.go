// Package performance works out the statistics of trades and of an equity curve, for backtests and real accounts
// alike. It does no I/O. docs/backtests.md defines each figure.
//
// With every trade at hand, call Summarise. A simulator that keeps none feeds a Tally and a Curve, and calls Figures.
// Either way, a Rounder prepares the result for a reply.
package performance

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
)

const yearSeconds = 365.25 * api.Day

// Tally counts closed trades.
type Tally struct {
	trades, wins, withStop int
	profits, losses, sumR  float64
}

// Add counts a trade. r is NaN if it had no stop.
func (t *Tally) Add(pnl, r float64) {
	t.trades++
	if pnl > 0 {
		t.wins++
		t.profits += pnl
	} else {
		t.losses -= pnl
	}
	if !math.IsNaN(r) {
		t.withStop++
		t.sumR += r
	}
}

func (t *Tally) addTrade(trade *api.BacktestTrade) {
	r := math.NaN()
	if trade.RMultiple != nil {
		r = *trade.RMultiple
	}
	t.Add(trade.Pnl, r)
}

func (t *Tally) winRatePct() *float64   { return Finite(100 * float64(t.wins) / float64(t.trades)) }
func (t *Tally) profitFactor() *float64 { return Finite(t.profits / t.losses) }

// RMultiple is a trade's profit over what it would have lost at its first stop. It is NaN if the stop is, or if the
// entry was at it. rate is the account's currency for one unit of the prices', at the entry.
func RMultiple(pnl, entry, firstStop, quantity, rate float64) float64 {
	risk := math.Abs(entry-firstStop) * quantity * rate
	if !(risk > 0) {
		return math.NaN()
	}
	return pnl / risk
}

// Excursion is the worst (MAE) and the best (MFE) that a trade has stood at, as amounts before costs.
type Excursion struct{ MAE, MFE float64 }

// See takes in the trade's profit at some price: that of any part already closed, and of the rest at that price.
func (e *Excursion) See(profit float64) {
	e.MAE, e.MFE = min(e.MAE, profit), max(e.MFE, profit)
}

// Figures summarises trades, and a curve whose first and last bars start at from and to, in Unix seconds.
// It leaves out what neither knows: the costs, the exposure, the skipped entries and the benchmark.
func Figures(tally *Tally, curve *Curve, from, to int64) api.BacktestSummary {
	years := float64(to-from) / yearSeconds
	barsPerYear := float64(curve.count-1) / years
	sharpe, sortino := curve.Ratios()
	net := approx.DenoiseAs(curve.last-curve.start, max(math.Abs(curve.last), curve.start))
	cagr := CAGR(curve.last/curve.start, years)
	return api.BacktestSummary{
		From: time.Unix(from, 0).UTC(), To: time.Unix(to, 0).UTC(), Bars: curve.count,
		Performance: api.Performance{
			Trades:         tally.trades,
			NetPnl:         net,
			FinalEquity:    approx.Denoise(curve.last),
			ReturnPct:      approx.Denoise(100 * net / curve.start),
			CagrPct:        Finite(100 * cagr),
			WinRatePct:     tally.winRatePct(),
			ProfitFactor:   tally.profitFactor(),
			Expectancy:     Finite((tally.profits - tally.losses) / float64(tally.trades)),
			MaxDrawdownPct: approx.DenoiseAs(100*curve.drawdown, 100),
			Sharpe:         Finite(sharpe * math.Sqrt(barsPerYear)),
			Sortino:        Finite(sortino * math.Sqrt(barsPerYear)),
			Calmar:         Finite(cagr / curve.drawdown),
		},
		BarsPerYear: Finite(barsPerYear),
		AverageR:    Finite(tally.sumR / float64(tally.withStop)),
	}
}

// CAGR is the compound return a year, as a fraction, of equity that was multiplied by growth. It is NaN for a debt.
func CAGR(growth, years float64) float64 {
	if growth < 0 || years <= 0 {
		return math.NaN()
	}
	return math.Pow(growth, 1/years) - 1
}

// Summarise is Figures for closed trades and the equity at each of some rising times, of which there is at least one.
// The first equity is that at the start, and is above 0. It also adds up the trades' commission and dividends.
func Summarise(trades []api.BacktestTrade, times []int64, equity []float64) api.BacktestSummary {
	var tally Tally
	var commission, dividends float64
	for i := range trades {
		tally.addTrade(&trades[i])
		commission += trades[i].Commission
		dividends += trades[i].Dividends
	}
	summary := Figures(&tally, new(CurveOf(equity)), times[0], times[len(times)-1])
	summary.Commission, summary.Dividends = approx.Denoise(commission), approx.Denoise(dividends)
	return summary
}

// Benchmark gives the figures of a holding's worth at each close, in any unit. It is nil if that starts at 0 or less.
func Benchmark(worth []float64, from, to int64) *api.Benchmark {
	if !(worth[0] > 0) {
		return nil
	}
	f := Figures(new(Tally), new(CurveOf(worth)), from, to)
	return &api.Benchmark{
		ReturnPct: f.ReturnPct, CagrPct: f.CagrPct, MaxDrawdownPct: f.MaxDrawdownPct,
		Sharpe: f.Sharpe, Sortino: f.Sortino, Calmar: f.Calmar,
	}
}

// BySymbol adds up each symbol's trades, the most profitable first. An open position counts only in NetPnl.
func BySymbol(trades []api.BacktestTrade, open []api.OpenTrade) []api.SymbolResult {
	type total struct {
		Tally
		open float64
	}
	totals := map[string]*total{}
	of := func(symbol string) *total {
		t := totals[symbol]
		if t == nil {
			t = new(total)
			totals[symbol] = t
		}
		return t
	}
	for i := range trades {
		of(trades[i].Symbol).addTrade(&trades[i])
	}
	for i := range open {
		of(open[i].Symbol).open += open[i].Pnl
	}
	var results []api.SymbolResult
	for symbol, t := range totals {
		results = append(results, api.SymbolResult{
			Symbol: symbol, Trades: t.trades, WinRatePct: t.winRatePct(), ProfitFactor: t.profitFactor(),
			NetPnl: approx.DenoiseAs(t.profits-t.losses+t.open, t.profits+t.losses+math.Abs(t.open)),
		})
	}
	slices.SortFunc(results, func(a, b api.SymbolResult) int {
		return cmp.Or(cmp.Compare(b.NetPnl, a.NetPnl), cmp.Compare(a.Symbol, b.Symbol))
	})
	return results
}

// Finite is nil for a ratio that has no value.
func Finite(ratio float64) *float64 {
	if math.IsNaN(ratio) || math.IsInf(ratio, 0) {
		return nil
	}
	return new(approx.Denoise(ratio))
}
