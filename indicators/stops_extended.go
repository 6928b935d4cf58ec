package indicators

import (
	"errors"
	"math"
)

// TA-Lib's two forms of the parabolic stop, each of one line.

func init() {
	sideParams := func(side, name string) []Param {
		return []Param{
			factor("afInit"+name, 0.02, "The first acceleration factor while "+side+"."),
			factor("af"+name, 0.02, "Its rise at each new extreme."),
			factor("afMax"+name, 0.2, "Its highest value."),
		}
	}
	start := factor("startValue", 0, "The first stop: above 0 to start long, negated to start short, or 0 to let "+
		"the first two bars decide.")
	start.parse = func(given Value) (Value, error) {
		if number, ok := given.number(); ok && math.Abs(number) <= math.MaxFloat64 {
			return NumberValue(number), nil
		}
		return Value{}, errors.New("must be a finite number")
	}
	params := []Param{start, nonNegative("offsetOnReverse", 0, "The share by which a new stop is moved away.")}
	register(Definition{
		Type: "sarext", Category: Trend, Memory: Recursive,
		Doc: Doc{
			"SAR ext", "Extended parabolic stop",
			"The parabolic stop with separate factors for each side. It is negated while short, as in TA-Lib.",
			"Its sign gives the side, and its size the stop.", "price, with a sign",
		},
		Params:  append(append(params, sideParams("long", "Long")...), sideParams("short", "Short")...),
		drawing: Drawing{Place: Pane, Plots: []Plot{{Style: Dots}}},
		check: func(a Args) error {
			for _, side := range []string{"Long", "Short"} {
				if speeds := speedsOf(a, side); max(speeds.first, speeds.step) > speeds.limit {
					return errors.New("afInit" + side + " and af" + side + " must not exceed afMax" + side)
				}
			}
			return nil
		},
		minBars: sumOfWindows(2),
		warmUp: barsBack(func(a Args) int {
			return parabolicWarmUp(min(a.Float("afInitLong"), a.Float("afLong"), a.Float("afInitShort"),
				a.Float("afShort")))
		}),
		compute: func(f *Frame, a Args) Result {
			long, short := speedsOf(a, "Long"), speedsOf(a, "Short")
			return seriesResult(f.signedStops(long, short, a.Float("startValue"), a.Float("offsetOnReverse"), -1))
		},
	})
}

func speedsOf(a Args, side string) parabolicSpeeds {
	return parabolicSpeeds{a.Float("afInit" + side), a.Float("af" + side), a.Float("afMax" + side)}
}

// asOneLine is the type sar, which is psar with both sides in one series.
func asOneLine(psar Definition) Definition {
	psar.Type, psar.Shape, psar.Fields = "sar", Series, nil
	psar.Doc.Label, psar.Doc.DisplayName = "SAR", "Parabolic stop in one line"
	psar.Doc.Description = "The long and short stops of psar in one series."
	psar.drawing = Drawing{Plots: []Plot{{Style: Dots}}}
	psar.compute = func(f *Frame, a Args) Result {
		speeds := parabolicSpeeds{a.Float("af"), a.Float("af"), a.Float("max")}
		return seriesResult(f.signedStops(speeds, speeds, 0, 0, 1))
	}
	return psar
}

// signedStops is the stop of either side, times shortSign while short.
func (f *Frame) signedStops(long, short parabolicSpeeds, start, offset, shortSign float64) []float64 {
	out, unused := f.column(), f.column()
	out[0] = noValue
	f.parabolic(&parabolicSide{long, 1, 1, f.High, f.Low, out, unused},
		&parabolicSide{short, -1, -shortSign, f.Low, f.High, out, unused}, start, offset, unused, unused)
	return out
}
