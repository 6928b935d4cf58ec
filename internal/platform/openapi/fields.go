package openapi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// Field is one row of a schema laid out as a table.
type Field struct {
	Path, Type, Notes string
	Required          bool
}

// Fields lists a schema's members, and theirs, depth first.
func Fields(schema *jsonbind.Schema) []Field { return appendFields(nil, schema, "") }

func appendFields(fields []Field, schema *jsonbind.Schema, path string) []Field {
	switch {
	case schema == nil:
		return fields
	case schema.AnyOf != nil: // the first form is the usual one
		return appendFields(fields, schema.AnyOf[0], path)
	case schema.Items != nil:
		return appendFields(fields, schema.Items, path+"[]")
	case len(schema.PropertyOrder) == 0:
		return appendFields(fields, schema.AdditionalProperties, path+".*")
	}
	for _, name := range schema.PropertyOrder {
		member, memberPath := schema.Properties[name], strings.TrimPrefix(path+"."+name, ".")
		fields = append(
			fields,
			Field{memberPath, typeName(member), notes(member), slices.Contains(schema.Required, name)},
		)
		fields = appendFields(fields, member, memberPath)
	}
	return fields
}

func typeName(schema *jsonbind.Schema) string {
	switch {
	case schema.Items != nil:
		return typeName(schema.Items) + "[]"
	case schema.Type != "":
		return schema.Type
	case len(schema.Types) > 2:
		return "any"
	}
	return strings.Join(schema.Types, " or ")
}

func notes(schema *jsonbind.Schema) string {
	parts := []string{schema.Description}
	if schema.ContentEncoding != "" {
		parts = append(parts, "Encoded as "+schema.ContentEncoding+".")
	}
	if schema.Enum != nil {
		choices := make([]string, len(schema.Enum))
		for i, choice := range schema.Enum {
			choices[i] = fmt.Sprint(choice)
		}
		parts = append(parts, "One of "+strings.Join(choices, ", ")+".")
	}
	if schema.Default != nil {
		parts = append(parts, "Default "+strings.Trim(string(schema.Default), `"`)+".")
	}
	number := func(bound *float64) string { return strconv.FormatFloat(*bound, 'f', -1, 64) }
	switch {
	case schema.Minimum != nil && schema.Maximum != nil:
		parts = append(parts, "From "+number(schema.Minimum)+" to "+number(schema.Maximum)+".")
	case schema.Minimum != nil:
		parts = append(parts, "At least "+number(schema.Minimum)+".")
	case schema.Maximum != nil:
		parts = append(parts, "At most "+number(schema.Maximum)+".")
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// ShellQuote makes text one argument of a POSIX shell.
func ShellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
