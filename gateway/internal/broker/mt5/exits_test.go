package mt5_test

import (
	"context"
	"errors"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/mt5"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (w *fixture) closeAll(id string) (*api.Order, error) {
	request := &api.CloseRequest{PositionRef: api.PositionRef{Symbol: "EURUSD"}}
	request.ClientOrderID = id
	return w.Desk.ClosePosition(w.Context(), request)
}

// doubtfulClose opens a position and sends its close, which must meet a fault.
func (w *fixture) doubtfulClose() (provedLost func() bool) {
	request := w.request(api.Sell, "10000", closing(w.place(api.Buy, "10000").PositionID))
	_, err := w.broker.Place(w.Context(), request)
	w.Fails(err, api.OutcomeUnknown)
	ref := broker.Ref{ClientID: request.ClientID, Symbol: "EURUSD", SentAt: w.Now()}
	return func() bool {
		w.connect(settings)
		_, err := w.broker.Order(w.Context(), ref)
		return errors.Is(err, broker.ErrNeverPlaced)
	}
}

func TestOnlyAHedgingAccountClosesByTicket(t *testing.T) {
	t.Parallel()
	for mode, want := range map[int]bool{hedging: true, netting: false, exchange: false} {
		w := newFixture(t, func(f *mt5test.Fake) { f.MarginMode = mode })
		w.place(api.Buy, "1000")
		w.Is(want, w.position().ClosesByTicket)
	}
}

func TestALostCloseIsProvedLostWithinSeconds(t *testing.T) {
	t.Parallel()
	w := newFixture(t, nets)
	w.fake.DisconnectDuringClose(false)
	provedLost := w.doubtfulClose()
	w.fake.Reconnect()
	w.Is("false", provedLost()) // before the deadline
	w.Advance(6 * time.Second)
	for _, doubt := range []func(*mt5test.Fake){
		func(f *mt5test.Fake) { f.Disconnected = true },
		func(f *mt5test.Fake) { f.Disconnected, f.TickAge = false, 6*time.Second },
		func(f *mt5test.Fake) { f.TickAge, f.Loading = 0, true },
	} {
		w.change(doubt)
		w.Is("false", provedLost())
	}
	w.change(func(f *mt5test.Fake) { f.Loading = false })
	w.Is("true", provedLost())

	w.place(api.Sell, "10000", closing(w.position().PositionID))
	w.Is("true", provedLost()) // the second close accounts for the position
}

func TestACloseThatWentThroughIsNeverProvedLost(t *testing.T) {
	t.Parallel()
	w := newFixture(t, nets)
	w.fake.DisconnectDuringClose(true)
	provedLost := w.doubtfulClose()
	w.fake.Reconnect()
	w.Advance(10 * time.Minute)
	w.Is("false", provedLost())
	w.change(unreadable("/history/orders", "/history/deals"))
	w.Is("false", provedLost())
}

func TestACloseWithNoReplyWaitsOutTheBridgesQueue(t *testing.T) {
	t.Parallel()
	w := newFixture(t, nets)
	w.fake.Once("POST", nil)
	w.fake.Once("POST", upstreamtest.HTMLPage(http.StatusBadGateway))
	provedLost := w.doubtfulClose()
	w.Advance(90 * time.Second)
	w.Is("false", provedLost())
	w.Advance(40 * time.Second)
	w.Is("true", provedLost())
}

func TestDeskClosesANettedPositionOnceAfterAnOutage(t *testing.T) {
	t.Parallel()
	for _, executed := range []bool{false, true} {
		w := newFixture(t, nets, func(f *mt5test.Fake) { f.TradesDeadTickets = true })
		_, err := w.OpenDesk("fx", "mt5", w.broker).PlaceOrder(w.Context(), entry("one"))
		w.Must(err)
		w.fake.DisconnectDuringClose(executed)
		_, _ = w.closeAll("first")
		w.fake.Reconnect()
		w.Advance(10 * time.Second)
		_, _ = w.closeAll("second")
		w.Is("0 3", len(w.account().Positions), len(w.fake.Deals)) // the deposit, the entry and one close
	}
}

func TestARestartedTerminalIsNotTakenForAFlatAccount(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	w.place(api.Buy, "1000", exits("1.09", "1.2"))
	w.position()
	w.change(func(f *mt5test.Fake) { f.Loading = true })
	for range 2 {
		_, err := w.broker.Account(w.Context())
		w.Fails(err, api.BrokerUnavailable, "may still be loading")
		w.connect(settings)
	}
	w.change(func(f *mt5test.Fake) { f.Loading = false })
	w.position()
	w.fake.Move("EURUSD", 1.08)
	w.connect(settings)
	w.Is("0", len(w.account().Positions))

	// One that the broker removes without a deal is given up after five minutes.
	w.place(api.Buy, "1000")
	w.position()
	w.change(func(f *mt5test.Fake) { f.Positions = nil })
	_, err := w.broker.Account(w.Context())
	w.Fails(err, api.BrokerUnavailable, "cannot be trusted")
	w.Advance(6 * time.Minute)
	w.Is("0", len(w.account().Positions))
}

