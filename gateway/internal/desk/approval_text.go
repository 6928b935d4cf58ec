package desk

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// This file puts what an operator is asked to approve in words.

// unset stands for a term that is not set.
const unset = "none"

// changeable holds the terms of an order or a position that a caller can change.
type changeable struct {
	api.OrderParams
	priceCap *api.Decimal
	managed  api.ManagedExits
}

type term struct{ field, text string }

func (t changeable) list() []term {
	level := func(price *api.Decimal) string {
		if price == nil {
			return unset
		}
		return price.String()
	}
	breakEven := unset
	if t.managed.BreakEvenAtR > 0 {
		breakEven = fmt.Sprint(t.managed.BreakEvenAtR)
	}
	return []term{
		{"quantity", t.Quantity.String()}, {"type", string(t.Type)}, {"limitPrice", level(t.LimitPrice)},
		{"stopPrice", level(t.StopPrice)}, {"priceCap", level(t.priceCap)}, {"stopLoss", level(t.StopLoss)},
		{"takeProfit", level(t.TakeProfit)}, {"trail", trailText(t.managed.Trail)}, {"breakEvenAtR", breakEven},
		{"targets", targetsText(t.managed.Targets)}, {"tif", string(t.TIF)},
	}
}

// changesTo lists the terms that differ.
func (t changeable) changesTo(after changeable) (changes []api.Change) {
	changed := after.list()
	for i, old := range t.list() {
		if old != changed[i] {
			changes = append(changes, api.Change{Field: old.field, From: old.text, To: changed[i].text})
		}
	}
	return changes
}

func trailText(trail *api.Distance) string {
	switch {
	case trail == nil:
		return unset
	case trail.Percent > 0:
		return fmt.Sprintf("%v%%", trail.Percent)
	case trail.Pips > 0:
		return fmt.Sprintf("%v pips", trail.Pips)
	case trail.ATRLength > 0:
		return fmt.Sprintf("%v ATR(%d)", trail.ATR, trail.ATRLength)
	}
	return fmt.Sprintf("%v ATR", trail.ATR)
}

func targetsText(targets []api.Target) string {
	var parts []string
	for _, target := range targets {
		size, level := "the rest", fmt.Sprintf("%vR", target.R)
		if target.Quantity != nil {
			size = target.Quantity.String()
		} else if target.Percent > 0 {
			size = fmt.Sprintf("%v%%", target.Percent)
		}
		if target.Price != nil {
			level = target.Price.String()
		}
		parts = append(parts, size+" at "+level)
	}
	return cmp.Or(strings.Join(parts, " and "), unset)
}

// tradeText is such as "buy 10 ABC".
func tradeText(o *ledger.Order) string {
	var trades []string
	for _, leg := range o.Legs {
		trades = append(trades, fmt.Sprintf("%s %s %s", leg.Side, leg.Quantity, leg.Symbol))
	}
	return cmp.Or(strings.Join(trades, " and "), fmt.Sprintf("%s %s %s", o.Side, o.Quantity, o.Symbol))
}

// requestText says what would be done.
func requestText(o *ledger.Order, approval *api.Approval) string {
	var details []string
	for _, change := range approval.Changes {
		details = append(details, fmt.Sprintf("%s from %s to %s", change.Field, change.From, change.To))
	}
	changes := strings.Join(details, ", ")
	switch approval.Kind {
	case api.ApprovesRun:
		return "Start the strategy run " + o.RunID
	case api.ApprovesCancellation:
		return fmt.Sprintf("Cancel the stop order %s (%s)", approval.TargetID, tradeText(o))
	case api.ApprovesOrderChange:
		return fmt.Sprintf("Change order %s in %s: %s", approval.TargetID, o.Symbol, changes)
	case api.ApprovesPositionChange:
		return fmt.Sprintf("Change the %s position of %s %s: %s", o.Side.Direction(), o.Quantity, o.Symbol, changes)
	case api.ApprovesOrder:
	}
	asked := changeable{o.OrderParams(), o.Cap.Price(o.OrderParams()), o.Managed.Shown()}.list()
	for _, term := range asked {
		if term.text != unset && term.field != "quantity" {
			details = append(details, term.field+" "+term.text)
		}
	}
	noun := "an order"
	if o.GTT {
		noun = "a GTT"
	}
	return fmt.Sprintf("Place %s to %s: %s", noun, tradeText(o), strings.Join(details, ", "))
}

// approvalSummary says what would be done, what is at stake, and who asked.
func approvalSummary(o *ledger.Order, approval *api.Approval) string {
	money := func(amount *api.Decimal) string {
		if amount == nil {
			return "not capped"
		}
		return amount.StringFixed(2) + " " + approval.Currency
	}
	withOld := func(now, old *api.Decimal) string {
		if api.SamePrice(now, old) {
			return money(now)
		}
		return money(now) + " (was " + money(old) + ")"
	}
	before := cmp.Or(approval.Before, &approval.Exposure)
	value := withOld(&approval.Value, &before.Value)
	if approval.PositionValue != nil {
		value += ", or " + money(approval.PositionValue) + " with what is held and on order"
	}
	requester := cmp.Or(approval.RequestedBy, "a caller with no key")
	if approval.Surface != "" {
		requester += " (" + string(approval.Surface) + ")"
	}
	return fmt.Sprintf("%s. Value %s; risk %s. Asked by %s.",
		requestText(o, approval), value, withOld(approval.Risk, before.Risk), requester)
}
