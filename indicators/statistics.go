package indicators

import (
	"errors"
	"math"
)

// TA-Lib's statistics of a window.

func init() {
	register(
		windowedAverage("linearreg", 14, (*Frame).linreg, Doc{
			"LinReg", "Linear regression",
			"The least-squares line through the last length closes, read at the newest bar. The same as linreg.",
			"A close far from it has left the recent trend.", inPrice,
		}),
		regression("linearreg_intercept", Drawing{}, (*Frame).regressionStart, Doc{
			"LinReg start", "Regression intercept",
			"The least-squares line through the last length closes, read at the oldest bar.",
			"With the slope, it gives the whole line.", inPrice,
		}),
		regression("tsf", Drawing{}, (*Frame).regressionForecast, Doc{
			"TSF", "Time series forecast", "The least-squares line through the last length closes, read one bar ahead.",
			"Where the next close would be if the recent trend held.", inPrice,
		}),
		regression("linearreg_slope", inPane, (*Frame).regressionSlope, Doc{
			"Slope", "Regression slope", "The rise per bar of the least-squares line through the last length closes.",
			"Above 0 the trend is up.", inPrice,
		}),
		regression("linearreg_angle", inPane, (*Frame).regressionAngle, Doc{
			"Angle", "Regression angle", "The arctangent of the regression slope, in degrees.",
			"Its size depends on the price's units, so it does not compare across instruments.", inDegrees,
		}),
		Definition{
			Type: "var", Category: Volatility, OneSeries: true, Params: lengthOnly(5),
			Doc: Doc{
				"Var", "Variance", "The population variance of the last length closes.",
				"It rises as the closes spread out.", "price squared",
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)),
			compute: byLength(func(f *Frame, n int) []float64 { return f.variance(n, 0) }),
		},
		Definition{
			Type: "stddev", Category: Volatility, OneSeries: true, drawing: inPane,
			Doc: Doc{
				"StdDev", "Standard deviation",
				"The population standard deviation of the last length closes, times nbDev.",
				"Low values often come before a large move.", inPrice,
			},
			Params:  []Param{lengthParam(5), factor("nbDev", 1, "The number of deviations.")},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)),
			compute: func(f *Frame, a Args) Result {
				return seriesResult(f.variance(a.Int("length"), a.Float("nbDev")))
			},
		},
		Definition{
			Type: "avgdev", Category: Volatility, OneSeries: true, Params: lengthOnly(14), drawing: inPane,
			Doc: Doc{
				"AvgDev", "Mean absolute deviation", "The mean distance of the last length closes from their mean.",
				"Like the standard deviation, but less swayed by one large move.", inPrice,
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)), stepsPerBar: lengthPlus(0),
			compute: byLength(func(f *Frame, n int) []float64 {
				return f.deviations(f.Close, f.sma(n), n, 1/float64(n))
			}),
		},
		Definition{
			Type: "correl", Category: Volatility, Params: twoColumnParams(30),
			Doc: Doc{
				"Correl", "Correlation",
				"Pearson's correlation of two of the bar's columns over length bars; null if " +
					"either is constant. For any two series, write correl(x, y, n) in a rule.",
				"Near 1 they move together, and near −1 in opposite ways.", "-1 to 1",
			},
			minBars: lengthPlus(0), warmUp: barsBack(lengthPlus(-1)),
			compute: func(f *Frame, a Args) Result {
				x, y := f.namedColumn(a.Text("x")), f.namedColumn(a.Text("y"))
				return seriesResult(f.rollingFit(x, y, a.Int("length"), true))
			},
		},
		Definition{
			Type: "beta", Category: Volatility, Params: twoColumnParams(5), drawing: withGuides(1),
			Doc: Doc{
				"Beta", "Beta of two columns", "The slope of y's one-bar returns on x's over length bars, for two of " +
					"the bar's own columns; null if x's are constant. It is not a beta against a market.",
				"Above 1, y moves further than x.", asRatio,
			},
			minBars: lengthPlus(1), warmUp: barsBack(lengthPlus(0)),
			compute: func(f *Frame, a Args) Result {
				x := f.relativeToEarlier(f.namedColumn(a.Text("x")), 1, 1, 1)
				y := f.relativeToEarlier(f.namedColumn(a.Text("y")), 1, 1, 1)
				return seriesResult(f.rollingFit(x, y, a.Int("length"), false))
			},
		},
	)
}

// regression declares a reading of the least-squares line that needs two points.
func regression(name string, drawing Drawing, kernel func(*Frame, int) []float64, doc Doc) Definition {
	definition := windowedAverage(name, 14, kernel, doc)
	definition.drawing, definition.check = drawing, checkTwoBars
	return definition
}

