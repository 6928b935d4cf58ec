package backtest

import (
	"cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// plan is a checked spec. A plain backtest is a sweep of one combination.
type plan struct {
	Needs
	spec *api.BacktestSpec
	// written is the strategy as the spec gives it, before any sweep.
	written *strategy.Strategy

	axes []axis
	// valid numbers the combinations that can run. firstInvalid is why one of the rest cannot.
	valid        []int
	invalid      int
	firstInvalid error
}

func newPlan(spec *api.BacktestSpec) (*plan, error) {
	if err := api.Validate(spec); err != nil {
		return nil, err
	}
	written, err := strategy.Compile(spec.Strategy, spec.Data.Timeframe)
	if err != nil {
		return nil, err
	}
	p := &plan{spec: spec, written: written}
	if err := p.findAxes(); err != nil {
		return nil, err
	}
	return p, p.findValidCombinations()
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
		spec := p.specOf(number)
		if err := api.Validate(&spec); err != nil {
			return api.Errorf(api.InvalidArgument, "sweep: %v", err).At("sweep")
		}
		compiled, err := strategy.Compile(spec, p.spec.Data.Timeframe)
		if err != nil {
			p.invalid, p.firstInvalid = p.invalid+1, cmp.Or(p.firstInvalid, err)
			continue
		}
		p.Merge(compiled.Needs())
		p.signalBytesPerBar = max(p.signalBytesPerBar, compiled.KeptBytesPerBar())
		p.valid = append(p.valid, number)
	}
	p.Combinations = len(p.valid)
	if p.Combinations == 0 {
		return api.Errorf(api.InvalidArgument, "no combination of the sweep can run: %v", p.firstInvalid).At("sweep")
	}
	return nil
}

// specOf is the strategy with the values of the combination of that number.
func (p *plan) specOf(number int) api.Strategy {
	spec := p.written.Strategy
	for i, value := range p.valuesOf(number) {
		p.axes[i].set(&spec, value)
	}
	return spec
}
