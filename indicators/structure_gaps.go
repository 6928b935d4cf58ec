package indicators

import "math"

// FairValueGap is one item of fvg.
type FairValueGap struct {
	Type        string   `json:"type"`
	Top         float64  `json:"top"`
	Bottom      float64  `json:"bottom"`
	CandleIdx   int      `json:"candleIdx"`
	DistancePct *float64 `json:"distancePct"`
	StructureTimes
}

const gapLimit = 15

func init() {
	gaps := Definition{
		Type: "fvg", Category: SMC, Shape: List, Memory: WholeHistory,
		drawing: Drawing{Marks: []Mark{{
			Style: Zone, Price: "top", EndPrice: "bottom", From: "time", Side: "type", Label: "FVG",
		}}},
		Doc: Doc{
			Label: "FVG", DisplayName: "Fair value gaps", Unit: structureList,
			Description: "Up to 15 price ranges left open between the two neighbours of a bar and not touched " +
				"since, by rising distancePct." + structureRepaints,
			Interpretation: "Price moved through these ranges in one direction only; " +
				"traders watch for a return to them.",
		},
		Fields: withStructureTimes("the middle bar of the three", "the third bar",
			structureField("type", "Type", "Gap type", `"bullish" if the middle bar rose, "bearish" if it fell.`,
				"A bullish gap is read as support, a bearish one as resistance.", structureLabel),
			structureField("top", "Top", "Gap top", "The third bar's low if bullish, the first bar's low if bearish.",
				"A bullish gap ends when a low reaches it.", inPrice),
			structureField("bottom", "Bottom", "Gap bottom",
				"The first bar's high if bullish, the third bar's high if bearish.",
				"A bearish gap ends when a high reaches it.", inPrice),
			structureField("candleIdx", "Bar", "Gap bar", "Position of the middle bar, counted from 0.",
				"A larger number is a fresher gap.", structureIndex),
			distanceField("100·abs(close − the gap's middle)/close", "Nearer gaps are likely to be tested first."),
		),
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: fairValueGaps(f)} },
	}
	alias := gaps
	alias.Type = "fvgs"
	alias.Doc.Description = "Another name for fvg. " + gaps.Doc.Description
	register(gaps, alias)
}

type openGap struct {
	side        priceSide
	top, bottom float64
}

// fairValueGaps walks back from the last bar, so that the extremes of all
// later bars are at hand to say whether a gap has been touched.
func fairValueGaps(f *Frame) []FairValueGap {
	nearest := shortlist[openGap]{limit: gapLimit}
	offer := func(bar int, gap openGap) {
		nearest.offer(gap, plainDistance(finiteMean(gap.top, gap.bottom), f.lastClose()), bar)
	}
	laterLow, laterHigh := math.Inf(1), math.Inf(-1) // of bars i+2 on
	for i := f.Len() - 2; i >= 1; i-- {
		if low := f.Low[i+1]; low < laterLow {
			laterLow = low
			if f.Close[i] > f.Open[i] && f.High[i-1] < low {
				offer(i, openGap{highSide, low, f.High[i-1]})
			}
		}
		if high := f.High[i+1]; high > laterHigh {
			laterHigh = high
			if f.Close[i] < f.Open[i] && f.Low[i-1] > high {
				offer(i, openGap{lowSide, f.Low[i-1], high})
			}
		}
	}
	gaps := make([]FairValueGap, len(nearest.entries))
	for i, entry := range nearest.entries {
		gap, bar := entry.item, entry.order
		gaps[i] = FairValueGap{
			gap.side.bias(), gap.top, gap.bottom, bar, entry.distance.reported(), f.structureTimes(bar, bar+1),
		}
	}
	return gaps
}
