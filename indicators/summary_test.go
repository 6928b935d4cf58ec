package indicators

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func naiveSummaryValue(series []float64, decimals int) any {
	if last := series[len(series)-1]; !math.IsNaN(last) {
		return naiveRound(last, decimals)
	}
	return nil
}

func TestSummariesQuoteTheSeries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bars := drawStructureBars(t, 400)
		last, decimals := bars.Len()-1, naiveDecimals(bars)
		quote := func(typeName, field string, decimals int) any {
			return naiveSummaryValue(structureSeries(t, bars, typeName, field), decimals)
		}
		levels := naiveItem{
			"atr": quote("atr", "", decimals), "donchianMid": quote("donchian", "middle", decimals),
			"donchianUpper": quote("donchian", "upper", decimals),
			"donchianLower": quote("donchian", "lower", decimals),
		}
		position, slope := naiveItem{}, naiveItem{}
		for name, line := range map[string][]float64{
			"ema21":  structureSeries(t, bars, "ema", "", "length", 21),
			"sma50":  structureSeries(t, bars, "sma", "", "length", 50),
			"sma100": structureSeries(t, bars, "sma", "", "length", 100),
			"sma200": structureSeries(t, bars, "sma", "", "length", 200),
			"vwap":   structureSeries(t, bars, "vwap", ""),
		} {
			levels[name] = naiveSummaryValue(line, decimals)
			if levels[name] != nil {
				position[name] = naivePick(bars.Close[last] > line[last], "above", "below")
			}
			if last >= 10 && (line[last] > line[last-10] || line[last] < line[last-10]) {
				slope[name] = naivePick(line[last] > line[last-10], "up", "down")
			}
		}
		expectStructure(t, bars.Close[last], bars, "price")
		expectStructure(t, levels, bars, "levels")
		expectStructure(t, position, bars, "position")
		expectStructure(t, slope, bars, "slope")
		expectStructure(t, naiveItem{
			"rsi": quote("rsi", "", 6), "mfi": quote("mfi", "", 6), "adx": quote("adx", "adx", 6),
			"stochK": quote("stoch", "k", 6), "stochD": quote("stoch", "d", 6),
			"macdHist": quote("macd", "hist", decimals), "macdLine": quote("macd", "macd", decimals),
			"macdSignal": quote("macd", "signal", decimals),
		}, bars, "momentum")
	})
}

func TestSummariesOfAFlatMarket(t *testing.T) {
	for _, price := range []float64{0.1, 1.10001, 64000.7, -37.63} {
		bars := structureBarsOf(300, func(int) (float64, float64) { return price, price })
		position := structureOutput(t, bars, "position").(LineVerdicts)
		slope := structureOutput(t, bars, "slope").(LineVerdicts)
		// The typical price of a flat bar need not round back to its close, so VWAP has no exact answer.
		position.VWAP, slope.VWAP = "", ""
		if position != (LineVerdicts{"below", "below", "below", "below", ""}) || slope != (LineVerdicts{}) {
			t.Errorf("at %v: position %+v, slope %+v; want every line equal to the close", price, position, slope)
		}
	}
}

func naiveVolume(b Bars) naiveItem {
	item, n := naiveItem{"volRatio": nil, "obv": nil, "isSpike": false}, b.Len()
	if n == 1 {
		return item
	}
	var spacings []float64
	obv := 0.0
	for i := 1; i < n; i++ {
		spacings = append(spacings, float64(b.Time[i]-b.Time[i-1]))
		obv += naivePick(b.Close[i] > b.Close[i-1], b.Volume[i], 0) - naivePick(b.Close[i] < b.Close[i-1], b.Volume[i],
			0)
	}
	item["obv"] = obv
	slices.Sort(spacings)
	middle := len(spacings) / 2
	median := spacings[middle]
	if len(spacings)%2 == 0 {
		median = math.Trunc((median + spacings[middle-1]) / 2)
	}
	k, gap := 0, math.Inf(1)
	for _, entry := range [][2]float64{
		{60, 200}, {300, 100}, {900, 60}, {1800, 50}, {3600, 50}, {14400, 50}, {86400, 200}, {604800, 52},
	} {
		if math.Abs(entry[0]-median) < gap {
			k, gap = int(entry[1]), math.Abs(entry[0]-median)
		}
	}
	sum := 0.0
	for _, volume := range b.Volume[max(0, n-k):] {
		sum += volume
	}
	if n >= k && sum > 0 {
		ratio := b.Volume[n-1] / (sum / float64(k))
		item["volRatio"], item["isSpike"] = naiveRound(ratio, 6), ratio > 2
	}
	return item
}

func TestVolumeSummaryFollowsTheRules(t *testing.T) {
	// Spacings on and around the midpoints between the listed bar lengths.
	spacings := rapid.SampledFrom([]int64{
		1, 60, 180, 181, 182, 600, 601, 1350, 1351, 50400, 50401, 345600, 345601, 3e6,
	})
	rapid.Check(t, func(t *rapid.T) {
		bars := drawStructureBars(t, 400)
		expectStructure(t, naiveVolume(bars), bars, "volume")
		cycle := rapid.SliceOfN(spacings, 1, 4).Draw(t, "spacings")
		for i := 1; i < bars.Len(); i++ {
			bars.Time[i] = bars.Time[i-1] + cycle[i%len(cycle)]
		}
		expectStructure(t, naiveVolume(bars), bars, "volume")
	})
}
