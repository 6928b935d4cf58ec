package alpaca

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	// lostAfter is long past the time for which a request can still be on its way. Alpaca
	// keeps every client id, so one that it does not know by then never reached it.
	lostAfter       = 5 * time.Minute
	maxReplacements = 50
)

// describe puts an order in units. A multi-leg one has its legs' symbols joined by +, and is a purchase at its net
// debit.
func (d *Driver) describe(ctx context.Context, o order) (broker.Order, error) {
	symbols := []string{pairOf(o.Symbol, o.AssetClass)}
	if o.Class == multiLeg && len(o.Legs) > 0 {
		symbols = nil
		for _, leg := range o.Legs {
			symbols = append(symbols, leg.Symbol)
		}
	}
	units, err := d.unitsIn(ctx, symbols[0])
	if o.Quantity.IsZero() && o.level() != nil && o.level().IsPositive() { // placed elsewhere, for a sum of money
		o.Quantity = o.Notional.DivRound(*o.level(), 9)
	}
	described := broker.Order{
		ID: o.ID, ClientID: o.deskID(), Status: finalStatuses[o.Status], FilledQuantity: o.Filled.Mul(units),
		Obsolete: d.whyCancel(o),
		OrderParams: api.OrderParams{
			Symbol: strings.Join(symbols, "+"), Side: parseSide(o.Side), Type: typesRead[o.Type],
			Quantity: o.Quantity.Mul(units), TIF: o.tif(),
			LimitPrice: o.LimitPrice, StopPrice: o.StopPrice, StopLoss: o.leg(true).level(),
			TakeProfit: o.leg(false).level(),
		},
	}
	if o.Filled.IsPositive() {
		described.AveragePrice = o.AveragePrice
	}
	switch {
	case described.Status == api.Rejected:
		described.Reason = "Alpaca accepted the order and then rejected it, giving no reason"
	case o.Status == "canceled" && o.endsAtClose() && !o.CancelledAt.Before(o.dayEnd()):
		described.Status = api.Expired
	case o.Status == "canceled" && o.bracketed() && o.Filled.IsPositive():
		described.Reason = "the rest was cancelled: " + whyPartsAreCancelled
	case o.live() && o.Filled.IsPositive():
		described.Status = api.PartiallyFilled
	case o.live():
		described.Status = api.Accepted
	}
	return described, err
}

func (d *Driver) readOrder(ctx context.Context, path string, query url.Values) (order, error) {
	o, err := httpclient.Get[order](ctx, d.trading, path, query)
	if err == nil && (o.ID == "" || o.Status == "") {
		err = malformedReply("the order")
	}
	return o, err
}

func (d *Driver) orderByID(ctx context.Context, id string) (order, error) {
	return d.readOrder(ctx, httpclient.Path("/v2/orders/%s", id), url.Values{"nested": {"true"}})
}

// orderByClientID tries both forms that the desk's id may have been sent in.
func (d *Driver) orderByClientID(ctx context.Context, id string) (o order, unknown bool, err error) {
	for _, sent := range []string{id, id + dayMark} {
		o, err = d.readOrder(ctx, "/v2/orders:by_client_order_id", url.Values{"client_order_id": {sent}})
		// A proxy may answer "not found" for the route.
		if !api.HasCode(err, api.NotFound) || !strings.Contains(strings.ToLower(err.Error()), "order not found") {
			return o, false, err
		}
	}
	return o, true, err
}

// find follows an order to the last that replaced it. A replacement is rejected if the old order filled first, which
// then stands.
func (d *Driver) find(ctx context.Context, ref broker.Ref) (o order, err error) {
	if ref.ID != "" {
		o, err = d.orderByID(ctx, ref.ID)
	} else {
		var unknown bool
		o, unknown, err = d.orderByClientID(ctx, ref.ClientID)
		if unknown && !ref.SentAt.IsZero() && d.now().Sub(ref.SentAt) > lostAfter {
			return o, broker.ErrNeverPlaced
		}
	}
	for range maxReplacements {
		switch {
		case err != nil:
			return o, err
		case o.Status == "replaced":
			o, err = d.orderByID(ctx, o.ReplacedBy)
		case o.Status == "rejected" && o.Replaces != "":
			old, err := d.orderByID(ctx, o.Replaces)
			if err != nil || old.Status != "replaced" {
				return old, err
			}
			return o, nil
		default:
			return o, nil
		}
	}
	return o, malformedReply("an end to the order's replacements")
}

// Order finds an order by its id, or else by its client id.
func (d *Driver) Order(ctx context.Context, ref broker.Ref) (broker.Order, error) {
	o, err := d.find(ctx, ref)
	if err != nil {
		return broker.Order{}, err
	}
	return d.describe(ctx, o)
}

