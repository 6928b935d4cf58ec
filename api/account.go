package api

import "time"

// The operations that read accounts, which the gateway runs.
var (
	EnumTradingAccounts = Operation[NoArguments, Accounts]{
		Spec{
			Name:  "enum_trading_accounts",
			Title: "List accounts",
			Scope: AccountsRead,
			Description: "Each account's key, mode (paper, practice or live) and abilities. Call it before trading. " +
				"With several, other tools need accountKey.",
		},
	}
	GetSystemStatus = Operation[Freshness, SystemStatus]{Spec{
		Name: "system_status", Title: "Get trading status", Scope: AccountsRead, OpenWorld: true,
		Description: "Each account's connection, halt, and use of its risk limits. Call it when orders are refused.",
	}}
	StartTradingAccount = Operation[AccountRef, Connection]{Spec{
		Name: "start_trading_account", Title: "Connect an account", Scope: AccountsRead, OpenWorld: true,
		Description: "Connects to the broker now. Call it only to test the connection.",
		Example:     `{"accountKey":"paper"}`,
	}}
	StopTradingAccount = Operation[AccountRef, Connection]{Spec{
		Name: "stop_trading_account", Title: "Release an account", Scope: AccountsRead, OpenWorld: true,
		Description: "Call it to release the broker connection. Stops are still watched.",
		Example:     `{"accountKey":"paper"}`,
	}}
	GetAccountBalances = Operation[AccountQuery, AccountBalances]{Spec{
		Name: "get_account_balances", Title: "Get balances", Scope: AccountsRead, OpenWorld: true,
		Description: "Cash, equity, margin used and open profit. Call it to see how the account stands.",
		Example:     `{"accountKey":"paper"}`,
	}}
	GetPositions = Operation[PositionsQuery, Positions]{Spec{
		Name: "get_positions", Title: "Get positions", Scope: AccountsRead, OpenWorld: true,
		Description: "Open positions with their stops, targets and profit. Call it before changing or closing one.",
		Example:     `{"symbol":"DEMO-FX"}`,
	}}
	GetHoldings = Operation[PositionsQuery, Holdings]{Spec{
		Name: "get_holdings", Title: "Get holdings", Scope: AccountsRead, OpenWorld: true,
		Description: "Positions owned outright, without leverage. Call it when asked about investments.",
		Example:     `{"accountKey":"paper"}`,
	}}
	GetOrders = Operation[OrdersQuery, Orders]{
		Spec{
			Name:      "get_orders",
			Title:     "Get orders",
			Scope:     AccountsRead,
			OpenWorld: true,
			Description: "Orders, newest first, refused ones included. Call it when unsure whether an order went " +
				"through, with its clientOrderID.",
			Example: `{"clientOrderID":"first-trade"}`,
		},
	}
	ListGTTOrders = Operation[OrdersQuery, Orders]{
		Spec{
			Name:        "list_gtt_orders",
			Title:       "List GTT orders",
			Scope:       AccountsRead,
			OpenWorld:   true,
			Description: "Triggers and swing trades, newest first; accepted means waiting. Call it to see what is armed.",
			Example:     `{"status":"open"}`,
		},
	}
	GetTransactions = Operation[TransactionsQuery, Transactions]{Spec{
		Name: "get_transactions", Title: "Get transactions", Scope: AccountsRead, OpenWorld: true,
		Description: "Fills, charges and status changes, oldest first. Call it to learn what has happened.",
		Example:     `{"newest":true}`,
	}}
)

// Mode says whose money is at stake.
type Mode string

// The modes.
const (
	Paper    Mode = "paper"
	Practice Mode = "practice"
	Live     Mode = "live"
)

// AccountRef names an account.
type AccountRef struct {
	AccountKey string `json:"accountKey,omitempty" validate:"max=128"`
}

// AccountHeader opens every reply about an account.
type AccountHeader struct {
	AccountKey string `json:"accountKey"`
	Mode       Mode   `json:"mode" validate:"oneof=paper practice live"`
}

// AsOf dates a reply that comes from the account's snapshot.
type AsOf struct {
	AsOf time.Time `json:"asOf,omitzero" jsonschema:"When the broker was read. forceRefresh reads it now."`
}

// AccountQuery is the input of a read of one account.
type AccountQuery struct {
	AccountRef
	ForceRefresh bool `json:"forceRefresh,omitempty"`
	Freshness
}

func (q *AccountQuery) check() *Error {
	if q.ForceRefresh && q.Cached {
		return Errorf(InvalidArgument, "give forceRefresh or cached, not both").At("cached")
	}
	return nil
}

