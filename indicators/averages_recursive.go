package indicators

func init() {
	register(
		recursiveAverage("ema", 21, (*Frame).ema, warmUpOfEMAs(1), Doc{
			"EMA", "Exponential moving average",
			"Moves 2/(length+1) of the way to each close, starting from the mean of the first length closes.",
			"A close above a rising line marks an uptrend. Pullbacks are often measured against it.", inPrice,
		}),
		recursiveAverage("rma", 10, (*Frame).rma, warmUpByLength(wilderWarmUp), Doc{
			"RMA", "Wilder's moving average", "Moves 1/length of the way to each close, starting from the first close.",
			"A slow trend line, equivalent to an EMA of 2·length − 1 bars.", inPrice,
		}),
		recursiveAverage("dema", 10, (*Frame).dema, warmUpOfEMAs(2), Doc{
			"DEMA", "Double exponential moving average",
			"2·e1 − e2, where e1 is the EMA of the close and e2 the EMA of e1.",
			"Lags less than an EMA, at the cost of more false turns.", inPrice,
		}),
		recursiveAverage("tema", 10, (*Frame).tema, warmUpOfEMAs(3), Doc{
			"TEMA", "Triple exponential moving average",
			"3·(e1 − e2) + e3, where e1 is the EMA of the close and each later one the EMA of the last.",
			"Lags less than a DEMA, and overshoots sharp moves.", inPrice,
		}),
		recursiveAverage("t3", 10, (*Frame).t3, warmUpOfEMAs(6), Doc{
			"T3", "Tillson T3",
			"4.913·e3 − 6.069·e4 + 2.499·e5 − 0.343·e6 over a chain of six EMAs of the close (volume factor 0.7).",
			"A very smooth trend line: a change of slope is read as a change of trend.", inPrice,
		}),
		recursiveAverage("zlma", 10, (*Frame).zlma, warmUpOfEMAs(2), Doc{
			"ZLMA", "Zero-lag moving average", "The EMA of 2·close − the close (length−1)/2 bars earlier.",
			"Keeps up with a steady trend, and overshoots when the trend ends.", inPrice,
		}),
	)
}

// recursiveAverage declares an average that carries state from bar to bar.
func recursiveAverage(
	name string, length int, kernel func(*Frame, int) []float64, warmUp func(Args, int64) int, doc Doc,
) Definition {
	return Definition{
		Type: name, Category: Trend, OneSeries: true, Doc: doc, Params: lengthOnly(length), Memory: Recursive,
		minBars: lengthPlus(0), warmUp: warmUp, compute: byLength(kernel),
	}
}

func (f *Frame) rma(n int) []float64 { return smooth(f.column(), f.Close, wilderAlpha(n)) }

func (f *Frame) dema(n int) []float64 { return f.threeEMAs(n, 2, -1, 0) }

func (f *Frame) tema(n int) []float64 { return f.threeEMAs(n, 3, -3, 1) }

func (f *Frame) zlma(n int) []float64 {
	return f.emaOf(f.withoutLag(f.Close, f.delayed(f.Close, (n-1)/2)), n)
}

// seedAverage starts an average at bar n−1 with the mean close. It returns the
// seed, and the closes that follow it beside the part of out that they fill.
func (f *Frame) seedAverage(out []float64, n int) (seed float64, closes, rest []float64) {
	blankFirst(out, n-1)
	if n > len(out) {
		return noValue, nil, nil
	}
	out[n-1] = meanOfValues(f.Close[:n])
	return out[n-1], f.Close[n:], out[n:]
}

// A chain of EMAs runs in one loop, where the processor overlaps its stages. As
// a smoother does, it tracks how far each stage lags its input: lagK is
// e(K) − e(K−1) in units of keep·alpha^(K−1), in which a stage costs just two
// operations.

// lagWeights turns the weights of e1, e2…, which sum to 1, into those of their
// lags. Each lag weighs as much as its own stage and all the later ones together.
func lagWeights(alpha float64, stages ...float64) (weights [6]float64) {
	remaining, unit := 1.0, 1-alpha
	for k, stage := range stages {
		weights[k] = remaining * unit
		remaining, unit = remaining-stage, unit*alpha
	}
	return weights
}

// threeEMAs is w1·e1 + w2·e2 + w3·e3 over a chain of EMAs of the close.
func (f *Frame) threeEMAs(n int, w1, w2, w3 float64) []float64 {
	out, alpha := f.column(), emaAlpha(n)
	previous, closes, rest := f.seedAverage(out, n)
	keep, weights := 1-alpha, lagWeights(alpha, w1, w2, w3)
	rest = rest[:len(closes)]
	var lag1, lag2, lag3 float64
	for i, price := range closes {
		lag1 = keep*lag1 + (previous - price)
		lag2 = keep*lag2 + lag1
		lag3 = keep*lag3 + lag2
		rest[i], previous = price+(weights[0]*lag1+weights[1]*lag2+weights[2]*lag3), price
	}
	return out
}

func (f *Frame) t3(n int) []float64 {
	out, alpha := f.column(), emaAlpha(n)
	previous, closes, rest := f.seedAverage(out, n)
	keep, weights := 1-alpha, lagWeights(alpha, 0, 0, 4.913, -6.069, 2.499, -0.343)
	rest = rest[:len(closes)]
	var lag1, lag2, lag3, lag4, lag5, lag6 float64
	for i, price := range closes {
		lag1 = keep*lag1 + (previous - price)
		lag2 = keep*lag2 + lag1
		lag3 = keep*lag3 + lag2
		lag4 = keep*lag4 + lag3
		lag5 = keep*lag5 + lag4
		lag6 = keep*lag6 + lag5
		lag := weights[0]*lag1 + weights[1]*lag2 + weights[2]*lag3 + weights[3]*lag4 + weights[4]*lag5 + weights[5]*lag6
		rest[i], previous = price+lag, price
	}
	return out
}
