package indicators

import "errors"

func init() {
	register(
		Definition{
			Type: "atr", Category: Volatility, Params: lengthOnly(14), Memory: Recursive,
			drawing: inPane,
			Doc: Doc{
				"ATR", "Average true range",
				"Wilder's average of the true range: the bar's high-low range, " +
					"stretched to take in the previous close.",
				"The usual size of a bar's move. Stops and position sizes are often set in multiples of it.", inPrice,
			},
			minBars: lengthPlus(1), warmUp: warmUpByLength(wilderWarmUp), compute: byLength((*Frame).atr),
		},
		Definition{
			Type: "natr", Category: Volatility, Params: lengthOnly(14), Memory: Recursive,
			Doc: Doc{
				"NATR", "Normalised average true range", "100·ATR/close.",
				"Volatility that compares across instruments and price levels.", inPercent,
			},
			minBars: lengthPlus(1), warmUp: warmUpByLength(wilderWarmUp), compute: byLength((*Frame).natr),
		},
		Definition{
			Type: "bbands", Category: Volatility, OneSeries: true, Shape: Group,
			drawing: asChannel,
			Doc: Doc{
				"BB", "Bollinger Bands", "The mean of the last length closes ± std standard deviations.",
				"Narrow bands often come before a large move. In a trend the close can ride one band for long.",
				inPrice,
			},
			Params: []Param{
				lengthParam(20), factor("std", 2, "Standard deviations from the middle to each band."), ddofParam(),
			},
			Fields: []Field{
				{
					Name: "middle", Doc: Doc{
						"BB middle", "Middle Bollinger Band", "The mean of the last length closes.",
						"The usual target of a mean-reversion trade.", inPrice,
					},
				},
				{
					Name: "upper", Doc: Doc{
						"BB upper", "Upper Bollinger Band", "middle + std standard deviations of the close.",
						"A close above it is unusually high for the window.", inPrice,
					},
				},
				{
					Name: "lower", Doc: Doc{
						"BB lower", "Lower Bollinger Band", "middle − std standard deviations of the close.",
						"A close below it is unusually low for the window.", inPrice,
					},
				},
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)),
			compute: func(f *Frame, a Args) Result {
				return seriesResult(f.rollingBands(f.Close, a.Int("length"), a.Int("ddof"), a.Float("std")))
			},
		},
		Definition{
			Type: "kc", Category: Volatility, Shape: Group, Memory: Recursive,
			drawing: asChannel,
			Doc: Doc{
				"KC", "Keltner channel", "The EMA of the close ± scalar times the EMA of the true range.",
				"A close outside the channel marks a strong move; pullbacks in a trend often end near the middle.",
				inPrice,
			},
			Params: []Param{window("length", 20, "Bars in both EMAs."), factor("scalar", 2,
				"Average true ranges from the middle to each line.")},
			Fields: []Field{
				{Name: "middle", Doc: Doc{
					"KC middle", "Middle Keltner line", "The EMA of the close.", "Its slope gives the trend.", inPrice,
				}},
				{
					Name: "upper", Doc: Doc{
						"KC upper", "Upper Keltner line", "middle + scalar·EMA(true range).",
						"A close above it shows strong buying.", inPrice,
					},
				},
				{
					Name: "lower", Doc: Doc{
						"KC lower", "Lower Keltner line", "middle − scalar·EMA(true range).",
						"A close below it shows strong selling.", inPrice,
					},
				},
			},
			minBars: lengthPlus(0), warmUp: warmUpOfEMAs(2), compute: computeKeltner,
		},
		Definition{
			Type: "donchian", Category: Volatility, Shape: Group, Params: lengthOnly(20),
			drawing: asChannel,
			Doc: Doc{
				"DC", "Donchian channel",
				"The highest high and the lowest low of the last length bars, this one included.",
				"A close beyond the previous bar's channel is a breakout.", inPrice,
			},
			Fields: []Field{
				{
					Name: "upper", Bounds: "high", Copied: true,
					Doc: Doc{
						"DC upper", "Upper Donchian line", "The highest high of the last length bars.",
						"Resistance; it rises on a breakout.", inPrice,
					},
				},
				{
					Name: "lower", Bounds: "low", Copied: true,
					Doc: Doc{
						"DC lower", "Lower Donchian line", "The lowest low of the last length bars.",
						"Support; it falls on a breakdown.", inPrice,
					},
				},
				{
					Name: "middle", Doc: Doc{
						"DC middle", "Middle Donchian line", "(upper + lower)/2.",
						"A close above it is in the upper half of the range.", inPrice,
					},
				},
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)),
			compute: func(f *Frame, a Args) Result {
				channel := f.channel(a.Int("length"))
				return seriesResult(channel.highest, channel.lowest, f.channelMiddle(a.Int("length")))
			},
		},
		Definition{
			Type: "squeeze", Category: Volatility, Shape: Group,
			drawing: Drawing{Plots: []Plot{
				{Field: "value", Style: Histogram, Ink: QuietInk},
				{Field: "on", Label: "on", Style: Flags, Ink: WarningInk},
			}},
			Doc: Doc{
				"Squeeze", "Volatility squeeze",
				"Compares Bollinger Bands with the channel SMA(close) ± kcScalar·SMA(true range), " +
					"beside a momentum line.",
				"Bands inside the channel mark a quiet spell. When it ends, value suggests the direction of the move.",
				"price and flags",
			},
			Params: []Param{
				window("bbLength", 20, "Bars in the Bollinger Bands.", "bb_length"),
				window("kcLength", 20, "Bars in the channel.", "kc_length"),
				factor("bbStd", 2, "Standard deviations from the middle to each band.", "bb_std"),
				factor("kcScalar", 1.5, "Mean true ranges from the middle to each edge of the channel.", "kc_scalar"),
				ddofParam(),
			},
			Fields: []Field{
				{
					Name: "value", Doc: Doc{
						"Squeeze mom", "Squeeze momentum",
						"The 6-bar mean of the close's 12-bar change, whatever the parameters.",
						"Its sign suggests the direction of a breakout.", inPrice,
					},
				},
				{
					Name: "on", Doc: Doc{
						"Squeeze on", "Squeeze on", "1 if both bands lie strictly inside the channel.",
						"Volatility is compressed.", asFlag,
					},
				},
				{
					Name: "off", Doc: Doc{
						"Squeeze off", "Squeeze off", "1 if both bands lie strictly outside the channel.",
						"The first 1 after a squeeze marks its release.", asFlag,
					},
				},
				{
					Name: "no", Doc: Doc{
						"No squeeze", "Neither on nor off",
						"1 if the squeeze is neither on nor off, as before the windows have filled.",
						"There is nothing to read from the bands.", asFlag,
					},
				},
			},
			minBars: func(a Args) int { return max(a.Int("bbLength"), a.Int("kcLength")) }, compute: computeSqueeze,
			warmUp: func(a Args, _ int64) int {
				return max(a.Int("bbLength")-1, a.Int("kcLength"), squeezeChangeBars+squeezeMeanBars-1)
			},
		},
	)
}

