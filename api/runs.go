package api

import (
	"encoding/json"
	"regexp"
	"time"
)

// The operations of strategy runs, which the gateway runs.
var (
	StartStrategy = Operation[RunRequest, Run]{Spec{
		Name: "start_strategy", Title: "Start a strategy", Scope: TradingExecute, OpenWorld: true,
		Effect: changesOrders,
		Description: "Trades a saved config or an inline spec automatically from the next bar. Use when the user " +
			"asks to run a strategy. Its symbols must have no position or order. Safe to repeat.",
		Example: `{"runID":"first-run","config":"ema-cross","capital":10000}`,
	}}
	StopStrategy = Operation[StopRunRequest, Run]{Spec{
		Name: "stop_strategy", Title: "Stop a strategy", Scope: TradingExecute, OpenWorld: true, Effect: changesOrders,
		Description: "Use to stop a strategy run. Open positions keep their stops.",
		Example:     `{"runID":"first-run","flatten":true}`,
	}}
	GetStrategies = Operation[RunsQuery, Runs]{Spec{
		Name: "get_strategies", Title: "List strategy runs", Scope: AccountsRead,
		Description: "Use to list strategy runs, or get one run's decisions and drift from its backtest.",
		Example:     `{}`,
	}}
)

// MaxRunSymbols bounds the symbols of one run.
const MaxRunSymbols = 1000

// RunRequest is the input of start_strategy. The sidecar replaces Config or YAML with its Spec.
type RunRequest struct {
	RunID          string        `json:"runID" validate:"required,max=48" jsonschema:"A name you choose."`
	Config         string        `json:"config,omitempty" validate:"max=128" details:"The name of a saved strategy."`
	Spec           *BacktestSpec `json:"spec,omitempty" details:"An inline strategy, in the same form as in run_backtest."`
	YAML           string        `json:"yaml,omitempty" validate:"max=65536" details:"A strategy as YAML text, instead of config or spec."`
	Capital        *Decimal      `json:"capital,omitempty" validate:"omitnil,positive" jsonschema:"Default: account equity."`
	MaxDrawdownPct float64       `json:"maxDrawdownPct,omitempty" validate:"min=0,max=100" jsonschema:"Pause entries at this drawdown."`
	AccountRef
}

// UsesPortfolios implements PortfolioUser.
func (r *RunRequest) UsesPortfolios() bool { return r.Spec != nil && r.Spec.UsesPortfolios() }

var runIDPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func (r *RunRequest) check() *Error {
	switch {
	case !runIDPattern.MatchString(r.RunID):
		const problem = "runID takes letters, digits, dots, hyphens and underscores, " +
			"and starts with a letter or a digit"
		return Errorf(InvalidArgument, problem).At("runID")
	case r.YAML != "" && (r.Config != "" || r.Spec != nil):
		return Errorf(InvalidArgument, "give only one of config, spec and yaml").At("yaml")
	case r.YAML == "" && (r.Config == "") == (r.Spec == nil):
		return Errorf(InvalidArgument, "give either config or spec").At("config")
	}
	return nil
}

// StopRunRequest is the input of stop_strategy.
type StopRunRequest struct {
	RunID   string `json:"runID" validate:"required,max=48"`
	Flatten bool   `json:"flatten,omitempty" jsonschema:"Also close its positions."`
}

// RunsQuery is the input of get_strategies.
type RunsQuery struct {
	RunID  string `json:"runID,omitempty" validate:"max=48" details:"A run to return in detail."`
	Limit  *int   `json:"limit,omitempty" validate:"omitnil,min=0,max=10000" details:"The maximum number of decisions to return."`
	Cursor Cursor `json:"cursor,omitempty" details:"The nextCursor of the previous response."`
	Equity int    `json:"equity,omitempty" validate:"min=0,max=10000" jsonschema:"Equity curve points to return."`
}

func (q *RunsQuery) check() *Error {
	if q.Equity > 0 && (q.RunID == "" || q.Cursor != 0) {
		return Errorf(InvalidArgument, "equity returns one run's equity curves; pass runID and omit "+
			"cursor").At("equity")
	}
	return nil
}

