package backtest

import (
	"math"
	"time"

	"github.com/tickside/tickside/api"
)

// equityCurve takes the equity at each close, in order, and keeps the sums that the figures need.
type equityCurve struct {
	first, next int       // bars
	values      []float64 // from first on; nil if they are not wanted
	last        float64
	// Of bar-to-bar returns: their sum, that of their squares, and that of the losses' squares.
	sum, squares, lossSquares float64
	// floor is the equity below which the drawdown from peak would be the largest yet.
	peak, floor, drawdown float64
}

// appendPosition adds a close for each price, at which the equity is cash + units × (price −
// breakEven). It stops before the first close at which the equity is gone.
func (c *equityCurve) appendPosition(prices []float64, cash, units, breakEven float64) (solvent bool) {
	last, sum, squares, lossSquares := c.last, c.sum, c.squares, c.lossSquares
	followed := len(prices)
	for i, price := range prices {
		equity := cash + float64(units*(price-breakEven))
		if equity <= 0 {
			followed = i
			break
		}
		change := (equity - last) / last
		loss := min(change, 0)
		last, sum, squares, lossSquares =
			equity, sum+change, squares+float64(change*change), lossSquares+float64(loss*loss)
		if equity > c.peak || equity < c.floor {
			c.updateDrawdown(equity)
		}
		if c.values != nil {
			c.values[c.next-c.first+i] = equity
		}
	}
	c.last, c.sum, c.squares, c.lossSquares = last, sum, squares, lossSquares
	c.next += followed
	return followed == len(prices)
}

func (c *equityCurve) updateDrawdown(equity float64) {
	if equity > c.peak {
		c.peak = equity
	} else {
		c.drawdown = 1 - equity/c.peak
	}
	c.floor = c.peak * (1 - c.drawdown)
}

// appendFlat adds closes with unchanged equity, up to a bar.
func (c *equityCurve) appendFlat(until int, equity float64) {
	if c.next == until {
		return
	}
	solvent := c.appendPosition([]float64{0}, equity, 0, 0)
	if !solvent {
		c.last, c.drawdown = equity, max(c.drawdown, 1-equity/c.peak)
		c.sum = math.NaN() // returns are undefined once the equity is gone
	}
	if c.values != nil {
		for bar := c.next; bar < until; bar++ {
			c.values[bar-c.first] = equity
		}
	}
	c.next = until
}

// ratios are Sharpe's and Sortino's, by the bar and with no risk-free rate.
func (c *equityCurve) ratios() (sharpe, sortino float64) {
	returns := float64(c.next - c.first - 1)
	mean := c.sum / returns
	sumSquaredDev := c.squares - float64(mean*c.sum)
	if sumSquaredDev <= noise*c.squares {
		sumSquaredDev = math.NaN()
	}
	return mean / math.Sqrt(sumSquaredDev/(returns-1)), mean / math.Sqrt(c.lossSquares/returns)
}

// tradeStats counts a run's trades.
type tradeStats struct {
	trades, wins, bothTouched, exposedBars int
	profits, losses, commission            float64
	dividendsPaid                          float64
	ruined                                 bool
	// Skipped entries, by cause.
	unaffordable, unsized, beyondStop, unpriced, unprotected int
}

func (t *tradeStats) count(pnl float64, end exit) {
	t.trades++
	if pnl > 0 {
		t.wins, t.profits = t.wins+1, t.profits+pnl
	} else {
		t.losses -= pnl
	}
	if end.both {
		t.bothTouched++
	}
	t.ruined = t.ruined || end.reason == api.ExitMarginCall
}

// outcome is the result of a run.
type outcome struct {
	api.BacktestSummary
	tally tradeStats
}

func (a *account) outcome() outcome {
	const yearSeconds = 365.25 * api.Day
	times, closes := a.bars.Time[a.curve.first:], a.bars.Close[a.curve.first:]
	bars, trades := len(times), float64(a.trades)
	barsPerYear := float64(bars-1) * yearSeconds / float64(times[bars-1]-times[0])
	sharpe, sortino := a.curve.ratios()
	net := denoiseAs(a.curve.last-a.Cash, max(math.Abs(a.curve.last), a.Cash))
	held := float64(closes[bars-1] * reinvested(a.dividends, a.bars.Close, a.curve.first))
	if held != closes[bars-1] {
		held = denoise(held)
	}
	return outcome{api.BacktestSummary{
		From: timeOf(times[0]), To: timeOf(times[bars-1]), Bars: bars,
		Performance: api.Performance{
			Trades: a.trades, NetPnl: net, FinalEquity: denoise(a.curve.last), ReturnPct: denoise(100 * net / a.Cash),
			BuyAndHoldPct: finiteOrNil(100 * (held - closes[0]) / max(closes[0], 0)),
			WinRatePct:    finiteOrNil(100 * float64(a.wins) / trades), ProfitFactor: finiteOrNil(a.profits / a.losses),
			Expectancy:     finiteOrNil((a.profits - a.losses) / trades),
			MaxDrawdownPct: denoiseAs(100*a.curve.drawdown, 100),
			ExposurePct:    denoise(100 * float64(a.exposedBars) / float64(bars)),
			Sharpe:         finiteOrNil(sharpe * math.Sqrt(barsPerYear)),
			Sortino:        finiteOrNil(sortino * math.Sqrt(barsPerYear)),
		},
		Commission: denoise(a.commission), Dividends: denoise(a.dividendsPaid), BothTouched: a.bothTouched,
		SkippedEntries: a.unaffordable + a.unsized + a.beyondStop + a.unpriced + a.unprotected,
		BarsPerYear:    finiteOrNil(barsPerYear),
	}, a.tradeStats}
}

// finiteOrNil is nil for a ratio that has no value.
func finiteOrNil(ratio float64) *float64 {
	if math.IsNaN(ratio) || math.IsInf(ratio, 0) {
		return nil
	}
	return new(denoise(ratio))
}

func timeOf(unix int64) time.Time { return time.Unix(unix, 0).UTC() }
