package api

import "time"

// BacktestReport is what a backtest found. For a sweep, all but ranking and
// sweep describe the leader, run over all the bars. For a walk-forward they describe the unseen parts, joined.
type BacktestReport struct {
	Summary       BacktestSummary    `json:"summary"`
	InSample      *BacktestSummary   `json:"inSample,omitempty" jsonschema:"With holdoutPct and no sweep: the results on the earlier bars."`
	HeldOut       *BacktestSummary   `json:"heldOut,omitempty" jsonschema:"With holdoutPct and no sweep: the results on the held-out bars, starting with no position."`
	Rules         Strategy           `json:"rules" jsonschema:"The strategy that was tested, with defaults filled in."`
	Trades        []BacktestTrade    `json:"trades" jsonschema:"Closed trades, oldest first."`
	OpenPosition  *OpenTrade         `json:"openPosition,omitempty" jsonschema:"The position still open after the last bar. It is included in equity, but not in trades."`
	OpenPositions []OpenTrade        `json:"openPositions,omitempty" jsonschema:"Replaces openPosition if several symbols are traded."`
	BySymbol      []SymbolResult     `json:"bySymbol,omitempty" jsonschema:"With several symbols: the results for each one traded, most profitable first."`
	WalkForward   *WalkForwardReport `json:"walkForward,omitempty"`
	Sweep         *SweepSummary      `json:"sweep,omitempty"`
	Ranking       []Ranked           `json:"ranking,omitempty" jsonschema:"The top combinations of a sweep, best first."`
	Notes         []string           `json:"notes,omitempty"`
}

// BacktestSummary holds the figures of one run. An undefined ratio is null.
type BacktestSummary struct {
	From time.Time `json:"from" jsonschema:"The start of the first bar tested."`
	To   time.Time `json:"to" jsonschema:"The start of the last bar tested."`
	Bars int       `json:"bars"`
	Performance
	Commission     float64  `json:"commission"`
	Dividends      float64  `json:"dividends" jsonschema:"Dividends received, minus those paid on short positions. Included in netPnl."`
	BothTouched    int      `json:"bothTouched" jsonschema:"The number of bars that reached both the stop and the target. The stop is assumed to have filled first."`
	SkippedEntries int      `json:"skippedEntries" jsonschema:"Entry signals that were skipped because they could not be funded or sized."`
	BarsPerYear    *float64 `json:"barsPerYear" jsonschema:"The number of bars per year used to annualise sharpe and sortino."`

	AverageR       *float64         `json:"averageR,omitempty" jsonschema:"The mean rMultiple of the closed trades that had a stop."`
	Benchmark      *Benchmark       `json:"benchmark,omitempty" jsonschema:"The benchmark's results over the same bars, with dividends reinvested and no costs."`
	Yearly         []YearReturn     `json:"yearly,omitempty" jsonschema:"Results by calendar year. The first and last years may be partial."`
	DeflatedSharpe *float64         `json:"deflatedSharpe,omitempty" jsonschema:"For a sweep: the probability, from 0 to 1, that the best result beats what luck would give over as many trials."`
	Bootstrap      *BootstrapRanges `json:"bootstrap,omitempty" jsonschema:"The 5th to 95th percentile range, from resampling this backtest."`
}

// Benchmark holds the figures of buying and holding.
type Benchmark struct {
	Symbol         string   `json:"symbol,omitempty" jsonschema:"Absent if the benchmark is a basket of the traded symbols."`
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
	Trades       int      `json:"trades" jsonschema:"The number of closed trades."`
	NetPnl       float64  `json:"netPnl" jsonschema:"Net P&L, including any open position."`
	WinRatePct   *float64 `json:"winRatePct"`
	ProfitFactor *float64 `json:"profitFactor"`
}

// EquityPoint is the equity at the close of the bar that starts at Time.
type EquityPoint struct {
	Time      time.Time `json:"time"`
	Value     float64   `json:"value"`
	Benchmark *float64  `json:"benchmark,omitempty" jsonschema:"In a backtest: what the same cash was worth in the benchmark."`
}

