package api

import "time"

// GetPerformance reviews an account's trades. The gateway runs it.
var GetPerformance = Operation[PerformanceQuery, Review]{Spec{
	Name: "get_performance", Title: "Get trading performance", Scope: AccountsRead, OpenWorld: true,
	Description: "Returns closed trades with P&L, R multiples, win rate and drawdown. Use to review trading results.",
	Example:     `{"groupBy":"tag"}`,
}}

// Labels say what an entry belongs to. Its trade is reviewed under them.
type Labels struct {
	Tags List `json:"tags,omitempty" validate:"max=8,dive,required,max=40" details:"Comma-separated labels, for filtering and grouping in get_performance."`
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
	Start     Moment   `json:"start,omitzero" jsonschema:"UTC date or ISO time." details:"Only trades closed on or after it."`
	End       Moment   `json:"end,omitzero" details:"Only trades closed on or before this UTC date or time."`
	Symbol    string   `json:"symbol,omitempty" validate:"max=128" details:"Only trades in this symbol."`
	Tag       string   `json:"tag,omitempty" validate:"max=40" details:"Only trades with this tag."`
	RunID     string   `json:"runID,omitempty" validate:"max=128" details:"Only trades made by this strategy run."`
	GroupBy   Grouping `json:"groupBy,omitempty" validate:"omitempty,oneof=symbol tag weekday month key"`
	MaxTrades *int     `json:"maxTrades,omitempty" validate:"omitnil,min=0,max=100000" jsonschema:"Trades to list. Default 20."`
	Equity    int      `json:"equity,omitempty" validate:"min=0,max=10000" jsonschema:"Equity curve points to return."`
	Lots      bool     `json:"lots,omitempty" jsonschema:"Return FIFO tax lots instead."`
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
	Trades        []ReviewedTrade `json:"trades" jsonschema:"The most recent closed trades, oldest first."`
	OpenPositions []ReviewedTrade `json:"openPositions,omitempty" jsonschema:"Open trades, with their unrealised P&L."`
	Groups        []TradeGroup    `json:"groups,omitzero"`
	Equity        []EquityPoint   `json:"equity,omitempty" jsonschema:"The equity curve by UTC day, excluding deposits and withdrawals."`
	Lots          []TaxLot        `json:"lots,omitzero" jsonschema:"With lots: the tax lots closed in the period, in closing order."`
	Warnings      []string        `json:"warnings,omitempty"`
}

// ReviewSummary has a backtest's figures, in which a bar is a UTC day. Its netPnl is closedPnl + openPnl − otherCharges.
type ReviewSummary struct {
	BacktestSummary
	ClosedPnl    float64 `json:"closedPnl" jsonschema:"The total P&L of closed trades."`
	OpenPnl      float64 `json:"openPnl" jsonschema:"The total P&L of open trades, if the period includes the present."`
	Charges      float64 `json:"charges" jsonschema:"Fees and financing included in the trades' P&L."`
	OtherCharges float64 `json:"otherCharges" jsonschema:"Net charges not linked to any trade. netPnl is closedPnl + openPnl - otherCharges."`
}

// ReviewedTrade is a position from flat to flat, under the names of a backtest's trade. What is not known is null.
type ReviewedTrade struct {
	TradeID    string      `json:"tradeID"`
	Symbol     string      `json:"symbol"`
	EntryTime  *time.Time  `json:"entryTime" jsonschema:"Null if the entry is not in the ledger. entryPrice is then null too."`
	Side       Direction   `json:"side"`
	Quantity   float64     `json:"quantity" jsonschema:"The total quantity entered."`
	EntryPrice *float64    `json:"entryPrice"`
	ExitTime   time.Time   `json:"exitTime,omitzero"`
	ExitPrice  *float64    `json:"exitPrice,omitempty" jsonschema:"The average exit price."`
	ExitReason ExitReason  `json:"exitReason,omitempty" jsonschema:"The reason for the final exit: signal (a run's order), manual (any other order), stopLoss, takeProfit, a broker-specific reason, or unknown."`
	Commission float64     `json:"commission"`
	Charges    float64     `json:"charges,omitempty" jsonschema:"Fees and financing."`
	Dividends  float64     `json:"dividends,omitempty" jsonschema:"Dividends received. Negative for a short position."`
	Pnl        float64     `json:"pnl" jsonschema:"P&L after commission and charges, including dividends."`
	SplitRatio float64     `json:"splitRatio,omitempty" jsonschema:"New shares per original share, if the stock split during the trade. quantity and entryPrice are pre-split."`
	RMultiple  *float64    `json:"rMultiple" jsonschema:"pnl divided by the risk at the initial stop. Null if there was no stop."`
	MAE        *float64    `json:"mae" jsonschema:"Maximum adverse excursion: the largest open loss, before costs. If null, see warnings."`
	MFE        *float64    `json:"mfe" jsonschema:"Maximum favourable excursion: the largest open profit, before costs."`
	Fills      []TradeFill `json:"fills,omitempty" jsonschema:"The individual fills, if the trade was scaled in or out."`
	Tags       []string    `json:"tags,omitempty"`
	RunID      string      `json:"runID,omitempty"`
	Key        string      `json:"key,omitempty" jsonschema:"The name of the API key that opened the trade."`
}

// TradeGroup adds up the closed trades that have something in common.
type TradeGroup struct {
	Group        string   `json:"group" jsonschema:"The symbol, tag, entry weekday, exit month or API key. Empty for trades with no tag or key."`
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
	Quantity Decimal   `json:"quantity" jsonschema:"The quantity, adjusted for splits up to the closing date."`
	Acquired string    `json:"acquired" jsonschema:"The purchase date. For a short, it is after the sale. Empty if unknown."`
	Sold     string    `json:"sold"`
	Proceeds *Decimal  `json:"proceeds" jsonschema:"The sale proceeds, net of commission."`
	Cost     *Decimal  `json:"cost" jsonschema:"The cost basis, including commission."`
	Gain     *Decimal  `json:"gain" jsonschema:"The realised gain. Null if the entry is not in the ledger."`
	Currency string    `json:"currency"`
	TradeID  string    `json:"tradeID"`
	Tags     string    `json:"tags" jsonschema:"Comma-separated."`
}
