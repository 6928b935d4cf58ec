package indicators

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// oracleOfLength holds the types that take a length and give one series.
var oracleOfLength = map[string]func(b oracleBars, n int) oracleLine{
	"sma": func(b oracleBars, n int) oracleLine { return b.c.sma(n) },
	"ema": func(b oracleBars, n int) oracleLine { return b.c.ema(n) },
	"rma": func(b oracleBars, n int) oracleLine { return b.c.rma(n) },
	"wma": func(b oracleBars, n int) oracleLine { return b.c.wma(n) },
	"hma": func(b oracleBars, n int) oracleLine {
		return b.c.wma(max(1, n/2)).scaled(2).minus(b.c.wma(n)).wma(int(math.Sqrt(float64(n))))
	},
	"dema": func(b oracleBars, n int) oracleLine { return b.c.ema(n).scaled(2).minus(b.c.emaChain(n, 2)) },
	"tema": func(b oracleBars, n int) oracleLine {
		return b.c.ema(n).minus(b.c.emaChain(n, 2)).scaled(3).plus(b.c.emaChain(n, 3))
	},
	"t3": func(b oracleBars, n int) oracleLine {
		e := func(stages int, weight float64) oracleLine { return b.c.emaChain(n, stages).scaled(weight) }
		return e(3, 4.913).minus(e(4, 6.069)).plus(e(5, 2.499)).minus(e(6, 0.343))
	},
	"kama": func(b oracleBars, n int) oracleLine {
		y, path := b.c.sma(n), b.c.change().abs().sum(n)
		for i := n; i < len(y); i++ {
			r := oracleIf(path[i] == 0, 1/float64(n), math.Abs(b.c[i]-b.c[i-n])/path[i])
			s := r*(2.0/3-2.0/31) + 2.0/31
			y[i] = y[i-1] + s*s*(b.c[i]-y[i-1])
		}
		return y
	},
	"alma": func(b oracleBars, n int) oracleLine {
		m := math.Floor(0.85 * float64(n-1))
		return b.c.fir(n, func(j float64) float64 { return math.Exp(-0.5 * math.Pow(6*(j-m)/float64(n), 2)) })
	},
	"linreg": func(b oracleBars, n int) oracleLine { return b.c.wma(n).scaled(3).minus(b.c.sma(n).scaled(2)) },
	"jma":    oracleJMA,
	"zlma":   func(b oracleBars, n int) oracleLine { return b.c.scaled(2).minus(b.c.ago((n - 1) / 2)).ema(n) },
	"fwma": func(b oracleBars, n int) oracleLine {
		// Binet's formula, divided by φⁿ so that it cannot overflow.
		return b.c.fir(n, func(j float64) float64 {
			return math.Pow(math.Phi, j+1-float64(n)) - math.Pow(1-math.Phi, j+1)*math.Pow(math.Phi, -float64(n))
		})
	},
	"swma":  oracleTriangle,
	"trima": oracleTriangle,
	"sinwma": func(b oracleBars, n int) oracleLine {
		return b.c.fir(n, func(j float64) float64 { return math.Sin(math.Pi * (j + 1) / float64(n+1)) })
	},
	"vwma": func(b oracleBars, n int) oracleLine { return b.c.times(b.v).sum(n).over(b.v.sum(n)) },
	"rsi":  oracleBars.rsi,
	"mfi": func(b oracleBars, n int) oracleLine {
		tp := b.tp()
		u := b.each(func(i int) float64 { return oracleIf(tp[i] > tp.at(i-1), tp[i]*b.v[i], 0) }).sum(n)
		d := b.each(func(i int) float64 { return oracleIf(tp[i] < tp.at(i-1), tp[i]*b.v[i], 0) }).sum(n)
		return u.scaled(100).over(u.plus(d)).from(n)
	},
	"willr": func(b oracleBars, n int) oracleLine {
		place := b.c.minus(b.l.lowest(n)).over(b.h.highest(n).minus(b.l.lowest(n)))
		return place.apply(func(v float64) float64 { return 100 * (v - 1) })
	},
	"cci": func(b oracleBars, n int) oracleLine {
		return b.tp().windows(n, func(w []float64) float64 {
			m := oracleMean(w)
			a := oracleMean(oracleLine(w).apply(func(v float64) float64 { return math.Abs(v - m) }))
			return oracleIf(a > 5e-16*math.Abs(m), oracleDivide(w[n-1]-m, b.Float("c")*a), math.NaN())
		})
	},
	"roc":  func(b oracleBars, n int) oracleLine { return b.c.minus(b.c.ago(n)).scaled(100).over(b.c.ago(n)) },
	"mom":  func(b oracleBars, n int) oracleLine { return b.c.minus(b.c.ago(n)) },
	"atr":  oracleBars.atr,
	"natr": func(b oracleBars, n int) oracleLine { return b.atr(n).scaled(100).over(b.c) },
	"cmf":  func(b oracleBars, n int) oracleLine { return b.mf().sum(n).over(b.v.sum(n)) },
}

