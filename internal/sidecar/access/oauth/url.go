package oauth

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// ParseURL reads an address that tokens or signing keys travel to or from, so it must be private on the wire.
// An error does not repeat the address, which may hold a password.
func ParseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(text, "?#\"\\ ") {
		return nil, errors.New("must look like https://example.com, with no user, query or fragment")
	}
	if !isSecure(parsed) {
		return nil, errors.New("must start with https://, unless it is a loopback address")
	}
	return parsed, nil
}

func isSecure(address *url.URL) bool {
	return address.Scheme == "https" || address.Scheme == "http" && IsLoopback(address.Hostname())
}

// IsLoopback reports whether a host name, without its port, means this machine.
func IsLoopback(name string) bool {
	if strings.EqualFold(name, "localhost") {
		return true
	}
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback()
}
