package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

// rawClient writes HTTP by hand, and reads nothing until it is told to.
type rawClient struct {
	net.Conn
	t  testing.TB
	in *bufio.Reader
}

func (s *server) dial(t testing.TB) rawClient {
	t.Helper()
	connection, err := net.Dial("tcp", s.address())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { connection.Close() })
	_ = connection.SetDeadline(time.Now().Add(time.Minute)) // only stops a hang
	return rawClient{connection, t, bufio.NewReader(connection)}
}

func (c rawClient) send(text string) rawClient {
	c.t.Helper()
	if _, err := io.WriteString(c, text); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// post declares a length, which the body need not reach; -1 sends it as a chunk.
func (c rawClient) post(path string, length int, body string, headerLines ...string) rawClient {
	c.t.Helper()
	framing := fmt.Sprint("Content-Length: ", length)
	if length < 0 {
		framing, body = "Transfer-Encoding: chunked", fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(body), body)
	}
	return c.send("POST " + path + " HTTP/1.1\r\nHost: localhost\r\n" +
		strings.Join(append(headerLines, framing), "\r\n") + "\r\n\r\n").send(body)
}

func (c rawClient) reply() reply {
	c.t.Helper()
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	return reply{c.t, response.StatusCode, response.Header, string(body)}
}

const bodyLimit = 32 << 20

func TestBodySize(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	largest, tooLarge := "{}"+strings.Repeat(" ", bodyLimit-2), strings.Repeat(" ", bodyLimit+1)
	for _, path := range []string{"/", "/tools/compute", "/mcp/tools/call"} {
		s.dial(t).post(path, bodyLimit+1, "").reply().fails(413, "too_large", "32 MiB")
	}
	s.dial(t).post("/", 1<<30, "", "Expect: 100-continue").reply().fails(413, "too_large", "32 MiB")

	// Each is written whole before its reply is read, and the connection stays fit for the next.
	c := s.dial(t)
	c.post("/tools/health", bodyLimit, largest).reply().ok()
	c.post("/tools/health", -1, largest).reply().ok()
	c.post("/tools/health", bodyLimit+1, tooLarge).reply().fails(413, "too_large", "32 MiB")
	c.post("/tools/health", -1, tooLarge).reply().fails(413, "too_large", "32 MiB")
	c.post("/mcp", -1, tooLarge+tooLarge).reply().rpcFails(413, -32600, "32 MiB")
	c.post("/tools/nothing", bodyLimit, largest).reply().fails(404, "unknown_tool")
	c.post("/tools/health", 2, "{}").reply().ok()
	contains(t, s.get(t, "/metrics").body, `tickside_refusals_total{code="too_large"} 7`+"\n")

	if got := s.get(t, "/health", "X-Long",
		strings.Repeat("x", 80<<10)); got.status != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("80 KiB of headers gave %d", got.status)
	}
}

