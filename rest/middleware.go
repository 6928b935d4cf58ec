package rest

import (
	"context"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

// Handlers that run for an admitted caller, whom ctx carries.
type (
	callerHandler func(ctx context.Context, c echo.Context) error
	bodyHandler   func(ctx context.Context, c echo.Context, body []byte) error
)

// checkOrigin gives the request its id, rejects unknown origins, and sets CORS headers for allowed ones.
func (r routes) checkOrigin(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		c.Response().Header().Set(api.RequestIDHeader, telemetry.RequestID(request.Header.Get(api.RequestIDHeader)))
		origin := request.Header.Get("Origin")
		if err := r.Gate.Check(request.Host, origin); err != nil {
			return r.reject(c, err)
		}
		if origin != "" && r.Gate.Shares(origin) {
			return r.cors(next)(c)
		}
		return next(c)
	}
}

func newCORS() echo.MiddlewareFunc {
	return middleware.CORSWithConfig(middleware.CORSConfig{
		AllowOriginFunc: func(string) (bool, error) { return true, nil }, // only listed origins get this far
		AllowMethods:    []string{http.MethodGet, http.MethodPost},
		ExposeHeaders: []string{
			api.RequestIDHeader, "Retry-After", echo.HeaderWWWAuthenticate, warningHeader,
			nextCursorHeader, cursorHeader,
		},
	})
}

// authenticated identifies the caller from the headers, before any of the body is read.
func (r routes) authenticated(surface api.Surface, next callerHandler) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		caller, err := r.Gate.Admit(request.Header)
		caller.Surface, caller.RequestID = surface, c.Response().Header().Get(api.RequestIDHeader)
		caller.OtherPage = caller.Key == "" && !r.Gate.Trusts(request.Host, request.Header.Get("Origin"))
		caller.Wickworks = c.Path() == "/"
		if err != nil {
			return r.reject(c, err)
		}
		return next(api.WithCaller(request.Context(), caller), c)
	}
}

func (r routes) withBody(surface api.Surface, next bodyHandler) echo.HandlerFunc {
	return r.authenticated(surface, func(ctx context.Context, c echo.Context) error { return r.readBody(ctx, c, next) })
}

func (r routes) readBody(ctx context.Context, c echo.Context, next bodyHandler) error {
	body, err := r.Bodies.ReadBody(ctx, c.Request().Body, c.Request().ContentLength)
	if err != nil {
		return r.reject(c, err)
	}
	defer body.Release()
	return next(ctx, c, body.Bytes)
}
