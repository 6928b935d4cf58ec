package compute

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/trading/rules"
)

// ViewRequest asks for a symbol's newest bars, with outputs that are settled as compute's are.
type ViewRequest struct {
	// Query's Limit is the fewest bars to fetch.
	Query   api.ClosedBarsRequest
	Outputs api.OutputSpecs
	Last    int
	// ExtraBytes is the memory that making the reply takes.
	ExtraBytes int
}

// View is a result as numbers, not as JSON.
type View struct {
	Symbol, Source string
	Timeframe      api.Timeframe
	// Bars are all that were fetched. Those asked for begin at From.
	Bars    indicators.Bars
	From    int
	Outputs []Evaluated
	// BarWarnings are what the source said about the bars.
	BarWarnings []string
}

// Evaluated is one output of a View. Its columns begin at the View's From.
type Evaluated struct {
	indicators.Indicator
	indicators.Result
	Unsettled bool
	// Feed and Source say what it was computed on, if that is not the View's prices.
	rules.Feed
	Source string
	// FeedTimes are the starts of the Feed's bars, to which a snapshot's bar numbers then refer.
	FeedTimes []int64
}

// Show passes a View to reply, and pays for what that returns.
func (s *Service) Show(
	ctx context.Context,
	request ViewRequest,
	reply func(*View) (*memory.Buffer, error),
) (*memory.Buffer, error) {
	outputs, err := newPlan(request.Outputs, request.Query.Timeframe, false)
	if err != nil {
		return nil, err
	}
	if request.Last > s.MaxBars {
		return nil, api.Errorf(api.TooLarge, "too many bars: %d > MAX_BARS=%d", request.Last, s.MaxBars).At("bars")
	}
	asked := job{plan: outputs, last: request.Last, extraBytes: request.ExtraBytes}
	return s.fetchUntilStable(ctx, asked, request.Query, func(j *job, release func()) (*memory.Buffer, error) {
		view := &View{
			Symbol:      j.feedSymbol,
			Source:      j.meta.Source,
			Timeframe:   request.Query.Timeframe,
			Bars:        j.bars,
			From:        j.firstKept(),
			BarWarnings: j.warnings,
		}
		err := j.evaluate(ctx, func(o *output, result indicators.Result) error {
			kept := indicators.Result{Snapshot: result.Snapshot}
			for _, column := range result.Columns {
				kept.Columns = append(kept.Columns, slices.Clone(column[view.From:]))
			}
			shown := Evaluated{
				Indicator: o.Indicator, Result: kept, Unsettled: slices.Contains(j.meta.Unsettled, o.name),
			}
			if o.derived != nil {
				shown.Feed, shown.Source = o.derived.Feed, o.derived.Source()
				if other := j.market.Others[shown.Feed]; other != nil {
					shown.FeedTimes = other.Bars.Time
				}
			}
			view.Outputs = append(view.Outputs, shown)
			return nil
		})
		if err != nil {
			return nil, err
		}
		buffer, err := reply(view)
		if err != nil {
			return nil, err
		}
		return buffer.WithReservation(release), nil
	})
}
