package compute

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tickside/tickside/api"
)

// span is what is known of the bars from a request's start.
type span struct {
	first int64 // the start of the earliest bar found, Unix seconds
	more  bool  // the range has still earlier ones
}

// maxHistoryBars is the largest limit that get_history takes.
const maxHistoryBars = 100_000

// findRange makes the job keep the bars from the request's start: as many as last, or a reply, allows.
func (s *Service) findRange(ctx context.Context, j *job, request *api.ComputeRequest, timeframe api.Timeframe) error {
	most := min(s.MaxBars, api.MaxValues/max(1, j.plan.series()))
	if api.CallerOf(ctx).IsModel() {
		const envelopeBytes = 1000
		most = min(most, max(DefaultLast, (api.ModelReplyBytes-envelopeBytes)/j.plan.bytesPerBar()))
	}
	most = cmp.Or(request.Last, most)
	query := &api.HistoryRequest{
		Symbol: request.Symbol, Frequency: timeframe, Start: request.Start, End: request.End,
		Limit: new(min(most+1, maxHistoryBars)), // the newest may not have closed
	}
	const copies = 4 // as built, encoded, read and decoded
	release, err := s.Budget.Reserve(ctx, copies*query.ReplyBytes())
	if err != nil {
		return err
	}
	defer release()
	history, err := s.History(ctx, query)
	if err != nil {
		return err
	}
	if len(history.Bars) == 0 {
		return noBarsInRange(history.Symbol, timeframe)
	}
	first, err := api.ParseMoment(cmp.Or(history.Bars[0].Timestamp, history.Bars[0].Date))
	if err != nil {
		return api.Errorf(api.BadData, "the gateway's bars for %s are malformed: %v", history.Symbol, err)
	}
	j.last = min(most, len(history.Bars)+1) // another may close meanwhile
	j.span = &span{first: first.First(), more: history.NextCursor != ""}
	return nil
}

func noBarsInRange(symbol string, timeframe api.Timeframe) error {
	return api.Errorf(api.InsufficientBars, "%s has no closed %s bars between start and end", symbol, timeframe).
		At("start")
}

// rangeWarnings says so if the values do not reach back to start.
func (j *job) rangeWarnings() []string {
	if j.span == nil {
		return nil
	}
	times := j.bars.Time[j.firstKept():]
	if !j.span.more && times[0] <= j.span.first {
		return nil
	}
	return []string{fmt.Sprintf("The range was cut: these are only its newest %d values, from %s. "+
		"For earlier ones, raise last, or call again with that time as end.",
		len(times), time.Unix(times[0], 0).UTC().Format(time.RFC3339))}
}
