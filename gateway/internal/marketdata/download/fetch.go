package download

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/actions"
)

// pageBars is how many bars are asked for between two reports of progress.
const pageBars = 20_000

var errChanged = errors.New("the feed's bars changed while they were being read; try again")

// fetcher reads one symbol's closed bars.
type fetcher struct {
	Request
	market marketdata.Market
}

// useOnly keeps later requests to one feed, so that no other stands in for it during an outage.
func (f *fetcher) useOnly(source string) bool {
	feeds := f.market.Feeds.Feeds()
	i := slices.IndexFunc(feeds, func(candidate feed.Feed) bool { return candidate.Name() == source })
	if i >= 0 {
		f.market.Feeds = feed.NewChain(feeds[i])
	}
	return i >= 0
}

// fetch reads the bars that start from start to the Unix time to, a page at a time from the newest.
// With no start it stops at DefaultBars.
func (f *fetcher) fetch(ctx context.Context, start api.Moment, to int64) (history, error) {
	var (
		fetched history
		pages   [][]row // newest first
		count   int
	)
	query := feed.Query{Symbol: f.Symbol, Timeframe: f.Timeframe, To: to, Limit: pageBars}
	query.WithActions = true
	for {
		series, source, err := f.market.Series(ctx, query, start)
		if err != nil {
			return history{}, err
		}
		page := closedRows(series, f.Timeframe)
		if pages == nil {
			fetched = history{symbol: series.Symbol, source: source, zone: series.Calendar.Zone().Location()}
			f.useOnly(source)
		} else {
			// Pages share a bar, which shows that they join up.
			if len(page) == 0 || page[len(page)-1].Bar != pages[len(pages)-1][0].Bar {
				return history{}, errChanged
			}
			pages[len(pages)-1][0] = page[len(page)-1] // a page may lack its first bar's actions
			page = page[:len(page)-1]
		}
		pages, count = append(pages, page), count+len(page)
		fetched.more, fetched.warnings = series.More, api.MergeWarnings(fetched.warnings, series.Warnings)
		if !series.More || len(page) == 0 || start.IsZero() && count >= DefaultBars {
			break
		}
		query.To = page[0].Time
		f.report(start, to, query.To, count)
	}
	slices.Reverse(pages)
	fetched.rows = slices.Concat(pages...)
	if start.IsZero() && count > DefaultBars {
		fetched.rows, fetched.more = fetched.rows[count-DefaultBars:], true
	}
	return fetched, nil
}

// report goes by time if there is a start, and otherwise by the count of bars.
func (f *fetcher) report(start api.Moment, to, reached int64, count int) {
	to = min(to, f.market.Now().Unix())
	switch {
	case f.Progress == nil:
	case start.IsZero():
		f.Progress(count, DefaultBars)
	default:
		f.Progress(int(to-reached), int(to-start.First()))
	}
}

func closedRows(series feed.Series, timeframe api.Timeframe) []row {
	rows := make([]row, series.Bars.Len())
	for i := range rows {
		rows[i].Bar = series.Bars.At(i)
	}
	for _, action := range slices.Concat(series.Actions, series.SourceSplits) {
		i, _ := actions.BarOf(series.Bars.Time, timeframe, action.Time)
		if i < len(rows) && action.Time >= series.Bars.Time[0] {
			rows[i].dividend += action.Dividend
			if action.Split != 0 {
				rows[i].split = cmp.Or(rows[i].split, 1) * action.Split
			}
		}
	}
	if series.Forming && len(rows) > 0 {
		return rows[:len(rows)-1]
	}
	return rows
}

func momentOf(r row) api.Moment { return api.MomentAt(time.Unix(r.Time, 0)) }
