package desk

import (
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

// cashIsTheLimit lets one symbol take the whole account of 100,000, and lists a put on a second stock.
func cashIsTheLimit(w *world) {
	withOptions(w)
	w.prices["XYZ:PUT@95"] = number("2")
	w.policy.Limits.MaxPositionPct = number("200")
}

func TestCashSecuresEachPutOnlyOnce(t *testing.T) {
	t.Parallel()
	w := onPaper(t, cashIsTheLimit)
	w.judge("sell lots=11 ABC:PUT@95", "allowNakedOptions") // 104,500
	w.judge("sell lots=6 ABC:PUT@95", "")                   // 57,000, and the cash is now 101,200
	w.same("0 ", len(w.status().Warnings), w.positions()[0].Warning)
	w.judge("sell lots=5 XYZ:PUT@95", "allowNakedOptions")
	offer := w.place("sell lots=4 XYZ:PUT@95 limit=2.1").ok() // 38,000 more, which leaves 6,200
	w.judge("sell lots=1 ABC:PUT@90", "allowNakedOptions")
	w.modify(offer.OrderID, "quantity=500").breaks("allowNakedOptions")
	w.judge("buy 63 DEF", "allowNakedOptions")
	w.judge("sellShort 63 DEF", "allowNakedOptions")
	w.judge("buy 60 DEF limit=99", "") // 5,940, which leaves 260
	w.judge("buy 200 ABC:CALL@105", "allowNakedOptions")
	w.placeLegs("sell CALL@105, buy CALL@110", "").breaks("allowNakedOptions") // it can lose its width
	w.cancel(offer.OrderID).ok()
	w.judge("buy 300 DEF", "")
	w.halt()
	w.close("symbol=ABC:PUT@95").ok()
}

func TestCashThatIsOwedOrOnOrderSecuresNothing(t *testing.T) {
	t.Parallel()
	w := onPaper(t, cashIsTheLimit)
	w.place("sellShort 400 DEF").ok() // the cash is 140,000, of which 40,000 is owed and 40,000 is margin
	w.judge("sell lots=7 ABC:PUT@95", "allowNakedOptions")
	w.gtt("symbol=GHI side=buy quantity=500 triggerPrice=90").ok() // 45,000
	w.judge("sell lots=2 ABC:PUT@95", "allowNakedOptions")
	w.judge("sell lots=1 ABC:PUT@95", "")
	w.judge("sell lots=1 ABC:CALL@105", "allowNakedOptions") // cash secures no call
}

func TestTheLimitsJudgeTheSharesThatAPutWouldBring(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.judge("sell lots=3 ABC:PUT@95", "maxPositionPct") // 28,500
	w.judge("sell lots=2 ABC:PUT@95", "")
	w.judge("buy 61 ABC", "maxPositionPct") // 19,000 + 6,100
	w.judge("buy 50 ABC limit=99", "")
	w.judge("sell lots=1 ABC:PUT@60", "maxPositionPct")
	w.judge("buy 200 XYZ", "")

	w = onPaper(t, withOptions, func(w *world) {
		w.policy.Approval, w.policy.Limits.MaxOrderValue = &risk.Approval{Above: number("10000")}, new(number("20000"))
	})
	w.same("filled", w.place("sell lots=1 ABC:PUT@95").ok().Status)
	w.same("pendingApproval", w.place("sell lots=1 ABC:PUT@90").ok().Status)
	w.judge("sell lots=2 ABC:PUT@60", "maxOrderValue") // 9,500 + 12,000

	w = onPaper(t, withOptions)
	w.placeLegs(putSpread, "").ok()
	w.halt()
	w.close("symbol=ABC:PUT@90").breaks("halt")
}

func TestAPreviewHasThePayoffOfItsLegs(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	for order, want := range map[string]string{
		legs(putSpread): "150 350 [93.5] [{0 -350} {90 -350} {93.5 0} {95 150} {104.5 150}]",
		legs(putSpread) + " type=limit limitPrice=-2": "200 300 [93] [{0 -300} {90 -300} {93 0} {95 200} {104.5 200}]",
		"symbol=ABC:PUT@95 side=sell lots=2":          "400 18600 [93] [{0 -18600} {93 0} {95 400} {104.5 400}]",
	} {
		payoff := call(w, (*Desk).CheckSafety, order).ok().Payoff
		w.same(want, payoff.MaxProfit.Number, payoff.MaxLoss.Number, payoff.BreakEvens, payoff.Points)
	}
}

func TestASpreadIsListedAsOneHoweverItWasBuilt(t *testing.T) {
	t.Parallel()
	w := onPaper(t, withOptions)
	w.place("buy 300 ABC:PUT@90").ok()
	w.place("sell 200 ABC:PUT@95").ok()
	w.move("ABC:PUT@95", "1.5")
	for _, query := range []string{"", "symbol=ABC:PUT@95"} {
		spreads := call(w, (*Desk).GetPositions, query).ok().Spreads
		s := spreads[0]
		w.same("1 "+string(api.BullPutSpread)+" 200 -1.5 -1 100 700 [93.5] 200", len(spreads), s.Strategy, s.Quantity,
			s.AveragePrice, s.CurrentPrice, s.UnrealizedPnl, s.AtExpiration.MaxLoss.Number, s.AtExpiration.BreakEvens,
			s.Legs[0].Quantity)
	}
	w.same("0", len(call(w, (*Desk).GetPositions, "symbol=XYZ").ok().Spreads))
}
