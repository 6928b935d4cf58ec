package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/binancetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
	"github.com/tickside/tickside/internal/fake/yahootest"
)

// publicFeeds are fakes of both feeds, with markets that never close, and a config that points at them.
type publicFeeds struct {
	yahoo, binance *upstreamtest.Server
	listings       map[string]*yahootest.Listing
	pairs          map[string]*binancetest.Pair
	config         string
}

func steadyAt(price float64) func(int64) float64 { return func(int64) float64 { return price } }

func alwaysOpen(name, kind, currency string, price float64) *yahootest.Listing {
	return &yahootest.Listing{
		Name: name, Type: kind, Currency: currency, Zone: time.UTC, Close: 24 * time.Hour, Weekends: true,
		Listed: time.Now().AddDate(-2, 0, 0).Unix(), Price: steadyAt(price),
	}
}

func newPublicFeeds(t *testing.T) *publicFeeds {
	listed := time.Now().AddDate(-2, 0, 0).Unix()
	f := &publicFeeds{
		listings: map[string]*yahootest.Listing{
			"AAPL": alwaysOpen("Apple Inc.", "EQUITY", "USD", 200), "OCDO.L": alwaysOpen("Ocado", "EQUITY", "GBp", 300),
			"GBPUSD=X": alwaysOpen("GBP/USD", "CURRENCY", "USD", 1.25),
			"ETHBTC":   alwaysOpen("A namesake", "EQUITY", "USD", 7),
		},
		pairs: map[string]*binancetest.Pair{
			"BTCUSDT": {Base: "BTC", Quote: "USDT", Listed: listed, Price: steadyAt(50_000)},
			"ETHBTC":  {Base: "ETH", Quote: "BTC", Listed: listed, Price: steadyAt(0.04)},
			"SOLEUR":  {Base: "SOL", Quote: "EUR", Listed: listed, Price: steadyAt(100)},
			"SOLBTC":  {Base: "SOL", Quote: "BTC", Listed: listed, Price: steadyAt(0.01), Filters: "[]"},
		},
	}
	f.yahoo = upstreamtest.NewServer(t, &yahootest.Fake{Now: time.Now, Listings: f.listings})
	f.binance = upstreamtest.NewServer(t, &binancetest.Fake{Now: time.Now, Pairs: f.pairs})
	f.config = writeConfig(t,
		fmt.Sprintf("feeds:\n  - {name: yahoo, url: %q}\n  - {name: binance, url: %q}\n", f.yahoo.URL, f.binance.URL))
	return f
}

func (f *publicFeeds) serve(t *testing.T, environment ...string) *server {
	return start(t, append(environment, "serve", "--enable-write", "--config", f.config, "--feeds", "yahoo,binance")...)
}

func TestPaperTradingOnPublicFeeds(t *testing.T) {
	t.Parallel()
	f := newPublicFeeds(t)
	s := f.serve(t)
	// 1,000 shares at 300p and $1.25 a pound cost $3,750.
	s.tool(t, "place_order", object{"symbol": "OCDO.L", "side": "buy", "quantity": 1000, "stopLoss": 2.9}).ok().
		shows(object{"status": "filled", "mode": "paper", "averagePrice": 3, "protected": true})
	s.tool(t, "get_account_balances", object{}).ok().shows(object{"cash": 96_250})
	s.tool(t, "close_position", object{"symbol": "OCDO.L"}).ok().shows(object{"status": "filled"})
	// 10 at an ask of 0.02 BTC and 50,000 USDT each.
	s.tool(t, "check_safety", object{
		"symbol": "SOLBTC", "side": "buy", "quantity": 10,
	}).ok().shows(object{"margin": 10_000})
	contains(t, asJSON(t, s.tool(t, "place_order", object{
		"symbol": "SOLEUR", "side": "buy", "quantity": 1,
	}).at("error")), "no feed has a rate")
	contains(t, asJSON(t, s.tool(t, "place_order", object{
		"symbol": "BTCUSDT", "side": "buy", "quantity": 0.00005,
	}).at("error")), "0.0001")

	s.tool(t, "place_order", object{"symbol": "BTCUSDT", "side": "buy", "quantity": 0.1, "stopLoss": 49_000}).ok().
		shows(object{"status": "filled", "averagePrice": 50_000.01})
	fell := time.Now().Unix()
	f.binance.Do(func() {
		f.pairs["BTCUSDT"].Price = func(at int64) float64 {
			return map[bool]float64{false: 50_000, true: 48_900}[at > fell]
		}
	})
	eventually(t, "the stop fills", func() bool {
		return asJSON(t, s.tool(t, "get_positions", object{}).ok().at("positions")) == "[]"
	})
	// At the stop, or below it if the fall came between two bars.
	if cash := s.tool(t, "get_account_balances", object{}).ok().at("cash").(float64); cash < 99_889.99 ||
		cash > 99_900 {
		t.Errorf("cash is %v", cash)
	}
}

