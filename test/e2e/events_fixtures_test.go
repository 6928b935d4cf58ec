package e2e

import (
	"bufio"
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"
)

// appendEvent writes an event as another process on the state directory would.
func appendEvent(t testing.TB, stateDir, account, kind, message string) {
	t.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(stateDir, "tickside.db")+"?mode=rw&_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	defer db.Close()
	body := object{"type": kind, "time": time.Now(), "accountKey": account, "mode": "paper", "message": message}
	_, err = db.Exec(`INSERT INTO events
		SELECT last + 1, seq + 1, last, ?, ?, json_set(?, '$.id', CAST(last + 1 AS TEXT))
		FROM (SELECT coalesce(max(id), 0) AS last, coalesce(max(seq), 0) AS seq FROM events)`,
		kind, account, asJSON(t, body))
	require.NoError(t, err)
}

// eventSource reads a stream by the rules of https://html.spec.whatwg.org/multipage/server-sent-events.html.
type eventSource struct {
	t      testing.TB
	lines  *bufio.Scanner
	lastID string
	close  func() error
}

var streamClient = &http.Client{Timeout: 90 * time.Second} // only to stop a hang

// follow opens a stream. headers are pairs of name and value.
func (s *server) follow(t testing.TB, query string, headers ...string) *eventSource {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.url+"/events"+query, nil)
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := streamClient.Do(request) //nolint:bodyclose // it ends with the test's context
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode)
	require.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
	return &eventSource{t: t, lines: bufio.NewScanner(response.Body), close: response.Body.Close}
}

// next returns the next message's name and data. The name is "" when the stream has ended.
func (e *eventSource) next() (name string, data any) {
	e.t.Helper()
	for e.lines.Scan() {
		line := e.lines.Text()
		require.NotContains(e.t, line, "\r", "a carriage return also ends a line")
		field, value, _ := strings.Cut(line, ": ")
		switch {
		case line == "" && data != nil:
			return name, data
		case field == "id":
			e.lastID = value
		case field == "event":
			name = value
		case field == "data":
			data = decode(e.t, value)
		}
	}
	require.NoError(e.t, e.lines.Err())
	return "", nil
}

// expect requires the next message to have that name and those members.
func (e *eventSource) expect(name string, members object) {
	e.t.Helper()
	got, data := e.next()
	require.Equal(e.t, name, got, data)
	hasMembers(e.t, data, members)
	if id := dig(data, "id"); id != nil {
		require.Equal(e.t, id, e.lastID)
	}
}

// awaitComment reads up to a comment that has the text.
func (e *eventSource) awaitComment(text string) {
	e.t.Helper()
	for e.lines.Scan() {
		require.False(e.t, strings.HasPrefix(e.lines.Text(), "data:"), e.lines.Text())
		if strings.HasPrefix(e.lines.Text(), ":") && strings.Contains(e.lines.Text(), text) {
			return
		}
	}
	e.t.Fatalf("the stream ended before the comment %q: %v", text, e.lines.Err())
}
