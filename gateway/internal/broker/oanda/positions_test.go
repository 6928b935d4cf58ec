package oanda_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// each describes trades of 1000 EUR_USD that have the same exits.
func each(count int, exits string) string {
	return strings.TrimSuffix(strings.Repeat("EUR_USD 1000 "+exits+"; ", count), "; ")
}

func TestNettedTradesShareTheirExits(t *testing.T) {
	r := parallel(t)
	r.place(api.OrderRequest{StopLoss: price("1.09"), TakeProfit: price("1.12")})
	r.fake.Move("EUR_USD", number("1.103"))
	r.place(api.OrderRequest{})
	r.Is(each(2, "stop 1.09000 target 1.12000")+" 2", r.fake.Trades(), r.writes())
	r.place(api.OrderRequest{StopLoss: price("1.08")})
	r.Is(each(3, "stop 1.08000 target 1.12000"), r.fake.Trades())
	p := r.Positions()[0] // (1.1001 + 2 × 1.1031) ÷ 3; 1000 × (0.0029 − 2 × 0.0001)
	r.Is("EUR_USD 3000 1.1021 1.08 2.7 1.103", p.PositionID, p.Quantity, p.AveragePrice, p.StopLoss, p.UnrealizedPnl,
		p.CurrentPrice)

	r.Must(r.move(api.Exits{StopLoss: price("1.095"), RemoveTarget: true}))
	r.place(api.OrderRequest{Type: api.Limit, LimitPrice: price("1.1")})
	r.fake.Move("EUR_USD", number("1.099"))
	r.Is("true "+each(4, "stop 1.09500 target none"), r.Positions()[0].Protected, r.fake.Trades())
}

func TestAPositionShowsTheStopByWhichAllOfItIsOut(t *testing.T) {
	r := parallel(t)
	const sell = `"type":"MARKET","units":"-1000","timeInForce":"FOK"`
	r.elsewhere(sell + `,"stopLossOnFill":{"price":"1.13"}`)
	r.elsewhere(sell + `,"stopLossOnFill":{"price":"1.11"}`)
	r.Is("1.13", r.Positions()[0].StopLoss)
	r.Must(r.move(api.Exits{TakeProfit: price("1.05")}))
	r.Is("EUR_USD -1000 stop 1.13 target 1.05000; EUR_USD -1000 stop 1.11 target 1.05000", r.fake.Trades())
	r.elsewhere(sell + `,"trailingStopLossOnFill":{"distance":"0.04"}`)
	r.Is("1.14", r.Positions()[0].StopLoss)
	r.Must(r.move(api.Exits{RemoveStop: true, RemoveTarget: true}))
	r.fake.Move("EUR_USD", number("1.15"))
	r.Is("3000", r.Positions()[0].Quantity)

	r.elsewhere(sell + `,"stopLossOnFill":{"price":"1.16"}`)
	r.Is("false", r.Positions()[0].Protected)
}

func TestAStopThatOnlySomeTradesTookIsNotCalledUnchanged(t *testing.T) {
	r := parallel(t)
	r.place(api.OrderRequest{StopLoss: price("1.08")})
	r.place(api.OrderRequest{})
	refusal := upstreamtest.Answer(http.StatusBadRequest, `{"errorCode":"STOP_LOSS_ORDER_NOT_REPLACEABLE"}`)
	r.fake.Always("PUT", refusal)
	r.Fails(r.move(api.Exits{StopLoss: price("1.09")}), api.BrokerRejected, "NOT_REPLACEABLE")
	r.fake.Mend()
	r.fake.Once("PUT", refusal)
	r.Fails(r.move(api.Exits{StopLoss: price("1.09")}), api.OutcomeUnknown, "NOT_REPLACEABLE")
	r.Is("EUR_USD 1000 stop 1.08000 target none; EUR_USD 1000 stop 1.09000 target none", r.fake.Trades())
	r.fake.Once("PUT", upstreamtest.Answer(http.StatusOK,
		`{"stopLossOrderCreatedCancelTransaction":{"reason":"FIFO_VIOLATION"}}`))
	r.Fails(r.move(api.Exits{StopLoss: price("1.09")}), api.OutcomeUnknown, "FIFO_VIOLATION")
}

