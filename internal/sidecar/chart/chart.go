// Package chart draws a symbol's bars, indicators and drawings as a PNG. It does no I/O.
package chart

import (
	"errors"
	"image"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/vector"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/compute"
)

// Sizes, in pixels.
const (
	margin           = 6
	baseHeight       = 600 // by default, with no oscillator
	oscillatorHeight = 110 // with its legend
	timeAxisHeight   = 24
	leastPane        = 56
)

// Options say how a chart looks.
type Options struct {
	Width, Height int
	Theme         string // dark or light
	Drawings      []api.Drawing
	// Warnings are shown under the title, after the chart's own.
	Warnings []string
}

// DefaultHeight has room for the outputs' panes.
func DefaultHeight(outputs api.OutputSpecs) int {
	height := baseHeight
	for _, output := range outputs {
		definition, ok := indicators.Lookup(output.Type)
		ofOtherValues := slices.ContainsFunc(output.Args, func(arg indicators.Arg) bool {
			return arg.Name == api.ArgSource || arg.Name == api.ArgSymbol
		})
		if ok && hasOwnPane(definition) || ofOtherValues {
			height += oscillatorHeight
		}
	}
	return height
}

// Bytes is about the memory that drawing takes: four bytes a pixel, one with a palette and one
// for the file, and the encoder.
func (o Options) Bytes() int { return 6*o.Width*o.Height + 3<<20 }

// picture is one chart as it is laid out and drawn.
type picture struct {
	*compute.View
	Options
	theme  *theme
	canvas canvas
	bold   font.Face

	shown     indicators.Bars
	decimals  int // of prices
	plotWidth int // without the axis
	price     *pane
	below     []*pane // volume, then oscillators
	marks     []mark
	// The parts that a Scene takes as they were chosen here: what is in view of the snapshots and of the
	// drawings, and the snapshots' entries in the legend.
	structure, drawn []mark
	readings         []phrase
}

// Rendered is one chart in three forms.
type Rendered struct {
	PNG []byte
	// Caption is the chart's title, warnings and legends as text.
	Caption string
	// Scene shares the view's columns.
	Scene Scene
}

// Render draws a view, which must have a bar.
func Render(view *compute.View, options Options) (Rendered, error) {
	p, err := newPicture(view, options)
	if err != nil {
		return Rendered{}, err
	}
	if err := p.draw(); err != nil {
		return Rendered{}, err
	}
	file, err := encode(p.canvas.RGBA)
	return Rendered{file, p.caption(), p.scene()}, err
}

func newPicture(view *compute.View, options Options) (*picture, error) {
	regular, regularErr := newFace(regularFont, 12)
	bold, boldErr := newFace(boldFont, 16)
	if err := errors.Join(regularErr, boldErr); err != nil {
		return nil, err
	}
	p := &picture{
		View: view, Options: options, theme: themes[options.Theme], bold: bold,
		shown:  view.Bars.Slice(view.From, view.Bars.Len()),
		canvas: canvas{image.NewRGBA(image.Rect(0, 0, options.Width, options.Height)), regular, new(vector.Rasterizer)},
	}
	prices := slices.Concat(p.shown.Open, p.shown.High, p.shown.Low, p.shown.Close)
	p.decimals = priceDecimals(prices)
	p.price = &pane{picture: p, format: func(price float64) string { return fixedPoint(price, p.decimals) }}
	p.price.values.include(prices...)
	last := p.shown.Len() - 1
	p.price.tags = []tag{{p.shown.Close[last], p.candleColour(last)}}
	p.addVolume()
	for _, output := range view.Outputs {
		if p.needsOwnPane(output) {
			own := p.addPane()
			own.addSeries(output)
			own.values = own.values.padded(0.1)
		} else if output.Columns != nil {
			p.price.addSeries(output)
		}
	}
	drawings := p.drawingMarks()
	p.price.values = p.price.values.padded(0.06)
	seriesMarks, seriesLegend := len(p.marks), len(p.price.legend)
	for _, output := range view.Outputs { // only now is it known what is in view
		if output.Columns == nil {
			p.addSnapshot(output)
		}
		p.addCompanion(output)
	}
	p.structure, p.readings = p.marks[seriesMarks:], p.price.legend[seriesLegend:]
	p.addDrawings(drawings)
	return p, nil
}

