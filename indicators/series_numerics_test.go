package indicators

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func seriesLast(line []float64) []float64 { return line[len(line)-1:] }

func TestFlatPricesGiveExactValues(t *testing.T) {
	null := math.NaN()
	for _, price := range []float64{1.1, 0.1, -37.63, 1.234e-8, 1e9 + 0.1} {
		expected := []struct {
			value float64
			paths string
		}{
			{price, `sma ema rma wma hma dema tema t3 kama alma linreg jma zlma fwma swma trima sinwma supertrend.value
				bbands.upper bbands.middle bbands.lower kc.upper kc.middle kc.lower
			donchian.middle ichimoku.spanA chandelierExit.long`},
			{(price + price + price) / 3, "vwap"},
			{0, `roc mom atr natr obv ad cmf adosc macd.macd macd.signal macd.hist stoch.k stoch.d trix.trix trix.signal
				fisher.fisher kvo.kvo aroon.oscillator squeeze.value squeeze.on squeeze.off`},
			{1, "squeeze.no supertrend.direction chandelierExit.direction"},
			{100, "aroon.up aroon.down"},
			{null,
				"rsi mfi willr cci uo stochrsi.k tsi.tsi tsi.signal adx.adx adx.diPlus adx.diMinus vortex.plus " +
					"vortex.minus"},
		}
		bars := seriesOfCloses(slices.Repeat([]float64{price}, 150)...)
		for _, group := range expected {
			for path := range strings.FieldsSeq(group.paths) {
				name, field, _ := strings.Cut(path, ".")
				got := seriesCompute(seriesNew(t, name), bars)[field]
				seriesExpect(t, fmt.Sprint(path, " at ", price), got[100:], slices.Repeat([]float64{group.value}, 50),
					0)
			}
		}
	}
}

func TestZeroVolume(t *testing.T) {
	bars := seriesSixFigures.bars(seriesRandom(1), 100)
	clear(bars.Volume)
	null := math.NaN()
	for path, want := range map[string]float64{
		"vwma": null, "vwap": null, "mfi": null, "cmf": null, "obv": 0, "ad": 0, "adosc": 0, "kvo.signal": 0,
	} {
		name, field, _ := strings.Cut(path, ".")
		seriesExpect(t, path, seriesLast(seriesCompute(seriesNew(t, name), bars)[field]), []float64{want}, 0)
	}
}

func TestNoTypeFailsOnAwkwardBars(t *testing.T) {
	for _, name := range seriesTypes(Series, Group, Rows) {
		for _, in := range []Indicator{seriesNew(t, name), seriesWithWindows(t, name, 1)} {
			markets := []Bars{seriesOfCloses(0), seriesOfCloses(make([]float64, 120)...)}
			for seed, market := range seriesMarkets {
				markets = append(markets, market.bars(seriesRandom(seed), in.MinBars(50)),
					market.bars(seriesRandom(seed), 300))
			}
			for _, bars := range markets {
				fields := seriesCompute(in, bars)
				if len(fields) != max(len(in.Fields), 1) {
					t.Fatalf("%s has %d columns for %d fields", name, len(fields), len(in.Fields))
				}
				for field, line := range fields {
					if len(line) != bars.Len() || math.IsInf(seriesLargest(line), 0) {
						t.Fatalf("%s on %d bars: %v", seriesLabel(in, field), bars.Len(), line)
					}
				}
			}
		}
	}
}

func TestSmallMovesAtAHighPriceKeepTheirDeviation(t *testing.T) {
	// Any four of these bars lie 0.25 either side of their mean.
	bars := seriesOfCloses(slices.Repeat([]float64{1e9 + 0.25, 1e9 - 0.25}, 50)...)
	bands := seriesCompute(seriesNew(t, "bbands", seriesArg("length", 4)), bars)
	for field, want := range map[string]float64{"upper": 1e9 + 0.5, "middle": 1e9, "lower": 1e9 - 0.5} {
		seriesExpect(t, field, bands[field][3:], slices.Repeat([]float64{want}, 97), 0)
	}
}