// Freshness lets a display watch an account at no cost to its broker's rate limit.
type Freshness struct {
	// Cached answers from the newest snapshot, however old it is.
	Cached bool `json:"cached,omitempty"`
}

// Capabilities say what a broker can do. What it cannot is refused before
// anything is sent, or done by the gateway where noted.
type Capabilities struct {
	Hedging        bool `json:"hedging" jsonschema:"An opposite order opens a second position."`
	Shorts         bool `json:"shorts"`
	StopOrders     bool `json:"stopOrders"`
	StopLimit      bool `json:"stopLimit"`
	Day            bool `json:"day"`
	GTC            bool `json:"gtc"`
	IOC            bool `json:"ioc"`
	ModifyQuantity bool `json:"modifyQuantity"`
	MultiLeg       bool `json:"multiLeg"`
	ReduceOnly     bool `json:"reduceOnly" jsonschema:"The broker shrinks resting exits with the position; otherwise the gateway does."`
	Stops          bool `json:"stops" jsonschema:"The broker holds a position's stop and target; otherwise the gateway does."`
	GTT            bool `json:"gtt" jsonschema:"The broker holds a single trigger; otherwise the gateway does."`
	OCO            bool `json:"oco" jsonschema:"The broker holds a one-cancels-other pair; otherwise the gateway does."`
}

// Accounts is the result of enum_trading_accounts.
type Accounts struct {
	Accounts []Account `json:"accounts"`
}

// Account describes one configured account.
type Account struct {
	AccountHeader
	Driver       string       `json:"driver"`
	Capabilities Capabilities `json:"capabilities"`
}

// Connection is the result of start_trading_account and stop_trading_account.
type Connection struct {
	AccountHeader
	Connected bool `json:"connected"`
}

// Balances are in the account's currency.
type Balances struct {
	Currency      string  `json:"currency"`
	Cash          Decimal `json:"cash"`
	Equity        Decimal `json:"equity"`
	MarginUsed    Decimal `json:"marginUsed" jsonschema:"Tied up by positions; one without leverage ties up its whole value."`
	UnrealizedPnl Decimal `json:"unrealizedPnl"`
	Available     Decimal `json:"available" jsonschema:"What new orders can still tie up."`
}

// AccountBalances is the result of get_account_balances.
type AccountBalances struct {
	AccountHeader
	AsOf
	Balances
	Warnings []string `json:"warnings,omitempty" jsonschema:"Positions that are valued at an old price, and why."`
}

// Position is an open position. Money is in the account's currency.
type Position struct {
	PositionID    string    `json:"positionID"`
	Symbol        string    `json:"symbol"`
	Side          Direction `json:"side" validate:"oneof=long short"`
	Quantity      Decimal   `json:"quantity" jsonschema:"In units, above 0."`
	AveragePrice  Decimal   `json:"averagePrice"`
	StopLoss      *Decimal  `json:"stopLoss"`
	TakeProfit    *Decimal  `json:"takeProfit"`
	UnrealizedPnl Decimal   `json:"unrealizedPnl"`
	CurrentPrice  Decimal   `json:"currentPrice" jsonschema:"What it would close at."`
	Protected     bool      `json:"protected" jsonschema:"A stop covers all of it, and can fire."`
	StopHeldBy    Holder    `json:"stopHeldBy,omitempty" jsonschema:"gateway if the stop, or a stop order that covers it, works only while a gateway runs."`
	PriceProblem  string    `json:"priceProblem,omitempty" jsonschema:"Why currentPrice is an old one."`
	Warning       string    `json:"warning,omitempty" jsonschema:"Its stop cannot fire, or it is a short option that lacks cover."`
	RunID         string    `json:"runID,omitempty" jsonschema:"The strategy run that trades its symbol."`
	// ManagedExits are those that are still to come.
	ManagedExits
}

// PositionsQuery is the input of get_positions and get_holdings.
type PositionsQuery struct {
	Symbol string `json:"symbol,omitempty" validate:"max=128"`
	Cursor string `json:"cursor,omitempty" validate:"max=256" jsonschema:"A nextCursor."`
	AccountQuery
}

// Positions is the result of get_positions.
type Positions struct {
	AccountHeader
	AsOf
	Positions  []Position `json:"positions"`
	Spreads    []Spread   `json:"spreads,omitempty" jsonschema:"Options that belong together. Their legs are in positions too."`
	Warnings   []string   `json:"warnings,omitempty"`
	NextCursor string     `json:"nextCursor,omitempty" jsonschema:"Over MCP, present when more did not fit; pass it as cursor."`
}

