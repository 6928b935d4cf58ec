package desk

import (
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/risk"
)

// managedLevel gives a position's next target, if the gateway must read its price. A trail alone has no level.
func (s *session) managedLevel(position *broker.Position) (exit api.OrderParams, held bool) {
	exits := s.protection.HeldExits(position)
	exit = api.OrderParams{
		Symbol: position.Symbol, Side: position.Side.Closing(), Type: api.OCO, TakeProfit: exits.NextTarget(),
	}
	return exit, exits.Active() && !s.protection.BracketOf(position).Suspended
}

// manageExitsIn fires the targets that a price has reached, and then trails the stops.
func (s *session) manageExitsIn(read *quoteRead) error {
	for _, listed := range slices.Clone(s.Snapshot.Positions) {
		if !ledger.SameSymbol(listed.Symbol, read.symbol) {
			continue
		}
		if err := s.fireTargets(listed.PositionID, read); err != nil {
			return err
		}
		if position := s.Position(listed.PositionID); s.canManage(position, read) {
			s.protection.Trail(position, risk.MarketPrice(read.market.Quote, position.Side.Closing().Direction()))
		}
	}
	return nil
}

// canManage reports whether a price can be trusted for a position's managed exits. position may be nil.
func (s *session) canManage(position *broker.Position, read *quoteRead) bool {
	if position == nil || !s.Readable() || s.ForbidsOrders() {
		return false
	}
	_, held := s.managedLevel(position)
	return held && !s.InOldShares(position.Symbol, read.market.Quote.Bid) &&
		s.isReadAfter(read, s.State.Positions[position.PositionID].ChangedAt)
}

// fireTargets starts an exit for each target that the price has reached. Each waits for the closes before it to show.
func (s *session) fireTargets(positionID string, read *quoteRead) error {
	for position := s.Position(positionID); s.canManage(position, read); position = s.Position(positionID) {
		exit, _ := s.managedLevel(position)
		level := s.levelReached(exit, read)
		free := s.protection.Closable(position)
		if level == nil || len(s.ExitsInProgress(positionID)) > 0 || !free.Equal(position.Quantity) {
			return nil
		}
		tracked := s.State.Positions[positionID]
		held := decimal.Min(free, tracked.LeftByFills, tracked.LeftByOrders)
		if !held.Equal(free) {
			return nil // the list of positions lags a fill
		}
		exits := tracked.Managed
		quantity := exits.NextQuantity(held)
		if !quantity.IsPositive() {
			s.AuditOwn("target", "", fmt.Sprintf("the target at %s in %s is dropped, as its share is less than "+
				"the smallest order", level, position.Symbol))
			exits.DropTarget()
			continue
		}
		before := len(exits.State.Targets)
		err := s.fire(exitRequest{
			position: *position, quantity: quantity, keep: held.Sub(quantity), reason: ledger.TakeProfit,
			cause: fmt.Sprintf("position %s in %s reached %s", positionID, position.Symbol, level), scalesOut: exits,
		})
		if err != nil || len(exits.State.Targets) == before {
			return err
		}
	}
	return nil
}

// isFailingScaleOut picks a target's exit that is being retried, which must not stand in the way of a stop.
func isFailingScaleOut(first *ledger.Order) bool {
	return first.Exit.ScalesOut && (first.Exit.Problem != "" || first.Exit.UseLimit)
}
