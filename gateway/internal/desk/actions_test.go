package desk

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/risk"
)

// reporter is a broker that reports corporate actions.
type reporter struct {
	*script
	reported []broker.CorporateAction
}

func (r *reporter) attach(w *world) {
	w.extend = func(s *script) broker.Broker {
		r.script = s
		return r
	}
}

func (r *reporter) CorporateActions(
	_ context.Context, _ broker.Position, since time.Time,
) ([]broker.CorporateAction, error) {
	return play(r.script, "CorporateActions", func() (found []broker.CorporateAction, _ error) {
		for _, action := range r.reported {
			if action.Time.After(since) {
				found = append(found, action)
			}
		}
		return found, nil
	})
}

// report has an action take effect a day from now. Without a ratio, the broker does not give one.
func (r *reporter) report(w *world, ratio ...string) {
	w.now = w.now.Add(24 * time.Hour)
	action := broker.CorporateAction{ID: w.now.String(), Time: w.now, Description: "the GTT was disabled"}
	if ratio != nil {
		action.Split = &broker.Split{New: number(ratio[0]), Old: number(ratio[1])}
	}
	r.reported = append(r.reported, action)
}

func (w *world) removeStops() {
	for _, p := range w.fake.positions {
		p.StopLoss, p.TakeProfit = nil, nil
	}
}

func TestASplitScalesTheLevelsOnceInWhateverOrderItShows(t *testing.T) {
	t.Parallel()
	splits := []struct{ newShares, oldShares, price, want string }{
		{"2", "1", "50", "long 50 A 47.5 55"}, {"1", "10", "1000", "long 2 A 950 1100"},
	}
	for _, kind := range []func(*world){basic, bare} {
		for i, order := range []string{"both", "both", "price position", "price position", "position price"} {
			split, source := splits[i%2], &reporter{}
			w := onFake(t, kind, source.attach)
			w.place("buy 25 A stopLoss=95 takeProfit=110").ok()
			source.report(w, split.newShares, split.oldShares)
			w.removeStops()
			for _, shows := range strings.Fields(order) {
				if shows != "price" {
					w.fake.restate("A", split.newShares, split.oldShares)
				}
				if shows != "position" {
					w.jump("A", split.price)
				}
				w.look()
				w.restart()
				w.wait(time.Hour)
			}
			w.holds(split.want)
			w.same("true false", w.positions()[0].Protected, w.status().Halted)
			w.move("A", w.positions()[0].StopLoss.String())
			w.holds("flat")
		}
	}
}

func TestASplitIsRecognisedFromThePositionAlone(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 A").ok()
	w.gtt("symbol=A stopLoss=90 takeProfit=120 clientOrderID=oco").ok()
	w.gtt("symbol=A side=buy quantity=4 triggerPrice=96 clientOrderID=entry").ok()
	w.fake.restate("A", "3", "2")
	w.move("A", "66.67")
	oco, entry := w.order("oco"), w.order("entry")
	w.same("15 60 80 6 64", oco.Quantity, oco.StopLoss, oco.TakeProfit, entry.Quantity, entry.LimitPrice)
	w.holds("long 15 A - -")

	w = onFake(t) // the broker leaves its own stop, and a resting entry, in the old shares
	w.place("buy 20 A stopLoss=95").ok()
	w.place("buy 10 A limit=97 id=entry").ok()
	w.fake.restate("A", "1", "10")
	w.broker.next("Protect", refused)
	w.move("A", "1000")
	w.same("false cancelled", w.positions()[0].Protected, w.order("entry").Status)
	w.wait(reconcile.RetryAfter)
	w.holds("long 2 A 950 -")
}

func TestATradeOrACrashIsNoSplit(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic, (&reporter{}).attach)
	w.place("buy 10 A stopLoss=40").ok()
	w.move("A", "50")
	w.place("buy 10 A").ok()
	w.close("symbol=A quantity=10").ok()
	w.holds("long 10 A 40 -")
	w.move("A", "25")
	w.holds("flat")
}

func TestAnActionOfUnknownRatioSellsNothingAndAsksOnce(t *testing.T) {
	t.Parallel()
	for _, kind := range []func(*world){basic, bare} {
		for _, answered := range []bool{false, true} {
			source := &reporter{}
			w := onFake(t, kind, source.attach)
			w.place("buy 10 A stopLoss=95").ok()
			source.report(w)
			w.removeStops()
			w.move("A", "50")
			w.wait(time.Hour)
			w.same("false protection false", w.positions()[0].Protected, w.events(api.ProtectionEvent))
			w.mentions(w.positions()[0].Warning, "the GTT was disabled")
			w.mentions(w.status().HaltReason, "modify_position")
			want := "long 20 A 47.5 -"
			if answered {
				w.same("true", w.protect("symbol=A stopLoss=45").ok().Protected)
				want = "long 20 A 45 -"
			}
			w.fake.restate("A", "2", "1") // the bonus shares arrive
			w.wait(48 * time.Hour)
			w.holds(want)
			w.same("true", w.positions()[0].Protected)
		}
	}
}

