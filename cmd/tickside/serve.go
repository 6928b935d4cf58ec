package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/access"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/rest"
)

// startWait is how long a server's start waits to hear from a separate gateway.
const startWait = 50 * time.Millisecond

type serveCommand struct {
	Listen         string   `placeholder:"HOST:PORT" help:"The address to serve on (default: 127.0.0.1:8000, or that host with the port in PORT)."`
	AllowedOrigins []string `placeholder:"URL" help:"Additional browser origins to allow. This machine's own are always allowed."`
	AllowedHosts   []string `placeholder:"NAME" help:"Additional Host names to accept. Loopback names are always accepted."`
	RateLimit      int      `default:"2000" help:"The maximum calls per second for each key."`
	publicFlags
	mcpFlags
	sidecarFlags
}

func (c *serveCommand) Run(ctx context.Context, common *commonFlags) error {
	if c.RateLimit < 1 {
		return errors.New("--rate-limit must be at least 1")
	}
	public, tokens, err := c.parse()
	if err != nil {
		return err
	}
	conn, err := c.connect(common, false)
	if err != nil {
		return err
	}
	defer conn.close()
	catalog := tools.New(c.catalogOptions(context.WithoutCancel(ctx), common, conn, startWait))
	protocol, err := c.newServer(catalog)
	if err != nil {
		return err
	}
	listener, err := listen(cmp.Or(c.Listen, "127.0.0.1:"+cmp.Or(os.Getenv("PORT"), "8000")))
	if err != nil {
		return err
	}
	defer listener.Close()
	site, err := access.NewSite(listener.Addr().(*net.TCPAddr).IP.IsLoopback(), c.AllowedOrigins, c.AllowedHosts)
	if err != nil {
		return err
	}
	site.Public = public
	if tokens != nil {
		tokens.Prefetch()
	}
	handler := rest.New(rest.Options{
		Catalog:  catalog,
		MCP:      protocol,
		Gate:     access.NewGate(site, common.keyFile(), c.RateLimit, tokens),
		Metrics:  conn.metrics,
		Toolsets: protocol.Toolsets,
		Bodies:   memory.NewBudget(bodyPoolBytes, common.timeout()),
	})
	if conn.embedded != nil {
		conn.embedded.StorePolicies(ctx, common.timeout())
	}
	slog.Info("listening", "role", "sidecar", "url", "http://"+listener.Addr().String())
	return httpserver.Serve(ctx, listener, handler, common.timeout())
}

type mcpCommand struct {
	mcpFlags
	sidecarFlags
}

func (c *mcpCommand) Run(ctx context.Context, common *commonFlags) error {
	signal.Ignore(syscall.SIGPIPE) // a client that has gone must not end the process in the middle of an order
	conn, err := c.connect(common, true)
	if err != nil {
		return err
	}
	defer conn.close()
	// Its first message may be health, with no chance to ask again.
	catalog := tools.New(c.catalogOptions(context.WithoutCancel(ctx), common, conn, 10*startWait))
	protocol, err := c.newServer(catalog)
	if err != nil {
		return err
	}
	return protocol.ServeStream(
		ctx.Done(),
		api.Caller{Scopes: api.AgentScopes, Surface: api.Stdio},
		os.Stdin,
		os.Stdout,
	)
}
