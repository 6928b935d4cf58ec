// Package runnertest takes a strategy run through a broker's faults, with the real runner, desk and driver.
package runnertest

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/runner"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Broker is an empty account whose market is open for the next hour, and the ways in which it can fail.
type Broker struct {
	brokertest.Faults
	// LimitFills makes an order fill at most that many units at a time, or with 0 all. It is nil if none fills in part.
	LimitFills func(units api.Decimal)
	// RefuseEntry has the next entry refused. TakeEntries, if set, ends that.
	RefuseEntry, TakeEntries func()
}

// A bar's volume is the strategy's signal.
const hold, enter, exit = 1, 2, 3

// lots is the size of an entry, in multiples of the smallest order.
const lots = 10

// scenario is a run on one-minute bars. Prices are given in thousandths of the first, above it.
type scenario struct {
	*brokertest.Kit
	Broker
	service *runner.Service
	feed    *madeBars
	market  broker.InstrumentQuote
	lot     api.Decimal
	// start and open are those of the bar that is forming.
	start time.Time
	open  int64
	// isDown is set while no gateway runs.
	isDown bool
	// isOut is set while the broker cannot be reached.
	isOut  bool
	before api.Drift
}

// Run requires that after each fault the run holds what the broker does, and that the fault's cost is in the right part
// of its drift.
func Run(b Broker) {
	if testing.Short() {
		b.Kit.Skip("it waits for the driver's retries")
	}
	s := newScenario(b, false)
	started := brokertest.Must(s.startRun("long"))(s)
	s.Is(api.RunPendingApproval, started.Status)
	brokertest.Call(s.Kit, s.Desk.ApproveOrder, fmt.Sprintf(`{"orderID":%q}`, started.OrderID))
	for _, episode := range []func(*scenario){
		slippedEntry, partialEntry, refusedEntry, refusedExit, outageAtEntry, outageAtExit, gatewayDown, manualClose,
		stoppedOut, revisedSignal, stoppedWithFlatten,
	} {
		episode(s)
	}
}

// TryStart starts a run whose side is long or short. ephemeral makes the gateway one that ends with its caller.
func TryStart(b Broker, side string, ephemeral bool) error {
	_, err := newScenario(b, ephemeral).startRun(side)
	return err
}

func newScenario(b Broker, ephemeral bool) *scenario {
	s := &scenario{Kit: b.Kit, Broker: b}
	s.market = brokertest.Must(b.Broker.InstrumentQuote(s.Context(), b.Symbols[0]))(s)
	terms := s.market.Instrument
	s.lot = decimal.Max(terms.MinQuantity, terms.Step, decimal.NewFromInt(1000).DivRound(s.market.Quote.Bid, -3))
	s.Policy.Live, s.Policy.Approval = true, &risk.Approval{}
	s.NewDatabase()
	account := desk.Account{Key: "main", Driver: "tested", Broker: b.Broker, Policy: s.Policy}
	s.Desk = desk.New(desk.Options{Store: s.Store, Now: s.Now, Accounts: []desk.Account{account}, Ephemeral: ephemeral})

	terms.Calendar = ""
	s.feed = &madeBars{instrument: terms, quote: func(context.Context) (api.Quote, error) {
		return api.Quote{Timestamp: s.Now()}, nil
	}}
	s.start = s.Now().Truncate(time.Minute).Add(-time.Minute)
	s.appendBar(hold, 0)
	s.appendBar(hold, 0)
	s.SetTime(s.start.Add(3 * time.Second))
	s.move(0)
	prices := &marketdata.Market{Feeds: feed.NewChain(s.feed), Now: s.Now}
	s.service = runner.New(runner.Options{
		Store: s.Store, Desk: s.Desk, Market: prices, Scheduler: barclose.New(prices), Now: s.Now,
	})
	return s
}

func (s *scenario) startRun(side string) (*api.Run, error) {
	return brokertest.Try(s, s.service.Start, fmt.Sprintf(`{"runID":"tested","spec":{
		"data":{"symbol":%q,"timeframe":"1m"},%q:{"entry":"volume == %d","exit":"volume == %d"},
		"stop":{"percent":2},"size":{"units":%s}}}`, s.Symbols[0], side, enter, exit, s.lots(lots)))
}

func (s *scenario) lots(count int64) api.Decimal { return s.lot.Mul(decimal.NewFromInt(count)) }

func (s *scenario) bid(level int64) api.Decimal {
	tick := s.market.Instrument.Tick
	return s.market.Quote.Bid.Mul(decimal.New(1000+level, -3)).DivRound(tick, 0).Mul(tick)
}

func (s *scenario) move(level int64) { s.Move(s.Symbols[0], s.bid(level)) }

