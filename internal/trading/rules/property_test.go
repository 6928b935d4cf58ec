package rules_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/rules"
)

// formula is a random rule with its value at each bar, worked out one bar at a time from the manual's
// definitions. A condition is 1 or 0, and no value is NaN.
type formula struct {
	text   string
	values []float64
}

func (f formula) String() string { return f.text }

func (f formula) at(bar int) float64 {
	if bar < 0 {
		return math.NaN()
	}
	return f.values[bar]
}

func (f formula) window(bar, n int) (values []float64) {
	for k := range n {
		values = append(values, f.at(bar-k))
	}
	return values
}

// formulas makes random rules. Where present is set, they may read the position, and so no earlier bar of it.
type formulas struct {
	*rand.Rand
	bars    indicators.Bars
	present bool
}

func positionAt(bar int) *rules.PositionState {
	return &rules.PositionState{BarsHeld: bar % 5, Entries: bar % 4, EntryPrice: 3}
}

func (f formulas) past() formulas { return formulas{f.Rand, f.bars, false} }

func (f formulas) define(at func(bar int) float64, format string, operands ...any) formula {
	values := make([]float64, f.bars.Len())
	for bar := range values {
		values[bar] = at(bar)
		if math.IsInf(values[bar], 0) {
			values[bar] = math.NaN()
		}
	}
	return formula{fmt.Sprintf(format, operands...), values}
}

func truth(holds bool, operands ...float64) float64 {
	switch {
	case slices.ContainsFunc(operands, math.IsNaN):
		return math.NaN()
	case holds:
		return 1
	}
	return 0
}

func total(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum
}

func covariance(x, y []float64) (sum float64) {
	n := float64(len(x))
	for i := range x {
		sum += (x[i] - total(x)/n) * (y[i] - total(y)/n)
	}
	return sum / n
}

func (f formulas) earlier(x formula) formula {
	k := []int{0, 1, 2, 63, 64, 65}[f.IntN(6)]
	return f.define(func(bar int) float64 { return x.at(bar - k) }, "(%s)[%d]", x, k)
}

func (f formulas) choice(condition, a, b formula) formula {
	return f.define(func(bar int) float64 {
		if math.IsNaN(condition.at(bar)) {
			return math.NaN()
		}
		return []formula{b, a}[int(condition.at(bar))].at(bar)
	}, "iff(%s, %s, %s)", condition, a, b)
}

func (f formulas) leaf() formula {
	closes := f.bars.Close
	leaves := []formula{
		f.define(func(bar int) float64 { return closes[bar] }, "close"),
		f.define(func(int) float64 { return 3 }, "three"),
		f.define(func(bar int) float64 { return closes[bar] / f.bars.Volume[bar] }, "(close / volume)"),
		f.define(func(bar int) float64 { return float64((bar+3)%7 + 1) }, "weekday"), // the first is a Thursday
	}
	if f.present {
		leaves = append(leaves, f.define(func(bar int) float64 { return float64(bar % 5) }, "barsHeld"),
			f.define(func(bar int) float64 { return 3 / float64(min(1, bar%4)) }, "entryPrice"))
	}
	return leaves[f.IntN(len(leaves))]
}

// number keeps to values that floats hold exactly, so that no comparison turns on rounding.
func (f formulas) number(depth int) formula {
	if depth == 0 {
		return f.leaf()
	}
	if f.IntN(2) == 0 {
		return f.past().ofEarlierBars(depth - 1)
	}
	a, b := f.number(depth-1), f.number(f.IntN(depth))
	pair := func(format string, combine func(a, b float64) float64) formula {
		return f.define(func(bar int) float64 { return combine(a.at(bar), b.at(bar)) }, format, a, b)
	}
	return []formula{
		pair("(%s - %s)", func(a, b float64) float64 { return a - b }),
		pair("(%s + %s)", func(a, b float64) float64 { return a + b }),
		pair("(%s * %s)", func(a, b float64) float64 { return a * b }),
		pair("min(%s, %s)", math.Min), pair("max(abs(%s), -%s)", func(a, b float64) float64 { return max(a, -a, -b) }),
		f.choice(f.condition(0, depth-1), a, b),
	}[f.IntN(6)]
}

func (f formulas) ofEarlierBars(depth int) formula {
	a, condition, n := f.number(depth), f.condition(0, depth), 1<<f.IntN(3)
	windowed := func(name string, x formula, reduce func([]float64) float64) formula {
		return f.define(func(bar int) float64 { return reduce(x.window(bar, n)) }, "%s(%s, %d)", name, x, n)
	}
	lastTrue := func(bar int) int {
		for bar >= 0 && condition.at(bar) != 1 {
			bar--
		}
		return bar
	}
	return []formula{
		f.earlier(a), windowed("highest", a, slices.Max), windowed("lowest", a, slices.Min), windowed("sum", a, total),
		windowed("count", condition, total),
		windowed("sma", a, func(values []float64) float64 { return total(values) / float64(n) }),
		f.define(func(bar int) float64 { return a.at(lastTrue(bar)) }, "valueWhen(%s, %s)", condition, a),
		f.define(func(bar int) float64 {
			return float64(bar-lastTrue(bar)) * condition.at(lastTrue(bar))
		}, "barsSince(%s)", condition),
	}[f.IntN(8)]
}

