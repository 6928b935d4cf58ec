//go:build talib

package kernels

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/indicators"
)

// compared lists the types that have the name of a function of TA-Lib's. Its arithmetic is for the rule language.
func compared() (names []string) {
	for function, group := range Functions() {
		if !strings.HasPrefix(group, "Math ") {
			names = append(names, strings.ToLower(function))
		}
	}
	slices.Sort(names)
	return names
}

func isPattern(name string) bool { return strings.HasPrefix(name, "cdl") }

var averageKinds = strings.Fields("sma ema wma dema tema trima kama mama t3")

// callFor is the call that gives an indicator's values.
func callFor(in indicators.Indicator, bars indicators.Bars) Call {
	var o []float64
	for _, value := range in.Values() {
		if value.IsNumber {
			o = append(o, value.Number)
		} else if kind := slices.Index(averageKinds, value.Text); kind >= 0 {
			o = append(o, float64(kind))
		}
	}
	call := Call{strings.ToUpper(in.Type), o, [][]float64{bars.Close}}
	switch in.Type {
	case "bbands":
		call.Options = []float64{o[0], o[1], o[1]}
	case "stoch":
		call.Options = []float64{o[0], o[2], 0, o[1], 0}
	case "stochrsi": // its d is our k
		call.Options = []float64{o[1], o[0], o[2]}
	case "macdext":
		call.Options = []float64{o[0], o[3], o[1], o[4], o[2], o[5]}
	case "trix":
		call.Options = o[:1]
	case "psar":
		call.Function = "SAR"
	case "beta", "correl":
		call.Series = [][]float64{bars.High, bars.Low}
	case "mavp":
		cycle, _ := indicators.New("ht_dcperiod")
		periods := cycle.Compute(indicators.NewFrame(bars)).Columns[0]
		clear(periods[:slices.IndexFunc(periods, func(v float64) bool { return v > 0 })])
		call.Series = append(call.Series, periods)
	}
	return call
}

// counterparts are the columns that TA-Lib has too, by their place among its outputs.
func counterparts(in indicators.Indicator, columns [][]float64) map[int][]float64 {
	switch in.Type {
	case "adx":
		columns = columns[2:]
	case "aroon":
		columns = [][]float64{columns[1], columns[0]}
	case "bbands":
		columns = [][]float64{columns[1], columns[0], columns[2]}
	case "trix":
		columns = columns[:1]
	case "stochrsi":
		return map[int][]float64{1: columns[0]}
	case "psar": // one line for both sides
		stops := slices.Clone(columns[0])
		for i, short := range columns[1] {
			if !math.IsNaN(short) {
				stops[i] = short
			}
		}
		columns = [][]float64{stops}
	}
	return maps.Collect(slices.All(columns))
}
