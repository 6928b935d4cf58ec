package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtestdata"
	"github.com/tickside/tickside/internal/trading/performance"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// Before a run starts, it is backtested as its account would trade it, and refused if it cannot work.

const (
	// A preview covers the time of previewBars bars, and of at most previewTotal across the symbols.
	// The range is not the caller's to choose, as an operator relies on it.
	previewBars, previewTotal = 2500, 500_000
	// An entry is tried at every other open for the time of probeBars bars, and of at most probeTotal across the
	// symbols. That leaves a run with the most symbols five.
	probeBars, probeTotal = 100, 5000
	// longestClosure is added to both, in seconds, if there are too few bars without it.
	longestClosure = 4 * api.Day
)

// lastingRules refuse an order for what it is, and not for what came before it. Each has its remedy.
var lastingRules = map[string]string{
	"maxPositionPct": "use a smaller size or capital, or raise limits.maxPositionPct in the config file",
	"maxRiskPct":     "use a smaller size or a nearer stop, or raise limits.maxRiskPct in the config file",
	"maxOrderValue":  "use a smaller size or capital, or raise limits.maxOrderValue in the config file",
	"requireStop":    "give the strategy a stop",
	"allowSymbols":   "trade another symbol",
	"denySymbols":    "trade another symbol",
	tooSmall:         "use a larger size or capital",
	unaffordable:     "use a smaller size or a larger capital",
}

const tooSmall, unaffordable = "the smallest order", "the run's capital"

// checkFeatures refuses a strategy that needs what the broker lacks.
func (d *definition) checkFeatures(account *desk.Inspection) error {
	spec := &d.Spec
	uses := func(has func(*api.SideRules) bool) bool {
		return spec.Long != nil && has(spec.Long) || spec.Short != nil && has(spec.Short)
	}
	stopEntries := uses(func(side *api.SideRules) bool { return side.StopAt != "" })
	rests := stopEntries || uses(func(side *api.SideRules) bool { return side.LimitAt != "" })
	for _, terms := range d.Terms.Symbols {
		can := account.Capabilities(terms.Instrument.AssetClass)
		isHedge := spec.Hedge != nil && strings.EqualFold(terms.Symbol, d.Symbols[len(d.Symbols)-1])
		shorts := isHedge && spec.Long != nil || !isHedge && spec.Short != nil || hasShortWeight(spec, terms.Symbol)
		var lacking string
		switch {
		case shorts && !can.Shorts:
			lacking = "short positions"
		case stopEntries && !isHedge && !can.StopOrders:
			lacking = "stop orders, which stopAt needs,"
		case rests && !isHedge && !can.Day && !can.GTC:
			lacking = "orders that wait for their price"
		default:
			continue
		}
		return api.Errorf(api.Unsupported, "the broker of account %s has no %s for %s; nothing was started",
			d.AccountKey, lacking, terms.Symbol).At("spec")
	}
	return nil
}

func hasShortWeight(spec *api.BacktestSpec, symbol string) bool {
	return spec.Rebalance != nil && slices.ContainsFunc(spec.Rebalance.Weights, func(w api.NamedNumber) bool {
		return w.Value < 0 && strings.EqualFold(w.Name, symbol)
	})
}

// preview backtests a run on the newest bars. It fails if the limits would refuse every entry. If the backtest cannot
// be made, the summary is nil and a warning says why.
func (r *run) preview() (*api.BacktestSummary, []string, error) {
	d, timeframe := &r.definition, r.Spec.Data.Timeframe
	recent := func(bars int, change func(*api.BacktestSpec)) (journal *backtest.Journal, err error) {
		for _, closure := range []int64{0, longestClosure} {
			spec := d.backtestSpec(r.FirstBar-int64(bars)*timeframe.Nominal()-closure, timeframe.Add(r.FirstBar, 2))
			change(spec)
			if journal, err = r.record(spec); !api.HasCode(err, api.InsufficientBars) {
				break
			}
		}
		return journal, err
	}
	tested, failure := recent(min(previewBars, previewTotal/len(d.Symbols)), func(*api.BacktestSpec) {})
	var hadEntries bool
	if failure == nil {
		hadEntries = slices.ContainsFunc(tested.Fills, func(f backtest.JournalFill) bool { return f.IsEntry })
	}
	// A size by risk or by value may pass only on the days of its signals.
	// A number of units is judged at today's price.
	if probed, err := recent(min(probeBars, probeTotal/len(d.Symbols)), enterAlways); err == nil {
		if err := checkSizes(d, probed, hadEntries && d.Spec.Size.Units == 0); err != nil {
			return nil, nil, err
		}
	}
	if failure != nil {
		return nil, []string{"It could not be backtested first: " + api.AsError(failure).Message}, r.ctx.Err()
	}
	report := api.BacktestReport{Summary: tested.Summary}
	performance.RounderFor(d.Capital.InexactFloat64()).Report(&report)
	return &report.Summary, append(refusalWarnings(tested), r.extendedHoursWarnings(tested)...), nil
}