func TestHedgedTradesKeepTheirOwnExits(t *testing.T) {
	r := parallel(t, hedging)
	r.place(api.OrderRequest{StopLoss: price("1.09")})
	second := r.place(api.OrderRequest{})
	short := r.place(api.OrderRequest{Side: api.Sell, StopLoss: price("1.11")})
	_, err := r.close(second.PositionID, price("300"))
	r.Must(err)
	_, err = r.close(short.PositionID, price("100"))
	r.Must(err)
	r.Is("EUR_USD 1000 stop 1.09000 target none; EUR_USD 700 stop none target none; EUR_USD -900 stop 1.11000 "+
		"target none", r.fake.Trades())
}

func TestARestingExitNeverOpensAPosition(t *testing.T) {
	r := parallel(t)
	r.place(api.OrderRequest{StopLoss: price("1.09")})
	r.place(api.OrderRequest{Side: api.Sell, Type: api.Limit, LimitPrice: price("1.11")})
	r.fake.Move("EUR_USD", number("1.08"))
	r.fake.Move("EUR_USD", number("1.12"))
	r.Is("", r.fake.Trades())
}

func TestOneCloseOutIsAFillForEachPosition(t *testing.T) {
	t.Parallel()
	// 1000 × (158.4 − 160.01) ÷ 158.4 = −10.1641 USD for each trade.
	for want, setUp := range map[string][]func(*fixture){
		"[USD_JPY sell 2000 158.4 -20.3282 0.5 marginCall]":                                   {},
		"[3 sell 1000 158.4 -10.1641 0.5 marginCall 5 sell 1000 158.4 -10.1641 0 marginCall]": {hedging},
	} {
		r := newFixture(t, append(setUp, func(r *fixture) { r.fake.Commission = number("0.5") })...)
		r.place(api.OrderRequest{Symbol: "USD_JPY"})
		r.place(api.OrderRequest{Symbol: "USD_JPY"})
		r.fake.Move("USD_JPY", number("158.4"))
		r.fake.CloseOut("USD_JPY")
		fills, _, err := r.broker.Fills(r.Context(), "")
		r.Must(err)
		var got []any
		for _, f := range fills[2:] {
			got = append(got, f.PositionID, f.Side, f.Quantity, f.Price, f.RealizedPnl, f.Commission, f.Reason)
		}
		r.Is(want, got)
	}
}

func TestFillsCrossPagesAndFeedTheLossLimit(t *testing.T) {
	r := parallel(t, func(r *fixture) { r.fake.PageSize = 4 })
	lose := func() { // 100,000 × (1.095 − 1.1001) = −510
		r.fake.Move("EUR_USD", number("1.1"))
		r.elsewhere(`"type":"MARKET","units":"100000","timeInForce":"FOK","stopLossOnFill":{"price":"1.095"}`)
		r.fake.Move("EUR_USD", number("1.095"))
	}
	for range 3 {
		lose()
	}
	r.Positions()
	for range 3 {
		lose()
	}
	_, err := r.try(api.OrderRequest{})
	r.Fails(err, api.RiskRejected, "maxDailyLossPct") // five of the six would not reach 3%
	r.Is("0", r.fake.Count("/elsewhere"))

	fills, cursor, err := r.broker.Fills(r.Context(), "")
	r.Must(err)
	r.elsewhere(`"type":"LIMIT","units":"1","price":"1","timeInForce":"GTC"`)
	none, next, err := r.broker.Fills(r.Context(), cursor)
	r.Is("12 stopLoss 0 true <nil>", len(fills), fills[11].Reason, len(none), next == cursor, err)
	_, _, err = r.broker.Fills(r.Context(), "101-004-7654321-001:5")
	r.Fails(err, api.Conflict, "another OANDA account")
}

