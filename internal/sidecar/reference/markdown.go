// Package reference writes the pages of the manual that derive from the code.
package reference

import (
	"fmt"
	"strings"
)

// Refresh is the command that rewrites every generated file.
const Refresh = "go test ./gateway/config ./test/e2e -run Generated -update"

// page is Markdown under construction. Its methods take Markdown; prose and code make it from plain text.
type page struct{ strings.Builder }

func newPage(title string) *page {
	p := &page{}
	fmt.Fprintf(p, "<!-- Generated; do not edit. To refresh: %s -->\n", Refresh)
	p.block("# " + title)
	return p
}

func (p *page) block(markdown string) { p.WriteString("\n" + markdown + "\n") }

// table writes nothing if there are no rows.
func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	lines := []string{tableRow(header), strings.Repeat("|---", len(header)) + "|"}
	for _, row := range rows {
		lines = append(lines, tableRow(row))
	}
	p.block(strings.Join(lines, "\n"))
}

func tableRow(cells []string) string {
	row := "|"
	for _, cell := range cells {
		row += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return row
}

var prose = strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "`", "\\`", "](", `]\(`, "\n", " ").Replace

func code(text string) string { return "`" + text + "`" }

// linkTo links to the heading of that name on the same page.
func linkTo(name string) string { return "[" + code(name) + "](#" + strings.ToLower(name) + ")" }
