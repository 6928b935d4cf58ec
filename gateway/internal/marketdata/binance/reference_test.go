//go:build reference

package binance_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

const recordings = "../../../../../shared/reference/feeds/data/binance"

// Expected values are read off the recordings.
func TestRecordedReplies(t *testing.T) {
	m, used := newMarket(t, 0), map[string]bool{}
	recording := func(name string) upstreamtest.Fault {
		body, err := os.ReadFile(filepath.Join(recordings, name+".json"))
		if err != nil {
			t.Fatal(err)
		}
		used[name] = true
		return upstreamtest.Answer(200, string(body))
	}
	for _, c := range []struct {
		timeframe string
		pages     []string
		from, to  int64
		want      string
	}{
		{"1d", []string{"1d_2019"}, 1546300800, 1577836800,
			"366 {1546300800 3701.23 3810.16 3642 3797.14 23741.687033} {1577836800 7195.24 7255 7175.15 7200.85 " +
				"16792.388165}"},
		{"1m", []string{"1m_unaligned_start"}, 1588740088, 1588743688,
			"60 {1588740120 9033.34 9039.99 9032.75 9033.15 31.192968} {1588743660 9021.32 9024.06 9016 " +
				"9016.01 16.888516}"},
		// 1,471 hours, less a hole of three.
		{"1h", []string{"1h_page2", "1h_page1"}, 1588280400, 1593572400,
			"1468 {1588280400 8819.15 8849.8 8734.5 8761.92 3089.560545} {1593572400 9135.1 9141.66 9113.11 " +
				"9138.59 672.28175}"},
	} {
		for _, page := range c.pages {
			m.Once("klines", recording("klines_BTCUSDT_"+page))
		}
		series, err := m.history("BTCUSDT", c.timeframe, c.from, c.to, 9999)
		if err != nil {
			t.Fatal(err)
		}
		m.want(c.want, series.Bars.Len(), series.Bars.At(0), series.Bars.At(series.Bars.Len()-1))
	}

	m.Always("bookTicker", recording("bookTicker_BTCUSDT"))
	m.Always("exchangeInfo", recording("exchangeInfo_25_symbols"))
	quote, err := m.Quote(t.Context(), "BTCUSDT")
	m.want("6621.55 6622.1 <nil>", quote.Bid, quote.Ask, err)
	terms, err := m.Instrument(t.Context(), "BTCUSDT")
	// 5 ÷ 6621.55
	m.want("BTC USDT 0.01 0.00001 0.00076 <nil>", terms.BaseCurrency, terms.Currency, terms.Tick, terms.Step,
		terms.MinQuantity, err)
	m.Mend()
	m.Always("bookTicker", upstreamtest.Answer(200, `{"symbol":"EOSETH","bidPrice":"0","askPrice":"0"}`))
	m.Always("exchangeInfo", recording("exchangeInfo_25_symbols"))
	terms, err = m.Instrument(t.Context(), "EOSETH")
	m.want("EOS ETH not trading: BREAK <nil>", terms.BaseCurrency, terms.Currency, terms.Hours, err)

	files, err := os.ReadDir(recordings)
	m.want(fmt.Sprint(len(used), " <nil>"), len(files), err)
}
