package client

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
)

// ListSymbols reads every page of a list of api.SplitLists. unlisted are the feeds that could not list their symbols.
func (c *Client) ListSymbols(
	ctx context.Context, list string,
) (symbols []string, unlisted []api.SymbolProblem, err error) {
	request := new(api.SymbolsRequest)
	if list != api.EverySymbol { // another engine's gateway may know nothing of portfolios
		request.PortID = list
	}
	for {
		page, err := Call(ctx, c, api.EnumSymbols, request)
		if err != nil {
			return nil, nil, err
		}
		for _, problem := range page.Problems {
			// A listed symbol's problem shows when its bars are fetched.
			isListed := problem.Reason == api.TooManyToCheck || slices.Contains(page.Symbols, problem.Symbol)
			if !isListed && !slices.Contains(unlisted, problem) {
				unlisted = append(unlisted, problem)
			}
		}
		symbols = append(symbols, page.Symbols...)
		if page.NextCursor <= request.Cursor {
			return symbols, unlisted, nil
		}
		request.Cursor = page.NextCursor
	}
}

// SharedBars answers get_many_closed_bars. An embedded gateway does not copy the bars, so they are read-only.
func (c *Client) SharedBars(ctx context.Context, request *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error) {
	ctx, handover := api.WithHandover(ctx)
	sent, err := Call(ctx, c, api.GetManyClosedBars, request)
	if shared := handover.Load(); err == nil && shared != nil {
		return shared, nil
	}
	return sent, err
}
