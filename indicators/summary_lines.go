package indicators

// LevelsSummary is the result of levels. A line that is not yet defined is nil.
type LevelsSummary struct {
	EMA21         *float64 `json:"ema21"`
	SMA50         *float64 `json:"sma50"`
	SMA100        *float64 `json:"sma100"`
	SMA200        *float64 `json:"sma200"`
	ATR           *float64 `json:"atr"`
	VWAP          *float64 `json:"vwap"`
	DonchianUpper *float64 `json:"donchianUpper"`
	DonchianLower *float64 `json:"donchianLower"`
	DonchianMid   *float64 `json:"donchianMid"`
}

// LineVerdicts is the result of position and of slope: one word per line, or
// none where there is nothing to say.
type LineVerdicts struct {
	EMA21  string `json:"ema21,omitempty"`
	SMA50  string `json:"sma50,omitempty"`
	SMA100 string `json:"sma100,omitempty"`
	SMA200 string `json:"sma200,omitempty"`
	VWAP   string `json:"vwap,omitempty"`
}

const slopeBars = 10

func init() {
	linesWarmUp := func(barSeconds int64) int {
		return summaryWarmUp(barSeconds, summaryEMA21, summarySMA50, summarySMA100, summarySMA200, summaryVWAP)
	}
	register(Definition{
		Type: "price", Category: Summary, Shape: Snapshot, Memory: Windowed,
		Doc: Doc{
			Label: "Price", DisplayName: "Last price", Unit: inPrice,
			Description:    "The close of the last bar, unrounded.",
			Interpretation: "The price that distances and positions are measured from.",
		},
		warmUp:  func(Args, int64) int { return 0 },
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: f.lastClose()} },
	}, Definition{
		Type: "levels", Category: Summary, Shape: Snapshot, Memory: Recursive,
		drawing: Drawing{Marks: priceLevels(
			"ema21", "EMA 21", "sma50", "SMA 50", "sma100", "SMA 100", "sma200", "SMA 200", "vwap", "VWAP",
			"donchianUpper", "DC upper", "donchianLower", "DC lower", "donchianMid", "DC mid",
		)},
		Doc: Doc{
			Label: "Levels", DisplayName: "Key levels", Unit: structureObject,
			Description: "A snapshot of the common averages, ATR and the Donchian channel at the last bar. " +
				"Each is null until it is defined.",
			Interpretation: "The lines that most traders watch, in one small reply.",
		},
		Fields: []Field{
			structureField("ema21", "EMA 21", "21-bar EMA", "The exponential average of the close over 21 bars.",
				"The short-term trend line.", inPrice),
			structureField("sma50", "SMA 50", "50-bar SMA", "The mean of the last 50 closes.",
				"The medium-term trend line.", inPrice),
			structureField("sma100", "SMA 100", "100-bar SMA", "The mean of the last 100 closes.",
				"Often meets the deeper pullbacks of a trend.", inPrice),
			structureField("sma200", "SMA 200", "200-bar SMA", "The mean of the last 200 closes.",
				"The long-term trend line.", inPrice),
			structureField("atr", "ATR", "14-bar ATR", "The average true range over 14 bars.",
				"A typical bar's movement; a yardstick for stops.", inPrice),
			structureField("vwap", "VWAP", "Daily VWAP", "The volume-weighted typical price of the trading day.",
				"The average price paid today.", inPrice),
			structureField("donchianUpper", "DC upper", "Donchian top", "The highest high of the last 20 bars.",
				"The level that an upward breakout must clear.", inPrice),
			structureField("donchianLower", "DC lower", "Donchian bottom", "The lowest low of the last 20 bars.",
				"The level that a downward breakout must clear.", inPrice),
			structureField("donchianMid", "DC mid", "Donchian middle", "Halfway between the channel's top and bottom.",
				"The centre of the recent range.", inPrice),
		},
		warmUp: func(_ Args, barSeconds int64) int {
			return max(linesWarmUp(barSeconds), summaryWarmUp(barSeconds, summaryATR, summaryDonchian))
		},
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: levelsSummary(f)} },
	}, Definition{
		Type: "position", Category: Summary, Shape: Snapshot, Memory: Recursive,
		Doc: Doc{
			Label: "Position", DisplayName: "Position against the averages", Unit: structureObject,
			Description:    "A snapshot of which side of each average the last close is on.",
			Interpretation: "Above them all is a firm uptrend, below them all a firm downtrend.",
		},
		Fields: lineVerdictFields("Position against the", `"above" if the last close is higher than the `,
			`, else "below". Absent while the line is undefined.`,
			"Above favours buyers over this line's horizon."),
		warmUp:  func(_ Args, barSeconds int64) int { return linesWarmUp(barSeconds) },
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: classifyLines(f, linePosition)} },
	}, Definition{
		Type: "slope", Category: Summary, Shape: Snapshot, Memory: Recursive,
		Doc: Doc{
			Label: "Slope", DisplayName: "Slope of the averages", Unit: structureObject,
			Description:    "A snapshot of which way each average has moved over the last 10 bars.",
			Interpretation: "Lines that agree confirm a trend; mixed slopes suggest a range or a turn.",
		},
		Fields: lineVerdictFields("Slope of the", `"up" or "down": the `,
			" against its value 10 bars earlier. Absent if they are equal or either is undefined.",
			"The trend over this line's horizon."),
		warmUp:  func(_ Args, barSeconds int64) int { return linesWarmUp(barSeconds) + slopeBars },
		compute: func(f *Frame, _ Args) Result { return Result{Snapshot: classifyLines(f, lineSlope)} },
	})
}

