package backtest_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// everySeries has a config for each column that a rule may name, which trades on its turns.
func everySeries() (specs []string) {
	for _, name := range indicators.Types() {
		definition, _ := indicators.Lookup(name)
		var columns []string
		switch definition.Shape {
		case indicators.Series:
			columns = []string{"x"}
		case indicators.Group, indicators.Rows:
			for _, field := range definition.Fields {
				if !field.LooksAhead {
					columns = append(columns, "x."+strings.TrimSuffix(field.Name, "%"))
				}
			}
		}
		for _, column := range columns {
			specs = append(specs,
				fmt.Sprintf(
					`"indicators": {"x": {"type": %q}}, `+
						`"long": {"entry": "%s >= highest(%[2]s, 3)[1]", "exit": "close < open"},
				"short": {"entry": "crossunder(%[2]s, %[2]s[2])"}, `, name, column))
		}
	}
	return specs
}

func TestLaterBarsNeverChangeEarlierDecisions(t *testing.T) {
	t.Parallel()
	random, trades := rand.New(rand.NewPCG(5, 5)), 0
	money := []string{
		ten, `"stop": {"atr": 2, "trailing": true}, "size": {"riskPct": 0.5}`,
		`"stop": {"percent": 1}, "target": {"atr": 1}, "costs": {"commissionPct": 0.1, "spread": 0.02, ` +
			`"slippagePct": 0.01}`,
	}
	for _, rules := range everySeries() {
		for _, rest := range money {
			bars, other, cut := walk(random.Uint64(), 300), walk(random.Uint64(), 330), 120+random.IntN(150)
			changed := indicators.MakeBars(other.Len())
			for i := range other.Len() {
				if i < cut {
					changed.Append(bars.At(i))
				} else {
					changed.Append(other.At(i))
				}
			}
			// known is all that happened before the cut.
			known := func(result *backtest.Result) string {
				open := slices.IndexFunc(result.Trades, func(trade api.BacktestTrade) bool {
					return trade.ExitTime.Unix() >= bars.Time[cut]
				})
				if open < 0 {
					open = len(result.Trades)
				}
				trades += open
				trades, _ := json.Marshal(result.Trades[:open])
				return fmt.Sprint(string(trades), result.Equity[:cut])
			}
			want := known(run(t, rules+rest, withoutTicks(stock(bars.Slice(0, cut)))))
			for _, longer := range []indicators.Bars{bars, changed} {
				if got := known(run(t, rules+rest, withoutTicks(stock(longer)))); got != want {
					t.Fatalf("%s%s, cut at %d:\n got %s\nwant %s", rules, rest, cut, got, want)
				}
			}
		}
	}
	if trades < 10_000 {
		t.Errorf("only %d trades were compared", trades)
	}
}

// exactCross trades a cross of two averages bar by bar in whole numbers, so that ties are exact.
// Prices are in cents, and stop and target in whole percent, or 0.
func exactCross(cents [][4]int, fast, slow, stop, target int) (trades []string, ties int) {
	gap := func(bar int) int {
		sum := func(n int) (total int) {
			for _, prices := range cents[bar-n+1 : bar+1] {
				total += prices[3]
			}
			return total
		}
		return sum(fast)*slow - sum(slow)*fast
	}
	var held, wanted, stopAt, targetAt int // levels are in hundredths of a cent, times the side's sign
	note := func(bar, price int) { trades = append(trades, fmt.Sprint(bar, float64(price)/1e4)) }
	lastUnequal := gap(slow - 1)
	for bar := slow; bar < len(cents); bar++ {
		open, high, low := 100*cents[bar][0], 100*cents[bar][1], 100*cents[bar][2]
		if wanted != 0 && wanted != held {
			if held != 0 {
				note(bar, open)
			}
			note(bar, open)
			held, stopAt, targetAt = wanted, cents[bar-1][3]*(100*wanted-stop), cents[bar-1][3]*(100*wanted+target)
		}
		switch {
		case held == 0 || stop == 0:
		case held*open >= targetAt:
			note(bar, open)
			held = 0
		case min(held*low, held*high) <= stopAt:
			note(bar, held*min(held*open, stopAt))
			held = 0
		case max(held*low, held*high) >= targetAt:
			note(bar, held*max(held*open, targetAt))
			held = 0
		}
		wanted = 0
		now := gap(bar)
		if now == 0 {
			ties++
			continue
		}
		if lastUnequal*now < 0 {
			wanted = max(-1, min(1, now))
		}
		lastUnequal = now
	}
	return trades, ties
}

func TestCrossesAndLevelsAgreeWithExactArithmetic(t *testing.T) {
	t.Parallel()
	random, ties := rand.New(rand.NewPCG(7, 7)), 0
	for range 300 {
		var bars indicators.Bars
		cents, last := make([][4]int, 500), []int{200, 1100, 6_000_001}[random.IntN(3)]
		for i := range cents {
			open := last + random.IntN(3) - 1
			last = open + random.IntN(5) - 2
			cents[i] = [4]int{open, max(open, last) + random.IntN(3), min(open, last) - random.IntN(3), last}
			price := func(k int) float64 { return float64(cents[i][k]) / 100 }
			bars.Append(indicators.Bar{
				Time: firstDay + int64(i)*api.Day, Open: price(0), High: price(1), Low: price(2), Close: price(3),
			})
		}
		fast, stop := 1+random.IntN(10), random.IntN(3)
		slow, target := fast+1+random.IntN(20), 1+random.IntN(2)
		spec := longCross + shortCross +
			fmt.Sprintf(
				`"size": {"units": 1}, "indicators": {"fast": {"type": "sma", "length": %d}, `+
					`"slow": {"type": "sma", "length": %d}}, `, fast, slow)
		if stop > 0 {
			spec += fmt.Sprintf(`"stop": {"percent": %d}, "target": {"percent": %d}`, stop, target)
		}
		var got []string
		for _, f := range fillsOf(run(t, spec, withoutTicks(stock(bars)))) {
			got = append(got, fmt.Sprint(f.bar, f.price))
		}
		want, tied := exactCross(cents, fast, slow, stop, target)
		ties += tied
		if !slices.Equal(got, want) {
			t.Fatalf("%s:\n got %q\nwant %q", spec, got, want)
		}
	}
	if ties < 1000 {
		t.Errorf("only %d ties were met", ties)
	}
}

type barFill struct {
	bar   int64
	price float64
}

func fillsOf(result *backtest.Result) (fills []barFill) {
	for _, trade := range result.Trades {
		fills = append(fills, barFill{barAt(trade.EntryTime), trade.EntryPrice},
			barFill{barAt(trade.ExitTime), trade.ExitPrice})
	}
	if open := result.OpenPosition; open != nil {
		fills = append(fills, barFill{barAt(open.EntryTime), open.EntryPrice})
	}
	return fills
}
