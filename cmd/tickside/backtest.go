package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/backtests"
	"github.com/tickside/tickside/internal/sidecar/backtests/library"
	"github.com/tickside/tickside/internal/sidecar/backtests/report"
)

type backtestCommand struct {
	File      string `arg:"" help:"A strategy's YAML file, or the name of a built-in or --configs strategy, such as ema-cross."`
	JSON      bool   `xor:"format" help:"Print JSON instead of tables."`
	CSV       bool   `xor:"format" env:"-" help:"Print every closed trade as CSV."`
	EquityCSV bool   `xor:"format" env:"-" help:"Print the equity at every close as CSV."`
	MaxTrades *int   `placeholder:"N" help:"List the first N trades (default: 20 in a table, all in JSON)."`
	Report    string `placeholder:"FILE" xor:"report" type:"path" help:"Where to write the HTML report (default: the config's name and .report.html, in this folder)."`
	NoReport  bool   `xor:"report" help:"Write no HTML report."`
	Account   string `env:"-" placeholder:"KEY" help:"Apply this account's contract specifications, costs and limits."`
	sidecarFlags
}

func (c *backtestCommand) Run(ctx context.Context, common *commonFlags) error {
	if c.MaxTrades != nil && *c.MaxTrades < 0 {
		return errors.New("--max-trades must be at least 0")
	}
	name, text, err := readConfig(c.File, c.Configs)
	if err != nil {
		return err
	}
	reportPath := cmp.Or(c.Report, library.Stem(name)+".report.html")
	if !c.NoReport {
		if err := c.checkReportPath(reportPath, name, common); err != nil {
			return err
		}
	}
	conn, err := c.connect(common, true)
	if err != nil {
		return err
	}
	defer conn.close()
	ctx = api.WithCaller(ctx, api.Caller{Scopes: api.AgentScopes, Surface: api.CLI, RequestID: telemetry.RequestID("")})
	show, hide := newProgress("Testing")
	run, err := (&backtests.Runner{Gateway: conn.Client, AccountKey: c.Account, Progress: show}).RunYAML(ctx, name, text)
	hide()
	if err != nil {
		return api.AsError(err)
	}
	if err := c.print(run); err != nil || c.NoReport {
		return err
	}
	page, err := report.HTML(run)
	if err != nil {
		return err
	}
	if err := os.WriteFile(reportPath, page, 0o666); err != nil {
		return fmt.Errorf("the report was not written: %w; give --report FILE, or --no-report", err)
	}
	if !c.JSON && !c.CSV && !c.EquityCSV {
		_, err = fmt.Fprintln(stdout, "\nReport:", reportPath)
	}
	return err
}

// checkReportPath refuses a report that would replace a file that Tickside reads, by any path or link to it.
func (c *backtestCommand) checkReportPath(reportPath, configName string, common *commonFlags) error {
	target, err := os.Stat(reportPath)
	if err != nil || !target.Mode().IsRegular() {
		return nil //nolint:nilerr // There is no file to lose, and writing reports any other problem.
	}
	inputs := []string{c.File, c.Config, c.GatewayTokenFile, common.keyFile().Path}
	for _, name := range []string{"tickside.db", "tickside.db-wal"} {
		inputs = append(inputs, filepath.Join(common.stateDir(), name))
	}
	if c.Configs != "" {
		inputs = append(inputs, filepath.Join(c.Configs, configName))
	}
	if c.Data != "" {
		barFiles, err := gateway.BarFiles(c.Data)
		if err != nil {
			return fmt.Errorf("--data: %w", err)
		}
		inputs = append(inputs, barFiles...)
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, target) {
			return fmt.Errorf("the report would overwrite %s, which is an input; give --report another file", input)
		}
	}
	return nil
}

// readConfig prefers a file to a config of the same name.
func readConfig(path, configs string) (name string, text []byte, err error) {
	name = filepath.Base(path)
	if info, err := os.Stat(path); name == path && (errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir()) {
		library := library.Library{Dir: configs}
		entry, err := library.Find(name)
		if err != nil {
			return "", nil, fmt.Errorf("there is no such file in this folder, and %w", err)
		}
		text, err := library.Read(entry)
		return entry.Name, text, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	text, err = library.ReadText(name, file)
	return name, text, err
}

func (c *backtestCommand) print(run *backtests.Run) error {
	if c.CSV || c.EquityCSV {
		return c.export(run)
	}
	if !c.JSON {
		_, err := fmt.Fprint(stdout, report.Text(run, *cmp.Or(c.MaxTrades, new(backtests.DefaultTrades))))
		return err
	}
	encoded, err := backtests.Encode(backtests.Abridge(run.BacktestResult, *cmp.Or(c.MaxTrades, new(len(run.Trades)))))
	if err != nil {
		return err
	}
	return printResult(encoded, true)
}

// export prints the trades or the equity as CSV.
func (c *backtestCommand) export(run *backtests.Run) error {
	points := 0
	if c.EquityCSV {
		points = len(run.Equity)
	}
	encoded, err := backtests.Encode(backtests.ForCSV(*run.WithEquity(points), c.MaxTrades))
	if err != nil {
		return err
	}
	return printCSV(encoded, jsonbind.OutputSchema[api.BacktestResult]())
}

// newProgress draws a bar on standard error, if that is a terminal.
func newProgress(description string) (show func(done, total int), hide func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return nil, func() {}
	}
	const steps = 100
	bar := progressbar.NewOptions(
		steps,
		progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(description),
		progressbar.OptionSetRenderBlankState(
			true,
		),
		progressbar.OptionThrottle(50*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
	// A bar that cannot be drawn is no reason to stop.
	return func(done, total int) { _ = bar.Set(steps * done / max(1, total)) }, func() { _ = bar.Clear() }
}
