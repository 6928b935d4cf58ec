package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

const (
	sidecarDocument = "api/openapi.json"
	gatewayDocument = "api/gateway-openapi.json"
	contractToken   = "the-token-between-the-roles"
)

// contract is a committed OpenAPI document, as an outside library reads it.
type contract struct{ *openapi3.T }

func loadContract(t *testing.T, name string) contract {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromFile(filepath.Join(repository, name))
	if err != nil {
		t.Fatal(err)
	}
	return contract{document}
}

// find returns the operation of a method and a path or its template, or nil.
func (c contract) find(method, path string) *openapi3.Operation {
	if item := c.Paths.Value(path); item != nil {
		return item.GetOperation(method)
	}
	return nil
}

func onlyReads(operation *openapi3.Operation) bool { return operation.Extensions["x-writes"] != true }

// exampleOf returns an operation's example body, or "" if it has none.
func exampleOf(t *testing.T, operation *openapi3.Operation) string {
	t.Helper()
	if operation.RequestBody == nil || operation.RequestBody.Value.Content.Get("application/json").Example == nil {
		return ""
	}
	return asJSON(t, operation.RequestBody.Value.Content.Get("application/json").Example)
}

// misfit says how a body departs from the content that a document promises.
func misfit(content openapi3.Content, contentType, body string) error {
	if len(content) == 0 && body == "" {
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(contentType)
	media := content.Get(mediaType)
	if media == nil {
		return fmt.Errorf("the document has no %q body", contentType)
	}
	var value any = body
	if mediaType == "application/json" {
		if err := json.Unmarshal([]byte(body), &value); err != nil {
			return err
		}
	}
	return media.Schema.Value.VisitJSON(value, openapi3.EnableJSONSchema2020(), openapi3.EnableFormatValidation())
}

func replyMisfit(operation *openapi3.Operation, r reply) error {
	response := operation.Responses.Status(r.status)
	if r.status >= http.StatusBadRequest {
		response = operation.Responses.Default()
	}
	if response == nil {
		return errors.New("the document has no such status")
	}
	return misfit(response.Value.Content, r.header.Get("Content-Type"), r.body)
}

// holds requires a reply to have that status, and to be as the document says.
func (c contract) holds(status int, method, path string, r reply) reply {
	r.t.Helper()
	operation := c.find(method, path)
	if operation == nil {
		r.t.Fatalf("%s %s is not in the document", method, path)
	}
	if err := replyMisfit(operation, r); err != nil || r.status != status {
		r.t.Errorf("%s %s: want %d as documented, got %d %.300s\n%.600v", method, path, status, r.status, r.body, err)
	}
	return r
}

// referee stands before a gateway, and holds both sides of every call to the gateway's document.
type referee struct {
	url       string
	succeeded sync.Map // of paths
}

func newReferee(t *testing.T, gateway http.Handler) *referee {
	t.Helper()
	document, judge := loadContract(t, gatewayDocument), &referee{}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked, _ := io.ReadAll(r.Body) // a cut body shows in the context, below
		r.Body = io.NopCloser(bytes.NewReader(asked))
		answer := httptest.NewRecorder()
		gateway.ServeHTTP(answer, r)
		if r.Context().Err() != nil {
			return
		}
		got := reply{t, answer.Code, answer.Header(), answer.Body.String()}
		operation := document.find(r.Method, r.URL.Path)
		if operation == nil {
			t.Errorf("the sidecar sent %s %s, which is not in the document", r.Method, r.URL.Path)
		} else if err := errors.Join(misfit(operation.RequestBody.Value.Content, r.Header.Get("Content-Type"),
			string(asked)), replyMisfit(operation, got)); err != nil {
			t.Errorf("%s, asked %s, answered %d %.300s\n%.600v", r.URL.Path, asked, got.status, got.body, err)
		}
		if got.status == http.StatusOK {
			judge.succeeded.Store(r.URL.Path, true)
		}
		w.Header().Set("Content-Type", got.header.Get("Content-Type"))
		w.WriteHeader(got.status)
		_, _ = io.Copy(w, strings.NewReader(got.body)) // the sidecar reports a cut reply
	}))
	t.Cleanup(front.Close)
	judge.url = front.URL
	return judge
}

// through returns a command's arguments, with those that put it before the referee's gateway.
func (r *referee) through(args ...string) []string {
	return append(args, "--gateway", r.url, "--gateway-token", contractToken)
}

// keyWithEveryScope returns a key file, and the header that sends its one key.
func keyWithEveryScope(t testing.TB) (file string, header []string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "keys.json")
	key, err := access.FindKeyFile(file).Create("everything", api.AllScopes)
	if err != nil {
		t.Fatal(err)
	}
	return file, []string{"Authorization", "Bearer " + key}
}
