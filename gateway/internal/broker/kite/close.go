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
	// restoreTimeout is the time allowed for putting a bracket back, however long the caller had.
	restoreTimeout = 5 * time.Second
)

func withStepTimeout(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return step(ctx)
}

// shrinkBracketForClose cuts a future's or option's bracket down to what a close leaves, or failing that deletes it, as
// Kite would fill both and reverse the position. It returns the book after that, and refuses the close if the bracket
// has fired.
func (b *Broker) shrinkBracketForClose(
	ctx context.Context, k *orderBook, p *position, g *gtt, closing api.Decimal,
) (*orderBook, error) {
	staying := p.units.Abs().Sub(closing)
	if p.Product != overnight || !g.Legs[0].Quantity.GreaterThan(staying) {
		return k, nil
	}
	stuck := b.shrinkBracket(ctx, k, p, g, staying)
	if stop, _ := g.levels(); stop != nil && stuck == nil {
		broker.Warn(ctx, "The GTT of %s was reduced or deleted before the close was sent, so that both could not "+
			"fill. For that time Kite held no stop for the units being closed.", p.symbol())
	}
	var after *orderBook
	err := withStepTimeout(ctx, func(ctx context.Context) (err error) {
		after, err = b.readOrderBook(ctx)
		return err
	})
	switch {
	case err != nil && stuck != nil:
		return nil, broker.BeforeWrite(err)
	case err != nil:
		return k, nil //nolint:nilerr // the bracket has been reduced, so the close must follow
	case after.firingOf(p) != nil || after.closesSince(k, p):
		return nil,
			broker.Rejected("the position's stop or target has just been triggered, or another order is closing it; " +
				"see get_positions")
	}
	return after, nil
}

// shrinkBracket changes or deletes a bracket, in the book too, which must serve if it cannot be read again.
func (b *Broker) shrinkBracket(ctx context.Context, k *orderBook, p *position, g *gtt, staying api.Decimal) error {
	stop, target := g.levels()
	change := func(ctx context.Context) error { return b.changeGTT(ctx, k, g.id(), p.exit(staying, stop, target)) }
	if staying.IsPositive() && withStepTimeout(ctx, change) == nil {
		for i := range g.Legs {
			g.Legs[i].Quantity = staying
		}
		return nil
	}
	err := withStepTimeout(ctx, func(ctx context.Context) error { return b.deleteGTT(ctx, k, g.id()) })
	if err == nil {
		g.Status = "deleted"
	}
	return err
}

// isNear reports whether a small move would set off a future's or option's bracket.
func (p *position) isNear(g *gtt) bool {
	reach := sizing.PercentOf(p.last, nearestPct)
	if p.class() == api.Option {
		reach = sizing.PercentOf(p.last, optionCushionPct)
	}
	return p.Product == overnight && slices.ContainsFunc(g.Condition.Triggers, func(trigger api.Decimal) bool {
		return trigger.Sub(p.last).Abs().LessThan(reach)
	})
}

// closesSince reports whether an order that reduces a position has appeared. A bracket that fired as it was deleted
// shows only so.
func (k *orderBook) closesSince(before *orderBook, p *position) bool {
	return slices.ContainsFunc(k.orders, func(o order) bool {
		return o.positionID() == p.positionID() && p.closedBy(o.Transaction) &&
			(o.Filled.IsPositive() || !o.status().Final()) &&
			!slices.ContainsFunc(before.orders, func(old order) bool { return old.ID == o.ID })
	})
}

// restoreBracket gives what a close has left the levels of the position's old bracket. It goes by the fill, as
// the positions may lag. What fails here shows in Account, and the desk corrects it.
func (b *Broker) restoreBracket(ctx context.Context, k *orderBook, p *position, old *gtt, filled api.Decimal) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), restoreTimeout)
	defer cancel()
	left := p.units.Abs().Sub(filled)
	if current := k.bracketOf(p); current == nil || !current.Legs[0].Quantity.Equal(left) {
		stop, target := old.levels()
		if err := b.setBracket(ctx, k, p, p.exit(left, stop, target)); err != nil && stop != nil && left.IsPositive() {
			broker.Warn(ctx, "The GTT of %s could not be set to the %s units that are left, so they may have no "+
				"stop at Kite: %s.", p.symbol(), left, api.AsError(err).Message)
		}
	}
}
