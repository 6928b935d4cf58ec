package paper_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata"
)

func TestStockMovesCashByItsCost(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.place("buy 100 ABC")
	w.bars("ABC", "110 110 110 110")
	w.wantBalances("90000", "101000", "11000")
	w.Is("true", w.account().Positions[0].Holding)
	w.place("sellShort 150 ABC")
	w.bars("ABC", "120 120 120 120")
	w.wantBalances("106500", "100500", "6000") // short 50 from 110
	w.Is("2", w.account().Positions[0].PositionID)
	w.place("buyToCover 50 ABC")
	w.wantBalances("100500", "100500", "0")
}

func TestLeverageMovesCashByProfit(t *testing.T) {
	w := newFixture(t)
	w.list("EURUSD", "1.1")
	w.spread("EURUSD", "0.0002")
	w.place("sell 100000 EURUSD")
	w.wantBalances("100000", "99980", "5500.5") // sold at 1.0999, offered at 1.1001
	w.bars("EURUSD", "1.09 1.09 1.09 1.09")
	w.place("buy 40000 EURUSD")
	w.wantBalances("100392", "100980", "3270.3") // 98 pips
}

func TestCosts(t *testing.T) {
	w := newFixture(t)
	w.options.CommissionPct, w.options.CommissionPerOrder, w.options.SlippagePct =
		number("0.1"), number("1"), number("0.025")
	w.list("ABC", "100")
	w.place("buy 100 ABC sl=90") // 100.025, up to the tick
	w.place("sell 50 ABC limit=101")
	w.bars("ABC", "100 101 100 100", "100 100 89 89") // 89.9775, down to the tick
	w.wantFills("buy 100 at 100.03, sell 50 at 101, sell 50 at 89.97 stopLoss")
	w.wantBalances("99522.9485", "99522.9485", "0") // −10003 + 5050 + 4498.5 − 19.5515 − 3
}

func TestEachSideTriggersOnItsOwnPrice(t *testing.T) {
	w := newFixture(t)
	w.list("EURUSD", "1.1")
	w.spread("EURUSD", "0.0002")
	w.place("buy 1000 EURUSD limit=1.095 sl=1.09")
	w.bars("EURUSD", "1.1 1.1 1.095 1.1")
	w.wantFills("")
	w.bars("EURUSD", "1.1 1.1 1.0949 1.1", "1.1 1.1 1.0902 1.1")
	w.wantFills("buy 1000 at 1.095")
	w.bars("EURUSD", "1.1 1.1 1.0901 1.1")
	w.wantFills("buy 1000 at 1.095, sell 1000 at 1.09 stopLoss")
}

func TestFillsLieOnTheTick(t *testing.T) {
	w := newFixture(t)
	w.market.Overrides["ABC"] = marketdata.Override{Tick: price("0.05")}
	w.list("ABC", "100.02")
	w.place("buy 1 ABC")
	w.place("sell 1 ABC")
	w.wantFills("buy 1 at 100.05, sell 1 at 100")
	w.refused("buy 1 ABC limit=99.02", api.BrokerRejected, "tick, 0.05")
	w.refused("buy 1.5 ABC", api.BrokerRejected, "multiple of 1")
}

func TestAnEndlessAverageLosesNothing(t *testing.T) {
	w := newFixture(t)
	w.list("CFD", "100")
	w.place("buy 1 CFD")
	w.bars("CFD", "101 101 101 101")
	w.place("buy 2 CFD")
	for range 3 {
		w.Is("100.6666666667", w.account().Positions[0].AveragePrice)
		w.place("sell 1 CFD")
	}
	w.wantBalances("100001", "100001", "0")
}

func TestConversion(t *testing.T) {
	w := newFixture(t)
	w.list("USDJPY", "150")
	w.place("buy 100000 USDJPY tp=160")
	w.wantBalances("100000", "100000", "5000")
	w.bars("USDJPY", "150 170 125 125")
	w.wantBalances("106250", "106250", "0") // ¥1,000,000 at 160
}

func TestConversionThroughAnotherPair(t *testing.T) {
	w := newFixture(t)
	w.market.Overrides["VOD"] = marketdata.Override{Currency: new("GBP")}
	w.list("VOD", "10")
	w.refused("buy 100 VOD", api.BrokerUnavailable, "GBPUSD.csv")
	w.list("USD_GBP", "0.8")
	w.place("buy 100 VOD")
	w.wantBalances("98750", "100000", "1250")
	w.bars("USD_GBP", "0.5 0.5 0.5 0.5")
	w.place("sell 100 VOD")
	w.wantBalances("100750", "100750", "0")
	w.Is("750", w.fills()[1].RealizedPnl)
}

func TestOnlyADemoSymbolTakesTheDemoMarketsRate(t *testing.T) {
	w := newFixture(t)
	w.market.Overrides["SAP"] = marketdata.Override{Currency: new("EUR")}
	w.market.Overrides["DEMO-001"] = marketdata.Override{Currency: new("EUR")}
	terms, err := w.broker().InstrumentQuote(t.Context(), "DEMO-001")
	w.Must(err)
	euro, err := w.market.Quote(t.Context(), "DEMO-FX")
	w.Must(err)
	w.Is(euro.Last.String(), terms.Rate)

	w.list("SAP", "10")
	w.refused("buy 100 SAP", api.BrokerUnavailable, "EURUSD.csv")
	w.list("EURUSD", "1.5")
	w.place("buy 100 SAP")
	w.wantBalances("98500", "100000", "1500")
}

