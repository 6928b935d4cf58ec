// Command mcppeer serves a tool like health with the MCP library that its argument names: go-sdk or mcp-go.
// Each is set up in its cheapest way: stateless, JSON replies, no schema check, no log.
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"

	mark3 "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/internal/bench"
)

type health struct {
	OK      bool   `json:"ok"`
	Version string `json:"version"`
	Gateway string `json:"gateway"`
	Brokers string `json:"brokers"`
}

func encodeHealth() (json.RawMessage, error) { return json.Marshal(health{true, "1.0.0", "up", "up"}) }

func officialSDK() http.Handler {
	s := sdk.NewServer(&sdk.Implementation{Name: "peer", Version: "1"}, nil)
	s.AddTool(&sdk.Tool{Name: "health", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			result, err := encodeHealth()
			return &sdk.CallToolResult{
				Content: []sdk.Content{&sdk.TextContent{Text: string(result)}}, StructuredContent: result,
			}, err
		})
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s },
		&sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

func mark3labs() http.Handler {
	s := server.NewMCPServer("peer", "1")
	s.AddTool(mark3.NewTool("health"), func(context.Context, mark3.CallToolRequest) (*mark3.CallToolResult, error) {
		result, err := encodeHealth()
		return mark3.NewToolResultStructured(result, string(result)), err
	})
	return server.NewStreamableHTTPServer(s, server.WithStateLess(true), server.WithDisableStreaming(true))
}

// bare is the floor for any server on net/http: it reads nothing of the request but its bytes, and sends a fixed reply.
func bare() http.Handler {
	result, _ := encodeHealth() // cannot fail
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(result) // the benchmark checks the reply
	})
}

func main() {
	peers := map[string]func() http.Handler{"go-sdk": officialSDK, "mcp-go": mark3labs, "net/http": bare}
	log.Fatal(bench.ServePeer(peers[os.Args[1]]()))
}
