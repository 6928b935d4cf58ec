package rules

// Evaluator evaluates rules over a Table, reusing its memory. It is not safe
// for concurrent use.
type Evaluator struct {
	table     *Table
	outputs   Outputs
	columns   [][]float64
	bits      []Bits
	bitsInUse int // of bits
	orders    map[[2]string]ordering
}

// NewEvaluator returns an evaluator for rules whose columns the table has loaded.
func NewEvaluator(table *Table) *Evaluator {
	return &Evaluator{table: table, orders: map[[2]string]ordering{}}
}

// Use says which outputs the next rules read. It invalidates earlier results.
func (e *Evaluator) Use(outputs Outputs) {
	e.outputs, e.bitsInUse = outputs, 0
	clear(e.orders)
}

// Signals are the bars at which a condition is true, and not false or missing.
func (e *Evaluator) Signals(condition *Rule) Bits { return e.condition(condition.root).holds }

// Values evaluates a number. Unless the rule is a bare name, the next evaluation invalidates the result.
func (e *Evaluator) Values(number *Rule) Series { return e.number(number.root, 0) }

// NewBits returns cleared bits, which are valid until the next Use.
func (e *Evaluator) NewBits() Bits {
	if e.bitsInUse == len(e.bits) {
		e.bits = append(e.bits, make(Bits, (e.table.bars.Len()+63)/64))
	}
	e.bitsInUse++
	clear(e.bits[e.bitsInUse-1])
	return e.bits[e.bitsInUse-1]
}

// column returns a reused scratch column for the bars from one on.
func (e *Evaluator) column(slot, from int) Series {
	for len(e.columns) <= slot {
		e.columns = append(e.columns, nil)
	}
	if e.columns[slot] == nil {
		e.columns[slot] = make([]float64, e.table.bars.Len())
	}
	return Series{from, e.columns[slot][:e.table.bars.Len()-from]}
}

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
	case "not":
		return func(i int) (uint64, uint64) { return ^a.holds[i], a.known[i] }
	case opShift:
		return func(i int) (uint64, uint64) { return a.holds.earlier(i, n.bars), a.known.earlier(i, n.bars) }
	}
	b := e.condition(n.operands[1])
	// As in SQL, one false side decides an and, and one true side an or, even if the other is missing.
	if n.op == "and" {
		return func(i int) (uint64, uint64) {
			holds := a.holds[i] & b.holds[i]
			return holds, holds | a.fails(i) | b.fails(i)
		}
	}
	return func(i int) (uint64, uint64) {
		holds := a.holds[i] | b.holds[i]
		return holds, holds | a.fails(i)&b.fails(i)
	}
}

func (e *Evaluator) comparison(n *node) wordFunc {
	o := e.order(n.sides())
	if n.isCross() {
		return o.crosses()
	}
	return func(i int) (uint64, uint64) {
		atLeast, atMost := o.atLeast[i], o.atMost[i]
		switch n.op {
		case ">", "<":
			return ^atMost, atLeast | atMost
		case ">=", "<=":
			return atLeast, atLeast | atMost
		case "==":
			return atLeast & atMost, atLeast | atMost
		}
		return atLeast ^ atMost, atLeast | atMost
	}
}

// sides are a comparison's operands, first the one that must be the greater.
func (n *node) sides() (greater, lesser *node) {
	if n.op == "<" || n.op == "<=" || n.op == "crossunder" {
		return n.operands[1], n.operands[0]
	}
	return n.operands[0], n.operands[1]
}

// ordering says where one number is at least, and at most, another. On a tie it is
// both, and without a value neither.
type ordering struct{ atLeast, atMost Bits }

// order compares each pair once, as entries and exits mostly share their pairs.
func (e *Evaluator) order(left, right *node) ordering {
	if mirror, ok := e.orders[[2]string{right.key, left.key}]; ok {
		return ordering{mirror.atMost, mirror.atLeast}
	}
	key := [2]string{left.key, right.key}
	o, ok := e.orders[key]
	if ok {
		return o
	}
	a, b := e.number(left, 0), e.number(right, 1)
	o = ordering{e.NewBits(), e.NewBits()}
	for bar, end := max(a.from, b.from), e.table.bars.Len(); bar < end; bar = (bar | 63) + 1 {
		count := min(64-bar&63, end-bar)
		atLeast, atMost := compare(a.since(bar)[:count], b.since(bar))
		o.atLeast[bar>>6], o.atMost[bar>>6] = atLeast<<(bar&63), atMost<<(bar&63)
	}
	e.orders[key] = o
	return o
}

// compare orders up to 64 pairs, the first in the lowest bit. A sweep spends most of its time here.
func compare(a, b []float64) (atLeast, atMost uint64) {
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
