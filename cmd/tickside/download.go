package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/platform/terminal"
)

type downloadCommand struct {
	Symbols   []string      `arg:"" name:"symbol" sep:"none" help:"The symbols, in their feed's format, such as SPY or BTCUSDT."`
	Timeframe api.Timeframe `required:"" env:"-" placeholder:"T" help:"The bar size, such as 5m, 1h or 1D."`
	Start     api.Moment    `env:"-" placeholder:"DATE" help:"The first date or time to save (default: the newest 100000 bars)."`
	gatewayFlags
}

func (c *downloadCommand) Run(ctx context.Context, common *commonFlags) error {
	if c.Data == "" {
		return errors.New("give the folder to save the files in with --data DIR")
	}
	if err := os.MkdirAll(c.Data, 0o777); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	const ephemeral, readOnly = true, true
	recorder := telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug)
	server, err := c.newGateway(common, client.NewToken(), recorder, ephemeral, readOnly)
	if err != nil {
		return err
	}
	defer server.Stop()
	failed := 0
	for _, symbol := range c.Symbols {
		if err := c.download(ctx, server, symbol); ctx.Err() != nil {
			return errors.New("interrupted; each file is complete, or as it was")
		} else if err != nil {
			failed++
			fmt.Fprintf(stderr, "%s: %v\n", symbol, err)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d symbols were not downloaded", failed, len(c.Symbols))
	}
	return nil
}

func (c *downloadCommand) download(ctx context.Context, server *gateway.Server, symbol string) error {
	show, hide := newProgress(terminal.Line(symbol))
	result, err := server.Download(ctx,
		gateway.DownloadRequest{Symbol: symbol, Timeframe: c.Timeframe, Start: c.Start, Progress: show})
	hide()
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(stderr, "%s: warning: %s\n", symbol, warning)
	}
	_, err = fmt.Fprintf(stdout, "%s: %d bars (%d new) from %s, %s to %s, in %s\n",
		symbol, result.Bars, result.Added, result.Source, result.First, result.Last, result.Path)
	return err
}
