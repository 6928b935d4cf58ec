package mt4_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
)

func (w *fixture) faults() brokertest.Faults {
	const symbol = "EURUSD"
	return brokertest.Faults{
		Harness: brokertest.Harness{
			Broker: w.driver, Symbols: []string{symbol}, Patience: time.Second,
			Move: func(_ string, bid api.Decimal) { w.move(bid.InexactFloat64()) },
		},
		Kit: w.Kit, HidePositionOnce: func() { w.ea.HidePositionOnce(symbol) },
		ForgetEndedOrders: w.ea.ForgetEndedOrders, DisconnectDuringClose: w.ea.DisconnectDuringClose,
		Mend: w.ea.Reconnect, SplitReplacesPosition: true,
		RefuseCloses: func(refuse bool) { w.ea.RefuseCloses(map[bool]string{true: "requote"}[refuse]) },
		Split: func(newShares, oldShares int64) {
			w.Advance(time.Hour)
			w.ea.Split(symbol, float64(newShares)/float64(oldShares))
		},
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	brokertest.RunFaults(t, func(t *testing.T) brokertest.Faults {
		w := startFixture(t)
		return w.faults()
	})
}
