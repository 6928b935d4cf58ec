package rules

import "math"

// tieTolerance is how close two numbers must be, as a fraction of their sum, to count as equal. Two averages that are
// equal in decimal arithmetic can differ by a few parts in 1e16 as floats, and that must not pass for a cross. Averages
// of real prices that do differ are a tick over the product of their lengths apart.
const tieTolerance = 5e-15

func tolerance(a, b float64) float64 { return tieTolerance * math.Abs(a+b) }

// compute evaluates a number from its operands.
func (e *Evaluator) compute(n *node) column {
	switch n.op {
	case opPrice:
		bars := &e.market.Bars
		return column{Series: Series{
			values: [...][]float64{bars.Open, bars.High, bars.Low, bars.Close, bars.Volume}[n.column],
		}}
	case opConstant:
		out := e.newColumn(0)
		fill(out.values, n.number)
		return out
	case opPosition:
		panic("a rule that reads the position has no column; use Bind")
	case opClock:
		return e.clock(n.column)
	case opShift:
		x := e.number(n.operands[0])
		bars := min(n.bars, len(x.values))
		x.from, x.values = x.from+bars, x.values[:len(x.values)-bars]
		return x
	case opIff, opCount, opBarsSince, opValueWhen:
		return e.ofCondition(n)
	case opIndicator:
		return e.indicator(n)
	case opSnapshot:
		return e.atLastBar(n.selector.read(e.snapshot(n)))
	case opFeed:
		return e.ofFeed(n)
	}
	a := e.number(n.operands[0])
	b := column{Series: a.Series}
	if len(n.operands) > 1 {
		b = e.number(n.operands[1])
	}
	from := max(a.from, b.from)
	out := e.newColumn(from + n.lookBack())
	switch {
	case len(out.values) == 0:
	case n.isArithmetic():
		calculateAll(n.op, out.values, a.since(from), b.since(from))
	default:
		e.window(n, out.values, a.since(from), b.since(from))
	}
	e.free(a)
	e.free(b)
	return out
}

// atLastBar is a column that has only its last value.
func (e *Evaluator) atLastBar(value float64) column {
	if e.length() == 0 {
		return column{}
	}
	return column{Series: Series{from: e.length() - 1, values: []float64{value}}}
}

// ofOneNumber has the functions of one number. Angles are in radians.
var ofOneNumber = [...]func(float64) float64{
	opAbs: math.Abs, opLog: math.Log, opSqrt: math.Sqrt, opExp: math.Exp, opLog10: math.Log10,
	opFloor: func(x float64) float64 { return math.Floor(nearestWhole(x)) },
	opCeil:  func(x float64) float64 { return math.Ceil(nearestWhole(x)) },
	opSin:   math.Sin, opCos: math.Cos, opTan: math.Tan, opAsin: math.Asin, opAcos: math.Acos, opAtan: math.Atan,
	opSinh: math.Sinh, opCosh: math.Cosh, opTanh: math.Tanh,
}

// calculate does arithmetic on one bar. A function of one number ignores b.
func calculate(operation op, a, b float64) float64 {
	switch operation {
	case opAdd:
		a = difference(a, -b)
	case opSubtract:
		a = difference(a, b)
	case opMultiply:
		a *= b
	case opDivide:
		a /= b
	case opMin:
		a = min(a, b)
	case opMax:
		a = max(a, b)
	default:
		a = ofOneNumber[operation](a)
	}
	return finiteOrNaN(a)
}

// calculateAll is calculate for each bar. The four operators have loops of their own, which are several times faster.
func calculateAll(operation op, out, a, b []float64) {
	a, b = a[:len(out)], b[:len(out)]
	switch operation {
	case opAdd:
		for i := range out {
			out[i] = finiteOrNaN(difference(a[i], -b[i]))
		}
	case opSubtract:
		for i := range out {
			out[i] = finiteOrNaN(difference(a[i], b[i]))
		}
	case opMultiply:
		for i := range out {
			out[i] = finiteOrNaN(a[i] * b[i])
		}
	case opDivide:
		for i := range out {
			out[i] = finiteOrNaN(a[i] / b[i])
		}
	default:
		for i := range out {
			out[i] = calculate(operation, a[i], b[i])
		}
	}
}

// difference is 0 on a tie, so that a − b > 0 agrees with a > b.
func difference(a, b float64) float64 {
	if math.Abs(a-b) <= tolerance(a, b) {
		return 0
	}
	return a - b
}

// finiteOrNaN has no branch: v × 0 is 0 for a finite number, and NaN for any other.
func finiteOrNaN(v float64) float64 {
	rounded := float64(v) // the conversion stops a product from being fused with the addition
	return rounded + rounded*0
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// ofCondition evaluates the functions whose first argument is a condition.
func (e *Evaluator) ofCondition(n *node) column {
	condition := e.condition(n.operands[0])
	var operands [2]column
	for i, operand := range n.operands[1:] {
		operands[i] = e.number(operand)
	}
	out := e.newColumn(0)
	switch n.op {
	case opIff:
		for bar := range out.values {
			switch {
			case condition.holds.At(bar):
				out.values[bar] = operands[0].At(bar)
			case condition.known.At(bar):
				out.values[bar] = operands[1].At(bar)
			default:
				out.values[bar] = math.NaN()
			}
		}
	case opCount:
		countTrue(out.values, condition, n.bars)
	default:
		value := math.NaN()
		for bar := range out.values {
			switch holds := condition.holds.At(bar); {
			case holds && n.op == opValueWhen:
				value = operands[0].At(bar)
			case holds:
				value = 0
			case n.op == opBarsSince:
				value++
			}
			out.values[bar] = value
		}
	}
	e.free(operands[0])
	e.free(operands[1])
	return out
}

// countTrue counts the bars of each window at which a condition holds. A window with a missing value has no count.
func countTrue(out []float64, condition truth, window int) {
	count, lastMissing := 0.0, -1
	for bar := range out {
		count += oneIf(condition.holds.At(bar))
		if bar >= window {
			count -= oneIf(condition.holds.At(bar - window))
		}
		if !condition.known.At(bar) {
			lastMissing = bar
		}
		out[bar] = count
		if bar-lastMissing < window {
			out[bar] = math.NaN()
		}
	}
}
