package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tickside/tickside/api"
)

const crowd = 64

// heavyRequest is one shape of the most that a request may ask.
type heavyRequest struct {
	name, path, body string
	chunked          bool
	// status is what it gets from an idle server, if not 200.
	status int
}

// tally counts how a crowd was answered.
type tally struct{ answered, refused int }

// rush sends the requests in turn from a crowd of clients at once. Each must get
// a whole reply: its own, or a refusal that says to try again.
func (s *server) rush(t testing.TB, requests ...heavyRequest) (outcome tally) {
	var clients sync.WaitGroup
	var mutex sync.Mutex
	for i := range crowd {
		clients.Go(func() {
			r := requests[i%len(requests)]
			refused, err := r.send(s)
			mutex.Lock()
			defer mutex.Unlock()
			switch {
			case err != nil:
				t.Errorf("%s: %v", r.name, err)
			case refused:
				outcome.refused++
			default:
				outcome.answered++
			}
		})
	}
	clients.Wait()
	return outcome
}

// replyScan looks through a reply of any size for an MCP tool's failures.
type replyScan struct {
	tail               string
	failed, overloaded bool
}

func (s *replyScan) Write(p []byte) (int, error) {
	text := s.tail + string(p)
	s.tail = text[max(0, len(text)-400):]
	if strings.Contains(text, `"code":"`) {
		for _, after := range strings.Split(text, `"code":"`)[1:] {
			code, _, whole := strings.Cut(after, `"`)
			s.overloaded = s.overloaded || code == "overloaded"
			s.failed = s.failed || whole && code != "overloaded"
		}
	}
	return len(p), nil
}

func (r heavyRequest) send(s *server) (refused bool, err error) {
	var body io.Reader = strings.NewReader(r.body)
	if r.chunked {
		body = io.MultiReader(body)
	}
	response, err := client.Post(s.url+r.path, "application/json", body)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	var scan replyScan
	if _, err := io.Copy(&scan, response.Body); err != nil {
		return false, err
	}
	switch status := response.StatusCode; {
	case status == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "" &&
		strings.Contains(scan.tail, "busy"):
		return true, nil
	case status == r.status, status == http.StatusOK && r.status == 0 && !scan.failed:
		return scan.overloaded, nil
	}
	return false, fmt.Errorf("status %d: …%s", response.StatusCode, scan.tail)
}

// numberAfter reads the number on the line that starts with label.
func numberAfter(t testing.TB, text, label string) (number float64) {
	t.Helper()
	_, rest, _ := strings.Cut(text, "\n"+label)
	if _, err := fmt.Sscan(rest, &number); err != nil {
		t.Fatalf("%s: %v", label, err)
	}
	return number
}

// mebibytes reads a figure of /proc/PID/status.
func (s *server) mebibytes(t testing.TB, label string) float64 {
	t.Helper()
	return numberAfter(t, readText(t, fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid)), label+":") / 1024
}

// memoryUnder checks and returns such a figure. The race detector has memory of its own.
func (s *server) memoryUnder(t testing.TB, label string, mebibytes int64) int64 {
	t.Helper()
	used := int64(s.mebibytes(t, label))
	if t.Logf("%s is %d MiB", label, used); used >= mebibytes && !raceEnabled() {
		t.Errorf("that is not under %d MiB", mebibytes)
	}
	return used
}

// padded fills a JSON object to the largest legal body, less room for an envelope.
func padded(body string) string {
	return body[:len(body)-1] + strings.Repeat(" ", api.MaxBodyBytes-len(body)-200) + "}"
}

func TestIdleServersAreSmall(t *testing.T) {
	t.Parallel()
	for _, s := range []*server{start(t, "serve"), start(t, "gateway", "--gateway-token", sharedToken)} {
		s.get(t, "/health").ok()
		s.get(t, "/metrics").ok()
		// The rest is pages of the binary, which processes share. How many are mapped varies by about 3 MiB.
		s.memoryUnder(t, "RssAnon", 12)
		s.memoryUnder(t, "VmRSS", 50)
	}
}

func TestACrowdOfOrdinaryRequestsIsAnswered(t *testing.T) {
	s := start(t, "REQUEST_TIMEOUT=120000", "serve")
	body := asJSON(t, object{"bars": randomWalk(1, 5000, 3600, 1.1), "indicators": atDefaults(tenSeries...)})
	got := s.rush(t,
		heavyRequest{name: "posted", path: "/", body: body},
		heavyRequest{name: "chunked", path: "/mcp", body: toolCall(t, "compute", body), chunked: true},
		heavyRequest{name: "by symbol", path: "/tools/compute", body: asJSON(t, mainJob("DEMO-FX"))},
		heavyRequest{
			name: "history", path: "/tools/get_history", body: `{"symbol":"DEMO-FX","frequency":"1h","limit":2000}`,
		})
	if got.answered != crowd {
		t.Errorf("%+v", got)
	}
}
