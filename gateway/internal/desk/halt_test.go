package desk

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/trading/risk"
)

func TestAHaltCancelsEntriesKeepsExitsAndSurvivesARestart(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 10 A stopLoss=95").ok()
		w.place("sell 10 A limit=110 id=target").ok()
		w.place("buy 10 B limit=90 id=entry").ok()
		w.gtt("symbol=C side=buy quantity=10 triggerPrice=90 clientOrderID=trigger").ok()
		w.halt()
		w.restart()
		w.wait(40 * 24 * time.Hour)
		w.same("accepted cancelled cancelled", w.order("target").Status, w.order("entry").Status,
			w.order("trigger").Status)
		w.mentions(w.order("entry").Reason, "testing")
		w.judge("buy 1 B", "halt")
		w.move("A", "95")
		w.holds("flat")
		w.resume()
		w.judge("buy 1 B", "")
	})
}

func TestAHaltLandsWhileTheBrokerIsDown(t *testing.T) {
	w := onFake(t)
	w.place("buy 10 A limit=90 id=entry").ok()
	w.broker.always["Account"] = down
	w.halt()
	w.restart()
	w.broker.heal()
	w.broker.next("Cancel", refused)
	w.look()
	w.same("accepted 1", w.order("entry").Status, w.broker.calls["Cancel"])
	w.wait(reconcile.RetryAfter)
	w.same("0", len(w.fake.working()))
}

func TestAHaltOrCancellationSetsOffNoTrigger(t *testing.T) {
	w := onFake(t, basic)
	w.gtt("symbol=A side=buy quantity=10 triggerPrice=90 clientOrderID=a").ok()
	w.gtt("symbol=A side=buy quantity=20 triggerPrice=90").ok()
	w.jump("A", "90")
	w.cancel("a").ok()
	w.halt()
	w.holds("flat")
}

// lose realises a loss of 200 times the fall from 100.
func (w *world) lose(fallTo string) {
	w.prices["LOSS"] = number("100")
	w.place("buy 200 LOSS").ok()
	w.jump("LOSS", fallTo)
	w.close("symbol=LOSS").ok()
}

func TestReport19ALossLimitSurvivesARestartAndEvenALostLedger(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 1 A limit=50 id=entry").ok()
		w.lose("85")
		w.same("cancelled", w.order("entry").Status)
		w.restart()
		w.judge("buy 1 A", "maxDailyLossPct")
		w.resume()
		w.judge("buy 1 A", "maxDailyLossPct")
		if w.fake != nil {
			w.dir = t.TempDir()
			w.restart()
			w.judge("buy 1 A", "maxDailyLossPct")
		}
	})
}

func TestEachLossLimitAtItsBoundaryAndItsPeriodsEnd(t *testing.T) {
	for _, test := range []struct {
		rule, under, at string
		ends            time.Time
	}{
		{"maxDailyLossPct", "85.01", "85", time.Date(2026, 3, 12, 0, 0, 0, 0, time.UTC)},
		{"maxWeeklyLossPct", "65.01", "65", time.Date(2026, 3, 16, 0, 0, 0, 0, time.UTC)},
		{"maxMonthlyLossPct", "40.01", "40", time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC)},
	} {
		t.Run(test.rule, func(t *testing.T) {
			// The shorter periods' limits are out of the way.
			only := limits(func(l *risk.Limits) {
				if test.rule != "maxDailyLossPct" {
					l.MaxDailyLossPct = number("100")
				}
				if test.rule == "maxMonthlyLossPct" {
					l.MaxWeeklyLossPct = number("100")
				}
			})
			w := onPaper(t, only)
			w.lose(test.under)
			w.judge("buy 1 A", "")

			w = onPaper(t, only)
			w.lose(test.at)
			w.now = test.ends.Add(-time.Second)
			w.restart()
			w.judge("buy 1 A", test.rule)
			w.now = test.ends
			w.judge("buy 1 A", "")
		})
	}
}

func TestLossesAddUpOverTheWeek(t *testing.T) {
	w := onPaper(t)
	for range 3 {
		w.lose("88") // 2,400 a day
		w.wait(24 * time.Hour)
	}
	w.judge("buy 1 A", "maxWeeklyLossPct")
}

func TestAnOpenLossLatchesUntilAnOperatorResumes(t *testing.T) {
	w := onPaper(t)
	w.lose("95")
	w.place("buy 200 A").ok()
	w.move("A", "90")
	w.restart()
	w.move("A", "100")
	w.judge("buy 1 B", "maxDailyLossPct")
	w.resume()
	w.judge("buy 1 B", "")
}

func TestAStopThatFillsBetweenTwoReadsIsCountedOnce(t *testing.T) {
	w := onFake(t)
	w.place("buy 200 A stopLoss=90").ok()
	w.jump("A", "90.01")
	w.broker.before["Fills"] = func() { w.jump("A", "90") }
	w.look()
	w.judge("buy 1 B", "")
}

func TestAFailedReadIsNeverAnEmptyList(t *testing.T) {
	w := onFake(t)
	w.place("buy 10 A").ok()
	w.broker.always["Fills"] = down
	w.judge("buy 1 A", "lossUnknown")
	call(w, (*Desk).GetTransactions, "").fails(api.BrokerUnavailable, "connection refused")
	w.broker.always["Account"] = down
	call(w, (*Desk).GetPositions, "").fails(api.BrokerUnavailable, "connection refused")
	call(w, (*Desk).GetHoldings, "").fails(api.BrokerUnavailable, "connection refused")
	call(w, (*Desk).GetAccountBalances, "").fails(api.BrokerUnavailable, "connection refused")
	w.place("buy 1 A").fails(api.BrokerUnavailable, "connection refused")
	w.mentions(call(w, (*Desk).GetOrders, "").ok().Warning, "last known state")
	w.same("false down false", w.status().Connected, w.desk.States()["main"], w.desk.Checks(t.Context())[0].OK)
}

func TestAHaltIsStoredBeforeTheBrokerIsRead(t *testing.T) {
	w := onFake(t)
	w.place("buy 10 A").ok()
	w.broker.next("Account", crashBefore)
	call(w, (*Desk).HaltTrading, "reason=testing").fails(api.Internal, "")
	w.restart()
	w.judge("buy 1 B", "halt")
}

func TestCallersCannotCrowdOutTheGatewaysOwnHalt(t *testing.T) {
	w := onFake(t)
	w.place("buy 10 A stopLoss=95").ok()
	for _, reason := range []string{"a", "b", "c", "d", "e"} {
		call(w, (*Desk).HaltTrading, "reason="+reason).ok()
	}
	w.must(w.desk.command(t.Context(), "main", task{}, func(s *session) error {
		s.HaltOwn("a stop could not be placed")
		return nil
	}))
	w.mentions(strings.Join(w.status().Warnings, " "), "a stop could not be placed")
}

func TestOnlyAFirstHaltAndARealCancellationGoAheadOfEntries(t *testing.T) {
	w := onFake(t)
	resting := w.place("buy 10 A limit=90").ok()
	level := func(arguments any) priority.Level {
		level, _ := w.desk.priorityOf(w.desk.accounts[0], arguments)
		return level
	}
	w.same(fmt.Sprint(priority.Halt, priority.Exit, priority.Entry), level(&api.HaltRequest{}),
		level(&api.CancelRequest{OrderID: []string{resting.OrderID}}),
		level(&api.CancelRequest{OrderID: []string{"made-up"}}))
	w.halt()
	w.same(fmt.Sprint(priority.Entry), level(&api.HaltRequest{}))
}
