package backtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// notes are what a reader needs to know before trusting the figures.
type notes []string

func (n *notes) add(applies bool, format string, args ...any) {
	if applies {
		*n = append(*n, fmt.Sprintf(format, args...))
	}
}

func (s *simulation) notes(report *api.BacktestReport, run *outcome) []string {
	return slices.Concat(s.evidenceNotes(report), s.ruleNotes(), s.dataNotes(run), s.skipNotes(run),
		s.accountNotes(run))
}

// ruleNotes names the rules, indicators and params that played no part in the result.
func (s *simulation) ruleNotes() (n notes) {
	for _, rule := range s.strategy.Rules {
		held := false
		for i, signals := range s.signals {
			held = held || signals != nil && signals.EverHolds(rule, s.tracks[i].first)
		}
		n.add(!held, "%s", strings.TrimSpace(rule.Field+" never held on the bars tested. "+rule.Hint()))
	}
	var indicators []string
	for _, output := range s.strategy.Indicators {
		indicators = append(indicators, output.Name)
	}
	indicators = slices.DeleteFunc(indicators, s.strategy.Reads)
	params := slices.DeleteFunc(s.strategy.Params.Names(), s.strategy.Reads)
	n.add(len(indicators) > 0, "No rule reads these indicators, so they had no effect: %s.", excerpt(indicators))
	n.add(len(params) > 0, "No rule reads these params, so they had no effect: %s.", excerpt(params))
	return n
}

func excerpt(names []string) string { return api.Excerpt(strings.Join(names, ", ")) }

// symbolsWhere names the markets of which something is true.
func (j *job) symbolsWhere(holds func(*track) bool) (symbols []string) {
	for _, t := range j.tracks {
		if holds(t) {
			symbols = append(symbols, t.Symbol)
		}
	}
	return symbols
}

// firstReportedRow is the first row that the summary covers.
func (j *job) firstReportedRow() int {
	if j.windows == nil {
		return 0
	}
	return j.windows[0].testFrom
}

// dataNotes says where the bars fell short.
func (s *simulation) dataNotes(run *outcome) (n notes) {
	needs, earlier := s.strategy.Needs(), 0
	for _, t := range s.tracks {
		earlier = max(earlier, t.barsBefore(s.firstReportedRow()))
	}
	n.add(earlier < needs.MinBars-1,
		"The first %d bars tested are too early for every part of the rules to have a value.", needs.MinBars-1-earlier)
	n.add(earlier < needs.WarmUp && needs.WarmUp >= needs.MinBars,
		"Indicators had not settled in the first %d bars tested: there they depend on where the data begins.",
		min(needs.WarmUp-earlier, run.Bars))

	empty := s.symbolsWhere((*track).isEmpty)
	late := s.symbolsWhere(func(t *track) bool {
		return !t.isEmpty() && t.First == 0 && t.Bars.Time[0]-s.times[0] > api.Week+t.Timeframe.Nominal()
	})
	early := s.symbolsWhere(func(t *track) bool { return t.endsEarly })
	n.add(len(empty) > 0, "Symbols with no bars in the range tested: %d (%s).", len(empty), excerpt(empty))
	n.add(len(late) > 0, "Symbols whose bars begin after the test does: %d (%s).", len(late), excerpt(late))
	n.add(len(early) > 0, "Symbols whose bars end before the test does: %d (%s). A position still open then is closed "+
		"at the last price, which flatters a company that failed.", len(early), excerpt(early))
	if b := s.Benchmark; b != nil {
		margin := api.Week + b.Timeframe.Nominal()
		n.add(b.Bars.Time[0]-s.times[0] > margin || s.times[s.rows()-1]-b.Bars.Time[b.Bars.Len()-1] > margin,
			"The benchmark, %s, has bars for only a part of the test, and counts as cash for the rest.", b.Symbol)
	}
	return n
}

