package mt5_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestOutcomeGoesByRetcode(t *testing.T) {
	w := newFixture(t)
	for code, retcodes := range map[api.Code][]int{
		api.BrokerRejected: {
			10004, 10006, 10013, 10014, 10015, 10016, 10017, 10018, 10019, 10020, 10021, 10024, 10026, 10027, 10030,
			10036,
		},
		api.OutcomeUnknown: {10011, 10012, 10028, 10031, 0, 10099},
	} {
		for _, retcode := range retcodes {
			w.fake.Once("POST", upstreamtest.Answer(http.StatusOK,
				fmt.Sprintf(`{"retcode":%d,"comment":"Its words"}`, retcode)))
			w.Fails(w.try(api.Buy, "1000"), code, strconv.Itoa(retcode)+": Its words")
		}
	}
	w.fake.Once("POST", upstreamtest.Answer(http.StatusOK, `{"retcode":10008,"order":7,"request":[1,"x"]}`))
	placed := w.place(api.Buy, "1000")
	w.Is("7 accepted 0", placed.ID, placed.Status, placed.FilledQuantity)
	w.Is("23", w.fake.Count("POST"))
}

func TestBridgeErrorsAreSorted(t *testing.T) {
	w := newFixture(t)
	for _, c := range []struct {
		status int
		text   string
		code   api.Code
	}{
		{400, "'volume' is required", api.BrokerRejected},
		{404, "Symbol EURUSD not found", api.BrokerRejected},
		{500, "Cannot get price for EURUSD", api.BrokerRejected},
		{500, "order_send failed: (-2, 'Invalid argument')", api.BrokerRejected},
		{500, "order_send failed: (-10005, 'IPC timeout')", api.OutcomeUnknown},
		{503, "queue depth 21 exceeds max 20", api.BrokerUnavailable},
		{504, "mt5 call timed out", api.OutcomeUnknown},
	} {
		w.fake.Once("POST", upstreamtest.Answer(c.status, fmt.Sprintf(`{"error":%q}`, c.text)))
		w.Fails(w.try(api.Buy, "1000"), c.code, c.text)
	}
	w.fake.Once("POST", upstreamtest.HTMLPage(http.StatusServiceUnavailable))
	w.Fails(w.try(api.Buy, "1000"), api.OutcomeUnknown, "web page")
	w.Is("8", w.fake.Count("POST"))
}

func TestFillingModeComesFromTheSymbol(t *testing.T) {
	for _, c := range []struct{ mask, execution int }{{1, 2}, {2, 2}, {3, 2}, {0, 1}, {0, 3}, {4, 3}} {
		w := newFixture(t, func(f *mt5test.Fake) {
			f.Symbols["EURUSD"].Filling, f.Symbols["EURUSD"].Execution = c.mask, c.execution
		})
		w.place(api.Buy, "1000", limit("1.05"))
		w.place(api.Sell, "2000", closing(w.place(api.Buy, "2000").PositionID))
		w.Is("0", len(w.account().Positions))
	}
}

func TestAPartialCloseNeverClosesEverything(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for _, mode := range []int{netting, exchange, hedging} {
		w := newFixture(t, func(f *mt5test.Fake) { f.MarginMode = mode })
		id := w.place(api.Buy, "70", in("#Gold m"), exits("1900", "2100")).PositionID
		for units, mention := range map[string]string{
			"0": "steps", "-5": "steps", "0.4": "steps", "10.5": "steps", "66": "smallest", "71": "only 70",
		} {
			w.Fails(w.try(api.Sell, units, in("#Gold m"), closing(id)), api.BrokerRejected, mention)
		}
		w.Fails(w.try(api.Buy, "5", in("#Gold m"), closing(id)), api.BrokerRejected, "no longer open")
		w.Is("1", w.fake.Count("POST"))
		for left := 70; left > 20; {
			part := 5 + random.IntN(10)
			w.fake.EndDay()
			w.place(api.Sell, strconv.Itoa(part), in("#Gold m"), closing(id))
			left -= part
			p := w.position()
			w.Is(fmt.Sprint(id, " ", left, " 1900 2100"), p.PositionID, p.Quantity, p.StopLoss, p.TakeProfit)
		}
		w.Is("0", w.fake.Count("DELETE"))
	}
}

