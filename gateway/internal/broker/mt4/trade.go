package mt4

import (
	"cmp"
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
)

const (
	noExpiry = 0
	// allLots closes a whole ticket, however the EA rounds.
	allLots = 0
	// deleteOnly is the lots of a cancellation. The command that deletes a pending order closes
	// one that has just filled; a deletion ignores the lots, and no close accepts these.
	deleteOnly = -1
)

// kindOf gives the EA's name for an order's type, and its price, which for a market order is 0.
func kindOf(request broker.Request) (kind string, price api.Decimal, err error) {
	kind = "buy"
	if request.Side.Direction() == api.Short {
		kind = "sell"
	}
	switch {
	case len(request.Legs) > 0:
		err = broker.Unsupported(service + " has no multi-leg orders; nothing was sent")
	case request.Type == api.Market:
	case request.Closes != "":
		err = broker.Unsupported(service + " supports no resting exit orders other than a position's stop and " +
			"target; nothing was sent")
	case request.GTT:
		err = broker.Unsupported(service + " does not support GTT orders; nothing was sent")
	case request.TIF != api.GTC:
		err = broker.Unsupported(service+" has no %s orders; nothing was sent", request.TIF)
	case request.Type == api.Limit && request.LimitPrice != nil:
		kind, price = kind+"limit", *request.LimitPrice
	case request.Type == api.Stop && request.StopPrice != nil:
		kind, price = kind+"stop", *request.StopPrice
	default:
		err = broker.Unsupported(service+" has no %s orders; nothing was sent", request.Type)
	}
	return kind, price, err
}

// Place opens a ticket, or closes some or all of one.
func (d *Driver) Place(ctx context.Context, request broker.Request) (broker.Order, error) {
	kind, price, err := kindOf(request)
	if err != nil {
		return broker.Order{}, err
	}
	instrument, err := d.instrument(request.Symbol)
	if err != nil {
		return broker.Order{}, broker.Rejected("%s", api.AsError(err).Message)
	}
	if !broker.IsClientID(request.ClientID) {
		return broker.Order{}, broker.Rejected("a client id must be %d capitals and digits", broker.ClientIDLength)
	}
	return inSession(ctx, d, func(t *session) (order broker.Order, err error) {
		n := &note{ClientID: request.ClientID, Symbol: instrument.Symbol}
		order = broker.Order{
			ID: n.ClientID, ClientID: n.ClientID, OrderParams: request.OrderParams, Status: api.Accepted,
			PositionID: request.Closes,
		}
		if request.Closes != "" {
			err = t.reduce(n, instrument, request)
		} else {
			n.Lots, err = t.lotsOf(instrument, request.Quantity)
			if err == nil {
				err = t.send(n, n.Symbol, kind, n.Lots, price, metatrader.LevelOrZero(request.StopLoss),
					metatrader.LevelOrZero(request.TakeProfit), n.magic(), n.ClientID, noExpiry)
				order.ID = idOf(n.Ticket)
			}
		}
		if err != nil {
			return broker.Order{}, err
		}
		// The reply has the price that was asked for, not the fill's. If that cannot be read yet, the order still
		// stands.
		if t.readOrders() == nil {
			if found, _ := t.find(broker.Ref{ID: order.ID, ClientID: n.ClientID, Symbol: n.Symbol}, n); found != nil {
				order = *found
			}
		}
		return order, nil
	})
}

func (t *session) reduce(n *note, instrument api.Instrument, request broker.Request) error {
	held, err := t.position(request.Closes)
	if err != nil {
		return err
	}
	n.Closes, n.OpenedAt, n.Lots = held.Number, t.utc(held.OpenTime), held.Lots
	switch {
	case held.Symbol != n.Symbol || held.side().Direction() == request.Side.Direction():
		return broker.Rejected("this order would not reduce position %s", request.Closes)
	case request.Quantity.GreaterThan(t.units(held)):
		return broker.Rejected("position %s holds only %s", request.Closes, t.units(held))
	case request.Quantity.Equal(t.units(held)):
		return t.send(n, held.Number, allLots)
	}
	n.Lots, err = t.lotsOf(instrument, request.Quantity)
	if err != nil {
		return err
	}
	return t.send(n, held.Number, n.Lots)
}

// pending finds the ticket of an order that is still working.
func (t *session) pending(ref broker.Ref) (ticket, error) {
	parts := t.ticketIndex().named(ref)
	i := slices.IndexFunc(parts, ticket.working)
	if i < 0 {
		return ticket{}, broker.Rejected("the order is no longer working")
	}
	return parts[i], nil
}

// change runs a command that is not an order, and so needs no note.
func (t *session) change(c command, arguments ...any) (message, error) {
	seen, err := t.messageKeys()
	if err != nil {
		return message{}, err
	}
	reply, err := t.exchange(seen, c, arguments...)
	if err != nil {
		return reply, broker.AfterWrite(err)
	}
	return reply, reply.asError()
}

// setLevels sends both exits every time, as the EA removes one that is given as 0.
func (t *session) setLevels(number int64, price api.Decimal, stop, target *api.Decimal) error {
	reply, err := t.change(modifyOrder, number, price, metatrader.LevelOrZero(stop), metatrader.LevelOrZero(target),
		noExpiry)
	if reply.cause() == "no error" { // it had those levels already
		return nil
	}
	return err
}

// Modify moves a pending order's price, stop and target.
func (d *Driver) Modify(ctx context.Context, ref broker.Ref, request broker.Request) (broker.Order, error) {
	kind, price, err := kindOf(request)
	if err != nil {
		return broker.Order{}, err
	}
	return inSession(ctx, d, func(t *session) (broker.Order, error) {
		old, err := t.pending(ref)
		if err != nil {
			return broker.Order{}, err
		}
		if b := t.ticketIndex(); kind != old.Type || !request.Quantity.Equal(b.entry(b.partsOf(old)).Quantity) {
			return broker.Order{},
				broker.Unsupported(service + " cannot change an order's type or quantity; nothing was sent")
		}
		if err := t.setLevels(old.Number, price, request.StopLoss, request.TakeProfit); err != nil {
			return broker.Order{}, err
		}
		if t.ticketIndex().clientID(old) == "" {
			broker.Warn(ctx, "This order was placed elsewhere. If it had an expiry, the change has removed it.")
		}
		err = t.readOrders()
		changed, gone := t.pending(ref)
		if err := cmp.Or(err, gone); err != nil {
			return broker.Order{}, broker.AfterWrite(err)
		}
		b := t.ticketIndex()
		return b.entry(b.partsOf(changed)), nil
	})
}

// Cancel deletes a pending order. It never closes one that has filled.
func (d *Driver) Cancel(ctx context.Context, ref broker.Ref) error {
	_, err := inSession(ctx, d, func(t *session) (message, error) {
		order, err := t.pending(ref)
		if err != nil {
			return message{}, err
		}
		return t.change(closeOrder, order.Number, deleteOnly)
	})
	return err
}

// Protect sets the stop and target of a position's present ticket. The rest of a partial close inherits them.
func (d *Driver) Protect(ctx context.Context, position broker.Position, stop, target *api.Decimal) error {
	_, err := inSession(ctx, d, func(t *session) (ticket, error) {
		held, err := t.position(position.PositionID)
		if err != nil {
			return held, err
		}
		return held, t.setLevels(held.Number, decimal.Zero, stop, target)
	})
	return err
}
