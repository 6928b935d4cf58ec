// Package kitetest is a Kite Connect account in memory, built from Kite's documents.
package kitetest

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// The credentials that it starts with, and some of its symbols.
const (
	APIKey = "fakeapikey"
	Token  = "fakeaccesstoken"
	Share  = "NSE:INFY"
	Future = "NFO:NIFTY40JANFUT"
	Option = "NFO:NIFTY40JAN24000CE"

	tick = 0.05
	// futureLeverage is a future's value over its margin.
	futureLeverage = 8
	// freezeQuantity is NSE's for one order in NIFTY's futures and options.
	freezeQuantity = 1800
	// fundedShare is the part of an MTF purchase that Zerodha lends.
	fundedShare = 0.75
)

var ist = time.FixedZone("", 19800)

type object = map[string]any

type listing struct {
	token                       int
	name, expiry, kind, segment string
	strike, lot, last           float64
}

// Fake is the account and its server. Change its fields inside Do.
type Fake struct {
	*upstreamtest.Server
	// Token is the one that is valid now.
	Token string
	// UserID is whose it is.
	UserID string
	// Frozen leaves orders open whatever the price.
	Frozen bool
	// Depth, if set, is the most that an order fills in all.
	Depth float64
	// RefuseFired, if set, is why the order of each triggered GTT fails.
	RefuseFired string
	// HoldingsOn, if set, is the exchange that holdings are listed under.
	HoldingsOn string
	// LowerCircuit is the day's lowest price, in every symbol.
	LowerCircuit float64
	// FutureBand is how far from the reference price NSE takes a limit in an index future: 0.02, or by some accounts
	// 0.03.
	FutureBand float64
	// RegisteredIP, if set, is the only address that orders are taken from.
	RegisteredIP string
	// DematConsent is "physical" for an account with DDPI. Any other needs AuthoriseSales to sell holdings.
	DematConsent string
	// Brokerage, if set, is charged on each order, with a tax of 0.1% of its value. It is not taken from the funds.
	Brokerage float64
	// GrossHoldings leaves the day's sales in a holding's quantity. Kite's documents allow either.
	GrossHoldings bool
	// LossSign is the sign of a loss in m2m_unrealised, on which Kite's samples disagree.
	LossSign float64
	// PortfolioPrice, if set, is the last price in every holding and position, as when they lag.
	PortfolioPrice float64
	// HeartbeatEvery is a couple of seconds at Kite.
	HeartbeatEvery time.Duration
	// SilentStreams keeps WebSockets open, but sends nothing on them.
	SilentStreams bool

	refuseMarket bool
	authorisedOn string
	rateLimits   map[string]*upstreamtest.RateLimit
	testContext  context.Context
	now          func() time.Time
	listings     map[string]*listing
	cash         float64
	serial       int
	orders       []*order
	trades       []object
	gtts         []*gtt
	dayPositions map[key]*dayPosition
}

