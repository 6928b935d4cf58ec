package access

import (
	"net/http"

	"github.com/tickside/tickside/api"
)

// Gate says who a request is from.
type Gate struct {
	*Site
}

// Admit returns the caller, from the headers alone.
func (g *Gate) Admit(http.Header) (api.Caller, error) {
	if g.Loopback {
		return api.Caller{Scopes: api.AgentScopes}, nil
	}
	return api.Caller{}, nil
}
