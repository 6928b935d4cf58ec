package runner

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// mustRebalance reports whether an open starts a period, or some symbol has yet to trade to its weight.
func (r *run) mustRebalance(at *opening) bool {
	return !at.isStale && (r.compiled.Period(at.start, at.date) > r.Period ||
		slices.ContainsFunc(r.series, func(s *series) bool { return s.Weight != nil && s.Weight.TriedAt != at.start }))
}

// rebalance turns the weights of the symbols that have opened into orders.
func (r *run) rebalance(at *opening) {
	if period := r.compiled.Period(at.start, at.date); period > r.Period {
		r.Period = period
		r.allocate(at)
	}
	var due []*series
	for _, s := range r.series {
		switch {
		case s.Weight == nil || s.Weight.TriedAt == at.start:
		case at.isOpen(s):
			due = append(due, s)
		case at.isPatient:
			return
		}
	}
	r.priceHoldings(at)
	equity := r.funds().Equity
	for _, s := range due {
		s.Weight.TriedAt = at.start
		r.retarget(s, r.compiled.Retarget(s.Weight.Percent, s.Quantity.InexactFloat64(), s.quote(), equity))
	}
}

// allocate chooses the weights, on each symbol's latest close.
func (r *run) allocate(at *opening) {
	fixed := len(r.compiled.Rebalance.Weights) > 0
	var closes []strategy.Close
	for _, s := range r.series {
		hasClosed, hasEnded := s.next > 0 && s.Last >= r.FirstBar, s.ends && !s.hasNext()
		if (hasClosed || fixed && at.isOpen(s)) && !hasEnded {
			closes = append(closes, strategy.Close{Symbol: s.index, Signals: s.signals, Bar: s.next - 1})
		}
		s.Weight = nil
		if s.Position != nil {
			s.Weight = &weight{}
		}
	}
	for place, chosen := range r.compiled.Allocate(closes) {
		r.series[chosen.Symbol].Weight = &weight{Percent: chosen.Percent, Rank: place}
	}
}

// retarget adds the sale and the purchase that take a holding to a target, which is negative for a short.
func (r *run) retarget(s *series, target float64) {
	var kept float64
	if p := s.Position; p != nil {
		kept = min(p.Exits.Held, max(0, p.Exits.Sign()*target))
		if excess := approx.DenoiseAs(p.Exits.Held-kept, p.Exits.Held); excess > 0 && !r.isExiting(s) {
			sale := r.addExit(s, api.ExitRebalance)
			if kept > 0 {
				sale.Action, sale.Wanted = api.RunReduce, excess
				r.name(sale)
			}
		}
	}
	wanted := approx.DenoiseAs(math.Abs(target)-kept, target)
	if wanted <= 0 {
		s.Weight = nil
		return
	}
	intent := marketIntent(s.index, strategy.Enter, target > 0)
	intent.Priority = exits.Level(-s.Weight.Rank)
	action := api.RunEnter
	if kept > 0 { // its intent stays an entry, as purchases are made in the order of the weights alone
		action = api.RunAdd
	}
	r.addOrder(s.index, action, intent).Wanted = wanted
}

// notePurchase ends a symbol's weight, unless its purchase fell short and a sale that may pay for it is still to come.
func (r *run) notePurchase(s *series, whole bool) {
	salesToCome := slices.ContainsFunc(r.series, func(other *series) bool {
		return other.Position != nil && other.Weight != nil && other.Weight.TriedAt == 0
	})
	if whole || !salesToCome {
		s.Weight = nil
	}
}