// New serves an account with ten million rupees.
func New(t testing.TB, now func() time.Time) *Fake {
	f := &Fake{Token: Token, UserID: "XY0001", now: now, cash: 1e7, dayPositions: map[key]*dayPosition{},
		listings: map[string]*listing{
			Share:               {408065, "INFOSYS", "", "EQ", "NSE", 0, 1, 1500},
			"BSE:INFY":          {128053508, "INFOSYS", "", "EQ", "BSE", 0, 1, 1500},
			"NSE:M&M":           {519937, "MAHINDRA & MAHINDRA", "", "EQ", "NSE", 0, 1, 3000},
			"NSE:NIFTY 50":      {256265, "NIFTY 50", "", "EQ", "INDICES", 0, 0, 24030},
			Future:              {1001, "NIFTY", "2040-01-31", "FUT", "NFO-FUT", 0, 65, 24000},
			"MCX:GOLDM40FEBFUT": {1002, "GOLDM", "2040-02-03", "FUT", "MCX-FUT", 0, 1, 90000},
		}}
	for series, expiry := range map[string]string{
		"NIFTY20JAN": "2020-01-30", "NIFTY40JAN": "2040-01-31", "NIFTY40FEB": "2040-02-28",
		"NIFTYNXT5040JAN": "2040-01-24",
	} {
		for strike := 23800; strike <= 24300; strike += 100 {
			for _, kind := range []string{"CE", "PE"} {
				f.listings[fmt.Sprint("NFO:", series, strike, kind)] =
					&listing{
						2000 + len(f.listings), series[:len(series)-5], expiry, kind, "NFO-OPT", float64(strike), 65,
						200,
					}
			}
		}
	}
	f.DematConsent, f.LossSign, f.HeartbeatEvery, f.testContext = "physical", 1, 2*time.Second, t.Context()
	f.FutureBand = 0.02
	routes := http.NewServeMux()
	routes.HandleFunc("GET /instruments/{exchange}", f.serveList)
	for pattern, answer := range map[string]func(*http.Request) any{
		"GET /quote": f.quotes, "GET /instruments/historical/{token}/{interval}": f.candles,
		"POST /margins/basket": f.basket, "POST /charges/orders": f.charges,
		"GET /user/margins": f.margins, "GET /portfolio/holdings": f.holdings,
		"GET /portfolio/positions": f.positions,
		"GET /user/profile":        f.profile,
		"GET /orders":              func(*http.Request) any { return append([]*order{}, f.orders...) },
		"GET /trades":              func(*http.Request) any { return append([]object{}, f.trades...) },
		"GET /gtt/triggers":        func(*http.Request) any { return append([]*gtt{}, f.gtts...) },
		"POST /orders/regular":     f.place, "PUT /orders/regular/{id}": f.modify,
		"DELETE /orders/regular/{id}": f.cancel,
		"POST /gtt/triggers":          f.saveGTT, "PUT /gtt/triggers/{id}": f.saveGTT,
		"DELETE /gtt/triggers/{id}": f.deleteGTT,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			data := answer(r)
			if message, refused := data.(refusal); refused {
				fail(w, http.StatusBadRequest, "InputException", string(message))
				return
			}
			upstreamtest.JSON(w, http.StatusOK, object{"status": "success", "data": data})
		})
	}
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Kite-Version") != "3" || r.Header.Get("Authorization") != "token "+APIKey+":"+f.Token {
			fail(w, http.StatusForbidden, "TokenException", "Incorrect `api_key` or `access_token`.")
			return
		}
		if !f.withinRateLimit(r) {
			fail(w, http.StatusTooManyRequests, "NetworkException", "Too many requests")
			return
		}
		if from, _, _ := net.SplitHostPort(r.RemoteAddr); isOrder(r) && f.RegisteredIP != "" && from != f.RegisteredIP {
			fail(w, http.StatusForbidden, "PermissionException", "IP ("+from+") is not allowed to place orders for "+
				"this app. Update allowed IPs on the Kite developer console.")
			return
		}
		routes.ServeHTTP(w, r)
	})
	streams := http.HandlerFunc(f.serveStream)
	f.Server = upstreamtest.NewServer(t, upstreamtest.WithStreams{Handler: guarded, Streams: streams})
	return f
}

type refusal string

func fail(w http.ResponseWriter, status int, kind, message string) {
	upstreamtest.JSON(w, status, object{"status": "error", "error_type": kind, "message": message, "data": nil})
}

func (f *Fake) stamp() string { return f.now().In(ist).Format(time.DateTime) }

func (f *Fake) nextID() int {
	f.serial++
	return 100000 + f.serial
}

func onTick(price float64) bool {
	return price > 0 && math.Abs(price/tick-math.Round(price/tick)) < 1e-6
}

func (f *Fake) serveList(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w,
		"instrument_token,exchange_token,tradingsymbol,name,last_price,expiry,strike,tick_size,lot_size,instrument_type,segment,exchange")
	for symbol, l := range f.listings {
		if exchange, name, _ := strings.Cut(symbol, ":"); exchange == r.PathValue("exchange") {
			fmt.Fprintf(w, "%d,1,%s,%q,0,%s,%v,%v,%v,%s,%s,%s\n", l.token, name, l.name, l.expiry, l.strike, tick,
				l.lot, l.kind, l.segment, exchange)
		}
	}
}

