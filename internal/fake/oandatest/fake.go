// Package oandatest is a fake of OANDA's v20 REST API, written from its published spec.
package oandatest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// The credentials that the fake accepts.
const (
	Account = "101-004-1234567-001"
	Token   = "0123456789abcdef-fedcba9876543210"
)

// Fake is one account of 100,000 USD. Change its fields before the first request, or inside Do.
type Fake struct {
	*upstreamtest.Server
	Hedging, LinkedToMT4 bool
	// Halted cancels market orders, as over a weekend.
	Halted bool
	// EmptyBook leaves only the close-out prices.
	EmptyBook bool
	// Liquidity, if not 0, is the most units that one fill has.
	Liquidity int64
	// Commission is charged on each fill.
	Commission decimal.Decimal
	// Financing is earned, or if negative paid, on each trade that a fill reduces.
	Financing decimal.Decimal
	// PageSize is the most transactions in a reply.
	PageSize int
	// LongGap is how sinceid answers when more than a page of transactions follow. OANDA does not document it.
	LongGap LongGap
	// KeepsEndedOrders answers for orders that have ended, as the spec says. By default they are not found, as
	// users report.
	KeepsEndedOrders bool
	// EchoesCloseID keeps the client id of a position's close, which no recorded reply shows.
	EchoesCloseID bool
	// FIFO applies the US rule that a trade with a stop or target must differ in size from the others.
	FIFO bool
	// GuaranteedStops is the account's guaranteedStopLossOrderMode: DISABLED, ALLOWED or REQUIRED.
	GuaranteedStops string
	// HeartbeatEvery is 5 seconds at OANDA.
	HeartbeatEvery time.Duration
	// SilentStreams keeps streams open, but sends nothing on them.
	SilentStreams bool
	Now           func() time.Time

	hidePositions, refuseCloses bool
	rateLimit                   *upstreamtest.RateLimit

	t       testing.TB
	balance decimal.Decimal
	bids    map[string]decimal.Decimal
	trades  []*trade
	orders  []*entity
	log     []entity
}

// LongGap is a way to answer for more transactions than a reply holds.
type LongGap int

// The ways.
const (
	OldestPage LongGap = iota
	NewestPage
	RefuseRange
)

// New serves a fake until the test ends. The bids are EUR_USD 1.1, USD_JPY 160, XAU_USD 2000 and DE30_EUR 18000; the
// spread is 10 ticks.
func New(t testing.TB) *Fake {
	f := &Fake{t: t, PageSize: 1000, Now: time.Now, balance: number("100000"), bids: map[string]decimal.Decimal{
		"EUR_USD": number("1.1"), "USD_JPY": number("160"), "XAU_USD": number("2000"), "DE30_EUR": number("18000"),
	}}
	f.GuaranteedStops, f.HeartbeatEvery = "DISABLED", 5*time.Second
	f.record(entity{Type: "CREATE"})
	mux := http.NewServeMux()
	const account = "/v3/accounts/{account}"
	for pattern, handle := range map[string]func(*http.Request) (int, reply){
		"GET /v3/accounts": f.listAccounts, "GET " + account: f.getAccount,
		"GET " + account + "/instruments": f.listInstruments, "GET " + account + "/pricing": f.pricing,
		"GET /v3/instruments/{name}/candles": f.candles,
		"GET " + account + "/transactions":   f.listPages, "GET " + account + "/transactions/idrange": f.idRange,
		"GET " + account + "/transactions/sinceid": f.sinceID,
		"GET " + account + "/transactions/{id}":    f.getTransaction,
		"POST " + account + "/orders":              f.createOrder, "GET " + account + "/orders/{order}": f.getOrder,
		"PUT " + account + "/orders/{order}":         f.replaceOrder,
		"PUT " + account + "/orders/{order}/cancel":  f.cancelOrder,
		"PUT " + account + "/trades/{trade}/close":   f.closeTrade,
		"PUT " + account + "/trades/{trade}/orders":  f.setDependents,
		"PUT " + account + "/positions/{name}/close": f.closePosition,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			status, body := f.authorize(r, handle)
			upstreamtest.JSON(w, status, body)
		})
	}
	streams := http.NewServeMux()
	streams.Handle("GET "+account+"/transactions/stream", f.stream(f.newTransactions))
	streams.Handle("GET "+account+"/pricing/stream", f.stream(f.newPrices))
	f.Server = upstreamtest.NewServer(t, upstreamtest.WithStreams{Handler: mux, Streams: streams})
	return f
}

