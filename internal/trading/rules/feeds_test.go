package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

func TestAnotherFeedGivesItsNewestBarToHaveClosed(t *testing.T) {
	market := func(symbol, hours string, timeframe api.Timeframe, times ...string) *rules.Market {
		return rules.NewMarket(symbol, barsAt(times...), timeframe, exchange(hours))
	}
	days := []string{"2024-03-26", "2024-03-27", "2024-03-28", "2024-04-01"} // 29 March was Good Friday
	late := market("LATE", "XNYS", daily, days...)
	late.AfterHours = true
	newYork, tokyo := market("NY", "XNYS", daily, days...), market("TOKYO", "XTKS", daily, days...)
	hours := market("NY", "XNYS", hourly,
		"2024-03-27T18:30:00Z", "2024-03-27T19:30:00Z", "2024-03-27T20:00:00Z", "2024-03-28T13:30:00Z",
		"2024-04-01T19:30:00Z")
	g := gateway{
		newYork, tokyo, late, market("NY", "XNYS", weekly, "2024-03-18", "2024-03-25", "2024-04-01"),
		market("GAPS", "XNYS", daily, "2024-03-27", "2024-04-01"), market("COIN", "24/7", daily, days...),
		market("FX", "forex", weekly, "2024-03-10T21:00:00Z", "2024-03-17T21:00:00Z"),
	}
	for _, c := range []struct {
		own        *rules.Market
		spec, want string
	}{
		{newYork, `"timeframe": "1W"`, "1 1 2 2"}, // that week closed on Thursday
		{newYork, `"timeframe": "1D"`, "1 2 3 4"},
		{newYork, `"symbol": "TOKYO"`, "1 2 3 4"},
		{tokyo, `"symbol": "NY"`, "- 1 2 3"},
		{tokyo, `"symbol": "NY", "timeframe": "1W"`, "1 1 1 2"},
		{newYork, `"symbol": "COIN"`, "- 1 2 3"},
		{newYork, `"symbol": "GAPS"`, "- 1 1 2"},
		{newYork, `"symbol": "GAPS", "source": "close[1]"`, "- - - 1"},
		{newYork, `"symbol": "LATE"`, "- 1 2 3"},
		{hours, `"timeframe": "1D"`, "1 2 2 2 4"}, // the bar from 15:30 closes with the day
		{hours, `"symbol": "LATE", "timeframe": "1D"`, "1 1 1 2 3"},
		{market("FX", "forex", daily, "2024-03-20T21:00:00Z", "2024-03-21T21:00:00Z"), `"timeframe": "1W"`, "1 2"},
	} {
		got := printed(valuesOf(g.assembled(t, c.own, `{"x": {"type": "series", `+c.spec+`}}`, "x")))
		if got != c.want {
			t.Errorf("%s on %s %s: got %s, want %s", c.spec, c.own.Symbol, c.own.Timeframe, got, c.want)
		}
	}
}

// summed joins each group of that many bars into one.
func summed(bars indicators.Bars, group int) (sums indicators.Bars) {
	for from := 0; from < bars.Len(); from += group {
		part := bars.Slice(from, min(from+group, bars.Len()))
		sums.Append(indicators.Bar{
			Time: part.Time[0], Open: part.Open[0], High: slices.Max(part.High), Low: slices.Min(part.Low),
			Close: part.Close[part.Len()-1], Volume: slices.Max(part.Volume),
		})
	}
	return sums
}

// twoSymbols has hourly and 4-hour bars of X and Y, which take another course from one hour on.
func twoSymbols(hours, changedFrom int) (g gateway) {
	for i, symbol := range []string{"X", "Y"} {
		bars, other := randomWalk(uint64(i), hours, api.Hour), randomWalk(uint64(i+9), hours, api.Hour)
		bars = bars.Slice(0, changedFrom)
		for bar := changedFrom; bar < hours; bar++ {
			bars.Append(other.At(bar))
		}
		g = append(g, rules.NewMarket(symbol, bars, hourly, calendar.UTC),
			rules.NewMarket(symbol, summed(bars, 4), api.Timeframe{Seconds: 4 * api.Hour}, calendar.UTC))
	}
	return g
}

