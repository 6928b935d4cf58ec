package tools

import (
	"context"
	_ "embed"
	"regexp"
	"slices"
	"strings"
)

// instructions has one piece of advice on each line, with the names of tools in backticks.
//
//go:embed instructions.txt
var instructions string

var namedTool = regexp.MustCompile("`(\\w+)`")

// Instructions tell a model how to use the tools that List gives it, and leave out advice that names any other.
// Assistants cut them at 2 KB.
func (c *Catalog) Instructions(ctx context.Context, filters ...Toolsets) string {
	selected := c.selected(ctx, filters)
	isUnlisted := func(match []string) bool { return !slices.Contains(selected, c.byName[match[1]]) }
	var text strings.Builder
	for line := range strings.Lines(instructions) {
		if !slices.ContainsFunc(namedTool.FindAllStringSubmatch(line, -1), isUnlisted) {
			text.WriteString(strings.ReplaceAll(line, "`", ""))
		}
	}
	return strings.TrimSpace(text.String())
}
