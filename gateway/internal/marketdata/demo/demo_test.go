package demo_test

import (
	"context"
	"errors"
	"flag"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
)

var (
	ctx     = context.Background()
	named   = []string{"DEMO-STOCK", "DEMO-FX", "DEMO-GOLD", "DEMO-COIN"}
	symbols = rapid.SampledFrom(append([]string{"DEMO-001", "DEMO-025", "DEMO-050"}, named...))
	seconds = rapid.Int64Range(unix("2018-01-01 00:00:00"), unix("2100-01-01 00:00:00"))
	// wednesday is in the middle of a minute, a week and a month.
	wednesday = unix("2025-06-18 10:17:42")
)

// TestMain fixes the seed; -rapid.seed=0 asks for a random one.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

type fataler interface{ Fatal(args ...any) }

func unix(text string) int64 {
	at, err := time.Parse(time.DateTime, text)
	if err != nil {
		panic(err)
	}
	return at.Unix()
}

// marketAt has a clock in an awkward zone, which must make no difference.
func marketAt(now int64) *demo.Feed {
	return demo.New(func() time.Time { return time.Unix(now, 5e8).In(time.FixedZone("", -9*api.Hour-30*api.Minute)) })
}

func timeframe(text string) api.Timeframe {
	parsed, err := api.ParseTimeframe(text)
	if err != nil {
		panic(err)
	}
	return parsed
}

func between(t fataler, market *demo.Feed, symbol, frame string, from, to int64, limit int) feed.Series {
	series, err := market.Bars(ctx,
		feed.Query{Symbol: symbol, Timeframe: timeframe(frame), From: from, To: to, Limit: limit})
	if err != nil {
		t.Fatal(err)
	}
	return series
}

func newest(t fataler, market *demo.Feed, symbol, frame string, limit int) *indicators.Bars {
	return new(between(t, market, symbol, frame, math.MinInt64, math.MaxInt64, limit).Bars)
}

func TestCoarseBarsAreTheSumOfFineBars(t *testing.T) {
	pairs := rapid.SampledFrom([][2]string{
		{"5m", "1m"}, {"7m", "1m"}, {"1h", "1m"}, {"77m", "7m"}, {"4h", "15m"}, {"5h", "20m"}, {"1D", "1m"},
		{"3D", "9m"}, {"1W", "45m"}, {"2W", "1D"}, {"1M", "1h"}, {"3mo", "1M"}, {"5mo", "1D"}, {"1Y", "1M"},
		{"1Y", "1D"},
	})
	rapid.Check(t, func(t *rapid.T) {
		market, symbol, pair := marketAt(seconds.Draw(t, "now")), symbols.Draw(t, "symbol"), pairs.Draw(t, "pair")
		coarse := newest(t, market, symbol, pair[0], 3)
		for i, start := range coarse.Time {
			fine := between(t, market, symbol, pair[1], start, timeframe(pair[0]).Add(start, 1)-1, math.MaxInt).Bars
			want := indicators.Bar{
				Time: fine.Time[0], Open: fine.Open[0], High: slices.Max(fine.High), Low: slices.Min(fine.Low),
				Close: fine.Close[fine.Len()-1],
			}
			for _, volume := range fine.Volume {
				want.Volume += volume
			}
			if got := coarse.At(i); got != want {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}

func TestBarsAreWellFormedAndOnTheTick(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		market, symbol := marketAt(seconds.Draw(t, "now")), symbols.Draw(t, "symbol")
		terms, _ := market.Instrument(ctx, symbol)
		bars := newest(t, market, symbol, rapid.SampledFrom([]string{"1m", "13m", "1h", "1D"}).Draw(t, "timeframe"),
			200)
		for i := range bars.Len() {
			bar := bars.At(i)
			if bar.Low <= 0 || bar.Low > min(bar.Open, bar.Close) || bar.High < max(bar.Open, bar.Close) ||
				bar.Volume < 1 || bar.Volume != math.Floor(bar.Volume) {
				t.Fatalf("malformed: %+v", bar)
			}
			for _, price := range []float64{bar.Open, bar.High, bar.Low, bar.Close} {
				if _, fraction, _ := strings.Cut(strconv.FormatFloat(price, 'f', -1, 64),
					"."); len(fraction) > int(-terms.Tick.Exponent()) {
					t.Fatalf("%v is off the tick %v", price, terms.Tick)
				}
			}
		}
	})
}

func TestTimeOnlyAddsToBars(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now, symbol := seconds.Draw(t, "now"), symbols.Draw(t, "symbol")
		frame := rapid.SampledFrom([]string{"1m", "7m", "1h", "1D", "1W", "1M"}).Draw(t, "timeframe")
		later := marketAt(now + rapid.Int64Range(1, 2*timeframe(frame).Nominal()).Draw(t, "wait"))
		before := newest(t, marketAt(now), symbol, frame, 4)
		after := between(t, later, symbol, frame, before.Time[0], now, 4).Bars
		if diff := cmp.Diff(before.Slice(0, 3), after.Slice(0, 3)); diff != "" {
			t.Fatalf("closed bars changed: %s", diff)
		}
		if a, b := before.At(3), after.At(3); a.Time != b.Time || a.Open != b.Open || a.High > b.High ||
			a.Low < b.Low || a.Volume > b.Volume {
			t.Fatalf("the forming bar went from %+v to %+v", a, b)
		}
	})
}

func TestQuoteAgreesWithBars(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now, symbol := seconds.Draw(t, "now"), symbols.Draw(t, "symbol")
		market := marketAt(now)
		quote, err := market.Quote(ctx, strings.ToLower(symbol))
		if err != nil || quote.Symbol != symbol || quote.Timestamp != time.Unix(now, 0).UTC() {
			t.Fatalf("got %+v, %v", quote, err)
		}
		if !quote.Bid.LessThan(quote.Last) || !quote.Ask.Sub(quote.Last).Equal(quote.Last.Sub(quote.Bid)) {
			t.Fatalf("last is not the middle of a spread: %+v", quote)
		}
		days, last := newest(t, market, symbol, "1D", 2), quote.Last.InexactFloat64()
		today := indicators.Bar{
			Time: now - now%api.Day, Open: quote.Open.InexactFloat64(), High: quote.High.InexactFloat64(),
			Low:   quote.Low.InexactFloat64(),
			Close: last, Volume: quote.Volume.InexactFloat64(),
		}
		if today != days.At(1) || quote.Last.Sub(*quote.Change).InexactFloat64() != days.Close[0] {
			t.Fatalf("quote %+v, days %+v", quote, days)
		}
		if minute := newest(t, market, symbol, "1m", 1); minute.Close[0] != last {
			t.Fatalf("last %v, forming minute %+v", last, minute)
		}
		if final := between(t, marketAt(now+api.Hour), symbol, "1m", 0, now, 1).Bars; last < final.Low[0] ||
			last > final.High[0] {
			t.Fatalf("last %v is outside %+v", last, final)
		}
	})
}

func TestRangesAndLimits(t *testing.T) {
	const never = math.MaxInt64
	for name, test := range map[string]struct {
		frame         string
		from, to      int64
		limit         int
		want          []string
		forming, more bool
	}{
		"newest": {"1h", 0, never, 2, []string{"2025-06-18 09:00:00", "2025-06-18 10:00:00"}, true, true},
		"inclusive ends": {"1h", unix("2025-06-01 03:00:00"), unix("2025-06-01 04:00:00"), 2,
			[]string{"2025-06-01 03:00:00", "2025-06-01 04:00:00"}, false, false},
		"starts in range": {"1h", unix("2025-06-01 03:00:01"), unix("2025-06-01 04:59:59"), 9,
			[]string{"2025-06-01 04:00:00"}, false, false},
		"no start in range": {"1D", unix("2025-06-01 03:00:00"), unix("2025-06-01 04:00:00"), 9, nil, false, false},
		"first days": {"1D", math.MinInt64, unix("2015-01-01 23:00:00"), 9, []string{"2015-01-01 00:00:00"},
			false, false},
		"first whole week": {"1W", 0, unix("2015-01-06 00:00:00"), 9, []string{"2015-01-05 00:00:00"}, false, false},
		"months": {"1M", unix("2025-04-02 00:00:00"), never, 9,
			[]string{"2025-05-01 00:00:00", "2025-06-01 00:00:00"}, true, false},
		"future":         {"1m", wednesday + 1, never, 9, nil, false, false},
		"before history": {"1Y", math.MinInt64, 0, 9, nil, false, false},
	} {
		series := between(t, marketAt(wednesday), "demo-fx", test.frame, test.from, test.to, test.limit)
		var got []string
		for _, start := range series.Bars.Time {
			got = append(got, time.Unix(start, 0).UTC().Format(time.DateTime))
		}
		if !slices.Equal(got, test.want) || series.Forming != test.forming || series.More != test.more ||
			series.Symbol != "DEMO-FX" {
			t.Errorf("%s: got %s %v, forming %t, more %t", name, series.Symbol, got, series.Forming, series.More)
		}
	}
}

