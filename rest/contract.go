package rest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/openapi"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/internal/sidecar/ui"
)

// These shapes only describe what the MCP routes take and give.
type (
	rpcMessage struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id,omitempty"`
		Method  string          `json:"method,omitempty"`
		Params  json.RawMessage `json:"params,omitempty"`
		Result  json.RawMessage `json:"result,omitempty"`
		Error   json.RawMessage `json:"error,omitempty"`
	}
	callParams struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments,omitempty"`
	}
	callResult struct {
		Content []struct {
			Type     string `json:"type"`
			Text     string `json:"text,omitempty"`
			Data     []byte `json:"data,omitempty"`
			MimeType string `json:"mimeType,omitempty"`
		} `json:"content"`
		StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
		IsError           bool            `json:"isError"`
	}
	initializeParams struct {
		ProtocolVersion string `json:"protocolVersion,omitempty"`
	}
	initializeResult struct {
		ProtocolVersion string          `json:"protocolVersion"`
		Capabilities    json.RawMessage `json:"capabilities"`
		ServerInfo      json.RawMessage `json:"serverInfo"`
		Instructions    string          `json:"instructions"`
	}
	listings struct {
		Tools []tools.Listing `json:"tools"`
	}
)

var (
	toolsetsParameter = openapi.Parameter{
		Name:        "toolsets",
		In:          "query",
		Description: "Comma-separated jobs (analysis, trading, strategies, workspace) or scopes to list tools for.",
	}
	formatParameter = openapi.Parameter{Name: "format", In: "query", Description: "json, or markdown for tables."}
	// mayWrite marks the routes that can reach any tool.
	mayWrite = api.Effect{Writes: true}
)

// Contract describes the sidecar's routes, with every tool of the catalog.
func Contract(catalog *tools.Catalog) openapi.Contract {
	contract := openapi.Contract{
		Title: "Tickside",
		Keys:  true,
		Description: "Each tool is POST /tools/NAME, with its arguments as the body. " +
			"With Accept: text/csv the reply is the result's main table. " +
			"The same tools are served over MCP at /mcp.",
		Access: []string{
			"A server with no keys gives every scope but Operator to all callers, if it listens on loopback and has " +
				"only paper accounts. Otherwise a scope needs a key. To make one, run on the server: " +
				api.CreateKeyCommand(api.MarketData) + ". Once there is a key, calls must send one, " +
				"as Authorization: Bearer KEY or X-API-Key: KEY.",
			"Tools are grouped by the scope that the key needs. Some need a further scope for certain arguments, " +
				"and each says so: compute needs none for bars in the request, but MarketData to read them by symbol.",
			"The tools of PortfoliosWrite, TradingExecute and AppControl, and any other that can send an order, " +
				"are off whatever the key unless the server was started with --enable-write. " +
				"GET /tools lists those that you may call now.",
		},
	}
	byName := map[string]*tools.Tool{}
	for _, tool := range catalog.All() {
		byName[tool.Name] = tool
		route := openapi.Route{
			Method: http.MethodPost,
			Path:   "/tools/" + tool.Name,
			Spec:   tool.Spec,
			Input:  tool.InputSchema(),
			Output: tool.OutputSchema(),
		}
		describeAccess(&route, tool)
		if tool.ImageType != "" {
			route.Output = nil
		}
		route.Example = cmp.Or(route.Example, "{}")
		contract.Routes = append(contract.Routes, route)
	}
	contract.Add("Any tool", anyToolRoutes()...)
	contract.Add("Events", eventsRoute())
	contract.Add("MCP", mcpRoutes()...)
	contract.Add("wickworks", wickworksRoutes()...)
	contract.Add("Workspace page", ui.Routes()...)
	for i, route := range contract.Routes {
		if tool := byName[sameAccess[route.Name]]; tool != nil {
			describeAccess(&contract.Routes[i], tool)
		}
	}
	contract.Routes = append(contract.Routes, openapi.OpenRoutes()...)
	contract.Add(
		openapi.ServiceHeading,
		openapi.Route{Method: http.MethodHead, Path: "/health", Open: true, Spec: api.Spec{
			Name:        "head_health",
			Title:       "Check health, with no body",
			Description: "For probes that read only the status.",
		}},
	)
	return contract
}

// sameAccess names, for a route that is not a tool's own, the tool whose rules of access it follows.
var sameAccess = map[string]string{"stream_events": api.GetEvents.Name, "wickworks_compute": api.Compute.Name}

func describeAccess(route *openapi.Route, tool *tools.Tool) {
	route.Access, route.FurtherScopes = tool.Access(), map[api.Scope]string{}
	for _, further := range tool.FurtherScopes {
		route.FurtherScopes[further.Scope] = further.When
	}
}

func eventsRoute() openapi.Route {
	return openapi.Route{
		Method: http.MethodGet, Path: "/events", Text: eventStreamType,
		Spec: api.Spec{
			Name: "stream_events", Title: "Follow events", Scope: api.GetEvents.Scope,
			Description: "The events of get_events as server-sent events, without end. Each has its id, its type as " +
				"the event's name, and itself as the data. A warning says that events may have been missed, " +
				"and a failure says why the stream ends.",
		},
		Parameters: []openapi.Parameter{
			{Name: "since", In: "query", Description: "A cursor or an event's id. Without it, the stream starts now."},
			{Name: "types", In: "query", Description: "Comma-separated types of event."},
			{Name: "accountKey", In: "query", Description: "Leave it out for every account."},
			{Name: lastEventIDHeader, In: "header", Description: "The last id received. It overrides since."},
		},
	}
}

