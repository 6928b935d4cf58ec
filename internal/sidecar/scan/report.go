package scan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

const defaultMatches = 20

// report ranks the matches. A list whose length the caller left open is cut until the reply is
// small enough for a model.
func report(
	request *api.ScanRequest, results []*symbolResult, unlisted []api.SymbolProblem, warnings []string,
) (*api.Scan, error) {
	all := api.Scan{
		Rule: request.Rule, RankBy: cmp.Or(request.RankBy, defaultRank), Timeframe: request.Timeframe,
		Matches: []api.ScanMatch{}, Skipped: append([]api.SymbolProblem{}, unlisted...), Warnings: warnings,
	}
	for _, v := range results {
		if v.skipped != "" {
			all.Skipped = append(all.Skipped, api.SymbolProblem{Symbol: v.symbol, Reason: v.skipped})
			continue
		}
		all.Judged++
		if v.match != nil {
			all.Matches = append(all.Matches, *v.match)
		}
	}
	all.MatchCount, all.SkippedCount = len(all.Matches), len(all.Skipped)
	slices.SortFunc(all.Matches, func(a, b api.ScanMatch) int {
		return cmp.Or(cmp.Compare(score(b), score(a)), strings.Compare(a.Symbol, b.Symbol))
	})

	const fewSkipped = 10
	matches := min(all.MatchCount, *cmp.Or(request.Limit, new(defaultMatches)))
	skipped := min(all.SkippedCount, *cmp.Or(request.MaxSkipped, &all.SkippedCount))
	for {
		result := shorten(all, matches, skipped)
		encoded, err := json.Marshal(result)
		switch {
		case err != nil || len(encoded) < api.ModelResultBytes || request.MaxSkipped != nil:
			return result, err
		case skipped > fewSkipped:
			skipped = skipped * 9 / 10
		case request.Limit == nil && matches > 1:
			matches--
		default:
			return result, nil
		}
	}
}

func score(match api.ScanMatch) float64 { return *cmp.Or(match.Score, new(math.Inf(-1))) }

func shorten(result api.Scan, matches, skipped int) *api.Scan {
	var cuts []string
	if matches < result.MatchCount {
		cuts = append(cuts, fmt.Sprintf("matches has the first %d of %d; for the rest, give limit %[2]d", matches,
			result.MatchCount))
	}
	if skipped < result.SkippedCount {
		cuts = append(cuts, fmt.Sprintf("skipped has the first %d of %d; for the rest, give maxSkipped %[2]d", skipped,
			result.SkippedCount))
	}
	result.Matches, result.Skipped, result.Truncated =
		result.Matches[:matches], result.Skipped[:skipped], strings.Join(cuts, ". ")
	return &result
}
