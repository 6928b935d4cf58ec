package paper_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
)

func TestAFormingBarCountsOnlyForWhatItAdds(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.place("buy 10 ABC limit=95 tp=99")
	w.bars("ABC", "100 101 94 96")
	w.wantFills("buy 10 at 95")
	w.Must(w.protect(price("95"), price("99")))
	w.rewrite("ABC", 1, "100 101 94 97")
	w.wantFills("buy 10 at 95")
	w.rewrite("ABC", 1, "100 101 93 97")
	w.wantFills("buy 10 at 95, sell 10 at 95 stopLoss")
}

func TestARestampedBarIsNotANewOne(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.list("ABC", "100")
	w.bars("ABC", "100 101 90 100")
	w.place("buy 10 ABC limit=95")
	w.rows["ABC"][6] = strings.Replace(w.rows["ABC"][6], "T00:00", "T15:00", 1)
	w.bars("ABC")
	w.wantFills("")
}

func TestAFinerFileDoesNotRetellThePast(t *testing.T) {
	w := newFixture(t)
	w.bars("ABC", "100 100 100 100", "100 100 100 100", "100 100 90 100")
	w.place("buy 10 ABC limit=95")
	w.length = time.Hour
	w.bars("ABC_1h", slices.Repeat([]string{"100 100 90 100"}, 72)...)
	w.wantFills("")
	w.bars("ABC_1h", "100 100 94 100")
	w.wantFills("buy 10 at 95")
}

func TestAMovedLevelStartsAfresh(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.place("buy 10 ABC sl=80")
	resting := w.place("buy 1 ABC limit=85")
	w.bars("ABC", "100 100 90 100")
	_, err := w.broker().Modify(t.Context(), resting, w.request("buy 1 ABC limit=96"))
	w.Must(err)
	w.Must(w.protect(price("95"), nil))
	w.bars("ABC", "100 100 99 100")
	w.wantFills("buy 10 at 100")
}

func TestAWriteSeesWhatFilledBeforeIt(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	resting := w.place("buy 1 ABC limit=95")
	w.bars("ABC", "100 100 90 100")
	w.Fails(w.broker().Cancel(t.Context(), resting), api.BrokerRejected, "already filled")
	w.Is("2024-01-11 00:00:00 +0000 UTC", w.fills()[0].Time)
}

func TestAFileCutShortFillsNothing(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "50")
	w.bars("ABC", "60 60 60 60", "100 100 100 100")
	w.place("buy 10 ABC sl=95")
	w.place("buy 1 ABC limit=90")
	w.rewrite("ABC", 2)
	p := w.account().Positions[0]
	w.Is("100 true", fmt.Sprint(p.CurrentPrice, p.PriceProblem != ""))
	w.bars("ABC", "60 60 60 60", "100 100 100 100")
	w.wantFills("buy 10 at 100")
	w.Is("", w.account().Positions[0].PriceProblem)
	w.bars("ABC", "100 100 94 100")
	w.wantFills("buy 10 at 100, sell 10 at 95 stopLoss")
}

func TestASymbolWithoutPricesBlocksNoOther(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.list("XYZ", "10")
	w.place("buy 10 ABC sl=95")
	resting := w.place("buy 1 ABC limit=50")
	w.place("buy 1 XYZ limit=9")
	w.bars("ABC", "102 102 102 102")
	w.account()
	w.Must(os.Remove(filepath.Join(w.dir, "ABC.csv")))
	w.bars("XYZ", "9 9 9 9")
	p := w.account().Positions[0]
	w.Is("102 true", fmt.Sprint(p.CurrentPrice, strings.Contains(p.PriceProblem, "--data")))
	w.refused("sell 10 ABC", api.BrokerUnavailable, "no price")
	w.Must(w.broker().Cancel(t.Context(), resting))
	w.bars("ABC", "100 100 94 100")
	w.wantFills("buy 10 at 100, buy 1 at 9, sell 10 at 95 stopLoss")
}

func TestAnotherFeedDoesNotStandInForAFile(t *testing.T) {
	w := newFixture(t)
	w.list("DEMO-STOCK", "10")
	w.place("buy 1 DEMO-STOCK tp=11")
	w.market.Feeds = feed.NewChain(demo.New(w.options.Now))
	w.wantFills("buy 1 at 10")
	w.Is("true", strings.Contains(w.account().Positions[0].PriceProblem, "now comes from demo"))
}

func TestSymbolsAreMatchedInTimeOrder(t *testing.T) {
	w := newFixture(t)
	w.list("AAA", "100")
	w.list("ZZZ", "100")
	w.place("buy 1 AAA limit=90 tp=110")
	w.place("buy 2 ZZZ limit=80")
	w.bars("AAA", "100 100 90 90", "90 90 90 90", "90 110 90 100")
	w.bars("ZZZ", "100 100 100 100", "100 100 80 80", "80 80 80 80")
	w.wantFills("buy 1 at 90, buy 2 at 80, sell 1 at 110 takeProfit")
}

