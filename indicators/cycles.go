package indicators

import (
	"errors"
	"math"
)

// The types built on Ehlers' Hilbert transform, from Rocket Science for Traders.

const mamaFastLimit, mamaSlowLimit = 0.5, 0.05

func init() {
	register(
		cycleType("ht_dcperiod", periodDelay, func(f *Frame) Result { return seriesResult(f.cycle().period) }, Doc{
			"Cycle period", "Dominant cycle period",
			"The length of the strongest cycle of the close, from 6 to 50 bars, by the Hilbert transform.",
			"Used to set the lengths of other indicators.", "bars",
		}),
		cycleType("ht_dcphase", phaseDelay, func(f *Frame) Result { return seriesResult(f.cyclePhase()) }, Doc{
			"Cycle phase", "Dominant cycle phase", "The place within the dominant cycle, from −45 to 315 degrees.",
			"90 is the cycle's top and 270 its bottom. It stalls in a trend.", inDegrees,
		}),
		cycleType("ht_trendline", phaseDelay, func(f *Frame) Result { return seriesResult(f.cycleTrend()) }, Doc{
			"HT trend", "Instantaneous trendline", "The mean of the close over one dominant cycle, lightly smoothed.",
			"The trend with the cycle taken out.", inPrice,
		}),
		cycleType("ht_trendmode", phaseDelay, func(f *Frame) Result { return seriesResult(f.trendMode()) }, Doc{
			"Trend mode", "Trend or cycle mode",
			"1 if the cycle's phase has stalled, or the price is 1.5% or more from ht_trendline; else 0.",
			"Follow the trend at 1, and trade the swings at 0.", asFlag,
		}),
		cycleType("ht_phasor", periodDelay, computePhasor, Doc{
			"Phasor", "Phasor components", "The close's cycle as two components, a quarter of a cycle apart.",
			"They cross in step while the market is cycling.", "price difference",
		}, structureField("inPhase", "Phasor I", "In-phase component", "The detrended close, three bars late.",
			"The cycle itself.", inPrice),
			structureField("quadrature", "Phasor Q", "Quadrature component", "Its Hilbert transform.",
				"It leads the cycle by a quarter.", inPrice)),
		cycleType("ht_sine", phaseDelay, computeSineWave, Doc{
			"Sine wave", "Sine wave", "The sine of the dominant cycle's phase, and of that phase 45 degrees on.",
			"The lines cross just before a cycle turns, and stay apart in a trend.", "-1 to 1",
		}, structureField("sine", "Sine wave", "Sine", "sin(phase).", "Near 1 the cycle is at its top.", "-1 to 1"),
			structureField("leadSine", "Sine wave lead", "Lead sine", "sin(phase + 45°).",
				"Crossing above the sine is bullish; crossing below, bearish.", "-1 to 1")),
		Definition{
			Type: "mama", Category: Trend, OneSeries: true, Shape: Group, Memory: Recursive,
			Doc: Doc{
				"MAMA", "MESA adaptive moving average",
				"An average of the close that slows as the phase of its cycle changes faster, with a slower follower.",
				"mama crossing above fama is bullish; crossing below, bearish.", inPrice,
			},
			Params: []Param{
				factor("fastLimit", mamaFastLimit, "The highest weight of the newest close; at most 1."),
				factor("slowLimit", mamaSlowLimit, "Its lowest weight."),
			},
			Fields: []Field{
				structureField("mama", "MAMA", "MAMA line",
					"Gives the close a weight of fastLimit over the phase's fall in degrees, within the limits.",
					"It moves in steps, and holds between them.", inPrice),
				structureField("fama", "FAMA", "Following average", "The same average of mama, at half the weight.",
					"mama crossing it marks a change of trend.", inPrice),
			},
			check: func(a Args) error {
				if a.Float("fastLimit") > 1 || a.Float("slowLimit") > a.Float("fastLimit") {
					return errors.New("slowLimit must not exceed fastLimit, nor fastLimit 1")
				}
				return nil
			},
			minBars: sumOfWindows(periodDelay + 1),
			warmUp:  barsBack(func(a Args) int { return mamaWarmUp(a.Float("slowLimit")) }),
			compute: func(f *Frame, a Args) Result { return f.mama(a.Float("fastLimit"), a.Float("slowLimit")) },
		},
		Definition{
			Type: "mavp", Category: Trend, OneSeries: true, Memory: Recursive,
			Doc: Doc{
				"MAVP", "Variable-period average",
				"The mean of the close over ht_dcperiod bars, rounded down and kept from minLength to maxLength.",
				"An SMA whose length follows the market's cycle.", inPrice,
			},
			Params: []Param{window("minLength", 2, "The fewest bars."), window("maxLength", 30, "The most bars.")},
			check: func(a Args) error {
				if a.Int("minLength") > a.Int("maxLength") {
					return errors.New("minLength must not exceed maxLength")
				}
				return nil
			},
			minBars: func(a Args) int { return max(periodDelay+1, a.Int("maxLength")) },
			warmUp:  barsBack(sumOfWindows(cycleWarmUp, "maxLength")), stepsPerBar: sumOfWindows(0, "minLength"),
			compute: computeVariableAverage,
		},
	)
}