func (s *scenario) appendBar(signal float64, level int64) {
	open, closing := s.bid(s.open).InexactFloat64(), s.bid(level).InexactFloat64()
	s.feed.change(func(bars *[]indicators.Bar) {
		*bars = append(*bars, indicators.Bar{
			Time: s.start.Unix(), Open: open, High: max(open, closing), Low: min(open, closing), Close: closing,
			Volume: signal,
		})
	})
	s.start, s.open = s.start.Add(time.Minute), level
}

// work is the gateway's for some seconds. A poll that fails is part of the scenario.
func (s *scenario) work() {
	if s.isDown {
		return
	}
	if s.isOut { // a driver waits for real between its tries, so there is only one
		s.Must(s.service.Turn(s.Context(), "tested"))
		return
	}
	for range 2 {
		_ = s.Desk.Poll(s.Context(), "main")
		s.Must(s.service.Turn(s.Context(), "tested"))
		s.Advance(6 * time.Second)
	}
}

// duringOutage closes some bars while the broker cannot be reached.
func (s *scenario) duringOutage(levels ...int64) {
	s.Outage()
	s.isOut = true
	for _, level := range levels {
		s.bar(hold, level)
	}
	s.Mend()
	s.isOut = false
}

// bar trades the open of the bar that is forming, and then closes it at a price, with a signal.
func (s *scenario) bar(signal float64, level int64) {
	s.work()
	s.move(level)
	s.appendBar(signal, level)
	s.SetTime(s.start.Add(3 * time.Second))
	s.move(level)
}

// gain is the profit of some lots between two prices.
func (s *scenario) gain(count, from, to int64) float64 {
	return s.bid(to).Sub(s.bid(from)).Mul(s.lots(count)).InexactFloat64()
}

// costs requires that the broker and the run both hold some lots, and that the drift has changed by want since the
// last check. Spreads and fees are the broker's, so they are allowed for: the spread of a round trip in any part, and
// the fees of the episode wherever they were paid.
func (s *scenario) costs(episode string, held int64, want api.Drift) {
	s.Helper()
	s.work()
	run := brokertest.Call(s.Kit, s.service.Get, `{"runID":"tested"}`).Runs[0]
	var atBroker, inRun api.Decimal
	for _, p := range brokertest.Must(s.Faults.Broker.Account(s.Context()))(s).Positions {
		atBroker = atBroker.Add(p.Quantity)
	}
	for _, p := range run.Positions {
		inRun = inRun.Add(p.Quantity)
	}
	fail := func(format string, args ...any) {
		s.Helper()
		for _, decided := range run.Decisions[max(0, len(run.Decisions)-7):] {
			s.Logf("%s %+v", decided.Bar.Format(time.TimeOnly), decided.Orders)
		}
		s.Fatalf("%s: %s\ndrift %+v\nbefore %+v\n%v %v", episode, fmt.Sprintf(format, args...), run.Drift, s.before,
			run.Warnings, run.Problems)
	}
	if !atBroker.Equal(s.lots(held)) || !inRun.Equal(atBroker) || run.Drift == nil {
		fail("the broker holds %s and the run %s; want %s", atBroker, inRun, s.lots(held))
	}
	got, was := run.Drift, s.before
	sum := got.Slippage + got.Costs + got.Refusals + got.Downtime + got.RevisedBars + got.ManualAction
	if got.Unexplained != 0 || math.Abs(sum-(got.RunPnl-got.BacktestPnl)) > 1e-6 {
		fail("the parts add up to %v", sum)
	}
	if profit := run.Equity.Sub(run.Capital).InexactFloat64(); math.Abs(profit-got.RunPnl) > 0.011 {
		fail("the run's own profit is %v", profit)
	}
	spread := s.market.Quote.Ask.Sub(s.market.Quote.Bid).Mul(s.lots(lots)).InexactFloat64() + 0.02
	fees := s.fees(run.Decisions)
	for name, off := range map[string]float64{
		"slippage":     got.Slippage - was.Slippage - want.Slippage,
		"refusals":     got.Refusals - was.Refusals - want.Refusals,
		"downtime":     got.Downtime - was.Downtime - want.Downtime,
		"revisedBars":  got.RevisedBars - was.RevisedBars - want.RevisedBars,
		"manualAction": got.ManualAction - was.ManualAction - want.ManualAction,
	} {
		if math.Abs(off) > spread+fees {
			fail("%s is off by %v; want a change of %+v", name, off, want)
		}
	}
	s.before = *got
}

// fees is the largest commission of one order.
func (*scenario) fees(decisions []api.RunDecision) (most float64) {
	for _, decided := range decisions {
		for _, order := range decided.Orders {
			most = max(most, order.Commission.InexactFloat64())
		}
	}
	return most
}
