package backtest

import (
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// SymbolsOf lists the symbols that a spec trades, in the order of Input.Markets. expand gives the symbols of a list,
// and those of its sources that cannot be read.
func SymbolsOf(
	spec *api.BacktestSpec, expand func(list string) ([]string, []api.SymbolProblem, error),
) ([]string, error) {
	if spec.Data.Symbol != "" && spec.Rebalance == nil {
		return []string{spec.Data.Symbol}, nil
	}
	symbols, lists := api.SplitLists(spec.Symbols(), spec.Data.PortID)
	for _, list := range lists {
		listed, unlisted, err := expand(list)
		if err != nil {
			return nil, err
		}
		if len(unlisted) > 0 {
			return nil, api.Errorf(api.FeedUnavailable, "the list %s is not complete, as %s cannot be read; "+
				"enum_symbols says why. Correct it, or name the symbols", list, unlisted[0].Symbol).At("data.symbols")
		}
		// Made-up prices have no place among real ones.
		if own := slices.DeleteFunc(slices.Clone(listed), api.IsDemo); list == api.EverySymbol && len(own) > 0 {
			listed = own
		}
		symbols = append(symbols, listed...)
	}
	symbols = api.DistinctSymbols(symbols)
	switch {
	case len(symbols) == 0:
		return nil, api.Errorf(api.InvalidArgument, "there are no symbols in that list").At("data")
	case len(symbols) > api.MaxBacktestSymbols:
		return nil, api.Errorf(api.TooLarge, "there are %d symbols, above the limit of %d; name some in data.symbols",
			len(symbols), api.MaxBacktestSymbols).At("data.symbols")
	case spec.Rebalance != nil && len(spec.Rebalance.Weights) > 0:
		return weighted(spec.Rebalance.Weights.Names(), symbols)
	}
	return symbols, nil
}

// weighted checks that each symbol with a fixed weight is listed.
func weighted(names, listed []string) ([]string, error) {
	isListed := map[string]bool{}
	for _, symbol := range listed {
		isListed[strings.ToUpper(symbol)] = true
	}
	for _, name := range names {
		if !isListed[strings.ToUpper(name)] {
			return nil, api.Errorf(api.InvalidArgument, "rebalance.weights has %s, which is not among data's symbols",
				api.Excerpt(name)).At("rebalance.weights")
		}
	}
	return names, nil
}
