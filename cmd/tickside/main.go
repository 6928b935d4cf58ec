// Command tickside serves market analysis and trading to scripts and AI agents.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	_ "time/tzdata" // zone names must work on hosts that have no zone database

	"github.com/alecthomas/kong"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/platform/terminal"
)

// All text for a person goes through these, since much of it comes from agents, brokers and files.
var stdout, stderr = terminal.Writer(os.Stdout), terminal.Writer(os.Stderr)

type commandLine struct {
	commonFlags
	Version kong.VersionFlag `help:"Print the version." env:"-"`

	Serve    serveCommand    `cmd:"" help:"Serve REST and MCP over HTTP."`
	MCP      mcpCommand      `cmd:"" name:"mcp" help:"Serve MCP on standard input and output."`
	Gateway  gatewayCommand  `cmd:"" help:"Run the gateway alone, for sidecars started with --gateway."`
	Call     callCommand     `cmd:"" help:"Call any tool."`
	Compute  computeCommand  `cmd:"" help:"Compute indicators over a bar file."`
	Backtest backtestCommand `cmd:"" help:"Run a backtest, and write its report as a web page."`
	Replay   replayCommand   `cmd:"" help:"Replay a strategy on historical bars, using the live trading engine and a paper account."`
	Download downloadCommand `cmd:"" help:"Save or update history from a feed as bar files."`
	Keys     keysCommand     `cmd:"" help:"Manage API keys."`
	Backup   backupCommand   `cmd:"" help:"Back up the gateway's database. Safe while servers are running."`
	Doctor   doctorCommand   `cmd:"" help:"Check the settings, keys, gateway, feeds and accounts, and report what to fix."`
	Probe    probeCommand    `cmd:"" help:"Exit with status 0 if a URL returns HTTP 200, for container health checks."`
}

func main() {
	dropEmptySettings()
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	var line commandLine
	parsed := kong.Parse(&line,
		kong.Name("tickside"), kong.Description("Market analysis and trading for scripts and AI agents."),
		kong.DefaultEnvars("TICKSIDE"), kong.Vars{"version": api.Version, "scopes": api.JoinScopes(api.AllScopes)},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	flushLog := telemetry.StartLog(os.Stderr, line.logLevel(parsed.Selected().Name))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	go memory.ReleaseWhenIdle(ctx)
	parsed.BindTo(ctx, (*context.Context)(nil))
	err := parsed.Run(&line.commonFlags)
	flushLog()
	if err != nil {
		fmt.Fprintln(stderr, "tickside:", err)
		os.Exit(1)
	}
}

// dropEmptySettings makes an empty variable mean its default, as compose files leave them.
func dropEmptySettings() {
	for _, setting := range os.Environ() {
		if name, value, _ := strings.Cut(setting, "="); strings.TrimSpace(value) == "" {
			os.Unsetenv(name)
		}
	}
}
