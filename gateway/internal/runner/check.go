package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/instrument"
)

// What a run cannot do as its backtest does is refused at the start.

func unsupported(field, format string, args ...any) error {
	return api.Errorf(api.Unsupported, format, args...).At("spec." + field)
}

func checkSpec(spec *api.BacktestSpec) error {
	if len(spec.Sweep) > 0 || spec.WalkForward != nil {
		return unsupported("sweep", "a run trades one set of parameters; fill in the values that the sweep chose, "+
			"and remove sweep and walkForward")
	}
	needs, err := backtest.Check(spec)
	if err == nil && needs.WarmUp > mostWarmUp {
		return unsupported("indicators",
			"the rules need %d earlier bars, and a run reads up to %d; use shorter windows",
			needs.WarmUp, mostWarmUp)
	}
	return err
}

func (r *run) checkCapital(account *desk.Inspection) error {
	equity := account.State().Equity
	if r.Capital.GreaterThan(equity) || !r.Capital.IsPositive() {
		return api.Errorf(api.InvalidArgument, "capital must be above 0, and at most the account's equity of %s %s",
			equity, r.Currency).At("capital")
	}
	return r.warnOfSharedCapital(equity)
}

// warnOfSharedCapital warns if the account's runs together would size their orders from more than it has.
func (r *run) warnOfSharedCapital(equity api.Decimal) error {
	others, err := store.Query[float64](r.service.Store, `SELECT id, body -> 'equity' FROM runs
		JOIN run_states ON run = id WHERE account = ? AND id IN (SELECT run FROM run_symbols)`, r.AccountKey)
	var taken api.Decimal
	for _, other := range others {
		taken = taken.Add(decimalOf(other.Body))
	}
	if r.Capital.Add(taken).GreaterThan(equity) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The account's other runs already size their orders from %.2f %s "+
			"of its equity of %s, and this one adds %s. Together they may borrow, or have entries refused. To avoid "+
			"that, stop this run and start one with a smaller capital.",
			taken.InexactFloat64(), r.Currency, equity, r.Capital))
	}
	return err
}

// checkSymbol needs the series' terms and bars, and those of the first series.
func (r *run) checkSymbol(s *series, market broker.InstrumentQuote) error {
	first, currency := r.series[0], instrument.AsDollars(market.Instrument.Currency)
	isListedBefore := func(other *series) bool {
		return strings.EqualFold(other.symbol, s.symbol) ||
			slices.ContainsFunc(market.Aliases, func(alias string) bool {
				return strings.EqualFold(alias, other.symbol)
			})
	}
	switch {
	case slices.ContainsFunc(r.series[:s.index], isListedBefore):
		return api.Errorf(api.InvalidArgument, "%s is listed twice, or is its own hedge", s.symbol).At("spec.data")
	case market.Instrument.Option != nil:
		return unsupported("data", "%s is an option, which a run cannot trade", s.symbol)
	case market.BarClock != r.OnBars:
		return unsupported("data", "one of %s and %s is on a bar file and the other is not, so their bars cannot be "+
			"synchronised",
			first.symbol, s.symbol)
	case s.line.Calendar != nil && first.line.Calendar != nil && !s.line.Equal(first.line.Calendar):
		return unsupported("data", "%s and %s are on different calendars, and a run's symbols must open and close "+
			"together; start a run for each, or give both one calendar under instruments in the --config file",
			first.symbol, s.symbol)
	case r.OnBars && currency != instrument.AsDollars(r.Currency) && !s.ownRate:
		return unsupported("data", "%s is priced in %s and the account is in %s. On the bars' clock the paper broker "+
			"cannot convert at each bar's own rate; use a paper account in %[2]s", s.symbol, currency, r.Currency)
	}
	return backtest.CheckTerms(r.compiled, s.symbol, &s.terms)
}

// checkBroker refuses a strategy that needs one position in each symbol, at a broker that keeps one for each fill.
func (r *run) checkBroker(account *desk.Inspection) error {
	spec := r.compiled
	adds := spec.Long != nil && spec.Long.Add != "" || spec.Short != nil && spec.Short.Add != ""
	sharesHedge := r.hedge != nil && len(r.series) > 2
	if account.Capabilities("").Hedging && (adds || spec.Rebalance != nil || sharesHedge) {
		return unsupported("data",
			"the broker of account %s opens a separate position for each order, so a run cannot "+
				"add to one; add, rebalance and a hedge that several symbols share need a netting account",
			r.AccountKey)
	}
	return r.checkHedge()
}

func (r *run) checkHedge() error {
	if r.hedge != nil && len(r.series) > 2 && r.compiled.Long != nil && r.compiled.Short != nil {
		return unsupported("hedge", "with several symbols and both long and short, the account would have to hold %s "+
			"both ways at once; keep one side, or trade one symbol", r.hedge.symbol)
	}
	return nil
}

// startWarnings say what a run does that its spec does not show.
func (r *run) startWarnings() (warnings []string) {
	if !r.Spec.Data.To.IsZero() {
		warnings = append(warnings, "data.end applies only to a backtest. The run continues until stop_strategy.")
	}
	if r.terms.Costs != nil && (r.Spec.Costs != api.Costs{} || r.Spec.Instrument != api.InstrumentTerms{}) {
		warnings = append(warnings, "The account's costs and terms replace those in the spec, as they do in "+
			"run_backtest with accountKey.")
	}
	if r.compiled.Rebalance != nil {
		warnings = append(warnings, fmt.Sprintf("Like its backtest, it makes its first trades at the first open of "+
			"the next %s period.", r.compiled.Rebalance.Every))
	}
	if r.OnBars {
		warnings = append(warnings,
			"It follows the clock of its bar files: each bar is traded at its open when it has "+
				"been appended for every symbol.")
	}
	needs := r.compiled.Needs()
	if i := slices.IndexFunc(r.traded(), func(s *series) bool { return s.bars.Len() < needs.MinBars }); i >= 0 {
		warnings = append(warnings, fmt.Sprintf("%s has %d bars, and the rules need %d before they all have a value.",
			r.series[i].symbol, r.series[i].bars.Len(), needs.MinBars))
	}
	return warnings
}
