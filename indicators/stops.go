package indicators

import (
	"cmp"
	"errors"
	"math"
)

// Trailing stops. Each is a state machine that forgets where the data began
// only when the market turns it, so no warm-up is certain: the figures here
// allow for many turns of an ordinary market.

func init() {
	register(
		Definition{
			Type: "supertrend", Category: Trend, Shape: Group, Memory: Recursive,
			drawing: asTrailingStop,
			Doc: Doc{
				"Supertrend", "Supertrend",
				"A stop multiplier ATRs from (high+low)/2 that only tightens, " +
					"and changes side when the close crosses it.",
				"Stay long while it is below the price, and short while it is above. It whipsaws in a range.", inPrice,
			},
			Params: []Param{window("length", 7, "The ATR's length."), factor("multiplier", 3,
				"ATRs from the bar's midpoint to the stop."),
				text("form", "pandasTa", "pandasTa starts a band afresh when the side changes; "+
					"tradingView tightens both bands on every bar.")},
			check: func(a Args) error {
				if form := a.Text("form"); form != "pandasTa" && form != "tradingView" {
					return errors.New("form must be pandasTa or tradingView")
				}
				return nil
			},
			Fields: []Field{
				{
					Name: "value", Doc: Doc{
						"Supertrend", "Supertrend line", "The stop on the active side.",
						"A close beyond it turns the trend.", inPrice,
					},
				},
				{
					Name: "direction", Doc: Doc{
						"Supertrend dir", "Supertrend direction", "1 in an uptrend and −1 in a downtrend.",
						"A change of sign is the signal to reverse.", asDirection,
					},
				},
				{
					Name: "long", Doc: Doc{
						"Supertrend long", "Supertrend long stop", "The line in an uptrend; otherwise null.",
						"A trailing stop for a long position.", inPrice,
					},
				},
				{
					Name: "short", Doc: Doc{
						"Supertrend short", "Supertrend short stop", "The line in a downtrend; otherwise null.",
						"A trailing stop for a short position.", inPrice,
					},
				},
			},
			minBars: lengthPlus(1), compute: computeSupertrend,
			warmUp: func(a Args, _ int64) int {
				return wilderWarmUp(a.Int("length")) + barsToTurn(a.Float("multiplier"))
			},
		},
		Definition{
			Type: "chandelierExit", Category: Trend, Shape: Group, Memory: Recursive,
			drawing: asTrailingStop,
			Doc: Doc{
				"CE", "Chandelier exit",
				"Stops multiplier ATRs below the highest high and above the lowest low of length bars.",
				"Exit a position when the close crosses the stop on its side.", inPrice,
			},
			Params: []Param{
				window("length", 22, "Bars in the highest high and lowest low."),
				window("atrLength", 22, "The ATR's length.", "atr_length"),
				factor("multiplier", 2, "ATRs from the extreme to the stop."),
			},
			Fields: []Field{
				{
					Name: "long", Doc: Doc{
						"CE long", "Chandelier long stop", "highest high − multiplier·ATR.",
						"A close below it ends a long position.", inPrice,
					},
				},
				{
					Name: "short", Doc: Doc{
						"CE short", "Chandelier short stop", "lowest low + multiplier·ATR.",
						"A close above it ends a short position.", inPrice,
					},
				},
				{
					Name: "direction", Doc: Doc{
						"CE dir", "Chandelier direction",
						"1 after a close above both of the previous bar's stops, −1 after one below both; " +
							"otherwise unchanged.", "The side to be on.", asDirection,
					},
				},
			},
			minBars: func(a Args) int { return max(a.Int("length"), a.Int("atrLength")) + 1 },
			compute: computeChandelier,
			warmUp: func(a Args, _ int64) int {
				return a.Int("length") + wilderWarmUp(a.Int("atrLength")) + barsToTurn(a.Float("multiplier"))
			},
		},
		Definition{
			Type: "psar", Category: Trend, Shape: Group, Memory: Recursive,
			drawing: Drawing{Plots: []Plot{
				{Field: "long", Label: "long", Style: Dots},
				{Field: "short", Label: "short", Style: Dots, Ink: SameInk},
			}},
			Doc: Doc{
				"PSAR", "Parabolic stop and reverse",
				"A stop that closes a share af of its distance to the trend's extreme each bar, " +
					"and changes side when touched.",
				"Stay long while it is below the price, and short while it is above. It tightens as the trend extends.",
				inPrice,
			},
			Params: []Param{
				factor("af", 0.02, "The first acceleration factor, and its rise at each new extreme.", "step"),
				factor("max", 0.2, "The highest acceleration factor.", "maxAf"),
			},
			Fields: []Field{
				{
					Name: "long", Copied: true,
					Doc: Doc{
						"PSAR long", "Parabolic long stop", "The stop while long; otherwise null.",
						"A low at or below it turns the system short.", inPrice,
					},
				},
				{
					Name: "short", Copied: true,
					Doc: Doc{
						"PSAR short", "Parabolic short stop", "The stop while short; otherwise null.",
						"A high at or above it turns the system long.", inPrice,
					},
				},
				{
					Name: "af", Doc: Doc{
						"PSAR af", "Acceleration factor", "The factor in force after the bar.",
						"The higher it is, the more new extremes the trend has made.", asRatio,
					},
				},
				{
					Name: "reversal", Doc: Doc{
						"PSAR reversal", "Parabolic reversal", "1 on a bar where the stop changed side.",
						"The signal to reverse.", asFlag,
					},
				},
			},
			check: func(a Args) error {
				if a.Float("af") > a.Float("max") {
					return errors.New("step must not exceed max")
				}
				return nil
			},
			minBars: func(Args) int { return 2 }, compute: computeParabolic,
			warmUp: func(a Args, _ int64) int { return parabolicWarmUp(a.Float("af")) },
		},
	)
	register(asOneLine(*registry["psar"]))
}