func TestADifferentFutureChangesNoEarlierValue(t *testing.T) {
	t.Parallel()
	const hours = 700
	cases := map[string]string{} // a spec of x, and a rule
	eachSeries(func(indicator indicators.Indicator, _ int, field string) {
		for _, input := range []string{
			``, `, "source": "iff(volume > 20, high, 1 / 0)[3]"`, `, "symbol": "Y"`, `, "timeframe": "4h"`,
			`, "symbol": "Y", "timeframe": "4h", "source": "low"`,
		} {
			readsBodies := indicator.Category == indicators.Pattern ||
				indicator.Type == "bop" || indicator.Type == "imi"
			switch {
			case readsBodies && strings.Contains(input, "source"): // a source stands for all four prices
				continue
			case indicator.Type == "previousHighLow":
				input += `, "timeFrame": "1D"`
			case indicator.Type == "pivots":
				input += `, "method": "camarilla"` // the one with four levels on each side
			}
			name := "x" + strings.TrimPrefix(field, ".")
			cases[fmt.Sprintf(`{%q: {"type": %q%s}}`, name, indicator.Type, input)] = name + field
		}
	})
	for _, source := range []string{
		"highest(close, 7)", "lowest(close, 7)", "sum(close, 7)", "stddev(close, 7)", "zscore(close, 7)",
		"correl(close, volume, 7)", "count(close > open, 7)", "barsSince(crossover(close, close[3]))",
		"valueWhen(crossunder(close, close[3]), low)", "iff(close > open, log(high), sqrt(low))",
		"abs(min(close, open) - max(close[1], open))", "hour + minute + weekday + day + month", "close / y",
	} {
		for _, timeframe := range []string{"", "4h"} {
			const spec = `{"x": {"type": "series", "source": %q, "timeframe": %q}, "y": {"type": "sma", "symbol": "Y"}}`
			cases[fmt.Sprintf(spec, source, timeframe)] = "x"
		}
	}
	one := twoSymbols(hours, hours)
	for _, cut := range []int{601, 639} {
		another := twoSymbols(hours, cut)
		for declared, text := range cases {
			want := valuesOf(one.assembled(t, one[0], declared, text))[:cut]
			changed := valuesOf(another.assembled(t, another[0], declared, text))[:cut]
			ended := valuesOf(another.assembled(t, another[0].Slice(0, cut), declared, text))
			if !slices.EqualFunc(changed, want, near) || !slices.EqualFunc(ended, want, near) {
				t.Errorf("%s with %s depends on the bars from %d", text, declared, cut)
			}
			if strings.Trim(printed(want), "- ") == "" {
				t.Errorf("%s with %s has no values", text, declared)
			}
		}
	}
}

func TestTheWarmUpGivesTheValuesOfTheWholeHistory(t *testing.T) {
	t.Parallel()
	const (
		hours    = 6000
		declared = `{"slow": {"type": "ema", "length": 10, "timeframe": "4h", "source": "close / y"},
			"y": {"type": "rsi", "length": 5, "symbol": "Y"}}`
	)
	g := twoSymbols(hours, hours)
	for _, text := range []string{"slow", "ema(slow - y, 5)[3]", "zscore(rsi(close, 3), 20) + count(y > 50, 9)"} {
		whole, rule := g.assembled(t, g[0], declared, text)
		recent, _ := g.assembled(t, g[0].Slice(hours-1-rules.NeedsOf(hourly, rule).WarmUp, hours), declared, text)
		if got, want := on(recent).Last(rule).Number, on(whole).Last(rule).Number; !near(got, want) || !(want > -99) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
		for _, other := range recent.Others {
			if other.Bars.Len() > 1000 {
				t.Errorf("%s: %d bars of %s were fetched", text, other.Bars.Len(), other.Symbol)
			}
		}
	}
}

func TestAFeedThatIsMissingStaleOrWithoutHoursIsReported(t *testing.T) {
	own := rules.NewMarket("X", barsAt("2024-03-26", "2024-03-27"), daily, calendar.XNYS)
	g := gateway{
		rules.NewMarket("OLD", barsAt("2020-01-02"), daily, calendar.UTC),
		rules.NewMarket("PLAIN", own.Bars, daily, calendar.UTC),
		rules.NewMarket("PLAIN", barsAt("2024-03-18"), weekly, calendar.UTC),
	}
	for spec, want := range map[string]string{
		`"symbol": "OLD"`: "bars of OLD end on 2020-01-03", `"timeframe": "1W"`: "1W bars of X has no value: no feed",
		`"symbol": "PLAIN"`: "may be a day behind", `"symbol": "PLAIN", "timeframe": "1W"`: "sees the week before",
	} {
		market, _ := g.assembled(t, own, `{"x": {"type": "series", `+spec+`}}`, "x")
		if !strings.Contains(strings.Join(market.Warnings, " "), want) {
			t.Errorf("%s: got %q", spec, market.Warnings)
		}
	}
	needs := rules.NeedsOf(daily, must(must(declare(`{"sma": {"symbol": "NOPE"}}`)).Number("x", "sma")))
	err := needs.Assemble(t.Context(), rules.Source{Fetch: g.fetch, MaxBars: 100}, own)
	if err == nil || !strings.Contains(err.Error(), "NOPE: no feed has it") {
		t.Errorf("got %v", err)
	}
}
