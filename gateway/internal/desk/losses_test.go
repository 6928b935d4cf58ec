package desk

import (
	"context"
	"testing"
	"time"

	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/indicators"
)

const day = 24 * time.Hour

// lost wants the percentages that system_status gives for the day, the week and the month.
func (w *world) lost(want string) {
	w.t.Helper()
	uses := w.status().Limits
	w.same(want, uses[2].Used, uses[3].Used, uses[4].Used)
}

// holdUntilNextMonth buys A at 100, and lets it stay at another price from one month into the next.
func (w *world) holdUntilNextMonth(quantity, at string) {
	w.place("buy " + quantity + " A").ok()
	w.move("A", at)
	w.wait(time.Minute)
	w.wait(28 * day)
}

func TestOldOpenProfitExcusesNoLoss(t *testing.T) {
	everywhere(t, func(w *world) {
		w.holdUntilNextMonth("100", "300")
		w.lose("60") // 8,000
		w.move("A", "200")
		w.lost("15 15 15") // from 120,000 to 102,000
		w.resume()
		w.lost("15 15 15")
		w.judge("buy 1 B", "maxDailyLossPct maxMonthlyLossPct maxWeeklyLossPct")
	})
}

func TestAnOldOpenLossBreachesNoQuietDay(t *testing.T) {
	everywhere(t, func(w *world) {
		w.holdUntilNextMonth("200", "80")
		w.lost("0 0 0")
		w.close("symbol=A").ok()
		w.lost("0 0 0")
		w.judge("buy 1 B", "")
	})
}

func TestAGapWhileNothingWasRunningCountsToday(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 200 A").ok()
		w.now = w.now.Add(day)
		w.move("A", "80")
		w.lost("4 4 4")
	})
}

func TestAWithdrawalIsNoLoss(t *testing.T) {
	w := onFake(t)
	w.lose("95")
	w.fake.realised = w.fake.realised.Sub(number("50000"))
	w.lost("2 2 2") // 1,000 of the 50,000 that there would be
}

func TestAFillBelongsToTheDayOfItsDate(t *testing.T) {
	w := onFake(t)
	w.place("buy 200 A stopLoss=90").ok()
	w.jump("A", "80")
	w.wait(day)
	w.lost("0 4 4")

	w.fake.fills = append(w.fake.fills, broker.Charge("late", wednesday, "", "financing", number("1000")))
	w.fake.realised = w.fake.realised.Sub(number("1000"))
	w.lost("0 5 5")
}

func TestAPositionThatLagsItsFillLosesNothing(t *testing.T) {
	w := onFake(t)
	w.holdUntilNextMonth("100", "300")
	w.fake.lagging = []broker.Position{}
	w.look()
	w.wait(time.Hour)
	w.fake.lagging = nil
	w.lost("0 0 0")
	w.same("0", len(w.stored().Breaches))

	w = onFake(t)
	w.holdUntilNextMonth("200", "80")
	w.fake.lag()
	w.close("symbol=A").ok()
	w.lost("0 0 0")
}

func TestAPositionWithoutAPriceKeepsItsProfit(t *testing.T) {
	w := onFake(t)
	w.holdUntilNextMonth("100", "300")
	w.fake.lag()
	w.fake.lagging[0].UnrealizedPnl, w.fake.lagging[0].PriceProblem = number("0"), "no price"
	w.wait(day)
	w.fake.lagging = nil
	w.move("A", "288")
	w.lost("1 1 1")
}

func (w *world) stored() ledger.State {
	stored, err := ledger.ReadState(w.store, "main")
	w.must(err)
	return stored
}

// withBars is a broker whose every past hourly bar closed at one price.
type withBars struct {
	broker.Broker
	price float64
}

func (b withBars) Bars(_ context.Context, query feed.Query) (feed.Series, error) {
	at := []float64{b.price}
	bars := indicators.Bars{Time: []int64{query.To}, Open: at, High: at, Low: at, Close: at, Volume: at}
	return feed.Series{Bars: bars}, nil
}

func TestAFirstLookAtOldPositions(t *testing.T) {
	for _, hasBars := range []bool{false, true} {
		w := onFake(t)
		w.holdUntilNextMonth("200", "80")
		w.dir = t.TempDir()
		w.restart()
		if !hasBars {
			w.lost("0 0 0")
			continue
		}
		// Equity was 100,000 at a price of 100. Half is sold at 80, and half is still held.
		w.close("symbol=A quantity=100").ok()
		w.dir = t.TempDir()
		w.restart()
		w.desk.accounts[0].Broker = withBars{w.broker, 100}
		w.lost("4 4 4")
	}
}

func TestBarsGiveThePriceAtAMidnightThatWasMissed(t *testing.T) {
	w := onFake(t)
	w.place("buy 200 A").ok()
	w.restart()
	w.desk.accounts[0].Broker = withBars{w.broker, 80}
	w.now = w.now.Add(day)
	w.move("A", "75.2") // from 96,000 at midnight
	w.lost("1 4.96 4.96")
}

func TestALedgerOfFormat7KeepsItsLossAndItsBreach(t *testing.T) {
	everywhere(t, func(w *world) {
		w.lose("95")
		w.place("buy 200 A").ok()
		w.move("A", "90")
		w.wait(time.Minute)
		w.move("A", "95")
		w.must(w.store.Write(func(tx *store.Tx) error {
			return tx.Exec(`UPDATE accounts
				SET body = json_remove(body, '$.lossPeriods', '$.openProfits', '$.realisedTotal');
				UPDATE paper_accounts SET body = json_remove(body, '$.Losses', '$.Clock', '$.Histories')`)
		}))
		w.restart()
		w.lost("2 2 2")
		w.judge("buy 1 B", "maxDailyLossPct")
		w.wait(day)
		w.judge("buy 1 B", "")
	})
}
