// Package mt5test is a fake mt5-httpapi with a terminal and a trade server behind it.
// Like them it reckons in doubles, and on the server's wall clock.
package mt5test

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // for New York

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// The token that the fake accepts, and the path of its account.
const (
	Token = "s3cret-token"
	Base  = "/broker/account"
)

type object = map[string]any

// Symbol is a specification and a price.
type Symbol struct {
	Path, Base, Currency          string
	Digits                        int
	Contract, Min, Step           float64
	Bid, Spread                   float64
	TickValue, InitialMargin      float64
	CalcMode, Execution           int
	Filling, GTCMode, SilentTicks int
}

// Fake is one account in US dollars. Change it inside Do.
type Fake struct {
	*upstreamtest.Server
	Now func() time.Time
	// Wall is what the server's clock shows, and Offset what the bridge takes off it.
	Wall   func(time.Time) int64
	Offset int64

	Login                 int64
	TradeServer           string
	TradeMode, MarginMode int
	Disconnected, NoAlgo  bool
	// Unreadable are paths whose terminal call fails, which the bridge reports as an empty list.
	Unreadable []string
	// Comment, if set, replaces every order's.
	Comment string
	// Depth, if set, is the most lots that a market order gets.
	Depth float64
	// Commission is per lot and side.
	Commission float64
	// TickAge is how long ago the market closed.
	TickAge time.Duration
	// Ticking makes each tick a millisecond later than the last, though the clock stands still.
	Ticking bool
	// Loading is a terminal that has restarted: it is connected, but has no positions, margin or history yet.
	Loading bool
	// Frozen puts every position's stop and target inside the server's freeze distance.
	Frozen bool
	// TradesDeadTickets is a netting server that takes a close of a position that has gone for a plain order.
	// Whether real ones do is unconfirmed.
	TradesDeadTickets bool
	// MaxBars is the terminal's setting. A read of that many bars fails.
	MaxBars int

	Symbols        map[string]*Symbol
	Positions      []*Position
	Pending, Ended []*Order
	Deals          []*Deal
	balance        float64
	tickets        uint64
	routes         *http.ServeMux
	ticks          int64
	planned
}

// New serves a hedging demo account of 100,000 on a server that is 7 hours ahead of New York.
func New(t testing.TB, now func() time.Time) *Fake {
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	f := &Fake{
		Now: now, MarginMode: 2, MaxBars: 100_000, balance: 100_000, tickets: 1 << 53, routes: http.NewServeMux(),
	}
	f.Login, f.TradeServer = 7001234, "Example-Demo"
	f.Wall = func(at time.Time) int64 {
		_, offset := at.In(newYork).Zone()
		return at.Unix() + int64(offset) + 7*3600
	}
	f.Symbols = map[string]*Symbol{
		"EURUSD": {
			Path: `Forex\Major`, Base: "EUR", Currency: "USD", Digits: 5, Contract: 1e5, Min: 0.01, Step: 0.01,
			Bid: 1.1, Spread: 0.0002, Execution: 2, Filling: 1,
		},
		"USDJPY": {
			Path: `Forex\Major`, Base: "USD", Currency: "JPY", Digits: 3, Contract: 1e5, Min: 0.01, Step: 0.01,
			Bid: 160, Spread: 0.02, Execution: 2, Filling: 2,
		},
		"#Gold m": {
			Path: "Metals", Base: "XAU", Currency: "USD", Digits: 2, Contract: 100, Min: 0.05, Step: 0.01, Bid: 2000,
			Spread: 0.3, CalcMode: 4, Execution: 2, Filling: 3,
		},
		"ACME": {
			Path: "Shares", Base: "USD", Currency: "USD", Digits: 2, Contract: 1, Min: 1, Step: 1, Bid: 200,
			Spread: 0.04, CalcMode: 4, Execution: 2, Filling: 1,
		},
	}
	f.Deals = []*Deal{{Ticket: f.ticket(), Type: 2, Profit: f.balance, stamp: stamp{at: now().AddDate(-1, 0, 0)}}}
	f.route()
	f.Server = upstreamtest.NewServer(t, http.HandlerFunc(f.serve))
	return f
}

// Address is the account's url.
func (f *Fake) Address() string { return f.URL + Base }

