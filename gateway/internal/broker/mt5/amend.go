package mt5

import (
	"context"
	"net/http"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// change sends one write. The bridge turns every return code but "done" into a
// 500, "no changes" among them, so after a doubtful reply the account's state decides.
func (b *Broker) change(ctx context.Context, request httpclient.Request, shows func(*accountState) bool) error {
	outcome, err := b.write(ctx, request)
	if err == nil && outcome.Retcode != 0 {
		err = outcome.failure()
	}
	if err == nil || broker.NothingChanged(err) {
		return err
	}
	if k, unread := b.readStateForWrite(ctx); unread == nil && shows(&k) {
		return nil
	}
	return err
}

func (e exits) are(stop, target number) bool {
	return e.SL.Equal(stop.Decimal) && e.TP.Equal(target.Decimal)
}

// Protect sets both of a position's exits.
func (b *Broker) Protect(ctx context.Context, position broker.Position, stop, target *api.Decimal) error {
	ctx, end := b.queue.startAccountCall(ctx)
	defer end()
	k, err := b.readStateForWrite(ctx)
	if err != nil {
		return broker.BeforeWrite(err)
	}
	held, err := k.held(position.PositionID, position.Side)
	if err != nil {
		return err
	}
	wanted := exits{metatrader.LevelOrZero(stop), metatrader.LevelOrZero(target)}
	write := httpclient.Request{
		Method: http.MethodPut, Path: httpclient.Path("/positions/%s", held.Ticket.String()), JSON: wanted,
	}
	return b.change(ctx, write, func(k *accountState) bool {
		now, err := k.held(position.PositionID, position.Side)
		return err == nil && wanted.are(now.SL, now.TP)
	})
}

// pending reads the account, and finds a working order in it.
func (b *Broker) pending(ctx context.Context, ref broker.Ref) (accountState, *order, error) {
	k, err := b.readStateForWrite(ctx)
	if err != nil {
		return k, nil, broker.BeforeWrite(err)
	}
	o := pick(k.orders, ref)
	if o == nil {
		return k, nil, broker.Rejected("MetaTrader 5: the order is no longer pending")
	}
	return k, o, nil
}

// Modify changes a pending order's price, exits and life. Its ticket stays.
func (b *Broker) Modify(ctx context.Context, ref broker.Ref, request broker.Request) (broker.Order, error) {
	ctx, end := b.queue.startAccountCall(ctx)
	defer end()
	if err := checkFeatures(request); err != nil {
		return broker.Order{}, err
	}
	k, o, err := b.pending(ctx, ref)
	if err != nil {
		return broker.Order{}, err
	}
	s, err := b.spec(ctx, o.Symbol)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	if old := o.terms(s.contract()); request.Type == api.Market || old.Type != request.Type ||
		!old.Quantity.Equal(request.Quantity) {
		return broker.Order{},
			broker.Unsupported("MetaTrader 5: an order keeps its type and quantity; cancel it and place another")
	}
	wanted, err := k.levels(&s, request)
	if err != nil {
		return broker.Order{}, err
	}
	o.Price, o.SL, o.TP = number{*wanted.Price}, number{wanted.SL}, number{wanted.TP}
	switch {
	case request.TIF == api.ForDay:
		o.TypeTime = timeDay
	case o.TypeTime > timeDay: // the bridge keeps an expiry only if it is given no lifetime
		wanted.TypeTime = ""
	default:
		o.TypeTime = 0
	}
	write := httpclient.Request{
		Method: http.MethodPut, Path: httpclient.Path("/orders/%s", o.Ticket.String()), JSON: wanted,
	}
	err = b.change(ctx, write, func(k *accountState) bool {
		now := pick(k.orders, ref)
		return now != nil && now.Price.Equal(*wanted.Price) && wanted.are(now.SL, now.TP) && now.TypeTime == o.TypeTime
	})
	if err != nil {
		return broker.Order{}, err
	}
	changed := b.describeWorking(ctx, o)
	changed.ClientID = ref.ClientID
	return changed, nil
}

// Cancel removes a pending order.
func (b *Broker) Cancel(ctx context.Context, ref broker.Ref) error {
	ctx, end := b.queue.startAccountCall(ctx)
	defer end()
	_, o, err := b.pending(ctx, ref)
	if err != nil {
		return err
	}
	_, err = b.write(ctx, httpclient.Request{
		Method: http.MethodDelete, Path: httpclient.Path("/orders/%s", o.Ticket.String()),
	})
	return err
}
