package rules

import (
	"cmp"
	"maps"
	"slices"
)

// Evaluator evaluates rules over one Market at a time, reusing its memory. It computes each indicator, window and
// comparison once, however many rules have it. It is not safe for concurrent use.
type Evaluator struct {
	market *Market
	spare  *[][]float64 // shared with the evaluators in others

	kept      map[key]keptColumn
	results   []column // what Values and Bind have handed out
	snapshots map[key]any
	orders    map[[2]key]ordering
	bits      []Bits
	bitsInUse int
	round     int // counts the calls to Release

	// others evaluate on the market's other feeds, and alignments map this market's bars to theirs.
	others     map[*Market]*Evaluator
	alignments map[*Market][]int32
}

// column is a node's value. If buffer is set, its reader passes it to free when done.
type column struct {
	Series
	buffer []float64
}

type keptColumn struct {
	column
	lastRound int
}

// NewEvaluator returns an evaluator, which needs a Reset before its first use.
func NewEvaluator() *Evaluator { return newEvaluator(new([][]float64)) }

func newEvaluator(spare *[][]float64) *Evaluator {
	return &Evaluator{
		spare: spare, kept: map[key]keptColumn{}, snapshots: map[key]any{}, orders: map[[2]key]ordering{},
		others: map[*Market]*Evaluator{}, alignments: map[*Market][]int32{},
	}
}

// Reset turns to a market, and invalidates all earlier results. What was computed on another
// symbol's bars is kept if this market shares them.
func (e *Evaluator) Reset(market *Market) {
	e.releaseResults()
	for _, kept := range e.kept {
		e.free(kept.column)
	}
	clear(e.kept)
	clear(e.snapshots)
	clear(e.alignments)
	for bars, other := range e.others {
		if !market.reads(bars) {
			other.Reset(&Market{})
			delete(e.others, bars)
		}
	}
	e.market = market
}

// Release invalidates all earlier results. For later rules on the same market, it keeps the columns
// that were used since the last Release, and others up to about keepBytes in all.
func (e *Evaluator) Release(keepBytes int) {
	e.releaseResults()
	keepBytes /= 1 + len(e.others)
	for _, other := range e.others {
		other.Release(keepBytes)
	}
	if excess := len(e.kept) - keepBytes/(8*max(1, e.length())); excess > 0 {
		// A sweep goes round its values in order, so the column that was used last is needed again last.
		newestFirst := slices.SortedFunc(maps.Keys(e.kept), func(a, b key) int {
			return cmp.Compare(e.kept[b].lastRound, e.kept[a].lastRound)
		})
		newestFirst = slices.DeleteFunc(newestFirst, func(k key) bool { return e.kept[k].lastRound == e.round })
		for _, k := range newestFirst[:min(excess, len(newestFirst))] {
			e.free(e.kept[k].column)
			delete(e.kept, k)
		}
	}
	e.round++
}

func (e *Evaluator) releaseResults() {
	for _, result := range e.results {
		e.free(result)
	}
	e.results, e.bitsInUse = e.results[:0], 0
	clear(e.orders)
}

// Signals are the bars at which a condition is true, and not false or missing. The caller may change them.
// The rule must not read the position.
func (e *Evaluator) Signals(condition *Rule) Bits { return e.condition(condition.root).holds }

// Values evaluates a number. The rule must not read the position.
func (e *Evaluator) Values(number *Rule) Series { return e.result(number.root) }

// result evaluates a number, which stays valid until the next Reset or Release.
func (e *Evaluator) result(n *node) Series {
	value := e.number(n)
	e.results = append(e.results, value)
	return value.Series
}

// NewBits returns cleared bits, which are valid until the next Reset or Release.
func (e *Evaluator) NewBits() Bits {
	if e.bitsInUse == len(e.bits) {
		e.bits = append(e.bits, nil)
	}
	words := (e.length() + 63) / 64
	bits := slices.Grow(e.bits[e.bitsInUse][:0], words)[:words]
	clear(bits)
	e.bits[e.bitsInUse] = bits
	e.bitsInUse++
	return bits
}

func (e *Evaluator) length() int { return e.market.Bars.Len() }

// newColumn returns a column for the bars from one on. Its contents are arbitrary.
func (e *Evaluator) newColumn(from int) column {
	var buffer []float64
	if spare := *e.spare; len(spare) > 0 {
		buffer, *e.spare = spare[len(spare)-1], spare[:len(spare)-1]
	}
	if buffer == nil || cap(buffer) < e.length() {
		buffer = make([]float64, e.length())
	}
	from = min(from, e.length())
	return column{Series{from, buffer[:e.length()-from], true}, buffer}
}

func (e *Evaluator) free(c column) {
	if c.buffer != nil {
		*e.spare = append(*e.spare, c.buffer)
	}
}

// number evaluates a node, unless its column has been kept.
func (e *Evaluator) number(n *node) column {
	if kept, ok := e.kept[n.key]; ok {
		if kept.lastRound != e.round {
			e.kept[n.key] = keptColumn{kept.column, e.round}
		}
		return column{Series: kept.Series}
	}
	value := e.compute(n)
	if n.keep {
		e.kept[n.key] = keptColumn{value, e.round}
		value.buffer = nil
	}
	return value
}
