package indicators

// SwingLevel is one item of swingLevels.
type SwingLevel struct {
	Type  string  `json:"type"`
	Level float64 `json:"level"`
	StructureTimes
}

const (
	swingLevelBars  = 50
	swingLevelLimit = 10
)

func init() {
	register(Definition{
		Type: "swingLevels", Category: Structure, Shape: List, Memory: Recursive,
		drawing: Drawing{Marks: []Mark{{
			Style: Level, Ink: QuietInk, Price: "level", From: "time", Side: "type", Label: "swing", Name: "type",
			ShowsPrice: true,
		}}},
		Doc: Doc{
			Label: "Swings", DisplayName: "Swing levels", Unit: structureList,
			Description: "Up to 10 alternating swing highs and lows in the last 50 bars, oldest first. " +
				"A swing is the extreme of the 14 bars before it and the 15 after." + structureRepaints,
			Interpretation: "Rising highs and lows mark an uptrend. Stops often sit just beyond a swing.",
		},
		Fields: withStructureTimes("the swing's bar", "the 15th bar after the swing",
			structureField("type", "Type", "Swing type", `"high" or "low".`,
				"A high may act as resistance, a low as support.", structureLabel),
			structureField("level", "Level", "Swing level", "The swing bar's high or low.",
				"A close beyond it breaks the swing.", inPrice),
		),
		warmUp:  func(Args, int64) int { return swingLevelBars + swingWarmUp(majorSwingLength) },
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: swingLevels(f)} },
	})
}

func swingLevels(f *Frame) []SwingLevel {
	swings := f.recentSwings(majorSwingLength, swingLevelBars)
	swings = swings[max(0, len(swings)-swingLevelLimit):]
	levels := make([]SwingLevel, len(swings))
	for i, s := range swings {
		levels[i] = SwingLevel{s.side.named("high", "low"), s.level, f.structureTimes(s.bar, s.bar+majorSwingLength)}
	}
	return levels
}
