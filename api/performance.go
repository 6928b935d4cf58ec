package api

import "time"

// GetPerformance reviews an account's trades. The gateway runs it.
var GetPerformance = Operation[PerformanceQuery, Review]{Spec{
	Name: "get_performance", Title: "Review trades", Scope: AccountsRead, OpenWorld: true,
	Description: "Round trips with costs, R, win rate and drawdown. Call it when asked how trading went.",
	Example:     `{"groupBy":"tag"}`,
}}

// Labels say what an entry belongs to. Its trade is reviewed under them.
type Labels struct {
	Tags List `json:"tags,omitempty" validate:"max=8,dive,required,max=40" jsonschema:"For get_performance."`
	// RunID is set inside the gateway, by the strategy run that places the order.
	RunID string `json:"-"`
}

// Labelled returns the labels of a request that has them.
func (l Labels) Labelled() Labels { return l }

// Grouping is a way to divide trades.
type Grouping string

// The groupings.
const (
	GroupBySymbol  Grouping = "symbol"
	GroupByTag     Grouping = "tag"
	GroupByWeekday Grouping = "weekday"
	GroupByMonth   Grouping = "month"
	GroupByKey     Grouping = "key"
)

// PerformanceQuery is the input of get_performance.
type PerformanceQuery struct {
	Start     Moment   `json:"start,omitzero" jsonschema:"Closed on or after."`
	End       Moment   `json:"end,omitzero"`
	Symbol    string   `json:"symbol,omitempty" validate:"max=128"`
	Tag       string   `json:"tag,omitempty" validate:"max=40"`
	RunID     string   `json:"runID,omitempty" validate:"max=128"`
	GroupBy   Grouping `json:"groupBy,omitempty" validate:"omitempty,oneof=symbol tag weekday month key"`
	MaxTrades *int     `json:"maxTrades,omitempty" validate:"omitnil,min=0,max=100000" jsonschema:"By default 20."`
	Equity    int      `json:"equity,omitempty" validate:"min=0,max=10000" jsonschema:"Points of the curve."`
	Lots      bool     `json:"lots,omitempty" jsonschema:"FIFO tax lots instead."`
	AccountRef
}

func (q *PerformanceQuery) check() *Error {
	if !q.Start.IsZero() && q.Start.First() > q.End.Last() {
		return Errorf(InvalidArgument, "start is after end").At("start")
	}
	return nil
}

// ReplyBytes is about the most that the result can take.
func (q *PerformanceQuery) ReplyBytes() int64 {
	const bytesPerTrade, bytesPerPoint, manyLots = 500, 60, 16 << 20
	size := int64(q.Equity) * bytesPerPoint
	if q.MaxTrades != nil {
		size += int64(*q.MaxTrades) * bytesPerTrade
	}
	if q.Lots {
		size += manyLots
	}
	return size
}

// Review is the result of get_performance. Money is in the account's currency.
type Review struct {
	AccountHeader
	Currency      string          `json:"currency"`
	Summary       ReviewSummary   `json:"summary"`
	Trades        []ReviewedTrade `json:"trades" jsonschema:"The newest closed trades, oldest first."`
	OpenPositions []ReviewedTrade `json:"openPositions,omitempty" jsonschema:"Trades that have not ended, with their open profit."`
	Groups        []TradeGroup    `json:"groups,omitzero"`
	Equity        []EquityPoint   `json:"equity,omitempty" jsonschema:"By UTC day, without deposits and withdrawals."`
	Lots          []TaxLot        `json:"lots,omitzero" jsonschema:"With lots: those closed in the period, in the order of closing."`
	Warnings      []string        `json:"warnings,omitempty"`
}

