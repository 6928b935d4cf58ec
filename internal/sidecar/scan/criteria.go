package scan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/rules"
)

// defaultRank is the size of the last bar's move, in percent.
const defaultRank = "abs(close / close[1] - 1) * 100"

// criteria are the rules that a scan evaluates for each symbol.
type criteria struct {
	// bars says which bars are judged. It lacks only the symbols and the limit.
	bars api.ManyClosedBarsRequest

	condition, rank *rules.Rule
	hasRule         bool
	// shown has a rule for each series of the declared indicators.
	shown []*rules.Rule
	// outputs are the declared indicators, and those that the rules call.
	outputs []*rules.Output
	needs   rules.Needs
}

// symbolResult is the outcome for one symbol.
type symbolResult struct {
	symbol        string
	match         *api.ScanMatch // nil if it did not match
	skipped       string         // why it could not be judged
	needsMoreBars bool           // more bars may complete an output's warm-up
	lastBar       time.Time      // the start of the bar that was judged
	warnings      []string       // about its bars
	forming       bool           // that bar has not closed
	// needsEarlierBars is set if a value depends on something that happened before the bars that were fetched.
	needsEarlierBars bool
}

func newCriteria(request *api.ScanRequest) (*criteria, error) {
	c := &criteria{hasRule: request.Rule != "", bars: api.ManyClosedBarsRequest{
		Timeframe: request.Timeframe, End: request.End, Adjust: request.Adjust, IncludeForming: request.IncludeForming,
	}}
	params := map[string]float64{}
	for _, param := range request.Params {
		params[param.Name] = param.Value
	}
	scope, err := rules.NewScope(rules.Declarations{
		Indicators: request.Indicators, Params: params, Timeframe: request.Timeframe, Snapshots: true,
	})
	if err != nil {
		return nil, err
	}
	c.condition, err = scope.Condition("rule", cmp.Or(request.Rule, "true"))
	if err != nil {
		return nil, err
	}
	if request.RankBy == "" { // its close is the bar's own, even if the caller has hidden that name
		c.rank, err = new(rules.Scope).Number("rankBy", defaultRank)
	} else {
		c.rank, err = scope.Number("rankBy", request.RankBy)
	}
	if err != nil {
		return nil, err
	}
	for _, output := range scope.Outputs {
		c.shown = append(c.shown, output.Rules()...)
	}
	c.outputs = slices.Concat(scope.Outputs, c.condition.Inline(), c.rank.Inline())
	c.needs = rules.NeedsOf(request.Timeframe, append([]*rules.Rule{c.condition, c.rank}, c.shown...)...)
	return c, nil
}

// judge evaluates the rules at the last of a market's bars, and fills in the result.
func (c *criteria) judge(ctx context.Context, v *symbolResult, e *rules.Evaluator, market *rules.Market) error {
	e.Reset(market)
	bars := &market.Bars
	last := bars.Len() - 1
	v.lastBar = time.Unix(bars.Time[last], 0).UTC()
	if !market.Timeframe.Intraday() { // markets in different zones are compared by trading date
		line := market.Calendar.Timeline(bars.Time, market.Timeframe)
		v.lastBar = time.Unix(line.Date(last).Unix(), 0).UTC()
	}
	condition, rank := e.Last(c.condition), e.Last(c.rank)
	unsettled, err := c.findUnsettled(ctx, v, e, last)
	if err != nil {
		return err
	}
	if rank.NeedsEarlierBars && market.More {
		unsettled = append(unsettled, "rankBy")
	}
	v.needsEarlierBars = market.More && (condition.NeedsEarlierBars || rank.NeedsEarlierBars)
	v.skipped = c.reasonToSkip(market, condition, rank)
	if v.skipped != "" || !condition.Holds {
		return nil
	}
	v.match = &api.ScanMatch{
		Symbol: market.ListedAs, Score: finite(rank.Number), Close: bars.Close[last], Values: rank.Values,
		Unsettled: unsettled, Time: time.Unix(bars.Time[last], 0).UTC(), Forming: v.forming, Source: market.Source,
	}
	if last > 0 {
		v.match.ChangePct = finite((bars.Close[last]/bars.Close[last-1] - 1) * 100)
	}
	maps.Copy(v.match.Values, condition.Values)
	for _, rule := range c.shown {
		reading := e.Last(rule)
		maps.Copy(v.match.Values, reading.Values)
		v.needsEarlierBars = v.needsEarlierBars || market.More && reading.NeedsEarlierBars
	}
	return nil
}

// findUnsettled names the outputs whose last value depends on where the bars began.
func (c *criteria) findUnsettled(
	ctx context.Context, v *symbolResult, e *rules.Evaluator, last int,
) (names []string, err error) {
	for _, output := range c.outputs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		unsettled, curable := e.Unsettled(output, last)
		if unsettled && !slices.Contains(names, output.Spec.Name) {
			names = append(names, output.Spec.Name)
		}
		v.needsMoreBars = v.needsMoreBars || curable
	}
	return names, nil
}

func (c *criteria) reasonToSkip(market *rules.Market, condition, rank rules.Reading) string {
	switch bars := market.Bars.Len(); {
	case condition.NeedsEarlierBars && market.More:
		return fmt.Sprintf("a cross in the rule follows a tie that began before the %d bars fetched, "+
			"or the condition of barsSince or valueWhen has not held in them", bars)
	case condition.Unknown != "":
		return "the rule has no value: " + condition.Unknown
	case !condition.Holds && bars < c.condition.MinBars():
		// The rule is false whatever its missing part, but the caller should learn that the history is too short.
		const tooShort = "it does not match, and part of the rule has no value: it needs %d bars and has %d"
		return fmt.Sprintf(tooShort, c.condition.MinBars(), bars)
	case rank.Unknown != "" && !c.hasRule:
		return "it cannot be ranked: " + rank.Unknown
	}
	return ""
}

func finite(value float64) *float64 {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}
