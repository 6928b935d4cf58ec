package backtests

import (
	"fmt"
	"strings"

	"github.com/tickside/tickside/api"
)

// lengths are the most entries that each of a result's lists may have.
type lengths struct{ trades, ranking, comparison, failed int }

// Abridge keeps a result's first trades, and says so if there were more.
func Abridge(result api.BacktestResult, trades int) api.BacktestResult {
	return abridge(result, lengths{trades, len(result.Ranking), len(result.Comparison), len(result.Failed)})
}

func abridge(result api.BacktestResult, most lengths) api.BacktestResult {
	all := len(result.Trades)
	var cuts []string
	cut(&cuts, "trades", &result.Trades, most.trades)
	cut(&cuts, "ranking", &result.Ranking, most.ranking)
	cut(&cuts, "comparison", &result.Comparison, most.comparison)
	cut(&cuts, "failed", &result.Failed, most.failed)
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

func cut[Entry any](cuts *[]string, name string, list *[]Entry, most int) {
	if len(*list) > most {
		*cuts = append(*cuts, fmt.Sprintf("%s has the first %d of %d", name, most, len(*list)))
		*list = (*list)[:most]
	}
}

// encodeForModel shortens lists, the least informative first, until the result is small enough for a model.
func encodeForModel(result api.BacktestResult) ([]byte, error) {
	const fewEntries = 5
	most := lengths{
		min(DefaultTrades, len(result.Trades)), len(result.Ranking), len(result.Comparison), len(result.Failed),
	}
	steps := []struct {
		length *int
		least  int
	}{
		{&most.ranking, 2 * fewEntries}, {&most.trades, 0}, {&most.ranking, 1},
		{&most.failed, fewEntries}, {&most.comparison, fewEntries}, {&most.failed, 0},
	}
	for {
		encoded, err := Encode(abridge(result, most))
		for len(steps) > 0 && *steps[0].length <= steps[0].least {
			steps = steps[1:]
		}
		if err != nil || len(encoded) < api.ModelResultBytes || len(steps) == 0 {
			return encoded, err
		}
		*steps[0].length = max(steps[0].least, *steps[0].length*9/10)
	}
}
