package tools

import (
	"encoding/json"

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

// Full describes the tool with its scope and both schemas.
func (t *Tool) Full() Listing {
	listing := t.describe(t.InputSchema())
	listing.Scope, listing.ImageType = t.Scope, t.ImageType
	if t.ImageType == "" {
		listing.OutputSchema = jsonbind.MustMarshal(t.OutputSchema())
	}
	return listing
}
