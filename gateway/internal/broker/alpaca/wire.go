package alpaca

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// Alpaca's order classes.
const (
	bracketClass = "bracket"
	otoClass     = "oto"
	ocoClass     = "oco"
	multiLeg     = "mleg"
)

// exitPrefix starts the client id of a stop or target that this driver placed for a position.
const exitPrefix = "tickside-exit-"

// replacementMark starts the suffix that a replacement adds to the desk's client id, as Alpaca takes an id only once.
const replacementMark = "-r"

// dayMark follows the desk's client id in a day order that Alpaca holds as gtc.
const dayMark = "-day"

var (
	orderTypes = map[api.OrderType]string{
		api.Market: "market", api.Limit: "limit", api.Stop: "stop", api.StopLimit: "stop_limit",
	}
	typesRead = map[string]api.OrderType{
		"market": api.Market, "limit": api.Limit, "stop": api.Stop, "stop_limit": api.StopLimit,
		"trailing_stop": api.Stop,
	}
	tifsRead = map[string]api.TimeInForce{
		"gtc": api.GTC, "ioc": api.IOC, "fok": api.IOC, "day": api.ForDay, "opg": api.ForDay, "cls": api.ForDay,
	}
	// An order with any other status may yet fill.
	finalStatuses = map[string]api.Status{
		"filled": api.Filled, "canceled": api.OrderCancelled, "replaced": api.OrderCancelled, "expired": api.Expired,
		"rejected": api.Rejected,
	}
)

// text is a decimal that goes out as a JSON string.
type text api.Decimal

func (t text) MarshalJSON() ([]byte, error) { return json.Marshal(api.Decimal(t).String()) }

// orderRequest is the body of a new order, or with fewer fields of a change. Options are counted in contracts.
type orderRequest struct {
	Symbol     string        `json:"symbol,omitempty"`
	Side       string        `json:"side,omitempty"`
	Intent     string        `json:"position_intent,omitempty"`
	Type       string        `json:"type,omitempty"`
	TIF        string        `json:"time_in_force,omitempty"`
	Quantity   *text         `json:"qty,omitempty"`
	LimitPrice *text         `json:"limit_price,omitempty"`
	StopPrice  *text         `json:"stop_price,omitempty"`
	ClientID   string        `json:"client_order_id,omitempty"`
	Class      string        `json:"order_class,omitempty"`
	TakeProfit *orderRequest `json:"take_profit,omitempty"`
	StopLoss   *orderRequest `json:"stop_loss,omitempty"`
	Legs       []requestLeg  `json:"legs,omitempty"`
}

func (t orderRequest) immediate() bool { return t.Type == "market" || t.TIF == string(api.IOC) }

type requestLeg struct {
	Symbol string `json:"symbol"`
	Side   string `json:"side"`
	Intent string `json:"position_intent"`
	Ratio  text   `json:"ratio_qty"`
}

func sideOf(direction api.Direction) string {
	if direction == api.Long {
		return "buy"
	}
	return "sell"
}

// intentOf makes Alpaca refuse an exit whose position has gone, which would otherwise open one the other way.
func intentOf(direction api.Direction, closing bool) string {
	if closing {
		return sideOf(direction) + "_to_close"
	}
	return sideOf(direction) + "_to_open"
}

// parseSide takes sell_short as a sale.
func parseSide(side string) api.Side {
	if strings.HasPrefix(side, "sell") {
		return api.Sell
	}
	return api.Buy
}

type order struct {
	ID           string       `json:"id"`
	ClientID     string       `json:"client_order_id"`
	Symbol       string       `json:"symbol"`
	AssetClass   string       `json:"asset_class"`
	Side         string       `json:"side"`
	Intent       string       `json:"position_intent"`
	Type         string       `json:"type"`
	Class        string       `json:"order_class"`
	TIF          string       `json:"time_in_force"`
	Status       string       `json:"status"`
	Quantity     api.Decimal  `json:"qty"`
	Notional     api.Decimal  `json:"notional"`
	Filled       api.Decimal  `json:"filled_qty"`
	AveragePrice *api.Decimal `json:"filled_avg_price"`
	LimitPrice   *api.Decimal `json:"limit_price"`
	StopPrice    *api.Decimal `json:"stop_price"`
	Replaces     string       `json:"replaces"`
	ReplacedBy   string       `json:"replaced_by"`
	Legs         []order      `json:"legs"`
	CreatedAt    time.Time    `json:"created_at"`
	CancelledAt  time.Time    `json:"canceled_at"`
	ExpiresAt    time.Time    `json:"expires_at"`

	// beforeSplit is set if its prices are from before a split.
	beforeSplit bool
}

