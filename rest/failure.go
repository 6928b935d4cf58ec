package rest

import (
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/platform/httpserver"
)

func (r routes) reportFailures(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := next(c)
		if failure, ok := errors.AsType[*api.Error](err); ok {
			return r.report(c, failure)
		}
		return err
	}
}

// reject refuses a request that no tool has seen.
func (r routes) reject(c echo.Context, err error) error {
	failure := api.AsError(err)
	r.Metrics.Refused(failure.Code)
	if failure.Code == api.Unauthorized {
		r.challenge(c)
	}
	slog.Info(
		"refused",
		"role",
		"sidecar",
		"requestId",
		c.Response().Header().Get(api.RequestIDHeader),
		"code",
		failure.Code,
		"from",
		c.Request().RemoteAddr,
	)
	return r.reportUnread(c, failure)
}

// reportUnread answers at once, then throws the body away: most clients read no
// reply until they have sent it all, and would otherwise see only a reset.
func (r routes) reportUnread(c echo.Context, failure *api.Error) error {
	connection := http.NewResponseController(c.Response())
	_ = connection.EnableFullDuplex() // these fail only on a connection that has gone
	err := r.report(c, failure)
	_ = connection.Flush()
	if _, err := io.CopyN(io.Discard, c.Request().Body, 8*api.MaxBodyBytes); !errors.Is(err, io.EOF) {
		panic(http.ErrAbortHandler) // closes the connection, whose next bytes are not a request
	}
	return err
}

// report sends a failure in the form that the route's clients expect.
func (r routes) report(c echo.Context, failure *api.Error) error {
	switch c.Request().URL.Path {
	case "/mcp", "/mcp/":
		r.MCP.Refuse(c.Response(), failure)
	case "/", "/metadata":
		writeDetail(c.Response(), failure)
	default:
		httpserver.WriteError(c.Response(), failure)
	}
	return nil
}

// detail is wickworks' error body.
type detail[Detail any] struct {
	Detail Detail `json:"detail"`
}

// ownDetail is a failure that wickworks does not have, readable in either form.
type ownDetail struct {
	Detail string `json:"detail"`
	*api.Error
}

func writeDetail(w http.ResponseWriter, failure *api.Error) {
	fault, isWickworks := errors.AsType[*compute.Fault](failure)
	switch {
	case !isWickworks:
		httpserver.WriteFailure(w, failure, ownDetail{failure.Message, failure})
	case len(fault.Problems) > 0:
		httpserver.WriteJSON(w, http.StatusUnprocessableEntity, detail[[]compute.Problem]{fault.Problems})
	case fault.Shortage != nil:
		httpserver.WriteFailure(w, failure, detail[*compute.Shortage]{fault.Shortage})
	default:
		httpserver.WriteFailure(w, failure, detail[string]{failure.Message})
	}
}
