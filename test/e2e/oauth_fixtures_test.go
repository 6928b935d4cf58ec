package e2e

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/stretchr/testify/require"
	"github.com/zitadel/oidc/v3/example/server/exampleop"
	"github.com/zitadel/oidc/v3/example/server/storage"
	"github.com/zitadel/oidc/v3/pkg/op"
)

// The provider's example user, and the client that is registered with it. Nothing connects to the redirect.
const (
	oidcUser, oidcPassword, oidcSubject = "test-user2", "verysecure", "id2"
	oidcClient, oidcRedirect            = "assistant", "http://127.0.0.1/callback"
)

// oidcProvider is ZITADEL's OpenID provider, with its own example storage and login form.
type oidcProvider struct {
	*httptest.Server
	*storage.Storage
}

func newOIDCProvider(t *testing.T) *oidcProvider {
	listening := httptest.NewUnstartedServer(nil)
	issuer := "http://" + listening.Listener.Addr().String()
	clients := map[string]*storage.Client{oidcClient: storage.NativeClient(oidcClient, oidcRedirect)}
	provider := &oidcProvider{listening, storage.NewStorageWithClients(storage.NewUserStore(issuer), clients)}
	listening.Config.Handler = exampleop.SetupServer(issuer, provider, nil, false)
	listening.Start()
	t.Cleanup(listening.Close)
	return provider
}

// jwtClient has the settings that an operator would choose: JWT access tokens, and our scopes.
type jwtClient struct{ op.Client }

func (jwtClient) AccessTokenType() op.AccessTokenType { return op.AccessTokenTypeJWT }

func (jwtClient) IsScopeAllowed(string) bool { return true }

func (p *oidcProvider) GetClientByClientID(ctx context.Context, id string) (op.Client, error) {
	registered, err := p.Storage.GetClientByClientID(ctx, id)
	return jwtClient{registered}, err
}

func (p *oidcProvider) GetPrivateClaimsFromScopes(_ context.Context, _, _ string, scopes []string) (object, error) {
	return object{"scope": strings.Join(scopes, " ")}, nil
}

// logIn does what a person does in the browser that the client opens.
func (p *oidcProvider) logIn(t *testing.T, address string) *auth.AuthorizationResult {
	redirected := func(r reply) *url.URL {
		require.Equal(t, http.StatusFound, r.status, r.body)
		location, err := url.Parse(r.header.Get("Location"))
		require.NoError(t, err)
		return location
	}
	page := redirected(request(t, http.MethodGet, address, ""))
	form := url.Values{"username": {oidcUser}, "password": {oidcPassword}, "id": page.Query()["authRequestID"]}
	callback := redirected(request(t, http.MethodPost, p.URL+page.Path, form.Encode(),
		"Content-Type", "application/x-www-form-urlencoded"))
	result := redirected(request(t, http.MethodGet, callback.String(), "")).Query()
	require.NotEmpty(t, result.Get("code"), result)
	return &auth.AuthorizationResult{Code: result.Get("code"), State: result.Get("state"), Iss: result.Get("iss")}
}

// hosted is a loopback sidecar behind a proxy, as with a tunnel.
type hosted struct {
	*server
	t        *testing.T
	public   string
	provider *oidcProvider
}

func newHosted(t *testing.T, provider *oidcProvider, args ...string) hosted {
	proxy := httptest.NewUnstartedServer(nil)
	public := "http://" + proxy.Listener.Addr().String()
	s := start(t, append([]string{
		"LOG_LEVEL=debug", "serve", "--public-url", public, "--oauth-issuer", provider.URL,
	}, args...)...)
	target, err := url.Parse(s.url)
	require.NoError(t, err)
	proxy.Config.Handler = httputil.NewSingleHostReverseProxy(target)
	proxy.Start()
	t.Cleanup(proxy.Close)
	return hosted{s, t, public, provider}
}

// signIn returns the official client's OAuth handler. It asks for the given scopes, or else those that we offer.
func (h hosted) signIn(scopes ...string) *auth.AuthorizationCodeHandler {
	config := &auth.AuthorizationCodeHandlerConfig{
		PreregisteredClient: &oauthex.ClientCredentials{ClientID: oidcClient},
		RedirectURL:         oidcRedirect,
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (
			*auth.AuthorizationResult, error,
		) {
			contains(h.t, args.URL, "code_challenge_method=S256", "resource="+url.QueryEscape(h.public+"/mcp"))
			return h.provider.logIn(h.t, args.URL), nil
		},
	}
	if scopes != nil {
		config.ScopeFilter = func([]string) []string { return scopes }
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	require.NoError(h.t, err)
	return handler
}

// token signs a good token's claims, with some changed, using the provider's key.
func (h hosted) token(changes object) string {
	key, err := h.provider.SigningKey(h.t.Context())
	require.NoError(h.t, err)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: key.SignatureAlgorithm(), Key: key.Key()},
		new(jose.SignerOptions).WithHeader("kid", key.ID()))
	require.NoError(h.t, err)
	claims := object{
		"iss": h.provider.URL, "aud": h.public + "/mcp", "sub": oidcSubject, "exp": time.Now().Add(time.Hour).Unix(),
	}
	maps.Copy(claims, changes)
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	require.NoError(h.t, err)
	return token
}

func (k keyring) createSubject(name, subject string, args ...string) {
	k.t.Helper()
	got := k.run(append([]string{"create", name, "--subject", subject}, args...)...)
	require.Zero(k.t, got.exit, got.stderr)
	require.Empty(k.t, got.stdout, "a subject has no secret")
}
