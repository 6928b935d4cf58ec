package tools

import (
	"maps"

	"github.com/tickside/tickside/api"
)

// This file is the one table of other products' spellings. They are accepted but never
// listed, run under their target's scope and validation, and give results of our shapes.

// sharedSpellings are other names for an argument, in whichever tool has it.
var sharedSpellings = api.Spellings{"account_id": "accountKey", "reqID": "clientOrderID"}

// argumentSpellings holds, per tool, other names for its arguments.
var argumentSpellings = map[string]api.Spellings{
	api.GetQuote.Name:           {"symbol": "symbols"},
	api.GetTransactions.Name:    {"since_id": "since"},
	api.GetOptionChain.Name:     {"expiry_index": "expiryIndex", "forceRefresh": "force"},
	api.SuggestOptionTrade.Name: {"expiry_index": "expiryIndex", "forceRefresh": "force"},
	api.RunBacktest.Name:        {"config_paths": "config"},
	api.ScanMarket.Name:         {"max_candidates": "limit"},

	api.RecallAgentMemories.Name: {"situation_summary": "situation"},
	api.SaveTradeReflection.Name: {"situation_summary": "situation"},
}

func spellingsOf(tool string) api.Spellings {
	if argumentSpellings[tool] == nil {
		return sharedSpellings
	}
	spellings := maps.Clone(sharedSpellings)
	maps.Copy(spellings, argumentSpellings[tool])
	return spellings
}

// spelling is a name that a call may come under, and the dialects that its arguments may be in.
type spelling struct {
	name     string
	target   api.Spec
	dialects []dialect
}

var orderDialects = []dialect{dialectOf(traderOrder), dialectOf(skopaqOrder), medvedDialect(medvedOrder)}

var otherSpellings = []spelling{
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
