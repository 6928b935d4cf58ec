package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/internal/fake/kitetest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// "Get the strikes near the money, ask for a short put and a defined-risk alternative, check and paper-trade it."
func TestDayOneJob5SellPremium(t *testing.T) {
	t.Parallel()
	t.Run("on paper", sellPremiumOnPaper)
	t.Run("a hedge fails", sellPremiumWithAFailingHedge)
}

// The demo's prices move, so each figure is worked out from the quotes or fills in its own reply.
func sellPremiumOnPaper(t *testing.T) {
	t.Parallel()
	agent := connectAssistant(t, &sdk.CommandTransport{Command: command(t, "mcp", "--enable-write")})
	chain := agent.gets("get_option_chain", object{"symbol": "DEMO-STOCK", "strikes": 1}, object{
		"multiplier": 100, "source": "demo", "options.4": nil,
	})
	if below, spot, above := figureAt(chain, "options.0.strike"), figureAt(chain, "spot"),
		figureAt(chain, "options.1.strike"); below > spot || spot > above || above-below != 2.5 {
		t.Errorf("the strikes nearest %v are %v and %v", spot, below, above)
	}

	// Two lots are 200 shares. A short put loses most with the stock at 0: its strike,
	// less the bid that it was sold at.
	suggest := func(strategy string, want object) any {
		t.Helper()
		suggestion := agent.gets("suggest_option_trade", object{
			"symbol": "DEMO-STOCK", "strategy": strategy, "lots": 2,
		}, want)
		contains(t, dig(suggestion, "assumptions").(string), "Black-Scholes", "interest of 4%", "lognormal",
			"not a forecast", "early assignment")
		return suggestion
	}
	naked := suggest("SHORT_PUT", object{
		"legs.0.side": "sellShort", "legs.0.quantity": 200, "legs.1": nil, "needsAllowNakedOptions": nil,
	})
	hasValues(t, naked, object{
		"maxLoss": 200 * (figureAt(naked, "contracts.0.strike") - figureAt(naked, "contracts.0.bid")),
	})
	// The cash would pay for those shares, but they are more than a quarter of the account.
	agent.gets("check_safety", object{"legs": dig(naked, "legs")}, object{
		"passed": false, "violations.0.rule": "maxPositionPct", "payoff.maxLoss": dig(naked, "maxLoss"),
	})

	// A spread loses at most the 5 between its strikes, less its credit.
	spread := suggest("BULL_PUT_SPREAD", object{
		"legs.0.side": "buy", "legs.0.quantity": 200, "legs.1.side": "sellShort", "legs.1.quantity": 200,
	})
	credit := figureAt(spread, "contracts.1.bid") - figureAt(spread, "contracts.0.ask")
	hasValues(t, spread, object{
		"contracts.1.strike": figureAt(spread, "contracts.0.strike") + 5, "credit": 200 * credit,
		"maxLoss": 200 * (5 - credit),
	})
	legs, hedge, short := object{"legs": dig(spread, "legs")}, dig(spread, "legs.0.symbol"),
		dig(spread, "legs.1.symbol")
	agent.isRefused("place_order", object{"symbol": hedge, "side": "buy", "quantity": 2}, "invalid_argument", "100")
	agent.gets("check_safety", legs, object{"passed": true, "sent": false})
	order := agent.gets("place_order", legs, object{
		"mode": "paper", "status": "filled", "legs.0.filledQuantity": 200, "legs.1.filledQuantity": 200,
	})
	received := -200 * figureAt(order, "averagePrice")
	if hasValues(t, agent.gets("get_account_balances", nil, nil), object{"cash": 100_000 + received}); received <= 0 {
		t.Errorf("the spread was sold for %v", received)
	}

	agent.gets("get_positions", nil, object{
		"positions.1.quantity": 200, "spreads.0.strategy": "BULL_PUT_SPREAD", "spreads.0.quantity": 200,
		"spreads.1":              nil,
		"spreads.0.averagePrice": dig(order, "averagePrice"), "spreads.0.atExpiration.maxLoss": 1000 - received,
	})

	// The hedge cannot go before the leg that it covers, which alone would be too large.
	agent.isRefused("close_position", object{"symbol": hedge}, "risk_rejected", "allowNakedOptions")
	agent.gets("close_position", object{"symbol": short}, object{"status": "filled"})
	agent.gets("close_position", object{"symbol": hedge}, object{"status": "filled"})
	agent.gets("get_positions", nil, object{"positions": []any{}})
}

// Paper fills all legs or none, so a hedge can fail alone only where legs go one by one, as at Kite.
func sellPremiumWithAFailingHedge(t *testing.T) {
	t.Parallel()
	const hedge, short, newOrders = "NFO:NIFTY40JAN23800PE", "NFO:NIFTY40JAN23900PE", "POST /orders/regular"
	kite := kitetest.New(t, time.Now)
	kite.Move(hedge, 160)
	kite.Once(newOrders, upstreamtest.Answer(http.StatusBadRequest,
		`{"status":"error","error_type":"MarginException","message":"Insufficient funds"}`))
	config := writeConfig(t, fmt.Sprintf("accounts: [{key: zerodha, driver: kite, url: %q, apiKey: %s, token: %s, "+
		"live: true, approval: never}]",
		kite.URL, kitetest.APIKey, kitetest.Token))
	agent := connectAssistant(t, &sdk.CommandTransport{
		Command: command(t, "REQUEST_TIMEOUT=60000", "mcp", "--enable-write", "--config", config),
	})

	// The short leg is listed first, and still is never sent.
	agent.isRefused("place_order", object{"legs": []object{
		{"symbol": short, "side": "sell", "quantity": 65}, {"symbol": hedge, "side": "buy", "quantity": 65},
	}}, "broker_rejected", "Insufficient funds")
	agent.gets("get_positions", nil, object{"positions": []any{}})
	sent := kite.Requests(newOrders)
	if len(sent) != 1 {
		t.Fatalf("Kite was sent %d orders", len(sent))
	}
	contains(t, string(sent[0].Body), "tradingsymbol=NIFTY40JAN23800PE", "transaction_type=BUY")
}
