package kite_test

import (
	"math/rand/v2"
	"net/http"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// account reads through the driver alone.
func (r *fixture) account() broker.Account {
	r.Helper()
	return brokertest.Must(r.driver.Account(r.Context()))(r)
}

// tradeAt trades in Kite's own app, at exactly that price.
func (r *fixture) tradeAt(side string, quantity, price float64, product string) {
	if side == "BUY" {
		price -= 0.05 // the ask is a tick above the last price
	}
	r.Move(kitetest.Share, price)
	r.Trade(side, quantity, "NSE", "INFY", product)
}

func TestALossCountsOnceAfterAReEntry(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.tradeAt("BUY", 100, 1500, "CNC")
	r.tradeAt("SELL", 100, 1400, "CNC")
	r.tradeAt("BUY", 100, 1400, "CNC")
	r.Move(kitetest.Share, 1400)
	held := r.account().Positions[0]
	r.Is("1400 0", held.AveragePrice, held.UnrealizedPnl)
	r.Always("/trades", exception(400, "DataException", "Bad data"))
	r.Is("1400", r.account().Positions[0].AveragePrice)
}

func TestRealisedAndOpenProfitAddUpToTheMoneyMade(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for _, product := range []string{"CNC", "MIS"} {
		r := newFixture(t)
		r.tradeAt("BUY", 200, 1500, "CNC")
		r.nextDay()
		cash, units := -200*1500.0, 200.0
		for range 15 {
			quantity, price := float64(1+random.IntN(12)), float64(1400+random.IntN(200))
			side, sign := "BUY", 1.0
			if random.IntN(2) == 0 {
				side, sign = "SELL", -1
			}
			r.tradeAt(side, quantity, price, product)
			cash -= sign * quantity * price
			units += sign * quantity

			r.Move(kitetest.Share, 1500)
			profit := r.account().UnrealizedPnl
			fills, _, err := r.driver.Fills(t.Context(), "")
			r.Must(err)
			for _, fill := range fills {
				profit = profit.Add(fill.RealizedPnl)
			}
			r.Is(cash+units*1500, profit.Round(0))
		}
	}
}

func TestSoldSharesAreGoneWhetherOrNotTheHoldingIsNetOfThem(t *testing.T) {
	t.Parallel()
	for _, gross := range []bool{false, true} {
		r := newFixture(t, func(r *fixture) { r.GrossHoldings = gross })
		r.tradeAt("BUY", 10, 1500, "CNC")
		r.nextDay()
		r.tradeAt("SELL", 4, 1500, "CNC")
		r.Is(6, r.account().Positions[0].Quantity)
		r.tradeAt("SELL", 6, 1500, "CNC")
		r.Is(0, len(r.account().Positions))
	}
}

func TestPositionsAreValuedAtTheirQuotes(t *testing.T) {
	t.Parallel()
	r := newFixture(t, func(r *fixture) { r.PortfolioPrice = 1490 })
	r.tradeAt("BUY", 10, 1500, "CNC")
	r.Move(kitetest.Share, 1400)
	account := r.account()
	r.Is("1400 -1000 9999000", account.Positions[0].CurrentPrice, account.UnrealizedPnl, account.Equity)
	r.Always("/quote", upstreamtest.HTMLPage(http.StatusOK))
	r.Is(1490, r.account().Positions[0].CurrentPrice)
}

func TestCashLeavesOutOpenProfitWhicheverSignKiteGivesIt(t *testing.T) {
	t.Parallel()
	for _, sign := range []float64{1, -1} {
		r := newFixture(t, func(r *fixture) { r.LossSign = sign })
		r.Trade("SELL", 65, "NFO", "NIFTY40JANFUT", "NRML")
		r.Move(kitetest.Future, 23900)
		r.Is("10000000 10006500", r.account().Cash, r.account().Equity) // 65 × 100 gained
		r.nextDay()
		r.Move(kitetest.Future, 23950)
		r.Is("10006500 10003250", r.account().Cash, r.account().Equity) // that is settled, and half of it lost
	}
}

func TestEquityHasAnMTFHoldingLessItsLoan(t *testing.T) {
	t.Parallel()
	r := newFixture(t)
	r.tradeAt("BUY", 100, 1500, "MTF")
	r.nextDay()
	r.Move(kitetest.Share, 1600)
	account := r.account()
	r.Is("10000 10010000", account.UnrealizedPnl, account.Equity)
}

func chargesIn(fills []broker.Fill) (costs []api.Decimal) {
	for _, fill := range fills {
		if fill.IsCharge() {
			costs = append(costs, fill.Commission)
		}
	}
	return costs
}

func TestBrokerageCountsOnceForAnOrderThatFillsInParts(t *testing.T) {
	t.Parallel()
	r := newFixture(t, func(r *fixture) { r.Brokerage = 20 })
	r.Place(bidShares)
	r.FillPart(4)
	r.Positions()
	r.FillPart(6)
	r.Positions()
	r.restart()
	r.tradeAt("SELL", 10, 1500, "CNC")
	var costs []*api.Decimal
	for _, transaction := range brokertest.Call(r, r.Desk.GetTransactions, `{"limit":100}`).Transactions {
		if transaction.Type == api.ChargeTransaction {
			costs = append(costs, transaction.Commission)
		}
	}
	r.Is("[25.92 8.88 35]", costs) // 20 + 0.1% of 4 × 1480; 0.1% of 6 × 1480; 20 + 0.1% of 10 × 1500
}

func TestChargesThatCannotBeReadHoldBackNoFillAndComeLater(t *testing.T) {
	t.Parallel()
	r := newFixture(t, func(r *fixture) { r.Brokerage = 20 })
	r.tradeAt("BUY", 10, 1500, "CNC")
	r.Once("/charges", upstreamtest.Answer(http.StatusOK, `{"status":"success","data":[{}]}`))
	fills, cursor, err := r.driver.Fills(t.Context(), "")
	r.Is("1 [] <nil>", len(fills), chargesIn(fills), err)
	fills, cursor, err = r.driver.Fills(t.Context(), cursor)
	r.Is("0 <nil> 1", len(fills), err, r.Count("/charges"))
	r.Advance(time.Minute)
	fills, _, err = r.driver.Fills(t.Context(), cursor)
	r.Is("[35] <nil>", chargesIn(fills), err)
}

func TestReadsOfTheAccountShareOneQuote(t *testing.T) {
	t.Parallel()
	r := newFixture(t, func(r *fixture) { r.settings.Unpaced = false })
	r.tradeAt("BUY", 10, 1500, "CNC")
	r.EnforceRateLimit()
	began := time.Now()
	r.account()
	r.account()
	most := 1 + int(time.Since(began)/(2*time.Second))
	r.Is("true 0", r.Count("/quote") <= most, r.RateLimited())
}
