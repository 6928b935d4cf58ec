package chart

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/compute"
)

type style int

const (
	asLine style = iota
	asSteps
	asDots
	asHistogram
	asVolume
)

// plot is one value a bar. NaN leaves a gap.
type plot struct {
	label  string
	values []float64
	style  style
	colour color.NRGBA
}

// band shades between two plots.
type band struct {
	first, second []float64
	over, under   color.NRGBA // where first is the higher, and the lower
}

// hasOwnPane reports whether a type's values are not on the price's scale.
func hasOwnPane(definition *indicators.Definition) bool {
	switch definition.Type {
	case "atr", "macd", "mom", "retracements": // the first three are distances between prices
		return true
	}
	return (definition.Shape == indicators.Series || definition.Shape == indicators.Group) &&
		definition.Doc.Unit != "price"
}

// needsOwnPane is hasOwnPane for an output that may be computed on other values than the prices shown.
// One with a source goes with the prices if it stays between half their lowest and twice their highest.
func (p *picture) needsOwnPane(output compute.Evaluated) bool {
	switch {
	case output.Columns == nil:
		return false
	case output.Symbol != "" || output.Definition != indicators.Unchanged.Definition && hasOwnPane(output.Definition):
		return true
	case output.Source == "":
		return false
	}
	lowest, highest := slices.Min(p.shown.Low), slices.Max(p.shown.High)
	return slices.ContainsFunc(output.Columns[0], func(v float64) bool { return v < lowest/2 || v > 2*highest })
}

// guides are the values that traders read an oscillator against.
var guides = map[string][]float64{
	"rsi": {30, 70}, "uo": {30, 70}, "stoch": {20, 80}, "stochrsi": {20, 80}, "mfi": {20, 80},
	"willr": {-80, -20}, "cci": {-100, 100}, "adx": {25}, "vortex": {1},
}

// titleOf is an output's label and parameters, such as MACD 12 26 9.
func titleOf(output compute.Evaluated) string {
	words := []string{output.Doc.Label}
	for i, value := range output.Values() {
		if text := value.String(); text != "" && text != "0" && output.Params[i].Kind != indicators.Choice {
			words = append(words, text)
		}
	}
	if output.Definition == indicators.Unchanged.Definition {
		words = []string{api.Excerpt(cmp.Or(output.Source, "close"))}
	} else if output.Source != "" {
		words = append(words, "of", api.Excerpt(output.Source))
	}
	if output.Symbol != "" {
		words = append(words, output.Symbol)
	}
	if output.Timeframe.Nominal() > 0 {
		words = append(words, output.Timeframe.String())
	}
	return strings.Join(words, " ")
}

// where keeps the values of the bars at which flags is wanted.
func where(values, flags []float64, wanted float64) []float64 {
	kept := slices.Clone(values)
	for i, flag := range flags {
		if flag != wanted {
			kept[i] = math.NaN()
		}
	}
	return kept
}

// addSeries draws an output that has columns on the pane, and names it in the legend.
func (p *pane) addSeries(output compute.Evaluated) {
	column := func(name string) []float64 {
		return output.Columns[slices.IndexFunc(output.Fields, func(f indicators.Field) bool { return f.Name == name })]
	}
	t, first := p.theme, len(p.plots)
	add := func(label string, values []float64, style style, colour color.NRGBA) {
		p.plots = append(p.plots, plot{label, values, style, colour})
	}
	switch output.Type {
	case "supertrend", "chandelierExit":
		add("long", where(column("long"), column("direction"), 1), asLine, t.up)
		add("short", where(column("short"), column("direction"), -1), asLine, t.down)
	case "psar":
		colour := p.nextColour()
		add("long", column("long"), asDots, colour)
		add("short", column("short"), asDots, colour)
	case "bbands", "kc", "donchian":
		colour := p.nextColour()
		for _, name := range []string{"upper", "middle", "lower"} {
			add(name, column(name), asLine, colour)
		}
		p.bands = append(p.bands, band{column("upper"), column("lower"), faded(colour, 7), faded(colour, 7)})
	case "ichimoku":
		add("Tenkan", column("tenkan"), asLine, p.nextColour())
		add("Kijun", column("kijun"), asLine, p.nextColour())
		add("Span A", column("spanA"), asLine, t.up)
		add("Span B", column("spanB"), asLine, t.down)
		add("Chikou", column("chikou"), asLine, t.quiet)
		p.bands = append(p.bands, band{column("spanA"), column("spanB"), faded(t.up, 12), faded(t.down, 12)})
	case "macd":
		add("", column("macd"), asLine, p.nextColour())
		add("signal", column("signal"), asLine, p.nextColour())
		add("hist", column("hist"), asHistogram, t.quiet)
	case "adx":
		add("", column("adx"), asLine, p.nextColour())
		add("+DI", column("diPlus"), asLine, t.up)
		add("−DI", column("diMinus"), asLine, t.down)
	case "squeeze":
		add("", column("value"), asHistogram, t.quiet)
		add("on", where(make([]float64, len(column("on"))), column("on"), 1), asDots, t.warning)
	case "sessions":
		colour, high, low := p.nextColour(), where(column("High"), column("Active"), 1),
			where(column("Low"), column("Active"), 1)
		add("high", high, asSteps, colour)
		add("low", low, asSteps, colour)
		p.bands = append(p.bands, band{high, low, faded(colour, 10), faded(colour, 10)})
	case "previousHighLow":
		colour := p.nextColour()
		add("high", column("PreviousHigh"), asSteps, colour)
		add("low", column("PreviousLow"), asSteps, colour)
	case "retracements":
		add("current %", column("CurrentRetracement%"), asLine, p.nextColour())
		add("deepest %", column("DeepestRetracement%"), asLine, p.nextColour())
	default:
		for i, values := range output.Columns {
			label := ""
			if output.Fields != nil {
				label = strings.TrimSpace(strings.TrimPrefix(output.Fields[i].Doc.Label, output.Doc.Label))
			}
			add(label, values, asLine, p.nextColour())
		}
	}
	for _, plot := range p.plots[first:] {
		p.values.include(plot.values...)
	}
	p.guides = append(p.guides, guides[output.Type]...)
	p.values.include(p.guides...)
	p.addLegend(titleOf(output), p.plots[first:])
}

// addLegend names plots, with the values that they have at the last bar.
func (p *pane) addLegend(title string, plots []plot) {
	entry := phrase{{title, p.theme.text}}
	for _, plot := range plots {
		if last := plot.values[len(plot.values)-1]; finite(last) {
			text := strings.TrimSpace(plot.label + " " + p.format(last))
			if plot.label == "on" {
				text = plot.label
			}
			entry = append(entry, word{text, plot.colour})
		}
	}
	if len(entry) == 1 {
		entry = append(entry, word{"n/a", plots[0].colour})
	}
	p.legend = append(p.legend, entry)
}
