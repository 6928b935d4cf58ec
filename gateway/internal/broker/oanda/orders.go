package oanda

import (
	"cmp"
	"context"
	"net/http"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// outcome is what a request made, and at once did with it. A 2xx alone says neither that it filled nor that it stands.
type outcome struct{ made, fill, cancel *transaction }

// send makes, replaces or closes by a market order. Each of these names the same three things in its own way.
func (b *Broker) send(ctx context.Context, request httpclient.Request) (outcome, error) {
	var reply struct {
		OrderCreateTransaction, OrderFillTransaction, OrderCancelTransaction,
		ReplacingOrderCancelTransaction *transaction
		LongOrderCreateTransaction, LongOrderFillTransaction,
		LongOrderCancelTransaction *transaction
		ShortOrderCreateTransaction, ShortOrderFillTransaction,
		ShortOrderCancelTransaction *transaction
	}
	if _, err := b.client.Write(ctx, request, &reply); err != nil {
		return outcome{}, err
	}
	result := outcome{
		made: cmp.Or(reply.OrderCreateTransaction, reply.LongOrderCreateTransaction, reply.ShortOrderCreateTransaction),
		fill: cmp.Or(reply.OrderFillTransaction, reply.LongOrderFillTransaction, reply.ShortOrderFillTransaction),
	}
	if result.made == nil || result.made.ID == "" {
		return outcome{}, broker.AfterWrite(missingFieldError("the order that it made"))
	}
	// A replacement also reports the end of the order before it.
	for _, cancel := range []*transaction{
		reply.OrderCancelTransaction, reply.ReplacingOrderCancelTransaction, reply.LongOrderCancelTransaction,
		reply.ShortOrderCancelTransaction,
	} {
		if cancel != nil && cancel.Reason != "CLIENT_REQUEST_REPLACED" {
			result.cancel = cancel
		}
	}
	return result, nil
}

func (t accountSettings) report(request broker.Request, result outcome) broker.Order {
	described := t.describe(result.made.order, result.fill, result.cancel)
	described.ClientID = request.ClientID
	return described
}

func checkRequest(request broker.Request) error {
	switch {
	case len(request.Legs) > 0:
		return broker.Unsupported("OANDA has no multi-leg orders")
	case request.Type != api.Market && request.Type != api.Limit && request.Type != api.Stop:
		return broker.Unsupported("OANDA has no %s orders", request.Type)
	case !request.Quantity.IsPositive():
		return broker.Rejected("the quantity must be above 0")
	}
	return nil
}

// encode sends the stop as a guaranteed one if that is set.
func (i instrument) encode(request broker.Request, guaranteed bool) (encoded orderRequest, err error) {
	encoded = orderRequest{
		Type: marketOrder, Instrument: i.Name, Units: signed(request.OrderParams).String(), TimeInForce: "FOK",
		PositionFill: "DEFAULT",
	}
	if request.Closes != "" {
		encoded.PositionFill = "REDUCE_ONLY"
	}
	if request.Type != api.Market {
		level := request.LimitPrice
		encoded.Type = limitOrder
		if request.Type == api.Stop {
			encoded.Type, level = stopOrder, request.StopPrice
		}
		if level == nil {
			return encoded, broker.Rejected("a %s order needs its price", request.Type)
		}
		encoded.TimeInForce = cmp.Or(map[api.TimeInForce]string{api.ForDay: "GFD", api.IOC: "IOC"}[request.TIF], "GTC")
		encoded.Price, err = i.price(*level)
		if err != nil {
			return encoded, err
		}
	}
	// Only market orders are known to take IOC, and one with a price bound does the same as the limit order.
	if encoded.Type == limitOrder && request.TIF == api.IOC {
		encoded.Type, encoded.PriceBound, encoded.Price = marketOrder, encoded.Price, ""
	}
	if encoded.Type == stopOrder && request.PriceCap != nil {
		encoded.PriceBound, err = i.price(*request.PriceCap)
		if err != nil {
			return encoded, err
		}
	}
	stop := &encoded.StopLossOnFill
	if guaranteed {
		stop = &encoded.GuaranteedStop
	}
	*stop, err = i.exit(request.StopLoss)
	if err == nil {
		encoded.TakeProfitOnFill, err = i.exit(request.TakeProfit)
	}
	return encoded, err
}

// Place implements broker.Writer.
func (b *Broker) Place(ctx context.Context, request broker.Request) (broker.Order, error) {
	if err := checkRequest(request); err != nil {
		return broker.Order{}, err
	}
	labels, err := b.acceptsClientIDs(ctx)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	s, err := b.read(ctx)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	var label extensions
	if labels {
		label.ID = request.ClientID
	}
	sent := note{After: s.LastTransactionID, Type: marketOrder, Units: signed(request.OrderParams)}
	var result outcome
	switch {
	case request.Closes == "":
		result, err = b.enter(ctx, s, request, label, sent)
	case request.Type == api.Market:
		result, err = b.close(ctx, s, request, label, sent)
	case s.HedgingEnabled:
		err = broker.Unsupported("OANDA has no resting order that closes one trade, other than its stop and target")
	default:
		result, err = b.create(ctx, s, request, label, sent)
	}
	if err != nil {
		return broker.Order{}, err
	}
	placed := s.report(request, result)
	if request.Closes == "" {
		s.warnOfRestingEntry(ctx, placed)
	}
	return placed, nil
}

// enter sees that a market order which adds to a netted position leaves all its trades with the same exits.
func (b *Broker) enter(
	ctx context.Context, s *snapshot, request broker.Request, label extensions, sent note,
) (outcome, error) {
	i, err := b.find(ctx, request.Symbol)
	if err != nil {
		return outcome{}, broker.BeforeWrite(err)
	}
	earlier := s.tradesOf(i.Name, request.Side.Direction())
	if len(earlier) == 0 {
		return b.create(ctx, s, request, label, sent)
	}
	asked := changes{
		guaranteed: s.requiresGuaranteedStop(i),
		stop:       change{request.StopLoss != nil, request.StopLoss},
		target:     change{request.TakeProfit != nil, request.TakeProfit},
	}
	if stop, target := exitsOf(earlier); request.Type == api.Market || request.TIF == api.IOC {
		request.StopLoss, request.TakeProfit = cmp.Or(request.StopLoss, stop), cmp.Or(request.TakeProfit, target)
	}
	result, err := b.create(ctx, s, request, label, sent)
	if result.fill != nil {
		// The order stands; the desk reads the exits back, and places what is lacking.
		_ = b.setExits(ctx, i, earlier, asked)
	}
	return result, err
}

func (b *Broker) create(
	ctx context.Context, s *snapshot, request broker.Request, label extensions, sent note,
) (outcome, error) {
	i, err := b.find(ctx, request.Symbol)
	if err != nil {
		return outcome{}, broker.BeforeWrite(err)
	}
	encoded, err := i.encode(request, s.requiresGuaranteedStop(i))
	if err != nil {
		return outcome{}, err
	}
	encoded.ClientExtensions = label
	send := func() (outcome, error) {
		return b.send(ctx, httpclient.Request{
			Method: http.MethodPost, Path: b.path("/orders"), JSON: orderBody{encoded},
		})
	}
	if label.ID != "" {
		return send()
	}
	sent.Type, sent.Instrument = encoded.Type, i.Name
	if encoded.Type != marketOrder {
		sent.Price = cmp.Or(request.LimitPrice, request.StopPrice)
	}
	return b.sendWithNote(request.ClientID, sent, send)
}

// closeout closes part of one side of a position. A side that is left out would be closed whole.
type closeout struct {
	LongUnits             string     `json:"longUnits"`
	ShortUnits            string     `json:"shortUnits"`
	LongClientExtensions  extensions `json:"longClientExtensions,omitzero"`
	ShortClientExtensions extensions `json:"shortClientExtensions,omitzero"`
}

// close always names a number of units, never ALL. OANDA refuses more than is held.
func (b *Broker) close(
	ctx context.Context, s *snapshot, request broker.Request, label extensions, sent note,
) (outcome, error) {
	units := request.Quantity.String()
	held, body := api.Long, closeout{LongUnits: units, ShortUnits: "NONE", LongClientExtensions: label}
	if request.Side.Direction() == api.Long {
		held, body = api.Short, closeout{LongUnits: "NONE", ShortUnits: units, ShortClientExtensions: label}
	}
	trades := s.tradesOf(request.Closes, held)
	if len(trades) == 0 {
		return outcome{}, notOpen(request.Closes, held)
	}
	sent.Instrument = trades[0].Instrument
	call := httpclient.Request{Method: http.MethodPut, Path: b.path("/positions/%s/close", sent.Instrument), JSON: body}
	if s.HedgingEnabled {
		call.Path, sent.TradeID = b.path("/trades/%s/close", request.Closes), request.Closes
		call.JSON = struct {
			Units string `json:"units"`
		}{units}
	}
	// A position's close takes a client id, but nothing shows that its transactions keep it.
	return b.sendWithNote(request.ClientID, sent, func() (outcome, error) { return b.send(ctx, call) })
}

func notOpen(positionID string, side api.Direction) error {
	return broker.Rejected("OANDA has no open %s position %s", side, positionID)
}

// pending finds the order that now stands for ref, which must still be working.
func (b *Broker) pending(ctx context.Context, ref broker.Ref) (order, error) {
	o, err := b.latest(ctx, cmp.Or(ref.ID, "@"+ref.ClientID))
	if api.HasCode(err, api.NotFound) && ref.ID != "" {
		var found orderHistory
		found, err = b.fromTransactions(ctx, ref.ID)
		o = found.order
	}
	switch {
	case err != nil:
		return o, broker.BeforeWrite(err)
	case o.State != "PENDING":
		return o, broker.Rejected("OANDA's order %s is %s", httpclient.Redact(o.ID), httpclient.Redact(o.State))
	}
	return o, nil
}

// Modify replaces the order whole, which gives it a new ID.
func (b *Broker) Modify(ctx context.Context, ref broker.Ref, request broker.Request) (broker.Order, error) {
	if err := checkRequest(request); err != nil {
		return broker.Order{}, err
	}
	account, err := b.cachedSettings(ctx)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	old, err := b.pending(ctx, ref)
	if err != nil {
		return broker.Order{}, err
	}
	i, err := b.find(ctx, old.Instrument)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	encoded, err := i.encode(request, account.requiresGuaranteedStop(i) || old.GuaranteedStopLossOnFill != exitOnFill{})
	switch {
	case err != nil:
		return broker.Order{}, err
	case encoded.Type != old.Type:
		return broker.Order{},
			broker.Unsupported("OANDA cannot change an order's type from %s; cancel it and place another",
				httpclient.Redact(old.Type))
	case old.PriceBound != nil && request.PriceCap == nil:
		return broker.Order{},
			broker.Unsupported("the order has a price bound, which cannot be moved with it; change it at OANDA")
	}
	encoded.extras, encoded.TriggerCondition = old.extras, old.TriggerCondition
	if request.Closes == "" {
		encoded.PositionFill = cmp.Or(old.PositionFill, encoded.PositionFill)
	}
	if old.TimeInForce == "GTD" && request.TIF == api.GTC {
		encoded.TimeInForce, encoded.GTDTime = old.TimeInForce, old.GTDTime
	}
	if labels, err := b.acceptsClientIDs(ctx); err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	} else if labels {
		encoded.ClientExtensions = old.ClientExtensions
	} else {
		encoded.TradeClientExtensions = nil
	}
	result, err := b.send(ctx,
		httpclient.Request{Method: http.MethodPut, Path: b.path("/orders/%s", old.ID), JSON: orderBody{encoded}})
	if err != nil {
		return broker.Order{}, err
	}
	replaced := account.report(request, result)
	if replaced.Status == api.Rejected {
		replaced.Reason += "; the order that it was to replace is gone too"
	}
	return replaced, nil
}

// Cancel implements broker.Writer.
func (b *Broker) Cancel(ctx context.Context, ref broker.Ref) error {
	o, err := b.pending(ctx, ref)
	if err == nil {
		_, err = b.client.Write(ctx,
			httpclient.Request{Method: http.MethodPut, Path: b.path("/orders/%s/cancel", o.ID)}, nil)
	}
	return err
}
