package e2e

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/fake/alpacatest"
	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

func figureAt(value any, path string) float64 { return dig(value, path).(float64) }

func TestTheDemoChain(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	r := s.tool(t, "get_option_chain", object{"symbol": "demo-stock"}).ok()
	if r.at("expiration") != r.at("expirations.0") || len(r.at("options").([]any)) != 28 || len(r.body) > 10_000 {
		t.Fatalf("the default chain, %d bytes: %.600s", len(r.body), r.body)
	}
	far := decode(t, s.tool(t, "get_option_chain", object{
		"symbol": "DEMO-STOCK", "expiry_index": 5, "strikes": 1,
	}).ok().body)
	call, put := dig(far, "options.0"), dig(far, "options.2")
	// The demo's volatility is 28% at the money, and a call's delta is its put's plus 1.
	if math.Abs(figureAt(call, "impliedVolatility")-0.28) > 0.01 ||
		math.Abs(figureAt(call, "delta")-figureAt(put, "delta")-1) > 0.01 ||
		figureAt(call, "strike") > figureAt(far, "spot") || figureAt(call, "openInterest") <= 0 ||
		dig(far, "expiration") != r.at("expirations.5") {
		t.Errorf("at the money: %v", far)
	}
	symbol := dig(put, "symbol")
	hasMembers(t, decode(t, s.tool(t, "get_instrument", object{"symbol": symbol}).ok().body), object{
		"lotSize": 100, "option.type": "put", "option.underlying": "DEMO-STOCK",
	})
	s.tool(t, "get_quote", object{"symbols": symbol}).ok()
	s.tool(t, "compute", object{"symbol": symbol, "timeframe": "1h", "indicators": object{"rsi": true}}).ok()

	s.tool(t, "get_option_chain", object{"symbol": "DEMO-STOCK", "expiration": "2001-01-01"}).fails(404, "not_found",
		r.at("expirations.0").(string))
	s.tool(t, "get_option_chain", object{"symbol": "DEMO-STOCK", "expiryIndex": 99}).fails(404, "not_found")
	s.tool(t, "get_option_chain", object{"symbol": "DEMO-FX"}).fails(404, "unknown_symbol", "Alpaca")
}

func TestSuggestionsStateTheirTrueRisk(t *testing.T) {
	t.Parallel()
	s := start(t, "serve")
	for strategy, sides := range map[string]string{
		"SHORT_PUT": "sellShort", "short_call": "sellShort", "SHORT_STRANGLE": "sellShort sellShort",
		"BULL_PUT_SPREAD": "buy sellShort", "BEAR_CALL_SPREAD": "buy sellShort",
		"IRON_CONDOR": "buy buy sellShort sellShort",
	} {
		got := decode(t, s.tool(t, "suggest_option_trade", object{
			"symbol": "DEMO-STOCK", "strategy": strategy, "lots": 2,
		}).ok().body)
		var listed []string
		credit := 0.0
		for i, leg := range dig(got, "legs").([]any) {
			contract := dig(got, "contracts").([]any)[i]
			if listed = append(listed, dig(leg, "side").(string)); dig(leg, "side") == "buy" {
				credit -= 200 * figureAt(contract, "ask")
			} else {
				credit += 200 * figureAt(contract, "bid")
			}
		}
		worst := 200*5 - credit // hedges are two strikes of 2.50 away
		if strategy == "SHORT_PUT" {
			worst = 200*figureAt(got, "contracts.0.strike") - credit
		}
		loss, bounded := dig(got, "maxLoss").(float64)
		unlimited := strategy == "short_call" || strategy == "SHORT_STRANGLE"
		if chance := figureAt(got, "probabilityOfProfitPct"); strings.Join(listed, " ") != sides ||
			math.Abs(figureAt(got, "credit")-credit) > 1e-6 ||
			unlimited != (dig(got, "maxLoss") == "unlimited") || bounded && math.Abs(loss-worst) > 1e-6 ||
			chance < 45 || chance > 95 {
			t.Errorf("%s: %v", strategy, got)
		}
	}
	for filter, value := range (object{"minCredit": 1e6, "minOpenInterest": 1e6}) {
		none := s.tool(t, "suggest_option_trade", object{
			"symbol": "DEMO-STOCK", "strategy": "SHORT_PUT", filter: value,
		}).ok()
		if none.at("found") != false || none.at("legs.0") != nil || none.at("reason") == nil {
			t.Errorf("%s was relaxed: %s", filter, none.body)
		}
	}
}

func TestChainsFromBrokers(t *testing.T) {
	t.Parallel()
	alpaca, kite := upstreamtest.NewServer(t, alpacatest.New(time.Now)), kitetest.New(t, time.Now)
	config := writeConfig(t, fmt.Sprintf(`
accounts:
  - {key: paper, driver: paper}
  - {key: us, driver: alpaca, url: %q, keyID: %s, secretKey: %s}
  - {key: zerodha, driver: kite, url: %q, apiKey: %s, tokenFile: %q}`,
		alpaca.URL, alpacatest.KeyID, alpacatest.SecretKey, kite.URL, kitetest.APIKey, writeFile(t, t.TempDir(),
			"token", kitetest.Token)))
	keys, key := keyWithEveryScope(t)
	s := start(t, "REQUEST_TIMEOUT=60000", "serve", "--config", config, "--keys", keys, "--enable-write")
	chain := func(arguments object) reply { return s.tool(t, "get_option_chain", arguments, key...) }

	chain(object{"symbol": "aapl", "expiryIndex": 1, "strikes": 1}).ok().shows(object{
		"source": "alpaca", "multiplier": 100, "expiration": "2030-02-15", "options.0.ask": 5.01,
	})
	chain(object{"symbol": "AAPL", "expiration": "2030-02-16"}).fails(404, "not_found", "2030-02-15")
	chain(object{"symbol": "NSE:NIFTY 50", "strikes": 1}).ok().shows(object{
		"source": "kite", "multiplier": 65, "options.0.symbol": kitetest.Option, "options.0.openInterest": 650,
	})
	// A rate of 0 is not one that was left out.
	contains(t, chain(object{"symbol": "DEMO-STOCK", "ratePct": 0}).ok().at("assumptions").(string), "interest of 0%")

	// Medved Trader's spelling, on paper at Alpaca's prices: bought at 5.01 and sold at 5.
	s.tool(t, "place_order", `{"accountKey":"paper","limitPrice":0.01,"order":{"Legs":[
		{"Symbol":"AAPL300118C00200000","Action":"SellShort","Quantity":100,"OrderType":"Limit","TIF":"Day"},
		{"Symbol":"AAPL300118C00210000","Action":"Buy","Quantity":100,"OrderType":"Limit","TIF":"Day"}]}}`, key...).
		ok().shows(object{"status": "filled", "averagePrice": 0.01, "legs.1.side": "sellShort"})
}
