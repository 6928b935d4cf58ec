//go:build reference

package kite_test

import (
	"os"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// replay answers a pattern with one of Zerodha's sample replies.
func (r *rig) replay(pattern, file string) {
	r.Always(pattern, upstreamtest.Answer(200, string(must(os.ReadFile("../../../../../shared/reference/brokers/data/kite/"+file))(r.t))))
}

func TestRecordedAccount(t *testing.T) {
	r := newRig(t)
	r.replay("/user/margins", "margins.json")
	r.replay("/holdings", "holdings.json")
	r.replay("/positions", "positions.json")
	r.replay("/orders", "orders.json")
	r.replay("/gtt", "gtt_get_orders.json")
	r.replay("/trades", "trades.json")
	account := must(r.driver.Account(t.Context()))(t)
	// Cash is 15481.524 − 5554.5 + 29675.93, and the holdings are worth 193423.4.
	is(t, []any{account.Cash, account.Equity, account.Available, len(account.Positions)}, "[39602.95 233026.35 15481.52 44]")
	share, lead := account.Positions[0], account.Positions[43]
	is(t, []any{share.Symbol, share.Quantity, share.AveragePrice, share.UnrealizedPnl, share.Holding}, "[NSE:ADANIENT 2 77.375 175.75 true]")
	is(t, []any{lead.Symbol, lead.Quantity, lead.Margin}, "[MCX:LEADMINI17DECFUT 1000 161050]")
	waiting := account.Working[0]
	is(t, []any{len(account.Working), waiting.ID, waiting.Symbol, waiting.Side, waiting.Type, waiting.LimitPrice}, "[1 gtt-112127 NSE:INFY buy limit 702.5]")

	failed := must(r.driver.Order(t.Context(), broker.Ref{ID: "gtt-105099"}))(t)
	is(t, []any{failed.Status, failed.Symbol, failed.StopLoss, failed.TakeProfit}, "[rejected NSE:RAIN 102 103.7]")
	says(t, failed.Reason, "lower circuit limit of 70.65")
	order := must(r.driver.Order(t.Context(), broker.Ref{ID: "171228000850038"}))(t)
	is(t, []any{order.Status, order.Side, order.FilledQuantity, order.AveragePrice}, "[filled sell 3 23337]")

	fills, _, err := r.driver.Fills(t.Context(), "")
	is(t, []any{err, fills[0].Symbol, fills[0].Price, fills[0].Time}, "[<nil> NSE:SBIN 310.7 2017-12-29 06:32:05 +0000 UTC]")
}

func TestRecordedStatesAreAllWorking(t *testing.T) {
	r := newRig(t)
	r.replay("/orders", "order_info.json")
	is(t, len(must(r.driver.Account(t.Context()))(t).Working), 8)
}

func TestRecordedWrites(t *testing.T) {
	r := newRig(t)
	r.replay("POST /orders", "order_response.json")
	r.replay("POST /gtt", "gtt_place_order.json")
	r.replay("GET /gtt", "gtt_get_orders.json")
	r.replay("PUT /gtt", "gtt_modify_order.json")
	r.replay("DELETE /gtt", "gtt_delete_order.json")
	request := broker.Request{ClientID: "A", Terms: api.Terms{
		Symbol: kitetest.Share, Side: api.Buy, Type: api.Limit, Quantity: decimal.New(1, 0), LimitPrice: new(decimal.New(700, 0)), TIF: api.ForDay,
	}}
	is(t, must(r.driver.Place(t.Context(), request))(t).ID, "151220000000000")
	request.ClientID, request.GTT = "B", true
	is(t, must(r.driver.Place(t.Context(), request))(t).ID, "gtt-123")
	must(r.driver.Modify(t.Context(), broker.Ref{ID: "gtt-112127"}, request))(t)
	is(t, r.driver.Cancel(t.Context(), broker.Ref{ID: "gtt-112127"}), nil)
}

func TestRecordedPrices(t *testing.T) {
	r := newRig(t)
	r.replay("/quote", "quote.json")
	r.replay("/historical", "historical_minute.json")
	r.replay("/instruments/NFO", "instruments_all.csv")
	q := must(r.driver.Quote(t.Context(), kitetest.Share))(t)
	is(t, []any{q.Last, q.Bid, q.Ask, q.Change, q.Volume, q.Timestamp}, "[1074.8 1074.8 1074.85 -1 1368065 2018-01-12 05:10:29 +0000 UTC]")
	option := must(r.driver.Instrument(t.Context(), "NFO:BANKNIFTY18JAN23500CE"))(t)
	is(t, []any{option.AssetClass, option.Tick, option.Step}, "[option 0.05 40]")

	r.clock.Store(time.Date(2017, 12, 28, 0, 0, 0, 0, time.UTC).Unix())
	series := must(r.bars("1m", 5000))(t)
	is(t, []any{series.Bars.Len(), starts(series)[0], series.Bars.Open[0], series.Bars.Close[2999], series.Bars.Volume[2999]}, "[3000 12-15T03:45 1704.5 1730.45 567]")

	r = newRig(t)
	r.clock.Store(time.Date(2018, 1, 12, 0, 0, 0, 0, time.UTC).Unix())
	r.replay("/instruments/NFO", "instruments_all.csv")
	r.replay("/instruments/NSE", "instruments_nse.csv")
	is(t, must(r.driver.Instrument(t.Context(), "NSE:MIDCAPIWIN-BL"))(t).Tick, "0.01")

	r.Mend()
	r.restart()
	r.replay("/instruments/NFO", "instruments_all.csv") // its options have no name
	r.Always("/instruments/NSE", upstreamtest.Answer(200, "instrument_token,tradingsymbol,tick_size,lot_size,exchange\n1,NIFTY BANK,0,0,NSE"))
	r.Once("/quote", upstreamtest.Answer(200, `{"status":"success","data":{"NSE:NIFTY BANK":{"last_price":23550,"timestamp":"2018-01-12 10:40:29"}}}`))
	chain := must(r.driver.OptionChain(t.Context(), feed.OptionQuery{Underlying: "NSE:NIFTY BANK", Strikes: 1}))(t)
	is(t, []any{chain.Expirations, len(chain.Contracts), chain.Contracts[3].Symbol, chain.Contracts[3].Bid}, "[[2018-01-25] 4 NFO:BANKNIFTY18JAN23600PE <nil>]")
}
