package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/axis"
)

// dot is a point of a scatter chart.
type dot struct {
	X, Y percent
	Won  bool
}

// column is a bar of a histogram.
type column struct {
	X, Y, Width, Height percent
	Won                 bool
	Title               string
}

// tradeCharts show how the closed trades were spread: by R, where they had stops, and by their excursions.
func (s *formatter) tradeCharts() (charts []*chart) {
	if len(s.Trades) == 0 {
		return nil
	}
	if c := s.rHistogram(); c != nil {
		charts = append(charts, c)
	}
	return append(charts,
		s.scatter("P/L against the worst open loss (MAE)", func(t *api.BacktestTrade) float64 { return t.MAE }),
		s.scatter("P/L against the best open profit (MFE)", func(t *api.BacktestTrade) float64 { return t.MFE }))
}

// addScale marks round numbers along the bottom, and returns where a value lies.
func (c *chart) addScale(low, high float64) (x func(value float64) percent) {
	if low == high {
		low, high = low-1, high+1
	}
	margin := (high - low) * 0.06
	low, high = low-margin, high+margin
	x = func(value float64) percent { return percent(100 * (value - low) / (high - low)) }
	c.Across = roundTicks(low, high, 4, "", x)
	return x
}

// scatter plots the P/L of the last trades against one of their amounts.
func (s *formatter) scatter(label string, amount func(*api.BacktestTrade) float64) *chart {
	trades := s.Trades[max(0, len(s.Trades)-mostListed):]
	if len(trades) < len(s.Trades) {
		label += fmt.Sprintf(", last %d trades", len(trades))
	}
	amounts, profits := make([]float64, len(trades)), make([]float64, len(trades))
	for i := range trades {
		amounts[i], profits[i] = amount(&trades[i]), trades[i].Pnl
	}
	c := newPlot(label, "", profits, []float64{0})
	x := c.addScale(min(0, slices.Min(amounts)), max(0, slices.Max(amounts)))
	for i, profit := range profits {
		c.Dots = append(c.Dots, dot{x(amounts[i]), c.y(profit), profit > 0})
	}
	return c
}

// rHistogram is nil if no trade had a stop.
func (s *formatter) rHistogram() *chart {
	var multiples []float64
	for i := range s.Trades {
		if r := s.Trades[i].RMultiple; r != nil {
			multiples = append(multiples, *r)
		}
	}
	if multiples == nil {
		return nil
	}
	const mostBins, narrowest = 30, 0.25
	lowest, highest := min(0, slices.Min(multiples)), max(0, slices.Max(multiples))
	width := axis.RoundStep(max((highest-lowest)/mostBins, narrowest))
	first := math.Floor(lowest / width)
	counts := make([]float64, int(math.Floor(highest/width)-first)+1)
	for _, r := range multiples {
		counts[int(math.Floor(r/width)-first)]++
	}
	const wholeLevels = 6 // an axis that reaches this has no fractions of a trade
	c := newPlot("Trades by R: P/L over the risk at the first stop", "", counts, []float64{0, wholeLevels})
	x := c.addScale(first*width, (first+float64(len(counts)))*width)
	for i, trades := range counts {
		from := (first + float64(i)) * width
		c.Columns = append(c.Columns, column{
			X: x(from), Width: x(from+width) - x(from), Y: c.y(trades), Height: c.y(0) - c.y(trades), Won: from >= 0,
			Title: fmt.Sprintf("%v from %s R to %s R", trades, grouped(from, 2), grouped(from+width, 2)),
		})
	}
	return c
}
