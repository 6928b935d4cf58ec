package backtests

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// lengths are the most entries that each of a result's lists may have. fills is for each trade.
type lengths struct {
	trades, ranking, comparison, failed, windows    int
	symbols, bySymbol, open, fills, yearly, weights int
}

// lengthsOf leaves every list whole but the trades.
func lengthsOf(result *api.BacktestResult, trades int) lengths {
	most := lengths{
		trades: min(trades, len(result.Trades)), ranking: len(result.Ranking), comparison: len(result.Comparison),
		failed: len(result.Failed), symbols: len(result.Symbols), bySymbol: len(result.BySymbol),
		open: len(result.OpenPositions), fills: math.MaxInt32, yearly: len(result.Summary.Yearly),
	}
	if result.WalkForward != nil {
		most.windows = len(result.WalkForward.Windows)
	}
	if result.Rules.Rebalance != nil {
		most.weights = len(result.Rules.Rebalance.Weights)
	}
	return most
}

// Abridge keeps a result's first trades, and says so if there were more.
func Abridge(result api.BacktestResult, trades int) api.BacktestResult {
	return abridge(result, lengthsOf(&result, trades))
}

// abridge changes nothing that the result shares with its original.
func abridge(result api.BacktestResult, most lengths) api.BacktestResult {
	all := len(result.Trades)
	var cuts []string
	cut(&cuts, "trades", &result.Trades, most.trades)
	cut(&cuts, "ranking", &result.Ranking, most.ranking)
	cut(&cuts, "comparison", &result.Comparison, most.comparison)
	cut(&cuts, "failed", &result.Failed, most.failed)
	cut(&cuts, "symbols", &result.Symbols, most.symbols)
	cut(&cuts, "bySymbol", &result.BySymbol, most.bySymbol)
	cut(&cuts, "openPositions", &result.OpenPositions, most.open)
	cut(&cuts, "summary.yearly", &result.Summary.Yearly, most.yearly)
	if result.WalkForward != nil {
		result.WalkForward = new(*result.WalkForward)
		cut(&cuts, "walkForward.windows", &result.WalkForward.Windows, most.windows)
		cut(&cuts, "walkForward.summary.yearly", &result.WalkForward.Summary.Yearly, most.yearly)
	}
	if result.InSample != nil && result.HeldOut != nil {
		result.InSample, result.HeldOut = new(*result.InSample), new(*result.HeldOut)
		cut(&cuts, "inSample.yearly", &result.InSample.Yearly, most.yearly)
		cut(&cuts, "heldOut.yearly", &result.HeldOut.Yearly, most.yearly)
	}
	if result.Rules.Rebalance != nil {
		result.Rules.Rebalance = new(*result.Rules.Rebalance)
		cut(&cuts, "rules.rebalance.weights", &result.Rules.Rebalance.Weights, most.weights)
	}
	if most.fills < math.MaxInt32 && dropFills(&result, most.fills) {
		cuts = append(cuts, fmt.Sprintf("a trade with more than %d fills lists none", most.fills))
	}
	if cuts == nil {
		return result
	}
	advice := fmt.Sprintf("call run_backtest again with maxTrades %d", all)
	switch {
	case all > mostTrades:
		advice = fmt.Sprintf("raise maxTrades, up to %d, or run tickside backtest --json", mostTrades)
	case all <= keptTrades && result.Resource != "" && result.Comparison == nil:
		advice += ", or read " + result.Resource
	}
	result.Truncated = fmt.Sprintf("%s. For the rest, %s.", strings.Join(cuts, "; "), advice)
	return result
}

func cut[List ~[]Entry, Entry any](cuts *[]string, name string, list *List, most int) {
	if len(*list) > most {
		*cuts = append(*cuts, fmt.Sprintf("%s has the first %d of %d", name, most, len(*list)))
		*list = (*list)[:most]
	}
}

// dropFills leaves out the fills of each trade that has too many, and reports whether any had.
func dropFills(result *api.BacktestResult, most int) (dropped bool) {
	drop := func(trade *api.OpenTrade) {
		if len(trade.Fills) > most {
			trade.Fills, dropped = nil, true
		}
	}
	result.Trades, result.OpenPositions = slices.Clone(result.Trades), slices.Clone(result.OpenPositions)
	for i := range result.Trades {
		drop(&result.Trades[i].OpenTrade)
	}
	for i := range result.OpenPositions {
		drop(&result.OpenPositions[i])
	}
	if result.OpenPosition != nil {
		result.OpenPosition = new(*result.OpenPosition)
		drop(result.OpenPosition)
	}
	return dropped
}

// encodeForModel shortens lists, the least informative first, until the result is small enough for a model.
// The equity curve is there only if it was asked for, so it does not count.
func encodeForModel(result api.BacktestResult) ([]byte, error) {
	const few, many = 5, 100
	most := lengthsOf(&result, DefaultTrades)
	steps := []struct {
		length *int
		least  int
	}{
		{&most.fills, few}, {&most.symbols, 4 * few}, {&most.weights, 4 * few}, {&most.bySymbol, 2 * few},
		{&most.open, few}, {&most.ranking, 2 * few}, {&most.trades, few}, {&most.fills, 0}, {&most.trades, 0},
		{&most.ranking, 1}, {&most.windows, few}, {&most.failed, few}, {&most.comparison, few}, {&most.failed, 0},
		{&most.yearly, 0}, {&most.windows, 1}, {&most.open, 0}, {&most.bySymbol, 0}, {&most.weights, 0},
		{&most.symbols, 0},
	}
	// No reply that fits has more than this of the lists that grow with the symbols.
	most.bySymbol, most.open = min(most.bySymbol, many), min(most.open, many)
	equity := result.Equity
	result.Equity = nil
	for {
		reply := abridge(result, most)
		encoded, err := Encode(reply)
		for len(steps) > 0 && *steps[0].length <= steps[0].least {
			steps = steps[1:]
		}
		if err != nil || len(encoded) < api.ModelResultBytes || len(steps) == 0 {
			reply.Equity = equity
			return Encode(reply)
		}
		*steps[0].length = max(steps[0].least, min(*steps[0].length, many)*9/10)
	}
}
