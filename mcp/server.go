// Package mcp serves the catalog as the Model Context Protocol, over HTTP and
// stdio. It keeps no session, and knows no tool by name.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// Server answers MCP requests.
type Server struct {
	Catalog *tools.Catalog
	// Toolsets narrow every tools/list; a request may narrow it further.
	Toolsets tools.Toolsets
	// Markdown gives tables instead of JSON, unless a request says otherwise.
	Markdown bool
}

// exchange is one request and how its reply should look.
type exchange struct {
	*message
	modern   bool
	markdown bool
	toolsets tools.Toolsets
}

// common holds the members that modern revisions add to results.
type common struct {
	ResultType string      `json:"resultType,omitempty"`
	TTLMs      *int        `json:"ttlMs,omitempty"`
	CacheScope string      `json:"cacheScope,omitempty"`
	Meta       *resultMeta `json:"_meta,omitempty"`
}

type resultMeta struct {
	ServerInfo *serverInfo `json:"io.modelcontextprotocol/serverInfo,omitempty"`
	Error      *api.Error  `json:"tickside/error,omitempty"`
	App        *appResult  `json:"tickside/app,omitempty"`
}

type serverInfo struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Version string `json:"version"`
}

func thisServer() *serverInfo { return &serverInfo{"tickside", "Tickside", api.Version} }

func (x *exchange) complete() common {
	if !x.modern {
		return common{}
	}
	return common{ResultType: "complete", Meta: &resultMeta{ServerInfo: thisServer()}}
}

// How long a client may keep a result, in milliseconds. What the catalog lists
// changes only with a restart or a key; resources change at any time.
const (
	catalogTTL = 60_000
	liveTTL    = 0
)

// cacheable is private because what is listed depends on the key.
func (x *exchange) cacheable(ttlMs int) common {
	result := x.complete()
	if x.modern {
		result.TTLMs, result.CacheScope = &ttlMs, "private"
	}
	return result
}

// answer runs a request. Broken JSON is a parse error, even if only the tool came across it.
func (s *Server) answer(ctx context.Context, x exchange, header http.Header) *response {
	reply := s.checkAndDispatch(ctx, x, header)
	if x.unchecked != nil && reply.structured == nil {
		if _, _, fault := parseWhole(x.unchecked); fault != nil {
			return &response{fault: fault}
		}
	}
	return reply
}

// checkAndDispatch checks a request against its revision, and runs it.
func (s *Server) checkAndDispatch(ctx context.Context, x exchange, header http.Header) *response {
	fault := x.fault
	if fault == nil {
		x.modern, fault = checkRevision(x.message, header)
	}
	if fault != nil {
		return &response{id: x.id, fault: fault}
	}
	return s.dispatch(ctx, &x)
}

func (s *Server) dispatch(ctx context.Context, x *exchange) (reply *response) {
	defer func() { // on stdio, one bad resource or prompt would otherwise end the process
		if panicked := recover(); panicked != nil {
			reply = &response{id: x.id, fault: faultOf(ctx, fmt.Errorf("panic: %v\n%s", panicked, debug.Stack()))}
		}
	}()
	var result any
	var fault *rpcError
	switch {
	case x.params.malformed:
		fault = invalidParams("params must be an object")
	case x.method == "tools/call":
		return s.callTool(ctx, x)
	case x.method == "tools/list":
		result = toolList{s.Catalog.List(ctx, s.Toolsets, x.toolsets), x.cacheable(catalogTTL)}
	case x.method == "initialize" && !x.modern:
		result = initialize(x.params.protocolVersion, s.Catalog.Instructions(ctx, s.Toolsets, x.toolsets))
	case x.method == "ping" && !x.modern:
		result = struct{}{}
	case x.method == "server/discover":
		result = discovery{
			SupportedVersions: supportedVersions,
			Instructions:      s.Catalog.Instructions(ctx, s.Toolsets, x.toolsets),
			common:            x.cacheable(catalogTTL),
		}
	case x.method == "resources/list":
		result, fault = s.listResources(ctx, x)
	case x.method == "resources/templates/list":
		result = s.listTemplates(ctx, x)
	case x.method == "resources/read":
		result, fault = s.readResource(ctx, x)
	case x.method == "prompts/list":
		result = promptList{s.Catalog.Prompts(ctx), x.cacheable(catalogTTL)}
	case x.method == "prompts/get":
		result, fault = s.getPrompt(ctx, x)
	case x.method == "completion/complete":
		result, fault = s.suggest(ctx, x)
	default:
		fault = &rpcError{
			Code:    codeMethodNotFound,
			Message: "Method not found: " + api.Excerpt(x.method),
			status:  http.StatusOK,
		}
		if x.modern {
			fault.status = http.StatusNotFound
		}
	}
	return &response{id: x.id, result: result, fault: fault}
}

type toolList struct {
	Tools []json.RawMessage `json:"tools"`
	common
}

// capabilities promise no notifications: a JSON reply cannot carry any.
type capabilities struct {
	Tools       struct{} `json:"tools"`
	Resources   struct{} `json:"resources"`
	Prompts     struct{} `json:"prompts"`
	Completions struct{} `json:"completions"`
	Extensions  struct {
		Apps struct{} `json:"io.modelcontextprotocol/ui"`
	} `json:"extensions"`
}

type discovery struct {
	SupportedVersions []string     `json:"supportedVersions"`
	Capabilities      capabilities `json:"capabilities"`
	Instructions      string       `json:"instructions"`
	common
}

type initialization struct {
	ProtocolVersion string       `json:"protocolVersion"`
	Capabilities    capabilities `json:"capabilities"`
	ServerInfo      *serverInfo  `json:"serverInfo"`
	Instructions    string       `json:"instructions"`
}

func initialize(version, instructions string) initialization {
	if !slices.Contains(legacyVersions, version) {
		version = newestLegacy
	}
	return initialization{ProtocolVersion: version, ServerInfo: thisServer(), Instructions: instructions}
}