func (f *Fake) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Header.Get("Authorization") != "Bearer "+Token:
		upstreamtest.HTMLPage(http.StatusUnauthorized)(w, r, nil)
	case f.rebooting:
		upstreamtest.HTMLPage(http.StatusBadGateway)(w, r, nil)
	case strings.Contains(r.URL.EscapedPath(), "%2F"): // nginx decodes it, and then no route matches
		upstreamtest.HTMLPage(http.StatusNotFound)(w, r, nil)
	case r.Method == http.MethodGet && f.listsNothing(strings.TrimPrefix(r.URL.Path, Base)):
		upstreamtest.JSON(w, http.StatusOK, []int{})
	default:
		f.routes.ServeHTTP(w, r)
	}
}

func (f *Fake) listsNothing(path string) bool {
	loading := f.Loading && (path == "/positions" || path == "/orders" || strings.HasPrefix(path, "/history/"))
	return loading || slices.Contains(f.Unreadable, path)
}

func failure(status int, text string) (int, any) { return status, object{"error": text} }

func (f *Fake) route() {
	for pattern, answer := range map[string]func(*http.Request) (int, any){
		"GET /terminal": func(*http.Request) (int, any) {
			return http.StatusOK, object{
				"connected": !f.Disconnected, "trade_allowed": !f.NoAlgo, "maxbars": f.MaxBars,
				"broker_utc_offset_seconds": f.Offset,
			}
		},
		"GET /account": f.account,
		"GET /positions": func(*http.Request) (int, any) {
			return http.StatusOK, f.listPositions()
		},
		"GET /orders": func(*http.Request) (int, any) {
			return http.StatusOK, append([]*Order{}, f.Pending...)
		},
		"GET /history/orders": func(r *http.Request) (int, any) { return between(f, r, f.Ended) },
		"GET /history/deals":  func(r *http.Request) (int, any) { return between(f, r, f.Deals) },
		"GET /symbols": func(*http.Request) (int, any) {
			return http.StatusOK, slices.Sorted(maps.Keys(f.Symbols))
		},
		"GET /symbols/{symbol}":       f.specification,
		"GET /symbols/{symbol}/tick":  f.tick,
		"GET /symbols/{symbol}/rates": f.rates,
		"POST /orders":                f.place,
		"PUT /orders/{ticket}":        f.modify,
		"DELETE /orders/{ticket}":     f.cancel,
		"PUT /positions/{ticket}":     f.protect,
	} {
		f.routes.HandleFunc(strings.Replace(pattern, " ", " "+Base, 1), func(w http.ResponseWriter, r *http.Request) {
			status, body := failure(http.StatusNotFound, "Symbol "+r.PathValue("symbol")+" not found")
			if name := r.PathValue("symbol"); name == "" || f.Symbols[name] != nil {
				status, body = answer(r)
			}
			upstreamtest.JSON(w, status, body)
		})
	}
}

// decode refuses another content type, an unknown key and a null.
func decode(r *http.Request, into any) bool {
	var raw json.RawMessage
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&raw) != nil ||
		strings.Contains(string(raw), ":null") {
		return false
	}
	decoder := json.NewDecoder(strings.NewReader(string(raw)))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into) == nil
}

func (f *Fake) reported(at time.Time) int64 { return f.Wall(at) - f.Offset }

// stamp is when something happened.
type stamp struct {
	Millis int64 `json:"time_msc,omitempty"`
	Done   int64 `json:"time_done_msc,omitempty"`
	at     time.Time
}

func (o *Order) shown(f *Fake) int64 {
	o.Done = f.reported(o.at) * 1000
	return o.Done / 1000
}
func (d *Deal) shown(f *Fake) int64 {
	d.Millis = f.reported(d.at) * 1000
	return d.Millis / 1000
}

func between[Row interface{ shown(*Fake) int64 }](f *Fake, r *http.Request, rows []Row) (int, any) {
	from, badFrom := strconv.ParseInt(r.FormValue("from"), 10, 64)
	to, badTo := strconv.ParseInt(r.FormValue("to"), 10, 64)
	if badFrom != nil || badTo != nil {
		return failure(http.StatusBadRequest, "'from' and 'to' are required")
	}
	return http.StatusOK, slices.DeleteFunc(append([]Row{}, rows...), func(row Row) bool {
		return row.shown(f) < from || row.shown(f) > to
	})
}

func (f *Fake) account(*http.Request) (int, any) {
	profit, margin := f.exposure()
	if f.Loading {
		profit, margin = 0, 0
	}
	return http.StatusOK, object{
		"login": f.Login, "server": f.TradeServer,
		"currency": "USD", "leverage": leverage, "trade_mode": f.TradeMode, "margin_mode": f.MarginMode,
		"balance": f.balance, "profit": profit, "equity": f.balance + profit, "margin": margin,
		"margin_free": f.balance + profit - margin,
	}
}
