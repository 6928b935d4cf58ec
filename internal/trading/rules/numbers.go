package rules

import (
	"math"

	"github.com/tickside/tickside/indicators"
)

// tieTolerance is how close two numbers must be, as a fraction of their sum, to count as equal. Two averages that are
// equal in decimal arithmetic can differ by a few parts in 1e16 as floats, and that must not pass for a cross. Averages
// of real prices that do differ are a tick over the product of their lengths apart.
const tieTolerance = 5e-15

func tolerance(a, b float64) float64 { return tieTolerance * math.Abs(a+b) }

// number evaluates a node. It may overwrite scratch columns from slot on, and
// leaves its result in that one. Each kernel writes a value only after the last
// read of its place, so an operand can share a column with the result.
func (e *Evaluator) number(n *node, slot int) Series {
	switch n.op {
	case opInput:
		return e.table.read(e.outputs, n.input)
	case opConstant:
		out := e.column(slot, 0)
		for i := range out.values {
			out.values[i] = n.number
		}
		return out
	}
	a := e.number(n.operands[0], slot)
	switch n.op {
	case opShift:
		bars := min(n.bars, len(a.values))
		return Series{a.from + bars, a.values[:len(a.values)-bars]}
	case "highest", "lowest":
		out := e.column(slot, a.from+min(n.bars-1, len(a.values)))
		extremes(out.values, a.values, n.bars, n.op == "highest", n.sessionOnly)
		return out
	case "abs":
		out := e.column(slot, a.from)
		for i, v := range a.values {
			out.values[i] = math.Abs(v)
		}
		return out
	}
	b := e.number(n.operands[1], slot+1)
	out := e.column(slot, max(a.from, b.from))
	left, right, combine := a.since(out.from), b.since(out.from), arithmetic[n.op]
	for i := range out.values {
		out.values[i] = finiteOrNaN(combine(left[i], right[i]))
	}
	return out
}

var arithmetic = map[string]func(a, b float64) float64{
	"+":   func(a, b float64) float64 { return difference(a, -b) },
	"-":   difference,
	"*":   func(a, b float64) float64 { return a * b },
	"/":   func(a, b float64) float64 { return a / b },
	"min": math.Min,
	"max": math.Max,
}

// difference is 0 on a tie, so that a − b > 0 agrees with a > b.
func difference(a, b float64) float64 {
	if math.Abs(a-b) <= tolerance(a, b) {
		return 0
	}
	return a - b
}

// extremes sets out[i] to the highest or lowest of x[i:i+window], or to NaN if one of those is.
// With skipGaps it is NaN only if all of them are. It copies x a block at a time, as out may overlap it.
func extremes(out, x []float64, window int, highest, skipGaps bool) {
	block := max(window, 4096)
	size := min(block+window-1, len(x))
	values, highs, lows := make([]float64, size), make([]float64, size), make([]float64, size)
	results, worst := lows, math.Inf(1)
	if highest {
		results, worst = highs, math.Inf(-1)
	}
	for from := 0; from < len(out); from += block {
		values = values[:copy(values, x[from:])]
		for i, v := range values {
			if skipGaps && math.IsNaN(v) {
				values[i] = worst
			}
		}
		indicators.RollingExtremes(highs, lows, values, values, window)
		for i, v := range results[window-1 : len(values)] {
			out[from+i] = finiteOrNaN(v)
		}
	}
}

func finiteOrNaN(v float64) float64 {
	if math.IsInf(v, 0) {
		return math.NaN()
	}
	return v
}
