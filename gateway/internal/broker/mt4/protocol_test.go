package mt4_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/mt4test"
)

func TestCommandsOnTheWire(t *testing.T) {
	w := newFixture(t)
	w.ea.Do(func() { w.ea.Slippage = 0.00003 })
	request := w.request(api.Buy, "29000")
	request.StopLoss, request.TakeProfit = price("1.09"), price("1.12345")
	order := w.place(request)
	// The reply says 1.1001.
	w.Is("70000001 filled 29000 1.10013", order.ID, order.Status, order.FilledQuantity, order.AveragePrice)
	w.Is(fmt.Sprintf("[EURUSD,buy,0.29,0,1.09,1.12345,%d,T000000000001,0]", metatrader.Magic(request.ClientID)),
		w.ea.Received("OPEN_ORDER"))
	for range 2 { // the second changes nothing, which the EA reports as the error "no error"
		w.Must(w.driver.Protect(w.Context(), w.account().Positions[0], price("1.095"), request.TakeProfit))
	}
	w.Is("70000001,0,1.095,1.12345,0", w.ea.Received("MODIFY_ORDER")[1])
	w.place(w.closing(order.ID, "7000"))
	w.Is("[70000001,0.07]", w.ea.Received("CLOSE_ORDER"))
}

func TestProcessesAndPriceRequestsTakeTurns(t *testing.T) {
	w := newFixture(t)
	var group sync.WaitGroup
	for i := range 4 {
		driver, symbol := w.another(), []string{"EURUSD", "USDJPY.m"}[i%2]
		group.Go(func() {
			for j := range 4 {
				request := w.request(api.Buy, fmt.Sprint(1000*(1+4*i+j)))
				if j%2 == 1 {
					request.StopLoss = price("2")
				}
				order, err := driver.Place(w.Context(), request)
				if j%2 == 1 && !api.HasCode(err, api.BrokerRejected) ||
					j%2 == 0 && (order.ClientID != request.ClientID || !order.FilledQuantity.Equal(request.Quantity)) {
					t.Errorf("%+v gave %+v, %v", request, order, err)
				}
			}
		})
		group.Go(func() {
			for range 3 {
				quote, err := driver.Quote(w.Context(), symbol)
				series, barsErr := driver.Bars(w.Context(),
					feed.Query{Symbol: symbol, Timeframe: hour, To: w.Now().Unix(), Limit: 2})
				if err != nil || barsErr != nil || series.Bars.Close[1] != quote.Bid.InexactFloat64() {
					t.Errorf("%s gave %+v and %+v: %v, %v", symbol, quote, series, err, barsErr)
				}
			}
		})
	}
	group.Wait()
	w.Is("16 8 2", len(w.ea.Received("OPEN_ORDER")), len(w.account().Positions),
		len(w.ea.Received("SUBSCRIBE_SYMBOLS")))
}

func TestFailuresAreSorted(t *testing.T) {
	w := newFixture(t)
	for _, c := range []struct {
		errorType, description string
		code                   api.Code
		words                  string
	}{
		{"OPEN_ORDER", "Could not open order: market is closed", api.BrokerRejected, "market is closed"},
		{"OPEN_ORDER", "Could not open order: requote", api.BrokerRejected, "requote"},
		{"OPEN_ORDER", "Could not open order: trade is not allowed", api.BrokerRejected, "one chart only"},
		{"OPEN_ORDER_LOTSIZE_TOO_LARGE", "Lot size (0.02) larger than MaximumLotSize (0.01).", api.BrokerRejected,
			"(0.01); raise that limit"},
		{"WRONG_FORMAT_COMMAND", "Wrong format for command: 1", api.BrokerRejected, "install the current"},
		{"OPEN_ORDER", "Could not open order: too frequent requests", api.BrokerUnavailable, "try again"},
		{"OPEN_ORDER", "Could not open order: invalid account", api.BrokerUnavailable, "log in again"},
		{"OPEN_ORDER", "Could not open order: trade timeout", api.OutcomeUnknown, "trade timeout"},
		{"OPEN_ORDER", "Could not open order: no connection with trade server", api.OutcomeUnknown, "no connection"},
		{"OPEN_ORDER", "Could not open order: ErrorCode: 142", api.OutcomeUnknown, "142"},
		{"GET_BID_ASK", "Could not get bid/ask for X. Last error: off quotes", api.OutcomeUnknown, "no reply"},
	} {
		w.ea.Once("OPEN_ORDER", w.refuse(c.errorType, c.description))
		_, err := w.driver.Place(w.Context(), w.request(api.Buy, "2000"))
		w.Fails(err, c.code, c.words)
	}
	w.Is("11", len(w.ea.Received("OPEN_ORDER")))
}

