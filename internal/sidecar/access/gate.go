package access

import (
	"crypto/subtle"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/sidecar/access/oauth"
)

// Gate says who a request is from, and whether they may call now.
type Gate struct {
	*Site
	file      KeyFile
	tokens    *oauth.Verifier // nil without OAuth
	perSecond int
	keyless   *rate.Limiter // shared by callers without a key

	mutex    sync.Mutex
	required bool        // once keys have been seen, they are never again optional
	loaded   fs.FileInfo // of the file that keys came from
	keys     []liveKey
	problem  string
}

type liveKey struct {
	Key
	limiter *rate.Limiter
}

// NewGate returns a gate that follows the key file, and allows each key perSecond calls.
// It also admits access tokens, unless tokens is nil. They need a public site.
func NewGate(site *Site, file KeyFile, perSecond int, tokens *oauth.Verifier) *Gate {
	g := &Gate{Site: site, file: file, tokens: tokens, perSecond: perSecond}
	g.keyless = g.newLimiter()
	g.current() // so that a problem is logged at the start, and a later loss is noticed
	return g
}

// Tokens returns the verifier of access tokens, or nil if none are accepted.
func (g *Gate) Tokens() *oauth.Verifier { return g.tokens }

func (g *Gate) newLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Limit(g.perSecond), g.perSecond)
}

// Admit returns the caller, from the headers alone, and counts the request against their rate limit.
func (g *Gate) Admit(header http.Header) (api.Caller, error) {
	caller, limiter, err := g.identify(header)
	if limiter == nil {
		return caller, err
	}
	return g.metered(caller, limiter)
}

// Identify returns the caller of a request that was admitted earlier, as the keys now stand.
func (g *Gate) Identify(header http.Header) (api.Caller, error) {
	caller, _, err := g.identify(header)
	return caller, err
}

// identify also returns the caller's rate limiter, if they have one.
func (g *Gate) identify(header http.Header) (api.Caller, *rate.Limiter, error) {
	keys, required, usable := g.current()
	if !required && g.Public == nil { // behind a proxy or a tunnel, every caller would look local
		if g.Loopback && !isForwarded(header) {
			return api.Caller{Scopes: api.AgentScopes, PaperOnly: true}, nil, nil
		}
		return api.Caller{}, g.keyless, nil
	}
	secret, isBearer := httpserver.BearerToken(header)
	if !isBearer {
		secret = strings.TrimSpace(header.Get("X-Api-Key"))
	}
	hash, found := []byte(hashKey(secret)), -1
	for i, key := range keys { // every key is compared, so the time says nothing
		found = subtle.ConstantTimeSelect(subtle.ConstantTimeCompare(hash, []byte(key.SHA256)), i, found)
	}
	switch {
	case found >= 0:
		return api.Caller{Key: keys[found].Name, Scopes: keys[found].Scopes}, keys[found].limiter, nil
	case g.tokens != nil && isBearer && !strings.HasPrefix(secret, keyPrefix):
		return g.identifySubject(secret, keys)
	case g.tokens != nil && secret == "":
		return api.Caller{}, nil, api.Errorf(api.Unauthorized,
			"Unauthorized: sign in with OAuth, or send an API key as Authorization: Bearer KEY or X-API-Key")
	case required && !usable:
		return api.Caller{}, nil, api.Errorf(api.Unauthorized,
			"Unauthorized: the server's key file is missing, empty or unreadable, so no key works; "+
				"its operator can run tickside doctor")
	}
	return api.Caller{}, nil, api.Errorf(api.Unauthorized,
		"Unauthorized: a valid API key is required, as Authorization: Bearer KEY or X-API-Key; "+
			"tickside keys create NAME makes one")
}

// isForwarded reports whether a proxy or a tunnel says that it has passed the request on for someone else.
func isForwarded(header http.Header) bool {
	return header.Get("Forwarded") != "" || header.Get("X-Forwarded-For") != "" || header.Get("X-Real-Ip") != ""
}

// metered charges for the request now, which covers its first call, and for each later call of a batch.
func (g *Gate) metered(caller api.Caller, limiter *rate.Limiter) (api.Caller, error) {
	charge := func() error {
		if limiter.Allow() {
			return nil
		}
		return api.Errorf(api.RateLimited, "too many calls: the rate limit is %d a second; wait a second and try again",
			g.perSecond)
	}
	prepaid := true
	caller.Charge = func() error {
		if prepaid {
			prepaid = false
			return nil
		}
		return charge()
	}
	return caller, charge()
}

// coarsestTick is the longest step in which file systems keep times.
const coarsestTick = 2 * time.Second

// current checks the file on every request, so a revocation takes effect at once.
func (g *Gate) current() (keys []liveKey, required, usable bool) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.required && !g.file.Expected() {
		return nil, false, false
	}
	g.required = true
	info, err := os.Stat(g.file.Path)
	if err == nil && !unchanged(g.loaded, info) {
		err = g.reload()
	}
	if err != nil {
		g.loaded = nil
		if g.problem != err.Error() {
			g.problem = err.Error()
			slog.Error("the key file cannot be used, so every caller is refused", "error", g.problem)
		}
		return nil, true, false
	}
	if time.Since(info.ModTime()).Abs() < coarsestTick {
		info = nil // a second change within the tick would look like none, so read it again next time
	}
	g.loaded, g.problem = info, ""
	return g.keys, true, true
}

func unchanged(before, now fs.FileInfo) bool {
	return before != nil && os.SameFile(before, now) &&
		before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size() && before.Mode() == now.Mode()
}

func (g *Gate) reload() error {
	stored, err := g.file.Read()
	if err != nil {
		return err
	}
	stored = g.bindSubjects(stored)
	if g.problem != "" || g.keys == nil ||
		!slices.EqualFunc(stored, g.keys, func(a Key, b liveKey) bool { return a.credential() == b.credential() }) {
		slog.Info("keys loaded", "count", len(stored))
	}
	limiters := make(map[credential]*rate.Limiter, len(g.keys))
	for _, key := range g.keys {
		limiters[key.credential()] = key.limiter
	}
	g.keys = make([]liveKey, len(stored))
	for i, key := range stored {
		g.keys[i] = (liveKey{key, limiters[key.credential()]})
		if g.keys[i].limiter == nil {
			g.keys[i].limiter = g.newLimiter()
		}
	}
	return nil
}
