package indicators

// TA-Lib's prices of a bar, ratios of closes, and middles of a range.

func init() {
	register(
		barPrice("avgprice", "OHLC4", "Average price", "(open + high + low + close)/4.", (*Frame).averagePrice),
		barPrice("medprice", "HL2", "Median price", "(high + low)/2.", (*Frame).medianPrice),
		barPrice("typprice", "HLC3", "Typical price", "(high + low + close)/3.", (*Frame).typicalPrice),
		barPrice("wclprice", "HLCC4", "Weighted close", "(high + low + 2·close)/4.", (*Frame).weightedClose),
		closeRatio("rocp", 1, 1, Doc{
			"ROCP", "Rate of change as a fraction", "(close − earlier close)/earlier close, over length bars.",
			"0.05 is a rise of 5%.", asRatio,
		}),
		closeRatio("rocr", 1, 0, Doc{
			"ROCR", "Rate of change as a ratio", "close/earlier close, over length bars.", "Above 1 is a rise.",
			asRatio,
		}),
		closeRatio("rocr100", 100, 0, Doc{
			"ROCR100", "Rate of change from 100", "100·close/earlier close, over length bars.", "Above 100 is a rise.",
			inPercent,
		}),
		windowedAverage("midpoint", 14, (*Frame).midpoint, Doc{
			"Midpoint", "Midpoint of the closes", "(highest close + lowest close)/2 over length bars.",
			"A close above it is in the upper half of the range.", inPrice,
		}),
		Definition{
			Type: "midprice", Category: Trend, Params: lengthOnly(14),
			Doc: Doc{
				"Midprice", "Midpoint of the range", "(highest high + lowest low)/2 over length bars.",
				"A close above it is in the upper half of the range.", inPrice,
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), compute: byLength((*Frame).channelMiddle),
		},
		Definition{
			Type: "trange", Category: Volatility, drawing: inPane,
			Doc: Doc{
				"TR", "True range", "The bar's high-low range, stretched to take in the previous close.",
				"The size of one bar's move, with any gap.", inPrice,
			},
			minBars: sumOfWindows(2), warmUp: barsBack(sumOfWindows(1)),
			compute: func(f *Frame, _ Args) Result {
				out := f.trueRanges(f.column())
				out[0] = noValue
				return seriesResult(out)
			},
		},
		Definition{
			Type: "bop", Category: Momentum, drawing: asHistogram,
			Doc: Doc{
				"BOP", "Balance of power", "(close − open)/(high − low), or 0 if the range is 0.",
				"Near 1 buyers led the whole bar; near −1, sellers.", "-1 to 1",
			},
			minBars: sumOfWindows(1), warmUp: barsBack(sumOfWindows(0)), compute: computeBalanceOfPower,
		},
		Definition{
			Type: "imi", Category: Momentum, Params: lengthOnly(14), drawing: withGuides(30, 70),
			Doc: Doc{
				"IMI", "Intraday momentum index",
				"The white bodies' share of all the bodies of length bars, in per cent; null if they are all 0.",
				"An RSI of the moves from open to close: above 70 is overbought and below 30 oversold.", zeroTo100,
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), compute: byLength((*Frame).imi),
		},
		Definition{
			Type: "accbands", Category: Volatility, Shape: Group, Params: lengthOnly(20), drawing: asChannel,
			Doc: Doc{
				"AccBands", "Acceleration bands",
				"Means over length bars of the close, and of the high and low widened by " +
					"w = 4·(high − low)/(high + low).",
				"Two closes in a row beyond a band are read as a breakout.", inPrice,
			},
			Fields: []Field{
				structureField("upper", "AccBands upper", "Upper acceleration band", "The mean of high·(1 + w).",
					"A close above it shows a rise that is speeding up.", inPrice),
				structureField("middle", "AccBands middle", "Middle acceleration band", "The mean of the close.",
					"Its slope gives the trend.", inPrice),
				structureField("lower", "AccBands lower", "Lower acceleration band", "The mean of low·(1 − w).",
					"A close below it shows a fall that is speeding up.", inPrice),
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), compute: computeAccelerationBands,
		},
		Definition{
			Type: "heikinAshi", Category: Trend, Shape: Group, Memory: Recursive,
			Doc: Doc{
				"Heikin-Ashi", "Heikin-Ashi candles", "Smoothed candles. Their prices are not ones that can be traded.",
				"A run of one colour is a trend; small bodies with two shadows mark a pause.", inPrice,
			},
			Fields: []Field{
				structureField("open", "HA open", "Heikin-Ashi open",
					"The middle of the previous Heikin-Ashi body; at first, of the bar's own body.",
					"Below the Heikin-Ashi close, the trend is up.", inPrice),
				structureField("high", "HA high", "Heikin-Ashi high",
					"The higher of the high and the Heikin-Ashi open.",
					"A falling candle with no upper shadow marks a strong fall.", inPrice),
				structureField("low", "HA low", "Heikin-Ashi low", "The lower of the low and the Heikin-Ashi open.",
					"A rising candle with no lower shadow marks a strong rise.", inPrice),
				structureField("close", "HA close", "Heikin-Ashi close", "(open + high + low + close)/4.",
					"Above the Heikin-Ashi open, the trend is up.", inPrice),
			},
			drawing: Drawing{Place: Pane, Plots: []Plot{{Field: "close", Style: Candles, Ink: QuietInk}}},
			minBars: sumOfWindows(1), warmUp: barsBack(sumOfWindows(fadeBars(0.5))), compute: computeHeikinAshi,
		},
	)
}

