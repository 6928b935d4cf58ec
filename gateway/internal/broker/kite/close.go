package kite

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/sizing"
)

const (
	// stepTimeout bounds each step of making way, so that one which hangs leaves the close time to go.
	stepTimeout = 2 * time.Second
	// refitTimeout is the time allowed for putting a guard back, however long the caller had.
	refitTimeout = 5 * time.Second
)

func briefly(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return step(ctx)
}

// makeWay cuts a future's or option's guard down to what a close leaves, or failing that deletes it, as Kite would
// fill both and reverse the position. It returns the book after that, and refuses the close if the guard has fired.
func (b *Broker) makeWay(ctx context.Context, k *book, p *position, g *gtt, closing api.Decimal) (*book, error) {
	staying := p.units.Abs().Sub(closing)
	if p.Product != overnight || !g.Legs[0].Quantity.GreaterThan(staying) {
		return k, nil
	}
	stuck := b.cutDown(ctx, k, p, g, staying)
	var after *book
	err := briefly(ctx, func(ctx context.Context) (err error) {
		after, err = b.readBook(ctx)
		return err
	})
	switch {
	case err != nil && stuck != nil:
		return nil, broker.BeforeWrite(err)
	case err != nil:
		return k, nil //nolint:nilerr // the guard has made way, so the close must follow
	case after.firingOf(p) != nil || after.closesSince(k, p):
		return nil, refuse("the position's stop or target has just been triggered, or another order is closing it; see get_positions")
	}
	return after, nil
}

// cutDown changes or deletes a guard, in the book too, which must serve if it cannot be read again.
func (b *Broker) cutDown(ctx context.Context, k *book, p *position, g *gtt, staying api.Decimal) error {
	stop, target := g.levels()
	change := func(ctx context.Context) error { return b.changeGTT(ctx, k, g.id(), p.exit(staying, stop, target)) }
	if staying.IsPositive() && briefly(ctx, change) == nil {
		for i := range g.Legs {
			g.Legs[i].Quantity = staying
		}
		return nil
	}
	err := briefly(ctx, func(ctx context.Context) error { return b.deleteGTT(ctx, k, g.id()) })
	if err == nil {
		g.Status = "deleted"
	}
	return err
}

// isNear reports whether a small move would set off a future's or option's guard.
func (p *position) isNear(g *gtt) bool {
	reach := sizing.PercentOf(p.last, nearestPct)
	if p.class() == api.Option {
		reach = sizing.PercentOf(p.last, optionCushionPct)
	}
	return p.Product == overnight && slices.ContainsFunc(g.Condition.Triggers, func(trigger api.Decimal) bool { return trigger.Sub(p.last).Abs().LessThan(reach) })
}

// closesSince reports whether an order that reduces a position has appeared. A guard that fired as it was deleted shows only so.
func (k *book) closesSince(before *book, p *position) bool {
	return slices.ContainsFunc(k.orders, func(o order) bool {
		return o.positionID() == p.positionID() && p.closedBy(o.Transaction) && (o.Filled.IsPositive() || !o.status().Final()) &&
			!slices.ContainsFunc(before.orders, func(old order) bool { return old.ID == o.ID })
	})
}

// refit gives what a close has left the levels of the position's old guard. It goes by the fill, as
// the positions may lag. What fails here shows in Account, and the desk mends it.
func (b *Broker) refit(ctx context.Context, k *book, p *position, old *gtt, filled api.Decimal) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refitTimeout)
	defer cancel()
	left := p.units.Abs().Sub(filled)
	if current := k.guardOf(p); current == nil || !current.Legs[0].Quantity.Equal(left) {
		stop, target := old.levels()
		_ = b.guard(ctx, k, p, p.exit(left, stop, target))
	}
}
