package alpaca_test

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const day = 24 * time.Hour

// profits reads fills with a new driver, so that only the cursor can carry anything over.
func (w *fixture) profits(cursor string) (profits []any) {
	w.Helper()
	fills, _, err := w.connect(alpacatest.SecretKey).Fills(w.Context(), cursor)
	for _, fill := range brokertest.Must(fills, err)(w) {
		profits = append(profits, fill.RealizedPnl)
	}
	return profits
}

func (w *fixture) cursor() string {
	w.Helper()
	_, next, err := w.driver.Fills(w.Context(), "")
	return brokertest.Must(next, err)(w)
}

func TestProfitIsAtAverageCost(t *testing.T) {
	w := inParallel(t)
	w.trade("AAPL", "buy", "10", "100")
	w.Advance(90 * day)
	w.trade("AAPL", "buy", "10", "110")
	w.trade("AAPL", "sell", "20", "120") // 20 × (120 − 105), with a purchase from before the window
	w.trade("AAPL", "sell", "4", "120")
	cursor := w.cursor()
	w.trade("AAPL", "buy", "4", "125")
	w.Is("0 300 0 -20", w.profits("")...)
	w.Is("-20", w.profits(cursor)...)
}

func TestASplitIsNoLoss(t *testing.T) {
	w := inParallel(t)
	w.trade("AAPL", "buy", "10", "400")
	cursor := w.cursor()
	w.Advance(day)
	w.Do(func() { *w.fake.Positions["AAPL"] = alpacatest.Position{Quantity: number("40"), Price: number("100")} })
	_, watched, err := w.driver.Fills(t.Context(), cursor)
	brokertest.Must(0, err)(w)
	w.trade("AAPL", "sell", "40", "95")
	w.Is("-200", w.profits(watched)...)
	w.Advance(time.Hour)
	w.Is("-200", w.profits(cursor)...)
	w.Is("0 0", w.profits("")...) // with no record of the position, its cost is unknown
}

func TestSharesThatCameByNoFillHaveAlpacasCost(t *testing.T) {
	w := inParallel(t)
	w.Do(func() { w.fake.Positions["AAPL"] = &alpacatest.Position{Quantity: number("10"), Price: number("150")} })
	w.trade("AAPL", "sell", "4", "140")
	w.Is("-40", w.profits("")...)
}

func TestFeesInCoinsAndExpiriesOpenNoShort(t *testing.T) {
	w := inParallel(t)
	w.trade("BTC/USD", "buy", "1", "60000")
	w.trade(call200, "buy", "2", "5")
	w.trade(call200, "sell", "1", "3")
	w.Do(func() {
		w.fake.Positions["BTC/USD"].Quantity = number("0.9975")
		delete(w.fake.Positions, call200)
	})
	w.trade("BTC/USD", "sell", "0.9975", "58000")
	w.Is("0 0 -200 -1995", w.profits("")...)
}

func TestAFillThatIsListedLateIsCountedOnce(t *testing.T) {
	w := inParallel(t)
	w.trade("SPY", "buy", "1", "500")
	w.Advance(time.Minute)
	w.trade("AAPL", "buy", "1", "200")
	cursor := w.cursor()
	w.Advance(-time.Second)
	w.trade("SPY", "sell", "1", "490")
	w.Is("-10", w.profits(cursor)...)
}

// Once the account is flat, realised profit must add up to the change in its cash.
func TestProfitAddsUpAcrossPagesAndCursors(t *testing.T) {
	w := inParallel(t)
	random, held, cursor := rand.New(rand.NewPCG(3, 4)), 0, ""
	var total api.Decimal
	for count := 1; count <= 350 || held != 0; count++ {
		change := (1 + random.IntN(9)) * (1 - 2*random.IntN(2))
		if held*(held+change) < 0 || count > 350 {
			change = -held
		}
		held += change
		w.trade("AAPL", map[bool]string{true: "buy", false: "sell"}[change > 0], strconv.Itoa(max(change, -change)),
			strconv.Itoa(190+random.IntN(20)))
		w.Advance(time.Duration(random.IntN(200)) * time.Second)
		if count == 100 || count == 201 || count > 330 {
			fills, next, err := w.driver.Fills(t.Context(), cursor)
			cursor = brokertest.Must(next, err)(w)
			for _, fill := range fills {
				total = total.Add(fill.RealizedPnl)
			}
		}
	}
	// Each fill is rounded to the cent, and the cash is in whole dollars.
	w.Do(func() { w.Is(w.fake.Cash.Sub(number("100000")).String(), total.Round(0)) })
}

