package desk

import (
	"crypto/rand"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// record is an order as the ledger keeps it. Its JSON is a stored format.
type record struct {
	api.Order
	Fingerprint string `json:"fingerprint,omitempty"`
	Requester   string `json:"requester,omitempty"` // the key that asked
	// Closes is the position that an exit reduces; an entry has none.
	Closes string `json:"closes,omitempty"`
	GTT    bool   `json:"gtt,omitempty"`
	// Waiting is set on a trigger that the gateway holds and has not yet sent, and on an order that it sends leg by leg.
	Waiting bool `json:"waiting,omitempty"`
	// Fired is the order that a held exit has sent, until that has ended.
	Fired string `json:"fired,omitempty"`
	// External is set on an order that was placed at the broker by other means.
	External bool `json:"external,omitempty"`
	// Identified is set once the broker has said whether such an order is in an option.
	Identified bool `json:"identified,omitempty"`
	// Settled is set when the status is an operator's word, not the broker's.
	Settled bool `json:"settled,omitempty"`
	// Amendment is set on a change that awaits approval, rather than an order.
	Amendment *amendment `json:"amendment,omitempty"`

	// Trades is what it does to options. Reduces marks several legs that only close.
	Trades  []risk.Trade `json:"trades,omitempty"`
	Reduces bool         `json:"reduces,omitempty"`
	// RaisesRisk marks a close that passed the limits as an entry, because it removes a hedge.
	RaisesRisk bool `json:"raisesRisk,omitempty"`

	Refusal    api.Code        `json:"refusal,omitempty"`
	Violations []api.Violation `json:"violations,omitempty"`

	SentAt time.Time `json:"sentAt,omitzero"`
	// HeldBefore is the size of its position when it was sent.
	HeldBefore api.Decimal `json:"heldBefore,omitzero"`
	// FilledAt is when a fill was last seen.
	FilledAt time.Time `json:"filledAt,omitzero"`
	// Booked is the sum of its fills in the broker's history.
	Booked api.Decimal `json:"booked,omitzero"`
	// Seen is how much of the fill has shown in its position, an entry's with its protection read back.
	Seen api.Decimal `json:"seen,omitzero"`
	// CancelReason is why the desk asked to cancel it.
	CancelReason string `json:"cancelReason,omitempty"`
	// NotBefore spaces out what the desk tries by itself: firing, cancelling, resizing.
	NotBefore time.Time `json:"notBefore,omitzero"`
}

// amendment is a change that raises risk. Exactly one field is set.
type amendment struct {
	Order       *api.ModifyOrderRequest    `json:"order,omitempty"`
	Position    *api.ModifyPositionRequest `json:"position,omitempty"`
	CancelOrder string                     `json:"cancel,omitempty"`
}

// newOrderID is also the broker's client id, so it is short and plain: 60 random bits.
func newOrderID() string { return "T" + rand.Text()[:12] }

// isEntry is for orders in one symbol. Those of several legs have rules of their own.
func (r *record) isEntry() bool { return r.Closes == "" && r.Amendment == nil && r.Legs == nil }

// endsOnHalt reports whether a halt cancels the order. A stop that is working stays, even on a hedge.
func (r *record) endsOnHalt() bool {
	if r.Closes == "" {
		return !r.Reduces
	}
	return r.RaisesRisk && (r.Status == api.PendingApproval || risk.ProtectiveStop(r.Terms) == nil)
}

// working reports whether the order may yet fill without anyone's say. One that is being checked has no status yet.
func (r *record) working() bool {
	return r.Status == api.Accepted || r.Status == api.PartiallyFilled || r.Status == api.Unknown
}

func (r *record) atBroker() bool { return r.working() && !r.Waiting }

// unseen reports whether some of the fill has yet to show in its position. A broker's positions may lag its orders.
func (r *record) unseen() bool {
	return !r.External && (r.isEntry() || r.Type == api.Market || r.Trades != nil) && r.FilledQuantity.GreaterThan(r.Seen)
}

// outstanding is by how much the order may yet change the positions as they were read.
func (r *record) outstanding() (quantity api.Decimal) {
	if r.working() {
		quantity = r.Remaining()
	}
	if r.unseen() {
		quantity = quantity.Add(r.FilledQuantity.Sub(r.Seen))
	}
	return quantity
}

// open reports whether the desk has more to do for the order.
func (r *record) open() bool { return !r.Status.Final() || r.unseen() }

// listed reports whether get_orders shows it. A trigger becomes an order when it fires.
func (r *record) listed() bool {
	fired := r.FilledQuantity.IsPositive() && !r.SentAt.IsZero() || r.Status == api.Rejected
	return r.Refusal != api.PossibleDuplicate && (!r.GTT || fired || r.Status == api.PendingApproval || r.Status == api.Unknown)
}

func (r *record) ref() broker.Ref {
	ref := broker.Ref{ID: r.BrokerOrderID, Symbol: r.Symbol, SentAt: r.SentAt}
	if !r.External {
		ref.ClientID = r.OrderID
	}
	return ref
}

func (r *record) request(terms api.Terms) broker.Request {
	return broker.Request{ClientID: r.OrderID, Terms: terms, Closes: r.Closes, Legs: r.legs(), GTT: r.GTT && terms.Type != api.Market}
}

func (r *record) is(order broker.Order) bool {
	return order.ClientID == r.OrderID || order.ID != "" && order.ID == r.BrokerOrderID
}

// mayBe reports whether an order with no client id may be this unknown one, which already counts for it.
func (r *record) mayBe(order broker.Order) bool {
	return r.Status == api.Unknown && order.ClientID == "" && sameSymbol(r.Symbol, order.Symbol) &&
		r.Side.Direction() == order.Side.Direction() && r.Quantity.Equal(order.Quantity)
}

// outcome is what the call that made the record returns, each time it is repeated.
func (r *record) outcome() (*api.Order, error) {
	if r.Refusal == "" {
		return new(r.Order), nil
	}
	return nil, r.failure(r.Refusal, r.Reason)
}

func (r *record) failure(code api.Code, message string) *api.Error {
	failure := api.Errorf(code, "%s", message)
	failure.Mode, failure.ClientOrderID, failure.Violations = r.Mode, r.ClientOrderID, r.Violations
	if code != api.PossibleDuplicate {
		failure.OrderID = r.OrderID
	}
	return failure
}
