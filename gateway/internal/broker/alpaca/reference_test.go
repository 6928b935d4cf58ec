//go:build reference

package alpaca_test

import (
	"encoding/json"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

var (
	loadSpec sync.Once
	spec     *upstreamtest.Spec
)

// publishedSpec holds every request and reply of this package's tests to Alpaca's OpenAPI files.
func publishedSpec(t testing.TB) *upstreamtest.Spec {
	loadSpec.Do(func() {
		const data = "../../../../../shared/reference/brokers/data/alpaca/"
		spec = upstreamtest.LoadSpec(t, data+"trading-api.json", data+"market-data-api.json")
		// Any activity fits both of its kinds, as neither requires a field, so none could fit exactly one.
		activity := replyOf(0, "/v2/account/activities/{activity_type}").Schema.Value.Items.Value
		activity.OneOf = activity.OneOf[:1]
		// An asset's exchanges leave out crypto's, which a position's have.
		exchange := spec.Documents[0].Components.Schemas["Exchange"].Value
		exchange.Enum = append(exchange.Enum, "CRYPTO")
	})
	if spec == nil {
		t.Fatal("the spec could not be loaded")
	}
	return spec
}

func replyOf(document int, path string) *openapi3.MediaType {
	return spec.Documents[document].Paths.Value(path).Get.Responses.Status(200).Value.Content.Get("application/json")
}

func (w *fixture) answer(pattern string, body any) {
	w.Once(pattern, upstreamtest.Answer(200, string(brokertest.Must(json.Marshal(body))(w))))
}

func exampleOf(schema, name string) any {
	return spec.Documents[0].Components.Schemas[schema].Value.Extensions["x-examples"].(map[string]any)[name]
}

func TestPublishedOrders(t *testing.T) {
	w := inParallel(t)
	for name, want := range map[string]string{
		"EquityOrderResponse":          "AAPL buy limit 2 150 gtc accepted 0 <nil>",
		"CryptoOrderResponse":          "ETH/USD buy limit 0.02 2100 gtc accepted 0 <nil>",
		"OptionOrderResponse":          "AAPL250620C00100000 buy limit 200 10 day accepted 0 <nil>",
		"IPOOrderResponse":             "FI111225 buy market 0 <nil> gtc accepted 0 <nil>",
		"MultilegOptionsOrderResponse": "AAPL241213C00250000+AAPL241213C00260000 buy limit 100 10 day filled 100 1.28",
	} {
		w.answer("/v2/orders", spec.Documents[0].Components.Examples[name].Value.Value)
		o := brokertest.Must(w.driver.Order(t.Context(), broker.Ref{ID: "any"}))(w)
		w.Is(want, o.Symbol, o.Side, o.Type, o.Quantity, o.LimitPrice, o.TIF, o.Status, o.FilledQuantity,
			o.AveragePrice)
	}
}

func TestPublishedAccount(t *testing.T) {
	w := inParallel(t)
	for name, want := range map[string]string{
		"example-1": "long 5 100 120 100 600", "example-2": "long 2 174.78 174.29 -0.98 348.58",
	} {
		w.answer("/v2/account", exampleOf("Account", "example-1"))
		w.answer("/v2/positions", []any{exampleOf("Position", name)})
		account := brokertest.Must(w.driver.Account(t.Context()))(w)
		w.Is("live USD -23140.2 103820.56 262113.632", w.driver.Mode(), account.Currency, account.Cash, account.Equity,
			account.Available)
		p := account.Positions[0]
		w.Is(want, p.Side, p.Quantity, p.AveragePrice, p.CurrentPrice, p.UnrealizedPnl, p.Margin)
	}
	w.Advance(time.Date(2022, 2, 3, 0, 0, 0, 0, time.UTC).Sub(wednesday))
	w.answer("FILL", []any{exampleOf("TradingActivities", "example-1")})
	fills, _, err := w.driver.Fills(t.Context(), "")
	fill := brokertest.Must(fills, err)(w)[0]
	w.Is("AAPL buy 2 174.78 2022-02-02 18:55:09.981482 +0000 UTC b5abe576-6a8a-49f3-a353-46b72c1ccae9", fill.Symbol,
		fill.Side, fill.Quantity, fill.Price, fill.Time, fill.OrderID)
}

func TestPublishedPrices(t *testing.T) {
	w := inParallel(t)
	w.Do(func() {
		w.fake.AddOption("AAPL240426C00162500", 100)
		w.fake.AddOption("AAPL240419P00140000", 100)
	})
	w.answer("/v2/assets", exampleOf("Assets", "example-1"))
	w.Is("Apple Inc. Common Stock", brokertest.Must(w.driver.Instrument(t.Context(), "AAPL"))(w).Description)
	for _, c := range []struct{ path, symbol, want string }{
		// Before the open, so against the 16th.
		{"/v2/stocks/snapshots", "AAPL", "172.6 172.7 172.61 -0.42 <nil> 2022-08-17 10:18:27"},
		{"/v1beta3/crypto/{loc}/snapshots", "BTC/USD", "31741 31742 31744 95 67.3518 2022-05-31 11:55:58"},
		{"/v1beta1/options/snapshots", "AAPL240426C00162500", "4.15 4.3 4.1 <nil> <nil> 2024-04-22 19:59:59"},
	} {
		w.answer("/snapshots", replyOf(1, c.path).Examples["snapshots"].Value.Value)
		if c.symbol == "AAPL240426C00162500" { // the example names a next page
			w.answer("/snapshots", map[string]any{"snapshots": map[string]any{}})
		}
		q := brokertest.Must(w.driver.Quote(t.Context(), c.symbol))(w)
		w.Is(c.want, q.Bid, q.Ask, q.Last, q.Change, q.Volume, q.Timestamp.Format(time.DateTime))
	}
	for _, c := range []struct{ path, symbol, want string }{
		{"/v2/stocks/bars", "AAPL", "[3T09:00] [178.26] [178.26] [178.21] [178.21] [1118]"},
		{"/v1beta3/crypto/{loc}/bars", "BTC/USD", "[27T10:18] [28999] [29003] [28999] [29003] [0.01]"},
		{"/v1beta1/options/bars", "AAPL240419P00140000", "[18T05:00] [0.38] [0.38] [0.34] [0.34] [12]"},
	} {
		w.answer("/bars", replyOf(1, c.path).Examples["bars"].Value.Value)
		w.answer("/bars", map[string]any{"bars": map[string]any{}})
		series := brokertest.Must(w.driver.Bars(t.Context(), latest(c.symbol, api.Minute, 5)))(w)
		w.Is(c.want, starts(series), series.Bars.Open, series.Bars.High, series.Bars.Low, series.Bars.Close,
			series.Bars.Volume)
	}
}
