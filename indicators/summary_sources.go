package indicators

import "slices"

// summarySource is a series indicator that a summary quotes. Summaries read the series
// themselves, so that the two can never disagree.
type summarySource struct {
	typeName string
	length   int // 0 for the type's defaults
}

var (
	summaryEMA21    = summarySource{"ema", 21}
	summarySMA50    = summarySource{"sma", 50}
	summarySMA100   = summarySource{"sma", 100}
	summarySMA200   = summarySource{"sma", 200}
	summaryVWAP     = summarySource{typeName: "vwap"}
	summaryATR      = summarySource{typeName: "atr"}
	summaryDonchian = summarySource{typeName: "donchian"}
	summaryRSI      = summarySource{typeName: "rsi"}
	summaryMFI      = summarySource{typeName: "mfi"}
	summaryADX      = summarySource{typeName: "adx"}
	summaryStoch    = summarySource{typeName: "stoch"}
	summaryMACD     = summarySource{typeName: "macd"}
	summaryOBV      = summarySource{typeName: "obv"}
)

func (s summarySource) indicator() Indicator {
	var args []Arg
	if s.length > 0 {
		args = []Arg{{"length", NumberValue(float64(s.length))}}
	}
	indicator, err := New(s.typeName, args...)
	if err != nil {
		panic("indicators: summary source " + s.typeName + ": " + err.Error())
	}
	return indicator
}

func (s summarySource) columns(f *Frame) [][]float64 {
	return shared(f, "summary "+s.typeName, s.length, func() [][]float64 { return s.indicator().Compute(f).Columns })
}

// last is the value of a Series at the last bar.
func (s summarySource) last(f *Frame) float64 { return s.columns(f)[0][f.Len()-1] }

// lastOf is the value of one field of a Group at the last bar.
func (s summarySource) lastOf(f *Frame, field string) float64 {
	column := slices.IndexFunc(registry[s.typeName].Fields, func(candidate Field) bool {
		return candidate.Name == field
	})
	return s.columns(f)[column][f.Len()-1]
}

// summaryWarmUp is the longest warm-up among the sources.
func summaryWarmUp(barSeconds int64, sources ...summarySource) int {
	longest := 0
	for _, source := range sources {
		longest = max(longest, source.indicator().WarmUp(barSeconds))
	}
	return longest
}
