package e2e

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// assistant is the official Go client.
type assistant struct {
	t *testing.T
	*sdk.ClientSession
}

func connectAssistant(t *testing.T, transport sdk.Transport) assistant {
	t.Helper()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport,
		nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return assistant{t, session}
}

// seen requires a success, and returns its value as plain JSON.
func (a assistant) seen(value any, err error) any {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
	return decode(a.t, asJSON(a.t, value))
}

// call returns the whole tool result.
func (a assistant) call(name string, arguments object) any {
	a.t.Helper()
	return a.seen(a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: name, Arguments: arguments}))
}

// gets requires a success with those members, and returns it.
func (a assistant) gets(name string, arguments, want object) any {
	a.t.Helper()
	result := a.call(name, arguments)
	if dig(result, "isError") == true {
		a.t.Fatalf("%s: %v", name, dig(result, "content.0.text"))
	}
	hasMembers(a.t, dig(result, "structuredContent"), want)
	return dig(result, "structuredContent")
}

// isRefused requires a tool's failure with that code, and a text that holds all the words.
func (a assistant) isRefused(name string, arguments object, code string, words ...string) {
	a.t.Helper()
	result := a.call(name, arguments)
	hasMembers(a.t, result, object{"isError": true, "_meta.tickside/error.code": code})
	contains(a.t, dig(result, "content.0.text").(string), words...)
}

func (a assistant) read(uri string) string {
	a.t.Helper()
	return dig(a.seen(a.ReadResource(a.t.Context(), &sdk.ReadResourceParams{URI: uri})), "contents.0.text").(string)
}

func (a assistant) uris() []any {
	a.t.Helper()
	return column(dig(a.seen(a.ListResources(a.t.Context(), nil)), "resources"), "uri")
}
