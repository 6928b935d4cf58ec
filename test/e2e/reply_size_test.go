package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/fake/researchtest"
	"github.com/tickside/tickside/internal/sidecar/tools"
)

// small requires a success that suits a model, and returns it.
func (a assistant) small(name string, arguments object) any {
	a.t.Helper()
	result := a.call(name, arguments)
	text, _ := dig(result, "content.0.text").(string)
	if dig(result, "isError") == true || len(text) > api.ModelReplyBytes {
		a.t.Errorf("%s %v gave %d bytes: %.300s", name, arguments, len(text), text)
	}
	return dig(result, "structuredContent")
}

// pages follows nextCursor, and returns each page's list.
func (a assistant) pages(name, list string, arguments object) (pages [][]any) {
	a.t.Helper()
	for {
		page := a.small(name, arguments)
		items, _ := dig(page, list).([]any)
		if pages, arguments["cursor"] = append(pages, items), dig(page, "nextCursor"); arguments["cursor"] == nil {
			return pages
		}
	}
}

const crowdedPositions = 60

// startCrowded has more positions, orders, fills, rows and lessons than fit a reply.
func startCrowded(t *testing.T) *server {
	prices, items := map[string]float64{}, []object{}
	for i := range crowdedPositions {
		prices[fmt.Sprintf("STOCK%02d", i)] = 12.34
	}
	config := writeConfig(t, "limits: {maxOpenPositions: 100, maxOrdersPerMinute: 1000}\n"+
		researchtest.Config(researchtest.Serve(t, time.Now())))
	s := start(t, "serve", "--enable-write", "--data", writeLastCloses(t, prices), "--config", config)
	for symbol := range prices {
		s.tool(t, "place_order", object{
			"symbol": symbol, "side": "buy", "quantity": 10, "stopLoss": 11.11, "takeProfit": 15.55,
		}).ok()
		items = append(items, object{"sym": symbol, "qty": 10, "note": strings.Repeat("note ", 100)})
	}
	s.tool(t, "add_symbols_to_portfolio", object{"new": true, "portID": "all", "items": items}).ok()
	for i := range 8 {
		s.tool(t, "save_trade_reflection", object{
			"symbol": "DEMO-STOCK", "lesson": fmt.Sprint(i, strings.Repeat(" breakout", 400)),
		}).ok()
	}
	return s
}

func TestEveryDefaultReplySuitsAModel(t *testing.T) {
	t.Parallel()
	s := startCrowded(t)
	agent := connectAssistant(t, &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"})
	// check_change's example is about this position.
	s.tool(t, "place_order", `{"symbol": "DEMO-FX", "side": "buy", "quantity": 1000}`).ok()
	for _, tool := range tools.New(tools.Options{}).All() {
		if tool.Effect.Writes || tool.Scope == api.Operator || tool.Name == api.GetMetadata.Name {
			continue
		}
		example := object{}
		if tool.Example != "" {
			example = decode(t, tool.Example).(object)
		}
		// Once with the example less what would shorten the reply, and once with only what is required.
		for _, name := range []string{"limit", "last", "strikes", "maxTrades"} {
			delete(example, name)
		}
		agent.small(tool.Name, example)
		least := object{}
		for _, name := range tool.InputSchema().Required {
			least[name] = example[name]
		}
		// some need one of several
		if dig(agent.call(tool.Name, least), "_meta.tickside/error.code") != "invalid_argument" {
			agent.small(tool.Name, least)
		}
	}
	s.tool(t, "close_position", `{"symbol": "DEMO-FX"}`).ok()
	agent.small("get_portfolio_symbols", object{"portID": "all", "detailed": true})
	dossier := agent.small("gather_all_analysis_data", object{"symbol": "DEMO-STOCK"})
	contains(t, fmt.Sprint(dig(dossier, "truncated")), "recall_agent_memories")
	hasMembers(t, dossier, object{"market.source": "demo", "lessons.memories.0.symbol": "DEMO-STOCK"})

	for tool, list := range map[string]string{"get_positions": "positions", "get_holdings": "holdings"} {
		pages, whole := agent.pages(tool, list, object{}), s.tool(t, tool, "").ok().shows(object{"nextCursor": nil})
		if len(pages) < 2 || len(slices.Concat(pages...)) != crowdedPositions {
			t.Errorf("%s came in %d pages", tool, len(pages))
		}
		sameJSON(t, tool, slices.Concat(pages...), whole.at(list))
	}
	s.tool(t, "get_positions", object{"cursor": "closed"}).fails(409, "conflict", "start again")
}

func TestHistoryIsCutOnlyForAModelThatGaveNoLimit(t *testing.T) {
	t.Parallel()
	s, agent := start(t, "serve"), connectAssistant(t, &sdk.CommandTransport{Command: command(t, "mcp")})
	asked := func(name string, value any) object {
		return object{"symbol": "DEMO-FX", "frequency": "1h", "start": "2025-05-12", "end": "2025-05-30", name: value}
	}
	whole := s.tool(t, "get_history", asked("limit", 1000)).ok().at("bars").([]any)
	for _, newestFirst := range []bool{false, true} {
		pages := agent.pages("get_history", "bars", asked("newestFirst", newestFirst))
		if count := len(pages[0]); count < 70 || count >= 100 {
			t.Errorf("the first page has %d bars", count)
		}
		bars := slices.Concat(pages...)
		if slices.Reverse(bars); !newestFirst {
			slices.Reverse(pages)
			bars = slices.Concat(pages...)
		}
		sameJSON(t, "the pages together", bars, whole)
	}
	hundred := object{"bars": whole[len(whole)-100:]}
	s.tool(t, "get_history", asked("limit", nil)).ok().shows(hundred)
	agent.gets("get_history", asked("limit", 100), hundred)
	s.tool(t, "get_history", asked("limit", 0)).fails(400, "invalid_argument", "at least 1")
}
