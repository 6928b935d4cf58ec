// Package scan tests a rule on the last bar of many symbols.
package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/trading/rules"
)

const (
	// A batch is one call to the gateway. It is small, so that it needs only a small memory reservation.
	batchBars     = 8000
	batchSymbols  = 25
	batchesAtOnce = 4
	// likelyLookBack is fetched at first for barsSince and valueWhen, which spares most symbols a second fetch.
	likelyLookBack = 250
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
	most := min(s.MaxBars, api.MaxManyBars/max(1, len(results)), api.MaxValues/max(1, len(criteria.shown)))
	if need := max(criteria.condition.MinBars(), criteria.rank.MinBars()); need > most {
		return nil, api.Errorf(api.TooLarge,
			"the rule needs %d bars of each symbol, but this scan may fetch only %d; "+
				"use shorter lengths or fewer symbols", need, most).At("rule")
	}
	bars := max(2, criteria.needs.WarmUp+1) // changePct needs two
	if criteria.needs.Unbounded {
		bars += likelyLookBack
	}
	pending, bars := slices.Clone(results), min(most, bars)
	if others := len(results) * criteria.needs.FeedBars(bars, most); others > api.MaxManyBars {
		return nil, api.Errorf(api.TooLarge, "the indicators need about %d bars of other symbols and timeframes, "+
			"above the limit of %d; use fewer of them, or fewer symbols", others, api.MaxManyBars).At("indicators")
	}
	for retries := compute.SettleRetries; len(pending) > 0; retries-- {
		if err := s.evaluateAll(ctx, criteria, pending, bars, most); err != nil {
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
		all, problems, err := s.Gateway.ListSymbols(ctx, list)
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

// evaluateAll judges the symbols on that many bars each, and at most on most bars of any other feed.
func (s *Service) evaluateAll(ctx context.Context, c *criteria, results []*symbolResult, bars, most int) error {
	if err := c.needs.Check(bars); err != nil {
		return err
	}
	const barBytes = api.BarCopies * api.PackedBarBytes
	symbolBytes := int64(bars)*barBytes + c.needs.FeedBytes(bars, most)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(batchesAtOnce)
	for batch := range slices.Chunk(results, int(max(1, min(batchSymbols, batchBars*barBytes/symbolBytes)))) {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			release, err := s.Budget.Reserve(ctx, int64(len(batch))*symbolBytes+int64(bars)*int64(c.needs.BytesPerBar))
			if err != nil {
				return err
			}
			defer release()
			return s.evaluateBatch(ctx, c, batch, bars, most)
		})
	}
	return group.Wait()
}

func (s *Service) fetch(ctx context.Context, request *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error) {
	return client.Call(ctx, s.Gateway, api.GetManyClosedBars, request)
}

func (s *Service) evaluateBatch(ctx context.Context, c *criteria, batch []*symbolResult, bars, most int) error {
	source, request := rules.Source{Fetch: s.fetch, Request: c.bars, MaxBars: most}, c.bars
	request.Limit = bars
	for _, v := range batch {
		request.Symbols = append(request.Symbols, v.symbol)
	}
	markets, err := source.Markets(ctx, request)
	if err != nil {
		return err
	}
	if err := c.needs.Assemble(ctx, source, markets...); err != nil {
		return err
	}
	evaluator := rules.NewEvaluator()
	for i, market := range markets {
		v := batch[i]
		*v = symbolResult{symbol: v.symbol, forming: market.Forming, warnings: market.Warnings}
		if market.Bars.Len() == 0 {
			v.skipped = cmp.Or(market.Problem, fmt.Sprintf("it has no closed %s bars", c.bars.Timeframe))
		} else if err := c.judge(ctx, v, evaluator, market); err != nil {
			return err
		}
	}
	return nil
}
