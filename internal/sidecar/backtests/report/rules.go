package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tickside/tickside/api"
)

// Strategy is the rules that ran.
func (s *formatter) Strategy() (rows []figure) {
	add := func(label, text string) {
		if text != "" {
			rows = append(rows, figure{label, words(text)})
		}
	}
	rules := &s.Rules
	add("Params", named(rules.Params, ""))
	for _, output := range rules.Indicators {
		var parameters []string
		for _, arg := range output.Args {
			value := arg.Value.Text
			if arg.Value.IsNumber {
				value = shortest(arg.Value.Number)
			}
			parameters = append(parameters, arg.Name+" "+value)
		}
		add("Indicator", fmt.Sprintf("%s = %s(%s)", output.Name, output.Type, strings.Join(parameters, ", ")))
	}
	for i, side := range []*api.SideRules{rules.Long, rules.Short} {
		if name := []string{"Long", "Short"}[i]; side != nil {
			add(name+" entry", side.Entry)
			add(name+" limit at", side.LimitAt)
			add(name+" stop order at", side.StopAt)
			add(name+" add", side.Add+ifSet(", up to %s entries", float64(side.MaxEntries)))
			add(name+" exit", side.Exit)
		}
	}
	if rules.Rebalance != nil {
		describeAllocation(add, rules.Rebalance)
	} else {
		describePositions(add, rules)
	}
	costs := rules.Costs
	add("Costs", fmt.Sprintf("commission %s%%%s, spread %s, slippage %s%%", shortest(costs.CommissionPct),
		ifSet(" and %s an order", costs.CommissionPerOrder), shortest(costs.Spread), shortest(costs.SlippagePct)))
	return rows
}

func describeAllocation(add func(label, text string), r *api.Rebalance) {
	add("Rebalance", "every "+r.Every.String()+ifSet(", beyond a drift of %s%%", r.DriftPct))
	add("Weights", named(r.Weights, "%")+r.Weight)
	add("Filter", r.Filter)
	add("Rank", r.Rank+ifSet(", top %s", float64(r.Top)))
}

func describePositions(add func(label, text string), rules *api.Strategy) {
	if stop, label := rules.Stop, "Stop"; stop != nil {
		if stop.Trailing {
			label = "Trailing stop"
		}
		add(label, distance(&stop.Distance)+stop.Level+ifSet(", to break-even at %s R", stop.BreakEvenAtR))
	}
	if rules.Target != nil {
		add("Target", distance(&rules.Target.Distance)+ifSet("%s R", rules.Target.R))
	}
	for _, target := range rules.Targets {
		level, share := ifSet("%s R", target.R), cmp.Or(ifSet("%s%%", target.Percent), "the rest")
		if target.Price != nil {
			level = target.Price.String()
		}
		if target.Quantity != nil {
			share = target.Quantity.String() + " units"
		}
		add("Target", share+" at "+level)
	}
	add("Size", ifSet("%s units", rules.Size.Units)+ifSet("%s%% of equity", rules.Size.PercentEquity)+
		ifSet("%s%% of equity at risk", rules.Size.RiskPct))
	add("Positions", ifSet("at most %s", float64(rules.Positions.Max)))
	add("Priority", rules.Positions.Priority)
	if rules.Hedge != nil {
		add("Hedge", rules.Hedge.Symbol+ifSet(" × %s", rules.Hedge.Ratio))
	}
}

func named(numbers api.NamedNumbers, unit string) string {
	texts := make([]string, len(numbers))
	for i, number := range numbers {
		texts[i] = number.Name + " " + shortest(number.Value) + unit
	}
	return strings.Join(texts, ", ")
}

func distance(d *api.Distance) string {
	return ifSet("%s%%", d.Percent) + ifSet("%s pips", d.Pips) + ifSet("%s × ATR", d.ATR) +
		ifSet("(%s)", float64(d.ATRLength))
}

func ifSet(format string, value float64) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf(format, shortest(value))
}
