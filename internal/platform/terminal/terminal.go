// Package terminal keeps outside text from driving a terminal, or from reordering what it shows.
package terminal

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isUnsafe reports control characters, bidirectional controls, and the line and paragraph separators.
func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line makes text one harmless line, with a space for each unsafe character.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if isUnsafe(r) {
			return ' '
		}
		return r
	}, text)
}

// Writer passes text on with each unsafe character, other than a line feed or a tab, written as \u001b is.
// JSON therefore keeps its meaning. Each write must hold whole characters.
func Writer(to io.Writer) io.Writer { return escaper{to} }

type escaper struct{ to io.Writer }

func needsEscape(r rune) bool {
	return r != '\n' && r != '\t' && isUnsafe(r)
}

func (e escaper) Write(text []byte) (int, error) {
	if utf8.Valid(text) && !bytes.ContainsFunc(text, needsEscape) {
		return e.to.Write(text)
	}
	escaped := make([]byte, 0, len(text))
	for _, r := range string(text) { // a byte that is not UTF-8 becomes U+FFFD
		if needsEscape(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	if _, err := e.to.Write(escaped); err != nil {
		return 0, err
	}
	return len(text), nil
}
