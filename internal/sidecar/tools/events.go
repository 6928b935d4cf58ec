package tools

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/drain"
)

// maxEventWaits bounds the get_events calls that wait at once. It is below the number of calls that stdio
// runs at once, so waits never keep another call from being read.
const maxEventWaits = 128

func (c *Catalog) getEvents(ctx context.Context, query *api.EventsQuery) (*api.Events, error) {
	if query.WaitSeconds > 0 {
		if !c.eventWaits.TryAcquire(1) {
			return nil, api.Errorf(api.Overloaded,
				"%d calls are already waiting for events; try again later, or without waitSeconds", maxEventWaits)
		}
		defer c.eventWaits.Release(1)
	}
	return c.pollEvents(ctx, *query)
}

// FollowEvents is get_events for a stream. The stream has been counted, so its waits are not counted again.
func (c *Catalog) FollowEvents(ctx context.Context, query api.EventsQuery) (page *api.Events, err error) {
	err = c.options.Recorder.Observe(ctx, api.GetEvents.Name, func() error {
		_, err := c.Tool(ctx, api.GetEvents.Name)
		if err == nil {
			page, err = c.pollEvents(ctx, query)
		}
		return err
	})
	return page, err
}

// pollEvents keeps reading apart from waiting. A read is an ordinary call, with its time-out, its share of memory
// and the circuit breaker. A wait asks for only one event, so it needs no share, and it goes round the breaker.
func (c *Catalog) pollEvents(ctx context.Context, query api.EventsQuery) (*api.Events, error) {
	if err := c.hideAlerts(ctx, &query); err != nil {
		return nil, err
	}
	page, err := c.readEvents(ctx, query)
	if err != nil || page.HasNews() || query.WaitSeconds == 0 {
		return page, err
	}
	query.Since = &page.Cursor
	wait := query
	wait.Limit = 1
	waiting, cancel := drain.Until(ctx)
	defer cancel()
	extra := time.Duration(wait.WaitSeconds) * time.Second
	first, err := client.CallOptional(waiting, c.options.Gateway, api.GetEvents, &wait, extra)
	switch {
	case waiting.Err() != nil: // the server is stopping, or the caller has gone
		return page, nil
	case err != nil || !first.More:
		return first, err
	}
	return c.readEvents(ctx, query)
}

// accountEvents are the types that AccountsRead alone may read.
var accountEvents = []api.EventType{
	api.OrderEvent, api.FillEvent, api.ProtectionEvent, api.ApprovalEvent, api.HaltEvent, api.ResumeEvent,
	api.ConnectionEvent, api.StrategyEvent,
}

// hideAlerts keeps alerts' events, which carry notes and portfolios' symbols, from a caller who may not read alerts.
func (c *Catalog) hideAlerts(ctx context.Context, query *api.EventsQuery) error {
	refusal := c.permit(ctx, "reading alert events", api.GetAlerts.Scope)
	if slices.Contains(query.Types, string(api.AlertEvent)) {
		return refusal
	}
	if refusal != nil && len(query.Types) == 0 {
		for _, kind := range accountEvents {
			query.Types = append(query.Types, string(kind))
		}
	}
	return nil
}

func (c *Catalog) readEvents(ctx context.Context, query api.EventsQuery) (*api.Events, error) {
	release, err := c.options.Budget.Reserve(ctx, replyCopies*query.ReplyBytes())
	if err != nil {
		return nil, err
	}
	defer release()
	query.WaitSeconds = 0
	return client.Call(ctx, c.options.Gateway, api.GetEvents, &query)
}
