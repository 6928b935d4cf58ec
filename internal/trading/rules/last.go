package rules

import (
	"cmp"
	"fmt"
	"math"
)

// Reading is what a rule gives at one bar.
type Reading struct {
	Holds  bool    // for a condition
	Number float64 // for a number; NaN if it has none
	// Unknown says why the rule has no value. It is empty if it has one.
	Unknown string
	// Values are those of the names and indicators in the rule, at that bar, if they have one.
	Values map[string]float64
	// NeedsEarlierBars is set if bars before the first could change the reading.
	NeedsEarlierBars bool
}

// Last evaluates a rule at the last of at least one bar. The rule must not read the position.
func (e *Evaluator) Last(rule *Rule) Reading {
	bar := e.length() - 1
	reading := Reading{Values: map[string]float64{}, NeedsEarlierBars: e.NeedsEarlierBars(rule, bar)}
	var missing *node
	for _, in := range rule.inputs {
		if value := finiteOrNaN(e.lastValue(in)); math.IsNaN(value) {
			missing = in
		} else {
			reading.Values[in.name] = value
		}
	}
	var known bool
	if rule.root.isCondition {
		value := e.condition(rule.root)
		reading.Holds, known = value.holds.At(bar), value.known.At(bar)
	} else {
		reading.Number = e.lastValue(rule.root)
		known = !math.IsNaN(reading.Number)
	}
	switch {
	case known:
	case e.length() < rule.MinBars():
		reading.Unknown = e.shortage(rule.root)
	case missing != nil && e.shortage(missing) != "":
		reading.Unknown = missing.name + " has no value: " + e.shortage(missing)
	case missing != nil:
		reading.Unknown = missing.name + " has no value at the last bar"
	case rule.root.has(opBarsSince, opValueWhen) && reading.NeedsEarlierBars:
		reading.Unknown = fmt.Sprintf("the condition of barsSince or valueWhen has not held in the %d bars", e.length())
	default:
		reading.Unknown = "it divides by zero, or reads an earlier bar that has no value"
	}
	return reading
}

func (e *Evaluator) lastValue(n *node) float64 {
	values := e.number(n)
	defer e.free(values)
	return values.At(e.length() - 1)
}

// shortage says so if a node has too few bars, of this market or of the feed that it is computed on.
func (e *Evaluator) shortage(n *node) string {
	if n.op != opFeed {
		if e.length() < n.minBars() {
			return fmt.Sprintf("it needs %d bars and has %d", n.minBars(), e.length())
		}
		return ""
	}
	if other := e.market.Others[n.feed]; other != nil && other.Problem != "" {
		return other.Problem
	}
	if has, need := e.asOfLastBar(n.feed).length(), n.operands[0].minBars(); has < need {
		timeframe := cmp.Or(n.feed.Timeframe, e.market.Timeframe)
		return fmt.Sprintf("it needs %d %s bars of %s and has %d", need, timeframe,
			cmp.Or(n.feed.Symbol, e.market.Symbol), has)
	}
	return ""
}
