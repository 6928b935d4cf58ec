package kite

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
)

// preOpen is the time of day from which holdings can be trusted. Kite rebuilds them overnight.
const preOpen = 9 * time.Hour

// bracketsOf returns a position's brackets, ended ones too, newest first.
func (k *orderBook) bracketsOf(positionID string) (brackets []*gtt) {
	for _, n := range slices.Backward(k.notes) {
		if !n.Bracket || n.Contract.positionID() != positionID {
			continue
		}
		if g := first(k.gtts, func(g gtt) bool { return g.id() == n.ID }); g != nil {
			brackets = append(brackets, g)
		}
	}
	return brackets
}

// bracketOf returns the active bracket of an open position, or nil.
func (k *orderBook) bracketOf(p *position) *gtt {
	for _, g := range k.bracketsOf(p.positionID()) {
		if g.Status == "active" && p.closedBy(g.Legs[0].Transaction) {
			return g
		}
	}
	return nil
}

// isFiring reports whether a bracket has just placed an order that is on its way to filling.
func (k *orderBook) isFiring(g *gtt) bool {
	_, fired := g.fired()
	child := k.childOf(g)
	return fired != nil && fired.Order.ID != "" && k.now.Sub(fired.At.Time) < fillGrace &&
		(child == nil || !child.status().Final())
}

// firingOf returns the bracket that is closing a position at this moment, or whose fill the position does not show yet.
func (k *orderBook) firingOf(p *position) *gtt {
	brackets := k.bracketsOf(p.positionID())
	if len(brackets) == 0 || !p.closedBy(brackets[0].Legs[0].Transaction) {
		return nil
	}
	g := brackets[0]
	if k.isFiring(g) {
		return g
	}
	_, fired := g.fired()
	for _, newest := range slices.Backward(k.orders) {
		if fired == nil || newest.positionID() != p.positionID() {
			continue
		}
		if newest.ID == fired.Order.ID && newest.Filled.Equal(p.units.Abs()) && k.now.Sub(fired.At.Time) < fillGrace {
			return g
		}
		break
	}
	return nil
}

// exitsOf counts a bracket only if it is for exactly the position's size, so that the desk has any other put right.
func (k *orderBook) exitsOf(p *position) (stop, target *api.Decimal) {
	if g := k.firingOf(p); g != nil {
		return g.levels()
	}
	if g := k.bracketOf(p); g != nil && g.Legs[0].Quantity.Equal(p.units.Abs()) {
		return g.levels()
	}
	return nil, nil
}

// orphanedBrackets are active brackets that bracket nothing. Outside the session, a position's
// mere absence does not show that, and the account is not to be believed.
func (k *orderBook) orphanedBrackets(f portfolio) (refs []broker.Ref, err error) {
	inSession := k.now.Sub(india.Midnight(k.now)) >= preOpen && k.now.Before(india.DerivativesClose(k.now))
	for _, g := range k.gtts {
		if g.Status != "active" || !k.isBracket(&g) {
			continue
		}
		p := f.byID[g.contract().positionID()]
		if p == nil && !inSession {
			return nil,
				broker.Unavailable("Kite has a stop or target in %s but shows no position, so its overnight update "+
					"may be under way. "+
					"If the position has ended, delete that GTT in Kite, or wait until 09:00 IST", g.Condition.symbol())
		}
		if p == nil || k.bracketOf(p) == nil || k.bracketOf(p).id() != g.id() {
			refs = append(refs, broker.Ref{ID: g.id(), Symbol: g.Condition.symbol()})
		}
	}
	return refs, nil
}