func TestFeesFeedTheLossLimitOnce(t *testing.T) {
	w := inParallel(t)
	w.Do(func() {
		w.fake.Post("CSW", number("-5000")) // a withdrawal
		for range 150 {
			w.fake.Post("FEE", number("-10"))
		}
	})
	for range 3 {
		w.buy(`"type":"market"`)
		w.Advance(11 * time.Minute)
	}
	w.Do(func() { w.fake.Post("INT", number("-1500")) })
	_, err := w.order(`"symbol":"AAPL","side":"buy","quantity":1`)
	w.Fails(err, api.RiskRejected, "maxDailyLossPct")
}

// The published spec lacks the price and the plain date that Alpaca's guide shows, so the fake does not make these.
func TestAFeeInCoinsCountsAtItsPrice(t *testing.T) {
	w := inParallel(t)
	w.fees(`{"id":"3","activity_type":"FEE","date":"2026-03-10","net_amount":"-9","status":"canceled"},
		{"id":"2","activity_type":"CFEE","date":"2026-03-10","net_amount":"0","symbol":"ETHBTC","qty":"-1","price":"0.03","status":"executed"},
		{"id":"1","activity_type":"CFEE","date":"2026-03-10","net_amount":"0","symbol":"BTCUSD","qty":"-0.0025","price":"60000","status":"executed"}`)
	fills, _, err := w.driver.Fills(t.Context(), "")
	w.Is("1 <nil>", len(fills), err)
	w.Is("BTC/USD 150 2026-03-10 00:00:00 +0000 UTC", fills[0].Symbol, fills[0].Commission, fills[0].Time)

	w.fees(`{"id":"4","activity_type":"FEE","net_amount":"-9"}`)
	_, _, err = w.driver.Fills(t.Context(), "")
	w.Fails(err, api.BrokerUnavailable, "date")
}

// fees answers the next read of the activities that are no trades, which follows that of the fills.
func (w *fixture) fees(rows string) {
	w.Once("/activities", upstreamtest.Answer(200, "[]"))
	w.Once("/activities", upstreamtest.Answer(200, "["+rows+"]"))
}

func TestAnOptionThatExpiresRealisesItsPremiumOnce(t *testing.T) {
	const bought, written = "AAPL260313C00200000", "AAPL260313C00210000"
	w := inParallel(t)
	w.Do(func() {
		w.fake.AddOption(bought, 100)
		w.fake.AddOption(written, 100)
	})
	w.trade(bought, "buy", "2", "5")
	w.trade(written, "sell", "2", "1.5")
	cursor := w.cursor()
	poll := func() (seen []any) {
		w.Advance(11 * time.Minute)
		fills, next, err := w.driver.Fills(t.Context(), cursor)
		cursor = brokertest.Must(next, err)(w)
		for _, fill := range fills {
			seen = append(seen, fill.Side, fill.Quantity, fill.Price, fill.RealizedPnl, fill.Reason)
		}
		return seen
	}
	w.Advance(3 * day)
	var posts []func()
	w.Do(func() { posts = append(posts, w.fake.Expire(bought), w.fake.Expire(written)) })
	for range 3 {
		w.Is("", poll()...)
	}
	w.Advance(2 * day)
	for _, post := range posts {
		w.Do(post)
	}
	w.Is("sell 200 0 -1000 expiry buy 200 0 300 expiry", poll()...)
	w.Is("", poll()...)
	w.Is("0 0 -1000 300", w.profits("")...)
}

// The published spec promises a quantity only for dividends.
func TestAnExpiryWithNoQuantityIsOfAllThatWasHeld(t *testing.T) {
	const bought = "AAPL260313C00200000"
	w := inParallel(t)
	w.Do(func() { w.fake.AddOption(bought, 100) })
	w.trade(bought, "buy", "2", "5")
	cursor := w.cursor()
	w.Advance(3 * day)
	w.Do(func() { w.fake.Expire(bought) })
	w.fees(`{"id":"1","activity_type":"OPEXP","date":"2026-03-13","net_amount":"0","symbol":"` + bought + `"}`)
	fills, _, err := w.driver.Fills(t.Context(), cursor)
	w.Is("1 <nil>", len(fills), err)
	w.Is("200 -1000", fills[0].Quantity, fills[0].RealizedPnl)
}
