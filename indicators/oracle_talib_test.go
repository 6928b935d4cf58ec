package indicators

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

// typesWithOracles leaves out the types that have another check: TA-Lib's C library, in test/bench/kernels, for those
// whose rounding decides ties, and the worked examples of tools_test.go.
func typesWithOracles(t *testing.T) []string {
	others := strings.Fields(`ht_dcperiod ht_dcphase ht_phasor ht_sine ht_trendline ht_trendmode mama mavp sarext beta
		correl pivots fibonacci volumeProfile anchoredVwap relativeVolume`)
	names := slices.DeleteFunc(seriesTypes(Series, Group),
		func(name string) bool { return slices.Contains(others, name) })
	for _, name := range names {
		if oracleOfLength[name] == nil && oracleOfArgs[name] == nil {
			t.Fatalf("%s has no oracle", name)
		}
	}
	return names
}

func (b oracleBars) average(x oracleLine, kindParam, lengthParam string) oracleLine {
	if b.Int(lengthParam) == 1 {
		return x
	}
	first := firstValue(x)
	return slices.Concat(x[:first], oracleOfLength[b.Text(kindParam)](oracleBars{c: x[first:]}, b.Int(lengthParam)))
}

// fit is the least-squares line of each window: its value at the oldest bar, and its slope.
func (x oracleLine) fit(n int) (start, slope oracleLine) {
	middle := float64(n-1) / 2
	slope = x.windows(n, func(w []float64) float64 {
		var products, squares float64
		for k, v := range w {
			products, squares = products+(float64(k)-middle)*(v-w[0]), squares+math.Pow(float64(k)-middle, 2)
		}
		return products / squares
	})
	return x.sma(n).minus(slope.scaled(middle)), slope
}

// barsSince counts back to the latest value that equals each window's extreme.
func (x oracleLine) barsSince(extreme func([]float64) float64, n int) oracleLine {
	return x.windows(n, func(w []float64) float64 {
		newestFirst := slices.Clone(w)
		slices.Reverse(newestFirst)
		return float64(slices.Index(newestFirst, extreme(w)))
	})
}

func oracleMovement(rise, fall oracleLine, n int) oracleLine {
	sum := 0.0
	return oracleEach(len(rise), func(i int) float64 {
		sum += oracleIf(rise[i] > max(fall[i], 0), rise[i], 0) - oracleIf(i >= n, sum/float64(n), 0)
		return sum
	}).from(max(n-1, 1))
}

