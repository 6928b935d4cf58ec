package oauth

import (
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/tickside/tickside/api"
)

const (
	// fetchTimeout covers both documents. Hosted assistants give up on a call after about 10 s.
	fetchTimeout = 5 * time.Second
	// fetchPause is the least time between fetches, however many unknown key ids callers send.
	fetchPause = 5 * time.Second
	// keysFreshFor is how long a signing key is still trusted after the provider withdraws it.
	keysFreshFor = 5 * time.Minute
	// keysUsableFor is how long the last signing keys serve while the provider cannot be reached.
	keysUsableFor = 24 * time.Hour

	maxDocumentBytes = 1 << 20
)

// provider keeps the signing keys of an OpenID provider. oidc.RemoteKeySet would fetch them for every bad
// signature, trust a withdrawn key until then, and report an outage as a bad token.
type provider struct {
	issuer    string
	transport http.RoundTripper

	mutex       sync.Mutex
	keys        *keySet       // nil until a fetch succeeds
	fetching    chan struct{} // closed when the fetch under way ends; nil if there is none
	attemptedAt time.Time
	failure     error // of the last fetch
}

// keySet is the result of one fetch.
type keySet struct {
	keys      []jose.JSONWebKey
	fetchedAt time.Time
}

// matching returns the keys that may have signed a token with that key id, which is optional.
func (s *keySet) matching(id string) (keys []crypto.PublicKey) {
	if s == nil || time.Since(s.fetchedAt) > keysUsableFor {
		return nil
	}
	for _, key := range s.keys {
		if id == "" || key.KeyID == id {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

// keysFor returns the current keys, having fetched them again if they are old or lack that key id.
func (p *provider) keysFor(id string) (*keySet, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	known := len(p.keys.matching(id)) > 0
	if !known || time.Since(p.keys.fetchedAt) > keysFreshFor {
		done := p.startFetch()
		// During an outage, only a caller who cannot do without the fetch waits for it.
		if done != nil && (!known || p.failure == nil) {
			p.mutex.Unlock()
			<-done
			p.mutex.Lock()
		}
	}
	switch {
	case len(p.keys.matching(id)) > 0:
		return p.keys, nil
	case p.failure != nil:
		return nil, api.Errorf(api.ProviderUnavailable, "the access token cannot be checked, because the server "+
			"cannot read the OAuth provider's keys; try again shortly, or have its operator run tickside doctor")
	}
	return nil, invalidToken("it was not signed with any of the provider's keys")
}

// startFetch returns the fetch to wait for, or nil if it is too soon for another. The caller holds the mutex.
func (p *provider) startFetch() <-chan struct{} {
	if p.fetching != nil || time.Since(p.attemptedAt) < fetchPause {
		return p.fetching
	}
	p.fetching = make(chan struct{})
	go func() {
		_, keys, err := p.fetch(context.Background())
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if err == nil {
			p.keys = &keySet{keys, time.Now()}
		} else if p.failure == nil {
			slog.Error("the OAuth provider's keys cannot be read", "issuer", p.issuer, "error", err.Error())
		}
		close(p.fetching)
		p.fetching, p.attemptedAt, p.failure = nil, time.Now(), err
	}()
	return p.fetching
}

// discovery is the part of an OpenID provider's configuration that matters here.
type discovery struct {
	KeysURL          string   `json:"jwks_uri"`
	ChallengeMethods []string `json:"code_challenge_methods_supported"`
}

func (p *provider) fetch(ctx context.Context) (found discovery, keys []jose.JSONWebKey, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	client := &http.Client{Transport: guardedTransport{p.transport}}
	configuration, err := oidc.NewProvider(oidc.ClientContext(ctx, client), p.issuer)
	if err == nil {
		err = configuration.Claims(&found)
	}
	if err != nil {
		return found, nil, fmt.Errorf("reading its OpenID configuration: %.300s", err.Error())
	}
	keys, err = fetchKeys(ctx, client, found.KeysURL)
	if err != nil {
		return found, nil, fmt.Errorf("reading its jwks_uri: %w", err)
	}
	return found, keys, nil
}

// fetchKeys returns the public signing keys of a key set. Keys of unknown types are ignored, as RFC 7517 asks.
func fetchKeys(ctx context.Context, client *http.Client, address string) (keys []jose.JSONWebKey, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	var document struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := json.NewDecoder(response.Body).Decode(&document); err != nil {
		return nil, err
	}
	for _, encoded := range document.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(encoded) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("it has no public signing key; set the provider to sign with RS256 or ES256")
	}
	return keys, nil
}

// guardedTransport refuses plain HTTP beyond this machine, after a redirect too, and bounds each reply.
type guardedTransport struct{ next http.RoundTripper }

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isSecure(request.URL) {
		return nil, errors.New("the address is not https")
	}
	response, err := t.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxDocumentBytes)
	}
	return response, err
}

// Diagnose asks the provider now, and returns what would keep an assistant from signing in.
func (v *Verifier) Diagnose(ctx context.Context) error {
	found, _, err := v.provider.fetch(ctx)
	if err == nil && !slices.Contains(found.ChallengeMethods, "S256") {
		return errors.New("it does not list S256 in code_challenge_methods_supported, so MCP clients will refuse it")
	}
	return err
}

// Prefetch starts to read the provider's keys, so that a problem is logged before anyone signs in.
func (v *Verifier) Prefetch() {
	v.provider.mutex.Lock()
	defer v.provider.mutex.Unlock()
	v.provider.startFetch()
}
