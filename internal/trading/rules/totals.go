package rules

import (
	"encoding/hex"
	"math"
	"slices"
)

// Totals let a running total, such as obv, go on from where it stood on earlier bars that are no longer read.
// They are by symbol, timeframe and indicator, and can be stored as JSON.
type Totals map[string]Total

// Total is a running total at the bar that starts at Time.
type Total struct {
	Time  int64   `json:"time"`
	Value float64 `json:"value"`
	// Volume is that bar's. A split changes it, and every earlier volume with it.
	Volume float64 `json:"volume"`
}

// Carry has a market, and the others that it reads, go on from the totals.
func (t Totals) Carry(market *Market) {
	market.Totals = t
	for _, other := range market.Others {
		t.Carry(other)
	}
}

// continueTotal shifts a running total to agree with the one that was carried over, and notes a later one.
func (e *Evaluator) continueTotal(n *node, total Series) {
	// The total is noted this many bars back, so that a revision of the newest bars still counts.
	const settledBars = 8
	bars := &e.market.Bars
	name := e.market.Symbol + " " + e.market.Timeframe.String() + " " + hex.EncodeToString(n.key.hash[:8])
	carried, isCarried := e.market.Totals[name]
	if at, found := slices.BinarySearch(bars.Time, carried.Time); isCarried && found && !math.IsNaN(total.At(at)) {
		if carried.Volume > 0 && bars.Volume[at] != carried.Volume {
			carried.Value *= bars.Volume[at] / carried.Volume
		}
		shift := carried.Value - total.At(at)
		for i := range total.values {
			total.values[i] += shift
		}
	}
	for at := bars.Len() - 1 - settledBars; at >= total.from; at-- {
		if value := total.At(at); bars.Volume[at] > 0 && !math.IsNaN(value) {
			e.market.Totals[name] = Total{bars.Time[at], value, bars.Volume[at]}
			return
		}
	}
}

// Input is an indicator, or another value that a rule names.
type Input struct {
	Name string
	Series
}

// Inputs evaluates what some rules name, in memory of its own. It leaves out the prices and the position.
func (e *Evaluator) Inputs(rules ...*Rule) (inputs []Input) {
	for _, rule := range rules {
		for _, n := range rule.inputs {
			isListed := slices.ContainsFunc(inputs, func(in Input) bool { return in.Name == n.name })
			if !isListed && !n.readsPosition && !n.isCondition && n.op != opPrice && n.op != opConstant {
				inputs = append(inputs, Input{n.name, e.result(n).Clone()})
			}
		}
	}
	return inputs
}
