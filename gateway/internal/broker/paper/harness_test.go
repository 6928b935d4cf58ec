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
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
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

var price = brokertest.Price

// fileStart is a Monday.
var fileStart = time.Date(2024, 1, 8, 0, 0, 0, 0, time.UTC)

// fixture is an account of 100,000 USD on a real database, a folder of bar files and the demo market.
type fixture struct {
	*brokertest.Kit
	dir     string
	market  *marketdata.Market
	options paper.Options
	limits  *risk.LossLimits
	rows    map[string][]string
	length  time.Duration // of a bar
	stamp   time.Duration // the time of day of a download's rows
	writes  int
}

func newFixture(t testing.TB) *fixture {
	w := &fixture{
		Kit: brokertest.NewKit(t, time.Date(2026, 3, 10, 12, 0, 20, 0, time.UTC)), dir: t.TempDir(),
		rows: map[string][]string{}, length: 24 * time.Hour,
	}
	folder, err := files.New(w.dir, barfile.Options{}, w.Now)
	w.Must(err)
	forex := func(base, quote, tick string) marketdata.Override {
		return marketdata.Override{
			AssetClass: new(api.Forex), BaseCurrency: &base, Currency: &quote, Tick: price(tick), Leverage: price("20"),
		}
	}
	w.market = &marketdata.Market{Feeds: feed.NewChain(folder, demo.New(w.Now)), Now: w.Now,
		Overrides: map[string]marketdata.Override{
			"EURUSD": forex("EUR", "USD", "0.0001"), "USDJPY": forex("USD", "JPY", "0.01"),
			"CFD": {AssetClass: new(api.Commodity), Leverage: price("10")},
		}}
	w.options = paper.Options{
		Key: "paper", Cash: number("100000"), Currency: "USD", Store: w.Store, Prices: w.market, Now: w.Now,
	}
	return w
}

// broker is a new one each time, as nothing may be kept in memory.
func (w *fixture) broker() *paper.Broker {
	account := paper.New(w.options)
	if w.limits != nil {
		account.LimitLosses(*w.limits, nil)
	}
	return account
}

// list starts a symbol's file with three flat bars.
func (w *fixture) list(symbol, at string) {
	flat := strings.Repeat(at+" ", 4)
	w.bars(symbol, flat, flat, flat)
}

// bars appends bars, each "open high low close".
func (w *fixture) bars(symbol string, bars ...string) {
	for _, bar := range bars {
		start := fileStart.Add(time.Duration(len(w.rows[symbol])) * w.length)
		w.rows[symbol] = append(w.rows[symbol],
			start.Format(time.RFC3339)+","+strings.Join(strings.Fields(bar), ",")+",1\n")
	}
	path := filepath.Join(w.dir, symbol+".csv")
	w.Must(os.WriteFile(path, []byte("time,open,high,low,close,volume\n"+strings.Join(w.rows[symbol], "")), 0o600))
	// The feed waits before it reads a file that was modified just now.
	w.writes++
	w.Must(os.Chtimes(path, time.Time{}, fileStart.Add(time.Duration(w.writes)*time.Second)))
}

// rewrite replaces the last count bars.
func (w *fixture) rewrite(symbol string, count int, bars ...string) {
	w.rows[symbol] = w.rows[symbol][:len(w.rows[symbol])-count]
	w.bars(symbol, bars...)
}

// request reads "buy 10 ABC limit=99 stop=101 sl=95 tp=110 tif=day closes=1 oco".
func (w *fixture) request(text string) broker.Request {
	words := strings.Fields(text)
	r := w.MarketOrder(words[2], api.Side(words[0]), words[1])
	prices := map[string]**api.Decimal{
		"limit": &r.LimitPrice, "stop": &r.StopPrice, "sl": &r.StopLoss, "tp": &r.TakeProfit,
	}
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

func (w *fixture) place(text string) broker.Ref {
	w.Helper()
	order, err := w.broker().Place(w.Context(), w.request(text))
	w.Must(err)
	return broker.Ref{ID: order.ID, ClientID: order.ClientID}
}

func (w *fixture) refused(text string, code api.Code, message string) {
	w.Helper()
	_, err := w.broker().Place(w.Context(), w.request(text))
	w.Fails(err, code, message)
}

func (w *fixture) account() broker.Account {
	w.Helper()
	account, err := w.broker().Account(w.Context())
	w.Must(err)
	return account
}

func (w *fixture) order(ref broker.Ref) broker.Order {
	w.Helper()
	w.account()
	order, err := w.broker().Order(w.Context(), ref)
	w.Must(err)
	return order
}

func (w *fixture) fills() []broker.Fill {
	w.Helper()
	w.account()
	fills, _, err := w.broker().Fills(w.Context(), "")
	w.Must(err)
	return fills
}

// wantFills compares with "buy 10 at 99, sell 10 at 95 stopLoss".
func (w *fixture) wantFills(want string) {
	w.Helper()
	var got []string
	for _, f := range w.fills() {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s at %s %s", f.Side, f.Quantity, f.Price, f.Reason)))
	}
	w.Is(want, strings.Join(got, ", "))
}

func (w *fixture) wantBalances(cash, equity, margin string) {
	w.Helper()
	a := w.account()
	w.Is(cash+" "+equity+" "+margin, fmt.Sprint(a.Cash, a.Equity, a.MarginUsed))
}

func (w *fixture) spread(symbol, spread string) {
	override := w.market.Overrides[symbol]
	override.Spread = price(spread)
	w.market.Overrides[symbol] = override
}

func (w *fixture) protect(stop, target *api.Decimal) error {
	return w.broker().Protect(w.Context(), w.account().Positions[0], stop, target)
}

// saves counts the transactions that have written the account.
func (w *fixture) saves() (count int64) {
	w.Must(w.options.Store.Read(func(tx *store.Tx) error {
		rows, err := store.Select[int](tx, `SELECT revision, '0' FROM paper_accounts`)
		for _, row := range rows {
			count += row.Seq
		}
		return err
	}))
	return count
}
