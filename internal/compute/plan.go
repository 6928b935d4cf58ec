// Package compute runs a compute request: it checks the outputs, fetches bars
// if asked to, evaluates the indicators and encodes the result.
package compute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
	"github.com/tickside/tickside/internal/trading/rules"
)

// output is one checked indicator of a request.
type output struct {
	indicators.Indicator
	sentName string        // as messages quote it
	name     string        // as the result spells it
	derived  *rules.Output // nil unless it has a source, a symbol or a timeframe
}

// plan is a request's outputs, in request order.
type plan []output

// newPlan checks outputs for bars of a timeframe, which is zero if it is not known.
func newPlan(specs api.OutputSpecs, timeframe api.Timeframe, hasMeta bool) (plan, error) {
	derived, err := derivedOutputs(specs, timeframe)
	if err != nil {
		return nil, err
	}
	return planOf(specs, derived, hasMeta)
}

// planOf is newPlan for specs whose derived outputs have been checked. Posted bars can have none.
func planOf(specs api.OutputSpecs, derived []*rules.Output, hasMeta bool) (plan, error) {
	taken := map[string]bool{"symbol": true, "timeframe": true, "candles": true, "meta": hasMeta, "warnings": hasMeta}
	outputs := make(plan, len(specs))
	for i, spec := range specs {
		indicator, err := indicators.New(spec.Type, spec.Args...)
		if derived[i] != nil {
			indicator, err = derived[i].Indicator, nil
		}
		name := camelCase(spec.Name)
		if err == nil && hasMeta {
			err = checkRepeats(indicator.Params, spec.Args)
		}
		var hint string
		if err != nil && hasMeta { // with posted bars, the wording is wickworks'
			hint = hintFor(spec.Type)
		}
		if err == nil && taken[name] {
			err = errors.New("output name is reserved or already used")
		}
		if field := "indicators." + spec.Name; errors.Is(err, indicators.ErrUnknownType) {
			return nil, faultf(
				api.InvalidArgument,
				field,
				"unknown indicator type '%s' for output '%s'%s",
				spec.Type,
				spec.Name,
				hint,
			)
		} else if err != nil {
			return nil, faultf(api.InvalidArgument, field, "indicator '%s': %v%s", spec.Name, err, hint)
		}
		taken[name] = true
		outputs[i] = output{indicator, spec.Name, name, derived[i]}
	}
	return outputs, nil
}

// checkRepeats refuses two values for one parameter, of which only one would take effect.
func checkRepeats(params []indicators.Param, args []indicators.Arg) error {
	for _, param := range params {
		used, _ := param.Find(args)
		for _, arg := range args {
			if (arg.Name == param.Name || slices.Contains(param.Aliases, arg.Name)) && arg.Value != used.Value {
				return fmt.Errorf("%s and %s are one parameter, but their values differ", used.Name, arg.Name)
			}
		}
	}
	return nil
}

// hintFor names a type's parameters, or the type that was probably meant.
func hintFor(typeName string) string {
	definition, ok := indicators.Lookup(typeName)
	if !ok {
		if nearest, found := spelling.Nearest(typeName, indicators.Types()); found {
			return "; the nearest is '" + nearest + "', and list_indicators has them all"
		}
		return "; it is not supported, and list_indicators has all the types"
	}
	names := make([]string, len(definition.Params))
	for i, param := range definition.Params {
		names[i] = param.Name
	}
	return "; " + typeName + " takes " + cmp.Or(strings.Join(names, ", "), "none")
}

// CheckOutputs refuses outputs that compute by symbol would, whatever the bars.
func CheckOutputs(specs api.OutputSpecs) error {
	outputs, err := newPlan(specs, api.Timeframe{}, true)
	if err != nil {
		return err
	}
	return outputs.checkLimits(0)
}

func camelCase(name string) string {
	pieces := strings.Split(name, "_")
	for i, piece := range pieces {
		if first, size := utf8.DecodeRuneInString(piece); i > 0 && size > 0 {
			pieces[i] = string(unicode.ToUpper(first)) + piece[size:]
		}
	}
	return strings.Join(pieces, "")
}

func (p plan) checkMinimums(bars, structureMin int) error {
	var deficits []Deficit
	for _, o := range p {
		if required := o.MinBars(structureMin); bars < required && o.derived == nil {
			deficits = append(
				deficits,
				Deficit{OutputKey: o.sentName, Type: o.Type, Required: required, Available: bars},
			)
		}
	}
	if deficits != nil {
		return insufficientBars(deficits)
	}
	return nil
}

func (p plan) checkLimits(bars int) error {
	var steps int64
	for _, o := range p {
		if o.LongestWindow() > api.MaxWindow {
			return faultf(
				api.InvalidArgument,
				"indicators."+o.sentName,
				"indicator '%s': no length or window may exceed the limit of %d",
				o.sentName,
				api.MaxWindow,
			)
		}
		steps += int64(bars) * int64(min(o.StepsPerBar(), bars))
	}
	if series := p.series(); bars*series > api.MaxValues {
		return faultf(
			api.TooLarge,
			"indicators",
			"too many values: %d bars × %d series is above the limit of %d; ask for fewer outputs or send fewer bars",
			bars,
			series,
			api.MaxValues,
		)
	}
	if steps > api.MaxWindowSteps {
		return faultf(
			api.TooLarge,
			"indicators",
			"too much work: bars × window, over the outputs that visit their whole window, is %d, above the limit of "+
				"%d; use shorter windows or fewer bars",
			steps,
			api.MaxWindowSteps,
		)
	}
	return nil
}

// series counts the numbers that the result holds per bar.
func (p plan) series() int {
	total := 0
	for _, o := range p {
		switch o.Shape {
		case indicators.Group:
			total += len(o.Fields)
		case indicators.Rows:
			total += len(o.Fields) + 2 // idx and time
		default:
			total++
		}
	}
	return total
}

// sharedValues is how many values outputs may keep between them. Past it, the
// frame is emptied, trading some repeated work for a bound on memory.
const sharedValues = 1 << 20

// evaluate passes each output's result to use, which must not keep it.
func (j *job) evaluate(ctx context.Context, use func(*output, indicators.Result) error) error {
	p, bars := j.plan, j.bars
	frame := indicators.NewFrame(bars)
	defer frame.Release()
	results := make([]indicators.Result, len(p))
	oldest := 0 // the first output whose result the frame still holds
	for i := range p {
		if err := ctx.Err(); err != nil {
			return err
		}
		if p[oldest:i].series()*bars.Len() > sharedValues {
			frame.Release()
			clear(results[oldest:i])
			oldest = i
		}
		twin := slices.IndexFunc(p[oldest:i], func(o output) bool {
			return o.derived == nil && o.Equal(p[i].Indicator)
		})
		switch {
		case p[i].derived != nil:
			results[i] = j.evaluator.Result(p[i].derived)
		case twin >= 0:
			results[i] = results[oldest+twin]
		default:
			results[i] = p[i].Compute(frame)
		}
		if err := use(&p[i], results[i]); err != nil {
			return err
		}
	}
	return nil
}
