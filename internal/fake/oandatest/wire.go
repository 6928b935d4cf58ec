package oandatest

// entity is an order, a request for one, or a transaction.
type entity struct {
	ID                       string      `json:"id,omitzero"`
	Type                     string      `json:"type,omitzero"`
	Time                     string      `json:"time,omitzero"`
	CreateTime               string      `json:"createTime,omitzero"`
	State                    string      `json:"state,omitzero"`
	Instrument               string      `json:"instrument,omitzero"`
	Units                    string      `json:"units,omitzero"`
	Price                    string      `json:"price,omitzero"`
	PriceBound               string      `json:"priceBound,omitzero"`
	Distance                 string      `json:"distance,omitzero"`
	TrailingStopValue        string      `json:"trailingStopValue,omitzero"`
	TimeInForce              string      `json:"timeInForce,omitzero"`
	GTDTime                  string      `json:"gtdTime,omitzero"`
	PositionFill             string      `json:"positionFill,omitzero"`
	TriggerCondition         string      `json:"triggerCondition,omitzero"`
	TradeID                  string      `json:"tradeID,omitzero"`
	Reason                   string      `json:"reason,omitzero"`
	RejectReason             string      `json:"rejectReason,omitzero"`
	OrderID                  string      `json:"orderID,omitzero"`
	ClientOrderID            string      `json:"clientOrderID,omitzero"`
	FullVWAP                 string      `json:"fullVWAP,omitzero"`
	PL                       string      `json:"pl,omitzero"`
	Commission               string      `json:"commission,omitzero"`
	Financing                string      `json:"financing,omitzero"`
	FillingTransactionID     string      `json:"fillingTransactionID,omitzero"`
	CancellingTransactionID  string      `json:"cancellingTransactionID,omitzero"`
	ReplacesOrderID          string      `json:"replacesOrderID,omitzero"`
	ReplacedByOrderID        string      `json:"replacedByOrderID,omitzero"`
	StopLossOnFill           *details    `json:"stopLossOnFill,omitzero"`
	GuaranteedStopLossOnFill *details    `json:"guaranteedStopLossOnFill,omitzero"`
	TakeProfitOnFill         *details    `json:"takeProfitOnFill,omitzero"`
	TrailingStopLossOnFill   *details    `json:"trailingStopLossOnFill,omitzero"`
	ClientExtensions         *extensions `json:"clientExtensions,omitzero"`
	TradeClose               *tradePart  `json:"tradeClose,omitzero"`
	TradeOpened              *tradePart  `json:"tradeOpened,omitzero"`
	TradeReduced             *tradePart  `json:"tradeReduced,omitzero"`
	TradesClosed             []tradePart `json:"tradesClosed,omitzero"`
}

type details struct {
	Price       string `json:"price,omitzero"`
	Distance    string `json:"distance,omitzero"`
	TimeInForce string `json:"timeInForce,omitzero"`
}

type extensions struct {
	ID      string `json:"id,omitzero"`
	Tag     string `json:"tag,omitzero"`
	Comment string `json:"comment,omitzero"`
}

type tradePart struct {
	TradeID    string `json:"tradeID,omitzero"`
	Units      string `json:"units,omitzero"`
	Price      string `json:"price,omitzero"`
	RealizedPL string `json:"realizedPL,omitzero"`
	Financing  string `json:"financing,omitzero"`
}

type accountProperties struct {
	ID           string `json:"id,omitzero"`
	MT4AccountID int    `json:"mt4AccountID,omitzero"`
}

type account struct {
	ID              string         `json:"id,omitzero"`
	Currency        string         `json:"currency,omitzero"`
	MarginRate      string         `json:"marginRate,omitzero"`
	Balance         string         `json:"balance,omitzero"`
	NAV             string         `json:"NAV,omitzero"`
	UnrealizedPL    string         `json:"unrealizedPL,omitzero"`
	MarginUsed      string         `json:"marginUsed,omitzero"`
	MarginAvailable string         `json:"marginAvailable,omitzero"`
	GuaranteedStops string         `json:"guaranteedStopLossOrderMode,omitzero"`
	HedgingEnabled  bool           `json:"hedgingEnabled"`
	Trades          []tradeSummary `json:"trades,omitzero"`
	Orders          []*entity      `json:"orders,omitzero"`
}

