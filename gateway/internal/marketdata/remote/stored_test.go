package remote_test

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata/barstore"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/indicators"
)

// hourlyMarket has a bar in five hours of every seven, from hour 100. A bar's volume
// goes on rising for 20 minutes after its end.
type hourlyMarket struct {
	remote.Source
	dir      string
	maxBytes int64
	now      int64
	scale    float64
	// Prices before the hour splitAt are twice as high, until the source rescales them.
	splitAt int64

	mu    sync.Mutex
	asked []feed.Query
	sent  int
}

func newHourlyMarket(dir string, hour int64) *hourlyMarket {
	return &hourlyMarket{dir: dir, maxBytes: barstore.DefaultMaxBytes, now: hour * api.Hour, scale: 1}
}

func (m *hourlyMarket) answer(query feed.Query) feed.Series {
	series := feed.Series{Symbol: "ACME"}
	for hour := int64(100); hour*api.Hour <= min(query.To, m.now); hour++ {
		if start := hour * api.Hour; hour%7 < 5 && start >= query.From {
			price := float64(hour) * m.scale
			if hour < m.splitAt {
				price *= 2
			}
			series.Bars.Append(indicators.Bar{
				Time: start, Open: price, High: price, Low: price, Close: price,
				Volume: float64(min(m.now-start, 80*api.Minute)),
			})
			series.Forming = start+api.Hour > m.now
		}
	}
	count := series.Bars.Len()
	series.Bars, series.More = series.Bars.Slice(max(count-query.Limit, 0), count), count > query.Limit
	return series
}

func (m *hourlyMarket) Bars(_ context.Context, query feed.Query) (feed.Series, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	series := m.answer(query)
	m.asked, m.sent = append(m.asked, query), m.sent+series.Bars.Len()
	return series, nil
}

func (*hourlyMarket) Instrument(context.Context, string) (api.Instrument, error) {
	return api.Instrument{}, nil
}

// check asks as a new process would, and compares the answer with the source's own.
func (m *hourlyMarket) check(ctx context.Context, t rapid.TB, query feed.Query) {
	t.Helper()
	clock := func() time.Time { return time.Unix(m.now, 0) }
	prices := remote.NewFeed("acme", m, clock)
	prices.StoreBars(barstore.New(m.dir, m.maxBytes, clock), "acme")
	got, err := prices.Bars(ctx, query)
	want := m.answer(query)
	if err != nil || !slices.Equal(got.Bars.Time, want.Bars.Time) || !slices.Equal(got.Bars.Close, want.Bars.Close) ||
		!slices.Equal(got.Bars.Volume, want.Bars.Volume) || got.More != want.More || got.Forming != want.Forming ||
		!cmp.Equal(got.Warnings, want.Warnings, cmpopts.EquateEmpty()) {
		t.Errorf("%+v: got %d bars (more %t), want %d (more %t), or their values differ; %v",
			query, got.Bars.Len(), got.More, want.Bars.Len(), want.More, err)
	}
}

// cost is the requests and the bars that a query takes.
func (m *hourlyMarket) cost(ctx context.Context, t *testing.T, query feed.Query) [2]int {
	t.Helper()
	m.asked, m.sent = nil, 0
	m.check(ctx, t, query)
	return [2]int{len(m.asked), m.sent}
}

func hourRange(from, to int64, limit int) feed.Query {
	return feed.Query{
		Symbol: "ACME", Timeframe: api.Timeframe{Seconds: api.Hour},
		From: from * api.Hour, To: to * api.Hour, Limit: limit,
	}
}

var allHours = hourRange(0, math.MaxInt32, 100_000)

func TestTheStoreNeverChangesAnAnswer(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		m := newHourlyMarket(t.TempDir(), rapid.SampledFrom([]int64{130, 300, 7000}).Draw(r, "hour"))
		m.maxBytes = rapid.SampledFrom([]int64{100_000, barstore.DefaultMaxBytes}).Draw(r, "size")
		for range 8 {
			m.now += rapid.SampledFrom([]int64{0, 0, 600, 4000, api.Day, 9 * api.Day}).Draw(r, "wait")
			m.scale *= rapid.SampledFrom([]float64{1, 1, 1, 1, 1, 1, 0.5}).Draw(r, "split")
			hour := rapid.Int64Range(0, m.now/api.Hour+10)
			query := hourRange(hour.Draw(r, "from"), m.now/api.Hour+10-hour.Draw(r, "back"),
				rapid.SampledFrom([]int{100_000, 1, 2, 3, 20, 2048, 3000}).Draw(r, "limit"))
			m.check(cache.WithRefresh(t.Context(), rapid.IntRange(0, 9).Draw(r, "refresh") == 9), r, query)
		}
	})
}

