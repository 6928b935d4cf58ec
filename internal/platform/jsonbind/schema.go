package jsonbind

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tickside/tickside/api"
)

// Schema is a JSON Schema.
type Schema = jsonschema.Schema

// InputSchema describes a model as its tags validate it. The schema is plain:
// no references, unions or type lists, as some assistants refuse those.
func InputSchema(model reflect.Type) *Schema {
	schema := schemaOf(model, forInput)
	useArgumentNames(schema, model)
	return schema
}

// BriefInputSchema is InputSchema without the text of details tags.
func BriefInputSchema(model reflect.Type) *Schema {
	schema := schemaOf(model, forBriefInput)
	useArgumentNames(schema, model)
	return schema
}

// purpose is what a schema describes.
type purpose int

const (
	forOutput purpose = iota
	forInput
	forBriefInput
)

// GatewayInputSchema describes a model as the sidecar sends it to a gateway.
func GatewayInputSchema[Model any]() *Schema { return schemaOf(reflect.TypeFor[Model](), forInput) }

// OutputSchema describes a result, which may gain members in later releases.
func OutputSchema[Model any]() *Schema { return OutputSchemaOf(reflect.TypeFor[Model]()) }

// OutputSchemaOf is OutputSchema for a type that is known only at run time.
func OutputSchemaOf(model reflect.Type) *Schema { return schemaOf(model, forOutput) }

func schemaOf(model reflect.Type, use purpose) *Schema {
	schema, err := jsonschema.ForType(model, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*Schema{
		reflect.TypeFor[api.Decimal]():      {Type: "number"},
		reflect.TypeFor[time.Time]():        {Type: "string", Format: "date-time"},
		reflect.TypeFor[api.Timeframe]():    {Type: "string"},
		reflect.TypeFor[api.Cursor]():       {Type: "string"},
		reflect.TypeFor[api.Moment]():       {Type: "string"},
		reflect.TypeFor[json.RawMessage]():  {Types: []string{"object", "array", "string", "number", "boolean", "null"}},
		reflect.TypeFor[api.Scalar]():       {Types: []string{"number", "string"}},
		reflect.TypeFor[api.List]():         {Type: "string"},
		reflect.TypeFor[[]byte]():           {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[api.OutputSpecs]():  {Type: "object", Properties: map[string]*Schema{}},
		reflect.TypeFor[api.NamedNumbers](): {Type: "object", Properties: map[string]*Schema{}},
		reflect.TypeFor[api.Sweep]():        {Type: "object", Properties: map[string]*Schema{}},
	}})
	if err != nil {
		panic(fmt.Sprintf("model %s has no schema: %v", model, err))
	}
	refine(schema, model, use)
	return schema
}

// ignoresUnknown marks an input model that lets unknown members pass.
type ignoresUnknown interface{ IgnoresUnknown() }

// refine adds what the library cannot see: the validate, default and details tags.
func refine(schema *Schema, model reflect.Type, use purpose) {
	if len(schema.Types) == 2 && schema.Types[0] == "null" { // inferred for pointers and slices
		schema.Type, schema.Types = schema.Types[1], nil
	}
	if model.Kind() == reflect.Pointer {
		model = model.Elem()
	}
	switch {
	case schema.Items != nil:
		refine(schema.Items, model.Elem(), use)
	case schema.Type == "object" && model.Kind() == reflect.Map:
		refine(schema.AdditionalProperties, model.Elem(), use)
	case schema.Type == "object" && model.Kind() == reflect.Struct:
		if schema.Properties == nil {
			schema.Properties = map[string]*Schema{}
		}
		if _, open := reflect.New(model).Interface().(ignoresUnknown); open || use == forOutput {
			schema.AdditionalProperties = nil
		}
		for _, field := range modelFields(model) {
			refine(schema.Properties[field.member], field.kind, use)
			field.constrain(schema.Properties[field.member])
			if member := schema.Properties[field.member]; use != forBriefInput {
				member.Description = strings.TrimSpace(member.Description + " " + field.details)
			}
			if member := schema.Properties[field.member]; field.kind.Kind() == reflect.Pointer &&
				slices.Contains(schema.Required, field.member) {
				member.Type, member.Types = "", []string{member.Type, "null"} // only results have these
			}
		}
	}
}

func (f modelField) constrain(schema *Schema) {
	if f.byDefault != "" {
		schema.Default = []byte(f.byDefault)
	}
	for choice := range strings.FieldsSeq(f.rule("oneof")) {
		schema.Enum = append(schema.Enum, choice)
	}
	least, most := f.bound("min"), f.bound("max")
	switch {
	case f.kind == reflect.TypeFor[api.List](): // its bounds count entries, but it is shown as a string
	case schema.Type == "object": // some assistants refuse maxProperties, so the description says it
	case schema.Type == "string":
		schema.MinLength, schema.MaxLength = least, most
	case schema.Type == "array":
		schema.MinItems, schema.MaxItems = least, most
	default:
		schema.Minimum, schema.Maximum = asFloat(least), asFloat(most)
	}
}

func (f modelField) bound(rule string) *int {
	if bound, err := strconv.Atoi(f.rule(rule)); err == nil {
		return &bound
	}
	return nil
}

func asFloat(bound *int) *float64 {
	if bound == nil {
		return nil
	}
	return new(float64(*bound))
}
