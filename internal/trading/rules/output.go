package rules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/spelling"
)

func isInputArg(arg indicators.Arg) bool {
	return arg.Name == api.ArgSource || arg.Name == api.ArgSymbol || arg.Name == api.ArgTimeframe
}

// IsDerived reports whether a spec needs a Scope: it has a source, a symbol or a timeframe, or is of the type series.
func IsDerived(spec api.OutputSpec) bool {
	return spec.Type == indicators.Unchanged.Type || slices.ContainsFunc(spec.Args, isInputArg)
}

// Output is a checked indicator, under the name that rules know it by.
type Output struct {
	// Spec lists every parameter that has a value, under its main name.
	Spec      api.OutputSpec
	Indicator indicators.Indicator
	// Feed says whose bars it is computed on. It is zero for those that the rules are judged on.
	Feed Feed

	source *node           // nil for the bars' own prices
	uses   map[string]bool // the params and outputs that it reads, directly or not
	state  definitionState
}

type definitionState int

const (
	undefined definitionState = iota
	beingDefined
	defined
)

// define checks an output's spec. Its source may name outputs that are declared later, which are then defined first.
func (s *Scope) define(o *Output) error {
	switch o.state {
	case defined:
		return nil
	case beingDefined:
		return outputError(o.Spec, "its source has a circular reference")
	}
	o.state, o.uses = beingDefined, map[string]bool{}
	own := slices.DeleteFunc(slices.Clone(o.Spec.Args), isInputArg)
	o.substitute(own, s.declared.Params)
	var err error
	o.Indicator, err = newIndicator(o.Spec.Type, own)
	if err != nil {
		return outputError(o.Spec, "%v", err)
	}
	spelled := spellOut(o.Indicator.Params, own)
	for _, arg := range o.Spec.Args {
		if !isInputArg(arg) || arg.Value == indicators.TextValue("") {
			continue
		}
		if err := s.setInput(o, arg); err != nil {
			return err
		}
		spelled = append(spelled, arg)
	}
	if o.source != nil && o.Feed.Timeframe.Nominal() > 0 {
		if finest := o.source.finest; finest.Nominal() > 0 && finest.Nominal() < o.Feed.Timeframe.Nominal() {
			return outputError(o.Spec, "its source reads %s bars, which are shorter than its own %s",
				finest, o.Feed.Timeframe)
		}
	}
	o.Spec.Args, o.state = spelled, defined
	return nil
}

// substitute replaces the names of params, among the numeric arguments, with their numbers.
func (o *Output) substitute(args []indicators.Arg, params map[string]float64) {
	definition, ok := indicators.Lookup(o.Spec.Type)
	if !ok {
		return
	}
	for i, arg := range args {
		value, isParam := params[arg.Value.Text]
		takesText := slices.ContainsFunc(definition.Params, func(p indicators.Param) bool {
			_, given := p.Find(args[i : i+1])
			return given && p.Kind == indicators.Text
		})
		if isParam && arg.Value.IsText && !takesText {
			o.uses[arg.Value.Text] = true
			args[i].Value = indicators.NumberValue(value)
		}
	}
}

// setInput applies a source, a symbol or a timeframe.
func (s *Scope) setInput(o *Output, arg indicators.Arg) error {
	text := arg.Value.String()
	if text == "" {
		return outputError(o.Spec, "%s must be text", arg.Name)
	}
	switch arg.Name {
	case api.ArgSource:
		rule, err := (&compiler{scope: s, sourceOf: o}).parse("indicators."+o.Spec.Name+".source", text, false)
		if err != nil {
			return err
		}
		o.source = rule.root
		maps.Copy(o.uses, rule.uses)
	case api.ArgSymbol:
		const longestSymbol = 128
		o.Feed.Symbol = strings.TrimSpace(text)
		if len(text) > longestSymbol {
			return outputError(o.Spec, "symbol is longer than the limit of %d bytes", longestSymbol)
		}
	default:
		timeframe, err := api.ParseTimeframe(text)
		if err != nil {
			return outputError(o.Spec, "timeframe: %v", err)
		}
		if err := o.checkNotMeantAsParam(); err != nil {
			return err
		}
		if base := s.declared.Timeframe; timeframe.Nominal() < base.Nominal() {
			return outputError(o.Spec, "its timeframe, %s, is shorter than the bars' %s; it must be the same or longer",
				timeframe, base)
		}
		o.Feed.Timeframe = timeframe
	}
	return nil
}

