package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// Toolsets narrow a list to the tools of some scopes, and those that need none.
// They save a model's context; they grant and deny nothing. Nil is every set.
type Toolsets []api.Scope

// coreToolset names the tools that need no scope.
const coreToolset = "core"

// ParseToolsets reads comma-separated scope names, in any letter case.
func ParseToolsets(text string) (Toolsets, error) {
	var sets Toolsets
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		if name == "" {
			continue
		}
		scope, err := api.ParseScope(name)
		if err != nil && !strings.EqualFold(name, coreToolset) {
			return nil, api.Errorf(api.InvalidArgument, "unknown toolset %q; "+
				"use %s or a scope: %s", api.Excerpt(name), coreToolset, api.JoinScopes(api.AllScopes)).
				At("toolsets")
		}
		sets = append(sets, scope)
	}
	return sets, nil
}

// List returns the encoded entries of the tools that the context's caller may
// use and that every one of the filters keeps.
func (c *Catalog) List(ctx context.Context, filters ...Toolsets) []json.RawMessage {
	entries := []json.RawMessage{}
	for _, tool := range c.Tools(ctx) {
		drops := func(sets Toolsets) bool { return sets != nil && !slices.Contains(sets, tool.Scope) }
		if tool.Scope == api.NoScope || !slices.ContainsFunc(filters, drops) {
			entries = append(entries, tool.Brief())
		}
	}
	return entries
}