// Runs is the result of get_strategies.
type Runs struct {
	Runs       []Run    `json:"runs"`
	NextCursor Cursor   `json:"nextCursor,omitempty" jsonschema:"Present if there are older runs, or older decisions for a single run. Pass it as cursor to get them."`
	Warnings   []string `json:"warnings,omitempty"`
}

// RunStatus says whether a run trades.
type RunStatus string

// The statuses of a run.
const (
	RunPendingApproval RunStatus = "pendingApproval"
	RunRunning         RunStatus = "running"
	RunPaused          RunStatus = "paused"
	RunStopped         RunStatus = "stopped"
)

// Run is how a strategy run stands. Money is in the account's currency.
type Run struct {
	RunID string `json:"runID"`
	AccountHeader
	Status RunStatus `json:"status" validate:"oneof=pendingApproval running paused stopped" jsonschema:"A paused run still exits positions, but opens no new ones."`
	Reason string    `json:"reason,omitempty" jsonschema:"The reason for this status."`
	// OrderID names the record that a person approves.
	OrderID     string    `json:"orderID,omitempty" jsonschema:"While the status is pendingApproval: the ID to pass to approve_order."`
	Name        string    `json:"name,omitempty"`
	Timeframe   Timeframe `json:"timeframe"`
	Symbols     []string  `json:"symbols" jsonschema:"The symbols traded. Long lists are truncated."`
	SymbolCount int       `json:"symbolCount"`
	StartedAt   time.Time `json:"startedAt"`
	StoppedAt   time.Time `json:"stoppedAt,omitzero"`
	LastBar     time.Time `json:"lastBar,omitzero" jsonschema:"The start of the latest bar that has been processed and saved."`

	Currency       string  `json:"currency"`
	Capital        Decimal `json:"capital"`
	Equity         Decimal `json:"equity" jsonschema:"Capital plus P&L, at the close of lastBar."`
	DrawdownPct    float64 `json:"drawdownPct"`
	MaxDrawdownPct float64 `json:"maxDrawdownPct,omitempty" jsonschema:"The drawdown at which the run pauses."`

	Positions []RunPosition   `json:"positions"`
	Problems  []SymbolProblem `json:"problems,omitempty" jsonschema:"The symbols that are paused, and why."`
	Decisions []RunDecision   `json:"decisions,omitzero" jsonschema:"For a single run: its latest decisions, oldest first."`
	Drift     *Drift          `json:"drift,omitempty" jsonschema:"For a single run: how its results differ from its backtest, and why."`
	Curves    *RunCurves      `json:"curves,omitempty" jsonschema:"The equity curves, if equity was passed and the run has processed at least two bars."`
	Warnings  []string        `json:"warnings,omitempty"`
}

// RunCurves are the equity of a run and of its backtest, at evenly spaced closes from its first bar to its last.
type RunCurves struct {
	Run      []EquityPoint `json:"run"`
	Backtest []EquityPoint `json:"backtest" jsonschema:"The backtest's equity curve, on the current bars."`
}

// RunPosition is what a run holds of a symbol.
type RunPosition struct {
	Symbol     string    `json:"symbol"`
	Side       Direction `json:"side"`
	Quantity   Decimal   `json:"quantity"`
	EntryPrice Decimal   `json:"entryPrice"`
	StopLoss   *Decimal  `json:"stopLoss,omitempty"`
}

// RunDecision is what a run saw at one close, and the orders that came of it.
type RunDecision struct {
	Bar    time.Time  `json:"bar" jsonschema:"The start of the bar."`
	Equity float64    `json:"equity" jsonschema:"Equity at the bar's close."`
	Seen   []SeenBar  `json:"seen" jsonschema:"The bar data used for each symbol, those with orders first. Long lists are truncated."`
	Orders []RunOrder `json:"orders,omitempty"`
}

