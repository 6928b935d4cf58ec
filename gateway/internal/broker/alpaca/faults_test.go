package alpaca_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/alpaca"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/upstream"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (w *fixture) paced() broker.Broker {
	w.Do(func() { w.fake.RateLimit = alpacatest.DocumentedRateLimit })
	settings := alpaca.Settings{KeyID: alpacatest.KeyID, SecretKey: alpacatest.SecretKey, URL: w.URL}
	w.driver = brokertest.Must(alpaca.New(settings, upstream.Env{Now: w.Now}))(w)
	return w.driver
}

func (w *fixture) faults() brokertest.Faults {
	return brokertest.Faults{
		Harness: brokertest.Harness{
			Broker: w.driver, Symbols: []string{"AAPL"}, Patience: time.Nanosecond,
			Move: func(symbol string, price api.Decimal) { w.move(symbol, price.String()) },
		},
		Kit: w.Kit, HidePositionOnce: func() { w.Do(func() { w.fake.OmitPositions = 1 }) },
		RefuseCloses: func(refuse bool) { w.Do(func() { w.fake.RefuseMarketCloses = refuse }) }, ClosesWithLimit: true,
		Outage: func() { w.Always("", upstreamtest.HTMLPage(http.StatusServiceUnavailable)) }, Mend: w.Mend,
		DisconnectDuringClose: brokertest.DisconnectDuring(w.Server, posts),
		Split: func(newShares, oldShares int64) {
			w.split(newShares, oldShares, false)
			_ = w.Desk.Poll(w.Context(), "main")
			w.Advance(7 * time.Hour)
			w.Do(w.fake.Open)
		},
		RateLimit: w.paced,
		RateLimited: func() (count int) {
			w.Do(func() { count = w.fake.RateLimited })
			return count
		},
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	brokertest.RunFaults(t, func(t *testing.T) brokertest.Faults { return newFixture(t).faults() })
}

func TestRequestsFromFillToStop(t *testing.T) {
	w := inParallel(t)
	brokertest.CountRequestsToStop(brokertest.Streaming{Faults: w.faults(), Server: w.Server}, 15)
}

func BenchmarkTableStopAfterFill(b *testing.B) {
	w := newFixture(b)
	w.paced()
	brokertest.TimeStop(b, "Alpaca", brokertest.Streaming{Faults: w.faults(), Server: w.Server})
}

func TestAnOptionWithOneSideOfAQuoteFiresItsStop(t *testing.T) {
	t.Parallel()
	for _, quote := range []string{`"bp":0.5,"ap":0`, `"bp":0,"ap":0.5`} {
		w := newFixture(t)
		w.move(call200, "5")
		w.Place(`{"symbol":"` + call200 + `","side":"buy","quantity":100,"stopLoss":4}`)
		w.Advance(time.Second)
		w.Always("GET options/snapshots", upstreamtest.Answer(http.StatusOK, fmt.Sprintf(
			`{"snapshots":{%q:{"latestQuote":{"t":%q,%s}}}}`, call200, w.Now().Format(time.RFC3339), quote)))
		w.Must(w.Desk.Poll(t.Context(), "main"))
		w.Is("0", len(w.Positions()))
	}
}

func TestAWaitingAdditionWithAWiderStopHasOneWarning(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	warnings := w.buy(`"type":"limit","limitPrice":195,"stopLoss":185`).Warnings
	w.Is("1", len(warnings))
	w.Contains(warnings[0], "keep their own")
}

func TestALostCloseIsSentAgainUnderItsOwnID(t *testing.T) {
	t.Parallel()
	notFound := upstreamtest.Answer(http.StatusNotFound, `{"code":40410000,"message":"order not found"}`)
	refused := upstreamtest.Answer(http.StatusForbidden, `{"code":40310000,"message":"not now"}`)
	for name, fail := range map[string]func(*fixture){
		"it never arrived": func(w *fixture) { w.Once(posts, upstreamtest.DropRequest) },
		"the second is refused": func(w *fixture) {
			w.Once(posts, upstreamtest.DropRequest)
			w.Once(posts, refused)
		},
		"it filled, but is not found": func(w *fixture) {
			w.Once(posts, upstreamtest.DropReply)
			w.Always("GET by_client_order_id", notFound)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := inParallel(t)
			w.buy(`"type":"market"`)
			fail(w)
			closed := brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"AAPL","quantity":4`))(w)
			for range 3 {
				w.Advance(5 * time.Second)
				w.Must(w.Desk.Poll(t.Context(), "main"))
			}
			w.Is("6", w.held().Quantity)
			for _, request := range w.Requests(posts)[1:] {
				w.Contains(string(request.Body), closed.OrderID)
			}
		})
	}
}
