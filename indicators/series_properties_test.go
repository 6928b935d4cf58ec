package indicators

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// seriesExpectOracle compares every field with the oracle's.
func seriesExpectOracle(t *testing.T, label string, in Indicator, bars Bars) {
	t.Helper()
	got, want := seriesCompute(in, bars), oracleCompute(in, bars)
	if len(got) != len(want) {
		t.Fatalf("%s: %d fields, want %d", in.Type, len(got), len(want))
	}
	// The oracle's own rounding, which shows where the true value is near 0.
	noise := 1e-9
	if strings.HasPrefix(in.Doc.Unit, inPrice) {
		noise = 1e-13 * max(seriesLargest(bars.High), seriesLargest(bars.Low))
	}
	for field, line := range want {
		seriesExpect(t, label+" "+seriesLabel(in, field), got[field], line, 1e-9*seriesLargest(line)+noise)
	}
}

func TestSeriesMatchTheOracle(t *testing.T) {
	for _, name := range typesWithOracles(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range 90 / (1 + 4*oneIf(registry[name].Category == Pattern)) * *seriesRounds {
				random := seriesRandom(seed)
				bars := seriesMarkets[seed%len(seriesMarkets)].bars(random, 1+random.IntN(250))
				seriesExpectOracle(t, fmt.Sprint("seed ", seed), seriesWithRandomArgs(random, name), bars)
			}
		})
	}
}

func TestSeriesMatchTheOracleAtTheEdges(t *testing.T) {
	for _, name := range typesWithOracles(t) {
		t.Run(name, func(t *testing.T) {
			for _, in := range []Indicator{
				seriesNew(t, name), seriesWithWindows(t, name, 1), seriesWithWindows(t, name, 2),
			} {
				least := in.MinBars(0)
				for _, count := range []int{1, 2, max(least-1, 1), least, least + 1} {
					for seed, market := range seriesMarkets {
						seriesExpectOracle(t, fmt.Sprint(count, " bars of market ", seed), in,
							market.bars(seriesRandom(seed), count))
					}
				}
			}
		})
	}
}

func TestLongWindowsMatchTheOracle(t *testing.T) {
	bars := seriesSixFigures.bars(seriesRandom(1), 1800)
	for _, name := range typesWithOracles(t) {
		for _, length := range []int{129, 1600} {
			if in := seriesWithWindows(t, name, length); in.LongestWindow() > 0 || length == 129 {
				seriesExpectOracle(t, "long window", in, bars)
			}
		}
	}
}

func TestLaterBarsNeverChangeAValue(t *testing.T) {
	for _, name := range seriesTypes(Series, Group, Rows) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for seed := range 18 / (1 + 5*oneIf(registry[name].Category == Pattern)) * *seriesRounds {
				random := seriesRandom(seed)
				in, bars := seriesWithRandomArgs(random, name), seriesMarkets[seed%len(seriesMarkets)].bars(random, 200)
				whole := seriesCompute(in, bars)
				for count := 1; count < bars.Len(); count += 1 + random.IntN(20) {
					for field, line := range seriesCompute(in, bars.Slice(0, count)) {
						if !seriesLooksAhead(in, field) {
							seriesExpect(t, fmt.Sprint(seriesLabel(in, field), " on ", count, " bars"), line,
								whole[field][:count], 0)
						}
					}
				}
			}
		})
	}
}

func TestSharingAFrameChangesNothing(t *testing.T) {
	bars := seriesMarkets[1].bars(seriesRandom(1), 200)
	pristine := seriesMarkets[1].bars(seriesRandom(1), 200)
	frame := NewFrame(bars)
	defer frame.Release()
	// Equal windows make the types share as many blocks as they can.
	names, together := seriesTypes(Series, Group, Rows), map[string]Result{}
	for _, name := range names {
		together[name] = seriesWithWindows(t, name, 10).Compute(frame)
	}
	for _, name := range names {
		for i, alone := range seriesWithWindows(t, name, 10).Compute(NewFrame(pristine)).Columns {
			seriesExpect(t, fmt.Sprint(name, " column ", i), together[name].Columns[i], alone, 0)
		}
	}
}

