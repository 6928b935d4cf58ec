package backtest

import (
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
	"github.com/tickside/tickside/internal/trading/rules"
)

// axis is a setting that a sweep varies.
type axis struct {
	api.SweepAxis
	setting
}

// setting is an indicator's parameter or, if output is -1, one of the strategy's numeric settings.
type setting struct {
	output int
	name   string
}

// numbersOf finds the strategy's numeric settings. Of the ways to give a stop, a target or a
// size, only the one in use can be varied.
func numbersOf(s *api.Strategy) map[string]*float64 {
	numbers := map[string]*float64{
		"size.units": &s.Size.Units, "size.percentEquity": &s.Size.PercentEquity, "size.riskPct": &s.Size.RiskPct,
	}
	for name, d := range map[string]*api.Distance{"stop": stopDistance(s), "target": targetDistance(s)} {
		if d != nil {
			numbers[name+".percent"], numbers[name+".atr"], numbers[name+".pips"] = &d.Percent, &d.ATR, &d.Pips
		}
	}
	maps.DeleteFunc(numbers, func(_ string, number *float64) bool { return *number == 0 })
	numbers["costs.commissionPct"], numbers["costs.spread"], numbers["costs.slippagePct"] =
		&s.Costs.CommissionPct, &s.Costs.Spread, &s.Costs.SlippagePct
	return numbers
}

func (s setting) set(strategy *api.Strategy, value float64) {
	if s.output < 0 {
		*numbersOf(strategy)[s.name] = value
		return
	}
	spec := &strategy.Indicators[s.output]
	spec.Args = slices.Clone(spec.Args)
	arg := indicators.Arg{Name: s.name, Value: indicators.NumberValue(value)}
	if i := slices.IndexFunc(spec.Args, func(a indicators.Arg) bool { return a.Name == s.name }); i >= 0 {
		spec.Args[i] = arg
	} else {
		spec.Args = append(spec.Args, arg)
	}
}

// settings lists all that can be varied, under every spelling.
func (p *plan) settings() map[string]setting {
	settings := map[string]setting{}
	for i, output := range p.written.outputs {
		for _, param := range output.Indicator.Params {
			for _, alias := range append([]string{param.Name}, param.Aliases...) {
				settings[output.Spec.Name+"."+alias] = setting{i, param.Name}
			}
		}
	}
	for name := range numbersOf(&p.spec.Strategy) {
		settings[name] = setting{-1, name}
	}
	return settings
}

func (p *plan) findAxes() error {
	settings := p.settings()
	for _, swept := range p.spec.Sweep {
		found, ok := settings[swept.Path]
		var problem string
		switch {
		case !ok:
			valid := slices.Sorted(maps.Keys(settings))
			hint := spelling.Hint(swept.Path, valid, "it has "+spelling.Excerpt(valid))
			problem = "this config has no such setting; " + hint
		case slices.ContainsFunc(p.axes, func(a axis) bool { return a.setting == found }):
			problem = "that setting is already in the sweep"
		case found.output >= 0 && !p.reads(found.output):
			problem = "no rule reads that indicator, so every value would give the same result"
		default:
			p.axes = append(p.axes, axis{swept, found})
			continue
		}
		return api.Errorf(api.InvalidArgument, "sweep.%s: %s", swept.Path, problem).At("sweep." + swept.Path)
	}
	return nil
}

// reads reports whether any rule names that output.
func (p *plan) reads(output int) bool {
	name := p.written.outputs[output].Spec.Name
	return slices.ContainsFunc(p.written.sideRules[:], func(r *rules.Rule) bool { return r != nil && r.Reads(name) })
}

// valuesOf gives a combination's value on each axis. The last axis varies fastest.
func (p *plan) valuesOf(number int) []float64 {
	values := make([]float64, len(p.axes))
	for i, axis := range slices.Backward(p.axes) {
		values[i], number = axis.Values[number%len(axis.Values)], number/len(axis.Values)
	}
	return values
}
