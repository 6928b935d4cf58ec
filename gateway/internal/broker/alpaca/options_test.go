package alpaca_test

import (
	"fmt"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestAnOptionIsValuedAtAllItsShares(t *testing.T) {
	w := inParallel(t)
	buy := `"symbol":"` + call200 + `","side":"buy",`
	w.Is("1002", brokertest.Must(ask(w, w.Desk.CheckSafety, buy+`"lots":2`))(w).Margin) // 2 × 100 × 5.01
	_, err := w.order(buy +
		`"lots":50`) // 25,050 is over a quarter of the account
	w.Fails(err, api.RiskRejected, "maxPositionPct")
	_, err = w.order(buy + `"quantity":2`)
	w.Fails(err, api.InvalidArgument, "a lot is 100 units")
	_, err = w.driver.Place(t.Context(), w.request(call200, api.Buy, "150", ""))
	w.Fails(err, api.BrokerRejected, "whole number of contracts")

	w.Is("200", brokertest.Must(w.order(buy+`"lots":2`))(w).FilledQuantity)
	w.lastPost(`{"symbol":"` + call200 +
		`","side":"buy","position_intent":"buy_to_open","type":"market","qty":"2","time_in_force":"day"}`)
	w.move(call200, "4")
	balances := brokertest.Must(ask(w, w.Desk.GetAccountBalances, ""))(w)
	w.Is("98998 800 -202", balances.Cash, balances.MarginUsed, balances.UnrealizedPnl)
	brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"`+call200+`"`))(w)
	w.Is("0 -202", w.profits("")...)
}

func TestAnAdjustedContractHasItsOwnMultiplier(t *testing.T) {
	const adjusted = "AAPL1300118C00200000"
	w := inParallel(t)
	w.Do(func() { w.fake.AddOption(adjusted, 150) })
	w.Is("150", brokertest.Must(w.order(`"symbol":"`+adjusted+`","side":"buy","lots":1`))(w).FilledQuantity)
	w.Is("750", brokertest.Must(ask(w, w.Desk.GetAccountBalances, ""))(w).MarginUsed)
}

func TestOnlySellShortWritesAnOption(t *testing.T) {
	w := inParallel(t)
	_, err := w.driver.Place(t.Context(), w.request(call200, api.Sell, "100", ""))
	w.Fails(err, api.BrokerRejected, "than there is to close")
	brokertest.Must(w.driver.Place(t.Context(), w.request(call200, api.SellShort, "100", "")))(w)
	w.Is("short 100", w.Positions()[0].Side, w.Positions()[0].Quantity)
}

func TestASpreadIsOneOrderInLowestTerms(t *testing.T) {
	w := inParallel(t)
	spread := func(limit string, first, second api.Side) broker.Request {
		request := w.request("", "", "0", limit)
		request.TIF, request.Legs =
			api.ForDay, []api.Leg{
				{Symbol: call200, Side: first, Quantity: number("200")},
				{Symbol: call210, Side: second, Quantity: number("400")},
			}
		return request
	}
	const body = `{"order_class":"mleg","type":"limit","time_in_force":"day","qty":"2","limit_price":%q,"legs":[
		{"symbol":"` + call200 + `","side":%q,"position_intent":%q,"ratio_qty":"1"},{"symbol":"` + call210 +
		`","side":%q,"position_intent":%q,"ratio_qty":"2"}]}`
	request := spread("-5.5", api.Buy, api.SellShort) // the market gives a credit of 2 × 5 − 5.01
	ref := broker.Ref{ID: brokertest.Must(w.driver.Place(t.Context(), request))(w).ID}
	w.lastPost(fmt.Sprintf(body, "-5.5", "buy", "buy_to_open", "sell", "sell_to_open"))
	working := brokertest.Must(w.driver.Account(t.Context()))(w).Working
	w.Is("1 "+call200+"+"+call210, len(working), working[0].Symbol)

	request.LimitPrice = new(number("-4.9"))
	brokertest.Must(w.driver.Modify(t.Context(), ref, request))(w)
	order := brokertest.Must(w.driver.Order(t.Context(), ref))(w)
	w.Is("filled 200 -4.99", order.Status, order.FilledQuantity, order.AveragePrice)

	closing := spread("5.1", api.Sell, api.BuyToCover)
	brokertest.Must(w.driver.Place(t.Context(), closing))(w)
	w.lastPost(fmt.Sprintf(body, "5.1", "sell", "sell_to_close", "buy", "buy_to_close"))
	_, err := w.driver.Place(t.Context(), closing)
	w.Fails(err, api.BrokerRejected, "than there is to close")
	closing.Legs[0].Symbol = "AAPL"
	_, err = w.driver.Place(t.Context(), closing)
	w.Fails(err, api.Unsupported, "different option")
}

func TestAChainReachesPastTheWeekendAndAcrossPages(t *testing.T) {
	w := inParallel(t)
	w.Do(func() {
		w.fake.PageSize = 3
		w.fake.AddOption("AAPL1300215C00200000", 150)
		w.fake.AddOption("AAPL260310C00200000", 100) // it expired yesterday
	})
	w.move("AAPL", "203")
	w.move("AAPL300215P00210000", "0")
	chain := brokertest.Must(w.driver.OptionChain(t.Context(),
		feed.OptionQuery{Underlying: "aapl", Expiration: "2030-02-15", Strikes: 1}))(w)
	var got []any
	for _, c := range chain.Contracts {
		got = append(got, c.Strike, c.Call, c.Bid)
	}
	w.Is("200 true 5 200 false 5 210 true 5 210 false <nil>", got...)
	first := chain.Contracts[0]
	w.Is("[2030-01-18 2030-02-15] 2030-02-15 21:00:00 +0000 UTC 100 237", chain.Expirations, first.ExpiresAt,
		first.Multiplier, *first.OpenInterest)

	chain = brokertest.Must(w.driver.OptionChain(t.Context(), feed.OptionQuery{Underlying: "AAPL", Strikes: 50}))(w)
	w.Is("10 2030-01-18", len(chain.Contracts), chain.Contracts[0].Expiration)
	for _, query := range []feed.OptionQuery{{Underlying: "AAPL", Expiration: "2030-02-16"}, {Underlying: "SPY"}} {
		_, err := w.driver.OptionChain(t.Context(), query)
		w.Fails(err, api.NotFound, query.Underlying)
	}
}

const (
	sellCalls = `"legs":[{"symbol":"` + call200 + `","side":"sell","quantity":100},{"symbol":"` + call210 +
		`","side":"buy","quantity":100}]`
	closeCalls = `"legs":[{"symbol":"` + call200 + `","side":"buy","quantity":100},{"symbol":"` + call210 +
		`","side":"sell","quantity":100}]`
)

func TestASpreadThroughTheDeskFillsWholeAndOnce(t *testing.T) {
	w := inParallel(t)
	w.move(call210, "2")
	w.Is("701", brokertest.Must(ask(w, w.Desk.CheckSafety, sellCalls))(w).Risk) // 1,000 − 100 × (5 − 2.01)
	w.Once(posts, upstreamtest.DropReply)
	for range 2 {
		order := brokertest.Must(ask(w, w.Desk.PlaceOrder,
			sellCalls+`,"clientOrderID":"once","type":"limit","limitPrice":-3.5,"tif":"day"`))(w)
		w.Is("1 0", w.Count(posts), len(w.Positions()))
		if order.Status == api.Filled {
			t.Fatal("it filled below its limit")
		}
	}
	w.move(call200, "5.6")
	order := brokertest.Must(ask(w, w.Desk.GetOrders, `"clientOrderID":"once"`))(w).Orders[0]
	w.Is("filled 100 -3.59 100 2", order.Status, order.FilledQuantity, order.AveragePrice, order.Legs[1].FilledQuantity,
		len(w.Positions()))
	w.Is("100359", brokertest.Must(ask(w, w.Desk.GetAccountBalances, ""))(w).Cash)
	_, err := ask(w, w.Desk.ClosePosition, `"symbol":"`+call210+`"`)
	w.Fails(err, api.RiskRejected, "allowNakedOptions")
	w.Is("filled", brokertest.Must(w.order(closeCalls))(w).Status)
	w.Is("0 2", len(w.Positions()), w.Count(posts))
}

func TestClosingLegsEndWithTheirPosition(t *testing.T) {
	w := inParallel(t)
	w.move(call210, "2")
	brokertest.Must(w.order(sellCalls))(w)
	brokertest.Must(w.order(closeCalls + `,"type":"limit","limitPrice":1,"tif":"day"`))(w)
	w.trade(call200, "buy", "1", "5")
	w.Is("1", len(w.Positions()))
	w.resting()
}
