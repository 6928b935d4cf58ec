package runner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/runner"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/sidecar/backtests"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/risk"
)

// A bar's volume is the signal of the specs that trade on an exchange.
const (
	hold, buy, sell = 1, 2, 3
	byVolume        = `long: {entry: "volume == 2", exit: "volume == 3"}, size: {units: 10}`
)

// exchangeFeed has stocks on New York's calendar, whose bars a test adds. Each costs 100 unless it is worthless.
type exchangeFeed struct {
	feed.Feed
	unix      atomic.Int64
	mutex     sync.Mutex
	bars      map[string][]indicators.Bar
	worthless sync.Map
	// slow holds the symbols whose bars arrive after the others'.
	slow sync.Map
}

func (f *exchangeFeed) now() time.Time { return time.Unix(f.unix.Load(), 0) }

func (*exchangeFeed) Name() string { return "exchange" }

func (*exchangeFeed) Instrument(_ context.Context, symbol string) (api.Instrument, error) {
	one := decimal.NewFromInt(1)
	terms := api.Instrument{
		Symbol: symbol, AssetClass: api.Stock, Currency: "USD", Tick: decimal.New(1, -2), Step: one, MinQuantity: one,
	}
	terms.Calendar, terms.Leverage = "XNYS", one
	return terms, nil
}

func (f *exchangeFeed) price(symbol string) float64 {
	if _, isWorthless := f.worthless.Load(symbol); isWorthless {
		return 0
	}
	return 100
}

// Quote is always fresh, as one from outside the session may be, so only the calendar keeps a run from trading.
func (f *exchangeFeed) Quote(_ context.Context, symbol string) (api.Quote, error) {
	price := decimal.NewFromFloat(f.price(symbol))
	return api.Quote{Symbol: symbol, Timestamp: f.now(), Last: price, Bid: price, Ask: price}, nil
}

func (f *exchangeFeed) flatBar(symbol string, at int64, volume float64) indicators.Bar {
	price := f.price(symbol)
	return indicators.Bar{Time: at, Open: price, High: price, Low: price, Close: price, Volume: volume}
}

func (f *exchangeFeed) PriceHistory(ctx context.Context, symbol string, _ int64) (feed.PriceHistory, error) {
	history := feed.PriceHistory{
		Instrument: must(f.Instrument(ctx, symbol)), Quote: must(f.Quote(ctx, symbol)),
		Timeframe: api.Timeframe{Seconds: 1},
	}
	history.Bars.Append(f.flatBar(symbol, f.unix.Load(), 1))
	return history, nil
}

