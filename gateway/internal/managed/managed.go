// Package managed applies the backtester's exit logic to an account's positions: trailing stops, break-even and
// targets, in decimals on the instrument's tick and step. It does no I/O. The JSON of its types is a stored format.
package managed

import (
	"cmp"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// Terms are what the exits need to know of their instrument.
type Terms struct {
	Tick        api.Decimal `json:"tick"`
	Step        api.Decimal `json:"step"`
	MinQuantity api.Decimal `json:"minQuantity"`
	Pip         api.Decimal `json:"pip"`
}

// Plan is the exits that a caller has asked for.
type Plan struct {
	api.ManagedExits
	Terms
	// ATR is the average true range that a trail is a multiple of, or 0.
	ATR float64 `json:"atr,omitempty"`
}

// NewPlan makes a plan whose ATR is yet to be measured.
func NewPlan(asked api.ManagedExits, instrument api.Instrument) *Plan {
	asked.Targets = slices.Clone(asked.Targets)
	return &Plan{ManagedExits: asked, Terms: Terms{
		Tick: instrument.Tick, Step: instrument.Step, MinQuantity: instrument.MinQuantity, Pip: instrument.Pip,
	}}
}

// Shown is the plan as callers see it. A nil plan has no exits.
func (p *Plan) Shown() api.ManagedExits {
	if p == nil {
		return api.ManagedExits{}
	}
	return p.ManagedExits
}

// FirstStop is the stop that the trail gives at a price, or nil.
func (p *Plan) FirstStop(side api.Direction, price api.Decimal) *api.Decimal {
	e := p.Open(side, price, decimal.Zero, nil)
	e.TrailFrom(price.InexactFloat64())
	return e.Stop()
}

// Split returns the plan after each share has become ratio shares.
func (p *Plan) Split(newShares, oldShares api.Decimal) *Plan {
	if p == nil {
		return nil
	}
	scaled, ratio := *p, newShares.Div(oldShares).InexactFloat64()
	scaled.Trail, scaled.ATR, scaled.Targets = splitTrail(p.Trail, ratio), p.ATR/ratio, slices.Clone(p.Targets)
	for i, target := range scaled.Targets {
		if target.Price != nil {
			scaled.Targets[i].Price = new(target.Price.Mul(oldShares).Div(newShares))
		}
		if target.Quantity != nil {
			scaled.Targets[i].Quantity = new(target.Quantity.Mul(newShares).Div(oldShares))
		}
	}
	return &scaled
}

func splitTrail(trail *api.Distance, ratio float64) *api.Distance {
	if trail == nil {
		return nil
	}
	scaled := *trail
	scaled.Pips /= ratio
	return &scaled
}

// Exits are the managed exits of one position. The methods that only read accept nil, which is none.
type Exits struct {
	Terms
	State        exits.State   `json:"state"`
	Trail        *api.Distance `json:"trail,omitempty"`
	ATR          float64       `json:"atr,omitempty"`
	BreakEvenAtR float64       `json:"breakEvenAtR,omitempty"`
}

// Open starts the plan's exits on a position. Multiples of R are measured to stop.
func (p *Plan) Open(side api.Direction, entry, quantity api.Decimal, stop *api.Decimal) *Exits {
	state := exits.Open(side == api.Long, entry.InexactFloat64(), quantity.InexactFloat64(), exits.Plan{
		Stop: levelOf(stop), Target: exits.None, BreakEvenAtR: p.BreakEvenAtR, Targets: p.Targets,
	})
	return &Exits{Terms: p.Terms, State: state, Trail: p.Trail, ATR: p.ATR, BreakEvenAtR: p.BreakEvenAtR}
}

// Apply returns a position's exits with those that the plan gives in place of the old ones of their kind.
// R stays the distance to the first stop. old may be nil, and is not changed.
func (p *Plan) Apply(old *Exits, side api.Direction, entry, quantity api.Decimal, stop *api.Decimal) *Exits {
	if old == nil {
		return p.Open(side, entry, quantity, stop)
	}
	e := p.Open(side, entry, quantity, cmp.Or(old.price(old.State.FirstStop, fill.Nearest), stop))
	e.State.Stop = old.State.Stop
	if p.Trail == nil {
		e.Trail, e.ATR = old.Trail, old.ATR
	}
	if p.BreakEvenAtR == 0 {
		e.BreakEvenAtR, e.State.BreakEvenAt = old.BreakEvenAtR, old.State.BreakEvenAt
	}
	if len(p.Targets) == 0 {
		e.State.Targets, e.State.Entered = slices.Clone(old.State.Targets), old.State.Entered
	}
	e.Follow(quantity, stop)
	return e
}

// Without returns the exits less those that are removed.
func (e *Exits) Without(removed api.ManagedRemovals) *Exits {
	if e == nil {
		return nil
	}
	left := *e
	if removed.RemoveTrail {
		left.Trail, left.ATR = nil, 0
	}
	if removed.RemoveBreakEven {
		left.State.BreakEvenAt = exits.None
	}
	if removed.RemoveTargets {
		left.State.Targets = nil
	}
	return &left
}

// Trails reports whether the stop trails, and so may never be loosened.
func (e *Exits) Trails() bool { return e != nil && e.Trail != nil }

// MovesStop reports whether a price could yet move the stop.
func (e *Exits) MovesStop() bool { return e.Trails() || e != nil && e.State.BreakEvenAt.IsSet() }

// Active reports whether there is anything left to do.
func (e *Exits) Active() bool { return e.MovesStop() || e.NextTarget() != nil }

// Follow takes in the position's size and stop, which other calls may have changed.
func (e *Exits) Follow(quantity api.Decimal, stop *api.Decimal) {
	e.State.Held = quantity.InexactFloat64()
	e.State.Entered = max(e.State.Entered, e.State.Held)
	e.State.Stop = levelOf(stop)
}

// Add takes in a fill that adds to the position.
func (e *Exits) Add(price, quantity api.Decimal) {
	e.State.Add(price.InexactFloat64(), quantity.InexactFloat64())
}

// TrailFrom tightens the stop to the trail's distance from a price.
func (e *Exits) TrailFrom(price float64) {
	if e.Trail != nil {
		e.State.Trail(e.Trail, price, e.ATR, e.Pip.InexactFloat64())
	}
}

// Stop is the stop on the tick, or nil.
func (e *Exits) Stop() *api.Decimal { return e.price(e.State.Stop, fill.Nearest) }

// NextTarget is the price of the nearest target on the tick, or nil.
func (e *Exits) NextTarget() *api.Decimal {
	if e == nil {
		return nil
	}
	return e.price(e.State.NextTarget(), 1)
}

// NextQuantity is how much of what is held the nearest target closes. It is 0 if that is below the smallest order.
func (e *Exits) NextQuantity(held api.Decimal) api.Decimal {
	state := e.State
	state.Held = held.InexactFloat64()
	return e.quantityOf(&state, state.Targets[0], held)
}

func (e *Exits) quantityOf(state *exits.State, target exits.Target, held api.Decimal) api.Decimal {
	share := state.QuantityOf(target, e.Step.InexactFloat64())
	if share >= state.Held {
		return held
	}
	quantity := decimal.NewFromFloat(share).DivRound(e.Step, 0).Mul(e.Step)
	if quantity.LessThan(e.MinQuantity) {
		return decimal.Zero
	}
	return decimal.Min(quantity, sizing.Quantity(held, decimal.NewFromInt(1), e.Step))
}

// DropTarget ends the nearest target, once it has fired.
func (e *Exits) DropTarget() { e.State.Reduce(exits.Exit{Reason: fill.TakeProfit}) }

// Split restates the exits after a split.
func (e *Exits) Split(newShares, oldShares api.Decimal) {
	if e == nil {
		return
	}
	ratio := newShares.Div(oldShares).InexactFloat64()
	e.State.Split(ratio)
	e.Trail, e.ATR = splitTrail(e.Trail, ratio), e.ATR/ratio
}

// Shown gives the exits that are still to come, with what each target would close of the quantity held.
func (e *Exits) Shown(held api.Decimal) (shown api.ManagedExits) {
	if e == nil {
		return shown
	}
	shown.Trail = e.Trail
	if e.State.BreakEvenAt.IsSet() {
		shown.BreakEvenAtR = e.BreakEvenAtR
	}
	state := e.State
	for _, target := range state.Targets {
		state.Held = held.InexactFloat64()
		quantity := e.quantityOf(&state, target, held)
		held = held.Sub(quantity)
		shown.Targets = append(shown.Targets,
			api.Target{Price: e.price(exits.Level(target.Price), 1), Quantity: &quantity})
	}
	return shown
}

// price puts a level on the tick, rounding as fill.OnTick does. As in a backtest, a stop goes to the nearest tick.
// A target goes towards profit, so that the same prices reach it as reach its exact level.
func (e *Exits) price(level exits.Level, towards float64) *api.Decimal {
	if !level.IsSet() {
		return nil
	}
	onTick := fill.OnTick(float64(level), e.Tick.InexactFloat64(), towards*e.State.Sign())
	ticks := decimal.NewFromFloat(onTick).DivRound(e.Tick, 0)
	if !ticks.IsPositive() {
		return nil
	}
	return new(ticks.Mul(e.Tick))
}

func levelOf(price *api.Decimal) exits.Level {
	if price == nil {
		return exits.None
	}
	return exits.Level(price.InexactFloat64())
}
