package e2e

import "testing"

func TestSavingALayoutCanKeepItsCommands(t *testing.T) {
	t.Parallel()
	s, low := start(t, "serve", "--enable-write"), []string{"SourcePriority demo Low"}
	const keeping = `{"name":"swing","keepCommands":true}`
	s.tool(t, "save_layout", keeping).ok().shows(object{"commands": []string{}})
	s.tool(t, "set_layout_commands", object{"name": "Swing", "commands": low}).ok()
	s.tool(t, "set_layout", `{"layout":{"panes":[{"symbol":"DEMO-GOLD"}]}}`).ok()
	s.tool(t, "save_layout", keeping).ok().shows(object{"commands": low})
	s.tool(t, "load_layout", `{"name":"Swing"}`).ok().shows(object{
		"commands": low, "layout.panes.0.symbol": "DEMO-GOLD",
	})

	s.tool(t, "save_layout", object{"name": "Swing", "keepCommands": true, "commands": low}).fails(400,
		"invalid_argument", "keepCommands")
	s.tool(t, "save_layout", `{"name":"Swing"}`).ok()
	s.tool(t, "get_layout_commands", `{"name":"Swing"}`).ok().shows(object{"commands": []string{}})
}
