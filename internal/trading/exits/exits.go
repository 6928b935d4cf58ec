// Package exits manages how a position ends: its stop, which may trail or move to break-even, and its targets.
// It does no I/O, and a State can be stored as JSON. A stop only ever tightens.
//
// Open makes the State when the entry fills. For each later bar or quote, call Reached, and Reduce for each exit that
// fills, until Reached finds no more; then BreakEven and Trail. A backtest does so with bars. An account's owner does
// so with quotes, each of which is a fill.Bar whose three prices are equal.
package exits

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Plan is what was asked for at the entry.
type Plan struct {
	// Stop is the first stop, and Target a price at which all that is left closes. Either may be None.
	Stop, Target Level
	// BreakEvenAtR is the gain, in multiples of the distance to Stop, at which the stop moves to the entry; or 0.
	BreakEvenAtR float64
	Targets      []api.Target
	// Tick, unless it is 0, is what the targets and a stop at break-even are rounded to.
	Tick float64
}

// State is the exits of one position.
type State struct {
	Long bool `json:"long"`
	// Entry is the mean price of what is held.
	Entry float64 `json:"entry"`
	// Entered is the sum of the entries, of which Held is left.
	Entered float64 `json:"entered"`
	Held    float64 `json:"held"`

	FirstStop Level `json:"firstStop"`
	Stop      Level `json:"stop"`
	// BreakEvenAt is the price that moves the stop to Entry. It is None once it has.
	BreakEvenAt Level `json:"breakEvenAt"`
	// Targets are those still to fill, the nearest first.
	Targets []Target `json:"targets,omitempty"`
	Tick    float64  `json:"tick,omitempty"`
}

// Target closes Quantity, or Percent of all that was entered, or with neither all that is left.
type Target struct {
	Price    float64 `json:"price"`
	Percent  float64 `json:"percent,omitempty"`
	Quantity float64 `json:"quantity,omitempty"`
}

// Open starts the exits of a position that has just been entered. A target or a break-even given in R is left out
// if the entry is not on the safe side of the stop, as there is then no risk to take a multiple of.
func Open(long bool, price, quantity float64, plan Plan) State {
	s := State{
		Long: long, Entry: price, Entered: quantity, Held: quantity,
		FirstStop: plan.Stop, Stop: plan.Stop, BreakEvenAt: None, Tick: plan.Tick,
	}
	if plan.BreakEvenAtR > 0 {
		s.BreakEvenAt = s.atR(plan.BreakEvenAtR)
	}
	if plan.Target.IsSet() {
		s.Targets = []Target{{Price: float64(plan.Target)}}
	}
	if len(plan.Targets) > 0 {
		s.placeTargets(plan.Targets)
	}
	return s
}

func (s *State) placeTargets(targets []api.Target) {
	for _, asked := range targets {
		level, target := s.atR(asked.R), Target{Percent: asked.Percent}
		if asked.Price != nil {
			level = Level(asked.Price.InexactFloat64())
		}
		if asked.Quantity != nil {
			target.Quantity = asked.Quantity.InexactFloat64()
		}
		if level.IsSet() {
			target.Price = fill.OnTick(float64(level), s.Tick, fill.Nearest)
			s.Targets = append(s.Targets, target)
		}
	}
	slices.SortStableFunc(s.Targets, func(a, b Target) int { return cmp.Compare(s.Sign()*a.Price, s.Sign()*b.Price) })
	var percent float64
	for i, target := range s.Targets {
		percent += target.Percent
		if approx.Denoise(percent) >= 100 { // it takes what rounding the others down has left over
			s.Targets[i].Percent = 0
		}
	}
}

// Sign is the position's SignOf.
func (s *State) Sign() float64 { return SignOf(s.Long) }

// SignOf is 1 for a long and -1 for a short.
func SignOf(long bool) float64 {
	if long {
		return 1
	}
	return -1
}

// atR is the price at which the gain is r times the distance to the first stop.
func (s *State) atR(r float64) Level {
	risk := approx.DenoiseAs(s.Sign()*(s.Entry-float64(s.FirstStop)), s.Entry)
	if !(risk > 0) {
		return None
	}
	return Level(approx.Denoise(s.Entry + float64(s.Sign()*r*risk)))
}

// Add takes in another entry. The stop and the targets' prices stay where they are.
func (s *State) Add(price, quantity float64) {
	s.Entered = approx.Denoise(s.Entered + quantity)
	s.Held = approx.Denoise(s.Held + quantity)
	s.Entry = approx.Denoise(s.Entry + float64((price-s.Entry)*(quantity/s.Held)))
}

// Tighten moves the stop to a level, unless that would loosen it. It reports whether the stop moved.
func (s *State) Tighten(level Level) bool {
	if !level.IsSet() || s.Stop.IsSet() && s.Sign()*float64(level-s.Stop) <= 0 {
		return false
	}
	s.Stop = level
	return true
}

