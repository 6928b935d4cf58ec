package chart

import (
	"image"
	"image/color"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/axis"
)

const (
	// widestSlot keeps a few bars from swelling into slabs, in pixels.
	widestSlot = 28
	// freeShare of the width is left after the last bar, for labels and for drawings that look ahead.
	freeShare = 0.05
)

// slot is the width of one bar with its gap.
func (p *picture) slot() float64 {
	return min(widestSlot, float64(p.plotWidth)*(1-freeShare)/float64(p.shown.Len()))
}

// x is the middle of a shown bar, counted from 0. Bars are evenly spaced, so closed hours leave no gap.
func (p *picture) x(bar float64) float64 {
	return float64(p.plotWidth)*(1-freeShare) - (float64(p.shown.Len())-bar-0.5)*p.slot()
}

func (p *picture) column(bar int) int { return pixel(p.x(float64(bar))) }

// xAt places a time on the bar that holds it. Beyond the bars, it counts in whole timeframes.
func (p *picture) xAt(at int64) float64 {
	times := p.Bars.Time
	bar, exact := slices.BinarySearch(times, at)
	if !exact {
		bar = max(0, bar-1)
	}
	place := float64(bar - p.From)
	if at < times[0] || at >= p.Timeframe.Add(times[len(times)-1], 1) {
		place += (float64(at) - float64(times[bar])) / float64(p.Timeframe.Nominal())
	}
	return p.x(place)
}

// body is a bar's rectangle between two rows. Its width is odd, so that the wick is central.
func (p *picture) body(bar, row, otherRow int) image.Rectangle {
	x, reach := p.column(bar), max(0, int((p.slot()*0.8-1)/2))
	return image.Rect(x-reach, min(row, otherRow), x+reach+1, max(row, otherRow)+1)
}

func (p *picture) candleColour(bar int) color.NRGBA {
	return p.theme.side(p.shown.Close[bar] >= p.shown.Open[bar])
}

// date is a mark on the time axis.
type date struct {
	x    int
	text string
}

// dates marks the first bar of each period, for the shortest round period that leaves room to read.
func (p *picture) dates() (dates []date) {
	const usualGap, leastGap = 70, 52 // pixels
	times := p.shown.Time
	for _, step := range axis.DateSteps {
		var firsts []int
		for i := 1; i < len(times); i++ {
			if step.Start(times[i]) != step.Start(times[i-1]) {
				firsts = append(firsts, i)
			}
		}
		if float64(len(firsts)*usualGap) > float64(len(times))*p.slot() {
			continue
		}
		var lastRank int
		for _, i := range firsts {
			layout, rank := dateLayout(step, times[i-1], times[i])
			next := date{p.column(i), utc(times[i]).Format(layout)}
			if last := len(dates) - 1; last < 0 || next.x-dates[last].x >= leastGap {
				dates, lastRank = append(dates, next), rank
			} else if rank >= lastRank { // Monday, not the stub of Sunday evening
				dates[last], lastRank = next, rank
			}
		}
		break
	}
	if dates == nil {
		return []date{{p.column(len(times) - 1), p.lastTime()}}
	}
	return dates
}

// dateLayout names the largest part of the date that has changed. The larger the part, the higher the rank.
func dateLayout(step api.Timeframe, before, at int64) (layout string, rank int) {
	switch newYear := utc(before).Year() != utc(at).Year(); {
	case step.Months > 0 && newYear:
		return "2006", 2
	case step.Months > 0:
		return "Jan", 1
	case utc(before).YearDay() != utc(at).YearDay() || newYear:
		return "2 Jan", 1
	}
	return "15:04", 0
}

func utc(at int64) time.Time { return time.Unix(at, 0).UTC() }

// lastTime is when the last bar began.
func (p *picture) lastTime() string {
	layout := "2 Jan 2006"
	if p.Timeframe.Nominal() < api.Minute {
		layout += " 15:04:05 UTC"
	} else if p.Timeframe.Intraday() {
		layout += " 15:04 UTC"
	}
	return utc(p.shown.Time[p.shown.Len()-1]).Format(layout)
}
