package compute

import (
	"context"
	"slices"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Service answers compute requests.
type Service struct {
	MaxBars int
	MinBars int // for structure and summary types
	Budget  *memory.Budget
	// Authorize says whether the context's caller may fetch bars.
	Authorize func(context.Context) error
	Fetch     func(context.Context, *api.ClosedBarsRequest) (*api.ClosedBars, error)
	// FetchMany gives the bars of the other symbols and timeframes that outputs name.
	FetchMany func(context.Context, *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error)
	// History finds the bars of a range, so that start means here what it does in get_history.
	History func(context.Context, *api.HistoryRequest) (*api.History, error)
}

// job is a plan with its bars.
type job struct {
	plan              plan
	bars              indicators.Bars
	symbol, timeframe string
	last              int   // 0 keeps every entry
	span              *span // nil unless start was given
	meta              *api.ComputeMeta
	warnings          []string // about the bars
	feedSymbol        string   // as the feed spells it
	lastClose         int64    // when the newest of the feed's bars closed, Unix seconds
	extraBytes        int      // what the reply needs beyond the values

	// These serve the derived outputs.
	needs     rules.Needs
	market    *rules.Market
	evaluator *rules.Evaluator
}

func (j *job) firstKept() int {
	if j.last == 0 {
		return 0
	}
	first := max(0, j.bars.Len()-j.last)
	if j.span != nil {
		inRange, _ := slices.BinarySearch(j.bars.Time, j.span.first)
		first = max(first, inRange)
	}
	return first
}

var spareBars = sync.Pool{New: func() any { return new(indicators.Bars) }}

// Run decodes, checks, computes and encodes.
func (s *Service) Run(ctx context.Context, arguments []byte) (*memory.Buffer, error) {
	spare, _ := spareBars.Get().(*indicators.Bars)
	defer spareBars.Put(spare)
	request, err := decodeRequest(arguments, s.MaxBars, *spare, api.CallerOf(ctx).Wickworks)
	if err != nil {
		return nil, err
	}
	*spare = request.Bars
	if request.BySymbol {
		return s.runBySymbol(ctx, request)
	}
	if !request.Start.IsZero() || !request.End.IsZero() || request.History != 0 || request.Adjust != "" {
		return nil, api.Errorf(api.InvalidArgument, "start, end, history and adjust apply only to bars fetched by "+
			"symbol; leave them out, or leave out bars").
			At("bars")
	}
	outputs, err := planOf(request.Indicators, make([]*rules.Output, len(request.Indicators)), false)
	if err != nil {
		return nil, err
	}
	bars := request.Bars.Len()
	if err := outputs.checkMinimums(bars, s.MinBars); err != nil {
		return nil, err
	}
	release, err := s.admit(ctx, outputs, bars, request.Last, 0)
	if err != nil {
		return nil, err
	}
	j := job{
		plan:      outputs,
		bars:      request.Bars,
		symbol:    request.Symbol,
		timeframe: request.Timeframe,
		last:      request.Last,
	}
	return j.reply(ctx, release, false)
}

// admit checks the limits, then waits for the memory that the work will need.
func (s *Service) admit(ctx context.Context, outputs plan, bars, last, extraBytes int) (release func(), err error) {
	if err := outputs.checkLimits(bars); err != nil {
		return nil, err
	}
	// Each series takes about three columns to make; the bars and their copies on the way in, 24.
	columnBytes := 8 * (3*min(bars*outputs.series(), sharedValues+8*bars) + 24*bars)
	if last == 0 || last > bars {
		last = bars
	}
	return s.Budget.Reserve(ctx, int64(columnBytes+outputs.bytesPerBar()*last+extraBytes))
}

// reply encodes the job into a buffer that takes over its memory reservation.
func (j *job) reply(ctx context.Context, release func(), small bool) (reply *memory.Buffer, err error) {
	buffer := memory.NewBuffer(j.replyBytes()).WithReservation(release)
	defer func() {
		if reply == nil {
			buffer.Release()
		}
	}()
	if small {
		buffer.Bytes, err = j.encodeSmall(ctx, buffer.Bytes)
	} else {
		buffer.Bytes, err = j.encode(ctx, buffer.Bytes, 0)
	}
	if err != nil {
		return nil, err
	}
	return buffer, nil
}
