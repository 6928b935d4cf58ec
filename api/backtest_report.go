package api

import "time"

// BacktestReport is what a backtest found. For a sweep, all but ranking and
// sweep describe the leader, run over all the bars. For a walk-forward they describe the unseen parts, joined.
type BacktestReport struct {
	Summary       BacktestSummary    `json:"summary"`
	InSample      *BacktestSummary   `json:"inSample,omitempty" jsonschema:"With holdoutPct and no sweep: the earlier bars."`
	HeldOut       *BacktestSummary   `json:"heldOut,omitempty" jsonschema:"Likewise: the held-out bars, starting flat."`
	Rules         Strategy           `json:"rules" jsonschema:"What ran, with defaults filled in."`
	Trades        []BacktestTrade    `json:"trades" jsonschema:"Closed trades, oldest first."`
	OpenPosition  *OpenTrade         `json:"openPosition,omitempty" jsonschema:"Still open after the last bar: in the equity, but not in the trades."`
	OpenPositions []OpenTrade        `json:"openPositions,omitempty" jsonschema:"In place of openPosition, where several symbols are traded."`
	BySymbol      []SymbolResult     `json:"bySymbol,omitempty" jsonschema:"Where several symbols are traded: each that was, the most profitable first."`
	WalkForward   *WalkForwardReport `json:"walkForward,omitempty"`
	Sweep         *SweepSummary      `json:"sweep,omitempty"`
	Ranking       []Ranked           `json:"ranking,omitempty" jsonschema:"A sweep's leaders, best first."`
	Notes         []string           `json:"notes,omitempty"`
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

	AverageR       *float64         `json:"averageR,omitempty" jsonschema:"The mean rMultiple of the closed trades that had a stop."`
	Benchmark      *Benchmark       `json:"benchmark,omitempty" jsonschema:"Over the same bars, with dividends reinvested and no costs."`
	Yearly         []YearReturn     `json:"yearly,omitempty" jsonschema:"By calendar year. The first and last may be parts of one."`
	DeflatedSharpe *float64         `json:"deflatedSharpe,omitempty" jsonschema:"For a sweep: the probability, from 0 to 1, that the leader is better than the luckiest of as many tries."`
	Bootstrap      *BootstrapRanges `json:"bootstrap,omitempty" jsonschema:"From the 5th percentile to the 95th, over histories resampled from this one."`
}

// Benchmark holds the figures of buying and holding.
type Benchmark struct {
	Symbol         string   `json:"symbol,omitempty" jsonschema:"Absent for a basket of the symbols traded."`
	ReturnPct      float64  `json:"returnPct"`
	CagrPct        *float64 `json:"cagrPct"`
	MaxDrawdownPct float64  `json:"maxDrawdownPct"`
	Sharpe         *float64 `json:"sharpe"`
	Sortino        *float64 `json:"sortino"`
	Calmar         *float64 `json:"calmar"`
}

// YearReturn is the return in one calendar year.
type YearReturn struct {
	Year         int      `json:"year"`
	ReturnPct    float64  `json:"returnPct"`
	BenchmarkPct *float64 `json:"benchmarkPct,omitempty"`
}

// BootstrapRanges say how far the figures could have differed by chance.
type BootstrapRanges struct {
	ReturnPct      Interval `json:"returnPct"`
	MaxDrawdownPct Interval `json:"maxDrawdownPct"`
}

// Interval is a range of numbers.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// SymbolResult is what one symbol contributed.
type SymbolResult struct {
	Symbol       string   `json:"symbol"`
	Trades       int      `json:"trades" jsonschema:"Closed trades."`
	NetPnl       float64  `json:"netPnl" jsonschema:"With that of an open position."`
	WinRatePct   *float64 `json:"winRatePct"`
	ProfitFactor *float64 `json:"profitFactor"`
}

// EquityPoint is the equity at the close of the bar that starts at Time.
type EquityPoint struct {
	Time  time.Time `json:"time"`
	Value float64   `json:"value"`
}

// WalkForwardReport is what a walk-forward found.
type WalkForwardReport struct {
	Windows []WalkForwardWindow `json:"windows"`
	Summary BacktestSummary     `json:"summary" jsonschema:"The windows' unseen parts, joined. Judge the strategy by these."`
}

// WalkForwardWindow is one step of a walk-forward. Its times are the starts of bars.
type WalkForwardWindow struct {
	TrainFrom   time.Time          `json:"trainFrom"`
	TrainTo     time.Time          `json:"trainTo"`
	TestFrom    time.Time          `json:"testFrom"`
	TestTo      time.Time          `json:"testTo"`
	Params      map[string]float64 `json:"params"`
	InSample    Performance        `json:"inSample"`
	OutOfSample Performance        `json:"outOfSample"`
}

