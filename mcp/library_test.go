package mcp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

func shelf(name string, scope api.Scope, documents ...string) tools.ResourceFamily {
	return tools.ResourceFamily{
		Name:        name,
		Description: "The " + name,
		Prefix:      "test://" + name + "/",
		Variable:    "file",
		MIMEType:    "text/plain",
		Scope:       scope,
		List:        func(context.Context) ([]string, error) { return documents, nil },
		Read: func(_ context.Context, document string) (string, error) {
			if !slices.Contains(documents, document) {
				return "", api.Errorf(api.NotFound, "there is no %s", document)
			}
			return "<" + document + ">\n", nil
		},
	}
}

func newLibrary() *fixture {
	f := newFixture()
	f.Catalog.AddResources(shelf("notes", api.NoScope, "plan.txt", "50% é.txt"))
	f.Catalog.AddResources(shelf("statements", api.AccountsRead, "may"))
	render := func(arguments map[string]string) string { return "Study " + arguments["symbol"] + arguments["when"] }
	f.Catalog.AddPrompt(tools.Prompt{
		Name: "study", Title: "Study", Description: "Study a symbol", Render: render,
		Arguments: []tools.PromptArgument{{Name: "symbol", Required: true}, {Name: "when"}},
	})
	f.Catalog.AddPrompt(tools.Prompt{
		Name: "audit", Description: "Audit an account", Scope: api.AccountsRead, Render: render,
		Arguments: []tools.PromptArgument{{Name: "account"}},
	})
	return f
}

func TestResources(t *testing.T) {
	newLibrary().everyWay(t, api.ReadScopes, func(t *testing.T, modern bool, ask asker) {
		matches(t, ask("resources/list", object{}), `{"result":{"resources":[
			{"uri":"test://notes/plan.txt","name":"plan.txt","mimeType":"text/plain"},
			{"uri":"test://notes/50%25%20%C3%A9.txt","name":"50% é.txt"},
			{"uri":"test://statements/may"},{"name":"app"}]}}`)
		matches(t, ask("resources/templates/list", object{}), `{"result":{"resourceTemplates":[
			{"uriTemplate":"test://notes/{file}","name":"notes","description":"The notes","mimeType":"text/plain"},
			{"uriTemplate":"test://statements/{file}"}]}}`)
		read := ask("resources/read", object{"uri": "test://notes/50%25%20%C3%A9.txt"})
		matches(
			t,
			read,
			`{"result":{"contents":[{"uri":"test://notes/50%25%20%C3%A9.txt","mimeType":"text/plain",`+
				`"text":"<50% é.txt>\n"}]}}`,
		)
		missing := -32002
		if modern {
			missing = -32602
			matches(t, read, `{"result":{"resultType":"complete","ttlMs":0,"cacheScope":"private"}}`)
		}
		for _, uri := range []string{"test://notes/other", "test://notes/", "other://plan.txt"} {
			matches(
				t,
				ask("resources/read", object{"uri": uri}),
				fmt.Sprintf(`{"error":{"code":%d,"data":{"uri":%q}}}`, missing, uri),
			)
		}
		refuses(t, ask("resources/read", object{}), -32602, "params.uri")
		refuses(t, ask("resources/read", object{"uri": "test://notes/50%"}), -32602, "params.uri")
	})
}

func TestPrompts(t *testing.T) {
	newLibrary().everyWay(t, api.ReadScopes, func(t *testing.T, modern bool, ask asker) {
		matches(t, ask("prompts/list", object{}), `{"result":{"prompts":[
			{"name":"study","title":"Study","description":"Study a symbol",
				"arguments":[{"name":"symbol","required":true},{"name":"when","required":false}]},
			{"name":"audit"}]}}`)
		get := func(name string, arguments any) string {
			return ask("prompts/get", object{"name": name, "arguments": arguments})
		}
		got := get("study", object{"symbol": `"X"`, "when": "\ntoday"})
		matches(
			t,
			got,
			`{"result":{"description":"Study a symbol","messages":[{"role":"user","content":{"type":"text",`+
				`"text":"Study \"X\"\ntoday"}}]}}`,
		)
		if strings.Contains(got, `"resultType":"complete"`) != modern {
			t.Errorf("resultType belongs to modern results only: %s", got)
		}
		matches(t, get("audit", nil), `{"result":{"description":"Audit an account"}}`)
		refuses(t, get("study", object{"when": "today"}), -32602, "needs the argument symbol")
		refuses(t, get("study", object{"symbol": "X", "colour": "red"}), -32602, "colour")
		refuses(t, get("study", object{"symbol": 7}), -32602, "strings")
		refuses(t, get("other", nil), -32602, "Unknown prompt: other")
	})
}

func completeArgument(ask asker, ref object, name, value string) string {
	return ask("completion/complete", object{"ref": ref, "argument": object{"name": name, "value": value}})
}

