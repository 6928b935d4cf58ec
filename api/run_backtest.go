package api

// RunBacktest is the backtest, which the sidecar runs.
var RunBacktest = Operation[BacktestRequest, BacktestResult]{
	Spec{
		Name:      "run_backtest",
		Title:     "Run a backtest",
		Scope:     MarketData,
		OpenWorld: true,
		Description: "Call it to test a config or spec on past bars: signals at the close, fills at the next open, " +
			"with costs; rules are as in scan_market. " +
			"Judge a sweep by heldOut, not inSample, and pass on any notes.",
		Example: `{"config": "ema-cross", "maxTrades": 3}`,
	},
}

// Where configs and reports are read as MCP resources.
const (
	ConfigsURI = "config://configs"
	ResultsURI = "backtest://results"
)

// BacktestRequest is the input of run_backtest.
type BacktestRequest struct {
	Config     List          `json:"config,omitempty" validate:"max=100" jsonschema:"Comma-separated names, such as ema-cross; * ranks all by Sharpe."`
	Spec       *BacktestSpec `json:"spec,omitempty"`
	MaxTrades  *int          `json:"maxTrades,omitempty" validate:"omitempty,min=0" jsonschema:"How many to list, oldest first; by default 20."`
	Equity     int           `json:"equity,omitempty" validate:"min=0" jsonschema:"Points of the curve to return."`
	AccountKey string        `json:"accountKey,omitempty" validate:"max=128" jsonschema:"Apply its terms, costs and limits."`
}

// BacktestResult is the result of run_backtest, and the text of a kept report.
type BacktestResult struct {
	ID          string    `json:"id" jsonschema:"The same for an identical rerun."`
	Resource    string    `json:"resource,omitempty" jsonschema:"The kept report's URI; absent if it could not be kept."`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Symbol      string    `json:"symbol,omitempty" jsonschema:"Absent where several are traded."`
	Symbols     []string  `json:"symbols,omitempty" jsonschema:"In place of symbol."`
	Timeframe   Timeframe `json:"timeframe"`
	Source      string    `json:"source" jsonschema:"The feed that gave the bars."`
	Currency    string    `json:"currency,omitempty" jsonschema:"Of cash and P/L. Absent where the feed cannot say."`

	Comparison []Compared      `json:"comparison,omitempty" jsonschema:"For several configs: each, best Sharpe first. The rest of the result is the first's."`
	Failed     []ConfigProblem `json:"failed,omitempty" jsonschema:"For several configs: those that could not run."`
	BacktestReport
	Equity    []EquityPoint `json:"equity,omitempty" jsonschema:"If asked for: evenly spaced closes, with the first and the last."`
	Warnings  []string      `json:"warnings,omitempty" jsonschema:"What to know about the bars."`
	Truncated string        `json:"truncated,omitempty" jsonschema:"Which lists were cut, and how to get them whole."`
}

// Compared is one config among several.
type Compared struct {
	Config         string    `json:"config"`
	BuiltIn        bool      `json:"builtIn,omitempty" jsonschema:"An example, not the user's own."`
	Swept          bool      `json:"swept,omitempty" jsonschema:"A sweep's leader, so flattered by having been picked on most of these bars."`
	ID             string    `json:"id"`
	Symbol         string    `json:"symbol,omitempty"`
	Timeframe      Timeframe `json:"timeframe"`
	Sharpe         *float64  `json:"sharpe"`
	Trades         int       `json:"trades"`
	ReturnPct      float64   `json:"returnPct"`
	BuyAndHoldPct  *float64  `json:"buyAndHoldPct"`
	MaxDrawdownPct float64   `json:"maxDrawdownPct"`
}

// ConfigProblem says why a config could not run.
type ConfigProblem struct {
	Config string `json:"config"`
	Reason string `json:"reason"`
}