func TestAddingToANettedPositionKeepsItsExits(t *testing.T) {
	w := newFixture(t, nets)
	w.place(api.Buy, "1000", exits("1.05", "1.2"))
	w.place(api.Buy, "1000")
	w.place(api.Buy, "1000", func(r *broker.Request) { r.StopLoss = price("1.06") })
	w.place(api.Buy, "1000", limit("1.08"))
	beyond := w.place(api.Buy, "1000", limit("1.04"))
	w.fake.Move("EURUSD", 1.07)
	p := w.position()
	w.Is("4000 1.06 1.2 <nil>", p.Quantity, p.StopLoss, p.TakeProfit, beyond.StopLoss)

	w = newFixture(t)
	w.place(api.Buy, "1000", exits("1.05", "1.2"))
	w.Is("<nil>", w.place(api.Buy, "1000").StopLoss)
}

func TestAPartFilledOrderEnds(t *testing.T) {
	w := newFixture(t, func(f *mt5test.Fake) { f.Depth = 0.03 })
	order := w.place(api.Buy, "7000", in("USDJPY"))
	w.Is("cancelled 7000 3000 160.02", order.Status, order.Quantity, order.FilledQuantity, order.AveragePrice)
}

func TestLaggingHistory(t *testing.T) {
	w := newFixture(t, unreadable("/history/orders", "/history/deals"))
	order := w.place(api.Buy, "1000")
	w.Is("filled 1000 1.1002 "+w.position().PositionID, order.Status, order.FilledQuantity, order.AveragePrice,
		order.PositionID)

	ref := broker.Ref{ClientID: order.ClientID, Symbol: "EURUSD", SentAt: w.Now()}
	w.change(unreadable("/history/deals"))
	_, err := w.broker.Order(w.Context(), ref)
	w.Fails(err, api.BrokerUnavailable, "not in the history yet")
	w.change(unreadable("/history/orders"))
	found, err := w.broker.Order(w.Context(), ref)
	w.Is("<nil> partiallyFilled 1000 "+order.ID, err, found.Status, found.FilledQuantity, found.ID)
}

func TestAnOrderIsFoundByMagicAndNotTakenForItsStop(t *testing.T) {
	w := newFixture(t, func(f *mt5test.Fake) { f.Comment = "Request executed" })
	entry := w.place(api.Buy, "1000", exits("1.09", "1.2"))
	w.fake.Move("EURUSD", 1.08)
	found, err := w.broker.Order(w.Context(), broker.Ref{ClientID: entry.ClientID, Symbol: "EURUSD", SentAt: w.Now()})
	w.Is("<nil> buy 1000 "+entry.ID+" "+entry.ClientID, err, found.Side, found.FilledQuantity, found.ID, found.ClientID)
}

func TestNeverPlacedNeedsProof(t *testing.T) {
	w := newFixture(t)
	ref := broker.Ref{ClientID: "TNEVERPLACED0", Symbol: "EURUSD", SentAt: w.Now()}
	proven := func() bool {
		_, err := w.broker.Order(w.Context(), ref)
		w.Is("true", err != nil)
		return errors.Is(err, broker.ErrNeverPlaced)
	}
	w.setTime("2026-03-11T12:14:00Z")
	w.Is("false", proven())
	w.setTime("2026-03-11T12:16:00Z")
	w.change(unreadable("/history/deals"))
	w.Is("false", proven())
	w.change(func(f *mt5test.Fake) { f.Unreadable, f.Disconnected = nil, true })
	w.Is("false", proven())
	w.change(func(f *mt5test.Fake) { f.Disconnected = false })
	w.Is("true", proven())
}

