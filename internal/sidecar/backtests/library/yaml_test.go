package library_test

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/backtests/library"
)

func parse(text string) (*library.Document, error) {
	read, err := library.ReadText("x.yaml", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return library.Parse("x.yaml", read)
}

func TestValuesKeepTheirSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"a: [.5, -.25, 100_000, '.5', 1_0, .HSI]":     `{"a":[0.5,-0.25,100000,".5","1_0",".HSI"]}`,
		"a:\n\t\n \t# note\n  b:\t1\t# note\n\t":      `{"a":{"b":1}}`,
		"a: {b: 1, c: , d: null,}":                    `{"a":{"b":1,"c":null,"d":null}}`,
		"\xff\xfea\x00:\x00 \x00\xe9\x00\r\x00\n\x00": `{"a":"é"}`,
		"\xfe\xff\x00a\x00:\x00 \x00\xe9":             `{"a":"é"}`,
		"a: 0700":                                     `{"a":"0700"}`,
		"a: [1e5, -0.10, '5', 2020-01-02]":            `{"a":[1e5,-0.10,"5","2020-01-02"]}`,
		"a: NO\nb: true\nc:\nd: .inf":                 `{"a":"NO","b":true,"c":null,"d":".inf"}`,
		"\ufeff---\r\n# note\r\na: x > 1\r\n":         `{"a":"x > 1"}`,
		"a: >-\n  x > 1\n  and y[1] < 2\n":            `{"a":"x > 1 and y[1] < 2"}`,
		"a: &same {n: 1}\n'b.c': *same":               `{"a":{"n":1},"b.c":{"n":1}}`,
		`{"a": {"b": [1, "x"]}}`:                      `{"a":{"b":[1,"x"]}}`,
	} {
		if document, err := parse(text); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if string(document.JSON) != want {
			t.Errorf("%q gave %s, want %s", text, document.JSON, want)
		}
	}
}

func TestWhatIsNotOneMappingIsRefused(t *testing.T) {
	doubling := "a: &a [1, 1]\n"
	for name := 'b'; name <= 'z'; name++ {
		doubling += strings.NewReplacer("N", string(name), "P", string(name-1)).Replace("N: &N [*P, *P]\n")
	}
	deep := "a: &a " + strings.Repeat("[", 15) + "1" + strings.Repeat("]", 15) + "\nb: [[[[[[*a]]]]]]"
	for text, want := range map[string]string{
		deep: "line 2: the file expands to too much data", "a: &a [*a]": "no anchor above it",
		"": "one YAML mapping", "- a": "one YAML mapping",
		"a: 1\n---\nb: 2": "line 3: the file must be one YAML document", "a: \xff": "not UTF-8",
		"a: 1\nb: [2\nc: 3": "x.yaml, line", "a: 1\na: 2": "line 2", "a: 1\nb: *c": "line 2", "a: 1\nb: !x y": "line 2",
		doubling:                               "use fewer aliases",
		"a:\n\tb: 1":                           "line 2: the file is not valid YAML; the line is indented with a tab",
		"a:\u00a01\nb: 2":                      "line 1: the file is not valid YAML; the line has a non-breaking space",
		"a: 1\nlong: {entry: crossover(a, b)}": "line 2: long is split at a comma",
		"stop: {percent: 2,5, trailing: true}": "stop is split at a comma",
		"long: {entry: close > close[1]}":      "put each rule in quotes",
		"a: &a {b: 1}\nc:\n  <<: *a":           "line 3: c.<< is a merge key",
	} {
		if _, err := parse(text); !api.HasCode(err, api.InvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestAnyTextGivesJSONOrAnError(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"a", "b", ": ", ":", "\n", "  ", "- ", "? ", "{", "}", "[", "]", ",", "&a ", "*a", "|", ">", `"`, "'", "#", "1",
		"<<", "!", "---",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := "a: " + strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "text"), "")
		document, err := parse(text)
		if err == nil && !json.Valid(document.JSON) || err != nil && !api.HasCode(err, api.InvalidArgument) {
			t.Fatalf("%q gave %v, %v", text, document, err)
		}
	})
}

// The parser's memory grows with the square of such a file's length: by gigabytes for these.
func TestDeepNestingIsRefusedInLittleMemory(t *testing.T) {
	const size = 60_000
	repeat := func(piece string) string { return strings.Repeat(piece, size/len(piece)) }
	var stairs string
	for depth := range 300 {
		stairs += strings.Repeat(" ", depth) + "a:\n"
	}
	longKey, manyValues := strings.Repeat("k", size/2), " ["+strings.Repeat("1,", size/4)+"]"
	for text, want := range map[string]string{
		"a: " + repeat("["): "nested", "a: " + repeat("{a: "): "nested", "a: " + repeat("[\n"): "nested",
		"a:\n" + repeat("- "): "nested", repeat("? "): "nested", "a: [" + repeat("a: "): "nested",
		"a: [" + repeat("- "): "nested", "a: " + repeat("[1,"): "nested", "a: " + repeat("&x ["): "nested",
		"a:\n" + repeat("- ? "): "nested", stairs: "line 21: the file is nested",
		longKey + ":" + manyValues: "longer than", "? " + longKey + "\n:" + manyValues: "longer than",
		"'" + longKey + "':" + manyValues: "longer than", "&x " + longKey + ":" + manyValues: "longer than",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := parse(text)
		runtime.ReadMemStats(&after)
		if !api.HasCode(err, api.InvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %.200v, want %q", text, err, want)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 50<<20 {
			t.Errorf("%.20q took %d MiB", text, used>>20)
		}
	}
}

func TestLongShallowFilesAreNotTakenForDeepOnes(t *testing.T) {
	brackets := strings.Repeat("[", 200)
	for _, text := range []string{
		"a:\n" + strings.Repeat("- b: {c: [1, {d: 2}]}\n  e:\n    - 1\n", 100),
		"a: [" + strings.Repeat("{b: {c: 1}},\n ", 100) + "]",
		"a: '" + brackets + "' # " + brackets + "\nb: |\n  " + brackets + "\nc: x" + brackets + "\nd: 1",
	} {
		if _, err := parse(text); err != nil {
			t.Errorf("%.40q: %v", text, err)
		}
	}
}
