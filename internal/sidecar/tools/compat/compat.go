// Package compat holds other products' names for tools and arguments. They are accepted but never
// listed, run under their target's scope and validation, and give results in our own format.
package compat

import (
	"maps"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// sharedAliases are other names for an argument, in whichever tool has it.
var sharedAliases = jsonbind.Aliases{"account_id": "accountKey", "reqID": "clientOrderID"}

// aliasesByTool holds, per tool, other names for its arguments.
var aliasesByTool = map[string]jsonbind.Aliases{
	api.GetQuote.Name:           {"symbol": "symbols"},
	api.GetTransactions.Name:    {"since_id": "since"},
	api.GetOptionChain.Name:     {"expiry_index": "expiryIndex", "forceRefresh": "force"},
	api.SuggestOptionTrade.Name: {"expiry_index": "expiryIndex", "forceRefresh": "force"},
	api.RunBacktest.Name:        {"config_paths": "config"},
	api.ScanMarket.Name:         {"max_candidates": "limit"},

	api.RecallAgentMemories.Name: {"situation_summary": "situation"},
	api.SaveTradeReflection.Name: {"situation_summary": "situation"},
}

// ArgumentAliases returns the other names for a tool's arguments.
func ArgumentAliases(tool string) jsonbind.Aliases {
	aliases := maps.Clone(sharedAliases)
	maps.Copy(aliases, aliasesByTool[tool])
	if tool == api.CancelOrder.Name {
		delete(aliases, "reqID") // it names the call itself, not the order to cancel
	}
	return aliases
}

// ToolAlias is a name that a call may come under, and the dialects that its arguments may be in.
type ToolAlias struct {
	Name     string
	Target   api.Spec
	dialects []dialect
}

var orderDialects = []dialect{dialectOf(traderOrder), dialectOf(skopaqOrder), medvedDialect(medvedOrder)}

// ToolAliases also has our own names, where another product uses the same name with other arguments.
var ToolAliases = []ToolAlias{
	{"mt4_get_quote", api.GetQuote.Spec, nil},
	{"mt4_get_account", api.GetAccountBalances.Spec, nil},
	{"mt4_get_positions", api.GetPositions.Spec, nil},
	{"mt4_execute_trade", api.PlaceOrder.Spec, []dialect{dialectOf(mt4Trade)}},
	{"mt4_modify_position", api.ModifyPosition.Spec, []dialect{dialectOf(mt4Modify)}},
	{"mt4_close_position", api.ClosePosition.Spec, []dialect{dialectOf(mt4Close)}},

	{"list_accounts", api.EnumTradingAccounts.Spec, nil},
	{"get_account_summary", api.GetAccountBalances.Spec, nil},
	{"list_open_trades", api.GetPositions.Spec, nil},
	{"close_trade", api.ClosePosition.Spec, []dialect{dialectOf(traderClose)}},
	{"update_stop", api.ModifyPosition.Spec, []dialect{dialectOf(traderUpdate)}},

	{"get_historical", api.GetHistory.Spec, []dialect{dialectOf(skopaqHistory)}},
	{"get_funds", api.GetAccountBalances.Spec, nil},

	{api.PlaceOrder.Name, api.PlaceOrder.Spec, orderDialects},
	{api.CheckSafety.Name, api.CheckSafety.Spec, orderDialects},
	{api.ModifyOrder.Name, api.ModifyOrder.Spec, []dialect{medvedDialect(medvedModify)}},
	{api.PlaceGTTOrder.Name, api.PlaceGTTOrder.Spec, []dialect{dialectOf(skopaqGTT)}},
	{api.SetupSwingTrade.Name, api.SetupSwingTrade.Spec, []dialect{dialectOf(skopaqSwing)}},
	{api.SaveTradeReflection.Name, api.SaveTradeReflection.Spec, []dialect{dialectOf(skopaqReflection)}},
	{api.GetTransactions.Name, api.GetTransactions.Spec, []dialect{dialectOf(medvedTransactions)}},
}
