package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheJournalTakesSkopaqTradersCalls(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	const theirs = `{"symbol":"RELIANCE","side":"BUY","entry_price":2500.05,"exit_price":2450,"pnl":-500.5,"pnl_pct":-2,"entry_reason":"Breakout","exit_reason":""}`
	id := s.tool(t, "save_trade_reflection", theirs).ok().shows(object{"saved": true, "duplicate": false}).at("id")
	s.tool(t, "save_trade_reflection", theirs).ok().shows(object{"id": id, "duplicate": true})
	s.tool(t, "recall_agent_memories", `{"situation_summary":"breakouts"}`).ok().shows(object{
		"memories.0.side": "buy", "memories.0.entryPrice": 2500.05, "memories.0.exitPrice": 2450,
		"memories.0.pnl":    -500.5,
		"memories.0.pnlPct": -2, "memories.0.entryReason": "Breakout", "memories.0.score": 1, "memories.1": nil,
	})
	s.tool(t, "save_trade_reflection",
		`{"symbol":"A","lesson":"Mine","exit_reason":"Stopped"}`).ok().shows(object{"lesson": "Mine"})
	s.tool(t, "save_trade_reflection", `{"symbol":"A","pnl":1}`).fails(400, "invalid_argument", "lesson")
	s.tool(t, "save_trade_reflection", `{"symbol":"A","lesson":" "}`).fails(400, "invalid_argument", "lesson")
	s.tool(t, "recall_agent_memories", object{"situation": "stop " +
		strings.Repeat("'\"\x00😀 ", 100_000)}).ok().shows(object{"memories.0.lesson": "Mine"})
}

// stateFrom makes a state directory from a dump of a database.
func stateFrom(t *testing.T, dumpPath string) (dir string) {
	t.Helper()
	dump, err := os.ReadFile(dumpPath)
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "tickside.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(string(dump)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestStoredFormatsOpenAndTakePortfoliosAndLessons(t *testing.T) {
	t.Parallel()
	earlier := filepath.Join(repository, "gateway/internal/desk/testdata")
	paperOnly := writeConfig(t, "{}") // format 1 holds a broker's account, which would call for a key
	for dump, has := range map[string]func(*testing.T, *server){
		filepath.Join(earlier, "format-1.sql"): nil, // the desk's tests check what these hold
		filepath.Join(earlier, "format-2.sql"): nil,
		"testdata/format-3.sql": func(t *testing.T, s *server) {
			contains(t, s.post(t, "/mcp",
				rpcMessage(t, 1, "resources/read", object{"uri": "backtest://results/sample"})).ok().body, "kept")
		},
		"testdata/format-6.sql": func(t *testing.T, s *server) {
			s.tool(t, readFolio, `{"portID":"ACTIVE"}`).ok().shows(object{"symbols": []string{"DEMO-FX", "AAPL"}})
			s.tool(t, readFolio, `{"portID":"CURRENT","detailed":true}`).ok().shows(object{"name": "Tech",
				"items": []object{
					{"sym": "AAPL", "itemID": "core", "qty": 100, "paid": 185.5, "comm": 1, "note": "hold",
						"purchaseDate": "2026-07-15"},
				}})
			for _, situation := range []string{"chased", "突破", "🚀", "cafe"} {
				s.tool(t, "recall_agent_memories",
					object{"situation": situation, "symbol": "aapl"}).ok().shows(object{"memories.0.pnl": -1.5})
			}
			s.tool(t, "save_trade_reflection",
				`{"symbol":"AAPL","lesson":"Stop chasing 突破 🚀 café","pnl":-1.5}`).ok().shows(object{"duplicate": true})
		},
		"testdata/format-7.sql": holdsTheSampleWorkspace,
	} {
		t.Run(filepath.Base(dump), func(t *testing.T) {
			s := start(t, "serve", "--enable-write", "--state-dir", stateFrom(t, dump), "--config", paperOnly)
			if has != nil {
				has(t, s)
			}
			s.tool(t, "save_layout", `{"name":"Upgraded"}`).ok()
			s.tool(t, addTo, `{"new":true,"symbols":["DEMO-GOLD"]}`).ok()
			s.tool(t, "get_quote", `{"symbols":"CURRENT"}`).ok().shows(object{"quotes.0.symbol": "DEMO-GOLD"})
			s.tool(t, "save_trade_reflection", `{"symbol":"A","lesson":"Upgraded"}`).ok()
			s.tool(t, "recall_agent_memories",
				`{"situation":"upgrade"}`).ok().shows(object{"memories.0.lesson": "Upgraded"})
		})
	}
}
