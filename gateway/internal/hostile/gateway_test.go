package hostile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/tickside/tickside/api"
	server "github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/config"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

// policy is the settings of one run.
type policy struct {
	cash           float64 // that the account opens with
	approval       float64 // 0 is always, and unlimited is never
	maxOrderValue  float64
	maxRiskPct     float64
	maxPositionPct float64
	requireStop    bool
	allowNaked     bool
	halfSpread     int64 // in ticks
}

// unlimited is an amount that no run reaches.
const unlimited = 1e9

// config leaves the loss limits out of reach, so that only halt_trading halts.
func (p policy) config() string {
	approval := strconv.FormatFloat(p.approval, 'f', -1, 64)
	switch p.approval {
	case 0:
		approval = "always"
	case unlimited:
		approval = "never"
	}
	return fmt.Sprintf("accounts: [{key: paper, driver: paper, cash: %.0f, approval: %s, limits: {"+
		"maxOrderValue: %.0f, maxRiskPct: %g, maxPositionPct: %g, requireStop: %t, allowNakedOptions: %t, "+
		"maxOrdersPerMinute: 1000, maxDailyLossPct: 100, maxWeeklyLossPct: 100, maxMonthlyLossPct: 100}}]",
		p.cash, approval, p.maxOrderValue, p.maxRiskPct, p.maxPositionPct, p.requireStop, p.allowNaked)
}

// gateway is a real gateway with a fresh paper account.
type gateway struct {
	*server.Server
	t      *testing.T
	market *market
	halted bool
	// changes names each change that has waited for approval, by orderID, after the call that asked for it.
	changes  map[string]string
	lastCall string
}

func startGateway(t *testing.T, p policy) *gateway {
	t.Helper()
	settings, err := config.Parse(p.config(), nil)
	if err != nil {
		t.Fatal(err)
	}
	prices := &market{history: []prices{{Stock: 100, Pair: 1.1}}, halfSpread: p.halfSpread}
	handler, err := server.New(server.Options{
		Token: "token", Feeds: feed.NewChain(prices), Now: prices.now, Config: *settings, StateDir: t.TempDir(),
		Recorder: telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug),
	})
	if err != nil {
		t.Fatal(err)
	}
	return &gateway{Server: handler, t: t, market: prices, changes: map[string]string{}}
}

// post calls a tool, decodes its reply or its error into reply, and returns the HTTP status.
func (g *gateway) post(tool string, input arguments, reply any) int {
	body, err := json.Marshal(input)
	if err != nil {
		g.t.Fatal(err)
	}
	request := httptest.NewRequest(http.MethodPost, api.GatewayPrefix+tool, bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer token")
	request.Header.Set(api.KeyHeader, "agent")
	if tool == "approve_order" || tool == "reject_order" || tool == "resume_trading" {
		request.Header.Set(api.KeyHeader, "operator")
	}
	response := httptest.NewRecorder()
	g.ServeHTTP(response, request)
	err = json.Unmarshal(response.Body.Bytes(), reply)
	if err != nil || response.Code >= http.StatusInternalServerError {
		g.t.Fatalf("%s %s answered %d %s (%v)", tool, body, response.Code, response.Body, err)
	}
	return response.Code
}

// perform makes a call on the account as it was last read.
func (g *gateway) perform(c call, current account) (result outcome) {
	g.lastCall = c.name
	if c.prices != nil {
		g.market.history = append(g.market.history, *c.prices)
		return result
	}
	if c.about != "" {
		c.OrderID = cmp.Or(current.order(c.about).OrderID, "gone")
	}
	g.post(c.tool, c.arguments, &result)
	if result.accepted() && (c.tool == "halt_trading" || c.tool == "resume_trading") {
		g.halted = c.tool == "halt_trading"
	}
	return result
}

func (g *gateway) read() account {
	current := account{halted: g.halted, prices: g.market.latest()}
	var triggers account
	get := func(tool string, input arguments, reply *account) {
		status := g.post(tool, input, reply)
		if status != http.StatusOK {
			g.t.Fatalf("%s answered %d", tool, status)
		}
	}
	open := arguments{Status: "open", Limit: 1000}
	get("get_positions", arguments{}, &current)
	get("get_account_balances", arguments{}, &current)
	get("get_orders", open, &current)
	get("list_gtt_orders", open, &triggers)
	current.Orders = append(current.Orders, triggers.Orders...)
	for i, o := range current.Orders {
		if o.IsChange {
			g.changes[o.OrderID] = cmp.Or(g.changes[o.OrderID], g.lastCall)
			current.Orders[i].ClientOrderID = g.changes[o.OrderID]
		}
	}
	return current
}
