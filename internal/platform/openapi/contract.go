// Package openapi describes either role's routes as OpenAPI 3.1, and as a page.
package openapi

import (
	"cmp"
	"net/http"
	"reflect"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// Contract is what one role promises.
type Contract struct {
	Title, Description string
	// Access says, in paragraphs, how a caller gets in.
	Access []string
	// Keys is set where callers send an API key, which a server may not need; else they send the token.
	Keys bool
	// OpenIDConnectURL is the configuration of the provider whose tokens are accepted, if there is one.
	OpenIDConnectURL string
	Routes           []Route
}

// Add appends routes that come under one heading.
func (c *Contract) Add(heading string, routes ...Route) {
	for _, route := range routes {
		route.Heading = heading
		c.Routes = append(c.Routes, route)
	}
}

// Route is one method and path.
type Route struct {
	Method, Path string
	api.Spec
	// Heading, if set, groups the route in place of its scope.
	Heading string
	// Access says in sentences what a caller needs.
	Access string
	// FurtherScopes are needed besides Scope, each in the case that it maps to.
	FurtherScopes map[api.Scope]string
	// Open routes need no key or token.
	Open       bool
	Parameters []Parameter
	Input      *jsonbind.Schema // nil for no body
	Output     *jsonbind.Schema
	Text       string           // the media type of a result that is not JSON
	Failure    *jsonbind.Schema // nil for api.Error
	// Accepted is set where a request may get 202 with no body.
	Accepted bool
}

// Group is the heading that the route comes under.
func (r Route) Group() string { return cmp.Or(r.Heading, string(r.Scope), "No scope") }

// Parameter is a string in the path, the query or a header.
type Parameter struct {
	Name        string `json:"name"`
	In          string `json:"in"`
	Description string `json:"description"`
}

// Post describes an operation served at a path.
func Post[In, Out any](path string, operation api.Operation[In, Out]) Route {
	input := jsonbind.GatewayInputSchema[In]()
	// Models are told that a list is a string, but an encoded one is an array.
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if list := input.Properties[name]; list != nil && field.Type == reflect.TypeFor[api.List]() {
			list.Type, list.Types, list.Items = "", []string{"array", "string"}, &jsonbind.Schema{Type: "string"}
			list.Description = strings.TrimSpace(list.Description + " A sidecar always sends an array.")
		}
	}
	if _, binary := any(new(Out)).(api.Binary); binary {
		return Route{Method: http.MethodPost, Path: path, Spec: operation.Spec, Input: input, Text: api.BinaryType}
	}
	return Route{
		Method: http.MethodPost,
		Path:   path,
		Spec:   operation.Spec,
		Input:  input,
		Output: jsonbind.OutputSchema[Out](),
	}
}

// ServiceHeading groups the routes that describe the server itself.
const ServiceHeading = "Service"

// OpenRoutes describes what both roles serve to anyone.
func OpenRoutes() []Route {
	routes := []Route{
		{Path: "/health", Output: jsonbind.OutputSchema[api.Health](), Spec: api.Spec{
			Name:        "get_health",
			Title:       "Check health",
			Description: "The state as last seen. It answers at once, with status 200.",
		}},
		{Path: "/metrics", Text: echo.MIMETextPlain, Spec: api.Spec{
			Name:        "get_metrics",
			Title:       "Get metrics",
			Description: "Calls, errors, latency and the state of each part, for Prometheus.",
		}},
		{Path: "/openapi.json", Output: &jsonbind.Schema{Type: "object"}, Spec: api.Spec{
			Name: "get_openapi", Title: "Get this contract", Description: "These routes, as OpenAPI 3.1.",
		}},
		{Path: "/docs", Text: echo.MIMETextHTML, Spec: api.Spec{
			Name:        "get_docs",
			Title:       "Read this contract",
			Description: "These routes, as a page that loads nothing else.",
		}},
	}
	for i := range routes {
		routes[i].Method, routes[i].Heading, routes[i].Open = http.MethodGet, ServiceHeading, true
	}
	return routes
}
