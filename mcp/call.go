package mcp

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/sidecar/render"
)

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// callOutcome is a tool result's members other than its content.
type callOutcome struct {
	IsError bool `json:"isError"`
	common
}

func (o *callOutcome) meta() *resultMeta {
	if o.Meta == nil {
		o.Meta = &resultMeta{}
	}
	return o.Meta
}

// textResult has no structuredContent, which assistants would read in place of the text.
type textResult struct {
	Content []textBlock `json:"content"`
	callOutcome
}

type imageBlock struct {
	Type     string `json:"type"`
	Data     string `json:"data"`
	MimeType string `json:"mimeType"`
}

// imageResult has no structuredContent either: given one, assistants drop the image.
type imageResult struct {
	Content [2]json.RawMessage `json:"content"`
	callOutcome
}

func (s *Server) callTool(ctx context.Context, x *exchange) *response {
	name := x.params.name
	if name == "" {
		return &response{id: x.id, fault: invalidParams("params.name must name a tool")}
	}
	outcome := callOutcome{common: x.complete()}
	result, err := s.Catalog.Call(ctx, name, x.params.arguments)
	if err == nil && result.AppData != nil {
		outcome.meta().App = &appResult{name, result.AppData}
	}
	if err == nil && result.ImageType != "" {
		defer result.Release()
		picture := imageBlock{"image", base64.StdEncoding.EncodeToString(result.Bytes), result.ImageType}
		return &response{
			id: x.id,
			result: imageResult{
				[2]json.RawMessage{encode(picture), encode(textBlock{"text", result.Caption})},
				outcome,
			},
		}
	}
	if err == nil && !x.markdown {
		return &response{id: x.id, structured: result, result: outcome}
	}
	if err == nil {
		defer result.Release()
		var tables string
		tables, err = render.Markdown(result.Bytes)
		if err == nil {
			return &response{id: x.id, result: textResult{[]textBlock{{"text", tables}}, outcome}}
		}
	}
	failure := api.AsError(err)
	if failure.Code == api.UnknownTool && x.modern {
		return &response{id: x.id, fault: invalidParams(failure.Message)}
	}
	outcome.IsError = true
	outcome.meta().Error = failure
	text := failureText(name, failure) + s.Catalog.NoteUnlisted(ctx, failure.Message, name, s.Toolsets, x.toolsets)
	return &response{id: x.id, result: textResult{[]textBlock{{"text", text}}, outcome}}
}

// failureText gives the code before the message, except where wickworks' scripts expect its exact words.
func failureText(tool string, failure *api.Error) string {
	if failure.Code == api.UnknownTool {
		return failure.Message
	}
	if fault, ok := errors.AsType[*compute.Fault](failure); ok {
		return fmt.Sprintf("Error executing tool %s: %s", tool, fault.Text)
	}
	return fmt.Sprintf("Error executing tool %s: %s: %s", tool, failure.Code, failure.InFull())
}
