package performance

import (
	"math"

	"github.com/tickside/tickside/internal/trading/approx"
)

// Products that are added to something are wrapped in float64(), so that arm64
// cannot fuse the two steps and give another result than amd64.

// Curve takes the equity at each close, in order, and keeps the sums that the figures need.
// Its first close is the starting equity.
type Curve struct {
	start, last float64
	count       int
	values      []float64 // nil if they are not wanted
	// Of bar-to-bar returns: their sum, that of their squares, and that of the losses' squares.
	sum, squares, lossSquares float64
	// floor is the equity below which the drawdown from peak would be the largest yet.
	peak, floor, drawdown float64
}

// NewCurve starts a curve. If values is not nil, it must have room for every close, and receives them.
func NewCurve(start float64, values []float64) Curve {
	return Curve{start: start, last: start, peak: start, floor: start, values: values}
}

// CurveOf is the curve of at least one value.
func CurveOf(equity []float64) Curve {
	c := NewCurve(equity[0], nil)
	for c.count < len(equity) {
		if !c.AddPrices(equity[c.count:], 0, 1, 0) {
			c.AddFlat(1, equity[c.count])
		}
	}
	return c
}

// Len is the count of closes.
func (c *Curve) Len() int { return c.count }

// Start is the starting equity.
func (c *Curve) Start() float64 { return c.start }

// Last is the newest equity.
func (c *Curve) Last() float64 { return c.last }

// AddPrices adds a close for each price, at which the equity is cash + units × (price −
// breakEven). It stops before the first close at which the equity is gone.
func (c *Curve) AddPrices(prices []float64, cash, units, breakEven float64) (solvent bool) {
	last, sum, squares, lossSquares := c.last, c.sum, c.squares, c.lossSquares
	followed := len(prices)
	for i, price := range prices {
		equity := cash + float64(units*(price-breakEven))
		if equity <= 0 {
			followed = i
			break
		}
		change := (equity - last) / last
		loss := (change - math.Abs(change)) / 2
		last, sum = equity, sum+change
		squares, lossSquares = squares+float64(change*change), lossSquares+float64(loss*loss)
		if equity > c.peak || equity < c.floor {
			c.updateDrawdown(equity)
		}
		if c.values != nil {
			c.values[c.count+i] = equity
		}
	}
	c.last, c.sum, c.squares, c.lossSquares = last, sum, squares, lossSquares
	c.count += followed
	return followed == len(prices)
}

func (c *Curve) updateDrawdown(equity float64) {
	if equity > c.peak {
		c.peak = equity
	} else {
		c.drawdown = 1 - equity/c.peak
	}
	c.floor = c.peak * (1 - c.drawdown)
}

// AddFlat adds at least one close, all with the same equity.
func (c *Curve) AddFlat(closes int, equity float64) {
	until := c.count + closes
	if !c.AddPrices([]float64{0}, equity, 0, 0) {
		c.last, c.drawdown = equity, max(c.drawdown, 1-equity/c.peak)
		c.sum = math.NaN() // returns are undefined once the equity is gone
	}
	if c.values != nil {
		for i := c.count; i < until; i++ {
			c.values[i] = equity
		}
	}
	c.count = until
}

// Ratios are Sharpe's and Sortino's, by the bar and with no risk-free rate. One that is undefined is NaN or infinite.
func (c *Curve) Ratios() (sharpe, sortino float64) {
	returns := float64(c.count - 1)
	if returns < 2 { // one loss would give a Sortino ratio of −1, whatever its size
		return math.NaN(), math.NaN()
	}
	mean := c.sum / returns
	sumSquaredDev := c.squares - float64(mean*c.sum)
	if sumSquaredDev <= approx.Noise*c.squares {
		sumSquaredDev = math.NaN()
	}
	return mean / math.Sqrt(sumSquaredDev/(returns-1)), mean / math.Sqrt(c.lossSquares/returns)
}