func TestAClosedPositionNeedsNoHistoryIfTheBalanceHasJustChanged(t *testing.T) {
	t.Parallel()
	w := newFixture(t, unreadable("/history/orders", "/history/deals"))
	w.place(api.Sell, "1000", closing(w.place(api.Buy, "1000").PositionID))
	w.Is("0", len(w.account().Positions))
}

func TestAPositionMissingFromOneListIsReadAgain(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	id := w.place(api.Buy, "1000").PositionID
	w.fake.HidePositionOnce("EURUSD")
	w.fake.ForgetEndedOrders()
	w.Is(id, w.position().PositionID)
	w.fake.RefuseCloses(10018)
	w.Fails(w.try(api.Sell, "1000", closing(id)), api.BrokerRejected, "Market closed")
	w.fake.Reboot()
	w.Fails(w.try(api.Sell, "1000", closing(id)), api.BrokerUnavailable, "502")
}

func TestASymbolWithoutTermsBlocksNoOtherExit(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	_, err := w.OpenDesk("fx", "mt5", w.broker).PlaceOrder(w.Context(), entry("one"))
	w.Must(err)
	w.change(func(f *mt5test.Fake) {
		f.Symbols["BTC/USD"] = &mt5test.Symbol{Currency: "USD", Contract: 1, Bid: 100}
		f.Positions = append(f.Positions,
			&mt5test.Position{Ticket: 7, Identifier: 7, Symbol: "BTC/USD", Volume: 0.5, Open: 100})
		f.Pending = append(f.Pending, &mt5test.Order{Ticket: 8, Symbol: "BTC/USD", Type: 2, Initial: 1, Unfilled: 1})
	})
	w.fake.Book(0, -5, 0)
	w.change(func(f *mt5test.Fake) { f.Deals[len(f.Deals)-1].Symbol = "BTC/USD" })
	w.Contains(w.account().Positions[1].PriceProblem, "0.5 lots", "BTC/USD")
	fills, _, err := w.broker.Fills(w.Context(), "")
	w.Must(err)
	w.Is("-5", fills[len(fills)-1].RealizedPnl)

	// A new process cannot read EURUSD's terms either, and goes by the last ones.
	w.fake.Always("/symbols", upstreamtest.HTMLPage(http.StatusNotFound))
	w.connect(settings)
	w.OpenDesk("fx", "mt5", w.broker)
	order, err := w.closeAll("close")
	w.Must(err)
	w.Is("filled 10000", order.Status, order.FilledQuantity)
}

func TestAnExitWaitsForOneReadOfBarsAtMost(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	id := w.place(api.Buy, "1000").PositionID
	var reads atomic.Int32
	started, release := make(chan struct{}), make(chan struct{})
	w.fake.Always("/rates", func(reply http.ResponseWriter, r *http.Request, _ func()) {
		if reads.Add(1) == 1 {
			w.fake.Do(func() { // holds the bridge's one lock
				close(started)
				<-release
			})
		}
		upstreamtest.Answer(http.StatusBadRequest, `{"error":"no bars"}`)(reply, r, nil)
	})
	var scan sync.WaitGroup
	query := feed.Query{Symbol: "EURUSD", Timeframe: api.Timeframe{Seconds: api.Hour}, To: math.MaxInt64, Limit: 1}
	for range 3 {
		scan.Go(func() { _, _ = w.broker.Bars(w.Context(), query) })
	}
	<-started
	ctx, cancel := context.WithTimeout(w.Context(), time.Second)
	defer cancel()
	context.AfterFunc(ctx, func() { close(release) }) // the read outlasts the exit's deadline
	_, err := w.broker.Place(ctx, w.request(api.Sell, "1000", closing(id)))
	scan.Wait()
	w.Must(err)
	var before int
	for _, request := range w.fake.Requests("") {
		if strings.Contains(string(request.Body), `"position"`) {
			break
		}
		if strings.HasSuffix(request.Path, "/rates") {
			before++
		}
	}
	w.Is("1 3", before, reads.Load())
}

