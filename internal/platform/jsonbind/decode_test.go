package jsonbind_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

type leg struct {
	Side string `json:"side" validate:"required,oneof=buy sellShort"`
}

type ticket struct {
	Symbol   string       `json:"symbol" validate:"required,max=5"`
	Count    int          `json:"count,omitempty" default:"3" validate:"min=1"`
	Urgent   bool         `json:"urgent,omitempty"`
	Quantity *api.Decimal `json:"quantity,omitempty"`
	Tags     api.List     `json:"tags,omitempty"`
	Legs     []leg        `json:"legs,omitempty" validate:"dive"`
}

var ticketAliases = jsonbind.Aliases{"ticker": "symbol"}

func TestDecodeTakesWhatModelsSend(t *testing.T) {
	want := &ticket{Symbol: "700", Count: 20, Urgent: true, Tags: api.List{"a", "b"}, Legs: []leg{{"sellShort"}}}
	for _, body := range []string{
		`{"symbol":"700","count":20,"urgent":true,"tags":["a","b"],"legs":[{"side":"sellShort"}]}`,
		"\ufeff { \"ticker\" : 700 , \"count\" : 2e1 , \"urgent\" : true, \"quantity\": null, \"tags\": " +
			"\" a, b,\", \"legs\": [ {\"side\": \"SELLSHORT\"} ] }\n",
		`{"symbol":"700","count":"20.0","urgent":"true","tags":"[\"a\",\"b\"]",` +
			`"legs":"[\"{\\\"side\\\":\\\"sellshort\\\"}\"]"}`,
	} {
		got, err := jsonbind.Decode[ticket]([]byte(body), ticketAliases)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v %s", body, err, diff)
		}
	}
}

func TestDecodeFillsDefaultsAndKeepsDecimalsExact(t *testing.T) {
	const digits = "12345678901234567.000000001"
	for _, quantity := range []string{digits, `"` + digits + `"`} {
		got, err := jsonbind.Decode[ticket]([]byte(`{"symbol":"A","count":null,"quantity":`+quantity+`}`), nil)
		if err != nil || got.Count != 3 || got.Quantity.String() != digits {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestDecodeNamesTheFault(t *testing.T) {
	with := func(members string) string { return `{"symbol":"A",` + members + `}` }
	for _, c := range []struct{ body, field, words string }{
		{``, "symbol", "symbol is required"},
		{`null`, "symbol", "symbol is required"},
		{`[]`, "", "the arguments must be a JSON object"},
		{`{"symbol":"A"} x`, "", "not valid JSON"},
		{"{\"symbol\":\"A\"}\f", "", "not valid JSON"},
		{"{\"symbol\":\"\xff\"}", "", "UTF-8"},
		{`{"symbol":"ABCDEF"}`, "symbol", "at most 5 characters"},
		{`{"symbol":true}`, "symbol", "must be a string"},
		{with(`"Count":1`), "Count", "the arguments are symbol, count"},
		{with(`"ticker":"B"`), "ticker", "symbol is given twice"},
		{with(`"count":0`), "count", "at least 1"},
		{with(`"count":1.5`), "count", "whole number"},
		{with(`"count":"1 lot"`), "count", "whole number"},
		{with(`"count":1e19`), "count", "whole number"},
		{with(`"urgent":1`), "urgent", "true or false"},
		{with(`"quantity":1e999999999`), "quantity", "at most 40 digits"},
		{with(`"quantity":"NaN"`), "quantity", "must be a number"},
		{with(`"legs":{}`), "legs", "must be an array"},
		{with(`"legs":[{"side":"buy"},{"side":"hold"}]`), "legs[1].side", "one of: buy, sellShort"},
		{with(`"legs":[{"size":1}]`), "legs[0].size", "unknown argument"},
		{with(`"tags":"` + strings.Repeat("a,", api.MaxListLength) + `a"`), "tags", "too many entries"},
		{with(`"tags":[` + strings.Repeat(`"a",`, api.MaxListLength) + `"a"]`), "tags", "too many entries"},
		{with(`"tags":` + strings.Repeat("[", api.MaxJSONDepth) + strings.Repeat("]", api.MaxJSONDepth)), "",
			"nested too deeply"},
	} {
		_, err := jsonbind.Decode[ticket]([]byte(c.body), ticketAliases)
		if got := api.AsError(
			err,
		); got.Code != api.InvalidArgument || got.Field != c.field ||
			!strings.Contains(got.Message, c.words) {
			t.Errorf("%.80s: got %+v, want %q at %q", c.body, got, c.words, c.field)
		}
	}
}
