package indicators

import "slices"

// RecentRange is the result of recentRange.
type RecentRange struct {
	High       float64 `json:"high"`
	Low        float64 `json:"low"`
	PeriodHigh float64 `json:"periodHigh"`
	PeriodLow  float64 `json:"periodLow"`
}

const recentRangeBars = 20

func init() {
	register(Definition{
		Type: "recentRange", Category: Range, Shape: Snapshot, Memory: WholeHistory,
		drawing: Drawing{Marks: priceLevels(
			"high", "High 20", "low", "Low 20", "periodHigh", "Period high", "periodLow", "Period low",
		)},
		Doc: Doc{
			Label: "Range", DisplayName: "Recent range", Unit: structureObject,
			Description:    "The extremes of the last 20 bars and of all the bars, as a snapshot at the last bar.",
			Interpretation: "Shows where the close sits in the short and the long range.",
		},
		Fields: []Field{
			structureField("high", "High 20", "Recent high", "The highest high of the last 20 bars.",
				"A move above it is a short-term breakout.", inPrice),
			structureField("low", "Low 20", "Recent low", "The lowest low of the last 20 bars.",
				"A move below it is a short-term breakdown.", inPrice),
			structureField("periodHigh", "Period high", "Period high", "The highest high of all the bars.",
				"The ceiling of the data; it depends on how much history there is.", inPrice),
			structureField("periodLow", "Period low", "Period low", "The lowest low of all the bars.",
				"The floor of the data; it depends on how much history there is.", inPrice),
		},
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: recentRange(f)} },
	})
}

func recentRange(f *Frame) RecentRange {
	from := max(0, f.Len()-recentRangeBars)
	return RecentRange{
		High:       slices.Max(f.High[from:]),
		Low:        slices.Min(f.Low[from:]),
		PeriodHigh: f.wickCrossings(highSide).extreme(),
		PeriodLow:  f.wickCrossings(lowSide).extreme(),
	}
}
