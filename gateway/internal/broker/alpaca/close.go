package alpaca

import (
	"cmp"
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// placeExit sends an order that reduces a position.
func (d *Driver) placeExit(ctx context.Context, s symbolState, body orderRequest) (order, error) {
	switch {
	case body.immediate():
	case len(s.exits) == 0 && classOf(s.Symbol) == api.Option:
		return d.postOptionExit(ctx, body)
	case len(s.exits) == 0:
		return d.post(ctx, body)
	case d.isMarketable(ctx, body):
		body.TIF = string(api.IOC)
		broker.Warn(ctx, "The order was sent as ioc, because at Alpaca a resting order would have to replace the "+
			"stop and target of %s.", s.Symbol)
	default:
		return order{},
			broker.Unsupported("at Alpaca the stop or target of %s reserves all its shares, so no other exit can "+
				"rest; move them with modify_position, or use place_gtt_order", s.Symbol)
	}
	return d.withExitsCancelled(ctx, s, body, levels{})
}

// isMarketable reports whether an order is a limit that can fill now.
func (d *Driver) isMarketable(ctx context.Context, body orderRequest) bool {
	if body.Type != "limit" {
		return false
	}
	quote, err := d.Quote(ctx, body.Symbol)
	direction, price := parseSide(body.Side).Direction(), quote.Bid
	if direction == api.Long {
		price = quote.Ask
	}
	if !price.IsPositive() {
		price = quote.Last
	}
	return err == nil && !direction.Gain(price, api.Decimal(*body.LimitPrice)).IsNegative() &&
		d.checkOpen(ctx, "") == nil
}

// postOptionExit gets a limit through whichever of its rules Alpaca applies: its documents differ on gtc, and do not
// say whether it enforces the exchanges' price steps. A refused order does not exist, so it is safe to send another.
func (d *Driver) postOptionExit(ctx context.Context, body orderRequest) (order, error) {
	for {
		o, err := d.post(ctx, body)
		if body.Type != "limit" {
			return o, err
		}
		limit := api.Decimal(*body.LimitPrice)
		switch rounded := onWideStep(limit, body.Side); {
		case body.TIF == string(api.GTC) && refusedFor(err, "time_in_force", "time in force"):
			body.TIF = string(api.ForDay)
			broker.Warn(ctx, "Alpaca refused gtc for %s, so the order was sent for the day only.", body.Symbol)
		case !rounded.Equal(limit) && rounded.IsPositive() && refusedFor(err, "increment", "tick", "multiple"):
			body.LimitPrice = new(text(rounded))
			broker.Warn(ctx, "Alpaca refused the limit %s as not on a price step, so it was sent as %s.",
				limit, rounded)
		default:
			return o, err
		}
	}
}

// onWideStep rounds an option's limit in the trader's favour, to a price that is valid in every option:
// a multiple of 0.05 below 3, and of 0.10 from there.
func onWideStep(limit api.Decimal, side string) api.Decimal {
	step := decimal.New(10, -2)
	if limit.LessThan(decimal.New(3, 0)) {
		step = decimal.New(5, -2)
	}
	steps, rest := limit.QuoRem(step, 0)
	if side == "sell" && rest.IsPositive() {
		steps = steps.Add(one)
	}
	return steps.Mul(step)
}

// withExitsCancelled sends an order that cannot rest, with the position's exits out of its way. If
// it fills, the levels given take the place of theirs. Its error speaks of the order alone:
// exits that could not be put back show as missing in Account, and the desk sees to them.
func (d *Driver) withExitsCancelled(
	ctx context.Context, before symbolState, body orderRequest, given levels,
) (o order, err error) {
	s, err := d.freeShares(ctx, before, body)
	if err == nil && !s.signed().Equal(before.signed()) {
		err = broker.Rejected("the position in %s changed while its exit orders were being cancelled, so the order "+
			"was not sent; see get_positions", s.Symbol)
	}
	err = broker.BeforeWrite(err)
	if err == nil {
		o, err = d.post(ctx, body)
	}
	if len(before.exits) == 0 {
		return o, err
	}
	// Positions may lag orders, and an order whose reply was lost may yet be taken.
	untraded := broker.NothingChanged(err) || err == nil && !o.live() && o.Filled.IsZero()
	lost := d.restoreExits(ctx, before, given, func(s symbolState) bool {
		return untraded || !s.signed().Equal(before.signed()) && !slices.ContainsFunc(s.working, order.immediate)
	})
	if err != nil && lost != nil {
		err = withExitsLost(err, lost)
	}
	return o, err
}

// freeShares frees the shares that an order needs. Those that a partial close leaves keep their
// exits, or have new ones before it is sent.
func (d *Driver) freeShares(ctx context.Context, before symbolState, body orderRequest) (symbolState, error) {
	entries, closing := before.conflictsWith(body), api.Decimal(*body.Quantity)
	staying := before.Quantity.Sub(before.reserved(nil)).Sub(closing).Floor()
	if len(before.exits) == 0 || !before.reducedBy(parseSide(body.Side).Direction()) || !staying.IsPositive() {
		return d.cancelBlockers(ctx, before, entries, before.exits)
	}
	// A change made now would wait for 04:00, with all the shares reserved, and could not be undone meanwhile.
	if err := d.checkOpen(ctx, "part of a position cannot be closed without putting its stop at risk"); err != nil {
		return before, err
	}
	s, err := d.cancelBlockers(ctx, before, entries, nil)
	if err == nil {
		s, err = d.cutStop(ctx, s, closing)
	}
	changed := func() bool { return !s.signed().Equal(before.signed()) }
	if err != nil || changed() || !s.Available.LessThan(closing) {
		return s, err
	}
	s, err = d.cancelBlockers(ctx, s, nil, fewestCovering(s.exits, closing.Sub(s.Available)))
	if err == nil && !changed() {
		// The close goes ahead without them if it must. They are tried again afterwards.
		_ = d.placeExits(ctx, s, before.direction(), before.resting(), closing)
	}
	return s, err
}

// cutStop makes a simple stop smaller in place, if that can free the shares for a close.
func (d *Driver) cutStop(ctx context.Context, s symbolState, closing api.Decimal) (symbolState, error) {
	stop, needed := s.resizableStop(), s.uncovered(closing).Neg()
	if stop == nil || !needed.IsPositive() || !stop.Quantity.GreaterThan(needed) {
		return s, nil
	}
	if err := d.resize(ctx, stop, stop.Quantity.Sub(needed)); broker.NothingChanged(err) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	after, _, err := d.awaitSymbolState(ctx, s.Symbol, func(now symbolState) bool {
		return !now.Available.LessThan(closing) || !now.signed().Equal(s.signed())
	})
	return after, err
}

// fewestCovering picks stops, largest first, until they cover the shares. Cancelling one cancels its target too.
func fewestCovering(exits []order, shares api.Decimal) []order {
	stops := filter(exits, order.isStop)
	slices.SortStableFunc(stops, func(a, b order) int { return b.remaining().Cmp(a.remaining()) })
	for count := range stops {
		if !sharesCovered(stops[:count+1]).LessThan(shares) {
			return stops[:count+1]
		}
	}
	return exits
}

// conflictsWith lists the desk's entries for which Alpaca would refuse a simple exit as a wash
// trade. Only two limits that cannot meet may stand together.
func (s symbolState) conflictsWith(exit orderRequest) []order {
	direction := parseSide(exit.Side).Direction()
	return filter(s.working, func(o order) bool {
		apart := o.LimitPrice != nil && exit.LimitPrice != nil &&
			o.direction().Gain(*o.LimitPrice, api.Decimal(*exit.LimitPrice)).IsPositive()
		return s.reducedBy(direction) && o.deskID() != "" && o.direction() != direction && !apart
	})
}

// cancelBlockers cancels entries and then exits, and waits until they have gone and their shares are free.
func (d *Driver) cancelBlockers(ctx context.Context, s symbolState, entries, exits []order) (symbolState, error) {
	toCancel := slices.Concat(entries, exits)
	if len(toCancel) == 0 {
		return s, nil
	}
	var refusal error
	asked := false // a cancellation that Alpaca has taken may act at any time
	for _, o := range toCancel {
		err := d.cancel(ctx, o.ID)
		if api.HasCode(err, api.BrokerUnavailable) {
			return s, broker.AfterWriteIf(asked, err)
		}
		// One of a pair takes the other with it, so a refusal counts only if the order stays.
		refusal, asked = cmp.Or(err, refusal), asked || !broker.NothingChanged(err)
	}
	// Alpaca frees the shares a moment after the orders have gone.
	free := s.Available.Add(sharesCovered(exits))
	after, _, err := d.awaitSymbolState(ctx, s.Symbol, func(now symbolState) bool {
		freed := !now.Available.LessThan(decimal.Min(free, now.Quantity.Sub(now.reserved(nil))))
		return !now.listsAny(toCancel) && (freed || len(exits) == 0)
	})
	switch {
	case err != nil:
	case !after.listsAny(toCancel):
		warnOfCancellations(ctx, entries, exits)
	case asked && slices.ContainsFunc(exits, order.isStop):
		err = broker.Unavailable("Alpaca has not yet cancelled the orders in %s that block this one; try again. It "+
			"may cancel the stop at any time, and only a running gateway then puts it back", s.Symbol)
	default:
		err = cmp.Or(refusal, broker.Unavailable(
			"Alpaca has not yet cancelled the orders in %s that block this one; try again", s.Symbol))
	}
	return after, broker.AfterWriteIf(asked, err)
}

func (s symbolState) listsAny(orders []order) bool {
	return slices.ContainsFunc(slices.Concat(s.working, s.exits), func(o order) bool {
		return slices.ContainsFunc(orders, func(other order) bool { return other.ID == o.ID })
	})
}

func warnOfCancellations(ctx context.Context, entries, exits []order) {
	for _, o := range entries {
		if o.bracketed() && o.Filled.IsPositive() {
			broker.Warn(ctx, "An entry in %s had filled only %s of %s, and the rest was cancelled: %s.",
				o.Symbol, o.Filled, o.Quantity, whyPartsAreCancelled)
			continue
		}
		broker.Warn(ctx, "A waiting entry for %s of %s was cancelled, as Alpaca refuses an exit beside it as a wash "+
			"trade.", o.remaining(), o.Symbol)
	}
	if shares := sharesOf(exits, true); shares.IsPositive() {
		broker.Warn(ctx, "%s shares of %s had no stop from its cancellation until the next order, as Alpaca cannot "+
			"make this change in one step.", shares, exits[0].Symbol)
	}
}
