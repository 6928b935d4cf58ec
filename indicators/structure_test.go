package indicators

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestStructureSnapshotsFollowTheRules(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bars := drawStructureBars(t, 2500)
		expectStructure(t, naiveSwingLevels(bars), bars, "swingLevels")
		expectStructure(t, naiveOrderBlocks(bars), bars, "orderBlocks")
		expectStructure(t, naiveGaps(bars), bars, rapid.SampledFrom([]string{"fvg", "fvgs"}).Draw(t, "name"))
		expectStructure(t, naiveBreaks(bars), bars, "bosChoch")
		expectStructure(t, naiveRecentRange(bars), bars, "recentRange")
		expectStructure(t, naiveTestedLevels(bars, structureSeries(t, bars, "atr", "")[bars.Len()-1]), bars, "srLevels")
		length := rapid.IntRange(1, 25).Draw(t, "swingLength")
		share := rapid.SampledFrom([]float64{0.01, 0.001, 0.05, 0.25, 1}).Draw(t, "rangePercent")
		expectStructure(t, naiveLiquidity(bars, length, share), bars, "liquidity", "swing_length", length,
			"range_percent", share)
	})
}

func TestStructureRowsFollowTheRules(t *testing.T) {
	timeFrames := strings.Fields("15m 15min 30m 30min 1H 1h 4H 4h 1D 1d 1W 1w 1M 1ME")
	rapid.Check(t, func(t *rapid.T) {
		bars := drawStructureBars(t, 220)
		length := rapid.IntRange(1, 36).Draw(t, "swingLength")
		expectStructure(t, naiveRetracements(bars, length), bars, "retracements", "swingLength", length)
		timeFrame := rapid.SampledFrom(timeFrames).Draw(t, "timeFrame")
		expectStructure(t, naivePreviousHighLow(bars, timeFrame), bars, "previousHighLow", "time_frame", timeFrame)
		start := rapid.Int64Range(0, 1439).Draw(t, "start")
		end := rapid.OneOf(rapid.Int64Range(0, 1439), rapid.Just(start)).Draw(t, "end")
		clock := func(minute int64) string { return fmt.Sprintf("%02d:%02d", minute/60, minute%60) }
		expectStructure(t, naiveSessions(bars, start, end), bars, "sessions", "session", "Custom", "start_time",
			clock(start), "end_time", clock(end))
	})
}

func TestStructureDefaultsAndNamedSessions(t *testing.T) {
	bars := structureMarket{seed: 1, bars: 300, barSeconds: 1800, tick: 0.25, start: 1000, stride: 2}.generate()
	for name, hours := range map[string][2]int64{
		"Sydney": {21, 6}, "Tokyo": {0, 9}, "London": {7, 16}, "New York": {13, 22}, "Asian kill zone": {0, 4},
		"London open kill zone": {6, 9}, "New York kill zone": {11, 14}, "london close kill zone": {14, 16},
	} {
		expectStructure(t, naiveSessions(bars, hours[0]*60, hours[1]*60), bars, "sessions", "session", name)
	}
	expectStructure(t, naiveSessions(bars, 7*60, 16*60), bars, "sessions")
	expectStructure(t, naivePreviousHighLow(bars, "1D"), bars, "previousHighLow")
	expectStructure(t, naiveRetracements(bars, 10), bars, "retracements")
	expectStructure(t, naiveLiquidity(bars, 10, 0.01), bars, "liquidity")
}

// structureStairs rises in waves of 40 bars, each of which leaves an order block and a break.
func structureStairs(count int) Bars {
	return structureBarsOf(count, func(i int) (float64, float64) {
		middle := 1000 + float64(i) + 30*math.Sin(float64(i)*math.Pi/20)
		return middle - 1, middle + 1
	})
}

func TestStructureListsAreCapped(t *testing.T) {
	bars := structureStairs(3000)
	blocks, breaks := naiveOrderBlocks(bars), naiveBreaks(bars)
	if len(blocks) != 40 || len(breaks) != 10 {
		t.Fatalf("the series gives %d blocks and %d breaks, too few to fill the lists", len(blocks), len(breaks))
	}
	expectStructure(t, blocks, bars, "orderBlocks")
	expectStructure(t, breaks, bars, "bosChoch")
}

