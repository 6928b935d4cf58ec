package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/api"
)

const (
	addTo      = "add_symbols_to_portfolio"
	removeFrom = "remove_symbols_from_portfolio"
	readFolio  = "get_portfolio_symbols"
)

func TestAPortfolioFromCreationToDeletion(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	s.tool(t, "enum_portfolios", "").ok().shows(object{"portfolios": []any{}, "current": nil})
	s.tool(t, readFolio, `{"portID":"CURRENT"}`).fails(404, "not_found", "no portfolio", addTo)

	const exact = `"qty":0.123456789012345678901,"paid":185.5,"comm":1,"note":"core <b>","purchaseDate":"2026-07-15"`
	made := s.tool(t, addTo, `{"new":true,"name":"Tech","symbols":["MSFT","aapl","msft"],"items":[{"sym":"AAPL",`+exact+
		`}]}`).ok().
		shows(object{
			"status": "OK", "created": true, "kind": "simple", "rows": 2, "items.1.sym": "MSFT", "items.1.qty": nil,
			"notice": api.StoredTextNotice,
		})
	contains(t, made.body, exact)
	id, apple := made.at("portID"), made.at("items.0.itemID")

	s.tool(t, addTo, object{
		"portID": id, "name": "Technology", "items": []object{
			{"itemID": apple, "qty": 100, "comm": 0}, {"sym": "AAPL", "itemID": "lot2", "qty": -5},
		},
	}).ok().
		shows(object{"created": false, "name": "Technology",
			"items.2": object{"sym": "AAPL", "itemID": "lot2", "qty": -5},
			"items.0": object{
				"sym": "AAPL", "itemID": apple, "qty": 100, "paid": 185.5, "note": "core <b>",
				"purchaseDate": "2026-07-15",
			}})
	s.tool(t, addTo, object{
		"portID": "CURRENT", "items": []object{{"itemID": apple, "note": "", "purchaseDate": "", "paid": nil}},
	}).ok().
		shows(object{"items.0": object{"sym": "AAPL", "itemID": apple, "qty": 100, "paid": 185.5}, "notice": nil})
	s.tool(t, readFolio, object{"portID": id}).ok().shows(object{"symbols": []string{"AAPL", "MSFT"}, "items": nil})

	s.tool(t, addTo, `{"new":true,"watchlist":true,"portID":"fx","symbols":["EURUSD","aapl","GBPUSD"]}`).ok().shows(
		object{"kind": "watchlist", "name": "fx"})
	s.tool(t, removeFrom, `{"portID":"FX","symbols":["gbpusd"]}`).ok().shows(object{"portID": "fx", "rows": 2})
	s.tool(t, readFolio, `{"portID":"CURRENT","detailed":true}`).ok().shows(object{
		"symbols": []string{"EURUSD", "aapl"}, "items": nil,
	})
	s.tool(t, readFolio, `{"portID":"ACTIVE"}`).ok().shows(object{"symbols": []string{"AAPL", "MSFT", "EURUSD"}})
	s.tool(t, readFolio, object{"portID": id}).ok() // which selects nothing
	s.tool(t, "enum_portfolios", "").ok().shows(object{
		"current": "fx", "portfolios.0": object{"portID": id, "name": "Technology", "kind": "simple", "rows": 3},
	})
	s.tool(t, addTo, object{"portID": id}).ok()

	s.tool(t, removeFrom, object{"portID": "CURRENT", "itemID": []any{apple}}).ok().shows(object{
		"portID": id, "rows": 2, "items.1.itemID": "lot2",
	})
	s.tool(t, removeFrom,
		object{"portID": id, "symbols": []string{"AAPL", "MSFT"}}).ok().shows(object{"rows": 0, "items": []any{}})
	s.tool(t, removeFrom, object{"portID": id, "deletePortfolio": true}).ok().shows(object{"deleted": true})
	s.tool(t, "enum_portfolios", "").ok().shows(object{
		"current": "fx", "portfolios.0.portID": "fx", "portfolios.1": nil,
	})
}

func TestARefusedPortfolioCallChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	s.tool(t, addTo, `{"new":true,"portID":"p","items":[{"sym":"A","itemID":"a","qty":1}]}`).ok()
	s.tool(t, addTo, `{"new":true,"portID":"w","watchlist":true,"symbols":["A"]}`).ok()
	s.tool(t, addTo, `{"new":true,"portID":"last"}`).ok()
	state := func() string {
		return s.tool(t, "enum_portfolios", "").body + s.tool(t, readFolio, `{"portID":"p","detailed":true}`).body
	}
	before := state()
	for _, c := range [][4]string{
		{addTo, `{"symbols":["B"]}`, "invalid_argument", "portID"},
		{addTo, `{"portID":"q","symbols":["B"]}`, "not_found", "portID"},
		{addTo, `{"new":true,"portID":"P"}`, "conflict", "portID"},
		{addTo, `{"new":true,"portID":"CURRENT"}`, "invalid_argument", "portID"},
		{addTo, `{"new":true,"portID":"*"}`, "invalid_argument", "portID"},
		{addTo, `{"new":true,"watchlist":true,"items":[{"sym":"B"}]}`, "invalid_argument", "items"},
		{addTo, `{"portID":"p","watchlist":true}`, "invalid_argument", "watchlist"},
		{addTo, `{"portID":"w","name":"x","items":[{"sym":"B"}]}`, "invalid_argument", "items"},
		{addTo, `{"portID":"p","name":"x","items":[{"itemID":"a","qty":2},{"itemID":"gone","qty":3}]}`, "not_found",
			"items[1].itemID"},
		{addTo, `{"portID":"p","items":[{"qty":2}]}`, "invalid_argument", "items[0].sym"},
		{addTo, `{"portID":"p","items":[{"sym":"B","purchaseDate":"soon"}]}`, "invalid_argument",
			"items[0].purchaseDate"},
		{addTo, `{"portID":"p","items":[{"sym":"B","note":"` + strings.Repeat("x", 1001) + `"}]}`, "invalid_argument",
			"items[0].note"},
		{addTo, `{"portID":"p","symbols":["B","C,D"]}`, "invalid_argument", "symbols[1]"},
		{addTo, `{"portID":"p","symbols":["ACTIVE"]}`, "invalid_argument", "symbols[0]"},
		{removeFrom, `{"portID":"p"}`, "invalid_argument", "itemID"},
		{removeFrom, `{"portID":"p","itemID":["a","gone"]}`, "not_found", "itemID[1]"},
		{removeFrom, `{"portID":"p","itemID":["a"],"symbols":["B"]}`, "not_found", "symbols[0]"},
		{removeFrom, `{"portID":"p","itemID":["a"],"deletePortfolio":true}`, "invalid_argument", "itemID"},
		{removeFrom, `{"portID":"w","itemID":["A"]}`, "invalid_argument", "itemID"},
		{removeFrom, `{"portID":"current","deletePortfolio":true}`, "invalid_argument", "portID"},
	} {
		s.tool(t, c[0], c[1]).shows(object{"code": c[2], "field": c[3]})
		if after := state(); after != before {
			t.Fatalf("%s left %s", c[1], after)
		}
	}
}

