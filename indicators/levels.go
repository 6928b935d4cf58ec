package indicators

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Price levels that traders derive from an earlier range.

// pivotRanks is how many supports, and how many resistances, a method can have.
const pivotRanks = 4

// pivotMethods give the resistances of a period's high, low and close. Supports are those of the prices upside down.
var pivotMethods = map[string]func(high, low, last float64) [pivotRanks]float64{
	"floor": func(high, low, last float64) [pivotRanks]float64 {
		pivot := typicalOf(high, low, last)
		return [...]float64{2*pivot - low, pivot + (high - low), high + 2*(pivot-low), noValue}
	},
	"fibonacci": func(high, low, last float64) [pivotRanks]float64 {
		pivot, width := typicalOf(high, low, last), high-low
		return [...]float64{pivot + 0.382*width, pivot + 0.618*width, pivot + width, noValue}
	},
	"camarilla": func(high, low, last float64) [pivotRanks]float64 {
		width := 1.1 * (high - low)
		return [...]float64{last + width/12, last + width/6, last + width/4, last + width/2}
	},
}

var pivotPeriods = map[string]period{
	"D": daily, "1D": daily, "DAY": daily, "W": weekly, "1W": weekly, "WEEK": weekly, "M": monthly, "MONTH": monthly,
}

// pivotPeriodOf is zero for an unknown name. 1M is a month, but 1m would be a minute.
func pivotPeriodOf(a Args) period {
	if a.Text("period") == "1M" {
		return monthly
	}
	return pivotPeriods[strings.ToUpper(a.Text("period"))]
}

// retracementShares are the Fibonacci levels, in tenths of a per cent of the move.
var retracementShares = []int{236, 382, 500, 618, 786}

func init() { register(pivotsType(), fibonacciType()) }

func pivotsType() Definition {
	fields := []Field{structureField("pivot", "P", "Pivot", "P = (H + L + C)/3 of the previous period.",
		"Trading above it is bullish; below, bearish.", inPrice)}
	plots := []Plot{{Field: "pivot", Label: "P", Style: Steps}}
	for _, side := range []struct {
		letter, name, reading string
		ink                   Ink
		formulas              [pivotRanks]string
	}{
		{"r", "Resistance ", "A rise may stall here.", DownInk, [...]string{
			"2P − L, P + 0.382W or C + 1.1W/12", "P + W, P + 0.618W or C + 1.1W/6", "H + 2(P − L), P + W or C + 1.1W/4",
			"null, null or C + 1.1W/2",
		}},
		{"s", "Support ", "A fall may stall here.", UpInk, [...]string{
			"2P − H, P − 0.382W or C − 1.1W/12", "P − W, P − 0.618W or C − 1.1W/6", "L − 2(H − P), P − W or C − 1.1W/4",
			"null, null or C − 1.1W/2",
		}},
	} {
		for i, formula := range side.formulas {
			rank := strconv.Itoa(i + 1)
			label := strings.ToUpper(side.letter) + rank
			fields = append(fields, structureField(side.letter+rank, label, side.name+rank,
				"By the floor, fibonacci and camarilla methods: "+formula+".", side.reading, inPrice))
			plots = append(plots, Plot{Field: side.letter + rank, Label: label, Style: Steps, Ink: side.ink})
		}
	}
	return Definition{
		Type: "pivots", Category: Range, Shape: Group, Fields: fields, drawing: Drawing{Plots: plots},
		Doc: Doc{
			"Pivots", "Pivot points",
			"Supports and resistances from the high H, low L, close C and range W of the previous trading day, week " +
				"or month. They are null until the bars have covered one from its start, and need bars no longer " +
				"than the period.",
			"Many traders watch these levels, most of all within the day.", inPrice,
		},
		Params: []Param{
			oneOf("method", "floor", "The formulas", "floor", "fibonacci", "camarilla"),
			text("period", "D", "D for the trading day, W for the week or M for the month."),
		},
		check: func(a Args) error {
			if pivotPeriodOf(a).seconds == 0 {
				return errors.New("period must be one of: D, W, M")
			}
			return nil
		},
		minBars: sumOfWindows(2), compute: computePivots,
		warmUp: func(a Args, barSeconds int64) int {
			// Two periods, and one bar more, which shows that the earlier is whole.
			return 2 * barsStartingWithin(pivotPeriodOf(a).seconds, barSeconds)
		},
	}
}

