package compat

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// Medved Trader's arguments.

type medvedOrderArguments struct {
	Order *struct {
		OrderID string      `json:"OrderID"`
		Legs    []medvedLeg `json:"Legs"`
	} `json:"order"`
}

type medvedLeg struct {
	Symbol   string       `json:"Symbol"`
	Action   string       `json:"Action"`
	Quantity *api.Decimal `json:"Quantity"`

	OrderType  string       `json:"OrderType"`
	LimitPrice *api.Decimal `json:"LimitPrice"`
	StopPrice  *api.Decimal `json:"StopPrice"`
	TIF        string       `json:"TIF"`

	Routing        string      `json:"Routing"`
	DisplaySize    api.Decimal `json:"DisplaySize"`
	SpInstructions api.List    `json:"SpInstructions"`
}

// medvedDialect hands an order to rewrite, if the call has one.
func medvedDialect(rewrite func(orderID string, legs []medvedLeg, t *translation) error) dialect {
	return dialectOf(func(in *medvedOrderArguments, t *translation) error {
		if in.Order == nil {
			return nil
		}
		if err := checkMedvedLegs(in.Order.Legs); err != nil {
			return err
		}
		return rewrite(in.Order.OrderID, in.Order.Legs, t)
	})
}

// checkMedvedLegs refuses an instruction that the order would go without.
func checkMedvedLegs(legs []medvedLeg) error {
	if len(legs) == 0 {
		return refuse("order.Legs", "order.Legs must have at least one leg")
	}
	for i, leg := range legs {
		lacks := func(name, reason string) error {
			field := fmt.Sprintf("order.Legs[%d].%s", i, name)
			return api.Errorf(api.Unsupported, "%s is not supported, as %s; leave it out", field, reason).At(field)
		}
		switch {
		case leg.Routing != "":
			return lacks("Routing", "the broker chooses the route")
		case !leg.DisplaySize.IsZero():
			return lacks("DisplaySize", "an order always shows its whole size")
		case len(leg.SpInstructions) > 0:
			return lacks("SpInstructions", "no special instruction is passed to the broker")
		}
	}
	return nil
}

func (leg *medvedLeg) setTerms(t *translation) {
	t.set("type", leg.OrderType)
	t.set("limitPrice", leg.LimitPrice)
	t.set("stopPrice", leg.StopPrice)
	t.set("tif", leg.TIF)
}

func medvedOrder(orderID string, legs []medvedLeg, t *translation) error {
	if orderID != "" {
		return refuse("order.OrderID", "a new order takes no OrderID; to change an order, call modify_order")
	}
	type ourLeg struct {
		Symbol   string       `json:"symbol"`
		Side     string       `json:"side"`
		Quantity *api.Decimal `json:"quantity"`
	}
	var ours []ourLeg
	for _, leg := range legs {
		ownTerms := leg.LimitPrice != nil || leg.StopPrice != nil ||
			!strings.EqualFold(leg.OrderType, legs[0].OrderType) ||
			!strings.EqualFold(leg.TIF, legs[0].TIF)
		if len(legs) > 1 && ownTerms {
			return api.Errorf(api.Unsupported, "legs fill together, so they cannot have their own prices, types or "+
				"TIFs; give one net limitPrice beside order").
				At("order.Legs")
		}
		ours = append(ours, ourLeg{leg.Symbol, leg.Action, leg.Quantity})
	}
	t.set("legs", ours)
	legs[0].setTerms(t)
	return nil
}

func medvedModify(orderID string, legs []medvedLeg, t *translation) error {
	if len(legs) > 1 {
		return api.Errorf(api.Unsupported, "legs cannot be changed one by one; give one leg with what changes").
			At("order.Legs")
	}
	leg := legs[0]
	t.set("orderID", orderID)
	t.set("quantity", leg.Quantity)
	leg.setTerms(t)
	if leg.Symbol == "" && leg.Action == "" {
		return nil
	}
	return leg.checkSameOrder(t)
}

// checkSameOrder lets a caller send a whole leg back, but not with another symbol or action.
func (leg *medvedLeg) checkSameOrder(t *translation) error {
	change, err := jsonbind.Decode[api.ModifyOrderRequest](t.arguments.Encode(), ArgumentAliases(t.target.Name))
	if err != nil {
		return err
	}
	order, err := client.OrderByID(t.ctx, t.gateway, change.AccountRef, change.OrderID)
	if err != nil {
		return err
	}
	actions := map[api.Direction][]string{api.Long: {"", "buy", "buytocover"},
		api.Short: {"", "sell", "sellshort"}}[order.Side.Direction()]
	if leg.Symbol != "" && !strings.EqualFold(leg.Symbol, order.Symbol) ||
		!slices.Contains(actions, strings.ToLower(leg.Action)) {
		return refuse(
			"order.Legs",
			"an order's Symbol and Action cannot be changed; leave them out, or cancel it and place another",
		)
	}
	return nil
}

type medvedTransactionsArguments struct {
	ChangesOnly bool `json:"changesOnly"`
}

func medvedTransactions(in *medvedTransactionsArguments, _ *translation) error {
	if in.ChangesOnly {
		return refuse(
			"changesOnly",
			"changesOnly needs a session, and there is none; pass the last reply's cursor as since",
		)
	}
	return nil
}
