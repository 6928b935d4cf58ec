package paper_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/demo"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/risk"
)

var number = decimal.RequireFromString

func price(text string) *api.Decimal { return new(number(text)) }

// fileStart is a Monday.
var fileStart = time.Date(2024, 1, 8, 0, 0, 0, 0, time.UTC)

// world is an account of 100,000 USD on a real database, a folder of bar files and the demo market.
type world struct {
	testing.TB
	now     time.Time
	dir     string
	market  *marketdata.Market
	options paper.Options
	limits  *risk.LossLimits
	rows    map[string][]string
	length  time.Duration // of a bar
	writes  int
	orders  int
}

func newWorld(t testing.TB) *world {
	w := &world{TB: t, now: time.Date(2026, 3, 10, 12, 0, 20, 0, time.UTC), dir: t.TempDir(), rows: map[string][]string{}, length: 24 * time.Hour}
	now := func() time.Time { return w.now }
	folder, err := files.New(w.dir, barfile.Options{}, now)
	w.must(err)
	forex := func(base, quote, tick string) marketdata.Override {
		return marketdata.Override{AssetClass: new(api.Forex), BaseCurrency: &base, Currency: &quote, Tick: price(tick), Leverage: price("20")}
	}
	w.market = &marketdata.Market{Feeds: feed.NewChain(folder, demo.New(now)), Now: now, Overrides: map[string]marketdata.Override{
		"EURUSD": forex("EUR", "USD", "0.0001"), "USDJPY": forex("USD", "JPY", "0.01"), "CFD": {AssetClass: new(api.Commodity), Leverage: price("10")},
	}}
	w.options = paper.Options{Key: "paper", Cash: number("100000"), Currency: "USD", Store: store.New(t.TempDir()), Prices: w.market, Now: now}
	t.Cleanup(func() { w.options.Store.Close() })
	return w
}

// broker is a new one each time, as nothing may be kept in memory.
func (w *world) broker() *paper.Broker {
	account := paper.New(w.options)
	if w.limits != nil {
		account.LimitLosses(*w.limits, nil)
	}
	return account
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// list starts a symbol's file with three flat bars.
func (w *world) list(symbol, at string) {
	flat := strings.Repeat(at+" ", 4)
	w.bars(symbol, flat, flat, flat)
}

// bars appends bars, each "open high low close".
func (w *world) bars(symbol string, bars ...string) {
	for _, bar := range bars {
		start := fileStart.Add(time.Duration(len(w.rows[symbol])) * w.length)
		w.rows[symbol] = append(w.rows[symbol], start.Format(time.RFC3339)+","+strings.Join(strings.Fields(bar), ",")+",1\n")
	}
	path := filepath.Join(w.dir, symbol+".csv")
	w.must(os.WriteFile(path, []byte("time,open,high,low,close,volume\n"+strings.Join(w.rows[symbol], "")), 0o600))
	// The feed waits before it reads a file that was modified just now.
	w.writes++
	w.must(os.Chtimes(path, time.Time{}, fileStart.Add(time.Duration(w.writes)*time.Second)))
}

// rewrite replaces the last count bars.
func (w *world) rewrite(symbol string, count int, bars ...string) {
	w.rows[symbol] = w.rows[symbol][:len(w.rows[symbol])-count]
	w.bars(symbol, bars...)
}

// request reads "buy 10 ABC limit=99 stop=101 sl=95 tp=110 tif=day closes=1 oco".
func (w *world) request(text string) broker.Request {
	words := strings.Fields(text)
	w.orders++
	r := broker.Request{
		ClientID: fmt.Sprintf("T%012d", w.orders),
		Terms:    api.Terms{Side: api.Side(words[0]), Quantity: number(words[1]), Symbol: words[2], Type: api.Market, TIF: api.GTC},
	}
	prices := map[string]**api.Decimal{"limit": &r.LimitPrice, "stop": &r.StopPrice, "sl": &r.StopLoss, "tp": &r.TakeProfit}
	for _, word := range words[3:] {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "tif":
			r.TIF = api.TimeInForce(value)
		case "closes":
			r.Closes = value
		case "oco":
			r.Type = api.OCO
		default:
			*prices[name] = price(value)
		}
	}
	switch {
	case r.LimitPrice != nil && r.StopPrice != nil:
		r.Type = api.StopLimit
	case r.LimitPrice != nil:
		r.Type = api.Limit
	case r.StopPrice != nil:
		r.Type = api.Stop
	}
	return r
}

func (w *world) place(text string) broker.Ref {
	w.Helper()
	order, err := w.broker().Place(w.Context(), w.request(text))
	w.must(err)
	return broker.Ref{ID: order.ID, ClientID: order.ClientID}
}

func (w *world) refused(text string, code api.Code, message string) {
	w.Helper()
	_, err := w.broker().Place(w.Context(), w.request(text))
	w.wantError(err, code, message)
}

func (w *world) wantError(err error, code api.Code, message string) {
	w.Helper()
	if !api.HasCode(err, code) || !strings.Contains(err.Error(), message) {
		w.Fatalf("got the error %v, want %s with %q", err, code, message)
	}
}

func (w *world) account() broker.Account {
	w.Helper()
	account, err := w.broker().Account(w.Context())
	w.must(err)
	return account
}

func (w *world) order(ref broker.Ref) broker.Order {
	w.Helper()
	w.account()
	order, err := w.broker().Order(w.Context(), ref)
	w.must(err)
	return order
}

func (w *world) fills() []broker.Fill {
	w.Helper()
	w.account()
	fills, _, err := w.broker().Fills(w.Context(), "")
	w.must(err)
	return fills
}

// wantFills compares with "buy 10 at 99, sell 10 at 95 stopLoss".
func (w *world) wantFills(want string) {
	w.Helper()
	var got []string
	for _, f := range w.fills() {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s at %s %s", f.Side, f.Quantity, f.Price, f.Reason)))
	}
	w.want("the fills", strings.Join(got, ", "), want)
}

func (w *world) wantBalances(cash, equity, margin string) {
	w.Helper()
	a := w.account()
	w.want("cash, equity and margin", fmt.Sprint(a.Cash, a.Equity, a.MarginUsed), cash+" "+equity+" "+margin)
}

func (w *world) want(what string, got any, want string) {
	w.Helper()
	if fmt.Sprint(got) != want {
		w.Fatalf("%s: got %q, want %q", what, fmt.Sprint(got), want)
	}
}

func (w *world) spread(symbol, spread string) {
	override := w.market.Overrides[symbol]
	override.Spread = price(spread)
	w.market.Overrides[symbol] = override
}

func (w *world) protect(stop, target *api.Decimal) error {
	return w.broker().Protect(w.Context(), w.account().Positions[0], stop, target)
}

// saves counts the transactions that have written the account.
func (w *world) saves() (count int64) {
	w.must(w.options.Store.Read(func(tx *store.Tx) error {
		rows, err := store.Select[int](tx, `SELECT revision, '0' FROM paper_accounts`)
		for _, row := range rows {
			count += row.Seq
		}
		return err
	}))
	return count
}
