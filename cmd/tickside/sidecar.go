package main

import (
	"context"
	"errors"
	"log/slog"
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
)

// sidecarFlags configure the catalog and the gateway behind it.
type sidecarFlags struct {
	Gateway string `placeholder:"URL" help:"Use that gateway. Without it one is embedded."`
	gatewayFlags
}

// newCatalog joins the two roles. It waits up to patience for a separate gateway's first answer.
func (f *sidecarFlags) newCatalog(ctx context.Context, common *commonFlags, patience time.Duration) (*tools.Catalog, error) {
	client, err := f.newClient(common)
	if err != nil {
		return nil, err
	}
	if f.Gateway == "" {
		patience = common.timeout()
	}
	client.Watch(ctx, patience)
	return tools.New(tools.Options{
		Gateway: client, Recorder: telemetry.NewRecorder("sidecar", slog.LevelInfo),
		Budget: memory.NewBudget(workPoolBytes, common.timeout()), MaxBars: common.MaxBars, MinBars: common.MinBars,
	}), nil
}

func (f *sidecarFlags) newClient(common *commonFlags) (*gateway.Client, error) {
	token := f.GatewayToken
	options := gateway.Options{URL: f.Gateway, Timeout: common.timeout(), Token: func() (string, error) { return token, nil }}
	switch {
	case f.Gateway == "":
		token = gateway.NewToken()
		// The sidecar's own line says all that an embedded gateway's would.
		embedded, err := f.newGateway(token, telemetry.NewRecorder("gateway", slog.LevelDebug))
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
