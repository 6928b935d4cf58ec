package runner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// The strategy says where a position's stop and targets are, and the desk holds them.

// stopIsOwed reports whether the strategy's stop is tighter than the desk's. One that a person has tightened stays.
func (s *series) stopIsOwed() bool {
	p := s.Position
	wanted := levelOf(s.onTick(p.Exits.Stop))
	return wanted.IsSet() && (!p.PlacedStop.IsSet() || p.Exits.Sign()*float64(wanted-p.PlacedStop) > 0)
}

// stopIsTightened reports whether the desk has a stop that is tighter than any of the strategy's.
func (s *series) stopIsTightened() bool {
	p := s.Position
	beyond := p.Exits.Sign() * float64(p.PlacedStop-p.Exits.Stop)
	return !p.Exits.Stop.IsSet() || s.hasTerms() && beyond > s.instrument.Tick.InexactFloat64()
}

func (s *series) owesLevels() bool {
	return s.Position != nil && s.hasTerms() && (s.Position.TargetsOwed || s.stopIsOwed())
}

// mayReach reports whether mid prices in a range come within a tick of one of the position's levels.
func (s *series) mayReach(low, high float64) bool {
	p := s.Position
	margin := s.terms.BelowMid + s.terms.AboveMid + s.terms.Tick
	reaches := func(level exits.Level, below bool) bool {
		return below && low-margin <= float64(level) || !below && high+margin >= float64(level)
	}
	long := p.Exits.Long
	return reaches(p.Exits.Stop, long) || reaches(p.PlacedStop, long) || reaches(p.Exits.NextTarget(), !long)
}

// mayFillIn reports whether the paper broker may have anything to book in a series' next bar.
func (r *run) mayFillIn(s *series) bool {
	if s.Quantity.IsZero() {
		return len(r.Orders) > 0 && r.hasOrderIn(s)
	}
	bar := s.raw(s.next)
	isLast := s.ends && s.next == s.bars.Len()-1
	return s.Position != nil && s.mayReach(bar.Low, bar.High) || s.hasActionIn(s.next) || r.hasOrderIn(s) || isLast
}

// reached finds the exit that a series' latest price has already reached.
func (s *series) reached() (exits.Exit, bool) {
	state := s.Position.Exits
	state.Stop = levelOf(s.onTick(state.Stop))
	price := s.closingPrice(state.Long)
	return state.Reached(fill.Bar{Open: price, High: price, Low: price}, 0, s.terms.Step)
}

// placeLevels gives the desk the stops and targets that it lacks. It would refuse one that the price has passed,
// so that waits for meetLevels.
func (r *run) placeLevels() error {
	for _, s := range r.series {
		if !s.owesLevels() || r.isExiting(s) || r.OnBars && s.Problem != "" {
			continue
		}
		if _, isReached := s.reached(); !isReached {
			if err := r.placeLevelsOf(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// meetLevels deals, at an open, with the levels that the desk lacks: it closes at the market what has reached one,
// and places the rest.
func (r *run) meetLevels(at *opening) error {
	for _, s := range r.series {
		if !s.owesLevels() || r.isReducing(s) || !at.isOpen(s) {
			continue
		}
		var err error
		if exit, isReached := s.reached(); isReached {
			err = r.closeAtLevel(s, exit)
		} else {
			err = r.placeLevelsOf(s)
		}
		if err != nil {
			return err
		}
	}
	return r.balanceHedges()
}

func (r *run) closeAtLevel(s *series, exit exits.Exit) error {
	if exit.Reason == fill.StopLoss {
		return r.sendExit(r.addExit(s, api.ExitStopLoss))
	}
	o := r.addExit(s, api.ExitTakeProfit)
	o.Intent.Type, o.Intent.Price = strategy.LimitOrder, s.Position.Exits.NextTarget()
	if exit.Quantity < s.Position.Exits.Held {
		o.Action, o.Wanted = api.RunReduce, max(exit.Quantity, s.terms.Step)
		r.nameFor(o, o.Bar, fmt.Sprint("takeProfit", len(s.Position.Exits.Targets)))
	}
	return r.sendExit(o)
}

func (r *run) placeLevelsOf(s *series) error {
	p := s.Position
	request := api.ModifyPositionRequest{PositionRef: api.PositionRef{Symbol: s.symbol}, AccountRef: r.account()}
	if s.stopIsOwed() {
		request.StopLoss = s.onTick(p.Exits.Stop)
	}
	if p.TargetsOwed {
		request.TakeProfit, request.Targets = r.targetsOf(s, &p.Exits)
		request.RemoveTarget = request.TakeProfit == nil && len(r.compiled.Targets) == 0
		request.RemoveTargets = request.Targets == nil && len(r.compiled.Targets) > 0
	}
	ctx, err := r.deskContext()
	if err != nil {
		return err
	}
	_, failure := r.service.Desk.ModifyPosition(ctx, &request)
	if failure == nil {
		p.PlacedStop, p.TargetsOwed, p.StopProblem = levelOf(cmp.Or(request.StopLoss, s.onTick(p.PlacedStop))), false,
			""
	}
	if err := r.bookFills(); err != nil || failure == nil || s.Position != p {
		return err
	}
	if r.OnBars && r.Status != api.RunStopped || r.ctx.Err() != nil { // the bars wait, so that no stop is missed
		return failure
	}
	if p.StopProblem == "" && !api.HasCode(failure, api.RiskRejected) { // a price that has passed it leads to an exit
		p.StopProblem = api.AsError(failure).Message
		r.announce(s.symbol, "stopNotMoved", "it cannot move the stop or target of %s, and keeps trying: %s",
			s.symbol, p.StopProblem)
	}
	return nil
}

// isReducing reports whether an order is closing any of a series' position.
func (r *run) isReducing(s *series) bool {
	return slices.ContainsFunc(r.Orders, func(o *order) bool {
		return o.Book == s.index && o.waiting() && !o.isEntry()
	})
}

// targetsOf gives a position's targets as the desk takes them: one for all of it, or else a list.
func (r *run) targetsOf(s *series, held *exits.State) (takeProfit *api.Decimal, targets []api.Target) {
	if len(r.compiled.Targets) == 0 {
		return s.onTick(held.NextTarget()), nil
	}
	left := *held
	for _, target := range held.Targets {
		quantity := left.QuantityOf(target, s.terms.Step)
		if quantity >= s.terms.MinQuantity && quantity > 0 && target.Price > 0 {
			targets = append(targets, api.Target{
				Price: s.onTick(exits.Level(target.Price)), Quantity: new(decimalOf(quantity)),
			})
			left.Reduce(exits.Exit{Quantity: quantity})
		}
	}
	return nil, targets
}

// hasTargetsOf reports whether a series' position has the targets that its entry came with.
func (r *run) hasTargetsOf(s *series, entry *api.OrderRequest) bool {
	takeProfit, targets := r.targetsOf(s, &s.Position.Exits)
	return api.SamePrice(takeProfit, entry.TakeProfit) && slices.EqualFunc(targets, entry.Targets,
		func(a, b api.Target) bool { return a.Price.Equal(*b.Price) && a.Quantity.Equal(*b.Quantity) })
}
