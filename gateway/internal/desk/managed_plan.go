package desk

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/internal/trading/risk"
)

// This file checks the managed exits that a caller asks for. managed_fire.go acts on them.

// planManaged returns nil if no managed exit is asked for.
func (s *session) planManaged(asked api.ManagedExits, instrument api.Instrument) (*managed.Plan, error) {
	if !asked.Given() {
		return nil, nil
	}
	exits := managed.NewPlan(asked, instrument)
	switch trail := asked.Trail; {
	case trail == nil:
	case trail.Pips > 0 && !instrument.Pip.IsPositive():
		return nil, api.Errorf(api.InvalidArgument, "the pip of %s is unknown; give the trail in percent or atr",
			instrument.Symbol).At("trail.pips")
	case trail.ATR > 0:
		return exits, s.measureTrail(exits, instrument)
	}
	return exits, nil
}

// measureTrail gives a plan its ATR, and tells the caller what distance that makes.
func (s *session) measureTrail(exits *managed.Plan, instrument api.Instrument) (err error) {
	length, onFile := managed.RangeLength(exits.Trail), false
	exits.ATR, err = reconcile.Read(s.Account, func(ctx context.Context) (atr float64, err error) {
		if manager, ok := s.Broker.(broker.ExitManager); ok {
			atr, err = manager.AverageRange(ctx, instrument.Symbol, length)
		}
		onFile = atr != 0
		if onFile || err != nil || s.desk.dailyBars == nil {
			return atr, err
		}
		bars, err := s.desk.dailyBars(ctx, instrument.Symbol, managed.BarsForRange(length))
		return managed.AverageRange(bars, length), err
	})
	if err != nil || !(exits.ATR > 0) {
		cause := fmt.Sprintf("it needs %d closed bars with a range", length)
		if err != nil {
			cause = api.AsError(err).Message
		}
		return api.Errorf(api.InvalidArgument,
			"the ATR of %s cannot be measured (%s); give the trail in percent or pips",
			instrument.Symbol, cause).At("trail.atr")
	}
	source := "daily bars. It is measured once; set the trail again to update it"
	if onFile {
		source = "the file's bars. It is measured again at each close"
	}
	distance := decimal.NewFromFloat(exits.Trail.ATR*exits.ATR).DivRound(instrument.Tick, 0).Mul(instrument.Tick)
	broker.Warn(s.Context, "The trail's distance is %s, which is %v times the ATR(%d) of %s.",
		distance, exits.Trail.ATR, length, source)
	return nil
}

// planEntry plans an order in one symbol, with its managed exits. A trail alone gives the first stop.
func (s *session) planEntry(market risk.Market, asked *api.OrderRequest) (*plan, error) {
	exits, err := s.planManaged(asked.ManagedExits, market.Instrument)
	if err != nil {
		return nil, err
	}
	request := *asked
	if asked.Trail != nil {
		terms := api.OrderParams{Side: asked.Side, LimitPrice: asked.LimitPrice, StopPrice: asked.StopPrice}
		stop, err := firstStop(exits, asked.Side.Direction(), risk.EntryPrice(terms, market.Quote))
		if err != nil {
			return nil, err
		}
		if cmp.Or(asked.StopLoss, asked.StopPips) == nil {
			request.StopLoss = stop
		}
	}
	order, err := s.riskAccount().Plan(market, &request)
	if err != nil {
		return nil, err
	}
	if exits != nil && len(order.Violations) == 0 {
		if err := s.checkEntryExits(order, exits); err != nil {
			return nil, err
		}
	}
	return &plan{Order: order, managed: exits}, nil
}

// checkEntryExits checks an entry's managed exits as they will be once it has filled into its position.
func (s *session) checkEntryExits(order *risk.Order, exits *managed.Plan) error {
	side, price := order.Side.Direction(), risk.EntryPrice(order.OrderParams, order.Quote)
	if order.StopLoss != nil && !side.Gain(*order.StopLoss, price).IsPositive() {
		return nil // the risk checks report a stop on the wrong side
	}
	held := s.Netted(order.Symbol, side)
	if held == nil {
		opened := exits.Open(side, price, order.Quantity, order.StopLoss)
		return exits.Check(opened, order.Instrument, order.Quantity, price)
	}
	old, quantity := s.protection.ManagedExits(held), held.Quantity.Add(order.Quantity)
	average := held.AveragePrice.Mul(held.Quantity).Add(price.Mul(order.Quantity)).Div(quantity)
	stop := cmp.Or(order.StopLoss, s.protection.BracketOf(held).Stop)
	err := exits.Check(exits.Apply(old, side, average, quantity, stop), order.Instrument, quantity, price)
	if err != nil {
		broker.Warn(s.Context, "This order adds to a position, so its exits are those of all %s units, "+
			"from their average entry of %s.", quantity, average.DivRound(exits.Tick, 0).Mul(exits.Tick))
	} else if len(exits.Targets) > 0 && old.NextTarget() != nil {
		broker.Warn(s.Context, "When this fills, its targets replace those that the position has.")
	}
	return err
}

