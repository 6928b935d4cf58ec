package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/sidecar/access"
)

// Each call is refused for want of a scope that is not its tool's own, and the contract must name that scope.
func TestTheContractNamesTheScopesThatArgumentsNeed(t *testing.T) {
	t.Parallel()
	keys, _ := keyWithEveryScope(t)
	calls := map[api.Scope]map[string]string{
		api.MarketData: {
			"compute":   `{"symbol": "DEMO-FX", "timeframe": "1h", "indicators": {"rsi": true}}`,
			"set_alert": `{"name": "a", "symbols": "DEMO-FX", "above": 2}`,
		},
		api.PortfoliosRead: {
			"get_quote": `{"portID": "CURRENT"}`, "enum_symbols": `{"active": true}`,
			"get_events": `{"types": "alert"}`,
		},
		api.AccountsRead: {api.AnalyzePortfolio.Name: `{}`},
	}
	secrets := map[api.Scope]string{}
	for lacking := range calls {
		others := slices.DeleteFunc(slices.Clone(api.AgentScopes), func(s api.Scope) bool { return s == lacking })
		secret, err := access.FindKeyFile(keys).Create("no"+string(lacking), others)
		if err != nil {
			t.Fatal(err)
		}
		secrets[lacking] = secret
	}
	s := start(t, "serve", "--enable-write", "--keys", keys)
	contract := s.get(t, "/openapi.json").ok()
	for lacking, arguments := range calls {
		for tool, body := range arguments {
			refusal := s.tool(t, tool, body, "X-API-Key", secrets[lacking])
			if text, _ := refusal.at("error").(string); !strings.Contains(text, "have the "+string(lacking)) {
				t.Errorf("%s without %s gave %q", tool, lacking, text)
			}
			if contract.at("paths./tools/"+tool+".post.x-further-scopes."+string(lacking)) == nil {
				t.Errorf("the contract does not say that %s can need %s", tool, lacking)
			}
		}
	}
	page := s.get(t, "/docs").body
	for _, words := range []string{
		"tickside keys create", "Needs no scope, except MarketData to read bars by symbol",
		"Needs the scope TradingExecute, on a server started with --enable-write",
	} {
		if !strings.Contains(page, words) {
			t.Errorf("/docs does not say %q", words)
		}
	}
}
