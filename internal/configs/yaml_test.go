package configs_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/configs"
)

func parse(text string) (*configs.Document, error) {
	read, err := configs.ReadText("x.yaml", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return configs.Parse("x.yaml", read)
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
	for text, want := range map[string]string{
		"": "one YAML mapping", "- a": "one YAML mapping", "a: 1\n---\nb: 2": "one YAML mapping", "a: \xff": "not UTF-8",
		"a: 1\nb: [2\nc: 3": "x.yaml, line", "a: 1\na: 2": "line 2", "a: 1\nb: *c": "line 2", "a: 1\nb: !x y": "line 2", doubling: "one too many",
		"a:\n\tb: 1": "line 2: not valid YAML: the line is indented with a tab", "a:\u00a01\nb: 2": "line 1: not valid YAML: the line has a non-breaking space",
		"a: 1\nlong: {entry: crossover(a, b)}": "line 2: long is split at a comma", "stop: {percent: 2,5, trailing: true}": "stop is split at a comma",
		"long: {entry: close > close[1]}": "put each rule in quotes", "a: &a {b: 1}\nc:\n  <<: *a": "line 3: c.<< is a merge key",
	} {
		if _, err := parse(text); !api.HasCode(err, api.InvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestAnyTextGivesJSONOrAnError(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "b", ": ", ":", "\n", "  ", "- ", "? ", "{", "}", "[", "]", ",", "&a ", "*a", "|", ">", `"`, "'", "#", "1", "<<", "!", "---"})
	rapid.Check(t, func(t *rapid.T) {
		text := "a: " + strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "text"), "")
		document, err := parse(text)
		if err == nil && !json.Valid(document.JSON) || err != nil && !api.HasCode(err, api.InvalidArgument) {
			t.Fatalf("%q gave %v, %v", text, document, err)
		}
	})
}
