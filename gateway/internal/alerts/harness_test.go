package alerts

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/barfile"
)

var firstDay = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// rig is a state directory and a folder of daily bar files. Its own service sets and lists, and does not watch.
type rig struct {
	testing.TB
	*Service
	state, data string
	days        map[string]int // how many bars each symbol has
	ahead       atomic.Int64   // of the real clock
}

func newRig(t testing.TB) *rig {
	r := &rig{TB: t, state: t.TempDir(), data: t.TempDir(), days: map[string]int{}}
	r.Service = r.open(r.data)
	return r
}

func (r *rig) now() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }

// open returns the service of another process.
func (r *rig) open(data string) *Service {
	feeds := feed.NewChain(demo.New(r.now))
	if data != "" {
		folder, err := files.New(data, barfile.Options{}, r.now)
		require.NoError(r, err)
		feeds.InsertBefore("demo", folder)
	}
	market, db := &marketdata.Market{Feeds: feeds, Now: r.now}, store.New(r.state)
	r.Cleanup(func() { db.Close() })
	svc := New(Options{Store: db, Market: market, Scheduler: barclose.New(market), DataDir: data})
	svc.tick, svc.reportAfter = 20*time.Millisecond, 300*time.Millisecond
	return svc
}

func (r *rig) watchWith(svc *Service) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var group sync.WaitGroup
	group.Go(func() { svc.Watch(ctx) })
	stop = func() {
		cancel()
		group.Wait()
	}
	r.Cleanup(stop)
	return stop
}

func (r *rig) watch() (stop func()) { return r.watchWith(r.open(r.data)) }

func (r *rig) path(symbol string) string { return filepath.Join(r.data, symbol+".csv") }

// addRows appends a day for each "open,high,low,close,split".
func (r *rig) addRows(symbol string, rows ...string) {
	var text strings.Builder
	if r.days[symbol] == 0 {
		text.WriteString("date,volume,open,high,low,close,stock splits\n")
	}
	for _, row := range rows {
		fmt.Fprintf(&text, "%s,100,%s\n", firstDay.AddDate(0, 0, r.days[symbol]).Format(time.DateOnly), row)
		r.days[symbol]++
	}
	file, err := os.OpenFile(r.path(symbol), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(r, err)
	defer file.Close()
	_, err = file.WriteString(text.String())
	require.NoError(r, err)
}

// add appends days on which the price does not move.
func (r *rig) add(symbol string, closes ...float64) {
	var rows []string
	for _, price := range closes {
		rows = append(rows, fmt.Sprintf("%v,%[1]v,%[1]v,%[1]v,0", price))
	}
	r.addRows(symbol, rows...)
}

func (r *rig) trySet(arguments string) (*api.SavedAlert, error) {
	request, err := jsonbind.Decode[api.AlertRequest]([]byte(arguments), nil)
	if err != nil {
		return nil, err
	}
	return r.Set(r.Context(), request)
}

func (r *rig) set(arguments string) *api.SavedAlert {
	r.Helper()
	saved, err := r.trySet(arguments)
	require.NoError(r, err)
	return saved
}

func (r *rig) alert(name string) api.Alert {
	listed, err := r.Get(r.Context(), &api.AlertsQuery{Name: name})
	require.NoError(r, err)
	return listed.Alerts[0]
}

func (r *rig) await(name, what string, holds func(api.Alert) bool) {
	r.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(r.alert(name)); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("never true: %s; the alert is %+v", what, r.alert(name))
		}
	}
}

// caughtUp waits until an alert has judged the last bar of each of some symbols.
func (r *rig) caughtUp(name string, symbols ...string) {
	r.Helper()
	for _, symbol := range symbols {
		r.await(name, "it has judged the last bar of "+symbol, func(alert api.Alert) bool {
			for _, s := range alert.Symbols {
				if s.Symbol == symbol {
					return s.Time.Equal(firstDay.AddDate(0, 0, r.days[symbol]-1))
				}
			}
			return false
		})
	}
}

func (r *rig) events() []api.Event {
	rows, err := store.Query[api.Event](r.Store, `SELECT id, body FROM events ORDER BY id`)
	require.NoError(r, err)
	return store.Bodies(rows)
}

// firings describes an alert's firings as "SYMBOL day price", where the first bar is day 0.
func (r *rig) firings(name string) (described []string) {
	for _, event := range r.events() {
		if event.Name == name && event.Price != nil {
			day := event.PriceTime.Sub(firstDay) / (24 * time.Hour)
			described = append(described, fmt.Sprintf("%s %d %s", event.Symbol, day, event.Price))
		}
	}
	return described
}
