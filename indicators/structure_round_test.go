package indicators

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestRoundDecimalsKnownValues(t *testing.T) {
	for _, test := range []struct {
		x        float64
		decimals int
		want     float64
	}{
		{2.675, 2, 2.67}, {0.25, 1, 0.2}, {0.75, 1, 0.8}, {-0.25, 1, -0.2}, {0.15, 1, 0.1}, {0.45, 1, 0.5},
		{-0.45, 1, -0.5},
		{-0.04, 1, 0}, {-1e-40, 30, 0}, {1.234567e-30, 35, 1.23457e-30}, {1e308, 6, 1e308}, {5e-324, 329, 5e-324},
	} {
		if got := roundDecimals(test.x, test.decimals); math.Float64bits(got) != math.Float64bits(test.want) {
			t.Errorf("%v to %d decimals: got %v, want %v", test.x, test.decimals, got, test.want)
		}
	}
}

func TestRoundDecimalsIsExactAroundTies(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.Int64Range(-1e17, 1e17).Draw(t, "units")
		for decimals := range 26 {
			tie := (float64(first+int64(decimals)) + 0.5) / math.Pow10(decimals)
			for _, x := range []float64{
				tie, math.Nextafter(tie, math.Inf(1)), math.Nextafter(tie, math.Inf(-1)), tie / 3,
			} {
				if got, want := roundDecimals(x, decimals), naiveRound(x, decimals); got != want {
					t.Fatalf("%v to %d decimals: got %v, want %v", x, decimals, got, want)
				}
			}
		}
	})
}

func TestPriceDecimals(t *testing.T) {
	for lastClose, want := range map[float64]int{
		0: 6, 64000: 6, 1: 6, 0.1: 6, 0.0999: 7, 0.001: 8, -0.001: 8, 0.00001234: 10, 1e-7: 12, 1e308: 6,
	} {
		if got := priceDecimals(lastClose); got != want {
			t.Errorf("%v: got %d, want %d", lastClose, got, want)
		}
	}
}