// checkNotMeantAsParam refuses a timeframe that was probably meant as the type's own timeFrame.
func (o *Output) checkNotMeantAsParam() error {
	for _, param := range o.Indicator.Params {
		if _, given := param.Find(o.Spec.Args); !given && strings.EqualFold(param.Name, api.ArgTimeframe) {
			return outputError(o.Spec, "write %s for the period that it reports on; to compute it on longer bars "+
				"as well, give both that and timeframe", param.Name)
		}
	}
	return nil
}

func newIndicator(typeName string, args []indicators.Arg) (indicators.Indicator, error) {
	if typeName == indicators.Unchanged.Type {
		if len(args) > 0 {
			return indicators.Indicator{}, fmt.Errorf("unknown parameter %s; series takes source, symbol and timeframe",
				api.Excerpt(args[0].Name))
		}
		return indicators.Unchanged, nil
	}
	indicator, err := indicators.New(typeName, args...)
	switch {
	case errors.Is(err, indicators.ErrUnknownType):
		hint := spelling.Hint(typeName, append(indicators.Types(), indicators.Unchanged.Type), "it is not supported")
		err = fmt.Errorf("unknown type %q; %s, and list_indicators has all the types", api.Excerpt(typeName), hint)
	case err == nil && indicator.LongestWindow() > api.MaxWindow:
		err = fmt.Errorf("no length or window may exceed the limit of %d", api.MaxWindow)
	}
	return indicator, err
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

// Source is the expression that stands for the prices, as it was written. It is empty if there is none.
func (o *Output) Source() string {
	arg, _ := (&indicators.Param{Name: api.ArgSource}).Find(o.Spec.Args)
	return arg.Value.String()
}

// IsSnapshot reports whether the output has a value only at the last bar.
func (o *Output) IsSnapshot() bool { return isSnapshot(o.Indicator.Definition) }

func isSnapshot(d *indicators.Definition) bool {
	return d.Shape == indicators.Snapshot || d.Shape == indicators.List
}

// fieldName is how a rule writes one of an indicator's fields.
func fieldName(field indicators.Field) string { return strings.TrimSuffix(field.Name, "%") }

// names are the ways to write the output in a rule.
func (o *Output) names() (names []string) {
	if len(o.Indicator.Fields) == 0 {
		return []string{o.Spec.Name}
	}
	for _, field := range o.Indicator.Fields {
		if !field.LooksAhead {
			names = append(names, o.Spec.Name+"."+fieldName(field))
		}
	}
	return names
}

// Rules has a rule for each of the output's series that does not look ahead, or one for a snapshot, whose
// Reading has no values. They say what the output needs, and what it is at the last bar.
func (o *Output) Rules() (all []*Rule) {
	if o.IsSnapshot() {
		return []*Rule{{root: o.snapshot(selector{})}}
	}
	for column := range max(1, len(o.Indicator.Fields)) {
		if n := o.column(column); !n.looksAhead {
			all = append(all, &Rule{root: n, inputs: []*node{n}})
		}
	}
	return all
}

// column is the node for one of the output's series.
func (o *Output) column(column int) *node {
	var n *node
	if o.Indicator.Definition == indicators.Unchanged.Definition {
		n = new(*cmp.Or(o.source, priceNode(closeColumn)))
		n.keep = n.keep || n.isArithmetic()
	} else {
		n = o.indicatorNode(node{op: opIndicator, column: column})
	}
	n = onFeed(o.Feed, n)
	n.name = o.Spec.Name
	if column < len(o.Indicator.Fields) {
		field := o.Indicator.Fields[column]
		n.name += "." + fieldName(field)
		n.bounds, n.looksAhead = field.Bounds, field.LooksAhead
	}
	return n
}

// snapshot is the node for one value of a snapshot.
func (o *Output) snapshot(value selector) *node {
	return onFeed(o.Feed, o.indicatorNode(node{op: opSnapshot, selector: value, readsSnapshot: true}))
}

func (o *Output) indicatorNode(n node) *node {
	n.indicator = o.Indicator
	if n.op == opIndicator && n.column < len(o.Indicator.Fields) {
		n.sessionOnly = o.Indicator.Fields[n.column].SessionOnly
	}
	// For a type that reads nothing else, a source of close is the same as none.
	if o.source != nil && (!o.Indicator.OneSeries || o.source.op != opPrice || o.source.column != closeColumn) {
		n.operands = []*node{o.source}
	}
	return n.finish()
}

// onFeed evaluates a node on other bars.
func onFeed(feed Feed, n *node) *node {
	if feed == (Feed{}) {
		return n
	}
	return node{op: opFeed, feed: feed, operands: []*node{n}, isCondition: n.isCondition}.finish()
}