func ddofParam() Param {
	return Param{
		Name: "ddof", Kind: Choice, Default: NumberValue(0),
		Doc: "0 for the population standard deviation, as Bollinger defined it; 1 for the sample one.",
		parse: func(given Value) (Value, error) {
			if number, ok := given.number(); ok && (number == 0 || number == 1) {
				return NumberValue(number), nil
			}
			return Value{}, errors.New("must be 0 or 1")
		},
	}
}

func (f *Frame) natr(n int) []float64 {
	out := f.column()
	for i, atr := range f.atr(n) {
		out[i] = quotient(100*atr, f.Close[i])
	}
	return out
}

func computeKeltner(f *Frame, a Args) Result {
	n := a.Int("length")
	upper, lower := f.envelope(f.ema(n), f.smoothedRange(0, n-1, emaAlpha(n)), a.Float("scalar"))
	return seriesResult(f.ema(n), upper, lower)
}

// The fixed windows of the squeeze's momentum line.
const squeezeChangeBars, squeezeMeanBars = 12, 6

func computeSqueeze(f *Frame, a Args) Result {
	n := a.Int("kcLength")
	_, upperBand, lowerBand := f.rollingBands(f.Close, a.Int("bbLength"), a.Int("ddof"), a.Float("bbStd"))
	upperEdge, lowerEdge := f.envelope(f.sma(n), f.rollingMean(f.trueRange(), n), a.Float("kcScalar"))
	on, off, neither := f.column(), f.column(), f.column()
	for i := range on {
		inside := oneIf(upperBand[i] < upperEdge[i] && lowerBand[i] > lowerEdge[i])
		outside := oneIf(upperBand[i] > upperEdge[i] && lowerBand[i] < lowerEdge[i])
		on[i], off[i], neither[i] = float64(inside), float64(outside), float64(1-inside-outside)
	}
	return seriesResult(f.rollingMean(f.closeChange(squeezeChangeBars), squeezeMeanBars), on, off, neither)
}
