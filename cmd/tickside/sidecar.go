package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/backtests/library"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/mcp"
)

// The memory that large requests share: for their bodies, and for their work and replies.
const (
	bodyPoolBytes = 96 << 20
	workPoolBytes = 288 << 20
)

// sidecarFlags configure the catalog and the gateway behind it.
type sidecarFlags struct {
	Gateway     string `placeholder:"URL" help:"Connect to a separate gateway (default: run an embedded one)."`
	EnableWrite bool   `help:"Enable the tools that trade or change data. Otherwise they are off for every key."`
	Configs     string `placeholder:"DIR" type:"existingdir" help:"A folder of backtest configs, in addition to the built-in examples."`
	gatewayFlags
}

// connection is a sidecar's client of its gateway, with the gateway itself if that is embedded.
type connection struct {
	*client.Client
	metrics  *telemetry.Metrics
	embedded *gateway.Server // nil for a separate gateway
}

// close lets an embedded gateway finish what it has begun.
func (conn *connection) close() {
	if conn.embedded != nil {
		conn.embedded.Stop()
	}
}

// connect joins the two roles. ephemeral says that this process ends with its caller.
func (f *sidecarFlags) connect(common *commonFlags, ephemeral bool) (_ *connection, err error) {
	conn, token := &connection{metrics: telemetry.NewMetrics()}, f.GatewayToken
	options := client.Options{
		URL:     f.Gateway,
		Timeout: common.timeout(),
		Token:   func() (string, error) { return token, nil },
	}
	switch {
	case f.Gateway == "":
		token = client.NewToken()
		// An embedded gateway logs calls at debug level, as the sidecar already logs each one.
		conn.embedded, err = f.newGateway(
			common,
			token,
			conn.metrics.Recorder("gateway", slog.LevelDebug),
			ephemeral,
			!f.EnableWrite,
		)
		if err != nil {
			return nil, err
		}
		options.Handler = conn.embedded
	case f.Config != "":
		return nil, errors.New(
			"the accounts and limits in --config would not apply beside --gateway; " +
				"give the file to the gateway instead",
		)
	case f.GatewayTokenFile != "":
		options.Token = client.TokenFromFile(f.GatewayTokenFile)
	case token == "":
		return nil, errors.New("--gateway needs that gateway's token: give --gateway-token-file or --gateway-token")
	}
	if f.Gateway != "" && f.Data != "" {
		slog.Warn("--data has no effect beside --gateway; give it to the gateway")
	}
	if f.Gateway != "" && len(f.Feeds) > 0 {
		slog.Warn("--feeds has no effect beside --gateway; give it to the gateway")
	}
	conn.Client, err = client.NewClient(options)
	if err != nil {
		return nil, err
	}
	if conn.embedded != nil {
		conn.embedded.Watch()
	}
	return conn, nil
}

// catalogOptions waits up to maxWait for a separate gateway's first answer.
func (f *sidecarFlags) catalogOptions(
	ctx context.Context,
	common *commonFlags,
	conn *connection,
	maxWait time.Duration,
) tools.Options {
	memory.TuneCollector()
	if conn.embedded != nil {
		maxWait = common.timeout()
	}
	conn.Publish(conn.metrics)
	conn.Watch(ctx, maxWait)
	return tools.Options{
		Gateway: conn.Client, EnableWrite: f.EnableWrite, Recorder: conn.metrics.Recorder("sidecar", slog.LevelInfo),
		Budget: memory.NewBudget(workPoolBytes, common.timeout()), MaxBars: common.MaxBars, MinBars: common.MinBars,
		Configs: library.Library{Dir: f.Configs},
	}
}

// mcpFlags shape what models are given.
type mcpFlags struct {
	Toolsets string `placeholder:"A,B" help:"List only the tools for these jobs (analysis, trading, strategies, workspace) or scopes."`
	Format   string `enum:"json,markdown" default:"json" help:"The format of MCP results: json or markdown."`
}

func (f *mcpFlags) newServer(catalog *tools.Catalog) (*mcp.Server, error) {
	toolsets, err := tools.ParseToolsets(f.Toolsets)
	return &mcp.Server{Catalog: catalog, Toolsets: toolsets, Markdown: f.Format == "markdown"}, err
}
