package render

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/terminal"
)

// MaxMarkdownBytes is the largest result that Markdown lays out: far more than
// a model can read, while its tables take many times that in memory.
const MaxMarkdownBytes = 2 << 20

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "`", "\\`", "](", `]\(`, "*", `\*`)

// Markdown lays a result out for a model, without padding.
func Markdown(result []byte) (string, error) {
	if len(result) > MaxMarkdownBytes {
		return "", api.Errorf(api.TooLarge,
			"the result is above the %d MiB limit for markdown; lower last or limit, or use format=json",
			MaxMarkdownBytes>>20)
	}
	all, err := tables(result)
	return write(all, func(out *strings.Builder, t Table) {
		if t.Title != "" {
			out.WriteString("### " + markdownEscaper.Replace(terminal.Line(t.Title)) + "\n")
		}
		for _, row := range slices.Concat([][]string{t.Header, slices.Repeat([]string{"---"}, len(t.Header))}, t.Rows) {
			for _, text := range row {
				out.WriteString("| " + markdownEscaper.Replace(terminal.Line(text)) + " ")
			}
			out.WriteString("|\n")
		}
	}), err
}

// Text lays a result out for a terminal.
func Text(result []byte) (string, error) {
	all, err := tables(result)
	return Aligned(all...), err
}

// Aligned writes tables for a terminal, in aligned columns.
func Aligned(all ...Table) string {
	return write(all, func(out *strings.Builder, t Table) {
		if t.Title != "" {
			out.WriteString(terminal.Line(t.Title) + ":\n")
		}
		rule := make([]string, len(t.Header))
		rows := slices.Concat([][]string{t.Header, rule}, t.Rows)
		widths := make([]int, len(t.Header))
		for _, row := range rows {
			for i, text := range row {
				widths[i] = max(widths[i], utf8.RuneCountInString(text))
			}
		}
		for i, width := range widths {
			const longestRule = 60
			rule[i] = strings.Repeat("-", min(width, longestRule))
		}
		for _, row := range rows {
			var line strings.Builder
			for i, text := range row {
				line.WriteString(terminal.Line(text) + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text)+2))
			}
			out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		}
	})
}

// write leaves out tables that have no rows.
func write(all []Table, writeTable func(*strings.Builder, Table)) string {
	var out strings.Builder
	for _, t := range all {
		if len(t.Rows) == 0 {
			continue
		}
		if out.Len() > 0 {
			out.WriteByte('\n')
		}
		writeTable(&out, t)
	}
	return out.String()
}
