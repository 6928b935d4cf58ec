package terminal_test

import (
	"io"
	"strings"
	"testing"

	"github.com/tickside/tickside/internal/platform/terminal"
)

func TestUnsafeCharactersAreEscapedOrBlanked(t *testing.T) {
	for _, c := range []struct{ text, written, line string }{
		{"plain é שלום", "plain é שלום", "plain é שלום"},
		{"a\x1b[2Jb", `a\u001b[2Jb`, "a [2Jb"},
		{"a\u202eb\u2067c\u061c", `a\u202eb\u2067c\u061c`, "a b c "},
		{"a\r\n\tb\x7f\u009b", "a\\u000d\n\tb\\u007f\\u009b", "a   b  "},
		{"a\x9bb", "a\ufffdb", "a\ufffdb"},
	} {
		var out strings.Builder
		count, err := io.WriteString(terminal.Writer(&out), c.text)
		if err != nil || count != len(c.text) || out.String() != c.written {
			t.Errorf("%q was written as %q, with %d and %v", c.text, out.String(), count, err)
		}
		if got := terminal.Line(c.text); got != c.line {
			t.Errorf("the line of %q is %q", c.text, got)
		}
	}
}
