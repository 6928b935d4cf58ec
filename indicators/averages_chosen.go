package indicators

import (
	"errors"
	"math"
	"slices"
	"strings"
)

// TA-Lib's indicators that take the kind of their moving average as a parameter.

// averageKind is one choice of moving average.
type averageKind struct {
	name   string
	kernel func(*Frame, int) []float64
	warmUp func(n int) int
}

func windowWarmUp(n int) int { return n - 1 }

// averageKinds are in the order of TA-Lib's numbers for them.
var averageKinds = []averageKind{
	{"sma", (*Frame).sma, windowWarmUp},
	{"ema", (*Frame).ema, func(n int) int { return emaWarmUp(n, 1) }},
	{"wma", (*Frame).wma, windowWarmUp},
	{"dema", (*Frame).dema, func(n int) int { return emaWarmUp(n, 2) }},
	{"tema", (*Frame).tema, func(n int) int { return emaWarmUp(n, 3) }},
	{"trima", (*Frame).trima, windowWarmUp},
	{"kama", (*Frame).kama, kamaWarmUp},
	{
		"mama", func(f *Frame, _ int) []float64 { return f.mama(mamaFastLimit, mamaSlowLimit).Columns[0] },
		func(int) int { return mamaWarmUp(mamaSlowLimit) },
	},
	{"t3", (*Frame).t3, func(n int) int { return emaWarmUp(n, 6) }},
}

func averageParam(name, purpose string) Param {
	const choices = "sma, ema, wma, dema, tema, trima, kama, mama or t3, or TA-Lib's number for it from 0 to 8"
	param := text(name, "sma", purpose+": "+choices+".")
	param.parse = func(given Value) (Value, error) {
		number, isNumber := given.number()
		for i, kind := range averageKinds {
			if strings.EqualFold(given.Text, kind.name) || isNumber && number == float64(i) {
				return TextValue(kind.name), nil
			}
		}
		return Value{}, errors.New("must be " + choices)
	}
	return param
}

// chosenAverage is a kind of average with its length.
type chosenAverage struct {
	averageKind
	n int
}

// averageOf reads two parameters. An average of one bar is the value itself, whatever its kind.
func averageOf(a Args, kindParam, lengthParam string) chosenAverage {
	kind := slices.IndexFunc(averageKinds, func(k averageKind) bool { return k.name == a.Text(kindParam) })
	if a.Int(lengthParam) == 1 {
		kind = 0
	}
	return chosenAverage{averageKinds[kind], a.Int(lengthParam)}
}

func (c chosenAverage) barsBack() int { return c.warmUp(c.n) }

func (c chosenAverage) ofClose(f *Frame) []float64 { return c.kernel(f, c.n) }

// of averages another series, and starts afresh after each gap in it.
func (c chosenAverage) of(f *Frame, x []float64) []float64 {
	if c.name == "sma" {
		return f.rollingMean(x, c.n)
	}
	out := f.column()
	var to int
	for from := 0; from < len(x); from = to {
		first := from + firstValue(x[from:])
		blankFirst(out[from:], first-from)
		to = len(x)
		if gap := slices.IndexFunc(x[first:], math.IsNaN); gap >= 0 {
			to = first + gap
		}
		if first < to {
			part := NewFrame(Bars{Time: f.Time[first:to], Close: x[first:to]})
			copy(out[first:], c.ofClose(part))
			part.Release()
		}
	}
	return out
}

