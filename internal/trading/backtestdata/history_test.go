package backtestdata

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
)

// minutes are count one-minute bars at one price, from the start of 2020 and offset seconds.
func minutes(count int, price float64, offset int64) indicators.Bars {
	bars := indicators.MakeBars(count)
	for i := range int64(count) {
		bars.Append(indicators.Bar{
			Time: 1577836800 + offset + 60*i, Open: price, High: price, Low: price, Close: price,
		})
	}
	return bars
}

type feed struct {
	source string
	bars   indicators.Bars
}

// changingSource answers each request for bars from the next feed.
type changingSource struct {
	Source
	feeds []feed
}

func (s *changingSource) ClosedBars(_ context.Context, request *api.ClosedBarsRequest) (*api.ClosedBars, error) {
	now := s.feeds[0]
	s.feeds = s.feeds[1:]
	end := now.bars.Len()
	if !request.End.IsZero() {
		end, _ = slices.BinarySearch(now.bars.Time, request.End.First()-59)
	}
	start := max(0, end-request.Limit)
	return &api.ClosedBars{
		Symbol: "X", Source: now.source, More: start > 0, Columns: api.PackBars(now.bars.Slice(start, end)),
	}, nil
}

func TestPagesAreJoinedOnlyIfTheBarsDidNotChange(t *testing.T) {
	const count = pageBars + 10
	first := feed{"files", minutes(count, 100, 0)}
	read := func(second feed) (*history, error) {
		l := Loader{Source: &changingSource{feeds: []feed{first, second}}}
		return l.fetchPages(t.Context(), api.BacktestData{Symbol: "X", Timeframe: api.Timeframe{Seconds: api.Minute}},
			0, 2*pageBars, new(api.Instrument))
	}
	if past, err := read(feed{"files", minutes(count+5, 100, 0)}); err != nil || past == nil ||
		!slices.Equal(past.bars.Time, first.bars.Time) {
		t.Errorf("newer bars alone must not spoil the join: %v", err)
	}
	for change, second := range map[string]feed{
		"a split":      {"files", minutes(20, 50, 0)},
		"other times":  {"files", minutes(20, 100, -30)},
		"a cut file":   {"files", minutes(5, 100, 0)},
		"another feed": {"demo", minutes(20, 100, 0)},
	} {
		if _, err := read(second); !api.HasCode(err, api.FeedUnavailable) ||
			!strings.Contains(err.Error(), "changed while") {
			t.Errorf("%s gave %v", change, err)
		}
	}
}
