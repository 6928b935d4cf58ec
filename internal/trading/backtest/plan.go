package backtest

import (
	"cmp"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/rules"
)

// plan is a checked spec. A plain backtest is a sweep of one combination.
type plan struct {
	Needs
	spec *api.BacktestSpec
	// written is the strategy as the spec gives it, before any sweep.
	written *combination

	axes []axis
	// valid numbers the combinations that can run. firstInvalid is why one of the rest cannot.
	valid        []int
	invalid      int
	firstInvalid error
}

// combination is a strategy with one value from each axis.
type combination struct {
	api.Strategy
	outputs []*rules.Output
	// sideRules are in the order of ruleFields. A rule is nil where the spec has none.
	sideRules          [len(ruleFields)]*rules.Rule
	stopATR, targetATR *rules.Rule
}

func newPlan(spec *api.BacktestSpec) (*plan, error) {
	if err := api.Validate(spec); err != nil {
		return nil, err
	}
	p := &plan{spec: spec, written: &combination{Strategy: spec.Strategy}}
	if err := p.written.parse(spec.Data.Timeframe); err != nil {
		return nil, err
	}
	for _, step := range []func() error{p.findAxes, p.findValidCombinations} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

var ruleFields = [...]string{"long.entry", "long.exit", "short.entry", "short.exit"}

func (c *combination) parse(timeframe api.Timeframe) error {
	scope, err := rules.NewScope(rules.Declarations{Indicators: c.Indicators, Timeframe: timeframe})
	if err != nil {
		return err
	}
	c.outputs = scope.Outputs
	none := new(api.SideRules)
	long, short := cmp.Or(c.Long, none), cmp.Or(c.Short, none)
	for i, text := range []string{long.Entry, long.Exit, short.Entry, short.Exit} {
		if text != "" && err == nil {
			c.sideRules[i], err = scope.Condition(ruleFields[i], text)
		}
	}
	if err == nil {
		c.stopATR, err = atrRule(scope, stopDistance(&c.Strategy))
	}
	if err == nil {
		c.targetATR, err = atrRule(scope, targetDistance(&c.Strategy))
	}
	return err
}

const defaultATRLength = 14

func stopDistance(s *api.Strategy) *api.Distance {
	if s.Stop == nil {
		return nil
	}
	return &s.Stop.Distance
}

func atrRule(scope *rules.Scope, distance *api.Distance) (*rules.Rule, error) {
	if distance == nil || distance.ATR == 0 {
		return nil, nil
	}
	return scope.Number("atrLength", fmt.Sprintf("atr(%d)", cmp.Or(distance.ATRLength, defaultATRLength)))
}

func (c *combination) needs(timeframe api.Timeframe) rules.Needs {
	return rules.NeedsOf(timeframe, append(c.sideRules[:], c.stopATR, c.targetATR)...)
}

// findValidCombinations finds the combinations that can run, and what they need.
func (p *plan) findValidCombinations() error {
	count := 1
	for _, axis := range p.axes {
		count *= len(axis.Values)
		if count > api.MaxCombinations {
			return api.Errorf(api.TooLarge, "the sweep has more than the limit of %d combinations; try fewer values",
				api.MaxCombinations).At("sweep")
		}
	}
	for number := range count {
		c, err := p.combination(number)
		if err != nil {
			p.invalid, p.firstInvalid = p.invalid+1, cmp.Or(p.firstInvalid, err)
			continue
		}
		if err := api.Validate(&c.Strategy); err != nil {
			return api.Errorf(api.InvalidArgument, "sweep: %v", err).At("sweep")
		}
		p.rules.Merge(c.needs(p.spec.Data.Timeframe))
		p.valid = append(p.valid, number)
	}
	p.Combinations, p.WarmUp = len(p.valid), p.rules.WarmUp
	if p.Combinations == 0 {
		return api.Errorf(api.InvalidArgument, "no combination of the sweep can run: %v", p.firstInvalid).At("sweep")
	}
	return nil
}

// combination builds the one with that number. It fails if an indicator refuses its values.
func (p *plan) combination(number int) (*combination, error) {
	c := &combination{Strategy: p.spec.Strategy, outputs: p.written.outputs}
	c.Indicators = make(api.OutputSpecs, len(c.outputs))
	for i := range c.outputs {
		c.Indicators[i] = c.outputs[i].Spec
	}
	if c.Stop != nil {
		c.Stop = new(*c.Stop)
	}
	if c.Target != nil {
		c.Target = new(*c.Target)
	}
	for _, distance := range []*api.Distance{stopDistance(&c.Strategy), targetDistance(&c.Strategy)} {
		if distance != nil && distance.ATR > 0 {
			distance.ATRLength = cmp.Or(distance.ATRLength, defaultATRLength)
		}
	}
	for i, value := range p.valuesOf(number) {
		p.axes[i].set(&c.Strategy, value)
	}
	return c, c.parse(p.spec.Data.Timeframe)
}

func targetDistance(s *api.Strategy) *api.Distance {
	if s.Target == nil {
		return nil
	}
	return &s.Target.Distance
}