func computePivots(f *Frame, a Args) Result {
	method, each := pivotMethods[a.Text("method")], pivotPeriodOf(a)
	columns := make([][]float64, 1+2*pivotRanks)
	for k := range columns {
		columns[k] = f.column()
	}
	high, low, last := noValue, noValue, noValue
	var to int
	for from := 0; from < f.Len(); from = to {
		to = f.nextPeriod(each, from, 0)
		pivot, above, below := typicalOf(high, low, last), method(high, low, last), method(-low, -high, -last)
		for i := from; i < to; i++ {
			columns[0][i] = pivot
			for k := range pivotRanks {
				columns[1+k][i], columns[1+pivotRanks+k][i] = above[k], 0-below[k]
			}
		}
		if to < f.Len() && (from > 0 || f.firstPeriodIsWhole(each, to)) {
			high, low, last = slices.Max(f.High[from:to]), slices.Min(f.Low[from:to]), f.Close[to-1]
		}
	}
	return seriesResult(columns...)
}

func fibonacciType() Definition {
	fields := []Field{
		copiedPriceField("high", "High", "Swing high", "The highest high of the last length bars.",
			"One end of the move."),
		copiedPriceField("low", "Low", "Swing low", "The lowest low of the last length bars.", "The other end."),
		structureField("direction", "Direction", "Direction of the move",
			"1 if the high came after the low, or in the same bar; else −1. The latest of equal extremes counts.",
			"After a rise the levels are supports; after a fall, resistances.", asDirection),
	}
	fields[0].Bounds, fields[1].Bounds = "high", "low"
	plots := []Plot{
		{Field: "high", Label: "high", Style: Level}, {Field: "low", Label: "low", Style: Level, Ink: SameInk},
	}
	for _, share := range retracementShares {
		name, label := "level"+strconv.Itoa(share), strconv.FormatFloat(float64(share)/10, 'f', -1, 64)+"%"
		fields = append(fields, structureField(name, label, label+" retracement",
			label+" of the way back from the later extreme to the earlier one.", "A pullback may end here.", inPrice))
		plots = append(plots, Plot{Field: name, Label: label, Style: Level, Ink: SameInk})
	}
	return Definition{
		Type: "fibonacci", Category: Range, Shape: Group, Fields: fields, drawing: Drawing{Plots: plots},
		Doc: Doc{
			"Fibonacci", "Fibonacci retracements",
			"At each bar, the retracement levels of the move between the extremes of the last length bars.",
			"Pullbacks to 38.2%, 50% and 61.8% are the most watched.", inPrice,
		},
		Params: lengthOnly(100), check: checkTwoBars, minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)),
		compute: computeFibonacci,
	}
}

func computeFibonacci(f *Frame, a Args) Result {
	n := a.Int("length")
	channel, directions := f.channel(n), f.difference(f.recency(highSide, n), f.recency(lowSide, n))
	for i, lead := range directions {
		directions[i] = float64(2*oneIf(lead >= 0) - 1)
	}
	blankFirst(directions, n-1)
	columns := [][]float64{channel.highest, channel.lowest, directions}
	for _, share := range retracementShares {
		levels := f.column()
		for i, direction := range directions {
			from, to := channel.highest[i], channel.lowest[i]
			if direction < 0 {
				from, to = to, from
			}
			levels[i] = from + float64(share)/1000*(to-from)
		}
		columns = append(columns, levels)
	}
	return seriesResult(columns...)
}
