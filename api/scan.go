package api

import "time"

// ScanMarket is the scan, which the sidecar runs.
var ScanMarket = Operation[ScanRequest, Scan]{
	Spec{
		Name:      "scan_market",
		Title:     "Scan symbols with a rule",
		Scope:     MarketData,
		OpenWorld: true,
		Description: "Tests a rule on each symbol's last closed bar and ranks the matches. Use to screen or rank " +
			"symbols. Report warnings and skipped symbols.",
		Example: `{"rule": "rsi < 60 and close > trend", "indicators": {"rsi": true, "trend": {"type": "sma", ` +
			`"length": 200}}, "rankBy": "-rsi", "limit": 5}`,
	},
}

// ScanRequest is the input of scan_market.
type ScanRequest struct {
	Rule       string       `json:"rule,omitempty" jsonschema:"Example: rsi(14) < 30 and close > sma(close, 200). Supports open, high, low, close, volume, close[1] (previous bar), any indicator (macd().hist, bbands(20, 2).lower), arithmetic, and/or/not, crossover(a, b), crossunder(a, b), highest(high, 20)[1], lowest."`
	Indicators OutputSpecs  `json:"indicators,omitempty" jsonschema:"Output name to true or parameters: {\"rsi\":true,\"macd\":{\"fast\":8},\"slow\":{\"type\":\"ema\",\"length\":200}}. Each can also set source, symbol or timeframe." details:"The rule can refer to these by name."`
	Params     NamedNumbers `json:"params,omitempty" validate:"max=100" details:"Named numbers that the rule can refer to."`
	Timeframe  Timeframe    `json:"timeframe,omitzero" default:"\"1D\"" details:"The bar size, such as 5m, 1h, 1D or 1W."`
	Symbols    List         `json:"symbols,omitempty" validate:"max=1000,dive,max=128" jsonschema:"Comma-separated. Default all." details:"Accepts CURRENT and ACTIVE, as in get_quote. By default, demo symbols are scanned only if there are no others."`
	PortID     string       `json:"portID,omitempty" validate:"max=128" details:"A portfolio to take the symbols from, instead of symbols."`
	RankBy     string       `json:"rankBy,omitempty" jsonschema:"Expression, highest first, such as -rsi(14)." details:"Defaults to the size of the last bar's move."`
	Limit      *int         `json:"limit,omitempty" validate:"omitempty,min=1,max=1000" jsonschema:"Default 20."`
	MaxSkipped *int         `json:"maxSkipped,omitempty" validate:"omitempty,min=0,max=1000" details:"The maximum number of skipped symbols to list."`
	End        Moment       `json:"end,omitzero" details:"A UTC date or ISO 8601 time. Scans the last bar that had closed by then."`
	Adjust     Adjust       `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"Default splits; all adds dividends."`

	IncludeForming bool `json:"includeForming,omitempty" jsonschema:"Test the unfinished bar."`
}

func (r *ScanRequest) check() *Error {
	if r.IncludeForming && !r.End.IsZero() {
		return Errorf(InvalidArgument, "includeForming is for the bar in progress now, so it cannot be given with end: "+
			"a past bar holds prices from after that time").At("includeForming")
	}
	return nil
}

// Scan is the result of scan_market.
type Scan struct {
	Rule         string          `json:"rule,omitempty" jsonschema:"The rule that was tested."`
	RankBy       string          `json:"rankBy" jsonschema:"The expression that ranks the matches, highest first."`
	Timeframe    Timeframe       `json:"timeframe"`
	Judged       int             `json:"judged" jsonschema:"The number of symbols tested."`
	MatchCount   int             `json:"matchCount" jsonschema:"The total number of matches, including any not listed."`
	SkippedCount int             `json:"skippedCount" jsonschema:"The total number of symbols that could not be tested, including any not listed."`
	Matches      []ScanMatch     `json:"matches"`
	Skipped      []SymbolProblem `json:"skipped"`
	Truncated    string          `json:"truncated,omitempty" jsonschema:"Which lists were truncated, and how to get them in full."`
	Warnings     []string        `json:"warnings,omitempty" jsonschema:"Warnings about stale symbols, data quality and likely mistakes in the rule."`
}

// ScanMatch is a symbol whose last closed bar met the rule.
type ScanMatch struct {
	Symbol    string             `json:"symbol"`
	Score     *float64           `json:"score" jsonschema:"The value of rankBy. A symbol with no value has null and ranks last."`
	Close     float64            `json:"close"`
	ChangePct *float64           `json:"changePct" jsonschema:"The percent change from the previous close. Null if there is none."`
	Values    map[string]float64 `json:"values,omitempty" jsonschema:"The values of the indicators, and of the other terms in rule and rankBy, on that bar."`
	Unsettled []string           `json:"unsettled,omitempty" jsonschema:"Outputs with too little warm-up history. Their values may change with more bars."`
	Time      time.Time          `json:"time" jsonschema:"The start of the bar, UTC."`
	Forming   bool               `json:"forming,omitempty" jsonschema:"Whether the bar is still open, so its values can change."`
	Source    string             `json:"source" jsonschema:"The feed that supplied the data."`
}
