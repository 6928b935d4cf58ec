package backtest

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// Reviewer stands for an account's ticks and risk limits. It may change the proposal's Intent and Order, for example to
// round a stop to the tick. It returns why the account would refuse the order, or "" to let it pass. Refusals are
// counted by that text, so it should name the limit and no amounts.
type Reviewer func(proposal *Proposal) (refusal string)

// Proposal is an order that would open or raise a position. Prices and quantities are adjusted for later splits.
type Proposal struct {
	Instrument *api.Instrument
	// Time is the start of the bar at whose open it is sent.
	Time   time.Time
	Quote  strategy.Quote
	Intent *strategy.Intent
	Order  *strategy.Order
	Funds  strategy.Funds
	Held   []Held
}

// Held is a holding at the time of a Proposal.
type Held struct {
	Instrument *api.Instrument
	// Quantity is negative for a short.
	Quantity float64
	// Price is its latest mid price, and Rate is as in a strategy.Quote.
	Price, Rate float64
}

// review asks the Reviewer about an order, and reports whether it passes.
func (r *run) review(b *book, intent *strategy.Intent, order *strategy.Order, at tick, funds strategy.Funds) bool {
	// The Reviewer gets copies, so that without one no order needs to be on the heap.
	proposal := Proposal{
		Instrument: &b.Instrument, Time: timeOf(b.Bars.Time[b.bar]), Quote: quoteOf(b.track, b.terms, b.bar, at),
		Intent: new(*intent), Order: new(*order), Funds: funds,
	}
	for _, h := range r.holdings {
		proposal.Held = append(proposal.Held, Held{&h.Instrument, h.units, h.priceAt(at), h.rateAt(at)})
	}
	if refusal := r.Review(&proposal); refusal != "" {
		if r.refused == nil {
			r.refused = map[string]int{}
		}
		r.refused[refusal]++
		return false
	}
	*intent, *order = *proposal.Intent, *proposal.Order
	return order.Quantity > 0
}