func TestWindowsForgetAHugeValue(t *testing.T) {
	for _, name := range seriesTypes(Series, Group) {
		in := seriesNew(t, name)
		if in.Memory != Windowed || in.WarmUp(seriesMarkets[1].barSeconds) > 180 {
			continue
		}
		for spike := 60; spike < 120; spike += 7 {
			bars := seriesMarkets[1].bars(seriesRandom(1), 300)
			clean := seriesCompute(in, bars)
			bars.High[spike], bars.Close[spike], bars.Volume[spike] = 1e200, 1e200, 1e200
			gone := spike + in.WarmUp(seriesMarkets[1].barSeconds) + 1
			for field, line := range seriesCompute(in, bars) {
				seriesExpect(t, seriesLabel(in, field), line[gone:], clean[field][gone:], 0)
			}
		}
	}
}

func TestNothingDriftsOverAMillionBars(t *testing.T) {
	const count, kept = 1_000_000, 100
	market := seriesMarket{start: 1e6, tick: 0.01, moveTicks: 10_000, barSeconds: 60}
	bars := market.bars(seriesRandom(1), count)
	for _, name := range strings.Fields(
		"sma wma linreg trima hma sinwma fwma vwma bbands mfi cmf uo vortex stoch aroon ema dema tema t3 kama") {
		in := seriesNew(t, name)
		got, warmUp := seriesCompute(in, bars), in.WarmUp(market.barSeconds)
		for field, want := range oracleCompute(in, bars.Slice(count-kept-warmUp, count)) {
			tolerance := oracleIf(in.Doc.Unit == inPrice, 1e-14*seriesLargest(want), 1e-11)
			seriesExpect(t, seriesLabel(in, field), got[field][count-kept:], want[warmUp:], tolerance)
		}
	}
}

func TestRatiosSurviveAVeryLongStandstill(t *testing.T) {
	// Averages that fade together keep their ratio, long after both underflow.
	closes := append([]float64{10, 12, 11, 14, 13.5, 12, 13}, slices.Repeat([]float64{13}, 4000)...)
	for _, name := range []string{"rsi", "adx", "tsi"} {
		in := seriesWithWindows(t, name, 3)
		got := seriesCompute(in, seriesOfCloses(closes...))
		for field, want := range oracleCompute(in, seriesOfCloses(closes[:300]...)) {
			seriesExpect(t, seriesLabel(in, field), seriesLast(got[field]), seriesLast(want), 1e-9)
		}
	}
}

func TestSmoothingCarriesItsStateAcrossAGap(t *testing.T) {
	null := math.NaN()
	x := []float64{null, 8, 4, 2, null, null, 12, 0, null}
	seriesExpect(t, "smooth", smooth(make([]float64, len(x)), x, 0.5), []float64{null, 8, 6, 4, 4, 4, 8, 4, 4}, 0)
}

func TestZeroAndNegativeZeroTie(t *testing.T) {
	negativeZero := math.Copysign(0, -1)
	aroon := seriesCompute(seriesNew(t, "aroon", seriesArg("length", 1)), seriesOfCloses(0, negativeZero, 0))
	seriesExpect(t, "up", aroon["up"][1:], []float64{100, 100}, 0)
	seriesExpect(t, "down", aroon["down"][1:], []float64{100, 100}, 0)
}

// High, low and close add up to 3.30012 on every bar but the last, though not in floating point.
// The last is 3 ticks up, so its typical price is 0.8 of a tick above the mean, against a mean deviation of 0.32.
func TestCCIHasNoValueWhereTypicalPricesAreEqualInTicks(t *testing.T) {
	var bars Bars
	for i, ticks := range [][3]float64{
		{5, 1, 3}, {6, 0, 3}, {4, 2, 3}, {7, 1, 1}, {5, 2, 2}, {4, 1, 4}, {9, 0, 0}, {3, 3, 3}, {5, 0, 4}, {6, 2, 4},
	} {
		price := func(k int) float64 { return (110_001 + ticks[k]) / 1e5 }
		bars.Append(Bar{Time: int64(i), Open: price(2), High: price(0), Low: price(1), Close: price(2)})
	}
	got := seriesCompute(seriesNew(t, "cci", seriesArg("length", 5)), bars)[""]
	seriesExpect(t, "cci", got, append(slices.Repeat([]float64{math.NaN()}, 9), 0.8/(0.015*0.32)), 1e-6)
}
