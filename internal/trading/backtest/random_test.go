package backtest_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// written is a rule in the language, and as a function for the naive simulator.
type written[Value any] struct {
	text string
	of   func(s *naiveSymbol, bar int) Value
}

func pick[Choice any](random *rand.Rand, choices ...Choice) Choice {
	return choices[random.IntN(len(choices))]
}

func closeBefore(s *naiveSymbol, bar, bars int) float64 {
	if bar < bars {
		return math.NaN()
	}
	return s.Close[bar-bars]
}

func randomCondition(random *rand.Rand) written[bool] {
	volume, bars := 100*(1+random.IntN(4)), 1+random.IntN(4)
	return pick(random,
		written[bool]{fmt.Sprint("volume < ", volume), func(s *naiveSymbol, bar int) bool {
			return s.Volume[bar] < float64(volume)
		}},
		written[bool]{fmt.Sprint("volume > ", 1000-volume), func(s *naiveSymbol, bar int) bool {
			return s.Volume[bar] > float64(1000-volume)
		}},
		written[bool]{fmt.Sprintf("close > close[%d]", bars), func(s *naiveSymbol, bar int) bool {
			return s.Close[bar] > closeBefore(s, bar, bars)
		}})
}

func randomHeldCondition(random *rand.Rand) written[bool] {
	bars := 1 + random.IntN(8)
	return pick(random, written[bool]{}, randomCondition(random), randomCondition(random),
		written[bool]{fmt.Sprint("barsHeld >= ", bars), func(s *naiveSymbol, _ int) bool { return s.barsHeld >= bars }},
		written[bool]{"close > entryPrice + 0.2 * entries", func(s *naiveSymbol, bar int) bool {
			return s.Close[bar] > s.entryPrice+0.2*float64(s.entries)+tie
		}},
		written[bool]{"close < highestSinceEntry - 0.8", func(s *naiveSymbol, bar int) bool {
			return s.Close[bar] < s.highest-0.8-tie
		}})
}

var byVolumeRule = written[float64]{"volume", func(s *naiveSymbol, bar int) float64 { return s.Volume[bar] }}

func randomSide(random *rand.Rand, side int, rules *naiveRules) *api.SideRules {
	entry, exit, add := randomCondition(random), randomHeldCondition(random), randomHeldCondition(random)
	rules.entry[side], rules.exit[side] = entry.of, exit.of
	spec := &api.SideRules{Entry: entry.text, Exit: exit.text}
	if add.of != nil && random.IntN(2) == 0 {
		spec.Add, spec.MaxEntries, rules.add[side] = add.text, 2+random.IntN(3), add.of
	}
	if field := pick(random, nil, nil, &spec.LimitAt, &spec.StopAt); field != nil {
		offset := pick(random, -0.3, -0.05, 0.05, 0.3)
		*field = fmt.Sprintf("close + (%v)", offset)
		rules.price[side] = func(s *naiveSymbol, bar int) float64 { return s.Close[bar] + offset }
	}
	return spec
}

func randomSignals(random *rand.Rand, spec *api.Strategy, rules *naiveRules) {
	sides := random.IntN(4)
	if sides != 0 {
		spec.Long = randomSide(random, 0, rules)
	}
	if sides < 2 {
		spec.Short = randomSide(random, 1, rules)
	}
	spec.Size = pick(random, api.SizeRule{Units: 300}, api.SizeRule{PercentEquity: 30},
		api.SizeRule{PercentEquity: 100})
	if random.IntN(3) > 0 {
		spec.Stop = &api.StopRule{Trailing: random.IntN(2) == 0, BreakEvenAtR: pick(random, 0, 0.5, 1)}
		if random.IntN(3) > 0 || spec.Short != nil {
			spec.Stop.Percent = pick(random, 0.5, 1, 2)
		} else {
			spec.Stop.Level = "close[2] - 0.6"
			rules.stopLevel = func(s *naiveSymbol, bar int) float64 { return closeBefore(s, bar, 2) - 0.6 }
		}
		spec.Size = pick(random, spec.Size, api.SizeRule{RiskPct: 0.3})
		spec.Targets = pick(random, nil, []api.Target{{R: 0.5, Percent: 50}, {R: 2}},
			[]api.Target{{R: 0.3, Percent: 25}, {R: 0.6, Percent: 33}})
	}
	if spec.Targets == nil && random.IntN(2) == 0 {
		spec.Target = &api.TargetRule{Distance: api.Distance{Percent: pick(random, 0.5, 1.5)}}
	}
	spec.Positions.Max = random.IntN(4)
	if random.IntN(2) == 0 {
		spec.Positions.Priority, rules.priority = byVolumeRule.text, byVolumeRule.of
	}
	if random.IntN(5) == 0 {
		spec.Hedge = &api.Hedge{Symbol: "HEDGE", Ratio: pick(random, 0.5, 1)}
	}
}

