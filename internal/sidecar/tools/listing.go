package tools

import (
	"encoding/json"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/sidecar/ui"
)

// Listing describes a tool, as MCP and GET /tools do.
type Listing struct {
	Name         string          `json:"name"`
	Title        string          `json:"title,omitempty"`
	Description  string          `json:"description"`
	Scope        api.Scope       `json:"scope,omitempty" jsonschema:"The scope that the tool requires. Like outputSchema, it is returned only for a single tool."`
	InputSchema  json.RawMessage `json:"inputSchema"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	ImageType    string          `json:"imageType,omitempty" jsonschema:"The media type of an image result. Present instead of outputSchema."`
	Annotations  Annotations     `json:"annotations"`
	Meta         *ListingMeta    `json:"_meta,omitempty"`
}

// ListingMeta holds what MCP Apps adds to a tool.
type ListingMeta struct {
	UI AppAccess `json:"ui"`
	// ResourceURI repeats UI's, under the key that older hosts read.
	ResourceURI string `json:"ui/resourceUri,omitempty"`
}

// AppAccess names the page that shows a tool's result, or keeps pages from calling the tool.
type AppAccess struct {
	ResourceURI string   `json:"resourceUri,omitempty"`
	Visibility  []string `json:"visibility,omitempty"`
}

func (t *Tool) meta() *ListingMeta {
	switch {
	case t.Effect.Writes:
		return &ListingMeta{UI: AppAccess{Visibility: []string{"model"}}}
	case t.HasApp:
		return &ListingMeta{AppAccess{ResourceURI: ui.AppURI()}, ui.AppURI()}
	}
	return nil
}

// Annotations are MCP's hints. They are set even where they are false, as their defaults assume the worst.
// A list omits Idempotent for a read-only tool, where the protocol gives it no meaning.
type Annotations struct {
	ReadOnly    bool  `json:"readOnlyHint"`
	Destructive bool  `json:"destructiveHint"`
	Idempotent  *bool `json:"idempotentHint,omitempty"`
	OpenWorld   bool  `json:"openWorldHint"`
}

func (t *Tool) describe(input *jsonbind.Schema) Listing {
	return Listing{
		Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: jsonbind.MustMarshal(input),
		Annotations: Annotations{!t.Effect.Writes, t.Effect.Destructive, new(!t.Effect.Accumulates), t.OpenWorld},
		Meta:        t.meta(),
	}
}

// Brief is the tool's encoded entry in a list. It leaves out the output
// schema, which would double what a model must read before every call.
// Nor does it repeat the descriptions of the reference tools in the same list.
func (t *Tool) Brief(references ...*Tool) json.RawMessage {
	var key string
	for _, reference := range references {
		key += reference.Name + " "
	}
	if entry, ok := t.briefs.Load(key); ok {
		return entry.([]byte)
	}
	listing := t.describe(t.abridgedInput(references))
	if !t.Effect.Writes {
		listing.Title = "" // a client shows it when it asks a person's consent
		listing.Annotations.Idempotent = nil
	}
	entry := jsonbind.MustMarshal(listing)
	t.briefs.Store(key, entry)
	return entry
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