func TestAGapIsNotActedOnUntilTheBrokerHasBeenAsked(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic, (&reporter{}).attach)
	w.place("buy 10 A stopLoss=95").ok()
	w.broker.always["CorporateActions"] = down
	w.move("A", "50")
	w.wait(unpricedFor)
	w.same("false", w.positions()[0].Protected)
	w.mentions(w.status().HaltReason, "may have been split")
	w.broker.heal()
	w.wait(reconcile.RetryAfter)
	w.holds("flat")
}

func TestAStopFarBehindAnUnreportedReverseSplitIsNoProtection(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.place("buy 10 A stopLoss=95").ok()
	w.move("A", "1000")
	w.same("false", w.positions()[0].Protected)
	w.same("true", w.protect("symbol=A stopLoss=950").ok().Protected)
}

func TestASplitKeepsTheStopOfAStopOrder(t *testing.T) {
	t.Parallel()
	for want, atBroker := range map[string]func(*fakeOrder){
		"accepted -":   func(o *fakeOrder) { o.Quantity, o.StopPrice = number("20"), price("75") },
		"cancelled 75": func(*fakeOrder) {},
		"rejected 75":  func(o *fakeOrder) { o.Status = api.Rejected },
	} {
		w := onFake(t, basic)
		w.place("sellShort 10 A").ok()
		w.place("buyToCover 10 A stop=150 id=stop").ok()
		w.fake.restate("A", "2", "1")
		atBroker(w.fake.orders[1])
		w.move("A", "50")
		w.same(want+" true", w.order("stop").Status, w.positions()[0].StopLoss, w.positions()[0].Protected)
	}
}

func TestAnEntryTriggerDoesNotFireOnASplitThatNoPollSawComing(t *testing.T) {
	t.Parallel()
	source := &reporter{}
	w := onFake(t, basic, source.attach)
	w.gtt("symbol=A side=buy quantity=4 triggerPrice=96 stopLoss=90").ok()
	source.report(w, "2", "1")
	w.move("A", "50")
	w.holds("flat")
	w.move("A", "48")
	w.holds("long 8 A 45 -")
}

func TestASplitIsNoLossBeforeThePositionShowsIt(t *testing.T) {
	t.Parallel()
	for _, ratio := range [][]string{{"2", "1"}, nil} {
		source := &reporter{}
		w := onFake(t, basic, source.attach, limits(func(l *risk.Limits) { l.MaxDailyLossPct = number("0.1") }))
		w.place("buy 25 A stopLoss=50").ok()
		reached := func() bool {
			state, err := ledger.ReadState(w.store, w.status().AccountKey)
			w.must(err)
			return len(state.Breaches) > 0
		}
		source.report(w, ratio...)
		w.look()
		w.removeStops()
		w.move("A", "50")
		w.wait(time.Hour)
		w.same("false", reached())
		w.move("A", "45") // 50 shares have each lost 5
		w.same("true", reached())
	}
}

func TestAStopOrderThatEndsBeforeItsSplitShowsIsRestored(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 25 A").ok()
	w.place("sell 25 A type=stop stopPrice=95").ok()
	w.fake.orders[len(w.fake.orders)-1].Status = api.Rejected
	w.wait(time.Hour)
	w.fake.restate("A", "2", "1")
	w.move("A", "50")
	w.holds("long 50 A 47.5 -")
}

func TestASmallSplitSellsNothingAndIsNoLoss(t *testing.T) {
	t.Parallel()
	for _, split := range []struct{ newShares, oldShares, price, want string }{
		{"11", "10", "90.91", "long 20 A 90 -"}, {"51", "50", "98.04", "long 20 A 97.06 -"},
	} {
		source := &reporter{}
		w := onFake(t, basic, source.attach, limits(func(l *risk.Limits) { l.MaxDailyLossPct = number("0.01") }))
		w.place("buy 20 A stopLoss=99").ok()
		source.report(w, split.newShares, split.oldShares)
		w.move("A", split.price)
		w.holds(split.want)
		w.same("false", w.status().Halted)
	}
}

func TestASmallFallReachesItsStopWhateverTheBrokerSaysOfActions(t *testing.T) {
	t.Parallel()
	for _, isDown := range []bool{false, true} {
		source := &reporter{}
		w := onFake(t, basic, source.attach)
		w.place("buy 10 A stopLoss=95").ok()
		source.report(w)
		if isDown {
			w.broker.always["CorporateActions"] = down
		}
		w.move("A", "94")
		w.holds("flat")
	}
}