func TestSidesThatOnlyReduce(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.list("CFD", "100")
	w.refused("sell 1 ABC", api.BrokerRejected, "sellShort")
	w.refused("buyToCover 1 CFD", api.BrokerRejected, "there is 0 to reduce")
	w.place("buy 10 ABC")
	w.refused("sell 11 ABC", api.BrokerRejected, "there is 10 to reduce")
	w.refused("sell 1 ABC closes=7", api.BrokerRejected, "no position 7")
	resting := w.place("sell 10 ABC limit=105")
	w.place("sell 4 ABC")
	w.Is("6", w.order(resting).Quantity)
	w.place("sell 60 ABC closes=1")
	w.Is("cancelled", w.order(resting).Status)
	w.wantFills("buy 10 at 100, sell 4 at 100, sell 6 at 100")
}

func TestExitsThroughTheMarketAreRefused(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.refused("buy 1 ABC sl=100", api.BrokerRejected, "trigger immediately")
	w.refused("buy 1 ABC limit=95 sl=96", api.BrokerRejected, "trigger immediately")
	w.place("buy 1 ABC sl=90 tp=110")
	w.Fails(w.protect(price("100"), nil), api.BrokerRejected, "stop at 100")
	w.Fails(w.protect(nil, price("99")), api.BrokerRejected, "target at 99")
	w.place("buy 1 ABC sl=92")
	p := w.account().Positions[0]
	w.Is("92 110", fmt.Sprint(p.StopLoss, p.TakeProfit))
}

func TestMargin(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	resting := w.place("buy 500 ABC limit=90")
	w.Is("55000", w.account().Available)
	w.refused("buy 551 ABC", api.BrokerRejected,
		"needs 55100 USD (551 × 100 × rate 1 ÷ leverage 1 + commission 0), but 55000 is free (equity 100000 − "+
			"positions 0 − working orders 45000)")
	_, err := w.broker().Modify(t.Context(), resting, w.request("buy 2000 ABC limit=90"))
	w.Fails(err, api.BrokerRejected, "not enough margin")
	w.Is("500", w.order(resting).Quantity)
	w.Must(w.broker().Cancel(t.Context(), resting))

	breakout := w.place("buy 900 ABC stop=110")
	w.bars("ABC", "120 120 100 100")
	w.Is("rejected", w.order(breakout).Status)
	w.place("buy 1000 ABC")
	w.place("sellShort 2000 ABC")
	w.place("buyToCover 1000 ABC")
	w.wantBalances("100000", "100000", "0")
}

func TestExhaustedEquityClosesEverything(t *testing.T) {
	w := newFixture(t)
	w.list("CFD", "100")
	w.list("ABC", "100")
	w.place("buy 10 ABC")
	resting := w.place("buy 1 ABC limit=50")
	w.place("buy 5000 CFD")
	w.bars("CFD", "100 100 81 81", "81 81 79 79", "79 120 79 120")
	w.wantFills("buy 10 at 100, buy 5000 at 100, sell 10 at 100 marginCall, sell 5000 at 79 marginCall")
	w.wantBalances("-5000", "-5000", "0")
	w.Is("cancelled", w.order(resting).Status)
	w.refused("buy 1 ABC", api.BrokerRejected, "equity -5000")
}

func TestTheAccountIsFixedAtFirstUse(t *testing.T) {
	w := newFixture(t)
	w.broker().Release()
	w.Is("false", w.options.Store.Exists())
	w.account()
	w.options.Cash, w.options.Currency = number("5"), "EUR"
	w.wantBalances("100000", "100000", "0")
	terms, err := w.broker().InstrumentQuote(t.Context(), "DEMO-STOCK")
	w.Must(err)
	w.Is("1", terms.Rate)
	w.options.Key = "other"
	w.wantBalances("5", "5", "0")
}

func TestOrdersAreFoundOrProvedAbsent(t *testing.T) {
	w := newFixture(t)
	for _, text := range []string{"buy 1 DEMO-STOCK", "buy 1 DEMO-STOCK limit=1"} {
		request := w.request(text)
		if _, err := w.broker().Order(t.Context(), broker.Ref{ClientID: request.ClientID}); !errors.Is(err,
			broker.ErrNeverPlaced) {
			t.Fatalf("before it was placed: %v", err)
		}
		placed, err := w.broker().Place(t.Context(), request)
		w.Must(err)
		w.Is(request.ClientID, w.order(broker.Ref{ID: placed.ID}).ClientID)
		_, err = w.broker().Place(t.Context(), request)
		w.Fails(err, api.BrokerRejected, "client ID")
	}
	_, err := w.broker().Order(t.Context(), broker.Ref{ID: "9"})
	w.Fails(err, api.NotFound, "no order")
}