// cycleType declares a type with no parameters, whose first value comes after delay bars.
func cycleType(name string, delay int, compute func(*Frame) Result, doc Doc, fields ...Field) Definition {
	definition := Definition{
		Type: name, Category: Cycle, OneSeries: true, Memory: Recursive, Doc: doc, Fields: fields,
		minBars: sumOfWindows(delay + 1), warmUp: barsBack(sumOfWindows(cycleWarmUp)),
		compute: func(f *Frame, _ Args) Result { return compute(f) },
	}
	if fields != nil {
		definition.Shape = Group
	}
	return definition
}

func computePhasor(f *Frame) Result { return seriesResult(f.cycle().inPhase, f.cycle().quadrature) }

func computeSineWave(f *Frame) Result {
	sines, leads := f.column(), f.column()
	for i, phase := range f.cyclePhase() {
		sine, cosine := math.Sincos(phase / degreesPerRadian)
		sines[i], leads[i] = sine, (sine+cosine)/math.Sqrt2
	}
	return seriesResult(sines, leads)
}

func (f *Frame) trendMode() []float64 {
	out, cycle, phases, trend := f.column(), f.cycle(), f.cyclePhase(), f.cycleTrend()
	blankFirst(out, phaseDelay)
	// The sine is above the lead sine for phases between these two.
	const sineLeadsFrom, sineLeadsTo = 67.5, 247.5
	sinceCross := 0.0
	for i := phaseDelay; i < len(out); i++ {
		before, phase := phases[i-1], phases[i]
		if (before > sineLeadsFrom && before < sineLeadsTo) != (phase > sineLeadsFrom && phase < sineLeadsTo) {
			sinceCross = 0
		}
		sinceCross++
		pace := (phase - before) * cycle.period[i] / 360 // 1 if the phase keeps up with the period
		cycling := sinceCross < cycle.period[i]/2 || pace > 0.67 && pace < 1.5
		farFromTrend := trend[i] != 0 && math.Abs(cycle.smoothed[i]-trend[i]) >= 0.015*math.Abs(trend[i])
		out[i] = float64(oneIf(farFromTrend || !cycling))
	}
	return out
}

// mamaWarmUp allows for the follower moving at its slowest throughout.
func mamaWarmUp(slowLimit float64) int { return cycleWarmUp + fadeBars(max(slowLimit, 1e-12)/2) }

func (f *Frame) mama(fastLimit, slowLimit float64) Result {
	leaders, followers, cycle := f.column(), f.column(), f.cycle()
	blankFirst(leaders, periodDelay)
	blankFirst(followers, periodDelay)
	leader, before := f.Close[min(periodDelay, f.Len())-1], 0.0
	follower := leader
	for i := periodDelay; i < len(leaders); i++ {
		phase := 0.0
		if math.Abs(cycle.inPhase[i]) > 1e-14*math.Abs(f.Close[i]) { // any less is rounding noise
			phase = arctangent(cycle.quadrature[i], cycle.inPhase[i]) * degreesPerRadian
		}
		alpha := max(fastLimit/max(before-phase, 1), slowLimit)
		leader += alpha * (f.Close[i] - leader)
		follower += alpha / 2 * (leader - follower)
		leaders[i], followers[i], before = leader, follower, phase
	}
	return seriesResult(leaders, followers)
}

func computeVariableAverage(f *Frame, a Args) Result {
	out, periods, fewest, most := f.column(), f.cycle().period, a.Int("minLength"), a.Int("maxLength")
	first := max(periodDelay, most-1)
	blankFirst(out, first)
	for i := first; i < len(out); i++ {
		out[i] = meanEndingAt(f.Close, i, min(max(int(periods[i]), fewest), most))
	}
	return seriesResult(out)
}
