package indicators

import "math"

// Averages whose speed changes with the market.

func init() {
	register(
		recursiveAverage("kama", 10, (*Frame).kama, warmUpByLength(kamaWarmUp), Doc{
			"KAMA", "Kaufman's adaptive moving average",
			"Moves s² of the way to each close; s runs from 2/31 to 2/3 with the net move over length bars as a " +
				"share of the distance travelled.",
			"Goes flat in choppy markets and follows closely in trends.", inPrice,
		}),
		recursiveAverage("jma", 7, (*Frame).jma, warmUpByLength(jmaWarmUp), Doc{
			"JMA", "Jurik moving average",
			"A three-stage filter of the close that speeds up when volatility rises above its 66-bar mean (phase 0).",
			"Smooth in quiet markets, yet quick to follow a gap or a breakout.", inPrice,
		}),
	)
}

// kamaAlpha is the weight of the newest close at an efficiency from 0 to 1.
func kamaAlpha(efficiency float64) float64 {
	const fastest, slowest = 2.0 / 3, 2.0 / 31
	speed := efficiency*(fastest-slowest) + slowest
	return speed * speed
}

// kamaWarmUp assumes an efficiency of 1/n; a random walk's is about 1/√n.
func kamaWarmUp(n int) int { return n + fadeBars(kamaAlpha(1/float64(max(n, 4)))) }

// kama sums the distance travelled as trailingSum does, but within its own
// loop, where that work hides behind the average's chain of operations.
func (f *Frame) kama(n int) []float64 {
	out := f.column()
	seed, _, rest := f.seedAverage(out, n)
	if len(rest) == 0 {
		return out
	}
	moves := make([]float64, n+1)
	for i := 1; i < n; i++ {
		moves[i] = math.Abs(f.Close[i] - f.Close[i-1])
	}
	lag := seed - f.Close[n-1]
	for i := n; i < len(out); i += n {
		lag = kamaBlock(out[i:min(i+n, len(out))], f.Close[i-n:], moves, lag)
	}
	return out
}

// kamaBlock fills in a block, given the closes from a window before it, the last block's moves, and how far the
// average lags the close. It leaves its own moves, and returns the new lag.
func kamaBlock(out, closes, moves []float64, lag float64) float64 {
	n := len(moves) - 1
	sumTails(moves)
	older, newer, tails, own := closes[:len(out)], closes[n:][:len(out)], moves[1:][:len(out)], moves[:len(out)]
	previous, head := closes[n-1], 0.0
	for j, price := range newer {
		fall := previous - price
		move := math.Abs(fall)
		own[j], head, previous = move, head+move, price
		net, travelled := math.Abs(price-older[j]), head+tails[j]
		if !(travelled > 0) {
			net, travelled = 1, float64(n)
		}
		lag = (1 - kamaAlpha(net/travelled)) * (lag + fall)
		out[j] = price + lag
	}
	return lag
}

// The windows over which jma measures volatility, and then its usual level.
const jmaShortWindow, jmaLongWindow = 10, 66

// jmaTuning holds the constants that jma derives from its length.
type jmaTuning struct {
	power    float64 // turns relative volatility into speed
	ceiling  float64 // the highest relative volatility that counts
	bandKeep float64 // the share of a band's distance kept per bar, at speed 1
	keep     float64 // the same for the filter's stages
}

func tuneJMA(n int) jmaTuning {
	root := math.Sqrt(float64(n-1) / 2)
	scale := max(math.Log2(root)+2, 0)
	power := max(scale-2, 0.5)
	span := 0.45 * float64(n-1)
	return jmaTuning{power, math.Pow(scale, 1/power), scale * root / (scale*root + 1), span / (span + 2)}
}

// jmaWarmUp warms up the bands, then the filter. The usual volatility feeds back into the bands,
// so an error in it takes many of its windows to die out.
func jmaWarmUp(n int) int {
	tuning := tuneJMA(n)
	return n + fadeBars(1-tuning.bandKeep) + 8*(jmaShortWindow+jmaLongWindow) + fadeBars(1-tuning.keep)
}

func (f *Frame) jma(n int) []float64 {
	out := f.column()
	copy(out, f.Close)
	if n == 1 {
		return out
	}
	tuning := tuneJMA(n)
	logBandKeep, logKeep := math.Log(tuning.bandKeep), math.Log(tuning.keep)
	recent, usual := newTrailingSum(jmaShortWindow), newTrailingSum(jmaLongWindow)
	upper, lower, smoothed, average := out[0], out[0], out[0], out[0]
	var detail, step float64
	for i := 1; i < len(out); i++ {
		price := f.Close[i]
		overUpper, overLower := price-upper, price-lower
		volatility := 0.0
		if a, b := math.Abs(overUpper), math.Abs(overLower); a != b {
			volatility = max(a, b)
		}
		level := usual.add(recent.add(volatility)/jmaShortWindow) / float64(min(i+1, jmaLongWindow))
		bandKeep, keep := tuning.bandKeep, tuning.keep
		if level > 0 && volatility > level {
			speed := math.Pow(min(tuning.ceiling, volatility/level), tuning.power)
			bandKeep, keep = math.Exp(logBandKeep*math.Sqrt(speed)), math.Exp(logKeep*speed)
		}
		upper, lower = price-float64(bandKeep*min(overUpper, 0)), price-float64(bandKeep*max(overLower, 0))

		smoothed = price + keep*(smoothed-price)
		detail = (1-tuning.keep)*(price-smoothed) + tuning.keep*detail
		step = (smoothed-average+1.5*detail)*(1-keep)*(1-keep) + keep*keep*step
		average += step
		out[i] = average
	}
	blankFirst(out, n-1)
	return out
}
