package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func writeConfig(t testing.TB, text string) string {
	t.Helper()
	return writeFile(t, t.TempDir(), "config.yaml", text)
}

// writeLastCloses writes a bar file for each symbol, so that its bid and ask stay at that price.
func writeLastCloses(t testing.TB, prices map[string]float64) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for symbol, price := range prices {
		writeFile(t, dir, symbol+".csv",
			fmt.Sprintf("time,open,high,low,close\n2024-01-02,%[1]v,%[1]v,%[1]v,%[1]v\n2024-01-03,%[1]v,%[1]v,%[1]v,%[1]v\n", price))
	}
	return dir
}

// hasMembers requires the value at each path.
func hasMembers(t testing.TB, value any, want object) {
	t.Helper()
	for path, member := range want {
		if got := dig(value, path); asJSON(t, []any{got}) != asJSON(t, []any{member}) {
			t.Errorf("%s is %v, want %v, in %.1500s", path, got, member, asJSON(t, value))
		}
	}
}

func (r reply) shows(want object) reply {
	r.t.Helper()
	hasMembers(r.t, r.at(""), want)
	return r
}

// relay stands between the roles, and can lose the gateway's next reply to a write.
type relay struct {
	url     string
	gateway atomic.Pointer[server]
	losses  sync.Map // a tool's name → what to do in place of passing its reply on
}

func newRelay(t testing.TB, gateway *server) *relay {
	t.Helper()
	hop := &relay{}
	hop.gateway.Store(gateway)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: hop.gateway.Load().address()})
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		ModifyResponse: func(response *http.Response) error {
			then, lose := hop.losses.LoadAndDelete(strings.TrimPrefix(response.Request.URL.Path, "/v1/"))
			if !lose {
				return nil
			}
			then.(func())()
			return io.ErrUnexpectedEOF
		},
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	hop.url = front.URL
	return hop
}

// loseReply loses the next reply to the tool, after running then.
func (h *relay) loseReply(tool string, then func()) { h.losses.Store(tool, then) }
