package drift

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickside/tickside/internal/trading/backtest"
)

const (
	// cent is how much a broker may round the profit of one fill.
	cent = 0.01
	// rateTolerance is how far a broker's exchange rate may be from the backtest's, as a fraction.
	rateTolerance = 0.03
)

// symbol is the two positions in one symbol.
type symbol struct {
	*backtest.JournalSymbol
	tested, actual holding
	// lead is the run's profit less the backtest's, before costs, at the newest step. worth is a unit's value there.
	lead, worth float64
	// gapCauses are the shares of the gap between the positions, or of the last gap since both entered together.
	gapCauses Parts
	// unattended are the bars at whose open the run was not moving its stops, and enteredAt that of the last entry.
	unattended []int
	enteredAt  int
	// enteredApart is set after an entry that only one of the two made, until they next enter together from flat.
	enteredApart bool
	// realised is the profit that the broker booked, and tolerance how far rounding and its rates may have moved that.
	realised, tolerance float64
}

func (s *symbol) gap() float64 { return difference(s.actual.units, s.tested.units) }

// comparison is an explanation in progress.
type comparison struct {
	run     *Run
	capital float64
	symbols []symbol
	hedge   *symbol
	parts   Parts
	// dividends are what the run's positions were due.
	dividends float64
}

// Explain compares a run with the journal of a backtest that started from its capital, on the bars that it saw.
func Explain(journal *backtest.Journal, run *Run) Result {
	c := &comparison{
		run: run, capital: journal.Summary.FinalEquity - journal.Summary.NetPnl,
		symbols: make([]symbol, len(journal.Symbols)),
	}
	for i := range c.symbols {
		flat := holding{paidInFull: journal.Symbols[i].PaidInFull}
		c.symbols[i] = symbol{JournalSymbol: &journal.Symbols[i], tested: flat, actual: flat}
	}
	if journal.HasHedge {
		c.hedge = &c.symbols[len(c.symbols)-1]
	}
	for place := range run.Unattended {
		c.symbols[place.Symbol].unattended = append(c.symbols[place.Symbol].unattended, place.Bar)
	}
	for _, next := range stepsOf(journal, run) {
		c.take(&c.symbols[next.Symbol], next)
	}
	result := Result{RunPnl: run.Booked}
	for i := range c.symbols {
		result.RunPnl += c.finish(&c.symbols[i])
	}
	c.parts[Costs] -= run.Charges + c.dividends
	// The two profits come from the run's and the backtest's own books, so a fill that either list lacks shows here.
	c.parts[Unexplained] += result.RunPnl - journal.Summary.NetPnl - c.parts.Sum()
	result.Parts = c.parts
	return result
}

// finish values a symbol's positions after the last bar, and returns the run's open profit.
func (c *comparison) finish(s *symbol) float64 {
	rate := s.Rate(s.Bars.Len())
	actual := s.actual.value(s.ClosingPrice(s.actual.units > 0), rate)
	c.moveLead(s, actual-s.tested.value(s.ClosingPrice(s.tested.units > 0), rate), s.moveCauses())
	if converted := s.realised - s.actual.realised; math.Abs(converted) <= s.tolerance {
		c.parts[Costs] += converted
	}
	return actual - s.actual.realised
}

func (c *comparison) moveLead(s *symbol, lead float64, shares Parts) {
	c.parts.add(shares, lead-s.lead)
	s.lead = lead
}

// moveCauses take a move of the price. Equal positions differ only by the conversion of their entry prices.
func (s *symbol) moveCauses() Parts {
	if s.gap() == 0 && !s.enteredApart {
		return only(Slippage)
	}
	return s.gapCauses
}