// extendedHoursWarnings say how many of a backtest's fills were at times when a run sends no order.
func (r *run) extendedHoursWarnings(tested *backtest.Journal) []string {
	timeframe, hours := r.compiled.Timeframe, r.hours()
	if r.OnBars || !timeframe.Intraday() {
		return nil
	}
	count := 0
	for _, f := range tested.Fills {
		start := tested.Symbols[f.Symbol].Bars.Time[f.Bar]
		if hours.NextOpen(start) >= timeframe.Add(start, 1) {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("In a backtest on the newest bars, %d of its %d fills were outside the market's "+
		"sessions. The run trades only within them: such entries lapse, and such exits wait for the open.",
		count, len(tested.Fills))}
}

func (r *run) record(spec *api.BacktestSpec) (j *backtest.Journal, err error) {
	err = r.withBars(spec, func(data *backtestdata.Data) (err error) {
		j, err = backtest.Record(r.ctx, spec, data.Input)
		return err
	})
	return j, err
}

// enterAlways makes a spec try an entry at every other open, with its own sizes and stops.
func enterAlways(spec *api.BacktestSpec) {
	const always = "close >= low"
	enter := func(side *api.SideRules) *api.SideRules {
		return &api.SideRules{Entry: always, Exit: always, LimitAt: side.LimitAt, StopAt: side.StopAt}
	}
	switch {
	case spec.Rebalance != nil:
		spec.Rebalance = new(*spec.Rebalance)
		spec.Rebalance.Every, spec.Rebalance.Filter = spec.Data.Timeframe, ""
	case spec.Long != nil:
		spec.Long, spec.Short = enter(spec.Long), nil
	default:
		spec.Short = enter(spec.Short)
	}
}

// lastingRule is a rule that would refuse an order on any day, or empty.
func lastingRule(o *backtest.JournalOrder) string {
	switch o.Skip {
	case strategy.TooSmall:
		return tooSmall
	case strategy.Unaffordable:
		return unaffordable
	}
	for _, rule := range o.Broken {
		if lastingRules[rule] != "" {
			return rule
		}
	}
	return ""
}

// checkSizes fails if every order of a probe was refused, or for fixed weights, every order in one symbol.
// mayPass is set if the strategy's own signals have given orders that passed.
func checkSizes(d *definition, probe *backtest.Journal, mayPass bool) error {
	isFixed := d.Spec.Rebalance != nil && len(d.Spec.Rebalance.Weights) > 0
	passed, refused := map[int]bool{}, map[int]*backtest.JournalOrder{}
	for i := range probe.Orders {
		switch o := &probe.Orders[i]; {
		case lastingRule(o) != "":
			refused[o.Symbol] = o
		case o.Skip == 0:
			passed[o.Symbol] = true
		}
	}
	if !isFixed && (mayPass || len(passed) > 0) {
		return nil
	}
	for _, symbol := range slices.Sorted(maps.Keys(refused)) {
		if !passed[symbol] {
			return alwaysRefused(d, refused[symbol])
		}
	}
	return nil
}

func alwaysRefused(d *definition, o *backtest.JournalOrder) error {
	rule := lastingRule(o)
	message := fmt.Sprintf("every entry in %s would be refused because of %s", d.Symbols[o.Symbol], rule)
	if o.Skip == 0 {
		message += fmt.Sprintf(": it would be worth about %.0f %s, in an account of %.0f", o.Value, d.Currency,
			d.Capital.InexactFloat64()+d.OtherEquity)
	}
	failure := api.Errorf(api.RiskRejected, "%s; %s. Nothing was started", message, lastingRules[rule])
	failure.Mode = d.Mode
	if o.Skip == 0 {
		failure.Violations = []api.Violation{{Rule: rule, Message: message}}
	}
	return failure
}

// refusalWarnings say how many of a backtest's entries the limits refused.
func refusalWarnings(tested *backtest.Journal) (warnings []string) {
	counts := map[string]int{}
	for _, o := range tested.Orders {
		if len(o.Broken) > 0 {
			counts[o.Broken[0]]++
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(counts)) {
		warnings = append(warnings, fmt.Sprintf("In a backtest on the newest bars, %s refused %d of its %d entries.",
			rule, counts[rule], len(tested.Orders)))
	}
	return warnings
}