type tradeSummary struct {
	ID           string `json:"id,omitzero"`
	Instrument   string `json:"instrument,omitzero"`
	Price        string `json:"price,omitzero"`
	OpenTime     string `json:"openTime,omitzero"`
	State        string `json:"state,omitzero"`
	CurrentUnits string `json:"currentUnits,omitzero"`
	UnrealizedPL string `json:"unrealizedPL,omitzero"`
	MarginUsed   string `json:"marginUsed,omitzero"`
}

type instrument struct {
	Name                string `json:"name,omitzero"`
	Type                string `json:"type,omitzero"`
	DisplayName         string `json:"displayName,omitzero"`
	MinimumTradeSize    string `json:"minimumTradeSize,omitzero"`
	MarginRate          string `json:"marginRate,omitzero"`
	PipLocation         int32  `json:"pipLocation"`
	DisplayPrecision    int32  `json:"displayPrecision"`
	TradeUnitsPrecision int32  `json:"tradeUnitsPrecision"`
}

type price struct {
	Type        string   `json:"type,omitzero"`
	Instrument  string   `json:"instrument,omitzero"`
	Time        string   `json:"time,omitzero"`
	CloseoutBid string   `json:"closeoutBid,omitzero"`
	CloseoutAsk string   `json:"closeoutAsk,omitzero"`
	Tradeable   bool     `json:"tradeable"`
	Bids        []bucket `json:"bids,omitzero"`
	Asks        []bucket `json:"asks,omitzero"`
}

type bucket struct {
	Price     string `json:"price,omitzero"`
	Liquidity int    `json:"liquidity,omitzero"`
}

type conversion struct {
	Currency    string `json:"currency,omitzero"`
	AccountGain string `json:"accountGain,omitzero"`
	AccountLoss string `json:"accountLoss,omitzero"`
}

type candle struct {
	Time     string `json:"time,omitzero"`
	Complete bool   `json:"complete"`
	Volume   int    `json:"volume,omitzero"`
	Mid      ohlc   `json:"mid,omitzero"`
}

type ohlc struct {
	O string `json:"o,omitzero"`
	H string `json:"h,omitzero"`
	L string `json:"l,omitzero"`
	C string `json:"c,omitzero"`
}

// reply has the fields of every reply.
type reply struct {
	ErrorMessage                    string              `json:"errorMessage,omitzero"`
	ErrorCode                       string              `json:"errorCode,omitzero"`
	LastTransactionID               string              `json:"lastTransactionID,omitzero"`
	Accounts                        []accountProperties `json:"accounts,omitzero"`
	Account                         *account            `json:"account,omitzero"`
	Instruments                     []instrument        `json:"instruments,omitzero"`
	Prices                          []price             `json:"prices,omitzero"`
	HomeConversions                 []conversion        `json:"homeConversions,omitzero"`
	Candles                         []candle            `json:"candles,omitzero"`
	Pages                           []string            `json:"pages,omitzero"`
	Transactions                    []entity            `json:"transactions,omitzero"`
	Transaction                     *entity             `json:"transaction,omitzero"`
	Order                           *entity             `json:"order,omitzero"`
	OrderCreateTransaction          *entity             `json:"orderCreateTransaction,omitzero"`
	OrderFillTransaction            *entity             `json:"orderFillTransaction,omitzero"`
	OrderCancelTransaction          *entity             `json:"orderCancelTransaction,omitzero"`
	OrderRejectTransaction          *entity             `json:"orderRejectTransaction,omitzero"`
	ReplacingOrderCancelTransaction *entity             `json:"replacingOrderCancelTransaction,omitzero"`
	LongOrderCreateTransaction      *entity             `json:"longOrderCreateTransaction,omitzero"`
	LongOrderFillTransaction        *entity             `json:"longOrderFillTransaction,omitzero"`
	LongOrderCancelTransaction      *entity             `json:"longOrderCancelTransaction,omitzero"`
	ShortOrderCreateTransaction     *entity             `json:"shortOrderCreateTransaction,omitzero"`
	ShortOrderFillTransaction       *entity             `json:"shortOrderFillTransaction,omitzero"`
	ShortOrderCancelTransaction     *entity             `json:"shortOrderCancelTransaction,omitzero"`
}