// oracleFields holds a result by field name; a lone series is under "".
type oracleFields map[string]oracleLine

// oracleOfArgs holds the other types.
var oracleOfArgs = map[string]func(b oracleBars) oracleFields{
	"vwap": oracleVWAP, "fisher": oracleFisher, "adx": oracleADX, "squeeze": oracleSqueeze,
	"chandelierExit": oracleChandelier, "supertrend": oracleSupertrend, "psar": oracleParabolic,
	"obv": func(b oracleBars) oracleFields {
		return oracleFields{"": b.c.change().sign().times(b.v).total().from(1)}
	},
	"ad": func(b oracleBars) oracleFields { return oracleFields{"": b.mf().total()} },
	"adosc": func(b oracleBars) oracleFields {
		ad := b.mf().total()
		return oracleFields{"": ad.ema(b.Int("fast")).minus(ad.ema(b.Int("slow")))}
	},
	"uo": func(b oracleBars) oracleFields {
		buying := b.each(func(i int) float64 { return b.c[i] - oracleIf(i == 0, b.l[i], min(b.l[i], b.c.at(i-1))) })
		a := func(name string) oracleLine { return buying.sum(b.Int(name)).over(b.tr().sum(b.Int(name))) }
		return oracleFields{"": a("fast").scaled(4).plus(a("medium").scaled(2)).plus(a("slow")).scaled(100.0 / 7)}
	},
	"macd": func(b oracleBars) oracleFields {
		macd := b.c.ema(b.Int("fast")).minus(b.c.ema(b.Int("slow")))
		signal := macd.emaFromFirstValue(b.Int("signal"))
		return oracleFields{"macd": macd, "signal": signal, "hist": macd.minus(signal)}
	},
	"stoch": func(b oracleBars) oracleFields {
		k := oraclePlace(b.c, b.l.lowest(b.Int("k")), b.h.highest(b.Int("k")), 0).sma(b.Int("smoothK"))
		return oracleFields{"k": k, "d": k.sma(b.Int("d"))}
	},
	"stochrsi": func(b oracleBars) oracleFields {
		r, n := b.rsi(b.Int("rsiLength")), b.Int("length")
		k := oraclePlace(r, r.lowest(n), r.highest(n), 1e-9).sma(b.Int("k"))
		return oracleFields{"k": k, "d": k.sma(b.Int("d"))}
	},
	"tsi": func(b oracleBars) oracleFields {
		f := func(x oracleLine) oracleLine { return x.ema(b.Int("slow")).ema(b.Int("fast")) }
		tsi := f(b.c.change()).scaled(100).over(f(b.c.change().abs()))
		return oracleFields{"tsi": tsi, "signal": tsi.ema(b.Int("signal"))}
	},
	"trix": func(b oracleBars) oracleFields {
		e3 := b.c.emaChain(b.Int("length"), 3)
		trix := e3.over(e3.ago(1)).apply(func(v float64) float64 { return 100 * (v - 1) })
		return oracleFields{"trix": trix, "signal": trix.sma(b.Int("signal"))}
	},
	"aroon": func(b oracleBars) oracleFields {
		n := b.Int("length")
		recency := func(x oracleLine) oracleLine {
			return x.windows(n+1, func(w []float64) float64 {
				newestFirst := slices.Clone(w)
				slices.Reverse(newestFirst)
				return 100 * (1 - float64(slices.Index(newestFirst, slices.Max(w)))/float64(n))
			})
		}
		up, down := recency(b.h), recency(b.l.scaled(-1))
		return oracleFields{"up": up, "down": down, "oscillator": up.minus(down)}
	},
	"vortex": func(b oracleBars) oracleFields {
		n := b.Int("length")
		return oracleFields{
			"plus":  b.h.minus(b.l.ago(1)).abs().sum(n).over(b.tr().sum(n)),
			"minus": b.l.minus(b.h.ago(1)).abs().sum(n).over(b.tr().sum(n)),
		}
	},
	"kvo": func(b oracleBars) oracleFields {
		x := b.tp().change().sign().times(b.v)
		kvo := x.emaFromFirstValue(b.Int("fast")).minus(x.emaFromFirstValue(b.Int("slow")))
		return oracleFields{"kvo": kvo, "signal": kvo.emaFromFirstValue(b.Int("signal"))}
	},
	"bbands": func(b oracleBars) oracleFields {
		n := b.Int("length")
		return oracleBands(b.c.sma(n), b.c.deviation(n, b.Int("ddof")).scaled(b.Float("std")))
	},
	"kc": func(b oracleBars) oracleFields {
		return oracleBands(b.c.ema(b.Int("length")), b.tr().ema(b.Int("length")).scaled(b.Float("scalar")))
	},
	"donchian": func(b oracleBars) oracleFields {
		n := b.Int("length")
		return oracleFields{"upper": b.h.highest(n), "lower": b.l.lowest(n), "middle": b.mid(n)}
	},
	"ichimoku": func(b oracleBars) oracleFields {
		tenkan, kijun, s := b.mid(b.Int("tenkan")), b.mid(b.Int("kijun")), b.Int("kijun")-1
		return oracleFields{
			"tenkan": tenkan, "kijun": kijun, "spanA": tenkan.plus(kijun).scaled(0.5).ago(s),
			"spanB": b.mid(b.Int("senkou")).ago(s), "chikou": b.c.ago(-s),
		}
	},
}

