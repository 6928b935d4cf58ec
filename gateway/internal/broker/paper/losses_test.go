package paper_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/trading/risk"
)

func limitedWorld(t *testing.T) *fixture {
	w := newFixture(t)
	w.limits = &risk.LossLimits{number("3"), number("7"), number("12")}
	return w
}

// losses gives the day's, week's and month's loss in percent, and the limits that were reached.
func (w *fixture) losses() string {
	losses := w.account().Losses
	var used []string
	for _, period := range losses.Periods {
		used = append(used, period.LossPct(losses.Standing).Round(2).String())
	}
	return fmt.Sprint(used, slices.Sorted(maps.Keys(losses.Periods.Breaches())))
}

func (w *fixture) wantLosses(want string) {
	w.Helper()
	w.Is(want, w.losses())
}

// stopOut loses 200 × (100 − at) on the next bar of a symbol that is at 100.
func (w *fixture) stopOut(symbol, at string) {
	w.place("buy 200 " + symbol + " sl=" + at)
	w.bars(symbol, "100 100 "+at+" 100")
	w.account()
}

func TestABreachLapsesWithALaterDaysBar(t *testing.T) {
	w := limitedWorld(t)
	w.length = 6 * time.Hour
	w.list("ABC", "100")
	w.list("ABC", "100")
	w.stopOut("ABC", "80")
	w.bars("ABC", flat("100")...)
	w.wantLosses("[4 4 4] [maxDailyLossPct]")
	w.bars("ABC", flat("100")...)
	w.wantLosses("[0 4 4] []")
}

func TestAFileThatNeverGrowsLocksForOnePeriod(t *testing.T) {
	w := limitedWorld(t)
	w.list("ABC", "100")
	w.stopOut("ABC", "60")
	w.Advance(24*time.Hour - time.Second)
	w.wantLosses("[8 8 8] [maxDailyLossPct maxWeeklyLossPct]")
	w.Advance(time.Second)
	w.wantLosses("[0 8 8] [maxWeeklyLossPct]")
	w.SetTime(w.Now().AddDate(0, 0, 6))
	w.wantLosses("[0 0 8] []")
}

func TestNoOrderResetsAPeriod(t *testing.T) {
	w := limitedWorld(t)
	w.list("ABC", "100")
	w.bars("NEXTDAY", slices.Repeat(flat("100"), 5)...)
	w.bars("LATER", slices.Repeat(flat("100"), 400)...)
	w.stopOut("ABC", "90")
	random := rand.New(rand.NewPCG(1, 2))
	for range 40 {
		symbol := []string{"ABC", "NEXTDAY", "LATER", "DEMO-STOCK"}[random.IntN(4)]
		resting := w.place("buy 1 " + symbol + " limit=1")
		w.wantLosses("[2 2 2] []")
		if symbol == "DEMO-STOCK" || random.IntN(2) == 0 {
			w.Must(w.broker().Cancel(t.Context(), resting))
		}
	}
}

func TestFilesAppendedInTurnShareTheirDay(t *testing.T) {
	w := limitedWorld(t)
	w.list("ABC", "100")
	w.list("XYZ", "100")
	w.stopOut("ABC", "90")
	w.stopOut("XYZ", "90")
	w.wantLosses("[4 4 4] [maxDailyLossPct]")
}

func TestARestingEntryDoesNotFillAfterALimitInOneCatchUp(t *testing.T) {
	w := limitedWorld(t)
	w.list("ABC", "100")
	w.list("XYZ", "100")
	w.place("buy 250 ABC")
	resting := w.place("buy 1 XYZ limit=90")
	w.bars("ABC", flat("80", "100", "100")...)
	w.bars("XYZ", flat("100", "100", "90")...)
	w.Is("trading stopped: the limit maxDailyLossPct was reached", w.order(resting).Reason)
	w.wantLosses("[0 0 0] []")
}

func TestAnEntryDoesNotFillBehindAStopThatReachedALimit(t *testing.T) {
	w := limitedWorld(t)
	w.list("ABC", "100")
	w.place("buy 200 ABC sl=80")
	w.place("buy 1 ABC limit=70")
	w.bars("ABC", "100 100 60 100")
	w.wantFills("buy 200 at 100, sell 200 at 80 stopLoss")
}

func TestBarsAppendedAtOnceGiveTheSameAsOneAtATime(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 12 {
		atOnce, inTurn := limitedWorld(t), limitedWorld(t)
		length := []time.Duration{24 * time.Hour, 6 * time.Hour}[random.IntN(2)]
		for _, w := range []*fixture{atOnce, inTurn} {
			w.length = length
			w.list("ABC", "100")
			w.list("XYZ", "100")
			w.place("buy 400 ABC sl=75")
			w.place("buy 300 XYZ limit=92 sl=80")
			w.place("buy 100 ABC limit=85")
		}
		closes := map[string]int{"ABC": 100, "XYZ": 100}
		for range 10 {
			for _, symbol := range []string{"ABC", "XYZ"} {
				open := closes[symbol]
				closes[symbol] += random.IntN(13) - 8
				bar := fmt.Sprint(open, max(open, closes[symbol])+1, min(open, closes[symbol])-1, closes[symbol])
				atOnce.bars(symbol, bar)
				inTurn.bars(symbol, bar)
			}
			inTurn.account()
		}
		atOnce.Is(fmt.Sprint(inTurn.fills(), inTurn.losses()), fmt.Sprint(atOnce.fills(), atOnce.losses()))
	}
}

func TestTheTimeSinceALossFollowsTheBars(t *testing.T) {
	w := newFixture(t)
	w.length = time.Hour
	w.list("ABC", "100")
	w.stopOut("ABC", "99")
	want := func(since string) {
		w.Helper()
		losses := w.account().Losses
		w.Is(since, losses.Now.Sub(losses.LastLossAt))
	}
	want("0s")
	w.bars("ABC", flat("100", "100")...)
	want("2h0m0s")
	w.Advance(3 * time.Hour) // with no new bar
	want("3h0m0s")
	w.place("buy 1 DEMO-STOCK limit=1")
	want("3h0m0s")
}