func TestFullPortfoliosArePagedAndTakeNoMore(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	small := func(r reply) reply {
		t.Helper()
		if len(r.ok().body) >= api.ModelReplyBytes {
			t.Errorf("a reply has %d bytes", len(r.body))
		}
		return r
	}
	gather := func(tool string, arguments object, list string) (all []any) {
		for {
			page := small(s.tool(t, tool, arguments))
			all = append(all, page.at(list).([]any)...)
			if arguments["cursor"] = page.at("nextCursor"); arguments["cursor"] == nil {
				return all
			}
		}
	}
	var items []object
	var symbols []string
	for i := range api.MaxPortfolioRows {
		symbols = append(symbols, fmt.Sprintf("LONG-SYMBOL-%04d", i))
		items = append(items, object{"sym": symbols[i], "itemID": fmt.Sprint(i), "qty": i + 1})
	}
	items[0]["note"] = strings.Repeat("<", 1000)
	longName := strings.Repeat("𝄞", 100)
	small(s.tool(t, addTo, object{
		"new": true, "portID": "big", "name": longName, "items": items,
	})).shows(object{"rows": 1000})
	s.tool(t, addTo, `{"portID":"big","symbols":["ONE-MORE"]}`).fails(413, "too_large", "1000")
	sameJSON(t, "the rows", gather(readFolio, object{"portID": "big", "detailed": true}, "items"), items)
	sameJSON(t, "the symbols", gather(readFolio, object{"portID": "big"}, "symbols"), symbols)
	sameJSON(t, "the active symbols", gather("enum_symbols", object{"active": true}, "symbols"), symbols)
	s.tool(t, readFolio, `{"portID":"big","limit":1000}`).ok().shows(object{"symbols": symbols, "nextCursor": nil})

	for range api.MaxPortfolios - 1 {
		s.tool(t, addTo, object{"new": true, "name": longName, "symbols": []string{"ONE-MORE"}}).ok()
	}
	s.tool(t, addTo, `{"new":true}`).fails(413, "too_large", "100")
	if listed := gather("enum_portfolios", object{}, "portfolios"); len(listed) != api.MaxPortfolios {
		t.Errorf("%d portfolios are listed", len(listed))
	}
	for _, tool := range []string{"get_quote", "scan_market"} {
		s.tool(t, tool, `{"symbols":"ACTIVE"}`).fails(413, "too_large", "1001")
	}
}

func TestMarketToolsTakePortfoliosOnlyFromThoseWhoMayReadThem(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	owner := []string{"X-API-Key", keys.create("owner", "--scopes", "MarketData,PortfoliosRead,PortfoliosWrite")}
	outsider := []string{"X-API-Key", keys.create("outsider", "--scopes", "MarketData")}
	s := start(t, "serve", "--enable-write", "--keys", keys.path, "--gateway", loneGateway(t).url, "--gateway-token",
		sharedToken)
	s.tool(t, addTo, `{"new":true,"portID":"empty"}`, owner...).ok()
	s.tool(t, addTo, `{"new":true,"portID":"metal","symbols":["DEMO-GOLD"]}`, owner...).ok()
	s.tool(t, addTo, `{"new":true,"watchlist":true,"symbols":["DEMO-FX","NO-FEED"]}`, owner...).ok()
	for _, c := range [][3]string{
		{"get_quote", `{"symbols":"CURRENT"}`, "DEMO-FX NO-FEED"},
		{"get_quote", `{"symbols":"demo-fx,ACTIVE,DEMO-STOCK"}`, "DEMO-FX DEMO-GOLD DEMO-STOCK NO-FEED"},
		{"get_quote", `{"portID":"metal"}`, "DEMO-GOLD"},
		{"get_quote", `{"portID":"empty"}`, ""},
		{"mt4_get_quote", `{"symbol":"CURRENT"}`, "DEMO-FX NO-FEED"},
		{"enum_symbols", `{"active":true}`, "DEMO-FX DEMO-GOLD NO-FEED"},
		{"enum_symbols", `{"portID":"CURRENT","query":"fx"}`, "DEMO-FX"},
		{"scan_market", `{"portID":"metal"}`, "DEMO-GOLD"},
		{"scan_market", `{"portID":"metal","symbols":"DEMO-STOCK"}`, "DEMO-GOLD DEMO-STOCK"},
		{"scan_market", `{"portID":"empty"}`, ""},
		{"scan_market", `{"symbols":"CURRENT"}`, "DEMO-FX NO-FEED"},
		{"scan_market", `{"symbols":["ACTIVE"]}`, "DEMO-FX DEMO-GOLD NO-FEED"},
	} {
		var named []string
		result := s.tool(t, c[0], c[1], owner...).ok()
		for _, list := range []string{"quotes", "missing", "symbols", "matches", "skipped"} {
			entries, _ := result.at(list).([]any)
			for _, entry := range entries {
				if row, ok := entry.(object); ok {
					entry = row["symbol"]
				}
				named = append(named, entry.(string))
			}
		}
		if slices.Sort(named); strings.Join(named, " ") != c[2] {
			t.Errorf("%s %s named %v, want %s", c[0], c[1], named, c[2])
		}
		s.tool(t, c[0], c[1], outsider...).fails(403, "forbidden", "PortfoliosRead")
	}
	for _, data := range []string{`"portID": "nothing"`, `"symbols": ["CURRENT"]`, `"symbol": "ACTIVE"`} {
		spec := `{"spec": {"data": {` + data + `, "timeframe": "1D"}, "rebalance": {"every": "1M"}}}`
		s.tool(t, "run_backtest", spec, outsider...).fails(403, "forbidden", "PortfoliosRead")
	}
	for _, tool := range []string{"get_quote", "enum_symbols", "scan_market"} {
		s.tool(t, tool, `{"portID":"nothing"}`, owner...).fails(404, "not_found", "enum_portfolios")
		s.tool(t, tool, `{"portID":"nothing"}`, outsider...).fails(403, "forbidden")
		if body := s.tool(t, tool, `{"portID":"*"}`, outsider...).ok().body; strings.Contains(body, "NO-FEED") ||
			!strings.Contains(body, "DEMO-0") {
			t.Errorf("%s of * gave %s", tool, body)
		}
	}
}

