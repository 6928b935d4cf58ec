package mcp_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

type rows struct {
	Before string  `json:"before,omitempty"`
	Rows   []words `json:"rows,omitempty"`
	After  string  `json:"after,omitempty"`
}

// A long array is left for the tool to read. Whatever is done to the message, that must not show:
// the reply is a parse error just when encoding/json finds one, and otherwise as it is in a batch, which is read whole.
func TestALongArrayIsAnsweredAsAnyOtherMessage(t *testing.T) {
	f := newFixture()
	f.Catalog.Add(tools.Define(api.Operation[rows, rows]{Spec: api.Spec{Name: "rows"}}, func(_ context.Context, in *rows) (*rows, error) { return in, nil }))
	url := f.listen(t)
	long, padding := strings.Repeat(`{"text":"0123456789"},`, 200)+`{}`, strings.Repeat("x", 5000)
	sound := []string{
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"rows","arguments":{"before":"a","rows":[` + long + `],"after":"z"}}}`,
		`{"params":{"arguments":{"rows":[` + long + `]},"_meta":{"a":[1]},"name":"rows"},"method":"tools/call","id":"x","jsonrpc":"2.0"}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"rows","arguments":{"before":"[` + padding + `"},"other":"]"}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"rows","arguments":{"rows":[{"text":"` + padding + `]"}]}}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"_meta":{"a":[` + long + `]},"name":"rows","arguments":{}}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"absent","arguments":{"rows":[` + long + `]}}}`,
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, body := range sound {
			at := (len(body) + rapid.IntRange(-150, 150).Draw(t, "at")) % len(body)
			body = body[:at] + rapid.StringMatching(`[",{}\[\]\\]?`).Draw(t, "put") + body[at+rapid.IntRange(0, 1).Draw(t, "cut"):]
			got, err := post(context.Background(), url, body, nil)
			if err != nil || strings.Contains(got, "-32700") == json.Valid([]byte(body)) {
				t.Fatalf("%v %.300s", err, got)
			}
			if want, _ := post(context.Background(), url, "["+body+"]", nil); json.Valid([]byte(body)) && got != "" && "["+got+"]" != want {
				t.Fatalf("got %.300s, want %.300s", got, want)
			}
		}
	})
}
