// Package indstockstest is INDstocks' market data in memory, with the same bars as the fake of Kite.
package indstockstest

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// Token is the one that it accepts.
const Token = "fakeindtoken"

type object = map[string]any

var lists = map[string]string{
	"equity": `EXCH,SEGMENT,SECURITY_ID,INSTRUMENT_NAME,TRADING_SYMBOL,LOT_UNITS,TICK_SIZE,SERIES,SYMBOL_NAME
NSE,E,1594,EQUITY,INFY,1,5,EQ,INFOSYS
NSE,E,9001,EQUITY,INFY,1,1,N1,INFOSYS BOND
NSE,E,9002,EQUITY,,,,,
NSE,E,9003,EQUITY,SHORTROW
BSE,E,500209,EQUITY,INFY,1,5,A,INFOSYS
`,
	"index": "EXCH,SEGMENT,SECURITY_ID\nNSE,NIFTY 50,40000001\nNSE,Bank Nifty,40000003\nBSE,SENSEX,40000006\n",
}

func quotes(code string) object {
	book := object{
		"depth": []object{{"buy": object{"price": "1,498.95", "quantity": "5,82,909"}, "sell": object{
			"price": "1,499.10", "quantity": "12",
		}}},
	}
	return map[string]object{
		"NSE_1594": {
			"live_price": 1499, "day_open": 1490, "day_high": 1505, "day_low": 1488, "prev_close": 1495,
			"volume": 582909, "market_depth": book,
		},
		"BSE_500209":    {"live_price": 1499, "market_depth": object{code: book}},
		"NIDX_40000003": {"live_price": 52000},
		"BIDX_40000006": {"live_price": 80000},
	}[code]
}

// New serves the fake until the test ends.
func New(t testing.TB, now func() time.Time) *upstreamtest.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /market/instruments", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, lists[r.FormValue("source")])
	})
	routes.HandleFunc("GET /market/quotes/full", func(w http.ResponseWriter, r *http.Request) {
		code := r.FormValue("scrip-codes")
		if quotes(code) == nil {
			upstreamtest.JSON(w, http.StatusBadRequest, object{"success": false, "message": "Invalid scrip codes"})
			return
		}
		upstreamtest.JSON(w, http.StatusOK, object{"status": "success", "data": object{code: quotes(code)}})
	})
	routes.HandleFunc("GET /market/historical/{interval}", func(w http.ResponseWriter, r *http.Request) {
		upstreamtest.JSON(w, http.StatusOK,
			object{"success": true, "data": object{r.FormValue("scrip-codes"): object{"candles": candles(r, now())}}})
	})
	return upstreamtest.NewServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != Token {
			upstreamtest.JSON(w, http.StatusForbidden,
				object{"status": "error", "error_type": "TokenException", "message": "Token expired"})
			return
		}
		routes.ServeHTTP(w, r)
	}))
}

// candles cuts a window that is too long without saying so, and is null for none.
func candles(r *http.Request, now time.Time) (bars []object) {
	start, _ := strconv.ParseInt(r.FormValue("start_time"), 10, 64)
	end, _ := strconv.ParseInt(r.FormValue("end_time"), 10, 64)
	length, days := 24*time.Hour, int64(365)
	if count, intraday := strings.CutSuffix(r.PathValue("interval"), "minute"); intraday {
		minutes, _ := strconv.ParseInt(count, 10, 64)
		length, days = time.Duration(minutes)*time.Minute, 7+7*min(minutes/60, 1)
	}
	kitetest.EachBar(time.UnixMilli(max(start, end-days*86_400_000)), time.UnixMilli(min(end-1, now.UnixMilli())),
		length, func(at time.Time, price float64) {
			bars = append(bars, object{
				"ts": at.Unix(), "o": price, "h": price + 1, "l": price - 1, "c": price, "v": 10,
			})
		})
	return bars
}
