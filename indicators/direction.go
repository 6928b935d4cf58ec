package indicators

import "math"

// Indicators of whether there is a trend, and which way it runs.

func init() {
	register(
		Definition{
			Type: "adx", Category: Trend, Shape: Group, Params: lengthOnly(14), Memory: Recursive,
			drawing: Drawing{Guides: []float64{25}, Plots: []Plot{
				{Field: "adx", Style: Line},
				{Field: "diPlus", Label: "+DI", Style: Line, Ink: UpInk},
				{Field: "diMinus", Label: "−DI", Style: Line, Ink: DownInk},
			}},
			Doc: Doc{
				"ADX", "Average directional index",
				"Wilder's measure of how one-sided the moves of the highs and lows have been.",
				"adx gives the trend's strength, and the larger of diPlus and diMinus its direction.", zeroTo100,
			},
			Fields: []Field{
				{
					Name: "diPlus", Doc: Doc{
						"+DI", "Positive directional indicator",
						"Wilder's average of the high's rise, on bars where it beats the low's fall, " +
							"in per cent of the ATR.", "Above diMinus, buyers lead.", inPercent,
					},
				},
				{
					Name: "diMinus", Doc: Doc{
						"−DI", "Negative directional indicator",
						"Wilder's average of the low's fall, on bars where it beats the high's rise, " +
							"in per cent of the ATR.", "Above diPlus, sellers lead.", inPercent,
					},
				},
				{
					Name: "adx", Doc: Doc{
						"ADX", "Trend strength", "Wilder's average of 100·|diPlus − diMinus|/(diPlus + diMinus).",
						"Above 25 the market is trending, either way; below 20 it is ranging.", zeroTo100,
					},
				},
			},
			minBars: sumOfWindows(0, "length", "length"), compute: computeADX,
			warmUp: warmUpByLength(func(n int) int { return wilderWarmUp(n) * 5 / 4 }), // two stages, as in emaWarmUp
		},
		Definition{
			Type: "aroon", Category: Trend, Shape: Group, Params: lengthOnly(14),
			Doc: Doc{
				"Aroon", "Aroon",
				"How recently the highest high and the lowest low of the last length+1 bars were set.",
				"One line above 70 with the other below 30 marks a trend.", zeroTo100,
			},
			Fields: []Field{
				{
					Name: "up", Doc: Doc{
						"Aroon up", "Aroon up", "100·(1 − bars since the highest high/length); the latest wins a tie.",
						"Near 100 the market keeps making new highs.", zeroTo100,
					},
				},
				{
					Name: "down", Doc: Doc{
						"Aroon down", "Aroon down",
						"100·(1 − bars since the lowest low/length); the latest wins a tie.",
						"Near 100 the market keeps making new lows.", zeroTo100,
					},
				},
				{
					Name: "oscillator", Doc: Doc{
						"Aroon osc", "Aroon oscillator", "up − down.",
						"Above 0 the high is more recent than the low, as in an uptrend.", plusMinus100,
					},
				},
			},
			minBars: lengthPlus(1), warmUp: barsBack(lengthPlus(0)), compute: computeAroon,
		},
		Definition{
			Type: "vortex", Category: Trend, Shape: Group, Params: lengthOnly(14),
			drawing: withGuides(1),
			Doc: Doc{
				"Vortex", "Vortex indicator",
				"Upward and downward reach from bar to bar, as shares of the true range over length bars.",
				"The higher line gives the trend's direction, and a cross marks a change.", asRatio,
			},
			Fields: []Field{
				{
					Name: "plus", Doc: Doc{
						"VI+", "Positive vortex", "Σ|high − previous low|/Σ true range.",
						"Above minus, the trend is up.", asRatio,
					},
				},
				{
					Name: "minus", Doc: Doc{
						"VI−", "Negative vortex", "Σ|low − previous high|/Σ true range.",
						"Above plus, the trend is down.", asRatio,
					},
				},
			},
			minBars: lengthPlus(1), warmUp: barsBack(lengthPlus(0)), compute: computeVortex,
		},
		Definition{
			Type: "ichimoku", Category: Trend, Shape: Group,
			drawing: Drawing{Bands: []Band{{"spanA", "spanB"}}, Plots: []Plot{
				{Field: "tenkan", Label: "Tenkan", Style: Line},
				{Field: "kijun", Label: "Kijun", Style: Line},
				{Field: "spanA", Label: "Span A", Style: Line, Ink: UpInk},
				{Field: "spanB", Label: "Span B", Style: Line, Ink: DownInk},
				{Field: "chikou", Label: "Chikou", Style: Line, Ink: QuietInk},
			}},
			Doc: Doc{
				"Ichimoku", "Ichimoku cloud",
				"Midpoints of the high-low range over three windows. The spans are shifted kijun−1 bars forwards, " +
					"and chikou as many back, so it looks ahead.",
				"A close above both spans is bullish, below both bearish, and between them undecided.", inPrice,
			},
			Params: []Param{
				window("tenkan", 9, "Bars in the conversion line."),
				window("kijun", 26, "Bars in the base line; also sets the shift."),
				window("senkou", 52, "Bars in span B."),
			},
			Fields: []Field{
				{
					Name: "tenkan", Doc: Doc{
						"Tenkan", "Conversion line", "(highest high + lowest low)/2 over tenkan bars.",
						"Crossing above the base line is bullish; crossing below, bearish.", inPrice,
					},
				},
				{
					Name: "kijun", Doc: Doc{
						"Kijun", "Base line", "(highest high + lowest low)/2 over kijun bars.",
						"The medium-term balance price, often used as a trailing stop.", inPrice,
					},
				},
				{
					Name: "spanA", Doc: Doc{
						"Span A", "Leading span A", "The mean of tenkan and kijun as it stood kijun−1 bars earlier.",
						"The cloud's faster edge; above span B the cloud is bullish.", inPrice,
					},
				},
				{
					Name: "spanB", Doc: Doc{
						"Span B", "Leading span B",
						"(highest high + lowest low)/2 over senkou bars, as it stood kijun−1 bars earlier.",
						"The cloud's slower edge; flat stretches are read as support or resistance.", inPrice,
					},
				},
				{Name: "chikou", Copied: true, LooksAhead: true, Doc: Doc{
					"Chikou", "Lagging span (look-ahead)",
					"Look-ahead: the close kijun−1 bars later, drawn at this bar; null for the newest bars.",
					"For charts only. It was not known at this bar, so never use it in a signal or a backtest.",
					inPrice,
				}},
			},
			check:   checkIncreasing("tenkan", "kijun", "senkou"),
			minBars: sumOfWindows(0, "senkou"), warmUp: barsBack(sumOfWindows(-2, "senkou", "kijun")),
			compute: computeIchimoku,
		},
	)
}

