package remote

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata/barstore"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/actions"
)

const (
	// overlapBars is how many stored bars are fetched again, to show that the source has not rescaled them.
	overlapBars = 2
	// A bar is stored this many seconds after its end, when delayed prices and late trades have arrived.
	intradayFinalAfter, dailyFinalAfter = 30 * api.Minute, 12 * api.Hour
	// startTrustedFor is for how many seconds a source's word that it has no earlier bars is believed.
	startTrustedFor = api.Week
	// rescaledWithin is how many seconds after a split a source may take to rescale its earlier bars.
	rescaledWithin = api.Week
	// maxRuns bounds the separate stored runs that one query uses, as each costs a request.
	maxRuns = 4
)

// Terminal marks a Source whose bars are never stored. A trading terminal keeps its own history, and
// answers with gaps while it loads more.
type Terminal interface{ KeepsOwnHistory() }

// StoreBars makes the feed keep closed bars in a store. origin tells apart the addresses and accounts
// that a source of this name may have. It is for a feed not yet in use.
func (f *Feed) StoreBars(store *barstore.Store, origin string) {
	if _, ok := f.source.(Terminal); !ok {
		f.store, f.origin = store, origin
	}
}

// storedBars answers one query from the store and the source.
type storedBars struct {
	*Feed
	key barstore.Key
	// finalBy is the latest that a bar may end and be stored.
	finalBy int64
}

func (f *Feed) fetchBars(ctx context.Context, query feed.Query) (feed.Series, error) {
	if f.store == nil || query.Limit <= 0 {
		return f.source.Bars(ctx, query)
	}
	now := f.now().Unix()
	s := storedBars{Feed: f, finalBy: now - dailyFinalAfter, key: barstore.Key{
		Source: f.origin, Symbol: strings.ToUpper(query.Symbol), Variant: variant(ctx, query),
	}}
	if query.Timeframe.Intraday() {
		s.finalBy = now - intradayFinalAfter
	}
	query.To, query.Limit = min(query.To, api.TimeLimit), min(query.Limit, math.MaxInt32/2)
	if cache.Refreshing(ctx) {
		return s.bars(ctx, query, 0)
	}
	return s.bars(ctx, query, maxRuns)
}

// variant has the version, since another may make different bars from the same replies.
func variant(ctx context.Context, query feed.Query) string {
	var hours api.MarketHours
	if configured := feed.SettingsOf(ctx).Calendar; configured != nil {
		hours = configured.Description()
	}
	return fmt.Sprintf("%s %s %t %v", api.Version, query.Timeframe, query.RegularHoursOnly, hours)
}

// bars uses up to that many stored runs. It always asks the source for the range's newest bars, so
// all that a series says of its last bar is the source's own.
func (s storedBars) bars(ctx context.Context, query feed.Query, runs int) (feed.Series, error) {
	if runs == 0 {
		return s.fetch(ctx, query)
	}
	// One more than Limit shows whether there is more.
	stored, ok := s.store.Load(ctx, s.key, query.From, query.To, query.Limit+1)
	if !ok {
		return s.fetch(ctx, query)
	}
	count := stored.Bars.Len()
	overlap := stored.Slice(max(count-overlapBars, 0), count)
	newest := query
	newest.From, newest.Limit = overlap.Bars.Time[0], query.Limit+overlapBars
	series, err := s.source.Bars(ctx, newest)
	if err != nil {
		return series, err
	}
	if series.More { // the stored bars are too old to be of use
		s.save(ctx, newest, series)
		return withRun(series, runOf(series), query.Limit), nil
	}
	if series.Bars.Len() < overlap.Bars.Len() || series.Bars.Time[0] != newest.From ||
		!overlap.Meets(runOf(series)) {
		return s.startAgain(ctx, query)
	}
	if s.countFinal(query, series) > overlap.Bars.Len() {
		s.save(ctx, newest, series)
	}
	run := barstore.Join(stored, runOf(series))
	if run.Bars.Len() > query.Limit || s.reachesStart(stored, query.From) {
		return withRun(series, run, query.Limit), nil
	}
	return s.withOlder(ctx, query, series, run, runs-1)
}

func (s storedBars) reachesStart(run barstore.Run, from int64) bool {
	return run.Bars.Time[0] == from || run.From <= from && s.now().Unix() < run.Checked+startTrustedFor
}

// withOlder completes an answer with the bars before a run.
func (s storedBars) withOlder(
	ctx context.Context, query feed.Query, series feed.Series, run barstore.Run, runs int,
) (feed.Series, error) {
	oldest := query
	oldest.To, oldest.Limit = run.Bars.Time[0], query.Limit-run.Bars.Len()+1
	older, err := s.bars(ctx, oldest, runs)
	if api.HasCode(err, api.Unsupported) || err == nil && older.Bars.Len() == 0 {
		return withRun(series, run, query.Limit), nil // the source no longer reaches so far back
	} else if err != nil {
		return feed.Series{}, err
	}
	olderRun := runOf(older)
	if !olderRun.Meets(run) {
		return s.startAgain(ctx, query)
	}
	series.More = older.More
	series.Warnings = slices.Concat(series.Warnings, older.Warnings)
	return withRun(series, barstore.Join(olderRun, run), query.Limit), nil
}

// startAgain is for a source that has changed a stored bar.
func (s storedBars) startAgain(ctx context.Context, query feed.Query) (feed.Series, error) {
	s.store.Drop(ctx, s.key)
	return s.fetch(ctx, query)
}

func (s storedBars) fetch(ctx context.Context, query feed.Query) (feed.Series, error) {
	series, err := s.source.Bars(ctx, query)
	if err == nil {
		s.save(ctx, query, series)
	}
	return series, err
}

// save stores the final bars of the source's answer to a query.
func (s storedBars) save(ctx context.Context, query feed.Query, series feed.Series) {
	count := s.countFinal(query, series)
	if count == 0 {
		return
	}
	run := runOf(series)
	if !series.More {
		run.From, run.Checked = min(query.From, run.From), s.now().Unix()
	}
	s.store.Save(ctx, s.key, run.Slice(0, count))
}

// countFinal counts the bars that are no longer expected to change.
func (s storedBars) countFinal(query feed.Query, series feed.Series) int {
	count := series.Bars.Len()
	if series.Forming {
		count--
	}
	for count > 0 && query.Timeframe.Add(series.Bars.Time[count-1], 1) > s.finalBy {
		count--
	}
	// While the newest stored bar is from before a split, the overlap shows when the source rescales it.
	recent, _ := slices.BinarySearch(series.Bars.Time, s.now().Unix()-rescaledWithin-query.Timeframe.Nominal())
	gaps := actions.List{}.Gaps(series.Bars.Slice(max(recent-1, 0), series.Bars.Len()))
	if len(gaps) > 0 {
		before, _ := slices.BinarySearch(series.Bars.Time, gaps[0].Time)
		count = min(count, before)
	}
	return max(count, 0)
}

func runOf(series feed.Series) barstore.Run {
	run := barstore.Run{Bars: series.Bars}
	if series.Bars.Len() > 0 {
		run.From = series.Bars.Time[0]
	}
	return run
}

// withRun gives a series the newest limit bars of a run that ends as it does.
func withRun(series feed.Series, run barstore.Run, limit int) feed.Series {
	if count := run.Bars.Len(); count > limit {
		run, series.More = run.Slice(count-limit, count), true
	}
	series.Bars = run.Bars
	return series
}
