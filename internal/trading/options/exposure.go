package options

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// Change is how one figure moves with an action.
type Change struct {
	// Total is the figure afterwards, with the worst mix of pending fills.
	Total api.Decimal
	// Added is by how much it rises, with that mix or with no other fill, whichever is more. It is never below 0.
	Added api.Decimal
}

// Effect is what an action does to the options on one underlying, in the instrument's currency.
type Effect struct {
	// Margin is the change in Book.Margin.
	Margin Change
	// Loss is the change in the most that the options can lose from today's prices.
	Loss Change
	// Risk is the change in the part of that loss which maxRiskPct limits.
	Risk Change
	// Covers is set if fewer short options are left uncovered, and the options can lose no more.
	Covers bool
	// Unhedged is the value of the underlying, if the action raises what it and the options can lose together.
	Unhedged api.Decimal
}

// RaisesRisk reports whether the action raises the worst loss or the margin.
func (e Effect) RaisesRisk() bool {
	return e.Margin.Added.IsPositive() || e.Loss.Added.IsPositive() || e.Unhedged.IsPositive()
}

// Compare returns the effect of going from one exposure to another.
func Compare(before, after Exposure) Effect {
	exact := before.hasFewFills() && after.hasFewFills()
	was, is := before.prospects(exact), after.prospects(exact)
	known := payoffs{}
	effect := Effect{
		Margin: compare(was, is, known.margin),
		Loss:   compare(was, is, known.loss),
		Risk:   compare(was, is, known.risk),
	}
	callsBefore, putsBefore := before.Held.Naked()
	calls, puts := after.Held.after(after.newest).Naked()
	effect.Covers = calls.Add(puts).LessThan(callsBefore.Add(putsBefore)) && !effect.Loss.Added.IsPositive()
	shares := worst(is.possible, outcome.unstoppedValue)
	if shares.IsPositive() && compare(was, is, known.lossWithUnderlying).Added.IsPositive() {
		effect.Unhedged = shares
	}
	return effect
}

// prospects are the outcomes of an exposure.
type prospects struct {
	// direct are those in which no order fills but the one that is being judged. They are compared
	// as well, since a working order with a worse outcome can be cancelled once the action has passed.
	direct   []outcome
	possible []outcome
}

func (e Exposure) prospects(exact bool) prospects {
	p := prospects{direct: []outcome{e.outcome()}}
	if e.newest != nil {
		others := Exposure{Held: e.Held, Pending: e.Pending[:len(e.Pending)-1]}
		p.direct = append(p.direct, others.After(e.newest).outcome())
	}
	find := e.likelyWorstOutcomes
	if exact {
		find = e.everyOutcome
	}
	seen := map[string]bool{}
	for _, o := range append(find(), p.direct...) {
		key := o.stopped.key() + o.unstopped.key()
		if !seen[key] {
			seen[key] = true
			p.possible = append(p.possible, o)
		}
	}
	return p
}

func worst(outcomes []outcome, figure func(outcome) api.Decimal) (most api.Decimal) {
	for _, o := range outcomes {
		most = decimal.Max(most, figure(o))
	}
	return most.Round(figurePlaces)
}

func compare(before, after prospects, figure func(outcome) api.Decimal) Change {
	total := worst(after.possible, figure)
	added := total.Sub(worst(before.possible, figure))
	if len(before.possible) > 1 || len(after.possible) > 1 {
		added = decimal.Max(added, worst(after.direct, figure).Sub(worst(before.direct, figure)))
	}
	return Change{Total: total, Added: decimal.Max(decimal.Zero, added)}
}

func (known payoffs) margin(o outcome) api.Decimal { return known.bookMargin(o.held) }

// loss is the most that the options can lose from their prices, less the shorts that the underlying covers.
func (known payoffs) loss(o outcome) api.Decimal {
	return withStops(o.unstopped.withoutCoveredShorts(known.lossAtExpiry), o.stopped.options())
}

// lossWithUnderlying is the most that the options and the underlying can lose together.
func (known payoffs) lossWithUnderlying(o outcome) api.Decimal {
	return withStops(known.lossAtExpiry(o.unstopped), o.stopped)
}

// withStops adds the loss at stops to a loss at expiry. Nothing adds to one that has no bound.
func withStops(atExpiry api.Decimal, stopped Book) api.Decimal {
	if !atExpiry.LessThan(farPrice) {
		return atExpiry
	}
	return atExpiry.Add(stopped.lossAtStops())
}

// risk is the loss at stops plus the hedged loss, each from today's prices or from the cost, whichever is more.
func (known payoffs) risk(o outcome) api.Decimal {
	stopped := o.stopped.options()
	atStops := decimal.Max(stopped.lossAtStops(), stopped.atCost().lossAtStops())
	return atStops.Add(decimal.Max(known.hedgedLoss(o.unstopped), known.hedgedLoss(o.unstopped.atCost())))
}

// unstoppedValue is the value of the underlying that has no stop.
func (o outcome) unstoppedValue() api.Decimal {
	return o.unstopped.value().Sub(o.unstopped.Debit()).Abs()
}

func (b Book) atCost() Book {
	repriced := slices.Clone(b)
	for i := range repriced {
		repriced[i].Price = repriced[i].Cost
	}
	return repriced
}

// lossAtStops is the loss from each holding's price to its stop. Profit that a stop locks in offsets nothing.
func (b Book) lossAtStops() (loss api.Decimal) {
	for _, h := range b {
		loss = loss.Add(decimal.Max(decimal.Zero, h.Price.Sub(*h.Stop).Mul(h.Quantity)))
	}
	return loss
}
