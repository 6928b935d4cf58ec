package kernels

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/bench"
)

const (
	fewBars, manyBars       = 100_000, 1_000_000
	shortWindow, longWindow = 14, 1000
	// A million bars overflow the caches, which this allows for. Work that is
	// quadratic would give 10, and work in step with the window 70.
	growthLimit = 2.5
)

// visitsWholeWindow says why a type's cost must grow with its window.
var visitsWholeWindow = map[string]string{
	"avgdev":         "as cci",
	"mavp":           "its length changes at every bar",
	"relativeVolume": "each earlier day is matched by its time of day",
	"volumeProfile":  "its rows move at every bar",
	"alma":           "a bell curve's weights have no recurrence",
	"cci":            "each deviation is measured from a mean that moves at every bar",
}

// shapes are walks, and prices that defeat searches which count on a level being seen again.
var shapes = map[string]func() indicators.Bars{
	"random walk":        func() indicators.Bars { return coin.bars(0, manyBars) },
	"trending walk":      func() indicators.Bars { return share.bars(2, manyBars) },
	"walk with ties":     func() indicators.Bars { return currency.bars(1, manyBars) },
	"steady trend":       traced(func(i float64) float64 { return i / 100 }),
	"flat":               traced(func(float64) float64 { return 0 }),
	"standstill":         traced(func(i float64) float64 { return tooth(min(math.Mod(i, fewBars), 5000)) }),
	"sawtooth":           traced(tooth),
	"rising sawtooth":    traced(func(i float64) float64 { return tooth(i) + i/10 }),
	"narrowing sawtooth": traced(func(i float64) float64 { return (tooth(i) - 20) * (1 - i/manyBars) }),
}

// tooth rises from 0 to 40 in as many bars, and falls back in 20.
func tooth(i float64) float64 {
	phase := math.Mod(i, 60)
	return min(phase, 2*(60-phase))
}

// traced makes bars whose close follows a path, and which open at the last close.
func traced(path func(bar float64) float64) func() indicators.Bars {
	return func() indicators.Bars {
		const level = 1000
		bars, open := indicators.MakeBars(manyBars), level+path(0)
		for i := range manyBars {
			price := level + path(float64(i))
			bars.Append(indicators.Bar{
				Time: int64(i) * 60, Open: open, High: max(open, price), Low: min(open, price), Close: price, Volume: 1,
			})
			open = price
		}
		return bars
	}
}

// growth is the CPU time for the same million bars before and after a change.
type growth struct {
	name, shape   string
	before, after time.Duration
}

func (g growth) ratio() float64 { return float64(g.after) / float64(g.before) }

// steepest keeps the steepest growth of each type.
type steepest map[string]growth

func (s steepest) offer(g growth) {
	if held, ok := s[g.name]; !ok || g.ratio() > held.ratio() {
		s[g.name] = g
	}
}

func (s steepest) sorted() []growth {
	return slices.SortedFunc(maps.Values(s), func(a, b growth) int { return cmp.Compare(b.ratio(), a.ratio()) })
}

// cost is the least CPU time for the bars in parts of fewBars, and as a whole.
type cost struct{ parts, whole time.Duration }

func costOf(in indicators.Indicator, bars indicators.Bars, rounds int) cost {
	timed := func(size int) time.Duration {
		start := bench.CPUTime(0)
		for from := 0; from < bars.Len(); from += size {
			compute(in, bars.Slice(from, from+size))
		}
		return bench.CPUTime(0) - start
	}
	least := cost{math.MaxInt64, math.MaxInt64}
	for range rounds {
		least = cost{min(least.parts, timed(fewBars)), min(least.whole, timed(manyBars))}
	}
	return least
}

// BenchmarkTableGrowth repeats by itself: run it with -benchtime 1x.
func BenchmarkTableGrowth(b *testing.B) {
	seed = bench.FreshSeed(b)
	const rounds, shown = 3, 3
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	inBars, inWindow, excused := steepest{}, steepest{}, steepest{}
	for shape, generate := range shapes {
		bars := generate()
		for _, name := range indicators.Types() {
			short := costOf(withWindows(b, name, shortWindow), bars, rounds)
			inBars.offer(growth{name, shape, short.parts, short.whole})
			in := withWindows(b, name, longWindow)
			if in.LongestWindow() == 0 {
				continue
			}
			list, repeats := inWindow, rounds
			if visitsWholeWindow[name] != "" {
				list, repeats = excused, 1
			}
			long := costOf(in, bars, repeats)
			inBars.offer(growth{name, shape, long.parts, long.whole})
			list.offer(growth{name, shape, short.whole, long.whole})
		}
	}
	table := bench.NewTable(b, "growth", "Change", "Type", "Worst on", "ns a bar before", "After", "Ratio")
	report := func(change string, g growth, note string) {
		perBar := func(d time.Duration) string { return bench.Number(float64(d) / manyBars) }
		table.Row(change, "`"+g.name+"`"+note, g.shape, perBar(g.before), perBar(g.after),
			bench.Ratio(g.after, g.before))
	}
	judge := func(change string, list steepest) {
		for i, g := range list.sorted() {
			if i < shown {
				report(fmt.Sprintf("%s (%d types)", change, len(list)), g, "")
			}
			if g.ratio() > growthLimit {
				b.Errorf("%s: %s on %s costs %.2f times as much a bar; the limit is %v",
					change, g.name, g.shape, g.ratio(), growthLimit)
			}
		}
	}
	const longer = "Window of 14 to 1,000"
	judge("100,000 to 1,000,000 bars", inBars)
	judge(longer, inWindow)
	for _, g := range excused.sorted() {
		report(longer, g, ": "+visitsWholeWindow[g.name])
	}
}

// The limit on a request's work counts on StepsPerBar to name the same types.
func TestOnlyTheExcusedTypesVisitTheirWindow(t *testing.T) {
	for _, name := range indicators.Types() {
		if visits := withWindows(t, name, longWindow).StepsPerBar() > 1; visits != (visitsWholeWindow[name] != "") {
			t.Errorf("%s: visits its window: %v; reason: %q", name, visits, visitsWholeWindow[name])
		}
	}
}