func parabolicWarmUp(step float64) int { return 250 + int(min(10/step, largestWindow)) }

// barsToTurn allows for many turns of a stop that lies multiplier ATRs away.
// A random walk covers a distance in a time that grows with its square.
func barsToTurn(multiplier float64) int {
	return 100 + int(min(50*multiplier*multiplier, largestWindow))
}

func computeSupertrend(f *Frame, a Args) Result {
	n := a.Int("length")
	upper, lower := f.envelope(f.medianPrice(), f.atr(n), a.Float("multiplier"))
	value, direction, long, short := f.column(), f.column(), f.column(), f.column()
	value[0], long[0], short[0] = noValue, noValue, noValue
	isTradingView := a.Text("form") == "tradingView"
	rising := !isTradingView // TradingView starts in a downtrend
	for i := 1; i < len(value); i++ {
		switch {
		case isTradingView:
			// A band only tightens, unless the close before had passed it. The side then goes by this bar's bands.
			if f.Close[i-1] >= lower[i-1] {
				lower[i] = max(lower[i], lower[i-1])
			}
			if f.Close[i-1] <= upper[i-1] {
				upper[i] = min(upper[i], upper[i-1])
			}
			if i >= n {
				rising = rising && f.Close[i] >= lower[i] || !rising && f.Close[i] > upper[i]
			}
		case f.Close[i] > upper[i-1]:
			rising = true
		case f.Close[i] < lower[i-1]:
			rising = false
		case rising && lower[i] < lower[i-1]:
			lower[i] = lower[i-1]
		case !rising && upper[i] > upper[i-1]:
			upper[i] = upper[i-1]
		}
		if rising {
			value[i], direction[i], long[i], short[i] = lower[i], 1, lower[i], noValue
		} else {
			value[i], direction[i], long[i], short[i] = upper[i], -1, noValue, upper[i]
		}
	}
	blankFirst(direction, n)
	return seriesResult(value, direction, long, short)
}

func computeChandelier(f *Frame, a Args) Result {
	n, multiplier := a.Int("length"), a.Float("multiplier")
	channel, long, short, direction := f.channel(n), f.column(), f.column(), f.column()
	highest, lowest, side := math.Inf(-1), math.Inf(1), 1
	for i, atr := range f.atr(a.Int("atrLength")) {
		if i < n { // until the window fills, use the bars so far
			highest, lowest = max(highest, f.High[i]), min(lowest, f.Low[i])
		} else {
			highest, lowest = channel.highest[i], channel.lowest[i]
		}
		reach := float64(multiplier * atr)
		long[i], short[i] = highest-reach, lowest+reach
		if i > 0 {
			if vote := oneIf(f.Close[i] > long[i-1]) - oneIf(f.Close[i] < short[i-1]); vote != 0 {
				side = vote
			}
		}
		direction[i] = float64(side)
	}
	return seriesResult(long, short, direction)
}

// parabolicSpeeds are the first acceleration factor, its rise at each new extreme, and its highest value.
type parabolicSpeeds struct{ first, step, limit float64 }

// parabolicSide is one side of the parabolic system. Multiplying prices by
// sign, which is exact, makes the short side's rules those of the long side.
type parabolicSide struct {
	parabolicSpeeds
	sign          float64
	outputSign    float64   // turns a stop that was multiplied by sign into the output
	ahead, behind []float64 // the bar's end in the trend's direction, and its other end
	stops, idle   []float64 // this side's output, and the other side's
}

func computeParabolic(f *Frame, a Args) Result {
	speeds := parabolicSpeeds{a.Float("af"), a.Float("af"), a.Float("max")}
	long, short, factors, reversals := f.column(), f.column(), f.column(), f.column()
	clear(reversals)
	long[0], short[0], factors[0] = noValue, noValue, speeds.first
	f.parabolic(&parabolicSide{speeds, 1, 1, f.High, f.Low, long, short},
		&parabolicSide{speeds, -1, -1, f.Low, f.High, short, long}, 0, 0, factors, reversals)
	return seriesResult(long, short, factors, reversals)
}

// parabolic runs the system from the second bar, given its long and its short side. A start other than 0 is the
// first stop, negated if that is short. offset is the share by which a stop is moved away when it changes side.
func (f *Frame) parabolic(side, other *parabolicSide, start, offset float64, factors, reversals []float64) {
	if f.Len() == 1 {
		return
	}
	if fall := f.Low[0] - f.Low[1]; start < 0 || start == 0 && fall > 0 && fall > f.High[1]-f.High[0] {
		side, other = other, side
	}
	stop, extreme, speed := cmp.Or(start, side.sign*side.behind[0]), side.sign*side.ahead[1], side.first
	before := side.sign * side.behind[1]
	for i := 1; i < len(factors); i++ {
		ahead, behind := side.sign*side.ahead[i], side.sign*side.behind[i]
		if behind <= stop {
			side, other = other, side
			ahead, behind, before = -behind, -ahead, side.sign*side.behind[max(i-1, 1)]
			stop, extreme, speed = min(-extreme, before, behind), ahead, side.first
			stop -= float64(side.sign * offset * stop)
			reversals[i] = 1
		} else {
			speed = min(speed+valueIf(oneIf(ahead > extreme), side.step), side.limit)
			extreme = max(extreme, ahead)
		}
		side.stops[i], side.idle[i], factors[i] = side.outputSign*stop, noValue, speed
		stop = min(stop+float64(speed*(extreme-stop)), min(before, behind))
		before = behind
	}
}
