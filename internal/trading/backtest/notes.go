package backtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

// notes says what a reader needs to know before trusting the figures.
func (j *job) notes(s *simulation, report *api.BacktestReport, run outcome) (notes []string) {
	c := s.combination
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	if sweep := report.Sweep; sweep != nil {
		note(sweep.HeldOutBars > 0,
			"summary and trades are the leader's over all the bars, including those that it was chosen on. "+
				"Judge it by ranking[0].heldOut.")
		note(sweep.HeldOutBars == 0,
			"No bars were held out, so every figure is flattered by having been chosen on these same bars.")
		note(j.invalid > 0, "Combinations left out as invalid: %d. The first: %v.", j.invalid, j.firstInvalid)
		notes = append(notes, fewTradesNotes(report)...)
		note(len(j.inertAxes) > 0, "Varying these settings changed no result: %s.", strings.Join(j.inertAxes, ", "))
	}
	notes = append(notes, j.ruleNotes(s)...)
	needs := c.needs(j.Timeframe)
	minBars, warmUp := needs.MinBars, needs.WarmUp
	note(j.First < minBars-1, "The first %d bars tested are too early for every part of the rules to have a value.",
		minBars-1-j.First)
	note(j.First < warmUp && warmUp >= minBars,
		"Indicators had not settled in the first %d bars tested: there they depend on where the data begins.",
		min(warmUp-j.First, run.Bars))

	t, terms := run.tally, &j.Instrument
	note(t.unaffordable > 0, "Entries skipped because the equity could not pay for them: %d. %s", t.unaffordable,
		j.sizingAdvice(c))
	note(t.unsized > 0, "Entries skipped because the size came to less than the smallest order (%s): %d. "+
		"Raise cash or size, or set instruments.%s.step in the --config file.",
		decimal.Max(terms.MinQuantity, terms.Step), t.unsized, j.spec.Data.Symbol)
	note(t.beyondStop > 0, "Entries skipped because the bar opened at or beyond the stop: %d.", t.beyondStop)
	note(t.unpriced > 0, "Entries skipped because a share of equity gives no size at a price of 0 or less: %d. "+
		"Give size as units or riskPct.", t.unpriced)
	note(terms.AssetClass == api.Forex && terms.Currency != "" && terms.Currency != "USD",
		"Cash and every amount are in %s, the currency of the prices.", terms.Currency)
	note(t.unprotected > 0, "Entries skipped because the ATR gave no distance for the stop or target: %d.",
		t.unprotected)
	note(t.ruined, "The equity was used up, and the position closed.")
	units := decimal.NewFromFloat(c.Size.Units)
	note(units.IsPositive() && terms.Step.IsPositive() &&
		(units.LessThan(terms.MinQuantity) || !units.Mod(terms.Step).IsZero()),
		"An order for %s units would be refused: %s trades in steps of %s, from %s.", units, j.spec.Data.Symbol,
		terms.Step, terms.MinQuantity)
	return notes
}

// fewTrades is the count of closed trades below which a leader's figures are mostly luck.
const fewTrades = 10

// fewTradesNotes warns of a sweep's leaders that traded too little.
func fewTradesNotes(report *api.BacktestReport) []string {
	leadersBelow := func(trades int) int {
		enough := func(r api.Ranked) bool { return r.InSample.Trades >= trades }
		return len(slices.DeleteFunc(slices.Clone(report.Ranking), enough))
	}
	minTrades, leaders := report.Sweep.MinTrades, len(report.Ranking)
	if short := leadersBelow(minTrades); short > 0 {
		return []string{fmt.Sprintf("%d of the %d leaders closed fewer trades than minTrades, %d, "+
			"and are listed only because no more combinations reached it.", short, leaders, minTrades)}
	}
	if short := leadersBelow(fewTrades); short > 0 {
		return []string{fmt.Sprintf("%d of the %d leaders closed fewer than %d trades on the bars ranked, too few to "+
			"tell skill from luck. Give minTrades, such as 30, to rank those last.", short, leaders, fewTrades)}
	}
	return nil
}

// ruleNotes names the rules and indicators that played no part in the result.
func (j *job) ruleNotes(s *simulation) (notes []string) {
	for i, rule := range s.sideRules {
		if s.neverTrue[i] {
			note := ruleFields[i] + " never held on the bars tested. " + rule.Hint()
			notes = append(notes, strings.TrimSpace(note))
		}
	}
	var unread []string
	for i, output := range s.outputs {
		if !j.reads(i) {
			unread = append(unread, output.Spec.Name)
		}
	}
	if len(unread) > 0 {
		names := api.Excerpt(strings.Join(unread, ", "))
		notes = append(notes, fmt.Sprintf("No rule reads these indicators, so they had no effect: %s.", names))
	}
	return notes
}

// sizingAdvice suggests more cash only for a fixed size: any other grows with the equity.
func (j *job) sizingAdvice(c *combination) string {
	if c.Size.Units > 0 {
		return "Lower size or raise cash."
	}
	return fmt.Sprintf("Lower size, or raise the leverage of %s, now %s, under instruments in the --config file.",
		j.spec.Data.Symbol, decimal.Max(j.Instrument.Leverage, decimal.NewFromInt(1)))
}
