//go:build external

package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

// swingCloses are a round's bars. swingStrategy buys at the second's open, and sells at the fourth's.
var swingCloses = []int{102, 104, 98, 96}

const swingStrategy = `data: {symbol: SWING, timeframe: 1D}
long: {entry: "close > 100", exit: "close < 100"}
size: {units: 10}
stop: {percent: 50}`

// strategist adds bars to SWING.csv, and requires the fills and alerts that they must cause. One run, one alert and
// one event stream last for the whole soak. Another of each is started and ended in every round.
type strategist struct {
	*soakClient
	sidecar *server
	key     string
	day     time.Time // of the next bar
	events  <-chan api.Event
}

func newStrategist(b *testing.B, sidecar *server, key, data string) *soakClient {
	s := &strategist{
		soakClient: &soakClient{
			b: b, name: "strategist", data: data, send: sendOverREST(sidecar, keyed{&http.Transport{}, key}),
		},
		sidecar: sidecar, key: key, day: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	writeFile(b, data, "SWING.csv", "date,open,high,low,close\n")
	s.addBars(96, 96, 96)
	s.round = s.swing
	return s.soakClient
}

func (s *strategist) swing(n int) {
	if n == 0 {
		s.events = s.follow(s.b.Context())
		s.begin("lasting", "lasting")
		s.gets("set_alert", object{"name": "on the clock", "symbols": "DEMO-COIN", "timeframe": "1m",
			"rule": "close > open", "repeat": true}, object{"status": "active"})
	}
	round, end := context.WithTimeout(s.b.Context(), soakPatience)
	defer end()
	passing, events := fmt.Sprint("passing-", n), s.follow(round)
	s.begin("passing", passing)
	s.addBars(swingCloses...)
	for _, stream := range []<-chan api.Event{s.events, events} {
		s.await(round, stream, "alert lasting", "alert "+passing, "buy lasting", "sell lasting", "buy passing",
			"sell passing")
	}
	s.gets("get_strategies", object{"runID": "lasting"}, object{"runs.0.status": "running"})
	s.gets("get_performance", object{"accountKey": "lasting"}, object{"summary.trades": n + 1})
	s.gets("stop_strategy", object{"runID": passing}, object{"status": "stopped"})
	s.gets("delete_alert", object{"name": passing}, object{"deleted": true})
	time.Sleep(time.Second)
}

// begin starts a run and sets an alert, both with that name.
func (s *strategist) begin(account, name string) {
	s.gets("start_strategy", object{"accountKey": account, "runID": name, "yaml": swingStrategy},
		object{"status": "running"})
	s.gets("set_alert", object{"name": name, "symbols": "SWING", "rule": "close > 100", "repeat": true},
		object{"status": "active"})
}

func (s *strategist) addBars(closes ...int) {
	var rows strings.Builder
	for _, price := range closes {
		fmt.Fprintf(&rows, "%s,%[2]d,%[2]d,%[2]d,%[2]d\n", s.day.Format(time.DateOnly), price)
		s.day = s.day.AddDate(0, 0, 1)
	}
	file, err := os.OpenFile(filepath.Join(s.data, "SWING.csv"), os.O_APPEND|os.O_WRONLY, 0)
	if err == nil {
		defer file.Close()
		_, err = file.WriteString(rows.String())
	}
	if err != nil {
		s.b.Error(err)
	}
}

// follow passes on SWING's fills and alerts from /events, until ctx or the stream ends.
func (s *strategist) follow(ctx context.Context) <-chan api.Event {
	events := make(chan api.Event)
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.sidecar.url+"/events", nil) // the URL is sound
	//nolint:bodyclose // the goroutine closes it
	response, err := keyed{http.DefaultTransport, s.key}.RoundTrip(request)
	if err != nil {
		s.b.Error(err)
		close(events)
		return events
	}
	go func() {
		defer close(events)
		defer response.Body.Close()
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			var event api.Event
			data, isData := strings.CutPrefix(lines.Text(), "data: ")
			if !isData || json.Unmarshal([]byte(data), &event) != nil || event.Symbol != "SWING" ||
				event.Type != api.FillEvent && event.Type != api.AlertEvent {
				continue
			}
			select {
			case events <- event:
			case <-ctx.Done():
				return
			}
		}
	}()
	return events
}

// await requires the stream's next events to be those named, once each and in any order.
func (s *strategist) await(ctx context.Context, events <-chan api.Event, awaited ...string) {
	for len(awaited) > 0 && !s.b.Failed() {
		select {
		case event := <-events:
			name := fmt.Sprint(event.Side, " ", event.AccountKey)
			if event.Type == api.AlertEvent {
				name = "alert " + event.Name
			}
			at := slices.Index(awaited, name)
			if at < 0 {
				s.b.Errorf("the stream gave %+v, and not one of %q", event, awaited)
				return
			}
			awaited = slices.Delete(awaited, at, at+1)
		case <-ctx.Done():
			s.b.Errorf("the stream never gave %q", awaited)
		}
	}
}
