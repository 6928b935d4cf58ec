package indicators

// OrderBlock is one item of orderBlocks.
type OrderBlock struct {
	Type             string   `json:"type"`
	Top              float64  `json:"top"`
	Bottom           float64  `json:"bottom"`
	CandleIdx        int      `json:"candleIdx"`
	DistancePct      *float64 `json:"distancePct"`
	MitigatedWick    bool     `json:"mitigatedWick"`
	MitigatedClose   bool     `json:"mitigatedClose"`
	MitigatedWickAt  *int64   `json:"mitigatedWickAt"`
	MitigatedCloseAt *int64   `json:"mitigatedCloseAt"`
	TouchCount       int      `json:"touchCount"`
	TouchEvents      []int    `json:"touchEvents"`
	StructureTimes
}

const (
	orderBlockLimit = 40
	// Touches this soon after the block are part of the move that made it.
	orderBlockFormingBars = 5
)

func init() {
	register(Definition{
		Type: "orderBlocks", Category: SMC, Shape: List, Memory: WholeHistory,
		drawing: Drawing{Marks: []Mark{{
			Style: Zone, Price: "top", EndPrice: "bottom", From: "time", Side: "type", Label: "OB",
			Ended: "mitigatedClose", EndedLabel: "broken",
		}}},
		Doc: Doc{
			Label: "OB", DisplayName: "Order blocks", Unit: structureList,
			Description: "The deepest bar of each pullback that ended in a close beyond a swing; " +
				"the 40 nearest. A block is dropped once price has pierced its far edge and later passed its near " +
				"edge again." +
				structureRepaints,
			Interpretation: "Zones where a strong move began, watched for a reaction when price returns.",
		},
		Fields: withStructureTimes("the block's bar", "the bar that closed beyond the swing",
			structureField("type", "Type", "Block type",
				`"bullish" after a close above a swing high, "bearish" after one below a swing low.`,
				"Bullish blocks are read as demand, bearish ones as supply.", structureLabel),
			structureField("top", "Top", "Block top", "The high of the block's bar.",
				"The near edge of a bullish block, the far edge of a bearish one.", inPrice),
			structureField("bottom", "Bottom", "Block bottom", "The low of the block's bar.",
				"The far edge of a bullish block, the near edge of a bearish one.", inPrice),
			structureField("candleIdx", "Bar", "Block bar", "Position of the block's bar, counted from 0.",
				"A larger number is a fresher block.", structureIndex),
			distanceField("100·(close − top)/close if bullish, 100·(bottom − close)/close if bearish",
				"Positive while price is clear of the block; negative inside or through it."),
			structureField("mitigatedWick", "Wicked", "Mitigated by a wick",
				"Whether a bar after the confirming one traded past the far edge.",
				"The block has been pierced, which weakens it.", structureFlag),
			structureField("mitigatedClose", "Closed through", "Mitigated by a body",
				"Whether a bar after the confirming one opened or closed past the far edge.",
				"The block is usually taken to have failed.", structureFlag),
			structureField("mitigatedWickAt", "Wicked at", "Wick mitigation time",
				"Start of the first bar that traded past the far edge, or null.", "When the block was first pierced.",
				structureTime),
			structureField("mitigatedCloseAt", "Closed through at", "Body mitigation time",
				"Start of the first bar that opened or closed past the far edge, or null.", "When the block failed.",
				structureTime),
			structureField("touchCount", "Touches", "Touch count",
				"Visits to the zone that began more than 5 bars after the block.", "0 is an untested block.", "count"),
			structureField("touchEvents", "Visits", "Touch events",
				"For each run of bars that overlap the zone, how many bars after the block it began.",
				"Shows how often and how lately the zone was tested.", "bars"),
		),
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: orderBlocks(f)} },
	})
}

// blockBars locates an order block. Its side is that of the broken swing, so
// highSide is bullish and the block's far edge lies on the opposite side.
type blockBars struct {
	side                       priceSide
	origin, breakout, piercing int
}

