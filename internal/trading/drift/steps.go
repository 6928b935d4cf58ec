package drift

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/backtest"
)

// A dividend is paid before a bar's fills or after them.
const (
	dividendAtOpen  = Exit - 1
	dividendAtClose = Manual + 1
)

// step is what the backtest and the run did at one place, on one side of the market.
type step struct {
	Key
	tested, actual Fill
	rate           float64
	// order is the backtest's attempt at an entry, if it made one.
	order    *backtest.JournalOrder
	dividend float64
	// time and turn put the steps in order.
	time int64
	turn int
}

func (f *Fill) merge(other Fill) {
	units := f.Units + other.Units
	f.Price += (other.Price - f.Price) * other.Units / units
	f.Units, f.Ordered = units, f.Ordered+max(other.Ordered, math.Abs(other.Units))
	f.Commission, f.Realised = f.Commission+other.Commission, f.Realised+other.Realised
	f.Cause = cmp.Or(f.Cause, other.Cause)
}

func testedFill(f *backtest.JournalFill) Fill {
	result := Fill{Key: Key{f.Symbol, f.Bar, Exit}, Units: f.Units, Price: f.Price, Commission: f.Commission}
	switch {
	case f.IsEntry:
		result.Kind = Entry
	case f.Reason == api.ExitStopLoss:
		result.Kind = Stop
	case f.Reason == api.ExitTakeProfit:
		result.Kind = Target
	case f.Reason == api.ExitEndOfData: // the symbol's bars stopped, and a run waits for them
		result.Kind, result.Cause = Manual, Downtime
	case f.Reason == api.ExitMarginCall: // an account that has more than the run's capital is not closed out
		result.Kind, result.Cause = Manual, Refusals
	}
	return result
}

// stepsOf pairs the fills, and lists them with the dividends in the order of time.
func stepsOf(journal *backtest.Journal, run *Run) []*step {
	type stepKey struct {
		Key
		buys bool
		// earlier counts the targets that filled before it in the bar, as each has a price of its own.
		earlier int
	}
	steps := map[stepKey]*step{}
	at := func(place Key, buys bool, targets map[Key]int) *step {
		k := stepKey{place, buys, targets[place]}
		if place.Kind == Target {
			targets[place]++
		}
		if steps[k] == nil {
			symbol := &journal.Symbols[place.Symbol]
			steps[k] = &step{Key: place, rate: symbol.Rate(place.Bar), time: math.MaxInt64, turn: len(steps)}
			if place.Bar < symbol.Bars.Len() {
				steps[k].time = symbol.Bars.Time[place.Bar]
			}
		}
		return steps[k]
	}
	testedTargets, actualTargets := map[Key]int{}, map[Key]int{}
	for i := range journal.Fills {
		f := testedFill(&journal.Fills[i])
		s := at(f.Key, f.Units > 0, testedTargets)
		s.tested.merge(f)
		s.rate = journal.Fills[i].Rate
	}
	for _, f := range run.Fills {
		at(f.Key, f.Units > 0, actualTargets).actual.merge(f)
	}
	for i, order := range journal.Orders {
		for _, buys := range []bool{true, false} {
			if s := steps[stepKey{Key{order.Symbol, order.Bar, Entry}, buys, 0}]; s != nil {
				s.order = &journal.Orders[i]
			}
		}
	}
	for i := range journal.Symbols {
		for _, paid := range journal.Symbols[i].Dividends {
			place := Key{i, paid.Bar, dividendAtClose}
			if paid.AtOpen {
				place.Kind = dividendAtOpen
			}
			at(place, true, nil).dividend += paid.Amount
		}
	}
	return slices.SortedFunc(maps.Values(steps), func(a, b *step) int { return compareSteps(journal, a, b) })
}

// compareSteps puts a bar's steps by kind. A hedge comes after all that it may follow from.
func compareSteps(journal *backtest.Journal, a, b *step) int {
	rank := func(s *step) Kind {
		if journal.HasHedge && s.Symbol == len(journal.Symbols)-1 && s.Kind != dividendAtOpen {
			return dividendAtClose + 1 + s.Kind
		}
		return s.Kind
	}
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(rank(a), rank(b)), a.turn-b.turn)
}
