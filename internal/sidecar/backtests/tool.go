package backtests

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/backtests/library"
)

const (
	// DefaultTrades is how many trades are listed unless more are asked for.
	DefaultTrades = 20
	mostTrades    = 100_000 // in a tool's reply
	mostPoints    = 100_000 // of the equity curve
	appPoints     = 250     // of the curve that a chat shows
	mostConfigs   = 100     // in one call
)

// chosen is the result that a call is answered with, and the equity curve for its page in a chat.
type chosen struct {
	*api.BacktestResult
	appCurve []api.EquityPoint
}

func (r *Run) chosen(points int) *chosen { return &chosen{r.WithEquity(points), r.curve(appPoints)} }

// Answer answers run_backtest.
func (r *Runner) Answer(ctx context.Context, request *api.BacktestRequest) (*memory.Buffer, error) {
	r.AccountKey = request.AccountKey
	result, err := r.choose(ctx, request)
	if err != nil {
		return nil, err
	}
	var appData []byte
	if api.CallerOf(ctx).IsModel() {
		shown := *result.BacktestResult
		shown.Equity = result.appCurve
		if appData, err = encodeForModel(shown); err != nil {
			return nil, err
		}
	}
	reply, err := r.encodeAsAsked(ctx, *result.BacktestResult, request.MaxTrades)
	if err != nil {
		return nil, err
	}
	reply.AppData = appData
	return reply, nil
}

func (r *Runner) encodeAsAsked(ctx context.Context, result api.BacktestResult, trades *int) (*memory.Buffer, error) {
	switch {
	case api.CallerOf(ctx).WantsCSV:
		return r.encodeReserved(ctx, ForCSV(result, trades))
	case trades != nil:
		return r.encodeReserved(ctx, Abridge(result, min(*trades, mostTrades)))
	}
	encoded, err := encodeForModel(result)
	return memory.Holding(encoded), err
}

func (r *Runner) choose(ctx context.Context, request *api.BacktestRequest) (*chosen, error) {
	points := request.Equity
	if !api.CallerOf(ctx).WantsCSV {
		points = min(points, mostPoints)
	}
	switch {
	case request.YAML != "" && (request.Spec != nil || len(request.Config) > 0):
		return nil, api.Errorf(api.InvalidArgument, "give only one of config, spec and yaml").At("yaml")
	case request.YAML != "":
		run, err := r.RunYAML(ctx, unnamed+".yaml", []byte(request.YAML))
		if err != nil {
			return nil, err
		}
		data := run.Spec.Data
		data.From, data.To = api.Moment{}, api.Moment{}
		run.Data = &data
		return run.chosen(points), nil
	case request.Spec == nil:
		entries, err := r.find(request.Config)
		if err != nil {
			return nil, err
		}
		return r.compare(ctx, entries, points)
	case len(request.Config) > 0:
		return nil, api.Errorf(api.InvalidArgument, "give config or spec, not both").At("spec")
	}
	run, err := r.run(ctx, request.Spec)
	if err != nil {
		failure := *api.AsError(err)
		if failure.Field != "" {
			failure.Field = "spec." + failure.Field
		}
		return nil, &failure
	}
	return run.chosen(points), nil
}

// find replaces * with every config, and drops repeats.
func (r *Runner) find(names []string) (entries []library.Entry, err error) {
	if len(names) == 0 || slices.Contains(names, "*") {
		entries, err = r.Configs.List()
		if err != nil {
			return nil, err
		}
	}
	switch {
	case len(names) == 0:
		return nil, api.Errorf(api.InvalidArgument, "give spec, or config: a name, or * to compare all; %s",
			library.Describe(entries)).At("config")
	case len(entries) > mostConfigs:
		return nil, api.Errorf(api.TooLarge, "* matches %d configs, above the limit of %d a call; name them: %s",
			len(entries), mostConfigs, library.Describe(entries)).At("config")
	}
	for _, name := range names {
		if name == "*" {
			continue
		}
		entry, err := r.Configs.Find(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// compare returns the result with the best Sharpe ratio, and if there are
// several, how each did. It fails only if none could run.
func (r *Runner) compare(ctx context.Context, entries []library.Entry, points int) (*chosen, error) {
	var (
		best         *chosen
		rows         []api.Compared
		failed       []api.ConfigProblem
		firstFailure error
		warnings     []string
	)
	for _, entry := range entries {
		run, err := r.RunEntry(ctx, entry)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case api.HasCode(err, api.GatewayUnavailable) || api.HasCode(err, api.Overloaded): // no fault of the config's
			return nil, err
		case err != nil:
			failed, firstFailure = append(failed,
				api.ConfigProblem{Config: entry.Name, Reason: api.AsError(err).Message}), cmp.Or(firstFailure, err)
			continue
		}
		figures := run.Summary
		warnings = append(warnings, run.Warnings...)
		rows = append(rows, api.Compared{
			Config: entry.Name, BuiltIn: entry.BuiltIn, ID: run.ID, Symbol: run.Symbol, Timeframe: run.Timeframe,
			Swept:  run.Sweep != nil && run.WalkForward == nil,
			Sharpe: figures.Sharpe, Trades: figures.Trades, ReturnPct: figures.ReturnPct,
			BuyAndHoldPct: figures.BuyAndHoldPct, MaxDrawdownPct: figures.MaxDrawdownPct,
		})
		if best == nil || orLowest(figures.Sharpe) > orLowest(best.Summary.Sharpe) {
			best = run.chosen(points)
		}
	}
	if best == nil {
		return nil, firstFailure
	}
	if len(entries) > 1 {
		slices.SortStableFunc(rows, func(a, b api.Compared) int {
			return cmp.Compare(orLowest(b.Sharpe), orLowest(a.Sharpe))
		})
		best.Comparison, best.Failed = rows, failed
		best.Warnings = api.MergeWarnings(best.Warnings, warnings)
	}
	return best, nil
}

func orLowest(ratio *float64) float64 {
	if ratio == nil {
		return math.Inf(-1)
	}
	return *ratio
}
