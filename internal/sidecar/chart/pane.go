package chart

import (
	"image"
	"image/color"
	"math"
	"slices"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/sidecar/axis"
)

// pane is a strip of the picture with its own scale of values.
type pane struct {
	*picture
	legend []phrase
	plots  []plot
	bands  []band
	guides []float64
	values span
	format func(float64) string

	area    image.Rectangle // without the legend and the axis
	colours int             // how many have been given out
	tags    []tag
}

// tag is a value that is picked out on the axis.
type tag struct {
	value  float64
	colour color.NRGBA
}

func (p *pane) nextColour() color.NRGBA {
	p.colours++
	return p.theme.lines[(p.colours-1)%len(p.theme.lines)]
}

func (p *pane) y(value float64) float64 {
	return float64(p.area.Max.Y) - 0.5 - p.values.share(value)*float64(p.area.Dy()-1)
}

func (p *pane) row(value float64) int { return pixel(p.y(value)) }

// ticks are the values that the axis names: an oscillator's pair of guides, or else round ones.
func (p *pane) ticks() (values []float64) {
	if len(p.guides) == 2 {
		return p.guides
	}
	const leastGap = 30 // pixels
	count := max(3.5, float64(p.area.Dy())/leastGap)
	step := axis.RoundStep(p.values.high/count - p.values.low/count)
	if p == p.price {
		step = max(step, math.Pow10(-p.decimals))
	}
	for n := range int(count) + 1 {
		if value := (math.Ceil(p.values.low/step) + float64(n)) * step; value <= p.values.high {
			values = append(values, value)
		}
	}
	return values
}

func (p *pane) drawGrid(dates []date) {
	c := p.canvas.within(p.area)
	for _, d := range dates {
		c.fill(image.Rect(d.x, p.area.Min.Y, d.x+1, p.area.Max.Y), p.theme.grid)
	}
	for _, value := range p.ticks() {
		c.rule(0, p.area.Max.X, p.row(value), p.theme.grid)
	}
	if p != p.price && len(p.guides) < 2 {
		c.rule(0, p.area.Max.X, p.row(0), p.theme.border)
	}
	for _, value := range p.guides {
		c.dashes(0, p.area.Max.X, p.row(value), 4, faded(p.theme.quiet, 70))
	}
}

func (p *pane) drawBands() {
	c := p.canvas.within(p.area)
	for _, b := range p.bands {
		for i := 1; i < len(b.first); i++ {
			if !finite(b.first[i-1] + b.second[i-1] + b.first[i] + b.second[i]) {
				continue
			}
			left, right := p.column(i-1), p.column(i)
			for x := left; x < right; x++ {
				share := float64(x-left) / float64(right-left)
				first, second := b.first[i-1]+share*(b.first[i]-b.first[i-1]),
					b.second[i-1]+share*(b.second[i]-b.second[i-1])
				colour := b.over
				if first < second {
					colour = b.under
				}
				c.fill(image.Rect(x, p.row(first), x+1, p.row(second)), colour)
			}
		}
	}
}

// drawPlots draws columns first, so that they hide no line.
func (p *pane) drawPlots() {
	for _, columns := range []bool{true, false} {
		for _, plot := range p.plots {
			if columns == (plot.style == indicators.Histogram || plot.style == asVolume) {
				p.drawPlot(plot)
			}
		}
	}
}

func (p *pane) drawPlot(plot plot) {
	c := p.canvas.within(p.area)
	for i, value := range plot.values {
		if !finite(value) {
			continue
		}
		x, y := p.column(i), p.row(value)
		switch joined := i > 0 && finite(plot.values[i-1]); {
		case plot.style == indicators.Level:
			c.dashes(0, p.area.Max.X, y, 6, plot.colour)
		case plot.style == indicators.Candles:
			p.drawCandle(&plot.candles, i)
		case plot.style == asVolume:
			c.fill(p.body(i, y, p.row(0)), faded(p.candleColour(i), 55))
		case plot.style == indicators.Histogram:
			c.fill(p.body(i, y, p.row(0)), faded(p.theme.side(value >= 0), 60))
		case plot.style == indicators.Steps:
			c.rule(pixel(p.x(float64(i)-0.5)), pixel(p.x(float64(i)+0.5)), y, plot.colour)
		case plot.style == indicators.Line && joined:
			c.stroke(point{p.x(float64(i - 1)), p.y(plot.values[i-1])}, point{p.x(float64(i)), p.y(value)}, 1.4,
				plot.colour)
		case plot.style != indicators.Line || i == len(plot.values)-1 || !finite(plot.values[i+1]):
			c.fill(image.Rect(x-1, y-1, x+2, y+2), plot.colour)
		}
	}
	likeLastPrice := p == p.price && (plot.colour == p.theme.up || plot.colour == p.theme.down)
	if last := plot.values[len(plot.values)-1]; plot.style == indicators.Line && finite(last) && !likeLastPrice {
		p.tags = append(p.tags, tag{last, plot.colour})
	}
}

func (p *pane) drawCandles() {
	for i := range p.shown.Len() {
		p.drawCandle(&p.shown, i)
	}
}

func (p *pane) drawCandle(bars *indicators.Bars, i int) {
	c, x, colour := p.canvas.within(p.area), p.column(i), p.theme.side(bars.Close[i] >= bars.Open[i])
	c.fill(image.Rect(x, p.row(bars.High[i]), x+1, p.row(bars.Low[i])+1), colour)
	c.fill(p.body(i, p.row(bars.Open[i]), p.row(bars.Close[i])), colour)
}

// drawAxis writes the tags and then the ticks, leaving out any that would cover an earlier one.
func (p *pane) drawAxis() {
	const half = lineHeight/2 - 1
	var taken []int
	claim := func(y int) bool {
		if slices.ContainsFunc(taken, func(other int) bool { return max(y-other, other-y) < 2*half }) {
			return false
		}
		taken = append(taken, y)
		return true
	}
	left := p.area.Max.X
	for _, t := range p.tags {
		y := min(p.row(t.value), p.area.Max.Y-half)
		free := claim(y)
		if free {
			p.canvas.fill(image.Rect(left, y-half, p.Width, y+half), t.colour)
			p.canvas.write(p.format(t.value), left+margin, y, inkOn(t.colour))
		}
	}
	for _, value := range p.ticks() {
		text := p.format(value)
		if p != p.price {
			text = trimZeros(text)
		}
		y := p.row(value)
		if y > p.area.Max.Y-half+2 {
			continue
		}
		free := claim(y)
		if free {
			p.canvas.write(text, left+margin, y, p.theme.quiet)
		}
	}
}
