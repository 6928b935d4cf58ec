package indicators

import "math"

func init() {
	register(
		windowedAverage("sma", 50, (*Frame).sma, Doc{
			"SMA", "Simple moving average", "The mean of the last length closes.",
			"A close above a rising line marks an uptrend. The 50- and 200-bar lines are the most watched.", inPrice,
		}),
		windowedAverage("wma", 14, (*Frame).wma, Doc{
			"WMA", "Weighted moving average", "The mean of the last length closes, weighted 1, 2, 3… from the oldest.",
			"Turns sooner than an SMA of the same length. Read its slope and which side the close is on.", inPrice,
		}),
		windowedAverage("linreg", 14, (*Frame).linreg, Doc{
			"LinReg", "Linear regression line",
			"The least-squares line through the last length closes, read at the newest bar.",
			"Follows a steady trend without lag. A close far from it has left the recent trend.", inPrice,
		}),
		windowedAverage("swma", 10, (*Frame).trima, Doc{
			"SWMA", "Symmetric weighted moving average",
			"The mean of the last length closes, weighted 1, 2, 3… from both ends. The same as trima.",
			"Very smooth but late. Suited to showing the underlying swing, not to timing.", inPrice,
		}),
		windowedAverage("trima", 10, (*Frame).trima, Doc{
			"TRIMA", "Triangular moving average",
			"The mean of the last length closes, weighted 1, 2, 3… from both ends. The same as swma.",
			"Very smooth but late. Suited to showing the underlying swing, not to timing.", inPrice,
		}),
		windowedAverage("sinwma", 14, (*Frame).sinwma, Doc{
			"SINWMA", "Sine-weighted moving average",
			"The mean of the last length closes, the k-th weighted sin(πk/(length+1)).",
			"Damps short cycles well, and lags by half its window.", inPrice,
		}),
		windowedAverage("fwma", 10, (*Frame).fwma, Doc{
			"FWMA", "Fibonacci-weighted moving average",
			"The mean of the last length closes, weighted 1, 1, 2, 3, 5… from the oldest.",
			"Stays close to the price at any length, because the last few bars carry nearly all the weight.", inPrice,
		}),
		Definition{
			Type: "hma", Category: Trend, OneSeries: true, Params: lengthOnly(14),
			Doc: Doc{
				"HMA", "Hull moving average",
				"WMA(2·WMA(close, length/2) − WMA(close, length), √length), with windows rounded down.",
				"Smooth with little lag, so its turns are read as turns of the trend. It overshoots sharp moves.",
				inPrice,
			},
			minBars: lengthPlus(0), compute: byLength((*Frame).hma),
			warmUp: warmUpByLength(func(n int) int { return n + hullSmoothing(n) - 2 }),
		},
		Definition{
			Type: "alma", Category: Trend, OneSeries: true, Params: lengthOnly(10),
			Doc: Doc{
				"ALMA", "Arnaud Legoux moving average",
				"The mean of the last length closes under a bell curve that peaks 85% of the way to the newest, " +
					"with σ = length/6.",
				"Smooth with little lag, and never overshoots. Read its slope and which side the close is on.", inPrice,
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), stepsPerBar: lengthPlus(0),
			compute: byLength((*Frame).alma),
		},
	)
}

// windowedAverage declares an average of exactly the last length closes.
func windowedAverage(name string, length int, kernel func(*Frame, int) []float64, doc Doc) Definition {
	return Definition{
		Type: name, Category: Trend, OneSeries: true, Doc: doc, Params: lengthOnly(length),
		minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), compute: byLength(kernel),
	}
}

func (f *Frame) wma(n int) []float64 {
	return shared(f, "wma", n, func() []float64 { return f.rollingRamp(f.Close, n, 0) })
}

// linreg is 3·WMA − 2·SMA, whose weights are in proportion to k − (n+1)/3.
func (f *Frame) linreg(n int) []float64 { return f.rollingRamp(f.Close, n, -float64(n+1)/3) }

// trima is a mean of means, whose two windows overlap into a triangle of n bars.
func (f *Frame) trima(n int) []float64 {
	return shared(f, "trima", n, func() []float64 { return f.rollingMean(f.sma((n+1)/2), n/2+1) })
}

func (f *Frame) sinwma(n int) []float64 { return f.rollingSine(f.Close, n) }

func hullSmoothing(n int) int { return int(math.Sqrt(float64(n))) }

func (f *Frame) hma(n int) []float64 {
	smoothing := hullSmoothing(n)
	return f.rollingRamp(f.withoutLag(f.wma(max(1, n/2)), f.wma(n)), smoothing, 0)
}

func (f *Frame) alma(n int) []float64 {
	if n > f.Len() {
		return f.delayed(f.Close, n)
	}
	weights, peak := make([]float64, n), math.Floor(0.85*float64(n-1))
	for j := range weights {
		deviations := 6 * (float64(j) - peak) / float64(n)
		weights[j] = math.Exp(-deviations * deviations / 2)
	}
	return f.rollingWeighted(f.Close, weights)
}

func (f *Frame) fwma(n int) []float64 { return f.rollingFibonacci(f.Close, n) }