func TestALateReplyGoesToItsOwnOrder(t *testing.T) {
	w := newFixture(t)
	refused, taken := w.request(api.Buy, "1000"), w.request(api.Buy, "2000")
	w.stall("OPEN_ORDER", refused, w.refuse("OPEN_ORDER", "Could not open order: off quotes"))
	w.thaw()
	w.stall("OPEN_ORDER", taken, func(run func()) { run() })
	w.thaw()
	w.Is("3000", w.place(w.request(api.Buy, "3000")).FilledQuantity)
	order, err := w.lookUp(refused)
	w.Is("rejected MetaTrader 4 answered: Could not open order: off quotes <nil>", order.Status, order.Reason, err)
	order, err = w.lookUp(taken)
	w.Is("70000001 filled 2000 <nil>", order.ID, order.Status, order.FilledQuantity, err)
}

func TestNothingIsSentWhileTheAdvisorIsStuck(t *testing.T) {
	w := newFixture(t)
	w.stall("OPEN_ORDER", w.request(api.Buy, "1000"), func(run func()) { run() })
	w.driver.SetTimeout(30 * time.Millisecond)
	_, err := w.driver.Place(w.Context(), w.request(api.Buy, "2000"))
	w.Fails(err, api.BrokerUnavailable, "MetaTrader 4")
	w.thaw()
	w.Is("1 1", len(w.account().Positions), len(w.ea.Received("OPEN_ORDER")))
}

func TestAnUnreadOrderIsTakenBack(t *testing.T) {
	w := newFixture(t)
	ctx, timeOut := context.WithCancel(w.Context())
	w.ea.Once("PING", func(func()) { w.ea.Frozen = true })
	go func() {
		defer timeOut()
		for ctx.Err() == nil {
			time.Sleep(time.Millisecond)
			if text, _ := os.ReadFile(w.ea.Path("Commands_0")); len(text) > 40 {
				return
			}
		}
	}()
	request := w.request(api.Buy, "100000") // a whole lot, so that no probe goes first
	_, err := w.driver.Place(ctx, request)
	w.Fails(err, api.OutcomeUnknown, "did not answer")
	w.thaw()
	_, err = w.lookUp(request)
	w.Is("true []", errors.Is(err, broker.ErrNeverPlaced), w.ea.Received("OPEN_ORDER"))
}

func TestACommandLeftByADeadProcessIsNotRun(t *testing.T) {
	w := newFixture(t)
	w.ea.Do(func() { w.ea.Frozen = true })
	w.Must(os.WriteFile(w.ea.Path("Commands_0"), []byte("<:1|OPEN_ORDER|EURUSD,buy,1,0,0,0,1,,0:>"), 0o600))
	w.driver.SetTimeout(20 * time.Millisecond)
	for left := true; left; { // a session may run out before it has begun
		_, err := w.driver.Account(w.Context())
		w.Fails(err, api.BrokerUnavailable, "MetaTrader 4")
		_, err = os.Stat(w.ea.Path("Commands_0"))
		left = err == nil
	}
	w.thaw()
	w.Is("0", len(w.account().Positions))
}

func TestAbsenceIsProofOnlyOnceTheServerHasBeenHeardFrom(t *testing.T) {
	w := newFixture(t)
	held := w.place(w.request(api.Buy, "4000"))
	w.ea.Once("OPEN_ORDER", w.refuse("OPEN_ORDER", "Could not open order: trade timeout"))
	w.ea.Once("CLOSE_ORDER", w.refuse("CLOSE_ORDER_TICKET", "Could not close position 70000001: trade timeout"))
	lost := []broker.Request{w.request(api.Buy, "1000"), w.closing(held.ID, "1000")}
	for _, request := range lost {
		_, err := w.driver.Place(w.Context(), request)
		w.Fails(err, api.OutcomeUnknown, "trade timeout")
	}
	proved := func(want string) {
		t.Helper()
		for _, request := range lost {
			_, err := w.lookUp(request)
			w.Is("true "+want, err != nil, errors.Is(err, broker.ErrNeverPlaced))
		}
	}
	proved("false")
	w.ea.Do(func() { w.ea.Symbols["EURUSD"].LastTick = w.Now() }) // the connection is down
	w.Advance(7 * time.Minute)
	proved("false")
	w.ea.Do(func() { w.ea.Symbols["EURUSD"].LastTick = time.Time{} })
	proved("true")
	w.place(w.closing(held.ID, "1000"))
	proved("true")
}

func TestARestartInTheMiddleOfAnOrder(t *testing.T) {
	w := newFixture(t)
	w.place(w.request(api.Buy, "1000"))
	w.account()
	w.ea.Once("OPEN_ORDER", func(run func()) {
		run()
		w.ea.Restart()
	})
	request := w.request(api.Buy, "2000")
	_, err := w.driver.Place(w.Context(), request)
	w.Fails(err, api.OutcomeUnknown, "restarted")
	w.thaw()
	order, err := w.lookUp(request)
	w.Is("filled <nil>", order.Status, err)
	w.Is("3000", w.place(w.request(api.Buy, "3000")).FilledQuantity) // message keys are now lower than before
	w.Is("1.1 2", w.account().Positions[0].CurrentPrice, len(w.ea.Received("SUBSCRIBE_SYMBOLS")))
}

