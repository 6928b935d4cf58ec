package indicators

// TA-Lib's names for parts of other types, and for those types under other scales.

func init() {
	register(
		directional("plus_di", 1, (*Frame).plusDI, Doc{
			"+DI", "Positive directional indicator", "diPlus of adx, alone.", "Above minus_di, buyers lead.", inPercent,
		}),
		directional("minus_di", 1, (*Frame).minusDI, Doc{
			"−DI", "Negative directional indicator", "diMinus of adx, alone.", "Above plus_di, sellers lead.",
			inPercent,
		}),
		directional("dx", 1, (*Frame).dx, Doc{
			"DX", "Directional movement index",
			"100·|plus_di − minus_di|/(plus_di + minus_di): the ADX before smoothing.",
			"The higher it is, the more one-sided the moves have been.", zeroTo100,
		}),
		directional("plus_dm", 1, func(f *Frame, n int) []float64 { return f.movement(highSide, n) }, Doc{
			"+DM", "Positive directional movement",
			"length times Wilder's average of the high's rise, on bars where it beats the low's fall.",
			"Above minus_dm, buyers lead.", inPrice,
		}),
		directional("minus_dm", 1, func(f *Frame, n int) []float64 { return f.movement(lowSide, n) }, Doc{
			"−DM", "Negative directional movement",
			"length times Wilder's average of the low's fall, on bars where it beats the high's rise.",
			"Above plus_dm, sellers lead.", inPrice,
		}),
		directional("adxr", 3, (*Frame).adxr, Doc{
			"ADXR", "Average directional index rating", "The mean of the ADX and its value length−1 bars earlier.",
			"A slower ADX: above 25 the market is trending.", zeroTo100,
		}),
		Definition{
			Type: "aroonosc", Category: Trend, Params: lengthOnly(14),
			Doc: Doc{
				"Aroon osc", "Aroon oscillator", "oscillator of aroon, alone.",
				"Above 0 the high is more recent than the low, as in an uptrend.", plusMinus100,
			},
			minBars: lengthPlus(1), warmUp: barsBack(lengthPlus(0)),
			compute: func(f *Frame, a Args) Result { return seriesResult(computeAroon(f, a).Columns[2]) },
		},
		sinceExtreme("barsSinceHighest", highSide, Doc{
			"Since high", "Bars since the highest",
			"Bars since the highest of the last length closes; the latest wins a tie. TA-Lib's MAXINDEX and " +
				"MINMAXINDEX give that bar's index instead.",
			"0 is a new high. The larger it is, the longer the rise has stalled.", "bars",
		}),
		sinceExtreme("barsSinceLowest", lowSide, Doc{
			"Since low", "Bars since the lowest",
			"Bars since the lowest of the last length closes; the latest wins a tie. TA-Lib's MININDEX and " +
				"MINMAXINDEX give that bar's index instead.",
			"0 is a new low. The larger it is, the longer the fall has stalled.", "bars",
		}),
		Definition{
			Type: "cmo", Category: Momentum, OneSeries: true, Params: lengthOnly(14), Memory: Recursive,
			Doc: Doc{
				"CMO", "Chande momentum oscillator", "100·(gain − loss)/(gain + loss) of Wilder's averages, which is " +
					"2·RSI − 100. Chande and TradingView use plain sums.",
				"Above 50 is overbought and below −50 oversold.", plusMinus100,
			},
			drawing: withGuides(-50, 50), minBars: lengthPlus(1), warmUp: warmUpByLength(wilderWarmUp),
			compute: byLength(func(f *Frame, n int) []float64 {
				out := f.column()
				for i, rsi := range f.rsi(n)[:len(out)] {
					out[i] = 2*rsi - 100
				}
				return out
			}),
		},
	)
}

// sinceExtreme declares the count of bars since one side's extreme close.
func sinceExtreme(name string, side priceSide, doc Doc) Definition {
	return Definition{
		Type: name, Category: Trend, OneSeries: true, Params: lengthOnly(30), Doc: doc, drawing: inPane,
		minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)),
		compute: byLength(func(f *Frame, n int) []float64 { return f.barsSinceExtreme(side, n) }),
	}
}

// directional declares a line of Wilder's system that needs the given number of windows.
func directional(name string, windows int, kernel func(*Frame, int) []float64, doc Doc) Definition {
	return Definition{
		Type: name, Category: Trend, Params: lengthOnly(14), Memory: Recursive, Doc: doc, drawing: inPane,
		minBars: func(a Args) int { return windows*(a.Int("length")-1) + 2 }, compute: byLength(kernel),
		warmUp: warmUpByLength(func(n int) int { return wilderWarmUp(n)*5/4 + (windows-1)*n }),
	}
}

func (f *Frame) plusDI(n int) []float64  { return f.oneDirection(highSide, n) }
func (f *Frame) minusDI(n int) []float64 { return f.oneDirection(lowSide, n) }
func (f *Frame) dx(n int) []float64      { return f.directionalIndex(n, nil, nil, nil) }

func (f *Frame) adxr(n int) []float64 {
	dx := f.dx(n)
	adx := smooth(dx, dx, wilderAlpha(n))
	return f.midway(adx, f.delayed(adx, n-1))
}

// oneDirection is one of the two lines of directionalIndex, at half the cost.
func (f *Frame) oneDirection(side priceSide, n int) []float64 {
	out, alpha := f.directionalRange(n), wilderAlpha(n)
	ahead, behind, sign := f.wicks(side)[:len(out)], f.wicks(-side)[:len(out)], float64(side)
	average, weight, keep, value, faded := 0.0, 1.0, 1-alpha, noValue, wilderUnderflowLimit(n)
	for i := 1; i < len(out); i++ {
		move, _ := directionalMoves(sign*(ahead[i]-ahead[i-1]), sign*(behind[i-1]-behind[i]))
		average = float64(keep*average) + float64(weight*move)
		if !(out[i] <= faded) {
			value = average * (100 / out[i])
		}
		out[i], weight = value, alpha
	}
	return out
}

// movement is Wilder's running sum of one side's directional moves, which starts as a plain sum of n−1 of them.
func (f *Frame) movement(side priceSide, n int) []float64 {
	out, keep, sum := f.column(), 1.0, 0.0
	ahead, behind, sign := f.wicks(side)[:len(out)], f.wicks(-side)[:len(out)], float64(side)
	for i := 1; i < len(out); i++ {
		if i == n {
			keep = 1 - wilderAlpha(n)
		}
		move, _ := directionalMoves(sign*(ahead[i]-ahead[i-1]), sign*(behind[i-1]-behind[i]))
		sum = float64(keep*sum) + move
		if sum < underflowLimit {
			sum = 0
		}
		out[i] = sum
	}
	blankFirst(out, max(n-1, 1))
	return out
}
