package demo

import "github.com/tickside/tickside/api"

// A symbol's independent streams of noise.
const (
	anchorStream = iota
	swingStream
	regimeStream
	dayStream
	splitStream
	termsStream
)

const (
	// Every 2^anchorOctave days the level is drawn afresh around zero, which
	// keeps prices near their usual value for ever.
	anchorOctave = 8
	// anchorSpread is the deviation of those levels, in daily deviations.
	anchorSpread = 11
	// Swings of up to 2^regimeOctave days grow and shrink with the regime.
	regimeOctave = 5
	// One day in newsOdds opens with a large gap and trades heavily.
	newsOdds = 25
)

// swingSizes[k] is √(2^k)/2 as a ratio: the deviation of the middle of a
// random walk of 2^k unit steps, given its ends.
var swingSizes = func() (sizes [anchorOctave + 1]int64) {
	for octave := range sizes {
		sizes[octave] = root(one*one<<octave) / 2
	}
	return sizes
}()

// dayBoundary is the state of a market as one UTC day ends and the next begins.
type dayBoundary struct {
	level  int64 // the close of the day that ends
	regime int64 // the ratio of volatility to its usual value
}

// midnight returns the state as day (counted from the epoch) begins. The level
// is Lévy's construction of a random walk, a sum of one tent for each octave,
// so it needs no earlier day.
func (m *market) midnight(day int64) dayBoundary {
	day += m.phase
	regimes := m.seed.fork(regimeStream)
	regime := grow(one, (regimes.wave(day, 6)*3+regimes.fork(0).wave(day, 3)*2)<<(levelBits-ratioBits)/10)

	swings := m.seed.fork(swingStream)
	var sum int64
	for octave := 1; octave <= anchorOctave; octave++ {
		cell, length := day>>octave, int64(1)<<octave
		offset := day - cell*length
		peak := scale(swings.normalAt(cell*anchorOctave+int64(octave)), swingSizes[octave])
		sum += peak * 2 * min(offset, length-offset) >> octave
		if octave == regimeOctave {
			sum = scale(sum, regime)
		}
	}
	sum += anchorSpread * m.seed.fork(anchorStream).wave(day, anchorOctave)
	return dayBoundary{scale(m.volatility, sum), regime}
}

// day returns the root of a day's tree, given the midnights around it.
func (m *market) day(day int64, before, after dayBoundary) node {
	random := m.seed.fork(dayStream).fork(day)
	activity := scale(before.regime, random.jitter(one/4))
	deviation := scale(m.volatility, activity)
	move := after.level - before.level

	// The gap is the same random walk, run unseen for a share of the day.
	unseen := m.overnight
	busy := (activity + one/2 + max(move, -move)*one/m.volatility/2) / 2
	if random.between(0, newsOdds) == 0 {
		unseen = min(8*unseen, one*3/4)
		busy = busy * 3 / 2
	}
	variance := deviation * deviation
	open := before.level + scale(move, unseen) +
		scale(root(scale(scale(variance, unseen), one-unseen)), random.normal())
	variance = scale(variance, one-unseen)

	// Reaching both a far high and a far low takes longer than a day has, so a
	// large draw for one comes with a small draw for the other.
	up, down := random.exponential(), random.exponential()
	damping := 3*one + min(up, down)
	up, down = up*(3*one+one/2)/damping, down*(3*one+one/2)/damping
	return node{
		start: day * api.Day, end: (day + 1) * api.Day, variance: variance,
		candle: candle{
			open:   open,
			high:   peak(open, after.level, scale(variance, up)/2),
			low:    -peak(-open, -after.level, scale(variance, down)/2),
			close:  after.level,
			volume: scale(scale(m.volume, busy), random.jitter(one/4)),
		},
	}
}
