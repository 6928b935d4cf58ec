package indicators

import (
	"math"
	"slices"
)

// Oscillators that place the price within its recent range.

func init() {
	register(
		Definition{
			Type: "willr", Category: Momentum, Params: lengthOnly(14),
			drawing: withGuides(-80, -20),
			Doc: Doc{
				"%R", "Williams %R",
				"100·(close − highest high)/(highest high − lowest low) over length bars; null if the range is 0.",
				"Above −20 the close is near the top of its range (overbought); below −80 near the bottom (oversold).",
				"-100 to 0",
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), compute: byLength((*Frame).willr),
		},
		Definition{
			Type: "stoch", Category: Momentum, Shape: Group,
			drawing: withGuides(20, 80),
			Doc: Doc{
				"Stoch", "Stochastic oscillator",
				"100·(close − lowest low)/(highest high − lowest low) over k bars, or 0 if the range is 0, " +
					"smoothed twice.",
				"Above 80 is overbought and below 20 oversold. k crossing d out of either zone is the usual signal.",
				zeroTo100,
			},
			Params: []Param{
				window("k", 14, "Bars in the range."), window("d", 3, "Bars in the mean that turns k into d."),
				window("smoothK", 3, "Bars in the mean that turns the raw value into k.", "smooth_k", "smooth"),
			},
			Fields: []Field{
				{
					Name: "k", Doc: Doc{
						"%K", "Stochastic %K", "The mean of the close's place in its range over smoothK bars.",
						"Above 80 is overbought and below 20 oversold.", zeroTo100,
					},
				},
				{
					Name: "d", Doc: Doc{
						"%D", "Stochastic %D", "The mean of k over d bars.",
						"k crossing above it is bullish; crossing below, bearish.", zeroTo100,
					},
				},
			},
			minBars: sumOfWindows(0, "k", "d", "smoothK"), warmUp: barsBack(sumOfWindows(-3, "k", "d", "smoothK")),
			compute: computeStoch,
		},
		Definition{
			Type: "stochrsi", Category: Momentum, OneSeries: true, Shape: Group, Memory: Recursive,
			drawing: withGuides(20, 80),
			Doc: Doc{
				"StochRSI", "Stochastic RSI",
				"100·(RSI − lowest RSI)/(highest RSI − lowest RSI) over length bars, " +
					"or 0 if the RSI has not moved, smoothed twice.",
				"Reaches its extremes far more often than the RSI. Above 80 is overbought and below 20 oversold.",
				zeroTo100,
			},
			Params: []Param{
				window("length", 14, "Bars in the RSI's range."),
				window("rsiLength", 14, "The RSI's length.", "rsi_length"),
				window("k", 3, "Bars in the mean that turns the raw value into k."),
				window("d", 3, "Bars in the mean that turns k into d."),
			},
			Fields: []Field{
				{
					Name: "k", Doc: Doc{
						"StochRSI %K", "Stochastic RSI %K", "The mean of the RSI's place in its range over k bars.",
						"Above 80 is overbought and below 20 oversold.", zeroTo100,
					},
				},
				{
					Name: "d", Doc: Doc{
						"StochRSI %D", "Stochastic RSI %D", "The mean of k over d bars.",
						"k crossing above it is bullish; crossing below, bearish.", zeroTo100,
					},
				},
			},
			minBars: sumOfWindows(0, "length", "rsiLength", "k", "d"), compute: computeStochRSI,
			warmUp: func(a Args, _ int64) int {
				return wilderWarmUp(a.Int("rsiLength")) + a.Int("length") + a.Int("k") + a.Int("d")
			},
		},
		Definition{
			Type: "fisher", Category: Momentum, Shape: Group, Memory: Recursive,
			Doc: Doc{
				"Fisher", "Fisher transform",
				"ln((1+v)/(1−v)), smoothed, where v is the smoothed place of (high+low)/2 in its range of length " +
					"bars, from −1 to 1.",
				"Sharpens turning points: a cross of the signal line at an extreme suggests a reversal.", asScore,
			},
			Params: []Param{lengthParam(9), window("signal", 1, "Bars by which the signal line trails.")},
			Fields: []Field{
				{
					Name: "fisher", Doc: Doc{
						"Fisher", "Fisher line", "The mean of ln((1+v)/(1−v)) and its own previous value.",
						"Beyond ±2 the move is stretched.", asScore,
					},
				},
				{
					Name: "signal", Doc: Doc{
						"Fisher signal", "Fisher signal line", "The Fisher line as it stood signal bars earlier.",
						"The Fisher line crossing above it is bullish; crossing below, bearish.", asScore,
					},
				},
			},
			minBars: lengthPlus(1), compute: computeFisher,
			warmUp: barsBack(sumOfWindows(fadeBars(1-fisherKeep)+fadeBars(0.5), "length", "signal")),
		},
		Definition{
			Type: "cci", Category: Momentum,
			drawing: withGuides(-100, 100),
			Doc: Doc{
				"CCI", "Commodity channel index",
				"(typical price − its mean)/(c · its mean absolute deviation) over length bars; " +
					"null if it has not moved.",
				"Beyond ±100 the price is unusually far from its mean: a strong trend, or a stretched one.", asScore,
			},
			Params: []Param{
				lengthParam(14), factor("c", 0.015, "Scales the deviation; 0.015 keeps most values within ±100."),
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), stepsPerBar: lengthPlus(0), compute: computeCCI,
		},
		Definition{
			Type: "uo", Category: Momentum,
			drawing: withGuides(30, 70),
			Doc: Doc{
				"UO", "Ultimate oscillator",
				"Σ(close − true low)/Σ true range over the fast, medium and slow windows, weighted 4:2:1, in per cent.",
				"Above 70 is overbought and below 30 oversold. Mostly read for divergence from the price.", zeroTo100,
			},
			Params: []Param{
				window("fast", 7, "Bars in the shortest window."), window("medium", 14, "Bars in the middle window."),
				window("slow", 28, "Bars in the longest window."),
			},
			check:   checkIncreasing("fast", "medium", "slow"),
			minBars: sumOfWindows(1, "slow"), warmUp: barsBack(sumOfWindows(0, "slow")), compute: computeUltimate,
		},
	)
	alias := *registry["uo"]
	alias.Type = "ultosc"
	alias.Doc.Description = "Another name for uo. " + alias.Doc.Description
	register(alias)
}

