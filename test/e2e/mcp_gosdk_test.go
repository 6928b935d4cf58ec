package e2e

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestTheGoSDKDoesTheMainJob(t *testing.T) {
	t.Parallel()
	data := writeWorkedExport(t)
	s := start(t, "serve", "--data", data)
	for _, revision := range []string{modernRevision, newestLegacy, "2025-06-18", "2025-03-26", "2024-11-05"} {
		t.Run("http "+revision, func(t *testing.T) {
			useGoSDK(t, s, revision, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"})
		})
		t.Run("stdio "+revision, func(t *testing.T) {
			useGoSDK(t, s, revision, &sdk.CommandTransport{Command: command(t, "mcp", "--data", data)})
		})
	}
}

func useGoSDK(t *testing.T, rest *server, revision string, transport sdk.Transport) {
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	seen := assistant{t, session}.seen
	opening := seen(session.InitializeResult(), nil)
	if dig(opening, "protocolVersion") != revision || dig(opening, "serverInfo.name") != "tickside" ||
		dig(opening, "instructions") == nil {
		t.Errorf("opened with %v", opening)
	}
	if tools := seen(session.ListTools(t.Context(), nil)); dig(tools, "tools.0.name") != "compute" ||
		dig(tools, "tools.0.annotations.readOnlyHint") != true {
		t.Errorf("the first tool is %v", dig(tools, "tools.0"))
	}
	seen(session.ListResources(t.Context(), nil))
	seen(session.ListPrompts(t.Context(), nil))

	compute := func(symbol string) any {
		return seen(session.CallTool(t.Context(), &sdk.CallToolParams{Name: "compute", Arguments: mainJob(symbol)}))
	}
	for _, symbol := range []string{"DEMO-FX", "EURUSD"} {
		checkMainJob(t, compute(symbol), rest.tool(t, "compute", mainJob(symbol)).ok().at(""))
	}
	checkWorkedExport(t, dig(compute("EURUSD"), "structuredContent"))
	if failure := compute("AAPL"); dig(failure, "isError") != true ||
		dig(failure, "_meta.tickside/error.code") != "unknown_symbol" {
		t.Errorf("a symbol without a feed gave %v", failure)
	}
	if err := session.Close(); err != nil {
		t.Errorf("closing: %v", err)
	}
}
