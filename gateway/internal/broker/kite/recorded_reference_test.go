//go:build reference

package kite_test

import (
	"os"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// replay answers a pattern with one of Zerodha's sample replies.
func (r *fixture) replay(pattern, file string) {
	r.Always(pattern, upstreamtest.Answer(200,
		string(brokertest.Must(os.ReadFile("../../../../../shared/reference/brokers/data/kite/"+file))(r))))
}

func TestRecordedAccount(t *testing.T) {
	r := newFixture(t)
	r.replay("/user/margins", "margins.json")
	r.replay("/holdings", "holdings.json")
	r.replay("/positions", "positions.json")
	r.replay("/orders", "orders.json")
	r.replay("/gtt", "gtt_get_orders.json")
	r.replay("/trades", "trades.json")
	r.Always("/quote", upstreamtest.Answer(200, `{"status":"success","data":{}}`)) // leaves the samples' prices
	account := brokertest.Must(r.driver.Account(t.Context()))(t)
	// Cash is 15481.524 − 5554.5 + 29675.93, and the holdings are worth 193423.4.
	r.Is("[39602.95 233026.35 15481.52 44]",
		[]any{account.Cash, account.Equity, account.Available, len(account.Positions)})
	share, lead := account.Positions[0], account.Positions[43]
	r.Is("[NSE:ADANIENT 2 77.375 175.75 true]",
		[]any{share.Symbol, share.Quantity, share.AveragePrice, share.UnrealizedPnl, share.Holding})
	r.Is("[MCX:LEADMINI17DECFUT 1000 161050]", []any{lead.Symbol, lead.Quantity, lead.Margin})
	waiting := account.Working[0]
	r.Is("[1 gtt-112127 NSE:INFY buy limit 702.5]",
		[]any{len(account.Working), waiting.ID, waiting.Symbol, waiting.Side, waiting.Type, waiting.LimitPrice})

	failed := brokertest.Must(r.driver.Order(t.Context(), broker.Ref{ID: "gtt-105099"}))(t)
	r.Is("[rejected NSE:RAIN 102 103.7]", []any{failed.Status, failed.Symbol, failed.StopLoss, failed.TakeProfit})
	r.Contains(failed.Reason, "lower circuit limit of 70.65")
	order := brokertest.Must(r.driver.Order(t.Context(), broker.Ref{ID: "171228000850038"}))(t)
	r.Is("[filled sell 3 23337]", []any{order.Status, order.Side, order.FilledQuantity, order.AveragePrice})

	fills, _, err := r.driver.Fills(t.Context(), "")
	r.Is("[<nil> NSE:SBIN 310.7 2017-12-29 06:32:05 +0000 UTC]",
		[]any{err, fills[0].Symbol, fills[0].Price, fills[0].Time})
}

func TestRecordedStatesAreAllWorking(t *testing.T) {
	r := newFixture(t)
	r.replay("/orders", "order_info.json")
	r.Is(8, len(brokertest.Must(r.driver.Account(t.Context()))(t).Working))
}

func TestRecordedWrites(t *testing.T) {
	r := newFixture(t)
	r.replay("POST /orders/regular", "order_response.json")
	r.replay("POST /gtt", "gtt_place_order.json")
	r.replay("GET /gtt", "gtt_get_orders.json")
	r.replay("PUT /gtt", "gtt_modify_order.json")
	r.replay("DELETE /gtt", "gtt_delete_order.json")
	request := broker.Request{ClientID: "A", OrderParams: api.OrderParams{
		Symbol: kitetest.Share, Side: api.Buy, Type: api.Limit, Quantity: decimal.New(1, 0),
		LimitPrice: new(decimal.New(700, 0)), TIF: api.ForDay,
	}}
	r.Is("151220000000000", brokertest.Must(r.driver.Place(t.Context(), request))(t).ID)
	request.ClientID, request.GTT = "B", true
	r.Is("gtt-123", brokertest.Must(r.driver.Place(t.Context(), request))(t).ID)
	brokertest.Must(r.driver.Modify(t.Context(), broker.Ref{ID: "gtt-112127"}, request))(t)
	r.Is(nil, r.driver.Cancel(t.Context(), broker.Ref{ID: "gtt-112127"}))
}

func TestRecordedPrices(t *testing.T) {
	r := newFixture(t)
	r.replay("/quote", "quote.json")
	r.replay("/historical", "historical_minute.json")
	r.replay("/instruments/NFO", "instruments_all.csv")
	q := brokertest.Must(r.driver.Quote(t.Context(), kitetest.Share))(t)
	r.Is("[1074.8 1074.8 1074.85 -1 1368065 2018-01-12 05:10:29 +0000 UTC]",
		[]any{q.Last, q.Bid, q.Ask, q.Change, q.Volume, q.Timestamp})
	option := brokertest.Must(r.driver.Instrument(t.Context(), "NFO:BANKNIFTY18JAN23500CE"))(t)
	r.Is("[option 0.05 40]", []any{option.AssetClass, option.Tick, option.Step})

	r.SetTime(time.Date(2017, 12, 28, 0, 0, 0, 0, time.UTC))
	series := brokertest.Must(r.bars("1m", 5000))(t)
	r.Is("[3000 12-15T03:45 1704.5 1730.45 567]", []any{
		series.Bars.Len(), starts(series)[0], series.Bars.Open[0], series.Bars.Close[2999], series.Bars.Volume[2999],
	})

	r = newFixture(t)
	r.SetTime(time.Date(2018, 1, 12, 0, 0, 0, 0, time.UTC))
	r.replay("/instruments/NFO", "instruments_all.csv")
	r.replay("/instruments/NSE", "instruments_nse.csv")
	r.Is("0.01", brokertest.Must(r.driver.Instrument(t.Context(), "NSE:MIDCAPIWIN-BL"))(t).Tick)

	r.Mend()
	r.restart()
	r.replay("/instruments/NFO", "instruments_all.csv") // its options have no name
	r.Always("/instruments/NSE",
		upstreamtest.Answer(200, "instrument_token,tradingsymbol,tick_size,lot_size,exchange\n1,NIFTY BANK,0,0,NSE"))
	r.Once("/quote", upstreamtest.Answer(200,
		`{"status":"success","data":{"NSE:NIFTY BANK":{"last_price":23550,"timestamp":"2018-01-12 10:40:29"}}}`))
	chain := brokertest.Must(r.driver.OptionChain(t.Context(),
		feed.OptionQuery{Underlying: "NSE:NIFTY BANK", Strikes: 1}))(t)
	r.Is("[[2018-01-25] 4 NFO:BANKNIFTY18JAN23600PE <nil>]",
		[]any{chain.Expirations, len(chain.Contracts), chain.Contracts[3].Symbol, chain.Contracts[3].Bid})
}
