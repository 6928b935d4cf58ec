package mcp

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/url"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/tools"
	"github.com/tickside/tickside/internal/sidecar/ui"
)

// The methods for resources, their completions, and prompts.

type resource struct {
	URI         string   `json:"uri,omitempty"`
	URITemplate string   `json:"uriTemplate,omitempty"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	MIMEType    string   `json:"mimeType"`
	Meta        *appMeta `json:"_meta,omitempty"`
}

type resourceList struct {
	Resources []resource `json:"resources"`
	common
}

type templateList struct {
	Templates []resource `json:"resourceTemplates"`
	common
}

type resourceText struct {
	URI      string   `json:"uri"`
	MIMEType string   `json:"mimeType"`
	Text     string   `json:"text"`
	Meta     *appMeta `json:"_meta,omitempty"`
}

type resourceContents struct {
	Contents []resourceText `json:"contents"`
	common
}

type promptList struct {
	Prompts []tools.Prompt `json:"prompts"`
	common
}

type promptMessage struct {
	Role    string    `json:"role"`
	Content textBlock `json:"content"`
}

type renderedPrompt struct {
	Description string          `json:"description"`
	Messages    []promptMessage `json:"messages"`
	common
}

type completion struct {
	Completion struct {
		Values  []string `json:"values"`
		Total   int      `json:"total"`
		HasMore bool     `json:"hasMore"`
	} `json:"completion"`
	common
}

// faultOf reports a catalog error from a method that has no isError.
func faultOf(ctx context.Context, err error) *rpcError {
	failure := api.AsError(err)
	if failure.Code == api.Internal { // the caller is told to look here
		slog.ErrorContext(ctx, "an MCP method failed", "requestId", api.CallerOf(ctx).RequestID, "cause", err.Error())
	}
	fault := invalidParams(failure.Message)
	if failure.Status() >= 500 {
		fault.Code = codeInternal
	}
	return fault
}

// listResources leaves out a family that cannot be listed, so that it hides no other. It fails if none can be.
func (s *Server) listResources(ctx context.Context, x *exchange) (any, *rpcError) {
	result := resourceList{[]resource{}, x.cacheable(liveTTL)}
	families, failures := s.Catalog.Resources(ctx), 0
	for _, family := range families {
		names, err := family.List(ctx)
		if err != nil {
			failures++
			if failures == len(families) {
				return nil, faultOf(ctx, err)
			}
			slog.WarnContext(
				ctx,
				"resources were left out of a list",
				"requestId",
				api.CallerOf(ctx).RequestID,
				"family",
				family.Name,
				"cause",
				err.Error(),
			)
			continue
		}
		for _, name := range names {
			result.Resources = append(
				result.Resources,
				resource{URI: family.Prefix + url.PathEscape(name), Name: name, MIMEType: family.MIMEType},
			)
		}
	}
	if slices.ContainsFunc(s.Catalog.Tools(ctx), func(tool *tools.Tool) bool { return tool.HasApp }) {
		result.Resources = append(result.Resources, appResource())
	}
	return result, nil
}

func (s *Server) listTemplates(ctx context.Context, x *exchange) templateList {
	result := templateList{[]resource{}, x.cacheable(catalogTTL)}
	for _, family := range s.Catalog.Resources(ctx) {
		result.Templates = append(result.Templates, resource{
			URITemplate: family.Template(),
			Name:        family.Name,
			Description: family.Description,
			MIMEType:    family.MIMEType,
		})
	}
	return result
}

func (s *Server) readResource(ctx context.Context, x *exchange) (any, *rpcError) {
	if x.params.uri == "" {
		return nil, invalidParams("params.uri must name a resource")
	}
	// Clients percent-encode a name when they fill in a template, as listResources does.
	uri, err := url.PathUnescape(x.params.uri)
	if err != nil {
		return nil, invalidParams("params.uri: " + err.Error())
	}
	if ui.IsAppURI(uri) {
		return readApp(x), nil
	}
	text, mimeType, err := s.Catalog.ReadResource(ctx, uri)
	if err == nil {
		return resourceContents{[]resourceText{{x.params.uri, mimeType, text, nil}}, x.cacheable(liveTTL)}, nil
	}
	fault := faultOf(ctx, err)
	if api.HasCode(err, api.NotFound) {
		fault.Data = (&errorData{URI: x.params.uri})
		if !x.modern {
			fault.Code = codeResourceNotFound
		}
	}
	return nil, fault
}

func (s *Server) getPrompt(ctx context.Context, x *exchange) (any, *rpcError) {
	var arguments map[string]string
	if x.params.arguments != nil && json.Unmarshal(x.params.arguments, &arguments) != nil {
		return nil, invalidParams("params.arguments must be an object of strings")
	}
	text, description, err := s.Catalog.RenderPrompt(ctx, x.params.name, arguments)
	if err != nil {
		return nil, faultOf(ctx, err)
	}
	return renderedPrompt{description, []promptMessage{{"user", textBlock{"text", text}}}, x.complete()}, nil
}

// suggest completes a template's variable. Anything else has no suggestions.
func (s *Server) suggest(ctx context.Context, x *exchange) (any, *rpcError) {
	var ref struct{ URI string }
	var argument struct{ Value string }
	if json.Unmarshal(x.params.ref, &ref) != nil || json.Unmarshal(x.params.argument, &argument) != nil {
		return nil, invalidParams("params must hold the objects ref and argument")
	}
	candidates, err := s.candidates(ctx, ref.URI)
	if err != nil {
		return nil, faultOf(ctx, err)
	}
	values := []string{}
	for _, candidate := range candidates {
		if strings.HasPrefix(strings.ToLower(candidate), strings.ToLower(argument.Value)) {
			values = append(values, candidate)
		}
	}
	const most = 100
	result := completion{common: x.complete()}
	result.Completion.Values, result.Completion.Total, result.Completion.HasMore = values[:min(len(values), most)], len(
		values,
	), len(
		values,
	) > most
	return result, nil
}

func (s *Server) candidates(ctx context.Context, template string) ([]string, error) {
	for _, family := range s.Catalog.Resources(ctx) {
		if family.Template() == template {
			return family.List(ctx)
		}
	}
	return nil, nil
}
