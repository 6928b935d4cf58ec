package alpaca

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// At Alpaca a position's stop and target are orders. They reserve its shares
// against any other exit, and an order the other way is refused as a wash trade.
// Nor can a pair be resized. So they are cancelled, and placed again; only a lone stop
// can be cut down in place.

// coverTimeout is the time allowed for putting exits back, however long the caller had.
const coverTimeout = 15 * time.Second

// Protect moves exits in place where it can. Otherwise it replaces them, and puts the old back if the new are refused.
func (d *Driver) Protect(ctx context.Context, held broker.Position, stop, target *api.Decimal) error {
	if classOf(held.Symbol) != api.Stock {
		return broker.Unsupported("Alpaca holds stops and targets only for stocks")
	}
	// An order at market may be filling in parts.
	s, _, err := d.awaitSymbolState(ctx, held.Symbol, func(s symbolState) bool {
		return !slices.ContainsFunc(s.working, order.immediate)
	})
	wanted, resting := levels{stop, target}, s.reserved(func(o order) bool { return !o.immediate() })
	switch {
	case err != nil:
		return broker.BeforeWrite(err)
	case !s.held() || s.direction() != held.Side:
		return broker.Rejected("Alpaca has no %s position in %s", held.Side, held.Symbol)
	case wanted != levels{} && !s.Quantity.IsInteger():
		return broker.Unsupported("Alpaca holds no lasting stop or target for part of a share; close the fraction "+
			"of %s first", s.Symbol)
	case wanted != levels{} && resting.IsPositive():
		return broker.Rejected("other orders reserve %s shares of %s, so no stop or target could cover them; cancel "+
			"those orders first", resting, s.Symbol)
	}
	if stopOrder, targetOrder, ok := s.movable(wanted); ok {
		_, err := d.moveLevels(ctx, stopOrder, targetOrder, wanted)
		return err
	}
	bare, err := d.cancelBlockers(ctx, s, nil)
	if err == nil {
		err = d.placeExits(ctx, bare, held.Side, wanted)
	}
	if err == nil {
		return nil
	}
	if len(s.exits) > 0 {
		if lost := d.restoreExits(ctx, s, levels{}, func(symbolState) bool { return true }); lost != nil {
			return broker.AfterWrite(withExitsLost(err, lost))
		}
	}
	after, unread := d.readSymbolState(ctx, s.Symbol)
	return broker.AfterWriteIf(unread != nil || !after.keeps(s), err)
}

// keeps reports whether the levels and the working orders are still those of before.
func (s symbolState) keeps(before symbolState) bool {
	was, is := before.resting(), s.resting()
	return api.SamePrice(was.stop, is.stop) && api.SamePrice(was.target, is.target) &&
		slices.EqualFunc(before.working, s.working, func(a, b order) bool { return a.ID == b.ID })
}

// movable finds the exits if they need only new prices. Alpaca cannot change an OTO's leg, nor an order that is queued.
func (s symbolState) movable(wanted levels) (stop, target *order, ok bool) {
	for i, exit := range s.exits {
		slot := &target
		if exit.StopPrice != nil {
			slot = &stop
		}
		changeable := exit.Class != otoClass && exit.Type != "stop_limit" &&
			(exit.Status == "new" || exit.Status == "held")
		if *slot != nil || !changeable || exit.TIF != "gtc" || exit.Filled.IsPositive() ||
			!exit.Quantity.Equal(s.Quantity) {
			return nil, nil, false
		}
		*slot = &s.exits[i]
	}
	return stop, target, (stop == nil) == (wanted.stop == nil) && (target == nil) == (wanted.target == nil)
}

// moveLevels reprices those of a stop and a target that exist and differ.
func (d *Driver) moveLevels(ctx context.Context, stop, target *order, wanted levels) (changed bool, err error) {
	for _, move := range []struct {
		exit   *order
		change orderRequest
	}{
		{stop, orderRequest{StopPrice: ifMoved(stop.level(), wanted.stop)}},
		{target, orderRequest{LimitPrice: ifMoved(target.level(), wanted.target)}},
	} {
		if move.exit == nil || cmp.Or(move.change.StopPrice, move.change.LimitPrice) == nil {
			continue
		}
		move.change.ClientID = exitPrefix + rand.Text()
		if _, err := d.patch(ctx, move.exit.ID, move.change); err != nil {
			return changed, broker.AfterWriteIf(changed, err)
		}
		changed = true
	}
	return changed, nil
}