func TestAnalysisOnPublicFeeds(t *testing.T) {
	t.Parallel()
	f := newPublicFeeds(t)
	s, abroad := f.serve(t), f.serve(t, "TZ=Pacific/Auckland")
	s.tool(t, "get_quote", object{"symbols": "*"}).ok().shows(object{"quotes.0.source": "demo"})
	s.tool(t, "enum_symbols", object{}).ok().shows(object{"problems.0.symbol": "yahoo:*"})
	s.tool(t, "get_quote", object{"symbols": "DEMO-NONE"}).fails(404, "unknown_symbol")
	if asked := f.yahoo.Count("") + f.binance.Count(""); asked != 0 {
		t.Fatalf("%d requests went outside", asked)
	}
	s.tool(t, "enum_symbols", object{"query": "apple"}).ok().shows(object{"symbols": []string{"AAPL"}})
	s.tool(t, "enum_symbols", object{"query": "sol"}).ok().shows(object{"symbols": []string{"SOLBTC", "SOLEUR"}})

	pastDay := time.Now().UTC().AddDate(0, 0, -2).Format(time.DateOnly)
	for symbol, source := range map[string]string{"AAPL": "yahoo", "BTCUSDT": "binance"} {
		s.tool(t, "compute", object{
			"symbol": symbol, "timeframe": "1h", "indicators": object{"sma": true},
		}).ok().shows(object{"meta.source": source})
		history := object{"symbol": symbol, "frequency": "4h", "end": pastDay}
		here := s.tool(t, "get_history", history).ok().shows(object{
			"source": source, "bars.99.timestamp": pastDay + "T20:00:00Z", "bars.100": nil,
		})
		abroad.tool(t, "get_history", history).ok().shows(object{"bars": here.at("bars")})
		history["cursor"] = here.at("nextCursor")
		s.tool(t, "get_history", history).ok().shows(object{"source": source, "bars.99.volume": 4 * 3600})
	}

	s.tool(t, "get_quote", object{"symbols": "AAPL"}).ok().shows(object{"quotes.0.last": 200})
	f.yahoo.Do(func() { f.listings["AAPL"].Price = steadyAt(201) })
	s.tool(t, "get_quote", object{"symbols": "AAPL", "forceRefresh": true}).ok().shows(object{"quotes.0.last": 201})
}

func TestManyQuotesGoTogetherWithinTheLimit(t *testing.T) {
	t.Parallel()
	f := newPublicFeeds(t)
	var symbols []string
	f.yahoo.Do(func() {
		for i := range 40 {
			symbols = append(symbols, fmt.Sprint("S", i))
			f.listings[symbols[i]] = alwaysOpen("", "EQUITY", "USD", 10)
		}
	})
	var pair sync.WaitGroup
	pair.Add(2)
	for range 2 { // neither is answered until both have come
		f.yahoo.Once("", func(w http.ResponseWriter, r *http.Request, run func()) {
			pair.Done()
			pair.Wait()
			upstreamtest.HTMLPage(503)(w, r, run)
		})
	}
	config := writeConfig(t, fmt.Sprintf("feeds: [{name: yahoo, url: %q, requestsPerMinute: 40}]", f.yahoo.URL))
	reply := start(t, "serve", "--config", config).tool(t, "get_quote", object{"symbols": symbols}).ok()
	quoted, missing := len(reply.at("quotes").([]any)), len(reply.at("missing").([]any))
	if quoted < 7 || quoted+missing != 40 || f.yahoo.Count("") > 20 {
		t.Errorf("%d quoted and %d missing, after %d requests", quoted, missing, f.yahoo.Count(""))
	}
	contains(t, asJSON(t, reply.at("problems")), "rate limit")
}

func TestFallbackAndDoctor(t *testing.T) {
	t.Parallel()
	f := newPublicFeeds(t)
	contains(t, run(t, "", "doctor", "--config", f.config).stdout, "ok    feed yahoo: AAPL was 200",
		"ok    feed binance: BTCUSDT was 50000")
	contains(t, run(t, "", "doctor", "--config", f.config, "--feeds", "bloomberg").stdout, "--feeds", "binance",
		"yahoo")

	s := f.serve(t)
	history := object{"symbol": "ETHBTC", "frequency": "1D", "limit": 2, "forceRefresh": true}
	first := s.tool(t, "get_history", history).ok().shows(object{"source": "yahoo", "bars.0.close": 7})
	f.yahoo.Always("", upstreamtest.HTMLPage(503))
	s.tool(t, "get_history", history).ok().shows(object{
		"source": "binance", "bars.0.close": 0.04, "bars.1.close": 0.04,
	})
	history["cursor"] = first.at("nextCursor")
	s.tool(t, "get_history", history).fails(502, "feed_unavailable", "start again")
	s.tool(t, "get_history", object{"symbol": "AAPL", "frequency": "1D"}).fails(502, "feed_unavailable",
		"Yahoo answered 503")
	s.tool(t, "get_quote", object{"symbols": "DEMO-FX,BTCUSDT,AAPL"}).ok().shows(object{
		"quotes.1.source": "binance", "missing": []string{"AAPL"},
	})
	eventually(t, "health shows the outage", func() bool { return s.get(t, "/health").at("brokers") == "degraded" })

	if out := run(t, "", "doctor", "--config", f.config); out.exit == 0 ||
		!strings.Contains(out.stdout, "FAIL  feed yahoo") {
		t.Errorf("doctor said %v", out)
	}
}
