package strategy

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Signals are a strategy's rules, evaluated on one symbol's bars. They do not change, and are safe for concurrent use.
type Signals struct {
	strategy *Strategy
	bars     indicators.Bars
	terms    *Terms

	long, short sideSignals
	// entries has the bars at which an entry rule may hold.
	entries                                 rules.Bits
	priority, stopLevel, stopATR, targetATR number

	filter       condition
	rank, weight number
}

type sideSignals struct {
	*sideRules
	entries, exits, adds condition
	prices               number
	// whileHeld has the bars at which a position on this side may be closed or added to.
	whileHeld rules.Bits
}

// Evaluate reads the rules on a market, to which the evaluator has been Reset. The result does not use the evaluator's
// memory. An allocation is read only at the bars in decisions; other strategies ignore that.
func (s *Strategy) Evaluate(on *rules.Evaluator, market *rules.Market, terms *Terms, decisions []int) *Signals {
	g := &Signals{strategy: s, bars: market.Bars, terms: terms}
	e := evaluator{on, market.Bars.Len()}
	if s.Rebalance != nil {
		wanted := union(e)
		for _, bar := range decisions {
			wanted[bar>>6] |= 1 << (bar & 63)
		}
		g.filter = conditionOf(e, s.filter)
		g.rank, g.weight = numberAt(e, s.rank, wanted), numberAt(e, s.weight, wanted)
		return g
	}
	g.long, g.short = s.long.evaluate(e), s.short.evaluate(e)
	g.entries = union(e, g.long.entries.bits, g.short.entries.bits)
	if s.Long != nil {
		g.long.whileHeld = union(e, g.long.exits.bits, g.long.adds.bits, g.short.entries.bits)
	}
	if s.Short != nil {
		g.short.whileHeld = union(e, g.short.exits.bits, g.short.adds.bits, g.long.entries.bits)
	}
	if s.priority != nil {
		g.priority = numberAt(e, s.priority, union(e, g.entries, g.long.adds.bits, g.short.adds.bits))
	}
	stopBars := g.entries
	if s.Stop != nil && s.Stop.Trailing {
		stopBars = nil
	}
	g.stopLevel, g.stopATR = numberAt(e, s.stopLevel, stopBars), numberAt(e, s.stopATR, stopBars)
	g.targetATR = numberAt(e, s.targetATR, g.entries)
	return g
}

func (r *sideRules) evaluate(e evaluator) sideSignals {
	side := sideSignals{
		sideRules: r, entries: conditionOf(e, r.entry), exits: conditionOf(e, r.exit), adds: conditionOf(e, r.add),
	}
	side.prices = numberAt(e, r.price, side.entries.bits)
	return side
}

func (g *Signals) side(long bool) *sideSignals {
	if long {
		return &g.long
	}
	return &g.short
}

// Next is the first bar from one up to limit at whose close Step may have an intent for a position, or for none if
// that is nil. If there is no such bar it is limit. A simulator skips the bars between.
func (g *Signals) Next(held *Position, bar, limit int) int {
	if held == nil {
		return g.entries.Next(bar, limit)
	}
	return g.side(held.Exits.Long).whileHeld.Next(bar, limit)
}

// EverHolds reports whether one of Strategy.Rules may be true at some bar from one on. It is true for a number.
func (g *Signals) EverHolds(rule Rule, from int) bool {
	for _, c := range []*condition{
		&g.long.entries, &g.long.exits, &g.long.adds, &g.short.entries, &g.short.exits, &g.short.adds, &g.filter,
	} {
		if c.rule == rule.Rule {
			return c.bits.Next(from, g.bars.Len()) < g.bars.Len()
		}
	}
	return true
}

// evaluator is on a market of that many bars.
type evaluator struct {
	*rules.Evaluator
	bars int
}

func (e evaluator) words() int { return (e.bars + 63) / 64 }

// union returns bits that are set wherever any of the sets is. A set may be nil. If only one is not, that is returned.
func union(e evaluator, sets ...rules.Bits) rules.Bits {
	sets = slices.DeleteFunc(sets, func(set rules.Bits) bool { return set == nil })
	if len(sets) == 1 {
		return sets[0]
	}
	all := make(rules.Bits, e.words())
	for _, set := range sets {
		for i, word := range set {
			all[i] |= word
		}
	}
	return all
}

// condition is a rule that is true or false at each bar. Its zero value never holds.
type condition struct {
	rule *rules.Rule
	// bits are where it holds. If bound is set it depends on the position, and they are all set.
	bits  rules.Bits
	bound *rules.Bound
}

func conditionOf(e evaluator, rule *rules.Rule) condition {
	switch {
	case rule == nil:
		return condition{}
	case rule.ReadsPosition():
		return condition{rule, slices.Repeat(rules.Bits{math.MaxUint64}, e.words()), e.Bind(rule).Clone()}
	}
	return condition{rule: rule, bits: slices.Clone(e.Signals(rule))}
}

func (c *condition) holds(bar int, state *rules.PositionState) bool {
	if c.bound != nil {
		return c.bound.Holds(bar, state)
	}
	return c.bits != nil && c.bits.At(bar)
}

// number is a rule's value. With thousands of symbols, whole columns would take much of the memory, so it is kept only
// at the bars where it can be read. Its zero value is NaN.
type number struct {
	bound *rules.Bound // if set, it has every bar

	kept   rules.Bits
	before []int32 // how many bars are kept before each word of kept
	values []float64
}

// numberAt keeps a rule's value at the wanted bars, or at every bar if that is nil.
func numberAt(e evaluator, rule *rules.Rule, wanted rules.Bits) number {
	switch {
	case rule == nil:
		return number{}
	case wanted == nil || rule.ReadsPosition():
		return number{bound: e.Bind(rule).Clone()}
	}
	n := number{kept: wanted, before: make([]int32, len(wanted)), values: make([]float64, 0, wanted.Count())}
	series := e.Values(rule)
	for i, word := range wanted {
		n.before[i] = int32(len(n.values))
		for ; word != 0; word &= word - 1 {
			if bar := i<<6 + bits.TrailingZeros64(word); bar < e.bars {
				n.values = append(n.values, series.At(bar))
			}
		}
	}
	return n
}

func (n *number) at(bar int, state *rules.PositionState) float64 {
	switch {
	case n.bound != nil:
		return n.bound.Value(bar, state)
	case n.kept == nil || !n.kept.At(bar):
		return math.NaN()
	}
	return n.values[int(n.before[bar>>6])+bits.OnesCount64(n.kept[bar>>6]&(1<<(bar&63)-1))]
}