// send posts or patches an order.
func (d *Driver) send(ctx context.Context, method, path string, body orderRequest) (o order, err error) {
	if _, err = d.trading.Write(ctx, httpclient.Request{Method: method, Path: path, JSON: body}, &o); err == nil &&
		(o.ID == "" || o.Status == "") {
		err = broker.AfterWrite(malformedReply("the order"))
	}
	return o, err
}

func (d *Driver) post(ctx context.Context, body orderRequest) (order, error) {
	return d.send(ctx, http.MethodPost, "/v2/orders", body)
}

func (d *Driver) patch(ctx context.Context, id string, change orderRequest) (order, error) {
	o, err := d.send(ctx, http.MethodPatch, httpclient.Path("/v2/orders/%s", id), change)
	if err == nil && o.Status == "rejected" {
		err = broker.Rejected("Alpaca rejected the change; the order may have filled first")
	}
	return o, err
}

func (d *Driver) cancel(ctx context.Context, id string) error {
	_, err := d.trading.Write(ctx,
		httpclient.Request{Method: http.MethodDelete, Path: httpclient.Path("/v2/orders/%s", id)}, nil)
	return err
}

// Cancel looks the order up first, as a change whose reply was lost has given it a new id.
func (d *Driver) Cancel(ctx context.Context, ref broker.Ref) error {
	o, err := d.find(ctx, ref)
	if err != nil {
		return broker.BeforeWrite(err)
	}
	return d.cancel(ctx, o.ID)
}

// Modify sends only what differs, as Alpaca refuses a change that changes nothing.
func (d *Driver) Modify(ctx context.Context, ref broker.Ref, request broker.Request) (broker.Order, error) {
	o, err := d.find(ctx, ref)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	change, err := d.changeOf(ctx, o, request)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	var changed bool
	if o.bracketed() {
		changed, err = d.moveExits(ctx, filter(o.Legs, order.live), levels{request.StopLoss, request.TakeProfit})
		if err != nil {
			return broker.Order{}, broker.AfterWriteIf(changed, err)
		}
	}
	if change != nil {
		if o.deskID() != "" {
			first, _, _ := strings.Cut(o.ClientID, replacementMark)
			change.ClientID = first + replacementMark + rand.Text()[:8]
		}
		o, err = d.patch(ctx, o.ID, *change)
		if err != nil {
			return broker.Order{}, broker.AfterWriteIf(changed, err)
		}
	}
	described, err := d.describe(ctx, o)
	described.StopLoss, described.TakeProfit = request.StopLoss, request.TakeProfit
	return described, broker.AfterWrite(err)
}

// changeOf is nil if the order itself stays as it is.
func (d *Driver) changeOf(ctx context.Context, o order, request broker.Request) (*orderRequest, error) {
	const instead = "; cancel the order and place another"
	quantity, err := d.contractsIn(ctx, o.Symbol, request.Quantity)
	if len(request.Legs) > 0 {
		quantity, _, err = d.ratiosOf(ctx, request.Legs)
	}
	if err != nil {
		return nil, err
	}
	resized, retimed := !quantity.Equal(o.Quantity), request.TIF != o.tif()
	switch {
	case !o.live():
		return nil, broker.Rejected("the order is already %s", finalStatuses[o.Status])
	case d.whyCancel(o) != "":
		return nil, broker.Rejected("the order is being cancelled, as %s", d.whyCancel(o))
	case o.Filled.IsPositive():
		return nil,
			broker.Unsupported("the order has filled in part, and Alpaca may give its replacement the whole " +
				"quantity again" + instead)
	case request.Type != typesRead[o.Type]:
		return nil, broker.Unsupported("Alpaca cannot change an order's type" + instead)
	case o.bracketed() && (resized || retimed):
		return nil,
			broker.Unsupported("Alpaca cannot change the quantity or tif of an order that carries a stop or target" +
				instead)
	case o.leg(true) != nil && request.StopLoss == nil, o.leg(false) != nil && request.TakeProfit == nil:
		return nil, broker.Unsupported("Alpaca cannot take a stop or target off an order" + instead)
	}
	change := orderRequest{
		LimitPrice: ifMoved(o.LimitPrice, request.LimitPrice), StopPrice: ifMoved(o.StopPrice, request.StopPrice),
	}
	if resized {
		change.Quantity = new(text(quantity))
	}
	if retimed {
		change.TIF = string(request.TIF)
	}
	if change.LimitPrice == nil && change.StopPrice == nil && !resized && !retimed {
		return nil, nil
	}
	return &change, nil
}

func ifMoved(from, to *api.Decimal) *text {
	if from != nil && to != nil && from.Equal(*to) {
		return nil
	}
	return (*text)(to)
}
