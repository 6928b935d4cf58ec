package desk

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/store"
)

// streamer is a broker whose streams the test feeds.
type streamer struct {
	*script
	orders chan error // nil is an update, and anything else ends the connection
	prices chan api.Quote
}

func (s *streamer) StreamOrders(ctx context.Context, changed func()) error {
	s.count("StreamOrders")
	for {
		changed()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-s.orders:
			if err != nil {
				return err
			}
		}
	}
}

func (s *streamer) StreamPrices(ctx context.Context, _ []string, update func(api.Quote)) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case quote := <-s.prices:
			update(quote)
		}
	}
}

// The times in this test are on synctest's clock.
func TestStreamsWakeAnOwnerThatPollsOnceAnHour(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		streams := &streamer{orders: make(chan error), prices: make(chan api.Quote)}
		w := onFake(t, basic, func(w *world) {
			w.extend = func(s *script) broker.Broker {
				streams.script = s
				return streams
			}
		})
		w.place("buy 10 A limit=99 stopLoss=95").ok()
		w.desk.accounts[0].PollEvery = time.Hour
		ctx, stop := context.WithCancel(t.Context())
		defer synctest.Wait()
		defer stop()
		go w.desk.Watch(ctx)
		other := New(Options{
			Store: store.New(w.dir), Now: w.desk.now, Ephemeral: true,
			Accounts: []Account{w.desk.accounts[0].Account},
		})
		t.Cleanup(func() { w.must(other.store.Close()) })
		pass := func(length time.Duration) {
			time.Sleep(length)
			synctest.Wait()
		}
		pass(time.Second)
		go other.Watch(ctx) // it does not become the owner, so it must not connect
		w.same("true", other.hasLastingWatcher(other.accounts[0]))
		streams.orders <- errors.New("dropped")
		pass(2 * time.Second)
		w.same("2", w.broker.calls["StreamOrders"])

		w.jump("A", "99")
		streams.orders <- nil
		pass(100 * time.Millisecond)
		w.same("1", len(w.desk.accounts[0].heldLevels()))

		reads := w.broker.calls["Account"]
		streams.prices <- w.market("A").Quote
		pass(time.Second)
		w.same("0", w.broker.calls["Account"]-reads)
		for range 1000 {
			streams.orders <- nil
			pass(3 * time.Millisecond)
		}
		w.same("true", w.broker.calls["Account"]-reads <= wakeBurst+1)

		w.jump("A", "95")
		streams.prices <- w.market("A").Quote
		pass(100 * time.Millisecond)
		w.same("0", len(w.fake.positions))
	})
}
