package render_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/render"
)

func TestTextAlignsSeriesBesideTheirTimes(t *testing.T) {
	got, err := render.Text([]byte(`{"symbol":"É","rsi":[null,51.2345678901234],"macd":{"hist":[-1,0.5]},
		"meta":{"time":[0,3600],"unsettled":[]},
		"fvg":[{"top":65949.703125,"confirmedAt":60},{"bottom":1,"confirmedAt":null}]}`))
	want := `field           value
--------------  ------
symbol          É
meta.unsettled  (none)

meta.time             rsi          macd.hist
--------------------  -----------  ---------
1970-01-01T00:00:00Z               -1
1970-01-01T01:00:00Z  51.23456789  0.5

fvg:
top           confirmedAt           bottom
------------  --------------------  ------
65949.703125  1970-01-01T00:01:00Z
                                    1
`
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestMarkdown(t *testing.T) {
	const fields = "| field | value |\n| --- | --- |\n"
	for result, want := range map[string]string{
		`{"cash":12345678901.12345678,"ok":true}`:  fields + "| cash | 12345678901.12345678 |\n| ok | true |\n",
		`{"symbols":["A","B"]}`:                    fields + "| symbols | A, B |\n",
		`{"a|b":"x|\n<b>[y](z)\u001b[2J"}`:         fields + `| a\|b | x\| \<b>[y]\(z) [2J |` + "\n",
		`{"a":[1,2],"b":[3]}`:                      "| a |\n| --- |\n| 1 |\n| 2 |\n\n| b |\n| --- |\n| 3 |\n",
		`{"orders":[{"legs":[{"n":1},{"n":2}]}]}`:  "### orders\n| legs |\n| --- |\n| {n: 1}, {n: 2} |\n",
		`{"position":{},"levels":{"sma200":null}}`: fields + "| position | (none) |\n| levels.sma200 |  |\n",
	} {
		if got, err := render.Markdown([]byte(result)); err != nil || got != want {
			t.Errorf("%s: %v\n%s\nwant\n%s", result, err, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	if _, err := render.Markdown([]byte(`{"a":"` + strings.Repeat("x", render.MaxMarkdownBytes) +
		`"}`)); !api.HasCode(err, api.TooLarge) {
		t.Errorf("an oversized result gave %v", err)
	}
	if _, err := render.Text([]byte(`{"a":[1,`)); err == nil {
		t.Error("broken JSON was rendered")
	}
}
