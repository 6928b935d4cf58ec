package rest

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/drain"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

const (
	eventStreamType   = "text/event-stream"
	lastEventIDHeader = "Last-Event-ID"

	maxStreams = 128
	// streamPage is the most events read at once. A stream holds two pages at most, however slow its reader is.
	streamPage = 100
	// keepAliveEvery is well inside the idle time-outs of common proxies.
	keepAliveEvery = 10 * time.Second
	// recheckEvery is how soon a quiet stream notices that its key has been revoked, or its token has expired.
	recheckEvery = time.Second
	// retryAfter is the pause before asking a gateway again that could not answer.
	retryAfter = 500 * time.Millisecond
)

// streamParameters are the arguments of get_events that a stream takes in its query string.
var streamParameters = []string{"since", "types", "accountKey"}

// eventStreams serves GET /events. It remembers nothing: each stream loops on get_events with its own cursor.
type eventStreams struct {
	routes
	open atomic.Int64
}

func (s *eventStreams) serve(ctx context.Context, c echo.Context) error {
	open := s.open.Add(1)
	defer s.open.Add(-1)
	if open > maxStreams {
		return s.reject(c, api.Errorf(api.Overloaded,
			"this server already has %d event streams open; close one, or use another sidecar", maxStreams))
	}
	s.Metrics.EventStreams.Inc()
	defer s.Metrics.EventStreams.Dec()
	query, err := streamQuery(c.Request())
	if err != nil {
		return err
	}
	// The first page is read before the status is sent, so that a refusal is an ordinary error.
	page, err := s.Catalog.FollowEvents(ctx, *query)
	if err != nil {
		return err
	}
	if query.Since == nil { // a script that is restarted must not act on old events again
		page.Events = nil
	}
	c.Response().Header().Set("Cache-Control", "no-store")
	c.Response().Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	httpserver.Begin(c.Response(), http.StatusOK, eventStreamType)
	stream := &eventStream{response: c.Response()}
	stream.comment("connected")
	stream.page(page)
	stream.flush()

	ctx, cancel := drain.Until(ctx)
	defer cancel()
	query.Since, query.WaitSeconds = &page.Cursor, api.MaxWaitSeconds
	polls := make(chan poll)
	go s.follow(ctx, *query, polls)
	if err := s.relay(ctx, c.Request().Header, polls, stream); err != nil {
		stream.message("failure", api.AsError(err))
		stream.flush()
	}
	return nil
}

// streamQuery reads the request as arguments of get_events. A client that reconnects sends the same URL again,
// so Last-Event-ID overrides since.
func streamQuery(request *http.Request) (*api.EventsQuery, error) {
	parameters, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return nil, api.Errorf(api.InvalidArgument, "the query string cannot be read: %v", err)
	}
	arguments := map[string]string{}
	for name, values := range parameters {
		if !slices.Contains(streamParameters, name) {
			return nil, api.Errorf(api.InvalidArgument, "unknown parameter %q; the parameters are %s",
				api.Excerpt(name), strings.Join(streamParameters, ", "))
		}
		arguments[name] = strings.Join(values, ",")
	}
	if id := request.Header.Get(lastEventIDHeader); id != "" {
		arguments["since"] = id
	}
	query, err := jsonbind.Decode[api.EventsQuery](jsonbind.MustMarshal(arguments), nil)
	if err != nil {
		return nil, err
	}
	query.Limit = streamPage
	return query, nil
}

// poll is the outcome of one long poll.
type poll struct {
	page *api.Events
	err  error
}

// follow long-polls until ctx ends. After a failure it asks again from the same cursor, so nothing is lost.
func (s *eventStreams) follow(ctx context.Context, query api.EventsQuery, polls chan<- poll) {
	for ctx.Err() == nil {
		page, err := s.Catalog.FollowEvents(ctx, query)
		select {
		case polls <- poll{page, err}:
		case <-ctx.Done():
		}
		if err == nil {
			query.Since = &page.Cursor
		}
		if err != nil || !page.HasNews() { // a gateway that is stopping ends each wait at once
			select {
			case <-time.After(retryAfter):
			case <-ctx.Done():
			}
		}
	}
}

// relay writes what follow finds until ctx ends, which a failed write also causes.
// It returns an error if the caller may no longer read, or asking again cannot help.
func (s *eventStreams) relay(ctx context.Context, header http.Header, polls <-chan poll, stream *eventStream) error {
	recheck := time.NewTicker(recheckEvery)
	defer recheck.Stop()
	for {
		var next poll
		select {
		case <-ctx.Done():
		case <-recheck.C:
		case next = <-polls:
		}
		if ctx.Err() != nil {
			return nil
		}
		if err := s.checkStillAllowed(ctx, header); err != nil {
			return err
		}
		switch {
		case next.page != nil:
			stream.page(next.page)
		case next.err != nil && api.AsError(next.err).Status() < http.StatusInternalServerError:
			return next.err
		case next.err != nil:
			stream.comment("the gateway cannot be read; trying again")
		case time.Since(stream.flushedAt) >= keepAliveEvery:
			stream.comment("keep-alive")
		}
		stream.flush()
	}
}

func (s *eventStreams) checkStillAllowed(ctx context.Context, header http.Header) error {
	caller, err := s.Gate.Identify(header)
	if err == nil {
		_, err = s.Catalog.Tool(api.WithCaller(ctx, caller), api.GetEvents.Name)
	}
	return err
}

// eventStream writes server-sent events. Every value is JSON on one line, so no text in an event can start a field.
type eventStream struct {
	response  *echo.Response
	pending   bytes.Buffer
	lastID    *api.Cursor
	flushedAt time.Time
}

func (s *eventStream) comment(text string) { fmt.Fprintf(&s.pending, ": %s\n\n", text) }

func (s *eventStream) message(name string, data any) {
	fmt.Fprintf(&s.pending, "event: %s\ndata: %s\n\n", url.PathEscape(name), jsonbind.MustMarshal(data))
}

func (s *eventStream) id(id api.Cursor) {
	fmt.Fprintf(&s.pending, "id: %d\n", id)
	s.lastID = &id
}

func (s *eventStream) page(page *api.Events) {
	if len(page.Warnings) > 0 {
		s.message("warning", struct {
			Warnings []string `json:"warnings"`
		}{page.Warnings})
	}
	for _, event := range page.Events {
		s.id(event.ID)
		s.message(string(event.Type), event)
	}
	// An ID with no data moves the client's Last-Event-ID, so that it can reconnect before its first event.
	if s.lastID == nil || *s.lastID != page.Cursor {
		s.id(page.Cursor)
		s.pending.WriteByte('\n')
	}
}

func (s *eventStream) flush() {
	if s.pending.Len() == 0 {
		return
	}
	_, _ = s.pending.WriteTo(s.response) // net/http ends the request's context if this fails
	s.response.Flush()
	s.flushedAt = time.Now()
}
