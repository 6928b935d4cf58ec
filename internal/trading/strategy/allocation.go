package strategy

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
)

// Weight is the share of the equity to hold in a symbol. A negative one is held short.
type Weight struct {
	Symbol  int     `json:"symbol"`
	Percent float64 `json:"percent"`
}

// Allocate gives the target weights from the latest close of each symbol that can be traded, in the order in which to
// buy. Whatever it leaves out is to be sold. With fixed weights, a Close needs only its Symbol, which is its place in
// those weights.
func (s *Strategy) Allocate(closes []Close) (weights []Weight) {
	if fixed := s.Rebalance.Weights; len(fixed) > 0 {
		for _, c := range closes {
			weights = append(weights, Weight{c.Symbol, fixed[c.Symbol].Value})
		}
		return weights
	}
	chosen := s.choose(closes)
	var total float64
	for _, c := range chosen {
		total += c.weight
	}
	invested := 100 * float64(len(chosen)) / float64(cmp.Or(s.Rebalance.Top, len(chosen))) // an empty place is cash
	for _, c := range chosen {
		weights = append(weights, Weight{c.symbol, invested * c.weight / total})
	}
	return weights
}

type candidate struct {
	symbol       int
	rank, weight float64
}

// choose keeps the symbols that pass the filter and have a rank and a weight above 0, and then the best of those.
func (s *Strategy) choose(closes []Close) (chosen []candidate) {
	bestFirst := func(a, b candidate) int { return cmp.Or(cmp.Compare(b.rank, a.rank), a.symbol-b.symbol) }
	top := cmp.Or(s.Rebalance.Top, len(closes))
	for _, c := range closes {
		next := candidate{symbol: c.Symbol, weight: 1}
		if s.rank != nil {
			next.rank = c.Signals.rank.at(c.Bar, nil)
		}
		if s.weight != nil {
			next.weight = c.Signals.weight.at(c.Bar, nil)
		}
		switch {
		case s.filter != nil && !c.Signals.filter.holds(c.Bar, nil):
		case math.IsNaN(next.rank) || !(next.weight > 0) || math.IsInf(next.weight, 0):
		case len(chosen) < top || bestFirst(next, chosen[top-1]) < 0:
			place, _ := slices.BinarySearchFunc(chosen, next, bestFirst)
			chosen = slices.Insert(chosen[:min(len(chosen), top-1)], place, next)
		}
	}
	return chosen
}

// Retarget is the quantity to hold for a weight, at an open: the equity × the weight ÷ the price, rounded down to the
// step. It is held itself if that is near enough. Both quantities are negative for a short.
func (s *Strategy) Retarget(percent, held float64, at Quote, equity float64) float64 {
	switch {
	case percent == 0 || equity <= 0:
		return 0
	case at.Price <= 0:
		return held
	}
	drift := approx.DenoiseAs(math.Abs(100*held*at.Price*at.Rate/equity-percent), 100)
	if held != 0 && s.Rebalance.DriftPct > 0 && drift <= s.Rebalance.DriftPct {
		return held
	}
	quantity := at.wholeSteps(equity*math.Abs(percent)/100, approx.Scale(at.Price, at.Shares)*at.Rate)
	target := math.Copysign(quantity*at.Shares, percent)
	if change := approx.DenoiseAs(math.Abs(target-held), held) / at.Shares; quantity > 0 &&
		change < max(at.MinQuantity, at.Step)*(1-1e-6) {
		return held
	}
	return target
}

// Purchase is the order that raises a holding by a quantity, cut down to what is free. A short is raised by selling.
func (s *Strategy) Purchase(long bool, quantity float64, at Quote, funds Funds) (Order, Skip) {
	order := Order{Price: at.MarketPrice(at.Price, exits.SignOf(long), at.Shares)}
	perUnit, fixed := s.costPerUnit(approx.Scale(order.Price, at.Shares), at), s.Costs.CommissionPerOrder
	funds.Shared = true
	quantity, skip := affordable(approx.Scale(quantity, 1/at.Shares), perUnit, fixed, at.Terms, funds)
	order.Quantity, order.Cost = quantity*at.Shares, float64(quantity*perUnit)+fixed
	return order, skip
}
