package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/axis"
)

// slots is how many steps a line has across a chart, however many bars there are.
const slots = 700

// chart is laid out in percent of its box, so that it stretches to any width
// while its text keeps its size. Bars are evenly spaced: closed markets leave no gap.
type chart struct {
	Label  string
	Lines  []line
	Levels []tick
	// Across are the marks along the bottom.
	Across  []tick
	Marks   []mark
	Dots    []dot
	Columns []column
	// HeldOutFrom is where the bars that a sweep did not see begin, or 0.
	HeldOutFrom percent

	bars      int
	low, high float64
}

type line struct{ Class, Path string }

type tick struct {
	At    percent
	Label string
}

// mark is a trade, from its entry to its exit.
type mark struct {
	X1, Y1, X2, Y2   percent
	Short, Won, Open bool
	Title            string
}

type percent float64

func (p percent) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

// Rest is what lies beyond p.
func (p percent) Rest() percent { return 100 - p }

// newChart makes axes that hold every value of the columns, at some times.
func newChart(label string, times []int64, unit string, columns ...[]float64) *chart {
	c := newPlot(label, unit, columns...)
	c.bars = len(times)
	c.addDates(times)
	return c
}

// newPlot makes a vertical axis that holds every value of the columns.
func newPlot(label, unit string, columns ...[]float64) *chart {
	c := &chart{Label: label, low: math.Inf(1), high: math.Inf(-1)}
	for _, column := range columns {
		for _, value := range column {
			c.low, c.high = min(c.low, value), max(c.high, value)
		}
	}
	margin := max((c.high-c.low)*0.05, math.Abs(c.high)*1e-5)
	if margin == 0 {
		margin = 1
	}
	c.low, c.high = c.low-margin, c.high+margin
	c.Levels = roundTicks(c.low, c.high, 6, unit, c.y)
	return c
}

// roundTicks marks about that many round numbers in a range.
func roundTicks(low, high, about float64, unit string, place func(float64) percent) (ticks []tick) {
	step := axis.RoundStep((high - low) / about)
	decimals := max(0, -int(math.Floor(math.Log10(step))))
	for n := math.Ceil(low / step); n*step <= high && len(ticks) < 10; n++ {
		ticks = append(ticks, tick{place(n * step), grouped(n*step, decimals) + unit})
	}
	return ticks
}

// addDates marks round dates, as few as fit a phone.
func (c *chart) addDates(times []int64) {
	const mostDates, leastGap, edge = 5, 17, 3
	first, last := times[0], times[len(times)-1]
	step := axis.DateSteps[len(axis.DateSteps)-1]
	if i := slices.IndexFunc(axis.DateSteps, func(s api.Timeframe) bool {
		return s.Nominal()*mostDates >= last-first
	}); i >= 0 {
		step = axis.DateSteps[i]
	}
	previous := percent(edge - leastGap)
	for at := step.Add(step.Start(first-1), 1); at <= last; at = step.Add(at, 1) {
		i, _ := slices.BinarySearch(times, at)
		layout := "15:04"
		switch {
		case step.Months >= 12:
			layout = "2006"
		case step.Months > 0:
			layout = "Jan 2006"
		case !step.Intraday() || at%api.Day == 0 || times[i]-at >= api.Hour:
			layout = "2 Jan"
		}
		if x := c.x(i); x-previous >= leastGap {
			c.Across, previous = append(c.Across, tick{x, time.Unix(times[i], 0).UTC().Format(layout)}), x
		}
	}
}

func (c *chart) x(bar int) percent { return percent(100 * float64(bar) / float64(max(1, c.bars-1))) }

func (c *chart) y(value float64) percent { return percent(100 * (c.high - value) / (c.high - c.low)) }

// path keeps each slot's lowest and highest value, so that no peak or trough is lost.
func (c *chart) path(values []float64) string {
	var path strings.Builder
	drawn := -1
	draw := func(i int) {
		if i > drawn {
			fmt.Fprintf(&path, "%.0f,%.0f ", 100*c.x(i), 10*c.y(values[i]))
			drawn = i
		}
	}
	draw(0)
	for slot := range slots {
		from, to := slot*len(values)/slots, (slot+1)*len(values)/slots
		if part := values[from:to]; len(part) > 0 {
			lowest, highest := slices.Index(part, slices.Min(part)), slices.Index(part, slices.Max(part))
			draw(from + min(lowest, highest))
			draw(from + max(lowest, highest))
		}
	}
	draw(len(values) - 1)
	return "M" + path.String()
}

func (c *chart) addLine(class string, values []float64) {
	c.Lines = append(c.Lines, line{class, c.path(values)})
}

// addArea fills between the values and zero.
func (c *chart) addArea(class string, values []float64) {
	c.Lines = append(c.Lines, line{class, fmt.Sprintf("%sV%.0fH0Z", c.path(values), 10*c.y(0))})
}

// grouped writes 1,234.50, with a true minus sign, and none on a figure that rounds to zero.
func grouped(value float64, decimals int) string {
	digits := strconv.FormatFloat(math.Abs(value), 'f', decimals, 64)
	whole, _, _ := strings.Cut(digits, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if value < 0 && strings.Trim(digits, "0.") != "" {
		return "−" + digits
	}
	return digits
}
