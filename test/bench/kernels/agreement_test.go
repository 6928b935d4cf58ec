//go:build talib

package kernels

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/tickside/tickside/indicators"
)

// counterparts are the columns that TA-Lib has too, by their place among its outputs.
func counterparts(in indicators.Indicator, columns [][]float64) map[int][]float64 {
	switch in.Type {
	case "adx":
		return map[int][]float64{2: columns[2]}
	case "aroon":
		return map[int][]float64{0: columns[0], 1: columns[1]}
	case "psar": // one line for both sides
		stops := slices.Clone(columns[0])
		for i, short := range columns[1] {
			if !math.IsNaN(short) {
				stops[i] = short
			}
		}
		return map[int][]float64{0: stops}
	}
	return maps.Collect(slices.All(columns))
}

// tolerance is 1e-11 of the price, or of an oscillator's 100 points. TA-Lib's wma
// and bbands subtract from running sums, and drift by more.
func tolerance(in indicators.Indicator, price float64) float64 {
	switch {
	case in.Type == "wma" || in.Type == "bbands":
		return 1e-8 * price
	case in.Doc.Unit == "price":
		return 1e-11 * price
	}
	return 1e-11 * 100
}

// The two seed their averages differently, so only settled values are compared.
func TestSettledValuesAgreeWithTALib(t *testing.T) {
	for stream, market := range markets {
		bars, windows := market.bars(stream, 20_000), []int{0, 200}
		// Five bars of the currency can be flat, where the two define kama and cci differently.
		if market != currency {
			windows = append(windows, 5)
		}
		for _, name := range compared {
			for _, window := range windows {
				in := withWindows(t, name, window)
				t.Run(fmt.Sprint(name, in.Values(), market.name), func(t *testing.T) { expectAgreement(t, in, bars) })
			}
		}
	}
}

func expectAgreement(t *testing.T, in indicators.Indicator, bars indicators.Bars) {
	frame, theirs := indicators.NewFrame(bars), talibColumns(bars.Len())
	defer frame.Release()
	first, err := TALib(in, bars, theirs)
	if err != nil {
		t.Fatal(err)
	}
	settled, offset := max(first, in.WarmUp(60), 1), 0.0
	if settled > bars.Len()/2 {
		t.Fatalf("too few bars: it settles at bar %d", settled)
	}
	if in.Type == "obv" {
		offset = bars.Volume[0] // where TA-Lib's total starts
	}
	for k, ours := range counterparts(in, in.Compute(frame).Columns) {
		for i := settled; i < bars.Len(); i++ {
			if got, want := ours[i]+offset, theirs[k][i-first]; !(math.Abs(got-want) <= tolerance(in, bars.Close[i])) {
				t.Fatalf("column %d, bar %d: got %v, TA-Lib has %v", k, i, got, want)
			}
		}
	}
}
