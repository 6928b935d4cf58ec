package kite

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

const (
	// fillGrace is how long an order that should fill at once is given to, before it counts as resting.
	fillGrace = 10 * time.Second
	// clockSlack is how far Kite's time for a new GTT may be from ours.
	clockSlack = 5 * time.Minute
)

// orderBook is the day's orders and the GTTs, with our notes on them.
type orderBook struct {
	now    time.Time
	notes  []*note
	orders []order
	gtts   []gtt
}

func (b *Broker) readOrders(ctx context.Context) (k *orderBook, err error) {
	k = &orderBook{now: b.env.Now()}
	dropOldReplies(ctx, k.now)
	k.notes, err = b.notes.All()
	if err == nil {
		k.orders, err = getShared[[]order](ctx, b, "/orders")
	}
	return k, err
}

// readOrderBook reads the orders first, so that none is seen without the GTT that fired it.
func (b *Broker) readOrderBook(ctx context.Context) (*orderBook, error) {
	k, err := b.readOrders(ctx)
	if err == nil {
		k.gtts, err = getShared[[]gtt](ctx, b, "/gtt/triggers")
	}
	if err != nil {
		return nil, err
	}
	k.gtts = slices.DeleteFunc(slices.Clone(k.gtts), func(g gtt) bool {
		return len(g.Legs) == 0 || len(g.Legs) != len(g.Condition.Triggers)
	})
	// A GTT whose reply was lost is the one with its terms that appeared when it was sent.
	for _, n := range slices.Backward(k.notes) {
		if n.Shape == "" || n.ID != "" {
			continue
		}
		if g := first(k.gtts, func(g gtt) bool {
			return g.shape() == n.Shape && g.CreatedAt.Sub(n.SentAt).Abs() < clockSlack &&
				!slices.Contains(n.Twins, g.id()) && k.noteOn(g.id()) == nil
		}); g != nil {
			n.ID = g.id()
			if err := b.saveNote(n, k.now); err != nil {
				return nil, err
			}
		}
	}
	return k, nil
}

func (b *Broker) readAll(ctx context.Context) (*orderBook, portfolio, error) {
	k, err := b.readOrderBook(ctx)
	if err != nil {
		return nil, portfolio{}, err
	}
	f, err := b.readPortfolio(ctx, k.notes)
	return k, f, err
}

func first[Row any](rows []Row, matches func(Row) bool) *Row {
	if i := slices.IndexFunc(rows, matches); i >= 0 {
		return &rows[i]
	}
	return nil
}

func (k *orderBook) noteWhere(matches func(*note) bool) *note {
	if found := first(k.notes, matches); found != nil {
		return *found
	}
	return nil
}

func (k *orderBook) noteOn(gttID string) *note {
	return k.noteWhere(func(n *note) bool { return n.ID == gttID })
}

func (k *orderBook) isBracket(g *gtt) bool {
	n := k.noteOn(g.id())
	return n != nil && n.Bracket
}

func (o order) tagged(clientID string) bool {
	return clientID != "" && (o.Tag == clientID || slices.Contains(o.Tags, clientID))
}

// locate returns the order or the GTT that ref names, or neither.
func (k *orderBook) locate(ref broker.Ref) (*order, *gtt) {
	if n := k.noteWhere(func(n *note) bool { return n.ClientID == ref.ClientID }); n != nil {
		ref.ID = cmp.Or(ref.ID, n.ID)
	}
	if strings.HasPrefix(ref.ID, gttPrefix) {
		return nil, first(k.gtts, func(g gtt) bool { return g.id() == ref.ID })
	}
	return first(k.orders, func(o order) bool { return o.ID == ref.ID || ref.ID == "" && o.tagged(ref.ClientID) }), nil
}

// childOf is the order that a GTT has placed, if that is in the day's book.
func (k *orderBook) childOf(g *gtt) *order {
	_, fired := g.fired()
	return first(k.orders, func(o order) bool { return fired != nil && o.ID == fired.Order.ID })
}

func (k *orderBook) parentOf(orderID string) *gtt {
	return first(k.gtts, func(g gtt) bool {
		_, fired := g.fired()
		return fired != nil && fired.Order.ID == orderID
	})
}

// status takes every word that is not final for a working order. Pending quantities mean nothing once it has ended.
func (o order) status() api.Status {
	switch {
	case o.Status == "COMPLETE":
		return api.Filled
	case o.Status == "CANCELLED" || o.Status == "CANCELLED AMO":
		return api.OrderCancelled
	case o.Status == "REJECTED":
		return api.Rejected
	case o.Filled.IsPositive():
		return api.PartiallyFilled
	}
	return api.Accepted
}

var orderTypes = map[api.OrderType]string{
	api.Market: "MARKET", api.Limit: "LIMIT", api.Stop: "SL-M", api.StopLimit: "SL",
}

