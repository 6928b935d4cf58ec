package indicators

// MomentumSummary is the result of momentum. A value that is not yet defined is nil.
type MomentumSummary struct {
	RSI        *float64 `json:"rsi"`
	MFI        *float64 `json:"mfi"`
	ADX        *float64 `json:"adx"`
	StochK     *float64 `json:"stochK"`
	StochD     *float64 `json:"stochD"`
	MACDHist   *float64 `json:"macdHist"`
	MACDLine   *float64 `json:"macdLine"`
	MACDSignal *float64 `json:"macdSignal"`
}

func init() {
	register(Definition{
		Type: "momentum", Category: Summary, Shape: Snapshot, Memory: Recursive,
		Doc: Doc{
			Label: "Momentum", DisplayName: "Momentum summary", Unit: structureObject,
			Description: "A snapshot of the common oscillators, with their default settings, at the last bar. " +
				"Each is null while it is undefined.",
			Interpretation: "Shows at a glance how strong and how stretched the current move is.",
		},
		Fields: []Field{
			structureField("rsi", "RSI", "14-bar RSI", "Average gains as a share of average movement.",
				"Above 70 is overbought, below 30 oversold.", zeroTo100),
			structureField("mfi", "MFI", "14-bar money flow index",
				"The share of traded value that came on rising bars.", "Above 80 is overbought, below 20 oversold.",
				zeroTo100),
			structureField("adx", "ADX", "14-bar ADX", "The strength of the trend, whichever its direction.",
				"Above 25 is a trend, below 20 a range.", zeroTo100),
			structureField("stochK", "%K", "Stochastic %K",
				"The close's place in the 14-bar range, averaged over 3 bars.",
				"Above 80 is near the top of the range, below 20 near the bottom.", zeroTo100),
			structureField("stochD", "%D", "Stochastic %D", "The 3-bar mean of %K.", "%K crossing above it is bullish.",
				zeroTo100),
			structureField("macdHist", "MACD hist", "MACD histogram", "The MACD line less its signal.",
				"Growing away from 0 means that the move is gathering pace.", inPrice),
			structureField("macdLine", "MACD", "MACD line", "The 12-bar EMA less the 26-bar EMA.",
				"Positive in an uptrend.", inPrice),
			structureField("macdSignal", "MACD signal", "MACD signal line", "The 9-bar EMA of the MACD line.",
				"The line crossing above it is bullish.", inPrice),
		},
		warmUp: func(_ Args, barSeconds int64) int {
			return summaryWarmUp(barSeconds, summaryRSI, summaryMFI, summaryADX, summaryStoch, summaryMACD)
		},
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: momentumSummary(f)} },
	})
}

func momentumSummary(f *Frame) MomentumSummary {
	decimals := priceDecimals(f.lastClose())
	return MomentumSummary{
		RSI:        roundOrNull(summaryRSI.last(f), summaryDecimals),
		MFI:        roundOrNull(summaryMFI.last(f), summaryDecimals),
		ADX:        roundOrNull(summaryADX.lastOf(f, "adx"), summaryDecimals),
		StochK:     roundOrNull(summaryStoch.lastOf(f, "k"), summaryDecimals),
		StochD:     roundOrNull(summaryStoch.lastOf(f, "d"), summaryDecimals),
		MACDHist:   roundOrNull(summaryMACD.lastOf(f, "hist"), decimals),
		MACDLine:   roundOrNull(summaryMACD.lastOf(f, "macd"), decimals),
		MACDSignal: roundOrNull(summaryMACD.lastOf(f, "signal"), decimals),
	}
}
