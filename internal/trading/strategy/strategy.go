// Package strategy is the pure step of a strategy: from the signals at a close and the positions held, to what should
// be traded at the next open. The backtester applies it to a simulator, and a live run to the desk. It keeps no state
// and does no I/O. A Position and an Intent can be stored as JSON.
//
// Compile the spec, and Evaluate it on each symbol's bars. Then, for each bar:
//
//   - At the close, call Close.Advance for each position, which moves its stop. Step then gives the intents, in the
//     order in which to act on them. An allocation calls Allocate instead, if the next bar starts a new Period.
//   - At the open, make the exits. Order turns each entry or add into an order, given the price and the funds that are
//     then free. For an allocation, Retarget gives each holding's change; make the sales, and then Purchase.
//   - When an entry fills, Open gives its Position, whose Exits say where it ends. Position.Add takes in an add.
package strategy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/rules"
)

const defaultATRLength = 14

// Strategy is a compiled spec. It does not change, and is safe for concurrent use.
type Strategy struct {
	// Strategy is the spec, with its defaults filled in.
	api.Strategy
	Timeframe api.Timeframe
	// Outputs are the declared indicators.
	Outputs []*rules.Output
	// Rules are all that it evaluates.
	Rules []Rule

	// Each rule is nil where the spec has none.
	long, short                             sideRules
	priority, stopLevel, stopATR, targetATR *rules.Rule
	filter, rank, weight                    *rules.Rule

	targets       []api.Target // with a target in R as the only one
	readsPosition bool
}

// Rule is a rule with the name of its field, such as long.entry.
type Rule struct {
	*rules.Rule
	Field string
}

type sideRules struct {
	entry, exit, add, price *rules.Rule
	maxEntries              int
	orderType               OrderType
}

// Compile parses a strategy that api.Validate has accepted, for bars of a timeframe.
func Compile(spec api.Strategy, timeframe api.Timeframe) (*Strategy, error) {
	params := make(map[string]float64, len(spec.Params))
	for _, param := range spec.Params {
		params[param.Name] = param.Value
	}
	scope, err := rules.NewScope(rules.Declarations{
		Indicators: spec.Indicators, Params: params, Timeframe: timeframe, Position: spec.Rebalance == nil,
	})
	if err != nil {
		return nil, err
	}
	s := &Strategy{Strategy: spec, Timeframe: timeframe, Outputs: scope.Outputs, targets: spec.Targets}
	s.Indicators = make(api.OutputSpecs, len(s.Outputs))
	for i, output := range s.Outputs {
		s.Indicators[i] = output.Spec
	}
	c := compiler{Strategy: s, scope: scope}
	if s.Rebalance != nil {
		c.allocation()
	} else {
		c.signals()
	}
	return s, c.err
}

// compiler keeps the first error.
type compiler struct {
	*Strategy
	scope *rules.Scope
	err   error
}

func (c *compiler) parse(as func(field, text string) (*rules.Rule, error), field, text string) (rule *rules.Rule) {
	if text == "" || c.err != nil {
		return nil
	}
	rule, c.err = as(field, text)
	if c.err == nil {
		c.Rules = append(c.Rules, Rule{rule, field})
		c.readsPosition = c.readsPosition || rule.ReadsPosition()
	}
	return rule
}

func (c *compiler) signals() {
	c.long, c.short = c.side("long", c.Long), c.side("short", c.Short)
	c.priority = c.parse(c.scope.Number, "positions.priority", c.Positions.Priority)
	if c.Stop != nil {
		c.Stop = new(*c.Stop)
		c.stopLevel = c.parse(c.scope.Number, "stop.level", c.Stop.Level)
		c.stopATR = c.atr("stop.atrLength", &c.Stop.Distance)
	}
	if c.Target != nil {
		c.Target = new(*c.Target)
		c.targetATR = c.atr("target.atrLength", &c.Target.Distance)
		if c.Target.R > 0 {
			c.targets = []api.Target{{R: c.Target.R}}
		}
	}
}

