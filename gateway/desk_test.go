package gateway_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// bothRoles joins a sidecar's catalog to a gateway with two paper accounts, the second under that driver's name.
func bothRoles(t *testing.T, secondDriver string, prices feed.Feed) (*gateway.Server, *client.Client, *tools.Catalog) {
	t.Helper()
	settings, err := config.Parse("accounts: [{key: a, driver: paper}, {key: b, driver: paper}]", nil)
	if err != nil {
		t.Fatal(err)
	}
	settings.Accounts[1].DriverName = secondDriver
	recorder := telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug)
	s, err := gateway.New(
		gateway.Options{
			Token:    "token",
			Feeds:    feed.NewChain(prices),
			Now:      time.Now,
			Recorder: recorder,
			Config:   *settings,
			StateDir: t.TempDir(),
		},
	)
	if err != nil {
		t.Fatal(err)
	}
	s.Watch()
	t.Cleanup(s.Stop)
	client, err := client.NewClient(
		client.Options{Handler: s, Token: func() (string, error) { return "token", nil }, Timeout: time.Minute},
	)
	if err != nil {
		t.Fatal(err)
	}
	return s, client, tools.New(
		tools.Options{Gateway: client, Recorder: recorder, EnableWrite: true, MaxBars: api.DefaultMaxBars},
	)
}

func TestCallersWithoutAKeyReachOnlyPaper(t *testing.T) {
	keyless := api.WithCaller(t.Context(), api.Caller{Scopes: api.AgentScopes, PaperOnly: true})
	withKey := api.WithCaller(t.Context(), api.Caller{Scopes: api.AgentScopes, Key: "agent"})
	for driver, allowed := range map[string]bool{"paper": true, "a-broker": false} {
		_, client, catalog := bothRoles(t, driver, demo.New(time.Now))
		check := func(who string) {
			for name, arguments := range map[string]string{
				"get_quote": `{"symbols":"DEMO-FX"}`, "get_funds": `{"accountKey":"a"}`,
				"halt_trading": `{"reason":"a test"}`,
				"compute":      `{"symbol":"DEMO-FX","timeframe":"1h","indicators":{"rsi":true}}`,
			} {
				_, err := catalog.Call(keyless, name, []byte(arguments))
				if allowed && err != nil ||
					!allowed &&
						(!api.HasCode(err, api.Forbidden) || !strings.Contains(err.Error(), "tickside keys create")) {
					t.Errorf("with %s, %s answered %s with %v", driver, who, name, err)
				}
			}
		}
		check("the gateway") // the sidecar has heard nothing yet
		if err := client.Probe(t.Context()); err != nil {
			t.Fatal(err)
		}
		check("the sidecar")
		scoped := 0
		for _, tool := range catalog.Tools(keyless) {
			if tool.Scope != api.NoScope {
				scoped++
			}
		}
		if _, err := catalog.Call(
			withKey,
			"get_funds",
			[]byte(`{"accountKey":"b"}`),
		); err != nil ||
			(scoped > 0) != allowed {
			t.Errorf("with %s, %d scoped tools are listed, and a key got %v", driver, scoped, err)
		}
	}
}

// heldFeed holds prices back until they are released.
type heldFeed struct {
	feed.Feed
	asked, released chan struct{}
}

func (f heldFeed) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	select {
	case f.asked <- struct{}{}:
	case <-f.released:
	}
	<-f.released
	return f.Feed.PriceHistory(ctx, symbol, from)
}

func TestStopWaitsForACallWhoseCallerHasGone(t *testing.T) {
	prices := heldFeed{demo.New(time.Now), make(chan struct{}), make(chan struct{})}
	s, _, catalog := bothRoles(t, "paper", prices)
	caller := api.WithCaller(t.Context(), api.Caller{Scopes: api.AgentScopes})
	ctx, leave := context.WithCancel(caller)
	go func() {
		<-prices.asked
		leave()
	}()
	order := []byte(`{"accountKey":"a","symbol":"DEMO-STOCK","side":"buy","quantity":1}`)
	if _, err := catalog.Call(ctx, "place_order", order); !api.HasCode(err, api.OutcomeUnknown) {
		t.Errorf("got %v", err)
	}
	stopped := make(chan struct{})
	go func() {
		s.Stop()
		close(stopped)
	}()
	select {
	case <-stopped:
		t.Error("it stopped with an order under way")
	case <-time.After(50 * time.Millisecond):
	}
	close(prices.released)
	<-stopped
	if _, err := catalog.Call(caller, "place_order", order); !api.HasCode(err, api.Overloaded) {
		t.Errorf("after stopping, got %v", err)
	}
}
