package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// awkwardBars are series on which naive formulas divide by zero or overflow.
func awkwardBars(seed uint64, count int) map[string][]postedBar {
	changed := func(change func(b *postedBar)) []postedBar {
		bars := randomWalk(seed, count, 3600, 50)
		for i := range bars {
			change(&bars[i])
		}
		return bars
	}
	flatAt := func(price float64) []postedBar {
		return changed(func(b *postedBar) { b.Open, b.High, b.Low, b.Close = price, price, price, price })
	}
	return map[string][]postedBar{
		"tiny": randomWalk(seed, count, 60, 1e-8), "huge": randomWalk(seed, count, 86400, 1e9), "flat": flatAt(1.1),
		"zero":      flatAt(0),
		"no volume": changed(func(b *postedBar) { b.Volume = 0 }),
		"negative": changed(func(b *postedBar) {
			b.Open, b.High, b.Low, b.Close = -b.Open, -b.Low, -b.High, -b.Close
		}),
		"overflowing": changed(func(b *postedBar) {
			b.Open, b.High, b.Low, b.Close, b.Volume = -b.Open*3e306, b.High*3e306, -b.High*3e306, b.Close*3e306, 1e308
		}),
	}
}

// withWindows sets each window of a type, keeping them in the rising order that some types demand.
func (s *server) withWindows(t *testing.T, kind string, draw func() int) object {
	t.Helper()
	spec, previous := object{"type": kind}, 0
	for _, parameter := range s.tool(t, "list_indicators",
		object{"type": kind}).ok().at("indicator.parameters").([]any) {
		if name := dig(parameter, "name").(string); dig(parameter, "kind") == "integer" {
			if !slices.Contains([]string{"medium", "slow", "kijun", "senkou", "maxLength"}, name) {
				previous = 0
			}
			previous += draw()
			if strings.HasPrefix(kind, "linearreg_") || kind == "tsf" || kind == "fibonacci" {
				previous++ // a line needs two points
			}
			spec[name] = previous
		}
	}
	return spec
}

func TestAwkwardBarsAlwaysGiveAResult(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	random := rand.New(rand.NewPCG(3, 4))
	for _, kind := range s.typesWithFewPatterns(t) {
		small := s.withWindows(t, kind, func() int { return 1 + random.IntN(12) })
		for _, spec := range []object{{"type": kind}, s.withWindows(t, kind, func() int { return 1 }), small} {
			ask := func(bars []postedBar) reply {
				return s.post(t, "/", object{"bars": bars, "indicators": object{"x": spec}})
			}
			least := 1
			if required, ok := ask(randomWalk(1, 1, 60, 50)).at("detail.deficits.0.required").(float64); ok {
				least = int(required)
			}
			for name, bars := range awkwardBars(random.Uint64(), least+80) {
				for _, count := range []int{least, len(bars)} {
					got := ask(bars[:count])
					if got.status != 200 {
						t.Fatalf("%v on %d %s bars: %d %s", spec, count, name, got.status, got.body)
					}
					checkSeriesLengths(t, fmt.Sprint(spec, " on ", name), got.at("x"), count)
				}
			}
		}
	}
}

func checkSeriesLengths(t *testing.T, what string, output any, count int) {
	t.Helper()
	switch output := output.(type) {
	case nil:
		t.Errorf("%s: no output", what)
	case object:
		for name, member := range output {
			if series, ok := member.([]any); ok && len(series) != count {
				t.Errorf("%s: %s has %d entries for %d bars", what, name, len(series), count)
			}
		}
	case []any:
		if _, isItem := dig(output, "0").(object); len(output) > 0 && !isItem && len(output) != count {
			t.Errorf("%s: %d entries for %d bars", what, len(output), count)
		}
	}
}

func TestCopiedPricesReadBackUnchanged(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	copied := []string{
		"donchian.upper.#", "donchian.lower.#", "ichimoku.chikou.#", "price", "recentRange.high",
		"recentRange.periodLow", "fvg.#.top", "fvg.#.bottom",
		"orderBlocks.#.top", "orderBlocks.#.bottom", "swingLevels.#.level", "bosChoch.#.level", "srLevels.#.level",
		"previousHighLow.#.PreviousHigh", "previousHighLow.#.PreviousLow", "sessions.#.High", "sessions.#.Low",
	}
	checked := map[string]int{}
	for seed, scale := range []float64{1, math.Pi * 1e-10, math.Pi, math.Pi * 1e7, math.Pi * 1e13} {
		bars, specs := randomWalk(uint64(seed), 600, 3600, 65), object{}
		prices := map[any]bool{nil: true, 0.0: true} // outside a session, its extremes are 0
		for i := range bars {
			for _, price := range []*float64{&bars[i].Open, &bars[i].High, &bars[i].Low, &bars[i].Close} {
				*price *= scale
				prices[*price] = true
			}
		}
		for _, path := range copied {
			specs[strings.Split(path, ".")[0]] = true
		}
		got := s.post(t, "/", object{"bars": bars, "indicators": specs}).ok().at("")
		for _, path := range copied {
			for i := range bars {
				if value := dig(got, strings.Replace(path, "#", fmt.Sprint(i), 1)); !prices[value] {
					t.Fatalf("%s at %d is %v, which no bar has", path, i, value)
				} else if value != nil {
					checked[path]++
				}
			}
		}
	}
	if len(checked) != len(copied) {
		t.Errorf("some outputs were empty: %v", checked)
	}
}
