package oanda

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// Preflight implements broker.Preflighter.
func (b *Broker) Preflight(ctx context.Context) []broker.Check {
	s, err := b.read(ctx)
	var acceptsIDs bool
	if err == nil {
		acceptsIDs, err = b.acceptsClientIDs(ctx)
	}
	if err != nil {
		return []broker.Check{{Name: "account settings", Result: broker.CheckFailed, Detail: api.AsError(err).Message}}
	}
	stops := broker.Check{Name: "guaranteed stops", Detail: "the account does not require them"}
	if s.GuaranteedStopLossOrderMode == required {
		stops.Result = broker.CheckByHand
		stops.Detail = "the account requires them, so every entry needs a stopLoss, and it is sent as a guaranteed " +
			"stop. Check OANDA's premium and minimum distance for each instrument"
	}
	fifo := broker.Check{Name: "first in, first out", Detail: "the US rule does not apply to a hedging account"}
	if !s.HedgingEnabled {
		fifo.Result = broker.CheckByHand
		fifo.Detail = "OANDA does not say whether this is a US account. If it is, " + fifoRule +
			", so give each addition to a position another quantity"
	}
	ids := broker.Check{Name: "client ids", Detail: "orders carry them, so one whose reply is lost can be found"}
	if !acceptsIDs {
		ids.Result = broker.CheckByHand
		ids.Detail = "the account is linked to MetaTrader 4, so an order whose reply is lost is found by its terms. " +
			"Do not place identical orders by hand while the gateway trades"
	}
	return []broker.Check{stops, fifo, ids}
}
