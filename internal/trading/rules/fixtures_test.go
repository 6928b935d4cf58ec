package rules_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

var (
	hourly = api.Timeframe{Seconds: api.Hour}
	daily  = api.Timeframe{Seconds: api.Day}
	weekly = api.Timeframe{Seconds: api.Week}
)

func specs(text string) (all api.OutputSpecs) {
	if err := all.UnmarshalJSON([]byte(text)); err != nil {
		panic(err)
	}
	return all
}

func on(market *rules.Market) *rules.Evaluator {
	e := rules.NewEvaluator()
	e.Reset(market)
	return e
}

// valuesOf evaluates a number at each bar.
func valuesOf(market *rules.Market, rule *rules.Rule) []float64 {
	series, values := on(market).Values(rule), make([]float64, market.Bars.Len())
	for bar := range values {
		values[bar] = series.At(bar)
	}
	return values
}

// printed writes numbers to four significant digits, and a missing one as a dash.
func printed(values []float64) string {
	return strings.Trim(strings.ReplaceAll(fmt.Sprintf("%.4g", values), "NaN", "-"), "[]")
}

func near(a, b float64) bool {
	return math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-9*max(1, math.Abs(b))
}

// randomWalk has a bar every step seconds, from a Monday.
func randomWalk(seed uint64, count int, step int64) (bars indicators.Bars) {
	random, price := rand.New(rand.NewPCG(seed, 0)), 100.0
	for i := range int64(count) {
		open := price
		price *= 1 + random.NormFloat64()/100
		bars.Append(indicators.Bar{
			Time: 2818*api.Week + 4*api.Day + i*step, Open: open, Close: price, Volume: float64(random.IntN(1000)),
			High: max(open, price) + random.Float64(), Low: min(open, price) - random.Float64(),
		})
	}
	return bars
}

// barsAt has a bar at each time, closing at 1, 2, 3…
func barsAt(times ...string) indicators.Bars {
	closes := make([]float64, len(times))
	for i := range closes {
		closes[i] = float64(i + 1)
	}
	bars := closing(closes...)
	for i, text := range times {
		bars.Time[i] = must(api.ParseMoment(text)).First()
	}
	return bars
}

// gateway holds the bars of some markets, and serves the newest of those that start before a request's end.
type gateway []*rules.Market

func (g gateway) fetch(_ context.Context, request *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error) {
	reply := new(api.ManyClosedBars)
	for _, symbol := range request.Symbols {
		series := api.SymbolBars{Problem: "no feed has it"}
		for _, m := range g {
			if m.Symbol == symbol && m.Timeframe == request.Timeframe {
				to, _ := slices.BinarySearch(m.Bars.Time, request.End.Last())
				from := max(0, to-request.Limit)
				series = api.SymbolBars{
					Symbol: symbol, Bars: m.Bars.Slice(from, to), More: from > 0,
					BarNotes: api.BarNotes{Hours: m.Calendar.Description(), AfterHours: m.AfterHours},
				}
			}
		}
		reply.Series = append(reply.Series, series)
	}
	return reply, nil
}

// assembled parses a number, and gives a copy of the market the other bars that it needs.
func (g gateway) assembled(t *testing.T, own *rules.Market, declared, text string) (*rules.Market, *rules.Rule) {
	t.Helper()
	scope := must(rules.NewScope(rules.Declarations{Indicators: specs(declared), Timeframe: own.Timeframe}))
	rule, market := must(scope.Number("x", text)), own.Slice(0, own.Bars.Len())
	needs := rules.NeedsOf(own.Timeframe, rule)
	if err := needs.Assemble(t.Context(), rules.Source{Fetch: g.fetch, MaxBars: 100_000}, market); err != nil {
		t.Fatal(err)
	}
	return market, rule
}

func exchange(name string) *calendar.Calendar {
	return must(calendar.New(api.MarketHours{Calendar: name}))
}
