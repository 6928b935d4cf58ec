package rest

import (
	"net/http"
	"strings"

	"github.com/goccy/go-json"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/openapi"
	"github.com/tickside/tickside/internal/tools"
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
			Type string `json:"type"`
			Text string `json:"text,omitempty"`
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
	toolsetsParameter = openapi.Parameter{Name: "toolsets", In: "query", Description: "Comma-separated scopes whose tools to list, beside those that need none."}
	formatParameter   = openapi.Parameter{Name: "format", In: "query", Description: "json, or markdown for tables."}
)

// Contract describes the sidecar's routes, with every tool of the catalog.
func Contract(catalog *tools.Catalog) openapi.Contract {
	contract := openapi.Contract{
		Title: "Tickside", Keys: true,
		Description: "Each tool is POST /tools/NAME, with its arguments as the body. The same tools are served over MCP at /mcp. " +
			"Once the operator has created a key, send one as Authorization: Bearer or X-API-Key; the headings name the scope that it needs.",
	}
	for _, tool := range catalog.All() {
		contract.Routes = append(contract.Routes, openapi.Route{
			Method: http.MethodPost, Path: "/tools/" + tool.Name, Spec: tool.Spec, Input: tool.InputSchema(), Output: tool.OutputSchema(),
		})
	}
	contract.Routes = append(contract.Routes, wickworksRoutes()...)
	contract.Routes = append(contract.Routes, openapi.OpenRoutes()...)
	contract.Routes = append(contract.Routes, discoveryRoutes()...)
	contract.Routes = append(contract.Routes, mcpRoutes()...)
	return contract
}

func wickworksRoutes() []openapi.Route {
	failure := &api.Schema{Type: "object", Required: []string{"detail"}, Properties: map[string]*api.Schema{
		"detail": {AnyOf: []*api.Schema{{Type: "string"}, api.OutputSchema[api.Shortage](), api.OutputSchema[[]api.Problem]()}},
	}}
	compute := openapi.Post("/", api.Compute)
	compute.Name, compute.Title, compute.Failure = "wickworks_compute", "Compute, as wickworks does", failure
	compute.Description = "The compute tool, with wickworks' errors: the body of a failure is {detail}, and a broken schema is status 422."
	return []openapi.Route{compute, {
		Method: http.MethodGet, Path: "/metadata", Output: api.OutputSchema[api.Metadata](), Failure: failure,
		Spec: api.Spec{Name: "wickworks_metadata", Title: api.GetMetadata.Title, Description: "The result of the metadata tool."},
	}}
}

func discoveryRoutes() []openapi.Route {
	return []openapi.Route{{
		Method: http.MethodGet, Path: "/tools", Output: api.OutputSchema[listings](), Parameters: []openapi.Parameter{toolsetsParameter},
		Spec: api.Spec{Name: "list_tools", Title: "List tools", Description: "The tools that the caller may use."},
	}, {
		Method: http.MethodGet, Path: "/tools/{name}", Output: api.OutputSchema[tools.Listing](),
		Parameters: []openapi.Parameter{{Name: "name", In: "path", Description: "The tool's name."}},
		Spec:       api.Spec{Name: "describe_tool", Title: "Describe a tool", Description: "One tool, with its scope and both schemas."},
	}}
}

func mcpRoutes() []openapi.Route {
	parameters := []openapi.Parameter{toolsetsParameter, formatParameter}
	messages := &api.Schema{AnyOf: []*api.Schema{api.OutputSchema[rpcMessage](), api.OutputSchema[[]rpcMessage]()}}
	method := func(name string, input, output *api.Schema) openapi.Route {
		return openapi.Route{Method: http.MethodPost, Path: "/mcp/" + name, Input: input, Output: output, Parameters: parameters, Spec: api.Spec{
			Name: "mcp_" + strings.ReplaceAll(name, "/", "_"), Title: "MCP's " + name,
			Description: "The method's params in and its result out, with no JSON-RPC envelope.",
		}}
	}
	return []openapi.Route{
		{
			Method: http.MethodPost, Path: "/mcp", Input: messages, Output: messages, Failure: messages, Accepted: true, Parameters: parameters,
			Spec: api.Spec{Name: "mcp", Title: "Model Context Protocol", Description: "Stateless JSON-RPC with JSON replies, for every revision from 2024-11-05 to 2026-07-28."},
		},
		method("initialize", api.OutputSchema[initializeParams](), api.OutputSchema[initializeResult]()),
		method("tools/list", api.OutputSchema[api.NoArguments](), api.OutputSchema[listings]()),
		method("tools/call", api.OutputSchema[callParams](), api.OutputSchema[callResult]()),
	}
}
