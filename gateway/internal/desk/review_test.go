package desk

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/review"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/risk"
)

// reviewMarket has the world's instruments, and no history but its minuteBars.
type reviewMarket struct{ *world }

func (m reviewMarket) Instrument(_ context.Context, request *api.InstrumentRequest) (*api.Instrument, error) {
	instrument := m.market(request.Symbol).Instrument
	if instrument.AssetClass == api.Forex {
		instrument.Calendar = "forex"
	}
	return &instrument, nil
}

func (m reviewMarket) Series(_ context.Context, query feed.Query, _ api.Moment) (feed.Series, string, error) {
	if m.minuteBars.Len() > 0 && query.Timeframe.Seconds == api.Minute {
		return feed.Series{Bars: m.minuteBars}, "test", nil
	}
	return feed.Series{}, "", api.Errorf(api.FeedUnavailable, "the feed has no bars")
}

func (w *world) review(arguments string) *api.Review {
	w.t.Helper()
	reviewer := &review.Reviewer{Store: w.store, View: w.desk.View, Market: reviewMarket{w}}
	return call(w, func(_ *Desk, ctx context.Context, query *api.PerformanceQuery) (*api.Review, error) {
		return reviewer.GetPerformance(ctx, query)
	}, arguments).ok()
}

func shown[Value any](value *Value) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprint(*value)
}

// traded wants the closed trades, each as: side, quantity, symbol, entry, exit, reason, pnl and R.
func (w *world) traded(arguments string, want ...string) {
	w.t.Helper()
	var got []string
	for _, t := range w.review(arguments).Trades {
		got = append(got, fmt.Sprint(t.Side, " ", t.Quantity, " ", t.Symbol, " ", shown(t.EntryPrice), " ",
			shown(t.ExitPrice), " ", t.ExitReason, " ", t.Pnl, " ", shown(t.RMultiple)))
	}
	w.same(strings.Join(want, "; "), strings.Join(got, "; "))
}

// taxed wants the lots, each as: quantity, acquired, sold, proceeds, cost and gain.
func (w *world) taxed(want ...string) {
	w.t.Helper()
	var got []string
	for _, l := range w.review("lots").Lots {
		got = append(got, fmt.Sprint(l.Quantity, " ", l.Acquired, " ", l.Sold, " ", shown(l.Proceeds), " ",
			shown(l.Cost), " ", shown(l.Gain)))
	}
	w.same(strings.Join(want, "; "), strings.Join(got, "; "))
}

// reviewAddsUp wants the trades, the open profit and the other charges to be the change in equity, as is the curve.
func (w *world) reviewAddsUp() *api.Review {
	w.t.Helper()
	result := w.review("maxTrades=1000 equity=1")
	change := call(w, (*Desk).GetAccountBalances, "").ok().Equity.InexactFloat64() - 100000
	total := -result.Summary.OtherCharges
	for _, t := range append(result.Trades, result.OpenPositions...) {
		total += t.Pnl
	}
	for _, got := range []float64{total, result.Summary.NetPnl, result.Equity[0].Value - 100000} {
		if math.Abs(got-change) > 1e-5 {
			w.t.Fatalf("equity changed by %v, but the review has %v: %s", change, got, store.Document(result))
		}
	}
	if warnings := fmt.Sprint(result.Warnings); strings.Contains(warnings, "ledger") {
		w.t.Fatalf("the fills do not add up: %s in %s", warnings, store.Document(result))
	}
	return result
}

func (f *fake) charge(symbol, reason, cost string) {
	f.realised = f.realised.Sub(number(cost))
	f.fills = append(f.fills, broker.Charge("F"+f.id(), f.world.now, symbol, reason, number(cost)))
}

const oneDay = 24 * time.Hour

