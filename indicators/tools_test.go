package indicators

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

const aMonday = 1704067200 // 2024-01-01

// expectLast compares fields at the last bar.
func expectLast(t *testing.T, in Indicator, bars Bars, want map[string]float64) {
	t.Helper()
	got := seriesCompute(in, bars)
	for field, value := range want {
		seriesExpect(t, seriesLabel(in, field), seriesLast(got[field]), []float64{value}, 1e-9)
	}
}

func barsOf(rows ...Bar) (bars Bars) {
	for _, row := range rows {
		row.Time += aMonday
		bars.Append(row)
	}
	return bars
}

func TestPivotsOfAWorkedDay(t *testing.T) {
	// Monday has H = 112, L = 100 and C = 109, so P = 107 and W = 12.
	bars := barsOf(Bar{0, 101, 112, 101, 104, 1}, Bar{oneHour, 104, 110, 100, 109, 1}, Bar{oneDay, 109, 130, 90, 95, 1})
	null := math.NaN()
	for method, want := range map[string]map[string]float64{
		"floor":     {"pivot": 107, "r1": 114, "r2": 119, "r3": 126, "s1": 102, "s2": 95, "s3": 90, "r4": null},
		"fibonacci": {"r1": 111.584, "r2": 114.416, "r3": 119, "s1": 102.416, "s2": 99.584, "s3": 95, "s4": null},
		"camarilla": {"r1": 110.1, "r2": 111.2, "r3": 112.3, "r4": 115.6, "s1": 107.9, "s3": 105.7, "s4": 102.4},
	} {
		expectLast(t, seriesNew(t, "pivots", seriesText("method", method)), bars, want)
	}
	weekly, monthly := seriesNew(t, "pivots", seriesText("period", "W")),
		seriesNew(t, "pivots", seriesText("period", "M"))
	expectLast(t, weekly, bars, map[string]float64{"pivot": null})
	bars.Append(Bar{aMonday + oneWeek, 95, 140, 95, 100, 1})
	expectLast(t, weekly, bars, map[string]float64{"pivot": 105})
	expectLast(t, monthly, bars, map[string]float64{"pivot": null})
	bars.Append(Bar{aMonday + 31*oneDay, 1, 1, 1, 1, 1})
	expectLast(t, monthly, bars, map[string]float64{"pivot": 110})
}

func TestPivotsIgnoreAPartialFirstPeriod(t *testing.T) {
	null := math.NaN()
	for _, c := range []struct {
		period string
		hours  []int64 // from the start of Monday 1 January; each bar's prices are its place, from 1
		want   []float64
	}{
		{"D", []int64{22, 23, 24, 25, 48}, []float64{null, null, null, null, 11.0 / 3}},
		{"D", []int64{9, 27, 28}, []float64{null, null, null}},
		{"D", []int64{4*24 + 20, 7*24 + 14}, []float64{null, null}},
		{"D", []int64{1, 5, 25}, []float64{null, null, 5.0 / 3}},
		{"D", []int64{14, 38}, []float64{null, 1}},
		{"W", []int64{14, 38, 7*24 + 14}, []float64{null, null, 5.0 / 3}},
		{"W", []int64{38, 62, 7*24 + 14}, []float64{null, null, null}},
		{"M", []int64{31 * 24, 60 * 24}, []float64{null, 1}},
		{"M", []int64{29 * 24, 30 * 24, 31 * 24}, []float64{null, null, null}},
	} {
		var bars Bars
		for i, hour := range c.hours {
			price := float64(i + 1)
			bars.Append(Bar{aMonday + hour*oneHour, price, price, price, price, 1})
		}
		got := seriesCompute(seriesNew(t, "pivots", seriesText("period", c.period)), bars)["pivot"]
		seriesExpect(t, fmt.Sprint(c.period, c.hours), got, c.want, 1e-9)
	}
}

