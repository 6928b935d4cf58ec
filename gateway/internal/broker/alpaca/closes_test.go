package alpaca_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestAStopThatCameAloneWithItsEntryMovesInPlaceIfItCan(t *testing.T) {
	for _, fixed := range []bool{false, true} {
		w := newFixture(t)
		w.Do(func() { w.fake.FixedOTOLegs = fixed })
		w.buy(`"stopLoss":190`)
		w.Must(w.driver.Protect(w.warned(), w.held(), new(number("195")), nil))
		w.resting("sell 10 stop 195 gtc")
		w.Is(fixed, w.Count("DELETE") > 0)
		w.Is(fixed, strings.Contains(w.said(), "had no stop"))
	}
}

func TestAStopMovedPastThePriceIsLeftAlone(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	w.Fails(w.driver.Protect(t.Context(), w.held(), new(number("205")), nil), api.BrokerRejected, "stop price")
	w.Is("0", w.Count("DELETE"))
}

func TestAPairsStopIsFoundAfterItsTargetMoves(t *testing.T) {
	for _, underOld := range []bool{false, true} {
		w := newFixture(t)
		w.Do(func() { w.fake.StopStaysUnderOldTarget = underOld })
		w.buy(`"type":"market"`)
		for _, level := range []string{"220", "230"} {
			w.Must(w.driver.Protect(t.Context(), w.held(), new(number("190")), new(number(level))))
		}
		w.Is("190 230 0", w.held().StopLoss, w.held().TakeProfit, w.Count("DELETE"))
	}
}

func TestAPartialCloseAtNightLeavesTheStopWhole(t *testing.T) {
	t.Parallel()
	w := withLoneStop(t)
	w.Do(func() { w.fake.Closed = true })
	writes := w.writes()
	_, err := w.closeFour()
	w.Fails(err, api.BrokerRejected, "market is closed")
	w.Do(w.fake.Open)
	w.resting(stop)
	w.Is(writes, w.writes())
}

func TestAClockThatCannotBeReadBlocksNoClose(t *testing.T) {
	t.Parallel()
	w := withLoneStop(t)
	w.Always("/v2/clock", upstreamtest.Answer(http.StatusNotFound, `{"message":"Not Found"}`))
	brokertest.Must(w.closeFour())(w)
	w.resting("sell 6 stop 190 gtc")
}

func TestACloseAtNightOwnsUpToACancellationThatWaits(t *testing.T) {
	t.Parallel()
	w := withLoneStop(t)
	w.Do(func() { w.fake.Closed, w.fake.CancelsWaitForOpen = true, true })
	_, err := w.closeShares("10")
	w.Fails(err, api.BrokerUnavailable, "only a running gateway")
	w.Is("<nil>", w.held().StopLoss)
	w.Do(w.fake.Open)
	w.Is("190 true", w.Positions()[0].StopLoss, w.Positions()[0].Protected)
}

func TestAStopMovesOnceAtNight(t *testing.T) {
	t.Parallel()
	w := withLoneStop(t)
	w.Do(func() { w.fake.Closed = true })
	w.Must(w.driver.Protect(t.Context(), w.held(), new(number("192")), nil))
	w.Fails(w.driver.Protect(t.Context(), w.held(), new(number("194")), nil), api.BrokerRejected, "04:00")
	w.Is("192", w.held().StopLoss)
	w.Do(w.fake.Open)
	w.resting("sell 10 stop 192 gtc")
}

func TestACloseWaitsForItsSharesToBeFreed(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	w.Do(func() { w.fake.SlowRelease = 7 })
	brokertest.Must(w.closeShares("10"))(w)
	w.resting()
	w.Is("2", w.Count(posts))
}

func TestAPartialCloseProtectsWhatStaysBeforeItSells(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	brokertest.Must(w.closeFour())(w)
	w.lastPost(`{"symbol":"AAPL","side":"sell","position_intent":"sell_to_close","type":"market","qty":"4",
		"time_in_force":"day"}`)
	w.resting("sell 6 limit 220 gtc", "sell 6 stop 190 gtc")
	w.Contains(w.said(), "10 shares of AAPL had no stop")
}

func TestAPartialCloseLiftsOnlyTheStopsThatItMust(t *testing.T) {
	w := inParallel(t)
	for range 3 {
		w.buy(`"stopLoss":190`)
	}
	brokertest.Must(w.closeShares("14"))(w)
	w.resting(stop, "sell 6 stop 190 gtc")
	w.Is("2 16 190", w.Count("DELETE"), w.held().Quantity, w.held().StopLoss)
}

func TestAPartialCloseLiftsOneStopIfOneIsEnough(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	brokertest.Must(w.order(buyOne))(w)
	brokertest.Must(w.closeFour())(w)
	w.resting("sell 1 stop 190 gtc", "sell 6 stop 190 gtc")
}

func TestARefusedPartialCloseLeavesEveryShareCovered(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	w.Do(func() { w.fake.RefuseCloses = 1 })
	_, err := w.closeFour()
	w.Fails(err, api.BrokerRejected, "trade denied")
	w.Is("10 190 220", w.held().Quantity, w.held().StopLoss, w.held().TakeProfit)
}

func TestAnOptionWithNoQuoteClosesAtALimit(t *testing.T) {
	for _, strict := range []bool{false, true} {
		w := newFixture(t)
		w.trade(call200, "buy", "2", "5")
		w.Do(func() {
			w.fake.Assets[call200].NoQuote = true
			w.fake.DayOptionsOnly, w.fake.WideOptionTicks = strict, strict
		})
		request := w.request(call200, api.Sell, "200", "")
		request.Closes = call200
		_, err := w.driver.Place(t.Context(), request)
		w.Fails(err, api.BrokerRejected, "reenter with a limit")

		request.ClientID, request.Type, request.LimitPrice = w.NextID(), api.Limit, new(number("4.73"))
		order := brokertest.Must(w.driver.Place(w.warned(), request))(w)
		w.Do(func() { w.Is("0", len(w.fake.Positions)) })
		w.Is(map[bool]string{false: "4.73 gtc", true: "4.8 day"}[strict], order.LimitPrice, order.TIF)
		w.Is(strict, w.said() != "")
	}
}

func TestAMarketableLimitClosesAStockThatHasAStop(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	request := w.request("AAPL", api.Sell, "10", "198")
	request.Closes = "AAPL"
	brokertest.Must(w.driver.Place(t.Context(), request))(w)
	w.Do(func() { w.Is("0", len(w.fake.Positions)) })
	w.resting()
}

func TestExitsThatAlpacaCancelsForTheirAgeComeBack(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	w.Advance(90 * day)
	w.Do(w.fake.EndDay)
	w.resting()
	w.Is("true", w.Positions()[0].Protected)
	w.resting(target, stop)
}