func TestATradeRunsFromFlatToFlat(t *testing.T) {
	everywhere(t, func(w *world) {
		w.place("buy 10 A stopLoss=95 tags=breakout,gap").ok()
		w.move("A", "104")
		w.wait(oneDay)
		w.place("buy 10 A").ok()
		w.move("A", "110")
		w.close("symbol=A quantity=15").ok()
		w.same("0 1 160", len(w.review("").Trades), len(w.review("").OpenPositions), w.review("").Summary.OpenPnl)
		w.move("A", "95")
		w.key = "other"
		w.place("sellShort 5 B").ok()
		w.protect("symbol=B stopLoss=104").ok()
		w.protect("symbol=B stopLoss=102").ok()
		w.move("B", "98")
		w.close("symbol=B").ok()

		// 15 × 110 + 5 × 95 − 10 × 100 − 10 × 104 = 85, on a risk of 20 × (102 − 95).
		// The short risked 5 × 4.
		first, second := "long 20 A 102 106.25 stopLoss 85 0.6071", "short 5 B 100 98 manual 10 0.5"
		w.traded("", first, second)
		w.traded("tag=BREAKOUT", first)
		w.traded("symbol=b", second)
		w.traded("maxTrades=1", second)
		w.traded("end=2026-03-11")
		w.traded("runID=other")
		for by, want := range map[string]string{
			"tag": "breakout 85, gap 85,  10, ", "key": "agent 85, other 10, ", "symbol": "A 85, B 10, ",
			"weekday": "Wednesday 85, Thursday 10, ", "month": "2026-03 95, ",
		} {
			got := ""
			for _, group := range w.review("groupBy=" + by).Groups {
				got += fmt.Sprint(group.Group, " ", group.NetPnl, ", ")
			}
			w.same(want, got)
		}
		w.taxed("10 2026-03-11 2026-03-12 1100 1000 100", "5 2026-03-12 2026-03-12 550 520 30",
			"5 2026-03-12 2026-03-12 475 520 -45", "5 2026-03-12 2026-03-12 500 490 10")
		result := w.reviewAddsUp()
		w.same("- 0 10", shown(result.Trades[0].MAE), shown(result.Trades[1].MAE), shown(result.Trades[1].MFE))
		w.mentions(fmt.Sprint(result.Warnings), "null for trades in A: the feed has no bars")
	})
}

func TestExcursionsComeFromTheBarsThatATradeHeldThroughout(t *testing.T) {
	t.Parallel()
	w := onPaper(t)
	at := w.now.Unix()
	w.minuteBars = indicators.Bars{
		Time: []int64{at, at + 60, at + 120, at + 180, at + 240},
		Open: []float64{100, 100, 96, 96, 98}, Close: []float64{100, 96, 96, 98, 98},
		High: []float64{120, 103, 97, 99, 120}, Low: []float64{80, 95, 96, 90, 80},
	}
	w.wait(30 * time.Second)
	w.place("sellShort 10 A").ok()
	w.wait(2 * time.Minute)
	w.move("A", "96")
	w.close("symbol=A quantity=5").ok()
	w.wait(2 * time.Minute)
	w.move("A", "98")
	w.close("symbol=A").ok()
	// All 10 were held at 103. Later, 5 × 4 had been taken, and the other 5 were held at 90.
	trade := w.review("").Trades[0]
	w.same("-30 70", shown(trade.MAE), shown(trade.MFE))

	w.minuteBars.High[0], w.minuteBars.Low[0] = 51, 49
	w.same("-", shown(w.review("").Trades[0].MAE))
	w.mentions(fmt.Sprint(w.review("").Warnings), "do not match")
}

func TestARunsIDAndATriggersTagsReachTheTrade(t *testing.T) {
	everywhere(t, func(w *world) {
		request, err := decode[api.OrderRequest](w.spell("buy 10 A"))
		w.must(err)
		request.RunID = "dip"
		order, err := w.desk.PlaceOrder(context.Background(), request)
		w.must(err)
		w.same("dip", order.RunID)
		w.close("symbol=A").ok()
		w.swing("symbol=B entryPrice=98 stopLoss=93 takeProfit=108 quantity=10 tags=swing").ok()
		w.move("B", "98")
		w.move("B", "108")
		w.traded("runID=dip", "long 10 A 100 100 manual 0 -")
		w.traded("tag=swing", "long 10 B 98 108 takeProfit 100 2")
	})
}

func TestOneFillThatReversesIsSplitBetweenTwoTrades(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.holds("flat")
	for i, f := range []struct{ side, quantity, price, commission, realised string }{
		{"buy", "10", "100", "1", "0"}, {"sell", "30", "110", "3", "100"}, {"buy", "20", "105", "2", "100"},
	} {
		w.fake.fills = append(w.fake.fills, broker.Fill{
			ID: fmt.Sprint("X", i), Time: w.now, Symbol: "A", Side: api.Side(f.side), Quantity: number(f.quantity),
			Price: number(f.price), Commission: number(f.commission), RealizedPnl: number(f.realised),
		})
	}
	w.traded("", "long 10 A 100 110 unknown 98 -", "short 20 A 110 105 unknown 96 -")
	w.taxed("10 2026-03-11 2026-03-11 1099 1001 98", "20 2026-03-11 2026-03-11 2198 2102 96")
}

