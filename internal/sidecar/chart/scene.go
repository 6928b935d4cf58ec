package chart

import (
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/compute"
)

// Scene is what a picture shows, as numbers, for the page's own chart to draw. ui/assets/app/types.d.ts mirrors it.
type Scene struct {
	Symbol    string         `json:"symbol"`
	Timeframe string         `json:"timeframe"`
	Source    string         `json:"source"`
	Decimals  int            `json:"decimals"`
	Time      []int64        `json:"time"`
	Open      series         `json:"open"`
	High      series         `json:"high"`
	Low       series         `json:"low"`
	Close     series         `json:"close"`
	Volume    series         `json:"volume"`
	Studies   []sceneStudy   `json:"studies,omitempty"`
	Marks     []sceneMark    `json:"marks,omitempty"`
	Drawings  []sceneDrawing `json:"drawings,omitempty"`
	Readings  []string       `json:"readings,omitempty"`
	Warnings  []string       `json:"warnings,omitempty"`
}

// series has one value a bar. NaN is written as null.
type series []float64

// MarshalJSON implements json.Marshaler.
func (s series) MarshalJSON() ([]byte, error) {
	const digits = 10 // more than any label shows
	text := []byte{'['}
	for i, value := range s {
		if i > 0 {
			text = append(text, ',')
		}
		if finite(value) {
			text = strconv.AppendFloat(text, value, 'g', digits, 64)
		} else {
			text = append(text, "null"...)
		}
	}
	return append(text, ']'), nil
}

type sceneStudy struct {
	Label string             `json:"label"`
	Name  string             `json:"name"`
	Look  indicators.Drawing `json:"look"`
	// Result is by field. A lone series is under "".
	Result map[string]series `json:"result"`
}

// sceneMark is a zone, level or marker of market structure. A time left out is that edge of the chart.
type sceneMark struct {
	Shape string `json:"shape"`
	// Tone names a colour of the page's style sheet.
	Tone   string  `json:"tone"`
	Price  float64 `json:"price"`
	Price2 float64 `json:"price2"`
	Time   *int64  `json:"time,omitempty"`
	Time2  *int64  `json:"time2,omitempty"`
	Size   float64 `json:"size,omitempty"`
	Text   string  `json:"text,omitempty"`
}

type sceneDrawing struct {
	Kind   api.DrawingKind `json:"kind"`
	Color  string          `json:"color"`
	Text   string          `json:"text,omitempty"`
	Price  float64         `json:"price"`
	Price2 float64         `json:"price2"`
	Time   time.Time       `json:"time,omitzero"`
	Time2  time.Time       `json:"time2,omitzero"`
}

func (p *picture) scene() Scene {
	bars := p.shown
	scene := Scene{
		Symbol: p.Symbol, Timeframe: p.Timeframe.String(), Source: p.Source, Decimals: p.decimals,
		Time: bars.Time, Open: bars.Open, High: bars.High, Low: bars.Low, Close: bars.Close, Volume: bars.Volume,
		Readings: textsOf(p.readings), Warnings: textsOf(p.warnings()),
	}
	for _, output := range p.Outputs {
		if output.Columns != nil {
			scene.Studies = append(scene.Studies, p.sceneStudy(output))
		}
	}
	for _, m := range p.structure {
		scene.Marks = append(scene.Marks, p.sceneMark(m))
	}
	for _, m := range p.drawn {
		scene.Drawings = append(scene.Drawings, p.sceneDrawing(m))
	}
	return scene
}

func (p *picture) sceneStudy(output compute.Evaluated) sceneStudy {
	look := output.Drawing()
	look.Place, look.Marks, look.With = indicators.Overlay, nil, "" // a companion's marks are among the scene's
	if p.needsOwnPane(output) {
		look.Place = indicators.Pane
	}
	columns := map[string]series{}
	if len(output.Fields) == 0 {
		columns[""] = output.Columns[0]
	}
	for i, field := range output.Fields {
		columns[field.Name] = output.Columns[i]
	}
	return sceneStudy{titleOf(output), output.Doc.Label, look, columns}
}

func (p *picture) sceneMark(m mark) sceneMark {
	shapes := map[shape]string{profileRow: "row", zone: "box", dashedLevel: "line", marker: "over"}
	shown := sceneMark{
		Shape: shapes[m.shape], Tone: p.theme.toneOf(m.colour), Price: m.price, Price2: m.endPrice, Size: m.size,
		Text: m.label,
	}
	if m.shape == marker && m.below {
		shown.Shape = "under"
	}
	if m.from != always {
		shown.Time = &m.from
	}
	if m.to != forever {
		shown.Time2 = &m.to
	}
	return shown
}

// sceneDrawing starts a trend line no earlier than the first bar. The page cannot count the bars before that,
// so it would draw another slope.
func (p *picture) sceneDrawing(m mark) sceneDrawing {
	if first := p.shown.Time[0]; m.shape == trend && m.from < first {
		share := (p.xAt(first) - p.xAt(m.from)) / (p.xAt(m.to) - p.xAt(m.from))
		m.from, m.price = first, m.price+share*(m.endPrice-m.price)
	}
	shown := sceneDrawing{
		Color: fmt.Sprintf("#%02x%02x%02x", m.colour.R, m.colour.G, m.colour.B),
		Text:  m.label, Price: m.price, Price2: m.endPrice,
	}
	for kind, shape := range drawingShapes {
		if shape == m.shape {
			shown.Kind = kind
		}
	}
	if m.from != always {
		shown.Time, shown.Time2 = utc(m.from), utc(m.to)
	}
	return shown
}

// toneOf names the colour of the page's style sheet that has the same use.
func (t *theme) toneOf(colour color.NRGBA) string {
	const pageColours = 6
	tones := map[color.NRGBA]string{t.up: "up", t.down: "down", t.quiet: "muted", t.warning: "warn"}
	if tone, ok := tones[colour]; ok {
		return tone
	}
	return fmt.Sprint("study", max(0, slices.Index(t.lines, colour))%pageColours)
}