func (c *comparison) take(s *symbol, at *step) {
	if at.dividend != 0 {
		c.parts.add(s.moveCauses(), s.gap()*at.dividend*at.rate)
		c.dividends += s.actual.units * at.dividend * at.rate
		return
	}
	tested, actual := &at.tested, &at.actual
	price := tested.Price
	if tested.Units == 0 {
		price = actual.Price
	}
	lead := func() float64 { return s.actual.value(price, at.rate) - s.tested.value(price, at.rate) }
	c.moveLead(s, lead(), s.moveCauses())
	s.worth = math.Abs(price) * at.rate

	changeCauses := c.changeGap(s, at)
	realised := s.actual.realised
	s.tested.trade(tested.Units, tested.Price, at.rate)
	s.actual.trade(actual.Units, actual.Price, at.rate)
	c.moveLead(s, lead(), s.priceCauses(at))
	s.noteRealised(at, s.actual.realised-realised)

	// Commission is a cost where both paid it. On a fill that only one made, it goes with that fill's cause.
	if tested.Units == 0 || actual.Units == 0 {
		c.parts.add(changeCauses, tested.Commission-actual.Commission)
		return
	}
	expected := tested.Commission * actual.Units / tested.Units
	if difference(tested.Commission, actual.Commission) == 0 { // a fee for each order
		expected = tested.Commission
	}
	c.parts[Costs] += expected - actual.Commission
	c.parts.add(changeCauses, tested.Commission-expected)
}

// noteRealised takes in the profit that the broker booked for a step, where expected is that at the backtest's rate.
func (s *symbol) noteRealised(at *step, expected float64) {
	if at.actual.Units == 0 || at.Kind == Entry {
		return
	}
	const mostFillsOfAnOrder = 5
	s.realised += at.actual.Realised
	s.tolerance += mostFillsOfAnOrder * cent
	switch {
	case s.PaidInFull:
		s.tolerance += rateTolerance * math.Abs(at.actual.Units) * s.worth
	case s.IsForeign:
		s.tolerance += rateTolerance * math.Abs(expected)
	}
}

// changeGap works out the causes of the gap that a step will leave, and returns those of the change.
func (c *comparison) changeGap(s *symbol, at *step) Parts {
	gap, change := s.gap(), difference(at.actual.Units, at.tested.Units)
	if at.Kind == Entry && at.actual.Units != 0 && s.actual.units == 0 {
		s.enteredAt = at.Bar
		if s.tested.units == 0 && at.tested.Units != 0 {
			s.gapCauses, s.enteredApart = Parts{}, false
		}
	}
	s.enteredApart = s.enteredApart || at.Kind == Entry && at.actual.Units*at.tested.Units == 0
	if change == 0 {
		return only(Costs)
	}
	var closed float64
	if gap*change < 0 {
		closed = min(math.Abs(gap), math.Abs(change))
	}
	var opening, whole, left Parts
	opened := difference(math.Abs(change), closed)
	if opened > 0 {
		opening = c.causesOf(s, at, opened)
	}
	whole.add(s.gapCauses, closed)
	whole.add(opening, opened)
	left.add(s.gapCauses, difference(math.Abs(gap), closed))
	left.add(opening, opened)
	if left.size() > 0 {
		s.gapCauses = left.shares()
	}
	return whole.shares()
}

// causesOf says why a step widens the gap by some units.
func (c *comparison) causesOf(s *symbol, at *step, units float64) Parts {
	tested, actual := math.Abs(at.tested.Units), math.Abs(at.actual.Units)
	switch missed := c.run.Missed[at.Key]; {
	case tested > 0 && actual > 0:
		return c.sizeCauses(s, at, units, missed)
	case at.actual.Cause != Unexplained || at.tested.Cause != Unexplained:
		return only(cmp.Or(at.actual.Cause, at.tested.Cause))
	case actual == 0 && missed != Unexplained:
		return only(missed)
	case tested == 0 && at.order != nil && len(at.order.Broken) > 0:
		return only(Refusals) // by the limits in the backtest, and not by those of the account
	case at.Kind == Stop || at.Kind == Target:
		return s.levelCauses(at)
	case tested == 0 && at.order != nil && at.order.Skip == 0:
		return only(Slippage) // only the broker's prices reached the entry's
	}
	return c.indirectCauses(s, at)
}

