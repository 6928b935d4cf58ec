package indicators

func init() {
	register(Definition{
		Type: "relativeVolume", Category: Volume,
		Doc: Doc{
			"RVOL", "Relative volume",
			"The volume over its mean on the length trading days before. Intraday bars are compared with those " +
				"at the same time on the market's clock; days with no such bar are left out. Longer bars are " +
				"compared with the length bars before.",
			"1 is normal, and above 2 is unusually busy.", asRatio,
		},
		Params: []Param{
			window("length", 10, "Earlier trading days, or bars if they are a day or longer."),
			oneOf("mode", "bar", "The volume of the bar, or of the day so far", "bar", "cumulative"),
		},
		drawing: Drawing{Plots: asHistogram.Plots, Guides: []float64{1}},
		minBars: lengthPlus(1), stepsPerBar: lengthPlus(0), compute: computeRelativeVolume,
		warmUp: func(a Args, barSeconds int64) int {
			bars := float64(a.Int("length")+1) * float64(barsStartingWithin(oneDay, barSeconds))
			return int(min(bars, largestWindow)) - 1
		},
	})
}

// tradingDay is the bars from..to−1. Adding offset to a bar's time gives its time into the day.
type tradingDay struct {
	from, to int
	offset   int64
}

func computeRelativeVolume(f *Frame, a Args) Result {
	n, volumes := a.Int("length"), f.Volume
	if a.Text("mode") == "cumulative" {
		volumes = f.column()
	}
	out, sums, counts := f.blank(), f.column(), f.column()
	clear(sums)
	clear(counts)
	var days []tradingDay
	intraday := false // whether any day so far has had two bars
	for from := 0; from < f.Len(); from = days[len(days)-1].to {
		today := tradingDay{from, f.nextPeriod(daily, from, 0), f.timeIntoDay(from) - f.Time[from]}
		if a.Text("mode") == "cumulative" {
			total := 0.0
			for i := today.from; i < today.to; i++ {
				total += f.Volume[i]
				volumes[i] = total
			}
		}
		if len(days) >= n {
			for _, day := range days[len(days)-n:] {
				f.matchTimes(today, day, intraday, func(bar, earlier int) {
					sums[bar] += volumes[earlier]
					counts[bar]++
				})
			}
			for i := today.from; i < today.to; i++ {
				out[i] = quotient(volumes[i]*counts[i], sums[i])
			}
		}
		days, intraday = append(days, today), intraday || today.to-today.from > 1
	}
	return seriesResult(out)
}

// matchTimes pairs the bars of two days that start at the same time of day or, unless intraday, their first bars.
func (f *Frame) matchTimes(today, earlier tradingDay, intraday bool, match func(bar, earlier int)) {
	if !intraday {
		match(today.from, earlier.from)
		return
	}
	for i, k := today.from, earlier.from; i < today.to && k < earlier.to; {
		now, then := f.Time[i]+today.offset, f.Time[k]+earlier.offset
		if now == then {
			match(i, k)
		}
		i, k = i+oneIf(now <= then), k+oneIf(then <= now)
	}
}
