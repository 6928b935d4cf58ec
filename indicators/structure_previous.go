package indicators

import (
	"errors"
	"slices"
	"strings"
)

// previousPeriods has each period under its two spellings.
var previousPeriods = []struct {
	name, alias string
	period
}{
	{"15m", "15min", period{seconds: 15 * oneMinute}}, {"30m", "30min", period{seconds: 30 * oneMinute}},
	{"1H", "1h", period{seconds: oneHour}}, {"4H", "4h", period{seconds: 4 * oneHour}},
	{"1D", "1d", daily}, {"1W", "1w", weekly}, {"1M", "1ME", monthly},
}

func init() {
	var names []string
	periods := map[string]period{}
	for _, p := range previousPeriods {
		names = append(names, p.name, p.alias)
		periods[p.name], periods[p.alias] = p.period, p.period
	}
	choices := strings.Join(names, ", ")
	chosen := func(a Args) period { return periods[a.Text("timeFrame")] }
	register(Definition{
		Type: "previousHighLow", Category: Range, Shape: Rows, Memory: Windowed,
		drawing: Drawing{Place: Overlay, Plots: []Plot{
			{Field: "PreviousHigh", Label: "high", Style: Steps},
			{Field: "PreviousLow", Label: "low", Style: Steps, Ink: SameInk},
		}},
		Doc: Doc{
			Label: "Prev H/L", DisplayName: "Previous high and low", Unit: structureList,
			Description: "For each bar, the extremes of the last earlier period that has bars, " +
				"and whether this period has passed them yet. Rows start with the second period; " +
				"weeks start on Monday.",
			Interpretation: "Yesterday's and last week's extremes are common targets and breakout levels.",
		},
		Params: []Param{
			text("timeFrame", "1D", "The period: one of "+choices+". 1M and 1ME are a month.", "time_frame"),
		},
		Fields: []Field{
			copiedPriceField("PreviousHigh", "Prev high", "Previous high", "The highest high of the previous period.",
				"Resistance until it is broken."),
			copiedPriceField("PreviousLow", "Prev low", "Previous low", "The lowest low of the previous period.",
				"Support until it is broken."),
			structureField("BrokenHigh", "High broken", "Previous high broken",
				"1 once a bar of this period has traded above the previous high, else 0.",
				"A breakout, or a sweep if price falls back.", asFlag),
			structureField("BrokenLow", "Low broken", "Previous low broken",
				"1 once a bar of this period has traded below the previous low, else 0.",
				"A breakdown, or a sweep if price recovers.", asFlag),
		},
		check: func(a Args) error {
			if !slices.Contains(names, a.Text("timeFrame")) {
				return errors.New("timeFrame must be one of: " + choices)
			}
			return nil
		},
		// The last bar of a period needs the rest of it and all of the one before.
		warmUp:  func(a Args, barSeconds int64) int { return 2*barsStartingWithin(chosen(a).seconds, barSeconds) - 1 },
		compute: func(f *Frame, a Args) Result { return Result{Columns: previousHighLow(f, chosen(a))} },
	})
}

func previousHighLow(f *Frame, each period) [][]float64 {
	previousHighs, previousLows, brokenHighs, brokenLows := f.column(), f.column(), f.column(), f.column()
	previousHigh, previousLow := noValue, noValue
	for from, to := 0, 0; from < f.Len(); from = to {
		brokenHigh, brokenLow := 0.0, 0.0
		if from == 0 { // the first period has none before it to break
			brokenHigh, brokenLow = f.placeholder, f.placeholder
		}
		for end := f.nextPeriod(each, from, 0); to < end; to++ {
			if f.High[to] > previousHigh {
				brokenHigh = 1
			}
			if f.Low[to] < previousLow {
				brokenLow = 1
			}
			previousHighs[to], previousLows[to], brokenHighs[to], brokenLows[to] =
				previousHigh, previousLow, brokenHigh, brokenLow
		}
		previousHigh, previousLow = highSide.extreme(f.High[from:to]), lowSide.extreme(f.Low[from:to])
	}
	return [][]float64{previousHighs, previousLows, brokenHighs, brokenLows}
}
