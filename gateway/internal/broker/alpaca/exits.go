package alpaca

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// At Alpaca a position's stop and target are orders, and a position may have several of each: one for every entry.
// They reserve its shares against any other exit. Their prices can be changed, but only a simple stop's size.

const (
	// coverTimeout is the time allowed for putting exits in place, however long the caller had.
	coverTimeout = 15 * time.Second
	// mostExits bounds a position's exit orders, as each costs a request when it is moved or closed.
	mostExits = 8
)

// uninterrupted is for steps that would leave shares without a stop if they were cut short.
func uninterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), coverTimeout)
}

// Protect moves exits in place where it can, and adds one for any shares that they leave out.
// Otherwise it replaces them, and puts the old back if the new are refused.
func (d *Driver) Protect(ctx context.Context, held broker.Position, stop, target *api.Decimal) error {
	if classOf(held.Symbol) != api.Stock {
		return broker.Unsupported("Alpaca holds stops and targets only for stocks")
	}
	// An entry may be filling in parts, and the position may lag its orders.
	s, _, err := d.awaitSymbolState(ctx, held.Symbol, func(s symbolState) bool {
		return !slices.ContainsFunc(s.working, order.immediate) && !s.filling() &&
			!sharesCovered(s.exits).GreaterThan(s.Quantity)
	})
	wanted, resting := levels{stop, target}, s.reserved(func(o order) bool { return !o.immediate() })
	switch {
	case err != nil:
		return broker.BeforeWrite(err)
	case !s.held() || s.direction() != held.Side:
		return broker.Rejected("Alpaca has no %s position in %s", held.Side, held.Symbol)
	case wanted != levels{} && !s.Quantity.IsInteger():
		return broker.Unsupported("Alpaca does not support a gtc stop or target on fractional shares; close the "+
			"fraction of %s first", s.Symbol)
	case wanted != levels{} && resting.IsPositive():
		return broker.Rejected("other orders reserve %s shares of %s, so no stop or target could cover them; cancel "+
			"those orders first", resting, s.Symbol)
	}
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	if err = d.applyLevels(ctx, s, wanted); err == nil || !broker.NothingChanged(err) {
		return err
	}
	after, unread := d.readSymbolState(ctx, s.Symbol)
	return broker.AfterWriteIf(unread != nil || !after.keeps(s), err)
}

// applyLevels may have changed something whatever its error says.
func (d *Driver) applyLevels(ctx context.Context, s symbolState, wanted levels) error {
	if s.movable(wanted) {
		changed, err := d.moveExits(ctx, s.exits, wanted)
		if err == nil {
			return broker.AfterWriteIf(changed, d.placeExits(ctx, s, s.direction(), wanted, decimal.Zero))
		}
		// Alpaca's documents say that an OTO's exit cannot be changed, though users have changed it.
		hasOTO := slices.ContainsFunc(s.exits, func(o order) bool { return o.Class == otoClass })
		if !hasOTO || !api.HasCode(err, api.BrokerRejected) || refusedFor(err, "price", pendingChange) {
			return broker.AfterWriteIf(changed, err)
		}
	}
	bare, err := d.cancelBlockers(ctx, s, nil, s.exits)
	if err == nil {
		err = d.placeExits(ctx, bare, s.direction(), wanted, decimal.Zero)
	}
	if err == nil || len(s.exits) == 0 {
		return err
	}
	if lost := d.restoreExits(ctx, s, levels{}, func(symbolState) bool { return true }); lost != nil {
		return broker.AfterWrite(withExitsLost(err, lost))
	}
	return err
}

// keeps reports whether the levels and the working orders are still those of before.
func (s symbolState) keeps(before symbolState) bool {
	was, is := before.resting(), s.resting()
	return api.SamePrice(was.stop, is.stop) && api.SamePrice(was.target, is.target) &&
		slices.EqualFunc(before.working, s.working, func(a, b order) bool { return a.ID == b.ID })
}

// movable reports whether the exits need only new prices, and perhaps one more for the shares that they leave out.
func (s symbolState) movable(wanted levels) bool {
	for _, exit := range s.exits {
		level := wanted.of(exit)
		lasts := exit.TIF == "gtc" && exit.Status != "pending_cancel" && !exit.beforeSplit
		changeable := exit.Type != "stop_limit" && (exit.Status == "new" || exit.Status == "held")
		if level == nil || !lasts || !changeable && !api.SamePrice(level, exit.level()) {
			return false
		}
	}
	stops, targets := sharesOf(s.exits, true), sharesOf(s.exits, false)
	paired := wanted.stop == nil || wanted.target == nil || stops.Equal(targets)
	left := s.uncovered(decimal.Zero)
	return paired && (left.IsZero() || left.IsPositive() && len(s.exits) < mostExits)
}