func (f *Fake) authorize(r *http.Request, handle func(*http.Request) (int, reply)) (int, reply) {
	switch account := r.PathValue("account"); {
	case f.rateLimit != nil && !f.rateLimit.Allow():
		return problem(http.StatusTooManyRequests, "Rate limit violation. Allowed rate: 120 requests per second")
	case r.Header.Get("Authorization") != "Bearer "+Token:
		return problem(http.StatusUnauthorized, "Insufficient authorization to perform request.")
	case account != "" && account != Account:
		return problem(http.StatusForbidden, "The provided request was forbidden.")
	case r.ContentLength > 0 && r.Header.Get("Content-Type") != "application/json":
		return problem(http.StatusUnsupportedMediaType, "Unsupported content type")
	}
	status, body := handle(r)
	body.LastTransactionID = strconv.Itoa(len(f.log))
	return status, body
}

func problem(status int, message string) (int, reply) { return status, reply{ErrorMessage: message} }

// decode refuses an unknown field, and a number that is not a string.
func (f *Fake) decode(r *http.Request, body any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(body)
	if err != nil {
		f.t.Errorf("%s %s: %v", r.Method, r.URL.Path, err)
	}
	return err == nil
}

var number = decimal.RequireFromString

func stamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000000000Z") }

// record adds a transaction. An order has the id of the one that made it, and a trade that of its fill.
func (f *Fake) record(t entity) *entity {
	t.ID, t.Time = strconv.Itoa(len(f.log)+1), stamp(f.Now())
	f.log = append(f.log, t)
	return &t
}

// Move sets an instrument's bid, and fills what that triggers.
func (f *Fake) Move(name string, bid decimal.Decimal) {
	f.Do(func() {
		f.bids[name] = bid
		for _, o := range f.orders {
			f.trigger(o)
		}
	})
}

// EndDay passes 17:00 in New York.
func (f *Fake) EndDay() {
	f.Do(func() {
		for _, o := range f.orders {
			if o.State == pending && o.TimeInForce == "GFD" {
				f.cancel(o, "TIME_IN_FORCE_EXPIRED")
			}
		}
	})
}

// Finance books a day's financing, which is negative if it is paid.
func (f *Fake) Finance(amount decimal.Decimal) {
	f.Do(func() {
		f.balance = f.balance.Add(amount)
		f.record(entity{Type: "DAILY_FINANCING", Financing: money(amount)})
	})
}

// CloseOut closes each side of an instrument with one order, as for want of margin.
func (f *Fake) CloseOut(name string) {
	f.Do(func() {
		for _, sign := range []int{1, -1} {
			if units := total(f.side(name, sign)); !units.IsZero() {
				f.open(entity{
					Type: "MARKET", Instrument: name, Units: units.Neg().String(), TimeInForce: "FOK",
					PositionFill: "REDUCE_ONLY",
				}, "MARGIN_CLOSEOUT")
			}
		}
	})
}

// Trades describes the open trades, oldest first, as in "EUR_USD 1000 stop 1.09000 target none; …".
func (f *Fake) Trades() string {
	var lines []string
	f.Do(func() {
		level := func(t *trade, kind string) string {
			if o := f.dependent(t, kind); o != nil {
				return o.Price
			}
			if o := f.dependent(t, "GUARANTEED_"+kind); o != nil {
				return o.Price + " guaranteed"
			}
			return "none"
		}
		for _, t := range f.trades {
			lines = append(lines, fmt.Sprintf("%s %s stop %s target %s", t.instrument, t.units, level(t, stopLoss),
				level(t, takeProfit)))
		}
	})
	return strings.Join(lines, "; ")
}

func (f *Fake) listAccounts(*http.Request) (int, reply) {
	own := accountProperties{ID: Account}
	if f.LinkedToMT4 {
		own.MT4AccountID = 7654321
	}
	return http.StatusOK, reply{Accounts: []accountProperties{{ID: "101-004-1234567-002", MT4AccountID: 1}, own}}
}

