package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// Toolsets narrow a list to the tools of some jobs or scopes.
// They save a model's context; they grant and deny nothing. Nil is every tool.
type Toolsets []func(*Tool) bool

// coreToolset names the tools that need no scope.
const coreToolset = "core"

// jobs are toolsets that each hold enough for one kind of work, and every tool that their descriptions name.
var jobs = map[string][]string{
	"analysis": {
		api.Compute.Name, api.ListIndicators.Name, api.GetQuote.Name, api.GetHistory.Name, api.EnumSymbols.Name,
		api.GetInstrument.Name, api.GatherNewsData.Name, api.GatherFundamentalsData.Name, api.GatherSocialData.Name,
		api.GetOptionChain.Name, api.SuggestOptionTrade.Name, api.RenderChart.Name, api.ScanMarket.Name,
		api.EnumTradingAccounts.Name, api.EnumPortfolios.Name, api.GetPortfolioSymbols.Name, api.AnalyzePortfolio.Name,
		api.GetPositions.Name, api.GetPerformance.Name, api.RecallAgentMemories.Name, api.SaveTradeReflection.Name,
		api.DeleteTradeReflection.Name, api.AnalyzeStock.Name, api.GatherMarketData.Name,
		api.GatherAllAnalysisData.Name,
	},
	"trading": {
		api.GetQuote.Name, api.EnumSymbols.Name, api.GetInstrument.Name, api.GetOptionChain.Name,
		api.EnumTradingAccounts.Name, api.GetSystemStatus.Name, api.GetAccountBalances.Name, api.GetPositions.Name,
		api.GetOrders.Name, api.ListGTTOrders.Name, api.GetEvents.Name,
		api.CheckSafety.Name, api.PlaceOrder.Name, api.ModifyOrder.Name, api.CancelOrder.Name,
		api.ModifyPosition.Name, api.ClosePosition.Name, api.PlaceGTTOrder.Name, api.Flatten.Name,
		api.HaltTrading.Name,
	},
	"strategies": {
		api.Compute.Name, api.ListIndicators.Name, api.EnumSymbols.Name, api.GetInstrument.Name, api.ScanMarket.Name,
		api.RunBacktest.Name, api.EnumTradingAccounts.Name, api.GetSystemStatus.Name, api.GetAccountBalances.Name,
		api.GetPositions.Name, api.GetOrders.Name, api.GetPerformance.Name, api.GetEvents.Name, api.ClosePosition.Name,
		api.HaltTrading.Name, api.GetStrategies.Name, api.StartStrategy.Name, api.StopStrategy.Name,
		api.ListGTTOrders.Name, api.EnumPortfolios.Name,
	},
	"workspace": {
		api.ListIndicators.Name, api.GetQuote.Name, api.EnumSymbols.Name, api.RenderChart.Name, api.GetEvents.Name,
		api.EnumPortfolios.Name, api.GetPortfolioSymbols.Name, api.AddSymbolsToPortfolio.Name,
		api.RemoveSymbolsFromPortfolio.Name, api.GetAlerts.Name, api.SetAlert.Name, api.DeleteAlert.Name,
		api.GetWorkspace.Name, api.GetLinkedSymbol.Name, api.GetLinkedSymbolColors.Name, api.SetLinkedSymbol.Name,
		api.GetLayout.Name, api.SetLayout.Name, api.SaveLayout.Name, api.LoadLayout.Name, api.GetLayoutCommands.Name,
		api.SetLayoutCommands.Name, api.UpdateCharts.Name, api.DrawOnChart.Name,
	},
}

// ParseToolsets reads comma-separated names of jobs and scopes, in any letter case.
// A scope's toolset includes the tools that need no scope.
func ParseToolsets(text string) (Toolsets, error) {
	var sets Toolsets
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		scope, err := api.ParseScope(name)
		switch job := jobs[strings.ToLower(name)]; {
		case name == "":
		case job != nil:
			sets = append(sets, func(tool *Tool) bool { return slices.Contains(job, tool.Name) })
		case err == nil || strings.EqualFold(name, coreToolset):
			sets = append(sets, func(tool *Tool) bool { return tool.Scope == api.NoScope || tool.Scope == scope })
		default:
			return nil, api.Errorf(api.InvalidArgument, "unknown toolset %q; use a job (%s), a scope (%s) or %s",
				api.Excerpt(name), strings.Join(slices.Sorted(maps.Keys(jobs)), ","), api.JoinScopes(api.AllScopes),
				coreToolset).At("toolsets")
		}
	}
	return sets, nil
}

func isOmitted(tool *Tool, filters []Toolsets) bool {
	return slices.ContainsFunc(filters, func(sets Toolsets) bool {
		return sets != nil && !slices.ContainsFunc(sets, func(has func(*Tool) bool) bool { return has(tool) })
	})
}

// selected returns the tools that the context's caller may use and that every one of the filters keeps.
func (c *Catalog) selected(ctx context.Context, filters []Toolsets) []*Tool {
	return slices.DeleteFunc(c.Tools(ctx), func(tool *Tool) bool { return isOmitted(tool, filters) })
}

// List returns the encoded entries of the tools that the context's caller may
// use and that every one of the filters keeps.
func (c *Catalog) List(ctx context.Context, filters ...Toolsets) []json.RawMessage {
	selected := c.selected(ctx, filters)
	var references []*Tool
	for _, name := range referenceTools {
		if reference := c.byName[name]; slices.Contains(selected, reference) {
			references = append(references, reference)
		}
	}
	entries := make([]json.RawMessage, len(selected))
	for i, tool := range selected {
		entries[i] = tool.Brief(references...)
	}
	return entries
}

// toolName matches the names of tools that are not also ordinary words.
var toolName = regexp.MustCompile(`\b[a-z]+(_[a-z]+)+\b`)

// NoteUnlisted is a sentence to follow an error from the called tool, if the error recommends another that the
// filters hide. Otherwise it is empty.
func (c *Catalog) NoteUnlisted(ctx context.Context, message, called string, filters ...Toolsets) string {
	for _, name := range toolName.FindAllString(message, -1) {
		tool, err := c.Tool(ctx, name)
		if err == nil && name != called && isOmitted(tool, filters) {
			return fmt.Sprintf("\n%s is not in this connection's toolsets; the user can add the toolset %s.",
				name, toolsetOf(tool))
		}
	}
	return ""
}

// toolsetOf names a job that has the tool, or else its scope.
func toolsetOf(tool *Tool) string {
	for _, job := range slices.Sorted(maps.Keys(jobs)) {
		if slices.Contains(jobs[job], tool.Name) {
			return job
		}
	}
	return cmp.Or(string(tool.Scope), coreToolset)
}