var (
	studyPrompt        = object{"type": "ref/prompt", "name": "study"}
	statementsTemplate = object{"type": "ref/resource", "uri": "test://statements/{file}"}
)

const noValues = `{"result":{"completion":{"values":[],"total":0,"hasMore":false}}}`

func TestCompletions(t *testing.T) {
	var symbols []string
	for i := range 150 {
		symbols = append(symbols, fmt.Sprintf("S%03d", i))
	}
	f, charts := newLibrary(), object{"type": "ref/resource", "uri": "test://charts/{file}"}
	f.Catalog.AddResources(shelf("charts", api.NoScope, symbols...))
	f.everyWay(t, api.ReadScopes, func(t *testing.T, _ bool, ask asker) {
		matches(
			t,
			completeArgument(ask, charts, "file", "s149"),
			`{"result":{"completion":{"values":["S149"],"total":1,"hasMore":false}}}`,
		)
		matches(
			t,
			completeArgument(ask, charts, "file", "S0"),
			`{"result":{"completion":{"total":100,"hasMore":false}}}`,
		)
		all := completeArgument(ask, charts, "file", "")
		matches(t, all, `{"result":{"completion":{"total":150,"hasMore":true}}}`)
		if count := strings.Count(all, `"S`); count != 100 {
			t.Errorf("%d values, want 100", count)
		}
		matches(
			t,
			completeArgument(ask, statementsTemplate, "file", "M"),
			`{"result":{"completion":{"values":["may"]}}}`,
		)
		matches(t, completeArgument(ask, studyPrompt, "when", ""), noValues)
		matches(t, completeArgument(ask, object{"type": "ref/prompt", "name": "other"}, "symbol", ""), noValues)
		refuses(t, ask("completion/complete", object{"ref": studyPrompt}), -32602, "argument")
	})
}

func TestWhatIsOutsideTheCallersScopesIsHiddenAndRefused(t *testing.T) {
	f := newLibrary()
	f.add("balance", api.AccountsRead, func(context.Context, *words) (*words, error) {
		t.Error("the tool ran")
		return &words{}, nil
	})
	f.everyWay(t, []api.Scope{api.MarketData}, func(t *testing.T, _ bool, ask asker) {
		matches(
			t,
			ask("resources/list", object{}),
			`{"result":{"resources":[{"name":"plan.txt"},{"name":"50% é.txt"},{"name":"app"}]}}`,
		)
		matches(t, ask("resources/templates/list", object{}), `{"result":{"resourceTemplates":[{"name":"notes"}]}}`)
		matches(t, ask("prompts/list", object{}), `{"result":{"prompts":[{"name":"study"}]}}`)
		matches(t, completeArgument(ask, statementsTemplate, "file", ""), noValues)
		for _, uri := range []string{"test://statements/may", "test://statements/june", "test://%73tatements/may"} {
			refuses(t, ask("resources/read", object{"uri": uri}), -32602, "AccountsRead")
		}
		refuses(t, ask("prompts/get", object{"name": "audit"}), -32602, "AccountsRead")

		if list := ask(
			"tools/list",
			object{},
		); strings.Contains(list, `"name":"balance"`) ||
			!strings.Contains(list, `"name":"get_quote"`) {
			t.Errorf("the list does not follow the scopes: %s", list)
		}
		refused := ask("tools/call", object{"name": "balance"})
		matches(t, refused, `{"result":{"isError":true,"_meta":{"tickside/error":{"code":"forbidden"}}}}`)
		if text, _, _ := strings.Cut(refused, "isError"); !strings.Contains(text, "AccountsRead") {
			t.Errorf("the text does not name the scope: %s", refused)
		}
	})
}

func TestAnInternalFailureIsMaskedLoggedAndSurvived(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	f := newFixture()
	broken := shelf("broken", api.NoScope)
	broken.List = func(context.Context) ([]string, error) { return nil, errors.New("secret of the list") }
	broken.Read = func(context.Context, string) (string, error) { panic("secret of the read") }
	f.Catalog.AddResources(broken)
	f.add("crash", api.NoScope, func(context.Context, *words) (*words, error) { panic("secret of the tool") })
	f.everyWay(t, nil, func(t *testing.T, _ bool, ask asker) {
		list, read, crash := ask(
			"resources/list",
			object{},
		), ask(
			"resources/read",
			object{"uri": "test://broken/x"},
		), ask(
			"tools/call",
			object{"name": "crash"},
		)
		refuses(t, list, -32603, "internal error")
		refuses(t, read, -32603, "internal error")
		matches(t, crash, `{"result":{"isError":true,"_meta":{"tickside/error":{"code":"internal"}}}}`)
		if all := list + read + crash; strings.Contains(all, "secret") {
			t.Errorf("a cause reached the caller: %s", all)
		}
	})
	for _, cause := range []string{"secret of the list", "secret of the read", "secret of the tool"} {
		if !strings.Contains(log.String(), cause) {
			t.Errorf("the log lacks %q", cause)
		}
	}
}
