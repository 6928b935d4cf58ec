package chart_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/sidecar/chart"
)

// The dark theme's colours, and one that it lacks.
const green, red, blue, background, magenta = 0x26a69a, 0xef5350, 0x5b9cf6, 0x131722, 0xff00ff

const monday = 1736121600 // 2025-01-06

// hourly makes bars from open, high, low and close.
func hourly(rows ...[4]float64) (bars indicators.Bars) {
	for i, r := range rows {
		bars.Append(indicators.Bar{Time: monday + int64(i)*api.Hour, Open: r[0], High: r[1], Low: r[2], Close: r[3]})
	}
	return bars
}

// walk is 600 seeded bars that start at price, and move by about that share of it.
func walk(price, share float64) (bars indicators.Bars) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 600 {
		next := price * (1 + share*random.NormFloat64())
		reach := math.Abs(price) * share * random.Float64()
		bars.Append(indicators.Bar{
			Time: monday + int64(i)*api.Hour, Open: price, High: max(price, next) + reach,
			Low: min(price, next) - reach, Close: next, Volume: 1 + 99*random.Float64(),
		})
		price = next
	}
	return bars
}

func viewOf(t *testing.T, bars indicators.Bars, outputs ...string) *compute.View {
	t.Helper()
	view := &compute.View{
		Symbol: "TEST", Source: "files", Timeframe: api.Timeframe{Seconds: api.Hour}, Bars: bars,
		From: max(0, bars.Len()-100),
	}
	specs, err := compute.ParseSpecs(outputs)
	if err != nil {
		t.Fatal(err)
	}
	for _, spec := range specs {
		indicator, err := indicators.New(spec.Type, spec.Args...)
		if err != nil {
			t.Fatal(err)
		}
		whole := indicator.Compute(indicators.NewFrame(bars))
		kept := indicators.Result{Snapshot: whole.Snapshot}
		for _, column := range whole.Columns {
			kept.Columns = append(kept.Columns, column[view.From:])
		}
		view.Outputs = append(view.Outputs, compute.Evaluated{Indicator: indicator, Result: kept})
	}
	return view
}

type drawn struct {
	image.Image
	caption string
}

func render(t *testing.T, view *compute.View, drawings ...string) drawn {
	t.Helper()
	options := chart.Options{Width: 640, Height: 400, Theme: "dark"}
	if drawings != nil {
		change, err := jsonbind.Decode[api.DrawingChange]([]byte(`{"symbol":"TEST","add":[`+strings.Join(drawings, ",")+
			`]}`), nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, shape := range change.Add {
			options.Drawings = append(options.Drawings, api.Drawing{Shape: shape})
		}
	}
	rendered, err := chart.Render(view, options)
	if err != nil {
		t.Fatal(err)
	}
	file, caption := rendered.PNG, rendered.Caption
	decoded, err := png.Decode(bytes.NewReader(file))
	if err != nil || decoded.Bounds() != image.Rect(0, 0, 640, 400) {
		t.Fatalf("not a PNG of the size asked for: %v", err)
	}
	return drawn{decoded, caption}
}

func (d drawn) colourAt(x, y int) uint32 {
	r, g, b, _ := d.At(x, y).RGBA()
	return r>>8<<16 | g>>8<<8 | b>>8
}

// plotArea is under the header's border, and inside the axes.
func (d drawn) plotArea() image.Rectangle {
	const border = 0x363c4e
	area := image.Rect(0, 0, 570, 376)
	for area.Min.Y < area.Max.Y && d.colourAt(0, area.Min.Y) != border {
		area.Min.Y++
	}
	return area
}

// extent bounds the pixels of a colour that have another under them, and so are no part of a thin level.
func (d drawn) extent(colour uint32, within image.Rectangle) (found image.Rectangle) {
	for y := within.Min.Y; y < within.Max.Y; y++ {
		for x := within.Min.X; x < within.Max.X; x++ {
			if d.colourAt(x, y) == colour && d.colourAt(x, y+1) == colour {
				found = found.Union(image.Rect(x, y, x+1, y+2))
			}
		}
	}
	return found
}

func (d drawn) says(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(d.caption, text) {
			t.Errorf("no %q in: %s", text, d.caption)
		}
	}
}