func randomAllocation(random *rand.Rand, symbols int, spec *api.Strategy, rules *naiveRules) {
	r := &api.Rebalance{Every: api.Timeframe{Months: 1}, DriftPct: pick(random, 0, 0, 0.3)}
	spec.Rebalance = r
	if random.IntN(3) == 0 {
		for i := range symbols {
			r.Weights = append(r.Weights, api.NamedNumber{
				Name: fmt.Sprint("S", i), Value: float64(10 + random.IntN(30)),
			})
		}
		return
	}
	filter, weight := pick(random, written[bool]{}, randomCondition(random)),
		pick(random, written[float64]{}, byVolumeRule)
	r.Filter, rules.filter, r.Weight, rules.weight = filter.text, filter.of, weight.text, weight.of
	if r.Top = random.IntN(4); r.Top > 0 {
		r.Rank = "close / close[5]"
		rules.rank = func(s *naiveSymbol, bar int) float64 { return s.Close[bar] / closeBefore(s, bar, 5) }
	}
}

const randomDays = 160

// randomMarket has the days from..to-1, of which it may lack a few, and may pay dividends.
func randomMarket(random *rand.Rand, name string, from, to int, gaps bool) backtest.Market {
	all, bars := walk(random.Uint64(), randomDays), indicators.Bars{}
	var paid []api.CorporateAction
	for i := from; i < to; i++ {
		if gaps && i > from && i < to-1 && random.IntN(15) == 0 {
			continue
		}
		bars.Append(all.At(i))
		if random.IntN(50) == 0 {
			paid = append(paid, api.CorporateAction{Time: all.Time[i], Dividend: 0.25})
		}
	}
	market := backtesttest.Market(name, bars, nil)
	market.Actions = paid
	return market
}

