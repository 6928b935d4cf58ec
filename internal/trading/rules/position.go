package rules

import (
	"math"
	"slices"
)

// PositionState is what a strategy's rules may know of a symbol's position, at the close of the bar being judged.
// While Entries is 0 there is no position, and the three prices are missing whatever they hold.
type PositionState struct {
	BarsHeld          int // 1 at the close of the entry's bar
	EntryPrice        float64
	HighestSinceEntry float64
	LowestSinceEntry  float64
	Entries           int // the first entry and each add
	TradesToday       int
}

// positionNames are in the order of PositionState.read.
var positionNames = []string{
	"barsHeld", "entries", "tradesToday", "entryPrice", "highestSinceEntry", "lowestSinceEntry",
}

func (p *PositionState) read(column int) float64 {
	switch {
	case column == 0:
		return float64(p.BarsHeld)
	case column == 1:
		return float64(p.Entries)
	case column == 2:
		return float64(p.TradesToday)
	case p.Entries == 0:
		return math.NaN()
	case column == 3:
		return p.EntryPrice
	case column == 4:
		return p.HighestSinceEntry
	}
	return p.LowestSinceEntry
}

// Bound is a rule on one market's bars, ready to be read at any of them for any position. Reading does not allocate,
// and is safe for concurrent use.
type Bound struct {
	op       op
	operands []Bound
	column   int     // of the position
	number   float64 // of a constant

	// A part that does not read the position has been evaluated: to truth if that is set, or else to series.
	evaluated bool
	truth     truth
	series    Series
}

// Bind evaluates the parts of a rule that do not read the position. The result is valid until the next Reset or
// Release, unless it is cloned.
func (e *Evaluator) Bind(rule *Rule) *Bound { return new(e.bind(rule.root)) }

func (e *Evaluator) bind(n *node) Bound {
	b := Bound{op: n.op, column: n.column, number: n.number, evaluated: !n.readsPosition && n.op != opConstant}
	switch {
	case b.evaluated && n.isCondition:
		b.truth = e.condition(n)
	case b.evaluated:
		b.series = e.result(n)
	default:
		for _, operand := range n.operands {
			b.operands = append(b.operands, e.bind(operand))
		}
	}
	return b
}

// Clone returns a copy that stays valid whatever its evaluator does next.
func (b *Bound) Clone() *Bound {
	clone := *b
	clone.truth, clone.series = truth{slices.Clone(b.truth.holds), slices.Clone(b.truth.known)}, b.series.Clone()
	clone.operands = slices.Clone(b.operands)
	for i := range clone.operands {
		clone.operands[i] = *b.operands[i].Clone()
	}
	return &clone
}

// Holds reports whether a condition is true at a bar, and not false or missing.
func (b *Bound) Holds(bar int, position *PositionState) bool { return b.Value(bar, position) == 1 }

// Value is a number's value at a bar, or NaN. That of a condition is 1 or 0.
func (b *Bound) Value(bar int, position *PositionState) float64 {
	switch {
	case b.evaluated && b.truth.known == nil:
		return b.series.At(bar)
	case b.evaluated:
		return truthValue(b.truth.holds.At(bar), b.truth.known.At(bar))
	case b.op == opConstant:
		return b.number
	case b.op == opPosition:
		return position.read(b.column)
	}
	x := b.operands[0].Value(bar, position)
	switch {
	case b.op == opNot:
		return 1 - x
	case b.op == opAnd && x == 0, b.op == opOr && x == 1, b.op == opIff && math.IsNaN(x):
		return x
	case b.op == opIff:
		return b.operands[2-int(x)].Value(bar, position)
	case len(b.operands) == 1:
		return calculate(b.op, x, x)
	}
	y := b.operands[1].Value(bar, position)
	switch b.op {
	case opAnd:
		return truthValue(y == 1, y == 0 || x == 1 && y == 1)
	case opOr:
		return truthValue(y == 1, y == 1 || x == 0 && y == 0)
	case opGreater, opAtLeast, opEqual, opUnequal:
		atLeast, atMost := compareWithTies([]float64{x}, []float64{y})
		holds, known := decide(b.op, atLeast, atMost)
		return truthValue(holds != 0, known != 0)
	}
	return calculate(b.op, x, y)
}

func truthValue(holds, known bool) float64 {
	if !known {
		return math.NaN()
	}
	return oneIf(holds)
}
