// Package broker is what the desk needs of a broker. Only the desk may call a
// Writer, and it makes one call at a time per account.
package broker

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/managed"
)

const (
	// FillHistory is how far back fills matter to the loss limits: a month, and a week that began in the last one.
	FillHistory = 40 * 24 * time.Hour
	// ClientIDLength is that of a Request's ClientID.
	ClientIDLength = 13
)

// Broker is one account at one broker. Quantities are always units, never lots.
// Errors are *api.Error values that are fit to show.
type Broker interface {
	Reader
	Writer
}

// Reader reads an account. A failed read is an error, never an empty result.
type Reader interface {
	// Mode and Capabilities never contact the broker. Until Account has told a
	// driver better, they give the cautious answer: live.
	Mode() api.Mode
	// Capabilities are for one asset class, or for "" the broker's main one.
	Capabilities(class api.AssetClass) api.Capabilities

	// Account reads working orders before positions, so that an order which
	// fills meanwhile is counted twice rather than not at all.
	Account(ctx context.Context) (Account, error)
	// Order finds an order, open or closed, and follows it through replacements.
	// It fails with ErrNeverPlaced only on proof; otherwise "not found" is any other error.
	Order(ctx context.Context, ref Ref) (Order, error)
	// Fills returns those after the cursor, oldest first, and the next cursor.
	// An empty cursor means at least FillHistory. A fill may be returned
	// again; its ID tells. Without new fills the cursor should stay, as each change is written to disk.
	Fills(ctx context.Context, cursor string) (fills []Fill, next string, err error)

	// InstrumentQuote gives the instrument, its price and the rate from the broker itself.
	InstrumentQuote(ctx context.Context, symbol string) (InstrumentQuote, error)
	// Release drops any connection. The next call makes a new one.
	Release()
}

// Writer changes an account. Each method sends at most once, and never retries.
//
// An error with the code api.BrokerRejected, api.Unsupported or api.BrokerUnavailable
// promises that nothing changed. After any other, the outcome is unknown.
type Writer interface {
	Place(ctx context.Context, request Request) (Order, error)
	// Modify gives a working order the terms of request. The order's ID may change; its ClientID does not.
	Modify(ctx context.Context, ref Ref, request Request) (Order, error)
	// Cancel asks for a cancellation. The order may still fill; Reader.Order tells.
	Cancel(ctx context.Context, ref Ref) error
	// Protect sets both of a position's exits; nil removes one. They cover the
	// whole position, follow its size, and outlast the day.
	Protect(ctx context.Context, position Position, stop, target *api.Decimal) error
}

// Preloader is a broker whose prices come from files. Its other methods never wait for a large one to be parsed.
type Preloader interface {
	// Preload waits for the files of those symbols, and up to wait for those of everything that is open.
	Preload(ctx context.Context, wait time.Duration, symbols []string)
}

// EntryStopKeeper is a broker at which a waiting entry's stop may cover only that entry. Its driver warns of that.
type EntryStopKeeper interface{ KeepsStopsPerEntry() bool }

// ClientIDChecker is a broker that takes at most one order for a ClientID, so that a lost close can be sent again.
type ClientIDChecker interface{ RefusesUsedClientIDs() bool }

// ErrNeverPlaced is proof that an order is not at the broker and never will be.
var ErrNeverPlaced = errors.New("the order never reached the broker")

// NothingChanged reports whether a Writer's error promises that.
func NothingChanged(err error) bool {
	return api.HasCode(err, api.BrokerRejected) || api.HasCode(err, api.Unsupported) ||
		api.HasCode(err, api.BrokerUnavailable)
}

// InstrumentQuote is what an order in one symbol is checked against.
type InstrumentQuote struct {
	Instrument api.Instrument
	Quote      api.Quote
	// Rate is the account's currency per unit of the instrument's.
	Rate api.Decimal
	// BarClock is set for a paper account on bar files, where a quote's age means nothing.
	BarClock bool
	// Aliases are other symbols for the same prices, as a bar file may have.
	Aliases []string
	// MaxOrder is the largest quantity that the broker takes in one order, or 0. The desk slices larger exits.
	MaxOrder api.Decimal
}

// Account is the state of an account.
type Account struct {
	// ID is the broker's own for the account, with the server where it is unique only there. The desk binds the
	// ledger to it. A paper account has none.
	ID string
	api.Balances
	Positions []Position
	// Working holds every order that may yet fill, but not positions' own stops and targets.
	Working []Order
	// OrphanedExits are stops and targets that have outlived their position, and could open another.
	// The desk cancels them.
	OrphanedExits []Ref
	// Losses is set by a LossKeeper.
	Losses *Losses
}

