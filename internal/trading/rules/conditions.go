package rules

import "math"

// truth is a condition's value. It holds only where it is known.
type truth struct{ holds, known Bits }

// fails is word i of the bars at which the condition is false.
func (t truth) fails(i int) uint64 { return t.known[i] &^ t.holds[i] }

func (e *Evaluator) condition(n *node) truth {
	word := e.words(n)
	out := truth{e.NewBits(), e.NewBits()}
	for i := range out.holds {
		holds, known := word(i)
		out.holds[i], out.known[i] = holds&known, known
	}
	return out
}

// wordFunc gives a condition's value for 64 bars. It is called once for each word, in order.
type wordFunc func(i int) (holds, known uint64)

func (e *Evaluator) words(n *node) wordFunc {
	if n.op == opConstant {
		return func(int) (uint64, uint64) { return -uint64(n.number), ^uint64(0) }
	}
	if !n.operands[0].isCondition {
		return e.comparison(n)
	}
	a := e.condition(n.operands[0])
	switch n.op {
	case opNot:
		return func(i int) (uint64, uint64) { return ^a.holds[i], a.known[i] }
	case opShift:
		return func(i int) (uint64, uint64) { return a.holds.earlier(i, n.bars), a.known.earlier(i, n.bars) }
	}
	b := e.condition(n.operands[1])
	// As in SQL, one false side decides an and, and one true side an or, even if the other is missing.
	switch n.op {
	case opAnd:
		return func(i int) (uint64, uint64) {
			holds := a.holds[i] & b.holds[i]
			return holds, holds | a.fails(i) | b.fails(i)
		}
	case opOr:
		return func(i int) (uint64, uint64) {
			holds := a.holds[i] | b.holds[i]
			return holds, holds | a.fails(i)&b.fails(i)
		}
	}
	otherwise := e.condition(n.operands[2])
	return func(i int) (uint64, uint64) {
		return a.holds[i]&b.holds[i] | a.fails(i)&otherwise.holds[i],
			a.holds[i]&b.known[i] | a.fails(i)&otherwise.known[i]
	}
}

func (e *Evaluator) comparison(n *node) wordFunc {
	o := e.order(n.operands[0], n.operands[1])
	if n.op == opCross {
		return o.crosses()
	}
	return func(i int) (uint64, uint64) { return decide(n.op, o.atLeast[i], o.atMost[i]) }
}

// decide gives a comparison's value from the order of its sides.
func decide(comparison op, atLeast, atMost uint64) (holds, known uint64) {
	switch comparison {
	case opGreater:
		return atLeast &^ atMost, atLeast | atMost
	case opAtLeast:
		return atLeast, atLeast | atMost
	case opEqual:
		return atLeast & atMost, atLeast | atMost
	}
	return atLeast ^ atMost, atLeast | atMost
}

// ordering says where one number is at least, and at most, another. On a tie it is
// both, and without a value neither.
type ordering struct{ atLeast, atMost Bits }

// order compares each pair once, as entries and exits mostly share their pairs.
func (e *Evaluator) order(left, right *node) ordering {
	if mirror, ok := e.orders[[2]key{right.key, left.key}]; ok {
		return ordering{mirror.atMost, mirror.atLeast}
	}
	pair := [2]key{left.key, right.key}
	o, ok := e.orders[pair]
	if ok {
		return o
	}
	a, b := e.number(left), e.number(right)
	o = ordering{e.NewBits(), e.NewBits()}
	for bar, end := max(a.from, b.from), e.length(); bar < end; bar = (bar | 63) + 1 {
		count := min(64-bar&63, end-bar)
		atLeast, atMost := compare(a.since(bar)[:count], b.since(bar))
		o.atLeast[bar>>6], o.atMost[bar>>6] = atLeast<<(bar&63), atMost<<(bar&63)
	}
	e.free(a)
	e.free(b)
	e.orders[pair] = o
	return o
}

// compare orders from 1 to 64 pairs, the first in the lowest bit. A sweep spends most of its time here. Mostly
// every pair is far from a tie, which squares show sooner than absolute values, and then the gap's sign decides.
func compare(a, b []float64) (atLeast, atMost uint64) {
	const signBit = 1 << 63
	b = b[:len(a)]
	var below uint64
	for i := range a {
		gap, margin := a[i]-b[i], 2*tieTolerance*(a[i]+b[i])
		if !(gap*gap > margin*margin) {
			return compareWithTies(a, b)
		}
		below = below>>1 | math.Float64bits(gap)&signBit
	}
	return ^below >> (64 - len(a)), below >> (64 - len(a))
}

func compareWithTies(a, b []float64) (atLeast, atMost uint64) {
	b = b[:len(a)]
	bit := uint64(1)
	for i := range a {
		gap, tie := a[i]-b[i], tolerance(a[i], b[i])
		if gap >= -tie {
			atLeast |= bit
		}
		if gap <= tie {
			atMost |= bit
		}
		bit <<= 1
	}
	return atLeast, atMost
}