func TestFibonacciRetracesFromTheLaterExtreme(t *testing.T) {
	in := seriesNew(t, "fibonacci", seriesArg("length", 3))
	expectLast(t, in, seriesOfCloses(500, 100, 200, 180),
		map[string]float64{"direction": 1, "high": 200, "low": 100, "level236": 176.4, "level618": 138.2})
	expectLast(t, in, seriesOfCloses(200, 100, 120),
		map[string]float64{"direction": -1, "level382": 138.2, "level500": 150, "level786": 178.6})
}

func TestVolumeProfileOfAWorkedExample(t *testing.T) {
	// The rows from 10 to 16 hold 10, 10, 40, 55, 25 and 10. 70% of 150 is 105: the fullest row and the two below.
	bars := barsOf(Bar{0, 10, 16, 10, 16, 60}, Bar{60, 12, 14, 12, 14, 60}, Bar{120, 14, 14.5, 13.5, 14, 30})
	args := []Arg{seriesArg("length", 3), seriesArg("rows", 6)}
	expectLast(t, seriesNew(t, "volumeProfile", args...), bars, map[string]float64{"poc": 13.5, "vah": 14, "val": 11})
	expectLast(t, seriesNew(t, "volumeProfile", append(args, seriesArg("valueArea", 80))...), bars,
		map[string]float64{"vah": 16, "val": 11})
	want := []ProfileRow{
		{10, 11, 10, true}, {11, 12, 10, false}, {12, 13, 40, false}, {13, 14, 55, false}, {14, 15, 25, true},
		{15, 16, 10, true},
	}
	got, _ := seriesNew(t, "volumeByPrice", args...).Compute(NewFrame(bars)).Snapshot.([]ProfileRow)
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	// Five equal rows: the middle one is the fullest, and a tie goes upwards.
	expectLast(t, seriesNew(t, "volumeProfile", seriesArg("length", 1), seriesArg("rows", 5),
		seriesArg("valueArea", 60)),
		barsOf(Bar{0, 10, 15, 10, 15, 7}), map[string]float64{"poc": 12.5, "vah": 15, "val": 12})
	clear(bars.Volume)
	expectLast(t, seriesNew(t, "volumeProfile", args...), bars, map[string]float64{"poc": math.NaN()})
}

func TestAnchoredVWAPStartsAtItsAnchor(t *testing.T) {
	bars := barsOf(Bar{0, 99, 99, 99, 99, 5}, Bar{oneDay, 10, 11, 9, 10, 3}, Bar{2 * oneDay, 14, 14, 14, 14, 1})
	// (3·10 + 14)/4 = 11, and (3·100 + 196)/4 − 121 = 3.
	want := map[string]float64{"vwap": 11, "upper": 11 + math.Sqrt(3), "lower": 11 - math.Sqrt(3)}
	for _, anchor := range []string{"2024-01-02", "2024-01-01T09:30:00-05:00", "2024-01-01 12:00", "1704153600"} {
		expectLast(t, seriesNew(t, "anchoredVwap", seriesText("anchor", anchor)), bars, want)
	}
	for _, outside := range []string{"2023-12-31", "2024-01-04"} {
		expectLast(t, seriesNew(t, "anchoredVwap", seriesText("anchor", outside)), bars,
			map[string]float64{"vwap": math.NaN()})
	}
	for _, anchor := range []string{"20240102", "yesterday", "2024-13-01", "1704153600000"} {
		if _, err := New("anchoredVwap", seriesText("anchor", anchor)); err == nil {
			t.Errorf("%s is accepted", anchor)
		}
	}
}

func TestHeikinAshiOfAWorkedExample(t *testing.T) {
	// The first candle opens at 11 and closes at 11.5.
	expectLast(t, seriesNew(t, "heikinAshi"), barsOf(Bar{0, 10, 15, 9, 12, 1}, Bar{60, 13, 17, 12, 16, 1}),
		map[string]float64{"open": 11.25, "close": 14.5, "high": 17, "low": 11.25})
}

