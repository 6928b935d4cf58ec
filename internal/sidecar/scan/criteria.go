package scan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

// defaultRank is the size of the last bar's move, in percent.
const defaultRank = "abs(close / close[1] - 1) * 100"

// criteria are the rules that a scan evaluates for each symbol.
type criteria struct {
	timeframe api.Timeframe
	end       api.Moment
	adjust    api.Adjust
	// rules are the condition, the rank, and then one for each series of the indicators.
	rules   []*rules.Rule
	hasRule bool
	settler compute.Settler

	minBars, warmUpBars, bytesPerBar int
}

// symbolResult is the outcome for one symbol.
type symbolResult struct {
	symbol        string
	match         *api.ScanMatch // nil if it did not match
	skipped       string         // why it could not be judged
	needsMoreBars bool           // more bars may complete an output's warm-up
	lastBar       time.Time      // the start of the bar that was judged
	warnings      []string       // about its bars
	// needsEarlierBars is set if a cross ends a tie that began before the bars that were fetched.
	needsEarlierBars bool
}

func newCriteria(request *api.ScanRequest) (c *criteria, err error) {
	// changePct needs two bars.
	c = &criteria{
		timeframe: request.Timeframe, end: request.End, adjust: request.Adjust, hasRule: request.Rule != "",
		warmUpBars: 2,
	}
	scope, err := rules.NewScope(rules.Declarations{Indicators: request.Indicators, Timeframe: request.Timeframe})
	if err != nil {
		return nil, err
	}
	condition, err := scope.Condition("rule", cmp.Or(request.Rule, "true"))
	if err != nil {
		return nil, err
	}
	rank, err := scope.Number("rankBy", cmp.Or(request.RankBy, defaultRank))
	if err != nil {
		return nil, err
	}
	c.rules, c.minBars = []*rules.Rule{condition, rank}, max(condition.MinBars(), rank.MinBars())
	for _, output := range scope.Outputs {
		c.settler.Add(output.Spec.Name, output.Indicator)
		c.rules = append(c.rules, output.Rules()...)
	}
	needs := rules.NeedsOf(c.timeframe, c.rules...)
	c.warmUpBars, c.bytesPerBar = max(c.warmUpBars, needs.WarmUp+1), needs.BytesPerBar
	return c, nil
}

func (c *criteria) evaluate(ctx context.Context, symbol string, from *api.SymbolBars) (symbolResult, error) {
	v, bars := symbolResult{symbol: symbol}, from.Bars
	if from.Problem != "" || bars.Len() == 0 {
		v.skipped = cmp.Or(from.Problem, fmt.Sprintf("it has no closed %s bars", c.timeframe))
		return v, nil
	}
	v.warnings = from.WarningsFor(c.adjust)
	line, err := calendar.Attach(&bars, from.Hours, c.timeframe)
	if err != nil {
		return v, err
	}
	evaluator := rules.NewEvaluator()
	evaluator.Reset(rules.NewMarket(symbol, bars, c.timeframe, line.Calendar))
	readings := make([]rules.Reading, len(c.rules))
	for i, rule := range c.rules {
		readings[i] = evaluator.Last(rule)
	}
	unsettled, curable, err := c.settler.Unsettled(ctx, bars, c.timeframe.Nominal(), from.More)
	condition, rank := readings[0], readings[1]
	v.needsMoreBars, v.needsEarlierBars = curable, condition.NeedsEarlierBars && from.More
	v.lastBar = time.Unix(bars.Time[bars.Len()-1], 0).UTC()
	if !c.timeframe.Intraday() { // markets in different zones are compared by trading date
		v.lastBar = time.Unix(line.Date(bars.Len()-1).Unix(), 0).UTC()
	}
	switch {
	case v.needsEarlierBars:
		v.skipped = fmt.Sprintf("a cross in the rule follows a tie that began before the %d bars fetched", bars.Len())
	case condition.Unknown != "":
		v.skipped = "the rule has no value: " + condition.Unknown
	case !condition.Holds && bars.Len() < c.rules[0].MinBars():
		// The rule is false whatever its missing part, but the caller should learn that the history is too short.
		const tooShort = "it does not match, and part of the rule has no value: it needs %d bars and has %d"
		v.skipped = fmt.Sprintf(tooShort, c.rules[0].MinBars(), bars.Len())
	case rank.Unknown != "" && !c.hasRule:
		v.skipped = "it cannot be ranked: " + rank.Unknown
	case condition.Holds:
		last := bars.At(bars.Len() - 1)
		v.match = &api.ScanMatch{
			Symbol: from.Symbol, Score: finite(rank.Number), Close: last.Close, Values: map[string]float64{},
			Unsettled: unsettled, Time: time.Unix(last.Time, 0).UTC(), Source: from.Source,
		}
		if bars.Len() > 1 {
			v.match.ChangePct = finite((last.Close/bars.Close[bars.Len()-2] - 1) * 100)
		}
		for _, reading := range readings {
			maps.Copy(v.match.Values, reading.Values)
		}
	}
	return v, err
}

func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}
