package ledger

import (
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// IsEntry is for orders in one symbol. Those of several legs have rules of their own.
func (o *Order) IsEntry() bool { return o.Closes == "" && o.Amendment == nil && o.Legs == nil }

// Proposal is set if this is no order, but the request to start a strategy run.
func (o *Order) Proposal() *api.RunProposal {
	if o.Amendment == nil {
		return nil
	}
	return o.Amendment.Run
}

// EndsOnHalt reports whether a halt cancels the order. A stop that is working stays, even on a hedge.
func (o *Order) EndsOnHalt() bool {
	if o.Closes == "" {
		return !o.Reduces
	}
	return o.RaisesRisk && (o.Status == api.PendingApproval || risk.ProtectiveStop(o.OrderParams()) == nil)
}

// Working reports whether the order may yet fill with no further call. One that is being checked has no status yet.
func (o *Order) Working() bool {
	return o.Status == api.Accepted || o.Status == api.PartiallyFilled || o.Status == api.Unknown
}

// AtBroker reports whether the broker has, or may have, the order working.
func (o *Order) AtBroker() bool { return o.Working() && !o.Unsent }

// AwaitsPosition reports whether some of the fill has yet to show in its position.
// A broker's positions may lag its orders.
func (o *Order) AwaitsPosition() bool {
	return !o.External && (o.IsEntry() || o.Type == api.Market || o.PartOf != nil || o.Trades != nil) &&
		o.FilledQuantity.GreaterThan(o.InPosition)
}

// Remaining is the quantity that has not filled.
func (o *Order) Remaining() api.Decimal { return o.Quantity.Sub(o.FilledQuantity) }

// Outstanding is by how much the order may yet change the positions as they were read.
func (o *Order) Outstanding() (quantity api.Decimal) {
	if o.Working() {
		quantity = o.Remaining()
	}
	if o.AwaitsPosition() {
		quantity = quantity.Add(o.FilledQuantity.Sub(o.InPosition))
	}
	return quantity
}

// Open reports whether the desk has more to do for the order.
func (o *Order) Open() bool { return !o.Status.Final() || o.AwaitsPosition() || o.Exiting() }

// listed reports whether get_orders shows it. A trigger becomes an order when it fires.
func (o *Order) listed() bool {
	fired := o.FilledQuantity.IsPositive() && !o.SentAt.IsZero() || o.Status == api.Rejected || o.Triggered
	return o.Refusal != api.PossibleDuplicate && o.PartOf == nil &&
		(!o.GTT || fired || o.Status == api.PendingApproval || o.Status == api.Unknown)
}

// Ref names the order to its broker.
func (o *Order) Ref() broker.Ref {
	ref := broker.Ref{ID: o.BrokerOrderID, Symbol: o.Symbol, SentAt: o.SentAt}
	if !o.External {
		ref.ClientID = o.OrderID
	}
	return ref
}

// Request is what the broker is sent for the order, with those terms.
func (o *Order) Request(terms api.OrderParams) broker.Request {
	gtt := o.GTT && terms.Type != api.Market && !o.Triggered
	return broker.Request{
		ClientID: o.OrderID, OrderParams: terms, Closes: o.Closes, Legs: o.PlainLegs(), GTT: gtt,
		PriceCap: o.Cap.Price(terms),
	}
}

// Matches reports whether a broker's order is this one.
func (o *Order) Matches(order broker.Order) bool {
	return order.ClientID == o.OrderID || order.ID != "" && order.ID == o.BrokerOrderID
}

// MayBe reports whether an order with no client id may be this unknown one, which already counts for it.
func (o *Order) MayBe(order broker.Order) bool {
	return o.Status == api.Unknown && order.ClientID == "" && SameSymbol(o.Symbol, order.Symbol) &&
		o.Side.Direction() == order.Side.Direction() && o.Quantity.Equal(order.Quantity)
}

// InFlight reports whether an exit may fill at any moment, whatever the price, or has ended and is yet to show.
func (o *Order) InFlight() bool {
	return o.Status == api.Unknown || o.Type == api.Market || o.PartOf != nil || o.Status.Final()
}

// Reduction is by how much the order may yet reduce a position.
func (o *Order) Reduction(position *broker.Position) api.Decimal {
	return o.AsWorking().Reduction(&position.Position)
}

// PlainLegs are the legs as they were asked for.
func (o *Order) PlainLegs() (legs []api.Leg) {
	for _, leg := range o.Legs {
		legs = append(legs, leg.Plain())
	}
	return legs
}

// AsWorking is the order as the risk checks see it.
func (o *Order) AsWorking() *risk.WorkingOrder {
	return &risk.WorkingOrder{
		OrderParams: o.OrderParams(), ID: o.OrderID, PositionID: o.PositionID, Closes: o.Closes, Trades: o.Trades,
		Legs: o.filledLegs(), Outstanding: o.Outstanding(), Filled: o.FilledQuantity,
		InPosition: !o.InPosition.IsZero(),
		Unsent:     o.Unsent, Fired: o.FiredAs != "", Unconfirmed: o.Status == api.Unknown,
		Unidentified: o.Unidentified(), InFlight: o.InFlight(), HasTargets: len(o.Managed.Shown().Targets) > 0,
		PriceCap: o.Cap.Price(o.OrderParams()),
	}
}

// Unidentified reports whether it is a working order from elsewhere that may be in an option.
// The legs of one in several symbols are not known, and are left to the broker's own rules.
func (o *Order) Unidentified() bool {
	return o.External && !o.Identified && o.Working() && !strings.Contains(o.Symbol, "+")
}

// IsRestingExit reports whether it is an exit that the broker has taken, and that waits for a price.
func (o *Order) IsRestingExit() bool {
	return o.Closes != "" && o.AtBroker() && o.Status != api.Unknown && o.Type != api.Market
}

// RetryAdvice ends the reason of an order that did not reach the broker. The gateway repeats an exit itself.
func (o *Order) RetryAdvice() string {
	if o.Exit != nil || o.PartOf != nil {
		return ""
	}
	return "; to try again, use a new clientOrderID"
}
