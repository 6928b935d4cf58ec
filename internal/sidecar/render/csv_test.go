package render_test

import (
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/sidecar/render"
)

type holding struct {
	Symbol string      `json:"symbol"`
	Gain   api.Decimal `json:"gain"`
	Stop   *struct {
		Price api.Decimal `json:"price"`
	} `json:"stop,omitempty"`
	Tags []string `json:"tags,omitempty"`
}

type holdings struct {
	Problems []api.SymbolProblem `json:"problems,omitempty"`
	Holdings []holding           `json:"holdings"`
}

func TestCSV(t *testing.T) {
	const header = "symbol,gain,stop.price,tags\n"
	list, computed := jsonbind.OutputSchema[holdings](), jsonbind.OutputSchema[api.ComputeResult]()
	for _, test := range []struct {
		name                   string
		schema                 *jsonbind.Schema
		result, want, warnings string
	}{
		{"no rows", list, `{"holdings":[]}`, header, ""},
		{
			"nested, exact and unknown fields", list,
			`{"problems":[{"symbol":"X"}],"warnings":["Late."],"holdings":[
				{"symbol":"A,B","gain":-0.123456789012345678,"stop":{"price":1.50},"tags":["a"]},
				{"symbol":"C","gain":2,"stop":null,"extra":{"on":true}}]}`,
			"symbol,gain,stop.price,tags,extra.on\n" + `"A,B",-0.123456789012345678,1.50,"[""a""]",` + "\nC,2,,,true\n",
			`Late.|problems: [{"symbol":"X"}]`,
		},
		{
			"formulas", list,
			`{"holdings":[{"symbol":"=1+1","gain":"-2.5","tags":"-2+3"},{"symbol":" @A1","gain":"a;=b","tags":"\r+1"},
				{"symbol":"EURUSD=X","gain":"+1","=x":"\u001b[2J"}]}`,
			"symbol,gain,stop.price,tags,'=x\n'=1+1,-2.5,,'-2+3,\n' @A1,a;'=b,,\\u000d+1,\nEURUSD=X,'+1,,,\\u001b[2J\n",
			"",
		},
		{"no list", jsonbind.OutputSchema[holding](), `{"symbol":"A","gain":1}`, header + "A,1,,\n", ""},
		{
			"series", computed,
			`{"candles":9,"rsi":[null,2],"macd":{"hist":[-1,3]},"wave":[{"idx":8,"time":60,"top":7}],"zones":[],
				"meta":{"time":[0,60],"unsettled":["rsi"]}}`,
			"time,rsi,macd.hist,wave.top\n0,,-1,\n60,2,3,7\n",
			`unsettled: ["rsi"]|zones does not fit this table and is left out; ask for it alone, or for JSON.`,
		},
		{"a list alone", computed, `{"candles":9,"zones":[{"top":2}],"meta":{"time":[0]}}`, "top\n2\n", ""},
		{"a snapshot alone", computed, `{"candles":9,"range":{"top":2}}`, "range.top\n2\n", ""},
	} {
		table, err := render.NewCSV([]byte(test.result), test.schema)
		if err != nil {
			t.Fatal(test.name, err)
		}
		var got strings.Builder
		err = table.Write(&got)
		if err != nil || got.String() != test.want || strings.Join(table.Warnings, "|") != test.warnings {
			t.Errorf("%s: got\n%s%q, %v", test.name, &got, table.Warnings, err)
		}
	}
}
