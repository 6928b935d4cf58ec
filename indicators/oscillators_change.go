package indicators

import "math"

// Oscillators that measure how fast the close is changing.

func init() {
	register(
		Definition{
			Type: "rsi", Category: Momentum, OneSeries: true, Params: lengthOnly(14), Memory: Recursive,
			drawing: withGuides(30, 70),
			Doc: Doc{
				"RSI", "Relative strength index",
				"100·gain/(gain + loss), each a Wilder average of the close's changes; null until the close has moved.",
				"Above 70 is overbought and below 30 oversold, though a strong trend can stay there.", zeroTo100,
			},
			minBars: lengthPlus(1), warmUp: warmUpByLength(wilderWarmUp), compute: byLength((*Frame).rsi),
		},
		Definition{
			Type: "mom", Category: Momentum, OneSeries: true, Params: lengthOnly(10),
			drawing: inPane,
			Doc: Doc{
				"MOM", "Momentum", "The close less the close length bars earlier.",
				"Positive in a rise and negative in a fall; shrinking values mean that the move is slowing.", inPrice,
			},
			minBars: lengthPlus(1), warmUp: barsBack(lengthPlus(0)), compute: byLength((*Frame).closeChange),
		},
		Definition{
			Type: "roc", Category: Momentum, OneSeries: true, Params: lengthOnly(10),
			Doc: Doc{
				"ROC", "Rate of change", "100·(close − earlier close)/earlier close, over length bars.",
				"Momentum that compares across instruments. The sign flips if the earlier close is negative.",
				inPercent,
			},
			minBars: lengthPlus(1), warmUp: barsBack(lengthPlus(0)),
			compute: byLength(func(f *Frame, n int) []float64 { return f.percentChange(f.Close, n) }),
		},
		Definition{
			Type: "macd", Category: Momentum, OneSeries: true, Shape: Group, Memory: Recursive,
			drawing: asMACD,
			Doc: Doc{
				"MACD", "Moving average convergence/divergence",
				"The fast EMA of the close less the slow one, with an EMA of that as a signal line.",
				"Above 0 the trend is up. Crosses of the signal line mark shifts in momentum.", inPrice,
			},
			Params: append(fastSlowParams(12, 26), signalParam(9)),
			Fields: []Field{
				{
					Name: "macd", Doc: Doc{
						"MACD", "MACD line", "EMA(close, fast) − EMA(close, slow).",
						"Above 0 the trend is up; below 0, down.", inPrice,
					},
				},
				{
					Name: "signal", Doc: Doc{
						"MACD signal", "MACD signal line", "The EMA of the MACD line over signal bars.",
						"The MACD line crossing above it is bullish; crossing below, bearish.", inPrice,
					},
				},
				{
					Name: "hist", Doc: Doc{
						"MACD hist", "MACD histogram", "The MACD line less its signal line.",
						"Growing bars show momentum building; shrinking bars, fading.", inPrice,
					},
				},
			},
			check: checkFastBelowSlow, minBars: sumOfWindows(0, "slow", "signal"), compute: computeMACD,
			warmUp: warmUpOfChain("slow", "signal"),
		},
		Definition{
			Type: "tsi", Category: Momentum, OneSeries: true, Shape: Group, Memory: Recursive,
			Doc: Doc{
				"TSI", "True strength index",
				"100·change/|change| of the close, each smoothed by the slow EMA and then the fast one.",
				"Above 0 buyers lead. Beyond ±25 is often read as overbought or oversold.", plusMinus100,
			},
			Params: append(fastSlowParams(13, 25), signalParam(13)),
			Fields: []Field{
				{
					Name: "tsi", Doc: Doc{
						"TSI", "TSI line",
						"The smoothed change as a percentage of the smoothed absolute change; " +
							"null until the close has moved.", "Above 0 buyers lead; below 0, sellers.", plusMinus100,
					},
				},
				{
					Name: "signal", Doc: Doc{
						"TSI signal", "TSI signal line", "The EMA of the TSI line over signal bars.",
						"The TSI line crossing above it is bullish; crossing below, bearish.", plusMinus100,
					},
				},
			},
			check: checkFastBelowSlow, minBars: sumOfWindows(0, "slow", "signal"), compute: computeTSI,
			warmUp: warmUpOfChain("slow", "fast", "signal"),
		},
		Definition{
			Type: "trix", Category: Momentum, OneSeries: true, Shape: Group, Memory: Recursive,
			Doc: Doc{
				"TRIX", "Triple-smoothed rate of change",
				"The one-bar percentage change of the close after three EMAs of length bars.",
				"Ignores swings shorter than its length. A cross of 0 marks a change of trend.", inPercent,
			},
			Params: []Param{window("length", 30, "Bars in each of the three EMAs."), signalParam(9)},
			Fields: []Field{
				{
					Name: "trix", Doc: Doc{
						"TRIX", "TRIX line", "100·(e3/previous e3 − 1), where e3 is the third EMA.",
						"Above 0 the smoothed trend is up; below 0, down.", inPercent,
					},
				},
				{
					Name: "signal", Doc: Doc{
						"TRIX signal", "TRIX signal line", "The mean of the TRIX line over signal bars.",
						"The TRIX line crossing above it is bullish; crossing below, bearish.", inPercent,
					},
				},
			},
			minBars: func(a Args) int { return 3*a.Int("length") + a.Int("signal") }, compute: computeTRIX,
			warmUp: func(a Args, _ int64) int { return emaWarmUp(a.Int("length"), 3) + a.Int("signal") },
		},
	)
}

