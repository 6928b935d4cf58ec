package backtest

import (
	"context"
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/rules"
)

// simulation is one combination, with its signals at each close.
type simulation struct {
	*combination
	*corporateActions
	bars        indicators.Bars
	long, short side
	entries     rules.Bits // on either side
	stop        distance
	target      distance

	// neverTrue marks the rules that are true at none of the bars tested, in the order of ruleFields.
	neverTrue [len(ruleFields)]bool

	step, minQuantity, leverage float64
}

// side holds the signals of one direction.
type side struct {
	direction api.Direction
	sign      float64 // 1 for long, -1 for short
	entries   rules.Bits
	exits     rules.Bits // by its exit rule, or for the other side's entry
}

func (j *job) newSimulation(
	ctx context.Context, c *combination, bars indicators.Bars, e *rules.Evaluator,
) (*simulation, error) {
	terms := &j.Instrument
	pip := terms.Pip.InexactFloat64()
	s := &simulation{
		combination: c, bars: bars, long: side{direction: api.Long, sign: 1},
		short: side{direction: api.Short, sign: -1}, corporateActions: &j.corporateActions,
		stop:   distance{stopDistance(&c.Strategy), readATR(e, c.stopATR), pip},
		target: distance{targetDistance(&c.Strategy), readATR(e, c.targetATR), pip},
		step:   terms.Step.InexactFloat64(), minQuantity: terms.MinQuantity.InexactFloat64(),
		leverage: max(1, terms.Leverage.InexactFloat64()),
	}
	signals := []*rules.Bits{&s.long.entries, &s.long.exits, &s.short.entries, &s.short.exits}
	for i, rule := range c.sideRules {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if rule == nil {
			*signals[i] = e.NewBits()
			continue
		}
		*signals[i] = e.Signals(rule)
		if j.HasEarlier && e.NeedsEarlierBars(rule, j.First) {
			return nil, ErrNeedsEarlierBars
		}
		s.neverTrue[i] = signals[i].Next(j.First, bars.Len()) == bars.Len()
	}
	s.entries = e.NewBits()
	for i := range s.entries {
		// Entries on both sides at one close cancel out.
		long, short := s.long.entries[i]&^s.short.entries[i], s.short.entries[i]&^s.long.entries[i]
		s.long.entries[i], s.short.entries[i], s.entries[i] = long, short, long|short
		s.long.exits[i] |= short
		s.short.exits[i] |= long
	}
	return s, nil
}

func readATR(e *rules.Evaluator, rule *rules.Rule) rules.Series {
	if rule == nil {
		return rules.Series{}
	}
	return e.Values(rule)
}

// distance places a stop or a target. Distance is nil if there is none.
type distance struct {
	*api.Distance
	atr rules.Series
	pip float64
}

// level lies above a bar's close if sign is 1, and below it if -1. It is NaN if
// there is none, or the ATR has no value or is 0.
func (d *distance) level(closes []float64, bar int, sign float64) float64 {
	if d.Distance == nil {
		return math.NaN()
	}
	gap := float64(math.Abs(closes[bar])*d.Percent/100) + float64(d.Pips*d.pip)
	if d.ATR > 0 {
		gap = float64(d.ATR * d.atr.At(bar))
	}
	if !(gap > 0) {
		return math.NaN()
	}
	return denoise(closes[bar] + sign*gap)
}

// run trades from one bar to the last, starting flat. It adds the trades and the equity to detail, unless that is nil.
func (s *simulation) run(from int, detail *Result) (outcome, error) {
	a := account{simulation: s, cash: s.Cash, detail: detail, curve: equityCurve{
		first: from, next: from, last: s.Cash, peak: s.Cash, floor: s.Cash,
	}}
	if detail != nil {
		a.curve.values = detail.Equity
	}
	// A signal on the last bar has no open to fill at.
	last := s.bars.Len() - 1
	for signal := s.entries.Next(from, last); signal < last; signal = s.entries.Next(signal, last) {
		if p, ok := a.enter(signal); ok {
			signal = a.holdUntilExit(&p)
		} else {
			signal++
		}
	}
	a.curve.appendFlat(last+1, a.cash)
	if math.IsInf(a.curve.last, 0) || math.IsNaN(a.curve.last) {
		return outcome{}, api.Errorf(api.InvalidArgument,
			"the equity grew too large to count; use a smaller size").At("size")
	}
	return a.outcome(), nil
}
