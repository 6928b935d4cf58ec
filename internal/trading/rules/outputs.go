// Package rules is the language of backtests and scans: conditions and numbers
// made of prices and indicator outputs, evaluated over whole columns.
//
// A scan calls NewOutputs, then Outputs.Condition or Outputs.Number for each
// rule, fetches Rule.WarmUp + 1 bars, and calls Last. A backtest loads a Table
// and reads it through one Evaluator for each goroutine.
package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
)

// priceNames are the bar's own columns, in the order of Table.price.
var priceNames = []string{"open", "high", "low", "close", "volume"}

// Output is a checked indicator, under the name that rules know it by.
type Output struct {
	// Spec lists every parameter that has a value, under its main name.
	Spec      api.OutputSpec
	Indicator indicators.Indicator
	// key is the same for outputs that give the same result.
	key string
}

// Outputs are the indicators that rules may name. A Rule may be evaluated with
// any Outputs that differ from its own only in their parameters.
type Outputs []Output

// NewOutputs checks the specs.
func NewOutputs(specs api.OutputSpecs) (Outputs, error) {
	outputs := make(Outputs, 0, len(specs))
	for _, spec := range specs {
		if slices.Contains(priceNames, spec.Name) || outputs.Index(spec.Name) >= 0 {
			return nil, outputError(spec, "the name is taken; choose another, and give the type as type")
		}
		output, err := NewOutput(spec)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, output)
	}
	return outputs, nil
}

// NewOutput checks one spec.
func NewOutput(spec api.OutputSpec) (Output, error) {
	indicator, err := indicators.New(spec.Type, spec.Args...)
	switch {
	case errors.Is(err, indicators.ErrUnknownType):
		hint := spelling.Hint(spec.Type, indicators.Types(), "it is not supported")
		return Output{}, outputError(spec, "unknown type %q; %s, and list_indicators has all the types",
			spec.Type, hint)
	case err != nil:
		return Output{}, outputError(spec, "%v", err)
	case indicator.LongestWindow() > api.MaxWindow:
		return Output{}, outputError(spec, "no length or window may exceed the limit of %d", api.MaxWindow)
	}
	spec.Args = spellOut(indicator.Params, spec.Args)
	return Output{spec, indicator, fmt.Sprint(spec.Type, spec.Args)}, nil
}

func outputError(spec api.OutputSpec, format string, args ...any) error {
	return api.Errorf(api.InvalidArgument, "indicator '%s': %s", spec.Name,
		fmt.Sprintf(format, args...)).At("indicators." + spec.Name)
}

// spellOut gives each parameter its main name, and its default if it was left out.
func spellOut(params []indicators.Param, given []indicators.Arg) (args []indicators.Arg) {
	for _, param := range params {
		value := param.Default
		if arg, ok := param.Find(given); ok {
			value = arg.Value
		}
		if value != (indicators.Value{}) {
			args = append(args, indicators.Arg{Name: param.Name, Value: value})
		}
	}
	return args
}

// Index finds an output by name, or is -1.
func (o Outputs) Index(name string) int {
	return slices.IndexFunc(o, func(output Output) bool { return output.Spec.Name == name })
}

func (o *Output) minBars() int { return o.Indicator.MinBars(api.DefaultMinBars) }

// wholeHistoryBars is fetched for outputs that no count of bars would settle.
const wholeHistoryBars = 5000

func (o *Output) warmUp(barSeconds int64) int {
	if o.Indicator.Memory == indicators.WholeHistory {
		return wholeHistoryBars
	}
	return max(o.minBars()-1, o.Indicator.WarmUp(barSeconds))
}