func init() {
	type (
		bars = oracleBars
		line = oracleLine
	)
	maps.Copy(oracleOfLength, map[string]func(bars, int) line{
		"barsSinceHighest": func(b bars, n int) line { return b.c.barsSince(slices.Max, n) },
		"barsSinceLowest":  func(b bars, n int) line { return b.c.barsSince(slices.Min, n) },
		"linearreg":        oracleOfLength["linreg"],
		"linearreg_intercept": func(b bars, n int) line {
			start, _ := b.c.fit(n)
			return start
		},
		"linearreg_slope": func(b bars, n int) line {
			_, slope := b.c.fit(n)
			return slope
		},
		"linearreg_angle": func(b bars, n int) line {
			_, slope := b.c.fit(n)
			return slope.apply(math.Atan).scaled(180 / math.Pi)
		},
		"tsf": func(b bars, n int) line {
			start, slope := b.c.fit(n)
			return start.plus(slope.scaled(float64(n)))
		},
		"avgdev": func(b bars, n int) line {
			return b.c.windows(n, func(w []float64) float64 {
				mean := oracleMean(w)
				return oracleMean(line(w).apply(func(v float64) float64 { return math.Abs(v - mean) }))
			})
		},
		"var":      func(b bars, n int) line { return b.c.deviation(n, 0).times(b.c.deviation(n, 0)) },
		"stddev":   func(b bars, n int) line { return b.c.deviation(n, 0).scaled(b.Float("nbDev")) },
		"rocp":     func(b bars, n int) line { return b.c.minus(b.c.ago(n)).over(b.c.ago(n)) },
		"rocr":     func(b bars, n int) line { return b.c.over(b.c.ago(n)) },
		"rocr100":  func(b bars, n int) line { return b.c.over(b.c.ago(n)).scaled(100) },
		"midpoint": func(b bars, n int) line { return b.c.highest(n).plus(b.c.lowest(n)).scaled(0.5) },
		"midprice": bars.mid,
		"cmo":      func(b bars, n int) line { return b.rsi(n).apply(func(v float64) float64 { return 2*v - 100 }) },
		"imi": func(b bars, n int) line {
			bodies := b.c.minus(b.o)
			gains := bodies.apply(func(v float64) float64 { return max(v, 0) })
			return gains.sum(n).scaled(100).over(bodies.abs().sum(n))
		},
		"plus_di":  func(b bars, _ int) line { return oracleADX(b)["diPlus"] },
		"minus_di": func(b bars, _ int) line { return oracleADX(b)["diMinus"] },
		"dx": func(b bars, _ int) line {
			adx := oracleADX(b)
			return adx["diPlus"].minus(adx["diMinus"]).abs().scaled(100).over(adx["diPlus"].plus(adx["diMinus"]))
		},
		"adxr": func(b bars, n int) line {
			adx := oracleADX(b)["adx"]
			return adx.plus(adx.ago(n - 1)).scaled(0.5)
		},
		"plus_dm":  func(b bars, n int) line { return oracleMovement(b.h.change(), b.l.change().scaled(-1), n) },
		"minus_dm": func(b bars, n int) line { return oracleMovement(b.l.change().scaled(-1), b.h.change(), n) },
		"aroonosc": func(b bars, _ int) line { return oracleOfArgs["aroon"](b)["oscillator"] },
	})
	for name, formula := range map[string]func(b bars) line{
		"avgprice": func(b bars) line { return b.o.plus(b.h).plus(b.l).plus(b.c).scaled(0.25) },
		"medprice": bars.hl2,
		"typprice": bars.tp,
		"wclprice": func(b bars) line { return b.hl2().plus(b.c).scaled(0.5) },
		"trange":   func(b bars) line { return b.tr().from(1) },
		"bop": func(b bars) line {
			return b.each(func(i int) float64 { return oracleIf(b.h[i] == b.l[i], 0, (b.c[i]-b.o[i])/(b.h[i]-b.l[i])) })
		},
		"ma":  func(b bars) line { return b.average(b.c, "maType", "length") },
		"apo": func(b bars) line { return b.average(b.c, "maType", "fast").minus(b.average(b.c, "maType", "slow")) },
		"ppo": func(b bars) line { // from the kernels' own averages, whose rounding shows where the slow one is near 0
			frame := NewFrame(Bars{Time: b.time, Close: b.c})
			slow := line(averageOf(b.Args, "maType", "slow").ofClose(frame))
			return line(averageOf(b.Args, "maType", "fast").ofClose(frame)).minus(slow).scaled(100).over(slow)
		},
		"sar": func(b bars) line {
			stops := oracleParabolic(b)
			return stops["long"].with(stops["short"],
				func(x, y float64) float64 { return oracleIf(math.IsNaN(x), y, x) })
		},
	} {
		oracleOfArgs[name] = func(b bars) oracleFields { return oracleFields{"": formula(b)} }
	}
	maps.Copy(oracleOfArgs, map[string]func(bars) oracleFields{
		"ultosc": oracleOfArgs["uo"],
		"macdext": func(b bars) oracleFields {
			macd := b.average(b.c, "fastMaType", "fast").minus(b.average(b.c, "slowMaType", "slow"))
			signal := b.average(macd, "signalMaType", "signal")
			return oracleFields{"macd": macd, "signal": signal, "hist": macd.minus(signal)}
		},
		"macdfix": func(b bars) oracleFields {
			macd := b.c.seed(12).ew(0.15).minus(b.c.seed(26).ew(0.075))
			signal := macd.emaFromFirstValue(b.Int("signal"))
			return oracleFields{"macd": macd, "signal": signal, "hist": macd.minus(signal)}
		},
		"stochf": func(b bars) oracleFields {
			k := oraclePlace(b.c, b.l.lowest(b.Int("k")), b.h.highest(b.Int("k")), 0)
			return oracleFields{"k": k, "d": b.average(k, "maType", "d")}
		},
		"accbands": func(b bars) oracleFields {
			n := b.Int("length")
			w := b.h.with(b.l, func(h, l float64) float64 { return oracleIf(h+l == 0, 0, 4*(h-l)/(h+l)) })
			return oracleFields{
				"upper": b.h.plus(b.h.times(w)).sma(n), "middle": b.c.sma(n), "lower": b.l.minus(b.l.times(w)).sma(n),
			}
		},
		"heikinAshi": func(b bars) oracleFields {
			closes := oracleOfArgs["avgprice"](b)[""]
			opens := append(line{(b.o[0] + b.c[0]) / 2}, closes[:len(closes)-1]...).ew(0.5)
			return oracleFields{
				"open": opens, "close": closes, "high": b.h.with(opens, math.Max), "low": b.l.with(opens, math.Min),
			}
		},
	})
	for i := range candlePatterns {
		oracleOfArgs[candlePatterns[i].typeName] = func(b bars) oracleFields {
			return oracleFields{"": b.pattern(&candlePatterns[i])}
		}
	}
}

