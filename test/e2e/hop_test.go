package e2e

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	sharedToken = "a-token-that-must-never-be-logged"
	fxQuote     = `{"symbols":"DEMO-FX"}`
	fxRSI       = `{"symbol":"DEMO-FX","timeframe":"1h","indicators":{"rsi":true}}`
)

func loneGateway(t testing.TB) *server {
	t.Helper()
	return start(t, "gateway", "--gateway-token", sharedToken)
}

func sidecarFor(t testing.TB, gatewayURL string, args ...string) *server {
	t.Helper()
	return start(t, append([]string{"serve", "--gateway", gatewayURL, "--gateway-token", sharedToken}, args...)...)
}

func (s *server) seesGateway(t testing.TB, state string) {
	t.Helper()
	eventually(t, "the gateway is seen as "+state, func() bool {
		return s.get(t, "/health").ok().at("gateway") == state
	})
}

// logged waits for a line of the log that holds all the words.
func (s *server) logged(t testing.TB, words ...string) {
	t.Helper()
	eventually(t, "the log has "+strings.Join(words, " "), func() bool {
		return slices.ContainsFunc(strings.Split(s.logs(), "\n"), func(line string) bool {
			return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(line, word) })
		})
	})
}

func omits(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Errorf("%q is in: %.2000s", word, text)
		}
	}
}

func (o outcome) failsWith(t testing.TB, words ...string) {
	t.Helper()
	if contains(t, o.stderr, words...); o.exit == 0 || o.stdout != "" {
		t.Errorf("exited with %d, and printed %q", o.exit, o.stdout)
	}
}

// readPrivate returns a file that only its owner may use.
func readPrivate(t testing.TB, path string) string {
	t.Helper()
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("%s has mode %v", path, info.Mode())
	}
	return strings.TrimSpace(string(contents))
}

func TestBothRolesNeedTheToken(t *testing.T) {
	t.Parallel()
	gateway := loneGateway(t)
	run(t, "", "gateway", "--listen", "127.0.0.1:0").failsWith(t, "--gateway-token-file")
	run(t, "", "gateway", "--listen", "127.0.0.1:0", "--gateway-token-file",
		writeFile(t, t.TempDir(), "token", "\n")).failsWith(t, "token alone")
	run(t, "", "serve", "--listen", "127.0.0.1:0", "--gateway", gateway.url).failsWith(t, "--gateway-token-file")

	for _, path := range []string{"/v1/get_quote", "/v1/get_status", "/v1/diagnose", "/v1/nothing"} {
		for _, offered := range []string{"", "Bearer", "Bearer " + sharedToken[1:], "Basic " + sharedToken} {
			gateway.post(t, path, fxQuote, "Authorization", offered).fails(401, "unauthorized", "token")
		}
	}
	gateway.post(t, "/v1/get_quote", fxQuote, "Authorization", "Bearer "+sharedToken).ok()
	gateway.get(t, "/health").ok()

	const wrongToken = "another-token"
	wrong := start(t, "LOG_LEVEL=debug", "serve", "--gateway", gateway.url, "--gateway-token", wrongToken)
	refused := wrong.tool(t, "get_quote", fxQuote).fails(503, "gateway_unavailable", "refused the token")
	wrong.seesGateway(t, "down")
	omits(t, refused.body+wrong.finalLogs()+gateway.finalLogs(), sharedToken[1:], wrongToken)
}

func TestTheGatewayIsKilledAndRestarted(t *testing.T) {
	tokenFile := filepath.Join(t.TempDir(), "new", "token")
	gateway := start(t, "LOG_LEVEL=debug", "gateway", "--gateway-token-file", tokenFile)
	token := readPrivate(t, tokenFile)
	sidecar := start(t, "LOG_LEVEL=debug", "serve", "--gateway", gateway.url, "--gateway-token-file", tokenFile)
	sidecar.seesGateway(t, "up")

	for _, offered := range []string{"", "my-id.1", token} {
		id := sidecar.tool(t, "compute", fxRSI, "X-Request-Id", offered).ok().header.Get("X-Request-Id")
		if id == "" || (id == offered) != (offered == "my-id.1") {
			t.Errorf("the id %q became %q", offered, id)
		}
		sidecar.logged(t, `"requestId":"`+id+`"`, `"role":"sidecar"`, `"tool":"compute"`)
		gateway.logged(t, `"requestId":"`+id+`"`, `"role":"gateway"`, `"tool":"get_closed_bars"`)
	}

	gateway.kill()
	sidecar.seesGateway(t, "down")
	if health := sidecar.get(t, "/health").ok(); health.at("ok") != true || health.at("brokers") != "down" {
		t.Errorf("health is %s", health.body)
	}
	sidecar.post(t, "/", object{"bars": randomWalk(1, 100, 60, 1), "indicators": atDefaults("rsi")}).ok()
	for range 3 { // before and after the breaker opens
		sidecar.tool(t, "get_quote", fxQuote).fails(503, "gateway_unavailable", gateway.url, "unreachable")
		sidecar.tool(t, "compute", fxRSI).fails(503, "gateway_unavailable", gateway.url, "unreachable")
	}
	contains(t, sidecar.post(t, "/mcp", toolCall(t, "get_quote", fxQuote)).toolFails("gateway_unavailable"),
		"unreachable")
	eventually(t, "the metrics show an open breaker", func() bool {
		metrics := sidecar.get(t, "/metrics").body
		return strings.Contains(metrics, "\ntickside_gateway_breaker_state 2\n") &&
			strings.Contains(metrics, "\ntickside_gateway_up 0\n")
	})

	start(t, "gateway", "--gateway-token-file", tokenFile, "--listen", gateway.address())
	sidecar.seesGateway(t, "up")
	eventually(t, "quotes are back", func() bool {
		return sidecar.tool(t, "get_quote", fxQuote).status == http.StatusOK
	})
	if readPrivate(t, tokenFile) != token {
		t.Error("the restart changed the token")
	}
	omits(t, sidecar.finalLogs()+gateway.finalLogs(), token)
}