// oracleCompute evaluates any series type.
func oracleCompute(in Indicator, bars Bars) oracleFields {
	b := oracleBars{bars.Time, bars.Open, bars.High, bars.Low, bars.Close, bars.Volume, in.args}
	if formula, ok := oracleOfLength[in.Type]; ok {
		return oracleFields{"": formula(b, b.Int("length"))}
	}
	return oracleOfArgs[in.Type](b)
}

func oracleTriangle(b oracleBars, n int) oracleLine {
	return b.c.fir(n, func(j float64) float64 { return min(j+1, float64(n)-j) })
}

func oraclePlace(x, low, high oracleLine, flat float64) oracleLine {
	return oracleEach(len(x), func(i int) float64 {
		return oracleIf(high[i]-low[i] <= flat, 0, 100*(x[i]-low[i])/(high[i]-low[i]))
	})
}

func oracleBands(middle, reach oracleLine) oracleFields {
	return oracleFields{"middle": middle, "upper": middle.plus(reach), "lower": middle.minus(reach)}
}

func oracleVWAP(b oracleBars) oracleFields {
	periods := make([]string, len(b.time))
	for i, seconds := range b.time {
		at := time.Unix(seconds+int64(b.Int("sessionOffset")), 0).UTC()
		switch b.Text("anchor") {
		case "D", "d":
			periods[i] = at.Format(time.DateOnly)
		case "W", "w":
			periods[i] = fmt.Sprint(at.ISOWeek())
		case "M", "m":
			periods[i] = at.Format("2006-01")
		case "Q", "q":
			periods[i] = fmt.Sprint(at.Year(), int(at.Month()-1)/3)
		default:
			periods[i] = at.Format("2006")
		}
	}
	turnover := b.tp().times(b.v)
	return oracleFields{"": b.each(func(i int) float64 {
		first := slices.Index(periods, periods[i])
		return oracleDivide(oracleSum(turnover[first:i+1]), oracleSum(b.v[first:i+1]))
	})}
}

func oracleADX(b oracleBars) oracleFields {
	n, u, d := b.Int("length"), b.h.change(), b.l.change().scaled(-1)
	atr := b.tr().from(1).seed(n).rma(n)
	di := func(x, y oracleLine) oracleLine {
		move := x.with(y, func(own, other float64) float64 { return oracleIf(own > other && own > 0, own, 0) })
		return move.from(1).rma(n).scaled(100).over(atr)
	}
	plus, minus := di(u, d), di(d, u)
	return oracleFields{
		"diPlus": plus, "diMinus": minus, "adx": plus.minus(minus).abs().scaled(100).over(plus.plus(minus)).rma(n),
	}
}

func oracleSqueeze(b oracleBars) oracleFields {
	bb, kc := b.Int("bbLength"), b.Int("kcLength")
	bands := oracleBands(b.c.sma(bb), b.c.deviation(bb, b.Int("ddof")).scaled(b.Float("bbStd")))
	channel := oracleBands(b.c.sma(kc), b.tr().sma(kc).scaled(b.Float("kcScalar")))
	within := func(inner, outer oracleFields) oracleLine {
		return b.each(func(i int) float64 {
			return oracleIf(inner["upper"][i] < outer["upper"][i] && inner["lower"][i] > outer["lower"][i], 1, 0)
		})
	}
	on, off := within(bands, channel), within(channel, bands)
	no := on.plus(off).apply(func(v float64) float64 { return oracleIf(v == 0, 1, 0) })
	return oracleFields{"value": b.c.minus(b.c.ago(12)).sma(6), "on": on, "off": off, "no": no}
}
