package e2e

import (
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	gatewayserver "github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/internal/fake/researchtest"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/sidecar/access"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/rest"
)

func TestDocumentsAreValidOpenAPI(t *testing.T) {
	t.Parallel()
	for _, name := range []string{sidecarDocument, gatewayDocument} {
		document := loadContract(t, name)
		if err := document.Validate(t.Context(), openapi3.EnableExamplesValidation()); err != nil ||
			!document.IsOpenAPI31OrLater() {
			t.Errorf("%s, of OpenAPI %s: %v", name, document.OpenAPI, err)
		}
	}
}

func TestEveryToolWithArgumentsHasAnExample(t *testing.T) {
	t.Parallel()
	for _, tool := range tools.New(tools.Options{}).All() {
		if len(tool.InputSchema().Properties) > 0 && tool.Example == "" {
			t.Errorf("%s has no Example", tool.Name)
		}
	}
}

// The other tests mean something only if the validator refuses what it should.
func TestWrongRepliesDoNotFit(t *testing.T) {
	t.Parallel()
	operation := loadContract(t, sidecarDocument).find(http.MethodPost, "/tools/get_quote")
	header := http.Header{"Content-Type": {"application/json"}}
	for body, status := range map[string]int{
		`{"quotes":[]}`: 200, `{"quotes":null,"missing":[]}`: 200, `{"quotes":[{"symbol":1}],"missing":[]}`: 200,
		`{"quotes":[],"missing":[]}`: 201, `{"detail":"no"}`: 400,
	} {
		if replyMisfit(operation, reply{t, status, header, body}) == nil {
			t.Errorf("%d %s was accepted", status, body)
		}
	}
}

func TestEveryRouteIsInItsDocument(t *testing.T) {
	t.Parallel()
	gateway, err := gatewayserver.New(gatewayserver.Options{
		Token: contractToken, Now: time.Now, Recorder: telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug),
	})
	if err != nil {
		t.Fatal(err)
	}
	sidecar := rest.New(rest.Options{
		Catalog: tools.New(tools.Options{}), Metrics: telemetry.NewMetrics(), Gate: new(access.Gate),
	}).(*echo.Echo)
	pathParameter := regexp.MustCompile(`:(\w+)`)
	for name, role := range map[string]struct {
		router  *echo.Echo
		running *server
	}{
		sidecarDocument: {sidecar, start(t, "serve")}, gatewayDocument: {
			gateway.Echo, start(t, "gateway", "--gateway-token", contractToken),
		},
	} {
		document := loadContract(t, name)
		for _, route := range role.router.Routes() {
			if document.find(route.Method, pathParameter.ReplaceAllString(route.Path, "{$1}")) == nil &&
				request(t, route.Method, role.running.url+route.Path, "").status != http.StatusMethodNotAllowed {
				t.Errorf("%s lacks %s %s", name, route.Method, route.Path)
			}
		}
	}
}

// Every example runs through a real sidecar to a real gateway, and both hops are held to their documents.
func TestRepliesFitTheDocuments(t *testing.T) {
	t.Parallel()
	gateway := start(t, "gateway", "--gateway-token", contractToken, "--config",
		researchConfig(t, researchtest.Serve(t, time.Now())))
	judge := newReferee(t, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: gateway.address()}))
	keys, key := keyWithEveryScope(t)
	sidecar := start(t, judge.through("serve", "--keys", keys, "--enable-write")...)

	// check_change's example is about this position.
	sidecar.tool(t, "place_order", `{"symbol": "DEMO-FX", "side": "buy", "quantity": 1000}`, key...).ok()
	document := loadContract(t, sidecarDocument)
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			send := func(status int, body string, headers ...string) {
				t.Helper()
				address := sidecar.url +
					strings.NewReplacer("{name}", api.GetHealth.Name, "{file}", "vendor/NOTICE.txt").Replace(path)
				document.holds(status, method, path, request(t, method, address, body, headers...))
			}
			// Of the routes marked as writing, only a tool's own has an example that does.
			endless := path == "/events"
			if !endless && (onlyReads(operation) || document.find(method, "/tools/"+operation.OperationID) == nil) {
				send(200, exampleOf(t, operation), key...)
			}
			send(403, "", "Origin", "https://foreign.example")
			if len(*operation.Security) > 0 {
				send(401, "")
			}
			if operation.RequestBody != nil && path != "/" {
				send(400, "{", key...)
			}
		}
	}
	document.holds(404, "POST", "/tools/get_quote", sidecar.tool(t, "get_quote", `{"symbols":"NO-SUCH"}`, key...))
	document.holds(404, "POST", "/tools/{name}", sidecar.tool(t, "no_such", "{}", key...))
	document.holds(404, "GET", "/tools/{name}", sidecar.get(t, "/tools/no_such", key...))
	for _, write := range []api.Spec{api.PlaceOrder.Spec, api.ClosePosition.Spec, api.SetupSwingTrade.Spec,
		api.HaltTrading.Spec, api.ResumeTrading.Spec} {
		document.holds(200, "POST", "/tools/"+write.Name, sidecar.tool(t, write.Name, write.Example, key...))
	}
	for _, tool := range []api.Spec{
		api.AddSymbolsToPortfolio.Spec, api.EnumPortfolios.Spec, api.RemoveSymbolsFromPortfolio.Spec,
		api.SaveTradeReflection.Spec, api.RecallAgentMemories.Spec,
	} {
		document.holds(200, "POST", "/tools/"+tool.Name, sidecar.tool(t, tool.Name, tool.Example, key...))
	}
	// Again, now that they have entries.
	for _, read := range []string{"get_orders", "list_gtt_orders", "get_transactions", "get_events", "get_audit_log"} {
		document.holds(200, "POST", "/tools/"+read, sidecar.tool(t, read, "", key...))
	}
	document.holds(422, "POST", "/tools/place_order",
		sidecar.tool(t, "place_order", `{"symbol":"DEMO-FX","side":"buy","lots":900}`, key...))
	request(t, "POST", judge.url+"/v1/find_order", `{"clientOrderID":"first-trade","fingerprint":""}`,
		"Authorization", "Bearer "+contractToken, "Content-Type", "application/json").ok()
	contains(t, run(t, "", judge.through("doctor")...).stdout, "ok    gateway")

	document = loadContract(t, gatewayDocument)
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			status := http.StatusOK
			if len(*operation.Security) > 0 {
				status = http.StatusUnauthorized
			}
			document.holds(status, method, path, request(t, method, gateway.url+path, ""))
			if _, seen := judge.succeeded.Load(path); !seen && onlyReads(operation) { // no example leads here
				document.holds(200, method, path,
					request(t, method, gateway.url+path, "{}", "Authorization", "Bearer "+contractToken))
			}
		}
	}
}

