//go:build external

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// soakPace is the least time between one client's calls.
	soakPace = 40 * time.Millisecond
	// soakPatience only stops a hang.
	soakPatience = 30 * time.Second
)

// soakConfig gives each client an account, so that it knows what it must find there.
const soakConfig = `limits: {maxOrdersPerMinute: 1000}
accounts: [{key: rest, driver: paper}, {key: oneshot, driver: paper}, {key: mcp, driver: paper},
  {key: stdio, driver: paper}, {key: lasting, driver: paper}, {key: passing, driver: paper}]`

// soakClient does one round of work after another. Its name is that of its account, layout and bar file.
type soakClient struct {
	b          *testing.B
	name, data string
	// send returns a tool's result or its error body. A picture's is its mimeType.
	send func(ctx context.Context, tool string, arguments object) (any, error)
	// round is its work, for the nth time.
	round func(n int)
	// betweenRounds, if set, is how its connections come and go.
	betweenRounds func(ctx context.Context) error

	pace  *time.Ticker
	calls int
}

// soakClients are REST on one connection, REST on a new one for each call, MCP in a new session for each round,
// and stdio.
func soakClients(b *testing.B, sidecar *server, key string, stdio *exec.Cmd, data string) []*soakClient {
	connect := func(ctx context.Context, transport sdk.Transport) (*sdk.ClientSession, error) {
		return sdk.NewClient(&sdk.Implementation{Name: "soak", Version: "1"}, nil).Connect(ctx, transport, nil)
	}
	overStdio, err := connect(b.Context(), &sdk.CommandTransport{Command: stdio})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { overStdio.Close() })

	var overHTTP *sdk.ClientSession
	connections := &http.Transport{}
	reconnect := func(ctx context.Context) (err error) {
		if overHTTP != nil {
			overHTTP.Close()
			connections.CloseIdleConnections()
		}
		overHTTP, err = connect(ctx, &sdk.StreamableClientTransport{
			Endpoint: sidecar.url + "/mcp", HTTPClient: &http.Client{Transport: keyed{connections, key}},
		})
		return err
	}
	if err := reconnect(b.Context()); err != nil {
		b.Fatal(err)
	}

	clients := []*soakClient{
		{name: "rest", send: sendOverREST(sidecar, keyed{&http.Transport{}, key})},
		{
			name: "oneshot", send: sendOverREST(sidecar, keyed{&http.Transport{DisableKeepAlives: true}, key}),
			betweenRounds: func(context.Context) error { return hangUp(sidecar, key) },
		},
		{name: "mcp", send: sendOverMCP(func() *sdk.ClientSession { return overHTTP }), betweenRounds: reconnect},
		{name: "stdio", send: sendOverMCP(func() *sdk.ClientSession { return overStdio })},
	}
	for _, c := range clients {
		c.b, c.data, c.round = b, data, c.mixedRound
	}
	return clients
}

// work ends with the round in which soak ends, or at any client's failure.
func (c *soakClient) work(soak context.Context) {
	c.pace = time.NewTicker(soakPace)
	defer c.pace.Stop()
	for round := 0; soak.Err() == nil && !c.b.Failed(); round++ {
		c.round(round)
		if c.betweenRounds != nil {
			ctx, cancel := context.WithTimeout(c.b.Context(), soakPatience)
			if err := c.betweenRounds(ctx); err != nil {
				c.b.Errorf("%s, after round %d: %v", c.name, round, err)
			}
			cancel()
		}
	}
}

// gets requires a reply with those members. It must be a success, unless a code is among them.
func (c *soakClient) gets(tool string, arguments, want object) any {
	if c.b.Failed() {
		return nil
	}
	<-c.pace.C
	c.calls++
	ctx, cancel := context.WithTimeout(c.b.Context(), soakPatience)
	defer cancel()
	got, err := c.send(ctx, tool, arguments)
	if err != nil || dig(got, "code") != want["code"] {
		c.b.Errorf("%s, call %d: %s gave %.500v, %v", c.name, c.calls, tool, got, err)
		return nil
	}
	hasMembers(c.b, got, want)
	return got
}

// keyed sends an API key with each request.
type keyed struct {
	transport http.RoundTripper
	key       string
}

func (k keyed) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+k.key)
	return k.transport.RoundTrip(request)
}

func sendOverREST(s *server, transport http.RoundTripper) func(context.Context, string, object) (any, error) {
	return func(ctx context.Context, tool string, arguments object) (result any, err error) {
		body, err := json.Marshal(arguments)
		if err != nil {
			return nil, err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/tools/"+tool, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if body, err = io.ReadAll(response.Body); err != nil {
			return nil, err
		}
		if kind := response.Header.Get("Content-Type"); strings.HasPrefix(kind, "image/") {
			return object{"mimeType": kind}, nil
		}
		err = json.Unmarshal(body, &result)
		return result, err
	}
}

func sendOverMCP(session func() *sdk.ClientSession) func(context.Context, string, object) (any, error) {
	return func(ctx context.Context, tool string, arguments object) (any, error) {
		result, err := session().CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil {
			return nil, err
		}
		if result.IsError {
			return result.Meta["tickside/error"], nil
		}
		if picture, is := result.Content[0].(*sdk.ImageContent); is {
			return object{"mimeType": picture.MIMEType}, nil
		}
		return result.StructuredContent, nil
	}
}

// hangUp goes away three times: before a request, half-way through one, and without waiting for a reply.
func hangUp(s *server, key string) error {
	const scan = `{"rule":"rsi > 50","indicators":{"rsi":true}}`
	whole := fmt.Sprintf("POST /tools/scan_market HTTP/1.1\r\nHost: localhost\r\nAuthorization: "+
		"Bearer %s\r\nContent-Length: %d\r\n\r\n%s", key, len(scan), scan)
	for _, sent := range []string{"", whole[:len(whole)-len(scan)/2], whole} {
		connection, err := net.DialTimeout("tcp", s.address(), soakPatience)
		if err != nil {
			return err
		}
		_, err = io.WriteString(connection, sent)
		time.Sleep(time.Millisecond) // for the work to begin
		connection.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
