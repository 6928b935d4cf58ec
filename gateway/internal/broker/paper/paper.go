// Package paper is a broker that trades made-up money at the prices of any feed.
//
// It remembers only the loss limits between calls. Each loads the account, matches it
// against the prices that have arrived since, and saves it if anything happened.
// The caller holds the account's lock.
package paper

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Prices is where prices come from; *market.Market is one.
type Prices interface {
	PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error)
}

// Options describe one account.
type Options struct {
	Key string
	// Cash and Currency count only until the account is first used.
	Cash     api.Decimal
	Currency string
	// CommissionPct is of a fill's value. SlippagePct worsens market and stop fills.
	CommissionPct, CommissionPerOrder, SlippagePct api.Decimal

	// HoldTriggers is set in a process that may not trade: entry triggers then wait, and all else is matched.
	HoldTriggers bool

	Store  *store.Store
	Prices Prices
	Now    func() time.Time
}

// Broker is one paper account.
type Broker struct {
	options    Options
	lossPolicy atomic.Pointer[lossPolicy]
	// lastRead is the state as loadToRead last decoded it.
	lastRead atomic.Pointer[accountState]
}

var _ broker.Broker = (*Broker)(nil)

// New returns the account, without touching the disk.
func New(options Options) *Broker { return &Broker{options: options} }

// Mode is paper.
func (*Broker) Mode() api.Mode { return api.Paper }

// Capabilities are all but hedging.
func (*Broker) Capabilities(api.AssetClass) api.Capabilities {
	return api.Capabilities{
		MultiLeg: true,
		Shorts:   true, StopOrders: true, StopLimit: true, Day: true, GTC: true, IOC: true,
		ModifyQuantity: true, ReduceOnly: true, Stops: true, GTT: true, OCO: true,
	}
}

// Release does nothing, as there is no connection.
func (*Broker) Release() {}

// Account matches whatever is working, and returns what results.
func (b *Broker) Account(ctx context.Context) (account broker.Account, err error) {
	err = b.transact(ctx, func(s *accountTx) error {
		account = s.account()
		return nil
	})
	return account, err
}

// InstrumentQuote gives an instrument that has no currency the account's.
func (b *Broker) InstrumentQuote(ctx context.Context, symbol string) (broker.InstrumentQuote, error) {
	accountState, err := b.loadToRead()
	if err != nil {
		return broker.InstrumentQuote{}, err
	}
	prices, err := b.newSession(accountState).rates.open(ctx, symbol, feed.Latest)
	if err != nil {
		return broker.InstrumentQuote{}, err
	}
	return broker.InstrumentQuote{
		Instrument: prices.Instrument, Quote: prices.Quote, Rate: prices.rateAt(prices.Quote.Last),
		BarClock: prices.BarClock, Aliases: prices.Aliases,
	}, nil
}