// firstStop is the stop that a trail gives at a price. One that rounds to the price would close the position at once.
func firstStop(exits *managed.Plan, side api.Direction, price api.Decimal) (*api.Decimal, error) {
	stop := exits.FirstStop(side, price)
	switch {
	case stop == nil:
		return nil, api.Errorf(api.InvalidArgument, "the trail is wider than the price, %s", price).At("trail")
	case !side.Gain(*stop, price).IsPositive():
		return nil, api.Errorf(api.InvalidArgument, "the trail is less than one tick, %s", exits.Tick).At("trail")
	}
	return stop, nil
}

// keepTrailedStop keeps an addition from taking to the broker a looser stop than its position has trailed to.
func (s *session) keepTrailedStop(p *plan) {
	if p.Closes != "" || p.StopLoss == nil {
		return
	}
	side := p.Side.Direction()
	held := s.Netted(p.Symbol, side)
	if held == nil || !s.protection.ManagedExits(held).Trails() {
		return
	}
	stop := s.protection.BracketOf(held).Stop
	if risk.Looser(side, p.StopLoss, stop) && side.Gain(*stop, risk.EntryPrice(p.OrderParams, p.Quote)).IsPositive() {
		p.StopLoss = stop
		broker.Warn(s.Context, "The position's stop trails and only tightens, so it stays at %s.", stop)
	}
}

// warnIfUnwatched warns of managed exits that no process will stay to act on.
func (s *session) warnIfUnwatched(class api.AssetClass) {
	switch {
	case s.desk.hasLastingWatcher(s.account):
	case s.BrokerManagesExits():
		broker.Warn(s.Context, "No persistent gateway is running, so the trail, break-even and targets are "+
			"calculated from the bars when the paper account is next used.")
	case !s.Broker.Capabilities(class).Stops:
		broker.Warn(s.Context, "No persistent gateway is running, and the broker cannot hold the stop: once this "+
			"process ends, no stop or target fires. Run tickside gateway.")
	default:
		broker.Warn(s.Context, "No persistent gateway is running: once this process ends, the stop stays where it is "+
			"and no target fires. Run tickside gateway.")
	}
}

// exitsChange is what modify_position does to a position's managed exits.
type exitsChange struct {
	// levels are the stop and target to set, with the first stop of a new trail.
	levels api.Exits
	// plan is what is added, or nil.
	plan    *managed.Plan
	removed api.ManagedRemovals
	// firstStop is what R is measured to, unless the position has an earlier one.
	firstStop *api.Decimal
	// after is the result, for the position as it was read.
	after *managed.Exits
}

func (c *exitsChange) changesManaged() bool {
	return c.plan != nil || c.removed != api.ManagedRemovals{}
}

// applyTo returns the managed exits that a position is left with.
func (c *exitsChange) applyTo(old *managed.Exits, position *broker.Position) *managed.Exits {
	left := old.Without(c.removed)
	if !left.Active() {
		left = nil
	}
	if c.plan == nil {
		return left
	}
	return c.plan.Apply(left, position.Side, position.AveragePrice, position.Quantity, c.firstStop)
}

// planExitsChange checks the managed part of modify_position. It changes nothing.
func (s *session) planExitsChange(
	position *broker.Position, market broker.InstrumentQuote, request *api.ModifyPositionRequest,
) (*exitsChange, error) {
	exits, err := s.planManaged(request.ManagedExits, market.Instrument)
	if err != nil {
		return nil, err
	}
	change := &exitsChange{levels: request.Exits, plan: exits, removed: request.ManagedRemovals}
	old, current := s.protection.ManagedExits(position), s.protection.RiskPosition(position).RequestedStop
	if s.protection.BracketOf(position).Suspended { // their prices may be in the old shares
		change.removed = api.ManagedRemovals{RemoveTrail: true, RemoveBreakEven: true, RemoveTargets: true}
	}
	price := risk.MarketPrice(market.Quote, position.Side.Closing().Direction())
	stop := cmp.Or(request.StopLoss, current)
	if request.Trail != nil {
		trailed, err := firstStop(exits, position.Side, price)
		if err != nil {
			return nil, err
		}
		if request.StopLoss == nil && risk.Looser(position.Side, current, trailed) {
			change.levels.StopLoss = trailed
		}
		stop = cmp.Or(stop, trailed)
	}
	change.firstStop = stop
	change.after = change.applyTo(old, position)
	loosens := request.RemoveStop || request.StopLoss != nil && risk.Looser(position.Side, request.StopLoss, current)
	if loosens && change.after.Trails() {
		return nil, api.Errorf(api.InvalidArgument, "a trailing stop only tightens; "+
			"to widen or remove the stop, give removeTrail too").At("stopLoss")
	}
	if exits == nil {
		return change, nil
	}
	return change, exits.Check(change.after, market.Instrument, position.Quantity, price)
}

// changeManaged makes the managed part of modify_position, once its stop is in place.
func (s *session) changeManaged(positionID string, change *exitsChange) error {
	position := s.Position(positionID)
	if position == nil || !change.changesManaged() {
		return nil
	}
	s.Audit("", "position "+positionID+": changing its managed exits")
	exits := change.applyTo(s.protection.ManagedExits(position), position)
	if err := s.protection.SetManagedExits(*position, exits); err != nil {
		return err
	}
	if !change.removed.RemoveTargets && len(change.plan.Shown().Targets) == 0 {
		return nil
	}
	return s.stopExits(positionID, "its target has been changed", isFailingScaleOut)
}
