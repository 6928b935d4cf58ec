package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"time"

	"github.com/adrg/xdg"

	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

// gatewayFlags configure a gateway, embedded or alone.
type gatewayFlags struct {
	GatewayToken     string   `placeholder:"TOKEN" xor:"token" help:"The bearer token between sidecar and gateway."`
	GatewayTokenFile string   `placeholder:"FILE" xor:"token" type:"path" help:"A file containing the gateway token; a gateway creates it if it is missing."`
	Data             string   `placeholder:"DIR" type:"path" help:"A folder of bar files, named SYMBOL.csv or SYMBOL_anything.csv."`
	Config           string   `placeholder:"FILE" type:"path" help:"A YAML file of accounts, feeds, limits and instruments (default: one paper account)."`
	Feeds            []string `placeholder:"A,B" help:"Public feeds to use: yahoo, binance (default: none, so no external service is contacted)."`
	barFileFlags
	recordDir string // from doctor's --record
}

func (f *commonFlags) stateDir() string {
	return cmp.Or(f.StateDir, filepath.Join(xdg.DataHome, "tickside"))
}

func (f *gatewayFlags) newGateway(
	common *commonFlags,
	token string,
	recorder *telemetry.Recorder,
	ephemeral, readOnly bool,
) (*gateway.Server, error) {
	settings, err := config.Load(f.Config)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	if err := settings.AddFeeds(f.Feeds); err != nil {
		return nil, fmt.Errorf("--feeds: %w", err)
	}
	barFiles, err := f.options()
	if err != nil {
		return nil, err
	}
	return gateway.New(gateway.Options{
		Token: token, BarFiles: barFiles, Now: time.Now, Recorder: recorder, DataDir: f.Data,
		Config: *settings, StateDir: common.stateDir(), Ephemeral: ephemeral, ReadOnly: readOnly,
		RecordDir: f.recordDir,
	})
}

type gatewayCommand struct {
	Listen string `default:"127.0.0.1:8081" placeholder:"HOST:PORT" help:"The address to serve on (default: ${default})."`
	gatewayFlags
}

func (c *gatewayCommand) Run(ctx context.Context, common *commonFlags) (err error) {
	token := c.GatewayToken
	if c.GatewayTokenFile != "" {
		token, err = client.LoadOrCreateToken(c.GatewayTokenFile)
		if err != nil {
			return fmt.Errorf("--gateway-token-file: %w", err)
		}
	}
	handler, err := c.newGateway(
		common,
		token,
		telemetry.NewMetrics().Recorder("gateway", slog.LevelInfo),
		false,
		false,
	)
	if err != nil {
		return err
	}
	defer handler.Stop()
	if err := handler.OpenStore(); err != nil {
		return err
	}
	listener, err := listen(c.Listen)
	if err != nil {
		return err
	}
	handler.StorePolicies(ctx, common.timeout())
	handler.Watch()
	slog.Info("listening", "role", "gateway", "url", "http://"+listener.Addr().String())
	return httpserver.Serve(ctx, listener, handler, common.timeout())
}

func listen(address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen HOST:PORT", err)
	}
	return listener, nil
}
