package indicators

import (
	"errors"
	"slices"
)

// ErrUnknownType is returned by New for a type that is not registered.
var ErrUnknownType = errors.New("unknown indicator type")

// Indicator is a type with checked parameters.
type Indicator struct {
	*Definition
	args Args
}

// Unchanged is the type series, which gives the close as it is. It is of use only with a source, a symbol or a
// timeframe, which posted bars cannot have, so it is not among the Types.
var Unchanged = Indicator{Definition: &Definition{
	Type: "series", Category: Trend, OneSeries: true,
	Doc: Doc{
		"Series", "Series", "Its source, unchanged: any number in the rule language, by default the close.",
		"Gives a name to an expression, or to a price of another symbol or timeframe.", "that of its source",
	},
	minBars: sumOfWindows(1), warmUp: barsBack(sumOfWindows(0)),
	compute: func(f *Frame, _ Args) Result { return seriesResult(f.Close) },
}}

// New checks args against the named type. Any error but ErrUnknownType
// describes a parameter in words fit to show.
func New(typeName string, args ...Arg) (Indicator, error) {
	definition, ok := Lookup(typeName)
	if !ok {
		return Indicator{}, ErrUnknownType
	}
	bound, err := definition.bind(args)
	return Indicator{definition, bound}, err
}

// MinBars is the count below which a request is refused. structureMin is the
// operator's minimum for structure and summary types.
func (in Indicator) MinBars(structureMin int) int {
	if in.minBars == nil {
		return structureMin
	}
	return in.minBars(in.args)
}

// WarmUp is how many earlier bars of barSeconds each a value needs in order
// not to depend on where the data began. No count is enough for WholeHistory,
// where it is 0.
func (in Indicator) WarmUp(barSeconds int64) int {
	if in.Memory == WholeHistory {
		return 0
	}
	return in.warmUp(in.args, barSeconds)
}

// FollowsCalendar reports whether the indicator reaches back over a span of time, and not over a count of bars.
func (in Indicator) FollowsCalendar() bool { return in.WarmUp(1) != in.WarmUp(oneDay) }

// Anchor is the time, in Unix seconds, from which the indicator needs every bar, if it has one.
func (in Indicator) Anchor() (unix int64, ok bool) {
	if in.Definition == nil || in.anchor == nil {
		return 0, false
	}
	return in.anchor(in.args)
}

// LongestWindow is the largest Window parameter, or 0.
func (in Indicator) LongestWindow() int {
	longest := 0
	for i, param := range in.Params {
		if param.Kind == Window {
			longest = max(longest, int(in.args.values[i].Number))
		}
	}
	return longest
}

// StepsPerBar is the work per bar: 1, or the window where the formula has to
// visit all of it.
func (in Indicator) StepsPerBar() int {
	if in.stepsPerBar == nil {
		return 1
	}
	return in.stepsPerBar(in.args)
}

// Values are the parameters in force, in the order of Params.
func (in Indicator) Values() []Value { return slices.Clone(in.args.values) }

// Equal reports whether both give the same result on any bars.
func (in Indicator) Equal(other Indicator) bool {
	return in.Definition == other.Definition && slices.Equal(in.args.values, other.args.values)
}

// Compute evaluates the indicator. It works on one bar or more, whatever
// MinBars says; values that are not yet defined are NaN.
func (in Indicator) Compute(frame *Frame) Result {
	return in.compute(frame, in.args)
}
