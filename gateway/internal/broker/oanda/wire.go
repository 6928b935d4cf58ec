package oanda

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// Replies are read by field name in any letter case. Requests hold numbers as strings.

// required is the mode in which every trade must have a guaranteed stop.
const required = "REQUIRED"

// accountSettings are an account's own settings.
type accountSettings struct {
	HedgingEnabled              bool
	MarginRate                  api.Decimal
	GuaranteedStopLossOrderMode string
}

// snapshot is a whole account at one moment.
type snapshot struct {
	accountSettings
	Currency, LastTransactionID                             string
	Balance, NAV, UnrealizedPL, MarginUsed, MarginAvailable api.Decimal
	Trades                                                  []trade
	Orders                                                  []order
}

type trade struct {
	ID, Instrument                                string
	Price, CurrentUnits, UnrealizedPL, MarginUsed api.Decimal
	// These are set from the account's orders.
	stop, guaranteedStop, trailingStop, target *api.Decimal
}

// order is an order, or the transaction that made it, which has the same ID.
type order struct {
	ID, Type, State, Instrument, TimeInForce, GTDTime, PositionFill, TriggerCondition string
	// TradeID is set on a trade's own stop or target.
	TradeID                              string
	Units                                api.Decimal
	Price, PriceBound, TrailingStopValue *api.Decimal
	StopLossOnFill, TakeProfitOnFill     exitOnFill
	GuaranteedStopLossOnFill             exitOnFill
	TradeClose                           struct{ TradeID string }
	ClientExtensions                     extensions
	extras

	FillingTransactionID, CancellingTransactionID, ReplacedByOrderID string
}

// exitOnFill is a stop or target that an order gives to its trade.
type exitOnFill struct{ Price, Distance *api.Decimal }

// extras are what an order placed elsewhere may have, and a change to it must keep.
type extras struct {
	TrailingStopLossOnFill json.RawMessage `json:"trailingStopLossOnFill,omitempty"`
	TradeClientExtensions  json.RawMessage `json:"tradeClientExtensions,omitempty"`
}

type extensions struct {
	ID      string `json:"id,omitempty"`
	Tag     string `json:"tag,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// ownClientID returns a client id unless another program made it.
func ownClientID(clientID string) string {
	if !broker.IsClientID(clientID) {
		return ""
	}
	return clientID
}

type transaction struct {
	order
	Time                                         time.Time
	OrderID, ClientOrderID, Reason, RejectReason string

	FullVWAP                               *api.Decimal
	PL, Commission, GuaranteedExecutionFee api.Decimal
	// Financing and DividendAdjustment are negative when paid.
	Financing, DividendAdjustment api.Decimal
	TradeOpened, TradeReduced     *tradePart
	TradesClosed                  []tradePart
}

// tradePart is what a fill did to one trade.
type tradePart struct {
	TradeID                      string
	Units, RealizedPL, Financing api.Decimal
	Price                        *api.Decimal
}

// parts are in the order of their happening: a fill closes and reduces before it opens.
func (t *transaction) parts() (parts []tradePart) {
	parts = append(parts, t.TradesClosed...)
	for _, part := range []*tradePart{t.TradeReduced, t.TradeOpened} {
		if part != nil {
			parts = append(parts, *part)
		}
	}
	return parts
}

// fillPrice falls back on the deprecated field, which is all that old fills have.
func (t *transaction) fillPrice() *api.Decimal { return cmp.Or(t.FullVWAP, t.Price) }

type orderRequest struct {
	Type             string     `json:"type"`
	Instrument       string     `json:"instrument"`
	Units            string     `json:"units"`
	Price            string     `json:"price,omitempty"`
	PriceBound       string     `json:"priceBound,omitempty"`
	TimeInForce      string     `json:"timeInForce"`
	GTDTime          string     `json:"gtdTime,omitempty"`
	PositionFill     string     `json:"positionFill"`
	TriggerCondition string     `json:"triggerCondition,omitempty"`
	StopLossOnFill   *exit      `json:"stopLossOnFill,omitempty"`
	GuaranteedStop   *exit      `json:"guaranteedStopLossOnFill,omitempty"`
	TakeProfitOnFill *exit      `json:"takeProfitOnFill,omitempty"`
	ClientExtensions extensions `json:"clientExtensions,omitzero"`
	extras
}

type orderBody struct {
	Order orderRequest `json:"order"`
}

// exit is a stop or target to set.
type exit struct {
	Price       string `json:"price"`
	TimeInForce string `json:"timeInForce"`
}

// The types of order.
const (
	marketOrder = "MARKET"
	limitOrder  = "LIMIT"
	stopOrder   = "STOP"
)

func sideOf(units api.Decimal) api.Side {
	if units.IsNegative() {
		return api.Sell
	}
	return api.Buy
}

// signed is a request's quantity as OANDA has it: negative to sell.
func signed(terms api.OrderParams) api.Decimal {
	if terms.Side.Direction() == api.Short {
		return terms.Quantity.Neg()
	}
	return terms.Quantity
}