func (f *Frame) willr(n int) []float64 {
	out, channel := f.column(), f.channel(n)
	closes, highest, lowest := f.Close[:len(out)], channel.highest[:len(out)], channel.lowest[:len(out)]
	for i := range out {
		out[i] = 100 * quotient(closes[i]-highest[i], highest[i]-lowest[i])
	}
	return out
}

// stochastic smooths x's place in its channel into the lines k and d.
func (f *Frame) stochastic(x []float64, channel priceChannel, flat float64, kBars, dBars int) Result {
	k := f.rollingMean(f.placeInChannel(x, channel, flat), kBars)
	return seriesResult(k, f.rollingMean(k, dBars))
}

// placeInChannel places x in its channel from 0 to 100, or at 0 if the channel is no wider than flat.
func (f *Frame) placeInChannel(x []float64, channel priceChannel, flat float64) []float64 {
	raw := f.column()
	x, highest, lowest := x[:len(raw)], channel.highest[:len(raw)], channel.lowest[:len(raw)]
	for i := range raw {
		if width := highest[i] - lowest[i]; width <= flat {
			raw[i] = f.placeholder
		} else {
			raw[i] = 100 * ((x[i] - lowest[i]) / width)
		}
	}
	return raw
}

func computeStoch(f *Frame, a Args) Result {
	return f.stochastic(f.Close, f.channel(a.Int("k")), 0, a.Int("smoothK"), a.Int("d"))
}

