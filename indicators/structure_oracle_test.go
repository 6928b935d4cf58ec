package indicators

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
)

// The naive functions restate each rule in the plainest way, with no regard
// for speed and no code shared with the product. They return what the JSON of
// a result must decode to.

type naiveItem = map[string]any

// naiveRound rounds in exact rational arithmetic.
func naiveRound(x float64, decimals int) float64 {
	scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(decimals)), nil)
	scaled := new(big.Rat).Mul(new(big.Rat).SetFloat64(x), new(big.Rat).SetInt(scale))
	whole, rest := new(big.Int).DivMod(scaled.Num(), scaled.Denom(), new(big.Int))
	if side := rest.Lsh(rest, 1).Cmp(scaled.Denom()); side > 0 || side == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	rounded, _ := new(big.Rat).SetFrac(whole, scale).Float64()
	return rounded
}

func naiveDecimals(b Bars) int {
	decimals := 6
	for size := math.Abs(b.Close[b.Len()-1]); size != 0; decimals++ {
		if floor, _ := strconv.ParseFloat("1e"+strconv.Itoa(5-decimals), 64); size >= floor {
			break
		}
	}
	return decimals
}

type naiveSwing struct {
	bar   int
	high  bool
	level float64
}

func naiveSwings(b Bars, w int) []naiveSwing {
	var swings []naiveSwing
	for i := 2*w - 1; i <= b.Len()-1-w; i++ {
		if b.High[i] == slices.Max(b.High[i-w+1:i+w+1]) {
			swings = append(swings, naiveSwing{i, true, b.High[i]})
		} else if b.Low[i] == slices.Min(b.Low[i-w+1:i+w+1]) {
			swings = append(swings, naiveSwing{i, false, b.Low[i]})
		}
	}
	var kept []naiveSwing
	for len(swings) > 0 {
		best := swings[0]
		for ; len(swings) > 0 && swings[0].high == best.high; swings = swings[1:] {
			if best.high && swings[0].level > best.level || !best.high && swings[0].level < best.level {
				best = swings[0]
			}
		}
		kept = append(kept, best)
	}
	return kept
}

// naiveFirst is the first bar in from..to that passes, or −1.
func naiveFirst(from, to int, passes func(int) bool) int {
	for i := from; i <= to; i++ {
		if passes(i) {
			return i
		}
	}
	return -1
}

func naiveStamped(b Bars, origin, confirmed int, item naiveItem) naiveItem {
	item["time"], item["originAt"] = b.Time[origin], b.Time[origin]
	item["confirmedAt"], item["observedAsOf"] = b.Time[confirmed], b.Time[b.Len()-1]
	return item
}

func naivePick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func naiveNearest(items []naiveItem, limit int) []naiveItem {
	slices.SortStableFunc(items, func(x, y naiveItem) int {
		return cmp.Compare(math.Abs(x["distancePct"].(float64)), math.Abs(y["distancePct"].(float64)))
	})
	return items[:min(len(items), limit)]
}

func naiveSwingLevels(b Bars) []naiveItem {
	items := []naiveItem{}
	for _, s := range naiveSwings(b, 15) {
		if s.bar >= b.Len()-50 {
			items = append(items, naiveStamped(b, s.bar, s.bar+15,
				naiveItem{"type": naivePick(s.high, "high", "low"), "level": s.level}))
		}
	}
	return items[max(0, len(items)-10):]
}

func naiveOrderBlocks(b Bars) []naiveItem {
	last, swings := b.Len()-1, naiveSwings(b, 15)
	byBar := make([]naiveItem, b.Len())
	for _, bullish := range []bool{true, false} {
		own := slices.DeleteFunc(slices.Clone(swings), func(s naiveSwing) bool { return s.high != bullish })
		for k, s := range own {
			until := last
			if k+1 < len(own) {
				until = own[k+1].bar
			}
			broke := naiveFirst(s.bar+1, until, func(i int) bool {
				return naivePick(bullish, b.Close[i] > s.level, b.Close[i] < s.level)
			})
			if broke < 0 {
				continue
			}
			o := broke - 1
			for i := o; i > s.bar; i-- {
				if naivePick(bullish, b.Low[i] < b.Low[o], b.High[i] > b.High[o]) {
					o = i
				}
			}
			if block := naiveBlock(b, bullish, o, broke); block != nil {
				byBar[o] = block
			}
		}
	}
	return naiveNearest(slices.DeleteFunc(byBar, func(item naiveItem) bool { return item == nil }), 40)
}

