package desk

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/platform/wait"
	"github.com/tickside/tickside/internal/trading/risk"
)

// A broker's streams only make the owner poll sooner. Nothing is decided on what they say.

const (
	// Each kind of wake-up may cause wakeBurst polls at once, and then one in each polling interval or wakeRefill,
	// whichever is shorter. They take the place of scheduled polls, so a burst cannot exhaust a rate limit.
	wakeBurst  = 5
	wakeRefill = 3 * time.Second
	// wakeGap is the least time between two wake-ups of one kind, in which further ones are merged.
	wakeGap = 50 * time.Millisecond
	// steadyStream is how long a connection must last for the next failure to count as the first.
	steadyStream = time.Minute
)

// signal is a request that merges with any other that is still waiting.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wakeUps carry requests for an early poll to the account's watcher.
type wakeUps struct {
	// orders and prices are raised by the streams, and poll when the rate allows one.
	orders, prices, poll signal
}

func newWakeUps() wakeUps { return wakeUps{newSignal(), newSignal(), newSignal()} }

// pace passes one kind of wake-up on to the watcher, no faster than is allowed.
func (a *account) pace(ctx context.Context, asked signal) {
	allowance := rate.NewLimiter(rate.Every(min(a.pollEvery(), wakeRefill)), wakeBurst)
	for {
		select {
		case <-ctx.Done():
			return
		case <-asked:
		}
		if allowance.Wait(ctx) == nil {
			a.wake.poll.raise()
			wait.For(ctx, wakeGap)
		}
	}
}

func (a *account) heldLevels() []api.OrderParams {
	if levels := a.levels.Load(); levels != nil {
		return *levels
	}
	return nil
}

// wakeIfReached asks for a poll if a price has reached a level that the gateway holds.
func (a *account) wakeIfReached(quote api.Quote) {
	for _, level := range a.heldLevels() {
		priced := risk.MarketPrice(quote, level.Side.Direction()).IsPositive()
		if priced && ledger.SameSymbol(level.Symbol, quote.Symbol) && reached(level, quote) != nil {
			a.wake.prices.raise()
		}
	}
}

// keepStreams keeps the broker's streams connected for as long as this process owns the account.
func (a *account) keepStreams(ctx context.Context) {
	streamer, streams := a.Broker.(broker.Streamer)
	if !streams {
		return
	}
	var orders, prices subscription
	defer orders.stop()
	defer prices.stop()
	var subscribed []string
	for wait.For(ctx, wakeGap) {
		owned := a.owner.held()
		symbols := symbolsOf(a.heldLevels())
		if !owned {
			orders.stop()
			symbols = nil
		} else if !orders.running() {
			orders.start(ctx, a.Key, func(ctx context.Context) error {
				return streamer.StreamOrders(ctx, a.wake.orders.raise)
			})
		}
		if !slices.Equal(symbols, subscribed) {
			prices.stop()
			subscribed = symbols
		}
		if len(symbols) > 0 && !prices.running() {
			prices.start(ctx, a.Key, func(ctx context.Context) error {
				return streamer.StreamPrices(ctx, symbols, a.wakeIfReached)
			})
		}
	}
}

// symbolsOf returns each symbol of the levels once, in order.
func symbolsOf(levels []api.OrderParams) (symbols []string) {
	for _, level := range levels {
		if !slices.ContainsFunc(symbols, func(symbol string) bool { return ledger.SameSymbol(symbol, level.Symbol) }) {
			symbols = append(symbols, level.Symbol)
		}
	}
	slices.Sort(symbols)
	return symbols
}

// subscription is a stream that is connected again whenever it fails.
type subscription struct {
	cancel context.CancelFunc
	group  sync.WaitGroup
}

func (s *subscription) running() bool { return s.cancel != nil }

func (s *subscription) start(ctx context.Context, account string, connect func(context.Context) error) {
	ctx, s.cancel = context.WithCancel(ctx)
	s.group.Go(func() {
		for failures := 1; ; failures++ {
			began := time.Now()
			err := connect(ctx)
			if time.Since(began) >= steadyStream {
				failures = 1
			}
			if failures == 1 && ctx.Err() == nil {
				slog.Warn("a broker's stream has ended; polling continues", "account", account, "error", err)
			}
			if !wait.For(ctx, backoff(failures)) {
				return
			}
		}
	})
}

func (s *subscription) stop() {
	if s.running() {
		s.cancel()
		s.group.Wait()
		s.cancel = nil
	}
}
