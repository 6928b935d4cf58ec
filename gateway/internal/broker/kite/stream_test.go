package kite_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestTheStreamReportsAFill(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.Place(bidShares)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	calls := 0
	err := r.driver.StreamOrders(ctx, func() {
		calls++
		if calls == 1 {
			r.Move(kitetest.Share, 1475)
		} else {
			stop()
		}
	})
	r.Is("2 true", calls, err != nil)
}

func TestTicksBecomeQuotes(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var quotes []string
	_ = r.driver.StreamPrices(ctx, []string{"nse:infy", "NSE:NIFTY 50", "AAPL"}, func(q api.Quote) {
		quotes = append(quotes, fmt.Sprint(q.Symbol, " ", q.Bid, q.Ask, q.Last, q.Timestamp.Equal(r.Now())))
		switch len(quotes) {
		case 2:
			r.Move(kitetest.Share, 1499.35)
		case 3:
			stop()
		}
	})
	slices.Sort(quotes)
	r.Is([]string{
		"NSE:NIFTY 50 24030 24030 24030 true", "nse:infy 1499.35 1499.4 1499.35 true",
		"nse:infy 1500 1500.05 1500 true",
	}, quotes)
}

func TestHeartbeatsKeepAStreamOpenAndSilenceEndsIt(t *testing.T) {
	t.Parallel()
	const silence = 500 * time.Millisecond
	r := newFixture(t, func(r *fixture) { r.settings.StreamSilence, r.HeartbeatEvery = silence, 0 })
	time.AfterFunc(2*silence, func() { r.Do(func() { r.SilentStreams = true }) })
	calls := 0
	err := r.driver.StreamOrders(t.Context(), func() { calls++ })
	r.Fails(err, api.BrokerUnavailable, "silent")
	r.Do(func() { r.Is("1 true", calls, r.SilentStreams) })
}

// sendBrokenFrames sends ticks that are cut short, and then an error that repeats the credentials.
func sendBrokenFrames(w http.ResponseWriter, request *http.Request, _ func()) {
	connection, err := websocket.Accept(w, request, nil)
	if err != nil {
		return
	}
	defer func() { _ = connection.CloseNow() }()
	for _, message := range [][]byte{{}, {0, 1}, {0, 1, 0}, {0, 2, 0, 184, 1, 2}, {0, 1, 0, 0}} {
		_ = connection.Write(request.Context(), websocket.MessageBinary, message)
	}
	_ = connection.Write(request.Context(), websocket.MessageText,
		fmt.Appendf(nil, `{"type":"error","data":"refused %s"}`, request.URL.RawQuery))
	for err == nil { // until the client hangs up
		_, _, err = connection.Read(request.Context())
	}
}

func TestAFailedStreamShowsNoCredentials(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	_, _ = r.driver.Instrument(t.Context(), kitetest.Share) // the faults are then the stream's alone
	for words, fault := range map[string]upstreamtest.Fault{
		"403": upstreamtest.Answer(http.StatusForbidden, ""), "EOF": upstreamtest.DropRequest,
		"302": upstreamtest.Answer(http.StatusFound, "", "Location", r.URL+"/elsewhere"), "refused": sendBrokenFrames,
	} {
		r.Always("", fault)
		err := r.driver.StreamPrices(t.Context(), []string{kitetest.Share}, func(api.Quote) { t.Error("a quote") })
		for _, r.Secret = range []string{kitetest.Token, kitetest.APIKey} {
			r.Fails(err, api.BrokerUnavailable, words)
		}
		r.Mend()
	}
}