// moveExits reprices those that differ from the levels, stops first. A nil level is left as it is.
func (d *Driver) moveExits(ctx context.Context, exits []order, wanted levels) (changed bool, err error) {
	for _, stops := range []bool{true, false} {
		for _, exit := range exits {
			price := ifMoved(exit.level(), wanted.of(exit))
			if exit.isStop() != stops || price == nil {
				continue
			}
			change := orderRequest{ClientID: exitPrefix + rand.Text(), LimitPrice: price}
			if stops {
				change.LimitPrice, change.StopPrice = nil, price
			}
			if _, err := d.patch(ctx, exit.ID, change); err != nil {
				return changed, err
			}
			changed = true
		}
	}
	return changed, nil
}

// placeExits covers the shares that have no exit and that no other order reserves, less some to keep free.
func (d *Driver) placeExits(
	ctx context.Context, s symbolState, held api.Direction, exits levels, keepFree api.Decimal,
) error {
	direction := held.Closing().Direction()
	if exits == (levels{}) || !s.reducedBy(direction) {
		return nil
	}
	// The exits of a bracket that has filled in part would come on top of these.
	partlyFilled := filter(s.working, func(o order) bool { return o.bracketed() && o.Filled.IsPositive() })
	leaving := filter(s.exits, func(o order) bool { return o.Status == "pending_cancel" })
	s, err := d.cancelBlockers(ctx, s, partlyFilled, leaving)
	if err != nil {
		return err
	}
	post := func() error {
		shares := s.uncovered(keepFree)
		if !shares.IsPositive() || !s.reducedBy(direction) {
			return nil
		}
		o, err := d.post(ctx, exitRequest(s.Symbol, direction, shares, exits))
		if err == nil && o.Status == "rejected" {
			err = broker.Rejected("Alpaca accepted the stop or target and then rejected it, giving no reason")
		}
		return err
	}
	err = post()
	entries := s.conflictsWith(exitRequest(s.Symbol, direction, one, exits))
	if !refusedFor(err, washTrade) || len(entries) == 0 {
		return err
	}
	s, err = d.cancelBlockers(ctx, s, entries, nil)
	if err != nil {
		return err
	}
	return post()
}

// exitRequest is a lasting stop, target or pair of both.
func exitRequest(symbol string, direction api.Direction, shares api.Decimal, exits levels) orderRequest {
	body := orderRequest{
		Symbol: symbol, Side: sideOf(direction), Intent: intentOf(direction, true), Type: "limit", TIF: "gtc",
		Quantity: new(text(shares)), ClientID: exitPrefix + rand.Text(),
	}
	switch {
	case exits.target == nil:
		body.Type, body.StopPrice = "stop", (*text)(exits.stop)
	case exits.stop == nil:
		body.LimitPrice = (*text)(exits.target)
	default:
		body.setExits(exits, ocoClass)
	}
	return body
}

// restoreExits waits for a position to settle, and gives any shares that lack them the exits that it had before.
// If it has grown, the levels given come first; if they are refused, the old serve.
func (d *Driver) restoreExits(
	ctx context.Context, before symbolState, given levels, settled func(symbolState) bool,
) error {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	s, _, err := d.awaitSymbolState(ctx, before.Symbol, settled)
	if err != nil {
		return err
	}
	// It may have been cut down for a close that did not fill.
	if stop, shares := s.resizableStop(), s.uncovered(decimal.Zero); stop != nil && shares.IsPositive() {
		if err := d.resize(ctx, stop, stop.Quantity.Add(shares)); !broker.NothingChanged(err) {
			return err
		}
	}
	old := before.resting()
	if given != (levels{}) && s.Quantity.GreaterThan(before.Quantity) {
		if err := d.placeExits(ctx, s, before.direction(), given.or(old), decimal.Zero); !broker.NothingChanged(err) {
			return err
		}
	}
	return d.placeExits(ctx, s, before.direction(), old, decimal.Zero)
}

// resizableStop is a simple stop whose size Alpaca can change, or nil.
func (s symbolState) resizableStop() *order {
	for i, o := range s.exits {
		if o.Type == "stop" && o.Status == "new" && o.TIF == "gtc" && !o.advanced() {
			return &s.exits[i]
		}
	}
	return nil
}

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

// or fills in a level that is missing.
func (l levels) or(other levels) levels {
	return levels{cmp.Or(l.stop, other.stop), cmp.Or(l.target, other.target)}
}

// of is the level for an exit of that kind.
func (l levels) of(exit order) *api.Decimal {
	if exit.isStop() {
		return l.stop
	}
	return l.target
}