func (f *Frame) rsi(n int) []float64 {
	return shared(f, "rsi", n, func() []float64 {
		out, alpha := f.column(), wilderAlpha(n)
		closes, keep, faded := f.Close[:len(out)], 1-alpha, wilderUnderflowLimit(n)
		// The first change enters in full: the averages have no seed.
		gain, movement, weight, value := 0.0, 0.0, 1.0, noValue
		out[0] = noValue
		for i := 1; i < len(out); i++ {
			change := weight * (closes[i] - closes[i-1])
			size := math.Abs(change)
			gain = float64(keep*gain) + float64((size+change)*0.5)
			movement = float64(keep*movement) + size
			if !(movement <= faded) {
				value = 100 * (gain / movement)
			}
			out[i], weight = value, alpha
		}
		return out
	})
}

// percentChange is the change of x over n bars, in per cent of the earlier value.
func (f *Frame) percentChange(x []float64, n int) []float64 { return f.relativeToEarlier(x, n, 100, 1) }

// relativeToEarlier is scale·(x − less·earlier)/earlier, where earlier is x as it stood n bars before.
func (f *Frame) relativeToEarlier(x []float64, n int, scale, less float64) []float64 {
	out := f.column()
	blankFirst(out, n)
	rest := out[min(n, len(out)):]
	now := x[len(out)-len(rest):][:len(rest)]
	for i, earlier := range x[:len(rest)] {
		rest[i] = quotient(scale*(now[i]-less*earlier), earlier)
	}
	return out
}

func computeMACD(f *Frame, a Args) Result {
	fast, slow := a.Int("fast"), a.Int("slow")
	return f.macd(fast, slow, a.Int("signal"), emaAlpha(fast), emaAlpha(slow))
}

// macd seeds its averages over the given counts of bars, and then gives each close the given weights.
func (f *Frame) macd(fastBars, slowBars, signalBars int, fastAlpha, slowAlpha float64) Result {
	lines, signals, gaps := f.column(), f.column(), f.column()
	// The averages are seeded one after another, with signals and gaps as scratch.
	last := min(slowBars+signalBars-1, f.Len()) - 1
	fasts := smoothSeeded(signals[:last+1], f.Close[:last+1], fastBars, fastAlpha)
	slows := smoothSeeded(gaps[:last+1], f.Close[:last+1], slowBars, slowAlpha)
	fast, slow := newSmoother(fasts[last], fastAlpha), newSmoother(slows[last], slowAlpha)
	for i := range fasts {
		lines[i], signals[i], gaps[i] = fasts[i]-slows[i], noValue, noValue
	}
	if f.Len() < slowBars+signalBars-1 {
		return seriesResult(lines, signals, gaps)
	}
	signal := newSmoother(meanOfValues(lines[:last+1]), emaAlpha(signalBars))
	signals[last], gaps[last] = signal.value(), lines[last]-signal.value()
	// From here on all three share one loop.
	closes, signals, gaps := f.Close[:len(lines)], signals[:len(lines)], gaps[:len(lines)]
	for i := last + 1; i < len(lines); i++ {
		fast, slow = fast.next(closes[i]), slow.next(closes[i])
		line := fast.value() - slow.value()
		signal = signal.next(line)
		lines[i], signals[i], gaps[i] = line, signal.value(), line-signal.value()
	}
	return seriesResult(lines, signals, gaps)
}

func computeTSI(f *Frame, a Args) Result {
	smoothTwice := func(x []float64) []float64 {
		once := f.emaOf(x, a.Int("slow"))
		return smoothSeeded(once, once, a.Int("fast"), emaAlpha(a.Int("fast")))
	}
	line, movement := smoothTwice(f.closeChange(1)), smoothTwice(f.closeDistance())
	value := noValue
	for i, change := range line {
		if !(movement[i] <= underflowLimit) {
			value = 100 * (change / movement[i])
		}
		line[i] = value
	}
	return seriesResult(line, f.emaOf(line, a.Int("signal")))
}

func computeTRIX(f *Frame, a Args) Result {
	line := f.percentChange(f.threeEMAs(a.Int("length"), 0, 0, 1), 1)
	return seriesResult(line, f.rollingMean(line, a.Int("signal")))
}
