package oanda_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestTheTransactionStreamReportsAFill(t *testing.T) {
	r := parallel(t)
	r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.095")})
	ctx, stop := context.WithTimeout(r.Context(), time.Minute)
	defer stop()
	calls := 0
	err := r.broker.StreamOrders(ctx, func() {
		calls++
		if calls == 1 {
			r.fake.Move("EUR_USD", number("1.094"))
		} else {
			stop()
		}
	})
	r.Is("2 true", calls, err != nil)
}

func TestThePriceStreamLeavesOutWhatOANDALacks(t *testing.T) {
	r := parallel(t)
	ctx, stop := context.WithTimeout(r.Context(), time.Minute)
	defer stop()
	var quotes []api.Quote
	_ = r.broker.StreamPrices(ctx, []string{"eur_usd", "AAPL"}, func(quote api.Quote) {
		quotes = append(quotes, quote)
		r.fake.Move("EUR_USD", number("1.2"))
		if len(quotes) == 2 {
			stop()
		}
	})
	r.Is(2, len(quotes))
	last := quotes[1]
	r.Is("eur_usd 1.2 1.2001 1.20005 true", last.Symbol, last.Bid, last.Ask, last.Last, last.Timestamp.Equal(wednesday))
}

func TestHeartbeatsKeepAStreamOpenAndSilenceEndsIt(t *testing.T) {
	const silence = 500 * time.Millisecond
	r := parallel(t, func(r *fixture) { r.settings.StreamSilence, r.fake.HeartbeatEvery = silence, 0 })
	time.AfterFunc(2*silence, func() { r.fake.Do(func() { r.fake.SilentStreams = true }) })
	calls := 0
	err := r.broker.StreamOrders(r.Context(), func() { calls++ })
	r.Fails(err, api.BrokerUnavailable, "silent")
	r.fake.Do(func() { r.Is("1 true", calls, r.fake.SilentStreams) })
}

func TestARefusedStreamShowsNoToken(t *testing.T) {
	r := parallel(t)
	r.fake.Once("/stream", upstreamtest.Answer(http.StatusUnauthorized, `{"errorMessage":"Bad `+oandatest.Token+`"}`))
	err := r.broker.StreamOrders(r.Context(), func() { t.Error("it reported that it was subscribed") })
	r.Fails(err, api.BrokerUnavailable, "Manage API Access")
}
