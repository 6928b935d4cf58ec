package rules

import (
	"context"
	"fmt"
	"math"

	"github.com/tickside/tickside/indicators"
)

// Reading is what a rule gives at one bar.
type Reading struct {
	Holds  bool    // for a condition
	Number float64 // for a number; NaN if it has none
	// Unknown says why the rule has no value. It is empty if it has one.
	Unknown string
	// Values are those of the names in the rule, at that bar, if they have one.
	Values map[string]float64
	// NeedsEarlierBars is set if bars before the first could change the reading.
	NeedsEarlierBars bool
}

// Last evaluates each rule at the last of at least one bar, of barSeconds each.
func Last(
	ctx context.Context, bars indicators.Bars, barSeconds int64, outputs Outputs, rules ...*Rule,
) ([]Reading, error) {
	table, needs := NewTable(bars), Needs{}
	needs.Add(outputs, rules...)
	if err := table.Load(ctx, needs); err != nil {
		return nil, err
	}
	e := NewEvaluator(table)
	e.Use(outputs)
	readings := make([]Reading, len(rules))
	for i, rule := range rules {
		readings[i] = e.read(rule, bars.Len()-1)
		readings[i].NeedsEarlierBars = e.NeedsEarlierBars(rule, bars.Len()-1, barSeconds)
	}
	return readings, nil
}

func (e *Evaluator) read(rule *Rule, bar int) Reading {
	reading := Reading{Values: map[string]float64{}}
	reason := "it divides by zero, or reads an earlier bar that has no value"
	for _, in := range rule.inputs {
		if value := e.table.read(e.outputs, in).At(bar); math.IsNaN(value) || math.IsInf(value, 0) {
			reason = in.name + " has no value at the last bar"
		} else {
			reading.Values[in.name] = value
		}
	}
	if need := rule.MinBars(e.outputs); bar+1 < need {
		reason = fmt.Sprintf("it needs %d bars and has %d", need, bar+1)
	}
	var known bool
	if rule.root.isCondition {
		value := e.condition(rule.root)
		reading.Holds, known = value.holds.At(bar), value.known.At(bar)
	} else {
		reading.Number = e.Values(rule).At(bar)
		known = !math.IsNaN(reading.Number)
	}
	if !known {
		reading.Unknown = reason
	}
	return reading
}