// twoCandles rise from 102 to 108 within 100 to 110, and then fall from 107 to 104 within 103 to 109.
func twoCandles() indicators.Bars {
	return hourly([4]float64{102, 110, 100, 108}, [4]float64{107, 109, 103, 104})
}

// ruler reads the scale off the rising candle's wick, so that no test needs the chart's own arithmetic.
func ruler(t *testing.T, d drawn) (rising, falling image.Rectangle, rowOf func(price float64) int) {
	t.Helper()
	rising, falling = d.extent(green, d.plotArea()), d.extent(red, d.plotArea())
	if rising.Dy() < 150 || falling.Empty() || rising.Max.X >= falling.Min.X {
		t.Fatalf("want a tall green candle left of a red one, got %v and %v", rising, falling)
	}
	return rising, falling, func(price float64) int {
		return rising.Min.Y + int(math.Round((110-price)/10*float64(rising.Dy()-1)))
	}
}

func near(t *testing.T, what string, got, want int) {
	t.Helper()
	if got < want-1 || got > want+1 {
		t.Errorf("%s is at pixel %d, want %d", what, got, want)
	}
}

func middle(r image.Rectangle) int { return (r.Min.X + r.Max.X) / 2 }

func TestCandlesHaveTheirColourAndPlace(t *testing.T) {
	d := render(t, viewOf(t, twoCandles()))
	rising, falling, rowOf := ruler(t, d)
	edge := func(colour uint32, candle image.Rectangle) image.Rectangle {
		return d.extent(colour, image.Rect(candle.Min.X, d.plotArea().Min.Y, candle.Min.X+1, d.plotArea().Max.Y))
	}
	near(t, "the rising close", edge(green, rising).Min.Y, rowOf(108))
	near(t, "the rising open", edge(green, rising).Max.Y-1, rowOf(102))
	near(t, "the falling open", edge(red, falling).Min.Y, rowOf(107))
	near(t, "the falling close", edge(red, falling).Max.Y-1, rowOf(104))
	near(t, "the falling high", falling.Min.Y, rowOf(109))
	near(t, "the falling low", falling.Max.Y-1, rowOf(103))
	tag := d.extent(red, image.Rect(638, d.plotArea().Min.Y, 639, d.plotArea().Max.Y))
	near(t, "the last price's tag", (tag.Min.Y+tag.Max.Y)/2, rowOf(104))
	// 104/108 − 1
	d.says(t, "TEST 1h", "source files", "6 Jan 2025 01:00 UTC", "O 107.00 H 109.00 L 103.00 C 104.00 -3.70%")
}

func TestALevelLiesAtItsPrice(t *testing.T) {
	for _, price := range []float64{101, 106.5, 97} { // the last is under the bars, so it widens the scale
		d := render(t, viewOf(t, twoCandles()), fmt.Sprintf(`{"kind":"level","price":%v,"color":"#ff00ff"}`, price),
			`{"kind":"level","price":500}`)
		_, _, rowOf := ruler(t, d)
		row := d.plotArea().Min.Y
		for row < d.plotArea().Max.Y && d.colourAt(100, row) != magenta {
			row++
		}
		near(t, fmt.Sprint("the level ", price), row, rowOf(price))
		d.says(t, "Drawings 1 of 2 shown")
	}
}

func TestCloseLevelsKeepTheirLabelsOnTheirOwnLines(t *testing.T) {
	prices := map[uint32]float64{magenta: 105.4, 0xffff00: 105.2, 0x00ffff: 105.1}
	var drawings []string
	for colour, price := range prices {
		drawings = append(drawings,
			fmt.Sprintf(`{"kind":"level","price":%v,"text":"Mark","color":"#%06x"}`, price, colour))
	}
	d := render(t, viewOf(t, twoCandles()), drawings...)
	_, _, rowOf := ruler(t, d)
	for colour, price := range prices {
		label := d.extent(colour, d.plotArea())
		near(t, fmt.Sprint("the label of ", price), (label.Min.Y+label.Max.Y)/2, rowOf(price))
	}
}

func TestALevelOffTheScaleIsNamed(t *testing.T) {
	d := render(t, viewOf(t, twoCandles()), `{"kind":"level","price":900}`, `{"kind":"level","price":105}`,
		`{"kind":"level","price":500,"text":"Target"}`, `{"kind":"level","price":20,"text":"Stop"}`)
	d.says(t, "Above the scale: Target 500.00 900.00; Below the scale: Stop 20.00")
}

