package oanda

import (
	"context"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// orderHistory is the last of an order's replacements, and the transactions that ended it. Either may be nil.
type orderHistory struct {
	order        order
	fill, cancel *transaction
}

// historyOf finds an order by its id. OANDA may answer 404 for one that has ended, or is under a second old.
func (b *Broker) historyOf(ctx context.Context, id string) (found orderHistory, err error) {
	found.order, err = b.latest(ctx, id)
	if api.HasCode(err, api.NotFound) {
		return b.fromTransactions(ctx, id)
	} else if err != nil {
		return found, err
	}
	found.fill, err = b.transaction(ctx, found.order.FillingTransactionID)
	if err != nil {
		return found, err
	}
	found.cancel, err = b.transaction(ctx, found.order.CancellingTransactionID)
	ended := found.order.State == "FILLED" || found.order.State == "CANCELLED"
	if err == nil && ended && found.fill == nil && found.cancel == nil {
		err = missingFieldError("the transaction that ended the order")
	}
	return found, err
}

// fromTransactions rebuilds an order from the transaction that made it, which has the same id, and those after it.
func (b *Broker) fromTransactions(ctx context.Context, id string) (orderHistory, error) {
	made, err := b.transaction(ctx, id)
	if err != nil {
		return orderHistory{}, err
	}
	if !strings.HasSuffix(made.Type, "_ORDER") {
		return orderHistory{}, api.Errorf(api.NotFound, "OANDA has no order %s", httpclient.Redact(id))
	}
	later, err := b.since(ctx, id)
	if err != nil {
		return orderHistory{}, err
	}
	found := orderHistory{order: made.order}
	for _, t := range later {
		switch {
		case t.ID == id: // the replacement that an earlier cancellation named
			found = orderHistory{order: t.order}
		case t.OrderID != id:
		case t.Type == orderFill:
			found.fill = &t
		case t.Type == orderCancel && t.ReplacedByOrderID != "":
			id = t.ReplacedByOrderID
		case t.Type == orderCancel:
			found.cancel = &t
		}
	}
	if found.order.ID != id {
		return orderHistory{}, missingFieldError("the order's replacement")
	}
	found.order.Type, found.order.State = found.order.kind(), found.state()
	return found, nil
}

func (h orderHistory) state() string {
	switch {
	case h.fill != nil:
		return "FILLED"
	case h.cancel != nil:
		return "CANCELLED"
	}
	return "PENDING"
}