func TestHedgedPositionsAreSeparateTradesAndShareCharges(t *testing.T) {
	t.Parallel()
	w := onFake(t, func(w *world) { w.fake.can.Hedging = true })
	long, short := w.place("buy 30 A").ok(), w.place("sellShort 10 A").ok()
	w.fake.charge("A", "financing", "4")
	w.fake.charge("", "interest", "7")
	w.move("A", "102")
	w.close("positionID=" + short.PositionID).ok()
	w.close("positionID=" + long.PositionID).ok()
	w.fake.charge("A", "dividend", "-6")
	w.traded("", "short 10 A 100 102 manual -21 -", "long 30 A 100 102 manual 63 -")
	summary := w.reviewAddsUp().Summary
	w.same("4 6 7 35", summary.Charges, summary.Dividends, summary.OtherCharges, summary.NetPnl)
}

func TestAPositionFromBeforeTheLedgerHasNoEntry(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.fake.positions = []*broker.Position{{Position: api.Position{
		PositionID: "old", Symbol: "A", Side: api.Long, Quantity: number("10"), AveragePrice: number("80"),
	}}}
	w.place("buy 10 A stopLoss=95").ok()
	w.close("symbol=A quantity=10").ok()
	w.traded("")
	w.close("symbol=A").ok()
	w.traded("", "long 20 A - 100 manual 200 -")
	w.mentions(fmt.Sprint(w.review("").Warnings), "began before the ledger did")
	w.taxed("10  2026-03-11 1000 - -", "10 2026-03-11 2026-03-11 1000 1000 0")
}

func TestASplitAtABrokerKeepsATradeWhole(t *testing.T) {
	t.Parallel()
	w := onFake(t, basic)
	w.place("buy 10 A stopLoss=90").ok()
	w.fake.restate("A", "2", "1")
	w.move("A", "50")
	w.move("A", "55")
	w.close("symbol=A").ok()
	w.traded("", "long 10 A 100 55 manual 100 1")
	w.same("2", w.review("").Trades[0].SplitRatio)
	w.taxed("20 2026-03-11 2026-03-11 1100 1000 100")
}

func TestForexIsDatedByNewYorkAndConverted(t *testing.T) {
	t.Parallel()
	w := onPaper(t)
	w.now = time.Date(2026, 3, 31, 21, 30, 0, 0, time.UTC) // 17:30 in New York, so 1 April's trading day
	w.place("buy 10000 USDJPY stopLoss=159").ok()
	w.move("USDJPY", "200")
	w.close("symbol=USDJPY").ok()
	// The risk was 10,000 yen at 160, and the profit 400,000 yen at 200.
	w.traded("start=2026-04-01", "long 10000 USDJPY 160 200 manual 2000 32")
	w.traded("end=2026-03-31")
	w.same("2026-04", w.review("groupBy=month").Groups[0].Group)
	w.taxed("10000 2026-04-01 2026-04-01 12000 10000 2000")
}

func TestTheEquityHistoryLeavesOutDepositsAndTellsOfGaps(t *testing.T) {
	t.Parallel()
	w := onFake(t, limits(func(l *risk.Limits) { l.MaxPositionPct = number("100") }))
	w.place("buy 100 A").ok()
	closeAt := func(days time.Duration, price string) {
		w.now = w.now.Add(days * oneDay)
		w.move("A", price)
	}
	closeAt(1, "80") // 98,000
	w.fake.realised = number("98000")
	closeAt(1, "80")
	summary := w.review("").Summary
	w.same("-2 2 -2000 196000 []", summary.ReturnPct, summary.MaxDrawdownPct, summary.NetPnl, summary.FinalEquity,
		w.review("maxTrades=0").Warnings[1:])
	closeAt(5, "99.6") // 1% of 196,000, after a Monday and a Tuesday with no record
	w.same("-1.02", w.review("").Summary.ReturnPct)
	w.mentions(fmt.Sprint(w.review("").Warnings), "on 2 weekdays")
	w.same("1", w.review("start=2026-03-16").Summary.ReturnPct)
}

func TestAReviewNeedsNeitherTheBrokerNorTheLock(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	w.place("buy 10 A").ok()
	w.close("symbol=A").ok()
	w.broker.always["Account"] = down
	w.traded("", "long 10 A 100 100 manual 0 -")
	w.mentions(fmt.Sprint(w.review("").Warnings), "cannot be read")

	w.broker.heal()
	hold, err := w.store.Lock(context.Background(), "account main")
	w.must(err)
	defer hold.Release()
	w.desk.reviewWait = time.Millisecond
	w.traded("", "long 10 A 100 100 manual 0 -")
}