// barPrice declares a price that is made from one bar.
func barPrice(name, label, displayName, formula string, kernel func(*Frame) []float64) Definition {
	return Definition{
		Type: name, Category: Trend,
		Doc: Doc{
			label, displayName, formula, "Stands for the whole bar, as the source of another indicator.", inPrice,
		},
		minBars: sumOfWindows(1), warmUp: barsBack(sumOfWindows(0)),
		compute: func(f *Frame, _ Args) Result { return seriesResult(kernel(f)) },
	}
}

// closeRatio declares scale·(close − less·earlier close)/earlier close.
func closeRatio(name string, scale, less float64, doc Doc) Definition {
	return Definition{
		Type: name, Category: Momentum, OneSeries: true, Params: lengthOnly(10), Doc: doc,
		drawing: withGuides(scale * (1 - less)), minBars: lengthPlus(1), warmUp: barsBack(lengthPlus(0)),
		compute: byLength(func(f *Frame, n int) []float64 { return f.relativeToEarlier(f.Close, n, scale, less) }),
	}
}

func (f *Frame) averagePrice() []float64 {
	out := f.column()
	opens, highs, lows, closes := f.Open[:len(out)], f.High[:len(out)], f.Low[:len(out)], f.Close[:len(out)]
	for i := range out {
		out[i] = ((highs[i] + lows[i]) + (closes[i] + opens[i])) / 4
	}
	return out
}

func (f *Frame) weightedClose() []float64 {
	out := f.column()
	highs, lows, closes := f.High[:len(out)], f.Low[:len(out)], f.Close[:len(out)]
	for i := range out {
		out[i] = (highs[i] + lows[i] + 2*closes[i]) / 4
	}
	return out
}

func (f *Frame) midpoint(n int) []float64 {
	channel := f.rollingExtremes(f.Close, f.Close, n)
	return f.midway(channel.highest, channel.lowest)
}

func computeBalanceOfPower(f *Frame, _ Args) Result {
	out, flat := f.column(), f.placeholder
	opens, highs, lows, closes := f.Open[:len(out)], f.High[:len(out)], f.Low[:len(out)], f.Close[:len(out)]
	for i := range out {
		value := flat
		if width := highs[i] - lows[i]; width > 0 {
			value = (closes[i] - opens[i]) / width
		}
		out[i] = value
	}
	return seriesResult(out)
}

func (f *Frame) imi(n int) []float64 {
	gains, bodies := f.column(), f.candleMeasures().whole(bodySize)
	opens, closes, bodies := f.Open[:len(gains)], f.Close[:len(gains)], bodies[:len(gains)]
	for i := range gains {
		gains[i] = (closes[i] - opens[i] + bodies[i]) / 2
	}
	return f.rollingRatio(gains, bodies, n, 100)
}

func computeAccelerationBands(f *Frame, a Args) Result {
	n, uppers, lowers := a.Int("length"), f.column(), f.column()
	highs, lows, lowers := f.High[:len(uppers)], f.Low[:len(uppers)], lowers[:len(uppers)]
	for i := range uppers {
		high, low, widening := highs[i], lows[i], 0.0
		if high+low != 0 {
			widening = 4 * (high - low) / (high + low)
		}
		uppers[i], lowers[i] = high*(1+widening), low*(1-widening)
	}
	return seriesResult(f.rollingMean(uppers, n), f.sma(n), f.rollingMean(lowers, n))
}

func computeHeikinAshi(f *Frame, _ Args) Result {
	opens, highs, lows, closes := f.column(), f.column(), f.column(), f.averagePrice()
	open := (f.Open[0] + f.Close[0]) / 2
	for i, price := range closes {
		opens[i], highs[i], lows[i] = open, max(f.High[i], open, price), min(f.Low[i], open, price)
		open = (open + price) / 2
	}
	return seriesResult(opens, highs, lows, closes)
}