func checkTwoBars(a Args) error {
	if a.Int("length") < 2 {
		return errors.New("length must be at least 2")
	}
	return nil
}

// The line's value at bar p of the window's 1..n weighs bar k in proportion to k − m + (n² − 1)/(12·(p − m)), where
// m = (n + 1)/2.

func (f *Frame) regressionStart(n int) []float64 { return f.rollingRamp(f.Close, n, -2*float64(n+1)/3) }

func (f *Frame) regressionForecast(n int) []float64 {
	return f.rollingRamp(f.Close, n, -float64(n+2)/3)
}

// regressionSlope is Σ(k − m)·close/Σ(k − m)².
func (f *Frame) regressionSlope(n int) []float64 {
	size := float64(n)
	return f.rampSums(f.Close, n, -(size+1)/2, 12/(size*(size*size-1)), 0)
}

func (f *Frame) regressionAngle(n int) []float64 {
	out := f.regressionSlope(n)
	for i, slope := range out {
		out[i] = math.Atan(slope) * degreesPerRadian
	}
	return out
}

func twoColumnParams(length int) []Param {
	columns := []string{"open", "high", "low", "close", "volume"}
	return []Param{
		lengthParam(length), oneOf("x", "high", "The first column", columns...),
		oneOf("y", "low", "The second column", columns...),
	}
}

func (f *Frame) namedColumn(name string) []float64 {
	return map[string][]float64{
		"open": f.Open, "high": f.High, "low": f.Low, "close": f.Close, "volume": f.Volume,
	}[name]
}

// variance is the population variance of n closes or, unless deviations is 0, that many times its root. It works in
// the blocks of rolling.go.
func (f *Frame) variance(n int, deviations float64) []float64 {
	type moments struct{ sum, squares float64 }
	out, share := f.column(), 1/float64(n)
	x, tails := f.Close[:len(out)], startWindows[moments](n, out)
	for i := n - 1; i < len(x); i += n {
		base, total := x[i], moments{}
		older, newer := x[i-n+1:][:len(tails)], x[i:min(i+n, len(x))]
		for j := len(tails) - 2; j >= 0; j-- {
			distance := older[j] - base
			total = moments{total.sum + distance, total.squares + distance*distance}
			tails[j] = total
		}
		total = moments{}
		results, tails := out[i:][:len(newer)], tails[:len(newer)]
		for j, v := range newer {
			distance := v - base
			total = moments{total.sum + distance, total.squares + distance*distance}
			mean := (tails[j].sum + total.sum) * share
			result := (tails[j].squares+total.squares)*share - mean*mean
			if deviations != 0 {
				result = deviations * math.Sqrt(result)
			}
			results[j] = result
		}
	}
	return out
}

// rollingFit is the slope of y on x over n bars, or their correlation, in the blocks of rolling.go.
func (f *Frame) rollingFit(x, y []float64, n int, correlation bool) []float64 {
	type moments struct{ x, y, xx, yy, xy float64 }
	out, share := f.column(), 1/float64(n)
	x, y = x[:len(out)], y[:len(out)]
	tails := startWindows[moments](n, out)
	for i := n - 1; i < len(x); {
		baseX, baseY := x[i], y[i]
		var sumX, sumY, xx, yy, xy float64
		for j, k := len(tails)-2, i-1; j >= 0; j, k = j-1, k-1 {
			u, v, tail := x[k]-baseX, y[k]-baseY, &tails[j]
			sumX, sumY, xx, yy, xy = sumX+u, sumY+v, xx+u*u, yy+v*v, xy+u*v
			tail.x, tail.y, tail.xx, tail.yy, tail.xy = sumX, sumY, xx, yy, xy
		}
		sumX, sumY, xx, yy, xy = 0, 0, 0, 0, 0
		for j := 0; j < len(tails) && i < len(x); j, i = j+1, i+1 {
			u, v, tail := x[i]-baseX, y[i]-baseY, &tails[j]
			sumX, sumY, xx, yy, xy = sumX+u, sumY+v, xx+u*u, yy+v*v, xy+u*v
			allX, allY := tail.x+sumX, tail.y+sumY
			scatter := tail.xx + xx - allX*share*allX
			if correlation {
				scatter = math.Sqrt(scatter * (tail.yy + yy - allY*share*allY))
			}
			out[i] = quotient(tail.xy+xy-allX*share*allY, scatter)
		}
	}
	return out
}
