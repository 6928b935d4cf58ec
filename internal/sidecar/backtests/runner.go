// Package backtests takes a backtest from its config to a saved report: it fetches the bars,
// reserves the memory, and sizes the reply.
package backtests

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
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
)

const (
	keptTrades   = 2000 // that a kept report lists
	unnamed      = "backtest"
	warmUpGrowth = 4 // each time that the warm-up proves too short
)

// Runner runs backtests.
type Runner struct {
	Gateway *client.Client
	Budget  *memory.Budget
	Configs library.Library
	// Progress, if set, is told how far each run has got.
	Progress func(done, total int)
}

// Run is a finished backtest, with every trade.
type Run struct {
	api.BacktestResult
	// Bars are those tested, without the warm-up, and Equity is that at each one's close.
	Bars       indicators.Bars
	Equity     []float64
	Instrument api.Instrument
	// Actions are as in backtest.Input.
	Actions []api.CorporateAction
}

// RunYAML runs a config's text. Its errors name the file, and the line where there is one.
func (r *Runner) RunYAML(ctx context.Context, name string, text []byte) (*Run, error) {
	document, err := library.Parse(name, text)
	if err != nil {
		return nil, err
	}
	spec, err := jsonbind.Decode[api.BacktestSpec](document.JSON, nil)
	if err != nil {
		return nil, document.Locate(err)
	}
	spec.Name = cmp.Or(spec.Name, library.Stem(name))
	run, err := r.run(ctx, spec)
	return run, document.Locate(err)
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
	for {
		run, err := r.fetchAndRun(ctx, spec, needs)
		if !errors.Is(err, backtest.ErrNeedsEarlierBars) {
			return run, err
		}
		needs.WarmUp = warmUpGrowth * (needs.WarmUp + 1)
	}
}

func (r *Runner) fetchAndRun(ctx context.Context, spec *api.BacktestSpec, needs backtest.Needs) (*Run, error) {
	instrument, err := client.Call(ctx, r.Gateway, api.GetInstrument, &api.InstrumentRequest{Symbol: spec.Data.Symbol})
	if err != nil {
		return nil, err
	}
	past, release, err := r.fetch(ctx, spec.Data, needs, instrument.ReportsActions)
	if err != nil {
		return nil, err
	}
	defer release()
	input := backtest.Input{
		Bars: past.bars, First: past.first, HasEarlier: past.hasEarlier, Actions: past.actions,
		Timeframe: spec.Data.Timeframe, Instrument: *instrument,
	}
	result, err := backtest.Run(ctx, spec, input, r.Progress)
	if err != nil {
		return nil, err
	}
	run := &Run{
		BacktestResult: api.BacktestResult{
			Name: spec.Name, Description: spec.Description, Symbol: past.symbol, Timeframe: spec.Data.Timeframe,
			Source: past.source, Currency: instrument.Currency, BacktestReport: result.BacktestReport,
			Warnings: past.warnings,
		},
		Bars: past.bars.Slice(past.first, past.bars.Len()), Equity: result.Equity, Instrument: *instrument,
		Actions: past.actions,
	}
	return run, r.saveReport(ctx, spec, &run.BacktestResult)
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
			"The result stands, but its report may not have been kept as a resource: "+api.AsError(err).Message)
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
