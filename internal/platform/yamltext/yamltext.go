// Package yamltext holds what every reader of a YAML file needs before and after the parser.
package yamltext

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The parser takes a tab on a blank or comment line for indentation, which in YAML it is not.
var idleTabs = regexp.MustCompile(`(?m)^ *\t[ \t]*(#|$)`)

// Decode returns a file's text as the parser takes it, with every line at its own number.
func Decode(contents string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), contents)
	return idleTabs.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "$1"), err
}

// Invisible names a mistake that an editor does not show, on a line counted from 1.
// It is empty if there is none, and never quotes the text.
func Invisible(text string, line int) string {
	lines := strings.Split(text, "\n")
	switch {
	case line < 1 || line > len(lines):
	case strings.HasPrefix(strings.TrimLeft(lines[line-1], " "), "\t"):
		return "the line is indented with a tab; use spaces"
	case strings.Contains(lines[line-1], "\u00a0"):
		return "the line has a non-breaking space, as text copied from a web page may; use plain spaces"
	}
	return ""
}
