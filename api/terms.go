package api

import "encoding/json"

// GetAccountTerms is how a sidecar learns what it needs to backtest a strategy as an account would trade it.
var GetAccountTerms = Operation[AccountTermsRequest, AccountTerms]{Spec{
	Name: "get_account_terms", Title: "Get an account's trading terms", Scope: AccountsRead, OpenWorld: true,
	Description: "Returns an account's currency, costs and risk limits, and its contract specifications for the " +
		"given symbols.",
}}

// AccountTermsRequest is the input of get_account_terms.
type AccountTermsRequest struct {
	AccountRef
	Symbols []string `json:"symbols"`
}

// AccountTerms is the result of get_account_terms.
type AccountTerms struct {
	AccountHeader
	Currency string          `json:"currency"`
	Costs    *Costs          `json:"costs,omitempty" jsonschema:"Trading costs. Absent for broker accounts, because brokers do not report their fees."`
	Limits   json.RawMessage `json:"limits" jsonschema:"The risk limits, keyed by their names in the config file."`
	Symbols  []SymbolTerms   `json:"symbols" jsonschema:"The symbols whose specifications could be fetched."`
	Warnings []string        `json:"warnings,omitempty"`
}

// SymbolTerms are those on which an account trades one symbol.
type SymbolTerms struct {
	Symbol     string     `json:"symbol" jsonschema:"The symbol as requested."`
	Instrument Instrument `json:"instrument"`
	BelowLast  float64    `json:"belowLast" jsonschema:"How far the bid is below the last price."`
	AboveLast  float64    `json:"aboveLast" jsonschema:"How far the ask is above the last price."`
}
