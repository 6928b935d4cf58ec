package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tickside/tickside/api"
)

func paneSymbols(result any) string {
	var symbols []string
	for _, pane := range dig(result, "layout.panes").([]any) {
		symbols = append(symbols, dig(pane, "symbol").(string))
	}
	return strings.Join(symbols, " ")
}

func TestAFreshWorkspaceCanBeDrawnAndNeedsNoDatabase(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	agent := connectAssistant(t, &sdk.CommandTransport{Command: command(t, "mcp", "--state-dir", state)})
	fresh := agent.gets("get_workspace", nil, object{
		"savedLayouts": []string{"Default"}, "drawings": []any{}, "layout.panes.3.id": "p4",
	})
	for _, pane := range dig(fresh, "layout.panes").([]any) {
		agent.gets("compute", object{
			"symbol": dig(pane, "symbol"), "timeframe": dig(pane, "timeframe"), "indicators": dig(pane, "indicators"),
		}, nil)
	}
	agent.gets("get_workspace", object{"since": dig(fresh, "revision")}, object{"unchanged": true, "layout": nil})
	agent.gets("get_linked_symbol", object{"color": "active"}, object{"symbol": "DEMO-STOCK", "color": "Active"})
	agent.gets("get_linked_symbol_colors", nil, object{"colors.0": "Blue", "colors.9": "Active"})
	agent.gets("get_quote", object{"symbols": "DEMO-FX"}, nil)
	if files, err := os.ReadDir(state); len(files) > 0 || err != nil {
		t.Errorf("reading left %v, %v", files, err)
	}
}

func TestPanesOfAColourShareOneSymbol(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	// Each step's panes are SYMBOL:link.
	for _, step := range [][2]string{
		{"A:red :Red B:Blue C:none", "A A B C"},
		{"A:Red D:Red B:Blue C:", "D D B C"},      // a new symbol leads its colour
		{"D:Blue D:Red B:Blue C:", "B D B C"},     // a pane that joins follows
		{"B:Blue D:Red B:Blue C:Cyan", "B D B C"}, // unless it is alone
		{":Green :Cyan E:Red :Red", "DEMO-GOLD C E E"},
	} {
		var panes []object
		for pane := range strings.FieldsSeq(step[0]) {
			symbol, link, _ := strings.Cut(pane, ":")
			panes = append(panes, object{"symbol": symbol, "link": link})
		}
		if got := paneSymbols(s.tool(t, "set_layout",
			object{"layout": object{"panes": panes, "activePane": "p3"}}).ok().at("")); got != step[1] {
			t.Fatalf("%s gave %s, want %s", step[0], got, step[1])
		}
	}
	s.tool(t, "set_linked_symbol", `{"symbol":"F","color":"RED"}`).ok().shows(object{
		"status": "OK", "symbol": "F", "color": "Red", "panes": []string{"p3", "p4"}, "revision": 7,
	})
	s.tool(t, "get_linked_symbol", `{"color":"Active"}`).ok().shows(object{"symbol": "F"})
	s.tool(t, "get_linked_symbol", `{"color":"Blue"}`).ok().shows(object{"symbol": "B"})
	s.tool(t, "get_linked_symbol", `{"color":"Purple"}`).ok().shows(object{"symbol": ""})
	s.tool(t, "update_charts", `{"symbol":"f","drawings":true}`).ok().shows(object{
		"charts": 2, "symbols": []string{"F"}, "revision": 8,
	})
	s.tool(t, "update_charts", `{"symbol":"G"}`).ok().shows(object{"charts": 0, "symbols": []string{}})
	s.tool(t, "update_charts", "").ok().shows(object{"charts": 4, "symbols": []string{"DEMO-GOLD", "C", "F"}})
	s.tool(t, "get_workspace", `{"since":7}`).ok().shows(object{
		"revision": 10, "unchanged": nil, "layout.panes.3.symbol": "F",
	})
}

