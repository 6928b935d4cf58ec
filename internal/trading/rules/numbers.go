package rules

import "math"

// tieShare is how close two numbers must be, as a share of their sum, to count
// as equal. Two averages that are equal in decimal arithmetic can differ by a few
// parts in 1e16 as floats, and that must not pass for a cross. Averages of real
// prices that do differ are a tick over the product of their lengths apart.
const tieShare = 5e-15

func tolerance(a, b float64) float64 { return tieShare * math.Abs(a+b) }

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
		if out.values[i] = combine(left[i], right[i]); math.IsInf(out.values[i], 0) {
			out.values[i] = math.NaN()
		}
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
// With skipGaps it is NaN only if all of them are.
func extremes(out, x []float64, window int, highest, skipGaps bool) {
	sign := 2*float64(oneIf(highest)) - 1
	type contender struct {
		place int
		value float64
	}
	// contenders[oldest:] are the values that no later one has beaten, best first.
	contenders, oldest, lastGap := make([]contender, 0, 2*min(window, len(x))), 0, -1
	for i, v := range x {
		if len(contenders) == cap(contenders) {
			contenders, oldest = append(contenders[:0], contenders[oldest:]...), 0
		}
		if math.IsNaN(v) && skipGaps {
			v = -sign * math.Inf(1) // any value beats it
		} else if math.IsNaN(v) {
			contenders, oldest, lastGap = contenders[:0], 0, i
		}
		for len(contenders) > oldest && sign*contenders[len(contenders)-1].value <= sign*v {
			contenders = contenders[:len(contenders)-1]
		}
		contenders = append(contenders, contender{i, v})
		start := i - window + 1
		if start < 0 {
			continue
		}
		out[start] = contenders[oldest].value
		if lastGap >= start || math.IsInf(out[start], 0) {
			out[start] = math.NaN()
		}
		if contenders[oldest].place == start {
			oldest++
		}
	}
}
