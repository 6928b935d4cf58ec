package oanda

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	// longestFlight is how long after it was sent a request is taken to be able to arrive.
	longestFlight = 2 * time.Minute
	// clockSlack widens a search by time, so that a wrong clock cannot hide an order.
	clockSlack      = 24 * time.Hour
	maxReplacements = 1000
)

var timesInForce = map[string]api.TimeInForce{
	"GTC": api.GTC, "GTD": api.GTC, "GFD": api.ForDay, "IOC": api.IOC, "FOK": api.IOC,
}

// kind is an order's type, also where it is read from the transaction that made or refused it.
func (o order) kind() string {
	for _, kind := range []string{marketOrder, limitOrder, stopOrder} {
		if o.Type == kind+"_ORDER" || o.Type == kind+"_ORDER_REJECT" {
			return kind
		}
	}
	return o.Type
}

func (o order) terms() api.OrderParams {
	stop := cmp.Or(o.StopLossOnFill, o.GuaranteedStopLossOnFill)
	terms := api.OrderParams{
		Symbol: o.Instrument, Side: sideOf(o.Units), Quantity: o.Units.Abs(), TIF: timesInForce[o.TimeInForce],
		StopLoss: stop.Price, TakeProfit: o.TakeProfitOnFill.Price,
	}
	switch o.kind() {
	case marketOrder:
		terms.Type, terms.TIF = api.Market, ""
		if o.PriceBound != nil {
			terms.Type, terms.LimitPrice, terms.TIF = api.Limit, o.PriceBound, api.IOC
		}
	case stopOrder:
		terms.Type, terms.StopPrice = api.Stop, o.Price
	default: // market-if-touched too, which must not pass for a protective stop
		terms.Type, terms.LimitPrice = api.Limit, o.Price
	}
	if distance := stop.Distance; terms.StopLoss == nil && distance != nil && o.Price != nil {
		terms.StopLoss = new(o.Price.Sub(terms.Side.Direction().Gain(api.Decimal{}, *distance)))
	}
	return terms
}

// describe gives an order's state from the transactions that filled and cancelled it; either may be nil.
func (t accountSettings) describe(o order, fill, cancel *transaction) broker.Order {
	described := broker.Order{
		ID: o.ID, ClientID: ownClientID(o.ClientExtensions.ID), OrderParams: o.terms(), Status: api.Accepted,
	}
	if cancel != nil {
		described.Reason = explainCancellation(cancel.Reason)
	}
	switch {
	case fill != nil:
		described.Status, described.FilledQuantity, described.AveragePrice =
			api.Filled, fill.Units.Abs(), fill.fillPrice()
		for _, part := range fill.parts() {
			described.PositionID = t.positionID(o.Instrument, part.TradeID)
		}
		if described.FilledQuantity.LessThan(described.Quantity) {
			described.Status, described.Reason =
				api.OrderCancelled, cmp.Or(described.Reason, "OANDA filled only a part")
		}
	case cancel == nil:
	case cancel.Reason == "CLIENT_REQUEST":
		described.Status, described.Reason = api.OrderCancelled, ""
	case cancel.Reason == "TIME_IN_FORCE_EXPIRED" || cancel.Reason == "BOUNDS_VIOLATION":
		described.Status = api.Expired
	default: // OANDA refuses an order by making it and cancelling it
		described.Status = api.Rejected
	}
	return described
}

// latest reads an order by its id or @clientID, and follows its replacements.
func (b *Broker) latest(ctx context.Context, specifier string) (order, error) {
	for range maxReplacements {
		reply, err := httpclient.Get[struct{ Order order }](ctx, b.client, b.path("/orders/%s", specifier), nil)
		switch {
		case err != nil:
			return order{}, err
		case reply.Order.ID == "":
			return order{}, missingFieldError("the order")
		case reply.Order.ReplacedByOrderID == "":
			return reply.Order, nil
		}
		specifier = reply.Order.ReplacedByOrderID
	}
	return order{}, missingFieldError("an end to the order's replacements")
}

// transaction returns nil for an empty id.
func (b *Broker) transaction(ctx context.Context, id string) (*transaction, error) {
	if id == "" {
		return nil, nil
	}
	reply, err := httpclient.Get[struct{ Transaction *transaction }](ctx, b.client, b.path("/transactions/%s", id), nil)
	if err == nil && reply.Transaction == nil {
		err = missingFieldError("the transaction")
	}
	return reply.Transaction, err
}

// Order implements broker.Reader.
func (b *Broker) Order(ctx context.Context, ref broker.Ref) (broker.Order, error) {
	account, err := b.cachedSettings(ctx)
	if err != nil {
		return broker.Order{}, err
	}
	if ref.ID == "" {
		made, err := b.findByClientID(ctx, ref)
		if err != nil {
			return broker.Order{}, err
		}
		if made.RejectReason != "" {
			return broker.Order{
				ID: made.ID, ClientID: ref.ClientID, Status: api.Rejected, Reason: httpclient.Redact(made.RejectReason),
			}, nil
		}
		ref.ID = made.ID
	}
	found, err := b.historyOf(ctx, ref.ID)
	if err != nil {
		return broker.Order{}, err
	}
	described := account.describe(found.order, found.fill, found.cancel)
	described.ClientID = cmp.Or(described.ClientID, ref.ClientID)
	return described, nil
}

// findByClientID finds the transaction that made or refused an order whose reply was lost.
// The history has every request that arrived, so absence from it is proof once none can be in flight.
func (b *Broker) findByClientID(ctx context.Context, ref broker.Ref) (*transaction, error) {
	if ownClientID(ref.ClientID) == "" || ref.SentAt.IsZero() {
		return nil, api.Errorf(api.NotFound, "an order with neither OANDA's id nor ours cannot be looked up")
	}
	landed := b.now().Sub(ref.SentAt) > longestFlight
	sent, err := b.notes.ByClientID(ref.ClientID)
	if err != nil {
		return nil, err
	}
	var made *transaction
	provable := true
	if sent != nil {
		made, err = b.byNote(ctx, ref.ClientID, *sent)
	} else {
		made, err = b.byClientID(ctx, ref)
		if made == nil && err == nil {
			provable, err = b.acceptsClientIDs(ctx)
		}
	}
	switch {
	case made != nil || err != nil:
		return made, err
	case landed && provable:
		return nil, broker.ErrNeverPlaced
	}
	return nil, api.Errorf(api.NotFound, "OANDA shows no such order so far")
}

// byClientID goes on to the history, as the search by client id is not known to reach orders that have ended.
func (b *Broker) byClientID(ctx context.Context, ref broker.Ref) (*transaction, error) {
	if o, err := b.latest(ctx, "@"+ref.ClientID); err == nil {
		return &transaction{order: o}, nil
	} else if !api.HasCode(err, api.NotFound) {
		return nil, err
	}
	history, _, err := b.from(ctx, ref.SentAt.Add(-clockSlack))
	if i := slices.IndexFunc(history, func(t transaction) bool {
		return t.ClientExtensions.ID == ref.ClientID
	}); i >= 0 {
		return &history[i], nil
	}
	return nil, err
}
