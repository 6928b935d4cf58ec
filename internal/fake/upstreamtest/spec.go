package upstreamtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// Spec is a service's published API.
type Spec struct {
	// Documents are the files as OpenAPI 3. Before use, a test may correct what is known to be wrong in one.
	Documents []*openapi3.T
	basePaths []string
}

// LoadSpec reads OpenAPI 3 or Swagger 2 files, in JSON, that one fake serves.
func LoadSpec(t testing.TB, paths ...string) *Spec {
	t.Helper()
	spec := &Spec{}
	for _, path := range paths {
		document, basePath, err := loadDocument(path)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		spec.Documents, spec.basePaths = append(spec.Documents, document), append(spec.basePaths, basePath)
	}
	return spec
}

func loadDocument(path string) (document *openapi3.T, basePath string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	var version struct{ Swagger string }
	if err := json.Unmarshal(text, &version); err != nil {
		return nil, "", err
	}
	if version.Swagger == "" {
		document, err = openapi3.NewLoader().LoadFromData(text)
		return document, "", err
	}
	var swagger openapi2.T
	if err := json.Unmarshal(text, &swagger); err != nil {
		return nil, "", err
	}
	document, err = openapi2conv.ToV3(&swagger)
	return document, swagger.BasePath, err
}

// Check says how a request and its reply break the spec, if they do. A query
// parameter that the spec lacks breaks it; a status that it lacks does not.
func (s *Spec) Check(request *http.Request, body []byte, reply *httptest.ResponseRecorder) error {
	route, parameters := s.route(request)
	if route == nil {
		return errors.New("the spec has no such route")
	}
	for name := range request.URL.Query() {
		if route.Operation.Parameters.GetByInAndName("query", name) == nil &&
			route.PathItem.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("the spec has no query parameter %q", name)
		}
	}
	request = request.Clone(request.Context())
	request.Body = io.NopCloser(bytes.NewReader(body))
	options := &openapi3filter.Options{
		AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true,
	}
	options.WithCustomSchemaErrorFunc(func(err *openapi3.SchemaError) string {
		return fmt.Sprintf("/%s: %s", strings.Join(err.JSONPointer(), "/"), err.Reason)
	})
	input := &openapi3filter.RequestValidationInput{
		Request: request, PathParams: parameters, Route: route, Options: options,
	}
	if err := openapi3filter.ValidateRequest(request.Context(), input); err != nil {
		return err
	}
	output := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.Code, Header: reply.Header(), Options: options,
	}
	return openapi3filter.ValidateResponse(request.Context(), output.SetBodyBytes(reply.Body.Bytes()))
}

// route picks the matching path with the fewest parameters. The library's
// routers insist on the real host, and on a spec with no mistake in it.
func (s *Spec) route(request *http.Request) (best *routers.Route, parameters map[string]string) {
	for i, document := range s.Documents {
		for path, item := range document.Paths.Map() {
			found, ok := matchPath(s.basePaths[i]+path, request.URL.EscapedPath())
			if operation := item.GetOperation(request.Method); ok && operation != nil &&
				(best == nil || len(found) < len(parameters)) {
				best, parameters = &routers.Route{
					Spec: document, Path: path, PathItem: item, Method: request.Method, Operation: operation,
				}, found
			}
		}
	}
	return best, parameters
}

func matchPath(template, path string) (parameters map[string]string, ok bool) {
	wanted, got := strings.Split(template, "/"), strings.Split(path, "/")
	if len(wanted) != len(got) {
		return nil, false
	}
	parameters = map[string]string{}
	for i, segment := range wanted {
		if strings.HasPrefix(segment, "{") {
			parameters[strings.Trim(segment, "{}")], _ = url.PathUnescape(got[i])
		} else if segment != got[i] {
			return nil, false
		}
	}
	return parameters, true
}