// WalkForwardReport is what a walk-forward found.
type WalkForwardReport struct {
	Windows []WalkForwardWindow `json:"windows"`
	Summary BacktestSummary     `json:"summary" jsonschema:"The combined out-of-sample results of all windows. Judge the strategy by these."`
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
	Trades         int      `json:"trades" jsonschema:"The number of closed trades."`
	NetPnl         float64  `json:"netPnl" jsonschema:"finalEquity minus the starting cash."`
	FinalEquity    float64  `json:"finalEquity"`
	ReturnPct      float64  `json:"returnPct"`
	CagrPct        *float64 `json:"cagrPct" jsonschema:"The compound annual growth rate, in percent."`
	BuyAndHoldPct  *float64 `json:"buyAndHoldPct" jsonschema:"The buy-and-hold return from the first close to the last, with dividends reinvested and no costs."`
	WinRatePct     *float64 `json:"winRatePct"`
	ProfitFactor   *float64 `json:"profitFactor"`
	Expectancy     *float64 `json:"expectancy" jsonschema:"The average P&L per closed trade."`
	MaxDrawdownPct float64  `json:"maxDrawdownPct"`
	Sharpe         *float64 `json:"sharpe"`
	Sortino        *float64 `json:"sortino"`
	Calmar         *float64 `json:"calmar" jsonschema:"cagrPct divided by maxDrawdownPct."`
	ExposurePct    float64  `json:"exposurePct" jsonschema:"The percent of bars with an open position."`
}

// OpenTrade is a position, from when it was flat. After adds, its quantity is their sum and its price their mean.
type OpenTrade struct {
	Symbol     string      `json:"symbol"`
	EntryTime  time.Time   `json:"entryTime" jsonschema:"The start of the bar in which the entry filled."`
	Side       Direction   `json:"side"`
	Quantity   float64     `json:"quantity"`
	EntryPrice float64     `json:"entryPrice"`
	Commission float64     `json:"commission"`
	Pnl        float64     `json:"pnl" jsonschema:"P&L after commission, including dividends."`
	Dividends  float64     `json:"dividends,omitempty" jsonschema:"Dividends received. Negative for a short position."`
	SplitRatio float64     `json:"splitRatio,omitempty" jsonschema:"New shares per original share, if the stock split during the trade. quantity and entryPrice are pre-split."`
	RMultiple  *float64    `json:"rMultiple" jsonschema:"pnl divided by the risk at the initial stop. Null if there was no stop."`
	MAE        float64     `json:"mae" jsonschema:"Maximum adverse excursion: the largest open loss, before costs. Zero or negative."`
	MFE        float64     `json:"mfe" jsonschema:"Maximum favourable excursion: the largest open profit, before costs. Zero or positive."`
	Fills      []TradeFill `json:"fills,omitempty" jsonschema:"The individual fills, if the trade was scaled in or out."`
	Hedge      *HedgeLeg   `json:"hedge,omitempty" jsonschema:"The hedge leg of a pair trade. It is included in the trade's pnl, commission and dividends."`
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
	ExitPrice  float64    `json:"exitPrice" jsonschema:"The average exit price."`
	ExitReason ExitReason `json:"exitReason" jsonschema:"The reason for the final exit: signal, stopLoss, takeProfit, rebalance, endOfData, endOfWindow or marginCall."`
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
	// ExitManual is a real trade's exit by an order that no strategy run placed.
	ExitManual ExitReason = "manual"
)

// SweepSummary says how a ranking was made.
type SweepSummary struct {
	Combinations int        `json:"combinations" jsonschema:"The number of combinations tested."`
	Invalid      int        `json:"invalid,omitempty" jsonschema:"Combinations skipped because of invalid indicator parameters."`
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
	InSample Performance        `json:"inSample" jsonschema:"Results on the bars used for ranking. These are optimistic."`
	HeldOut  *Performance       `json:"heldOut,omitempty" jsonschema:"Results on the later bars, which were not used for ranking. Judge the combination by these."`
}
