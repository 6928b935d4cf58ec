package render

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tickside/tickside/api"
)

// MaxMarkdownBytes is the largest result that Markdown lays out: far more than
// a model can read, while its tables take many times that in memory.
const MaxMarkdownBytes = 2 << 20

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "|", `\|`, "<", `\<`, "`", "\\`", "](", `]\(`, "*", `\*`)

// plain stops a value from breaking its row or driving a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Markdown lays a result out for a model, without padding.
func Markdown(result []byte) (string, error) {
	if len(result) > MaxMarkdownBytes {
		return "", api.Errorf(api.TooLarge, "the result is above the %d MiB limit for markdown; lower last or limit, or use format=json", MaxMarkdownBytes>>20)
	}
	return write(result, func(out *strings.Builder, t table) {
		if t.title != "" {
			out.WriteString("### " + markdownEscaper.Replace(plain(t.title)) + "\n")
		}
		for _, row := range slices.Concat([][]string{t.header, slices.Repeat([]string{"---"}, len(t.header))}, t.rows) {
			for _, text := range row {
				out.WriteString("| " + markdownEscaper.Replace(plain(text)) + " ")
			}
			out.WriteString("|\n")
		}
	})
}

// Text lays a result out for a terminal, in aligned columns.
func Text(result []byte) (string, error) {
	return write(result, func(out *strings.Builder, t table) {
		if t.title != "" {
			out.WriteString(plain(t.title) + ":\n")
		}
		rule := make([]string, len(t.header))
		rows := slices.Concat([][]string{t.header, rule}, t.rows)
		widths := make([]int, len(t.header))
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
				line.WriteString(plain(text) + strings.Repeat(" ", widths[i]-utf8.RuneCountInString(text)+2))
			}
			out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		}
	})
}

func write(result []byte, writeTable func(*strings.Builder, table)) (string, error) {
	all, err := tables(result)
	var out strings.Builder
	for i, t := range all {
		if i > 0 {
			out.WriteByte('\n')
		}
		writeTable(&out, t)
	}
	return out.String(), err
}