// Preload implements broker.Preloader. A failure is met again by the call that needs the price.
func (b *Broker) Preload(ctx context.Context, wait time.Duration, symbols []string) {
	for _, symbol := range symbols {
		_, _ = b.InstrumentQuote(ctx, symbol)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	accountState, err := b.loadToRead()
	if err != nil {
		return
	}
	var group sync.WaitGroup
	for symbol, m := range accountState.Marks {
		if m.OnFile {
			group.Go(func() { _, _ = b.options.Prices.PriceHistory(ctx, symbol, feed.Latest) })
		}
	}
	group.Wait()
}

// Order is as of the last call that matched.
func (b *Broker) Order(_ context.Context, ref broker.Ref) (broker.Order, error) {
	if ended, err := b.endedOrder(ref); err != nil || ended != nil {
		return value(ended), err
	}
	accountState, err := b.load()
	if err != nil {
		return broker.Order{}, err
	}
	switch working := accountState.working(ref); {
	case working != nil:
		return working.Order, nil
	case ref.ClientID == "":
		return broker.Order{}, api.Errorf(api.NotFound, "the paper account has no order %q", ref.ID)
	}
	return broker.Order{}, broker.ErrNeverPlaced
}

// Fills returns every fill after the cursor, which is a fill's ID.
func (b *Broker) Fills(_ context.Context, cursor string) ([]broker.Fill, string, error) {
	after, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil && cursor != "" {
		return nil, "", api.Errorf(api.InvalidArgument, "%q is not a cursor of a paper account", cursor)
	}
	fills, err := b.fillsAfter(after)
	if len(fills) > 0 {
		cursor = fills[len(fills)-1].ID
	}
	return fills, cursor, err
}

// Place fills an order at once if the quote allows, and otherwise leaves it working.
func (b *Broker) Place(ctx context.Context, request broker.Request) (placed broker.Order, err error) {
	ref := broker.Ref{ClientID: request.ClientID}
	earlier, err := b.endedOrder(ref)
	if err != nil {
		return placed, err
	}
	err = b.transact(ctx, func(s *accountTx) error {
		if request.ClientID == "" || earlier != nil || s.working(ref) != nil || s.justEnded(ref) != nil {
			return broker.Rejected("an order needs a unique client ID, and %q is not", request.ClientID)
		}
		next := &order{Order: broker.Order{ID: strconv.FormatInt(s.LastOrder+1, 10), ClientID: request.ClientID}}
		submit := s.submit
		if len(request.Legs) > 0 {
			submit = s.submitLegs
		}
		if err := submit(ctx, next, request); err != nil {
			return err
		}
		s.LastOrder++
		placed = next.Order
		return nil
	})
	return placed, err
}

// Modify keeps the order's ID. If it is refused, the order works on as it was.
func (b *Broker) Modify(
	ctx context.Context, ref broker.Ref, request broker.Request,
) (modified broker.Order, err error) {
	err = b.transact(ctx, func(s *accountTx) error {
		old := s.working(ref)
		if old == nil {
			return s.notWorking(ref)
		}
		if old.Legs != nil {
			return broker.Rejected("a multi-leg order cannot be modified; cancel it and place another")
		}
		if key(request.Symbol) != key(old.Symbol) || request.Side != old.Side {
			return broker.Rejected("an order's symbol and side cannot change; cancel it and place another")
		}
		if request.Closes == "" {
			request.Closes = old.Closes
		}
		next := &order{Order: broker.Order{ID: old.ID, ClientID: old.ClientID}}
		next.Triggered = old.Triggered && request.Type == api.StopLimit &&
			api.SamePrice(request.StopPrice, old.StopPrice)
		all := slices.Clone(s.Working)
		s.removeOrder(old)
		if err := s.submit(ctx, next, request); err != nil {
			s.Working = all
			return err
		}
		modified = next.Order
		return nil
	})
	return modified, err
}

// Cancel needs no price.
func (b *Broker) Cancel(ctx context.Context, ref broker.Ref) error {
	return b.transact(ctx, func(s *accountTx) error {
		working := s.working(ref)
		if working == nil {
			return s.notWorking(ref)
		}
		s.end(working, api.OrderCancelled, "")
		return nil
	})
}

// Protect refuses a stop or target that the market has already reached.
func (b *Broker) Protect(ctx context.Context, held broker.Position, stop, target *api.Decimal) error {
	return b.transact(ctx, func(s *accountTx) error { return s.protect(ctx, held.PositionID, stop, target) })
}

// transact brings the account up to date, runs use, and saves both in at most one
// write. If use fails, it must have changed nothing.
func (b *Broker) transact(ctx context.Context, use func(*accountTx) error) error {
	accountState, err := b.load()
	if err != nil {
		return err
	}
	s := b.newSession(accountState)
	if err := s.startLosses(ctx); err != nil {
		return err
	}
	err = s.catchUp(ctx)
	if err == nil {
		err = use(s)
		s.checkLosses()
	}
	if failure := s.save(ctx); failure != nil {
		return failure
	}
	return err
}

func value[Value any](pointer *Value) (zero Value) {
	if pointer == nil {
		return zero
	}
	return *pointer
}