// priceCauses say why the two fills of a step have other prices.
func (s *symbol) priceCauses(at *step) Parts {
	switch {
	case at.actual.Cause != Unexplained:
		return only(at.actual.Cause)
	case at.Kind == Stop || at.Kind == Target:
		return s.levelCauses(at)
	}
	return only(Slippage)
}

// levelCauses say why a stop or a target did not fill alike.
func (s *symbol) levelCauses(at *step) Parts {
	switch {
	case slices.ContainsFunc(s.unattended, func(bar int) bool { return s.enteredAt < bar && bar <= at.Bar }):
		return only(Downtime)
	case s.enteredApart: // so their levels differ
		return s.gapCauses
	}
	return only(Slippage)
}

// indirectCauses say why only one of the two traded, where neither has a record of a reason.
func (c *comparison) indirectCauses(s *symbol, at *step) Parts {
	wasSkipped := c.run.Skipped[at.Key] || at.order != nil && at.order.Skip != 0
	gaps := c.gaps()
	switch {
	case s.gap() != 0 && s != c.hedge:
		return s.gapCauses
	case gaps.size() > 0 && (at.Kind == Entry || s == c.hedge): // another symbol has its slot or its money
		return gaps.shares()
	case wasSkipped:
		return c.equityCauses(at).shares()
	case s.gapCauses.size() > 0: // rules may read when a position began, and a manual close awaits a fresh signal
		return s.gapCauses
	case s.actual.units != 0 && difference(s.actual.price, s.tested.price) != 0: // rules may read the entry price
		return only(Slippage)
	case s == c.hedge:
		return c.parts.shares()
	}
	return only(Unexplained)
}

// gaps are the values of the gaps in all the symbols, by cause.
func (c *comparison) gaps() (values Parts) {
	for i := range c.symbols {
		s := &c.symbols[i]
		values.add(s.gapCauses, math.Abs(s.gap())*s.worth)
	}
	return values
}

// equityCauses are the amounts by which the two differ in what they size an order from: the equity and the price.
func (c *comparison) equityCauses(at *step) (amounts Parts) {
	amounts.add(c.parts.shares(), c.parts.size())
	if at.tested.Units == 0 || at.actual.Units == 0 {
		return amounts
	}
	// A size is inversely proportional to the price, or to the distance to the stop.
	base := math.Abs(at.tested.Price)
	if at.order != nil && at.order.Risk > 0 {
		base = min(base, at.order.Risk)
	}
	moved := math.Abs(at.actual.Price - at.tested.Price)
	amounts[cmp.Or(at.actual.Cause, Slippage)] += c.capital * moved / base
	return amounts
}

// sizeCauses say why both traded, but in other sizes.
func (c *comparison) sizeCauses(s *symbol, at *step, units float64, missed Cause) Parts {
	var found Parts
	tested, actual := math.Abs(at.tested.Units), math.Abs(at.actual.Units)
	if actual < tested {
		unfilled := min(units, difference(at.actual.Ordered, actual))
		found[cmp.Or(missed, Refusals)] = unfilled
		units = difference(units, unfilled)
	}
	if (at.Kind == Stop || at.Kind == Target) && s.gap() != 0 { // each closes a share of what it holds
		found.add(s.gapCauses, units)
		return found.shares()
	}
	// A difference in equity or price explains about the same share of a size, and one step of rounding. A gap in
	// another symbol explains as much as it ties up.
	const margin = 3
	amounts, gaps := c.equityCauses(at), c.gaps()
	held := max(tested, math.Abs(s.tested.units))
	var explained float64
	if amounts.size() > 0 {
		explained = min(units,
			s.Terms.Step*backtest.SharesAfter(s.Actions, at.time)+margin*held*amounts.size()/c.capital)
		found.add(amounts.shares(), explained)
	}
	if gaps.size() > 0 {
		byGaps := min(units-explained, margin*gaps.size()/s.worth)
		found.add(gaps.shares(), byGaps)
		explained += byGaps
	}
	found[Unexplained] += difference(units, explained)
	return found.shares()
}
