package api

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Scope is the permission that an operation needs.
type Scope string

// The scopes. An operation with NoScope is open to every admitted caller.
const (
	NoScope         Scope = ""
	MarketData      Scope = "MarketData"
	AccountsRead    Scope = "AccountsRead"
	PortfoliosRead  Scope = "PortfoliosRead"
	PortfoliosWrite Scope = "PortfoliosWrite"
	TradingExecute  Scope = "TradingExecute"
	AppControl      Scope = "AppControl"
	Operator        Scope = "Operator"
)

// Sets of scopes.
var (
	ReadScopes  = []Scope{MarketData, AccountsRead, PortfoliosRead}
	WriteScopes = []Scope{PortfoliosWrite, TradingExecute, AppControl}
	AgentScopes = slices.Concat(ReadScopes, WriteScopes)
	AllScopes   = slices.Concat(AgentScopes, []Scope{Operator})
)

// ParseScope reads a scope's name in any letter case.
func ParseScope(name string) (Scope, error) {
	for _, scope := range AllScopes {
		if strings.EqualFold(name, string(scope)) {
			return scope, nil
		}
	}
	return NoScope, fmt.Errorf("unknown scope %q; the scopes are %s", Excerpt(name), JoinScopes(AllScopes))
}

// JoinScopes lists scopes with commas between.
func JoinScopes(scopes []Scope) string {
	names := make([]string, len(scopes))
	for i, scope := range scopes {
		names[i] = string(scope)
	}
	return strings.Join(names, ",")
}

// Surface is the way a call came in.
type Surface string

// The surfaces.
const (
	REST  Surface = "rest"
	MCP   Surface = "mcp"
	Stdio Surface = "stdio"
	CLI   Surface = "cli"
	// Desk is the gateway acting by itself.
	Desk Surface = "desk"
)

// Caller is who is asking. The zero Caller has no scope.
type Caller struct {
	// Key is the name of the caller's key, if there is one.
	Key       string
	Scopes    []Scope
	Surface   Surface
	RequestID string
	// NotGranted are the key's scopes that the caller's access token leaves out.
	NotGranted []Scope
	// PaperOnly is set when the scopes were granted for being on this machine,
	// which holds only while no account is a broker's.
	PaperOnly bool
	// OtherPage is set for a web page with no key that is neither the server's own nor listed. It may not write.
	OtherPage bool
	// Wickworks is set on POST /, where posted bars are checked exactly as wickworks checks them.
	Wickworks bool
	// WantsCSV is set when the result's main table is to be exported, so it need not be cut to suit a reader.
	WantsCSV bool
	// ReadsCuts is set for a client that reads nextCursor, more and truncated itself, and so wants no warning of them.
	ReadsCuts bool
	// Charge, if set, counts a call against the caller's rate limit.
	Charge func() error
}

// Has reports whether the caller holds the scope.
func (c Caller) Has(scope Scope) bool {
	return scope == NoScope || slices.Contains(c.Scopes, scope)
}

// IsModel reports whether the call came over MCP, so that a language model reads the reply.
func (c Caller) IsModel() bool { return c.Surface == MCP || c.Surface == Stdio }

// Headers tell a gateway who is asking.
func (c Caller) Headers() map[string]string {
	headers := map[string]string{RequestIDHeader: c.RequestID, SurfaceHeader: string(c.Surface)}
	if c.Key != "" {
		headers[KeyHeader] = url.PathEscape(c.Key)
	}
	if c.PaperOnly {
		headers[PaperOnlyHeader] = "true"
	}
	return headers
}

// CallerIn reads what Headers wrote. A surface that it does not know counts as REST.
func CallerIn(header http.Header) Caller {
	caller := Caller{
		Key:       header.Get(KeyHeader),
		Surface:   REST,
		RequestID: header.Get(RequestIDHeader),
		PaperOnly: header.Get(PaperOnlyHeader) != "",
	}
	if name, err := url.PathUnescape(caller.Key); err == nil {
		caller.Key = name
	}
	if surface := Surface(header.Get(SurfaceHeader)); slices.Contains([]Surface{MCP, Stdio, CLI}, surface) {
		caller.Surface = surface
	}
	return caller
}

// NeedsKey refuses a PaperOnly caller, where there may be more than paper to lose.
func NeedsKey(what string, scope Scope) *Error {
	return Errorf(Forbidden, "%s needs a key with the %s scope, because the server may have accounts that are not "+
		"paper accounts; on the server, run: %s", what, scope, CreateKeyCommand(scope))
}

// CreateKeyCommand makes a key that can use the scope. An operator must also see what awaits a decision.
func CreateKeyCommand(scope Scope) string {
	scopes := []Scope{scope}
	if scope == Operator {
		scopes = append(scopes, ReadScopes...)
	}
	return "tickside keys create NAME --scopes " + JoinScopes(scopes)
}

type callerKey struct{}

// WithCaller returns a context that carries the caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns the context's caller.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}
