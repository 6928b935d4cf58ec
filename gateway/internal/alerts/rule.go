package alerts

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/internal/trading/rules"
)

const (
	// rescaledBy is the least change in a judged close, as a fraction, that may be an unreported split.
	rescaledBy = 0.04
	// quotedRuleBytes is how much of a rule an event quotes, which leaves room for the note.
	quotedRuleBytes = 60
)

// ruleCheck moves one state of a rule alert through closed bars.
type ruleCheck struct {
	*definition
	rule     *compiledRule
	snapshot *barclose.Snapshot
	// evaluator is on the snapshot's bars from first to end-1.
	evaluator  *rules.Evaluator
	first, end int
	now        time.Time
}

// run judges the bars that a state has not seen. It returns the events, and why the rule has no value, if so.
func (c *ruleCheck) run(s *state) (events []api.Event, problem string) {
	bars, signals := &c.snapshot.Bars, c.evaluator.Signals(c.rule.Rule)
	from := c.snapshot.CountThrough(s.Bar)
	s.noteSource(c.snapshot.Source, c.snapshot.Symbol)
	switch {
	case s.CheckedAt == 0:
		from = c.end - 1
		s.Holds = true // so that the first check cannot fire
	case from <= c.first || from > c.end || bars.Time[from-1] != s.Bar: // the last bar that it judged is not there
	case math.Abs(bars.Close[from-1]/s.Price-1) > rescaledBy:
		// The source has changed the bar. That alone must not turn a rule such as close < 100 true.
		s.Holds = signals.At(from - 1 - c.first)
	}
	for bar := from; bar < c.end && !s.Done; bar++ {
		holds := signals.At(bar - c.first)
		if holds && !s.Holds {
			events = append(events, c.fire(s, c.firingAt(s, bar), c.now)...)
		}
		s.CheckedAt, s.Holds, s.Bar, s.Price = c.now.Unix(), holds, bars.Time[bar], bars.Close[bar]
	}
	if !s.Holds {
		if unknown := c.evaluator.Last(c.rule.Rule).Unknown; unknown != "" {
			problem = "the rule has no value: " + unknown
		}
	}
	return events, problem
}

func (c *ruleCheck) firingAt(s *state, bar int) firing {
	closes, price := c.snapshot.Close(bar), c.snapshot.Bars.Close[bar]
	knownAt := time.Unix(closes, 0)
	if c.snapshot.Modified.After(knownAt) {
		knownAt = c.snapshot.Modified
	}
	rule := shorten(strings.Join(strings.Fields(c.Rule), " "), quotedRuleBytes)
	what := fmt.Sprintf("closed at %s on %s, and %s became true.", decimalOf(price), c.describeBar(bar), rule)
	return firing{price, c.snapshot.Bars.Time[bar], knownAt, what + s.splitNote()}
}

func (c *ruleCheck) describeBar(bar int) string {
	if c.Timeframe.Intraday() {
		return fmt.Sprintf("the %s bar of %s", c.Timeframe, timeText(c.snapshot.Bars.Time[bar]))
	}
	return fmt.Sprintf("the %s bar of %s", c.Timeframe, c.snapshot.Date(bar))
}

// marketOf returns the market of a series' bars from first to end-1.
func marketOf(series *api.SymbolBars, timeframe api.Timeframe, first, end int) (*rules.Market, error) {
	if end <= first {
		return nil, api.Errorf(api.BadData, "it has no closed %s bars", timeframe)
	}
	market, err := rules.MarketOf(series, timeframe)
	if err != nil {
		return nil, err
	}
	return market.Slice(first, end), nil
}
