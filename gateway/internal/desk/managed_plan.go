package desk

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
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
		var err error
		exits.ATR, err = s.averageRange(instrument.Symbol, managed.RangeLength(trail))
		return exits, err
	}
	return exits, nil
}

// averageRange is the ATR of a paper account's bar file, or else of daily bars.
func (s *session) averageRange(symbol string, length int) (float64, error) {
	atr, err := reconcile.Read(s.Account, func(ctx context.Context) (atr float64, err error) {
		if manager, ok := s.Broker.(broker.ExitManager); ok {
			atr, err = manager.AverageRange(ctx, symbol, length)
		}
		if atr != 0 || err != nil || s.desk.dailyBars == nil {
			return atr, err
		}
		bars, err := s.desk.dailyBars(ctx, symbol, managed.BarsForRange(length))
		return managed.AverageRange(bars, length), err
	})
	if err == nil && atr > 0 {
		return atr, nil
	}
	cause := fmt.Sprintf("it needs %d closed bars with a range", length)
	if err != nil {
		cause = api.AsError(err).Message
	}
	return 0, api.Errorf(api.InvalidArgument,
		"the ATR of %s cannot be measured (%s); give the trail in percent or pips",
		symbol, cause).At("trail.atr")
}

// planEntry plans an order in one symbol, with its managed exits. A trail alone gives the first stop.
func (s *session) planEntry(market risk.Market, asked *api.OrderRequest) (*plan, error) {
	exits, err := s.planManaged(asked.ManagedExits, market.Instrument)
	if err != nil {
		return nil, err
	}
	request, side := *asked, asked.Side.Direction()
	price := risk.EntryPrice(
		api.OrderParams{Side: asked.Side, LimitPrice: asked.LimitPrice, StopPrice: asked.StopPrice}, market.Quote)
	if asked.Trail != nil && cmp.Or(asked.StopLoss, asked.StopPips) == nil {
		request.StopLoss = exits.FirstStop(side, price)
		if request.StopLoss == nil {
			return nil, errTrailTooWide(price)
		}
	}
	order, err := s.riskAccount().Plan(market, &request)
	if err != nil {
		return nil, err
	}
	if exits != nil && len(order.Violations) == 0 {
		if err := s.checkEntryExits(order, exits, price); err != nil {
			return nil, err
		}
	}
	return &plan{Order: order, managed: exits}, nil
}

func (s *session) checkEntryExits(order *risk.Order, exits *managed.Plan, price api.Decimal) error {
	side, quantity := order.Side.Direction(), order.Quantity
	if held := s.Netted(order.Symbol, side); held != nil {
		quantity = quantity.Add(held.Quantity)
	}
	if order.StopLoss != nil && !side.Gain(*order.StopLoss, price).IsPositive() {
		return nil // the risk checks report a stop on the wrong side
	}
	return exits.Check(exits.Open(side, price, quantity, order.StopLoss), order.Instrument, quantity, price)
}

func errTrailTooWide(price api.Decimal) error {
	return api.Errorf(api.InvalidArgument, "the trail is wider than the price, %s", price).At("trail")
}

// keepTrailedStop keeps an addition from taking to the broker a looser stop than its position has trailed to.
func (s *session) keepTrailedStop(o *ledger.Order, market risk.Market) {
	side := o.Side.Direction()
	held := s.Netted(o.Symbol, side)
	if held == nil || !o.IsEntry() || o.StopLoss == nil || !s.protection.ManagedExits(held).Trails() {
		return
	}
	stop := s.protection.BracketOf(held).Stop
	if risk.Looser(side, o.StopLoss, stop) &&
		side.Gain(*stop, risk.EntryPrice(o.OrderParams(), market.Quote)).IsPositive() {
		o.StopLoss = stop
		broker.Warn(s.Context, "The position's stop trails and only tightens, so it stays at %s.", stop)
	}
}

// warnIfUnwatched warns of managed exits that no process will stay to act on.
func (s *session) warnIfUnwatched() {
	switch {
	case s.desk.hasLastingWatcher(s.account):
	case s.BrokerManagesExits():
		broker.Warn(s.Context, "No lasting gateway runs, so the trail, break-even and targets are worked out from "+
			"the bars when the paper account is next used.")
	default:
		broker.Warn(s.Context, "No lasting gateway runs: once this process ends, the stop stays where it is "+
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
		trailed := exits.FirstStop(position.Side, price)
		if trailed == nil {
			return nil, errTrailTooWide(price)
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
