package rest

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/web"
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

// report sends a failure in the form that the route's clients expect.
func (r routes) report(c echo.Context, failure *api.Error) error {
	switch c.Request().URL.Path {
	case "/mcp", "/mcp/":
		r.MCP.Refuse(c.Response(), failure)
	case "/", "/metadata":
		writeDetail(c.Response(), failure)
	default:
		web.WriteError(c.Response(), failure)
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
	fault, isWickworks := errors.AsType[*api.ComputeFault](failure)
	switch {
	case !isWickworks:
		web.WriteFailure(w, failure, ownDetail{failure.Message, failure})
	case len(fault.Problems) > 0:
		web.WriteJSON(w, http.StatusUnprocessableEntity, detail[[]api.Problem]{fault.Problems})
	case fault.Shortage != nil:
		web.WriteFailure(w, failure, detail[*api.Shortage]{fault.Shortage})
	default:
		web.WriteFailure(w, failure, detail[string]{failure.Message})
	}
}
