// Package access decides who may call the sidecar over HTTP, and as whom.
package access

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access/oauth"
)

// Site keeps other people's web pages out: a browser would otherwise carry their requests to a
// server that trusts local callers.
type Site struct {
	// Loopback is set when the listener can be reached from this machine only.
	Loopback bool
	// Public is where a proxy or a tunnel serves the listener, if the operator has said so.
	Public  *PublicURL
	origins []string
	hosts   []string
}

// PublicURL is the address at which callers reach the server.
type PublicURL struct{ origin, hostname, path string }

// ParsePublicURL spells the address as browsers and OAuth clients do. The MCP endpoint's own address will also do.
func ParsePublicURL(text string) (*PublicURL, error) {
	parsed, err := oauth.ParseURL(text)
	if err != nil {
		return nil, fmt.Errorf("--public-url %w", err)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme]
	host := strings.TrimSuffix(strings.ToLower(parsed.Host), defaultPort)
	path := strings.TrimSuffix(strings.TrimRight(parsed.EscapedPath(), "/"), "/mcp")
	return &PublicURL{origin: parsed.Scheme + "://" + host, hostname: hostname(host), path: path}, nil
}

// String has no slash at its end.
func (u *PublicURL) String() string { return u.origin + u.path }

// NewSite checks the operator's lists. An origin is scheme://host[:port]; a
// host is a name, with or without a port, or * for any.
func NewSite(loopback bool, origins, hosts []string) (*Site, error) {
	site := &Site{Loopback: loopback}
	for _, origin := range origins {
		parsed, err := url.Parse(strings.TrimSpace(origin))
		if err != nil || parsed.Scheme == "" || parsed.Host == "" || strings.Trim(parsed.Path, "/") != "" {
			return nil, fmt.Errorf("--allowed-origins: %q must look like https://app.example.com", origin)
		}
		site.origins = append(site.origins, strings.ToLower(parsed.Scheme+"://"+parsed.Host))
	}
	for _, host := range hosts {
		if strings.Contains(host, "/") {
			return nil, fmt.Errorf("--allowed-hosts: %q must be a host name, such as tickside.example.com", host)
		}
		site.hosts = append(site.hosts, strings.ToLower(strings.TrimSpace(host)))
	}
	return site, nil
}

// Shares reports whether the operator listed the origin, so its pages may read replies.
func (s *Site) Shares(origin string) bool {
	return slices.Contains(s.origins, strings.ToLower(origin))
}

// Check refuses a foreign Host or Origin header.
func (s *Site) Check(host, origin string) error {
	if !s.knowsHost(strings.ToLower(host)) {
		return api.Errorf(api.Forbidden, "the Host %q is not allowed; if it is yours, add it to --allowed-hosts",
			api.Excerpt(host))
	}
	if origin == "" || s.Shares(origin) || s.Public != nil && strings.EqualFold(origin, s.Public.origin) {
		return nil
	}
	if parsed, err := url.Parse(origin); err == nil && s.isOwn(parsed, host) {
		return nil
	}
	return api.Errorf(api.Forbidden, "the Origin %q is not allowed; if it is yours, add it to --allowed-origins",
		api.Excerpt(origin))
}

// Trusts reports whether a request that passed Check comes from no page, the server's own page or a listed one.
// A page on another port of this machine is another program's.
func (s *Site) Trusts(host, origin string) bool {
	_, originHost, _ := strings.Cut(origin, "://")
	return origin == "" || s.Shares(origin) || strings.EqualFold(originHost, host)
}

// isOwn accepts this machine's pages, and the server's own. A name that nobody
// listed could be one that an attacker has pointed here, so it is not our own.
func (s *Site) isOwn(origin *url.URL, host string) bool {
	if oauth.IsLoopback(origin.Hostname()) {
		return true
	}
	_, notAddress := netip.ParseAddr(origin.Hostname())
	return origin.Host != "" && strings.EqualFold(origin.Host, host) &&
		(notAddress == nil || s.listsHost(strings.ToLower(host)))
}

func (s *Site) knowsHost(host string) bool {
	return oauth.IsLoopback(hostname(host)) || s.listsHost(host) || !s.Loopback && len(s.hosts) == 0 ||
		s.Public != nil && hostname(host) == s.Public.hostname
}

func (s *Site) listsHost(host string) bool {
	return slices.ContainsFunc(s.hosts, func(listed string) bool {
		return listed == "*" || listed == host || listed == hostname(host)
	})
}

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }
