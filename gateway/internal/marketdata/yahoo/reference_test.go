//go:build reference

package yahoo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const recordings = "../../../../../shared/reference/feeds/data/yahoo"

// Expected values are read off the recordings.
func TestRecordedReplies(t *testing.T) {
	days := func(count, first, last string) func(*world) {
		return func(w *world) {
			series := w.bars("X", "1D", feed.Query{From: unix("2020-01-01"), Limit: 9999})
			w.equal([]any{series.Bars.Len(), row(series, 0), row(series, -1), series.Forming},
				"["+count+" "+first+" "+last+" false]")
		}
	}
	terms := func(want string) func(*world) {
		return func(w *world) {
			quote, err := w.feed.Quote(w.Context(), "X")
			terms, _ := w.feed.Instrument(w.Context(), "X")
			w.equal([]any{
				quote.Symbol, quote.Last, quote.High, quote.Timestamp.Unix(), terms.AssetClass, terms.Currency,
				terms.Tick, terms.Hours, err,
			}, "["+want+" <nil>]")
		}
	}
	checks := map[string][]func(*world){
		"chart_AAPL_1d_split_dividend.json": {
			days("49", "2020-08-31 00:00 127.58 131 126 129.04 225702700",
				"2020-11-06 00:00 118.32 119.2 116.13 118.69 114457900"),
			terms("AAPL 244.87 246.01 1739998801 stock USD 0.01 09:30-16:00 America/New_York"),
		},
		"chart_AAPL_6mo_live_last.json": {
			days("127", "2025-04-30 00:00 209.3 213.58 206.67 212.5 52286500",
				"2025-10-29 00:00 269.275 271.41 267.11 269.7 43332154"),
			func(w *world) {
				quote, err := w.feed.Quote(w.Context(), "AAPL")
				w.equal([]any{quote.Open, quote.Change, quote.Volume, err}, "[269.275 0.7 43332154 <nil>]")
			},
		},
		"chart_NVDA_1d_2021_split_adjusted.json": {
			days("252", "2021-02-01 00:00 13.05325 13.27075 12.90275 13.237 217204000",
				"2022-01-28 00:00 22.012 22.858 21.296 22.84 543774000"),
		},
		"chart_GS2C.DE_5d_live_last.json": {
			days("5", "2025-10-23 00:00 19.58 19.8 19.3 19.738 4549",
				"2025-10-29 00:00 20.13 20.15 19.786 19.948 9179"),
		},
		"chart_BTC-USD_1d.json": {
			days("3", "2020-01-01 00:00 7194.892 7254.3306 7174.9443 7200.1743 18565664997",
				"2020-01-03 00:00 6984.4287 7413.7153 6914.996 7344.8843 28111481032"),
			terms("BTC-USD 97208.17 97372.1 1740051840 crypto USD 0.01 24/7"),
		},
		"chart_EURUSD_1d.json": {
			days("3", "2020-01-01 00:00 1.1220826 1.1228385 1.1159469 1.1220826 0",
				"2020-01-03 00:00 1.1170813 1.118068 1.1125698 1.1171438 0"),
			terms("EURUSD=X 1.0436 1.0449 1740052002 forex USD 0.00001 24/5"),
		},
		"chart_GC-F_1d.json": {
			days("1", "2020-01-02 00:00 1518.1 1528.7 1518 1524.5 214",
				"2020-01-02 00:00 1518.1 1528.7 1518 1524.5 214"),
			terms("GC=F 2952.5 2973.4 1740051311 commodity USD 0.01 00:00-23:59 America/New_York"),
		},
		"chart_OCDO.L_1d_pence.json": {
			days("1", "2020-01-02 00:00 12.795 12.8657 12.58 12.595 728520",
				"2020-01-02 00:00 12.795 12.8657 12.58 12.595 728520"),
			terms("OCDO.L 3.053 3.06507 1740051143 stock GBP 0.0001 08:00-16:30 Europe/London"),
		},
		"chart_AAPL_1m_empty.json": {func(w *world) {
			w.now.Store(unix("2025-02-03"))
			series, err := w.source.Bars(w.Context(),
				feed.Query{
					Symbol: "AAPL", Timeframe: api.Timeframe{Seconds: 60}, From: unix("2025-02-01"),
					To: unix("2025-02-02"), Limit: 9,
				})
			w.equal([]any{series.Bars.Len(), err}, "[0 <nil>]")
		}},
		"chart_dead_symbol.json": {func(w *world) {
			_, err := w.ask("CAPIO.ST", "1D", feed.Query{Limit: 1})
			w.fails(err, api.UnknownSymbol, "CAPIO.ST")
		}},
		"search_AAPL.json": {func(w *world) {
			found, err := w.feed.Search(w.Context(), "AAPL")
			w.equal([]any{len(found), found[:3], err}, "[6 [{AAPL } {AAPU } {AAPL251219C00120000 }] <nil>]")
		}},
	}
	files, err := os.ReadDir(recordings)
	if err != nil || len(files) != len(checks) {
		t.Fatalf("%d recordings for %d checks: %v", len(files), len(checks), err)
	}
	for name, all := range checks {
		t.Run(name, func(t *testing.T) {
			body, err := os.ReadFile(filepath.Join(recordings, name))
			if err != nil {
				t.Fatal(err)
			}
			w := newWorld(t, "2025-10-30 07:00")
			w.Always("", upstreamtest.Answer(200, string(body)))
			for _, check := range all {
				check(w)
			}
		})
	}
}
