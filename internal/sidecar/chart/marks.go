package chart

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"github.com/tickside/tickside/api"
)

// markerReach is how far a marker extends from its price, in pixels.
const markerReach = 10

var drawingShapes = map[api.DrawingKind]shape{
	api.LevelDrawing: level, api.TrendLineDrawing: trend, api.BoxDrawing: box, api.TextDrawing: note,
}

// drawingMarks reads the drawings, and widens the scale to any that are within half its range, such as a stop.
func (p *picture) drawingMarks() (marks []mark) {
	near := p.price.values.padded(0.5)
	for _, d := range p.Drawings {
		kind, known := drawingShapes[d.Kind]
		if !known || d.Price == nil {
			continue
		}
		m := mark{
			shape: kind, from: always, to: forever, price: d.Price.InexactFloat64(), label: d.Text,
			colour: p.theme.lines[0],
		}
		if hex, err := strconv.ParseUint(strings.TrimPrefix(d.Color, "#"), 16, 24); err == nil {
			m.colour = rgb(uint32(hex))
		}
		m.endPrice = m.price
		if d.Time != nil {
			m.from, m.to = d.Time.First(), d.Time.First()
		}
		if d.Time2 != nil && d.Price2 != nil {
			m.to, m.endPrice = d.Time2.First(), d.Price2.InexactFloat64()
		}
		if m.to < m.from {
			m.from, m.to, m.price, m.endPrice = m.to, m.from, m.endPrice, m.price
		}
		for _, price := range []float64{m.price, m.endPrice} {
			if near.overlaps(price, price) && p.inTime(m) {
				p.price.values.include(price)
			}
		}
		marks = append(marks, m)
	}
	return marks
}

func (p *picture) addDrawings(marks []mark) {
	if len(p.Drawings) == 0 {
		return
	}
	shown := slices.DeleteFunc(slices.Clone(marks), p.outOfView)
	p.marks, p.drawn = append(p.marks, shown...), shown
	p.price.legend = append(p.price.legend, phrase{
		{"Drawings", p.theme.text}, {fmt.Sprintf("%d of %d shown", len(shown), len(p.Drawings)), p.theme.quiet},
	})
	p.addOffScale("Above the scale:", marks, func(m mark) float64 { return m.price - p.price.values.high })
	p.addOffScale("Below the scale:", marks, func(m mark) float64 { return p.price.values.low - m.price })
}

// addOffScale names in the legend the nearest levels that lie some distance beyond an edge of the scale.
func (p *picture) addOffScale(title string, marks []mark, distance func(mark) float64) {
	const mostNamed, longestLabel = 3, 120 // levels, pixels
	beyond := slices.DeleteFunc(slices.Clone(marks), func(m mark) bool { return m.shape != level || distance(m) <= 0 })
	if len(beyond) == 0 {
		return
	}
	slices.SortStableFunc(beyond, func(a, b mark) int { return cmp.Compare(distance(a), distance(b)) })
	entry := phrase{{title, p.theme.text}}
	for _, m := range beyond[:min(len(beyond), mostNamed)] {
		text := p.canvas.shorten(m.label, longestLabel) + " " + p.price.format(m.price)
		entry = append(entry, word{strings.TrimSpace(text), m.colour})
	}
	if len(beyond) > mostNamed {
		entry = append(entry, word{fmt.Sprintf("and %d more", len(beyond)-mostNamed), p.theme.quiet})
	}
	p.price.legend = append(p.price.legend, entry)
}

// isOpenLevel reports whether a mark is a horizontal line that runs to the right edge.
func (m mark) isOpenLevel() bool {
	return m.shape == level || m.shape == dashedLevel && m.to == forever
}

func (p *picture) inTime(m mark) bool {
	free := int(freeShare * float64(p.shown.Len()))
	return m.to >= p.shown.Time[0] && m.from < p.Timeframe.Add(p.shown.Time[p.shown.Len()-1], 1+free)
}

func (p *picture) outOfView(m mark) bool {
	return !p.inTime(m) || !p.price.values.overlaps(m.price, m.endPrice)
}

// bounds is the rectangle that has a mark's two points as corners.
func (p *picture) bounds(m mark) image.Rectangle {
	area := image.Rect(pixel(p.xAt(m.from)), p.price.row(m.price), pixel(p.xAt(m.to)), p.price.row(m.endPrice))
	area.Max = area.Max.Add(image.Pt(1, 1))
	return area
}

