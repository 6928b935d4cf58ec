package indicators

import (
	"math"
	"sync"
)

const degreesPerRadian = 180 / math.Pi

const (
	shortestCycle, longestCycle = 6, 50 // bars
	// The bars before the first period, and before the first value that looks back over a whole cycle.
	periodDelay, phaseDelay = 32, 63
	// cycleWarmUp is an estimate: the period feeds back into its own filter, so no rate of fading is certain.
	cycleWarmUp = 1000
)

// dominantCycle is what the Hilbert transform finds at each bar.
type dominantCycle struct {
	smoothed            []float64 // the four-bar WMA of the close
	inPhase, quadrature []float64
	period              []float64 // in bars
}

// hilbert is Ehlers' seven-bar filter, which turns a cycle by a quarter, on the values 0, 2, 4 and 6 bars ago.
func hilbert(ago0, ago2, ago4, ago6 float64) float64 { return 0.0962*(ago0-ago6) + 0.5769*(ago2-ago4) }

// arctangent is atan(y/x).
func arctangent(y, x float64) float64 { return math.Atan(y / x) }

// cycle measures the period by the homodyne discriminator: the angle through which the phasor turns in one bar.
func (f *Frame) cycle() dominantCycle {
	return shared(f, "cycle", 0, func() dominantCycle {
		const first = 9 // the smoothing and the first filter reach this far back
		smoothed, waves, quadratures, periods := f.wma(4), f.column(), f.column(), f.column()
		size := len(periods)
		smoothed, waves, quadratures = smoothed[:size], waves[:size], quadratures[:size]
		clear(waves[:min(first, size)])
		clear(quadratures[:min(first, size)])
		period, steady := 15.0, 15.0
		// The phasor and its turn are five times Ehlers' averages, which leaves their angles as they are.
		var phasorI, phasorQ, turnRe, turnIm float64
		for i := first; i < size; i++ {
			gain := 0.075*period + 0.54
			wave := gain * hilbert(smoothed[i], smoothed[i-2], smoothed[i-4], smoothed[i-6])
			quadrature := gain * hilbert(wave, waves[i-2], waves[i-4], waves[i-6])
			waves[i], quadratures[i] = wave, quadrature
			turnedI := gain * hilbert(waves[i-3], waves[i-5], waves[i-7], waves[i-9])
			turnedQ := gain * hilbert(quadrature, quadratures[i-2], quadratures[i-4], quadratures[i-6])
			nextI, nextQ := waves[i-3]+0.8*phasorI-turnedQ, 0.8*phasorQ+turnedI+quadrature
			turnRe = nextI*phasorI + (nextQ*phasorQ + 0.8*turnRe)
			turnIm = nextI*phasorQ + (0.8*turnIm - nextQ*phasorI)
			phasorI, phasorQ = nextI, nextQ
			if math.Abs(turnRe) < underflowLimit && math.Abs(phasorI)+math.Abs(phasorQ) < 1e-145 {
				phasorI, phasorQ, turnRe, turnIm = 0, 0, 0, 0
			}
			period = 0.8*period + 0.2*nextPeriod(period, turnIm/turnRe)
			steady = 0.33*period + 0.67*steady
			periods[i] = steady
		}
		cycle := dominantCycle{smoothed, f.delayed(waves, 3), quadratures, periods}
		for _, column := range [][]float64{cycle.inPhase, quadratures, periods} {
			blankFirst(column, periodDelay)
		}
		return cycle
	})
}

// nextPeriod is the period of a phasor that turns by an angle of the given tangent in a bar, kept near the last
// period and within the limits. With no turn, it is the last period.
func nextPeriod(last, tangent float64) float64 {
	if !(tangent < 0 || tangent > 0) {
		return last
	}
	// Branches, unlike min and max, keep the limits out of the chain of operations from one period to the next.
	period := 2 * math.Pi / math.Atan(tangent)
	if most := min(1.5*last, longestCycle); period > most {
		return most
	}
	if least := max(0.67*last, shortestCycle); period < least {
		return least
	}
	return period
}

// wholeBars rounds a period.
func wholeBars(period float64) int { return int(period + 0.5) }

// cycleWeights has, for each period, the sine and cosine of each bar's angle, from the oldest bar to the newest.
var cycleWeights = sync.OnceValue(func() (weights [longestCycle + 1][][2]float64) {
	for n := range weights {
		for ago := n - 1; ago >= 0; ago-- {
			sine, cosine := math.Sincos(2 * math.Pi * float64(ago) / float64(n))
			weights[n] = append(weights[n], [2]float64{sine, cosine})
		}
	}
	return weights
})

// cyclePhase is the phase, in degrees, of one period of the smoothed close. It has no value if that is flat.
func (f *Frame) cyclePhase() []float64 {
	return shared(f, "cyclePhase", 0, func() []float64 {
		out, cycle, table := f.column(), f.cycle(), cycleWeights()
		blankFirst(out, phaseDelay)
		for i := phaseDelay; i < len(out); i++ {
			weights := table[wholeBars(cycle.period[i])]
			base, sines, cosines := cycle.smoothed[i], 0.0, 0.0
			for k, price := range cycle.smoothed[i+1-len(weights):][:len(weights)] {
				sines += weights[k][0] * (price - base)
				cosines += weights[k][1] * (price - base)
			}
			// 360/period makes up for the smoothing's lag of one bar.
			phase := arctangent(sines, cosines)*degreesPerRadian + 90 + 360/cycle.period[i] +
				valueIf(oneIf(cosines < 0), 180)
			out[i] = phase - valueIf(oneIf(phase > 315), 360)
		}
		return out
	})
}

// cycleTrend is the four-bar WMA of the mean close over one period.
func (f *Frame) cycleTrend() []float64 {
	return shared(f, "cycleTrend", 0, func() []float64 {
		const first = phaseDelay - 3
		means, periods := f.column(), f.cycle().period
		blankFirst(means, first)
		for i := first; i < len(means); i++ {
			means[i] = meanEndingAt(f.Close, i, wholeBars(periods[i]))
		}
		return f.rollingRamp(means, 4, 0)
	})
}

// meanEndingAt is the mean of the n values that end at last.
func meanEndingAt(x []float64, last, n int) float64 {
	base, sum := x[last], 0.0
	for _, v := range x[last+1-n : last] {
		sum += v - base
	}
	return base + sum/float64(n)
}
