package desk

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// flatten wants the symbols that are left, or "flat".
func (w *world) flatten(arguments, want string) *api.Flattening {
	w.t.Helper()
	result := call(w, (*Desk).Flatten, arguments).ok()
	var left []string
	for _, open := range result.Left {
		left = append(left, open.Symbol)
	}
	w.same(fmt.Sprint(want, " ", want == "flat"), cmp.Or(strings.Join(left, " "), "flat"), result.Flat)
	return result
}

// openHedged opens a covered call and a put spread, each hedge first.
func (w *world) openHedged() {
	for _, order := range []string{"buy 100 ABC", "buy 100 ABC:PUT@90", "sell 100 ABC:CALL@105",
		"sell 100 ABC:PUT@95"} {
		w.place(order).ok()
	}
}

// refuseOrdersIn has the fake refuse every order in one symbol, and returns the symbols of those that it takes.
func (w *world) refuseOrdersIn(symbol string) *[]string {
	taken := new([]string)
	w.fake.refuses = func(request broker.Request) string {
		if request.Symbol == symbol {
			return "no liquidity"
		}
		*taken = append(*taken, request.Symbol)
		return ""
	}
	return taken
}

// listsOptions has the fake give its positions' option terms, as a real broker does.
func (w *world) listsOptions() {
	for _, p := range w.fake.positions {
		terms := w.market(p.Symbol).Instrument
		p.Class, p.Option = terms.AssetClass, terms.Option
	}
}

func hedgedOnFake(t *testing.T) *world {
	w := onFake(t, withOptions, nakedAllowed, func(w *world) { w.policy.Limits.MaxRiskPct = number("50") })
	w.openHedged()
	w.listsOptions()
	return w
}

func TestFlattenClosesShortOptionsBeforeTheirHedges(t *testing.T) {
	t.Parallel()
	w := hedgedOnFake(t)
	taken := w.refuseOrdersIn("")
	w.same("4", len(w.flatten("", "flat").Closes))
	w.same("[ABC:CALL@105 ABC:PUT@95 ABC ABC:PUT@90]", *taken)
	w.same("0 4", len(w.flatten("", "flat").Closes), len(*taken))
}

func TestFlattenKeepsAHedgeWhileItsShortCannotBeClosed(t *testing.T) {
	t.Parallel()
	for short, hedge := range map[string]string{"ABC:PUT@95": "ABC:PUT@90", "ABC:CALL@105": "ABC"} {
		w := hedgedOnFake(t)
		w.refuseOrdersIn(short)
		for range 2 {
			reasons := map[string]string{}
			result := call(w, (*Desk).Flatten, "").ok()
			for _, open := range result.Left {
				reasons[open.Symbol] = open.Reason
			}
			w.same(fmt.Sprint("false ", len(w.positions())), result.Flat, len(result.Left))
			w.mentions(reasons[hedge], "it hedges "+short)
			w.mentions(reasons[short], "no liquidity")
			w.wait(time.Minute)
		}
		w.refuseOrdersIn("")
		w.flatten("", "flat")
		w.wait(time.Minute)
		w.holds("flat")
	}
}

func TestFlattenKeepsAHedgeUntilItsShortHasFilled(t *testing.T) {
	t.Parallel()
	w := hedgedOnFake(t)
	w.fake.slow = true
	for range 2 {
		w.flatten("", "ABC ABC:PUT@90 ABC:CALL@105 ABC:PUT@95")
		w.same("2", len(w.fake.working()))
	}
	w.fake.slow = false
	w.fake.match()
	w.flatten("", "flat")
}

func TestFlattenOfAHedgeAloneLeavesIt(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions, withoutCash)
	w.openHedged()
	w.mentions(w.flatten("symbols=ABC", "ABC").Left[0].Reason, "it hedges ABC:CALL@105")
	w.mentions(w.flatten("symbols=ABC:PUT@90", "ABC:PUT@90").Left[0].Reason, "it hedges ABC:PUT@95")
	w.flatten("symbols=ABC,ABC:CALL@105", "flat")
	w.holds(putSpreadHeld)
}

func TestNoHaltOrApprovalHoldsUpFlatten(t *testing.T) {
	t.Parallel()
	for _, halted := range []bool{false, true} {
		w := onPaper(t, withOptions, withoutCash)
		w.openHedged()
		w.policy.Approval = &risk.Approval{}
		w.restart()
		w.same("pendingApproval", w.place("buy 1 B id=waiting").ok().Status)
		if halted {
			w.halt()
		}
		w.flatten("", "flat")
		w.holds("flat")
		w.same("cancelled", w.order("waiting").Status)
	}
}

func TestFlattenGoesPastASymbolWithNoPrice(t *testing.T) {
	t.Parallel()
	w := onPaper(t)
	w.place("buy 10 A stopLoss=90").ok()
	w.place("buy 10 B").ok()
	w.unpriced = "A"
	for range 2 {
		w.mentions(w.flatten("", "A").Left[0].Reason, "the feed is down")
		w.holds("long 10 A 90 -")
	}
	w.unpriced = ""
	w.flatten("", "flat")
}

func TestFlattenOfAnUnreadableAccountGoesOnWhenItCanBeRead(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.place("buy 10 A stopLoss=95").ok()
	w.place("buy 10 B").ok()
	w.place("buy 10 C limit=90 id=entry").ok()
	w.place("buy 10 D").ok()
	w.broker.always["Account"], w.broker.always["Cancel"] = down, down
	placed := w.broker.calls["Place"]
	w.flatten("symbols=A,B,C", "C A B")
	result := w.flatten("symbols=A,B,C", "C A B") // a repeat must not close twice
	w.same("2 accepted 0", len(result.Closes), result.Closes[0].Status, w.broker.calls["Place"]-placed)

	w.restart()
	w.broker.heal()
	w.wait(time.Minute)
	w.holds("long 10 D - -")
	w.same("cancelled 2", w.order("entry").Status, w.broker.calls["Place"]-placed)
}

func TestAPostponedFlattenSellsNothingThatAStopHasSold(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.place("buy 10 A stopLoss=95").ok()
	w.broker.always["Account"] = down
	w.flatten("", "A")
	w.move("A", "94")
	w.broker.heal()
	w.wait(time.Minute)
	w.holds("flat")
	w.same("1", w.broker.calls["Place"])
}

func TestAPostponedFlattenKeepsAHedgeUntilItsShortHasGone(t *testing.T) {
	t.Parallel()
	w := hedgedOnFake(t)
	w.look()
	w.broker.always["Account"] = down
	w.same("4", len(call(w, (*Desk).Flatten, "").ok().Closes))
	w.broker.heal()
	w.refuseOrdersIn("ABC:PUT@95")
	w.wait(time.Minute)
	w.wait(time.Minute)
	w.same("2", len(w.positions()))
	w.mentions(fmt.Sprint(w.positions()), "ABC:PUT@90")

	w.fake.refuses = nil
	w.wait(time.Minute)
	w.wait(time.Minute)
	w.holds("flat")
}

func TestFlattenOfAnUnreadableAccountWithNothingKnownFails(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.broker.always["Account"] = down
	call(w, (*Desk).Flatten, "").fails(api.BrokerUnavailable, "")
}
