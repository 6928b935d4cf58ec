package alpaca_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// exDate is 04:00 in New York, on the day after the clock starts.
var exDate = time.Date(2026, 3, 12, 8, 0, 0, 0, time.UTC)

func (w *fixture) split(newShares, oldShares int64, keepsLegs bool) {
	w.SetTime(exDate.Add(time.Minute))
	w.Do(func() {
		w.fake.Closed, w.fake.SplitKeepsLegs = true, keepsLegs
		w.fake.Split("AAPL", newShares, oldShares)
	})
}

func TestASplitIsReportedFromItsExDate(t *testing.T) {
	w := inParallel(t)
	w.buy(`"stopLoss":190`)
	w.split(3, 2, false)
	held := w.held()
	actions := brokertest.Must(w.driver.CorporateActions(t.Context(), held, exDate.Add(-time.Second)))(w)
	w.Is("1 15 <nil>", len(actions), held.Quantity, held.StopLoss)
	w.Is("3-for-2 126.67 true", actions[0].Split, actions[0].Split.Price(new(number("190"))),
		actions[0].Time.Equal(exDate))
	w.Is("[]", brokertest.Must(w.driver.CorporateActions(t.Context(), held, exDate))(w))
	w.SetTime(exDate.Add(-time.Hour))
	w.Is("[]", brokertest.Must(w.driver.CorporateActions(t.Context(), held, wednesday))(w))

	w.SetTime(exDate)
	w.Once("corporate-actions", upstreamtest.Answer(200, `{"corporate_actions":{"spin_offs":[{"id":"1",
		"source_symbol":"AAPL","source_rate":4,"new_symbol":"NEW","new_rate":1,"ex_date":"2026-03-12"}]}}`))
	actions = brokertest.Must(w.driver.CorporateActions(t.Context(), held, wednesday))(w)
	w.Is("<nil> Alpaca reports a spin-off with the ex-date 2026-03-12", actions[0].Split, actions[0].Description)

	w.Once("corporate-actions", upstreamtest.Answer(200, `{}`))
	_, err := w.driver.CorporateActions(t.Context(), held, wednesday)
	w.Fails(err, api.BrokerUnavailable, "corporate actions")
}

func TestLegsThatASplitLeavesAtTheirOldPricesAreReplaced(t *testing.T) {
	for _, c := range []struct {
		newShares, oldShares int64
		shares, stop, target string
		// Alpaca's paper service may not scale the position for a while, and its announcements may fail.
		unscaled, unannounced bool
	}{
		{2, 1, "20", "95", "110", false, false},
		{2, 1, "10", "95", "110", true, false},
		{1, 10, "1", "1900", "2200", false, false},
		{1, 10, "1", "1900", "2200", false, true},
	} {
		w := newFixture(t)
		w.buy(stopAndTarget)
		w.split(c.newShares, c.oldShares, true)
		if c.unscaled {
			w.Do(func() { w.fake.Positions["AAPL"].Quantity = number("10") })
		}
		if c.unannounced {
			w.Always("corporate-actions", upstreamtest.Answer(404, `{"message":"Not Found"}`))
		}
		held := w.held()
		w.Is("<nil> <nil>", held.StopLoss, held.TakeProfit)
		w.Must(w.driver.Protect(t.Context(), held, new(number(c.stop)), new(number(c.target))))
		w.Do(w.fake.Open)
		w.resting("sell "+c.shares+" limit "+c.target+" gtc", "sell "+c.shares+" stop "+c.stop+" gtc")
		w.Is(c.stop, w.held().StopLoss)
	}
}

func TestAWaitingBracketThatASplitLeavesIsCancelled(t *testing.T) {
	w := inParallel(t)
	order := w.buy(`"type":"limit","limitPrice":195,` + stopAndTarget)
	w.split(2, 1, true)
	w.Is("cancelled", w.lookUp(order).Status)
	w.Contains(w.lookUp(order).Reason, "split")
	w.resting()
}
