package kite

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Place leaves off an entry's stop and target, which the desk adds once it has filled.
func (b *Broker) Place(ctx context.Context, request broker.Request) (broker.Order, error) {
	if err := b.checkFeatures(request); err != nil {
		return broker.Order{}, err
	}
	k, f, err := b.readAll(ctx)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	c, err := b.contractFor(ctx, k, f, request)
	if err != nil {
		return broker.Order{}, err
	}
	if request.Closes == "" {
		err = b.checkEntrySize(ctx, k, f, c, request.OrderParams, "")
		if err != nil {
			return broker.Order{}, err
		}
	}
	placed, err := b.place(ctx, k, f.of(c.positionID()), c, request)
	if err == nil && request.Closes == "" && placed.Status != api.Rejected {
		b.warnOfEntry(ctx, c, request.StopLoss != nil || k.bracketOf(f.of(c.positionID())) != nil)
	}
	return placed, err
}

// warnOfEntry says when an entry's units will have no stop at Kite. An intraday position's is the gateway's anyway.
func (b *Broker) warnOfEntry(ctx context.Context, c contract, hasBracket bool) {
	if !hasBracket || c.Product == intraday {
		return
	}
	broker.Warn(ctx, "Kite cannot attach a stop to an order, so new units have none between their fill and the "+
		"moment that the gateway sets the position's GTT.")
	if user, err := b.profile(ctx); err == nil && user.needsTPIN() && c.Product == delivery {
		broker.Warn(ctx, "This account has no DDPI, so from tomorrow Kite rejects this stop when it fires, unless "+
			"you %s.", howToAuthorise)
	}
}

// place sends a request that has been checked. p is the position that it trades in.
func (b *Broker) place(
	ctx context.Context, k *orderBook, p *position, c contract, request broker.Request,
) (broker.Order, error) {
	n := &note{ClientID: request.ClientID, Contract: c, Type: request.Type, SentAt: k.now, Held: p.units}
	placed := broker.Order{
		ClientID: request.ClientID, OrderParams: request.OrderParams, Status: api.Accepted, PositionID: c.positionID(),
	}
	if request.GTT {
		w, err := gttSpecOf(c, request)
		if err == nil {
			placed.ID, err = b.createGTT(ctx, k, w, n)
		}
		return placed, err
	}
	form, err := b.formFor(ctx, c, request.OrderParams, p.multiplier)
	if err != nil {
		return broker.Order{}, err
	}
	bracket := k.bracketOf(p)
	guarded := request.Closes != "" && bracket != nil
	if guarded {
		k, err = b.shrinkBracketForClose(ctx, k, p, bracket, request.Quantity)
		if err != nil {
			return broker.Order{}, err
		}
	}
	for name, value := range map[string]string{
		"exchange": c.Exchange, "tradingsymbol": c.Name, "product": c.Product,
		"transaction_type": transactionOf(request.Side), "tag": request.ClientID,
	} {
		form.Set(name, value)
	}
	var seen bool
	placed.ID, err = b.send(ctx, n, "/orders/regular", form)
	if err == nil {
		placed, seen = b.readBack(ctx, placed, p.multiplier)
	}
	// A close that is seen resting gets its stop back too, unless both would be likely to fill. One that is not seen
	// has probably filled.
	if guarded && (placed.Status.Final() || broker.NothingChanged(err) || seen && !p.isNear(bracket)) {
		b.restoreBracket(ctx, k, p, bracket, placed.FilledQuantity)
	} else if left := k.bracketOf(p); guarded && (left == nil || left.Legs[0].Quantity.LessThan(p.units.Abs())) {
		broker.Warn(ctx, "The close of %s is not known to have filled, and its units have no stop at Kite meanwhile.",
			p.symbol())
	}
	if err != nil {
		return broker.Order{}, err
	}
	return placed, nil
}

func rests(terms api.OrderParams) bool { return terms.Type != api.Market && terms.TIF != api.IOC }

func (b *Broker) checkFeatures(request broker.Request) error {
	switch {
	case len(request.Legs) > 0:
		return broker.Unsupported("Kite cannot fill several legs all or none")
	case !request.GTT && (orderTypes[request.Type] == "" || rests(request.OrderParams) && request.TIF != api.ForDay):
		return broker.Unsupported("an order at Kite lasts at most a day; use a GTT for longer")
	case b.env.Ephemeral && rests(request.OrderParams) && request.Closes == "" &&
		cmp.Or(request.StopLoss, request.TakeProfit) != nil:
		return broker.Unsupported("Kite takes a stop only after the entry has filled, and this process exits when " +
			"its client does, so nothing would place it; run tickside gateway, and connect to it with --gateway")
	}
	return nil
}