func naiveBlock(b Bars, bullish bool, o, broke int) naiveItem {
	last := b.Len() - 1
	top, bottom, p := b.High[o], b.Low[o], b.Close[last]
	wick := naiveFirst(broke+1, last, func(i int) bool {
		return naivePick(bullish, b.Low[i] < bottom, b.High[i] > top)
	})
	body := naiveFirst(broke+1, last, func(i int) bool {
		return naivePick(bullish, min(b.Open[i], b.Close[i]) < bottom, max(b.Open[i], b.Close[i]) > top)
	})
	if wick >= 0 && naiveFirst(wick+1, last, func(i int) bool {
		return naivePick(bullish, b.High[i] > top, b.Low[i] < bottom)
	}) >= 0 {
		return nil
	}
	inZone := func(i int) bool { return i > o && b.Low[i] <= top && b.High[i] >= bottom }
	events, count := []int{}, 0
	for j := o + 1; j <= last; j++ {
		if inZone(j) && !inZone(j-1) {
			events = append(events, j-o)
			count += naivePick(j-o > 5, 1, 0)
		}
	}
	timeOf := func(i int) any { return naivePick[any](i < 0, nil, b.Time[max(i, 0)]) }
	return naiveStamped(b, o, broke, naiveItem{
		"type": naivePick(bullish, "bullish", "bearish"), "top": top, "bottom": bottom, "candleIdx": o,
		"distancePct":   naiveRound(naivePick(bullish, p-top, bottom-p)/p*100, 3),
		"mitigatedWick": wick >= 0, "mitigatedWickAt": timeOf(wick), "mitigatedClose": body >= 0,
		"mitigatedCloseAt": timeOf(body),
		"touchCount":       count, "touchEvents": events,
	})
}

func naiveGaps(b Bars) []naiveItem {
	items, last := []naiveItem{}, b.Len()-1
	add := func(kind string, i int, top, bottom float64, touches func(int) bool) {
		if p := b.Close[last]; naiveFirst(i+2, last, touches) < 0 {
			distance := naiveRound(math.Abs(p-(top+bottom)/2)/p*100, 3)
			items = append(items, naiveStamped(b, i, i+1,
				naiveItem{"type": kind, "top": top, "bottom": bottom, "candleIdx": i, "distancePct": distance}))
		}
	}
	for i := 1; i < last; i++ {
		if b.Close[i] > b.Open[i] && b.High[i-1] < b.Low[i+1] {
			add("bullish", i, b.Low[i+1], b.High[i-1], func(j int) bool { return b.Low[j] <= b.Low[i+1] })
		}
		if b.Close[i] < b.Open[i] && b.Low[i-1] > b.High[i+1] {
			add("bearish", i, b.Low[i-1], b.High[i+1], func(j int) bool { return b.High[j] >= b.High[i+1] })
		}
	}
	return naiveNearest(items, 15)
}

func naiveBreaks(bars Bars) []naiveItem {
	items, swings := []naiveItem{}, naiveSwings(bars, 15)
	for k := 0; k+3 < len(swings); k++ {
		a, b, c, d, bullish := swings[k].level, swings[k+1].level, swings[k+2].level, swings[k+3].level,
			swings[k+1].high
		bos := naivePick(bullish, a < c && c < b && b < d, a > c && c > b && b > d)
		choch := naivePick(bullish, c < a && a < b && b < d, c > a && a > b && b > d)
		broke := naiveFirst(swings[k+1].bar+2, bars.Len()-1, func(i int) bool {
			return naivePick(bullish, bars.Close[i] > b, bars.Close[i] < b)
		})
		if !bos && !choch || broke < 0 {
			continue
		}
		items = slices.DeleteFunc(items, func(item naiveItem) bool {
			return item["brokenAt"].(int64) >= bars.Time[broke]
		})
		items = append(items, naiveStamped(bars, swings[k+1].bar, max(broke, swings[k+3].bar+15), naiveItem{
			"event": naivePick(bos, "BOS", "CHoCH"), "direction": naivePick(bullish, "bullish", "bearish"), "level": b,
			"brokenAt": bars.Time[broke],
		}))
	}
	return items[max(0, len(items)-10):]
}

func naiveTestedLevels(b Bars, atr float64) []naiveItem {
	items, p, from := []naiveItem{}, b.Close[b.Len()-1], max(0, b.Len()-500)
	if atr == 0 || b.Len() < 50 {
		return items
	}
	swings := naiveSwings(b, 7)
	slices.SortStableFunc(swings, func(x, y naiveSwing) int {
		return cmp.Compare(math.Abs(x.level-p), math.Abs(y.level-p))
	})
	for _, high := range []bool{true, false} {
		taken := 0
		for _, s := range swings {
			if s.bar < from || s.high != high || !naivePick(high, s.level > p, s.level < p) {
				continue
			}
			touches, lastTouch := 0, -100
			for i := from; i < b.Len(); i++ {
				if min(math.Abs(b.High[i]-s.level), math.Abs(b.Low[i]-s.level)) <= atr/2 && i-lastTouch > 5 {
					touches, lastTouch = touches+1, i
				}
			}
			crowded := slices.ContainsFunc(items, func(item naiveItem) bool {
				return math.Abs(item["level"].(float64)-s.level) < 3*atr
			})
			if touches >= 2 && taken < 3 && !crowded {
				taken++
				items = append(items, naiveItem{
					"level": s.level, "type": naivePick(high, "resistance", "support"), "touches": touches,
					"distancePct": naiveRound(math.Abs(p-s.level)/p*100, 3),
				})
			}
		}
	}
	return naiveNearest(items, 6)
}

