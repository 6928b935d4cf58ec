// Package spreadsheet keeps outside text from running as a formula when a CSV file is opened.
package spreadsheet

import (
	"regexp"
	"strings"

	"github.com/tickside/tickside/internal/platform/terminal"
)

var (
	// A formula starts a cell or, where the locale separates cells with semicolons, follows one.
	formula = regexp.MustCompile(`(^|;)([\s\p{Z}"]*[=@＝＠＋－]|"*[+-])|^([\s\p{Z}]+[+-]|\t)`)
	number  = regexp.MustCompile(`^-\d+(\.\d+)?$`)
)

// Text puts an apostrophe before anything that could be a formula, and escapes control characters other
// than line feeds and tabs. A negative number stays as it is.
func Text(text string) string {
	var escaped strings.Builder
	_, _ = terminal.Writer(&escaped).Write([]byte(text)) // a Builder does not fail
	if number.MatchString(text) {
		return text
	}
	return formula.ReplaceAllString(escaped.String(), "$1'$2$3")
}