// contractFor gives an exit the product of its position, and an entry that of the account.
func (b *Broker) contractFor(ctx context.Context, k *orderBook, f portfolio, request broker.Request) (contract, error) {
	if request.Closes != "" {
		p := f.of(request.Closes)
		return p.contract, b.checkExit(ctx, k, p, request.OrderParams, request.Quantity)
	}
	found, err := b.find(ctx, request.Symbol)
	if err != nil {
		return contract{}, broker.BeforeWrite(err)
	}
	c := found.contract
	c.Product = b.productFor(c.class())
	for _, p := range f.byID {
		// Its fill would not be in the position that the desk expects, and so would get no stop.
		if !p.units.IsZero() && p.contract != c && (p.symbol() == c.symbol() || p.positionID() == c.positionID()) {
			return c,
				broker.Rejected("the account holds %s as %s, and this order is for %s as %s; use the same symbol "+
					"and product, or close that position", p.symbol(), p.Product, c.symbol(), c.Product)
		}
	}
	if cmp.Or(request.StopLoss, request.TakeProfit) != nil {
		err = k.checkNewBracket(f, f.of(c.positionID()))
	}
	return c, cmp.Or(found.tradable(), err)
}

// checkExit keeps an exit from crossing flat, which Kite would allow.
func (b *Broker) checkExit(
	ctx context.Context, k *orderBook, p *position, exit api.OrderParams, quantity api.Decimal,
) error {
	switch {
	case !p.closedBy(transactionOf(exit.Side)):
		return broker.Rejected("the position is no longer open")
	case quantity.GreaterThan(p.units.Abs()):
		return broker.Rejected("the position holds only %s %s", p.units.Abs(), p.symbol())
	case k.firingOf(p) != nil:
		return broker.Rejected("the position's stop or target has just been triggered, and is closing it")
	case p.Product == overnight && rests(exit) && k.bracketOf(p) != nil && !b.isMarketable(ctx, p.symbol(), exit):
		return broker.Rejected("the position has a stop or target, and if this order filled as well that would " +
			"reverse it; " +
			"move them with modify_position, or close at market or with tif ioc")
	}
	return nil
}

// isMarketable reports whether a limit order should fill at once. It is then as safe beside a bracket as a market
// order, which Kite also turns into a limit.
func (b *Broker) isMarketable(ctx context.Context, symbol string, terms api.OrderParams) bool {
	if terms.Type != api.Limit || terms.LimitPrice == nil {
		return false
	}
	market, err := b.Quote(ctx, symbol)
	direction := terms.Side.Direction()
	return err == nil && !direction.Gain(risk.MarketPrice(market, direction), *terms.LimitPrice).IsNegative()
}

// formFor sends a stop order on BSE, which has withdrawn them, as a stop-limit order priced through its trigger.
func (b *Broker) formFor(
	ctx context.Context, c contract, terms api.OrderParams, multiplier api.Decimal,
) (url.Values, error) {
	if terms.Type != api.Stop || terms.StopPrice == nil || c.Exchange != "BSE" && c.Exchange != "BFO" {
		return formOf(terms, multiplier), nil
	}
	found, err := b.find(ctx, c.symbol())
	if err != nil {
		return nil, broker.BeforeWrite(err)
	}
	if !found.tick.IsPositive() {
		return nil, broker.Rejected("Kite gives no tick for %s", c.symbol())
	}
	market, _ := b.quoteOf(ctx, found) // without the circuit, the exchange judges the limit
	terms.Type = api.StopLimit
	terms.LimitPrice = new(limitPastTrigger(*terms.StopPrice, terms.Side.Direction(), found, market))
	broker.Warn(ctx, "BSE takes no stop-market orders, so this stop has a limit of %s. It will not fill beyond that.",
		terms.LimitPrice)
	return formOf(terms, multiplier), nil
}

// formOf holds the terms that can be changed. It never asks for autoslice, by which one order could partly fail.
func formOf(terms api.OrderParams, multiplier api.Decimal) url.Values {
	form := url.Values{
		"order_type": {orderTypes[terms.Type]}, "quantity": {terms.Quantity.Div(multiplier).String()},
		"validity": {"DAY"},
	}
	if terms.TIF == api.IOC {
		form.Set("validity", "IOC")
	}
	if terms.LimitPrice != nil {
		form.Set("price", terms.LimitPrice.String())
	} else {
		form.Set("market_protection", "-1") // Kite's own bound; without one it refuses the order
	}
	if terms.StopPrice != nil {
		form.Set("trigger_price", terms.StopPrice.String())
	}
	return form
}

