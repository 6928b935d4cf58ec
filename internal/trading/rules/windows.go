package rules

import (
	"math"

	"github.com/tickside/tickside/indicators"
)

// window evaluates a function of the last n.bars values of x, and for correl of y too. out has a place for each
// full window, and there is at least one.
func (e *Evaluator) window(n *node, out, x, y []float64) {
	switch n.op {
	case opHighest, opLowest:
		e.extremes(n, out, x)
	case opSum:
		rollingSum(out, x, n.bars)
	case opCorrel:
		rollingCorrelation(out, x, y, n.bars)
	default:
		rollingDeviation(out, x, n.bars, n.op == opZscore)
	}
}

// extremes sets out[i] to the highest or lowest of its window, or to NaN if one of those values is.
// For a series that has values only during a session, it is NaN only if all of them are.
func (e *Evaluator) extremes(n *node, out, x []float64) {
	highs, lows := e.newColumn(0), e.newColumn(0)
	results, worst := lows.values, math.Inf(1)
	if n.op == opHighest {
		results, worst = highs.values, math.Inf(-1)
	}
	var filled column
	if n.sessionOnly {
		filled = e.newColumn(0)
		for i, v := range x {
			filled.values[i] = v
			if math.IsNaN(v) {
				filled.values[i] = worst
			}
		}
		x = filled.values[:len(x)]
	}
	indicators.RollingExtremes(highs.values, lows.values, x, x, n.bars)
	for i, v := range results[n.bars-1 : len(x)] {
		out[i] = finiteOrNaN(v)
	}
	e.free(highs)
	e.free(lows)
	e.free(filled)
}

// The kernels below work as those of package indicators do. They cut the bars into blocks of n, so that each window
// is a tail of one block and a head of the next, which starts at the pivot. Nothing is subtracted as it leaves a
// window, so nothing drifts, and a missing or huge value is forgotten at once. The cost does not depend on n.
// out[i] is for the window x[i:i+n].

func rollingSum(out, x []float64, n int) {
	for start := 0; start < len(out); start += n {
		block, pivot := out[start:min(start+n, len(out))], start+n-1
		tail := 0.0
		for j := n - 1; j >= 0; j-- {
			if j < len(block) {
				block[j] = tail
			}
			if j > 0 {
				tail += x[start+j-1]
			}
		}
		head := 0.0
		for j := range block {
			head += x[pivot+j]
			block[j] = finiteOrNaN(difference(block[j], -head))
		}
	}
}

// moments are sums of distances from the pivot's value, which keeps small moves at a high price clear of cancellation.
type moments struct{ sum, squares float64 }

func (m moments) with(distance float64) moments {
	return moments{m.sum + distance, m.squares + distance*distance}
}

func (m moments) plus(other moments) moments {
	return moments{m.sum + other.sum, m.squares + other.squares}
}

// deviation is the standard deviation of a whole population, of which each value is that share. It is 0 if the
// values differ only by rounding.
func (m moments) deviation(pivot, share float64) float64 {
	deviation := math.Sqrt((m.squares - m.sum*m.sum*share) * share)
	if deviation <= tieTolerance*math.Abs(pivot) {
		return 0
	}
	return finiteOrNaN(deviation)
}

// rollingDeviation gives the standard deviation or, with asScore, how many of them the newest value is above the mean.
func rollingDeviation(out, x []float64, n int, asScore bool) {
	tails, share := make([]moments, n), 1/float64(n)
	for start := 0; start < len(out); start += n {
		pivot := x[start+n-1]
		for j := n - 2; j >= 0; j-- {
			tails[j] = tails[j+1].with(x[start+j] - pivot)
		}
		var head moments
		for j := range min(n, len(out)-start) {
			distance := x[start+n-1+j] - pivot
			head = head.with(distance)
			all := tails[j].plus(head)
			value := all.deviation(pivot, share)
			if asScore {
				value = finiteOrNaN(difference(distance, all.sum*share) / value)
			}
			out[start+j] = value
		}
	}
}

// rollingCorrelation gives Pearson's r, which has no value if either series is constant.
func rollingCorrelation(out, x, y []float64, n int) {
	type sums struct {
		x, y     moments
		products float64
	}
	tails, share := make([]sums, n), 1/float64(n)
	for start := 0; start < len(out); start += n {
		pivotX, pivotY := x[start+n-1], y[start+n-1]
		with := func(s sums, i int) sums {
			dx, dy := x[i]-pivotX, y[i]-pivotY
			return sums{s.x.with(dx), s.y.with(dy), s.products + dx*dy}
		}
		for j := n - 2; j >= 0; j-- {
			tails[j] = with(tails[j+1], start+j)
		}
		var head sums
		for j := range min(n, len(out)-start) {
			head = with(head, start+n-1+j)
			ofX, ofY := tails[j].x.plus(head.x), tails[j].y.plus(head.y)
			covariance := difference(tails[j].products+head.products, ofX.sum*ofY.sum*share) * share
			r := finiteOrNaN(covariance / (ofX.deviation(pivotX, share) * ofY.deviation(pivotY, share)))
			out[start+j] = max(-1, min(1, r))
		}
	}
}