func TestOrderBlockOnOneBarIsBearish(t *testing.T) {
	// A swing high and a swing low, then an outside bar too recent to be a swing, then a close beyond each.
	special := map[int][2]float64{50: {92, 110}, 55: {90, 108}, 75: {80, 120}, 77: {112, 114}, 79: {84, 86}}
	bars := structureBarsOf(82, func(i int) (float64, float64) {
		if bar, ok := special[i]; ok {
			return bar[0], bar[1]
		}
		return 99, 101
	})
	blocks := structureOutput(t, bars, "orderBlocks").([]OrderBlock)
	if len(blocks) != 1 || blocks[0].Type != "bearish" || blocks[0].CandleIdx != 75 {
		t.Errorf("got %+v, want only a bearish block on bar 75", blocks)
	}
	blocks = structureOutput(t, bars.Slice(0, 79), "orderBlocks").([]OrderBlock)
	if len(blocks) != 1 || blocks[0].Type != "bullish" || blocks[0].CandleIdx != 75 {
		t.Errorf("before the fall: got %+v, want only a bullish block on bar 75", blocks)
	}
}

func TestGapsAtAZeroCloseHaveNoDistanceAndComeNearestFirst(t *testing.T) {
	bars := MakeBars(41)
	for i := range 41 {
		last := float64(400 - 10*i)
		bars.Append(Bar{int64(i), last + 10, last + 10, last, last, 1})
	}
	gaps := structureOutput(t, bars, "fvg").([]FairValueGap)
	if len(gaps) != 15 {
		t.Fatalf("got %d gaps, want 15", len(gaps))
	}
	for k, gap := range gaps {
		if gap.CandleIdx != 39-k || gap.DistancePct != nil {
			t.Errorf("gap %d is %+v, want bar %d and no distance", k, gap, 39-k)
		}
	}
}

func TestStructureRowsNeverChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bars := drawStructureBars(t, 300)
		known := bars.Slice(0, rapid.IntRange(1, bars.Len()).Draw(t, "known"))
		for typeName, args := range map[string][]any{
			"retracements":    {"swingLength", rapid.IntRange(1, 12).Draw(t, "swingLength")},
			"previousHighLow": {},
			"sessions":        {"session", "Sydney"},
		} {
			later := structureOutput(t, bars, typeName, args...).([]naiveItem)
			later = slices.DeleteFunc(later, func(row naiveItem) bool { return row["idx"].(int) >= known.Len() })
			if !reflect.DeepEqual(later, structureOutput(t, known, typeName, args...)) {
				t.Fatalf("%s: later bars changed earlier rows", typeName)
			}
		}
	})
}

func TestStructureWarmUpIsEnough(t *testing.T) {
	lastOnly := func(output any) any {
		rows, ok := output.([]naiveItem)
		if !ok {
			return output
		}
		delete(rows[len(rows)-1], "idx")
		return rows[len(rows)-1]
	}
	for seed := range uint64(12) {
		bars := structureMarket{
			seed: seed, bars: 1500, barSeconds: 3600, tick: 0.01, start: 10000, stride: 20,
		}.generate()
		for _, typeName := range structureTypes {
			indicator := structureIndicator(t, typeName)
			if indicator.Memory != WholeHistory {
				recent := bars.Slice(bars.Len()-1-indicator.WarmUp(3600), bars.Len())
				if all, got := lastOnly(structureOutput(t, bars, typeName)),
					lastOnly(structureOutput(t, recent, typeName)); !reflect.DeepEqual(all, got) {
					t.Errorf("%s, seed %d: %+v from all bars, %+v after the warm-up", typeName, seed, all, got)
				}
			}
		}
	}
}

func TestStructureWarmUpOfCalendarTypes(t *testing.T) {
	for _, test := range []struct {
		indicator  Indicator
		barSeconds int64
		want       int
	}{
		{structureIndicator(t, "previousHighLow"), 3600, 23 + 24},
		{structureIndicator(t, "previousHighLow"), 604800, 1},
		{structureIndicator(t, "previousHighLow", "timeFrame", "1M"), 86400, 30 + 31},
		{structureIndicator(t, "sessions"), 3600, 8},
		{structureIndicator(t, "sessions", "session", "Sydney"), 14400, 2},
	} {
		if got := test.indicator.WarmUp(test.barSeconds); got != test.want {
			t.Errorf("%s on %d s bars: got %d, want %d", test.indicator.Type, test.barSeconds, got, test.want)
		}
	}
}

