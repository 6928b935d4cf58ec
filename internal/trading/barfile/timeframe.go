package barfile

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
)

const (
	// longestIntraday separates the steps within a session from the breaks between sessions.
	longestIntraday = 12 * api.Hour
	daysPerMonth    = 365.25 / 12
	// maxSampledGaps bounds the work; the newest bars are the ones that count.
	maxSampledGaps = 20_000
)

// timeframeOf tells the bars' length from their strictly rising times, or returns zero.
func timeframeOf(times []int64) api.Timeframe {
	times = times[max(len(times)-maxSampledGaps-1, 0):]
	gaps := make([]int64, len(times)-1)
	for i := range gaps {
		gaps[i] = times[i+1] - times[i]
	}
	// A download may end with the bar in progress, stamped with the time of its last trade.
	if n := len(gaps); n > 1 && !isWholeDays(gaps[n-1]) && count(gaps[:n-1], isWholeDays) == n-1 &&
		(n > 2 || gaps[1]%api.Minute != 0) {
		gaps = gaps[:n-1]
	}
	short := count(gaps, func(gap int64) bool { return gap <= longestIntraday })
	switch {
	case len(gaps) == 0:
		return api.Timeframe{}
	case short*50 <= len(gaps) && count(gaps, isWholeDays)*3 >= len(gaps)*2:
		return calendarTimeframe(gaps)
	case short == 0:
		return api.Timeframe{}
	}
	return api.Timeframe{Seconds: intradayStep(gaps)}
}

// isWholeDays allows for the hour by which daylight saving moves a daily bar.
func isWholeDays(gap int64) bool {
	return gap > longestIntraday && (gap+api.Hour)%api.Day <= 2*api.Hour
}

func intradayStep(gaps []int64) int64 {
	steps := slices.DeleteFunc(slices.Clone(gaps), func(gap int64) bool { return gap > longestIntraday })
	usual, times := mode(steps)
	// A session's first or last bar may be a short one, like 09:30 before 10:00.
	isBreak := func(i int) bool { return i < 0 || i == len(gaps) || gaps[i] > max(usual, 4*api.Hour) }
	shorter := 0
	for i, gap := range gaps {
		isStub := (isBreak(i-1) || isBreak(i+1)) && (usual >= api.Hour || gap%api.Minute != 0)
		clocksMoved := usual > 2*api.Hour && gap == usual-api.Hour
		if gap < usual && !isStub && !clocksMoved {
			shorter++
		}
	}
	step := gcd(steps)
	isRegular := times*2 >= len(steps) && shorter*50 <= len(steps)
	if isRegular && times >= 3 {
		step = usual
	}
	switch {
	case step%api.Minute == 0 && (api.Day%step == 0 || times > 1):
		return step
	case api.Minute%step == 0 && (step >= 5 || isRegular && step == usual):
		return step
	case isRegular && times*10 >= len(steps)*9 && times >= 3:
		return step
	}
	return 0 // ticks, or bars of equal range or volume
}

func calendarTimeframe(gaps []int64) api.Timeframe {
	days := make([]int64, 0, len(gaps))
	for _, gap := range gaps {
		if gap > longestIntraday {
			days = append(days, (gap+api.Day/2)/api.Day)
		}
	}
	usual, times := mode(days)
	if times == len(days) && times >= 3 && usual <= 28 {
		return api.Timeframe{Seconds: usual * api.Day}
	}
	// Weekly and monthly bars start on the first trading day, which holidays move.
	if months := commonMultiple(days, daysPerMonth, 5); months > 0 {
		if months > 12 {
			months = gcd([]int64{months, 12})
		}
		return api.Timeframe{Months: int(months)}
	}
	if weeks := commonMultiple(days, 7, 2); weeks > 0 {
		if times < 2 || weeks > 4 {
			weeks = 1
		}
		return api.Timeframe{Seconds: weeks * api.Week}
	}
	if usual == 7 && slices.Min(days) > 2 {
		return api.Timeframe{Seconds: api.Week}
	}
	if slices.Min(days) <= 4 {
		return api.Timeframe{Seconds: api.Day}
	}
	return api.Timeframe{}
}

// commonMultiple is the number of periods that divides nearly all the gaps,
// give or take slack days, or 0 if they are not whole periods.
func commonMultiple(days []int64, period, slack float64) int64 {
	var multiples []int64
	misfits := 0
	for i, gap := range days {
		periods := math.Round(float64(gap) / period)
		isEdge := len(days) > 2 && (i == 0 || i == len(days)-1) // the first and last periods may be partial
		if periods > 0 && math.Abs(float64(gap)-periods*period) <= slack {
			multiples = append(multiples, int64(periods))
		} else if !isEdge {
			misfits++
		}
	}
	if misfits*20 > len(days) || len(multiples)*2 < len(days) {
		return 0
	}
	return gcd(multiples)
}

// mode is the commonest value, the smallest of them in a tie.
func mode(values []int64) (value int64, times int) {
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	for len(sorted) > 0 {
		run, _ := slices.BinarySearch(sorted, sorted[0]+1)
		if run > times {
			value, times = sorted[0], run
		}
		sorted = sorted[run:]
	}
	return value, times
}

func gcd(values []int64) (divisor int64) {
	for _, v := range values {
		for v != 0 {
			divisor, v = v, divisor%v
		}
	}
	return divisor
}

func count(values []int64, matches func(int64) bool) (n int) {
	for _, v := range values {
		if matches(v) {
			n++
		}
	}
	return n
}
