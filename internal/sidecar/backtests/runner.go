// Package backtests takes a backtest from its config to a saved report: it fetches the bars,
// reserves the memory, and sizes the reply.
package backtests

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/backtests/library"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtestdata"
	"github.com/tickside/tickside/internal/trading/performance"
)

const (
	keptTrades = 2000 // that a kept report lists
	unnamed    = "backtest"
)

// Runner runs backtests.
type Runner struct {
	Gateway *client.Client
	Budget  *memory.Budget
	Configs library.Library
	// AccountKey, if set, names the account whose terms, costs and limits apply.
	AccountKey string
	// Progress, if set, is told how far each run has got.
	Progress func(done, total int)
	// PermitPortfolios, if set, may refuse a spec that takes its symbols from a portfolio.
	PermitPortfolios func(ctx context.Context, spec any) error
}

// Run is a finished backtest, with every trade.
type Run struct {
	api.BacktestResult
	// Times, Equity, Benchmark, Monthly and Grid are as in backtest.Result.
	Times             []int64
	Equity, Benchmark []float64
	Monthly           []performance.PeriodReturn
	Grid              *backtest.Grid
	// Instrument is the first symbol's. If it is the only one, Bars are those tested, without the warm-up,
	// and Actions are as in backtest.Market.
	Instrument api.Instrument
	Bars       indicators.Bars
	Actions    []api.CorporateAction
	// Spec and Input are what it ran on.
	Spec  *api.BacktestSpec
	Input backtest.Input
}

// RunYAML runs a config's text. Its errors name the file, and the line where there is one.
func (r *Runner) RunYAML(ctx context.Context, name string, text []byte) (*Run, error) {
	spec, locate, err := ParseSpec(name, text)
	if err != nil {
		return nil, err
	}
	run, err := r.run(ctx, spec)
	return run, locate(err)
}

// ParseSpec reads a config's text. locate adds the file and the line to a later error in one of its fields.
func ParseSpec(name string, text []byte) (spec *api.BacktestSpec, locate func(error) error, err error) {
	document, err := library.Parse(name, text)
	if err != nil {
		return nil, nil, err
	}
	spec, err = jsonbind.Decode[api.BacktestSpec](document.JSON, nil)
	if err != nil {
		return nil, nil, document.Locate(err)
	}
	spec.Name = cmp.Or(spec.Name, library.Stem(name))
	return spec, document.Locate, nil
}

// RunEntry runs a config of the library.
func (r *Runner) RunEntry(ctx context.Context, entry library.Entry) (*Run, error) {
	text, err := r.Configs.Read(entry)
	if err != nil {
		return nil, err
	}
	return r.RunYAML(ctx, entry.Name, text)
}

func (r *Runner) run(ctx context.Context, spec *api.BacktestSpec) (*Run, error) {
	spec.Name = cmp.Or(spec.Name, unnamed)
	needs, err := backtest.Check(spec)
	if err != nil {
		return nil, err
	}
	symbols, err := r.symbolsOf(ctx, spec)
	if err != nil {
		return nil, err
	}
	account, notes, err := r.applyAccount(ctx, spec, symbols)
	if err != nil {
		return nil, err
	}
	var run *Run
	loader := backtestdata.Loader{Source: gatewaySource{r.Gateway}, Budget: r.Budget}
	err = loader.With(ctx, spec, symbols, needs, account, func(fetched *backtestdata.Data) (err error) {
		run, err = r.runOn(ctx, spec, fetched)
		return err
	})
	if err != nil {
		return nil, err
	}
	run.Notes = append(notes, run.Notes...)
	return run, r.saveReport(ctx, spec, &run.BacktestResult)
}

func (r *Runner) runOn(ctx context.Context, spec *api.BacktestSpec, fetched *backtestdata.Data) (*Run, error) {
	result, err := backtest.Run(ctx, spec, fetched.Input, r.Progress)
	if err != nil {
		return nil, err
	}
	result.AddBootstrap()
	performance.RounderFor(result.Rules.Cash).Report(&result.BacktestReport)
	first := &fetched.Markets[0]
	run := &Run{
		BacktestResult: api.BacktestResult{
			Name: spec.Name, Description: spec.Description, Timeframe: spec.Data.Timeframe,
			Source: strings.Join(fetched.Sources, ", "), Currency: result.Currency,
			BacktestReport: result.BacktestReport, Warnings: fetched.Warnings,
		},
		Times: result.Times, Equity: result.Equity, Benchmark: result.Benchmark, Monthly: result.Monthly,
		Grid: result.Grid, Instrument: first.Instrument, Spec: spec, Input: fetched.Input,
	}
	if len(fetched.Markets) == 1 {
		run.Symbol, run.Bars, run.Actions = first.Symbol, first.Bars.Slice(first.First, first.Bars.Len()), first.Actions
	} else {
		for _, market := range fetched.Markets {
			run.Symbols = append(run.Symbols, market.Symbol)
		}
	}
	return run, nil
}

// saveReport names a result after its contents, and hands it to the gateway. If that fails, the
// result is still returned, with a note.
func (r *Runner) saveReport(ctx context.Context, spec *api.BacktestSpec, result *api.BacktestResult) error {
	hash := sha256.New()
	for _, part := range []any{spec, Abridge(*result, keptTrades)} {
		if err := json.NewEncoder(hash).Encode(part); err != nil {
			return err
		}
	}
	result.ID = fmt.Sprintf("%s-%.6x", slug(result.Name), hash.Sum(nil))
	result.Resource = api.ResultsURI + "/" + result.ID
	text, err := Encode(Abridge(*result, keptTrades))
	if err != nil {
		return err
	}
	if _, err := client.Call(ctx, r.Gateway, api.SaveReport,
		&api.Report{ID: result.ID, Text: string(text)}); err != nil {
		result.Resource = ""
		result.Notes = append(result.Notes,
			"The result is valid, but its report may not have been saved as a resource: "+api.AsError(err).Message)
	}
	return ctx.Err()
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug is a name cut down to what needs no escaping in a URI.
func slug(name string) string {
	const longest = 32
	name = notInSlug.ReplaceAllString(strings.ToLower(name), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), longest)], "-"), unnamed)
}

// Encode writes a result as every surface gives it.
func Encode(result api.BacktestResult) ([]byte, error) {
	return jsonbind.Marshal(&result)
}
