package tools_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// Each rule here is one that some assistant is reported to enforce, often by dropping every tool.

const (
	maxTextBytes   = 2000
	maxSchemaBytes = 16 << 10
	maxNameBytes   = 60 // with the server's name, as clients prefix it
)

var (
	plainName      = regexp.MustCompile(`^[a-z0-9_]+$`)
	saysWhenToCall = regexp.MustCompile(`(?i)\b(call|use)( it)? (when|whenever|before|after|only|once|first|to|for)\b`)
	plainTypes     = []any{"object", "array", "string", "number", "integer", "boolean"}
	// Anything else is refused: $ref, anyOf, oneOf, allOf, const, exclusiveMinimum, patternProperties…
	plainKeywords = strings.Fields(`type description properties required additionalProperties items
		enum default format minimum maximum minLength maxLength minItems maxItems`)
)

// schemaFaults reads a schema as a client does, from its JSON.
func schemaFaults(path string, value any) (faults []string) {
	fault := func(text string) { faults = append(faults, path+" "+text) }
	schema, _ := value.(map[string]any)
	if !slices.Contains(plainTypes, any(fmt.Sprint(schema["type"]))) {
		fault("needs exactly one type")
	}
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		if !slices.Contains(plainKeywords, keyword) {
			fault("uses " + keyword)
		}
	}
	choices, _ := schema["enum"].([]any)
	for _, choice := range choices {
		if _, isText := choice.(string); !isText || schema["type"] != "string" {
			fault("has an enum that is not of strings")
		}
	}
	if schema["type"] == "array" {
		faults = append(faults, schemaFaults(path+"[]", schema["items"])...)
	}
	properties, hasProperties := schema["properties"].(map[string]any)
	if schema["type"] == "object" && !hasProperties {
		fault("needs properties")
	}
	for name, property := range properties {
		faults = append(faults, schemaFaults(path+"."+name, property)...)
	}
	if others, ok := schema["additionalProperties"]; ok && others != false {
		faults = append(faults, schemaFaults(path+".*", others)...)
	}
	required, _ := schema["required"].([]any)
	for _, name := range required {
		if properties[name.(string)] == nil {
			fault("requires a property that it lacks")
		}
	}
	return faults
}

func TestTheSchemaLintFindsEachFault(t *testing.T) {
	for property, want := range map[string]string{
		`true`: "one type", `{}`: "one type", `{"type":["string","null"]}`: "one type", `{"type":"array"}`: "x[] needs",
		`{"type":"object"}`: "needs properties", `{"type":"integer","enum":[1]}`: "enum",
		`{"type":"string","const":"a"}`: "const",
		`{"type":"string","$ref":"#"}`:  "$ref", `{"type":"number","exclusiveMinimum":0}`: "exclusiveMinimum",
		`{"type":"object","properties":{},"anyOf":[]}`: "anyOf", `{"type":"object","properties":{},` +
			`"required":["y"]}`: "requires",
		`{"type":"object","properties":{},"additionalProperties":true}`: "x.* needs",
	} {
		var schema any
		if err := json.Unmarshal([]byte(`{"type":"object","properties":{"x":`+property+`}}`), &schema); err != nil {
			t.Fatal(err)
		}
		if faults := schemaFaults("input", schema); len(faults) != 1 || !strings.Contains(faults[0], want) {
			t.Errorf("%s: found %q, want %q", property, faults, want)
		}
	}
}

func TestEveryToolSuitsEveryAssistant(t *testing.T) {
	catalog := tools.New(tools.Options{EnableWrite: true})
	everyScope := api.WithCaller(t.Context(), api.Caller{Scopes: api.AllScopes})
	all := catalog.All()
	if size := len(catalog.Instructions(everyScope)); size == 0 || size > maxTextBytes {
		t.Errorf("the instructions have %d bytes", size)
	}
	seen := map[string]bool{}
	for _, tool := range all {
		t.Run(tool.Name, func(t *testing.T) {
			var listed struct {
				Name, Title, Description  string
				InputSchema, OutputSchema json.RawMessage
				Annotations               map[string]bool
			}
			var input map[string]any
			if json.Unmarshal(tool.Brief(), &listed) != nil || json.Unmarshal(listed.InputSchema, &input) != nil {
				t.Fatalf("cannot read %s", tool.Brief())
			}
			hints := listed.Annotations
			wantHints := []string{"destructiveHint", "openWorldHint", "readOnlyHint"}
			if tool.Effect.Writes {
				wantHints = slices.Insert(wantHints, 1, "idempotentHint")
			}
			for rule, holds := range map[string]bool{
				"its name is unique": !seen[listed.Name],
				"its name is plain and short": plainName.MatchString(listed.Name) &&
					len("mcp__tickside__"+listed.Name) < maxNameBytes,
				"it has a title, listed if it writes": tool.Full().Title != "" &&
					(listed.Title != "") == tool.Effect.Writes,
				"its description says when to call it": saysWhenToCall.MatchString(listed.Description),
				"its description is under 2 KB":        len(listed.Description) <= maxTextBytes,
				"its input is an object under 16 KiB": input["type"] == "object" &&
					len(listed.InputSchema) < maxSchemaBytes,
				"it has every annotation that applies": slices.Equal(slices.Sorted(maps.Keys(hints)), wantHints),
				"if read-only, it is " +
					"harmless to repeat": !hints["readOnlyHint"] || !hints["destructiveHint"] &&
					*tool.Full().Annotations.Idempotent,
				// One would oblige every success to carry structuredContent, which tables and images do not.
				"it lists no output schema": listed.OutputSchema == nil,
			} {
				if !holds {
					t.Errorf("want that %s", rule)
				}
			}
			seen[listed.Name] = true
			for _, fault := range schemaFaults("input", input) {
				t.Error(fault)
			}
		})
	}
}