func TestA500IsSettledByReadingBack(t *testing.T) {
	w := newFixture(t)
	w.place(api.Buy, "1000", exits("1.05", "1.2"))
	p := w.position()
	w.Must(w.broker.Protect(w.Context(), p, price("1.05"), price("1.2"))) // "No changes"
	w.Fails(w.broker.Protect(w.Context(), p, price("1.15"), nil), api.BrokerRejected, "Invalid stops")
	timeout := upstreamtest.Answer(http.StatusInternalServerError,
		`{"error":"Failed to update position: Request timeout"}`)
	w.fake.Once("PUT", timeout)
	w.Fails(w.broker.Protect(w.Context(), p, price("1.06"), nil), api.OutcomeUnknown, "Request timeout")
	w.fake.Once("PUT", upstreamtest.AfterActing(timeout))
	w.Must(w.broker.Protect(w.Context(), p, price("1.06"), nil))
	w.Is("1.06 <nil> 4", w.position().StopLoss, w.position().TakeProfit, w.fake.Count("PUT"))

	request := w.request(api.Buy, "1000", limit("1.08"))
	order, err := w.broker.Place(w.Context(), request)
	w.Must(err)
	request.TIF = api.ForDay
	for range 2 {
		order, err = w.broker.Modify(w.Context(), broker.Ref{ID: order.ID}, request)
		w.Is("<nil> day", err, order.TIF)
	}
	request.Quantity = number("2000")
	_, err = w.broker.Modify(w.Context(), broker.Ref{ID: order.ID}, request)
	w.Fails(err, api.Unsupported, "quantity")
}

func TestWhatIsLackingIsNotSent(t *testing.T) {
	w := newFixture(t, func(f *mt5test.Fake) { f.Symbols["USDJPY"].GTCMode = 1 })
	id := w.place(api.Buy, "1000").PositionID
	w.Fails(w.try(api.Buy, "1000", func(r *broker.Request) { r.Type = api.StopLimit }), api.Unsupported, "stopLimit")
	w.Fails(w.try(api.Buy, "1000", limit("1"), func(r *broker.Request) { r.TIF = api.IOC }), api.Unsupported,
		"gtc or day")
	w.Fails(w.try(api.Buy, "1000", limit("1"), func(r *broker.Request) { r.GTT = true }), api.Unsupported, "triggered")
	w.Fails(w.try(api.Buy, "1000", limit("150"), in("USDJPY")), api.Unsupported, "each day")
	w.Fails(w.try(api.Sell, "1000", limit("1.2"), closing(id)), api.Unsupported, "cannot be tied")
	w.Fails(w.try(api.Buy, "1000", in("EUR")), api.BrokerRejected, "Did you mean EURUSD")
	w.change(func(f *mt5test.Fake) { f.NoAlgo = true })
	w.Fails(w.try(api.Buy, "1000"), api.BrokerRejected, "algo trading")
	w.change(func(f *mt5test.Fake) { f.Disconnected = true })
	w.Fails(w.try(api.Buy, "1000"), api.BrokerUnavailable, "not connected")
	w.Is("1", w.fake.Count("POST"))
}

func TestAFailedReadIsNeverAnEmptyList(t *testing.T) {
	w := newFixture(t)
	w.place(api.Buy, "1000")
	_, cursor, err := w.broker.Fills(w.Context(), "")
	w.Must(err)
	for mention, fault := range map[string]func(*mt5test.Fake){
		"cannot be trusted": func(f *mt5test.Fake) { f.Disconnected = false },
		"not connected":     func(f *mt5test.Fake) { f.Disconnected = true },
	} {
		w.change(fault)
		w.change(unreadable("/positions", "/history/deals"))
		_, err = w.broker.Account(w.Context())
		w.Fails(err, api.BrokerUnavailable, mention)
		_, _, err = w.broker.Fills(w.Context(), cursor)
		w.Fails(err, api.BrokerUnavailable, mention)
	}
	w = newFixture(t, unreadable("/symbols"))
	_, err = w.broker.InstrumentQuote(w.Context(), "EURUSD")
	w.Fails(err, api.BrokerUnavailable, "no symbols")
}

