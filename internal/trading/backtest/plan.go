package backtest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/rules"
)

// plan is a checked spec. A plain backtest is a sweep of one combination.
type plan struct {
	Needs
	spec    *api.BacktestSpec
	outputs rules.Outputs
	// The rules are nil where the spec has none; all lists the others.
	longEntry, longExit, shortEntry, shortExit *rules.Rule
	all                                        []*rules.Rule
	stopATR, targetATR                         atrColumn

	axes []axis
	// valid numbers the combinations that can run. firstInvalid is why one of the rest cannot.
	valid        []int
	invalid      int
	firstInvalid error
}

// atrColumn is the ATR that a distance is a multiple of. Its rule is nil for another kind of distance.
type atrColumn struct {
	outputs rules.Outputs
	rule    *rules.Rule
}

// combination is a strategy with one value from each axis.
type combination struct {
	api.Strategy
	outputs rules.Outputs
}

func newPlan(spec *api.BacktestSpec) (*plan, error) {
	if err := api.Validate(spec); err != nil {
		return nil, err
	}
	outputs, err := rules.NewOutputs(spec.Indicators)
	if err != nil {
		return nil, err
	}
	p := &plan{spec: spec, outputs: outputs}
	for _, step := range []func() error{p.parseRules, p.findATRs, p.findAxes, p.findValidCombinations} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

var ruleFields = [...]string{"long.entry", "long.exit", "short.entry", "short.exit"}

// sideRules lists the rules in the order of ruleFields.
func (p *plan) sideRules() []*rules.Rule {
	return []*rules.Rule{p.longEntry, p.longExit, p.shortEntry, p.shortExit}
}

func (p *plan) parseRules() error {
	none := new(api.SideRules)
	long, short := cmp.Or(p.spec.Long, none), cmp.Or(p.spec.Short, none)
	for i, written := range []struct {
		text string
		rule **rules.Rule
	}{
		{long.Entry, &p.longEntry}, {long.Exit, &p.longExit}, {short.Entry, &p.shortEntry}, {short.Exit, &p.shortExit},
	} {
		if written.text == "" {
			continue
		}
		rule, err := p.outputs.Condition(ruleFields[i], written.text)
		if err != nil {
			return err
		}
		*written.rule, p.all = rule, append(p.all, rule)
		p.scratchBytes += rule.BytesPerBar()
	}
	return nil
}

const defaultATRLength = 14

func (p *plan) findATRs() (err error) {
	p.stopATR, err = newATRColumn(stopDistance(&p.spec.Strategy))
	if err == nil {
		p.targetATR, err = newATRColumn(p.spec.Target)
	}
	return err
}

func stopDistance(s *api.Strategy) *api.Distance {
	if s.Stop == nil {
		return nil
	}
	return &s.Stop.Distance
}

func newATRColumn(distance *api.Distance) (column atrColumn, err error) {
	if distance == nil || distance.ATR == 0 {
		return column, nil
	}
	length := indicators.NumberValue(float64(cmp.Or(distance.ATRLength, defaultATRLength)))
	column.outputs, err = rules.NewOutputs(api.OutputSpecs{
		{Name: "atr", Type: "atr", Args: []indicators.Arg{{Name: "length", Value: length}}},
	})
	if err == nil {
		column.rule, err = column.outputs.Number("atr", "atr")
	}
	return column, err
}

// eachRule visits every rule that a combination evaluates, with the outputs that it reads.
func (p *plan) eachRule(c *combination, visit func(*rules.Rule, rules.Outputs)) {
	for _, rule := range p.all {
		visit(rule, c.outputs)
	}
	for _, atr := range []atrColumn{p.stopATR, p.targetATR} {
		if atr.rule != nil {
			visit(atr.rule, atr.outputs)
		}
	}
}

func (p *plan) columnsOf(c *combination) rules.Needs {
	needs := rules.Needs{}
	p.eachRule(c, func(rule *rules.Rule, outputs rules.Outputs) { needs.Add(outputs, rule) })
	return needs
}

// history is the fewest bars on which all of a combination's rules have a value, and how many
// earlier bars warm them up.
func (p *plan) history(c *combination, timeframe api.Timeframe) (minBars, warmUp int) {
	p.eachRule(c, func(rule *rules.Rule, outputs rules.Outputs) {
		minBars, warmUp = max(minBars, rule.MinBars(outputs)),
			max(warmUp, rule.WarmUp(outputs, max(1, timeframe.Nominal())))
	})
	return minBars, warmUp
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
	every := rules.Needs{}
	for number := range count {
		c, err := p.combination(number)
		if err != nil {
			p.invalid, p.firstInvalid = p.invalid+1, cmp.Or(p.firstInvalid, err)
			continue
		}
		if err := api.Validate(&c.Strategy); err != nil {
			return api.Errorf(api.InvalidArgument, "sweep: %v", err).At("sweep")
		}
		columns := p.columnsOf(c)
		maps.Copy(every, columns)
		minBars, warmUp := p.history(c, p.spec.Data.Timeframe)
		p.minBars, p.WarmUp, p.columns = max(p.minBars, minBars), max(p.WarmUp, warmUp), max(p.columns, len(columns))
		p.valid = append(p.valid, number)
	}
	p.Combinations, p.allColumns = len(p.valid), len(every)
	if p.Combinations == 0 {
		return api.Errorf(api.InvalidArgument, "no combination of the sweep can run: %v", p.firstInvalid).At("sweep")
	}
	return nil
}

// combination builds the one with that number. It fails if an indicator refuses its values.
func (p *plan) combination(number int) (*combination, error) {
	c := &combination{p.spec.Strategy, slices.Clone(p.outputs)}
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
	for _, distance := range []*api.Distance{stopDistance(&c.Strategy), c.Target} {
		if distance != nil && distance.ATR > 0 {
			distance.ATRLength = cmp.Or(distance.ATRLength, defaultATRLength)
		}
	}
	for i, value := range p.valuesOf(number) {
		p.axes[i].set(&c.Strategy, value)
	}
	for _, axis := range p.axes {
		if axis.output < 0 {
			continue
		}
		output, err := rules.NewOutput(c.Indicators[axis.output])
		if err != nil {
			return nil, err
		}
		c.outputs[axis.output] = output
	}
	return c, nil
}
