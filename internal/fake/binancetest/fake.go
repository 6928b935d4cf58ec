// Package binancetest is a stand-in for Binance's public spot API, built from its documents.
package binancetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// Pair is one market.
type Pair struct {
	Base, Quote string
	Halted      bool
	// Filters is a JSON array; by default, BTCUSDT's.
	Filters string
	// Listed is the Unix time of its first trade. No bar starts in OutFrom..OutTo.
	Listed, OutFrom, OutTo int64
	// Price at a Unix time must move one way within any bar, as bars take it only at their ends.
	// It is the bid, and the ask is 0.01 more. A second's volume is 1.
	Price func(at int64) float64
}

// Fake is the service's state.
type Fake struct {
	Now   func() time.Time
	Pairs map[string]*Pair
	// Weight is what has been used.
	Weight int
}

const defaultFilters = `[
	{"filterType":"MARKET_LOT_SIZE","minQty":"0.00000000","maxQty":"97.00000000","stepSize":"0.00000000"},
	{"filterType":"NOTIONAL","minNotional":"5.00000000","maxNotional":"9000000.00000000"},
	{"filterType":"LOT_SIZE","minQty":"0.00001000","maxQty":"9000.00000000","stepSize":"0.00001000"},
	{"filterType":"PRICE_FILTER","minPrice":"0.01000000","maxPrice":"1000000.00000000","tickSize":"0.01000000"}]`

var routes = map[string]struct {
	weight     int
	parameters string
}{
	"time":              {1, ""},
	"exchangeInfo":      {20, "symbol showPermissionSets"},
	"ticker/bookTicker": {2, "symbol"},
	"klines":            {2, "symbol interval startTime endTime limit"},
}

func fail(w http.ResponseWriter, code int, message string) {
	w.WriteHeader(http.StatusBadRequest)
	_, _ = fmt.Fprintf(w, `{"code":%d,"msg":%q}`, code, message)
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/api/v3/")
	route, ok := routes[name]
	if !ok || r.Method != http.MethodGet {
		http.NotFound(w, r)
		return
	}
	f.Weight += route.weight
	w.Header().Set("X-MBX-USED-WEIGHT-1M", strconv.Itoa(f.Weight))
	for parameter := range r.URL.Query() {
		if !slices.Contains(strings.Fields(route.parameters), parameter) {
			fail(w, -1104, "Not all sent parameters were read.")
			return
		}
	}
	symbol := r.FormValue("symbol")
	switch pair := f.Pairs[symbol]; {
	case name == "time":
		_, _ = fmt.Fprintf(w, `{"serverTime":%d}`, f.Now().UnixMilli())
	case name == "ticker/bookTicker" && symbol == "":
		var books []json.RawMessage
		for symbol := range f.Pairs {
			books = append(books, f.book(symbol))
		}
		upstreamtest.JSON(w, http.StatusOK, books)
	case symbol != strings.ToUpper(symbol):
		fail(w, -1100, "Illegal characters found in parameter 'symbol'.")
	case pair == nil:
		fail(w, -1121, "Invalid symbol.")
	case name == "ticker/bookTicker":
		upstreamtest.JSON(w, http.StatusOK, f.book(symbol))
	case name == "exchangeInfo":
		status := map[bool]string{false: "TRADING", true: "BREAK"}[pair.Halted]
		_, _ = fmt.Fprintf(w,
			`{"timezone":"UTC","symbols":[{"symbol":%q,"status":%q,`+
				`"baseAsset":%q,"quoteAsset":%q,"quotePrecision":8,"filters":%s}]}`,
			symbol, status, pair.Base, pair.Quote, cmp.Or(pair.Filters, defaultFilters))
	default:
		f.klines(w, r, pair)
	}
}

func (f *Fake) book(symbol string) json.RawMessage {
	var bid, ask float64
	if pair := f.Pairs[symbol]; !pair.Halted {
		bid = pair.Price(f.Now().Unix())
		ask = bid + 0.01
	}
	return fmt.Appendf(nil,
		`{"symbol":%q,"bidPrice":"%.8f","bidQty":"1.00000000","askPrice":"%.8f","askQty":"1.00000000"}`, symbol, bid,
		ask)
}

func (f *Fake) klines(w http.ResponseWriter, r *http.Request, pair *Pair) {
	number := func(name string, otherwise int64) int64 {
		if value, err := strconv.ParseInt(r.FormValue(name), 10, 64); err == nil {
			return value
		}
		return otherwise
	}
	interval := r.FormValue("interval")
	if !slices.Contains(strings.Fields("1s 1m 3m 5m 15m 30m 1h 2h 4h 6h 8h 12h 1d 3d 1w 1M"), interval) {
		fail(w, -1120, "Invalid interval.")
		return
	}
	limit, now := number("limit", 500), f.Now().Unix()
	if limit < 1 || limit > 1000 {
		fail(w, -1130, "Data sent for parameter 'limit' is not valid.")
		return
	}
	timeframe, _ := api.ParseTimeframe(interval)
	first, last := timeframe.Start(pair.Listed), timeframe.Start(min(number("endTime", now*1000)/1000, now))
	start, step := last, -1
	if from := number("startTime", -1); from >= 0 { // the oldest bars from there
		start, step = max(first, timeframe.Add(timeframe.Start((from-1)/1000), 1)), 1
	}
	rows := []json.RawMessage{}
	for ; first <= start && start <= last && int64(len(rows)) < limit; start = timeframe.Add(start, step) {
		if start >= pair.OutFrom && start <= pair.OutTo {
			continue
		}
		closes := timeframe.Add(start, 1)
		open, latest := pair.Price(start), pair.Price(min(closes, now))
		rows = append(rows, fmt.Appendf(nil, `[%d,"%.8f","%.8f","%.8f","%.8f","%d.00000000",%d,"0",1,"0","0","0"]`,
			start*1000, open, max(open, latest), min(open, latest), latest, min(closes, now)-start, closes*1000-1))
	}
	if step < 0 {
		slices.Reverse(rows)
	}
	upstreamtest.JSON(w, http.StatusOK, rows)
}