// directionalMoves keeps the larger of the high's rise and the low's fall, if it
// is positive, and makes the rest 0. It works on their bits, which for positive
// floats are in the same order, and so needs no branch.
func directionalMoves(rise, fall float64) (up, down float64) {
	r, f := max(int64(math.Float64bits(rise)), 0), max(int64(math.Float64bits(fall)), 0)
	return math.Float64frombits(uint64(r & ((f - r) >> 63))), math.Float64frombits(uint64(f & ((r - f) >> 63)))
}

func computeADX(f *Frame, a Args) Result {
	n, alpha := a.Int("length"), wilderAlpha(a.Int("length"))
	plus, minus := f.column(), f.column()
	dx := f.directionalIndex(n, f.directionalRange(n), plus, minus)
	return seriesResult(plus, minus, smooth(dx, dx, alpha))
}

// directionalRange is the ATR, seeded without bar 0, which has no directional move.
func (f *Frame) directionalRange(n int) []float64 {
	return f.smoothedRange(1, max(n-1, 1), wilderAlpha(n))
}

// directionalIndex is Wilder's DX. Given the directionalRange, which DX does not need, it also fills in +DI and −DI.
func (f *Frame) directionalIndex(n int, ranges, diPlus, diMinus []float64) []float64 {
	out, alpha := f.column(), wilderAlpha(n)
	highs, lows := f.High[:len(out)], f.Low[:len(out)]
	// The first move enters in full: the averages have no seed.
	upward, downward, weight, keep, faded := 0.0, 0.0, 1.0, 1-alpha, wilderUnderflowLimit(n)
	imbalance := noValue
	blankFirst(diPlus, 1)
	blankFirst(diMinus, 1)
	diPlus, diMinus = diPlus[:len(ranges)], diMinus[:len(ranges)]
	for i := 1; i < len(out); i++ {
		up, down := directionalMoves(highs[i]-highs[i-1], lows[i-1]-lows[i])
		upward = float64(keep*upward) + float64(weight*up)
		downward = float64(keep*downward) + float64(weight*down)
		if total := upward + downward; !(total <= faded) {
			imbalance = 100 * (math.Abs(upward-downward) / total)
		}
		out[i], weight = imbalance, alpha
		switch {
		case i >= len(ranges):
		case ranges[i] <= faded:
			diPlus[i], diMinus[i] = diPlus[i-1], diMinus[i-1]
		default:
			percent := 100 / ranges[i]
			diPlus[i], diMinus[i] = upward*percent, downward*percent
		}
	}
	blankFirst(out, max(n-1, 1))
	return out
}

func computeAroon(f *Frame, a Args) Result {
	bars := a.Int("length") + 1
	up, down := f.recency(highSide, bars), f.recency(lowSide, bars)
	return seriesResult(up, down, f.difference(up, down))
}

func computeVortex(f *Frame, a Args) Result {
	line := func(from, to []float64) []float64 {
		reach := f.column()
		reach[0] = noValue
		for i := 1; i < len(reach); i++ {
			reach[i] = math.Abs(to[i] - from[i-1])
		}
		return f.rollingRatio(reach, f.trueRange(), a.Int("length"), 1)
	}
	return seriesResult(line(f.Low, f.High), line(f.High, f.Low))
}

func computeIchimoku(f *Frame, a Args) Result {
	tenkan, kijun, shift := f.channelMiddle(a.Int("tenkan")), f.channelMiddle(a.Int("kijun")), a.Int("kijun")-1
	chikou := f.column()
	known := copy(chikou, f.Close[min(shift, f.Len()):])
	blankFirst(chikou[known:], shift)
	spanA, spanB := f.delayed(f.midway(tenkan, kijun), shift), f.delayed(f.channelMiddle(a.Int("senkou")), shift)
	return seriesResult(tenkan, kijun, spanA, spanB, chikou)
}
