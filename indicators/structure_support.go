package indicators

import (
	"math"
	"slices"
)

// TestedLevel is one item of srLevels.
type TestedLevel struct {
	Level       float64  `json:"level"`
	Type        string   `json:"type"`
	DistancePct *float64 `json:"distancePct"`
	Touches     int      `json:"touches"`
}

const (
	supportSwingLength  = 7
	supportMinBars      = 50
	supportBars         = 500 // how far back levels and touches are sought
	supportTouchSpacing = 5   // bars after a touch in which no other counts
	supportMinTouches   = 2
	supportLimitPerSide = 3
	supportSpacingATRs  = 3
)

func init() {
	register(Definition{
		Type: "srLevels", Category: Structure, Shape: List, Memory: Recursive,
		drawing: Drawing{Marks: []Mark{{
			Style: Level, Price: "level", Side: "type", Name: "type", ShowsPrice: true,
		}}},
		Doc: Doc{
			Label: "S/R", DisplayName: "Support and resistance", Unit: structureList,
			Description: "Up to 3 swing highs above the close and 3 swing lows below it from the last 500 bars, " +
				"each touched at least twice and all at least 3 ATR(14) apart, by rising distancePct." +
				structureRepaints,
			Interpretation: "Prices where the market has turned before; used for targets and stops.",
		},
		Fields: []Field{
			structureField("level", "Level", "Level", "The high or low of the swing.",
				"Read it as a zone of half an ATR either way.", inPrice),
			structureField("type", "Type", "Level type", `"resistance" above the last close, "support" below it.`,
				"Resistance may cap a rise; support may hold a fall.", structureLabel),
			distanceField("100·abs(close − level)/close", "The room left before the level."),
			structureField("touches", "Touches", "Touch count",
				"Bars, more than 5 apart, whose high or low came within half an ATR of the level.",
				"More touches mean a better established level.", "count"),
		},
		warmUp: func(_ Args, barSeconds int64) int {
			return max(supportBars+swingWarmUp(supportSwingLength), summaryWarmUp(barSeconds, summaryATR))
		},
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: testedLevels(f)} },
	})
}

func testedLevels(f *Frame) []TestedLevel {
	atr := summaryATR.last(f)
	if f.Len() < supportMinBars || atr == 0 || !isReportable(atr) {
		return []TestedLevel{}
	}
	var taken []float64
	nearest := shortlist[TestedLevel]{limit: 2 * supportLimitPerSide}
	for _, side := range []priceSide{highSide, lowSide} {
		limit := len(taken) + supportLimitPerSide
		for _, level := range supportCandidates(f, side) {
			crowds := func(other float64) bool { return math.Abs(level-other) < supportSpacingATRs*atr }
			if len(taken) == limit || slices.ContainsFunc(taken, crowds) {
				continue
			}
			if touches := supportTouches(f, level, atr/2); touches >= supportMinTouches {
				distance := plainDistance(level, f.lastClose())
				nearest.offer(TestedLevel{level, side.named("resistance", "support"), distance.reported(), touches},
					distance, len(taken))
				taken = append(taken, level)
			}
		}
	}
	levels := make([]TestedLevel, len(nearest.entries))
	for i, entry := range nearest.entries {
		levels[i] = entry.item
	}
	return levels
}

// supportCandidates is the recent swing levels beyond the last close, nearest first.
func supportCandidates(f *Frame, side priceSide) []float64 {
	var levels []float64
	for _, s := range f.recentSwings(supportSwingLength, supportBars) {
		if s.side == side && side.beyond(s.level, f.lastClose()) {
			levels = append(levels, s.level)
		}
	}
	slices.Sort(levels)
	if side == lowSide {
		slices.Reverse(levels)
	}
	return levels
}

func supportTouches(f *Frame, level, tolerance float64) int {
	touches := 0
	for i := max(0, f.Len()-supportBars); i < f.Len(); i++ {
		if math.Abs(f.High[i]-level) <= tolerance || math.Abs(f.Low[i]-level) <= tolerance {
			touches++
			i += supportTouchSpacing
		}
	}
	return touches
}