// randomCase makes a strategy of any kind, and markets that may list late and end early.
func randomCase(seed uint64) (*api.BacktestSpec, naiveRules, backtest.Input) {
	random := rand.New(rand.NewPCG(seed, 17))
	spec := &api.BacktestSpec{Data: api.BacktestData{Symbol: "S0", Timeframe: api.Timeframe{Seconds: api.Day}}}
	spec.Cash = 100_000
	spec.Costs = api.Costs{
		CommissionPct: pick(random, 0, 0.1), CommissionPerOrder: pick(random, 0, 1.0),
		Spread: pick(random, 0, 0.04), SlippagePct: pick(random, 0, 0.02),
	}
	var rules naiveRules
	symbols := 1 + random.IntN(6)
	if random.IntN(4) == 0 {
		randomAllocation(random, symbols, &spec.Strategy, &rules)
	} else {
		randomSignals(random, &spec.Strategy, &rules)
	}
	input := backtest.Input{Markets: []backtest.Market{randomMarket(random, "S0", 0, randomDays, false)}}
	for i := 1; i < symbols; i++ {
		from, to := pick(random, 0, 0, random.IntN(60)), pick(random, randomDays, randomDays, 90+random.IntN(60))
		gaps := spec.Rebalance == nil && random.IntN(3) == 0
		input.Markets = append(input.Markets, randomMarket(random, fmt.Sprint("S", i), from, to, gaps))
	}
	if spec.Hedge != nil {
		input.Hedge = new(randomMarket(random, "HEDGE", 0, randomDays, random.IntN(2) == 0))
	}
	if seed%10 > 0 {
		input = withoutTicks(input)
	}
	return spec, rules, input
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func TestRandomStrategiesAgreeWithANaiveSimulator(t *testing.T) {
	t.Parallel()
	reasons := map[api.ExitReason]int{}
	for seed := range uint64(600) {
		spec, rules, input := randomCase(seed)
		result, err := backtest.Run(t.Context(), spec, input, nil)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if difference := runNaively(spec.Strategy, rules, input).differences(result); difference != "" {
			t.Fatalf("seed %d, %d symbols, %s: %s", seed, len(input.Markets), asJSON(spec), difference)
		}
		var total float64
		for _, trade := range result.Trades {
			reasons[trade.ExitReason]++
			total += trade.Pnl
		}
		for _, open := range result.OpenPositions {
			total += open.Pnl
		}
		if result.OpenPosition != nil {
			total += result.OpenPosition.Pnl
		}
		if math.Abs(total-result.Summary.NetPnl) > 1e-4 {
			t.Fatalf("seed %d: the trades add up to %v, and the profit is %v", seed, total, result.Summary.NetPnl)
		}
	}
	for _, reason := range []api.ExitReason{"signal", "stopLoss", "takeProfit", "rebalance", "endOfData"} {
		if reasons[reason] < 50 {
			t.Errorf("only %d trades ended by %s", reasons[reason], reason)
		}
	}
}

// withFuture replaces the bars from a time on.
func withFuture(market *backtest.Market, from int64, seed uint64) {
	other, bars := walk(seed, randomDays), indicators.Bars{}
	for i, at := range market.Bars.Time {
		bar := market.Bars.At(i)
		if at >= from {
			bar = other.At(i)
			bar.Time = at
		}
		bars.Append(bar)
	}
	market.Market = backtesttest.Market(market.Symbol, bars, market.Calendar).Market
	market.Actions = slices.DeleteFunc(slices.Clone(market.Actions), func(a api.CorporateAction) bool {
		return a.Time >= from
	})
}

// The markets lie in three zones and two currencies. Each one's future starts with its first bar after Tokyo's close.
func TestADifferentFutureChangesNoEarlierTrade(t *testing.T) {
	t.Parallel()
	zones, compared := []*calendar.Calendar{calendar.XTKS, calendar.XLON, calendar.XNYS}, 0
	for seed := range uint64(300) {
		spec, _, input := randomCase(seed)
		spec.Currency = "USD"
		rate := backtesttest.Market("USDJPY", walk(seed, randomDays), calendar.XTKS)
		markets := []*backtest.Market{&rate}
		for i := range input.Markets {
			markets = append(markets, &input.Markets[i])
		}
		if input.Hedge != nil {
			markets = append(markets, input.Hedge)
		}
		for i, market := range markets[1:] {
			if market.Calendar = zones[i%3]; input.Hedge != nil {
				market.Calendar = calendar.XTKS
			}
			if i%2 == 0 {
				market.Instrument.Currency = "JPY"
			}
		}
		cut := dayOf(int64(30 + seed%17*7)) // a Wednesday
		known := func() string {
			input.Rates = map[string]backtest.Rate{"JPY": {Market: rate.Market, Inverse: true}}
			result, err := backtest.Run(t.Context(), spec, input, nil)
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			trades := slices.DeleteFunc(result.Trades, func(trade api.BacktestTrade) bool {
				exit := trade.ExitTime.Unix()
				return exit > cut || exit == cut && trade.Symbol != "S0"
			})
			compared += len(trades)
			return asJSON(trades) + fmt.Sprint(result.Equity[:(cut-firstDay)/api.Day])
		}
		before := known()
		for i, market := range markets {
			from := cut
			if market.Calendar == calendar.XTKS {
				from += api.Day
			}
			withFuture(market, from, seed+uint64(1000+i))
		}
		if after := known(); after != before {
			t.Fatalf("seed %d, %s:\n got %s\nwant %s", seed, asJSON(spec), after, before)
		}
	}
	if compared < 5000 {
		t.Errorf("only %d trades were compared", compared)
	}
}
