package api

import "time"

// BacktestReport is what a backtest found. For a sweep, all but ranking and
// sweep describe the leader, run over all the bars.
type BacktestReport struct {
	Summary      BacktestSummary  `json:"summary"`
	InSample     *BacktestSummary `json:"inSample,omitempty" jsonschema:"With holdoutPct and no sweep: the earlier bars."`
	HeldOut      *BacktestSummary `json:"heldOut,omitempty" jsonschema:"Likewise: the held-out bars, starting flat."`
	Rules        Strategy         `json:"rules" jsonschema:"What ran, with defaults filled in."`
	Trades       []BacktestTrade  `json:"trades" jsonschema:"Closed trades, oldest first."`
	OpenPosition *OpenTrade       `json:"openPosition,omitempty" jsonschema:"Still open after the last bar: in the equity, but not in the trades."`
	Sweep        *SweepSummary    `json:"sweep,omitempty"`
	Ranking      []Ranked         `json:"ranking,omitempty" jsonschema:"A sweep's leaders, best first."`
	Notes        []string         `json:"notes,omitempty"`
}

// BacktestSummary holds the figures of one run. An undefined ratio is null.
type BacktestSummary struct {
	From time.Time `json:"from" jsonschema:"The start of the first bar tested."`
	To   time.Time `json:"to" jsonschema:"The start of the last."`
	Bars int       `json:"bars"`
	Performance
	Commission     float64  `json:"commission"`
	Dividends      float64  `json:"dividends" jsonschema:"Received, less those that shorts paid. Part of netPnl."`
	BothTouched    int      `json:"bothTouched" jsonschema:"Bars that opened between stop and target and reached both; the stop was taken."`
	SkippedEntries int      `json:"skippedEntries" jsonschema:"Entry signals that could not be paid for or sized."`
	BarsPerYear    *float64 `json:"barsPerYear" jsonschema:"What sharpe and sortino are annualised by."`
}

// Performance holds the figures by which runs are compared.
type Performance struct {
	Trades         int      `json:"trades" jsonschema:"Closed trades."`
	NetPnl         float64  `json:"netPnl" jsonschema:"finalEquity less the starting cash."`
	FinalEquity    float64  `json:"finalEquity"`
	ReturnPct      float64  `json:"returnPct"`
	BuyAndHoldPct  *float64 `json:"buyAndHoldPct" jsonschema:"From the first close to the last, with dividends reinvested and no costs."`
	WinRatePct     *float64 `json:"winRatePct"`
	ProfitFactor   *float64 `json:"profitFactor"`
	Expectancy     *float64 `json:"expectancy" jsonschema:"The mean pnl of a closed trade."`
	MaxDrawdownPct float64  `json:"maxDrawdownPct"`
	Sharpe         *float64 `json:"sharpe"`
	Sortino        *float64 `json:"sortino"`
	ExposurePct    float64  `json:"exposurePct" jsonschema:"The share of bars with a position."`
}

// OpenTrade is a position of a backtest.
type OpenTrade struct {
	EntryTime  time.Time `json:"entryTime" jsonschema:"The start of the bar in which it filled."`
	Side       Direction `json:"side"`
	Quantity   float64   `json:"quantity"`
	EntryPrice float64   `json:"entryPrice"`
	Commission float64   `json:"commission"`
	Pnl        float64   `json:"pnl" jsonschema:"After commission, with dividends."`
	Dividends  float64   `json:"dividends,omitempty" jsonschema:"Negative for a short."`
	SplitRatio float64   `json:"splitRatio,omitempty" jsonschema:"What each share became while held. quantity and entryPrice are from before."`
}

// BacktestTrade is a position that was closed.
type BacktestTrade struct {
	OpenTrade
	ExitTime   time.Time  `json:"exitTime"`
	ExitPrice  float64    `json:"exitPrice"`
	ExitReason ExitReason `json:"exitReason" jsonschema:"signal, stopLoss, takeProfit or marginCall."`
}

// ExitReason says what closed a trade.
type ExitReason string

// The exit reasons.
const (
	ExitSignal     ExitReason = "signal"
	ExitStopLoss   ExitReason = "stopLoss"
	ExitTakeProfit ExitReason = "takeProfit"
	ExitMarginCall ExitReason = "marginCall"
)

// SweepSummary says how a ranking was made.
type SweepSummary struct {
	Combinations int        `json:"combinations" jsonschema:"How many ran."`
	Invalid      int        `json:"invalid,omitempty" jsonschema:"Combinations that an indicator does not accept."`
	RankBy       Metric     `json:"rankBy"`
	MinTrades    int        `json:"minTrades,omitempty" jsonschema:"Combinations with fewer closed trades rank last."`
	RankedBars   int        `json:"rankedBars"`
	HeldOutBars  int        `json:"heldOutBars"`
	HeldOutFrom  *time.Time `json:"heldOutFrom,omitempty"`
}

// Ranked is one leader of a sweep.
type Ranked struct {
	Rank     int                `json:"rank"`
	Params   map[string]float64 `json:"params"`
	InSample Performance        `json:"inSample" jsonschema:"On the bars that it was ranked by, so flattered."`
	HeldOut  *Performance       `json:"heldOut,omitempty" jsonschema:"On the later bars, which played no part in the ranking. Judge it by these."`
}