// pattern reads the table one bar at a time, which checks the search. TA-Lib checks the table.
func (b oracleBars) pattern(p *pattern) oracleLine {
	out, penetration, first := make(oracleLine, len(b.c)), 0.0, p.reach()-3*oneIf(p.confirmable)
	if p.penetration > 0 {
		penetration = b.Float("penetration")
	}
	for k, form := range p.forms {
		all := form.conditions(penetration)
		if form.narrows {
			all = append(all, p.forms[k-1].conditions(penetration)...)
		}
		for i := first; i < len(out); i++ {
			out[i] = oracleIf(b.meets(all, i), form.value, out[i])
		}
	}
	for i, waiting := first, -9; p.confirmable && i < len(out); i++ {
		if out[i] != 0 {
			waiting = i
		} else if i <= waiting+3 &&
			(out[waiting] > 0 && b.c[i] > b.h[waiting-1] || out[waiting] < 0 && b.c[i] < b.l[waiting-1]) {
			out[i], waiting = 2*out[waiting], -9
		}
	}
	return out.from(p.reach())
}

func (b oracleBars) meets(all conditions, i int) bool {
	total := func(terms amount) (sum float64) {
		for _, t := range terms {
			sum += float64(t.factor * b.measure(t.measure, i-t.ago))
		}
		return sum
	}
	return !slices.ContainsFunc(all, func(c condition) bool {
		if c.alternatives != nil {
			return !slices.ContainsFunc(c.alternatives, func(own conditions) bool { return b.meets(own, i) })
		}
		return total(c.more) > total(c.less) == c.negated
	})
}

func (b oracleBars) measure(m measure, i int) float64 {
	if of, bars := m.summed(); bars > 0 {
		sum := oracleSum(oracleEach(bars, func(k int) float64 { return b.measure(of, i-1-k) }))
		return oracleIf(m == recentRanges, sum/5, sum)
	}
	top, bottom := max(b.o[i], b.c[i]), min(b.o[i], b.c[i])
	upper, lower := b.h[i]-top, bottom-b.l[i]
	return [...]float64{
		b.o[i], b.h[i], b.l[i], b.c[i], top - bottom, b.h[i] - b.l[i], top, bottom, upper, lower, upper + lower,
	}[m]
}
