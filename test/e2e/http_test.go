package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

type object = map[string]any

type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

// asJSON leaves a string as it is, and encodes anything else.
func asJSON(t testing.TB, value any) string {
	t.Helper()
	if text, ok := value.(string); ok {
		return text
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

// request sends one request. headers are pairs of name and value.
func request(t testing.TB, method, url string, body any, headers ...string) reply {
	t.Helper()
	r, err := tryRequest(t, method, url, body, headers...)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var client = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 64},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func tryRequest(t testing.TB, method, url string, body any, headers ...string) (reply, error) {
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(asJSON(t, body)))
	if err != nil {
		return reply{}, err
	}
	for i := 0; i < len(headers); i += 2 {
		if req.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			req.Host = headers[i+1]
		}
	}
	response, err := client.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	contents, err := io.ReadAll(response.Body)
	return reply{t, response.StatusCode, response.Header, string(contents)}, err
}

func (s *server) get(t testing.TB, path string, headers ...string) reply {
	t.Helper()
	return request(t, http.MethodGet, s.url+path, "", headers...)
}

func (s *server) post(t testing.TB, path string, body any, headers ...string) reply {
	t.Helper()
	return request(t, http.MethodPost, s.url+path, body, headers...)
}

// tool calls a tool over REST.
func (s *server) tool(t testing.TB, name string, arguments any, headers ...string) reply {
	t.Helper()
	return s.post(t, "/tools/"+name, arguments, headers...)
}

// toolCall is a JSON-RPC request with no protocol version.
func toolCall(t testing.TB, name string, arguments any) string {
	t.Helper()
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` +
		asJSON(t, arguments) + `}}`
}

// ok fails the test unless the status is 200.
func (r reply) ok() reply {
	r.t.Helper()
	if r.status != http.StatusOK {
		r.t.Fatalf("status %d: %.500s", r.status, r.body)
	}
	return r
}

// fails requires the usual error body, with that status and code and a message that holds all the words.
func (r reply) fails(status int, code string, words ...string) reply {
	r.t.Helper()
	if r.status != status || r.at("code") != code || r.at("success") != false {
		r.t.Fatalf("want %d %s, got %d %.500s", status, code, r.status, r.body)
	}
	contains(r.t, r.at("error").(string), words...)
	return r
}

// at returns the value at a path such as quotes.0.last, or nil.
func (r reply) at(path string) any {
	r.t.Helper()
	return dig(decode(r.t, r.body), path)
}

func decode(t testing.TB, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %.500s", err, text)
	}
	return value
}

func dig(value any, path string) any {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		members, _ := value.(object)
		items, _ := value.([]any)
		value = members[step]
		if i, err := strconv.Atoi(step); err == nil && i < len(items) {
			value = items[i]
		}
	}
	return value
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from: %.1000s", word, text)
		}
	}
}
