package api

import "time"

// ScanMarket is the scan, which the sidecar runs.
var ScanMarket = Operation[ScanRequest, Scan]{Spec{
	Name: "scan_market", Title: "Scan symbols with a rule", Scope: MarketData, OpenWorld: true,
	Description: "Tests a rule on the last closed bar of many symbols, and ranks those that match, with the values behind each match. " +
		"Call it when you need to screen or rank symbols, instead of computing on each in turn. " +
		"A rule has open high low close volume, the outputs named in indicators (rsi, macd.hist), earlier values (close[1]), " +
		"arithmetic, comparisons, and or not, crossover(a, b), crossunder(a, b), highest(x, n) and lowest(x, n). " +
		"Check each match's time, and tell the user of any symbol in skipped.",
	Example: `{"rule": "rsi < 60 and close > trend", "indicators": {"rsi": true, "trend": {"type": "sma", "length": 200}}, "rankBy": "-rsi", "limit": 5}`,
}}

// ScanRequest is the input of scan_market.
type ScanRequest struct {
	Rule       string      `json:"rule,omitempty" jsonschema:"Such as: rsi < 35 and close > trend. Without one, every symbol matches."`
	Indicators OutputSpecs `json:"indicators,omitempty" jsonschema:"As compute takes: {\"rsi\": true, \"trend\": {\"type\": \"sma\", \"length\": 200}}."`
	Timeframe  Timeframe   `json:"timeframe,omitzero" default:"\"1D\"" jsonschema:"5m, 1h, 1D, 1W."`
	Symbols    List        `json:"symbols,omitempty" validate:"max=1000,dive,max=128" jsonschema:"Comma-separated, or *, CURRENT or ACTIVE. By default all, without the demo market if there are others."`
	PortID     string      `json:"portID,omitempty" validate:"max=128" jsonschema:"A portfolio, in place of symbols."`
	RankBy     string      `json:"rankBy,omitempty" jsonschema:"A value in the rule language, highest first; -rsi puts the lowest first. By default, the size of the last bar's move."`
	Limit      *int        `json:"limit,omitempty" validate:"omitempty,min=1,max=1000" jsonschema:"The most matches to return; by default 20."`
	MaxSkipped *int        `json:"maxSkipped,omitempty" validate:"omitempty,min=0,max=1000" jsonschema:"The most skipped symbols to name; by default, as many as fit a small reply."`
	End        Moment      `json:"end,omitzero" jsonschema:"Use only bars closed by this UTC date or time."`
}

// Scan is the result of scan_market.
type Scan struct {
	Rule         string          `json:"rule,omitempty" jsonschema:"The rule that ran."`
	RankBy       string          `json:"rankBy" jsonschema:"What the matches are ranked by, highest first."`
	Timeframe    Timeframe       `json:"timeframe"`
	Judged       int             `json:"judged" jsonschema:"How many symbols the rule was tested on."`
	MatchCount   int             `json:"matchCount" jsonschema:"How many matched, listed or not."`
	SkippedCount int             `json:"skippedCount" jsonschema:"How many could not be judged, listed or not."`
	Matches      []ScanMatch     `json:"matches"`
	Skipped      []SymbolProblem `json:"skipped"`
	Truncated    string          `json:"truncated,omitempty" jsonschema:"Which lists were cut, and how to get them whole."`
}

// ScanMatch is a symbol whose last closed bar met the rule.
type ScanMatch struct {
	Symbol    string             `json:"symbol"`
	Score     *float64           `json:"score" jsonschema:"The value of rankBy; null, and ranked last, where it has none."`
	Close     float64            `json:"close"`
	ChangePct *float64           `json:"changePct" jsonschema:"From the close before; null if there is none."`
	Values    map[string]float64 `json:"values,omitempty" jsonschema:"At that bar: the indicators' outputs, and the prices that the rule and rankBy name."`
	Unsettled []string           `json:"unsettled,omitempty" jsonschema:"Outputs that still depend on where the history began."`
	Time      time.Time          `json:"time" jsonschema:"The start of the bar, UTC."`
	Source    string             `json:"source" jsonschema:"The feed that answered."`
}