// withRoundTrips makes a trade, and adds copies of it to the ledger: a minute apart, in 50 symbols.
func withRoundTrips(w *world, trips int) {
	w.place("buy 10 A stopLoss=95 tags=breakout").ok()
	w.move("A", "101")
	w.close("symbol=A").ok()
	w.must(w.store.Write(func(tx *store.Tx) error {
		return tx.Exec(`WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ?)
			INSERT INTO transactions SELECT NULL, account, fill_id || -n, json_set(body,
				'$.symbol', 'S' || (n % 50), '$.positionID', 'P' || n,
				'$.time', strftime('%FT%TZ', body ->> 'time', (n - ?1) || ' minutes'))
			FROM copies, transactions WHERE body ->> 'symbol' = 'A' ORDER BY n, seq`, trips)
	}))
}

func TestTheCacheGivesTheSameReviewAsTheLedger(t *testing.T) {
	t.Parallel()
	w := onPaper(t)
	w.place("buy 10 B stopLoss=95").ok() // it stays open across the checkpoints
	withRoundTrips(w, 1100)
	first := w.review("groupBy=tag")
	w.same("1100 11000 0.2 1", first.Summary.Trades, first.Summary.ClosedPnl, shown(first.Summary.AverageR),
		len(first.OpenPositions))
	w.same("true", len(store.Document(first)) < 10_000)
	batches, err := store.Query[int](w.store, `SELECT last_seq, 0 FROM review_batches`)
	w.must(err)
	w.same("2", len(batches))
	w.same(store.Document(first), store.Document(w.review("groupBy=tag")))
	w.must(w.store.Write(func(tx *store.Tx) error { return tx.Exec(`UPDATE review_batches SET body = x'00'`) }))
	w.same(store.Document(first), store.Document(w.review("groupBy=tag")))
	w.same("1100", len(w.review("lots maxTrades=1").Lots))
}

func TestTradesAndOpenProfitAlwaysEqualTheChangeInEquity(t *testing.T) {
	t.Parallel()
	prices := map[string][]string{
		"A": {"100", "97.13", "103.5", "94"}, "USDJPY": {"160", "159.377", "161.2"}, "ABC:CALL@95": {"2", "3.1"},
	}
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 1))
		oneOf := func(values ...string) string { return values[random.IntN(len(values))] }
		w := onPaper(t, func(w *world) { w.commission, w.spread = number("0.1"), number("0.02") })
		for range 40 {
			symbol := oneOf("A", "A", "USDJPY", "ABC:CALL@95")
			size := w.market(symbol).Instrument.Step.Mul(number(oneOf("1", "3", "7")))
			w.move(symbol, oneOf(prices[symbol]...))
			w.place(fmt.Sprint(oneOf("buy", "buy", "sell", "sellShort"), " ", size, " ", symbol,
				oneOf("", "", " stopLoss=96"))) // a refusal changes nothing
			w.wait(time.Duration(random.IntN(12)) * time.Hour)
			w.reviewAddsUp()
		}
		for _, position := range w.positions() {
			w.close("positionID=" + position.PositionID).ok()
		}
		result, gains := w.reviewAddsUp(), 0.0
		for _, lot := range w.review("lots").Lots {
			gains += lot.Gain.InexactFloat64()
		}
		if result.Summary.Trades < 3 || math.Abs(gains-result.Summary.NetPnl) > 1e-5 {
			t.Fatalf("seed %d: the lots gained %v in %s", seed, gains, store.Document(result.Summary))
		}
	}
}

func TestLotsWithGroupsFitInAModelsReply(t *testing.T) {
	t.Parallel()
	w := onFake(t)
	for trade := range 15 {
		var tags []string
		for i := range 8 {
			tags = append(tags, fmt.Sprintf("a-long-name-for-tag-%d-of-%d", i, trade))
		}
		w.place("buy 1 A tags=" + strings.Join(tags, ",")).ok()
		w.close("symbol=A").ok()
		w.wait(5 * time.Minute)
	}
	reviewer := &review.Reviewer{Store: w.store, View: w.desk.View, Market: reviewMarket{w}}
	asModel := api.WithCaller(t.Context(), api.Caller{Surface: api.MCP})
	result, err := reviewer.GetPerformance(asModel, &api.PerformanceQuery{GroupBy: "tag", Lots: true})
	w.must(err)
	w.same("true 24", len(store.Document(result)) <= api.ModelResultBytes, len(result.Groups))
	w.mentions(fmt.Sprint(result.Warnings), "first and last 12 of 120")
}
