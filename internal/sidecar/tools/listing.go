package tools

import (
	"encoding/json"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// Listing describes a tool, as MCP and GET /tools do.
type Listing struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description"`
	Scope        api.Scope       `json:"scope,omitempty" jsonschema:"Given for a single tool, as is outputSchema."`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	ImageType    string          `json:"imageType,omitempty" jsonschema:"In place of outputSchema, the media type of a result that is an image."`
	Annotations  Annotations     `json:"annotations"`
}

// Annotations are MCP's hints. All four are always set, as their defaults assume the worst.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

func (t *Tool) describe(input *jsonbind.Schema) Listing {
	return Listing{
		Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: jsonbind.MustMarshal(input),
		Annotations: Annotations{!t.Effect.Writes, t.Effect.Destructive, !t.Effect.Accumulates, t.OpenWorld},
	}
}

// Brief is the tool's encoded entry in a list. It leaves out the output
// schema, which would double what a model must read before every call.
func (t *Tool) Brief() json.RawMessage { return t.listing() }

var obviousDescriptions = []string{
	"A nextCursor.", "A nextCursor, for older bars.", "In pixels.", "In place of symbols.", "Leave out extended hours.",
	"Part of a name.", "Skip caches.", "Skip to the last page.", "The interest rate assumed.",
}

// abridge drops what does not help a model to write a call: the lengths of strings, bounds that
// no sensible number meets, and that unknown arguments are refused. A call that breaks these is told so.
// It also drops the descriptions that an argument's name, or the reply that calls for it, makes plain.
func abridge(schema *jsonbind.Schema) *jsonbind.Schema {
	schema.MinLength, schema.MaxLength, schema.AdditionalProperties = nil, nil, nil
	if slices.Contains(obviousDescriptions, schema.Description) {
		schema.Description = ""
	}
	if least := schema.Minimum; least != nil && (*least == 0 || *least == 1) {
		schema.Minimum = nil
	}
	if most := schema.Maximum; most != nil && *most >= 10_000 {
		schema.Maximum = nil
	}
	if cursor := schema.Properties["cursor"]; cursor != nil { // a reply that is cut says how to pass it
		cursor.Description = ""
	}
	if spec := schema.Properties["spec"]; spec != nil && spec.Description != "" { // it points to run_backtest's
		spec.Properties, spec.PropertyOrder, spec.Required = map[string]*jsonbind.Schema{}, nil, nil
	}
	for _, property := range schema.Properties {
		abridge(property)
	}
	if schema.Items != nil {
		abridge(schema.Items)
	}
	return schema
}

// Full describes the tool with its scope and both schemas.
func (t *Tool) Full() Listing {
	listing := t.describe(t.InputSchema())
	listing.Scope, listing.ImageType = t.Scope, t.ImageType
	if t.ImageType == "" {
		listing.OutputSchema = jsonbind.MustMarshal(t.OutputSchema())
	}
	return listing
}
