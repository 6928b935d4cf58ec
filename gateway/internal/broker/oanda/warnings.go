package oanda

import (
	"context"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// fifoRule applies to the accounts of OANDA's US division. The API does not say which those are.
const fifoRule = "a trade with a stop or target must differ in size from every other trade in its symbol"

// explainCancellation adds what to do to a reason that needs it.
func explainCancellation(reason string) string {
	reason = httpclient.Redact(reason)
	if strings.HasPrefix(reason, "FIFO_VIOLATION") {
		return reason + ": in a US account " + fifoRule +
			"; change the quantity by one unit, or close the whole position"
	}
	return reason
}

// warnOfRestingEntry says what may go wrong when a resting entry on a netting account fills.
func (s *snapshot) warnOfRestingEntry(ctx context.Context, entry broker.Order) {
	if s.HedgingEnabled || entry.Status != api.Accepted {
		return
	}
	trades := s.tradesOf(entry.Symbol, entry.Side.Direction())
	if entry.StopLoss == nil && slices.ContainsFunc(trades, func(t trade) bool { return t.stopLoss() != nil }) {
		broker.Warn(ctx, "When this order fills, its units will have no stop until a running gateway gives them "+
			"the position's. Give the order a stopLoss to have one from the fill on.")
	}
	hasExit := entry.StopLoss != nil || entry.TakeProfit != nil
	likeTrade := slices.ContainsFunc(trades, func(t trade) bool {
		return t.CurrentUnits.Abs().Equal(entry.Quantity) && (hasExit || t.stopLoss() != nil || t.target != nil)
	})
	likeOrder := slices.ContainsFunc(s.Orders, func(o order) bool {
		other := o.terms()
		return o.Instrument == entry.Symbol && o.Units.Equal(signed(entry.OrderParams)) &&
			(hasExit || other.StopLoss != nil || other.TakeProfit != nil)
	})
	if likeTrade || likeOrder {
		broker.Warn(ctx, "This order has the size of another trade or order in %s. In a US account %s, so there "+
			"OANDA will cancel it when its price is reached. Change the quantity by one unit.", entry.Symbol, fifoRule)
	}
}
