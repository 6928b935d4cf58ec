package e2e

import (
	"strings"
	"testing"
)

func TestAMistypedSymbolSuggestsNearMatches(t *testing.T) {
	t.Parallel()
	s := start(t, "serve", "--enable-write", "--data", writeLastCloses(t, map[string]float64{"MSFT": 50}))
	for _, test := range []struct{ tool, arguments, want string }{
		{"get_quote", `{"symbols": "DEMOFX"}`, "DEMO-FX"},
		{"get_history", `{"symbol": "MSTF", "timeframe": "1D"}`, "MSFT"},
		{"get_instrument", `{"symbol": "gold"}`, "DEMO-GOLD"},
		{"compute", `{"symbol": "DEMO-STOK", "timeframe": "1D", "indicators": {"rsi": true}}`, "DEMO-STOCK"},
		{"place_order", `{"symbol": "DEMO-FZ", "side": "buy", "quantity": 1000}`, "DEMO-FX"},
	} {
		failure := s.tool(t, test.tool, test.arguments)
		failure.shows(object{"code": "unknown_symbol", "suggestions.0": test.want})
		if text, _ := failure.at("error").(string); !strings.Contains(text, "Did you mean "+test.want+"?") {
			t.Errorf("%s says %q", test.tool, text)
		}
	}
}
