package api

import "time"

// The operations that read accounts, which the gateway runs.
var (
	EnumTradingAccounts = Operation[NoArguments, Accounts]{
		Spec{
			Name:  "enum_trading_accounts",
			Title: "List accounts",
			Scope: AccountsRead,
			Description: "Lists accounts with their mode (paper, practice or live). Use before trading. If there are " +
				"several, other tools need accountKey.",
		},
	}
	GetSystemStatus = Operation[Freshness, SystemStatus]{Spec{
		Name: "system_status", Title: "Get trading status", Scope: AccountsRead, OpenWorld: true,
		Description: "Returns each account's connection, halt status and risk limit usage. Use when orders are " +
			"rejected.",
		Example: `{"cached":false}`,
	}}
	StartTradingAccount = Operation[AccountRef, Connection]{Spec{
		Name: "start_trading_account", Title: "Connect an account", Scope: AccountsRead, OpenWorld: true,
		Description: "Connects to the broker. Use only to test the connection.",
		Example:     `{"accountKey":"paper"}`,
	}}
	StopTradingAccount = Operation[AccountRef, Connection]{Spec{
		Name: "stop_trading_account", Title: "Disconnect an account", Scope: AccountsRead, OpenWorld: true,
		Description: "Use to release the broker connection. Stops are still monitored.",
		Example:     `{"accountKey":"paper"}`,
	}}
	GetAccountBalances = Operation[AccountQuery, AccountBalances]{Spec{
		Name: "get_account_balances", Title: "Get balances", Scope: AccountsRead, OpenWorld: true,
		Description: "Returns cash, equity, margin and unrealised P&L. Use to check buying power.",
		Example:     `{"accountKey":"paper"}`,
	}}
	GetPositions = Operation[PositionsQuery, Positions]{Spec{
		Name: "get_positions", Title: "Get positions", Scope: AccountsRead, OpenWorld: true,
		Description: "Lists open positions with stops, targets and P&L. Use before changing or closing one.",
		Example:     `{"symbol":"DEMO-FX"}`,
	}}
	GetHoldings = Operation[PositionsQuery, Holdings]{Spec{
		Name: "get_holdings", Title: "Get holdings", Scope: AccountsRead, OpenWorld: true,
		Description: "Lists unleveraged positions. Use when asked about investments.",
		Example:     `{"accountKey":"paper"}`,
	}}
	GetOrders = Operation[OrdersQuery, Orders]{
		Spec{
			Name:      "get_orders",
			Title:     "Get orders",
			Scope:     AccountsRead,
			OpenWorld: true,
			Description: "Lists orders, newest first, including rejected ones. Use to check whether an order went " +
				"through.",
			Example: `{"clientOrderID":"first-trade"}`,
		},
	}
	ListGTTOrders = Operation[OrdersQuery, Orders]{
		Spec{
			Name:      "list_gtt_orders",
			Title:     "List GTT orders",
			Scope:     AccountsRead,
			OpenWorld: true,
			Description: "Lists good-till-triggered orders, newest first. Use to see which are waiting (status " +
				"accepted).",
			Example: `{"status":"open"}`,
		},
	}
	GetTransactions = Operation[TransactionsQuery, Transactions]{Spec{
		Name: "get_transactions", Title: "Get transactions", Scope: AccountsRead, OpenWorld: true,
		Description: "Lists fills, fees and order status changes, oldest first. Use for account history.",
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
	AccountKey string `json:"accountKey,omitempty" validate:"max=128" details:"The account. Required if there are several."`
}

// AccountHeader opens every reply about an account.
type AccountHeader struct {
	AccountKey string `json:"accountKey"`
	Mode       Mode   `json:"mode" validate:"oneof=paper practice live"`
}

// AsOf dates a reply that comes from the account's snapshot.
type AsOf struct {
	AsOf time.Time `json:"asOf,omitzero" jsonschema:"When this data was fetched from the broker. Pass forceRefresh to fetch it now."`
}

// AccountQuery is the input of a read of one account.
type AccountQuery struct {
	AccountRef
	ForceRefresh bool `json:"forceRefresh,omitempty" details:"Query the broker now instead of using the latest snapshot."`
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
	Cached bool `json:"cached,omitempty" details:"Return the latest snapshot, however old, without contacting the broker."`
}

// Capabilities say what a broker can do. What it cannot is refused before
// anything is sent, or done by the gateway where noted.
type Capabilities struct {
	Hedging        bool `json:"hedging" jsonschema:"Whether an opposite order opens a second position instead of reducing the first."`
	Shorts         bool `json:"shorts"`
	StopOrders     bool `json:"stopOrders"`
	StopLimit      bool `json:"stopLimit"`
	Day            bool `json:"day"`
	GTC            bool `json:"gtc"`
	IOC            bool `json:"ioc"`
	ModifyQuantity bool `json:"modifyQuantity"`
	MultiLeg       bool `json:"multiLeg"`
	ReduceOnly     bool `json:"reduceOnly" jsonschema:"Whether the broker reduces working exit orders as the position shrinks. If not, the gateway does."`
	Stops          bool `json:"stops" jsonschema:"Whether the broker holds stop losses and targets. If not, the gateway does."`
	GTT            bool `json:"gtt" jsonschema:"Whether the broker holds good-till-triggered orders. If not, the gateway does."`
	OCO            bool `json:"oco" jsonschema:"Whether the broker holds one-cancels-other orders. If not, the gateway does."`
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
	MarginUsed    Decimal `json:"marginUsed" jsonschema:"The margin used by open positions. An unleveraged position uses its full value."`
	UnrealizedPnl Decimal `json:"unrealizedPnl"`
	Available     Decimal `json:"available" jsonschema:"The cash or margin available for new orders."`
}

// AccountBalances is the result of get_account_balances.
type AccountBalances struct {
	AccountHeader
	AsOf
	Balances
	Warnings []string `json:"warnings,omitempty" jsonschema:"Positions that are valued at a stale price, and why."`
}

// Position is an open position. Money is in the account's currency.
type Position struct {
	PositionID    string    `json:"positionID"`
	Symbol        string    `json:"symbol"`
	Side          Direction `json:"side" validate:"oneof=long short"`
	Quantity      Decimal   `json:"quantity" jsonschema:"The size in units. Always positive."`
	AveragePrice  Decimal   `json:"averagePrice"`
	StopLoss      *Decimal  `json:"stopLoss"`
	TakeProfit    *Decimal  `json:"takeProfit"`
	UnrealizedPnl Decimal   `json:"unrealizedPnl"`
	CurrentPrice  Decimal   `json:"currentPrice" jsonschema:"The price at which the position could be closed now."`
	Protected     bool      `json:"protected" jsonschema:"Whether an active stop covers the whole position."`
	StopHeldBy    Holder    `json:"stopHeldBy,omitempty" jsonschema:"Who holds the stop, or the stop order that covers the position. If gateway, it works only while a gateway is running."`
	PriceProblem  string    `json:"priceProblem,omitempty" jsonschema:"Why currentPrice is stale."`
	Warning       string    `json:"warning,omitempty" jsonschema:"Present if the stop cannot trigger, or the position is an uncovered short option."`
	RunID         string    `json:"runID,omitempty" jsonschema:"The strategy run that trades its symbol."`
	// ManagedExits are those that are still to come.
	ManagedExits
}

// PositionsQuery is the input of get_positions and get_holdings.
type PositionsQuery struct {
	Symbol string `json:"symbol,omitempty" validate:"max=128" details:"Only positions in this symbol."`
	Cursor string `json:"cursor,omitempty" validate:"max=256" details:"The nextCursor of the previous response."`
	AccountQuery
}

// Positions is the result of get_positions.
type Positions struct {
	AccountHeader
	AsOf
	Positions  []Position `json:"positions"`
	Spreads    []Spread   `json:"spreads,omitempty" jsonschema:"Option positions grouped into spreads. The legs also appear in positions."`
	Warnings   []string   `json:"warnings,omitempty"`
	NextCursor string     `json:"nextCursor,omitempty" jsonschema:"Over MCP, present if there are more results. Pass it as cursor to get the next page."`
}

// Holdings is the result of get_holdings.
type Holdings struct {
	AccountHeader
	AsOf
	Holdings   []Position `json:"holdings"`
	NextCursor string     `json:"nextCursor,omitempty" jsonschema:"Over MCP, present if there are more results. Pass it as cursor to get the next page."`
}

// Page limits a list. Without a limit, a page is as long as suits a model.
type Page struct {
	Limit int `json:"limit,omitempty" validate:"omitempty,min=1,max=10000" details:"The maximum number of items to return."`
}

// ReplyBytes is about the most that the result can take.
func (p *Page) ReplyBytes() int64 { return int64(p.Limit) * 500 }

// OpenStatuses selects every status that is not final.
const OpenStatuses Status = "open"

// OrdersQuery is the input of get_orders and list_gtt_orders.
type OrdersQuery struct {
	Status        Status `json:"status,omitempty" validate:"omitempty,oneof=open pendingApproval accepted partiallyFilled filled cancelled expired rejected unknown" details:"Only orders with this status. open matches every status that is not final."`
	ClientOrderID string `json:"clientOrderID,omitempty" validate:"max=128"`
	OrderID       string `json:"orderID,omitempty" validate:"max=128"`
	Cursor        Cursor `json:"cursor,omitempty" details:"The nextCursor of the previous response."`
	Page
	AccountQuery
}

// Orders is the result of get_orders and list_gtt_orders.
type Orders struct {
	AccountHeader
	Orders     []Order `json:"orders"`
	NextCursor Cursor  `json:"nextCursor,omitempty" jsonschema:"Present if there are older orders. Pass it as cursor to get them."`
	Warning    string  `json:"warning,omitempty" jsonschema:"Present if the broker could not be reached, so statuses may be out of date."`
}

// TransactionsQuery is the input of get_transactions.
type TransactionsQuery struct {
	Since  Cursor `json:"since,omitempty" jsonschema:"The previous reply's cursor." details:"Omit it to start from the beginning."`
	Newest bool   `json:"newest,omitempty" details:"Return the most recent page."`
	Page
	AccountQuery
}

// Transactions is the result of get_transactions.
type Transactions struct {
	AccountHeader
	Transactions []Transaction `json:"transactions"`
	Cursor       Cursor        `json:"cursor"`
	More         bool          `json:"more" jsonschema:"Whether there are more results. To get them, pass cursor as since."`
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
	OrderID       string    `json:"orderID,omitempty" jsonschema:"Absent if the broker initiated the transaction, such as a stop-out."`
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
	Halted   bool            `json:"halted" jsonschema:"Whether any account is blocking new entries because of a halt or a loss limit."`
	Accounts []AccountStatus `json:"accounts"`
}

// AccountStatus is one account of SystemStatus.
type AccountStatus struct {
	AccountHeader
	Connected       bool       `json:"connected"`
	Problem         string     `json:"problem,omitempty" jsonschema:"The error from the broker, if it could not be queried."`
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
	Used  *Decimal `json:"used,omitempty" jsonschema:"Current usage. Absent for per-order limits."`
}
