// Package stats says how far a backtest's figures can be trusted: the deflated Sharpe ratio, and bootstrap ranges.
package stats

import "math"

// eulerGamma is the Euler–Mascheroni constant.
const eulerGamma = 0.5772156649015329

// Moments describe the returns of a strategy, one for each bar.
type Moments struct {
	Count int
	// Sharpe is mean ÷ standard deviation, per bar and not per year. It is NaN if the returns never vary.
	Sharpe float64
	// Kurtosis is the raw one, which is 3 for a normal distribution.
	Skewness, Kurtosis float64
}

// MomentsOf measures the returns between the points of an equity curve. A curve that reaches 0 ends there.
func MomentsOf(equity []float64) Moments {
	equity = untilRuin(equity)
	count := max(len(equity)-1, 0)
	n := float64(count)
	var mean float64
	for i := range count {
		mean += (equity[i+1]/equity[i] - 1) / n
	}
	var second, third, fourth float64
	for i := range count {
		deviation := equity[i+1]/equity[i] - 1 - mean
		square := deviation * deviation
		second += square / n
		third += square * deviation / n
		fourth += square * square / n
	}
	if second == 0 {
		return Moments{Count: count, Sharpe: math.NaN(), Skewness: math.NaN(), Kurtosis: math.NaN()}
	}
	return Moments{
		Count:    count,
		Sharpe:   mean / math.Sqrt(second*n/(n-1)),
		Skewness: third / math.Pow(second, 1.5),
		Kurtosis: fourth / (second * second),
	}
}

// untilRuin cuts a curve after its first point at or below 0, past which a return has no meaning.
func untilRuin(equity []float64) []float64 {
	for i, value := range equity {
		if value <= 0 {
			return equity[:i+1]
		}
	}
	return equity
}

// DeflatedSharpe is the probability that the true Sharpe ratio of a sweep's leader is above the best that as many
// trials with no skill would show (Bailey and López de Prado, 2014). variance is that of the trials' Sharpe ratios,
// per bar. It is NaN if the leader has no Sharpe ratio.
//
//	DSR = Φ[(SR − SR₀) √(T − 1) ÷ √(1 − skewness × SR + (kurtosis − 1) × SR² ÷ 4)]
func DeflatedSharpe(leader Moments, trials int, variance float64) float64 {
	sharpe := leader.Sharpe
	spread := math.Sqrt(1 - leader.Skewness*sharpe + (leader.Kurtosis-1)*sharpe*sharpe/4)
	excess := sharpe - ExpectedBestSharpe(trials, variance)
	return normalCDF(excess * math.Sqrt(float64(leader.Count-1)) / spread)
}

// ExpectedBestSharpe is the expected maximum of that many Sharpe ratios whose true value is 0.
//
//	SR₀ = √V × [(1 − γ) Φ⁻¹(1 − 1/N) + γ Φ⁻¹(1 − 1/(N e))]
func ExpectedBestSharpe(trials int, variance float64) float64 {
	if trials < 2 {
		return 0
	}
	n := float64(trials)
	return math.Sqrt(variance) * ((1-eulerGamma)*normalQuantile(1-1/n) + eulerGamma*normalQuantile(1-1/(n*math.E)))
}

// Variance is the sample variance of the values that are not NaN, or 0 if there are fewer than two.
func Variance(values []float64) float64 {
	var count, mean, squares float64
	for _, value := range values { // Welford's method
		if math.IsNaN(value) {
			continue
		}
		count++
		before := value - mean
		mean += before / count
		squares += before * (value - mean)
	}
	if count < 2 {
		return 0
	}
	return squares / (count - 1)
}

func normalCDF(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }

func normalQuantile(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }
