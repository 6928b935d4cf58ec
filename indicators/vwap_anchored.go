package indicators

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"
)

func init() {
	anchor := text("anchor", "M", "Where the sums start: a date or an RFC 3339 time (UTC unless it says otherwise), "+
		"Unix seconds, or D, W, M, Q or Y to restart with each period.")
	anchor.parse = func(given Value) (Value, error) {
		name := strings.TrimSpace(given.String())
		if _, _, isTime := anchorTime(name); !isTime && vwapAnchors[strings.ToUpper(name)].seconds == 0 {
			return Value{}, errors.New("must be a date such as 2024-03-15, a time such as 2024-03-15T14:30:00Z, " +
				"Unix seconds, or one of: D, W, M, Q, Y")
		}
		return TextValue(name), nil
	}
	register(Definition{
		Type: "anchoredVwap", Category: Volume, Shape: Group, Memory: Recursive,
		Doc: Doc{
			"AVWAP", "Anchored VWAP",
			"The VWAP from the first bar at or after the anchor, with bands. It is null before that, " +
				"and throughout if the bars begin after the anchor.",
			"The average price paid since an event, such as a report or a low.", inPrice,
		},
		Params: []Param{anchor, factor("std", 1, "Standard deviations from the VWAP to each band.")},
		Fields: []Field{
			structureField("vwap", "AVWAP", "Anchored VWAP",
				"Σ(typical price·volume)/Σvolume; null until there is volume.",
				"Above it, those who bought since the anchor are in profit.", inPrice),
			structureField("upper", "AVWAP upper", "Upper band",
				"vwap + std volume-weighted standard deviations of the typical price.", "The price is high here.",
				inPrice),
			structureField("lower", "AVWAP lower", "Lower band", "vwap less the same.", "The price is low here.",
				inPrice),
		},
		drawing: Drawing{Bands: asChannel.Bands, Plots: []Plot{
			{Field: "vwap", Style: Line}, {Field: "upper", Label: "upper", Style: Line, Ink: SameInk},
			{Field: "lower", Label: "lower", Style: Line, Ink: SameInk},
		}},
		minBars: sumOfWindows(1), compute: computeAnchoredVWAP,
		anchor: func(a Args) (int64, bool) {
			at, _, isTime := anchorTime(a.Text("anchor"))
			return at, isTime
		},
		warmUp: func(a Args, barSeconds int64) int {
			if each := vwapAnchorOf(a); each.seconds > 0 {
				return barsStartingWithin(each.seconds, barSeconds) * 8 / 7 // an eighth is dropped to test settling
			}
			return WholeHistoryBars
		},
	})
}

// anchorTime reads a moment, and how many seconds it spans. Numbers of eight digits or fewer are refused, as they
// are more likely dates or counts of bars than times before 1973.
func anchorTime(name string) (unix, seconds int64, ok bool) {
	if number, isNumber := TextValue(name).number(); isNumber {
		return int64(number), 1, number >= 1e8 && number <= largestOffset
	}
	if day, err := time.Parse(time.DateOnly, name); err == nil {
		return day.Unix(), oneDay, true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if at, err := time.Parse(layout, strings.Replace(name, " ", "T", 1)); err == nil {
			return at.Unix(), 1, true
		}
	}
	return 0, 0, false
}

func computeAnchoredVWAP(f *Frame, a Args) Result {
	means, deviations, prices, each := f.blank(), f.blank(), f.typicalPrice(), vwapAnchorOf(a)
	from := 0
	if at, seconds, isTime := anchorTime(a.Text("anchor")); isTime {
		from, _ = slices.BinarySearch(f.Time, at)
		if f.Time[0] >= at+seconds {
			from = f.Len()
		}
	}
	for to := f.Len(); from < f.Len(); from = to {
		if each.seconds > 0 {
			to = f.nextPeriod(each, from, 0)
		}
		// West's update keeps the scatter clear of cancellation, and never below 0.
		var mean, scatter, total float64
		for i := from; i < to; i++ {
			if volume := f.Volume[i]; volume > 0 {
				distance, share := prices[i]-mean, volume/(total+volume)
				mean, scatter, total = mean+share*distance, scatter+total*share*distance*distance, total+volume
			}
			if total > 0 {
				means[i], deviations[i] = mean, math.Sqrt(scatter/total)
			}
		}
	}
	upper, lower := f.envelope(means, deviations, a.Float("std"))
	return seriesResult(means, upper, lower)
}
