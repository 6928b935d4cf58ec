package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
)

func TestThePageIsOpenAndUnderAStrictPolicy(t *testing.T) {
	t.Parallel()
	keys, _ := keyWithEveryScope(t)
	s := start(t, "serve", "--keys", keys)
	for file, mediaType := range map[string]string{
		"/ui": "text/html", "/ui/": "text/html", "/ui/main.js": "text/javascript", "/ui/core/base.css": "text/css",
		"/ui/vendor/LICENSE.txt": "text/plain",
	} {
		header := s.get(t, file).ok().header
		contains(t, header.Get("Content-Type"), mediaType)
		contains(t, header.Get("X-Content-Type-Options"), "nosniff")
		policy := header.Get("Content-Security-Policy")
		contains(t, policy, "default-src 'none'", "script-src 'self';", "connect-src 'self';",
			"frame-ancestors 'none'", "form-action 'none'")
		omits(t, policy, "unsafe", "*", "http", "data:")
		if again := s.get(t, file, "If-None-Match", header.Get("ETag")); again.status != http.StatusNotModified {
			t.Errorf("%s, asked for with its ETag, gave status %d", file, again.status)
		}
	}
	for _, file := range []string{"missing.js", "vendor", "core/types.d.ts", "../ui.go"} {
		if got := s.get(t, "/ui/"+file); got.status != http.StatusNotFound {
			t.Errorf("%s gave status %d, want 404", file, got.status)
		}
	}
}

func TestThePageLoadsNothingFromOutside(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	address := regexp.MustCompile(`(?:https?|wss?)://[\w.-]+|["'(]//[\w.-]+`)
	reference := regexp.MustCompile(`(?m)^import [^;]* from "(\.[^"]+)"|(?:src|href)="/ui/([^"]+)"`)
	// A link for a person to follow, a licence's name and SVG's namespace are not loaded.
	named := map[string][]string{
		"index.html":                   {"https://www.tradingview.com"},
		"app/main.js":                  {"https://www.tradingview.com"},
		"icon.svg":                     {"http://www.w3.org"},
		"vendor/lightweight-charts.js": {"https://www.apache.org", "https://www.tradingview.com", "http://www.w3.org"},
	}
	reached := []string{"index.html", "app/main.js"} // the workspace, and the page that a chat shows
	for i := 0; i < len(reached); i++ {
		file := reached[i]
		body := s.get(t, "/ui/"+file).ok().body
		for _, found := range address.FindAllString(body, -1) {
			if !slices.Contains(named[file], found) {
				t.Errorf("%s refers to %s", file, found)
			}
		}
		for _, match := range reference.FindAllStringSubmatch(body, -1) {
			next := match[2]
			if next == "" {
				next = path.Join(path.Dir(file), match[1])
			}
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	scripts, _ := fs.Glob(os.DirFS(path.Join(repository, "internal/sidecar/ui/assets")), "*/*.js")
	for _, script := range scripts {
		if !slices.Contains(reached, script) {
			t.Errorf("nothing loads %s", script)
		}
	}
}

func TestThePageHasEveryLinkColour(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	contains(t, s.get(t, "/ui/workspace/pane-bar.js").body, `["`+strings.Join(api.LinkColors, `", "`)+`"]`)
	styles := s.get(t, "/ui/core/base.css").body
	for _, colour := range api.LinkColors {
		contains(t, styles, "--link-"+strings.ToLower(colour)+":")
	}
}

func TestABrowserAtTheRootIsSentToTheWorkspace(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	if got := s.get(t, "/", "Accept", "text/html,*/*"); got.status != 302 || got.header.Get("Location") != "ui" {
		t.Errorf("a browser got %d %v", got.status, got.header)
	}
	if got := s.get(t, "/"); got.status != 405 {
		t.Errorf("a script got %d", got.status)
	}
}
