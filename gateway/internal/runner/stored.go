package runner

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/rules"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// The JSON of these types is a stored format. Times are Unix seconds. Prices and quantities are in the shares of
// their own day, and money is in the account's currency.

// definition is the part of a run that never changes.
type definition struct {
	RunID string `json:"runID"`
	api.AccountHeader
	// Fingerprint is equal for requests that ask for the same run.
	Fingerprint string           `json:"fingerprint"`
	Spec        api.BacktestSpec `json:"spec"`
	// Symbols are those that its rules trade, and then any hedge.
	Symbols        []string    `json:"symbols"`
	Capital        api.Decimal `json:"capital"`
	Currency       string      `json:"currency"`
	MaxDrawdownPct float64     `json:"maxDrawdownPct,omitempty"`
	// OnBars is set if it follows the bars' clock.
	OnBars    bool      `json:"onBars,omitempty"`
	StartedAt time.Time `json:"startedAt"`
	// Requester is the name of the key that started it.
	Requester string   `json:"requester,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
	// Terms are the account's at the start, and OtherEquity what it had beyond the capital. Its backtests use them.
	Terms       *api.AccountTerms `json:"terms,omitempty"`
	OtherEquity float64           `json:"otherEquity,omitempty"`
	// Approval is nil if the account asked for none.
	Approval *approval `json:"approval,omitempty"`
}

// state is how a run stands.
type state struct {
	Status    api.RunStatus `json:"status"`
	Reason    string        `json:"reason,omitempty"`
	StoppedAt time.Time     `json:"stoppedAt,omitzero"`
	// Flatten is set if it was stopped with flatten. Ended is set once it has given up its symbols.
	Flatten bool `json:"flatten,omitempty"`
	Ended   bool `json:"ended,omitempty"`
	// Problem is why its last turn failed. Refusal is the rule that its last entry broke, which is announced once.
	Problem string `json:"problem,omitempty"`
	Refusal string `json:"refusal,omitempty"`
	// Waiting says which bar is keeping the next row waiting.
	Waiting          string `json:"waiting,omitempty"`
	PauseAnnouncedAt int64  `json:"pauseAnnouncedAt,omitempty"`

	// FirstBar is the start of the first bar that it decides on.
	FirstBar int64 `json:"firstBar"`
	// Row is the key of the newest row that is decided on, and LastBar the start of its bars, or nil before the first.
	Row     int64  `json:"row"`
	LastBar *int64 `json:"lastBar,omitempty"`
	// On the wall clock, the open after Row is at OpensAt, and its entries lapse at LapsesAt.
	OpensAt  int64 `json:"opensAt,omitempty"`
	LapsesAt int64 `json:"lapsesAt,omitempty"`
	// PatientUntil is when those entries stop waiting for exits and prices. It is 0 until that open is first traded.
	PatientUntil int64 `json:"patientUntil,omitempty"`
	// NextClose is when the bar that opens then has closed, at the latest.
	NextClose int64 `json:"nextClose,omitempty"`
	// On the bars' clock, Opened is the key of the newest row whose open is finished.
	Opened int64      `json:"opened,omitempty"`
	Pace   paper.Pace `json:"pace,omitzero"`
	// Period is the newest for which an allocation has chosen its weights.
	Period int64 `json:"period,omitempty"`
	// Funds are what the entries of this open have left. They are nil until its exits are done.
	Funds *strategy.Funds `json:"funds,omitempty"`

	// Cursor is the last of the ledger's transactions that has been booked.
	Cursor int64 `json:"cursor"`
	// Cash is the capital with realised profit and dividends, less costs. Equity is as of the last close.
	Cash   api.Decimal `json:"cash"`
	Equity float64     `json:"equity"`
	Peak   float64     `json:"peak"`
	// Charges are the part of the costs that came with no fill, less the dividends.
	Charges api.Decimal `json:"charges,omitzero"`

	// Books are in the order of Symbols.
	Books []book `json:"books"`
	// Orders are those that are waiting, or have yet to see the bar that gives their expected price.
	Orders     []*order     `json:"orders,omitempty"`
	OrderCount int64        `json:"orderCount"`
	Totals     rules.Totals `json:"totals,omitempty"`
}

// book is one symbol of a run.
type book struct {
	// Source is the feed of its bars, and Last the start of the newest that is decided on.
	Source string `json:"source"`
	Last   int64  `json:"last"`
	// Price is its latest mid price, and Rate the account's currency for one unit of its own.
	Price float64 `json:"price,omitempty"`
	Rate  float64 `json:"rate"`
	// Problem is why its bars are not coming. Paused is set once the other symbols have stopped waiting for them.
	Problem string `json:"problem,omitempty"`
	Paused  bool   `json:"paused,omitempty"`

	// Quantity is what the run holds, negative for a short, at the mean price Average.
	Quantity api.Decimal `json:"quantity,omitzero"`
	Average  float64     `json:"average,omitempty"`
	// Mismatch says how the broker's position differs, if it does.
	Mismatch string `json:"mismatch,omitempty"`
	// Outside is what has been traded at the broker by other means, beyond closing the run's position.
	Outside api.Decimal `json:"outside,omitzero"`
	// MayBeGone is set when the desk has seen a position in it end, until the broker has been asked.
	MayBeGone bool `json:"mayBeGone,omitempty"`
	// Position is nil if it is flat, and for the hedge.
	Position *position `json:"position,omitempty"`

	// Trades counts the positions opened on TradeDate, and NewTrades those opened since the last close.
	TradeDate calendar.Date `json:"tradeDate,omitempty"`
	Trades    int           `json:"trades,omitempty"`
	NewTrades int           `json:"newTrades,omitempty"`
	// AwaitsSignal is set after a manual close, while the signal that held then still holds.
	AwaitsSignal bool `json:"awaitsSignal,omitempty"`

	// HedgeHeld is how much of the hedge is held for this symbol, and HedgeWanted how much should be.
	// Both are negative for a short.
	HedgeHeld   float64 `json:"hedgeHeld,omitempty"`
	HedgeWanted float64 `json:"hedgeWanted,omitempty"`
	// HedgeSteps are the earlier values of HedgeWanted that have yet to be traded to, oldest first.
	HedgeSteps []float64 `json:"hedgeSteps,omitempty"`
	// Weight is what an allocation has yet to trade it to.
	Weight *weight `json:"weight,omitempty"`
}

// position adds what the desk has been told to what the strategy knows.
type position struct {
	strategy.Position
	// PlacedStop is the stop at the desk. TargetsOwed is set while the desk's targets are not those of Exits.
	PlacedStop  exits.Level `json:"placedStop"`
	TargetsOwed bool        `json:"targetsOwed,omitempty"`
	// TargetFilled is how much of the nearest target has filled.
	TargetFilled float64 `json:"targetFilled,omitempty"`
	// EnteredInside is the order that opened it after its bar's open, until that bar has closed.
	EnteredInside *strategy.Intent `json:"enteredInside,omitempty"`
	// StopProblem is why its levels could not be moved, which is announced once.
	StopProblem string `json:"stopProblem,omitempty"`
}

// weight is a share of the equity that a symbol trades to at its next open.
type weight struct {
	Percent float64 `json:"percent"`
	// Rank is its place among the purchases.
	Rank int `json:"place"`
	// TriedAt is the open at which its orders were made, or 0.
	TriedAt int64 `json:"triedAt,omitempty"`
}

// order is an intent, or a fill that the run did not order.
type order struct {
	api.RunOrder
	// Seq numbers a run's orders. Bar is that of the decision that it follows.
	Seq int64 `json:"seq"`
	Bar int64 `json:"bar"`
	// Book is the symbol that it trades. For a hedge, Intent.Symbol is the one that it hedges.
	Book   int             `json:"book"`
	Intent strategy.Intent `json:"intent"`
	// Wanted is the quantity of an allocation's order, a hedge's or a partial exit.
	Wanted float64 `json:"wanted,omitempty"`
	// Sized is set once an entry has a size. Request is then what the desk is sent.
	Sized   *strategy.Order   `json:"sized,omitempty"`
	Request *api.OrderRequest `json:"request,omitempty"`
	// ExitReason is set on an exit that is not for a signal.
	ExitReason api.ExitReason `json:"exitReason,omitempty"`

	// Sent is set once the desk may have the present attempt, of which AttemptFilled has been booked.
	Sent          bool        `json:"sent,omitempty"`
	AttemptFilled api.Decimal `json:"attemptFilled,omitzero"`
	// Cancelled is set once the run wants an entry cancelled.
	Cancelled bool `json:"cancelled,omitempty"`
	// Failures counts the earlier attempts. An exit's next is not made before RetryAt.
	// On the bars' clock, an entry's is not made after it.
	Failures int   `json:"failures,omitempty"`
	RetryAt  int64 `json:"retryAt,omitempty"`
	// Priced is set once it has its ExpectedPrice. That comes from its bar's open, or with AtClose from the close.
	Priced  bool `json:"priced,omitempty"`
	AtClose bool `json:"atClose,omitempty"`

	// Realised is the profit that the broker booked for its fills, before commission.
	Realised api.Decimal `json:"realised,omitzero"`
	// Refused is set on an exit that reached the broker and was not filled in full.
	Refused bool `json:"refused,omitempty"`
	// MovedByHand is set on the fill of a stop that somebody had tightened.
	MovedByHand bool `json:"movedByHand,omitempty"`
}

// decision is what a run saw at one close.
type decision struct {
	bar    int64
	Equity float64 `json:"equity"`
	// Names are those of each symbol's Values.
	Names []string `json:"names,omitempty"`
	Seen  []seen   `json:"seen"`
	// Late is set if it was made after the next open. MissedOpen is set if an allocation was due at this bar's open,
	// and was not made.
	Late       bool `json:"late,omitempty"`
	MissedOpen bool `json:"missedOpen,omitempty"`
}

// seen is one symbol's bar in a decision.
type seen struct {
	Book int   `json:"i"`
	Time int64 `json:"t"`
	// Bar is the open, high, low, close and volume.
	Bar    [5]float64    `json:"b"`
	Values []exits.Level `json:"v,omitempty"`
}
