package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func near(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", name, got, want)
	}
}

// The numerical example of Bailey and López de Prado's paper.
func TestDeflatedSharpeOfThePapersExample(t *testing.T) {
	leader := Moments{Count: 1250, Sharpe: 2.5 / math.Sqrt(250), Skewness: -3, Kurtosis: 10}
	near(t, "SR0", ExpectedBestSharpe(100, 0.5/250), 0.1132, 0.00005)
	near(t, "100 trials", DeflatedSharpe(leader, 100, 0.5/250), 0.9004, 0.00005)
	near(t, "46 trials", DeflatedSharpe(leader, 46, 0.5/250), 0.9505, 0.00005)
	near(t, "SR0 of one trial", ExpectedBestSharpe(1, 0.5/250), 0, 0)
}

// Returns of 0, 0, 0 and 40% have a mean of 0.1 and central moments of 0.03, 0.006 and 0.0021.
func TestMomentsOfAWorkedExample(t *testing.T) {
	got := MomentsOf([]float64{100, 100, 100, 100, 140})
	near(t, "Sharpe", got.Sharpe, 0.5, 1e-12)
	near(t, "skewness", got.Skewness, 2/math.Sqrt(3), 1e-12)
	near(t, "kurtosis", got.Kurtosis, 7.0/3, 1e-12)
	near(t, "variance", Variance([]float64{0, math.NaN(), 0, 0, 0.4}), 0.04, 1e-12)
	for _, flat := range [][]float64{nil, {100}, {100, 100, 100}} {
		if ratio := DeflatedSharpe(MomentsOf(flat), 10, 1); !math.IsNaN(ratio) {
			t.Errorf("%v has the deflated Sharpe ratio %v", flat, ratio)
		}
	}
}

func walk(random *rand.Rand, bars int, deviation float64) []float64 {
	equity := []float64{100}
	for range bars {
		equity = append(equity, equity[len(equity)-1]*math.Exp(deviation*random.NormFloat64()))
	}
	return equity
}

func TestJoinedBlocksHaveTheCurvesReturnAndDrawdown(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		equity := walk(random, 25+random.IntN(400), 0.02)
		var drawdown float64
		for i, peak := range equity {
			for _, later := range equity[i:] {
				drawdown = max(drawdown, 1-later/peak)
			}
		}
		joined := flatStretch
		for _, block := range blocksOf(equity) {
			joined = joined.followedBy(block)
		}
		near(t, "growth", joined.end, equity[len(equity)-1]/100, 1e-9)
		near(t, "drawdown", 1-joined.worstFromPeak, drawdown, 1e-9)
	}
}

// A walk with no drift has a median return of 0, which a 90% range should hold about nine times in ten.
func TestBootstrapRangeCoversTheTrueReturn(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	const walks = 200
	var covered float64
	for range walks {
		ranges, _ := Bootstrap(walk(random, 900, 0.01))
		if ranges.Return.Low < 0 && ranges.Return.High > 0 {
			covered++
		}
	}
	near(t, "coverage", covered/walks, 0.9, 0.06)
}

func TestBootstrapRepeatsAndRefusesWhatItCannotJudge(t *testing.T) {
	equity := walk(rand.New(rand.NewPCG(5, 6)), 100, 0.01)
	first, _ := Bootstrap(equity)
	if again, ok := Bootstrap(equity); !ok || again != first {
		t.Errorf("got %v, and then %v", first, again)
	}
	for name, curve := range map[string][]float64{"empty": nil, "short": equity[:20], "ruined": append(equity, -5)} {
		if _, ok := Bootstrap(curve); ok {
			t.Errorf("the %s curve has a range", name)
		}
	}
}
