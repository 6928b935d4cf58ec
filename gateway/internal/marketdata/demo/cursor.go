package demo

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// maxDepth is more than the splits from a day down to a second.
const maxDepth = 24

// barCursor reads a market forwards in time, splitting only the nodes that straddle
// the end of a bar.
type barCursor struct {
	market   *market
	splits   noise
	at       int64       // the first second not yet read
	midnight dayBoundary // the one that follows the pending nodes
	pending  [maxDepth]node
	depth    int // pending[depth-1] starts at at
}

// cursorAt returns a price history whose next second is at.
func (m *market) cursorAt(at int64) barCursor {
	day := at / api.Day
	t := barCursor{market: m, splits: m.seed.fork(splitStream), at: day * api.Day, midnight: m.midnight(day)}
	if t.at < at {
		t.read(at)
	}
	return t
}

// read returns the candle of the seconds before end, of which there must be some.
func (t *barCursor) read(end int64) candle {
	// The first second of each minute trades one more unit, so no bar is empty.
	minutes := (end-1)/api.Minute - (t.at-1)/api.Minute
	sum := t.pop(end)
	sum.volume += minutes
	for t.at < end {
		next := t.pop(end)
		sum = candle{sum.open, max(sum.high, next.high), min(sum.low, next.low), next.close, sum.volume + next.volume}
	}
	return sum
}

// bar is read, in prices.
func (t *barCursor) bar(end int64) indicators.Bar {
	m, start := t.market, t.at
	sum := t.read(end)
	return indicators.Bar{
		Time: start, Open: m.price(sum.open), High: m.price(sum.high), Low: m.price(sum.low), Close: m.price(sum.close),
		Volume: float64(sum.volume),
	}
}

// pop takes the longest next node that does not pass end.
func (t *barCursor) pop(end int64) candle {
	if t.depth == 0 {
		day, before := t.at/api.Day, t.midnight
		t.midnight = t.market.midnight(day + 1)
		t.pending[0], t.depth = t.market.day(day, before, t.midnight), 1
	}
	for t.pending[t.depth-1].end > end {
		t.pending[t.depth], t.pending[t.depth-1] = t.pending[t.depth-1].split(t.splits)
		t.depth++
	}
	t.depth--
	t.at = t.pending[t.depth].end
	return t.pending[t.depth].candle
}
