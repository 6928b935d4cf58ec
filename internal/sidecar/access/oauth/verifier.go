// Package oauth checks the access tokens that the operator's own OpenID provider issues for this server.
package oauth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/tickside/tickside/api"
)

const (
	// clockSkew is how far the provider's clock may run ahead of ours. Expiry has no allowance.
	clockSkew     = time.Minute
	maxTokenBytes = 16 << 10
	maxRemembered = 4096
)

// algorithms are the asymmetric ones. With HMAC, a published key could serve as the secret.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// Verifier checks the tokens of one issuer for one audience.
type Verifier struct {
	provider provider
	audience string

	mutex      sync.Mutex
	remembered map[[sha256.Size]byte]verified // by the token's hash
}

// Grant is what a valid token says.
type Grant struct {
	Subject string
	// Scopes are those of ours that the token names.
	Scopes []api.Scope
}

// Allows reports whether the token leaves its subject a scope. One that names none of ours narrows nothing,
// since many providers drop the scopes that they have not been told of.
func (g Grant) Allows(scope api.Scope) bool {
	return len(g.Scopes) == 0 || slices.Contains(g.Scopes, scope)
}

// verified holds until the token expires, or the keys that it was checked with are replaced.
type verified struct {
	Grant
	expiry time.Time
	keyID  string
	keys   *keySet
}

// NewVerifier contacts nobody, so a provider that is down does not hold up the server's start.
func NewVerifier(issuer, audience string, transport http.RoundTripper) (*Verifier, error) {
	if _, err := ParseURL(issuer); err != nil {
		return nil, fmt.Errorf("--oauth-issuer %w", err)
	}
	return &Verifier{
		provider:   provider{issuer: issuer, transport: transport},
		audience:   audience,
		remembered: map[[sha256.Size]byte]verified{},
	}, nil
}

// Issuer is the provider's identifier, exactly as its tokens spell it.
func (v *Verifier) Issuer() string { return v.provider.issuer }

// Audience is the resource that tokens must be issued for.
func (v *Verifier) Audience() string { return v.audience }

// Verify fails with status 401 for a bad token, and with 503 if it cannot tell.
func (v *Verifier) Verify(token string) (Grant, error) {
	hash := sha256.Sum256([]byte(token))
	v.mutex.Lock()
	known, found := v.remembered[hash]
	v.mutex.Unlock()
	if found && time.Now().Before(known.expiry) {
		if keys, _ := v.provider.keysFor(known.keyID); keys == known.keys {
			return known.Grant, nil
		}
	}
	checked, err := v.check(token)
	if err != nil {
		return Grant{}, err
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if len(v.remembered) >= maxRemembered {
		clear(v.remembered)
	}
	v.remembered[hash] = checked
	return checked.Grant, nil
}

func (v *Verifier) check(token string) (verified, error) {
	if len(token) > maxTokenBytes {
		return verified{}, invalidToken("it is too long")
	}
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil { // the parser's message is left out: it could quote the token
		return verified{}, invalidToken("it is neither an API key nor a JWT signed with an RSA, ECDSA or Ed25519 key")
	}
	header := signed.Signatures[0].Header
	keys, err := v.provider.keysFor(header.KeyID)
	if err != nil {
		return verified{}, err
	}
	config := &oidc.Config{ClientID: v.audience, SupportedSigningAlgs: []string{header.Algorithm}}
	signers := &oidc.StaticKeySet{PublicKeys: keys.matching(header.KeyID)}
	parsed, err := oidc.NewVerifier(v.Issuer(), signers, config).Verify(context.Background(), token)
	if err != nil {
		return verified{}, invalidToken(strings.NewReplacer("oidc: ", "", "id token", "token").Replace(err.Error()))
	}
	var more claims
	switch err := parsed.Claims(&more); {
	case err != nil:
		return verified{}, invalidToken("its claims cannot be read")
	case more.isIDToken():
		return verified{}, invalidToken("it is an ID token")
	case time.Until(more.NotBefore.Time()) > clockSkew:
		return verified{}, invalidToken("it is not valid yet")
	case parsed.Subject == "":
		return verified{}, invalidToken("it has no subject")
	}
	return verified{Grant{parsed.Subject, more.scopes()}, parsed.Expiry, header.KeyID, keys}, nil
}

func invalidToken(reason string) error {
	return api.Errorf(api.Unauthorized, "Unauthorized: the access token is not valid: %s", reason)
}

// claims are those that oidc.IDTokenVerifier leaves to us.
type claims struct {
	NotBefore *jwt.NumericDate `json:"nbf"`
	// Providers give scopes under either name, and like an audience, as one string or as a list.
	Scope jwt.Audience `json:"scope"`
	Scp   jwt.Audience `json:"scp"`

	Nonce           string `json:"nonce"`
	AccessTokenHash string `json:"at_hash"`
	CodeHash        string `json:"c_hash"`
	Type            string `json:"typ"`       // Keycloak's: ID or Bearer
	Use             string `json:"token_use"` // Amazon Cognito's: id or access
}

// isIDToken matters where a provider puts our audience in its ID tokens too. Otherwise theirs is the client's id.
func (c claims) isIDToken() bool {
	return c.AccessTokenHash != "" || c.CodeHash != "" || c.Type == "ID" || c.Use == "id" ||
		c.Nonce != "" && c.Type != "Bearer"
}

func (c claims) scopes() (scopes []api.Scope) {
	for name := range strings.FieldsSeq(strings.Join(slices.Concat(c.Scope, c.Scp), " ")) {
		if scope, err := api.ParseScope(name); err == nil {
			scopes = append(scopes, scope)
		}
	}
	return scopes
}