func (f *exchangeFeed) Bars(_ context.Context, query feed.Query) (feed.Series, error) {
	if _, isSlow := f.slow.Load(query.Symbol); isSlow {
		time.Sleep(100 * time.Millisecond)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	var bars indicators.Bars
	for _, bar := range f.bars[query.Symbol] {
		bars.Append(bar)
	}
	return feed.Resample(bars, calendar.XNYS.Timeline(bars.Time, query.Timeframe), query, f.unix.Load())
}

// faultyBroker is the paper broker, which a test can make refuse sales or misreport its positions.
type faultyBroker struct {
	*paper.Broker
	// refusal is why it refuses sales, if it does.
	refusal          atomic.Pointer[string]
	doublesPositions atomic.Bool
}

func (b *faultyBroker) Place(ctx context.Context, request broker.Request) (broker.Order, error) {
	if refusal := b.refusal.Load(); refusal != nil && request.Side == api.Sell {
		return broker.Order{}, broker.Rejected("%s", *refusal)
	}
	return b.Broker.Place(ctx, request)
}

func (b *faultyBroker) Account(ctx context.Context) (broker.Account, error) {
	account, err := b.Broker.Account(ctx)
	if b.doublesPositions.Load() {
		account.Positions = slices.Clone(account.Positions)
		for i, held := range account.Positions {
			account.Positions[i].Quantity = held.Quantity.Add(held.Quantity)
		}
	}
	return account, err
}

// exchange is an account of 100,000 whose run takes a turn only when the test says, each time as after a restart.
type exchange struct {
	*testing.T
	feed    *exchangeFeed
	broker  *faultyBroker
	service *runner.Service
}

func newExchange(t *testing.T, ordersPerMinute int) *exchange {
	t.Parallel()
	e := &exchange{T: t, feed: &exchangeFeed{bars: map[string][]indicators.Bar{}}}
	now, database := e.feed.now, store.New(t.TempDir())
	t.Cleanup(func() { database.Close() })
	prices := &marketdata.Market{Feeds: feed.NewChain(e.feed), Now: now}
	e.broker = &faultyBroker{Broker: paper.New(paper.Options{
		Key: "main", Cash: decimal.NewFromInt(100_000), Currency: "USD", Store: database, Prices: prices, Now: now,
	})}
	account := desk.Account{Key: "main", Driver: "paper", Broker: e.broker}
	account.Policy.Limits = risk.DefaultLimits()
	account.Policy.Limits.MaxOrdersPerMinute = ordersPerMinute
	e.service = runner.New(runner.Options{
		Store: database, Market: prices, Scheduler: barclose.New(prices), Now: now,
		Desk: desk.New(desk.Options{Store: database, Now: now, Accounts: []desk.Account{account}}),
	})
	return e
}

// utc reads a time of 2024, such as "03-08 21:00:00".
func utc(text string) time.Time { return must(time.Parse(time.DateTime, "2024-"+text)) }

// addBars gives AAA, BBB and CCC, in that order, a bar with each signal. A signal of 0 leaves the bar out.
func (e *exchange) addBars(start string, signals ...float64) {
	e.feed.mutex.Lock()
	defer e.feed.mutex.Unlock()
	for i, symbol := range []string{"AAA", "BBB", "CCC"}[:len(signals)] {
		if signals[i] != 0 {
			e.feed.bars[symbol] = append(e.feed.bars[symbol], e.feed.flatBar(symbol, utc(start).Unix(), signals[i]))
		}
	}
}

func (e *exchange) startAt(at time.Time, request api.RunRequest, spec string) *api.Run {
	e.Helper()
	e.feed.unix.Store(at.Unix())
	parsed, _, err := backtests.ParseSpec("spec.yaml", []byte(spec))
	check(e, err)
	request.Spec = parsed
	started, err := e.service.Start(e.Context(), &request)
	check(e, err)
	return started
}

// startDaily starts the run "r" before the open of Tuesday 4 June, with Monday's signals.
func (e *exchange) startDaily(symbols, rules string, signals ...float64) {
	e.Helper()
	e.addBars("05-31 00:00:00", hold, hold, hold)
	e.addBars("06-03 00:00:00", signals...)
	e.startAt(utc("06-04 12:00:00"), api.RunRequest{RunID: "r"},
		fmt.Sprintf("{data: {symbols: [%s], timeframe: 1D}, %s}", symbols, rules))
}

// turn has the run do all that it can at a time.
func (e *exchange) turn(at time.Time) api.Run {
	e.Helper()
	e.feed.unix.Store(at.Unix())
	check(e, e.service.Turn(e.Context(), "r"))
	return must(e.service.Get(e.Context(), &api.RunsQuery{RunID: "r"})).Runs[0]
}

// expect takes a turn, and requires all the run's orders so far.
func (e *exchange) expect(at time.Time, want ...string) api.Run {
	e.Helper()
	r := e.turn(at)
	var got []string
	for _, decision := range r.Decisions {
		for _, o := range decision.Orders {
			got = append(got, fmt.Sprint(o.Action, " ", o.Symbol, " ", o.Outcome))
		}
	}
	if !slices.Equal(got, want) {
		e.Fatalf("at %s the orders are %q, want %q\n%s", at, got, want, store.Document(r.Decisions))
	}
	return r
}

func (e *exchange) reasonsOf(kind api.EventType) (reasons []string) {
	for _, event := range must(store.Query[api.Event](e.service.Store, `SELECT 0, body FROM events`)) {
		if event.Body.Type == kind {
			reasons = append(reasons, event.Body.Reason)
		}
	}
	return reasons
}

func (e *exchange) wantEvents(want string) {
	e.Helper()
	if got := strings.Join(e.reasonsOf(api.StrategyEvent), " "); got != want {
		e.Errorf("the strategy events are %q, want %q", got, want)
	}
}
