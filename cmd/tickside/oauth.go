package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
	"github.com/tickside/tickside/internal/sidecar/access/oauth"
)

// publicFlags describe a server that hosted assistants reach through a proxy or a tunnel.
type publicFlags struct {
	PublicURL   string `name:"public-url" placeholder:"URL" help:"The public HTTPS address of your proxy or tunnel. If set, every caller needs a key."`
	OAuthIssuer string `name:"oauth-issuer" placeholder:"URL" help:"Accept access tokens from this OpenID provider, for users added with keys create --subject. Requires --public-url."`
}

// parse returns nil for whichever was not asked for.
func (f *publicFlags) parse() (*access.PublicURL, *oauth.Verifier, error) {
	if f.PublicURL == "" && f.OAuthIssuer != "" {
		return nil, nil, errors.New("--oauth-issuer needs --public-url, the address that tokens are issued for")
	}
	if f.PublicURL == "" {
		return nil, nil, nil
	}
	public, err := access.ParsePublicURL(f.PublicURL)
	if err != nil || f.OAuthIssuer == "" {
		return public, nil, err
	}
	tokens, err := oauth.NewVerifier(f.OAuthIssuer, public.String()+"/mcp", http.DefaultTransport)
	return public, tokens, err
}

// checkOAuth reports on the provider, and on each subject's key that would let nobody in.
func (f *publicFlags) checkOAuth(ctx context.Context, file access.KeyFile, report func(api.Check)) {
	keys, _ := file.Read() // checkKeys reports a failure
	subjects := 0
	for _, key := range keys {
		if problem := key.SubjectProblem(f.OAuthIssuer); problem != "" {
			report(api.Check{Subject: "keys", Detail: problem})
		} else if key.Subject != "" {
			subjects++
		}
	}
	_, tokens, err := f.parse()
	if err != nil {
		report(api.Check{Subject: "oauth", Detail: err.Error()})
	}
	if tokens == nil {
		return
	}
	check := api.Check{Subject: "oauth"}
	switch err := tokens.Diagnose(ctx); {
	case err != nil:
		check.Detail = fmt.Sprintf("%s: %v", tokens.Issuer(), err)
	case subjects == 0:
		check.Detail = "no key names a user of " + tokens.Issuer() + "; run tickside keys create NAME --subject SUB"
	default:
		check.OK = true
		check.Detail = fmt.Sprintf("%s answers, and keys name %d of its users; its access tokens must be JWTs with "+
			"the audience %s", tokens.Issuer(), subjects, tokens.Audience())
	}
	report(check)
}
