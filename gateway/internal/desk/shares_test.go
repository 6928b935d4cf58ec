package desk

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

func TestSharesWithAStopOrATargetAreNoCover(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions, withoutCash)
	w.place("buy 100 ABC stopLoss=95 takeProfit=110").ok()
	w.mentions(w.place("sell 100 ABC:CALL@105").fails(api.RiskRejected, "").Message, "modify_position")
	w.protect("symbol=ABC removeStop").ok()
	w.judge("sell 100 ABC:CALL@105", "allowNakedOptions")
	w.protect("symbol=ABC removeTarget").ok()
	bid := w.place("buy 10 ABC limit=99 stopLoss=95").ok()
	w.judge("sell 100 ABC:CALL@105", "allowNakedOptions") // the bid's stop would become the whole position's
	w.cancel(bid.OrderID).ok()
	w.judge("sell 100 ABC:CALL@105", "")

	w = onPaper(t, withOptions, withoutCash)
	w.place("sellShort 100 ABC stopLoss=105").ok()
	w.judge("sell 100 ABC:PUT@95", "allowNakedOptions")

	w = onFake(t, withOptions, basic) // the gateway holds this stop
	w.place("buy 100 ABC stopLoss=95").ok()
	w.judge("sell 100 ABC:CALL@105", "allowNakedOptions")
}

func TestSharesThatCoverTakeNoStopOrTarget(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.place("buy 100 ABC").ok()
	offer := w.place("sell 100 ABC:CALL@105 limit=2.1").ok()
	w.protect("symbol=ABC stopLoss=95").breaks("allowNakedOptions")
	w.modify(offer.OrderID, "limitPrice=2").ok()
	w.mentions(w.protect("symbol=ABC takeProfit=110").fails(api.RiskRejected, "").Message, "buy the short option back")
	w.gtt("symbol=ABC stopLoss=95").breaks("allowNakedOptions")
	w.judge("buy 10 ABC stopLoss=95", "allowNakedOptions")
	w.modify(w.place("buy 10 ABC limit=99").ok().OrderID, "stopLoss=95").breaks("allowNakedOptions")
	w.judge("buy 10 XYZ stopLoss=95", "")

	w.place("buy 100 ABC:CALL@110").ok() // now the call has other cover
	w.protect("symbol=ABC stopLoss=95").ok()
	w.close("symbol=ABC:CALL@110").breaks("allowNakedOptions")

	w = onPaper(t, withOptions)
	w.place("sellShort 100 ABC").ok()
	w.place("sell 100 ABC:PUT@95").ok()
	w.protect("symbol=ABC stopLoss=105").breaks("allowNakedOptions")

	w = onPaper(t, withOptions, nakedAllowed)
	w.place("buy 100 ABC stopLoss=95").ok()
	w.judge("sell 100 ABC:CALL@105", "")
	w.protect("symbol=ABC takeProfit=110").ok()
}

// stoppedAtTheBroker is a covered call whose shares a person has given a stop at the broker.
func stoppedAtTheBroker(t *testing.T) *world {
	w := onPaper(t, withOptions)
	w.place("buy 100 ABC").ok()
	w.place("sell 100 ABC:CALL@105").ok()
	w.must(w.broker.Protect(t.Context(), broker.Position{Position: w.positions()[0]}, price("95"), nil))
	w.look()
	return w
}

func TestAStopThatCoverAlreadyHasStillWorks(t *testing.T) {
	t.Parallel()
	w := stoppedAtTheBroker(t)
	w.protect("symbol=ABC stopLoss=99").ok()
	w.close("symbol=ABC").breaks("allowNakedOptions")
	w.holds("long 100 ABC 99 -, short 100 ABC:CALL@105 - -")
	w.move("ABC", "99")
	w.holds("short 100 ABC:CALL@105 - -")
}

func TestAnOptionThatLosesItsCoverIsReported(t *testing.T) {
	t.Parallel()
	w := stoppedAtTheBroker(t)
	w.mentions(w.positions()[1].Warning, "has a stop or a target")
	w.move("ABC", "95")
	w.restart()
	const naked = "100 of the short option ABC:CALL@105 have no cover"
	w.mentions(w.positions()[0].Warning, naked)
	w.mentions(fmt.Sprint(w.status().Warnings), naked)
	w.mentions(w.desk.Checks(t.Context())[0].Detail, naked)
	audited := 0
	for _, entry := range call(w, (*Desk).GetAuditLog, "").ok().Entries {
		if strings.Contains(entry.Decision, naked) {
			audited++
		}
	}
	w.same("1", audited)
	w.judge("buy 100 ABC:CALL@110", "")
	w.same("[] true true", w.status().Warnings, w.positions()[0].Warning == "", w.desk.Checks(t.Context())[0].OK)

	w = onPaper(t, withOptions, nakedAllowed)
	w.place("sell 100 ABC:CALL@105").ok()
	w.same("[]", w.status().Warnings)
}

func TestManyWarningsAreCutShort(t *testing.T) {
	t.Parallel()
	w := onPaper(t, nakedAllowed)
	for strike := range 7 {
		symbol := fmt.Sprint("ABC:CALL@", 101+strike)
		w.prices[symbol] = number("1")
		w.place("sell 100 " + symbol).ok()
	}
	w.policy.Limits.AllowNakedOptions = false
	w.restart()
	warnings := w.status().Warnings
	w.same("6", len(warnings))
	w.mentions(warnings[5], "get_positions")
	w.mentions(w.positions()[6].Warning, "ABC:CALL@107")
}

func TestOnlyAPutThatCashSecuresPassesTheDoctorUncovered(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		sales  []string
		passes string
	}{
		{[]string{"100 ABC:PUT@95"}, "true"},
		{[]string{"1100 ABC:PUT@95"}, "false"}, // 104,500 at the strike
		{[]string{"100 ABC:PUT@95", "100 ABC:CALL@105"}, "false"},
	} {
		w := onPaper(t, withOptions, nakedAllowed)
		for _, sale := range c.sales {
			w.place("sell " + sale).ok()
		}
		w.policy.Limits.AllowNakedOptions = false
		w.restart()
		check := w.desk.Checks(t.Context())[0]
		w.same(c.passes, check.OK)
		if check.OK {
			w.same("0", len(w.status().Warnings))
		} else {
			w.mentions(check.Detail, "have no cover")
		}
	}
}
