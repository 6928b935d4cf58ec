package indicators

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"time"
)

func init() {
	register(Definition{
		Type: "vwap", Category: Volume,
		Doc: Doc{
			"VWAP", "Volume-weighted average price",
			"Σ(typical price·volume)/Σvolume since the start of the trading day, week, month, quarter or year; " +
				"null until there is volume.",
			"The period's average traded price: above it, the period's buyers are in profit.", inPrice,
		},
		Params: []Param{
			text("anchor", "D", "When the sums restart: D, W (Monday), M, Q or Y."),
			{
				Name: "sessionOffset", Aliases: []string{"session_offset"}, Kind: Duration, Default: NumberValue(0),
				parse: parseSessionOffset,
				Doc: `Added to each bar's time before its period is found: seconds, ` +
					`or text such as "1h30m". "-5h" restarts at 05:00 UTC, whatever the market's calendar.`,
			},
		},
		check: func(a Args) error {
			if vwapAnchorOf(a).seconds == 0 {
				return errors.New("anchor must be one of: D, W, M, Q, Y")
			}
			return nil
		},
		minBars: sumOfWindows(1), compute: computeVWAP,
		warmUp: func(a Args, barSeconds int64) int { return barsStartingWithin(vwapAnchorOf(a).seconds, barSeconds) },
	})
}

var vwapAnchors = map[string]period{"D": daily, "W": weekly, "M": monthly, "Q": quarterly, "Y": yearly}

func vwapAnchorOf(a Args) period { return vwapAnchors[strings.ToUpper(a.Text("anchor"))] }

var (
	wholeSeconds   = regexp.MustCompile(`^[+-]?\d+$`)
	durationGroups = regexp.MustCompile(`^[+-]?(\d+[hms])+$`)
)

// largestOffset, in seconds, is the span of all bar times. It keeps their sum
// with an offset within the calendar.
const largestOffset = 1e11

func parseSessionOffset(given Value) (Value, error) {
	seconds, ok := given.Number, given.IsNumber
	switch {
	case wholeSeconds.MatchString(given.Text):
		seconds, ok = given.number()
	case durationGroups.MatchString(given.Text):
		duration, err := time.ParseDuration(given.Text)
		seconds, ok = duration.Seconds(), err == nil
	}
	if !ok || !(math.Abs(seconds) <= largestOffset) {
		return Value{}, errors.New("is not a valid duration")
	}
	return NumberValue(math.Trunc(seconds)), nil
}

func computeVWAP(f *Frame, a Args) Result {
	anchor, offset, out := vwapAnchorOf(a), int64(a.Int("sessionOffset")), f.column()
	restart := 0
	// The sums hold distances from the period's first traded price, so that a
	// period at one price gives exactly that price.
	var base, turnover, volume float64
	for i, price := range f.typicalPrice() {
		if i == restart {
			restart, turnover, volume = f.nextPeriod(anchor, i, offset), 0, 0
		}
		if volume == 0 {
			base = price
		}
		turnover += (price - base) * f.Volume[i]
		volume += f.Volume[i]
		out[i] = base + quotient(turnover, volume)
	}
	return seriesResult(out)
}
