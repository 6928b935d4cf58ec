package runnertest

import (
	"context"
	"slices"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

// madeBars is a feed of one symbol's one-minute bars, which a test appends and revises.
type madeBars struct {
	feed.Feed
	instrument api.Instrument
	quote      func(context.Context) (api.Quote, error)

	mutex sync.Mutex
	bars  []indicators.Bar
}

func (*madeBars) Name() string { return "made" }

func (m *madeBars) Instrument(context.Context, string) (api.Instrument, error) {
	return m.instrument, nil
}

func (m *madeBars) Quote(ctx context.Context, _ string) (api.Quote, error) { return m.quote(ctx) }

func (m *madeBars) Bars(_ context.Context, query feed.Query) (feed.Series, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	inRange := slices.DeleteFunc(slices.Clone(m.bars), func(bar indicators.Bar) bool {
		return bar.Time < query.From || bar.Time > query.To
	})
	series := feed.Series{Symbol: m.instrument.Symbol, More: len(inRange) > query.Limit}
	for _, bar := range inRange[max(0, len(inRange)-query.Limit):] {
		series.Bars.Append(bar)
	}
	return series, nil
}

func (m *madeBars) change(edit func(bars *[]indicators.Bar)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	edit(&m.bars)
}
