package client

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

const (
	probeEvery   = 500 * time.Millisecond
	probeTimeout = 1500 * time.Millisecond
)

// healthState is what the last calls showed. Before any, both parts count as down.
type healthState struct {
	reached bool
	brokers api.State
	store   api.State
	failure *api.Error
	status  *api.GatewayStatus // the last good one
}

// States returns the gateway's and its brokers' states as last seen. It never waits.
func (c *Client) States() (gateway, brokers api.State) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case !c.lastSeen.reached:
		return api.Down, api.Down
	case c.lastSeen.brokers == "":
		return api.Degraded, api.Down
	}
	return api.Up, c.lastSeen.brokers
}

// StoreState returns the state of the gateway's database as last seen, or "" if it does not say.
func (c *Client) StoreState() api.State {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.lastSeen.store
}

// observe records a call's outcome. An error from the gateway itself shows that it is up.
func (c *Client) observe(err error) {
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errNoRoute) {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if api.HasCode(err, api.StoreUnavailable) {
		c.lastSeen.store = api.Down // until the next probe
	}
	reached := !api.HasCode(err, api.GatewayUnavailable)
	switch {
	case !reached && (c.lastSeen.reached || c.lastSeen.failure == nil):
		slog.Warn("gateway down", "error", err.Error())
	case reached && !c.lastSeen.reached && c.lastSeen.failure != nil:
		slog.Info("gateway up", "gateway", c.address)
	}
	c.lastSeen.reached = reached
	if !reached {
		c.lastSeen.failure = api.AsError(err)
	}
}

func (c *Client) lastFailure() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.lastSeen.failure
}

// Probe asks the gateway for its status once, and records the answer.
func (c *Client) Probe(ctx context.Context) error {
	reply, err := c.send(
		ctx,
		&call{
			name:    api.GetStatus.Name,
			body:    []byte("{}"),
			via:     c.reads,
			timeout: min(probeTimeout, c.options.Timeout),
		},
	)
	if api.HasCode(err, api.GatewayUnavailable) || ctx.Err() != nil {
		return err
	}
	var status api.GatewayStatus
	if err == nil && (json.Unmarshal(reply, &status) != nil || api.Validate(&status) != nil) {
		status, err = api.GatewayStatus{}, c.unavailable("sent an invalid response to %s", api.GetStatus.Name)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.lastSeen.brokers, c.lastSeen.store = status.Brokers, status.Store
	if err == nil {
		c.lastSeen.status = &status
	}
	return err
}

// ServesKeyless reports whether the gateway, as last seen, gives the scope to
// a PaperOnly caller. Until it has answered once, the gateway's own check is the only one.
func (c *Client) ServesKeyless(scope api.Scope) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch status := c.lastSeen.status; {
	case status == nil:
		return true
	case status.PaperOnly == nil:
		return scope == api.MarketData
	default:
		return *status.PaperOnly
	}
}

// Watch probes until ctx ends, which keeps States fresh and closes the breaker
// when the gateway returns. It waits up to maxWait for the first answer.
func (c *Client) Watch(ctx context.Context, maxWait time.Duration) {
	first := make(chan struct{})
	go func() {
		_ = c.Probe(ctx) // recorded, and logged when it changes
		close(first)
		ticker := time.NewTicker(probeEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				_ = c.Probe(ctx)
			}
		}
	}()
	select {
	case <-first:
	case <-time.After(maxWait):
	}
}

// Publish adds the gateway's and the breaker's states to the metrics.
func (c *Client) Publish(metrics *telemetry.Metrics) {
	metrics.Up("tickside_gateway_up", "1 if the gateway answered when last asked.", nil, func() api.State {
		gateway, _ := c.States()
		return gateway
	})
	metrics.Gauge(
		"tickside_gateway_breaker_state",
		"0 closed, 1 half open, 2 open.",
		nil,
		func() float64 { return float64(c.breaker.State()) },
	)
}
