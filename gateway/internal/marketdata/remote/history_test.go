package remote_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
)

var (
	hourly = api.Timeframe{Seconds: api.Hour}
	// monday is 2024-01-01.
	monday = int64(1_704_067_200)
)

// weekdayBars has 70 days of hourly bars, from Monday to Friday.
func weekdayBars() (bars []indicators.Bar) {
	for hour := range int64(70 * 24) {
		if price := float64(100 + hour%37); hour/24%7 < 5 {
			bars = append(bars, indicators.Bar{
				Time: monday + hour*api.Hour, Open: price, High: price + 2, Low: price - 1, Close: price + 1, Volume: 1,
			})
		}
	}
	return bars
}

func serving(bars []indicators.Bar, native remote.Native) *remote.History {
	return &remote.History{Service: "Acme", Natives: []remote.Native{native},
		Fetch: func(_ context.Context, w remote.Window) (remote.Page, error) {
			if native.Span > 0 && w.To-w.From >= native.Span || w.Bars > native.Count {
				return remote.Page{}, api.Errorf(api.BrokerUnavailable, "the window is too large")
			}
			page := slices.DeleteFunc(slices.Clone(bars), func(b indicators.Bar) bool {
				return b.Time > w.To || native.Span > 0 && b.Time < w.From
			})
			if native.Count > 0 {
				page = page[max(0, len(page)-w.Bars):]
			}
			return remote.Page{Bars: page}, nil
		}}
}

func TestPagedBarsMatchANaiveSum(t *testing.T) {
	all := weekdayBars()
	rapid.Check(t, func(t *rapid.T) {
		native := rapid.SampledFrom([]remote.Native{
			{Count: 17}, {Count: 1000}, {Span: api.Day}, {Span: 9 * api.Day},
		}).Draw(t, "native")
		native.Timeframe = hourly
		moment := rapid.Int64Range(monday-api.Day, monday+72*api.Day)
		now := moment.Draw(t, "now")
		query := feed.Query{
			Timeframe: rapid.SampledFrom([]api.Timeframe{
				hourly, {Seconds: 4 * api.Hour}, {Seconds: api.Day}, {Seconds: api.Week}, {Months: 1},
			}).Draw(t, "timeframe"),
			From:  rapid.OneOf(rapid.Just[int64](0), moment).Draw(t, "from"),
			To:    rapid.OneOf(rapid.Just[int64](1e11), moment).Draw(t, "to"),
			Limit: rapid.IntRange(1, 300).Draw(t, "limit"),
		}
		var want []indicators.Bar
		for _, bar := range all {
			start := query.Timeframe.Start(bar.Time)
			if bar.Time > now || start < query.From || start > query.To {
				continue
			}
			if last := len(want) - 1; last >= 0 && want[last].Time == start {
				sum := &want[last]
				sum.High, sum.Low, sum.Close, sum.Volume =
					max(sum.High, bar.High), min(sum.Low, bar.Low), bar.Close, sum.Volume+1
			} else {
				bar.Time = start
				want = append(want, bar)
			}
		}
		more := len(want) > query.Limit
		want = want[max(0, len(want)-query.Limit):]

		series, err := serving(all, native).Bars(context.Background(), query, time.Unix(now, 0))
		if err != nil {
			t.Fatal(err)
		}
		var got []indicators.Bar
		for i := range series.Bars.Len() {
			got = append(got, series.Bars.At(i))
		}
		forming := len(want) > 0 && query.Timeframe.Add(want[len(want)-1].Time, 1) > now
		if diff := cmp.Diff(want, got); diff != "" || series.More != more || series.Forming != forming {
			t.Fatalf("more %v, forming %v\n%s", series.More, series.Forming, diff)
		}
	})
}

func TestHistoryRefusesWhatItCannotGive(t *testing.T) {
	now := time.Unix(monday+60*api.Day, 0)
	history := serving(weekdayBars(), remote.Native{Timeframe: hourly, Count: 10, Depth: 7 * api.Day})
	_, err := history.Bars(t.Context(),
		feed.Query{Timeframe: api.Timeframe{Seconds: 90 * api.Minute}, To: 1e11, Limit: 1}, now)
	wantError(t, err, api.Unsupported, "90m")
	_, err = history.Bars(t.Context(), feed.Query{Timeframe: hourly, To: monday + api.Day, Limit: 1}, now)
	wantError(t, err, api.Unsupported, "only 7 days")

	fetch, pages := history.Fetch, 0
	history.Fetch = func(ctx context.Context, w remote.Window) (remote.Page, error) {
		pages++
		if pages == 2 {
			return remote.Page{}, api.Errorf(api.BrokerUnavailable, "down")
		}
		return fetch(ctx, w)
	}
	_, err = history.Bars(t.Context(), feed.Query{Timeframe: hourly, To: 1e11, Limit: 15}, now)
	wantError(t, err, api.BrokerUnavailable, "down")
}

func TestPagesAreAllOrNothing(t *testing.T) {
	follow := func(maxPages int, next map[string]string) ([]string, error) {
		return httpclient.Pages(t.Context(), maxPages,
			func(_ context.Context, cursor string) ([]string, string, error) {
				return []string{cursor}, next[cursor], nil
			})
	}
	if rows, err := follow(3, map[string]string{"": "a", "a": "b"}); err != nil ||
		!slices.Equal(rows, []string{"", "a", "b"}) {
		t.Error(rows, err)
	}
	_, err := follow(2, map[string]string{"": "a", "a": "b"})
	wantError(t, err, api.BrokerUnavailable, "2 pages")
	_, err = follow(9, map[string]string{"": "a", "a": "a"})
	wantError(t, err, api.BrokerUnavailable, "twice")
}

func wantError(t *testing.T, err error, code api.Code, text string) {
	t.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %#v, want %s with %q", err, code, text)
	}
}
