package e2e

import (
	"net/http"
	"testing"
)

func TestForeignPagesAreTurnedAway(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--allowed-origins", "https://app.example.com", "--allowed-hosts", "proxy.example.com")
	for _, c := range []struct {
		header, value string
		want          int
	}{
		{"Origin", s.url, 200}, {"Origin", "http://localhost:5173", 200}, {"Origin", "https://app.example.com", 200},
		{"Origin", "http://app.example.com", 403}, {"Origin", "https://evil.example", 403}, {"Origin", "null", 403},
		{"Origin", "http://localhost.evil.example", 403}, {"Origin", "http://127.0.0.1.evil.example", 403},
		{"Host", "localhost:8000", 200}, {"Host", "[::1]:8000", 200}, {"Host", "Proxy.example.com:443", 200},
		{"Host", "evil.example", 403}, {"Host", "localhost.evil.example:8000", 403},
	} {
		for path, body := range map[string]string{"/tools/health": "{}", "/mcp": toolCall(t, "health", "{}"),
			"/mcp/tools/list": "{}"} {
			if got := s.post(t, path, body, c.header, c.value); got.status != c.want {
				t.Errorf("%s with %s: %s gave %d %s", path, c.header, c.value, got.status, got.body)
			}
		}
	}
	s.get(t, "/health", "Host", "evil.example").fails(403, "forbidden", "--allowed-hosts")
	s.post(t, "/", "{}", "Origin", "https://evil.example").fails(403, "forbidden", "--allowed-origins")

	preflight := request(t, http.MethodOptions, s.url+"/mcp", "", "Origin", "https://app.example.com",
		"Access-Control-Request-Method", "POST")
	if got := preflight.header.Get("Access-Control-Allow-Origin"); preflight.status != 204 ||
		got != "https://app.example.com" {
		t.Errorf("preflight: %d, allows %q", preflight.status, got)
	}
	if got := s.get(t, "/tools", "Origin",
		"http://localhost:5173").header.Get("Access-Control-Allow-Origin"); got != "" {
		t.Errorf("an unlisted page may read replies: %q", got)
	}
}
