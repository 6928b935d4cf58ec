package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

const modernMeta = `{"io.modelcontextprotocol/protocolVersion":"2026-07-28",` +
	`"io.modelcontextprotocol/clientCapabilities":{}}`

var (
	methods = strings.Fields(
		`initialize ping server/discover tools/list tools/call tools/call resources/list resources/read
		resources/templates/list prompts/list prompts/get completion/complete
		notifications/cancelled notifications/initialized other`,
	)
	versions  = []string{"", "", "", "2024-11-05", "2025-03-26", "2025-11-25", "2026-07-28", "2099-01-01", "x"}
	oddValues = []string{
		`null`,
		`true`,
		`0`,
		`-0`,
		`1.5`,
		`1e999`,
		`-1E-2`,
		`123456789012345678901234567890`,
		`""`,
		`"\u0000"`,
		`"\ud800"`,
		`"é\"\\"`,
		`[]`,
		`{}`,
		`[null]`,
		`{"a":{"a":[]}}`,
		"\t 7 ",
		`"` + strings.Repeat("x", 1100) + `"`,
		strings.Repeat("[", 70) + strings.Repeat("]", 70),
	}
)

// newEnvelopeFixture has no tool that waits, and none that needs a gateway.
func newEnvelopeFixture() *fixture {
	f := newLibrary()
	for _, name := range []string{"wait", "health"} {
		f.add(name, api.NoScope, func(_ context.Context, in *words) (*words, error) { return in, nil })
	}
	return f
}

// checkEnvelope sends any bytes over both transports. Whatever comes back must be JSON-RPC,
// and encoding/json, as a second reader, must agree on what is broken and what is owed a reply.
func checkEnvelope(t *testing.T, f *fixture, body []byte, version string) {
	defer time.AfterFunc(hangTimeout, func() { panic(fmt.Sprintf("a hang on %q", body)) }).Stop()
	request, w := httptest.NewRequest(http.MethodPost, "/mcp", nil), httptest.NewRecorder()
	request.Header.Set("Mcp-Protocol-Version", version)
	request.Header.Set("Mcp-Method", "tools/list")
	if err := f.ServeRPC(t.Context(), w, request, bytes.Clone(body)); err != nil {
		t.Fatal(err)
	}
	if !slices.Contains([]int{200, 202, 400, 404}, w.Code) || (w.Code == 202) != (w.Body.Len() == 0) {
		t.Fatalf("%q gave %d %s", body, w.Code, w.Body)
	}
	var replies []rpcReply
	if w.Code != 202 {
		replies = readReplies(t, body, w.Body.Bytes())
	}
	checkOwed(t, body, replies, w.Code)

	var out bytes.Buffer
	if err := f.ServeStream(nil, api.Caller{}, bytes.NewReader(body), &out); err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(out.Bytes()) {
		readReplies(t, body, line)
	}
	if lines, asked := bytes.Count(out.Bytes(), []byte("\n")), bytes.Count(body, []byte("\n"))+1; lines > asked {
		t.Fatalf("%q got more lines than it has: %s", body, &out)
	}
}

type rpcReply struct {
	JSONRPC    string
	ID, Result json.RawMessage
	Error      *struct {
		Code    int
		Message string
	}
}

func readReplies(t *testing.T, body, reply []byte) (replies []rpcReply) {
	if !bytes.HasPrefix(reply, []byte("[")) {
		reply = slices.Concat([]byte("["), reply, []byte("]"))
	}
	if err := json.Unmarshal(reply, &replies); err != nil || len(replies) == 0 || !utf8.Valid(reply) {
		t.Fatalf("%q gave %q (%v)", body, reply, err)
	}
	for _, r := range replies {
		succeeded := r.Error == nil && bytes.HasPrefix(r.Result, []byte("{")) && isID(r.ID)
		failed := r.Error != nil && r.Result == nil && r.Error.Code < 0 && r.Error.Message != "" &&
			(isID(r.ID) || r.ID == nil)
		if r.JSONRPC != "2.0" || succeeded == failed || bytes.Contains(reply, []byte("internal error; the server")) {
			t.Fatalf("%q gave %s", body, reply)
		}
	}
	return replies
}

