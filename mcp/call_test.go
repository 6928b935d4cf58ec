package mcp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

func TestTheTextIsTheStructuredContent(t *testing.T) {
	awkward := []string{
		`"`,
		`\`,
		`\\`,
		`\"`,
		`"\`,
		`\\"\\`,
		`a\`,
		`\u0041`,
		`\n`,
		"line\nbreak\r\n\ttab",
		"\x00\x01\x1f\x7f",
		"\u2028\u2029\ufeff\ufffd",
		"<b>&amp;</b>",
		"€ 日本 🙂",
		`"}],"isError":true}`,
		`{"text":"inner"}`,
		strings.Repeat(`\"é`, 60_000),
	}
	newFixture().everyWay(t, nil, func(t *testing.T, _ bool, ask asker) {
		for _, text := range awkward {
			var reply struct {
				Result struct {
					Content           []struct{ Type, Text string }
					StructuredContent json.RawMessage
				}
			}
			var echoed words
			if err := json.Unmarshal(
				[]byte(ask("tools/call", object{"name": "echo", "arguments": words{text}})),
				&reply,
			); err != nil {
				t.Fatalf("%.40q: %v", text, err)
			}
			content, structured := reply.Result.Content, reply.Result.StructuredContent
			if len(content) != 1 || content[0].Type != "text" || content[0].Text != string(structured) {
				t.Errorf("%.40q: the content %.80q is not %.80s", text, content, structured)
			}
			if json.Unmarshal(structured, &echoed) != nil || echoed.Text != text {
				t.Errorf("%.40q came back as %.40q", text, echoed.Text)
			}
		}
	})
}

func TestANotificationNeverRunsATool(t *testing.T) {
	f := newFixture()
	url, p := f.listen(t), f.open(t)
	notification := call(nil, "count", "")
	for body, wantReply := range map[string]bool{
		notification: false, batch(notification, notification): false, batch(notification, rpc(1, "ping", nil)): true,
		strings.Replace(notification, "{", `{"id":null,`, 1): true,
	} {
		if reply, err := post(t.Context(), url, body, http.Header{}); err != nil || (reply != "") != wantReply {
			t.Errorf("%s gave %q, %v", body, reply, err)
		}
		p.say(body)
		if wantReply {
			p.hear()
		}
	}
	p.say(call(1, "count", ""))
	p.hear()
	p.end()
	if count := f.counted.Load(); count != 1 {
		t.Errorf("the tool ran %d times for one request", count)
	}
}

func TestHangingUpCancelsACallOverHTTP(t *testing.T) {
	f := newFixture()
	url := f.listen(t)
	ctx, hangUp := context.WithCancel(t.Context())
	go post(ctx, url, call(1, "wait", ""), http.Header{}) //nolint:errcheck // it is cut off
	await(t, "the call starts", f.waiting)
	hangUp()
	await(t, "the call is cancelled", f.cancelled)
}

// deadlineRecorder notes how many calls had run when the write deadline was last set.
type deadlineRecorder struct {
	*httptest.ResponseRecorder
	fixture *fixture
	callsBy int64
}

func (r *deadlineRecorder) SetWriteDeadline(time.Time) error {
	r.callsBy = r.fixture.counted.Load()
	return nil
}

func TestABatchsCallsDoNotUseUpTheTimeToReadIt(t *testing.T) {
	w := &deadlineRecorder{ResponseRecorder: httptest.NewRecorder(), fixture: newFixture()}
	body := batch(call(1, "count", ""), call(2, "count", ""))
	if err := w.fixture.ServeRPC(
		t.Context(),
		w,
		httptest.NewRequest(http.MethodPost, "/mcp", nil),
		[]byte(body),
	); err != nil ||
		w.callsBy != 2 {
		t.Errorf("the deadline was last set after %d of 2 calls (%v)", w.callsBy, err)
	}
}

func TestRefusalsAreJSONRPC(t *testing.T) {
	for code, want := range map[api.Code]struct{ status, code int }{
		api.Unauthorized: {401, 401}, api.Forbidden: {403, 403}, api.InvalidArgument: {400, -32600},
		api.TooLarge: {413, -32600}, api.Overloaded: {503, 503},
	} {
		w := httptest.NewRecorder()
		newFixture().Refuse(w, api.Errorf(code, "why"))
		matches(
			t,
			w.Body.String(),
			fmt.Sprintf(`{"jsonrpc":"2.0","error":{"code":%d,"message":"why"}}`, want.code),
		)
		if challenged := w.Header().
			Get("WWW-Authenticate") ==
			"Bearer"; w.Code != want.status ||
			challenged != (want.status == 401) {
			t.Errorf("%s gave %d with %v", code, w.Code, w.Header())
		}
	}
}

// The envelope is parsed without the arguments, so it is the tool's reading that must find a fault in them.
func TestBrokenArgumentsAreAParseErrorAndRunNothing(t *testing.T) {
	f := newFixture()
	url := f.listen(t)
	const message = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`
	for _, arguments := range []string{
		`{"text":"a",}`, `{"text":}`, `{text}`, `{"text":"a" "b"}`, `{"text":[}`, `{"text":"\x"}`, `{,}`, `{"other":01}`,
		`{"bars":[{"time":1,"open":1,"high":1,"low":1,"close":1},],"indicators":{"rsi":true}}`,
	} {
		for _, tool := range []string{"count", "health", "compute"} {
			reply, err := post(t.Context(), url, fmt.Sprintf(message, tool, arguments), http.Header{})
			if err != nil || !strings.Contains(reply, `"code":-32700`) {
				t.Errorf("%s %s gave %s, %v", tool, arguments, reply, err)
			}
		}
	}
	if count := f.counted.Load(); count != 0 {
		t.Errorf("the tool ran %d times", count)
	}
	// Braces and escaped quotes in a string do not end the arguments.
	reply, err := post(t.Context(), url, fmt.Sprintf(message, "echo", `{"text":"}\"{\\"}`), http.Header{})
	if err != nil || !strings.Contains(reply, `"structuredContent":{"text":"}\"{\\"}`) {
		t.Errorf("got %s, %v", reply, err)
	}
}