func (p *picture) drawMarks(wanted func(mark) bool) {
	c := p.canvas.within(p.price.area)
	for _, m := range p.marks {
		if !wanted(m) {
			continue
		}
		switch area := p.bounds(m); m.shape {
		case profileRow: // from the left edge, clear of the newest bars
			right := pixel(m.size * float64(p.plotWidth) / 4)
			c.fill(image.Rect(0, area.Min.Y, right, max(area.Min.Y+1, area.Max.Y-2)), faded(m.colour, 28))
		case marker:
			x, y, away := p.xAt(m.from), p.price.y(m.price), -1.0
			if m.below {
				away = 1
			}
			c.polygon(m.colour, point{x, y + 3*away}, point{x - 4, y + markerReach*away},
				point{x + 4, y + markerReach*away})
		case zone:
			c.fill(area, faded(m.colour, 14))
			c.outline(area, faded(m.colour, 30))
		case dashedLevel:
			c.dashes(area.Min.X, area.Max.X, area.Min.Y, 6, m.colour)
		case level:
			c.fill(area, m.colour)
			p.price.tags = append(p.price.tags, tag{m.price, m.colour})
		case trend:
			c.stroke(point{p.xAt(m.from), p.price.y(m.price)}, point{p.xAt(m.to), p.price.y(m.endPrice)}, 2, m.colour)
		case box:
			c.fill(area, faded(m.colour, 12))
			c.outline(area, m.colour)
		case note:
			c.fill(area.Inset(-2), m.colour)
		}
	}
}

// labelPlaces are the top left corners that a mark's label may have, best first.
func (p *picture) labelPlaces(m mark, size image.Point) (places []image.Point) {
	area := p.bounds(m)
	seen := area.Intersect(p.price.area)
	if m.shape == trend { // beside the newest end that is in view, on the side that the line leaves free
		x, y := seen.Max.X, p.price.y(m.endPrice)
		if x < area.Max.X {
			y += (p.price.y(m.price) - y) * float64(area.Max.X-x) / float64(area.Dx())
		}
		if row := pixel(y); m.endPrice >= m.price {
			return []image.Point{{x - size.X, row - size.Y - 2}, {x - size.X, row + 3}}
		}
		return []image.Point{{x - size.X, pixel(y) + 3}, {x - size.X, pixel(y) - size.Y - 2}}
	}
	if m.isOpenLevel() { // on its own line, as above or below it could be taken for a close neighbour's
		for left := seen.Min.X + 2; left == seen.Min.X+2 || left+size.X <= seen.Max.X; left += margin {
			places = append(places, image.Pt(left, area.Min.Y-size.Y/2))
		}
		return places
	}
	rows := []int{seen.Min.Y - size.Y - 1, seen.Max.Y + 1}
	if m.below {
		slices.Reverse(rows)
	}
	left := seen.Min.X + 2
	switch m.shape {
	case zone:
		left, rows = seen.Max.X-size.X-2, []int{(seen.Min.Y + seen.Max.Y - size.Y) / 2}
	case marker: // those of one bar are stacked
		for stacked := range 3 {
			row := rows[0] - markerReach - stacked*size.Y
			if m.below {
				row = rows[0] + markerReach + stacked*size.Y
			}
			places = append(places, image.Pt(seen.Min.X-size.X/2, row))
		}
		return places
	case note:
		left, rows = seen.Min.X-size.X/2, []int{rows[0] - 3, rows[1] + 3}
	case dashedLevel:
		left = (seen.Min.X + seen.Max.X - size.X) / 2
	}
	for _, row := range rows {
		places = append(places, image.Pt(left, row))
	}
	return places
}

// drawLabels gives the user's drawings first choice of place, and leaves out a label that finds none free.
func (p *picture) drawLabels() {
	const height = 14
	c := p.canvas.within(p.price.area)
	marks := slices.Clone(p.marks)
	slices.SortStableFunc(marks, func(a, b mark) int { return int(b.shape - a.shape) })
	var taken []image.Rectangle
	for _, m := range marks {
		text := c.shorten(m.label, p.plotWidth/2)
		if text == "" {
			continue
		}
		size := image.Pt(c.measure(text)+6, height)
		for _, corner := range p.labelPlaces(m, size) {
			corner = image.Pt(max(0, min(corner.X, c.Rect.Max.X-size.X)),
				max(c.Rect.Min.Y, min(corner.Y, c.Rect.Max.Y-size.Y)))
			if area := (image.Rectangle{corner, corner.Add(size)}); !slices.ContainsFunc(taken, area.Overlaps) {
				taken = append(taken, area)
				if m.isOpenLevel() {
					c.fill(area, p.theme.background)
					c.outline(area, m.colour)
				} else if m.shape != zone {
					c.fill(area, faded(p.theme.background, 75))
				}
				c.write(text, corner.X+3, corner.Y+height/2, m.colour)
				break
			}
		}
	}
}
