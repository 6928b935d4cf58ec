//go:build reference

package mt5_test

import (
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/fake/mt5test"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func (w *fixture) recorded(name string) string {
	text, err := os.ReadFile("../../../../../shared/reference/brokers/data/mt5/" + name + ".json")
	w.Must(err)
	return string(text)
}

// The samples' bridge takes 3 hours off, and in February the server is 2 ahead, so UTC is an hour after what they show.
func TestRecordedReplies(t *testing.T) {
	w := newFixture(t)
	w.setTime("2026-02-15T11:16:00Z")
	list := func(name string) string { return "[" + w.recorded(name) + "]" }
	for _, route := range [][2]string{
		{"POST", w.recorded("trade_result")}, {"/tick", w.recorded("tick")}, {"/rates", list("rate")},
		{"/symbols/", w.recorded("symbol")},
		{"/symbols", w.recorded("symbols")}, {"/history/orders", list("history_order")},
		{"/history/deals", list("deal")}, {"/orders", list("order")},
		{"/positions", list("position")}, {"/terminal", w.recorded("terminal")},
		{mt5test.Base + "/account", w.recorded("account")},
	} {
		w.fake.Always(route[0], upstreamtest.Answer(http.StatusOK, route[1]))
	}
	a := w.account()
	w.Is("practice true USD 10000 10000 10000", w.broker.Mode(), w.broker.Capabilities("").Hedging, a.Currency, a.Cash,
		a.Equity, a.Available)
	// The one recorded specification has 100,000 units to the lot.
	p, o := a.Positions[0], a.Working[0]
	w.Is("42094820 ADAUSD long 10000000 0.3005 0.3003 0.28 0.32 -0.02", p.PositionID, p.Symbol, p.Side, p.Quantity,
		p.AveragePrice, p.CurrentPrice, p.StopLoss, p.TakeProfit, p.UnrealizedPnl)
	w.Is("42094812 buy limit 100000000 0.28 0.25 0.35 gtc accepted 0", o.ID, o.Side, o.Type, o.Quantity, o.LimitPrice,
		o.StopLoss, o.TakeProfit, o.TIF, o.Status, o.FilledQuantity)

	o = w.place(api.Buy, "10000000")
	w.Is("42094820 filled 10000000 0.3005 42094820", o.ID, o.Status, o.FilledQuantity, o.AveragePrice, o.PositionID)
	fills, _, err := w.broker.Fills(w.Context(), "")
	f := fills[0]
	w.Is("<nil> 40536203 42094820 buy 0.3005 2026-02-15T11:15:54.509Z", err, f.ID, f.OrderID, f.Side, f.Price,
		f.Time.Format(time.RFC3339Nano))

	market, err := w.broker.InstrumentQuote(w.Context(), "EURUSD")
	i, q := market.Instrument, market.Quote
	w.Is("<nil> forex EUR USD 0.00001 0.0001 1000 100000 500 1", err, i.AssetClass, i.BaseCurrency, i.Currency, i.Tick,
		i.Pip, i.Step, i.LotSize, i.Leverage, market.Rate)
	w.Is("0.3001 0.3001 0.3004 2026-02-15T11:15:49.145Z", q.Last, q.Bid, q.Ask, q.Timestamp.Format(time.RFC3339Nano))
	series, starts := w.bars("1h", math.MaxInt64, 1)
	bar := series.Bars.At(0)
	w.Is("[02-15T05] 0.2962 0.3006 0.2922 0.2979 4755", starts, bar.Open, bar.High, bar.Low, bar.Close, bar.Volume)
	listings, err := w.broker.Symbols(w.Context())
	w.Is("<nil> 4 EURUSD", err, len(listings), listings[0].Symbol)
}

// sameFields requires each field of got to be in the sample, with the same JSON type.
func (w *fixture) sameFields(got []byte, sample string, undocumented ...string) {
	w.Helper()
	var ours, theirs map[string]any
	w.Must(json.Unmarshal(got, &ours))
	w.Must(json.Unmarshal([]byte(w.recorded(sample)), &theirs))
	for _, key := range slices.Sorted(maps.Keys(ours)) {
		_, isText := ours[key].(string)
		_, wantText := theirs[key].(string)
		if (theirs[key] == nil || isText != wantText) && !slices.Contains(undocumented, key) {
			w.Errorf("%s has %v for %s, where we have %v", sample, theirs[key], key, ours[key])
		}
	}
}

// The bridge has no spec, so its samples stand in for one.
func TestRequestsAndTheFakeFollowTheSamples(t *testing.T) {
	w := newFixture(t)
	id := w.place(api.Buy, "2000").PositionID
	w.place(api.Sell, "1000", closing(id))
	w.Must(w.broker.Protect(w.Context(), w.position(), price("1"), nil))
	pending := w.place(api.Buy, "1000", limit("1.05"), exits("1", "1.2"))
	_, err := w.broker.Modify(w.Context(), broker.Ref{ID: pending.ID}, w.request(api.Buy, "1000", limit("1.04")))
	w.Must(err)
	for pattern, sample := range map[string]string{
		"POST": "order_create_request", "PUT /orders": "order_update_request",
		"PUT /positions": "position_update_request",
	} {
		w.Is("true", w.fake.Count(pattern) > 0)
		for _, request := range w.fake.Requests(pattern) {
			w.sameFields(request.Body, sample, "position")
		}
	}
	const always = "?from=0&to=9999999999"
	for path, sample := range map[string]string{
		"/account": "account", "/terminal": "terminal", "/positions": "position", "/orders": "order",
		"/history/orders" + always: "history_order",
		"/history/deals" + always:  "deal", "/symbols/EURUSD": "symbol", "/symbols/EURUSD/tick": "tick",
		"/symbols/EURUSD/rates?timeframe=H1&count=1": "rate",
	} {
		request, err := http.NewRequestWithContext(w.Context(), http.MethodGet, w.fake.Address()+path, nil)
		w.Must(err)
		request.Header.Set("Authorization", "Bearer "+mt5test.Token)
		response, err := http.DefaultClient.Do(request)
		w.Must(err)
		var body json.RawMessage
		w.Must(json.NewDecoder(response.Body).Decode(&body))
		w.Must(response.Body.Close())
		if rows := []json.RawMessage{}; json.Unmarshal(body, &rows) == nil {
			body = rows[0]
		}
		w.sameFields(body, sample)
	}
}
