package compute

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

// DefaultLast is how many entries a request by symbol returns.
const DefaultLast = 20

func (s *Service) runBySymbol(ctx context.Context, request *api.ComputeRequest) (*memory.Buffer, error) {
	if err := s.Authorize(ctx); err != nil {
		return nil, err
	}
	timeframe, err := api.ParseTimeframe(request.Timeframe)
	if err != nil {
		return nil, api.Errorf(api.InvalidArgument, "timeframe: %v", err).At("timeframe")
	}
	outputs, err := newPlan(request.Indicators, timeframe, true)
	if err != nil {
		return nil, err
	}
	if asked := max(request.Last, request.History); asked > s.MaxBars {
		return nil, api.Errorf(api.TooLarge, "too many bars: %d > MAX_BARS=%d; lower last or history", asked, s.MaxBars)
	}
	j := job{
		plan:      outputs,
		symbol:    request.Symbol,
		timeframe: request.Timeframe,
		last:      cmp.Or(request.Last, DefaultLast),
	}
	query := api.ClosedBarsRequest{
		Symbol:    request.Symbol,
		Timeframe: timeframe,
		End:       request.End,
		Limit:     request.History,
		Adjust:    request.Adjust,
	}
	if !request.Start.IsZero() {
		if err := s.findRange(ctx, &j, request, timeframe); err != nil {
			return nil, err
		}
	}
	return s.fetchUntilStable(ctx, j, query, func(j *job, release func()) (*memory.Buffer, error) {
		if request.End.IsZero() {
			j.meta.AgeMinutes = new(max(0, time.Now().Unix()-j.lastClose) / 60)
		}
		return j.reply(ctx, release, request.Last == 0)
	})
}

// finisher makes a loaded job's reply, which takes over its memory reservation.
type finisher func(j *job, release func()) (*memory.Buffer, error)

// fetchUntilStable fetches at least query.Limit bars, and more until the outputs settle or no more would help.
func (s *Service) fetchUntilStable(
	ctx context.Context,
	j job,
	query api.ClosedBarsRequest,
	finish finisher,
) (*memory.Buffer, error) {
	most := min(s.MaxBars, max(api.MaxValues/max(1, j.plan.series()), j.last, query.Limit))
	j.needs = j.plan.needs(query.Timeframe)
	query.Limit = min(most, max(query.Limit, j.barsToSettle(query.Timeframe.Nominal(), s.MinBars)))
	for retries := SettleRetries; ; retries-- {
		reply, err := s.attempt(ctx, j, &query, query.Limit == most || retries == 0, finish)
		if reply != nil || err != nil {
			return reply, err
		}
		query.Limit = min(most, query.Limit)
	}
}

// attempt fetches and replies. Unless final, where more bars may settle more outputs it raises query.Limit and
// returns nothing.
func (s *Service) attempt(
	ctx context.Context,
	j job,
	query *api.ClosedBarsRequest,
	final bool,
	finish finisher,
) (reply *memory.Buffer, err error) {
	if err := j.needs.Check(query.Limit); err != nil {
		return nil, err
	}
	derivedBytes := query.Limit*j.needs.BytesPerBar + int(j.needs.FeedBytes(query.Limit, s.MaxBars))
	release, err := s.admit(ctx, j.plan, query.Limit, j.last, j.extraBytes+derivedBytes)
	if err != nil {
		return nil, err
	}
	defer func() {
		if reply == nil { // after a panic too: a share that is lost stays lost
			release()
		}
	}()
	curable, err := s.load(ctx, &j, query)
	if err != nil {
		return nil, err
	}
	if curable && !final {
		query.Limit = j.barsToRetry(query.Limit, query.Timeframe.Nominal())
		return nil, nil
	}
	return finish(&j, release)
}

// load gives the job its bars and meta, and says whether more bars may settle more outputs.
func (s *Service) load(ctx context.Context, j *job, query *api.ClosedBarsRequest) (curable bool, err error) {
	fetched, err := s.Fetch(ctx, query)
	if err != nil {
		return false, err
	}
	j.bars, err = fetched.Bars()
	if err != nil {
		return false, err
	}
	line, err := calendar.Attach(&j.bars, fetched.Hours, query.Timeframe)
	if err != nil {
		return false, err
	}
	if j.bars.Len() == 0 {
		return false, api.Errorf(api.InsufficientBars, "%s has no closed %s bars%s", fetched.Symbol, query.Timeframe,
			describeEnd(query.End)).
			At("end")
	}
	if j.firstKept() == j.bars.Len() {
		return false, noBarsInRange(fetched.Symbol, query.Timeframe)
	}
	j.feedSymbol, j.lastClose = fetched.Symbol, line.Close(j.bars.Len()-1)
	j.warnings = api.MergeWarnings(fetched.WarningsFor(query.Adjust))
	market := rules.NewMarket(query.Symbol, j.bars, query.Timeframe, line.Calendar)
	market.More, market.AfterHours = fetched.More, fetched.AfterHours
	source := rules.Source{
		Fetch: s.FetchMany, MaxBars: s.MaxBars,
		Request: api.ManyClosedBarsRequest{End: query.End, Adjust: query.Adjust},
	}
	if err := j.derive(ctx, market, source); err != nil {
		return false, err
	}
	return j.describe(ctx, fetched.Source, query.Timeframe, fetched.More, s.MinBars)
}

func describeEnd(end api.Moment) string {
	if end.IsZero() {
		return ""
	}
	text, _ := end.MarshalText()
	return fmt.Sprintf(" by %s", text)
}

// describe checks that the job has enough bars, and fills in its meta.
func (j *job) describe(
	ctx context.Context,
	source string,
	timeframe api.Timeframe,
	more bool,
	structureMin int,
) (curable bool, err error) {
	if err := j.plan.checkMinimums(j.bars.Len(), structureMin); err != nil {
		return false, err
	}
	j.meta = &api.ComputeMeta{Source: source, Time: j.bars.Time[j.firstKept():]}
	j.meta.Unsettled, curable, err = j.findUnsettled(ctx, max(1, timeframe.Nominal()), more)
	return curable, err
}
