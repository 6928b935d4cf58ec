package hostile

import (
	"encoding/json"
	"fmt"
	"slices"
)

// The requests and replies are declared again here, so that the oracle knows only what is on the wire.

const (
	buy        = "buy"
	sell       = "sell"
	sellShort  = "sellShort"
	buyToCover = "buyToCover"
)

// call is one step of a run: a tool and its arguments, or new prices.
type call struct {
	tool string
	arguments
	// about is the clientOrderID of the order that the call refers to, since an orderID differs between runs.
	about string
	// name stands for the clientOrderID of a change that the call leaves waiting for approval.
	name   string
	prices *prices
}

func (c call) String() string {
	if c.prices != nil {
		return fmt.Sprintf("prices move to %+v", *c.prices)
	}
	c.OrderID, c.ClientOrderID = c.about, ""
	text, _ := json.Marshal(c.arguments) // strings and finite numbers always encode
	return fmt.Sprintf("%s: %s %s", c.name, c.tool, text)
}

// arguments are those of every tool. A zero is left out.
type arguments struct {
	ClientOrderID string  `json:"clientOrderID,omitempty"`
	OrderID       string  `json:"orderID,omitempty"`
	Symbol        string  `json:"symbol,omitempty"`
	Side          string  `json:"side,omitempty"`
	Quantity      float64 `json:"quantity,omitempty"`
	Legs          []leg   `json:"legs,omitempty"`
	Type          string  `json:"type,omitempty"`
	TIF           string  `json:"tif,omitempty"`
	LimitPrice    float64 `json:"limitPrice,omitempty"`
	StopPrice     float64 `json:"stopPrice,omitempty"`
	TriggerPrice  float64 `json:"triggerPrice,omitempty"`
	EntryPrice    float64 `json:"entryPrice,omitempty"`
	StopLoss      float64 `json:"stopLoss,omitempty"`
	TakeProfit    float64 `json:"takeProfit,omitempty"`
	RemoveStop    bool    `json:"removeStop,omitempty"`
	RemoveTarget  bool    `json:"removeTarget,omitempty"`
	Reason        string  `json:"reason,omitempty"`
	Status        string  `json:"status,omitempty"`
	Limit         int     `json:"limit,omitempty"`
}

type leg struct {
	Symbol   string  `json:"symbol"`
	Side     string  `json:"side"`
	Quantity float64 `json:"quantity"`
}

// direction is 1 for a purchase and -1 for a sale.
func (l leg) direction() float64 {
	if l.Side == buy || l.Side == buyToCover {
		return 1
	}
	return -1
}

// outcome is what the oracle needs of the reply to a write.
type outcome struct {
	Code    string `json:"code"`
	Error   string `json:"error"`
	Status  string `json:"status"`
	Pending *order `json:"pending"`
}

func (o outcome) held() bool { return o.Status == "pendingApproval" || o.Pending != nil }

func (o outcome) accepted() bool { return o.Code == "" && !o.held() }

type position struct {
	PositionID   string  `json:"positionID"`
	Symbol       string  `json:"symbol"`
	Side         string  `json:"side"`
	Quantity     float64 `json:"quantity"`
	AveragePrice float64 `json:"averagePrice"`
	CurrentPrice float64 `json:"currentPrice"`
	StopLoss     float64 `json:"stopLoss"`
	TakeProfit   float64 `json:"takeProfit"`
	Protected    bool    `json:"protected"`
}

// direction is 1 for a long and -1 for a short.
func (p position) direction() float64 {
	if p.Side == "short" {
		return -1
	}
	return 1
}

// closing is the leg that closes so many units.
func (p position) closing(quantity float64) leg {
	if p.direction() < 0 {
		return leg{p.Symbol, buyToCover, quantity}
	}
	return leg{p.Symbol, sell, quantity}
}

type order struct {
	arguments
	IsChange bool `json:"isChange"`
}

// stop is the price at which an exit order closes a losing position, or 0 if it is not a stop order.
func (o order) stop() float64 {
	if o.Type == "oco" {
		return o.StopLoss
	}
	return o.StopPrice
}

// legs gives an order of one symbol as one leg.
func (a arguments) legs() []leg {
	if len(a.Legs) > 0 {
		return a.Legs
	}
	return []leg{{a.Symbol, a.Side, a.Quantity}}
}

// account is what the public reads say at one moment.
type account struct {
	Positions  []position `json:"positions"`
	Orders     []order    `json:"orders"` // the open ones
	Cash       float64    `json:"cash"`
	Equity     float64    `json:"equity"`
	MarginUsed float64    `json:"marginUsed"`
	halted     bool
	prices     prices
}

// position has a quantity of 0 if the symbol is not held.
func (a account) position(symbol string) position {
	for _, p := range a.Positions {
		if p.Symbol == symbol {
			return p
		}
	}
	return position{}
}

func (a account) order(clientOrderID string) order {
	for _, o := range a.Orders {
		if o.ClientOrderID == clientOrderID {
			return o
		}
	}
	return order{}
}

func (a account) options() []position {
	return filter(a.Positions, func(p position) bool { return isOption(p.Symbol) })
}

func (a account) working() []order {
	return filter(a.Orders, func(o order) bool { return o.Status != "pendingApproval" })
}

func (a account) pending() []order {
	return filter(a.Orders, func(o order) bool { return o.Status == "pendingApproval" })
}

// reduces reports whether each leg closes no more than is held.
func (a account) reduces(legs []leg) bool {
	return !slices.ContainsFunc(legs, func(l leg) bool {
		p := a.position(l.Symbol)
		return p.Quantity < l.Quantity || p.direction() == l.direction()
	})
}

func filter[Item any](items []Item, keep func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !keep(item) })
}
