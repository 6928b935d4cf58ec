package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

func TestTheOfficialClientSignsInAtARealProvider(t *testing.T) {
	t.Parallel()
	gateway := start(t, "LOG_LEVEL=debug", "gateway", "--gateway-token", "the-gateways-own-token")
	target, err := url.Parse(gateway.url)
	require.NoError(t, err)
	hop := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		assert.NotContains(t, fmt.Sprint(r.In.URL, r.In.Header), "eyJ", "a JWT reached the gateway")
		r.SetURL(target)
	}})
	t.Cleanup(hop.Close)
	keys := newKeyring(t)
	h := newHosted(t, newOIDCProvider(t), "--keys", keys.path, "--enable-write",
		"--gateway", hop.URL, "--gateway-token", "the-gateways-own-token")
	connect := func(handler *auth.AuthorizationCodeHandler) (*sdk.ClientSession, error) {
		transport := &sdk.StreamableClientTransport{Endpoint: h.public + "/mcp", OAuthHandler: handler}
		return sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	}
	call := func(session *sdk.ClientSession, name, arguments string) any {
		params := &sdk.CallToolParams{Name: name, Arguments: decode(t, arguments)}
		return assistant{t, session}.seen(session.CallTool(t.Context(), params))
	}
	const order = `{"symbol": "DEMO-FX", "side": "buy", "quantity": 1000}`

	handler := h.signIn()
	_, err = connect(handler)
	require.Error(t, err, "no key names the user yet")
	h.logged(t, "tickside keys create NAME --subject id2 --oauth-issuer "+h.provider.URL+" --keys ")

	keys.createSubject("claude", oidcSubject, "--scopes", "MarketData,AccountsRead,TradingExecute")
	session, err := connect(handler)
	require.NoError(t, err)
	hasMembers(t, call(session, "place_order", order), object{"structuredContent.status": "filled"})
	person, err := access.FindKeyFile(keys.path).Create("person", api.AllScopes)
	require.NoError(t, err)
	h.tool(t, "get_audit_log", "", "X-API-Key", person).ok().shows(object{"entries.0.key": "claude"})
	contains(t, asJSON(t, call(session, "get_alerts", "{}")), "key does not have the PortfoliosRead scope")

	narrow := h.signIn("openid", "MarketData")
	reader, err := connect(narrow)
	require.NoError(t, err)
	require.Nil(t, dig(call(reader, "get_quote", `{"symbols": "DEMO-FX"}`), "isError"))
	contains(t, asJSON(t, call(reader, "place_order", order)), "token does not have the TradingExecute scope")
	source, err := narrow.TokenSource(t.Context())
	require.NoError(t, err)
	issued, err := source.Token()
	require.NoError(t, err)
	h.quoteWith(t, issued.AccessToken).ok()
	h.quoteWith(t, issued.Extra("id_token").(string)).fails(401, "unauthorized", "audience")

	keys.revoke("claude")
	_, err = session.ListResources(t.Context(), nil)
	require.Error(t, err)
	h.quoteWith(t, issued.AccessToken).fails(403, "forbidden", "no key is assigned to you")
	require.NotContains(t, h.finalLogs()+gateway.finalLogs(), "eyJ", "a JWT was logged")
}

func TestAPublicServerTrustsNobodyForBeingLocal(t *testing.T) {
	t.Parallel()
	provider := newOIDCProvider(t)
	s := start(t, "serve", "--public-url", "https://Trade.example.com:443/mcp/", "--oauth-issuer", provider.URL)
	const challenge = `Bearer resource_metadata="https://trade.example.com/.well-known/oauth-protected-resource/mcp"` +
		`, scope="MarketData AccountsRead PortfoliosRead"`
	for _, route := range []string{
		"POST /mcp", "GET /mcp", "POST /mcp/tools/list", "GET /tools", "POST /tools/get_quote", "GET /events", "POST /",
	} {
		method, path, _ := strings.Cut(route, " ")
		got := request(t, method, s.url+path, "{}", "X-Forwarded-Host", "other.example.com")
		require.Equal(t, 401, got.status, route)
		require.Equal(t, challenge, got.header.Get("WWW-Authenticate"), route)
	}
	require.Equal(t, challenge+`, error="invalid_token"`, s.quoteWith(t, "opaque").header.Get("WWW-Authenticate"))

	for _, path := range []string{"/mcp", ""} {
		for _, host := range []string{"trade.example.com", "localhost:1"} {
			got := s.get(t, "/.well-known/oauth-protected-resource"+path,
				"Host", host, "Origin", "https://trade.example.com")
			got.ok().shows(object{"resource": "https://trade.example.com/mcp", "authorization_servers.0": provider.URL})
			require.NotContains(t, got.body, "Operator")
		}
	}
	s.get(t, "/tools", "Host", "other.example.com").fails(403, "forbidden", "Host")
	s.get(t, "/tools", "Origin", "https://other.example.com").fails(403, "forbidden", "Origin")

	document, err := openapi3.NewLoader().LoadFromData([]byte(s.get(t, "/openapi.json").ok().body))
	require.NoError(t, err)
	require.Equal(t, provider.URL+"/.well-known/openid-configuration",
		document.Components.SecuritySchemes["oauth"].Value.OpenIdConnectUrl)
	require.Equal(t, openapi3.SecurityRequirements{{"bearer": {}}, {"apiKey": {}}, {"oauth": {}}},
		*document.Paths.Value("/tools/get_quote").Post.Security)

	withoutOAuth := start(t, "serve", "--public-url", "https://trade.example.com")
	withoutOAuth.tool(t, "get_quote", fxQuote).fails(401, "unauthorized", "API key")
	require.Equal(t, 404, withoutOAuth.get(t, "/.well-known/oauth-protected-resource").status)
}