func TestDepthAndCounts(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	nested := func(depth int) string {
		return `{"x":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + `,` +
			computeBody(`"ad":true`, barAt(1, `"volume":1`))[1:]
	}
	s.tool(t, "compute", nested(64)).ok()
	for _, depth := range []int{65, 1_000_000} {
		for _, path := range []string{"/", "/tools/compute", "/tools/get_quote"} {
			s.post(t, path, nested(depth)).fails(400, "invalid_argument", "64 levels")
		}
		for _, tool := range []string{"compute", "get_quote"} {
			contains(t, s.post(t, "/mcp", toolCall(t, tool, nested(depth))).body, "64 levels")
		}
	}

	symbols := slices.Repeat([]string{"DEMO-FX"}, 1001)
	s.tool(t, "get_quote", object{"symbols": symbols[1:]}).ok()
	s.tool(t, "get_quote", object{"symbols": symbols}).fails(400, "invalid_argument", "symbols", "1000")
	s.tool(t, "get_quote", object{"symbols": strings.Join(symbols, ",")}).fails(400, "invalid_argument", "symbols",
		"1000")
	s.tool(t, "get_quote", object{"symbols": strings.Repeat("A,", 100_000)}).fails(400, "invalid_argument", "symbols",
		"10000")
	s.tool(t, "get_history", object{"symbol": "DEMO-FX", "frequency": "1m", "limit": 100_001}).fails(400,
		"invalid_argument", "limit", "100000")

	calls := slices.Repeat([]string{toolCall(t, "health", "{}")}, 101)
	if got := s.post(t, "/mcp", rpcBatch(calls[1:]...)).ok(); got.at("99.result.isError") != false {
		t.Errorf("a batch of 100 gave %.300s", got.body)
	}
	s.post(t, "/mcp", rpcBatch(calls...)).rpcFails(400, -32600, "100 messages")
}

func TestRateLimit(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	busy, batcher, quiet := keys.create("busy"), keys.create("batcher"), keys.create("quiet")
	s := start(t, "serve", "--keys", keys.path, "--rate-limit", "2")
	limited := func(s *server, path, body, key string) (got reply) {
		eventually(t, "the limit is met", func() bool {
			got = s.post(t, path, body, "X-API-Key", key)
			return got.status != http.StatusOK
		})
		if got.header.Get("Retry-After") != "1" {
			t.Errorf("%s gave %v", path, got.header)
		}
		return got
	}
	limited(s, "/tools/health", "", busy).fails(429, "rate_limited", "2 a second")
	limited(s, "/mcp", toolCall(t, "health", "{}"), busy).rpcFails(429, 429, "2 a second")
	s.tool(t, "health", "", "X-API-Key", quiet).ok()
	s.get(t, "/health", "X-API-Key", busy).ok()

	batch := s.post(t, "/mcp", rpcBatch(slices.Repeat([]string{toolCall(t, "health", "{}")}, 100)...), "X-API-Key",
		batcher).ok()
	if batch.at("1.result.isError") != false || strings.Count(batch.body, `"code":"rate_limited"`) < 50 {
		t.Errorf("a batch of 100 at 2 a second gave %.2000s", batch.body)
	}

	limited(start(t, "serve", "--rate-limit", "2", "--listen", "0.0.0.0:0"), "/tools/health", "", "").fails(429,
		"rate_limited")
	local := start(t, "serve", "--rate-limit", "1")
	for range 20 {
		local.tool(t, "health", "").ok()
	}
}

func TestComputeStopsWhenItsCallerGoes(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	outputs := object{}
	for i := range 40 {
		outputs[fmt.Sprint("out", i)] = object{"type": "cci", "length": 1000 + i}
	}
	body := asJSON(t, object{"bars": randomWalk(1, 20_000, 60, 1), "indicators": outputs, "last": 1})
	s.dial(t).post("/", len(body), body).Close()
	s.logged(t, `"tool":"compute"`, `"code":"cancelled"`)
}

func TestMetricsOfBothRoles(t *testing.T) {
	t.Parallel()
	gateway := loneGateway(t)
	s := sidecarFor(t, gateway.url)
	s.seesGateway(t, "up")
	s.tool(t, "get_quote", fxQuote).ok()
	s.tool(t, "mt4_get_quote", fxQuote).ok()
	s.post(t, "/mcp", toolCall(t, "get_quote", `{"symbols":"junk"}`)).toolFails("unknown_symbol")
	for i := range 20 {
		name := fmt.Sprint("junk", i)
		s.tool(t, name, "")
		s.post(t, "/mcp", toolCall(t, name, "{}"))
		s.post(t, "/mcp", rpcMessage(t, 1, name, nil))
		s.get(t, "/"+name)
		gateway.post(t, "/v1/"+name, "")
		gateway.post(t, "/v1/"+name, "", "Authorization", "Bearer "+sharedToken)
	}
	for role, lines := range map[*server][]string{s: {
		`tickside_calls_total{role="sidecar",surface="rest",tool="get_quote"} 2`,
		`tickside_call_duration_seconds_count{role="sidecar",surface="mcp",tool="get_quote"} 1`,
		`tickside_errors_total{code="unknown_symbol",role="sidecar",surface="mcp",tool="get_quote"} 1`,
		`tickside_errors_total{code="unknown_tool",role="sidecar",surface="rest",tool="unknown"} 20`,
		`tickside_calls_total{role="sidecar",surface="mcp",tool="unknown"} 20`,
		`tickside_gateway_up 1`, `tickside_gateway_breaker_state 0`,
	}, gateway: {
		`tickside_calls_total{role="gateway",surface="rest",tool="get_quote"} 2`,
		`tickside_errors_total{code="unknown_symbol",role="gateway",surface="mcp",tool="get_quote"} 1`,
		`tickside_refusals_total{code="unauthorized"} 20`, `tickside_feed_up{feed="demo"} 1`,
	}} {
		metrics := role.get(t, "/metrics").ok().body
		for _, line := range lines {
			contains(t, metrics, "\n"+line+"\n")
		}
		omits(t, metrics+role.finalLogs(), "junk", "DEMO-FX", sharedToken)
	}
}
