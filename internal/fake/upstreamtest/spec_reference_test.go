//go:build reference

package upstreamtest_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func TestSpecsTellGoodExchangesFromBad(t *testing.T) {
	const data = "../../../../shared/reference/brokers/data/"
	spec := upstreamtest.LoadSpec(t, data+"oanda/v20.json", data+"alpaca/trading-api.json",
		data+"alpaca/market-data-api.json")
	const order = `{"symbol":"AAPL","qty":"1","side":"buy","type":"market","time_in_force":"day"}`
	for _, c := range []struct {
		method, target, body string
		status               int
		reply, problem       string
	}{
		{"GET", "/v3/accounts/1-2/summary", "", 200, `{"account":{"balance":"1.5"},"lastTransactionID":"7"}`, ""},
		{"GET", "/v3/accounts/1-2/summary", "", 200, `{"account":{"balance":1.5}}`, "balance"},
		{"GET", "/v3/accounts/1-2/summary?depth=1", "", 200, `{}`, "depth"},
		{"GET", "/v3/accounts/1-2/pricing?instruments=EUR_USD,USD_JPY", "", 200, `{"prices":[]}`, ""},
		{"GET", "/v3/instruments/EUR_USD/candles?count=many", "", 200, `{}`, "count"},
		{"POST", "/v3/accounts/1-2/orders", `{"order":{"type":"MARKET"}}`, 201, `{"lastTransactionID":"7"}`, ""},
		{"GET", "/v3/nothing", "", 200, `{}`, "no such route"},
		{"POST", "/v2/orders", order, 403, `{}`, ""},
		{"POST", "/v2/orders", strings.Replace(order, "day", "week", 1), 403, `{}`, "time_in_force"},
		{"GET", "/v2/stocks/bars?symbols=AAPL&timeframe=1Day", "", 200, `{"bars":{},"next_page_token":null}`, ""},
		{"GET", "/v2/stocks/bars?symbols=AAPL", "", 200, `{"bars":{},"next_page_token":null}`, "timeframe"},
	} {
		request, reply := httptest.NewRequest(c.method, c.target, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer token")
		request.Header.Set("Content-Type", "application/json")
		reply.Header().Set("Content-Type", "application/json")
		reply.WriteHeader(c.status)
		reply.Body.WriteString(c.reply)
		err := spec.Check(request, []byte(c.body), reply)
		if (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s %s: got %v, want a problem with %q", c.method, c.target, err, c.problem)
		}
	}
}