func (p *picture) addPane() *pane {
	added := &pane{picture: p}
	added.format = func(value float64) string { return reading(value, added.values.size()) }
	p.below = append(p.below, added)
	return added
}

// addVolume gives no pane to a source that has no volume.
func (p *picture) addVolume() {
	if most := slices.Max(p.shown.Volume); most > 0 {
		volume := p.addPane()
		volume.format = func(value float64) string { return trimZeros(reading(value, value)) }
		volume.values.include(0, most)
		volume.plots = []plot{{values: p.shown.Volume, style: asVolume, colour: p.theme.quiet}}
		volume.addLegend("Volume", volume.plots)
	}
}

// layOut shares the height below top between the panes. The price keeps at least a third.
func (p *picture) layOut(top int) error {
	if need := top + (len(p.below)+2)*leastPane + timeAxisHeight; p.Height < need {
		return api.Errorf(api.InvalidArgument,
			"at this width, the chart's panes and legend need a height of at least %d; "+
				"raise it or ask for fewer indicators", need).At("height")
	}
	bottom := p.Height - timeAxisHeight
	room := bottom - top
	share := max(leastPane, min(room/6, (room-max(2*leastPane, room/3))/max(1, len(p.below))))
	var axisWidth int
	panes := append([]*pane{p.price}, p.below...)
	for _, pane := range slices.Backward(panes) {
		pane.area = image.Rect(0, top, p.Width, bottom)
		if pane != p.price {
			height := share
			if len(pane.plots) > 0 && pane.plots[0].style == asVolume {
				height = max(leastPane, share*2/3)
			}
			pane.area.Min.Y = bottom - height + lineHeight
			bottom -= height
		}
		for _, value := range append(pane.ticks(), pane.values.low, pane.values.high) {
			axisWidth = max(axisWidth, p.canvas.measure(pane.format(value)))
		}
	}
	p.plotWidth = p.Width - axisWidth - 2*margin
	for _, pane := range panes {
		pane.area.Max.X = p.plotWidth
	}
	return nil
}

func (p *picture) draw() error {
	c, t := p.canvas, p.theme
	c.fill(c.Rect, t.background)
	top := p.drawHeader()
	if err := p.layOut(top); err != nil {
		return err
	}
	dates, bottom := p.dates(), p.Height-timeAxisHeight
	c.rule(0, p.Width, top-1, t.border)
	c.fill(image.Rect(p.plotWidth, top, p.plotWidth+1, bottom), t.border)

	p.price.drawGrid(dates)
	p.price.drawBands()
	p.drawMarks(func(m mark) bool { return m.shape <= box })
	c.dashes(0, p.plotWidth, p.price.row(p.price.tags[0].value), 1, p.price.tags[0].colour)
	p.price.drawCandles()
	p.drawMarks(func(m mark) bool { return m.shape > box })
	p.price.drawPlots()
	p.drawLabels()
	p.price.drawAxis()

	for _, pane := range p.below {
		legendTop := pane.area.Min.Y - lineHeight
		c.rule(0, p.Width, legendTop, t.border)
		c.within(image.Rect(0, legendTop, p.plotWidth, bottom)).flow(pane.legend, margin, legendTop+1, false)
		pane.drawGrid(dates)
		pane.drawPlots()
		pane.drawAxis()
	}
	c.rule(0, p.Width, bottom, t.border)
	for _, d := range dates {
		if left := min(d.x-c.measure(d.text)/2, p.Width-margin-c.measure(d.text)); left >= 0 {
			c.write(d.text, left, bottom+timeAxisHeight/2, t.quiet)
		}
	}
	return nil
}
