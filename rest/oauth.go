package rest

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/httpserver"
	"github.com/tickside/tickside/internal/platform/openapi"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

// resourceMetadata tells a client where to sign in (RFC 9728). None of it comes from the request.
type resourceMetadata struct {
	Resource             string      `json:"resource"`
	Name                 string      `json:"resource_name"`
	AuthorizationServers []string    `json:"authorization_servers"`
	Scopes               []api.Scope `json:"scopes_supported"`
	BearerMethods        []string    `json:"bearer_methods_supported"`
}

func (r routes) mountOAuth(router *echo.Echo) {
	tokens := r.Gate.Tokens()
	if tokens == nil {
		return
	}
	metadata := resourceMetadata{
		Resource: tokens.Audience(), Name: "Tickside", AuthorizationServers: []string{tokens.Issuer()},
		Scopes: r.Catalog.AgentScopes(), BearerMethods: []string{"header"},
	}
	for _, path := range []string{resourceMetadataPath, resourceMetadataPath + "/mcp"} {
		router.GET(path, func(c echo.Context) error {
			httpserver.WriteJSON(c.Response(), http.StatusOK, metadata)
			return nil
		})
	}
}

// challenge starts a client's sign-in (RFC 6750). It asks for every scope on offer, since a tool outside the token's
// scopes is not listed, and so would never prompt a client to ask for more.
func (r routes) challenge(c echo.Context) {
	if r.Gate.Tokens() == nil {
		return
	}
	metadataURL := r.Gate.Public.String() + resourceMetadataPath + "/mcp"
	value := fmt.Sprintf(`Bearer resource_metadata="%s", scope="%s"`, metadataURL,
		strings.ReplaceAll(api.JoinScopes(r.Catalog.AgentScopes()), ",", " "))
	if _, sent := httpserver.BearerToken(c.Request().Header); sent {
		value += `, error="invalid_token"`
	}
	c.Response().Header().Set(echo.HeaderWWWAuthenticate, value)
}

// otherMCPMethods refuses all but POST. Some clients open with a GET, so under OAuth that is challenged first.
func (r routes) otherMCPMethods() echo.HandlerFunc {
	if r.Gate.Tokens() == nil {
		return onlyPost
	}
	return r.authenticated(api.MCP, func(_ context.Context, c echo.Context) error { return onlyPost(c) })
}

// servedContract adds this server's provider to the contract.
func (r routes) servedContract() openapi.Contract {
	contract := Contract(r.Catalog)
	if tokens := r.Gate.Tokens(); tokens != nil {
		contract.OpenIDConnectURL = strings.TrimSuffix(tokens.Issuer(), "/") + "/.well-known/openid-configuration"
	}
	return contract
}