func TestAnExitThatGaveUpWaitingForBarsCanRetry(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	w.broker.SetLongWait(0)
	started, release := make(chan struct{}), make(chan struct{})
	w.fake.Once("/rates", func(reply http.ResponseWriter, r *http.Request, _ func()) {
		close(started)
		<-release
		upstreamtest.Answer(http.StatusBadRequest, `{"error":"no bars"}`)(reply, r, nil)
	})
	var scan sync.WaitGroup
	scan.Go(func() { _, _ = w.tryBars("1h", math.MaxInt64, 1) })
	<-started
	exit, giveUp := context.WithTimeout(w.Context(), time.Minute)
	time.AfterFunc(100*time.Millisecond, giveUp)
	_, err := w.broker.Account(exit)
	w.Is("true", err != nil)
	close(release)
	scan.Wait()

	next, cancel := context.WithTimeout(w.Context(), 500*time.Millisecond)
	defer cancel()
	query := feed.Query{Symbol: "EURUSD", Timeframe: api.Timeframe{Seconds: api.Hour}, To: math.MaxInt64, Limit: 1}
	_, err = w.broker.Bars(next, query)
	w.Is("true 1", err != nil, w.fake.Count("/rates"))
}

func TestAFailedPageIsNotTheStartOfHistory(t *testing.T) {
	t.Parallel()
	w := newFixture(t, func(f *mt5test.Fake) { f.MaxBars = 5000 })
	series, _ := w.bars("1", math.MaxInt64, 5000)
	w.Is("5000", series.Bars.Len())
	w.change(func(f *mt5test.Fake) { f.MaxBars = 10 })
	for _, to := range []int64{math.MaxInt64, w.unix("2026-02-02T00:00:00Z")} {
		_, err := w.tryBars("1h", to, 20)
		w.Fails(err, api.BrokerUnavailable, "no H1 bars")
	}
}

func TestAFrozenStopIsRefused(t *testing.T) {
	t.Parallel()
	w := newFixture(t, func(f *mt5test.Fake) { f.Frozen = true })
	w.place(api.Buy, "1000", exits("1.09", "1.2"))
	w.Fails(w.broker.Protect(w.Context(), w.position(), price("1.095"), nil), api.BrokerRejected, "close to market")
}

func TestAChangeKeepsAnOrdersExpiry(t *testing.T) {
	t.Parallel()
	const specified = 2
	w := newFixture(t)
	ref := broker.Ref{ID: w.place(api.Buy, "1000", limit("1.05")).ID}
	w.change(func(f *mt5test.Fake) { f.Pending[0].TypeTime = specified })
	changed, err := w.broker.Modify(w.Context(), ref, w.request(api.Buy, "1000", limit("1.04")))
	w.Is("<nil> 1.04 2", err, changed.LimitPrice, w.fake.Pending[0].TypeTime)
	w.Contains(w.account().Working[0].Reason, "expiry")
}

func TestASplitIsReportedWithItsRatio(t *testing.T) {
	t.Parallel()
	for ratio, want := range map[float64]string{4: "40 4-for-1", 0.2: "2 1-for-5", 0.25: "3 <nil>"} {
		w := newFixture(t)
		w.place(api.Buy, "10", in("ACME"), exits("190", "220"))
		since := w.Now()
		w.Advance(time.Hour)
		w.fake.Split("ACME", ratio)
		actions, err := w.broker.CorporateActions(w.Context(), w.position(), since)
		w.Is("<nil> 1", err, len(actions))
		w.Is(want, w.position().Quantity, actions[0].Split)
	}
}

func TestPracticeFalseMarksAFundedDemoAsReal(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	w.connect(mt5.Settings{Token: mt5test.Token, Practice: new(false)})
	_, err := w.OpenDesk("fx", "mt5", w.broker).PlaceOrder(w.Context(), entry("one"))
	w.Fails(err, api.RiskRejected, "live: true")
	w.change(func(f *mt5test.Fake) { f.TradeMode = 2 })
	w.connect(mt5.Settings{Token: mt5test.Token, Practice: new(true)})
	w.account()
	w.Is("live", w.broker.Mode())
}

func TestPreflight(t *testing.T) {
	t.Parallel()
	w := newFixture(t, fixedAt(0), ticking, func(f *mt5test.Fake) { f.NoAlgo = true })
	checks := w.broker.Preflight(w.Context())
	w.Is("4", len(checks))
	for i, want := range []broker.Check{
		{Result: broker.CheckByHand, Detail: "reboot_interval: 0"}, {
			Result: broker.CheckFailed, Detail: "switch it on",
		},
		{Result: broker.CheckPassed, Detail: "+00:00"}, {Result: broker.CheckByHand, Detail: "practice: false"},
	} {
		w.Is(want.Result, checks[i].Result)
		w.Contains(checks[i].Detail, want.Detail)
	}
}