func TestABoxAndATrendLineJoinTheirPoints(t *testing.T) {
	const points = `"color":"#ff00ff","time":"2025-01-05T20:00:00Z","price":101,` +
		`"time2":"2025-01-05T16:00:00Z","price2":109}`
	view := viewOf(t, twoCandles())
	if d := render(t, view, `{"kind":"box",`+points); !d.extent(magenta, d.plotArea()).Empty() {
		t.Error("a box that ends before the bars was drawn")
	}
	// From 8 hours before the first bar to the second: 9 bars.
	across := strings.Replace(points, "2025-01-05T20", "2025-01-06T01", 1)
	d := render(t, view, `{"kind":"box",`+across)
	rising, falling, rowOf := ruler(t, d)
	box, slot := d.extent(magenta, d.plotArea()), middle(falling)-middle(rising)
	near(t, "the box's left", box.Min.X, middle(rising)-8*slot)
	near(t, "the box's right", box.Max.X-1, middle(falling))
	near(t, "the box's top", box.Min.Y, rowOf(109))
	near(t, "the box's bottom", box.Max.Y-1, rowOf(101))

	d = render(t, view, `{"kind":"trendLine",`+across)
	x, y := middle(rising)-5*slot, rowOf(109-8.0/3) // a third of the way along
	if got := d.colourAt(x, y); got>>16 < 0xc0 || got&0xff < 0xc0 || d.colourAt(x, y-6)>>16 > 0x40 {
		t.Errorf("the trend line misses %d,%d, which is %06x", x, y, got)
	}
}

func TestAnAverageIsDrawnAtItsValue(t *testing.T) {
	d := render(t, viewOf(t, twoCandles(), "sma:length=2")) // (108 + 104)/2, at the second bar only
	_, falling, rowOf := ruler(t, d)
	dot := d.extent(blue, d.plotArea())
	near(t, "the average's row", dot.Min.Y+1, rowOf(106))
	near(t, "the average's column", middle(dot), middle(falling))
	d.says(t, "SMA 2 106.00")
}

func TestPositionSaysWhereTheCloseIs(t *testing.T) {
	var rising [][4]float64
	for price := 100.0; price < 130; price++ {
		rising = append(rising, [4]float64{price, price + 1, price, price + 1})
	}
	render(t, viewOf(t, hourly(rising...), "position", "price")).says(t, "Position above EMA 21", "Price 130.00")
}

func TestAZoneSpansItsPricesFromItsBar(t *testing.T) {
	view := viewOf(t, twoCandles(), "fvg")
	view.Outputs[0].Snapshot = []indicators.FairValueGap{
		{Type: "bullish", Top: 102.5, Bottom: 101, StructureTimes: indicators.StructureTimes{Time: monday + api.Hour}},
	}
	d := render(t, view)
	_, falling, rowOf := ruler(t, d)
	tinted := func(x int, price float64) bool { c := d.colourAt(x, rowOf(price)); return c>>8&0xff > c>>16+12 }
	if x := middle(falling); !tinted(x+3, 102.4) || !tinted(x+3, 101.1) || tinted(x+3, 102.6) || tinted(x+3, 100.9) ||
		tinted(x-3, 102) {
		t.Error("the zone is not green from 101 to 102.5, starting at the second bar")
	}
}

func TestAPatternIsMarkedUnderItsBar(t *testing.T) {
	view := viewOf(t, twoCandles(), "cdlengulfing")
	view.Outputs[0].Columns = [][]float64{{0, 100}}
	_, falling, rowOf := ruler(t, render(t, viewOf(t, twoCandles())))
	d := render(t, view)
	d.says(t, "Engulfing 1 found")
	low := rowOf(view.Bars.Low[1])
	if d.extent(green, image.Rect(middle(falling)-3, low, middle(falling)+3, low+14)).Empty() {
		t.Error("there is no green marker under the second bar")
	}
}

