// Package scan tests a rule on the last closed bar of many symbols.
package scan

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/platform/memory"
)

const (
	// A batch is one call to the gateway. It is small, so that it needs only a small memory reservation.
	batchBars     = 8000
	batchSymbols  = 25
	batchesAtOnce = 4
)

// Service answers scans.
type Service struct {
	Gateway *client.Client
	Budget  *memory.Budget
	MaxBars int // of one symbol
}

// Run answers scan_market.
func (s *Service) Run(ctx context.Context, request *api.ScanRequest) (*api.Scan, error) {
	criteria, err := newCriteria(request)
	if err != nil {
		return nil, err
	}
	results, unlisted, err := s.candidates(ctx, request)
	if err != nil {
		return nil, err
	}
	most := min(s.MaxBars, api.MaxManyBars/max(1, len(results)), api.MaxValues/max(1, len(criteria.rules)-2))
	if criteria.minBars > most {
		return nil, api.Errorf(api.TooLarge,
			"the rule needs %d bars of each symbol, but this scan may fetch only %d; "+
				"use shorter lengths or fewer symbols", criteria.minBars, most).At("rule")
	}
	pending, bars := slices.Clone(results), min(most, criteria.warmUpBars)
	for retries := compute.SettleRetries; len(pending) > 0; retries-- {
		if err := s.evaluateAll(ctx, criteria, pending, bars); err != nil {
			return nil, err
		}
		pending = slices.DeleteFunc(pending, func(v *symbolResult) bool {
			wantsMore := v.needsEarlierBars || v.needsMoreBars && retries > 0
			return !wantsMore || bars == most
		})
		bars = min(most, compute.SettleGrowth*bars)
	}
	return report(request, results, unlisted, criteria.warnings(results))
}

// candidates returns an empty verdict for each symbol, and the feeds that could not list theirs.
func (s *Service) candidates(
	ctx context.Context, request *api.ScanRequest,
) (results []*symbolResult, unlisted []api.SymbolProblem, err error) {
	symbols, lists := api.SplitLists(request.Symbols, request.PortID)
	byDefault := len(symbols)+len(lists) == 0
	if byDefault {
		lists = []string{api.EverySymbol}
	}
	for _, list := range lists {
		all, problems, err := s.listSymbols(ctx, list)
		if err != nil {
			return nil, nil, err
		}
		// Made-up prices would crowd real ones out of a ranking, or stand in for a feed that is down.
		own := slices.DeleteFunc(slices.Clone(all), api.IsDemo)
		if byDefault && len(own)+len(problems) > 0 {
			all = own
		}
		symbols, unlisted = append(symbols, all...), append(unlisted, problems...)
	}
	for _, symbol := range api.DistinctSymbols(symbols) {
		results = append(results, &symbolResult{symbol: symbol})
	}
	if len(results) > api.MaxSymbols {
		return nil, nil, api.Errorf(api.TooLarge,
			"there are %d symbols, above the limit of %d a call; name some in symbols", len(results),
			api.MaxSymbols).At("symbols")
	}
	return results, unlisted, nil
}

func (s *Service) listSymbols(
	ctx context.Context, list string,
) (symbols []string, unlisted []api.SymbolProblem, err error) {
	request := new(api.SymbolsRequest)
	if list != api.EverySymbol { // another engine's gateway may know nothing of portfolios
		request.PortID = list
	}
	for {
		page, err := client.Call(ctx, s.Gateway, api.EnumSymbols, request)
		if err != nil {
			return nil, nil, err
		}
		for _, problem := range page.Problems {
			// A listed symbol's problem shows when its bars are fetched.
			if !slices.Contains(page.Symbols, problem.Symbol) && !slices.Contains(unlisted, problem) {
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

func (s *Service) evaluateAll(ctx context.Context, c *criteria, results []*symbolResult, bars int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesAtOnce)
	for batch := range slices.Chunk(results, max(1, min(batchSymbols, batchBars/bars))) {
		group.Go(func() error { return s.evaluateBatch(ctx, c, batch, bars) })
	}
	return group.Wait()
}

func (s *Service) evaluateBatch(ctx context.Context, c *criteria, batch []*symbolResult, bars int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	release, err := s.Budget.Reserve(ctx, int64(bars)*int64(len(batch)*api.BarCopies*api.PackedBarBytes+c.bytesPerBar))
	if err != nil {
		return err
	}
	defer release()
	request := api.ManyClosedBarsRequest{Timeframe: c.timeframe, End: c.end, Limit: bars, Adjust: c.adjust}
	for _, v := range batch {
		request.Symbols = append(request.Symbols, v.symbol)
	}
	fetched, err := client.Call(ctx, s.Gateway, api.GetManyClosedBars, &request)
	if err != nil {
		return err
	}
	if len(fetched.Series) != len(batch) {
		return api.Errorf(api.BadData, "the gateway was asked for the bars of %d symbols, and gave %d", len(batch),
			len(fetched.Series))
	}
	for i := range batch {
		*batch[i], err = c.evaluate(ctx, batch[i].symbol, &fetched.Series[i])
		if err != nil {
			return err
		}
	}
	return nil
}