func TestOtherFormsOfReplyFitTheDocument(t *testing.T) {
	t.Parallel()
	s, document := start(t, "serve"), loadContract(t, sidecarDocument)
	const bar = `{"time":1700000000,"open":1,"high":2,"low":1,"close":2}`
	const ping = `{"jsonrpc":"2.0","id":"a","method":"ping"}`
	for _, c := range []struct {
		path, body string
		status     int
		has        string // the member that tells this form from the others
	}{
		{"/", `{"bars":[` + bar + `],"indicators":{"vwap":true}}`, 200, "vwap"},
		{"/", `{"bars":[` + bar + `],"indicators":{"noSuch":true}}`, 400, "detail"},
		{"/", `{"bars":[` + bar + `],"indicators":{"rsi":true}}`, 400, "detail.deficits.0.required"},
		{"/", `{"bars":[{"time":-1,"open":"x"}],"indicators":{"rsi":true}}`, 422, "detail.0.loc"},
		{"/", `{`, 422, "detail.0.ctx"},
		{"/", `{"symbol":"NO-SUCH","timeframe":"1h","indicators":{"rsi":true}}`, 404, "code"},
		{"/mcp", toolCall(t, "get_quote", api.GetQuote.Example), 200, "result.structuredContent"},
		{"/mcp", `{"jsonrpc":"2.0","id":1,"method":"no/such"}`, 200, "error.code"},
		{"/mcp", "[" + ping + "," + ping + "]", 200, "1.result"},
		{"/mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, 202, ""},
		{"/mcp?format=xml", ping, 400, "error.code"},
		{"/mcp/tools/call", `{"name":"get_quote"}`, 200, "_meta"},
		{"/mcp/tools/call?format=markdown", `{"name":"health"}`, 200, "content.0.text"},
		{"/mcp/tools/call", `{}`, 400, "code"},
	} {
		path, _, _ := strings.Cut(c.path, "?")
		if got := document.holds(c.status, "POST", path, s.post(t, c.path, c.body)); c.has != "" &&
			got.at(c.has) == nil {
			t.Errorf("%s with %s gave no %s: %.300s", c.path, c.body, c.has, got.body)
		}
	}
}

func TestDocsPageStandsAlone(t *testing.T) {
	t.Parallel()
	sidecar := start(t, "serve", "--allowed-hosts", "*")
	loads := regexp.MustCompile(`(?i)<(?:script|iframe|object|embed)|@import|url\(|\b(?:src|srcset|href|action)=\S*?>`)
	for name, s := range map[string]*server{sidecarDocument: sidecar,
		gatewayDocument: start(t, "gateway", "--gateway-token", contractToken)} {
		page := s.get(t, "/docs").ok()
		contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'")
		for _, found := range loads.FindAllString(page.body, -1) {
			if found != `href="data:,">` && found != `href="openapi.json">` {
				t.Errorf("the page of %s refers to %s", name, found)
			}
		}
		for path := range loadContract(t, name).Paths.Map() {
			contains(t, page.body, "<code>"+path+"</code>")
		}
	}
	contains(t, sidecar.get(t, "/docs").body, "curl "+sidecar.url+"/tools/compute ")
	contains(t, sidecar.get(t, "/docs", "Host", "api.example", "X-Forwarded-Proto", "https").body,
		"curl https://api.example/tools/compute ")
	contains(t, sidecar.get(t, "/docs", "Host", "a;b.example").body, "curl $URL/tools/compute ")
}
