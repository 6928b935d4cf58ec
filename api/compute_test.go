package api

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
	if whole := length == len(digits); whole != json.Valid([]byte(digits)) || whole && math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%s read as %v, using %d bytes; want %v", digits, got, length, want)
	}
}

func TestNumbersReadAsStrconvReadsThem(t *testing.T) {
	for _, digits := range strings.Fields(`0 -0 1.5 1e3 1E-3 1e999 12-3 1+1 01 1. .5 - 1.e1 1e 0.000000000000001
		200000000000000.00000 12345678901.123457 9007199254740993 999999999999999 18446744073709551617`) {
		checkNumber(t, digits)
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, digits := range rapid.SliceOfN(rapid.StringMatching(`-?[0-9]{1,18}(\.[0-9]{0,18})?([eE+-][+-]?[0-9]{0,2})?`), 20, 20).Draw(t, "numbers") {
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
		`"bars":[{"time":"7","open":"2","high":4,"low":1,"close":3,"v\u006flume":5,"note":{"open":9}}]`,
	} {
		request, err := DecodeCompute([]byte(`{`+members+`,"indicators":{"ad":true}}`), 10, indicators.Bars{})
		if err != nil {
			t.Errorf("%s: %v", members, err)
		} else if diff := cmp.Diff(want, request.Bars); diff != "" {
			t.Errorf("%s: %s", members, diff)
		}
	}
}