func TestFinancingFeedsTheLossLimitAndStartsNoCooldown(t *testing.T) {
	r := parallel(t, func(r *fixture) { r.Policy.Limits.CooldownMinutes = 60 })
	r.fake.Finance(number("-1600"))
	r.place(api.OrderRequest{})
	r.fake.Finance(number("-1500"))
	_, err := r.try(api.OrderRequest{})
	r.Fails(err, api.RiskRejected, "maxDailyLossPct")

	listed, err := r.Desk.GetTransactions(r.Context(), &api.TransactionsQuery{})
	r.Must(err)
	var charges []any
	for _, transaction := range listed.Transactions {
		if transaction.Type == "charge" {
			charges = append(charges, transaction.Reason, transaction.Commission, transaction.Quantity)
		}
	}
	r.Is("financing 1600 <nil> financing 1500 <nil>", charges...)
}

// The published spec is older than this transaction, so the fake does not make it.
func TestADividendAdjustmentIsACharge(t *testing.T) {
	r := parallel(t)
	r.fake.Once("/sinceid", upstreamtest.Answer(200, `{"lastTransactionID":"2","transactions":[
		{"id":"2","type":"DIVIDEND_ADJUSTMENT","time":"2026-03-11T12:00:00Z","instrument":"DE30_EUR","dividendAdjustment":"-12.5"}]}`))
	fills, _, err := r.broker.Fills(r.Context(), oandatest.Account+":1")
	r.Is("1 <nil>", len(fills), err)
	r.Is("DE30_EUR dividend 12.5", fills[0].Symbol, fills[0].Reason, fills[0].Commission)
}

// Whatever is traded, the fills add up to the positions and to OANDA's own balance.
func TestFillsAccountForEverything(t *testing.T) {
	onEveryKind(t, func(r *fixture) {
		r.fake.Commission, r.fake.Financing, r.fake.PageSize = number("0.25"), number("-0.03"), 2
		random, cursor := rand.New(rand.NewPCG(1, 2)), ""
		cash, net := number("100000"), decimal.Zero
		var account broker.Account
		for range 40 {
			request, _ := r.buy()
			request.Quantity, request.Side =
				decimal.NewFromInt(1+random.Int64N(3000)), []api.Side{api.Buy, api.Sell}[random.IntN(2)]
			if count := len(account.Positions); count > 0 && random.IntN(3) == 0 {
				p := account.Positions[random.IntN(count)]
				request.Closes, request.Side, request.Quantity =
					p.PositionID, p.Side.Closing(), decimal.Min(request.Quantity, p.Quantity)
			} else {
				request.StopLoss = price(map[api.Side]string{api.Buy: "1.092", api.Sell: "1.108"}[request.Side])
			}
			_, err := r.broker.Place(r.Context(), request)
			r.Must(err)
			r.Advance(time.Second)
			r.fake.Finance(decimal.New(random.Int64N(9)-5, -2))
			r.fake.Move("EUR_USD", decimal.New(10900+random.Int64N(200), -4))
			fills, next, err := r.broker.Fills(r.Context(), cursor)
			r.Must(err)
			for _, f := range fills {
				cash, net = cash.Add(f.RealizedPnl).Sub(f.Commission),
					net.Add(f.Side.Direction().Gain(decimal.Zero, f.Quantity))
			}
			account, err = r.broker.Account(r.Context())
			r.Must(err)
			held := decimal.Zero
			for _, p := range account.Positions {
				held = held.Add(p.Side.Gain(decimal.Zero, p.Quantity))
			}
			r.Is(fmt.Sprint(cash, net), account.Cash, held)
			cursor = next
		}
	})
}

func TestTighteningAPositionsStopLoosensNoTrades(t *testing.T) {
	r := parallel(t)
	const sell = `"type":"MARKET","units":"-1000","timeInForce":"FOK"`
	r.elsewhere(sell + `,"stopLossOnFill":{"price":"1.13"}`)
	r.elsewhere(sell + `,"stopLossOnFill":{"price":"1.11"}`)
	r.Must(r.move(api.Exits{StopLoss: price("1.12")}))
	r.Is("EUR_USD -1000 stop 1.12000 target none; EUR_USD -1000 stop 1.11 target none", r.fake.Trades())
	r.Must(r.move(api.Exits{StopLoss: price("1.125")}))
	r.Is("EUR_USD -1000 stop 1.12500 target none; EUR_USD -1000 stop 1.12500 target none", r.fake.Trades())
}
