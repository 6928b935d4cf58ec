package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/mcp"
)

// These tests need tools, resources and prompts of their own. The rules that can
// be seen through the product's catalog are tested on the binary, in test/e2e.

type object = map[string]any

// hangTimeout only stops a hang; it measures nothing.
const hangTimeout = 30 * time.Second

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

type words struct {
	Text string `json:"text,omitempty"`
}

// fixture serves three more tools: echo, count, and wait, which returns once it is let go or cancelled.
type fixture struct {
	*mcp.Server
	counted            atomic.Int64
	waiting, cancelled chan struct{}
	letGo              chan struct{}
}

func newFixture() *fixture {
	catalog := tools.New(
		tools.Options{
			Recorder: telemetry.NewMetrics().Recorder("sidecar", slog.LevelInfo),
			MaxBars:  api.DefaultMaxBars,
			MinBars:  api.DefaultMinBars,
		},
	)
	f := &fixture{
		Server:    &mcp.Server{Catalog: catalog},
		waiting:   make(chan struct{}, 8),
		cancelled: make(chan struct{}, 8),
		letGo:     make(chan struct{}),
	}
	f.add("echo", api.NoScope, func(_ context.Context, in *words) (*words, error) { return in, nil })
	f.add("count", api.NoScope, func(_ context.Context, in *words) (*words, error) {
		f.counted.Add(1)
		return in, nil
	})
	f.add("wait", api.NoScope, func(ctx context.Context, in *words) (*words, error) {
		f.waiting <- struct{}{}
		select {
		case <-f.letGo:
			return in, nil
		case <-ctx.Done():
			f.cancelled <- struct{}{}
			return nil, ctx.Err()
		}
	})
	return f
}

func (f *fixture) add(name string, scope api.Scope, run func(context.Context, *words) (*words, error)) {
	f.Catalog.Add(tools.Define(api.Operation[words, words]{Spec: api.Spec{Name: name, Scope: scope}}, run))
}

func await[T any](t *testing.T, what string, events <-chan T) (event T) {
	t.Helper()
	select {
	case event = <-events:
	case <-time.After(hangTimeout):
		t.Fatalf("gave up waiting until %s", what)
	}
	return event
}

// listen serves the fixture over HTTP to a caller with those scopes.
func (f *fixture) listen(t *testing.T, scopes ...api.Scope) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if err := f.ServeRPC(
			api.WithCaller(r.Context(), api.Caller{Scopes: scopes, Surface: api.MCP}),
			w,
			r,
			body,
		); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func post(ctx context.Context, url, body string, header http.Header) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return string(reply), err
}

// pipe is the client's end of a stream.
type pipe struct {
	t     *testing.T
	in    *io.PipeWriter
	lines chan string // closed when the server has returned
	stop  chan struct{}
}

func (f *fixture) open(t *testing.T, scopes ...api.Scope) *pipe {
	requests, in := io.Pipe()
	out, replies := io.Pipe()
	p := &pipe{t, in, make(chan string, 1024), make(chan struct{})}
	go func() {
		replies.CloseWithError(f.ServeStream(p.stop, api.Caller{Scopes: scopes, Surface: api.Stdio}, requests, replies))
	}()
	go func() {
		defer close(p.lines)
		scanner := bufio.NewScanner(out)
		for scanner.Buffer(nil, api.MaxBodyBytes); scanner.Scan(); {
			p.lines <- scanner.Text()
		}
	}()
	t.Cleanup(func() { in.Close() })
	return p
}

func (p *pipe) say(line string) {
	p.t.Helper()
	if _, err := fmt.Fprintln(p.in, line); err != nil {
		p.t.Fatal(err)
	}
}

func (p *pipe) hear() string {
	p.t.Helper()
	return await(p.t, "a reply comes", p.lines)
}

// end closes the input, and requires that no reply is left.
func (p *pipe) end() {
	p.t.Helper()
	p.in.Close()
	if line := p.hear(); line != "" {
		p.t.Errorf("an unexpected reply: %.300s", line)
	}
}

func rpc(id any, method string, params object) string {
	message := object{"jsonrpc": "2.0", "id": id, "method": method, "params": params}
	if id == nil {
		delete(message, "id")
	}
	encoded, _ := json.Marshal(message)
	return string(encoded)
}

func call(id any, tool, text string) string {
	return rpc(id, "tools/call", object{"name": tool, "arguments": words{text}})
}

// asker sends one request and returns the reply.
type asker func(method string, params object) string

// everyWay runs a test in both eras, over both transports.
func (f *fixture) everyWay(t *testing.T, scopes []api.Scope, test func(t *testing.T, modern bool, ask asker)) {
	for era, modern := range map[string]bool{"modern": true, "legacy": false} {
		prepare := func(method string, params object) (string, http.Header) {
			if !modern {
				return rpc(1, method, params), http.Header{}
			}
			params["_meta"] = object{
				"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
				"io.modelcontextprotocol/clientCapabilities": object{},
			}
			name, _ := params["name"].(string)
			uri, _ := params["uri"].(string)
			return rpc(
					1,
					method,
					params,
				), http.Header{
					"Mcp-Protocol-Version": {"2026-07-28"},
					"Mcp-Method":           {method},
					"Mcp-Name":             {name + uri},
				}
		}
		t.Run(era+" http", func(t *testing.T) {
			url := f.listen(t, scopes...)
			test(t, modern, func(method string, params object) string {
				body, header := prepare(method, params)
				reply, err := post(t.Context(), url, body, header)
				if err != nil {
					t.Fatal(err)
				}
				return reply
			})
		})
		t.Run(era+" stdio", func(t *testing.T) {
			p := f.open(t, scopes...)
			test(t, modern, func(method string, params object) string {
				line, _ := prepare(method, params)
				p.say(line)
				return p.hear()
			})
			p.end()
		})
	}
}

// matches requires every member of want. The reply's objects may have more, but not its arrays.
func matches(t *testing.T, reply, want string) {
	t.Helper()
	var got, wanted any
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(reply), &got); err != nil {
		t.Fatalf("%v in %.300q", err, reply)
	}
	unasked := cmp.FilterPath(func(path cmp.Path) bool {
		_, isMember := path.Last().(cmp.MapIndex)
		expected, _ := path.Last().Values()
		return isMember && !expected.IsValid()
	}, cmp.Ignore())
	if diff := cmp.Diff(wanted, got, unasked); diff != "" {
		t.Errorf("the reply differs (-want +got):\n%s", diff)
	}
}

// refuses requires a JSON-RPC error with that code, whose message holds the phrase.
func refuses(t *testing.T, reply string, code int, phrase string) {
	t.Helper()
	matches(t, reply, fmt.Sprintf(`{"error":{"code":%d}}`, code))
	if !strings.Contains(reply, phrase) {
		t.Errorf("%q is missing from %s", phrase, reply)
	}
}