// SeenBar is one symbol's bar as a run saw it.
type SeenBar struct {
	Symbol string             `json:"symbol"`
	Open   float64            `json:"open"`
	High   float64            `json:"high"`
	Low    float64            `json:"low"`
	Close  float64            `json:"close"`
	Volume float64            `json:"volume"`
	Values map[string]float64 `json:"values,omitempty" jsonschema:"The values of the indicators used in the rules."`
}

// RunAction is what an order of a run is for.
type RunAction string

// The actions. The last three are fills that the run did not order.
const (
	RunEnter      RunAction = "enter"
	RunAdd        RunAction = "add"
	RunExit       RunAction = "exit"
	RunReduce     RunAction = "reduce"
	RunStopLoss   RunAction = "stopLoss"
	RunTakeProfit RunAction = "takeProfit"
	RunManual     RunAction = "manual"
)

// RunOutcome says what became of a run's order.
type RunOutcome string

// The outcomes.
const (
	RunWaiting  RunOutcome = "waiting"  // for the open, or for the broker
	RunFilled   RunOutcome = "filled"   // wholly or in part
	RunUnfilled RunOutcome = "unfilled" // its price was not reached in its bar
	RunSkipped  RunOutcome = "skipped"  // as the backtest skips it: no slot, no funds or too small
	RunRefused  RunOutcome = "refused"  // by a limit, a halt, a pause or the broker
	RunLapsed   RunOutcome = "lapsed"   // its open passed while the run could not trade
)

// RunOrder is one intent of a run, or a fill in one of its positions, and what became of it.
type RunOrder struct {
	ClientOrderID  string     `json:"clientOrderID,omitempty"`
	Symbol         string     `json:"symbol"`
	Action         RunAction  `json:"action"`
	Side           Side       `json:"side"`
	Hedge          bool       `json:"hedge,omitempty" jsonschema:"Whether this is the hedge leg of a pair trade."`
	Outcome        RunOutcome `json:"outcome" validate:"oneof=waiting filled unfilled skipped refused lapsed"`
	Reason         string     `json:"reason,omitempty"`
	Late           bool       `json:"late,omitempty" jsonschema:"Whether this exit was sent after the open at which it was due."`
	Quantity       Decimal    `json:"quantity,omitzero"`
	ExpectedPrice  float64    `json:"expectedPrice,omitempty" jsonschema:"The price at which the backtest would have filled."`
	FilledQuantity Decimal    `json:"filledQuantity,omitzero"`
	FillPrice      Decimal    `json:"fillPrice,omitzero"`
	FilledAt       time.Time  `json:"filledAt,omitzero"`
	Commission     Decimal    `json:"commission,omitzero"`
}

// RunProposal is what a person approves when approving a run. Money is in the account's currency.
type RunProposal struct {
	Spec           json.RawMessage `json:"spec" jsonschema:"The strategy, in the same form as in run_backtest."`
	Symbols        []string        `json:"symbols"`
	Capital        Decimal         `json:"capital"`
	Currency       string          `json:"currency"`
	MaxDrawdownPct float64         `json:"maxDrawdownPct,omitempty"`
	Limits         json.RawMessage `json:"limits" jsonschema:"The account's risk limits. Each order must still pass them."`
	Backtest       json.RawMessage `json:"backtest,omitempty" jsonschema:"The summary of a backtest on the latest bars. Absent if it failed."`
}

// Drift is how a run's profit differs from that of a backtest over the same bars. The parts add up to Difference.
type Drift struct {
	BacktestPnl  float64 `json:"backtestPnl"`
	RunPnl       float64 `json:"runPnl"`
	Difference   float64 `json:"difference" jsonschema:"runPnl minus backtestPnl."`
	Slippage     float64 `json:"slippage"`
	Costs        float64 `json:"costs"`
	Refusals     float64 `json:"refusals"`
	Downtime     float64 `json:"downtime"`
	RevisedBars  float64 `json:"revisedBars"`
	ManualAction float64 `json:"manualAction"`
	Unexplained  float64 `json:"unexplained" jsonschema:"The part of the difference with no known cause. It should be 0."`
}
