package mt4_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/fake/mt4test"
)

func TestADoubtfulCloseMayBeRepeatedOnceTheTerminalIsConnected(t *testing.T) {
	w := newFixture(t)
	id := w.place(w.request(api.Buy, "10000")).PositionID
	w.ea.DisconnectDuringClose(false)
	first := w.closing(id, "10000")
	_, err := w.driver.Place(w.Context(), first)
	w.Fails(err, api.OutcomeUnknown, "no connection")
	w.Advance(3 * time.Minute)
	w.Is("false", w.account().Positions[0].ClosesByTicket)
	w.ea.Reconnect()
	w.Is("true", w.account().Positions[0].ClosesByTicket)

	w.ea.RefuseCloses("requote")
	_, err = w.driver.Place(w.Context(), w.closing(id, "10000"))
	w.Fails(err, api.BrokerRejected, "requote")
	w.ea.RefuseCloses("")
	w.Is("filled", w.place(w.closing(id, "10000")).Status)
	order, err := w.lookUp(first)
	w.Is("<nil> cancelled 0 0", err, order.Status, order.FilledQuantity, len(w.account().Positions))
}

func TestOfTwoDoubtfulClosesOneIsTheFill(t *testing.T) {
	w := newFixture(t)
	id := w.place(w.request(api.Buy, "10000")).PositionID
	w.ea.DisconnectDuringClose(true)
	closes := []broker.Request{w.closing(id, "10000"), w.closing(id, "10000")}
	for _, request := range closes {
		_, err := w.driver.Place(w.Context(), request)
		w.Fails(err, api.OutcomeUnknown, "no connection")
	}
	w.ea.Reconnect()
	var filled api.Decimal
	for _, request := range closes {
		order, err := w.lookUp(request)
		w.Must(err)
		filled = filled.Add(order.FilledQuantity)
	}
	w.Is("10000 0", filled, len(w.account().Positions))
}

func TestATerminalThatIsLoggingInIsNotTakenForAFlatAccount(t *testing.T) {
	w := newFixture(t)
	request := w.request(api.Buy, "10000")
	request.StopLoss = price("1.09")
	w.place(request)
	w.account()
	w.ea.Do(func() { w.ea.Loading = true })
	_, err := w.another().Account(w.Context())
	w.Fails(err, api.BrokerUnavailable, "may still be loading")
	w.ea.Do(func() { w.ea.Loading = false })
	w.move(1.08)
	w.Is("0", len(w.account().Positions))
}

func TestASplitGivesANewPosition(t *testing.T) {
	w := newFixture(t)
	id := w.place(w.request(api.Buy, "10000")).PositionID
	w.place(w.limit("1.05"))
	w.ea.Split("EURUSD", 2)
	w.ea.ForgetEndedOrders()
	account := w.account()
	held := account.Positions[0]
	w.Is("20000 0.55 false 0", held.Quantity, held.AveragePrice, held.PositionID == id, len(account.Working))
}

func TestOldBarsAreNotGivenAsTheNewest(t *testing.T) {
	w := newFixture(t)
	onDisk := func(reads int, timeframes ...string) {
		old := map[string]*mt4test.OldHistory{}
		for _, name := range timeframes {
			old[name] = &mt4test.OldHistory{Until: wednesday.AddDate(0, 0, -2), Bid: 1.07, Reads: reads}
		}
		w.ea.Do(func() { w.ea.Symbols["EURUSD"].OnDisk = old })
	}
	for _, timeframes := range [][]string{{"H1"}, {"H1", "M1"}} {
		onDisk(2, timeframes...)
		series, err := w.bars(hour, 1)
		w.Must(err)
		w.Is("Mar 11 12:00 []", clock(series.Bars.Time[0]), series.Warnings)
	}
	onDisk(99, "H1")
	_, err := w.bars(hour, 1)
	w.Fails(err, api.BrokerUnavailable, "still loading")
	onDisk(99, "H1", "M1")
	series, err := w.bars(hour, 1)
	w.Must(err)
	w.Contains(series.Warnings[0], "EURUSD", "may still be loading")

	onDisk(0)
	w.ea.Do(func() { w.ea.Symbols["EURUSD"].LastTick = wednesday.Add(-3 * time.Hour) }) // a closed market
	series, err = w.bars(hour, 1)
	w.Is("<nil> Mar 11 09:00 []", err, clock(series.Bars.Time[0]), series.Warnings)
}

func TestFeesAndDividendsCountAndAWithdrawalDoesNot(t *testing.T) {
	w := newFixture(t)
	w.ea.Book(-5000, "Withdrawal incl. fee")
	w.ea.Book(-15, "Inactivity fee")
	w.ea.Book(2.5, "Div. adj. US500")
	fills, _ := w.fills("")
	w.Is("2", len(fills))
	w.Is("fee 15 dividend -2.5", fills[0].Reason, fills[0].Commission, fills[1].Reason, fills[1].Commission)
}

func TestAHistoryTooLongToReadIsShortened(t *testing.T) {
	w := newFixture(t)
	w.ea.Once("GET_HISTORIC_TRADES", func(run func()) { w.ea.Stall(run) })
	_, err := w.driver.Account(w.Context()) // creates the database before time is short
	w.Must(err)
	w.driver.SetTimeout(time.Second)
	_, _, err = w.driver.Fills(w.Context(), "")
	w.Fails(err, api.BrokerUnavailable, "in time")
	w.thaw()
	var warnings broker.Warnings
	_, _, err = w.another().Fills(broker.WithWarnings(w.Context(), &warnings), "")
	w.Is("<nil> [7300 914]", err, w.ea.Received("GET_HISTORIC_TRADES"))
	w.Contains(warnings.Sentences()[0], "912 days")
}

func TestAChangeToAnOrderFromElsewhereWarnsOfItsExpiry(t *testing.T) {
	w := newFixture(t)
	w.ea.Do(func() { w.ea.Add(mt4test.Ticket{Symbol: "EURUSD", Type: "buylimit", Lots: 0.02, Price: 1.05}) })
	var warnings broker.Warnings
	_, err := w.driver.Modify(broker.WithWarnings(w.Context(), &warnings), broker.Ref{ID: "70000001"}, w.limit("1.04"))
	w.Must(err)
	w.Contains(warnings.Sentences()[0], "expiry")
}

func TestPreflight(t *testing.T) {
	w := newFixture(t)
	checks := w.driver.Preflight(w.Context())
	w.Is("true true", checks[0].Result == broker.CheckPassed, checks[2].Result == broker.CheckByHand)
	w.Contains(checks[2].Detail, "SlippagePoints")
	for _, c := range []struct {
		input  string
		change func()
	}{{"lotSizeDigits", func() { w.ea.LotSizeDigits = 1 }}, {"MaximumOrders", func() { w.ea.MaximumOrders = 0 }}} {
		w.ea.Do(c.change)
		check := w.driver.Preflight(w.Context())[0]
		w.Is(broker.CheckFailed, check.Result)
		w.Contains(check.Detail, c.input)
	}
	w.Is("[]", w.ea.Received("OPEN_ORDER"))
}