// statistic is a function whose values are rounded.
func (f formulas) statistic(depth int) formula {
	a, b, n := f.number(depth), f.number(f.IntN(depth+1)), 1+f.IntN(9)
	deviation := func(x formula, bar int) float64 { return math.Sqrt(covariance(x.window(bar, n), x.window(bar, n))) }
	return []formula{
		f.define(func(bar int) float64 { return deviation(a, bar) }, "stddev(%s, %d)", a, n),
		f.define(func(bar int) float64 {
			return (a.at(bar) - total(a.window(bar, n))/float64(n)) / deviation(a, bar)
		}, "zscore(%s, %d)", a, n),
		f.define(func(bar int) float64 {
			return covariance(a.window(bar, n), b.window(bar, n)) / deviation(a, bar) / deviation(b, bar)
		}, "correl(%s, %s, %d)", a, b, n),
		f.define(func(bar int) float64 {
			return math.Log(a.at(bar)) + math.Sqrt(b.at(bar))
		}, "log(%s) + sqrt(%s)", a, b),
	}[f.IntN(4)]
}

func (f formulas) comparison(depth int) formula {
	if f.IntN(4) == 0 {
		a, b := f.past().number(depth), f.past().number(f.IntN(depth+1))
		return f.define(func(bar int) float64 {
			before, now := a.at(bar-1)-b.at(bar-1), a.at(bar)-b.at(bar)
			unequal := before
			for k := bar - 2; unequal == 0; k-- {
				unequal = a.at(k) - b.at(k)
			}
			return truth(unequal > 0 && now < 0, before, now)
		}, "crossunder(%s, %s)", a, b)
	}
	a, b, kind := f.number(depth), f.number(f.IntN(depth+1)), f.IntN(4)
	return f.define(func(bar int) float64 {
		x, y := a.at(bar), b.at(bar)
		return truth([]bool{x < y, x >= y, x != y, x == y}[kind], x, y)
	}, "(%s %s %s)", a, []string{"<", ">=", "!=", "=="}[kind], b)
}

func (f formulas) condition(depth, numberDepth int) formula {
	if depth == 0 {
		return f.comparison(numberDepth)
	}
	a, b := f.condition(depth-1, numberDepth), f.condition(f.IntN(depth), numberDepth)
	// One side with the deciding value settles the result, as in SQL.
	join := func(operator string, deciding float64) formula {
		return f.define(func(bar int) float64 {
			x, y := a.at(bar), b.at(bar)
			if x == deciding || y == deciding {
				return deciding
			}
			return truth(deciding == 0, x, y)
		}, "(%s %s %s)", a, operator, b)
	}
	return []formula{
		f.earlier(f.past().condition(depth-1, numberDepth)), join("and", 0), join("or", 1),
		f.define(func(bar int) float64 { return 1 - a.at(bar) }, "(not %s)", a), f.choice(f.comparison(0), a, b),
	}[f.IntN(5)]
}

// One evaluator serves every rule and market, so a column that is wrongly shared or reused shows too.
func TestColumnsAgreeWithOneBarAtATime(t *testing.T) {
	t.Parallel()
	random, e := rand.New(rand.NewPCG(1, 2)), rules.NewEvaluator()
	scope := must(rules.NewScope(rules.Declarations{Position: true, Params: map[string]float64{"three": 3}}))
	for range 120 {
		prices := make([]float64, 1+random.IntN(150))
		for i := range prices {
			prices[i] = float64(random.IntN(8))
		}
		bars := closing(prices...)
		e.Reset(rules.NewMarket("X", bars, daily, nil))
		for range 4 {
			f := formulas{random, bars, random.IntN(2) == 0}
			wanted := []formula{
				f.condition(random.IntN(3), random.IntN(3)), f.number(random.IntN(4)),
				f.past().statistic(random.IntN(3)),
			}
			bound := []*rules.Bound{e.Bind(must(scope.Condition("x", wanted[0].text)))}
			for _, number := range wanted[1:] {
				bound = append(bound, e.Bind(must(scope.Number("x", number.text))))
			}
			for i, want := range wanted {
				for bar := range prices {
					if got := bound[i].Value(bar, positionAt(bar)); !near(got, want.at(bar)) {
						t.Fatalf("%s at bar %d of %v: got %v, want %v", want.text, bar, prices, got, want.at(bar))
					}
				}
			}
			e.Release(random.IntN(4000))
		}
	}
}
