package indicators

import "slices"

// StructureBreak is one item of bosChoch.
type StructureBreak struct {
	Event     string  `json:"event"`
	Direction string  `json:"direction"`
	Level     float64 `json:"level"`
	BrokenAt  int64   `json:"brokenAt"`
	StructureTimes
}

const structureBreakLimit = 10

func init() {
	register(Definition{
		Type: "bosChoch", Category: SMC, Shape: List, Memory: WholeHistory,
		drawing: Drawing{Marks: []Mark{{
			Style: Level, Price: "level", From: "time", To: "brokenAt", Side: "direction", Name: "event",
		}}},
		Doc: Doc{
			Label: "BOS/CHoCH", DisplayName: "Breaks of structure and changes of character", Unit: structureList,
			Description: "The last 10 swings that price closed beyond on its way to a further swing, oldest first." +
				structureRepaints,
			Interpretation: "A break of structure continues the trend; a change of character is the first sign of " +
				"a reversal.",
		},
		Fields: withStructureTimes("the broken swing's bar",
			"the bar that broke the level or the one that confirmed the further swing, whichever is later",
			structureField("event", "Event", "Event type",
				`"BOS" if the pullback before the break stopped short of the previous one, "CHoCH" if it went further.`,
				"BOS is continuation, CHoCH a possible reversal.", structureLabel),
			structureField("direction", "Direction", "Break direction",
				`"bullish" if a swing high broke, "bearish" if a swing low did.`, "The side now in control.",
				structureLabel),
			structureField("level", "Level", "Broken level", "The high or low of the broken swing.",
				"Often retested from the other side.", inPrice),
			structureField("brokenAt", "Broken", "Broken at", "Start of the first bar that closed beyond the level.",
				"The event itself may only be known later: see confirmedAt.", structureTime),
		),
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: structureBreaks(f)} },
	})
}

// structureBreaks works from the newest swings back. An event is removed by any
// later one that breaks no later, so it stays only if it breaks before them all.
func structureBreaks(f *Frame) []StructureBreak {
	events := []StructureBreak{}
	swings := f.swings(majorSwingLength)
	earliestBreak := f.Len()
	for i := len(swings) - 4; i >= 0 && len(events) < structureBreakLimit; i-- {
		start, broken, pullback, further := swings[i], swings[i+1], swings[i+2], swings[i+3]
		event := breakEvent(broken.side, start.level, broken.level, pullback.level, further.level)
		if event == "" {
			continue
		}
		breakBar := f.closeCrossings(broken.side).firstBeyond(broken.bar+2, broken.level)
		if breakBar == noCrossing || breakBar >= earliestBreak {
			continue
		}
		earliestBreak = breakBar
		times := f.structureTimes(broken.bar, max(breakBar, further.bar+majorSwingLength))
		events = append(events, StructureBreak{event, broken.side.bias(), broken.level, f.Time[breakBar], times})
	}
	slices.Reverse(events)
	return events
}

// breakEvent names the pattern of four consecutive swing levels, or returns "".
// The side is that of the second.
func breakEvent(side priceSide, start, broken, pullback, further float64) string {
	switch {
	case !side.beyond(further, broken):
		return ""
	case side.beyond(pullback, start) && side.beyond(broken, pullback):
		return "BOS"
	case side.beyond(start, pullback) && side.beyond(broken, start):
		return "CHoCH"
	}
	return ""
}
