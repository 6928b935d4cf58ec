package alerts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/rules"
)

const (
	// firstCheckTime bounds set_alert's reading of prices. The watcher starts the symbols that it did not reach.
	firstCheckTime    = 5 * time.Second
	firstChecksAtOnce = 4
	// maxConditionBytes bounds a rule with its indicators and params, as JSON, so that any alert fits in a reply.
	maxConditionBytes = 4000
	// latestExpiry is the last second of the year 9999, after which a time cannot be written as JSON.
	latestExpiry = 253_402_300_799
	// filesSource is the name of the feed of bar files.
	filesSource = "files"
)

// Set answers set_alert.
func (svc *Service) Set(ctx context.Context, request *api.AlertRequest) (*api.SavedAlert, error) {
	d, rule, err := svc.define(ctx, request)
	if err != nil {
		return nil, err
	}
	symbols, err := svc.symbolsOf(d)
	if err == nil {
		err = svc.Store.Read(func(tx *store.Tx) error { return checkRoom(tx, d.Name, len(symbols)) })
	}
	if err != nil {
		return nil, err
	}
	states, warnings, err := svc.checkFirst(ctx, d, rule, symbols)
	if err != nil {
		return nil, err
	}
	sources := svc.sourcesOf(states)
	result := &api.SavedAlert{Alert: d.describe(states, d.SetAt, false)}
	result.Warnings = api.MergeWarnings(svc.unwatchedWarning(sources), d.startWarnings(states), warnings)
	return result, svc.Store.Write(func(tx *store.Tx) (err error) {
		result.Replaced, err = insert(tx, d, sources, states)
		return err
	})
}

// define checks a request. The rule is nil for a price alert.
func (svc *Service) define(ctx context.Context, request *api.AlertRequest) (*definition, *compiledRule, error) {
	d := &definition{
		Name: request.Name, Symbols: api.DistinctSymbols(request.Symbols), AlertCondition: request.AlertCondition,
		Repeat: request.Repeat, Note: request.Note, SetAt: svc.Market.Now().UTC().Truncate(time.Second),
	}
	if svc.DataDir != "" {
		d.DataDir = svc.sourceName(filesSource)
	}
	if !request.Expires.IsZero() {
		d.Expires = time.Unix(min(request.Expires.Passed(), latestExpiry), 0).UTC()
		if !d.Expires.After(d.SetAt) {
			return nil, nil, api.Errorf(api.InvalidArgument, "expires has already passed; it is now %s",
				timeText(d.SetAt.Unix())).At("expires")
		}
	}
	if slices.ContainsFunc(d.Symbols, func(symbol string) bool { return strings.TrimSpace(symbol) == "" }) {
		return nil, nil, api.Errorf(api.InvalidArgument, "a symbol is blank").At("symbols")
	}
	if request.PortID != "" { // CURRENT is looked up now, since it moves whenever any portfolio is edited
		found, err := svc.portfolios.Get(ctx, &api.PortfolioQuery{PortID: request.PortID})
		if err != nil {
			return nil, nil, err
		}
		d.PortID = found.PortID
	}
	if d.Rule == "" {
		return d, nil, nil
	}
	d.Timeframe = cmp.Or(d.Timeframe, api.Timeframe{Seconds: api.Day})
	rule, err := compile(&d.AlertCondition)
	if err == nil && len(store.Document(d.AlertCondition)) > maxConditionBytes {
		err = api.Errorf(api.TooLarge, "the rule, indicators and params take more than %d bytes as JSON",
			maxConditionBytes).At("rule")
	}
	return d, rule, err
}

// symbolsOf returns an alert's symbols as they are now.
func (svc *Service) symbolsOf(d *definition) ([]string, error) {
	if d.PortID == "" {
		return d.Symbols, nil
	}
	symbols, err := svc.portfolios.Symbols(d.PortID)
	if len(symbols) > api.MaxSymbols {
		return nil, api.Errorf(api.TooLarge, "the portfolio has %d symbols, above an alert's limit of %d",
			len(symbols), api.MaxSymbols).At("portID")
	}
	return symbols, err
}