func (f *Fake) margins() (unrealised, used decimal.Decimal) {
	for _, t := range f.trades {
		unrealised, used = unrealised.Add(f.profit(t, t.units)), used.Add(f.margin(t.instrument, t.units))
	}
	return unrealised, used
}

func (f *Fake) getAccount(*http.Request) (int, reply) {
	unrealised, used := f.margins()
	nav := f.balance.Add(unrealised)
	a := &account{
		ID: Account, Currency: "USD", HedgingEnabled: f.Hedging, MarginRate: "0.02", Balance: money(f.balance),
		NAV:          money(nav),
		UnrealizedPL: money(unrealised), MarginUsed: money(used), MarginAvailable: money(nav.Sub(used)),
		Trades: []tradeSummary{}, Orders: []*entity{}, GuaranteedStops: f.GuaranteedStops,
	}
	for _, t := range slices.Backward(f.trades) {
		a.Trades = append(a.Trades, tradeSummary{
			ID: t.id, Instrument: t.instrument, Price: t.price.String(), OpenTime: t.opened, State: "OPEN",
			CurrentUnits: t.units.String(),
			UnrealizedPL: money(f.profit(t, t.units)), MarginUsed: money(f.margin(t.instrument, t.units)),
		})
	}
	for _, o := range f.orders {
		if o.State == pending {
			a.Orders = append(a.Orders, o)
		}
	}
	if f.hidePositions {
		f.hidePositions = false
		a.Trades = []tradeSummary{}
		a.Orders = slices.DeleteFunc(a.Orders, func(o *entity) bool { return o.TradeID != "" })
	}
	return http.StatusOK, reply{Account: a}
}

func money(amount decimal.Decimal) string { return amount.StringFixed(4) }

func whole(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func (f *Fake) getTransaction(r *http.Request) (int, reply) {
	if id := whole(r.PathValue("id")); id >= 1 && id <= len(f.log) {
		return http.StatusOK, reply{Transaction: &f.log[id-1]}
	}
	return problem(http.StatusNotFound, "The transaction ID specified does not exist")
}

// listPages gives addresses that it does not serve: a client must take only their ids.
func (f *Fake) listPages(r *http.Request) (int, reply) {
	from, err := time.Parse(time.RFC3339, r.FormValue("from"))
	if err != nil || whole(r.FormValue("pageSize")) > 1000 {
		return problem(http.StatusBadRequest, "Invalid value specified for 'from' or 'pageSize'")
	}
	pages := []string{}
	first := slices.IndexFunc(f.log, func(t entity) bool { return t.Time >= stamp(from) }) + 1
	for ; first > 0 && first <= len(f.log); first += f.PageSize {
		pages = append(pages, fmt.Sprintf("http://%s/elsewhere/transactions/idrange?from=%d&to=%d", r.Host, first,
			min(first+f.PageSize-1, len(f.log))))
	}
	return http.StatusOK, reply{Pages: pages}
}

func (f *Fake) idRange(r *http.Request) (int, reply) {
	from, to, kinds := whole(r.FormValue("from")), whole(r.FormValue("to")), r.FormValue("type")
	if from < 1 || to < from || to > len(f.log) || to-from >= f.PageSize {
		return problem(http.StatusRequestedRangeNotSatisfiable, "The transaction range is invalid")
	}
	return http.StatusOK, reply{Transactions: slices.DeleteFunc(slices.Clone(f.log[from-1:to]), func(t entity) bool {
		return kinds != "" && !slices.Contains(strings.Split(kinds, ","), t.Type)
	})}
}

func (f *Fake) sinceID(r *http.Request) (int, reply) {
	id := whole(r.FormValue("id"))
	long := len(f.log)-id > f.PageSize
	if id < 1 || id > len(f.log) || long && f.LongGap == RefuseRange {
		return problem(http.StatusRequestedRangeNotSatisfiable, "The transaction range is invalid")
	}
	if long && f.LongGap == NewestPage {
		id = len(f.log) - f.PageSize
	}
	return http.StatusOK, reply{Transactions: f.log[id:min(id+f.PageSize, len(f.log))]}
}