func isID(raw json.RawMessage) bool {
	return len(raw) > 0 && strings.ContainsRune(`"-0123456789`, rune(raw[0]))
}

func checkOwed(t *testing.T, body []byte, replies []rpcReply, status int) {
	trimmed := jsonbind.Trim(body)
	refusedWhole := status == 400 && replies[0].ID == nil
	if !json.Valid(trimmed) || !utf8.Valid(trimmed) {
		if !refusedWhole {
			t.Fatalf("%q is not JSON, but gave %d", body, status)
		}
		return
	}
	if refusedWhole && replies[0].Error.Code == -32700 && !strings.Contains(replies[0].Error.Message, "nested") {
		t.Fatalf("%q is JSON, but gave %s", body, replies[0].Error.Message)
	}
	var message map[string]json.RawMessage
	if json.Unmarshal(trimmed, &message) != nil || refusedWhole {
		return
	}
	id, hasID := message["id"]
	isRequest := hasID && len(message["method"]) > 2 && message["method"][0] == '"'
	if isRequest && (len(replies) != 1 || !bytes.Equal(replies[0].ID, id)) || !hasID && status != 202 {
		t.Fatalf("%q gave %d %v", body, status, replies)
	}
}

// randomBody is a message or a batch that is mostly right, so that it gets past the first check.
func randomBody(random *rand.Rand) []byte {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	members := func(pairs ...string) string {
		var parts []string
		for pair := range slices.Chunk(pairs, 2) {
			switch random.IntN(16) {
			case 0: // left out
			case 1:
				parts = append(parts, fmt.Sprintf("%q:%s", pair[0], pick(oddValues...)))
			default:
				parts = append(parts, fmt.Sprintf("%q:%s%s", pair[0], pick("", " "), pair[1]))
			}
		}
		random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
		return "{" + strings.Join(parts, ",") + "}"
	}
	message := func() string {
		return members(
			"jsonrpc",
			`"2.0"`,
			"id",
			pick("1", `"a"`, "-2"),
			"method",
			`"`+pick(methods...)+`"`,
			"params",
			members(
				"name",
				pick(`"echo"`, `"study"`, `"compute"`, `"get_quote"`),
				"uri",
				`"test://notes/plan.txt"`,
				"requestId",
				"1",
				"arguments",
				members(pick("text", "symbol", "indicators"), pick(oddValues...)),
				"protocolVersion",
				`"2025-06-18"`,
				"ref",
				members("name", `"study"`),
				"argument",
				members("name", `"symbol"`, "value", `"S1"`),
				"_meta",
				pick("{}", "{}", modernMeta),
			),
		)
	}
	body := []byte(
		pick(message(), message(), message(), batch(message(), pick(message(), pick(oddValues...)), message())),
	)
	switch at := random.IntN(len(body)); random.IntN(12) {
	case 0:
		return body[:at]
	case 1:
		body[at] = byte(random.UintN(256))
	case 2:
		return slices.Insert(body, at, pick(`"`, `\`, ",", "}", "]", "\n", "0", "-", "e")[0])
	}
	return body
}

func TestAnyEnvelopeGetsValidJSONRPC(t *testing.T) {
	f, random := newEnvelopeFixture(), rand.New(rand.NewPCG(2026, 728))
	for range 3000 {
		checkEnvelope(t, f, randomBody(random), versions[random.IntN(len(versions))])
	}
}

func FuzzEnvelope(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, version := range slices.Repeat(versions, 5) {
		f.Add(randomBody(random), version)
	}
	for _, seed := range []string{"", "[]", "[[]]", "\ufeff{}", `{"id":1,"result":{}}`, `{"id":01}`, `{"id":-}`,
		"{}{}", strings.Repeat("[", 20_000)} {
		f.Add([]byte(seed), "")
	}
	served := newEnvelopeFixture()
	f.Fuzz(func(t *testing.T, body []byte, version string) { checkEnvelope(t, served, body, version) })
}