func TestRelativeVolumeGoesByTheTimeOfDay(t *testing.T) {
	at := func(day, hour int64, volume float64) Bar { return Bar{Time: day*oneDay + hour*oneHour, Volume: volume} }
	// The second day has no bar at 9.
	bars := barsOf(at(0, 9, 100), at(0, 10, 10), at(1, 10, 30), at(2, 9, 300), at(2, 10, 10))
	null, two := math.NaN(), seriesArg("length", 2)
	for mode, want := range map[string][]float64{
		"bar": {null, null, null, 3, 0.5}, "cumulative": {null, null, null, 3, 310.0 / 70},
	} {
		seriesExpect(t, mode, seriesCompute(seriesNew(t, "relativeVolume", two, seriesText("mode", mode)), bars)[""],
			want, 1e-12)
	}
	daily := barsOf(at(0, 5, 100), at(1, 5, 300), at(4, 4, 500))
	expectLast(t, seriesNew(t, "relativeVolume", two), daily, map[string]float64{"": 2.5})
}

func TestPatternsNamesWhatTheSeriesFind(t *testing.T) {
	bars := seriesSixFigures.bars(seriesRandom(1), 200)
	var want, got []string
	for _, name := range Types() {
		if strings.HasPrefix(name, "cdl") {
			for i, value := range seriesCompute(seriesNew(t, name), bars)[""][100:] {
				if value != 0 {
					want = append(want, fmt.Sprint(name, " ", 99-i, value))
				}
			}
		}
	}
	found, _ := seriesNew(t, "patterns", seriesArg("length", 100)).Compute(NewFrame(bars)).Snapshot.([]CandlePattern)
	for _, p := range found {
		got = append(got, fmt.Sprint(p.Type, " ", p.BarsAgo, p.Value))
		if reading := p.Name + " " + p.Direction; p.Type == "cdlhangingman" && reading != "hangingMan bearish" ||
			p.Type == "cdldoji" && reading != "doji neutral" {
			t.Errorf("%s is %s", p.Type, reading)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if len(got) < 50 || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDrawingsNameOnlyDeclaredFields(t *testing.T) {
	for name, definition := range registry {
		drawing := definition.Drawing()
		var named []string
		for _, p := range drawing.Plots {
			named = append(named, p.Field, p.When)
		}
		for _, b := range drawing.Bands {
			named = append(named, b.First, b.Second)
		}
		for _, m := range drawing.Marks {
			named = append(named, m.Price, m.EndPrice, m.From, m.To, m.Size, m.Side, m.Name, m.Ended)
		}
		for _, field := range named {
			if field != "" && !slices.ContainsFunc(definition.Fields, func(f Field) bool { return f.Name == field }) {
				t.Errorf("%s draws %s, which it does not have", name, field)
			}
		}
	}
}

func TestALegendNamesEachValueAndTheMainOneFirst(t *testing.T) {
	for name, definition := range registry {
		plots := definition.Drawing().Plots
		for i, p := range plots {
			sameLabel := func(other Plot) bool { return other.Label == p.Label }
			if len(plots) > 1 && (p.Label == "" || slices.ContainsFunc(plots[:i], sameLabel)) {
				t.Errorf("%s has no label of its own for %s", name, p.Field)
			}
			if i > 0 && (p.Field == name || p.Field == "middle") {
				t.Errorf("%s draws %s before its main line", name, plots[0].Field)
			}
		}
	}
}

func TestPatternsTakeMinusZeroForZero(t *testing.T) {
	// The first candle is not black, so the second engulfs nothing.
	bars := barsOf(Bar{0, 0, 1, -1, math.Copysign(0, -1), 1}, Bar{60, -2, 2, -2, 2, 1})
	expectLast(t, seriesNew(t, "cdlengulfing"), bars, map[string]float64{"": 0})
}