func (k *orderBook) describeOrder(o *order) broker.Order {
	described := broker.Order{
		ID: o.ID, Status: o.status(), FilledQuantity: o.Filled, Reason: httpclient.Redact(o.Message),
		PositionID: o.positionID(),
		OrderParams: api.OrderParams{
			Symbol: o.symbol(), Side: sideOf(o.Transaction), Quantity: o.Quantity, TIF: api.ForDay,
		},
	}
	for ours, kites := range orderTypes {
		if kites == o.Type {
			described.Type = ours
		}
	}
	if n := k.noteWhere(func(n *note) bool { return o.tagged(n.ClientID) }); n != nil {
		// Market protection turns a market order into a limit. That matters only if it is left resting.
		described.ClientID = n.ClientID
		if n.Type == api.Market && (described.Status.Final() || k.now.Sub(n.SentAt) < fillGrace) {
			described.Type = api.Market
		}
		if n.Type == api.Stop && described.Type == api.StopLimit { // as it is sent on BSE
			described.Type = api.Stop
		}
	}
	if described.Type == api.Limit || described.Type == api.StopLimit {
		described.LimitPrice = new(roundFloat(o.Price))
	}
	if described.Type == api.Stop || described.Type == api.StopLimit {
		described.StopPrice = new(roundFloat(o.TriggerPrice))
	}
	if o.Validity == "IOC" {
		described.TIF = api.IOC
	}
	if o.Filled.IsPositive() {
		described.AveragePrice = remote.NilIfZero(roundFloat(o.AveragePrice))
	}
	return described
}

// inUnits scales an order that Kite counts in lots.
func inUnits(o broker.Order, multiplier api.Decimal) broker.Order {
	o.Quantity, o.FilledQuantity = o.Quantity.Mul(multiplier), o.FilledQuantity.Mul(multiplier)
	return o
}

// describeGTT follows a GTT into the order that it fired. If that is no longer in the book, known is false.
func (k *orderBook) describeGTT(g *gtt) (described broker.Order, known bool) {
	described = broker.Order{
		ID: g.id(), OrderParams: g.terms(), Status: api.Accepted, PositionID: g.contract().positionID(),
	}
	if n := k.noteOn(g.id()); n != nil {
		described.ClientID = n.ClientID
		if n.Type == api.Stop {
			described.Type, described.LimitPrice = api.Stop, nil
		}
	}
	_, fired := g.fired()
	child := k.childOf(g)
	switch {
	case child != nil:
		placed := k.describeOrder(child)
		described.Status, described.FilledQuantity, described.AveragePrice =
			placed.Status, placed.FilledQuantity, placed.AveragePrice
		described.Reason = strings.TrimSuffix("it was triggered, and placed an order for the day: "+placed.Reason, ": ")
	case fired != nil && fired.Order.ID == "":
		described.Status, described.Reason =
			api.Rejected, "it was triggered, but its order failed: "+httpclient.Redact(fired.Order.Reason)
	case fired != nil:
		return described, !isEarlierDay(fired.At.Time, k.now)
	case g.Status == "deleted":
		described.Status = api.OrderCancelled
	case gttEndings[g.Status] != "":
		described.Status = gttEndings[g.Status]
		reason := "Kite says that the GTT is " + g.Status + ": " + httpclient.Redact(g.Meta.Reason)
		described.Reason = strings.TrimSuffix(reason, ": ")
	}
	return described, true
}

var gttEndings = map[string]api.Status{
	"cancelled": api.OrderCancelled, "disabled": api.OrderCancelled, "expired": api.Expired, "rejected": api.Rejected,
}

func isEarlierDay(then, now time.Time) bool { return then.Before(india.Midnight(now.Add(-time.Hour))) }

// Order never proves that an order was not placed: Kite does not say how long one may take to appear.
func (b *Broker) Order(ctx context.Context, ref broker.Ref) (broker.Order, error) {
	k, err := b.readOrderBook(ctx)
	if err != nil {
		return broker.Order{}, err
	}
	var described broker.Order
	var c contract
	known := false
	if o, g := k.locate(ref); o != nil {
		described, c, known = k.describeOrder(o), o.contract, true
	} else if g != nil {
		c = g.contract()
		described, known = k.describeGTT(g)
	}
	if known && !c.countsLots() {
		return described, nil
	}
	f, err := b.readPortfolio(ctx, k.notes)
	switch {
	case err != nil:
		return broker.Order{}, err
	case known:
		return inUnits(described, f.of(c.positionID()).multiplier), nil
	}
	return k.describeFromNote(ref, f)
}

// describeFromNote judges an order that Kite does not list. One of an earlier day has
// ended, but only an unchanged position shows that it did not fill.
func (k *orderBook) describeFromNote(ref broker.Ref, f portfolio) (broker.Order, error) {
	ended := broker.Order{
		ID: ref.ID, ClientID: ref.ClientID, Status: api.Expired,
		Reason: "it ended on an earlier day, of which Kite keeps no record",
	}
	n := k.noteWhere(func(n *note) bool { return n.ClientID == ref.ClientID })
	switch {
	case n != nil && n.Deleted:
		ended.Status, ended.Reason = api.OrderCancelled, ""
	case !isEarlierDay(cmp.Or(n, &note{SentAt: ref.SentAt}).SentAt, k.now):
		return broker.Order{}, api.Errorf(api.NotFound, "Kite does not list the order")
	case n == nil && ref.ClientID == "": // it was placed elsewhere
	case n != nil && f.of(n.Contract.positionID()).opening.units.Equal(n.Held):
		ended.Reason += "; the position is unchanged, so it is assumed not to have filled"
	default:
		ended.Status = api.Unknown
		ended.Reason += ", and it may have filled. Check the trade book in Zerodha's Console, and have an operator " +
			"settle it"
	}
	return ended, nil
}