// Position is an open position. The desk fills in Protected, StopHeldBy and Warning.
type Position struct {
	api.Position
	Class api.AssetClass
	// Option is set for every option, as is its Instrument's: the desk checks cover by it.
	Option *api.OptionTerms
	// Margin is what it ties up at the current price, in the account's currency.
	Margin api.Decimal
	// Holding is set if it is owned outright.
	Holding bool
	// Rate is the account's currency per unit of the instrument's. A broker may leave it 0, unless it has holdings
	// or options in another currency than the account's.
	Rate api.Decimal `json:",omitzero"`
	// Unquoted is set if its PriceProblem is that the broker itself has no price, as for a delisted share. That may
	// last for good, so the loss limits go on with its last known profit.
	Unquoted bool `json:",omitempty"`
	// StopProblem is why the stop that the broker holds would not close it, and what the user must do.
	// While it is set, the position is not protected.
	StopProblem string `json:",omitempty"`
	// ClosesOnlyAtMarket is set if the broker has no limit order that closes it.
	ClosesOnlyAtMarket bool `json:",omitempty"`
	// ClosesByTicket is set if a close is aimed at this position's ticket, and the broker refuses one for a ticket
	// that has gone. A second close of the whole position then cannot cross flat.
	ClosesByTicket bool `json:",omitempty"`
	// Managed is set by an ExitManager.
	Managed *managed.Exits `json:",omitempty"`
}

// Request is an order to send.
type Request struct {
	// ClientID is unique, and IsClientID holds for it.
	ClientID string
	// OrderParams of an entry may have a StopLoss and a TakeProfit, which then replace
	// those of the position that it fills into; one left out stays. They outlast
	// the day whatever TIF is. A driver that cannot attach them may leave them
	// off: the desk reads them back after the fill, and calls Protect.
	api.OrderParams
	// Closes is the ID of the position that an exit reduces. An exit must never cross flat.
	Closes string
	// GTT marks a limit, stop or OCO order that is good till triggered. An OCO has both its levels.
	GTT bool
	// Legs, if set, fill all or none, in place of Symbol and Side. LimitPrice is then the net debit.
	Legs []api.Leg
	// PriceCap, if set, is the worst price at which a GTT stop order may enter.
	PriceCap *api.Decimal
	// Managed is given only to an ExitManager.
	Managed *managed.Plan
}

// IsClientID reports whether text has the form of the desk's ids: ClientIDLength ASCII capitals and digits.
func IsClientID(text string) bool {
	return len(text) == ClientIDLength && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

// Ref names an order. ID is empty if the reply that would have given it was lost.
type Ref struct {
	ID, ClientID string
	Symbol       string
	SentAt       time.Time
}

// Order is an order as the broker has it.
type Order struct {
	ID string
	// ClientID is empty if the order was placed elsewhere, or the broker does not keep it.
	ClientID string
	api.OrderParams
	Status         api.Status // never PendingApproval; Unknown only if the broker has forgotten how it ended
	FilledQuantity api.Decimal
	AveragePrice   *api.Decimal
	// PositionID is the position that it filled into or reduces, if the broker says.
	// On a hedging account this or a Fill must, or the desk cannot read the stop back.
	PositionID string
	Reason     string
	// Obsolete is why the desk must cancel a working order that the broker would keep, such as a day order that
	// it holds as gtc.
	Obsolete string `json:",omitempty"`
	// PriceProblem is why a working paper order cannot be matched against prices.
	PriceProblem string `json:",omitempty"`
}

// Fill is one execution, or else a Charge. Money is in the account's currency.
type Fill struct {
	ID string
	// OrderID and ClientID are those of its order; ClientID is empty for a position's own stop or target.
	OrderID, ClientID string
	PositionID        string
	// Time is when it was booked, or for a paper account on a bar file the start of its bar.
	Time            time.Time
	Symbol          string
	Side            api.Side
	Quantity, Price api.Decimal
	Commission      api.Decimal
	RealizedPnl     api.Decimal // before commission
	Reason          string      // stopLoss, takeProfit, marginCall, expiry, split, or empty
	// Split is set on the charge, of nothing, by which a broker says that it has split a symbol's position and orders.
	Split *Split `json:",omitempty"`
}

// Charge is money that the broker took apart from a trade, or for a negative cost paid. It counts towards
// the loss limits, and starts no cooldown. Its reason is fee, financing, interest or dividend; symbol may be empty.
func Charge(id string, at time.Time, symbol, reason string, cost api.Decimal) Fill {
	return Fill{ID: id, Time: at.UTC(), Symbol: symbol, Commission: cost, Reason: reason}
}

// IsCharge reports whether nothing was traded.
func (f Fill) IsCharge() bool { return f.Side == "" }