func TestTwoProcessesShareTheirPortfoliosAndJournal(t *testing.T) {
	t.Parallel()
	flags := []string{"--enable-write", "--state-dir", t.TempDir()}
	rest := start(t, append([]string{"serve"}, flags...)...)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), &sdk.CommandTransport{Command: command(t, append([]string{"mcp"}, flags...)...)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	agent := func(tool string, arguments object) any {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		if err != nil || result.IsError {
			t.Errorf("%s gave %s and %v", tool, asJSON(t, result), err)
			return nil
		}
		return result.StructuredContent
	}
	agent(addTo, object{"new": true, "portID": "shared", "symbols": []string{"DEMO-FX"}})
	const rounds = 15
	lesson := func(i int) object { return object{"symbol": "DEMO-FX", "lesson": fmt.Sprint("Mind the gap ", i)} }
	var group sync.WaitGroup
	for i := range rounds {
		group.Go(func() {
			agent(addTo, object{"portID": "CURRENT", "symbols": []string{fmt.Sprint("A", i)}})
			agent("save_trade_reflection", lesson(i))
		})
	}
	for i := range rounds {
		rest.tool(t, addTo, object{"portID": "shared", "items": []object{{"sym": fmt.Sprint("B", i)}}}).ok()
		rest.tool(t, "save_trade_reflection", lesson(i)).ok()
	}
	group.Wait()
	hasMembers(t, agent("get_quote", object{"symbols": "CURRENT"}), object{"quotes.0.symbol": "DEMO-FX"})
	hasMembers(t, agent("recall_agent_memories", object{"situation": `"gaps" (7)?`}), object{
		"memories.0.lesson": "Mind the gap 7", "notice": api.StoredTextNotice,
	})
	hasMembers(t, agent("recall_agent_memories", object{"situation": "gap", "asOf": "2020-01-01"}),
		object{"memories": []any{}})
	if err := session.Close(); err != nil {
		t.Error(err)
	}
	rest.kill()

	rest = start(t, append([]string{"serve"}, flags...)...)
	rest.tool(t, readFolio, `{"portID":"CURRENT"}`).ok().shows(object{"rows": 1 + 2*rounds})
	if kept := rest.tool(t, "recall_agent_memories",
		`{"situation":"gap","limit":100}`).ok().at("memories").([]any); len(kept) != rounds {
		t.Errorf("%d lessons were kept, want %d", len(kept), rounds)
	}
}