func (o order) live() bool               { return finalStatuses[o.Status] == "" }
func (o order) direction() api.Direction { return parseSide(o.Side).Direction() }
func (o order) remaining() api.Decimal   { return o.Quantity.Sub(o.Filled) }
func (o order) immediate() bool          { return o.Type == "market" || tifsRead[o.TIF] == api.IOC }
func (o order) bracketed() bool          { return o.Class == bracketClass || o.Class == otoClass }
func (o order) advanced() bool           { return o.bracketed() || o.Class == ocoClass }
func (o order) isStop() bool             { return o.StopPrice != nil }

// endsAtClose reports whether it is a day order that Alpaca holds as gtc.
func (o order) endsAtClose() bool {
	return o.deskID() != "" && strings.HasPrefix(o.ClientID, o.deskID()+dayMark)
}

// tif is the one that was asked for.
func (o order) tif() api.TimeInForce {
	if o.endsAtClose() {
		return api.ForDay
	}
	return tifsRead[o.TIF]
}

func filter(orders []order, keep func(order) bool) []order {
	return slices.DeleteFunc(slices.Clone(orders), func(o order) bool { return !keep(o) })
}

// isExit reports whether an order is a position's stop or target, or is waiting to be.
func (o order) isExit() bool {
	entry := len(o.Legs) > 0 || o.deskID() != "" || o.Type == "market"
	return strings.HasPrefix(o.ClientID, exitPrefix) || o.Class == ocoClass || o.bracketed() && !entry
}

// exitReason is empty for an order that is no position's stop or target.
func (o order) exitReason() string {
	switch {
	case !o.isExit():
		return ""
	case o.StopPrice != nil:
		return "stopLoss"
	}
	return "takeProfit"
}

// deskID is empty for an order that was placed elsewhere.
func (o order) deskID() string {
	id, _, _ := strings.Cut(o.ClientID, replacementMark)
	id = strings.TrimSuffix(id, dayMark)
	if broker.IsClientID(id) {
		return id
	}
	return ""
}

// leg finds a bracket's stop or target that has not ended.
func (o order) leg(stop bool) *order {
	if i := slices.IndexFunc(o.Legs, func(leg order) bool {
		return leg.live() && (leg.StopPrice != nil) == stop
	}); i >= 0 && o.bracketed() {
		return &o.Legs[i]
	}
	return nil
}

// level is the price of a stop or a target.
func (o *order) level() *api.Decimal {
	if o == nil {
		return nil
	}
	return cmp.Or(o.StopPrice, o.LimitPrice)
}

type account struct {
	Number      string       `json:"account_number"`
	Currency    string       `json:"currency"`
	Cash        api.Decimal  `json:"cash"`
	Equity      *api.Decimal `json:"equity"`
	BuyingPower api.Decimal  `json:"buying_power"`

	Status         string `json:"status"`
	AccountBlocked bool   `json:"account_blocked"`
	TradingBlocked bool   `json:"trading_blocked"`
	Suspended      bool   `json:"trade_suspended_by_user"`
	Shorting       bool   `json:"shorting_enabled"`
	OptionsLevel   int    `json:"options_trading_level"`
}

type position struct {
	Symbol       string       `json:"symbol"`
	AssetClass   string       `json:"asset_class"`
	Side         string       `json:"side"`
	Quantity     api.Decimal  `json:"qty"`
	Available    api.Decimal  `json:"qty_available"`
	AveragePrice api.Decimal  `json:"avg_entry_price"`
	CurrentPrice *api.Decimal `json:"current_price"`
	Unrealised   api.Decimal  `json:"unrealized_pl"`
}

func (p position) direction() api.Direction { return api.Direction(p.Side) }

// signed is negative for a short, whichever sign Alpaca gave.
func (p position) signed() api.Decimal { return p.direction().Gain(decimal.Zero, p.Quantity.Abs()) }

type activity struct {
	ID       string      `json:"id"`
	OrderID  string      `json:"order_id"`
	Symbol   string      `json:"symbol"`
	Side     string      `json:"side"`
	Quantity api.Decimal `json:"qty"`
	Price    api.Decimal `json:"price"`
	Time     time.Time   `json:"transaction_time"`

	// delivered is set for the shares of an exercise or an assignment.
	delivered bool
}

func (a activity) signed() api.Decimal {
	return parseSide(a.Side).Direction().Gain(decimal.Zero, a.Quantity)
}
