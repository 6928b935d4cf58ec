package api

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMergeWarningsDropsRepeatsAndIsBounded(t *testing.T) {
	if got := MergeWarnings([]string{"a", "b"}, nil, []string{"b", "c"}); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("merged: %q", got)
	}
	many := MergeWarnings([]string{strings.Repeat("é", 900)}, strings.Fields("a b c d e f g h"))
	if len(many) != MaxWarnings+1 || many[MaxWarnings] != warningsLeftOut {
		t.Errorf("bounded: %q", many)
	}
	if len(many[0]) > maxWarningBytes || !utf8.ValidString(many[0]) {
		t.Errorf("clipped: %q", many[0])
	}
	if again := MergeWarnings(many); !slices.Equal(again, many) {
		t.Errorf("merging twice changed it: %q", again)
	}
}