// Performance holds the figures by which runs are compared.
type Performance struct {
	Trades         int      `json:"trades" jsonschema:"Closed trades."`
	NetPnl         float64  `json:"netPnl" jsonschema:"finalEquity less the starting cash."`
	FinalEquity    float64  `json:"finalEquity"`
	ReturnPct      float64  `json:"returnPct"`
	CagrPct        *float64 `json:"cagrPct" jsonschema:"The compound return a year."`
	BuyAndHoldPct  *float64 `json:"buyAndHoldPct" jsonschema:"From the first close to the last, with dividends reinvested and no costs."`
	WinRatePct     *float64 `json:"winRatePct"`
	ProfitFactor   *float64 `json:"profitFactor"`
	Expectancy     *float64 `json:"expectancy" jsonschema:"The mean pnl of a closed trade."`
	MaxDrawdownPct float64  `json:"maxDrawdownPct"`
	Sharpe         *float64 `json:"sharpe"`
	Sortino        *float64 `json:"sortino"`
	Calmar         *float64 `json:"calmar" jsonschema:"cagrPct over maxDrawdownPct."`
	ExposurePct    float64  `json:"exposurePct" jsonschema:"The share of bars with a position."`
}

// OpenTrade is a position, from when it was flat. After adds, its quantity is their sum and its price their mean.
type OpenTrade struct {
	Symbol     string      `json:"symbol"`
	EntryTime  time.Time   `json:"entryTime" jsonschema:"The start of the bar in which it filled."`
	Side       Direction   `json:"side"`
	Quantity   float64     `json:"quantity"`
	EntryPrice float64     `json:"entryPrice"`
	Commission float64     `json:"commission"`
	Pnl        float64     `json:"pnl" jsonschema:"After commission, with dividends."`
	Dividends  float64     `json:"dividends,omitempty" jsonschema:"Negative for a short."`
	SplitRatio float64     `json:"splitRatio,omitempty" jsonschema:"What each share became while held. quantity and entryPrice are from before."`
	RMultiple  *float64    `json:"rMultiple" jsonschema:"pnl over the loss at the first stop; null without a stop."`
	MAE        float64     `json:"mae" jsonschema:"The worst that it stood at while held, as an amount before costs: 0 or less."`
	MFE        float64     `json:"mfe" jsonschema:"The best, likewise: 0 or more."`
	Fills      []TradeFill `json:"fills,omitempty" jsonschema:"Every fill, if it was added to or closed in parts."`
	Hedge      *HedgeLeg   `json:"hedge,omitempty" jsonschema:"The other half of a pair. The trade's pnl, commission and dividends include it."`
}

// TradeFill is one fill of a trade, in the shares of its day.
type TradeFill struct {
	Time     time.Time  `json:"time"`
	Quantity float64    `json:"quantity" jsonschema:"Negative for a sale."`
	Price    float64    `json:"price"`
	Reason   ExitReason `json:"reason,omitempty" jsonschema:"Absent for an entry."`
}

// HedgeLeg is the position that hedges a trade.
type HedgeLeg struct {
	Symbol     string    `json:"symbol"`
	Side       Direction `json:"side"`
	Quantity   float64   `json:"quantity"`
	EntryPrice float64   `json:"entryPrice"`
	ExitPrice  float64   `json:"exitPrice,omitempty"`
	Pnl        float64   `json:"pnl"`
}

// BacktestTrade is a position that was closed.
type BacktestTrade struct {
	OpenTrade
	ExitTime   time.Time  `json:"exitTime"`
	ExitPrice  float64    `json:"exitPrice" jsonschema:"The mean, if it was closed in parts."`
	ExitReason ExitReason `json:"exitReason" jsonschema:"That of the last fill: signal, stopLoss, takeProfit, rebalance, endOfData, endOfWindow or marginCall."`
}

// ExitReason says what closed a trade.
type ExitReason string

// The exit reasons.
const (
	ExitSignal     ExitReason = "signal"
	ExitStopLoss   ExitReason = "stopLoss"
	ExitTakeProfit ExitReason = "takeProfit"
	ExitMarginCall ExitReason = "marginCall"
	ExitRebalance  ExitReason = "rebalance"
	ExitEndOfData  ExitReason = "endOfData" // the symbol's bars ended before the test did
	// ExitEndOfWindow closes what is still open at the end of a walk-forward's window.
	ExitEndOfWindow ExitReason = "endOfWindow"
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