// lineVerdictFields describes the members of LineVerdicts. Each line's name
// follows title, and goes between before and after.
func lineVerdictFields(title, before, after, interpretation string) []Field {
	field := func(name, label, line string) Field {
		return structureField(name, label, title+" "+line, before+line+after, interpretation, structureLabel)
	}
	return []Field{
		field("ema21", "EMA 21", "21-bar EMA"),
		field("sma50", "SMA 50", "50-bar SMA"),
		field("sma100", "SMA 100", "100-bar SMA"),
		field("sma200", "SMA 200", "200-bar SMA"),
		field("vwap", "VWAP", "daily VWAP"),
	}
}

func levelsSummary(f *Frame) LevelsSummary {
	decimals := priceDecimals(f.lastClose())
	return LevelsSummary{
		EMA21:         roundOrNull(summaryEMA21.last(f), decimals),
		SMA50:         roundOrNull(summarySMA50.last(f), decimals),
		SMA100:        roundOrNull(summarySMA100.last(f), decimals),
		SMA200:        roundOrNull(summarySMA200.last(f), decimals),
		ATR:           roundOrNull(summaryATR.last(f), decimals),
		VWAP:          roundOrNull(summaryVWAP.last(f), decimals),
		DonchianUpper: roundOrNull(summaryDonchian.lastOf(f, "upper"), decimals),
		DonchianLower: roundOrNull(summaryDonchian.lastOf(f, "lower"), decimals),
		DonchianMid:   roundOrNull(summaryDonchian.lastOf(f, "middle"), decimals),
	}
}

func classifyLines(f *Frame, judge func(f *Frame, line []float64) string) LineVerdicts {
	verdict := func(source summarySource) string { return judge(f, source.columns(f)[0]) }
	return LineVerdicts{
		verdict(summaryEMA21), verdict(summarySMA50), verdict(summarySMA100), verdict(summarySMA200),
		verdict(summaryVWAP),
	}
}

func linePosition(f *Frame, line []float64) string {
	switch now := line[len(line)-1]; {
	case !isReportable(now):
		return ""
	case f.lastClose() > now:
		return "above"
	}
	return "below"
}

func lineSlope(_ *Frame, line []float64) string {
	if len(line) <= slopeBars {
		return ""
	}
	switch now, before := line[len(line)-1], line[len(line)-1-slopeBars]; {
	case !isReportable(now) || !isReportable(before) || now == before:
		return ""
	case now > before:
		return "up"
	}
	return "down"
}