func orderBlocks(f *Frame) []OrderBlock {
	nearest := shortlist[blockBars]{limit: orderBlockLimit}
	bearishOrigins := map[int]bool{}
	// Bearish blocks go first because they win a bar that both kinds land on.
	for _, block := range activeBlocks(f, lowSide) {
		bearishOrigins[block.origin] = true
		nearest.offer(block, signedDistance(f.lastClose(), f.Low[block.origin], f.lastClose()), block.origin)
	}
	for _, block := range activeBlocks(f, highSide) {
		if !bearishOrigins[block.origin] {
			nearest.offer(block, signedDistance(f.High[block.origin], f.lastClose(), f.lastClose()), block.origin)
		}
	}
	blocks := make([]OrderBlock, len(nearest.entries))
	for i, entry := range nearest.entries {
		blocks[i] = describeBlock(f, entry.item, entry.distance)
	}
	return blocks
}

// activeBlocks lists the blocks of one side that have not been dropped.
func activeBlocks(f *Frame, side priceSide) []blockBars {
	var blocks []blockBars
	swings := f.swings(majorSwingLength)
	nearEdges, farEdges := f.wicks(side), f.wicks(-side)
	for i, s := range swings {
		if s.side != side {
			continue
		}
		// Sides alternate, so the next swing on this side is two ahead.
		breakout := f.closeCrossings(side).firstBeyond(s.bar+1, s.level)
		if breakout == noCrossing || i+2 < len(swings) && breakout > swings[i+2].bar {
			continue
		}
		origin := s.bar + 1
		for bar := origin + 1; bar < breakout; bar++ {
			if !side.beyond(farEdges[bar], farEdges[origin]) {
				origin = bar
			}
		}
		piercing := f.wickCrossings(-side).firstBeyond(breakout+1, farEdges[origin])
		if piercing == noCrossing || f.wickCrossings(side).firstBeyond(piercing+1, nearEdges[origin]) == noCrossing {
			blocks = append(blocks, blockBars{side, origin, breakout, piercing})
		}
	}
	return blocks
}

func describeBlock(f *Frame, bars blockBars, distance priceDistance) OrderBlock {
	block := OrderBlock{
		Type:           bars.side.bias(),
		Top:            f.High[bars.origin],
		Bottom:         f.Low[bars.origin],
		CandleIdx:      bars.origin,
		DistancePct:    distance.reported(),
		TouchEvents:    blockTouches(f, bars.origin),
		StructureTimes: f.structureTimes(bars.origin, bars.breakout),
	}
	for _, barsAfter := range block.TouchEvents {
		if barsAfter > orderBlockFormingBars {
			block.TouchCount++
		}
	}
	if bars.piercing == noCrossing {
		return block
	}
	block.MitigatedWick, block.MitigatedWickAt = true, new(f.Time[bars.piercing])
	farSide := -bars.side
	farEdge := f.wicks(farSide)[bars.origin]
	for bar := bars.piercing; bar < f.Len(); bar++ {
		if farSide.beyond(f.Open[bar], farEdge) || farSide.beyond(f.Close[bar], farEdge) {
			block.MitigatedClose, block.MitigatedCloseAt = true, new(f.Time[bar])
			break
		}
	}
	return block
}

// blockTouches lists, in bars after origin, the start of each run of bars that overlap it.
func blockTouches(f *Frame, origin int) []int {
	top, bottom := f.High[origin], f.Low[origin]
	lows, highs := f.wickCrossings(lowSide), f.wickCrossings(highSide)
	touches := []int{}
	lastInside := noCrossing
	for bar := origin + 1; bar != noCrossing && bar < f.Len(); {
		switch {
		case f.Low[bar] > top:
			bar = lows.firstReaching(bar, top)
		case f.High[bar] < bottom:
			bar = highs.firstReaching(bar, bottom)
		default:
			if lastInside != bar-1 {
				touches = append(touches, bar-origin)
			}
			lastInside = bar
			bar++
		}
	}
	return touches
}
