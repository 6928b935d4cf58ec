package compute

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tickside/tickside/indicators"
)

func checkNumber(t rapid.TB, digits string) {
	t.Helper()
	want, _ := strconv.ParseFloat(digits, 64)
	got, length := scanNumber([]byte(digits + ","))
	if whole := length == len(
		digits,
	); whole != json.Valid([]byte(digits)) ||
		whole && math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%s read as %v, using %d bytes; want %v", digits, got, length, want)
	}
}

func TestNumbersReadAsStrconvReadsThem(t *testing.T) {
	for _, digits := range strings.Fields(`0 -0 1.5 1e3 1E-3 1e999 12-3 1+1 01 1. .5 - 1.e1 1e 0.000000000000001
		200000000000000.00000 12345678901.123457 9007199254740993 999999999999999 18446744073709551617`) {
		checkNumber(t, digits)
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, digits := range rapid.SliceOfN(rapid.StringMatching(`-?[0-9]{1,18}(\.[0-9]{0,`+
			`18})?([eE+-][+-]?[0-9]{0,2})?`), 20, 20).Draw(t, "numbers") {
			checkNumber(t, digits)
		}
	})
}

// Whichever reader takes a request, its own bars must be the ones read.
func TestOnlyTheRequestsOwnBarsAreRead(t *testing.T) {
	const (
		own   = `[{"time":7,"open":2,"high":4,"low":1,"close":3,"volume":5}]`
		other = `[{"time":1,"open":9,"high":9,"low":9,"close":9}]`
	)
	want := indicators.Bars{}
	want.Append(indicators.Bar{Time: 7, Open: 2, High: 4, Low: 1, Close: 3, Volume: 5})
	for _, members := range []string{
		`"bars":` + own,
		"\"bars\" :\r\n" + strings.NewReplacer(",", " ,\t", ":", " : ", "{", "{ ", "}", " } ").Replace(own),
		`"nested":{"bars":` + other + `},"bars":` + own,
		`"x\"bars":` + other + `,"b\u0061rs":` + own,
		`"symbol":"bars","bars":` + own,
		`"bars":` + other + `,"bars":` + own,
		`"bars":` + strconv.Quote(own),
		`"bars":[{"volume":5,"spread":-1e2,"close":3.0,"low":1,"high":0.4e1,"open":9,"open":2,"time":7.0}]`,
		`"bars":[{"timestamp":"1970-01-01T02:00:07+02:00","open":2,"high":4,"low":1,"close":3,"volume":5,` +
			`"forming":true,"name":"a]},b","x":null}]`,
		`"bars":[{"timestamp":"1970-01-01T00:00:07\u005a","open":2.00000000000000000001,"high":4,"low":1,"close":3,` +
			`"volume":5,"name":"é\""}]`,
		`"bars":[{"time":"7","open":"2","high":4,"low":1,"close":3,"v\u006flume":5,"note":{"open":9}}]`,
	} {
		request, err := decodeRequest([]byte(`{`+members+`,"indicators":{"ad":true}}`), 10, indicators.Bars{}, true)
		if err != nil {
			t.Errorf("%s: %v", members, err)
		} else if diff := cmp.Diff(want, request.Bars); diff != "" {
			t.Errorf("%s: %s", members, diff)
		}
	}
}

// The scanner must accept nothing that is not JSON, and read what it accepts as the general reader does.
func TestBothReadersAgreeOnDamagedBars(t *testing.T) {
	const sound = `{"bars":[{"timestamp":"2024-01-02T03:04:05Z","open":2,"high":4.5,"low":1,"close":3,` +
		`"forming":false,"name":"x"},` +
		`{"timestamp":"2024-01-02T04:04:05Z","open":2,"high":4.5,"low":1,"close":3,"forming":false,"name":"x"},` +
		`{"date":"2024-01-03","open":2,"high":4,"low":1.0000000000000002,"close":3,"volume":5}],` +
		`"indicators":{"ad":true}}`
	rapid.Check(t, func(t *rapid.T) {
		for range 50 {
			at := rapid.IntRange(len(`{"bars":`), len(sound)-1).Draw(t, "at")
			body := sound[:at] + rapid.StringMatching(`[",:{}\[\]\\.e0 \n\x00t-]?`).
				Draw(t, "put") +
				sound[at+rapid.IntRange(0, 1).Draw(t, "cut"):]
			got, err := decodeRequest([]byte(body), 10, indicators.Bars{}, true)
			// The scanner gives up at a name with an escape, and leaves the array to the general reader.
			escaped := strings.Replace(body, `"open"`, `"\u006fpen"`, 1)
			want, wantErr := decodeRequest([]byte(escaped), 10, indicators.Bars{}, true)
			if (err == nil) != (wantErr == nil) ||
				err == nil && (!json.Valid([]byte(body)) || !cmp.Equal(got.Bars, want.Bars)) {
				t.Fatalf("%s: %v, but the general reader says %v", body, err, wantErr)
			}
		}
	})
}
