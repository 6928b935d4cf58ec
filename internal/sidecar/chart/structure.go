package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/compute"
)

// mostZones is how many of an output's zones are drawn; more would hide the candles.
const mostZones = 8

// Marks that have no start or end reach the pane's edges.
const (
	always  = math.MinInt64
	forever = math.MaxInt64
)

type shape int

const (
	profileRow shape = iota
	zone
	dashedLevel
	box // the last that goes behind the candles
	marker
	level
	trend
	note
)

// mark is something at a time and a price, or between two.
type mark struct {
	shape           shape
	from, to        int64 // Unix seconds
	price, endPrice float64
	label           string
	colour          color.NRGBA
	// below puts a level's label, or a marker, under its price.
	below bool
	size  float64 // of a profileRow, as a share of the largest
}

var markShapes = map[indicators.Style]shape{
	indicators.Level: dashedLevel, indicators.Zone: zone, indicators.Markers: marker, indicators.Profile: profileRow,
}

// marksOf gives a snapshot's zones and levels, in its own order. It is nil for one that has only readings.
func (p *picture) marksOf(output compute.Evaluated) []mark {
	declared := output.Drawing().Marks
	if declared == nil {
		return nil
	}
	items := []reflect.Value{reflect.ValueOf(output.Snapshot)}
	if list := items[0]; list.Kind() == reflect.Slice {
		items = nil
		for _, item := range list.Seq2() {
			items = append(items, item)
		}
	}
	times := p.Bars.Time
	if output.FeedTimes != nil {
		times = output.FeedTimes
	}
	marks, largest := []mark{}, math.SmallestNonzeroFloat64
	var colour color.NRGBA
	for _, d := range declared {
		if d.Side == "" || d.Ink != "" {
			colour = p.price.colourOf(d.Ink, colour)
		}
		for _, item := range items {
			if fieldOf(item, d.Price).IsValid() {
				m := p.markOf(d, item, colour, times)
				marks, largest = append(marks, m), max(largest, m.size)
			}
		}
	}
	for i := range marks {
		marks[i].size /= largest
	}
	return marks
}

// markOf reads one item. times are those of the bars that it was computed on.
func (p *picture) markOf(d indicators.Mark, item reflect.Value, colour color.NRGBA, times []int64) mark {
	m := mark{shape: markShapes[d.Style], from: always, to: forever, label: d.Label, colour: colour}
	m.price, m.endPrice = fieldOf(item, d.Price).Float(), fieldOf(item, cmp.Or(d.EndPrice, d.Price)).Float()
	if d.From != "" {
		m.from = fieldOf(item, d.From).Int()
	}
	if d.To != "" || m.shape == marker {
		m.to = fieldOf(item, cmp.Or(d.To, d.From)).Int()
	}
	if d.Size != "" {
		m.size = fieldOf(item, d.Size).Float()
	}
	if d.Name != "" {
		m.label = strings.TrimSpace(m.label + " " + fieldOf(item, d.Name).String())
	}
	if d.ShowsPrice {
		m.label += " " + p.price.format(m.price)
	}
	if d.Side != "" {
		side := fieldOf(item, d.Side).String()
		isBullish := slices.Contains([]string{"bullish", "support", "low"}, side)
		m.below = isBullish != (d.To != "") // a level that ends was broken, so the prices lie on its other side
		if side == "neutral" {
			m.colour = p.theme.quiet
		} else if d.Ink == "" {
			m.colour = p.theme.side(isBullish)
		}
	}
	if ended := fieldOf(item, d.Ended); ended.IsValid() && !ended.IsZero() {
		m.label, m.colour = d.EndedLabel, p.theme.quiet
		if ended.CanInt() {
			m.to = times[ended.Int()]
		}
	}
	return m
}

// fieldOf is a member of a snapshot or of one of its items. It is not valid if that is absent.
func fieldOf(item reflect.Value, name string) reflect.Value {
	if item.Kind() != reflect.Struct {
		return reflect.Value{}
	}
	return reflect.Indirect(item.FieldByNameFunc(func(own string) bool { return strings.EqualFold(own, name) }))
}

// addCompanion draws the marks of the type that goes with an output, if that is on the prices shown.
func (p *picture) addCompanion(output compute.Evaluated) {
	companion, ok := output.Companion()
	if !ok || output.Symbol != "" || output.Source != "" || output.Timeframe.Nominal() > 0 {
		return
	}
	frame := indicators.NewFrame(p.Bars)
	defer frame.Release()
	p.marks = append(p.marks, p.marksOf(compute.Evaluated{Indicator: companion, Result: companion.Compute(frame)})...)
}

// addSnapshot draws what is in view of an output that holds at the last bar, and says how much that is.
func (p *picture) addSnapshot(output compute.Evaluated) {
	entry := phrase{{titleOf(output), p.theme.text}}
	ofOtherValues := output.Symbol != "" || output.Source != ""
	if ofOtherValues && output.Shape == indicators.List {
		entry = append(entry, word{"not drawn, as it is not on these prices", p.theme.warning})
	} else if marks := p.marksOf(output); marks == nil || ofOtherValues {
		for _, m := range membersOf(output) {
			entry = append(entry, word{p.describe(output.Type, m), p.theme.quiet})
		}
	} else {
		total := len(marks)
		marks = slices.DeleteFunc(marks, p.outOfView)
		if len(marks) > mostZones && marks[0].shape == zone {
			marks = marks[:mostZones]
		}
		count := fmt.Sprintf("%d of %d shown", len(marks), total)
		if total == 0 {
			count = "none"
		}
		p.marks, entry = append(p.marks, marks...), append(entry, word{count, p.theme.quiet})
	}
	p.price.legend = append(p.price.legend, entry)
}

// member is a part of a summary that has a value.
type member struct {
	indicators.Field
	value reflect.Value
}

func membersOf(output compute.Evaluated) (members []member) {
	summary := reflect.ValueOf(output.Snapshot)
	if summary.Kind() != reflect.Struct {
		return []member{{value: summary}}
	}
	for _, field := range output.Fields {
		value := fieldOf(summary, field.Name)
		if value.IsValid() && !value.Equal(reflect.ValueOf("")) {
			members = append(members, member{field, value})
		}
	}
	return members
}

func (p *picture) describe(outputType string, m member) string {
	switch {
	case outputType == "price":
		return p.price.format(m.value.Float())
	case outputType == "position": // it is the close that is above the line
		return fmt.Sprint(m.value, " ", m.Doc.Label)
	case m.value.CanFloat():
		return m.Doc.Label + " " + reading(m.value.Float(), m.value.Float())
	}
	return fmt.Sprint(m.Doc.Label, " ", m.value)
}