// checkFirst notes whether the condition holds for each symbol now, so that nothing later is missed even if no
// process is watching. It fails for a named symbol that cannot be checked, unless that is for an outage.
func (svc *Service) checkFirst(
	ctx context.Context, d *definition, rule *compiledRule, symbols []string,
) ([]state, []string, error) {
	limited, cancel := context.WithTimeout(ctx, firstCheckTime)
	defer cancel()
	states, warnings := make([]state, len(symbols)), make([][]string, len(symbols))
	group, limited := errgroup.WithContext(limited)
	group.SetLimit(firstChecksAtOnce)
	for i, symbol := range symbols {
		group.Go(func() (err error) {
			s := &states[i]
			s.Symbol = symbol
			if rule == nil {
				err = svc.startPrice(limited, d, s)
			} else {
				warnings[i], err = svc.startRule(limited, d, rule, s)
			}
			switch {
			case err == nil:
			case limited.Err() != nil:
				s.Problem = "its prices have not been read yet"
			case d.PortID != "" || api.HasCode(err, api.FeedUnavailable):
				s.Problem = shorten(api.AsError(err).Message, maxProblemBytes)
			default:
				return err
			}
			return nil
		})
	}
	err := cmp.Or(group.Wait(), ctx.Err())
	return states, api.MergeWarnings(warnings...), err
}

func (svc *Service) startPrice(ctx context.Context, d *definition, s *state) error {
	history, err := svc.Market.PriceHistory(ctx, s.Symbol, feed.Latest)
	if err != nil {
		return err
	}
	_, s.Problem = d.checkPrices(s, &history, svc.Market.Now())
	return nil
}

func (svc *Service) startRule(
	ctx context.Context, d *definition, rule *compiledRule, s *state,
) (warnings []string, err error) {
	want := barclose.Want{Key: barclose.KeyOf(s.Symbol, d.Timeframe), After: barclose.Latest, WarmUp: rule.warmUp()}
	fetch := func(ctx context.Context, request *api.ManyClosedBarsRequest) (*api.ManyClosedBars, error) {
		fetched, err := svc.Market.ManyClosedBars(ctx, request)
		if err != nil {
			return nil, err
		}
		for i := range fetched.Series {
			fetched.Series[i] = *s.inFirstShares(request.Symbols[i], request.Timeframe, &fetched.Series[i])
		}
		return fetched, nil
	}
	others := rules.Source{Fetch: fetch, MaxBars: barclose.MaxBars}
	for {
		snapshot, err := svc.Scheduler.Read(ctx, want)
		if err != nil {
			return nil, err
		}
		count := snapshot.Bars.Len()
		market, err := marketOf(s.inFirstShares(s.Symbol, d.Timeframe, &snapshot.SymbolBars), d.Timeframe, 0, count)
		if err == nil {
			err = rule.needs.Assemble(ctx, others, market)
		}
		if err != nil {
			return nil, err
		}
		evaluator := rules.NewEvaluator()
		evaluator.Reset(market)
		if more := rule.longerWarmUp(evaluator, market, count-1, want.WarmUp); more > 0 {
			want.WarmUp = more
			continue
		}
		check := ruleCheck{d, rule, snapshot, evaluator, 0, count, svc.Market.Now()}
		_, s.Problem = check.run(s)
		warnings = slices.Concat(snapshot.Warnings, market.Warnings)
		if hint := rule.Hint(); hint != "" && evaluator.Signals(rule.Rule).Next(0, count) == count {
			warnings = append(warnings, hint)
		}
		return warnings, nil
	}
}

// longerWarmUp returns a longer warm-up if the rule, from a bar on, may depend on bars before the market's. Else 0.
func (r *compiledRule) longerWarmUp(evaluator *rules.Evaluator, market *rules.Market, from, warmUp int) int {
	if market.More && warmUp < maxWarmUp && evaluator.NeedsEarlierBars(r.Rule, from) {
		return min(4*warmUp, maxWarmUp)
	}
	return 0
}

// startWarnings says what a caller might not expect of a new alert.
func (d *definition) startWarnings(states []state) (warnings []string) {
	var holding, inFiles []string
	for i := range states {
		if states[i].Holds {
			holding = append(holding, states[i].Symbol)
		}
		if states[i].Source == filesSource {
			inFiles = append(inFiles, states[i].Symbol)
		}
	}
	if len(holding) > 0 {
		warnings = append(warnings, fmt.Sprintf("The condition is already true for %s. That does not fire the "+
			"alert: it fires when the condition has been false and becomes true again.", listSome(holding)))
	}
	if problem := summarizeProblems(states); problem != "" {
		warnings = append(warnings, "The alert is set and will keep retrying, but at the moment "+problem)
	}
	if len(inFiles) > 0 {
		warnings = append(warnings, fmt.Sprintf("The prices of %s come from bar files, so the alert can fire only "+
			"when bars are added to them.", listSome(inFiles)))
	}
	if len(states) == 0 {
		warnings = append(warnings, "The portfolio is empty. The alert will watch the symbols that are added to it.")
	}
	return warnings
}

// sourcesOf names the feeds that gave the states' prices.
func (svc *Service) sourcesOf(states []state) []string {
	sources := []string{}
	for i := range states {
		source := svc.sourceName(states[i].Source)
		if source != "" && !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	return sources
}