func TestRefusals(t *testing.T) {
	market := marketAt(wednesday)
	for _, symbol := range []string{"AAPL", "DEMO-000", "DEMO-051", ""} {
		_, quoteErr := market.Quote(ctx, symbol)
		_, termsErr := market.Instrument(ctx, symbol)
		_, barsErr := market.Bars(ctx, feed.Query{Symbol: symbol, Timeframe: timeframe("1D")})
		for _, err := range []error{quoteErr, termsErr, barsErr} {
			if !api.HasCode(err, api.UnknownSymbol) {
				t.Errorf("%q: got %v", symbol, err)
			}
		}
	}
	for _, frame := range []api.Timeframe{{}, {Seconds: 30}, {Seconds: 90}} {
		if _, err := market.Bars(ctx, feed.Query{Symbol: "DEMO-FX", Timeframe: frame}); !api.HasCode(err,
			api.Unsupported) {
			t.Errorf("%+v: got %v", frame, err)
		}
	}
	if _, err := marketAt(0).Quote(ctx, "DEMO-FX"); !api.HasCode(err, api.FeedUnavailable) {
		t.Errorf("in 1970: got %v", err)
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	if _, err := market.Bars(cancelled, feed.Query{
		Symbol: "DEMO-FX", Timeframe: timeframe("1m"), To: wednesday, Limit: 9,
	}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}

func TestContractTerms(t *testing.T) {
	for symbol, want := range map[string]string{
		"DEMO-STOCK": "stock /USD 0.01 0.01 1 1 1 1",
		"DEMO-017":   "stock /USD 0.01 0.01 1 1 1 1",
		"DEMO-FX":    "forex EUR/USD 0.00001 0.0001 1000 1000 100000 30",
		"DEMO-GOLD":  "commodity /USD 0.01 0.01 1 1 100 20",
		"DEMO-COIN":  "crypto /USD 0.01 1 0.0001 0.0001 1 1",
	} {
		terms, err := marketAt(wednesday).Instrument(ctx, symbol)
		got := string(terms.AssetClass) + " " + terms.BaseCurrency + "/" + terms.Currency
		for _, number := range []api.Decimal{
			terms.Tick, terms.Pip, terms.Step, terms.MinQuantity, terms.LotSize, terms.Leverage,
		} {
			got += " " + number.String()
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", symbol, got, err, want)
		}
	}
}

func BenchmarkBars(b *testing.B) {
	market := marketAt(wednesday)
	for _, frame := range []string{"1m", "7m", "1h", "1D", "1M"} {
		b.Run(frame, func(b *testing.B) {
			query, bars := feed.Query{Symbol: "DEMO-STOCK", Timeframe: timeframe(frame), To: wednesday, Limit: 2000}, 0
			for b.Loop() {
				series, _ := market.Bars(ctx, query)
				bars += series.Bars.Len()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(bars), "ns/bar")
		})
	}
}

func BenchmarkQuote(b *testing.B) {
	now := wednesday
	market := demo.New(func() time.Time { return time.Unix(now, 0) })
	for b.Loop() {
		now++
		if _, err := market.Quote(ctx, "DEMO-FX"); err != nil {
			b.Fatal(err)
		}
	}
}
