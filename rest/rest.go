// Package rest is the sidecar's HTTP routes and middleware.
package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/platform/openapi"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/access"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/internal/sidecar/ui"
)

// MCP is the protocol served under /mcp.
type MCP interface {
	ServeRPC(ctx context.Context, w http.ResponseWriter, r *http.Request, body []byte) error
	ServeMethod(ctx context.Context, w http.ResponseWriter, r *http.Request, method string, body []byte) error
	Refuse(w http.ResponseWriter, failure *api.Error)
}

// Options configure the routes.
type Options struct {
	Catalog  *tools.Catalog
	MCP      MCP
	Gate     *access.Gate
	Toolsets tools.Toolsets
	// Bodies bounds the memory that request bodies take.
	Bodies  *memory.Budget
	Metrics *telemetry.Metrics
}

type routes struct {
	Options
	cors echo.MiddlewareFunc
}

// mcpMethods are also served without an envelope, as POST /mcp/METHOD.
var mcpMethods = []string{"initialize", "tools/list", "tools/call"}

// New returns the sidecar's handler.
func New(options Options) http.Handler {
	r := routes{options, newCORS()}
	router := httpserver.NewRouter()
	router.Pre(r.checkOrigin)
	router.Use(r.reportFailures)

	router.Match([]string{http.MethodGet, http.MethodHead}, "/health", r.health)
	router.GET("/metrics", echo.WrapHandler(options.Metrics.Handler()))
	openapi.Mount(router, r.servedContract)
	r.mountOAuth(router)
	ui.Mount(router)
	router.POST("/", r.withBody(api.REST, r.call(api.Compute.Name)))
	router.GET("/", toWorkspace)
	router.GET("/metadata", r.withBody(api.REST, r.call(api.GetMetadata.Name)))
	router.GET("/tools", r.authenticated(api.REST, r.listTools))
	router.GET("/tools/:name", r.authenticated(api.REST, r.describeTool))
	router.POST("/tools/:name", r.authenticated(api.REST, r.callTool))
	streams := &eventStreams{routes: r}
	router.GET("/events", r.authenticated(api.REST, streams.serve))

	for _, path := range []string{"/mcp", "/mcp/"} {
		router.Any(path, r.otherMCPMethods())
		router.POST(path, r.withBody(api.MCP, func(ctx context.Context, c echo.Context, body []byte) error {
			return r.MCP.ServeRPC(ctx, c.Response(), c.Request(), body)
		}))
	}
	for _, method := range mcpMethods {
		router.POST("/mcp/"+method, r.withBody(api.MCP, func(ctx context.Context, c echo.Context, body []byte) error {
			return r.MCP.ServeMethod(ctx, c.Response(), c.Request(), method, body)
		}))
	}
	return router
}

func onlyPost(c echo.Context) error {
	c.Response().Header().Set("Allow", http.MethodPost)
	return echo.ErrMethodNotAllowed
}

// toWorkspace redirects a browser from the root URL to the workspace. Scripts get wickworks' answer.
func toWorkspace(c echo.Context) error {
	if strings.Contains(c.Request().Header.Get("Accept"), echo.MIMETextHTML) {
		return c.Redirect(http.StatusFound, "ui")
	}
	return onlyPost(c)
}

func (r routes) health(c echo.Context) error {
	httpserver.WriteJSON(c.Response(), http.StatusOK, r.Catalog.Health())
	return nil
}

type toolList struct {
	Tools []json.RawMessage `json:"tools"`
}

func (r routes) listTools(ctx context.Context, c echo.Context) error {
	asked, err := tools.ParseToolsets(c.QueryParam("toolsets"))
	if err == nil {
		httpserver.WriteJSON(c.Response(), http.StatusOK, toolList{r.Catalog.List(ctx, r.Toolsets, asked)})
	}
	return err
}

func (r routes) describeTool(ctx context.Context, c echo.Context) error {
	tool, err := r.Catalog.Tool(ctx, c.Param("name"))
	if err == nil {
		httpserver.WriteJSON(c.Response(), http.StatusOK, tool.Full())
	}
	return err
}

// cutWarningHeader, set to omit, is sent by a client that reads nextCursor, more and truncated itself.
const cutWarningHeader = "X-Tickside-Cut-Warning"

func (r routes) callTool(ctx context.Context, c echo.Context) error {
	name := c.Param("name")
	tool, err := r.Catalog.Tool(ctx, name)
	if err != nil {
		_, _ = r.Catalog.Call(ctx, name, nil) // refused again, which records it
		return r.reportUnread(c, api.AsError(err))
	}
	if c.Request().Header.Get(cutWarningHeader) == "omit" {
		caller := api.CallerOf(ctx)
		caller.ReadsCuts = true
		ctx = api.WithCaller(ctx, caller)
	}
	if prefersCSV(c.Request()) {
		return r.readBody(ctx, c, r.callForCSV(tool, name))
	}
	return r.readBody(ctx, c, r.call(name))
}

func (r routes) call(name string) bodyHandler {
	return func(ctx context.Context, c echo.Context, arguments []byte) error {
		result, err := r.Catalog.Call(ctx, name, arguments)
		if err != nil {
			return err
		}
		defer result.Release()
		httpserver.WriteAs(
			c.Response(),
			http.StatusOK,
			cmp.Or(result.ImageType, echo.MIMEApplicationJSON),
			result.Bytes,
		)
		return nil
	}
}