func init() {
	register(
		Definition{
			Type: "ma", Category: Trend, OneSeries: true, Memory: Recursive,
			Doc: Doc{
				"MA", "Moving average of any kind", "The moving average of the close that maType names.",
				"A close above a rising line marks an uptrend.", inPrice,
			},
			Params:  []Param{lengthParam(30), averageParam("maType", "The kind of average")},
			minBars: lengthPlus(0), warmUp: barsBack(func(a Args) int {
				return averageOf(a, "maType", "length").barsBack()
			}),
			compute: func(f *Frame, a Args) Result { return seriesResult(averageOf(a, "maType", "length").ofClose(f)) },
		},
		priceOscillator("apo", (*Frame).difference, Doc{
			"APO", "Absolute price oscillator", "The fast average of the close less the slow one.",
			"Above 0 the trend is up; below 0, down.", inPrice,
		}),
		priceOscillator("ppo", (*Frame).percentAbove, Doc{
			"PPO", "Percentage price oscillator",
			"100·(fast average − slow average)/slow average of the close. Most charts use maType ema.",
			"A MACD line that compares across instruments. Above 0 the trend is up.", inPercent,
		}),
		Definition{
			Type: "macdext", Category: Momentum, OneSeries: true, Shape: Group, Memory: Recursive, drawing: asMACD,
			Doc: Doc{
				"MACD ext", "MACD with any averages", "The MACD, with a choice of each of its three averages.",
				"Above 0 the trend is up. Crosses of the signal line mark shifts in momentum.", inPrice,
			},
			Params: append(twoAverageParams(), signalParam(9), averageParam("fastMaType", "The fast average"),
				averageParam("slowMaType", "The slow average"), averageParam("signalMaType", "The signal's average")),
			Fields: macdFields(), check: checkFastBelowSlow, minBars: sumOfWindows(-1, "slow", "signal"),
			warmUp: barsBack(func(a Args) int {
				fast, slow := averageOf(a, "fastMaType", "fast"), averageOf(a, "slowMaType", "slow")
				return max(fast.barsBack(), slow.barsBack()) + averageOf(a, "signalMaType", "signal").barsBack()
			}),
			compute: func(f *Frame, a Args) Result {
				fast, slow := averageOf(a, "fastMaType", "fast"), averageOf(a, "slowMaType", "slow")
				line := f.difference(fast.ofClose(f), slow.ofClose(f))
				signal := averageOf(a, "signalMaType", "signal").of(f, line)
				return seriesResult(line, signal, f.difference(line, signal))
			},
		},
		Definition{
			Type: "macdfix", Category: Momentum, OneSeries: true, Shape: Group, Memory: Recursive, drawing: asMACD,
			Doc: Doc{
				"MACD fix", "MACD with fixed weights",
				"The MACD with Appel's weights of 0.15 and 0.075, for about 12 and 26 bars.",
				"Above 0 the trend is up. Crosses of the signal line mark shifts in momentum.", inPrice,
			},
			Params: []Param{signalParam(9)}, Fields: macdFields(), minBars: sumOfWindows(25, "signal"),
			warmUp:  barsBack(func(a Args) int { return emaWarmUp(26, 1) + emaWarmUp(a.Int("signal"), 1) }),
			compute: func(f *Frame, a Args) Result { return f.macd(12, 26, a.Int("signal"), 0.15, 0.075) },
		},
		Definition{
			Type: "stochf", Category: Momentum, Shape: Group, Memory: Recursive, drawing: withGuides(20, 80),
			Doc: Doc{
				"Fast stoch", "Fast stochastic", "The close's place in the range of k bars, with its average.",
				"Above 80 is overbought and below 20 oversold. It is noisier than stoch.", zeroTo100,
			},
			Params: []Param{
				window("k", 5, "Bars in the range."), window("d", 3, "Bars in the average that turns k into d."),
				averageParam("maType", "That average"),
			},
			Fields: []Field{
				structureField("k", "%K", "Fast %K",
					"100·(close − lowest low)/(highest high − lowest low), or 0 if the range is 0.",
					"Above 80 is overbought and below 20 oversold.", zeroTo100),
				structureField("d", "%D", "Fast %D", "The average of k over d bars.",
					"k crossing above it is bullish; crossing below, bearish.", zeroTo100),
			},
			minBars: sumOfWindows(-1, "k", "d"),
			warmUp:  barsBack(func(a Args) int { return a.Int("k") - 1 + averageOf(a, "maType", "d").barsBack() }),
			compute: func(f *Frame, a Args) Result {
				k := f.placeInChannel(f.Close, f.channel(a.Int("k")), 0)
				return seriesResult(k, averageOf(a, "maType", "d").of(f, k))
			},
		},
	)
}

func twoAverageParams() []Param {
	return []Param{
		window("fast", 12, "Bars in the fast average; less than slow."),
		window("slow", 26, "Bars in the slow average."),
	}
}

func macdFields() []Field {
	return []Field{
		structureField("macd", "MACD", "MACD line", "The fast average of the close less the slow one.",
			"Above 0 the trend is up; below 0, down.", inPrice),
		structureField("signal", "MACD signal", "MACD signal line", "The average of the MACD line over signal bars.",
			"The MACD line crossing above it is bullish; crossing below, bearish.", inPrice),
		structureField("hist", "MACD hist", "MACD histogram", "The MACD line less its signal line.",
			"Growing bars show momentum building; shrinking bars, fading.", inPrice),
	}
}

// priceOscillator declares a comparison of a fast and a slow average of one kind.
func priceOscillator(name string, compare func(f *Frame, fast, slow []float64) []float64, doc Doc) Definition {
	return Definition{
		Type: name, Category: Momentum, OneSeries: true, Memory: Recursive, Doc: doc, drawing: inPane,
		Params: append(twoAverageParams(), averageParam("maType", "The kind of both")),
		check:  checkFastBelowSlow, minBars: sumOfWindows(0, "slow"),
		warmUp: barsBack(func(a Args) int { return averageOf(a, "maType", "slow").barsBack() }),
		compute: func(f *Frame, a Args) Result {
			fast, slow := averageOf(a, "maType", "fast"), averageOf(a, "maType", "slow")
			return seriesResult(compare(f, fast.ofClose(f), slow.ofClose(f)))
		},
	}
}

// percentAbove is a − b in per cent of b.
func (f *Frame) percentAbove(a, b []float64) []float64 {
	out := f.column()
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = quotient(100*(a[i]-b[i]), b[i])
	}
	return out
}