// stuckGateway answers probes and nothing else. It reports each call's context.
func stuckGateway(t *testing.T) (address string, calls chan context.Context) {
	calls = make(chan context.Context, 8)
	stuck := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path == "/v1/get_status" {
			_, _ = io.WriteString(w, `{"version":"1","brokers":"degraded"}`)
			return
		}
		calls <- r.Context()
		<-r.Context().Done()
	}))
	t.Cleanup(stuck.Close)
	return stuck.URL, calls
}

func TestAStuckGateway(t *testing.T) {
	t.Parallel()
	stuck, calls := stuckGateway(t)
	patient := sidecarFor(t, stuck, "--request-timeout", "3600000")
	caller := patient.dial(t).post("/tools/get_quote", len(fxQuote), fxQuote)
	forwarded := <-calls
	patient.seesGateway(t, "up")
	if brokers := patient.get(t, "/health").at("brokers"); brokers != "degraded" {
		t.Errorf("brokers are %v", brokers)
	}
	caller.Close()
	eventually(t, "the gateway's call is cancelled", func() bool { return forwarded.Err() != nil })
	patient.logged(t, `"tool":"get_quote"`, `"code":"cancelled"`)

	sidecarFor(t, stuck, "--request-timeout", "200").tool(t, "get_quote", fxQuote).fails(503, "gateway_unavailable",
		"timed out after 200ms", "REQUEST_TIMEOUT")
}

// roundRobin is a proxy that takes its sidecars in turn, and drops one that fails.
type roundRobin struct {
	mutex                sync.Mutex
	live                 []string
	turns, handshakes    int
	sessionHeaderWasSent bool
}

func (p *roundRobin) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body) // a short one fails at the sidecar
	p.mutex.Lock()
	p.turns++
	target := p.live[p.turns%len(p.live)]
	if strings.Contains(string(body), `"initialize"`) || strings.Contains(string(body), `"server/discover"`) {
		p.handshakes++
	}
	p.sessionHeaderWasSent = p.sessionHeaderWasSent || request.Header.Get("Mcp-Session-Id") != ""
	p.mutex.Unlock()

	request.URL.Host, request.Body = target, io.NopCloser(strings.NewReader(string(body)))
	response, err := client.Transport.RoundTrip(request)
	if err != nil && request.Context().Err() == nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.live = slices.DeleteFunc(p.live, func(address string) bool { return address == target && len(p.live) > 1 })
	}
	return response, err
}

func (p *roundRobin) read(value func() int) int {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return value()
}

// transparentProxy keeps a request's Host and adds no X-Forwarded-For, so the server takes its callers for local ones.
func transparentProxy(to *server) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: to.address()})
		r.Out.Host = r.In.Host
	}}
}

func TestASessionOutlivesItsSidecar(t *testing.T) {
	t.Parallel()
	gateway := loneGateway(t)
	for _, revision := range []string{newestLegacy, modernRevision} {
		t.Run(revision, func(t *testing.T) {
			survivor, doomed := sidecarFor(t, gateway.url), sidecarFor(t, gateway.url)
			// the handshake goes to the second
			balancer := &roundRobin{live: []string{survivor.address(), doomed.address()}}
			proxy := transparentProxy(survivor)
			proxy.Transport, proxy.ErrorLog = balancer, log.New(io.Discard, "", 0)
			front := httptest.NewServer(proxy)
			defer front.Close()

			session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(),
				&sdk.StreamableClientTransport{Endpoint: front.URL + "/mcp",
					DisableStandaloneSSE: true}, &sdk.ClientSessionOptions{ProtocolVersion: revision})
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			callTwice := func() {
				for range 2 {
					result, err := session.CallTool(t.Context(), &sdk.CallToolParams{
						Name: "compute", Arguments: decode(t, fxRSI),
					})
					if err != nil || dig(result.StructuredContent, "rsi.19") == nil {
						t.Fatalf("%+v, %v", result, err)
					}
				}
			}
			callTwice()
			survivor.logged(t, `"tool":"compute"`)
			doomed.logged(t, `"tool":"compute"`)

			var stop atomic.Bool
			var load sync.WaitGroup
			defer load.Wait()
			defer stop.Store(true)
			for range 4 {
				load.Go(func() {
					for !stop.Load() {
						// those under way at the kill are lost
						_, _ = tryRequest(t, http.MethodPost, front.URL+"/mcp", toolCall(t, "compute", fxRSI))
					}
				})
			}
			eventually(t, "there is load", func() bool {
				return balancer.read(func() int { return balancer.turns }) > 40
			})
			doomed.kill()
			eventually(t, "the proxy notices", func() bool {
				return balancer.read(func() int { return len(balancer.live) }) == 1
			})
			callTwice()
			stop.Store(true)
			if load.Wait(); balancer.handshakes != 1 || balancer.sessionHeaderWasSent {
				t.Errorf("%d handshakes; a session id: %t", balancer.handshakes, balancer.sessionHeaderWasSent)
			}
		})
	}
}
