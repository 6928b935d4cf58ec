package indicators

// Indicators that weigh the price by volume.

func init() {
	register(
		Definition{
			Type: "vwma", Category: Volume, Params: lengthOnly(10),
			Doc: Doc{
				"VWMA", "Volume-weighted moving average",
				"Σ(close·volume)/Σvolume over length bars; null without volume.",
				"Above the SMA of the same length, the heavier trading was at the higher prices.", inPrice,
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), compute: byLength((*Frame).vwma),
		},
		Definition{
			Type: "mfi", Category: Volume, Params: lengthOnly(14),
			drawing: withGuides(20, 80),
			Doc: Doc{
				"MFI", "Money flow index",
				"100·up/(up + down), the sums of typical price·volume over those of the last length bars on which " +
					"the typical price rose, and fell; null if both are 0.",
				"An RSI with volume: above 80 is overbought and below 20 oversold.", zeroTo100,
			},
			minBars: lengthPlus(1), warmUp: barsBack(lengthPlus(0)), compute: byLength((*Frame).mfi),
		},
		Definition{
			Type: "obv", Category: Volume, Memory: WholeHistory,
			Doc: Doc{
				"OBV", "On-balance volume",
				"A running total that adds the volume when the close rises and subtracts it when the close falls.",
				"Read its direction against the price's. Its level depends on where the data began.", inVolume,
			},
			minBars: sumOfWindows(1), compute: computeOBV,
		},
		Definition{
			Type: "ad", Category: Volume, Memory: WholeHistory,
			Doc: Doc{
				"A/D", "Accumulation/distribution line",
				"A running total of volume·(2·close − high − low)/(high − low), or of 0 where high equals low.",
				"It rises while bars close near their highs on volume. Its level depends on where the data began.",
				inVolume,
			},
			minBars: sumOfWindows(1),
			compute: func(f *Frame, _ Args) Result { return seriesResult(f.accumulation(f.column())) },
		},
		Definition{
			Type: "cmf", Category: Volume, Params: lengthOnly(20),
			Doc: Doc{
				"CMF", "Chaikin money flow",
				"Σ(volume·(2·close − high − low)/(high − low))/Σvolume over length bars; null without volume.",
				"Above 0 shows buying pressure, and below 0 selling pressure.", "-1 to 1",
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)),
			compute: byLength(func(f *Frame, n int) []float64 { return f.rollingRatio(f.moneyFlow(), f.Volume, n, 1) }),
		},
		Definition{
			Type: "adosc", Category: Volume, Params: fastSlowParams(3, 10), Memory: Recursive,
			Doc: Doc{
				"Chaikin osc", "Chaikin oscillator",
				"The fast EMA of the accumulation/distribution line less the slow one.",
				"A cross above 0 shows buying picking up; a cross below, selling.", inVolume,
			},
			check: checkFastBelowSlow, minBars: sumOfWindows(0, "slow"), warmUp: warmUpOfChain("slow", "fast"),
			compute: computeChaikin,
		},
		Definition{
			Type: "kvo", Category: Volume, Shape: Group, Memory: Recursive,
			Doc: Doc{
				"KVO", "Klinger volume oscillator",
				"The fast EMA less the slow EMA of the volume, signed by the change in the typical price.",
				"Above 0, volume has been shifting to the rising bars. Also read for divergence from the price.",
				inVolume,
			},
			Params: append(fastSlowParams(34, 55), signalParam(13)),
			Fields: []Field{
				{
					Name: "kvo", Doc: Doc{
						"KVO", "Klinger line", "EMA(signed volume, fast) − EMA(signed volume, slow).",
						"Above 0 shows accumulation; below 0, distribution.", inVolume,
					},
				},
				{
					Name: "signal", Doc: Doc{
						"KVO signal", "Klinger signal line", "The EMA of the Klinger line over signal bars.",
						"The Klinger line crossing above it is bullish; crossing below, bearish.", inVolume,
					},
				},
			},
			check: checkFastBelowSlow, minBars: sumOfWindows(0, "slow", "signal"),
			warmUp: warmUpOfChain("slow", "signal"), compute: computeKlinger,
		},
	)
}

