package tools

import (
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// A model reads the list of tools before every call, so the list leaves out what does not help it to write one.
// Every rule is still enforced, and GET /tools/NAME states them all.

// obviousDescriptions say no more than an argument's name, its default or its tool's description does.
var obviousDescriptions = []string{
	"A nextCursor.", "A nextCursor, for older bars.", "In pixels.", "In place of symbols.", "Leave out extended hours.",
	"Part of a name.", "Skip caches.", "Skip to the last page.", "The interest rate assumed.", "Words to find.",
	"5m, 1h, 1D, 1W.", "As known by this UTC time.", "Such as macd.", "A symbol.",
	"A name, not a path.", "How many skipped symbols to name.", "In place of orderID.",
}

// unlistedArguments are accepted so that a call can be passed on unchanged, and do not affect an order's size.
var unlistedArguments = map[string][]string{
	api.CheckSafety.Name: {"clientOrderID", "tags", "breakEvenAtR", "targets"},
	api.CheckChange.Name: {
		"tif", "trail", "breakEvenAtR", "targets", "removeTarget", "removeTrail", "removeBreakEven", "removeTargets",
	},
}

// abridgeTool abridges the input of the tool with that name.
func abridgeTool(name string, input *jsonbind.Schema) *jsonbind.Schema {
	for _, argument := range unlistedArguments[name] {
		delete(input.Properties, argument)
		input.PropertyOrder = slices.DeleteFunc(input.PropertyOrder, func(listed string) bool { return listed == argument })
	}
	if spec := input.Properties["spec"]; spec != nil && name != api.RunBacktest.Name {
		referTo(spec, "As run_backtest takes.")
	} else if spec != nil {
		referTo(spec.Properties["short"], "As long.")
	}
	return abridge(input)
}

// referTo replaces an object's properties with a pointer to another that has the same ones.
func referTo(object *jsonbind.Schema, description string) {
	object.Properties, object.PropertyOrder, object.Required = map[string]*jsonbind.Schema{}, nil, nil
	object.Description = description
}

// abridge drops the lengths of strings, bounds that no sensible value meets, that unknown arguments are refused,
// and obvious descriptions.
func abridge(schema *jsonbind.Schema) *jsonbind.Schema {
	const generousBound = 100
	schema.MinLength, schema.MaxLength, schema.AdditionalProperties = nil, nil, nil
	if slices.Contains(obviousDescriptions, schema.Description) {
		schema.Description = ""
	}
	if least := schema.Minimum; least != nil && *least >= 0 && *least <= 2 {
		schema.Minimum = nil
	}
	if most := schema.Maximum; most != nil && *most >= generousBound {
		schema.Maximum = nil
	}
	if most := schema.MaxItems; most != nil && *most >= generousBound {
		schema.MaxItems = nil
	}
	if cursor := schema.Properties["cursor"]; cursor != nil { // a reply that is cut says how to pass it
		cursor.Description = ""
	}
	for _, property := range schema.Properties {
		abridge(property)
	}
	if schema.Items != nil {
		abridge(schema.Items)
	}
	return schema
}