func wickworksRoutes() []openapi.Route {
	failure := &jsonbind.Schema{Type: "object", Required: []string{"detail"}, Properties: map[string]*jsonbind.Schema{
		"detail": {
			AnyOf: []*jsonbind.Schema{
				{Type: "string"},
				jsonbind.OutputSchema[compute.Shortage](),
				jsonbind.OutputSchema[[]compute.Problem](),
			},
		},
	}}
	compute := openapi.Post("/", api.Compute)
	compute.Name, compute.Title, compute.Failure = "wickworks_compute", "Compute, as wickworks does", failure
	compute.Description = "The compute tool, with wickworks' errors: the body of a failure is {detail}, and a broken " +
		"schema is status 422."
	return []openapi.Route{
		compute,
		{
			Method:  http.MethodGet,
			Path:    "/metadata",
			Output:  jsonbind.OutputSchema[api.Metadata](),
			Failure: failure,
			Spec: api.Spec{
				Name:        "wickworks_metadata",
				Title:       api.GetMetadata.Title,
				Description: "The result of the metadata tool. The body of a failure is {detail}.",
			},
		},
	}
}

func anyToolRoutes() []openapi.Route {
	name := []openapi.Parameter{{Name: "name", In: "path", Description: "The tool's name."}}
	return []openapi.Route{
		{
			Method:     http.MethodGet,
			Path:       "/tools",
			Output:     jsonbind.OutputSchema[listings](),
			Parameters: []openapi.Parameter{toolsetsParameter},
			Spec: api.Spec{
				Name:        "list_tools",
				Title:       "List tools",
				Description: "The tools that the caller may use.",
			},
		},
		{
			Method:     http.MethodGet,
			Path:       "/tools/{name}",
			Output:     jsonbind.OutputSchema[tools.Listing](),
			Parameters: name,
			Spec: api.Spec{
				Name:        "describe_tool",
				Title:       "Describe a tool",
				Description: "One tool, with its scope and both schemas.",
			},
		},
		{
			Method:     http.MethodPost,
			Path:       "/tools/{name}",
			Input:      &jsonbind.Schema{Type: "object"},
			Output:     &jsonbind.Schema{Type: "object"},
			Parameters: name,
			Spec: api.Spec{
				Name:        "call_tool",
				Title:       "Call a tool by name",
				Effect:      mayWrite,
				ImageType:   api.PNG,
				Description: "Any tool, by its own name or by another product's name for it.",
			},
		},
	}
}

func mcpRoutes() []openapi.Route {
	parameters := []openapi.Parameter{toolsetsParameter, formatParameter}
	messages := &jsonbind.Schema{
		AnyOf: []*jsonbind.Schema{jsonbind.OutputSchema[rpcMessage](), jsonbind.OutputSchema[[]rpcMessage]()},
	}
	method := func(name, example string, input, output *jsonbind.Schema) openapi.Route {
		return openapi.Route{
			Method:     http.MethodPost,
			Path:       "/mcp/" + name,
			Input:      input,
			Output:     output,
			Parameters: parameters,
			Spec: api.Spec{
				Name: "mcp_" + strings.ReplaceAll(name, "/", "_"), Title: "MCP's " + name, Example: example,
				Description: "The method's params in and its result out, with no JSON-RPC envelope.",
			},
		}
	}
	rpc := openapi.Route{
		Method:     http.MethodPost,
		Path:       "/mcp",
		Input:      messages,
		Output:     messages,
		Failure:    messages,
		Accepted:   true,
		Parameters: parameters,
		Spec: api.Spec{
			Name:    "mcp",
			Title:   "Model Context Protocol",
			Effect:  mayWrite,
			Example: `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`,
			Description: "Stateless JSON-RPC, one message or a batch, for every revision from 2024-11-05 to " +
				"2026-07-28. Replies are JSON, and failures are JSON-RPC errors. A notification gets 202 and no body.",
		},
	}
	slashed := rpc
	slashed.Path, slashed.Name, slashed.Title = "/mcp/", "mcp_slash", "The same as /mcp"
	call := method(
		"tools/call",
		`{"name": "`+api.GetQuote.Name+`", "arguments": `+api.GetQuote.Example+`}`,
		jsonbind.OutputSchema[callParams](),
		jsonbind.OutputSchema[callResult](),
	)
	call.Effect = mayWrite
	return []openapi.Route{
		rpc,
		slashed,
		method(
			"initialize",
			`{"protocolVersion": "2025-11-25"}`,
			jsonbind.OutputSchema[initializeParams](),
			jsonbind.OutputSchema[initializeResult](),
		),
		method("tools/list", "{}", jsonbind.OutputSchema[api.NoArguments](), jsonbind.OutputSchema[listings]()),
		call,
	}
}