// skipNotes says why entries were not made.
func (s *simulation) skipNotes(run *outcome) (n notes) {
	skipped := &run.skipped
	n.add(skipped[strategy.Unaffordable] > 0, "Entries skipped because the equity could not pay for them: %d. %s",
		skipped[strategy.Unaffordable], s.sizingAdvice())
	smallest := ""
	if terms := s.terms[0]; len(s.terms) == 1 {
		smallest = fmt.Sprintf(" (%s)", decimal.NewFromFloat(max(terms.MinQuantity, terms.Step)))
	}
	n.add(skipped[strategy.TooSmall] > 0, "Entries skipped because the size came to less than the smallest order%s: "+
		"%d. Raise cash or size, or set instrument.step.", smallest, skipped[strategy.TooSmall])
	n.add(skipped[strategy.BeyondStop] > 0, "Entries skipped because the bar opened at or beyond the stop: %d.",
		skipped[strategy.BeyondStop])
	n.add(skipped[strategy.NotPositive] > 0, "Entries skipped because a share of equity gives no size at a price of "+
		"0 or less: %d. Give size as units or riskPct.", skipped[strategy.NotPositive])
	n.add(skipped[strategy.NoLevel] > 0, "Entries skipped because the ATR gave no distance for the stop or target, "+
		"or the rule for a price had no value: %d.", skipped[strategy.NoLevel])
	n.add(run.unhedged > 0, "Entries skipped because the hedge had no bar then: %d.", run.unhedged)
	for _, reason := range slices.Sorted(maps.Keys(run.refused)) {
		n.add(true, "Entries that the account would refuse because of %s: %d.", reason, run.refused[reason])
	}
	n.add(len(run.beyondDefaults) > 0, "An account with the default limits would refuse some of these entries (%s). "+
		"To see what an account would do, give accountKey.", strings.Join(run.beyondDefaults, ", "))
	return n
}

// sizingAdvice suggests more cash only for a fixed size: any other grows with the equity.
func (s *simulation) sizingAdvice() string {
	switch {
	case s.strategy.Rebalance != nil:
		return "Lower the weights, or raise instrument.leverage."
	case s.strategy.Size.Units > 0:
		return "Lower size or raise cash."
	case len(s.tracks) > 1:
		return "The symbols share the cash, so lower size, or set positions.max."
	}
	return fmt.Sprintf("Lower size, or raise the leverage of %s, now %v, with instrument.leverage.",
		s.tracks[0].Symbol, s.terms[0].Leverage)
}

// accountNotes are about the money.
func (s *simulation) accountNotes(run *outcome) (n notes) {
	first, terms := s.tracks[0], s.terms[0]
	n.add(len(s.rates) == 0 && first.Instrument.AssetClass == api.Forex && s.currency != "" && s.currency != "USD",
		"Cash and every amount are in %s, the currency of the prices.", s.currency)
	n.add(len(s.rates) > 0,
		"Cash and every amount are in %s. Prices are in each symbol's own currency, and those in %s "+
			"were converted at the rate of the time.", s.currency, excerpt(slices.Sorted(maps.Keys(s.rates))))
	unknown := s.symbolsWhere(func(t *track) bool { return !t.isEmpty() && t.Instrument.Currency == "" })
	n.add(len(unknown) > 0 && s.currency != "", "Symbols whose currency is not known, and is assumed to be %s: %d "+
		"(%s).",
		s.currency, len(unknown), excerpt(unknown))
	n.add(run.ruined, "The equity was used up, and the position closed.")
	units, step := decimal.NewFromFloat(s.strategy.Size.Units), decimal.NewFromFloat(terms.Step)
	n.add(units.IsPositive() && step.IsPositive() &&
		(s.strategy.Size.Units < terms.MinQuantity || !units.Mod(step).IsZero()),
		"An order for %s units would be refused: %s trades in steps of %s, from %s.", units, first.Symbol, step,
		decimal.NewFromFloat(terms.MinQuantity))
	if s.strategy.Rebalance == nil || s.windows != nil {
		return n
	}
	if len(s.rebalanceRows) == 0 {
		n.add(true, "No new period of %s begins in the bars tested, so nothing was traded.", s.strategy.Rebalance.Every)
	} else if s.rebalanceRows[0] > s.rows()/20 {
		n.add(true, "The allocation was all in cash until its first new period, on %s.",
			timeOf(s.date(s.rebalanceRows[0]).Unix()).Format(time.DateOnly))
	}
	return n
}