func TestWarmUpIsEnough(t *testing.T) {
	const checked = 20
	market := seriesSixFigures
	for _, name := range seriesTypes(Series, Group, Rows) {
		if registry[name].Memory == WholeHistory {
			continue
		}
		t.Run(name, func(t *testing.T) {
			for seed := range 12 * *seriesRounds {
				random, in := seriesRandom(seed), seriesNew(t, name)
				if seed%3 != 0 {
					in = seriesWithRandomArgs(random, name)
				}
				warmUp, dropped := in.WarmUp(market.barSeconds), 100+random.IntN(400)
				bars := market.bars(random, dropped+warmUp+checked)
				whole := seriesCompute(in, bars)
				for field, line := range seriesCompute(in, bars.Slice(dropped, bars.Len())) {
					seriesExpect(t, fmt.Sprint("seed ", seed, " ", seriesLabel(in, field)), line[warmUp:],
						whole[field][dropped+warmUp:], 1e-6)
				}
			}
		})
	}
}

func TestWindowedWarmUpHasNoSpareBar(t *testing.T) {
	bars := seriesSixFigures.bars(seriesRandom(1), 400)
	for _, name := range seriesTypes(Series, Group) {
		in := seriesNew(t, name)
		// Some reaches depend on the calendar, and squeeze's spare bar seldom flips a flag.
		if in.Memory != Windowed || in.FollowsCalendar() || name == "squeeze" {
			continue
		}
		if in.WarmUp(3600) == 0 {
			continue
		}
		whole, tooFew, differs := seriesCompute(in, bars), in.WarmUp(3600)-1, false
		for last := 300; last < bars.Len(); last++ {
			for field, line := range seriesCompute(in, bars.Slice(last-tooFew, last+1)) {
				differs = differs || !seriesLooksAhead(in, field) && !(math.Abs(line[tooFew]-whole[field][last]) < 1e-6)
			}
		}
		if !differs {
			t.Errorf("%s needs fewer than %d earlier bars", name, tooFew+1)
		}
	}
}

func TestWindowsFarLongerThanTheBars(t *testing.T) {
	// These start without waiting for a window to fill.
	startAtOnce := []string{
		"rma", "rsi", "cmo", "squeeze.on", "squeeze.off", "squeeze.no", "chandelierExit.direction",
	}
	bars := seriesSixFigures.bars(seriesRandom(1), 10)
	for _, name := range seriesTypes(Series, Group, Rows) {
		in := seriesWithWindows(t, name, largestWindow-10)
		if in.LongestWindow() == 0 {
			continue
		}
		if in.MinBars(1) < 1 || in.WarmUp(60) < 0 {
			t.Errorf("%s: minimum %d or warm-up %d overflowed", name, in.MinBars(1), in.WarmUp(60))
		}
		for field, line := range seriesCompute(in, bars) {
			path := strings.TrimSuffix(name+"."+field, ".")
			if hasValues := firstValue(line) < len(line); in.Shape != Rows &&
				hasValues != slices.Contains(startAtOnce, path) {
				t.Errorf("%s = %v", path, line)
			}
		}
	}
}

func TestEveryTypeIsDocumented(t *testing.T) {
	complete := func(path string, doc Doc) {
		if slices.Contains([]string{doc.Label, doc.DisplayName, doc.Description, doc.Interpretation, doc.Unit}, "") {
			t.Errorf("%s has a blank text: %+v", path, doc)
		}
	}
	for name, definition := range registry {
		complete(name, definition.Doc)
		if definition.Category == "" {
			t.Errorf("%s has no category", name)
		}
		for _, field := range definition.Fields {
			complete(name+"."+field.Name, field.Doc)
			if field.LooksAhead && !strings.Contains(strings.ToLower(field.Doc.Description), "look-ahead") {
				t.Errorf("%s.%s does not say that it looks ahead", name, field.Name)
			}
		}
		for _, param := range definition.Params {
			if param.Doc == "" {
				t.Errorf("%s does not describe %s", name, param.Name)
			}
		}
	}
}