// send writes the note, then asks Kite.
func (b *Broker) send(ctx context.Context, n *note, path string, form url.Values) (string, error) {
	if err := b.saveNote(n, n.SentAt); err != nil {
		return "", broker.BeforeWrite(err)
	}
	id, err := b.write(ctx, http.MethodPost, path, form)
	if broker.NothingChanged(err) {
		_ = b.notes.Delete(n.ClientID) // one that stays matches nothing, and ages out
	}
	return id, err
}

// readBack polls briefly for the fill or the rejection, as an id means only that Kite has the order.
// It reports whether the last poll found it.
func (b *Broker) readBack(
	ctx context.Context, placed broker.Order, multiplier api.Decimal,
) (_ broker.Order, seen bool) {
	const polls, pause = 4, 100 * time.Millisecond
	immediate := placed.Type == api.Market || placed.TIF == api.IOC
	for poll := range polls {
		time.Sleep(time.Duration(poll) * pause)
		k, err := b.readOrders(ctx)
		if err != nil {
			return placed, false
		}
		o, _ := k.locate(broker.Ref{ID: placed.ID})
		seen = o != nil
		if seen {
			placed = inUnits(k.describeOrder(o), multiplier)
		}
		if placed.Status.Final() || !immediate {
			break
		}
	}
	return placed, seen
}

// Modify changes an order, or a GTT that has not been triggered. The id stays.
func (b *Broker) Modify(ctx context.Context, ref broker.Ref, request broker.Request) (broker.Order, error) {
	k, f, err := b.readAll(ctx)
	if err != nil {
		return broker.Order{}, broker.BeforeWrite(err)
	}
	o, g := k.locate(ref)
	changed := broker.Order{ClientID: ref.ClientID, OrderParams: request.OrderParams, Status: api.Accepted}
	var c contract
	switch {
	case o != nil && !o.status().Final():
		c = o.contract
		changed.ID, changed.Status, changed.FilledQuantity, changed.AveragePrice =
			o.ID, o.status(), o.Filled, remote.NilIfZero(roundFloat(o.AveragePrice))
	case g != nil && g.Status == "active":
		c, changed.ID, request.GTT = g.contract(), g.id(), true
	default:
		return broker.Order{}, broker.Rejected("it has ended or been triggered, so it cannot be changed")
	}
	if request.Closes != "" {
		err = b.checkExit(ctx, k, f.of(request.Closes), request.OrderParams,
			request.Quantity.Sub(changed.FilledQuantity))
	} else {
		err = b.checkEntrySize(ctx, k, f, c, request.OrderParams, changed.ID)
	}
	if err := cmp.Or(err, b.checkFeatures(request)); err != nil {
		return broker.Order{}, err
	}
	if o != nil {
		return changed, b.changeOrder(ctx, k, o, request.OrderParams, f.of(o.positionID()).multiplier)
	}
	w, err := gttSpecOf(c, request)
	if err == nil {
		err = b.changeGTT(ctx, k, g.id(), w)
	}
	return changed, err
}

func (b *Broker) changeOrder(
	ctx context.Context, k *orderBook, o *order, terms api.OrderParams, multiplier api.Decimal,
) error {
	form, err := b.formFor(ctx, o.contract, terms, multiplier)
	if err != nil {
		return err
	}
	if _, err := b.write(ctx, http.MethodPut, o.path(), form); err != nil {
		return err
	}
	if n := k.noteWhere(func(n *note) bool { return o.tagged(n.ClientID) }); n != nil && n.Type != terms.Type {
		n.Type = terms.Type
		return broker.AfterWrite(b.saveNote(n, k.now))
	}
	return nil
}

func (o order) path() string { return httpclient.Path("/orders/%s/%s", o.Variety, o.ID) }

// Cancel cancels an order, a GTT, or the order that a GTT has fired.
func (b *Broker) Cancel(ctx context.Context, ref broker.Ref) error {
	k, err := b.readOrderBook(ctx)
	if err != nil {
		return broker.BeforeWrite(err)
	}
	o, g := k.locate(ref)
	if g != nil && g.Status == "active" {
		return b.deleteGTT(ctx, k, g.id())
	} else if g != nil {
		o = k.childOf(g)
	}
	if o == nil {
		return broker.Rejected("Kite lists no such working order")
	}
	_, err = b.write(ctx, http.MethodDelete, o.path(), nil)
	return err
}
