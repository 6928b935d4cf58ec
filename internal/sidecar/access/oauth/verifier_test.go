package oauth_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access/oauth"
)

const issuer, audience = "https://id.example.com", "https://trade.example.com/mcp"

type object = map[string]any

// provider serves its two documents in memory, so that tests can move the clock.
type provider struct {
	*oauth.Verifier
	t testing.TB

	mutex     sync.Mutex
	published []string // key ids
	keysURL   string
	hangs     bool
	requests  int
}

func newProvider(t testing.TB) *provider {
	p := &provider{t: t, published: []string{"a"}, keysURL: issuer + "/keys"}
	var err error
	p.Verifier, err = oauth.NewVerifier(issuer, audience, p)
	require.NoError(t, err)
	return p
}

func privateKey(id string) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed([]byte(strings.Repeat(id, ed25519.SeedSize)[:ed25519.SeedSize]))
}

func (p *provider) change(apply func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	apply()
}

func (p *provider) RoundTrip(request *http.Request) (*http.Response, error) {
	var hangs bool
	keys := []any{object{"kty": "unknown"}, jose.JSONWebKey{KeyID: "shared", Key: []byte(privateKey("s"))}}
	document := object{"issuer": issuer}
	p.change(func() {
		p.requests++
		for _, id := range p.published {
			keys = append(keys, jose.JSONWebKey{KeyID: id, Key: privateKey(id).Public()})
		}
		hangs, document["jwks_uri"] = p.hangs, p.keysURL
	})
	if hangs {
		<-request.Context().Done()
		return nil, errors.New("no answer")
	}
	if request.URL.Path == "/keys" {
		document = object{"keys": keys}
	}
	recorder := httptest.NewRecorder()
	err := json.NewEncoder(recorder).Encode(document)
	return recorder.Result(), err
}

func (p *provider) sign(key jose.SigningKey, id string, changes object) string {
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithHeader("kid", id))
	require.NoError(p.t, err)
	claims := object{"iss": issuer, "aud": audience, "sub": "ann", "exp": time.Now().Add(48 * time.Hour).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	require.NoError(p.t, err)
	return token
}

func (p *provider) token(id string, changes object) string {
	return p.sign(jose.SigningKey{Algorithm: jose.EdDSA, Key: privateKey(id)}, id, changes)
}

// outcome is the code of the failure, or "" if the token is valid.
func (p *provider) outcome(token string) api.Code {
	if _, err := p.Verify(token); err != nil {
		return api.AsError(err).Code
	}
	return ""
}

func TestBadTokensAreRefusedWithTheReason(t *testing.T) {
	p, now := newProvider(t), time.Now().Unix()
	good := strings.Split(p.token("a", nil), ".")
	other := strings.Split(p.token("a", object{"sub": "bob"}), ".")
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none","kid":"a"}`))
	hmac := func(secret []byte) jose.SigningKey { return jose.SigningKey{Algorithm: jose.HS256, Key: secret} }
	for name, test := range map[string]struct{ token, reason string }{
		"opaque":            {"2YotnFZFEjr1zCsicMWpAA", "JWT"},
		"alg none":          {unsigned + "." + good[1] + ".", "JWT"},
		"public key's HMAC": {p.sign(hmac(privateKey("a").Public().(ed25519.PublicKey)), "a", nil), "JWT"},
		"published secret":  {p.sign(hmac(privateKey("s")), "shared", nil), "JWT"},
		"unknown key":       {p.token("b", nil), "provider's keys"},
		"another's claims":  {good[0] + "." + other[1] + "." + good[2], "signature"},
		"too long":          {p.token("a", object{"x": strings.Repeat("x", 20_000)}), "too long"},
		"other issuer":      {p.token("a", object{"iss": issuer + "/"}), "different provider"},
		"other audience":    {p.token("a", object{"aud": "https://trade.example.com"}), audience},
		"no audience":       {p.token("a", object{"aud": nil}), audience},
		"expired":           {p.token("a", object{"exp": now - 1}), "expired"},
		"no expiry":         {p.token("a", object{"exp": nil}), "expired"},
		"not yet valid":     {p.token("a", object{"nbf": now + 240}), "not valid yet"},
		"no subject":        {p.token("a", object{"sub": nil}), "no subject"},
		"unreadable scope":  {p.token("a", object{"scope": 7}), "cannot be read"},
		"at_hash":           {p.token("a", object{"at_hash": "x"}), "ID token"},
		"nonce":             {p.token("a", object{"nonce": "x"}), "ID token"},
		"typ":               {p.token("a", object{"typ": "ID"}), "ID token"},
		"token_use":         {p.token("a", object{"token_use": "id"}), "ID token"},
	} {
		_, err := p.Verify(test.token)
		require.True(t, api.HasCode(err, api.Unauthorized), "%s: %v", name, err)
		assert.ErrorContains(t, err, test.reason, name)
		assert.NotContains(t, err.Error(), test.token[:20], name)
	}
}

