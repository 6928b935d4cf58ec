package rules

import (
	"context"
	"maps"
	"math"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// Series is a number for each of the newest bars. The bars before them have no
// value, nor has one that holds NaN.
type Series struct {
	from   int
	values []float64
}

// At is the value at a bar, or NaN.
func (s Series) At(bar int) float64 {
	if bar < s.from {
		return math.NaN()
	}
	return s.values[bar-s.from]
}

// since drops the values before a bar that is not before s.from.
func (s Series) since(bar int) []float64 { return s.values[bar-s.from:] }

type columnKey struct {
	output string
	column int
}

// Needs is a set of indicator columns.
type Needs map[columnKey]*Output

// Add puts in the columns that the rules read.
func (n Needs) Add(outputs Outputs, rules ...*Rule) {
	for _, rule := range rules {
		for _, in := range rule.inputs {
			if in.output >= 0 {
				n[columnKey{outputs[in.output].key, in.column}] = &outputs[in.output]
			}
		}
	}
}

// Table holds bars, and indicator columns over them. Between calls to Load, any
// number of Evaluators may read it at once.
type Table struct {
	bars    indicators.Bars
	columns map[columnKey]Series
}

// NewTable returns a table over at least one bar.
func NewTable(bars indicators.Bars) *Table { return &Table{bars, map[columnKey]Series{}} }

// Load leaves the table with just these columns, computing on all cores those that it lacks.
func (t *Table) Load(ctx context.Context, needs Needs) error {
	maps.DeleteFunc(t.columns, func(key columnKey, _ Series) bool { return needs[key] == nil })
	missing := map[string][]columnKey{}
	for key, output := range needs {
		if steps := int64(t.bars.Len()) * int64(min(output.Indicator.StepsPerBar(), t.bars.Len())); steps >
			api.MaxWindowSteps {
			return api.Errorf(api.TooLarge,
				"too much work: an indicator visits its whole window at each bar, "+
					"and bars × window is above the limit of %d; "+
					"use a shorter window or fewer bars", api.MaxWindowSteps).At("indicators")
		}
		if _, held := t.columns[key]; !held {
			missing[key.output] = append(missing[key.output], key)
		}
	}
	var group errgroup.Group
	var storing sync.Mutex
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, keys := range missing {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			frame, output := indicators.NewFrameWithoutPlaceholders(t.bars), needs[keys[0]]
			defer frame.Release()
			result, from := output.Indicator.Compute(frame), min(output.minBars()-1, t.bars.Len())
			for _, key := range keys {
				column := Series{from, slices.Clone(result.Columns[key.column][from:])}
				storing.Lock()
				t.columns[key] = column
				storing.Unlock()
			}
			return nil
		})
	}
	return group.Wait()
}

func (t *Table) read(outputs Outputs, in input) Series {
	if in.output < 0 {
		return Series{0, [...][]float64{t.bars.Open, t.bars.High, t.bars.Low, t.bars.Close, t.bars.Volume}[in.column]}
	}
	return t.columns[columnKey{outputs[in.output].key, in.column}]
}
