package indicators

import (
	"errors"
	"slices"
	"strings"
)

const (
	structureMinute = 60
	structureHour   = 60 * structureMinute
	structureDay    = 24 * structureHour
	structureWeek   = 7 * structureDay
	// structureMonth stands for a calendar month, and is the length of the longest.
	structureMonth = 31 * structureDay
)

type previousPeriod struct {
	name    string
	seconds int64
}

var previousPeriods = []previousPeriod{
	{"15m", 15 * structureMinute}, {"15min", 15 * structureMinute},
	{"30m", 30 * structureMinute}, {"30min", 30 * structureMinute},
	{"1H", structureHour}, {"1h", structureHour},
	{"4H", 4 * structureHour}, {"4h", 4 * structureHour},
	{"1D", structureDay}, {"1d", structureDay},
	{"1W", structureWeek}, {"1w", structureWeek},
	{"1M", structureMonth}, {"1ME", structureMonth},
}

func init() {
	names := make([]string, len(previousPeriods))
	for i, period := range previousPeriods {
		names[i] = period.name
	}
	choices := strings.Join(names, ", ")
	chosen := func(a Args) previousPeriod { return previousPeriods[slices.Index(names, a.Text("timeFrame"))] }
	register(Definition{
		Type: "previousHighLow", Category: Range, Shape: Rows, Memory: Windowed,
		Doc: Doc{
			Label: "Prev H/L", DisplayName: "Previous high and low", Unit: structureList,
			Description:    "For each bar, the extremes of the last earlier UTC period that has bars, and whether this period has passed them yet. Rows start with the second period; weeks start on Monday.",
			Interpretation: "Yesterday's and last week's extremes are common targets and breakout levels.",
		},
		Params: []Param{text("timeFrame", "1D", "The period: one of "+choices+". 1M and 1ME are a month.", "time_frame")},
		Fields: []Field{
			copiedPriceField("PreviousHigh", "Prev high", "Previous high", "The highest high of the previous period.", "Resistance until it is broken."),
			copiedPriceField("PreviousLow", "Prev low", "Previous low", "The lowest low of the previous period.", "Support until it is broken."),
			structureField("BrokenHigh", "High broken", "Previous high broken", "1 once a bar of this period has traded above the previous high, else 0.", "A breakout, or a sweep if price falls back.", asFlag),
			structureField("BrokenLow", "Low broken", "Previous low broken", "1 once a bar of this period has traded below the previous low, else 0.", "A breakdown, or a sweep if price recovers.", asFlag),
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

// barsStartingWithin is the most bars that can start within a span of time.
func barsStartingWithin(seconds, barSeconds int64) int {
	return int((seconds-1)/max(barSeconds, 1) + 1)
}

// end is the start of the period after the one that holds the given time.
func (p previousPeriod) end(unix int64) int64 {
	switch p.seconds {
	case structureMonth:
		return vwapAnchors["M"].nextStart(unix)
	case structureWeek:
		return vwapAnchors["W"].nextStart(unix)
	}
	return unix - secondsIntoCycle(unix, p.seconds) + p.seconds
}

// secondsIntoCycle is seconds modulo cycle, never negative.
func secondsIntoCycle(seconds, cycle int64) int64 { return (seconds%cycle + cycle) % cycle }

func previousHighLow(f *Frame, period previousPeriod) [][]float64 {
	previousHighs, previousLows, brokenHighs, brokenLows := f.column(), f.column(), f.column(), f.column()
	previousHigh, previousLow := noValue, noValue
	for from, to := 0, 0; from < f.Len(); from = to {
		brokenHigh, brokenLow := 0.0, 0.0
		for end := period.end(f.Time[from]); to < f.Len() && f.Time[to] < end; to++ {
			if f.High[to] > previousHigh {
				brokenHigh = 1
			}
			if f.Low[to] < previousLow {
				brokenLow = 1
			}
			previousHighs[to], previousLows[to], brokenHighs[to], brokenLows[to] = previousHigh, previousLow, brokenHigh, brokenLow
		}
		previousHigh, previousLow = highSide.extreme(f.High[from:to]), lowSide.extreme(f.Low[from:to])
	}
	return [][]float64{previousHighs, previousLows, brokenHighs, brokenLows}
}