func TestASubjectsKey(t *testing.T) {
	t.Parallel()
	keys, provider := newKeyring(t), newOIDCProvider(t)
	secret := keys.create("script")
	contains(t, readText(t, keys.path), `"format": 1`)
	keys.createSubject("claude", oidcSubject)
	contains(t, readText(t, keys.path), `"format": 2`)
	h := newHosted(t, provider, "--keys", keys.path)
	token := h.token(nil)
	h.quoteWith(t, token).ok()
	h.quoteWith(t, secret).ok()
	contains(t, keys.run("list").stdout, "script", "claude", " id2 ", provider.URL)
	doctor := func(issuer string) string {
		return run(t, "", "doctor", "--keys", keys.path, "--public-url", h.public, "--oauth-issuer", issuer).stdout
	}
	contains(t, doctor(provider.URL), "ok    oauth: ", "audience "+h.public+"/mcp")
	contains(t, doctor(provider.URL+"/"), "FAIL  oauth: ", "did not match")

	// It has no secret, and its token counts only as a bearer's.
	for _, guess := range []string{"", oidcSubject, "claude", token} {
		h.tool(t, "get_quote", fxQuote, "X-API-Key", guess).fails(401, "unauthorized")
	}
	h.quoteWith(t, oidcSubject).fails(401, "unauthorized")
	h.get(t, "/tools?access_token="+token).fails(401, "unauthorized")
	h.quoteWith(t, h.token(object{"sub": "auth0|it's $me"})).fails(403, "forbidden", `--subject='auth0|it'\''s $me'`)

	// Another provider's user with the same subject is someone else.
	other := newHosted(t, newOIDCProvider(t), "--keys", keys.path)
	other.quoteWith(t, other.token(nil)).fails(403, "forbidden", "no key is assigned to you")
	contains(t, doctor(other.provider.URL), "FAIL  keys: the key claude is for a user of "+provider.URL)

	h.tool(t, "resume_trading", "", "Authorization", "Bearer "+h.token(object{"scope": "Operator"})).
		fails(403, "forbidden", "Operator")
	good := readText(t, keys.path)
	require.NoError(t, os.WriteFile(keys.path, []byte(strings.ReplaceAll(good, "AccountsRead", "Operator")), 0o600))
	h.quoteWith(t, token).fails(403, "forbidden", "Operator")
	h.quoteWith(t, secret).ok()
	contains(t, doctor(provider.URL), "FAIL  keys: the key claude has the Operator scope")

	keys.revoke("claude")
	contains(t, readText(t, keys.path), `"format": 1`)
}

func TestATokensStreamsAndRateLimitAreItsKeys(t *testing.T) {
	t.Parallel()
	keys, provider := newKeyring(t), newOIDCProvider(t)
	keys.createSubject("claude", oidcSubject, "--oauth-issuer", provider.URL)
	keys.createSubject("other", "id1", "--oauth-issuer", provider.URL)
	limited := newHosted(t, provider, "--keys", keys.path, "--rate-limit", "1")
	count := 0
	eventually(t, "new tokens of one subject meet its limit", func() bool {
		count++
		return limited.quoteWith(t, limited.token(object{"jti": fmt.Sprint(count)})).status == 429
	})
	limited.quoteWith(t, limited.token(object{"sub": "id1"})).ok()

	h := newHosted(t, provider, "--keys", keys.path)
	revoked := h.follow(t, "", "Authorization", "Bearer "+h.token(object{"sub": "id1"}))
	expiring := h.follow(t, "", "Authorization", "Bearer "+h.token(object{"exp": time.Now().Unix() + 4}))
	keys.revoke("other")
	for stream, code := range map[*eventSource]string{revoked: "forbidden", expiring: "unauthorized"} {
		stream.expect("failure", object{"code": code})
		name, _ := stream.next()
		require.Empty(t, name, "the stream goes on")
	}
}

func TestKeysWorkWhileTheProviderIsDown(t *testing.T) {
	t.Parallel()
	keys, provider := newKeyring(t), newOIDCProvider(t)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
	}))
	t.Cleanup(down.Close)
	secret := keys.create("script")
	h := newHosted(t, &oidcProvider{down, provider.Storage}, "--keys", keys.path)
	h.quoteWith(t, secret).ok()
	got := h.quoteWith(t, h.token(nil)).fails(503, "provider_unavailable", "doctor")
	require.Empty(t, got.header.Get("WWW-Authenticate"))
	require.NotEmpty(t, got.header.Get("Retry-After"))
	h.logged(t, "the OAuth provider's keys cannot be read", "502")
}

func TestOAuthSettingsRefuseMistakes(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	keys.createSubject("first", "taken")
	for line, words := range map[string]string{
		"serve --oauth-issuer https://id.invalid":                               "needs --public-url",
		"serve --public-url http://trade.invalid":                               "--public-url must start with https",
		"serve --public-url trade.invalid":                                      "--public-url must look like",
		"serve --public-url https://trade.invalid/mcp?toolsets=a":               "no user, query",
		"serve --public-url https://a.invalid --oauth-issuer http://id.invalid": "--oauth-issuer must start with https",
		"keys create a --subject b --scopes Operator":                           "cannot have the Operator scope",
		"keys create a --subject=":                                              "--subject is the sub claim",
		"keys create a --subject taken":                                         "first already names that subject",
		"keys create a --subject b --oauth-issuer id.invalid":                   "--oauth-issuer must look like",
	} {
		got := run(t, "", append(strings.Fields(line), "--keys", keys.path)...)
		require.NotZero(t, got.exit, line)
		contains(t, got.stderr, words)
	}
}
