package compute_test

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/compute"
	"github.com/tickside/tickside/internal/trading/backtest/backtesttest"
)

func newService() *compute.Service {
	fetch := func(_ context.Context, request *api.ClosedBarsRequest) (*api.ClosedBars, error) {
		return &api.ClosedBars{
			Symbol:  request.Symbol,
			Source:  "test",
			Columns: api.PackBars(backtesttest.Walk(1, min(request.Limit, 300))),
		}, nil
	}
	return &compute.Service{
		MaxBars:   200,
		MinBars:   1,
		Authorize: func(context.Context) error { return nil },
		Fetch:     fetch,
	}
}

func seedRequests() []string {
	const bars = `[{"time":1,"open":2,"high":4.5,"low":1,"close":3,"volume":5},{"time":86400,"open":3,"high":3.25,` +
		`"low":0,"close":0,"tickVolume":1}]`
	requests := []string{
		`{"symbol":"a\u00e9\ud800","bars":` + bars + `,"indicators":{"a_b":{"type":"vwap","anchor":"w",` +
			`"sessionOffset":"-1h30m"}},"last":1}`,
		`{"symbol":"DEMO-FX","timeframe":"1W","end":"2020-01-01","history":30,"indicators":{"rsi":true,` +
			`"orderBlocks":{},"fisher":{"signal":2}}}`,
		`{"bars":[{"date":"2024-01-02","open":"1","high":1e3,"low":-1,"close":1,"x":[null,{"y":false}]}],` +
			`"indicators":"{\"ad\":true}"}`,
		`{ "indicators": {"price": true, "sessions": {"session": "Custom", "startTime": "01:00", ` +
			`"endTime": "02:00"}}, "bars": ` + bars + ` }`,
	}
	for _, name := range indicators.Types() {
		definition, _ := indicators.Lookup(name)
		var windows []string
		for _, param := range definition.Params {
			if param.Kind == indicators.Window {
				windows = append(windows, `"`+param.Name+`":1`)
			}
		}
		requests = append(requests, `{"bars":`+bars+`,"indicators":{"`+name+`":{`+strings.Join(windows, ",")+`}}}`)
	}
	return requests
}

// checkRequest holds any body to this: valid JSON out or an error fit to show,
// and the same verdict as encoding/json's on whether the body is JSON.
func checkRequest(t *testing.T, service *compute.Service, body []byte) (succeeded bool) {
	t.Helper()
	text := strings.Trim(strings.TrimPrefix(string(body), "\ufeff"), " \t\r\n")
	isJSON := text == "" || utf8.ValidString(text) && json.Valid([]byte(text))
	reply, err := service.Run(t.Context(), body)
	if err == nil {
		defer reply.Release()
		if !isJSON || !json.Valid(reply.Bytes) || !utf8.Valid(reply.Bytes) {
			t.Fatalf("%q gave %q", body, reply.Bytes)
		}
		return true
	}
	if api.AsError(err).Code.Status() >= 500 {
		t.Fatalf("%q failed with %v", body, err)
	}
	// A limit has no fault, and may stop the reading before a later syntax error.
	if fault, ok := errors.AsType[*compute.Fault](err); ok {
		if refusedAsJSON := len(fault.Problems) > 0 &&
			fault.Problems[0].Type == "json_invalid"; refusedAsJSON == isJSON {
			t.Fatalf("%q (JSON: %t) failed with %v", body, isJSON, err)
		}
		if _, err := json.Marshal(fault.Problems); err != nil {
			t.Fatalf("the problems of %q cannot be sent: %v", body, err)
		}
	}
	return false
}

func FuzzRequest(f *testing.F) {
	for _, request := range seedRequests() {
		f.Add([]byte(request))
	}
	service := newService()
	f.Fuzz(func(t *testing.T, body []byte) { checkRequest(t, service, body) })
}

func TestMutatedRequests(t *testing.T) {
	pieces := append(
		strings.Fields(
			`{ } [ ] , : " \ - + . e 0 9 00 e308 e-320 e999 99999999999999 null true "bars" \u0000 \ud800 \" é`,
		),
		"",
		" ",
		"\n",
		"\f",
		"\x00",
		"\xff",
	)
	random, seeds, service := rand.New(rand.NewPCG(1, 2)), seedRequests(), newService()
	succeeded := 0
	for i := range 60_000 {
		body := []byte(seeds[random.IntN([]int{4, len(seeds)}[i%2])])
		for range 1 + random.IntN(2) {
			at := random.IntN(len(body))
			body = slices.Replace(body, at, at+random.IntN(2), []byte(pieces[random.IntN(len(pieces))])...)
		}
		if checkRequest(t, service, body) {
			succeeded++
		}
	}
	if succeeded < 1000 {
		t.Errorf("only %d requests got as far as a result", succeeded)
	}
}
