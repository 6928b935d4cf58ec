package tools

import (
	"iter"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// A model reads the list of tools before every call, so the list leaves out what does not help it to write one.
// Every rule is still enforced, and GET /tools/NAME states them all.

// unlistedArguments are of no use to a model: cached asks for stale data, and the others change nothing.
var unlistedArguments = []string{"cached", "drawings", "encrypted"}

// referenceTools describe arguments that other tools share. Where one is listed, the others do not repeat its
// descriptions. Each defers only to those before it.
var referenceTools = []string{api.Compute.Name, api.ScanMarket.Name, api.PlaceOrder.Name}

// abridgedInput is the tool's input schema, for a list that also has these reference tools.
func (t *Tool) abridgedInput(references []*Tool) *jsonbind.Schema {
	input := jsonbind.BriefInputSchema(t.input)
	for _, name := range unlistedArguments {
		delete(input.Properties, name)
	}
	input.PropertyOrder = slices.DeleteFunc(input.PropertyOrder, func(name string) bool {
		return input.Properties[name] == nil
	})
	if spec := input.Properties["spec"]; spec != nil && t.Name != api.RunBacktest.Name {
		referTo(spec, "As in run_backtest.")
	} else if spec != nil {
		referTo(spec.Properties["short"], "Same fields as long.")
	}
	for _, reference := range references {
		if reference.Name == t.Name {
			break
		}
		dropRepeats(input, reference)
	}
	dropConstraints(input)
	return input
}

// referTo replaces an object's properties with a pointer to another that has the same ones.
func referTo(object *jsonbind.Schema, description string) {
	object.Properties, object.PropertyOrder, object.Required = map[string]*jsonbind.Schema{}, nil, nil
	object.Description = description
}

// dropRepeats removes the descriptions that the reference gives for arguments of the same name.
// A long one becomes a pointer to it.
func dropRepeats(input *jsonbind.Schema, reference *Tool) {
	const longDescription = 100
	described := jsonbind.BriefInputSchema(reference.input).Properties
	for name, argument := range arguments(input) {
		switch original := described[name]; {
		case original == nil || original.Description != argument.Description:
		case len(argument.Description) > longDescription:
			argument.Description = "As in " + reference.Name + "."
		default:
			argument.Description = ""
		}
	}
}

// dropConstraints removes lengths, bounds, and the refusal of unknown arguments. Errors state them.
func dropConstraints(schema *jsonbind.Schema) {
	schema.MinLength, schema.MaxLength, schema.AdditionalProperties = nil, nil, nil
	schema.Minimum, schema.MinItems, schema.MaxItems = nil, nil, nil
	const generousBound = 50
	if most := schema.Maximum; most != nil && *most >= generousBound {
		schema.Maximum = nil
	}
	for _, property := range schema.Properties {
		dropConstraints(property)
	}
	if schema.Items != nil {
		dropConstraints(schema.Items)
	}
}

// arguments yields the properties of a schema, at every depth.
func arguments(schema *jsonbind.Schema) iter.Seq2[string, *jsonbind.Schema] {
	return func(yield func(string, *jsonbind.Schema) bool) {
		object := schema
		if object.Items != nil {
			object = object.Items
		}
		for name, property := range object.Properties {
			if !yield(name, property) {
				return
			}
			for name, nested := range arguments(property) {
				if !yield(name, nested) {
					return
				}
			}
		}
	}
}
