package indicators

import (
	"errors"
	"math"
	"slices"
)

// LiquidityPool is one item of liquidity.
type LiquidityPool struct {
	Idx       int     `json:"idx"`
	Time      int64   `json:"time"`
	Liquidity int     `json:"Liquidity"`
	Level     float64 `json:"Level"`
	End       int     `json:"End"`
	Swept     int     `json:"Swept"`
}

func init() {
	register(Definition{
		Type: "liquidity", Category: SMC, Shape: List, Memory: WholeHistory,
		drawing: Drawing{Marks: []Mark{{
			Style: Level, Price: "Level", From: "time", Label: "liquidity", Ended: "Swept", EndedLabel: "swept",
		}}},
		Doc: Doc{
			Label: "Liquidity", DisplayName: "Liquidity pools", Unit: structureList,
			Description: "Groups of two or more swing highs, or swing lows, at nearly one price, in bar order. " +
				"The tolerance is a share of the range of all the bars." + structureRepaints,
			Interpretation: "Stop orders gather beyond equal highs and lows, " +
				"and price often runs through them before turning.",
		},
		Params: []Param{
			swingLengthParam(),
			factor("rangePercent", 0.01, "Tolerance as a fraction of the range of all the bars: 0.01 is 1%. At most 1.",
				"range_percent"),
		},
		Fields: []Field{
			structureField("idx", "Bar", "First swing bar", "Position of the pool's first swing, counted from 0.",
				"Where the pool begins on a chart.", structureIndex),
			structureField("time", "Time", "First swing time", "Start of the bar of the pool's first swing.",
				"The pool was not known until its second swing was confirmed.", structureTime),
			structureField("Liquidity", "Side", "Pool side", "1 for swing highs, −1 for swing lows.",
				"Buy stops rest above highs, sell stops below lows.", asDirection),
			structureField("Level", "Level", "Pool level", "The mean level of the pool's swings.",
				"The price beyond which stops are thought to rest.", inPrice),
			structureField("End", "End", "Last swing bar", "Position of the pool's last swing.",
				"When the level last held.", structureIndex),
			structureField("Swept", "Swept", "Sweep bar",
				"Position of the first bar to pass the first swing by the tolerance, or 0.",
				"0 means that the pool is still intact.", structureIndex),
		},
		check: func(a Args) error {
			if a.Float("rangePercent") > 1 {
				return errors.New("rangePercent must not exceed 1")
			}
			return nil
		},
		compute: func(f *Frame, a Args) Result {
			return Result{Snapshot: liquidityPools(f, a.Int("swingLength"), a.Float("rangePercent"))}
		},
	})
}

func liquidityPools(f *Frame, swingLength int, shareOfRange float64) []LiquidityPool {
	highest, lowest := f.wickCrossings(highSide).extreme(), f.wickCrossings(lowSide).extreme()
	tolerance := shareOfRange * (highest - lowest)
	if math.IsInf(tolerance, 0) {
		tolerance = shareOfRange*highest - shareOfRange*lowest
	}
	pools := []LiquidityPool{}
	for _, side := range []priceSide{highSide, lowSide} {
		pools = appendLiquidityPools(pools, f, f.swings(swingLength), side, tolerance)
	}
	slices.SortFunc(pools, func(a, b LiquidityPool) int { return a.Idx - b.Idx })
	return pools
}

func appendLiquidityPools(
	pools []LiquidityPool, f *Frame, swings []swing, side priceSide, tolerance float64,
) []LiquidityPool {
	bars, levels := make([]int, 0, len(swings)/2+1), make([]float64, 0, len(swings)/2+1)
	for _, s := range swings {
		if s.side == side {
			bars, levels = append(bars, s.bar), append(levels, s.level)
		}
	}
	unused, wicks := newCrossingIndex(levels, side), f.wickCrossings(side)
	margin, decimals := float64(side)*tolerance, priceDecimals(f.lastClose())
	var members []float64
	for first, level := range levels {
		if math.IsInf(level, 0) {
			continue // removed: it belongs to an earlier pool
		}
		// Before the sweep no swing gets to level+margin, so only the inner bound needs a test.
		swept := wicks.firstReaching(bars[first]+1, level+margin)
		members = append(members[:0], level)
		last := first
		for {
			next := unused.firstReaching(last+1, level-margin)
			if next == noCrossing || swept != noCrossing && bars[next] >= swept {
				break
			}
			members, last = append(members, levels[next]), next
			unused.remove(next)
		}
		if last != first {
			mean := roundDecimals(finiteMean(members...), decimals)
			pools = append(pools, LiquidityPool{
				bars[first], f.Time[bars[first]], int(side), mean, bars[last], max(swept, 0),
			})
		}
	}
	return pools
}
