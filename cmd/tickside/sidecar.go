package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime/debug"
	"time"

	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/internal/memory"
	"github.com/tickside/tickside/internal/telemetry"
	"github.com/tickside/tickside/internal/tools"
	"github.com/tickside/tickside/mcp"
)

// The memory that large requests share: for their bodies, and for their work and replies.
const (
	bodyPoolBytes = 96 << 20
	workPoolBytes = 288 << 20
	// Near this size the collector works harder, so that garbage does not double what the pools hold.
	softLimitBytes = 700 << 20
)

// sidecarFlags configure the catalog and the gateway behind it.
type sidecarFlags struct {
	Gateway     string `placeholder:"URL" help:"Use that gateway. Without it one is embedded."`
	EnableWrite bool   `help:"Allow the tools that trade or change things. Without it no key can use them."`
	gatewayFlags
}

// newCatalog joins the two roles. It waits up to patience for a separate gateway's first answer.
func (f *sidecarFlags) newCatalog(ctx context.Context, common *commonFlags, metrics *telemetry.Metrics, patience time.Duration) (*tools.Catalog, error) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimitBytes)
	}
	client, err := f.newClient(common, metrics)
	if err != nil {
		return nil, err
	}
	if f.Gateway == "" {
		patience = common.timeout()
	}
	client.Publish(metrics)
	client.Watch(ctx, patience)
	return tools.New(tools.Options{
		Gateway: client, EnableWrite: f.EnableWrite, Recorder: metrics.Recorder("sidecar", slog.LevelInfo),
		Budget: memory.NewBudget(workPoolBytes, common.timeout()), MaxBars: common.MaxBars, MinBars: common.MinBars,
	}), nil
}

func (f *sidecarFlags) newClient(common *commonFlags, metrics *telemetry.Metrics) (*gateway.Client, error) {
	token := f.GatewayToken
	options := gateway.Options{URL: f.Gateway, Timeout: common.timeout(), Token: func() (string, error) { return token, nil }}
	switch {
	case f.Gateway == "":
		token = gateway.NewToken()
		// The sidecar's own line says all that an embedded gateway's would.
		embedded, err := f.newGateway(token, metrics.Recorder("gateway", slog.LevelDebug))
		if err != nil {
			return nil, err
		}
		options.Handler = embedded
	case f.GatewayTokenFile != "":
		options.Token = gateway.TokenFromFile(f.GatewayTokenFile)
	case token == "":
		return nil, errors.New("--gateway needs that gateway's token: give --gateway-token-file or --gateway-token")
	}
	if f.Gateway != "" && f.Data != "" {
		slog.Warn("--data has no effect beside --gateway; give it to the gateway")
	}
	return gateway.NewClient(options)
}

// mcpFlags shape what models are given.
type mcpFlags struct {
	Toolsets string `placeholder:"A,B" help:"List only the tools of these scopes, and those that need none."`
	Format   string `enum:"json,markdown" default:"json" help:"Give models json, or markdown tables."`
}

func (f *mcpFlags) newServer(catalog *tools.Catalog) (*mcp.Server, error) {
	toolsets, err := tools.ParseToolsets(f.Toolsets)
	return &mcp.Server{Catalog: catalog, Toolsets: toolsets, Markdown: f.Format == "markdown"}, err
}
