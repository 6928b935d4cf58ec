package paper

import (
	"context"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/risk"
)

// Managed exits go as in a backtest. Targets fill within a bar. On a bar file, the stop moves at a bar's close and
// applies from the next bar. On a live feed it moves with every price.

var _ broker.ExitManager = (*Broker)(nil)

// ManageExits implements broker.ExitManager.
func (b *Broker) ManageExits(ctx context.Context, held broker.Position, exits *managed.Exits) error {
	return b.transact(ctx, func(s *accountTx) error {
		p := find(s.Positions, func(p *position) bool { return p.ID == held.PositionID })
		if p == nil || !p.Quantity.Equal(held.Quantity) {
			return broker.Rejected("position %s has just changed; check it and try again", held.PositionID)
		}
		p.Managed, p.Best = exits.Without(api.ManagedRemovals{}), 0
		if t := s.tickerOf(p.Symbol); t != nil {
			p.Watch.Since = max(p.Watch.Since, t.clock())
		}
		s.changes++
		return nil
	})
}

// AverageRange implements broker.ExitManager.
func (b *Broker) AverageRange(ctx context.Context, symbol string, length int) (float64, error) {
	prices, err := b.options.Prices.PriceHistory(ctx, symbol, feed.Latest)
	file := fileNamed(&prices, prices.Origin)
	if err != nil || file == nil {
		return 0, err
	}
	last := file.Bars.Len() - 1
	if last > 0 && isForming(&prices, file.Bars.Time[last], b.options.Now().Unix()) {
		last--
	}
	return averageRangeAt(file, last, length), nil
}

// averageRangeAt is the ATR at a bar of a file, in the shares of that bar. It is NaN if there are too few bars.
func averageRangeAt(file *feed.File, bar, length int) float64 {
	bars := file.Bars.Slice(max(0, bar+1-managed.BarsForRange(length)), bar+1)
	return managed.AverageRange(file.Actions.Adjust(bars, api.AdjustSplits, file.Bars.Time[bar]), length)
}

// isForming reports whether a file's last bar, which begins at start, has yet to close. Times are Unix seconds.
func isForming(prices *feed.PriceHistory, start, now int64) bool {
	return prices.Forming || start <= now && now < start+prices.Timeframe.Nominal()
}

// nextTarget is the nearer of the position's own target and its next managed one.
func (p *position) nextTarget() (price *api.Decimal, isManaged bool) {
	next := p.Managed.NextTarget()
	if next == nil || p.Target != nil && !p.Side.Gain(*next, *p.Target).IsPositive() {
		return p.Target, false
	}
	return next, true
}

// scaleOut fills the position's next managed target.
func (s *accountTx) scaleOut(t *ticker, p *position, price api.Decimal, reason string) {
	quantity := p.Managed.NextQuantity(p.Quantity)
	p.Managed.DropTarget()
	s.changes++
	if quantity.IsPositive() {
		s.reduce(t, p, broker.Fill{
			Side: p.Side.Closing(), Quantity: quantity, Price: price, Reason: reason,
			Commission: s.options.CommissionPerOrder,
		})
	}
}

// attachManaged takes in an entry that has just filled. before is the stop that the position had.
func (p *position) attachManaged(entry *order, before *api.Decimal) {
	if p.Managed != nil {
		added := entry.Quantity
		p.Managed.Follow(p.Quantity.Sub(added), before)
		p.Managed.Add(*entry.AveragePrice, added)
	}
	if p.Managed.Trails() {
		p.Stop = risk.Tighter(p.Side, p.Stop, before)
	}
	if entry.Managed != nil {
		p.Managed = entry.Managed.Apply(p.Managed, p.Side, p.Average, p.Quantity, p.Stop)
		p.Best = 0
	}
}

// noteBest keeps the best price of a step at which the position could have been closed, for its break-even.
func (s *accountTx) noteBest(t *ticker, at step) {
	p := s.position(t.Instrument.Symbol)
	if p == nil || !p.Managed.MovesStop() {
		return
	}
	bar, applies := p.Watch.part(at)
	if !applies {
		return
	}
	if p.Side == api.Long {
		p.Best = max(p.Best, t.side(false, bar.High))
	} else if ask := t.side(true, bar.Low); p.Best == 0 || ask < p.Best {
		p.Best = ask
	}
	if !t.BarClock {
		s.moveStop(p, t.side(p.Side == api.Short, at.Close))
	}
}

// closeBar moves the stop for the close of the bar that was last seen on a file. It may be called again for one bar.
func (s *accountTx) closeBar(t *ticker) {
	p := s.position(t.Instrument.Symbol)
	if !t.BarClock || p == nil || !p.Managed.MovesStop() || p.ClosedBar == t.Seen || t.Seen.Time < p.OpenedAt {
		return
	}
	p.ClosedBar, s.mustSave = t.Seen, true
	if trail := p.Managed.Trail; trail != nil && trail.ATR > 0 {
		s.measureRange(t, p.Managed)
	}
	if s.moveStop(p, t.Seen.Close) {
		p.MovedAtClose = true
	}
}

func (s *accountTx) measureRange(t *ticker, exits *managed.Exits) {
	read := s.rates.read[key(t.Instrument.Symbol)]
	if read == nil || fileNamed(read, t.SeenOrigin) == nil {
		return
	}
	file := fileNamed(read, t.SeenOrigin)
	bar, found := slices.BinarySearch(file.Bars.Time, t.Seen.Time)
	if !found {
		return
	}
	if atr := averageRangeAt(file, bar, managed.RangeLength(exits.Trail)); !math.IsNaN(atr) {
		exits.ATR = atr
	}
}

// moveStop applies break-even, and the trail from a price. It reports whether the stop moved.
func (s *accountTx) moveStop(p *position, price float64) bool {
	exits := p.Managed
	exits.Follow(p.Quantity, p.Stop)
	if p.Best > 0 && exits.State.BreakEvenAt.IsSet() {
		exits.State.BreakEven(p.Best)
		s.mustSave = s.mustSave || !exits.State.BreakEvenAt.IsSet()
	}
	exits.TrailFrom(price)
	if !risk.Looser(p.Side, p.Stop, exits.Stop()) {
		return false
	}
	p.Stop = exits.Stop()
	s.changes++
	return true
}

// part is what a watch may be matched against in a step.
func (w *watch) part(at step) (bar indicators.Bar, applies bool) {
	if w.rest != nil {
		return *w.rest, true
	}
	return at.Bar, at.Time > w.Since || at.Time == w.Since && at.continues
}
