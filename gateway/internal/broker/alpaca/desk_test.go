package alpaca_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
)

func TestASplitLeavesThePositionWithAScaledStop(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		newShares, oldShares int64
		shares, stop, target string
	}{{2, 1, "20", "95", "110"}, {1, 10, "1", "1900", "2200"}} {
		for _, keepsLegs := range []bool{false, true} {
			t.Run(fmt.Sprint(c.shares, keepsLegs), func(t *testing.T) {
				w := newFixture(t)
				w.buy(stopAndTarget)
				w.split(c.newShares, c.oldShares, keepsLegs)
				w.Positions()
				w.Advance(6 * time.Hour)
				w.Do(w.fake.Open)
				held := w.Positions()[0]
				w.Is(c.shares+" "+c.stop+" true false", held.Quantity, held.StopLoss, held.Protected, w.halted())
				w.resting("sell "+c.shares+" limit "+c.target+" gtc", "sell "+c.shares+" stop "+c.stop+" gtc")
			})
		}
	}
}

func TestAPositionThatIsScaledLateHasItsStopScaledOnce(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	w.split(2, 1, false)
	scaled := *w.fake.Positions["AAPL"]
	w.Do(func() {
		w.fake.Positions["AAPL"].Quantity, w.fake.Positions["AAPL"].Price = number("10"), number("200.01")
	})
	w.Is("95", w.Positions()[0].StopLoss)
	w.Advance(6 * time.Hour)
	w.Do(func() {
		*w.fake.Positions["AAPL"] = scaled
		w.fake.Open()
	})
	held := w.Positions()[0]
	w.Is("20 95 true", held.Quantity, held.StopLoss, held.Protected)
}

func TestACloseOfAnOptionWithNoQuoteGetsOut(t *testing.T) {
	w := inParallel(t)
	brokertest.Must(w.order(`"symbol":"` + call200 + `","side":"buy","lots":1,"stopLoss":4`))(w)
	w.Do(func() { w.fake.Assets[call200].NoQuote, w.fake.WideOptionTicks = true, true })
	w.move(call200, "4.4")
	order := brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"`+call200+`"`))(w)
	w.Is("filled 4.4 0", order.Status, order.AveragePrice, len(w.Positions()))
}

func TestARefusedMarketCloseOfAStockGetsOutAtALimit(t *testing.T) {
	w := inParallel(t)
	w.buy(stopAndTarget)
	w.Do(func() { w.fake.RefuseMarketCloses = true })
	order := brokertest.Must(ask(w, w.Desk.ClosePosition, `"symbol":"AAPL"`))(w)
	w.Is("filled 0", order.Status, len(w.Positions()))
	w.Contains(fmt.Sprint(order.Warnings), "had no stop")
	w.resting()
}
