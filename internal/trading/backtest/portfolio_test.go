package backtest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// several reads the bars of symbols A, B and so on, as daily does. A row of - is a day with no bar.
func several(symbols ...string) (input backtest.Input) {
	for i, text := range symbols {
		rows := strings.Split(text, ",")
		all, bars := daily(strings.Split(strings.ReplaceAll(text, "-", "0 0"), ",")...).Markets[0].Bars,
			daily().Markets[0].Bars
		for day, row := range rows {
			if strings.TrimSpace(row) != "-" {
				bars.Append(all.At(day))
			}
		}
		input.Markets = append(input.Markets, backtesttest.Market(string(rune('A'+i)), bars, nil))
	}
	return input
}

// tale is story for several symbols.
func tale(result *backtest.Result) string {
	var told []string
	for _, trade := range result.Trades {
		told = append(told, trade.Symbol+" "+story(&backtest.Result{
			BacktestReport: api.BacktestReport{Trades: []api.BacktestTrade{trade}},
		}))
	}
	for _, open := range result.OpenPositions {
		told = append(told, open.Symbol+" "+story(&backtest.Result{
			BacktestReport: api.BacktestReport{OpenPosition: &open},
		}))
	}
	return strings.Join(told, "; ")
}

func TestWorkedEntriesAndExits(t *testing.T) {
	const (
		enter    = ten + `"long": {"entry": "volume == 1"`
		scaleOut = `"size": {"units": 100}, "long": {"entry": "volume == 1"}, "stop": {"percent": 4, "breakEvenAtR": 1},
			"targets": [{"r": 1, "percent": 50}, {"r": 3}], "costs": {"commissionPerOrder": 1}`
	)
	for name, test := range map[string]struct{ spec, bars, want string }{
		"a time exit": {enter + `, "exit": "barsHeld >= days"}, "params": {"days": 2}`,
			"100 1, 101 0, 102 0, 103 0, 104 0", "long 10 1@101 3@103 signal 20"},
		"adds stop at maxEntries": {enter + `, "add": "close > entryPrice", "maxEntries": 2}`,
			"100 1, 100 101 100 101 0, 102 0, 104 0, 106 0", "long 20 1@101 open 100"},
		"a limit is good for one bar": {enter + `, "limitAt": "close - 2"}`, "100 1, 100 101 99 100 0, 90 0", ""},
		"a limit fills at its price, or a better open": {enter + `, "limitAt": "close - 2", "exit": "volume == 3"}`,
			"100 1, 100 101 97 99 3, 99 1, 95 0", "long 10 1@98 2@99 signal 10; long 10 3@95 open 0"},
		"the high may have come before a limit's fill": {enter + `, "limitAt": "98"}, "target": {"pips": 200}`,
			"100 1, 100 105 97 99 0", "long 10 1@98 open 10"},
		"the low may have come after a stop order's fill": {enter + `, "stopAt": "102"}, "stop": {"pips": 300}`,
			"100 1, 100 105 98 104 0", "long 10 1@102 1@99 stopLoss -30"},
		"half at 1R, and the rest at break-even": {scaleOut, "100 1, 100 105 100 104 0, 103 103 95 96 0",
			"long 100 1@100 2@102 stopLoss 197"},
		"both targets": {
			scaleOut, "100 1, 100 105 100 104 0, 105 113 105 110 0", "long 100 1@100 2@108 takeProfit 797",
		},
		"a target in R is measured from the fill": {enter + `}, "stop": {"level": "low - 1"}, "target": {"r": 2}`,
			"100 1, 101 110 101 110 0", "long 10 1@101 1@105 takeProfit 40"},
		"a level trails": {enter + `}, "stop": {"level": "highestSinceEntry - 5", "trailing": true}`,
			"100 1, 100 110 100 108 0, 107 107 100 100 0", "long 10 1@100 2@105 stopLoss 50"},
		"a fractional step": {`"long": {"entry": "true"}, "cash": 100, "instrument": {"step": 0.001}`, "300 0, 300 0",
			"long 0.333 1@300 open 0"},
		"a target's quantity": {enter + `}, "targets": [{"price": 103, "quantity": 4}]`, "100 1, 100 104 100 101 0",
			"long 10 1@100 open 18"},
	} {
		if got := story(run(t, test.spec, daily(strings.Split(test.bars, ",")...))); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestWorkedPortfolios(t *testing.T) {
	const (
		rules  = `"cash": 1000, "long": {"entry": "volume == 1", "exit": "volume == 3"}, `
		oneOf  = rules + ten + `"positions": {"max": 1`
		weekly = `"cash": 1000, "rebalance": {"every": "1W", `
	)
	week := func(row string) string { return strings.Repeat(row+",", 7) }
	for name, test := range map[string]struct {
		spec    string
		symbols []string
		want    string
	}{
		"the first listed takes the slot": {oneOf + `}`, []string{"10 1, 10 0", "20 1, 20 0"}, "A long 10 1@10 open 0"},
		"unless another has priority": {oneOf + `, "priority": "close"}`, []string{"10 1, 10 0", "20 1, 20 0"},
			"B long 10 1@20 open 0"},
		"an exit frees its slot at the same open": {oneOf + `}`, []string{"10 0, 10 1, 10 0", "20 1, 20 3, 21 0"},
			"B long 10 1@20 2@21 signal 10; A long 10 2@10 open 0"},
		"a size is cut to what is free": {rules + `"size": {"percentEquity": 60}`, []string{"10 1, 10 0", "20 1, 20 0"},
			"A long 60 1@10 open 0; B long 20 1@20 open 0"},
		"one lists late, and one ends early": {oneOf + `}`, []string{
			"10 1, 10 0, 12 0", "-, -, 20 1," + week("20 0") + "20 0, 21 0",
		},
			"A long 10 1@10 2@12 endOfData 20; B long 10 3@20 open 10"},
		"one that only lacks the last bars keeps its position and its slot": {oneOf + `}`,
			[]string{"10 1, 10 0, 12 0", "20 0, 20 0, 20 1, 20 0, 21 0"}, "A long 10 1@10 open 20"},
		"as it does if they come back": {oneOf + `}`,
			[]string{"10 1, 10 0, 12 0, -, -, 12 0", "20 0, 20 0, 20 1, 20 0, 21 0, 21 0"}, "A long 10 1@10 open 20"},
		"a signal waits for the symbol's next bar": {rules + ten, []string{"10 0, 10 0, 10 0", "20 1, -, 22 0"},
			"B long 10 2@22 open 0"},
		// At the second week's open the equity is 1,600, so the targets are 48 and 32.
		"60/40": {weekly + `"weights": {"A": 60, "B": 40}}`,
			[]string{week("10 0") + week("10 0") + "20 0", week("20 0") + week("20 0") + "20 0"},
			"A long 60 7@10 open 600; B long 32 7@20 open 0"},
		"within the drift": {weekly + `"weights": {"A": 60, "B": 40}, "driftPct": 15}`,
			[]string{week("10 0") + week("10 0") + "20 0", week("20 0") + week("20 0") + "20 0"},
			"A long 60 7@10 open 600; B long 20 7@20 open 0"},
		"an empty place stays in cash": {weekly + `"filter": "volume > 0", "rank": "volume", "top": 2}`,
			[]string{week("10 1") + week("10 0") + "10 0", week("20 0") + week("20 1") + "20 0"},
			"A long 50 7@10 14@10 rebalance 0; B long 25 14@20 open 0"},
		"a negative weight is held short": {weekly + `"weights": {"A": 50, "B": -50}}`,
			[]string{week("10 0") + "10 0, 11 0", week("20 0") + "20 0, 19 0"},
			"A long 50 7@10 open 50; B short 25 7@20 open 25"},
	} {
		if got := tale(run(t, test.spec, several(test.symbols...))); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAPairIsOneTrade(t *testing.T) {
	input := several("100 1, 100 0, 97 3, 110 0", "50 0, 50 0, 50 0, 52 0")
	input.Markets, input.Hedge = input.Markets[:1], &input.Markets[1]
	trade := run(t, byVolume+ten+`"hedge": {"symbol": "B", "ratio": 0.5}`, input).Trades[0]
	want := api.HedgeLeg{Symbol: "B", Side: api.Short, Quantity: 10, EntryPrice: 50, ExitPrice: 52, Pnl: -20}
	if *trade.Hedge != want || trade.Pnl != 80 || trade.MAE != -30 || trade.MFE != 80 {
		t.Errorf("got %s", asJSON(trade))
	}
}

func TestTradeStatisticsAndTheBenchmark(t *testing.T) {
	input := daily("100 1", "100 106 97 104 0", "104 109 103 108 3", "107 150 50 120 0")
	input.Benchmark = &several("50 0, 40 0, -, 55 0").Markets[0]
	result := run(t, byVolume+ten+`"stop": {"percent": 5}, "benchmark": "A"`, input)
	trade, s := result.Trades[0], result.Summary
	if *trade.RMultiple != 1.4 || trade.MAE != -30 || trade.MFE != 90 || *s.AverageR != 1.4 {
		t.Errorf("got %s", asJSON(trade))
	}
	if s.Benchmark.ReturnPct != 10 || s.Benchmark.MaxDrawdownPct != 20 || *s.BuyAndHoldPct != 20 ||
		asJSON(s.Yearly) != `[{"year":2024,"returnPct":0.07,"benchmarkPct":10}]` {
		t.Errorf("got %s", asJSON(s))
	}
	// Half gains 20%, and half waits in cash and then loses 10%.
	basket := run(t, byVolume, several("10 0, 11 0, 12 0", "-, 20 0, 18 0")).Summary
	if *basket.BuyAndHoldPct != 5 || basket.Benchmark.ReturnPct != 5 {
		t.Errorf("got %s", asJSON(basket))
	}
}

func TestMarketsTradeInTheOrderInWhichTheyOpen(t *testing.T) {
	// On day 2, New York's exit comes after Tokyo's open, so Tokyo finds no slot. The other way round, there is one.
	const spec = ten + `"long": {"entry": "volume == 1", "exit": "volume == 3"}, "positions": {"max": 1}`
	for _, test := range []struct {
		first, second *calendar.Calendar
		entered       int
	}{{calendar.XNYS, calendar.XTKS, 0}, {calendar.XTKS, calendar.XNYS, 1}} {
		input := several("10 1, 10 3, 10 0", "20 0, 20 1, 20 0")
		input.Markets[0].Calendar, input.Markets[1].Calendar = test.first, test.second
		if result := run(t, spec, input); len(result.OpenPositions) != test.entered || len(result.Equity) != 3 {
			t.Errorf("%s, then %s: got %s", test.first, test.second, tale(result))
		}
	}
}

func TestAPurchaseWaitsForASaleInALaterZone(t *testing.T) {
	week := func(row string) string { return strings.Repeat(row+",", 5) + "-,-," }
	input := several(week("10 2")+week("10 0")+"10 0, 10 0", week("20 1")+week("20 1")+"20 0, 25 0")
	input.Markets[0].Calendar, input.Markets[1].Calendar = calendar.XNYS, calendar.XTKS
	result := run(t, `"cash": 1000, "rebalance": {"every": "1W", "rank": "volume", "top": 1}`, input)
	if got := tale(result); got != "A long 100 7@10 14@10 rebalance 0; B long 40 15@25 open 0" {
		t.Errorf("got %s", got)
	}
}

func TestPricesAreConvertedAtTheRateOfTheTime(t *testing.T) {
	const spec = `"long": {"entry": "volume == 1", "exit": "volume == 3"}, "cash": 1000, "currency": "USD", `
	input := daily("100 1", "100 3", "110 0")
	input.Markets[0].Instrument.Currency = "EUR"
	if _, err := try(spec, input); err == nil || !strings.Contains(err.Error(), "add a bar file named EURUSD.csv") {
		t.Errorf("with no rate, got %v", err)
	}
	input.Rates = map[string]backtest.Rate{"EUR": {Market: several("-, -, 1 0").Markets[0].Market}}
	if _, err := try(spec, input); err == nil || !strings.Contains(err.Error(), "has no rate to USD for 2024-01-09") {
		t.Errorf("with a late rate, got %v", err)
	}
	// 8 shares cost 1,000 at 1.25, and fetch 1,320 at 1.5. On margin, only the gain of 80 is converted.
	input.Rates["EUR"] = backtest.Rate{Market: several("1 0, 1.25 2 1 2 0, 1.5 9 1 9 0").Markets[0].Market}
	for terms, want := range map[string]string{"": "320", `"instrument": {"leverage": 2}`: "120"} {
		if got := story(run(t, spec+terms, input)); got != "long 8 1@100 2@110 signal "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTradesTodayCountsEachDay(t *testing.T) {
	bars := daily(strings.Split(strings.Repeat("10 0,", 11)+"10 0", ",")...).Markets[0].Bars
	for i := range bars.Time {
		bars.Time[i] = firstDay + int64(i)*4*api.Hour
	}
	input := stock(bars)
	input.Markets[0].Timeframe = api.Timeframe{Seconds: 4 * api.Hour}
	if got := run(t, ten+`"long": {"entry": "tradesToday < 1", "exit": "true"}`, input).Trades; len(got) != 2 {
		t.Errorf("got %s", asJSON(got))
	}
}

func TestAnyNumberCanBeSwept(t *testing.T) {
	const spec = `"params": {"level": %v}, "long": {"entry": "rsi(close, 2) < level"}, "size": {"percentEquity": 30},
		"stop": {"atr": 2, "atrLength": %v}, "targets": [{"r": %v}], "positions": {"max": %v}, `
	input := backtest.Input{}
	for i := range 3 {
		input.Markets = append(input.Markets, backtesttest.Market(fmt.Sprint("S", i), walk(uint64(i), 200), nil))
	}
	swept := run(t, fmt.Sprintf(spec, 1, 1, 1, 1)+`"holdoutPct": 0, "leaders": 16, "sweep": {"params.level": [10, 30],
		"stop.atrLength": [3, 9], "targets[0].r": [0.5, 2], "positions.max": [1, 2]}`, input)
	distinct := map[float64]bool{}
	for _, leader := range swept.Ranking {
		p := leader.Params
		plain := run(t, fmt.Sprintf(spec, p["params.level"], p["stop.atrLength"], p["targets[0].r"],
			p["positions.max"]), input)
		if distinct[leader.InSample.NetPnl] = true; asJSON(plain.Summary.Performance) != asJSON(leader.InSample) {
			t.Errorf("%v: got %s, want %s", p, asJSON(leader.InSample), asJSON(plain.Summary.Performance))
		}
	}
	if len(distinct) != 16 {
		t.Errorf("only %d of 16 combinations differ", len(distinct))
	}
}

func TestRefusalsOfStrategies(t *testing.T) {
	const long, monthly = `"long": {"entry": "true"}, `, `"rebalance": {"every": "1M"`
	for spec, want := range map[string]string{
		`"long": {"entry": "true", "add": "true"}`:                  "long.add needs long.maxEntries",
		`"long": {"entry": "true", "limitAt": "1", "stopAt": "2"}`:  "limitAt or stopAt, not both",
		long + `"targets": [{"r": 1}]`:                              "so it needs a stop",
		long + `"targets": [{"price": 1}, {"price": 2}]`:            "only the last target",
		long + `"stop": {"level": "low", "percent": 1}`:             "stop takes exactly one",
		long + `"params": {"a": 1}, "sweep": {"params.a": [1, 2]}`:  "no rule reads that param",
		long + `"sweep": {"positions.max": [1.5]}`:                  "whole numbers",
		long + monthly + `}`:                                        "long does not apply with rebalance",
		monthly + `, "rank": "close"}`:                              "rank and top together",
		monthly + `, "weights": {"ABC": 1}, "filter": "true"}`:      "rebalance.filter chooses the weights",
		monthly + `, "filter": "barsHeld > 1"}`:                     "barsHeld",
		`"rebalance": {"every": "1h"}`:                              "shorter than the bars",
		`"rebalance": {"every": "1M", "weights": {"A": 1, "A": 2}}`: "given twice",
	} {
		if _, err := try(spec, stock(walk(1, 100))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}
