package chart

import (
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
	zone shape = iota
	dashedLevel
	box // the last that goes behind the candles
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
	// below puts a level's label under it.
	below bool
}

// marksOf gives a snapshot's zones and levels, most important first. It is nil for one that has only readings.
func (p *picture) marksOf(output compute.Evaluated) []mark {
	t, marks := p.theme, []mark{}
	addLevel := func(from, to int64, price float64, label string, colour color.NRGBA, below bool) {
		marks = append(marks, mark{dashedLevel, from, to, price, price, label, colour, below})
	}
	priced := func(label string, price float64) string { return label + " " + p.price.format(price) }
	switch snapshot := output.Snapshot.(type) {
	case []indicators.OrderBlock:
		for _, block := range snapshot {
			m := mark{zone, block.Time, forever, block.Top, block.Bottom, "OB", t.side(block.Type == "bullish"), false}
			if block.MitigatedClose {
				m.label, m.colour = "broken", t.quiet
			}
			marks = append(marks, m)
		}
	case []indicators.FairValueGap:
		for _, gap := range snapshot {
			marks = append(marks, mark{
				zone, gap.Time, forever, gap.Top, gap.Bottom, "FVG", t.side(gap.Type == "bullish"), false,
			})
		}
	case []indicators.StructureBreak:
		for _, b := range snapshot {
			addLevel(b.Time, b.BrokenAt, b.Level, b.Event, t.side(b.Direction == "bullish"), b.Direction != "bullish")
		}
	case []indicators.TestedLevel:
		for _, l := range snapshot {
			addLevel(always, forever, l.Level, priced(l.Type, l.Level), t.side(l.Type == "support"),
				l.Type == "support")
		}
	case []indicators.SwingLevel:
		for _, l := range snapshot {
			addLevel(l.Time, forever, l.Level, priced("swing "+l.Type, l.Level), t.quiet, l.Type == "low")
		}
	case []indicators.LiquidityPool:
		colour, times := p.price.nextColour(), p.Bars.Time
		if output.FeedTimes != nil {
			times = output.FeedTimes
		}
		for _, pool := range slices.Backward(snapshot) {
			if pool.Swept == 0 {
				addLevel(pool.Time, forever, pool.Level, "liquidity", colour, pool.Liquidity < 0)
			} else {
				addLevel(pool.Time, times[pool.Swept], pool.Level, "swept", colour, pool.Liquidity < 0)
			}
		}
	case indicators.RecentRange, indicators.LevelsSummary:
		colour := p.price.nextColour()
		for _, m := range membersOf(output) {
			if m.Name != "atr" { // a distance, not a level
				addLevel(always, forever, m.value.Float(), priced(m.Doc.Label, m.value.Float()), colour, false)
			}
		}
	default:
		return nil
	}
	return marks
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
		value := reflect.Indirect(summary.FieldByNameFunc(func(name string) bool {
			return strings.EqualFold(name, field.Name)
		}))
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
