package mt4_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/fake/mt4test"
)

func TestAPositionKeepsItsIDThroughPartialCloses(t *testing.T) {
	for name, open := range map[string]func(*fixture){
		"ours": func(w *fixture) { w.place(w.request(api.Buy, "90000")) },
		"ours, with its reply lost and comments rewritten": func(w *fixture) {
			w.ea.Do(func() { w.ea.Comment = "broker" })
			w.ea.Once("OPEN_ORDER", w.loseReply)
			_, err := w.driver.Place(w.Context(), w.request(api.Buy, "90000"))
			w.Fails(err, api.OutcomeUnknown, "no reply")
		},
		"by hand": func(w *fixture) {
			w.ea.Do(func() { w.ea.Add(mt4test.Ticket{Symbol: "EURUSD", Type: "buy", Lots: 0.9, Price: 1.1001}) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			const id = "70000001"
			w, random, left := newFixture(t), rand.New(rand.NewPCG(4, 4)), 90
			open(w)
			// Its twin.
			w.ea.Do(func() { w.ea.Add(mt4test.Ticket{Symbol: "EURUSD", Type: "buy", Lots: 0.9, Price: 1.1001}) })
			w.Must(w.driver.Protect(w.Context(), w.account().Positions[0], price("1.05"), nil))
			for i := range 5 {
				part := 1 + random.IntN(15)
				left -= part
				if i%2 == 0 {
					order := w.place(w.closing(id, fmt.Sprint(part*1000)))
					w.Is(fmt.Sprint("filled ", part*1000, " ", id), order.Status, order.FilledQuantity,
						order.PositionID)
				} else {
					w.ea.Do(func() { w.ea.Close(w.ea.Open[1], float64(part)/100) })
				}
				held := w.account().Positions
				w.Is(fmt.Sprint("70000002 ", id, " ", left*1000, " 1.05"), held[0].PositionID, held[1].PositionID,
					held[1].Quantity, held[1].StopLoss)
				w.Advance(3 * 24 * time.Hour)
			}
			entry, err := w.driver.Order(w.Context(), broker.Ref{ID: id})
			w.Is("filled 90000 <nil>", entry.Status, entry.FilledQuantity, err)
			fills, _ := w.fills("")
			w.Is("7 90000 "+id, len(fills), fills[0].Quantity, fills[6].PositionID)
		})
	}
}

func TestAPartialCloseNeverClosesEverything(t *testing.T) {
	w := newFixture(t)
	id := w.place(w.request(api.Buy, "4000")).ID
	for _, units := range []string{"0", "400", "1500", "-1000", "5000"} {
		_, err := w.driver.Place(w.Context(), w.closing(id, units))
		w.Fails(err, api.BrokerRejected, "")
	}
	wrongWay := w.closing(id, "1000")
	wrongWay.Side = api.Buy
	_, err := w.driver.Place(w.Context(), wrongWay)
	w.Fails(err, api.BrokerRejected, "would not reduce")
	w.Is("[]", w.ea.Received("CLOSE_ORDER"))
}

func TestASizeThatTheAdvisorWouldRoundIsNotSent(t *testing.T) {
	w := newFixture(t)
	id := w.place(w.request(api.Buy, "24000")).ID
	w.ea.Do(func() { w.ea.LotSizeDigits = 1 })
	// As 0 lots, which is all, and as 0.2.
	for _, request := range []broker.Request{w.closing(id, "4000"), w.request(api.Buy, "15000")} {
		_, err := w.driver.Place(w.Context(), request)
		w.Fails(err, api.BrokerRejected, "lotSizeDigits")
	}
	w.Is("10000", w.place(w.closing(id, "10000")).FilledQuantity)
	w.Is("14000", w.place(w.closing(id, "14000")).FilledQuantity)
	w.Is("0 1", len(w.account().Positions), len(w.ea.Received("OPEN_ORDER")))
}

func TestAProbeThatTellsNothingBlocksNoExit(t *testing.T) {
	w := newFixture(t)
	id := w.place(w.request(api.Buy, "24000")).ID
	w.ea.Once(mt4test.SizeProbe, w.loseReply)
	w.Is("4000", w.place(w.closing(id, "4000")).FilledQuantity)
	w.ea.Do(func() { w.ea.MaximumOrders = 1 })
	w.Is("4000", w.place(w.closing(id, "4000")).FilledQuantity)
}

func TestALateAnswerToAProbeIsNotTheNextOrders(t *testing.T) {
	w := newFixture(t)
	ctx, timeOut := context.WithCancel(w.Context())
	defer timeOut()
	w.ea.Once(mt4test.SizeProbe, func(run func()) {
		w.ea.Stall(run)
		timeOut()
	})
	_, err := w.driver.Place(ctx, w.request(api.Buy, "4000"))
	w.Fails(err, api.BrokerUnavailable, "did not answer")
	w.thaw()
	w.Is("filled 1", w.place(w.request(api.Buy, "100000")).Status, len(w.account().Positions))
}

func TestACancellationNeverClosesAnOrderThatHasJustFilled(t *testing.T) {
	w := newFixture(t)
	order := w.place(w.limit("1.09"))
	w.ea.Once("CLOSE_ORDER", func(run func()) {
		w.ea.Move("EURUSD", 1.08)
		run()
	})
	w.Fails(w.driver.Cancel(w.Context(), broker.Ref{ID: order.ID}), api.BrokerRejected, "invalid trade volume")
	w.Is("2000", w.account().Positions[0].Quantity)
}

func TestAStopThatBeatsALostCloseIsNotTheClose(t *testing.T) {
	w := newFixture(t)
	entry := w.request(api.Buy, "4000")
	entry.StopLoss = price("1.09")
	request := w.closing(w.place(entry).ID, "4000")
	w.ea.Once("CLOSE_ORDER", func(func()) { w.ea.Move("EURUSD", 1.08) })
	_, err := w.driver.Place(w.Context(), request)
	w.Fails(err, api.OutcomeUnknown, "no reply")
	order, err := w.lookUp(request)
	fills, _ := w.fills("")
	w.Is("cancelled 0 <nil> stopLoss true", order.Status, order.FilledQuantity, err, fills[1].Reason,
		fills[1].ClientID == "")
}

func TestAnEntryThatFillsInPartSaysSo(t *testing.T) {
	w := newFixture(t)
	w.ea.Once("OPEN_ORDER", func(run func()) {
		run()
		w.ea.Open[0].Lots = 0.03
	})
	order := w.place(w.request(api.Buy, "5000"))
	w.Is("cancelled 3000", order.Status, order.FilledQuantity)
}

// Half a lot bought at 1.1001 gains 50,000 × 0.0099 = 495 at 1.11. It has paid 3.50 and a swap of 12.
func TestMoney(t *testing.T) {
	w := newFixture(t)
	id := w.place(w.request(api.Buy, "50000")).ID
	w.ea.Do(func() { w.ea.Open[0].Swap = -12 })
	w.move(1.11)
	a := w.account()
	w.Is("USD 100000 100479.5 479.5 1833.5 98646", a.Currency, a.Cash, a.Equity, a.UnrealizedPnl, a.MarginUsed,
		a.Available)
	w.Is("1.11 1850", a.Positions[0].CurrentPrice, a.Positions[0].Margin)
	w.Advance(time.Hour)
	exit := w.closing(id, "50000")
	w.place(exit)
	fills, _ := w.fills("")
	last := fills[1]
	w.Is("2 sell 1.11 483 3.5 2026-03-11 13:00:30 +0000 UTC "+exit.ClientID, len(fills), last.Side, last.Price,
		last.RealizedPnl, last.Commission, last.Time, last.ClientID)
}

func TestTheCloseOfAnOldPositionIsAFill(t *testing.T) {
	w := newFixture(t)
	w.ea.Do(func() {
		w.ea.Add(mt4test.Ticket{
			Symbol: "EURUSD", Type: "buy", Lots: 1, Price: 1.2, OpenedAt: wednesday.AddDate(-1, 0, 0),
		})
	})
	fills, cursor := w.fills("")
	w.Is("0", len(fills))
	var hidden []*mt4test.Ticket
	w.ea.Do(func() {
		w.ea.Close(w.ea.Open[0], 1)
		hidden, w.ea.Closed = w.ea.Closed, nil
	})
	_, _, err := w.driver.Fills(w.Context(), cursor)
	w.Fails(err, api.BrokerUnavailable, "All History")
	w.ea.Do(func() { w.ea.Closed = hidden })
	for _, from := range []string{"", cursor} {
		fills, cursor = w.fills(from)
		w.Is("1 -10000", len(fills), fills[0].RealizedPnl)
	}
	w.fills(cursor)
	asked := w.ea.Received("GET_HISTORIC_TRADES")
	w.Is("2", asked[len(asked)-1])
}

func TestAPartialCloseWhileHistoryIsReadIsCountedOnce(t *testing.T) {
	w := newFixture(t)
	w.place(w.request(api.Buy, "4000"))
	w.ea.Once("GET_HISTORIC_TRADES", func(run func()) {
		run()
		w.ea.Close(w.ea.Open[0], 0.01)
	})
	fills, _ := w.fills("")
	w.Is("2 4000 1000", len(fills), fills[0].Quantity, fills[len(fills)-1].Quantity)
}

func TestAProbeCannotTradeThoughItsSizeIsLetThrough(t *testing.T) {
	w := newFixture(t)
	w.ea.Do(func() { w.ea.RaisesLots = true })
	w.place(w.request(api.Buy, "24000"))
	w.ea.Do(func() { w.Is("1", len(w.ea.Open)) })
}