func (c *compiler) side(name string, written *api.SideRules) sideRules {
	if written == nil {
		return sideRules{}
	}
	side := sideRules{
		entry:      c.parse(c.scope.Condition, name+".entry", written.Entry),
		exit:       c.parse(c.scope.Condition, name+".exit", written.Exit),
		add:        c.parse(c.scope.Condition, name+".add", written.Add),
		maxEntries: written.MaxEntries,
	}
	switch {
	case written.LimitAt != "":
		side.orderType, side.price = LimitOrder, c.parse(c.scope.Number, name+".limitAt", written.LimitAt)
	case written.StopAt != "":
		side.orderType, side.price = StopOrder, c.parse(c.scope.Number, name+".stopAt", written.StopAt)
	}
	return side
}

// atr parses the ATR that a distance is a multiple of, in a scope where no name of the user's can hide it.
func (c *compiler) atr(field string, distance *api.Distance) *rules.Rule {
	if distance.ATR == 0 || c.err != nil {
		return nil
	}
	distance.ATRLength = cmp.Or(distance.ATRLength, defaultATRLength)
	builtIn, err := rules.NewScope(rules.Declarations{Timeframe: c.Timeframe})
	if err != nil {
		c.err = err
		return nil
	}
	return c.parse(builtIn.Number, field, fmt.Sprintf("atr(%d)", distance.ATRLength))
}

func (c *compiler) allocation() {
	if every := c.Rebalance.Every; every.Nominal() < c.Timeframe.Nominal() {
		c.err = api.Errorf(api.InvalidArgument, "rebalance.every, %s, is shorter than the bars, which are %s",
			every, c.Timeframe).At("rebalance.every")
	}
	c.filter = c.parse(c.scope.Condition, "rebalance.filter", c.Rebalance.Filter)
	c.rank = c.parse(c.scope.Number, "rebalance.rank", c.Rebalance.Rank)
	c.weight = c.parse(c.scope.Number, "rebalance.weight", c.Rebalance.Weight)
}

// Needs says which bars the rules need.
func (s *Strategy) Needs() rules.Needs {
	all := make([]*rules.Rule, len(s.Rules))
	for i, rule := range s.Rules {
		all[i] = rule.Rule
	}
	return rules.NeedsOf(s.Timeframe, all...)
}

// KeptBytesPerBar is about the most memory that one symbol's Signals take.
func (s *Strategy) KeptBytesPerBar() int {
	bytes := 1 // for the bit sets
	for _, rule := range s.Rules {
		switch {
		case rule.ReadsPosition():
			bytes += rules.NeedsOf(s.Timeframe, rule.Rule).BytesPerBar
		case s.Rebalance == nil && slices.Contains([]*rules.Rule{
			s.long.price, s.short.price, s.priority, s.stopLevel, s.stopATR, s.targetATR,
		}, rule.Rule):
			bytes += 8
		}
	}
	return bytes
}

// Reads reports whether any rule depends on the indicator or the param of that name.
func (s *Strategy) Reads(name string) bool {
	return slices.ContainsFunc(s.Rules, func(rule Rule) bool { return rule.Reads(name) })
}

// ReadsPosition reports whether any rule names barsHeld, tradesToday or the like.
func (s *Strategy) ReadsPosition() bool { return s.readsPosition }

// Advances reports whether Close.Advance can change what a position does. If not, a simulator may leave it out.
func (s *Strategy) Advances() bool {
	return s.readsPosition || s.Stop != nil && (s.Stop.Trailing || s.Stop.BreakEvenAtR > 0)
}

// Period identifies the rebalancing period of a bar that starts at a Unix time, on a trading date.
func (s *Strategy) Period(start int64, date calendar.Date) int64 {
	if s.Rebalance.Every.Intraday() {
		return s.Rebalance.Every.Start(start)
	}
	return s.Rebalance.Every.Start(date.Unix())
}
