package api

// RunBacktest is the backtest, which the sidecar runs.
var RunBacktest = Operation[BacktestRequest, BacktestResult]{
	Spec{
		Name:      "run_backtest",
		Title:     "Run a backtest",
		Scope:     MarketData,
		OpenWorld: true,
		HasApp:    true,
		Description: "Backtests a saved config or an inline spec. Signals at the close fill at the next open. Use to " +
			"test or optimise a strategy. Judge a sweep by heldOut, not inSample, and report any notes.",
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
	Config     List          `json:"config,omitempty" validate:"max=100" jsonschema:"Saved strategy names, comma-separated, such as ema-cross; * compares all." details:"Several are ranked by Sharpe ratio."`
	Spec       *BacktestSpec `json:"spec,omitempty" details:"An inline strategy, instead of config."`
	YAML       string        `json:"yaml,omitempty" validate:"max=65536" details:"An inline strategy as YAML text, instead of config or spec."`
	MaxTrades  *int          `json:"maxTrades,omitempty" validate:"omitempty,min=0" jsonschema:"Trades to list. Default 20." details:"The oldest come first."`
	Equity     int           `json:"equity,omitempty" validate:"min=0" jsonschema:"Equity curve points to return."`
	AccountKey string        `json:"accountKey,omitempty" validate:"max=128" jsonschema:"Apply this account's costs and limits." details:"Its contract specifications apply too."`
}

// BacktestResult is the result of run_backtest, and the text of a kept report.
type BacktestResult struct {
	ID          string    `json:"id" jsonschema:"The report's ID. An identical backtest has the same ID."`
	Resource    string    `json:"resource,omitempty" jsonschema:"The saved report's URI. Absent if it could not be saved."`
	Name        string    `json:"name"`
	Description string    `json:"description,omitempty"`
	Symbol      string    `json:"symbol,omitempty" jsonschema:"Absent if several symbols are traded."`
	Symbols     []string  `json:"symbols,omitempty" jsonschema:"Present instead of symbol if several are traded."`
	Timeframe   Timeframe `json:"timeframe"`
	Source      string    `json:"source" jsonschema:"The feed that supplied the bars."`
	Currency    string    `json:"currency,omitempty" jsonschema:"The currency of cash and P&L. Absent if the feed does not report it."`

	Data *BacktestData `json:"data,omitempty" jsonschema:"With yaml: its data, without start and end. Together with rules, it is a spec for start_strategy."`

	Comparison []Compared      `json:"comparison,omitempty" jsonschema:"With several configs: a summary of each, highest Sharpe ratio first. The other fields describe the first."`
	Failed     []ConfigProblem `json:"failed,omitempty" jsonschema:"With several configs: those that could not run."`
	BacktestReport
	Equity    []EquityPoint `json:"equity,omitempty" jsonschema:"The equity curve, if requested: evenly spaced closes, including the first and last."`
	Warnings  []string      `json:"warnings,omitempty" jsonschema:"Data quality warnings."`
	Truncated string        `json:"truncated,omitempty" jsonschema:"Which lists were truncated, and how to get them in full."`
}

// Compared is one config among several.
type Compared struct {
	Config         string    `json:"config"`
	BuiltIn        bool      `json:"builtIn,omitempty" jsonschema:"Whether this is a built-in example."`
	Swept          bool      `json:"swept,omitempty" jsonschema:"Whether this is the best of a sweep. Its results are optimistic, because it was selected on most of these bars."`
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