func TestStoredBarsAreFetchedOnceAndExtendedAtBothEnds(t *testing.T) {
	// Hours 100 to 6999 hold 4,928 bars.
	m := newHourlyMarket(t.TempDir(), 6999)
	for _, step := range []struct {
		name    string
		query   feed.Query
		refresh bool
		want    [2]int
	}{
		{"the middle", hourRange(1400, 2099, 9999), false, [2]int{1, 500}},
		{"the same", hourRange(1400, 2099, 9999), false, [2]int{1, 2}},
		{"apart", hourRange(3500, 4199, 9999), false, [2]int{1, 500}},
		{"the rest, with an overlap at each join", allHours, false, [2]int{3, 3928 + 2 + 3 + 1}},
		{"all again", allHours, false, [2]int{1, 2}},
		{"forced", allHours, true, [2]int{1, 4928}},
	} {
		if got := m.cost(cache.WithRefresh(t.Context(), step.refresh), t, step.query); got != step.want {
			t.Errorf("%s: got %v requests and bars, want %v", step.name, got, step.want)
		}
	}
	m.scale = 0.25
	m.check(t.Context(), t, hourRange(1400, 2099, 9999))
	if got := m.cost(t.Context(), t, hourRange(3500, 4199, 9999)); got != [2]int{1, 500} {
		t.Errorf("after a split, another range took %v requests and bars", got)
	}
}

func TestASourceThatRescalesDaysAfterASplitIsNoticed(t *testing.T) {
	m := newHourlyMarket(t.TempDir(), 7050)
	m.splitAt = 7000
	m.check(t.Context(), t, allHours)
	m.splitAt, m.now = 0, m.now+api.Day
	m.check(t.Context(), t, allHours)
}

func TestADamagedStoreIsReplaced(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"not a database": func([]byte) []byte { return []byte("this is something else altogether") },
		"empty":          func([]byte) []byte { return nil },
		"cut short":      func(data []byte) []byte { return data[:len(data)/2] },
		"one byte":       func(data []byte) []byte { data[len(data)/2+99]++; return data },
	} {
		m := newHourlyMarket(t.TempDir(), 6999)
		m.check(t.Context(), t, allHours)
		path := filepath.Join(m.dir, barstore.FileName)
		data, err := os.ReadFile(path)
		if err != nil || os.WriteFile(path, damage(data), 0o600) != nil {
			t.Fatal(err)
		}
		first, second := m.cost(t.Context(), t, allHours), m.cost(t.Context(), t, allHours)
		if first != [2]int{1, 4928} || second != [2]int{1, 2} {
			t.Errorf("%s: got %v and then %v requests and bars", name, first, second)
		}
	}
}

func TestBarsAreFetchedWhenTheStoreCannotBeWritten(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	m := newHourlyMarket(filepath.Join(file, "state"), 300)
	m.check(t.Context(), t, allHours)
	m.check(t.Context(), t, allHours)
}

func TestProcessesShareAStoreOfBoundedSize(t *testing.T) {
	m := newHourlyMarket(t.TempDir(), 6999)
	m.maxBytes = 600_000
	var group sync.WaitGroup
	for _, symbol := range []string{"A", "A", "B", "C", "D", "E", "F", "G"} { // each has 240 KB of bars
		group.Go(func() {
			query := allHours
			query.Symbol = symbol
			m.check(t.Context(), t, query)
			m.check(t.Context(), t, query)
		})
	}
	group.Wait()
	info, err := os.Stat(filepath.Join(m.dir, barstore.FileName))
	if err != nil || info.Size() > m.maxBytes*3/2 {
		t.Errorf("got %+v, %v", info, err)
	}
}
