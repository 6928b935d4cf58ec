package e2e

import (
	wire "encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
)

// ownEngine is a gateway written from api/gateway-openapi.json, with none of our code.
// It has one symbol, ACME, whose 100 daily bars are flat at 1, 2, … 100.
func ownEngine(w http.ResponseWriter, r *http.Request) {
	answer := func(status int, body object) {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "    ")
		_ = encoder.Encode(body) // the sidecar reports a cut reply
	}
	refuse := func(status int, code, message string) {
		answer(status, object{"success": false, "code": code, "error": message})
	}
	var asked struct {
		Symbols []string
		Limit   int
	}
	switch err := json.NewDecoder(r.Body).Decode(&asked); {
	case r.Header.Get("Authorization") != "Bearer "+contractToken:
		refuse(401, "unauthorized", "wrong token")
	case err != nil:
		refuse(400, "invalid_argument", err.Error())
	case r.URL.Path == "/v1/get_status":
		answer(200, object{"version": "7", "brokers": "degraded"})
	case r.URL.Path == "/v1/get_quote" && asked.Symbols[0] == "ACME":
		answer(200, object{"missing": []string{}, "quotes": []object{{
			"symbol": "ACME", "timestamp": "2024-04-09T00:00:00Z", "last": 100, "bid": 99.5, "ask": 100.5,
			"source": "own", "ageSeconds": 3, "venue": "XNYS",
		}}})
	case r.URL.Path == "/v1/get_quote":
		refuse(409, "market_closed", "that market opens on Monday")
	case r.URL.Path == "/v1/get_closed_bars":
		first := max(1, 101-asked.Limit)
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprintf(w, "{\"symbol\": \"ACME\", \"source\": \"own\", \"more\": %t, \"count\": %d}\n%s",
			first > 1, 101-first, packedDays(first, 100))
	default:
		refuse(422, "unsupported", "this engine does not do that")
	}
}

// packedDays gives day n of 2024 the value n in every column but the time.
func packedDays(first, last int) (packed []byte) {
	for column := range 6 {
		for day := first; day <= last; day++ {
			value := float64(day)
			if column == 0 {
				value = 1704067200 + 86400*(value-1)
			}
			packed = wire.LittleEndian.AppendUint64(packed, math.Float64bits(value))
		}
	}
	return packed
}

func TestAnotherEngineWorksBehindTheSidecar(t *testing.T) {
	t.Parallel()
	judge := newReferee(t, http.HandlerFunc(ownEngine))
	s := start(t, judge.through("serve")...)
	eventually(t, "health has the engine's state", func() bool {
		health := s.get(t, "/health")
		return health.at("gateway") == "up" && health.at("brokers") == "degraded"
	})

	if quote := s.tool(t, "get_quote", `{"symbols":"ACME"}`).ok(); quote.at("quotes.0.bid") != 99.5 ||
		quote.at("quotes.0.venue") != "XNYS" {
		t.Errorf("the quote is %s", quote.body)
	}
	average := s.tool(t, "compute",
		`{"symbol":"ACME","timeframe":"D1","indicators":{"sma":{"length":3}},"last":1}`).ok()
	if average.at("sma.0") != 99.0 || average.at("meta.source") != "own" || average.at("meta.time.0") != 1712620800.0 {
		t.Errorf("want the mean of 98, 99 and 100 on 2024-04-09, got %s", average.body)
	}

	s.tool(t, "get_instrument", `{"symbol":"ACME"}`).fails(422, "unsupported", "this engine")
	for range 5 { // more than would open the breaker, if a refusal counted as an outage
		s.tool(t, "get_quote", `{"symbols":"OTHER"}`).fails(409, "market_closed", "that market opens on Monday")
	}

	piped := run(t, toolCall(t, "get_quote", `{"symbols":"ACME"}`)+"\n", judge.through("mcp")...).stdout
	if strings.Count(piped, "\n") != 1 || dig(decode(t, piped), "result.structuredContent.quotes.0.ask") != 100.5 {
		t.Errorf("want the quote on one line, got %s", piped)
	}
}