// ReviewSummary has a backtest's figures, in which a bar is a UTC day. Its netPnl is closedPnl + openPnl − otherCharges.
type ReviewSummary struct {
	BacktestSummary
	ClosedPnl    float64 `json:"closedPnl" jsonschema:"The sum of the closed trades' pnl."`
	OpenPnl      float64 `json:"openPnl" jsonschema:"That of the open trades, if the period reaches the present."`
	Charges      float64 `json:"charges" jsonschema:"Fees and financing that are part of the trades' pnl."`
	OtherCharges float64 `json:"otherCharges" jsonschema:"Charges that belong to no trade, less such income. netPnl is closedPnl + openPnl - otherCharges."`
}

// ReviewedTrade is a position from flat to flat, under the names of a backtest's trade. What is not known is null.
type ReviewedTrade struct {
	TradeID    string      `json:"tradeID"`
	Symbol     string      `json:"symbol"`
	EntryTime  *time.Time  `json:"entryTime" jsonschema:"Null if the ledger lacks its entry, as is entryPrice."`
	Side       Direction   `json:"side"`
	Quantity   float64     `json:"quantity" jsonschema:"The sum of its entries."`
	EntryPrice *float64    `json:"entryPrice"`
	ExitTime   time.Time   `json:"exitTime,omitzero"`
	ExitPrice  *float64    `json:"exitPrice,omitempty" jsonschema:"The mean, if it was closed in parts."`
	ExitReason ExitReason  `json:"exitReason,omitempty" jsonschema:"That of the last fill: signal (any order), stopLoss, takeProfit, another that the broker gives, or unknown."`
	Commission float64     `json:"commission"`
	Charges    float64     `json:"charges,omitempty" jsonschema:"Fees and financing."`
	Dividends  float64     `json:"dividends,omitempty" jsonschema:"Negative for a short."`
	Pnl        float64     `json:"pnl" jsonschema:"After commission and charges, with dividends."`
	SplitRatio float64     `json:"splitRatio,omitempty" jsonschema:"What each share became while held. quantity and entryPrice are from before."`
	RMultiple  *float64    `json:"rMultiple" jsonschema:"pnl over the loss at the first stop; null without a stop."`
	MAE        *float64    `json:"mae" jsonschema:"The worst that it stood at, before costs. If null, warnings say why."`
	MFE        *float64    `json:"mfe" jsonschema:"The best, likewise."`
	Fills      []TradeFill `json:"fills,omitempty" jsonschema:"Every fill, if it was added to or closed in parts."`
	Tags       []string    `json:"tags,omitempty"`
	RunID      string      `json:"runID,omitempty"`
	Key        string      `json:"key,omitempty" jsonschema:"The name of the API key that opened it."`
}

// TradeGroup adds up the closed trades that have something in common.
type TradeGroup struct {
	Group        string   `json:"group" jsonschema:"A symbol, tag, weekday of entry, month of exit or key. Empty for trades with no tag or key."`
	Trades       int      `json:"trades"`
	NetPnl       float64  `json:"netPnl"`
	WinRatePct   *float64 `json:"winRatePct"`
	ProfitFactor *float64 `json:"profitFactor"`
	Expectancy   *float64 `json:"expectancy"`
	AverageR     *float64 `json:"averageR"`
}

// TaxLot is the part of an entry that one fill closed, first in, first out.
type TaxLot struct {
	Symbol   string    `json:"symbol"`
	Side     Direction `json:"side"`
	Quantity Decimal   `json:"quantity" jsonschema:"In the shares of the day on which it was closed."`
	Acquired string    `json:"acquired" jsonschema:"The trading date of the purchase, which for a short follows the sale. Empty if unknown."`
	Sold     string    `json:"sold"`
	Proceeds *Decimal  `json:"proceeds" jsonschema:"Less the sale's commission."`
	Cost     *Decimal  `json:"cost" jsonschema:"With the purchase's commission."`
	Gain     *Decimal  `json:"gain" jsonschema:"Null if the ledger lacks the entry."`
	Currency string    `json:"currency"`
	TradeID  string    `json:"tradeID"`
	Tags     string    `json:"tags" jsonschema:"Separated by commas."`
}
