package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/backtests"
	"github.com/tickside/tickside/internal/sidecar/backtests/report"
	"github.com/tickside/tickside/internal/trading/backtest"
)

type replayCommand struct {
	File      string `arg:"" help:"A strategy's YAML file, or the name of a built-in or --configs strategy, such as ema-cross."`
	JSON      bool   `help:"Print JSON instead of tables."`
	MaxTrades *int   `placeholder:"N" help:"List the first N trades (default: 20 in a table, all in JSON)."`
	Account   string `env:"-" placeholder:"KEY" help:"Use this paper account's contract specifications, costs and limits (default: the first)."`
	Configs   string `placeholder:"DIR" type:"existingdir" help:"A folder of backtest configs, in addition to the built-in examples."`
	gatewayFlags
}

// replayResult is what --json prints.
type replayResult struct {
	gateway.Replayed
	MatchesBacktest bool     `json:"matchesBacktest"`
	Warnings        []string `json:"warnings,omitempty"`
}

func (c *replayCommand) Run(ctx context.Context, common *commonFlags) (err error) {
	if c.MaxTrades != nil && *c.MaxTrades < 0 {
		return errors.New("--max-trades must be at least 0")
	}
	name, text, err := readConfig(c.File, c.Configs)
	if err != nil {
		return err
	}
	recorder := telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug)
	server, err := c.newGateway(common, client.NewToken(), recorder, true, true)
	if err != nil {
		return err
	}
	defer server.Stop()
	copied, err := server.NewThrowaway(c.Account, common.timeout())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, copied.Remove()) }()
	ctx = api.WithCaller(ctx, api.Caller{Scopes: api.AgentScopes, Surface: api.CLI, RequestID: telemetry.RequestID("")})
	tested, err := (&backtests.Runner{Gateway: copied.Client, AccountKey: copied.AccountKey}).RunYAML(ctx, name, text)
	if err != nil {
		return api.AsError(err)
	}
	show, hide := newProgress("Replaying")
	replayed, err := copied.Replay(ctx, tested.Spec.Data, tested.Rules, tested.Input, show)
	hide()
	if err != nil {
		return api.AsError(err)
	}
	return c.print(tested, replayed)
}

func (c *replayCommand) print(tested *backtests.Run, replayed *gateway.Replayed) error {
	difference := backtest.FirstDifference(tested.Trades, replayed.Trades)
	result := replayResult{Replayed: *replayed, MatchesBacktest: difference == "", Warnings: tested.Warnings}
	if len(tested.Spec.Sweep) > 0 {
		result.Warnings = append(result.Warnings,
			"The config has a sweep, so its leader was replayed over all the bars.")
	}
	if difference != "" {
		result.Warnings = append(result.Warnings, "The replay differs from the backtest: "+difference+".")
	}
	// Buying and holding is no trade, so its figures are the backtest's.
	result.Summary.BuyAndHoldPct, result.Summary.Benchmark = tested.Summary.BuyAndHoldPct, tested.Summary.Benchmark
	if c.JSON {
		result.Trades = result.Trades[:min(len(result.Trades), *cmp.Or(c.MaxTrades, new(len(result.Trades))))]
		return printResult(jsonbind.MustMarshal(&result), true)
	}
	shown := *tested
	shown.BacktestReport = api.BacktestReport{Summary: result.Summary, Rules: tested.Rules, Trades: result.Trades}
	shown.Warnings = result.Warnings
	if result.MatchesBacktest {
		shown.Notes = []string{fmt.Sprintf("Closed trades: %d, each the same as in the backtest.", len(result.Trades))}
	}
	shown.Notes = append(shown.Notes, tested.Notes...)
	_, err := fmt.Fprint(stdout, report.Text(&shown, *cmp.Or(c.MaxTrades, new(backtests.DefaultTrades))))
	return err
}