// withExitsCancelled sends an order that cannot rest, with the position's exits out of its way. If
// it fills, the levels given take the place of theirs. Its error speaks of the order alone:
// exits that could not be put back show as missing in Account, and the desk sees to them.
func (d *Driver) withExitsCancelled(
	ctx context.Context, before symbolState, body orderRequest, given levels,
) (o order, err error) {
	s, err := d.freeShares(ctx, before, body)
	if err == nil && !s.signed().Equal(before.signed()) {
		err = broker.Rejected("the position in %s changed while its exits were making way, so the order was not "+
			"sent; see get_positions", s.Symbol)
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

// freeShares frees the shares that an order needs. A lone stop stays on those that a partial close leaves.
func (d *Driver) freeShares(ctx context.Context, s symbolState, body orderRequest) (symbolState, error) {
	stop, entries, closing := s.loneStop(), s.conflictsWith(body), api.Decimal(*body.Quantity)
	staying := s.unreserved().Sub(closing)
	if stop == nil || len(entries) > 0 || !s.reducedBy(parseSide(body.Side).Direction()) || !staying.IsPositive() ||
		!staying.IsInteger() {
		return d.cancelBlockers(ctx, s, entries)
	}
	if err := d.resize(ctx, stop, staying); broker.NothingChanged(err) {
		return d.cancelBlockers(ctx, s, nil)
	} else if err != nil {
		return s, err
	}
	after, free, err := d.awaitSymbolState(ctx, s.Symbol, func(now symbolState) bool {
		return !now.Available.LessThan(closing) || !now.signed().Equal(s.signed())
	})
	if err == nil && !free {
		return d.cancelBlockers(ctx, after, nil)
	}
	return after, err
}

// loneStop is a position's only exit, if that is a simple stop that Alpaca can resize.
func (s symbolState) loneStop() *order {
	if len(s.exits) != 1 {
		return nil
	}
	if o := &s.exits[0]; o.Type == "stop" && o.Status == "new" && o.TIF == "gtc" && !o.bracketed() &&
		o.Class != ocoClass {
		return o
	}
	return nil
}

// unreserved is the whole shares that no working order takes, and so that exits should cover.
func (s symbolState) unreserved() api.Decimal { return s.Quantity.Sub(s.reserved(nil)).Floor() }

func (d *Driver) resize(ctx context.Context, stop *order, quantity api.Decimal) error {
	_, err := d.patch(ctx, stop.ID, orderRequest{
		Quantity: new(text(quantity)), StopPrice: (*text)(stop.StopPrice), ClientID: exitPrefix + rand.Text(),
	})
	return err
}

func withExitsLost(err, lost error) error {
	failure := api.AsError(err)
	return api.Errorf(failure.Code, "%s. The position's stop and target could not be put back: %s", failure.Message,
		api.AsError(lost).Message)
}

// conflictsWith lists the desk's entries for which Alpaca would refuse a simple exit as a wash
// trade. Only two limits that cannot meet may stand together.
func (s symbolState) conflictsWith(exit orderRequest) []order {
	direction := parseSide(exit.Side).Direction()
	return slices.DeleteFunc(slices.Clone(s.working), func(o order) bool {
		apart := o.LimitPrice != nil && exit.LimitPrice != nil &&
			o.direction().Gain(*o.LimitPrice, api.Decimal(*exit.LimitPrice)).IsPositive()
		return !s.reducedBy(direction) || o.deskID() == "" || o.direction() == direction || apart
	})
}

// cancelBlockers cancels entries and then a position's exits, and waits until they have gone and their shares are free.
func (d *Driver) cancelBlockers(ctx context.Context, s symbolState, entries []order) (symbolState, error) {
	toCancel := slices.Concat(entries, s.exits)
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
	after, gone, err := d.awaitSymbolState(ctx, s.Symbol, func(now symbolState) bool {
		return !slices.ContainsFunc(slices.Concat(now.working, now.exits), func(o order) bool {
			return slices.ContainsFunc(toCancel, func(old order) bool { return old.ID == o.ID })
		})
	})
	if err == nil && !gone {
		err = cmp.Or(refusal, broker.Unavailable(
			"Alpaca has not yet cancelled the orders in %s that stand in the way; try again", s.Symbol))
	}
	return after, broker.AfterWriteIf(asked, err)
}

// placeExits places exits for the shares that no other order reserves. Entries that would have a lone stop
// or target refused are cancelled, as is a bracket that has filled in part, whose legs would come on top.
func (d *Driver) placeExits(ctx context.Context, s symbolState, held api.Direction, exits levels) (err error) {
	direction := held.Closing().Direction()
	body := orderRequest{
		Symbol: s.Symbol, Side: sideOf(direction), Intent: intentOf(direction, true), Type: "limit", TIF: "gtc",
		ClientID: exitPrefix + rand.Text(),
	}
	switch {
	case exits == levels{} || !s.reducedBy(direction):
		return nil
	case exits.target == nil:
		body.Type, body.StopPrice = "stop", (*text)(exits.stop)
	case exits.stop == nil:
		body.LimitPrice = (*text)(exits.target)
	default:
		body.setExits(exits, ocoClass)
	}
	var entries []order
	if body.Class == "" {
		entries = s.conflictsWith(body)
	}
	for _, o := range s.working {
		if o.bracketed() && o.Filled.IsPositive() &&
			!slices.ContainsFunc(entries, func(other order) bool { return other.ID == o.ID }) {
			entries = append(entries, o)
		}
	}
	s, err = d.cancelBlockers(ctx, s, entries)
	if err != nil {
		return err
	}
	free := s.unreserved()
	if !free.IsPositive() {
		return nil
	}
	body.Quantity = new(text(free))
	o, err := d.post(ctx, body)
	if err == nil && o.Status == "rejected" {
		err = broker.Rejected("Alpaca took the stop or target and then rejected it, giving no reason")
	}
	return err
}

// restoreExits waits for a position to settle, and gives it the exits that it had before, unless it
// has some. If it has grown, the levels given come first; if they are refused, the old serve.
func (d *Driver) restoreExits(
	ctx context.Context, before symbolState, given levels, settled func(symbolState) bool,
) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), coverTimeout)
	defer cancel()
	s, _, err := d.awaitSymbolState(ctx, before.Symbol, settled)
	// Cut down for a close that did not fill.
	if stop := s.loneStop(); err == nil && stop != nil && stop.Quantity.LessThan(s.unreserved()) {
		return d.resize(ctx, stop, s.unreserved())
	}
	if err != nil || slices.ContainsFunc(s.exits, func(o order) bool { return o.Status != "pending_cancel" }) {
		return err
	}
	old := before.resting()
	if given != (levels{}) && s.Quantity.GreaterThan(before.Quantity) {
		err := d.placeExits(ctx, s, before.direction(),
			levels{cmp.Or(given.stop, old.stop), cmp.Or(given.target, old.target)})
		if !broker.NothingChanged(err) {
			return err
		}
	}
	return d.placeExits(ctx, s, before.direction(), old)
}

// awaitSymbolState reads a symbol's state until done returns true, or the wait times out.
func (d *Driver) awaitSymbolState(
	ctx context.Context, symbol string, done func(symbolState) bool,
) (s symbolState, ok bool, err error) {
	for pause, waited := d.pacing.pause, time.Duration(0); ; pause, waited = 2*pause, waited+pause {
		s, err = d.readSymbolState(ctx, symbol)
		if err != nil {
			return s, false, err
		}
		ok = done(s)
		if ok || waited+pause > d.pacing.patience {
			return s, ok, nil
		}
		time.Sleep(pause)
	}
}
