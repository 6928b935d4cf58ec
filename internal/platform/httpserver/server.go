// Package httpserver is the HTTP plumbing that both roles share.
package httpserver

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/drain"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// Time-outs for slow clients.
const (
	HeaderTimeout = 5 * time.Second
	// TransferTimeout is the time allowed for a request's body, and again for its reply.
	TransferTimeout = 30 * time.Second
	// StallTimeout is below the default wait for memory, so that the requests
	// queued behind a client that has stopped still get their turn.
	StallTimeout = 8 * time.Second
	IdleTimeout  = 2 * time.Minute
)

// Serve answers on the listener until ctx ends, then finishes the calls under
// way. callTimeout is the longest that one step of a call may wait.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, callTimeout time.Duration) error {
	server := &http.Server{
		Handler:           pace(handler),
		BaseContext:       func(net.Listener) context.Context { return drain.With(context.Background(), ctx) },
		ReadHeaderTimeout: HeaderTimeout,
		ReadTimeout:       TransferTimeout, // for a body that no handler reads
		IdleTimeout:       IdleTimeout,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	slog.Info("draining")
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout+HeaderTimeout)
	defer cancel()
	if server.Shutdown(draining) != nil {
		slog.Warn("closing connections that did not finish")
		return server.Close()
	}
	return nil
}

// NewRouter returns a router whose own errors read as wickworks' do, and
// whose handlers' errors are sent by WriteError.
func NewRouter() *echo.Echo {
	router := echo.New()
	router.HTTPErrorHandler = func(err error, c echo.Context) {
		if routing, ok := errors.AsType[*echo.HTTPError](err); ok {
			WriteJSON(c.Response(), routing.Code, struct {
				Detail string `json:"detail"`
			}{http.StatusText(routing.Code)})
			return
		}
		WriteError(c.Response(), api.AsError(err))
	}
	return router
}

// BeginJSON sends the status and headers of a JSON reply.
func BeginJSON(w http.ResponseWriter, status int) { Begin(w, status, echo.MIMEApplicationJSON) }

// Begin sends the status and headers of a reply.
func Begin(w http.ResponseWriter, status int, mediaType string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
}

// Write sends JSON that is already encoded. If that fails, the caller has gone.
func Write(w http.ResponseWriter, status int, encoded []byte) {
	WriteAs(w, status, echo.MIMEApplicationJSON, encoded)
}

// WriteAs is Write for any media type.
func WriteAs(w http.ResponseWriter, status int, mediaType string, encoded []byte) {
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded)))
	Begin(w, status, mediaType)
	_, _ = w.Write(encoded)
}

// WriteJSON encodes and sends a value.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	encoded, err := jsonbind.Marshal(value)
	if err != nil {
		slog.Error("cannot encode a reply", "cause", err.Error())
		WriteError(w, api.AsError(err))
		return
	}
	Write(w, status, encoded)
}

// WriteError sends a failure in the usual form.
func WriteError(w http.ResponseWriter, failure *api.Error) {
	WriteFailure(w, failure, failure)
}

// WriteFailure sends body with the status and headers that suit the failure.
func WriteFailure(w http.ResponseWriter, failure *api.Error, body any) {
	switch failure.Code {
	case api.Unauthorized:
		if w.Header().Get("WWW-Authenticate") == "" {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
	case api.ProviderUnavailable:
		w.Header().Set("Retry-After", "5")
	case api.Overloaded, api.RateLimited:
		w.Header().Set("Retry-After", "1")
	}
	WriteJSON(w, failure.Status(), body)
}

// BearerToken returns the token of an Authorization header.
func BearerToken(header http.Header) (token string, ok bool) {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", false
	}
	return strings.TrimSpace(token), true
}