// quotes bids the last price, and asks a tick more.
func (f *Fake) quotes(r *http.Request) any {
	quotes := object{}
	for _, symbol := range r.URL.Query()["i"] {
		l := f.listings[symbol]
		if l == nil {
			continue
		}
		quote := object{
			"timestamp": f.stamp(), "last_price": l.last,
			"ohlc": object{"open": l.last, "high": l.last, "low": l.last, "close": l.last - 10},
		}
		if l.segment != "INDICES" {
			quote["volume"], quote["oi"], quote["lower_circuit_limit"] = 1200, 650, f.LowerCircuit
			quote["depth"] = object{
				"buy":  []object{{"price": l.last}, {"price": 0}},
				"sell": []object{{"price": l.last + tick}, {"price": 0}},
			}
		}
		quotes[symbol] = quote
	}
	return quotes
}

// EachBar visits the weekday bars of a length that start in from..to, with a
// price that is the day of the month plus 1000. A day's starts at midnight IST.
func EachBar(from, to time.Time, length time.Duration, visit func(start time.Time, price float64)) {
	year, month, date := from.In(ist).Date()
	for day := time.Date(year, month, date, 0, 0, 0, 0, ist); !day.After(to); day = day.AddDate(0, 0, 1) {
		start := day
		if length < 24*time.Hour {
			start = day.Add(9*time.Hour + 15*time.Minute)
		}
		for ; day.Weekday()%6 != 0 && start.Sub(day) < 15*time.Hour+30*time.Minute; start = start.Add(length) {
			if !start.Before(from) && !start.After(to) {
				visit(start, float64(1000+day.Day()))
			}
		}
	}
}

// candles goes on past now if asked to, as a source with invented bars would.
func (f *Fake) candles(r *http.Request) any {
	from, badFrom := time.ParseInLocation(time.DateTime, r.FormValue("from"), ist)
	to, badTo := time.ParseInLocation(time.DateTime, r.FormValue("to"), ist)
	length, most := 24*time.Hour, 2000*24*time.Hour
	if count, intraday := strings.CutSuffix(r.PathValue("interval"), "minute"); intraday {
		minutes, _ := strconv.Atoi(count)
		length, most = time.Duration(max(minutes, 1))*time.Minute, 60*24*time.Hour
	}
	if badFrom != nil || badTo != nil || to.Sub(from) > most {
		return refusal("invalid from date, or interval exceeds max limit")
	}
	candles := [][]any{}
	EachBar(from, to, length, func(start time.Time, price float64) {
		candles = append(candles,
			[]any{start.Format("2006-01-02T15:04:05-0700"), price, price + 1, price - 1, price, 10})
	})
	return object{"candles": candles}
}

func (f *Fake) basket(r *http.Request) any {
	var asked []order
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&asked) != nil ||
		len(asked) != 1 {
		return refusal("Invalid basket")
	}
	return object{"initial": object{"total": asked[0].Quantity * f.listings[asked[0].symbol()].last / futureLeverage}}
}

func (f *Fake) profile(*http.Request) any {
	return object{"user_id": f.UserID, "meta": object{"demat_consent": f.DematConsent}}
}

// charges is the virtual contract note. It answers in the order of the request, without the orders' ids.
func (f *Fake) charges(r *http.Request) any {
	var asked []order
	if r.Header.Get("Content-Type") != "application/json" || json.NewDecoder(r.Body).Decode(&asked) != nil {
		return refusal("Invalid orders")
	}
	rows := []object{}
	for _, o := range asked {
		if o.ID == "" || o.Variety == "" || o.Type == "" || o.Product == "" || o.sign() == 0 || o.Average <= 0 {
			return refusal("Invalid order params.")
		}
		var total float64
		if f.Brokerage > 0 {
			total = f.Brokerage + o.Quantity*o.Average/1000
		}
		rows = append(rows, object{"tradingsymbol": o.Name, "quantity": o.Quantity, "charges": object{"total": total}})
	}
	return rows
}