func TestEveryTypeIsDrawnAtAnyScale(t *testing.T) {
	for name, bars := range map[string]indicators.Bars{
		"usual": walk(100, 0.004), "flat": walk(100, 0), "zero": walk(0, 0), "tiny": walk(3e-9, 0.004),
		"huge": walk(4e15, 0.004),
		"vast": walk(1e305, 0.004), "negative": walk(-37, 0.004), "one bar": hourly([4]float64{1, 3, 0.5, 2}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, indicator := range indicators.Types() {
				// Patterns are all drawn alike, so one stands for the rest at the other scales.
				if name != "usual" && strings.HasPrefix(indicator, "cdl") && indicator != "cdldoji" {
					continue
				}
				view := viewOf(t, bars, indicator)
				d := render(t, view)
				d.says(t, view.Outputs[0].Doc.Label)
				if strings.Contains(d.caption, "NaN") || strings.Contains(d.caption, "Inf") {
					t.Errorf("%s: %s", indicator, d.caption)
				}
				if axis := image.Rect(638, 30, 639, 376); d.extent(green, axis).Empty() && d.extent(red, axis).Empty() {
					t.Errorf("%s: the last price is not on the axis", indicator)
				}
				if name == "usual" && !showsSomething(d, view) {
					t.Errorf("%s drew nothing: %s", indicator, d.caption)
				}
			}
		})
	}
}

// showsSomething looks under the header for an indicator's colour, or in the legend for a snapshot's count or readings.
func showsSomething(d drawn, view *compute.View) bool {
	output := view.Outputs[0]
	if output.Columns == nil || output.Category == indicators.Pattern || output.Drawing().Plots[0].Ink != "" {
		return !strings.Contains(d.caption, output.Doc.Label+";") && !strings.Contains(d.caption, "n/a")
	}
	area, bluish := d.plotArea(), 0
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := 200; x < area.Max.X; x++ {
			if c := d.colourAt(x, y); c&0xff > 0xc0 && c>>16 < 0x70 {
				bluish++
			}
		}
	}
	return bluish > 50
}

func TestPricesKeepTheirDigits(t *testing.T) {
	for price, want := range map[float64]string{
		1.08432: "1.08432", 2281.5: "2281.50", 0.00001234: "0.00001234", 65000.12: "65000.12", 100: "100.00",
		123.456789012: "123.46", 3e-15: "3e-15", 4.5e15: "4.5e+15", -37.63: "-37.63",
	} {
		d := render(t, viewOf(t, hourly([4]float64{price, price, price, price})))
		d.says(t, "C "+want+".")
		if d.colourAt(5, 200) != background && d.colourAt(5, 201) != background {
			t.Errorf("%v: the ground is %06x", price, d.colourAt(5, 200))
		}
	}
}

func TestFarDrawingsAndLongTextStayInThePane(t *testing.T) {
	d := render(t, viewOf(t, twoCandles()),
		`{"kind":"trendLine","color":"#ff00ff","time":"1971-01-01","price":-1e39,"time2":"2200-01-01","price2":1e39}`,
		`{"kind":"box","color":"#ff00ff","time":"1971-01-01","price":-1e39,"time2":"2200-01-01","price2":105}`,
		`{"kind":"text","color":"#ff00ff","time":"2025-01-06","price":110,"text":"`+strings.Repeat("W金", 100)+`"}`)
	d.says(t, "Drawings 3 of 3 shown")
	for _, outside := range []image.Rectangle{
		image.Rect(0, 0, 640, 44), image.Rect(0, 376, 640, 399), image.Rect(600, 0, 640, 399),
	} {
		if found := d.extent(magenta, outside); !found.Empty() {
			t.Errorf("a drawing reached %v", found)
		}
	}
}

func TestTooLittleHeightNamesEnough(t *testing.T) {
	view := viewOf(t, walk(100, 0.004), "rsi", "macd", "adx", "cci")
	options := chart.Options{Width: 480, Height: 320, Theme: "light"}
	_, err := chart.Render(view, options)
	if !api.HasCode(err, api.InvalidArgument) {
		t.Fatalf("got %v", err)
	}
	_, need, _ := strings.Cut(err.Error(), "at least ")
	if _, err := fmt.Sscanf(need, "%d", &options.Height); err != nil {
		t.Fatal(err)
	}
	if _, err := chart.Render(view, options); err != nil {
		t.Error(err)
	}
}