func TestAFloodOfMessagesHidesOnlyTheReply(t *testing.T) {
	w := newFixture(t)
	for _, count := range []int{10, 60} {
		w.ea.Once("OPEN_ORDER", func(run func()) {
			run()
			for range count {
				w.ea.Fail("GET_BID_ASK", "Could not get bid/ask for X. Last error: no error")
			}
		})
		request := w.request(api.Buy, "1000")
		_, err := w.driver.Place(w.Context(), request)
		order, lookUpErr := w.lookUp(request)
		w.Is(fmt.Sprint(count > 50, " filled <nil>"), api.HasCode(err, api.OutcomeUnknown), order.Status, lookUpErr)
	}
}

func TestAnIDIsSentOnce(t *testing.T) {
	w := newFixture(t)
	request := w.request(api.Buy, "1000")
	w.place(request)
	_, err := w.another().Place(w.Context(), request)
	w.Fails(err, api.BrokerRejected, "magic number")
	request.ClientID = "T0000000,0|0\""
	_, err = w.driver.Place(w.Context(), request)
	w.Fails(err, api.BrokerRejected, "13 capitals")
	w.Is("1", len(w.ea.Received("OPEN_ORDER")))
}

func TestUnescapedTextIsRead(t *testing.T) {
	w := newFixture(t)
	w.ea.Do(func() {
		w.ea.Name = "J\xf6rg \"Joe\" M\\ller"
		for _, comment := range []string{`5" \gap`, "caf\xe9\t\"}", `"`} {
			w.ea.Close(w.ea.Add(mt4test.Ticket{
				Symbol: "EURUSD", Type: "buy", Lots: 0.01, Price: 1.1, Comment: comment,
			}), 0.01)
			w.ea.Add(mt4test.Ticket{Symbol: "EURUSD", Type: "sell", Lots: 0.01, Price: 1.1, Comment: comment})
		}
	})
	fills, _ := w.fills("")
	w.Is("3 9", len(w.account().Positions), len(fills))
}

func TestABrokenFileIsAnErrorUntilItIsWhole(t *testing.T) {
	w := newFixture(t)
	w.place(w.request(api.Buy, "1000"))
	for _, text := range []string{"", `{"70000001": {"magic": 1, "comment": "a"}`, "<html>"} {
		ctx, timeOut := context.WithCancel(w.Context())
		w.ea.Once("GET_HISTORIC_TRADES", func(run func()) {
			run()
			w.ea.Write("Historic_Trades", text)
			time.AfterFunc(50*time.Millisecond, timeOut)
		})
		_, _, err := w.driver.Fills(ctx, "")
		w.Fails(err, api.BrokerUnavailable, "MetaTrader 4")
	}
	w.ea.Once("GET_HISTORIC_TRADES", func(run func()) {
		run()
		w.ea.Write("Historic_Trades", "")
		time.AfterFunc(30*time.Millisecond, func() { w.ea.Write("Historic_Trades", "{}") })
	})
	fills, _ := w.fills("")
	w.Is("1", len(fills))

	w.ea.Once("GET_HISTORIC_TRADES", w.refuse("HISTORIC_TRADES", "Lookback days smaller or equal to zero: 0"))
	_, _, err := w.driver.Fills(w.Context(), "")
	w.Fails(err, api.BrokerUnavailable, "Lookback")
}

func TestAnAbsentAdvisorOrAccountSaysWhatToDo(t *testing.T) {
	w := newFixture(t)
	for login, words := range map[int64]string{0: "log in again", 777: "different account"} {
		w.ea.Do(func() { w.ea.Number = login })
		_, err := w.driver.Place(w.Context(), w.request(api.Buy, "1000"))
		w.Fails(err, api.BrokerUnavailable, words)
	}
	w.Is("[]", w.ea.Received("OPEN_ORDER"))

	// A crashed terminal leaves its files. They must not pass for the account.
	w.ea.Do(func() { w.ea.Frozen = true })
	w.Must(os.Chtimes(w.ea.Path("Orders"), time.Time{}, time.Now().Add(-time.Minute)))
	w.driver.SetTimeout(2 * time.Second)
	_, err := w.driver.Account(w.Context())
	w.Fails(err, api.BrokerUnavailable, "are running")

	w.settings.Dir = filepath.Join(t.TempDir(), "none")
	_, err = w.another().Account(w.Context())
	w.Fails(err, api.BrokerUnavailable, "attach the DWX Connect Expert Advisor")
	_, err = os.Stat(w.settings.Dir)
	w.Is("true", errors.Is(err, os.ErrNotExist))
}
