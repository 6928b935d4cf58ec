package compute

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/rules"
)

// An output is derived if it has a source, a symbol or a timeframe of its own. Package rules evaluates those.

// derivedOutputs returns an output for each spec that is derived, and nil for each of the others.
func derivedOutputs(specs api.OutputSpecs, timeframe api.Timeframe) ([]*rules.Output, error) {
	derived := make([]*rules.Output, len(specs))
	if !slices.ContainsFunc(specs, rules.IsDerived) {
		return derived, nil
	}
	scope, err := rules.NewScope(rules.Declarations{Indicators: specs, Timeframe: timeframe})
	if err != nil {
		return nil, err
	}
	for i, spec := range specs {
		if rules.IsDerived(spec) {
			derived[i] = scope.Outputs[i]
		}
	}
	return derived, nil
}

// needs are those of the derived outputs.
func (p plan) needs(timeframe api.Timeframe) rules.Needs {
	var all []*rules.Rule
	for _, o := range p {
		if o.derived != nil {
			all = append(all, o.derived.Rules()...)
		}
	}
	if all == nil {
		return rules.Needs{}
	}
	return rules.NeedsOf(timeframe, all...)
}

// derive makes the job ready to evaluate its derived outputs on a market, which has the job's bars.
func (j *job) derive(ctx context.Context, market *rules.Market, source rules.Source) error {
	if !slices.ContainsFunc(j.plan, func(o output) bool { return o.derived != nil }) {
		return nil
	}
	if err := j.needs.Assemble(ctx, source, market); err != nil {
		return err
	}
	j.market, j.evaluator = market, rules.NewEvaluator()
	j.evaluator.Reset(market)
	j.warnings = api.MergeWarnings(j.warnings, market.Warnings)
	for _, o := range j.plan {
		if o.derived == nil {
			continue
		}
		if shortage := j.evaluator.Shortage(o.derived); shortage != "" {
			return api.Errorf(api.InsufficientBars, "indicator '%s' has no value: %s", o.sentName, shortage).
				At("indicators." + o.sentName)
		}
	}
	return nil
}
