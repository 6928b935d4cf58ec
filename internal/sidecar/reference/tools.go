package reference

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/openapi"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// Tools returns docs/tools.md.
func Tools(catalog *tools.Catalog) string {
	p := newPage("Tools")
	p.block("Each tool is `POST /tools/NAME` with its arguments as the body, an [MCP](mcp.md) tool, and\n" +
		"`tickside call NAME JSON`. The result is the same JSON object, or image, everywhere. " +
		"A `?` marks what may be absent.\n" +
		"The examples use the made-up [demo market](market-data.md#the-demo-market); " +
		"those with an `orderID` need one of\n" +
		"yours, and news, filings and posts need [a source](research.md). For programs, this page is\n" +
		"[openapi.json](../api/openapi.json). The result of `compute` also has [a member for each " +
		"output](compute.md#result).")
	all := catalog.All()
	slices.SortStableFunc(all, func(a, b *tools.Tool) int {
		return slices.Index(api.AllScopes, a.Scope) - slices.Index(api.AllScopes, b.Scope)
	})
	var index [][]string
	for _, tool := range all {
		scopes := cmp.Or(string(tool.Scope), "none")
		for _, further := range tool.FurtherScopes {
			scopes += "; " + string(further.Scope) + " " + prose(further.When)
		}
		index = append(index, []string{linkTo(tool.Name), prose(tool.Title), scopes})
	}
	p.table([]string{"Tool", "Does", "[Scope](security.md)"}, index)
	for _, tool := range all {
		p.tool(tool)
	}
	p.block("## Failures")
	p.block("Over REST a failure is a 4xx or 5xx status with this body.")
	p.fields("Member", jsonbind.OutputSchema[api.Error]())
	return p.String()
}

func (p *page) tool(tool *tools.Tool) {
	p.block("## " + tool.Name)
	p.block(prose(tool.Description))
	p.block(prose(tool.Access()))
	command := []string{"tickside call", tool.Name}
	if tool.Example != "" {
		command = append(command, openapi.ShellQuote(tool.Example))
	}
	if tool.NeedsEnableWrite() {
		command = append(command, "--enable-write")
	}
	if tool.ImageType != "" {
		command = append(command, "--out chart.png")
	}
	p.block("```sh\n" + strings.Join(command, " ") + "\n```")
	p.fields("Argument", tool.InputSchema())
	if tool.ImageType != "" {
		p.block("The result is an image, " + code(tool.ImageType) + ": see [Draw a chart](guides/analysis.md#draw-a-chart).")
		return
	}
	p.fields("Result", tool.OutputSchema())
}

func (p *page) fields(heading string, schema *jsonbind.Schema) {
	var rows [][]string
	for _, field := range openapi.Fields(schema) {
		name := code(field.Path)
		if !field.Required {
			name += "?"
		}
		rows = append(rows, []string{name, field.Type, prose(field.Notes)})
	}
	p.table([]string{heading, "Type", "Notes"}, rows)
}