func naiveRecentRange(b Bars) naiveItem {
	recent := b.Slice(max(0, b.Len()-20), b.Len())
	return naiveItem{
		"high": slices.Max(recent.High), "low": slices.Min(recent.Low), "periodHigh": slices.Max(b.High),
		"periodLow": slices.Min(b.Low),
	}
}

func naiveLiquidity(b Bars, w int, share float64) []naiveItem {
	items, swings, used := []naiveItem{}, naiveSwings(b, w), map[int]bool{}
	r := float64(share * (slices.Max(b.High) - slices.Min(b.Low)))
	for k, s := range swings {
		if used[s.bar] {
			continue
		}
		swept := naiveFirst(s.bar+1, b.Len()-1, func(i int) bool {
			return naivePick(s.high, b.High[i] >= s.level+r, b.Low[i] <= s.level-r)
		})
		sum, count, end := s.level, 1.0, 0
		for _, later := range swings[k+1:] {
			if later.high == s.high && !used[later.bar] && (swept < 0 || later.bar < swept) &&
				s.level-r <= later.level && later.level <= s.level+r {
				used[later.bar], sum, count, end = true, sum+later.level, count+1, later.bar
			}
		}
		if count > 1 {
			items = append(items, naiveItem{
				"idx": s.bar, "time": b.Time[s.bar], "Liquidity": naivePick(s.high, 1, -1),
				"Level": naiveRound(sum/count, naiveDecimals(b)), "End": end, "Swept": max(swept, 0),
			})
		}
	}
	return items
}

func naivePreviousHighLow(b Bars, timeFrame string) []naiveItem {
	bucket := func(i int) int {
		at := time.Unix(b.Time[i], 0).UTC()
		switch timeFrame {
		case "1M", "1ME":
			return at.Year()*100 + int(at.Month())
		case "1W", "1w":
			year, week := at.ISOWeek()
			return year*100 + week
		}
		minutes := map[string]int{
			"15m": 15, "15min": 15, "30m": 30, "30min": 30, "1H": 60, "1h": 60, "4H": 240, "4h": 240, "1D": 1440,
			"1d": 1440,
		}
		return int(b.Time[i]) / 60 / minutes[timeFrame]
	}
	items, previous, current := []naiveItem{}, -1, 0
	for i := 1; i < b.Len(); i++ {
		if bucket(i) != bucket(i-1) {
			previous, current = current, i
		}
		if previous >= 0 {
			high, low := slices.Max(b.High[previous:current]), slices.Min(b.Low[previous:current])
			items = append(items, naiveItem{
				"idx": i, "PreviousHigh": high, "PreviousLow": low,
				"BrokenHigh": naivePick(slices.Max(b.High[current:i+1]) > high, 1, 0),
				"BrokenLow":  naivePick(slices.Min(b.Low[current:i+1]) < low, 1, 0),
			})
		}
	}
	return items
}

// naiveSessions takes the start and end in minutes of the day.
func naiveSessions(b Bars, start, end int64) []naiveItem {
	items := make([]naiveItem, b.Len())
	for i, unix := range b.Time {
		items[i] = naiveItem{"idx": i, "Active": 0, "High": 0, "Low": 0}
		minute := unix % 86400 / 60
		if !naivePick(start < end, minute >= start && minute < end, minute >= start || minute < end) {
			continue
		}
		opened := unix - unix%86400 + start*60 - naivePick[int64](minute < start, 86400, 0)
		first := naiveFirst(0, i, func(j int) bool { return b.Time[j] >= opened })
		items[i] = naiveItem{
			"idx": i, "Active": 1, "High": slices.Max(b.High[first : i+1]), "Low": slices.Min(b.Low[first : i+1]),
		}
	}
	return items
}

func naiveRetracements(bars Bars, w int) []naiveItem {
	items := make([]naiveItem, bars.Len())
	for i := range items {
		items[i] = naiveItem{"idx": i, "Direction": 0, "CurrentRetracement%": 0, "DeepestRetracement%": 0}
		swings := naiveSwings(bars.Slice(0, i+1), w)
		if len(swings) < 2 {
			continue
		}
		a, b := swings[len(swings)-2], swings[len(swings)-1]
		if !naivePick(b.high, b.level > a.level, a.level > b.level) {
			continue
		}
		var shares []float64
		for j := b.bar + 1; j <= i; j++ {
			shares = append(shares, 100*(b.level-naivePick(b.high, bars.Low[j], bars.High[j]))/(b.level-a.level))
		}
		items[i] = naiveItem{
			"idx": i, "Direction": naivePick(b.high, 1, -1),
			"CurrentRetracement%": naiveRound(shares[len(shares)-1], 1),
			"DeepestRetracement%": naiveRound(slices.Max(shares), 1),
		}
	}
	return items
}