func TestATokensScopesOnlyNarrow(t *testing.T) {
	p := newProvider(t)
	for _, test := range []struct {
		claims       object
		reads, trade bool
	}{
		{object{"aud": []string{"other", audience}, "nbf": time.Now().Unix() + 30}, true, true},
		{object{"scope": "openid email", "typ": "Bearer", "nonce": "x"}, true, true},
		{object{"scope": "openid MarketData"}, true, false},
		{object{"scp": []string{"TradingExecute"}}, false, true},
		{object{"scp": "marketdata"}, true, false},
		{object{"scope": "Operator"}, false, false},
	} {
		grant, err := p.Verify(p.token("a", test.claims))
		require.NoError(t, err, test.claims)
		assert.Equal(t, "ann", grant.Subject)
		assert.Equal(t, test.reads, grant.Allows(api.MarketData), test.claims)
		assert.Equal(t, test.trade, grant.Allows(api.TradingExecute), test.claims)
	}
}

func TestARememberedTokenStillExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProvider(t)
		token := p.token("a", object{"exp": time.Now().Unix() + 60})
		require.Empty(t, p.outcome(token))
		time.Sleep(61 * time.Second)
		require.Equal(t, api.Unauthorized, p.outcome(token))
	})
}

func TestKeysRotate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProvider(t)
		old := p.token("a", nil)
		require.Empty(t, p.outcome(old))
		time.Sleep(time.Minute)
		p.change(func() { p.published = []string{"a", "b"} })
		require.Empty(t, p.outcome(p.token("b", nil)), "a new key works at once")
		require.Empty(t, p.outcome(old))
		p.change(func() { p.published = []string{"b"} })
		time.Sleep(5*time.Minute + time.Second)
		require.Equal(t, api.Unauthorized, p.outcome(old), "a withdrawn key stops within five minutes")
	})
}

func TestUnknownKeyIDsCostOneFetchInFiveSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProvider(t)
		for range 10 {
			var callers sync.WaitGroup
			for id := range 20 {
				token := p.token(strconv.Itoa(id), nil)
				callers.Go(func() { assert.Equal(t, api.Unauthorized, p.outcome(token)) })
			}
			callers.Wait()
			time.Sleep(time.Second)
		}
		require.Equal(t, 4, p.requests, "two fetches of two documents")
	})
}

func TestAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProvider(t)
		token := p.token("a", nil)
		p.hangs = true
		p.Prefetch()
		require.Equal(t, api.ProviderUnavailable, p.outcome(token))
		p.change(func() { p.hangs = false })
		time.Sleep(5 * time.Second)
		require.Empty(t, p.outcome(token), "it recovers without a restart")

		p.change(func() { p.hangs = true })
		time.Sleep(time.Hour)
		require.Empty(t, p.outcome(token), "the known keys still serve")
		time.Sleep(time.Minute)
		before := time.Now()
		require.Empty(t, p.outcome(p.token("a", nil)))
		require.Equal(t, before, time.Now(), "once the outage is known, nobody with a known key waits")
		require.Equal(t, api.ProviderUnavailable, p.outcome(p.token("b", nil)), "it may be a new key")
		time.Sleep(24 * time.Hour)
		require.Equal(t, api.ProviderUnavailable, p.outcome(token))
	})
}

func TestKeysAreNotReadOverPlainHTTP(t *testing.T) {
	p := newProvider(t)
	p.keysURL = "http://id.example.com/keys"
	require.Equal(t, api.ProviderUnavailable, p.outcome(p.token("a", nil)))
	require.ErrorContains(t, p.Diagnose(t.Context()), "not https")
}

func BenchmarkVerifyAKnownToken(b *testing.B) {
	p := newProvider(b)
	token := p.token("a", nil)
	for b.Loop() {
		if _, err := p.Verify(token); err != nil {
			b.Fatal(err)
		}
	}
}