func TestModeComesFromTheServer(t *testing.T) {
	for tradeMode, want := range map[int]string{0: "practice", 1: "practice", 2: "live", 3: "live"} {
		w := newFixture(t, nets, func(f *mt5test.Fake) { f.TradeMode = tradeMode })
		w.Is("live true 0", w.broker.Mode(), w.broker.Capabilities("").Hedging, w.fake.Count(""))
		w.account()
		w.Is(want+" false", w.broker.Mode(), w.broker.Capabilities("").Hedging)
	}
	w := newFixture(t)
	w.fake.Once(mt5test.Base+"/account",
		upstreamtest.Answer(http.StatusOK, `{"login":1,"currency":"USD","margin_mode":0}`))
	_, err := w.broker.Account(w.Context())
	w.Fails(err, api.BrokerUnavailable, "logged in")
	w.Is("live", w.broker.Mode())
}

// 0.5 lots bought at 160.02 and sold at 159 lose 51,000 yen, or 320.75 dollars.
func TestFillsCarryTheirMoneyAndTime(t *testing.T) {
	w := newFixture(t, func(f *mt5test.Fake) { f.Commission, f.Offset = 7, 2*api.Hour })
	w.setTime("2026-03-06T12:00:00Z")
	entry := w.place(api.Buy, "50000", in("USDJPY"), exits("159.5", "170"))
	w.change(func(f *mt5test.Fake) { f.Positions[0].Swap = -1.25 })
	w.setTime("2026-03-09T12:00:00Z")
	w.fake.Move("USDJPY", 159)
	fills, cursor, err := w.broker.Fills(w.Context(), "")
	w.Is("<nil> 2", err, len(fills))
	w.Is("2026-03-06 12:00:00 +0000 UTC 3.5 0 "+entry.ClientID, fills[0].Time, fills[0].Commission,
		fills[0].RealizedPnl, fills[0].ClientID)
	w.Is("2026-03-09 12:00:00 +0000 UTC 50000 -322 stopLoss", fills[1].Time, fills[1].Quantity, fills[1].RealizedPnl,
		fills[1].Reason, fills[1].ClientID)

	w.change(func(f *mt5test.Fake) { delete(f.Symbols, "USDJPY") })
	w.NewDatabase()
	w.connect(settings)
	fills, _, err = w.broker.Fills(w.Context(), cursor)
	w.Is("<nil> 1 0 -322", err, len(fills), fills[0].Quantity, fills[0].RealizedPnl)
}

func TestChargesCountAndAWithdrawalDoesNot(t *testing.T) {
	const balance, dailyCommission, interest = 2, 8, 12
	w := newFixture(t)
	w.fake.Book(balance, -5000, 0)
	w.fake.Book(dailyCommission, -10, -4)
	w.fake.Book(interest, 2.5, 0)
	fills, _, err := w.broker.Fills(w.Context(), "")
	w.Is("<nil> 2", err, len(fills))
	w.Is("fee 14 interest -2.5", fills[0].Reason, fills[0].Commission, fills[1].Reason, fills[1].Commission)
}

func TestNothingCrossesASwitchOfAccount(t *testing.T) {
	w := newFixture(t)
	w.place(api.Buy, "10000")
	account := w.account()
	w.Is("7001234@Example-Demo", account.ID)
	w.change(func(f *mt5test.Fake) { f.Login++ })
	_, _, err := w.broker.Fills(w.Context(), "")
	w.Fails(err, api.BrokerUnavailable, "another account")
	w.Fails(w.broker.Protect(w.Context(), account.Positions[0], nil, nil), api.BrokerUnavailable, "another account")
}
