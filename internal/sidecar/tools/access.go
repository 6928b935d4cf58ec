package tools

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/tickside/tickside/api"
)

// FurtherScope is a scope that a tool needs besides its own, for some arguments or for part of its result.
type FurtherScope struct {
	Scope api.Scope
	// When completes "It also needs the scope".
	When string
}

// furtherScopes are those that no interface of the input shows.
var furtherScopes = map[string][]FurtherScope{
	api.Compute.Name:               {{api.MarketData, "to read bars by symbol, rather than from the request"}},
	api.SetAlert.Name:              {{api.MarketData, "to watch prices, which every alert does"}},
	api.RunBacktest.Name:           {{api.AccountsRead, "with accountKey"}, takingSymbols},
	api.SaveTradeReflection.Name:   {{api.AccountsRead, "with tradeID"}},
	api.AnalyzePortfolio.Name:      {{api.AccountsRead, "without portID, as it then reads an account"}},
	api.GetEvents.Name:             {{api.GetAlerts.Scope, "for alerts' events"}},
	api.GatherAllAnalysisData.Name: {recallingLessons},
	api.AnalyzeStock.Name:          {recallingLessons, {api.AccountsRead, "to check the plan's size"}},
}

var (
	takingSymbols    = FurtherScope{api.PortfoliosRead, "to take symbols from a portfolio"}
	recallingLessons = FurtherScope{api.PortfoliosRead, "to recall the journal's lessons"}
)

func furtherScopesOf(route api.Route) []FurtherScope {
	further := slices.Clone(furtherScopes[route.Name])
	if reflect.PointerTo(route.Input).Implements(reflect.TypeFor[api.PortfolioUser]()) &&
		!slices.Contains(further, takingSymbols) {
		further = append(further, takingSymbols)
	}
	return slices.DeleteFunc(further, func(f FurtherScope) bool { return f.Scope == route.Scope })
}

// NeedsEnableWrite reports whether the tool is off on a server started without --enable-write.
func (t *Tool) NeedsEnableWrite() bool {
	return t.Effect.SendsOrders || slices.Contains(api.WriteScopes, t.Scope)
}

// Access says in sentences what a caller needs, for the reference.
func (t *Tool) Access() string {
	text := fmt.Sprintf("Needs the scope %s", t.Scope)
	if t.Scope == api.NoScope {
		text = "Needs no scope"
	}
	if t.NeedsEnableWrite() {
		text += ", on a server started with --enable-write"
	}
	for i, further := range t.FurtherScopes {
		lead := ". It also needs"
		if i > 0 {
			lead = ", and"
		} else if t.Scope == api.NoScope {
			lead = ", except"
		}
		text += fmt.Sprintf("%s %s %s", lead, further.Scope, further.When)
	}
	return text + "."
}
