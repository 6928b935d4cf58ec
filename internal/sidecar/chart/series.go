package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/compute"
)

// asVolume is the style of the volume's columns, which have their candles' colours.
const asVolume indicators.Style = "volume"

// plot is one value a bar. NaN leaves a gap.
type plot struct {
	label   string
	values  []float64
	style   indicators.Style
	colour  color.NRGBA
	candles indicators.Bars // for the style Candles
}

// band shades between two plots.
type band struct {
	first, second []float64
	over, under   color.NRGBA // where first is the higher, and the lower
}

// hasOwnPane reports whether a type's values are not on the price's scale.
func hasOwnPane(definition *indicators.Definition) bool {
	return definition.Drawing().Place == indicators.Pane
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

// colourOf gives out an ink's colour. before is that of the plot or mark before.
func (p *pane) colourOf(ink indicators.Ink, before color.NRGBA) color.NRGBA {
	colour, ok := map[indicators.Ink]color.NRGBA{
		indicators.SameInk: before, indicators.UpInk: p.theme.up, indicators.DownInk: p.theme.down,
		indicators.QuietInk: p.theme.quiet, indicators.WarningInk: p.theme.warning,
	}[ink]
	if !ok {
		return p.nextColour()
	}
	return colour
}

// addSeries draws an output that has columns on the pane, and names it in the legend.
func (p *pane) addSeries(output compute.Evaluated) {
	column := func(name string) []float64 {
		place := slices.IndexFunc(output.Fields, func(f indicators.Field) bool { return f.Name == name })
		return output.Columns[max(place, 0)]
	}
	drawing, first, byField := output.Drawing(), len(p.plots), map[string]plot{}
	var colour color.NRGBA
	for _, declared := range drawing.Plots {
		colour = p.colourOf(declared.Ink, colour)
		added := plot{label: declared.Label, values: column(declared.Field), style: declared.Style, colour: colour}
		if declared.When != "" {
			added.values = where(added.values, column(declared.When), float64(declared.Is))
		}
		switch declared.Style {
		case indicators.Markers:
			p.addMarkers(output, declared.Ink, added.values)
			return
		case indicators.Flags:
			added.values = where(make([]float64, len(added.values)), added.values, 1)
		case indicators.Level:
			added.values = added.values[len(added.values)-1:]
			p.addLevel(added)
		case indicators.Candles:
			added.candles = indicators.Bars{
				Time: p.shown.Time, Open: column("open"), High: column("high"), Low: column("low"), Close: added.values,
			}
			p.values.include(slices.Concat(added.candles.High, added.candles.Low)...)
		}
		p.plots, byField[declared.Field] = append(p.plots, added), added
		p.values.include(added.values...)
	}
	for _, declared := range drawing.Bands {
		const opacity = 9 // per cent
		a, b := byField[declared.First], byField[declared.Second]
		p.bands = append(p.bands, band{a.values, b.values, faded(a.colour, opacity), faded(b.colour, opacity)})
	}
	p.guides = append(p.guides, drawing.Guides...)
	p.values.include(p.guides...)
	p.addLegend(titleOf(output), p.plots[first:])
}

// addLevel names a level that lies on the prices.
func (p *pane) addLevel(level plot) {
	if price := level.values[0]; p == p.price && finite(price) {
		p.marks = append(p.marks, mark{
			shape: dashedLevel, from: always, to: forever, price: price, endPrice: price, label: level.label,
			colour: level.colour,
		})
	}
}

// addMarkers points at each bar that has a signal, and counts them in the legend.
func (p *pane) addMarkers(output compute.Evaluated, ink indicators.Ink, signals []float64) {
	count := 0
	for i, signal := range signals {
		if signal == 0 || !finite(signal) {
			continue
		}
		m := mark{
			shape: marker, from: p.shown.Time[i], to: p.shown.Time[i], price: p.shown.High[i], colour: p.theme.down,
		}
		switch {
		case ink != "":
			m.colour = p.colourOf(ink, m.colour)
		case signal > 0:
			m.price, m.colour, m.below = p.shown.Low[i], p.theme.up, true
		}
		m.endPrice, m.label = m.price, output.Doc.Label
		p.marks, count = append(p.marks, m), count+1
	}
	p.legend = append(p.legend, phrase{{titleOf(output), p.theme.text}, {fmt.Sprint(count, " found"), p.theme.quiet}})
}

// addLegend names plots, with the values that they have at the last bar.
func (p *pane) addLegend(title string, plots []plot) {
	entry := phrase{{title, p.theme.text}}
	for _, plot := range plots {
		if last := plot.values[len(plot.values)-1]; finite(last) {
			text := strings.TrimSpace(plot.label + " " + p.format(last))
			if plot.style == indicators.Flags {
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
