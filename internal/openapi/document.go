// Package openapi describes either role's routes as OpenAPI 3.1, and as a page.
package openapi

import (
	"net/http"
	"strings"
	"sync"

	"github.com/goccy/go-json"
	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/web"
)

// Contract is what one role promises.
type Contract struct {
	Title, Description string
	// Keys is set where callers send an API key, which a server may not need; else they send the token.
	Keys   bool
	Routes []Route
}

// Route is one method and path.
type Route struct {
	Method, Path string
	api.Spec
	// Open routes need no key or token.
	Open       bool
	Parameters []Parameter
	Input      *api.Schema // nil for no body
	Output     *api.Schema // nil for plain text
	Failure    *api.Schema // nil for api.Error
	// Accepted is set where a request may get 202 with no body.
	Accepted bool
}

// Parameter is a string in the path, the query or a header.
type Parameter struct {
	Name        string `json:"name"`
	In          string `json:"in"`
	Description string `json:"description"`
}

// Post describes an operation served at a path.
func Post[In, Out any](path string, operation api.Operation[In, Out]) Route {
	return Route{Method: http.MethodPost, Path: path, Spec: operation.Spec, Input: api.InputSchema[In](), Output: api.OutputSchema[Out]()}
}

// OpenRoutes describes what both roles serve to anyone.
func OpenRoutes() []Route {
	return []Route{
		{Method: http.MethodGet, Path: "/health", Open: true, Output: api.OutputSchema[api.Health](), Spec: api.Spec{
			Name: "get_health", Title: "Check health", Description: "The state as last seen. It answers at once, with status 200.",
		}},
		{Method: http.MethodGet, Path: "/metrics", Open: true, Spec: api.Spec{
			Name: "get_metrics", Title: "Get metrics", Description: "Calls, errors, latency and the state of each part, for Prometheus.",
		}},
	}
}

type document struct {
	OpenAPI    string                          `json:"openapi"`
	Info       info                            `json:"info"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components components                      `json:"components"`
}

type info struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	Version     string `json:"version"`
}

type components struct {
	Schemas         map[string]*api.Schema    `json:"schemas"`
	SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme,omitempty"`
	In     string `json:"in,omitempty"`
	Name   string `json:"name,omitempty"`
}

type operation struct {
	OperationID string                `json:"operationId"`
	Summary     string                `json:"summary"`
	Description string                `json:"description"`
	Tags        []string              `json:"tags"`
	Security    []map[string][]string `json:"security"`
	Parameters  []parameter           `json:"parameters,omitempty"`
	RequestBody *body                 `json:"requestBody,omitempty"`
	Responses   map[string]body       `json:"responses"`
}

type parameter struct {
	Parameter
	Required bool        `json:"required"`
	Schema   *api.Schema `json:"schema"`
}

type body struct {
	Description string           `json:"description"`
	Content     map[string]media `json:"content,omitempty"`
}

type media struct {
	Schema *api.Schema `json:"schema"`
}

func jsonBody(description string, schema *api.Schema) body {
	return body{description, map[string]media{"application/json": {schema}}}
}

// Group is the heading that the route comes under.
func (r Route) Group() string {
	if r.Scope == api.NoScope {
		return "No scope"
	}
	return string(r.Scope)
}

func (c Contract) operation(route Route) operation {
	failure := route.Failure
	if failure == nil {
		failure = &api.Schema{Ref: "#/components/schemas/Error"}
	}
	op := operation{
		OperationID: route.Name, Summary: route.Title, Description: route.Description, Tags: []string{route.Group()},
		Security:  []map[string][]string{},
		Responses: map[string]body{"200": jsonBody("The result.", route.Output), "default": jsonBody("A failure.", failure)},
	}
	if !route.Open {
		op.Security = append(op.Security, map[string][]string{"bearer": {}})
	}
	if !route.Open && c.Keys {
		op.Security = append(op.Security, map[string][]string{"apiKey": {}}, map[string][]string{})
	}
	for _, p := range route.Parameters {
		op.Parameters = append(op.Parameters, parameter{p, p.In == "path", &api.Schema{Type: "string"}})
	}
	if route.Input != nil {
		op.RequestBody = new(jsonBody("The arguments.", route.Input))
	}
	if route.Output == nil {
		op.Responses["200"] = body{"The result.", map[string]media{"text/plain": {&api.Schema{Type: "string"}}}}
	}
	if route.Accepted {
		op.Responses["202"] = body{Description: "Accepted; there is nothing to say."}
	}
	return op
}

// JSON returns the OpenAPI document.
func (c Contract) JSON() ([]byte, error) {
	doc := document{
		OpenAPI: "3.1.0", Info: info{c.Title, c.Description, api.Version}, Paths: map[string]map[string]operation{},
		Components: components{
			Schemas:         map[string]*api.Schema{"Error": api.OutputSchema[api.Error]()},
			SecuritySchemes: map[string]securityScheme{"bearer": {Type: "http", Scheme: "bearer"}},
		},
	}
	if c.Keys {
		doc.Components.SecuritySchemes["apiKey"] = securityScheme{Type: "apiKey", In: "header", Name: "X-API-Key"}
	}
	for _, route := range c.Routes {
		if doc.Paths[route.Path] == nil {
			doc.Paths[route.Path] = map[string]operation{}
		}
		doc.Paths[route.Path][strings.ToLower(route.Method)] = c.operation(route)
	}
	encoded, err := json.MarshalIndentWithOption(doc, "", "  ", json.DisableHTMLEscape())
	return append(encoded, '\n'), err
}

// Mount serves /openapi.json and /docs. The contract is built when first asked for.
func Mount(router *echo.Echo, build func() Contract) {
	contract := sync.OnceValue(build)
	encoded := sync.OnceValues(func() ([]byte, error) { return contract().JSON() })
	page := sync.OnceValues(func() ([]byte, error) { return contract().html() })
	router.GET("/openapi.json", func(c echo.Context) error {
		document, err := encoded()
		if err == nil {
			web.Write(c.Response(), http.StatusOK, document)
		}
		return err
	})
	router.GET("/docs", func(c echo.Context) error {
		html, err := page()
		if err != nil {
			return err
		}
		c.Response().Header().Set("Content-Security-Policy", pagePolicy())
		return c.HTMLBlob(http.StatusOK, html)
	})
}
