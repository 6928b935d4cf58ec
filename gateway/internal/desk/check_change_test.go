package desk

import (
	"testing"

	"github.com/tickside/tickside/api"
)

// Equity is 100,000, the price is 100, and maxRiskPct allows 2,000.

func TestCheckChangeGivesAPositionsRiskAndChangesNothing(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 100 A stopLoss=95 takeProfit=110").ok()
		check := call(w, (*Desk).CheckChange, "symbol=A stopLoss=90.004").ok()
		w.same("true 95 500 0.5 2", check.Passed, check.Before.StopLoss, check.Before.Risk, check.Before.RiskPct,
			check.Before.RewardToRisk)
		w.same("90 110 1000 1 1000 10000", check.After.StopLoss, check.After.TakeProfit, check.After.Risk,
			check.After.RiskPct, check.After.Reward, check.After.Value)
		w.same("maxRiskPct", rulesOf(call(w, (*Desk).CheckChange, "symbol=A stopLoss=79").ok().Violations))
		w.protect("symbol=A stopLoss=79").breaks("maxRiskPct")
		w.holds("long 100 A 95 110")
	})
}

func TestCheckChangeGivesAnOrdersRiskAndChangesNothing(t *testing.T) {
	everywhere(t, func(w *world) {
		entry := w.place("sellShort 100 A limit=110 stopLoss=115 id=entry").ok()
		check := call(w, (*Desk).CheckChange, "quantity=200 limitPrice=112 orderID="+entry.OrderID).ok()
		w.same("500 11000 600 22400", check.Before.Risk, check.Before.Value, check.After.Risk, check.After.Value)
		w.same("100 110", w.order("entry").Quantity, w.order("entry").LimitPrice)

		w.place("buy 10 B").ok()
		exit := w.place("sell 10 B stop=95").ok()
		check = call(w, (*Desk).CheckChange, "stopPrice=97 orderID="+exit.OrderID).ok()
		w.same("50 30", check.Before.Risk, check.After.Risk)
		call(w, (*Desk).CheckChange, "symbol=B limitPrice=97").fails(api.InvalidArgument, "need an orderID")
	})
}