// Trail places the stop at a distance from a price, if that tightens it. atr and pip are as for Beyond.
func (s *State) Trail(trail *api.Distance, price, atr, pip float64) bool {
	return s.Tighten(Beyond(trail, price, -s.Sign(), atr, pip))
}

// BreakEven tightens the stop to the entry if the best price since the last call has reached BreakEvenAt.
func (s *State) BreakEven(best float64) bool {
	if !(s.Sign()*(best-float64(s.BreakEvenAt)) >= 0) {
		return false
	}
	s.BreakEvenAt = None
	return s.Tighten(Level(fill.OnTick(s.Entry, s.Tick, fill.Nearest)))
}

// NextTarget is the price of the nearest target.
func (s *State) NextTarget() Level {
	if len(s.Targets) == 0 {
		return None
	}
	return Level(s.Targets[0].Price)
}

// Exit is a stop or a target that a bar reaches.
type Exit struct {
	Reason fill.Reason
	// Price is in the terms of the bar: its open, or the level with the shift.
	Price float64
	// Quantity is 0 for a target whose share is less than one step. Reduce then just drops it.
	Quantity float64
	// Both is set if the bar reached the target too, and does not say which came first.
	Both bool
}

// Levels are the stop and the nearest target, moved by shift. A long's exits are reached by the bid and a short's by
// the ask, so for bars of mid prices the shift is half the spread, upwards for a long. For quotes it is 0.
func (s *State) Levels(shift float64) (stop, target float64) {
	stop, target = float64(s.Stop), float64(s.NextTarget())
	if shift == 0 {
		return stop, target
	}
	return approx.Denoise(stop + shift), approx.Denoise(target + shift)
}

// Reached finds the first exit that a bar reaches. A target's quantity is rounded down to the step, unless that is 0.
func (s *State) Reached(bar fill.Bar, shift, step float64) (exit Exit, ok bool) {
	stop, target := s.Levels(shift)
	exit.Price, exit.Reason, exit.Both = fill.Exit(s.Long, stop, target, bar)
	exit.Quantity = s.Held
	if exit.Reason == fill.TakeProfit {
		exit.Quantity = s.QuantityOf(s.Targets[0], step)
	}
	return exit, exit.Reason != fill.NotFilled && s.Held > 0
}

// QuantityOf is how much a target closes, at most all that is held.
func (s *State) QuantityOf(target Target, step float64) float64 {
	quantity := cmp.Or(target.Quantity, s.Entered*target.Percent/100)
	switch {
	case quantity == 0 || quantity >= s.Held*(1-approx.Noise):
		return s.Held
	case step > 0:
		return sizing.WholeSteps(quantity, 1, step)
	}
	return quantity
}

// Reduce books an exit that has filled. For one that was no stop or target, leave its Reason out.
func (s *State) Reduce(exit Exit) {
	if exit.Quantity >= s.Held {
		s.Held = 0
	} else {
		s.Held = approx.DenoiseAs(s.Held-exit.Quantity, s.Held)
	}
	if exit.Reason == fill.TakeProfit {
		s.Targets = s.Targets[1:]
	}
}

// Split restates the position after each share has become ratio shares.
func (s *State) Split(ratio float64) {
	s.Entry = approx.Scale(s.Entry, 1/ratio)
	s.Entered, s.Held = approx.Scale(s.Entered, ratio), approx.Scale(s.Held, ratio)
	for _, level := range []*Level{&s.FirstStop, &s.Stop, &s.BreakEvenAt} {
		*level = Level(approx.Scale(float64(*level), 1/ratio))
	}
	s.Targets = slices.Clone(s.Targets)
	for i, target := range s.Targets {
		s.Targets[i].Price = approx.Scale(target.Price, 1/ratio)
		s.Targets[i].Quantity = approx.Scale(target.Quantity, ratio)
	}
}

// PutOnTick moves the stop and the targets to the nearest tick, as an account does after a split.
func (s *State) PutOnTick(tick float64) {
	s.Tick, s.Stop = tick, Level(fill.OnTick(float64(s.Stop), tick, fill.Nearest))
	for i := range s.Targets {
		s.Targets[i].Price = fill.OnTick(s.Targets[i].Price, tick, fill.Nearest)
	}
}

// Beyond is the level at a distance above a price if sign is 1, and below it if -1. atr is the average true range and
// pip the size of a pip, each read only if the distance is given in it. It is None if that is NaN or 0.
func Beyond(distance *api.Distance, price, sign, atr, pip float64) Level {
	gap := float64(math.Abs(price)*distance.Percent/100) + float64(distance.Pips*pip)
	if distance.ATR > 0 {
		gap = float64(distance.ATR * atr)
	}
	if !(gap > 0) {
		return None
	}
	return Level(approx.Denoise(price + sign*gap))
}
