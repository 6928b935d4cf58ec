package chart

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// lineHeight is the height of a row of text, in pixels.
const lineHeight = 18

var regularFont, boldFont = parseLazily(goregular.TTF), parseLazily(gobold.TTF)

func parseLazily(file []byte) func() (*opentype.Font, error) {
	return sync.OnceValues(func() (*opentype.Font, error) { return opentype.Parse(file) })
}

// newFace makes a face for one picture, as a face cannot be shared between goroutines.
func newFace(load func() (*opentype.Font, error), pixels float64) (font.Face, error) {
	parsed, err := load()
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(parsed, &opentype.FaceOptions{Size: pixels, DPI: 72, Hinting: font.HintingFull})
}

// canvas draws on a rectangle of the picture, and never outside it.
type canvas struct {
	*image.RGBA
	face   font.Face
	raster *vector.Rasterizer
}

func (c canvas) within(area image.Rectangle) canvas {
	c.RGBA, _ = c.SubImage(area).(*image.RGBA)
	return c
}

func (c canvas) fill(area image.Rectangle, colour color.NRGBA) {
	draw.Draw(c.RGBA, area, image.NewUniform(colour), image.Point{}, draw.Over)
}

func (c canvas) outline(area image.Rectangle, colour color.NRGBA) {
	c.rule(area.Min.X, area.Max.X, area.Min.Y, colour)
	c.rule(area.Min.X, area.Max.X, area.Max.Y-1, colour)
	c.fill(image.Rect(area.Min.X, area.Min.Y, area.Min.X+1, area.Max.Y), colour)
	c.fill(image.Rect(area.Max.X-1, area.Min.Y, area.Max.X, area.Max.Y), colour)
}

func (c canvas) rule(left, right, y int, colour color.NRGBA) {
	c.fill(image.Rect(left, y, right, y+1), colour)
}

func (c canvas) dashes(left, right, y, length int, colour color.NRGBA) {
	for x := max(left, c.Rect.Min.X); x < min(right, c.Rect.Max.X); x += length + 3 {
		c.rule(x, min(x+length, right), y, colour)
	}
}

type point struct{ x, y float64 }

// stroke draws a smooth line. It goes in short pieces, as the rasteriser visits every pixel of a piece's box.
func (c canvas) stroke(from, to point, width float64, colour color.NRGBA) {
	const pieceLength = 32
	dx, dy := to.x-from.x, to.y-from.y
	firstX, lastX := sharesWithin(from.x, dx, c.Rect.Min.X, c.Rect.Max.X)
	firstY, lastY := sharesWithin(from.y, dy, c.Rect.Min.Y, c.Rect.Max.Y)
	first, last, length := max(0, firstX, firstY), min(1, lastX, lastY), math.Hypot(dx, dy)
	if visible := first < last && length > 0 && finite(length); !visible {
		return
	}
	at := func(share float64) point { return point{from.x + share*dx, from.y + share*dy} }
	pieces := math.Ceil(min((last-first)*length, float64(c.Rect.Dx()+c.Rect.Dy())) / pieceLength)
	along := point{dx / length * width / 2, dy / length * width / 2}
	for n := 0.0; n < pieces; n++ {
		a, b := at(first+(last-first)*n/pieces), at(first+(last-first)*(n+1)/pieces)
		// an overlap hides the joint
		a, b = point{a.x - along.x/3, a.y - along.y/3}, point{b.x + along.x/3, b.y + along.y/3}
		c.polygon(colour, point{a.x + along.y, a.y - along.x}, point{b.x + along.y, b.y - along.x},
			point{b.x - along.y, b.y + along.x}, point{a.x - along.y, a.y + along.x})
	}
}

// sharesWithin is the range of t for which start + t·change lies between low and high.
func sharesWithin(start, change float64, low, high int) (first, last float64) {
	a, b := (float64(low)-0.25-start)/change, (float64(high)+0.25-start)/change
	return min(a, b), max(a, b)
}

func (c canvas) polygon(colour color.NRGBA, corners ...point) {
	var box image.Rectangle
	for _, corner := range corners {
		x, y := pixel(corner.x), pixel(corner.y)
		box = box.Union(image.Rect(x, y, x+1, y+1))
	}
	if !box.In(c.Rect.Inset(-lineHeight)) { // rounding lost the place of a line from very far away
		return
	}
	c.raster.Reset(box.Dx(), box.Dy())
	pen := c.raster.MoveTo
	for _, corner := range corners {
		pen(float32(corner.x-float64(box.Min.X)), float32(corner.y-float64(box.Min.Y)))
		pen = c.raster.LineTo
	}
	c.raster.ClosePath()
	mask := image.NewAlpha(c.raster.Bounds())
	c.raster.Draw(mask, mask.Rect, image.Opaque, image.Point{})
	draw.DrawMask(c.RGBA, box, image.NewUniform(colour), image.Point{}, mask, image.Point{}, draw.Over)
}

// pixel is the row or column that holds a coordinate, which may be far off the picture.
func pixel(coordinate float64) int {
	const far = 1e6
	return int(math.Floor(max(-far, min(far, coordinate))))
}

func finite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

func (c canvas) measure(text string) int { return font.MeasureString(c.face, text).Ceil() }

// write draws text from left, centred on the row middle.
func (c canvas) write(text string, left, middle int, colour color.NRGBA) {
	capitals := c.face.Metrics().CapHeight.Round() // its sign depends on the font
	baseline := middle + (max(capitals, -capitals)+1)/2
	(&font.Drawer{
		Dst: c.RGBA, Src: image.NewUniform(colour), Face: c.face, Dot: fixed.P(left, baseline),
	}).DrawString(text)
}

// shorten makes one line of text that is at most width pixels long.
func (c canvas) shorten(text string, width int) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
	if c.measure(text) <= width {
		return text
	}
	used := c.measure("…")
	for i, letter := range text {
		used += c.measure(string(letter))
		if used > width {
			return text[:i] + "…"
		}
	}
	return text
}