func (f *Frame) vwma(n int) []float64 {
	turnover := f.column()
	for i := range turnover {
		turnover[i] = f.Close[i] * f.Volume[i]
	}
	return f.rollingRatio(turnover, f.Volume, n, 1)
}

func (f *Frame) mfi(n int) []float64 {
	rising, moving := f.column(), f.column()
	size := len(rising)
	highs, lows, closes, volumes, moving := f.High[:size], f.Low[:size], f.Close[:size], f.Volume[:size], moving[:size]
	before := noValue
	for i := range size {
		price := typicalOf(highs[i], lows[i], closes[i])
		flow := price * volumes[i]
		rising[i], moving[i] = valueIf(oneIf(price > before), flow), valueIf(oneIf(price != before), flow)
		before = price
	}
	rising[0], moving[0] = noValue, noValue
	return f.rollingRatio(rising, moving, n, 100)
}

func computeOBV(f *Frame, _ Args) Result {
	out, total := f.column(), 0.0
	closes, volumes := f.Close[:len(out)], f.Volume[:len(out)]
	out[0] = noValue
	for i := 1; i < len(out); i++ {
		total += signOfChange(closes[i-1], closes[i]) * volumes[i]
		out[i] = total
	}
	return seriesResult(out)
}

// moneyFlowOf is the volume, scaled from −1 for a close at the low to 1 at the high.
func moneyFlowOf(high, low, price, volume float64) float64 {
	if high == low {
		return 0
	}
	// Differences of nearby prices are exact; their sum would not be.
	return float64(((price - low) - (high - price)) / (high - low) * volume)
}

// moneyFlow is that of every bar.
func (f *Frame) moneyFlow() []float64 {
	out := f.column()
	highs, lows, closes, volumes := f.High[:len(out)], f.Low[:len(out)], f.Close[:len(out)], f.Volume[:len(out)]
	for i := range out {
		out[i] = moneyFlowOf(highs[i], lows[i], closes[i], volumes[i])
	}
	return out
}

// accumulation fills out with the running total of the first bars' money flow.
func (f *Frame) accumulation(out []float64) []float64 {
	highs, lows, closes, volumes := f.High[:len(out)], f.Low[:len(out)], f.Close[:len(out)], f.Volume[:len(out)]
	total := 0.0
	for i := range out {
		total += moneyFlowOf(highs[i], lows[i], closes[i], volumes[i])
		out[i] = total
	}
	return out
}

// computeChaikin seeds both averages, and then follows how far each lags the line, which needs only the flow.
func computeChaikin(f *Frame, a Args) Result {
	fast, slow, out := a.Int("fast"), a.Int("slow"), f.column()
	blankFirst(out, slow)
	if slow > len(out) {
		return seriesResult(out)
	}
	line := f.accumulation(make([]float64, slow))
	slowLag := meanOfValues(line) - line[slow-1]
	fastLag := smoothSeeded(make([]float64, slow), line, fast, emaAlpha(fast))[slow-1] - line[slow-1]
	out[slow-1] = fastLag - slowLag
	fastKeep, slowKeep := 1-emaAlpha(fast), 1-emaAlpha(slow)
	highs, lows, closes, volumes := f.High[:len(out)], f.Low[:len(out)], f.Close[:len(out)], f.Volume[:len(out)]
	for i := max(slow, 0); i < len(out); i++ {
		flow := moneyFlowOf(highs[i], lows[i], closes[i], volumes[i])
		fastLag, slowLag = fastKeep*(fastLag-flow), slowKeep*(slowLag-flow)
		out[i] = fastLag - slowLag
	}
	return seriesResult(out)
}

func computeKlinger(f *Frame, a Args) Result {
	signed, price := f.column(), f.typicalPrice()
	signed[0] = noValue
	for i := 1; i < len(signed); i++ {
		signed[i] = signOfChange(price[i-1], price[i]) * f.Volume[i]
	}
	line := f.difference(f.fullySeededEMA(signed, a.Int("fast")), f.fullySeededEMA(signed, a.Int("slow")))
	return seriesResult(line, f.fullySeededEMA(line, a.Int("signal")))
}