// Other products have reported a switch of layout that did not happen, and lost the charts at each login.
func TestASwitchOfLayoutIsShownAndSurvivesARestart(t *testing.T) {
	t.Parallel()
	flags := []string{"mcp", "--enable-write", "--state-dir", t.TempDir()}
	agent := connectAssistant(t, &sdk.CommandTransport{Command: command(t, flags...)})
	const name = "EUR/USD <b>Été</b>"
	mine := object{"columns": 1, "activePane": "fx", "panes": []object{
		{"id": "fx", "symbol": "DEMO-FX", "timeframe": "4h", "link": "Red", "indicators": object{
			"slow": object{"type": "ema", "length": 200},
		}},
	}}
	box := object{
		"symbol": "DEMO-FX", "id": "zone", "kind": "box", "price": 1.08, "time": "2026-07-15T00:00:00Z",
		"price2": 1.09, "time2": "2026-07-16T08:00:00Z", "text": "<i>", "color": "#aabbcc",
	}
	agent.gets("set_layout", object{"layout": mine}, object{"layout": mine})
	agent.gets("draw_on_chart", object{"symbol": "DEMO-FX", "add": []object{
		{"id": "zone", "kind": "level", "price": 1}, {
			"id": "gone", "kind": "text", "price": 1, "time": "2026-07-15", "text": "Soon gone",
		},
	}}, object{"added": []string{"zone", "gone"}, "charts": 1})
	agent.gets("draw_on_chart", object{"symbol": "DEMO-FX", "remove": []string{"gone"}, "add": []object{
		{"id": "zone", "kind": "box", "price": 1.08, "time": "2026-07-15", "price2": 1.09,
			"time2": "2026-07-16T10:00:00+02:00", "text": "<i>", "color": "#AABBCC"},
	}}, object{"drawings": []object{box}})
	agent.gets("save_layout", object{"name": name}, object{"name": name, "layoutName": name})
	other := agent.gets("load_layout", object{"name": "default"}, object{
		"layoutName": "Default", "links.Red": "DEMO-STOCK", "layout.columns": 2,
	})
	agent.Close()

	agent = connectAssistant(t, &sdk.CommandTransport{Command: command(t, flags...)})
	agent.gets("get_layout", nil, object{"layout": dig(other, "layout"), "revision": dig(other, "revision")})
	agent.gets("load_layout", object{"name": strings.ToUpper(name)}, object{
		"name": name, "layout": mine, "links.Red": "DEMO-FX", "drawings": []object{box},
	})
	agent.gets("get_workspace", object{"symbol": "demo-fx"}, object{
		"layout": mine, "drawings": []object{box}, "savedLayouts": []string{"Default", name},
	})
	agent.gets("save_layout", object{"name": name, "delete": true}, object{
		"layout": mine, "layoutName": nil, "savedLayouts": []string{"Default"},
	})
}

func TestARefusedWorkspaceCallChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	s.tool(t, "save_layout", `{"name":"a","commands":["sourcepriority DEMO low"]}`).ok().shows(object{
		"commands": []string{"SourcePriority demo Low"}, "sourcePriorities": object{},
	})
	s.tool(t, "draw_on_chart", `{"symbol":"A","add":[{"id":"a","kind":"level","price":1}]}`).ok()
	state := func() string {
		return s.tool(t, "get_workspace", "").ok().body + s.tool(t, "get_layout_commands", `{"name":"a"}`).ok().body
	}
	panes := func(list string) string { return `{"layout":{"panes":[` + list + `]}}` }
	shape := func(members string) string { return `{"symbol":"A","remove":["a"],"add":[{` + members + `}]}` }
	const bad, good = "invalid_argument", `"SourcePriority demo High"`
	wordy := `{"symbol":"A","indicators":{"` + strings.Repeat("a", 250) + `":{"type":"rsi"},"` +
		strings.Repeat("b", 250) + `":{"type":"rsi"}}}`
	before := state()
	for _, c := range [][5]string{ // the tool, its arguments, and the refusal's code, field and reason
		{"set_linked_symbol", `{"symbol":"A","color":"Active"}`, bad, "color", "read but not set"},
		{"set_linked_symbol", `{"symbol":"A","color":"Beige"}`, bad, "color", "Chocolate"},
		{"set_linked_symbol", `{"symbol":"A,B","color":"Red"}`, bad, "symbol", "one symbol"},
		{"set_layout", `{}`, bad, "layout.panes", "at least 1"},
		{"set_layout", `{"layout":"<Layout/>"}`, bad, "layout", "JSON object"},
		{"set_layout", `{"layout":{"panes":[{"symbol":"A"}]},"revision":2}`, "conflict", "revision", "revision 3"},
		{"set_layout", `{"layout":{"panes":[{"symbol":"A"}],"activePane":"x"}}`, bad, "layout.activePane", "no pane"},
		{"set_layout", panes(`{}`), bad, "layout.panes[0].symbol", "one symbol"},
		{"set_layout", panes(`{"link":"Cyan"}`), bad, "layout.panes[0].symbol", "no symbol yet"},
		{"set_layout", panes(`{"symbol":"A","link":"Red"},{"symbol":"B","link":"Red"}`), bad, "layout.panes[0].symbol",
			"A and B"},
		{"set_layout", panes(`{"id":"x","symbol":"A"},{"id":"x","symbol":"A"}`), bad, "layout.panes[1].id", "earlier"},
		{"set_layout", panes(`{"symbol":"A","timeframe":"soon"}`), bad, "layout.panes[0].timeframe", "not a timeframe"},
		{"set_layout", panes(`{"symbol":"A","indicators":{"nope":true}}`), bad, "layout.panes[0].indicators.nope",
			"unknown indicator"},
		{"set_layout", panes(`{"symbol":"A","indicators":{"meta":{"type":"rsi"}}}`), bad,
			"layout.panes[0].indicators.meta", "reserved"},
		{"set_layout", panes(`{"symbol":"A","indicators":{"sma":{"length":200000}}}`), bad,
			"layout.panes[0].indicators.sma", "limit"},
		{"set_layout", panes(strings.Repeat(wordy+",", 11) + wordy), "too_large", "layout", "5000"},
		{"save_layout", `{"name":"C:\\Layouts\\a"}`, bad, "name", "never in files"},
		{"save_layout", `{"name":"../a"}`, bad, "name", "never in files"},
		{"load_layout", `{"name":"/layouts/a"}`, bad, "name", "never in files"},
		{"set_layout_commands", `{"name":"a.layout","commands":[]}`, bad, "name", "never in files"},
		{"save_layout", `{"name":"a","encrypted":true}`, "unsupported", "encrypted", "private database"},
		{"save_layout", `{"name":"b","commands":[` + good + `,"ChartOddLots On"]}`, "unsupported", "commands[1]",
			"odd lots"},
		{"save_layout", `{"name":"b","delete":true}`, "not_found", "name", "savedLayouts"},
		{"load_layout", `{"name":"b"}`, "not_found", "name", "savedLayouts"},
		{"set_layout_commands", `{"name":"a"}`, bad, "commands", "required"},
		{"set_layout_commands", `{"name":"a","commands":[` + good + `,"SourcePriority SCHWAB High"]}`, bad,
			"commands[1]", "there are demo"},
		{"set_layout_commands", `{"name":"a","commands":["SourcePriority demo Top"]}`, bad, "commands[0]", "Never|Low"},
		{"set_layout_commands", `{"name":"a","commands":[""]}`, bad, "commands[0]", "only command"},
		{"draw_on_chart", `{"symbol":"A"}`, bad, "add", "remove"},
		{"draw_on_chart", `{"symbol":"A","remove":["a","b"]}`, "not_found", "remove", `"b"`},
		{"draw_on_chart", shape(`"kind":"level"`), bad, "add[0].price", "required"},
		{"draw_on_chart", shape(`"kind":"level","price":1,"price2":2`), bad, "add[0].price2", "does not apply"},
		{"draw_on_chart", shape(`"kind":"box","price":1,"price2":2,"time":"2026-07-15"`), bad, "add[0].time2",
			"required"},
		{"draw_on_chart", shape(`"kind":"text","price":1,"time":"2026-07-15"`), bad, "add[0].text", "one line"},
		{"draw_on_chart", shape(`"kind":"level","price":1,"color":"#12"`), bad, "add[0].color", "#rrggbb"},
	} {
		contains(t, fmt.Sprint(s.tool(t, c[0], c[1]).shows(object{"code": c[2], "field": c[3]}).at("error")), c[4])
		if after := state(); after != before {
			t.Fatalf("%s left %s", c[1], after)
		}
	}
	s.tool(t, "set_layout_commands", `{"name":"A","commands":[]}`).ok().shows(object{
		"status": "OK", "name": "a", "commands": []string{},
	})
	s.tool(t, "load_layout", `{"name":"a"}`).ok().shows(object{"sourcePriorities": object{}})
}

