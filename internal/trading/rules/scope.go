// Package rules is the language of strategies, scans and alerts: conditions and numbers made of prices and
// indicators, evaluated over whole columns. It does no I/O.
//
// # Parsing
//
// NewScope checks the Declarations: indicator specs, params and the timeframe. Scope.Condition and Scope.Number then
// parse rules. A Rule has its params and indicators built in, so a sweep makes a Scope for each combination.
//
// # Bars
//
// NeedsOf says how many bars the rules need, and which other symbols and timeframes they read. Fetch Needs.WarmUp
// bars before the first that matters, make a Market of each symbol, and call Needs.Assemble, which adds the others.
//
// # Evaluating
//
// Each goroutine has its own Evaluator. Reset points it at a Market, and Signals and Values evaluate whole columns:
//
//	for _, market := range markets {
//		e.Reset(market)
//		entries[market] = slices.Clone(e.Signals(entry))
//		ranks[market] = e.Values(rank).Clone()
//		exits[market] = e.Bind(exit).Clone()
//	}
//
// Results use the evaluator's memory, so clone those that must outlive the next Reset or Release. Between the
// combinations of a sweep call Release, which keeps indicator columns for any later rule that has the same ones.
//
// A rule for which ReadsPosition is true has no column. Bind evaluates its other parts as columns, and the result
// gives its value at one bar for a PositionState, without allocating. Bind works for any other rule too.
//
// Evaluator.Last reads rules at the newest bar, and says why one has no value.
package rules

import (
	"fmt"
	"math"

	"github.com/tickside/tickside/api"
)

// Declarations are what rules may name, beside the built-in names, which they hide.
type Declarations struct {
	Indicators api.OutputSpecs
	Params     map[string]float64
	// Timeframe is that of the bars that the rules are judged on. It may be zero if it is not known.
	Timeframe api.Timeframe
	// Position allows barsHeld and the rest of PositionState.
	Position bool
	// Snapshots allows outputs such as srLevels, which have a value only at the last bar.
	Snapshots bool
}

// Scope parses rules. The zero Scope has only the built-in names. It is safe for concurrent use.
type Scope struct {
	// Outputs are the declared indicators, in order.
	Outputs []*Output

	declared Declarations
	byName   map[string]*Output
}

// NewScope checks the declarations.
func NewScope(declared Declarations) (*Scope, error) {
	if len(declared.Indicators) > api.MaxOutputs {
		return nil, api.Errorf(api.TooLarge, "there are %d indicators, above the limit of %d",
			len(declared.Indicators), api.MaxOutputs).At("indicators")
	}
	for name, value := range declared.Params {
		if math.IsNaN(finiteOrNaN(value)) {
			return nil, api.Errorf(api.InvalidArgument, "params.%s must be a finite number", api.Excerpt(name)).
				At("params")
		}
	}
	s := &Scope{declared: declared, byName: make(map[string]*Output, len(declared.Indicators))}
	for _, spec := range declared.Indicators {
		if _, isParam := declared.Params[spec.Name]; isParam || s.byName[spec.Name] != nil {
			return nil, outputError(spec, "the name is already in use; choose another, and set the indicator in its "+
				"type field")
		}
		output := &Output{Spec: spec}
		s.Outputs, s.byName[spec.Name] = append(s.Outputs, output), output
	}
	for _, output := range s.Outputs {
		if err := s.define(output); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Condition parses a rule that is true or false. field names it in errors.
func (s *Scope) Condition(field, text string) (*Rule, error) {
	return (&compiler{scope: s}).parse(field, text, true)
}

// Number parses a rule that gives a number, such as one to rank by.
func (s *Scope) Number(field, text string) (*Rule, error) {
	return (&compiler{scope: s}).parse(field, text, false)
}

func outputError(spec api.OutputSpec, format string, args ...any) error {
	return api.Errorf(api.InvalidArgument, "indicator '%s': %s", spec.Name,
		fmt.Sprintf(format, args...)).At("indicators." + spec.Name)
}
