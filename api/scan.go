package api

import "time"

// ScanMarket is the scan, which the sidecar runs.
var ScanMarket = Operation[ScanRequest, Scan]{
	Spec{
		Name:      "scan_market",
		Title:     "Scan symbols with a rule",
		Scope:     MarketData,
		OpenWorld: true,
		Description: "Tests a rule on many symbols' last closed bar, and ranks the matches. " +
			"Call it to screen or rank symbols. A rule has open high low close volume, close[1], " +
			"any indicator (sma(volume, 20), macd().hist), arithmetic, comparisons, and or not, " +
			"crossover(a, b), highest(x, n). Tell the user of warnings, and what was skipped.",
		Example: `{"rule": "rsi < 60 and close > trend", "indicators": {"rsi": true, "trend": {"type": "sma", ` +
			`"length": 200}}, "rankBy": "-rsi", "limit": 5}`,
	},
}

// ScanRequest is the input of scan_market.
type ScanRequest struct {
	Rule       string       `json:"rule,omitempty" jsonschema:"Such as rsi(14) < 35."`
	Indicators OutputSpecs  `json:"indicators,omitempty" jsonschema:"As compute takes."`
	Params     NamedNumbers `json:"params,omitempty" validate:"max=100"`
	Timeframe  Timeframe    `json:"timeframe,omitzero" default:"\"1D\"" jsonschema:"5m, 1h, 1D, 1W."`
	Symbols    List         `json:"symbols,omitempty" validate:"max=1000,dive,max=128" jsonschema:"As in get_quote. By default all; the demo market only if alone."`
	PortID     string       `json:"portID,omitempty" validate:"max=128" jsonschema:"In place of symbols."`
	RankBy     string       `json:"rankBy,omitempty" jsonschema:"Such as -rsi(14); highest first. By default, the last move's size."`
	Limit      *int         `json:"limit,omitempty" validate:"omitempty,min=1,max=1000" jsonschema:"By default 20."`
	MaxSkipped *int         `json:"maxSkipped,omitempty" validate:"omitempty,min=0,max=1000" jsonschema:"How many skipped symbols to name."`
	End        Moment       `json:"end,omitzero" jsonschema:"Bars closed by this UTC time."`
	Adjust     Adjust       `json:"adjust,omitempty" validate:"omitempty,oneof=none splits all" jsonschema:"By default splits; all adds dividends."`

	IncludeForming bool `json:"includeForming,omitempty" jsonschema:"Judge the open bar."`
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
	Rule         string          `json:"rule,omitempty" jsonschema:"The rule that ran."`
	RankBy       string          `json:"rankBy" jsonschema:"What the matches are ranked by, highest first."`
	Timeframe    Timeframe       `json:"timeframe"`
	Judged       int             `json:"judged" jsonschema:"How many symbols the rule was tested on."`
	MatchCount   int             `json:"matchCount" jsonschema:"How many matched, listed or not."`
	SkippedCount int             `json:"skippedCount" jsonschema:"How many could not be judged, listed or not."`
	Matches      []ScanMatch     `json:"matches"`
	Skipped      []SymbolProblem `json:"skipped"`
	Truncated    string          `json:"truncated,omitempty" jsonschema:"Which lists were cut, and how to get them whole."`
	Warnings     []string        `json:"warnings,omitempty" jsonschema:"Symbols judged on an older bar than the rest, doubts about the bars, and likely mistakes in the rule."`
}

// ScanMatch is a symbol whose last closed bar met the rule.
type ScanMatch struct {
	Symbol    string             `json:"symbol"`
	Score     *float64           `json:"score" jsonschema:"The value of rankBy; null, and ranked last, where it has none."`
	Close     float64            `json:"close"`
	ChangePct *float64           `json:"changePct" jsonschema:"From the close before; null if there is none."`
	Values    map[string]float64 `json:"values,omitempty" jsonschema:"At that bar: the indicators' series, and the other values that the rule and rankBy name."`
	Unsettled []string           `json:"unsettled,omitempty" jsonschema:"Outputs that still depend on where the history began."`
	Time      time.Time          `json:"time" jsonschema:"The start of the bar, UTC."`
	Forming   bool               `json:"forming,omitempty" jsonschema:"The bar has not closed, so its values can still change."`
	Source    string             `json:"source" jsonschema:"The feed that answered."`
}