// Holdings is the result of get_holdings.
type Holdings struct {
	AccountHeader
	AsOf
	Holdings   []Position `json:"holdings"`
	NextCursor string     `json:"nextCursor,omitempty" jsonschema:"Over MCP, present when more did not fit; pass it as cursor."`
}

// Page limits a list. Without a limit, a page is as long as suits a model.
type Page struct {
	Limit int `json:"limit,omitempty" validate:"omitempty,min=1,max=10000"`
}

// ReplyBytes is about the most that the result can take.
func (p *Page) ReplyBytes() int64 { return int64(p.Limit) * 500 }

// OpenStatuses selects every status that is not final.
const OpenStatuses Status = "open"

// OrdersQuery is the input of get_orders and list_gtt_orders.
type OrdersQuery struct {
	Status        Status `json:"status,omitempty" validate:"omitempty,oneof=open pendingApproval accepted partiallyFilled filled cancelled expired rejected unknown"`
	ClientOrderID string `json:"clientOrderID,omitempty" validate:"max=128"`
	OrderID       string `json:"orderID,omitempty" validate:"max=128"`
	Cursor        Cursor `json:"cursor,omitempty" jsonschema:"A nextCursor."`
	Page
	AccountQuery
}

// Orders is the result of get_orders and list_gtt_orders.
type Orders struct {
	AccountHeader
	Orders     []Order `json:"orders"`
	NextCursor Cursor  `json:"nextCursor,omitempty" jsonschema:"Present when there are older orders; pass it as cursor."`
	Warning    string  `json:"warning,omitempty" jsonschema:"Present when the broker could not be asked, so statuses may be old."`
}

// TransactionsQuery is the input of get_transactions.
type TransactionsQuery struct {
	Since  Cursor `json:"since,omitempty" jsonschema:"The last reply's cursor; without it, from the start."`
	Newest bool   `json:"newest,omitempty" jsonschema:"Skip to the last page."`
	Page
	AccountQuery
}

// Transactions is the result of get_transactions.
type Transactions struct {
	AccountHeader
	Transactions []Transaction `json:"transactions"`
	Cursor       Cursor        `json:"cursor"`
	More         bool          `json:"more" jsonschema:"Later ones did not fit; call again with cursor as since."`
}

// The types of Transaction.
const (
	FillTransaction   = "fill"
	ChargeTransaction = "charge"
	StatusTransaction = "status"
)

// Transaction is a fill, a charge such as financing, or a change of an order's status.
type Transaction struct {
	Type          string    `json:"type" validate:"oneof=fill charge status"`
	Time          time.Time `json:"time"`
	OrderID       string    `json:"orderID,omitempty" jsonschema:"Absent where the broker acted alone, as on a stop."`
	ClientOrderID string    `json:"clientOrderID,omitempty"`
	PositionID    string    `json:"positionID,omitempty"`
	Symbol        string    `json:"symbol,omitempty"`
	Side          Side      `json:"side,omitempty"`
	Status        Status    `json:"status,omitempty"`
	Quantity      *Decimal  `json:"quantity,omitempty"`
	Price         *Decimal  `json:"price,omitempty"`
	Commission    *Decimal  `json:"commission,omitempty"`
	RealizedPnl   *Decimal  `json:"realizedPnl,omitempty" jsonschema:"Before commission, in the account's currency."`
	Reason        string    `json:"reason,omitempty"`
}

// SystemStatus is the result of system_status, halt_trading and resume_trading.
type SystemStatus struct {
	Version  string          `json:"version"`
	Halted   bool            `json:"halted" jsonschema:"Some account refuses entries, for a halt or a loss limit."`
	Accounts []AccountStatus `json:"accounts"`
}

// AccountStatus is one account of SystemStatus.
type AccountStatus struct {
	AccountHeader
	Connected       bool       `json:"connected"`
	Problem         string     `json:"problem,omitempty" jsonschema:"What failed when the broker was asked."`
	Halted          bool       `json:"halted"`
	HaltReason      string     `json:"haltReason,omitempty"`
	Warnings        []string   `json:"warnings,omitempty"`
	PendingApproval int        `json:"pendingApproval"`
	UnknownOrders   int        `json:"unknownOrders"`
	Limits          []LimitUse `json:"limits"`
}

// LimitUse is one limit that is switched on.
type LimitUse struct {
	Rule  string   `json:"rule"`
	Limit Decimal  `json:"limit"`
	Used  *Decimal `json:"used,omitempty" jsonschema:"Absent for a limit on single orders."`
}