func TestDayOrdersEndWithTheUTCDay(t *testing.T) {
	w := newFixture(t)
	w.length = 4 * time.Hour
	w.list("ABC", "100")
	onFile, live := w.place("buy 1 ABC limit=95 tif=day"), w.place("buy 1 DEMO-STOCK limit=1 tif=day")
	w.list("ABC", "100")
	w.SetTime(time.Date(2026, 3, 10, 23, 59, 59, 0, time.UTC))
	w.Is("accepted accepted", fmt.Sprint(w.order(onFile).Status, " ", w.order(live).Status))
	w.bars("ABC", "90 90 90 90")
	w.Advance(time.Second)
	w.Is("expired expired", fmt.Sprint(w.order(onFile).Status, " ", w.order(live).Status))
}

// lowOf is the lowest last price of DEMO-STOCK's bars that start in a span.
func (w *fixture) lowOf(length int64, from, to time.Time) api.Decimal {
	query := feed.Query{
		Symbol: "DEMO-STOCK", Timeframe: api.Timeframe{Seconds: length}, From: from.Unix(), To: to.Unix(), Limit: 1000,
	}
	series, err := demo.New(func() time.Time { return to }).Bars(w.Context(), query)
	w.Must(err)
	return decimal.NewFromFloat(slices.Min(series.Bars.Low))
}

// slowPrices cancels its call when asked for a second page.
type slowPrices struct {
	*fixture
	cancel func()
	pages  int
}

func (p *slowPrices) PriceHistory(ctx context.Context, symbol string, from int64) (feed.PriceHistory, error) {
	priceHistory, err := p.market.PriceHistory(ctx, symbol, from)
	p.pages++
	if p.pages == 2 {
		p.cancel()
	}
	return priceHistory, err
}

func TestALongDowntimeMissesNoMinute(t *testing.T) {
	for _, interrupted := range []bool{false, true} {
		w := newFixture(t)
		w.SetTime(time.Date(2026, 3, 10, 0, 0, 0, 0, time.UTC))
		end := w.Now().AddDate(0, 0, 60)
		lowestAsk := w.lowOf(api.Day, w.Now(), end).Add(number("0.01"))
		w.place(fmt.Sprint("buy 1 DEMO-STOCK limit=", lowestAsk))
		w.place(fmt.Sprint("buy 2 DEMO-STOCK limit=", lowestAsk.Sub(number("0.01"))))
		w.SetTime(end)
		for calls := 1; interrupted; calls++ {
			ctx, cancel := context.WithCancel(t.Context())
			w.options.Prices = &slowPrices{fixture: w, cancel: cancel}
			_, err := w.broker().Account(ctx)
			cancel()
			interrupted = err != nil
			if calls > 20 || calls == 1 && !interrupted {
				t.Fatalf("call %d gave %v; want one week's progress with each", calls, err)
			}
		}
		w.options.Prices = w.market
		w.wantFills(fmt.Sprint("buy 1 at ", lowestAsk))
	}
}

func TestALiveOrderIgnoresTheStartOfItsMinute(t *testing.T) {
	w, tried := newFixture(t), 0
	for range 30 {
		minute := w.Now().Truncate(time.Minute).Add(time.Minute)
		w.SetTime(minute.Add(50 * time.Second))
		low := w.lowOf(api.Minute, minute, w.Now())
		later, err := demo.New(func() time.Time {
			return minute.Add(59 * time.Second)
		}).PriceHistory(t.Context(), "DEMO-STOCK", w.Now().Unix())
		w.Must(err)
		if slices.Min(later.Bars.Low) <= low.InexactFloat64() {
			continue
		}
		tried++
		resting := w.place(fmt.Sprint("buy 1 DEMO-STOCK limit=", low.Add(number("0.01"))))
		w.SetTime(minute.Add(59 * time.Second))
		w.Must(w.broker().Cancel(t.Context(), resting))
	}
	w.Is("true", tried > 10)
	w.wantFills("")
}

func TestOnlyAChangeIsSaved(t *testing.T) {
	w := newFixture(t)
	w.list("ABC", "100")
	w.place("buy 1 ABC sl=1")
	w.Is("1", w.saves())
	w.Advance(time.Hour)
	w.account()
	w.refused("buy 1000000 ABC", api.BrokerRejected, "margin")
	w.Is("1", w.saves())
	w.place("buy 1 DEMO-STOCK sl=1")
	for range 300 {
		w.Advance(time.Second / 2)
		w.account()
	}
	w.Is("4", w.saves())
}

func TestADayOrderPlacedAfterTheCloseLastsTheNextSession(t *testing.T) {
	w := newFixture(t)
	w.market.Overrides["DEMO-STOCK"] = marketdata.Override{MarketHours: api.MarketHours{Calendar: "XNYS"}}
	w.SetTime(time.Date(2026, 11, 25, 22, 0, 0, 0, time.UTC)) // Thanksgiving follows, and then a half day
	order := w.place("buy 1 DEMO-STOCK limit=1 tif=day")
	w.SetTime(time.Date(2026, 11, 27, 17, 59, 59, 0, time.UTC))
	w.Is(api.Accepted, w.order(order).Status)
	w.Advance(time.Second)
	w.Is(api.Expired, w.order(order).Status)
}