// Protect makes, changes or deletes the position's bracket.
func (b *Broker) Protect(ctx context.Context, held broker.Position, stop, target *api.Decimal) error {
	k, f, err := b.readAll(ctx)
	if err != nil {
		return broker.BeforeWrite(err)
	}
	p := f.of(held.PositionID)
	switch {
	case p.units.IsZero() || p.direction() != held.Side:
		return broker.Rejected("position %s is no longer open", held.PositionID)
	case k.firingOf(p) != nil:
		return broker.Rejected("the stop or target of position %s has just been triggered", held.PositionID)
	}
	if stop != nil || target != nil {
		err = k.checkNewBracket(f, p)
	}
	if err == nil {
		err = b.setBracket(ctx, k, p, p.exit(p.units.Abs(), stop, target))
	}
	return k.withLastFailure(p, err)
}

// checkNewBracket refuses a future or option its first bracket while an exit rests, as Kite would fill both.
func (k *orderBook) checkNewBracket(f portfolio, p *position) error {
	if p.Product != overnight || k.bracketOf(p) != nil {
		return nil
	}
	for _, o := range k.working(f) {
		n := k.noteWhere(func(n *note) bool { return n.ClientID == o.ClientID })
		sentAsEntry := n != nil && n.Held.Sign() != p.units.Sign()
		if o.PositionID == p.positionID() && p.closedBy(transactionOf(o.Side)) && rests(o.OrderParams) && !sentAsEntry {
			return broker.Rejected("order %s is waiting to close %s, and if a stop or target filled as well that "+
				"would reverse the position; cancel that order first", o.ID, p.symbol())
		}
	}
	return nil
}

// exit is a bracket for some of a position.
func (p *position) exit(quantity api.Decimal, stop, target *api.Decimal) gttSpec {
	return gttSpec{contract: p.contract, side: p.direction().Closing(), quantity: quantity, stop: stop, target: target}
}

// setBracket makes the position's bracket match the spec, or deletes it if that has no quantity or no levels.
func (b *Broker) setBracket(ctx context.Context, k *orderBook, p *position, w gttSpec) error {
	current, none := k.bracketOf(p), w.quantity.IsZero() || w.stop == nil && w.target == nil
	switch {
	case current == nil && none:
		return nil
	case none:
		return b.deleteGTT(ctx, k, current.id())
	case current != nil && len(current.Legs) == 2 == (w.stop != nil && w.target != nil):
		return b.dropIfTooLarge(ctx, k, w, current, b.changeGTT(ctx, k, current.id(), w))
	}
	// A change in the number of legs takes a new GTT. It comes first, so that the position is never bare.
	_, err := b.createGTT(ctx, k, w,
		&note{ClientID: "guard-" + rand.Text(), Contract: p.contract, SentAt: k.now, Bracket: true})
	switch {
	case current == nil:
		return err
	case err != nil:
		return b.dropIfTooLarge(ctx, k, w, current, err)
	}
	return broker.AfterWrite(b.deleteGTT(ctx, k, current.id()))
}

// dropIfTooLarge deletes a bracket that Kite refuses to cut down, as it would trade through flat. The desk then holds
// the stop.
func (b *Broker) dropIfTooLarge(ctx context.Context, k *orderBook, w gttSpec, g *gtt, refusal error) error {
	if !api.HasCode(refusal, api.BrokerRejected) || !g.Legs[0].Quantity.GreaterThan(w.quantity) {
		return refusal
	}
	if err := b.deleteGTT(ctx, k, g.id()); broker.NothingChanged(err) {
		return refusal
	}
	broker.Warn(ctx, "Kite refused to reduce the GTT of %s, so it was deleted. Until another can be placed, only a "+
		"running gateway watches the stop.", w.symbol())
	return broker.AfterWrite(refusal)
}

// withLastFailure adds to a failure why the position's last bracket did not close it.
func (k *orderBook) withLastFailure(p *position, err error) error {
	brackets := k.bracketsOf(p.positionID())
	if err == nil || len(brackets) == 0 {
		return err
	}
	if last, _ := k.describeGTT(brackets[0]); last.Reason != "" && last.Status != api.Filled {
		return api.Errorf(api.AsError(err).Code, "%s. Regarding its last GTT, "+
			"%s", api.AsError(err).Message, last.Reason)
	}
	return err
}