func computeStochRSI(f *Frame, a Args) Result {
	const roundingNoise = 1e-9 // an RSI wobbles by less than this while the price stands still
	rsi := f.rsi(a.Int("rsiLength"))
	return f.stochastic(rsi, f.rollingExtremes(rsi, rsi, a.Int("length")), roundingNoise, a.Int("k"), a.Int("d"))
}

// fisherKeep is the share of the smoothed place in the range kept per bar.
const fisherKeep = 0.67

func computeFisher(f *Frame, a Args) Result {
	n, price, out := a.Int("length"), f.medianPrice(), f.column()
	channel := f.rollingExtremes(price, price, n)
	clear(out)
	blankFirst(out, n-1)
	smoothed := 0.0
	for i := n; i < len(out); i++ {
		place := 0.0
		if width := channel.highest[i] - channel.lowest[i]; width != 0 {
			place = (price[i]-channel.lowest[i])/width - 0.5
		}
		smoothed = float64(0.66*place) + float64(fisherKeep*smoothed)
		if math.Abs(smoothed) > 0.99 {
			smoothed = math.Copysign(0.999, smoothed)
		}
		out[i] = (math.Log((1+smoothed)/(1-smoothed)) + out[i-1]) / 2
	}
	return seriesResult(out, f.delayed(out, a.Int("signal")))
}

func computeCCI(f *Frame, a Args) Result {
	n, price := a.Int("length"), f.typicalPrice()
	means, scale := f.rollingMean(price, n), float64(n)/a.Float("c")
	// Typical prices that are equal in ticks can differ in their last bits. Such a window is flat, and has no value.
	noise, out := float64(n)*0x1p-51, f.deviations(price, means, n, 1)
	means, price = means[:len(out)], price[:len(out)]
	for i, total := range out {
		out[i] = noValue
		if total > noise*math.Abs(means[i]) {
			out[i] = scale * (price[i] - means[i]) / total
		}
	}
	return seriesResult(out)
}

// deviations is scale·Σ|x − mean| over n bars.
func (f *Frame) deviations(x, means []float64, n int, scale float64) []float64 {
	out := f.column()
	blankFirst(out, n-1)
	for i := n - 1; i < len(out); i += 4 {
		if i+4 <= len(out) {
			a, b, c, d := totalDistances(x[i-n+1:i+4], means[i:])
			out[i], out[i+1], out[i+2], out[i+3] = scale*a, scale*b, scale*c, scale*d
			continue
		}
		padding := make([]float64, 3)
		a, b, c, _ := totalDistances(slices.Concat(x[i-n+1:], padding)[:n+3], slices.Concat(means[i:], padding))
		copy(out[i:], []float64{scale * a, scale * b, scale * c})
	}
	return out
}

// totalDistances is Σ|x − centre| over four windows of x, each a bar later than
// the last. The processor runs the four sums side by side.
func totalDistances(x, centres []float64) (a, b, c, d float64) {
	centreA, centreB, centreC, centreD := centres[0], centres[1], centres[2], centres[3]
	for j := 3; j < len(x); j++ {
		a += math.Abs(x[j-3] - centreA)
		b += math.Abs(x[j-2] - centreB)
		c += math.Abs(x[j-1] - centreC)
		d += math.Abs(x[j] - centreD)
	}
	return a, b, c, d
}

func computeUltimate(f *Frame, a Args) Result {
	buying, out := f.column(), f.column()
	closes, lows, before := f.Close[:len(out)], f.Low[:len(out)], f.Close[0]
	for i := range buying[:len(out)] {
		buying[i], before = closes[i]-min(lows[i], before), closes[i]
	}
	share := func(name string) []float64 { return f.rollingRatio(buying, f.trueRange(), a.Int(name), 100) }
	fast, medium, slow := share("fast"), share("medium"), share("slow")
	fast, medium, slow = fast[:len(out)], medium[:len(out)], slow[:len(out)]
	for i := range out {
		out[i] = (4*fast[i] + 2*medium[i] + slow[i]) / 7
	}
	return seriesResult(out)
}
