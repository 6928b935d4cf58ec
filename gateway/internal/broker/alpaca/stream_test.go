package alpaca_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/alpaca"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// receive fails only if nothing comes at all.
func receive[Value any](w *fixture, from <-chan Value) (value Value) {
	w.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		w.Fatal("nothing came")
	}
	return value
}

func inBackground(run func() error) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- run() }()
	return ended
}

func (w *fixture) streamOrders(ctx context.Context) (changes chan struct{}, ended <-chan error) {
	changes = make(chan struct{}, 100)
	return changes, inBackground(func() error { return w.driver.StreamOrders(ctx, func() { changes <- struct{}{} }) })
}

func TestAFillIsStreamed(t *testing.T) {
	w := inParallel(t)
	w.buy(`"type":"limit","limitPrice":195`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	changes, ended := w.streamOrders(ctx)
	receive(w, changes)
	w.move("AAPL", "194")
	receive(w, changes)
	cancel()
	w.Is(context.Canceled, receive(w, ended))
}

func TestAStreamThatIsCutOrFallsSilentReturns(t *testing.T) {
	w := inParallel(t)
	changes, ended := w.streamOrders(t.Context())
	receive(w, changes)
	w.fake.Streams.Drop()
	w.Fails(receive(w, ended), api.BrokerUnavailable, "closed")

	w.driver = w.connect(alpacatest.SecretKey)
	w.driver.PingEvery(10 * time.Millisecond)
	w.fake.Streams.Silent.Store(true)
	_, ended = w.streamOrders(t.Context())
	w.Fails(receive(w, ended), api.BrokerUnavailable, "stopped answering")
}

func TestAStreamShowsNoSecretAndFollowsNoRedirect(t *testing.T) {
	w := inParallel(t)
	w.Secret = "revoked-secret"
	w.driver = brokertest.Must(alpaca.NewUnpaced(alpaca.Settings{
		KeyID: alpacatest.KeyID, SecretKey: w.Secret, URL: w.URL + "?token=" + w.Secret,
	}, w.Now))(w)
	w.Fails(w.driver.StreamOrders(t.Context(), func() {}), api.BrokerUnavailable, "keyID and secretKey")
	w.Fails(w.driver.StreamPrices(t.Context(), []string{"AAPL"}, nil), api.BrokerUnavailable, "402: auth failed")
	w.Once("/stream", upstreamtest.Answer(307, "", "Location", w.URL+"/elsewhere"))
	w.Fails(w.driver.StreamOrders(t.Context(), func() {}), api.BrokerUnavailable, "cannot be reached")
	w.Is("0", w.Count("/elsewhere"))
}

func TestPricesAreStreamedOnEitherPlan(t *testing.T) {
	t.Parallel()
	symbols := []string{"AAPL", "BTC/USD", call200}
	for i := range 40 {
		symbols = append(symbols, fmt.Sprint("X", i))
	}
	for free, iex := range map[bool]int{false: 0, true: 1} {
		w := newFixture(t)
		w.fake.Streams.FreePlan.Store(free)
		quotes := make(chan api.Quote, 10)
		ended := inBackground(func() error {
			return w.driver.StreamPrices(t.Context(), symbols, func(quote api.Quote) { quotes <- quote })
		})
		for w.fake.Streams.Subscribers() < 2 && len(ended) == 0 {
			time.Sleep(time.Millisecond)
		}
		w.move("AAPL", "0") // no bid
		for symbol, bid := range map[string]string{"AAPL": "201", "BTC/USD": "59000"} {
			w.move(symbol, bid)
			quote := receive(w, quotes)
			w.Is(symbol+" "+bid+" "+bid+".01 "+bid+".005 true", quote.Symbol, quote.Bid, quote.Ask, quote.Last,
				quote.Timestamp.Equal(wednesday))
		}
		w.Is(iex, w.Count("/v2/iex"))
		w.Fails(w.driver.StreamPrices(t.Context(), []string{"SPY"}, nil), api.BrokerUnavailable, "connection limit")
		w.fake.Streams.Drop()
		w.Fails(receive(w, ended), api.BrokerUnavailable, "closed")
	}
}

// concerns gives the checks that did not pass.
func (w *fixture) concerns() string {
	var found []string
	for _, check := range w.driver.Preflight(w.Context()) {
		if check.Result != broker.CheckPassed {
			found = append(found,
				fmt.Sprint(check.Name, " failed=", check.Result == broker.CheckFailed, " ", check.Detail))
		}
	}
	return strings.Join(found, "\n")
}

func TestPreflightSaysWhatStandsInTheWay(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	w.Is("", w.concerns())
	for restrictions, want := range map[alpacatest.Restrictions]string{
		{AccountBlocked: true}: "blocked", {TradingBlocked: true}: "blocked", {SuspendedByUser: true}: "suspended",
	} {
		w.Do(func() { w.fake.Restrictions = restrictions })
		w.Contains(w.concerns(), "trading failed=true", want)
	}
	w.Do(func() { w.fake.Delayed, w.fake.OptionsLevel = true, 1 })
	w.Advance(70 * day)
	w.Always("corporate-actions", upstreamtest.Answer(404, `{"message":"Not Found"}`))
	w.Contains(w.concerns(), "data plan failed=false", "corporate actions failed=true", "AAPL on 2026-06-09")
	w.Contains(w.driver.Preflight(t.Context())[2].Detail, "level 1", "needs level 2")
	w.Is("1", w.writes())
}

func TestTheFakesFaultsReachTheDriver(t *testing.T) {
	w := inParallel(t)
	w.trade("AAPL", "buy", "1", "200")
	w.Do(func() { w.fake.OmitPositions = 1 })
	w.Is("0 1", len(brokertest.Must(w.driver.Account(t.Context()))(w).Positions), w.held().Quantity)

	w.Do(func() { w.fake.Outage = true })
	_, err := w.driver.Account(t.Context())
	w.Fails(err, api.BrokerUnavailable, "503")

	w.Do(func() { w.fake.Outage, w.fake.RateLimit = false, 2 })
	_, err = w.driver.Account(t.Context())
	w.Fails(err, api.BrokerUnavailable, "try again in")
	w.Do(func() { w.Is("1", w.fake.RateLimited) })
}