func TestAFullWorkspaceStaysSmallAndTakesNoMore(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write")
	small := func(r reply) reply {
		t.Helper()
		if len(r.ok().body) > api.ModelReplyBytes {
			t.Errorf("a reply has %d bytes", len(r.body))
		}
		return r
	}
	levels := make([]object, api.MaxSymbolDrawings)
	for i := range levels {
		levels[i] = object{"kind": "level", "price": i, "text": strings.Repeat("é", 200)}
	}
	small(s.tool(t, "draw_on_chart", object{"symbol": "A", "add": levels}))
	s.tool(t, "draw_on_chart", object{"symbol": "a", "add": levels[:1]}).fails(413, "too_large", "limit of 100")
	for i := range api.MaxDrawings/len(levels) - 1 {
		small(s.tool(t, "draw_on_chart", object{"symbol": fmt.Sprintf("DEMO-%03d", i), "add": levels}))
	}
	s.tool(t, "draw_on_chart", object{"symbol": "B", "add": levels[:1]}).fails(413, "too_large", "limit of 2000")
	for i := range api.MaxSavedLayouts - 1 {
		small(s.tool(t, "save_layout", object{"name": fmt.Sprintf("%060d", i)}))
	}
	s.tool(t, "save_layout", `{"name":"One more"}`).fails(413, "too_large", "50")
	s.tool(t, "save_layout", object{"name": fmt.Sprintf("%060d", 0)}).ok()
	s.tool(t, "set_linked_symbol", `{"symbol":"demo-007","color":"Red"}`).ok()
	contains(t, small(s.tool(t, "get_workspace", "")).shows(object{"drawings.0.symbol": "DEMO-007"}).body,
		`"truncated"`)
	s.tool(t, "get_workspace", `{"symbol":"A"}`).ok().shows(object{
		"drawings.99.price": 99, "drawings.100": nil, "truncated": nil,
	})
}

func TestTwoProcessesLoseNoChangeToTheWorkspace(t *testing.T) {
	t.Parallel()
	flags := []string{"serve", "--enable-write", "--state-dir", t.TempDir()}
	servers := []*server{start(t, flags...), start(t, flags...)}
	const rounds = 4
	var group sync.WaitGroup
	for i, s := range servers {
		group.Go(func() {
			for round := range rounds {
				symbol := fmt.Sprint("S", i, round)
				s.tool(t, "draw_on_chart", object{
					"symbol": "A", "add": []object{{"kind": "level", "price": round}},
				}).shows(object{"status": "OK"})
				s.tool(t, "set_linked_symbol", object{
					"symbol": symbol, "color": api.LinkColors[3+i],
				}).shows(object{"status": "OK"})
				for code := any("conflict"); code == "conflict"; {
					seen := s.tool(t, "get_layout", "")
					panes := append(seen.at("layout.panes").([]any), object{"symbol": symbol})
					code = s.tool(t, "set_layout", object{
						"layout": object{"panes": panes}, "revision": seen.at("revision"),
					}).at("code")
				}
			}
		})
	}
	group.Wait()
	final := servers[0].tool(t, "get_workspace", "").ok().shows(object{
		"revision": 1 + 2*3*rounds, "drawings.7.kind": "level", "layout.panes.11.id": "p12", "links.Cyan": "S0 3",
		"links.Magenta": "S1 3",
	})
	contains(t, paneSymbols(final.at("")), "S0 0", "S0 3", "S1 0", "S1 3")
}

func holdsTheSampleWorkspace(t *testing.T, s *server) {
	s.tool(t, "get_workspace", "").ok().shows(object{
		"revision": 5, "layoutName": "Swing", "layout.panes.0.symbol": "DEMO-GOLD", "links.Red": "DEMO-GOLD",
		"sourcePriorities.demo": "High",
		"drawings": []object{{"symbol": "DEMO-FX", "id": "zone", "kind": "box", "price": 1.08,
			"time":   "2026-07-15T00:00:00Z",
			"price2": 1.09, "time2": "2026-07-16T00:00:00Z", "text": "Demand", "color": "#aabbcc"}},
	})
	s.tool(t, "load_layout",
		`{"name":"swing"}`).ok().shows(object{"commands": []string{"SourcePriority demo Low"}, "layout.panes": []object{
		{"id": "p1", "symbol": "DEMO-FX", "timeframe": "4h", "link": "Red", "indicators": object{
			"slow": object{"type": "ema", "length": 200},
		}},
	}})
}
