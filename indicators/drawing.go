package indicators

import (
	"slices"
	"strings"
)

// Drawing says how a type is drawn. Charts read it, and know no type by name.
type Drawing struct {
	Place  Place     `json:"place" jsonschema:"overlay: on the prices. pane: below them. legend: as text."`
	Plots  []Plot    `json:"plots,omitempty"`
	Bands  []Band    `json:"bands,omitempty"`
	Guides []float64 `json:"guides,omitempty" jsonschema:"The values that it is read against."`
	Marks  []Mark    `json:"marks,omitempty"`
	With   string    `json:"with,omitempty" jsonschema:"Another type whose marks go with it, given the same parameters."`
}

// Place is the part of a chart that a type goes in.
type Place string

// The places.
const (
	Overlay Place = "overlay"
	Pane    Place = "pane"
	Legend  Place = "legend"
)

// Style is the form of a Plot or a Mark.
type Style string

// The styles.
const (
	Line      Style = "line"
	Steps     Style = "steps" // a level at each bar, not joined to the next
	Dots      Style = "dots"
	Histogram Style = "histogram"
	Flags     Style = "flags"   // a dot on the zero line wherever the value is not 0
	Markers   Style = "markers" // a sign under the bar for a value above 0, and over it for one below 0
	Candles   Style = "candles" // of the fields open, high, low and close
	Level     Style = "level"   // a horizontal line; a Plot's is at its last value
	Zone      Style = "zone"    // a Mark between two prices
	Profile   Style = "profile" // a Mark between two prices, as long as its size
)

// Ink chooses a colour. The zero Ink is the next of the chart's own colours.
type Ink string

// The inks.
const (
	SameInk    Ink = "same" // that of the plot or mark before
	UpInk      Ink = "up"
	DownInk    Ink = "down"
	QuietInk   Ink = "quiet"
	WarningInk Ink = "warning"
)

// Plot draws one series.
type Plot struct {
	Field string `json:"field,omitempty" jsonschema:"Absent if the type has one series."`
	Label string `json:"label,omitempty"`
	Style Style  `json:"style" jsonschema:"line, steps, dots, histogram, flags, markers, candles or level."`
	Ink   Ink    `json:"ink,omitempty" jsonschema:"up, down, quiet, warning, or the same as the one before."`
	When  string `json:"when,omitempty" jsonschema:"Only bars at which this field equals is are drawn."`
	Is    int    `json:"is,omitempty"`
}

// Band shades between two plots, which it names by their fields. It has the colour of the higher one.
type Band struct {
	First  string `json:"first"`
	Second string `json:"second"`
}

// Mark draws a snapshot, or each item of a list. Most of its members name fields of that item.
type Mark struct {
	Style      Style  `json:"style" jsonschema:"level, zone, markers or profile."`
	Ink        Ink    `json:"ink,omitempty"`
	Price      string `json:"price" jsonschema:"This and the rest name fields, apart from label, showsPrice and endedLabel."`
	EndPrice   string `json:"endPrice,omitempty"`
	From       string `json:"from,omitempty"`
	To         string `json:"to,omitempty"`
	Size       string `json:"size,omitempty"`
	Side       string `json:"side,omitempty" jsonschema:"Bullish if it holds bullish, support or low; bearish unless neutral."`
	Label      string `json:"label,omitempty"`
	Name       string `json:"name,omitempty" jsonschema:"Its text follows the label."`
	ShowsPrice bool   `json:"showsPrice,omitempty"`
	Ended      string `json:"ended,omitempty" jsonschema:"True, or a bar's index, once the item no longer holds."`
	EndedLabel string `json:"endedLabel,omitempty"`
}

// Companion is the indicator that is drawn with this one, if there is any.
func (in Indicator) Companion() (Indicator, bool) {
	definition, ok := Lookup(in.drawing.With)
	return Indicator{definition, in.args}, ok
}

// Drawing fills in what the declaration leaves out. By default each series is a line, which goes on the prices if
// its unit is the price, and a snapshot with no marks is text.
func (d *Definition) Drawing() Drawing {
	drawing := d.drawing
	hasColumns := d.Shape != Snapshot && d.Shape != List
	switch {
	case drawing.Place != "":
	case drawing.Marks != nil || hasColumns && d.Doc.Unit == inPrice:
		drawing.Place = Overlay
	case hasColumns:
		drawing.Place = Pane
	default:
		drawing.Place = Legend
	}
	if hasColumns {
		drawing.Plots = d.plots()
	}
	return drawing
}

// plots gives a label to every plot that shares a legend with another, so that no value goes unnamed.
func (d *Definition) plots() []Plot {
	plots := slices.Clone(d.drawing.Plots)
	switch {
	case plots != nil:
	case d.Shape == Series:
		plots = []Plot{{Style: Line}}
	default:
		for _, field := range d.Fields {
			label := strings.TrimSpace(strings.TrimPrefix(field.Doc.Label, d.Doc.Label))
			plots = append(plots, Plot{Field: field.Name, Label: label, Style: Line})
		}
	}
	for i, plot := range plots {
		place := slices.IndexFunc(d.Fields, func(field Field) bool { return field.Name == plot.Field })
		if len(plots) > 1 && plot.Label == "" && place >= 0 {
			plots[i].Label = d.Fields[place].Doc.Label
		}
	}
	return plots
}

// The drawings that several types share.
var (
	inPane      = Drawing{Place: Pane}
	asHistogram = Drawing{Place: Pane, Plots: []Plot{{Style: Histogram, Ink: QuietInk}}}
	asChannel   = Drawing{
		Plots: []Plot{
			{Field: "middle", Label: "middle", Style: Line},
			{Field: "upper", Label: "upper", Style: Line, Ink: SameInk},
			{Field: "lower", Label: "lower", Style: Line, Ink: SameInk},
		},
		Bands: []Band{{"upper", "lower"}},
	}
	asTrailingStop = Drawing{Plots: []Plot{
		{Field: "long", Label: "long", Style: Line, Ink: UpInk, When: "direction", Is: 1},
		{Field: "short", Label: "short", Style: Line, Ink: DownInk, When: "direction", Is: -1},
	}}
	asMACD = Drawing{Place: Pane, Plots: []Plot{
		{Field: "macd", Style: Line},
		{Field: "signal", Label: "signal", Style: Line},
		{Field: "hist", Label: "hist", Style: Histogram, Ink: QuietInk},
	}}
)

// withGuides draws lines in a pane, against the values that traders read them by.
func withGuides(guides ...float64) Drawing { return Drawing{Place: Pane, Guides: guides} }

// priceLevels draws fields of a snapshot as levels of one colour. Each field's name is followed by its label.
func priceLevels(fieldsAndLabels ...string) []Mark {
	marks := make([]Mark, len(fieldsAndLabels)/2)
	for i := range marks {
		marks[i] = Mark{
			Style: Level, Ink: SameInk, Price: fieldsAndLabels[2*i], Label: fieldsAndLabels[2*i+1], ShowsPrice: true,
		}
	}
	marks[0].Ink = ""
	return marks
}