func TestStructureSurvivesEdgePrices(t *testing.T) {
	walk := structureMarket{seed: 3, bars: 400, barSeconds: 3600, tick: 1, stride: 5}.generate()
	span := max(slices.Max(walk.High), -slices.Min(walk.Low))
	for _, size := range []float64{0, 5e-322, 1e-8, 1e9, 1e308, math.MaxFloat64} {
		for _, count := range []int{1, 2, 3, 11, 44, 45, 50, 400} {
			for _, lastClose := range []float64{0, 5e-324, -size, size} {
				bars := MakeBars(count)
				for i := range count - 1 {
					bar, scaled := walk.At(i), func(price float64) float64 { return price / span * size }
					bars.Append(Bar{
						bar.Time, scaled(bar.Open), scaled(bar.High), scaled(bar.Low), scaled(bar.Close), size,
					})
				}
				bars.Append(Bar{walk.Time[count-1], lastClose, lastClose, lastClose, lastClose, size})
				for _, typeName := range structureTypes {
					if output := structureOutput(t, bars, typeName); structureIndicator(t, typeName).Shape != Rows &&
						structureAsJSON(t, output) == nil {
						t.Errorf("%s is null on %d bars of size %g", typeName, count, size)
					}
				}
				expectStructure(t, []naiveItem{}, bars, "liquidity", "swingLength", 1e15)
				structureAsJSON(t, structureOutput(t, bars, "liquidity", "swingLength", 1, "rangePercent", 1))
			}
		}
	}
}

func TestRetracementsDoNotDependOnScale(t *testing.T) {
	market := structureMarket{seed: 3, bars: 300, barSeconds: 3600, tick: 1, stride: 5}
	want := naiveRetracements(market.generate(), 4)
	market.tick = 0x1p1016 // 100 times a leg overflows
	expectStructure(t, want, market.generate(), "retracements", "swingLength", 4)
	expectStructure(t, naiveRetracements(market.generate(), 1e15), market.generate(), "retracements", "swingLength",
		1e15)
}

func TestStructureFieldsAreDocumented(t *testing.T) {
	bars := structureStairs(60)
	for _, typeName := range structureTypes {
		indicator := structureIndicator(t, typeName)
		var names, members []string
		for _, field := range append([]Field{{Doc: indicator.Doc}}, indicator.Fields...) {
			names = append(names, field.Name)
			if d := field.Doc; slices.Contains([]string{
				d.Label, d.DisplayName, d.Description, d.Interpretation, d.Unit,
			}, "") {
				t.Errorf("%s %s has a blank text", typeName, field.Name)
			}
		}
		item := reflect.TypeOf(structureOutput(t, bars, typeName))
		if indicator.Shape == List {
			item = item.Elem()
		}
		if item.Kind() != reflect.Struct {
			continue
		}
		for _, member := range reflect.VisibleFields(item) {
			if name, _, _ := strings.Cut(member.Tag.Get("json"), ","); !member.Anonymous {
				members = append(members, name)
			}
		}
		if !slices.Equal(names[1:], members) {
			t.Errorf("%s documents %v but sends %v", typeName, names[1:], members)
		}
	}
}

func TestStructureParameterErrors(t *testing.T) {
	for _, test := range []struct {
		typeName string
		args     []any
		want     string
	}{
		{"orderBlocks", []any{"swingLength", 5, "a", 1}, "unknown parameters: a, swingLength"},
		{"retracements", []any{"swingLength", 0}, "swingLength must be a positive integer"},
		{"liquidity", []any{"rangePercent", 0}, "rangePercent must be a positive finite number"},
		{"liquidity", []any{"range_percent", 1.01}, "rangePercent must not exceed 1"},
		{"previousHighLow", []any{"timeFrame", 60}, "timeFrame must be a non-empty string"},
		{"previousHighLow", []any{"timeFrame", "1m"},
			"timeFrame must be one of: 15m, 15min, 30m, 30min, 1H, 1h, 4H, 4h, 1D, 1d, 1W, 1w, 1M, 1ME"},
		{"sessions", []any{"session", "london", "startTime", "x"},
			"session must be one of: Asian kill zone, Custom, London, " +
				"London open kill zone, New York, New York kill zone, Sydney, Tokyo, london close kill zone"},
		{"sessions", []any{"startTime", " "}, "startTime must be a non-empty string"},
		{"sessions", []any{"startTime", "24:00", "endTime", "x"}, "startTime must use UTC HH:MM"},
		{"sessions", []any{"session", "Custom", "startTime", "9:00"}, "startTime must use UTC HH:MM"},
		{"sessions", []any{"session", "Custom", "end_time", "09:60"}, "endTime must use UTC HH:MM"},
		{"sessions", []any{"session", "Custom", "startTime", "09:00"}, "Custom session requires startTime and endTime"},
		{"sessions", []any{"endTime", "09:00"}, "startTime and endTime are only valid for Custom session"},
	} {
		if _, err := New(test.typeName, structureArgs(test.args...)...); err == nil || err.Error() != test.want {
			t.Errorf("%s %v: got %v, want %s", test.typeName, test.args, err, test.want)
		}
	}
}
