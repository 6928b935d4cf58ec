package protection

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/risk"
)

// cannotFire opens the warning of a position whose stop is no protection.
const cannotFire = "its stop cannot fire, because "

// RiskPosition is a position as the risk checks see it.
func (m *Manager) RiskPosition(held *broker.Position) risk.Position {
	p := risk.Position{Position: held.Position, Class: held.Class, Option: held.Option, Margin: held.Margin}
	p.Holding, p.Rate = held.Holding, held.Rate
	wanted := m.BracketOf(held)
	p.RequestedStop, p.TakeProfit = wanted.Stop, wanted.Target
	p.HasTargets = m.ManagedExits(held).NextTarget() != nil
	p.StopLoss, _ = m.InForce(held)
	if wanted.Suspended { // so any new stop counts as added, and not as widened
		p.StopLoss, p.RequestedStop, p.TakeProfit = nil, nil, nil
	}
	if t := m.State.Positions[held.PositionID]; t != nil {
		p.RemovedStop = t.RemovedStop
	}
	return p
}

// EffectiveStop returns the level by which all of a position would be out, by its own stop or by stop orders.
func (m *Manager) EffectiveStop(position *broker.Position) *api.Decimal {
	var a risk.Account
	held := m.RiskPosition(position)
	if held.StopLoss == nil {
		for _, exit := range m.ExitsOf(position) {
			if !exit.Suspended && exit.Obsolete == "" {
				a.Orders = append(a.Orders, *exit.AsWorking())
			}
		}
	}
	return a.EffectiveStop(&held, nil)
}

// Describe gives a position as callers see it.
func (m *Manager) Describe(position *broker.Position) api.Position {
	described := position.Position
	described.StopLoss, described.TakeProfit = m.InForce(position)
	described.ManagedExits = m.ManagedExits(position).Shown(position.Quantity)
	stop := m.EffectiveStop(position)
	problem := m.actionProblem(position)
	if stop != nil || described.StopLoss != nil {
		described.StopHeldBy = m.Holder(!m.gatewayHoldsStop(position))
	}
	if stop != nil {
		problem = cmp.Or(problem, m.stopProblem(position, *stop))
	}
	described.Protected = stop != nil && problem == ""
	if problem != "" {
		described.Warning = cannotFire + problem
	}
	for _, first := range m.ExitsInProgress(position.PositionID) {
		if first.Exit.Problem == "" || first.Exit.Stopped != "" {
			continue
		}
		described.Protected = described.Protected && first.ExitReason != ledger.StopLoss
		described.Warning = fmt.Sprintf("order %s has failed to close it, and the gateway keeps trying: %s",
			first.OrderID, first.Exit.Problem)
	}
	return described
}

// actionProblem says why a corporate action has put a position's levels out of force, or is "".
func (m *Manager) actionProblem(position *broker.Position) string {
	wanted := m.BracketOf(position)
	suspended := slices.ContainsFunc(m.ExitsOf(position), func(o *ledger.Order) bool { return o.Suspended })
	switch {
	case wanted.Suspended || suspended && m.EffectiveStop(position) == nil:
		return m.State.History(position.Symbol).Question
	case wanted.Rescaled && !api.SamePrice(position.StopLoss, wanted.Stop):
		return "a split has changed the price, and the broker does not have the scaled stop yet"
	}
	return ""
}

// gatewayHoldsStop reports whether a position's stop works only through a gateway.
func (m *Manager) gatewayHoldsStop(position *broker.Position) bool {
	if own, _ := m.InForce(position); own != nil {
		return m.Holder(m.BrokerHoldsStops(position)) == api.HeldByGateway
	}
	return slices.ContainsFunc(m.ExitsOf(position), func(exit *ledger.Order) bool {
		return risk.ProtectiveStop(exit.OrderParams()) != nil && m.Holder(!exit.Unsent) == api.HeldByGateway
	})
}

// stopProblem says why a position's stop could not fire now, or is "".
func (m *Manager) stopProblem(position *broker.Position, stop api.Decimal) string {
	switch unchecked := m.State.History(position.Symbol).Unchecked; {
	case position.StopProblem != "":
		return position.StopProblem
	case unchecked != "":
		return unchecked
	case m.isLeftBehind(position, stop):
		return "the price has jumped far away from it, as in a split that the broker has not reported; " +
			"set it again with modify_position"
	case !m.gatewayHoldsStop(position):
		return ""
	case m.ForbidsOrders():
		return reconcile.LiveIsOff
	case position.PriceProblem != "" && m.Broker.Mode() == api.Paper ||
		slices.Contains(m.State.UnpricedSymbols, strings.ToUpper(position.Symbol)):
		return position.Symbol + " has no price"
	}
	return ""
}

// isLeftBehind reports whether a stop is still where an unexplained jump left it, absurdly far from the price.
func (m *Manager) isLeftBehind(position *broker.Position, stop api.Decimal) bool {
	tracked := m.State.Positions[position.PositionID]
	if tracked == nil || !api.SamePrice(tracked.StopBeforeJump, &stop) {
		return false
	}
	lower, higher := stop, position.CurrentPrice
	if position.Side == api.Short {
		lower, higher = higher, lower
	}
	return higher.GreaterThan(lower.Mul(decimal.NewFromInt(reconcile.AbsurdMove)))
}

// DependsOnGateway reports, from the ledger alone, whether any exit depends on the gateway.
func (m *Manager) DependsOnGateway() bool {
	for id, wanted := range m.State.Brackets {
		var class api.AssetClass
		if t := m.State.Positions[id]; t != nil {
			class = t.Class
		}
		if wanted.PendingAtBroker || m.Holder(m.Broker.Capabilities(class).Stops) == api.HeldByGateway {
			return true
		}
	}
	return slices.ContainsFunc(m.Orders, func(o *ledger.Order) bool {
		return o.Exiting() && o.Exit.Fired() || o.Working() &&
			(o.Unsent && o.Closes != "" || o.IsEntry() && o.StopLoss != nil && !m.Broker.Capabilities("").Stops)
	})
}

// AnnounceChanges emits an event for each position that has lost its protection, or has it again.
func (m *Manager) AnnounceChanges() {
	for _, id := range slices.Sorted(maps.Keys(m.State.Positions)) {
		tracked, position := m.State.Positions[id], m.Position(id)
		now := api.Position{Warning: "the broker no longer lists it"}
		switch {
		case position != nil && m.isClosing(position): // some brokers cancel a stop to let a close through
			continue
		case slices.ContainsFunc(m.ExitsInProgress(id), func(o *ledger.Order) bool { return o.Exit.Fired() }):
			continue // the exit raises its own event if it fails
		case position != nil:
			now = m.Describe(position)
		case !tracked.Overdue: // its fill may be on the way
			continue
		}
		before := tracked.Protected
		if before == nil && position != nil && position.StopProblem != "" && now.StopLoss != nil {
			before = new(true) // its first stop was meant to protect it
		}
		if before == nil && !now.Protected || before != nil && *before == now.Protected {
			continue
		}
		tracked.Protected = &now.Protected
		if before == nil { // its first stop, of which the order tells
			continue
		}
		event := api.Event{
			Type: api.ProtectionEvent, PositionID: id, Symbol: tracked.Symbol, Protected: new(now.Protected),
			StopLoss: now.StopLoss, Message: "The position in " + tracked.Symbol + " is protected again.",
		}
		if !now.Protected {
			event.Message = "The position in " + tracked.Symbol + " is no longer protected."
			event.Reason = cmp.Or(now.Warning, "it has no stop")
		}
		m.Emit(event)
	}
}
