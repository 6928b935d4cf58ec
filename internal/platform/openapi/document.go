package openapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

type document struct {
	OpenAPI    string                          `json:"openapi"`
	Info       info                            `json:"info"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components components                      `json:"components"`
}

type info struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	Version     string `json:"version"`
}

type components struct {
	Schemas         map[string]*jsonbind.Schema `json:"schemas"`
	SecuritySchemes map[string]securityScheme   `json:"securitySchemes"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme,omitempty"`
	In     string `json:"in,omitempty"`
	Name   string `json:"name,omitempty"`

	OpenIDConnectURL string `json:"openIdConnectUrl,omitempty"`
}

type operation struct {
	OperationID   string                `json:"operationId"`
	Summary       string                `json:"summary"`
	Description   string                `json:"description"`
	Tags          []string              `json:"tags"`
	Security      []map[string][]string `json:"security"`
	Scope         api.Scope             `json:"x-scope,omitempty"`
	FurtherScopes map[api.Scope]string  `json:"x-further-scopes,omitempty"`
	Writes        bool                  `json:"x-writes,omitempty"`
	Parameters    []parameter           `json:"parameters,omitempty"`
	RequestBody   *body                 `json:"requestBody,omitempty"`
	Responses     map[string]body       `json:"responses"`
}

type parameter struct {
	Parameter
	Required bool             `json:"required"`
	Schema   *jsonbind.Schema `json:"schema"`
}

type body struct {
	Description string           `json:"description"`
	Required    bool             `json:"required,omitempty"`
	Content     map[string]media `json:"content,omitempty"`
}

type media struct {
	Schema  *jsonbind.Schema `json:"schema"`
	Example json.RawMessage  `json:"example,omitempty"`
}

func jsonBody(description string, schema *jsonbind.Schema) body {
	return body{Description: description, Content: map[string]media{echo.MIMEApplicationJSON: {Schema: schema}}}
}

func (c Contract) introduction() string {
	return strings.Join(append([]string{c.Description}, c.Access...), "\n\n")
}

func (c Contract) operation(route Route) operation {
	failure := route.Failure
	if failure == nil {
		failure = &jsonbind.Schema{Ref: "#/components/schemas/Error"}
	}
	op := operation{
		OperationID:   route.Name,
		Summary:       route.Title,
		Description:   strings.TrimSpace(route.Description + " " + route.Access),
		Tags:          []string{route.Group()},
		Security:      []map[string][]string{},
		Scope:         route.Scope,
		FurtherScopes: route.FurtherScopes,
		Writes:        route.Effect.Writes,
		Responses: map[string]body{
			"200":     jsonBody("The result.", route.Output),
			"default": jsonBody("A failure.", failure),
		},
	}
	if !route.Open {
		op.Security = append(op.Security, map[string][]string{"bearer": {}})
	}
	if !route.Open && c.Keys {
		otherwise := map[string][]string{} // no credentials, which a server with a provider never accepts
		if c.OpenIDConnectURL != "" {
			otherwise["oauth"] = []string{}
		}
		op.Security = append(op.Security, map[string][]string{"apiKey": {}}, otherwise)
	}
	for _, p := range route.Parameters {
		op.Parameters = append(op.Parameters, parameter{p, p.In == "path", &jsonbind.Schema{Type: "string"}})
	}
	if route.Input != nil {
		op.RequestBody = &body{
			Description: "The arguments.", Required: len(route.Input.Required) > 0 || route.Input.AnyOf != nil,
			Content: map[string]media{echo.MIMEApplicationJSON: {route.Input, json.RawMessage(route.Example)}},
		}
	}
	if route.Text != "" {
		op.Responses["200"] = body{
			Description: "The result.",
			Content:     map[string]media{route.Text: {Schema: &jsonbind.Schema{Type: "string"}}},
		}
	}
	if route.ImageType != "" {
		content := op.Responses["200"].Content
		content[route.ImageType] = media{Schema: &jsonbind.Schema{Type: "string", ContentMediaType: route.ImageType}}
		if route.Output == nil {
			delete(content, echo.MIMEApplicationJSON)
		}
	}
	if route.Method == http.MethodHead {
		op.Responses = map[string]body{"200": {Description: "It is serving."}, "default": {Description: "A failure."}}
	}
	if route.Accepted {
		op.Responses["202"] = body{Description: "Accepted; there is nothing to say."}
	}
	return op
}

// JSON returns the OpenAPI document.
func (c Contract) JSON() ([]byte, error) {
	doc := document{
		OpenAPI: "3.1.0", Info: info{c.Title, c.introduction(), api.Version}, Paths: map[string]map[string]operation{},
		Components: components{
			Schemas:         map[string]*jsonbind.Schema{"Error": jsonbind.OutputSchema[api.Error]()},
			SecuritySchemes: map[string]securityScheme{"bearer": {Type: "http", Scheme: "bearer"}},
		},
	}
	if c.Keys {
		doc.Components.SecuritySchemes["apiKey"] = securityScheme{Type: "apiKey", In: "header", Name: "X-API-Key"}
	}
	if c.OpenIDConnectURL != "" {
		scheme := securityScheme{Type: "openIdConnect", OpenIDConnectURL: c.OpenIDConnectURL}
		doc.Components.SecuritySchemes["oauth"] = scheme
	}
	for _, route := range c.Routes {
		if doc.Paths[route.Path] == nil {
			doc.Paths[route.Path] = map[string]operation{}
		}
		doc.Paths[route.Path][strings.ToLower(route.Method)] = c.operation(route)
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(doc)
	return encoded.Bytes(), err
}
