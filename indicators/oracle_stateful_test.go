package indicators

import (
	"math"
	"slices"
)

// The oracle's formulas that step through the bars with state.

func oracleJMA(bars oracleBars, n int) oracleLine {
	if n == 1 {
		return bars.c
	}
	q := math.Sqrt(float64(n-1) / 2)
	lambda := max(math.Log2(q)+2, 0)
	p := max(lambda-2, 0.5)
	g := lambda * q / (lambda*q + 1)
	beta := 0.45 * float64(n-1) / (0.45*float64(n-1) + 2)
	v, s, j := make(oracleLine, len(bars.c)), make(oracleLine, len(bars.c)), slices.Clone(bars.c)
	upper, lower, m, d, e := j[0], j[0], j[0], 0.0, 0.0
	for i := 1; i < len(j); i++ {
		c := bars.c[i]
		a, b := c-upper, c-lower
		v[i] = oracleIf(math.Abs(a) == math.Abs(b), 0, max(math.Abs(a), math.Abs(b)))
		s[i] = s[i-1] + (v[i]-v[max(i-10, 0)])/10
		mean := oracleMean(s[max(i-65, 0) : i+1])
		r := max(1, min(math.Pow(lambda, 1/p), oracleIf(mean == 0, 0, v[i]/mean)))
		k, alpha := math.Pow(g, math.Sqrt(math.Pow(r, p))), math.Pow(beta, math.Pow(r, p))
		upper, lower = oracleIf(a > 0, c, c-float64(k*a)), oracleIf(b < 0, c, c-float64(k*b))
		m = (1-alpha)*c + alpha*m
		d = (1-beta)*(c-m) + beta*d
		e = (m+1.5*d-j[i-1])*(1-alpha)*(1-alpha) + alpha*alpha*e
		j[i] = j[i-1] + e
	}
	return j.from(n - 1)
}

func oracleFisher(b oracleBars) oracleFields {
	n, price := b.Int("length"), b.hl2()
	low, high := price.lowest(n), price.highest(n)
	fisher, v := make(oracleLine, len(price)).from(n-1), 0.0
	for i := n; i < len(price); i++ {
		x := oracleIf(high[i] == low[i], 0, (price[i]-low[i])/(high[i]-low[i])-0.5)
		v = float64(0.66*x) + float64(0.67*v)
		v = oracleIf(v > 0.99, 0.999, oracleIf(v < -0.99, -0.999, v))
		fisher[i] = 0.5 * (math.Log((1+v)/(1-v)) + fisher[i-1])
	}
	return oracleFields{"fisher": fisher, "signal": fisher.ago(b.Int("signal"))}
}

func oracleChandelier(b oracleBars) oracleFields {
	n, w := b.Int("length"), b.atr(b.Int("atrLength")).scaled(b.Float("multiplier"))
	long := b.each(func(i int) float64 { return slices.Max(b.h[max(i-n+1, 0):i+1]) - w[i] })
	short := b.each(func(i int) float64 { return slices.Min(b.l[max(i-n+1, 0):i+1]) + w[i] })
	side := 1.0
	direction := b.each(func(i int) float64 {
		vote := oracleIf(b.c[i] > long.at(i-1), 1, 0) - oracleIf(b.c[i] < short.at(i-1), 1, 0)
		side = oracleIf(vote == 0, side, vote)
		return side
	})
	return oracleFields{"long": long, "short": short, "direction": direction}
}

// oracleOnSide keeps x where side equals want.
func oracleOnSide(x, side oracleLine, want float64) oracleLine {
	return x.with(side, func(v, s float64) float64 { return oracleIf(s == want, v, math.NaN()) })
}

func oracleSupertrend(b oracleBars) oracleFields {
	n := b.Int("length")
	bands := oracleBands(b.hl2(), b.atr(n).scaled(b.Float("multiplier")))
	upper, lower, d := bands["upper"], bands["lower"], b.each(func(int) float64 { return 1 })
	for i := 1; i < len(d); i++ {
		switch {
		case b.c[i] > upper[i-1]:
			d[i] = 1
		case b.c[i] < lower[i-1]:
			d[i] = -1
		default:
			d[i] = d[i-1]
			lower[i] = oracleIf(d[i] == 1 && lower[i] < lower[i-1], lower[i-1], lower[i])
			upper[i] = oracleIf(d[i] == -1 && upper[i] > upper[i-1], upper[i-1], upper[i])
		}
	}
	value := b.each(func(i int) float64 { return oracleIf(d[i] == 1, lower[i], upper[i]) }).from(1)
	return oracleFields{
		"value": value, "direction": d.from(n), "long": oracleOnSide(value, d, 1), "short": oracleOnSide(value, d, -1),
	}
}

func oracleParabolic(b oracleBars) oracleFields {
	h, l, af, limit := b.h, b.l, b.Float("af"), b.Float("max")
	stops, sides, reversal := make(oracleLine, len(h)), make(oracleLine, len(h)), make(oracleLine, len(h))
	factors := b.each(func(int) float64 { return af })
	long, s, e, a := true, l[0], h.at(1), af
	if fall := l[0] - l.at(1); fall > 0 && fall > h.at(1)-h[0] {
		long, s, e = false, h[0], l[1]
	}
	for i := 1; i < len(h); i++ {
		p := max(i-1, 1)
		switch {
		case long && l[i] <= s:
			long, s, e, a, reversal[i] = false, max(e, h[p], h[i]), l[i], af, 1
		case !long && h[i] >= s:
			long, s, e, a, reversal[i] = true, min(e, l[p], l[i]), h[i], af, 1
		case long && h[i] > e:
			e, a = h[i], min(a+af, limit)
		case !long && l[i] < e:
			e, a = l[i], min(a+af, limit)
		}
		stops[i], sides[i], factors[i] = s, oracleIf(long, 1, -1), a
		s += float64(a * (e - s))
		s = oracleIf(long, min(s, l[p], l[i]), max(s, h[p], h[i]))
	}
	return oracleFields{"long": oracleOnSide(stops, sides, 1), "short": oracleOnSide(stops, sides,
		-1), "af": factors, "reversal": reversal}
}
