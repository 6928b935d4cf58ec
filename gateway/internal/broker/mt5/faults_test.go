package mt5_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/mt5test"
)

func (w *fixture) faults() brokertest.Faults {
	const symbol, rejected = "ACME", 10006
	return brokertest.Faults{
		Harness: brokertest.Harness{
			Broker: w.broker, Symbols: []string{symbol}, Patience: time.Nanosecond,
			Move: func(symbol string, bid api.Decimal) { w.fake.Move(symbol, bid.InexactFloat64()) },
		},
		Kit: w.Kit, HidePositionOnce: func() { w.fake.HidePositionOnce(symbol) },
		ForgetEndedOrders: w.fake.ForgetEndedOrders, DisconnectDuringClose: w.fake.DisconnectDuringClose,
		Outage: w.fake.Reboot, Mend: w.fake.Reconnect,
		RefuseCloses: func(refuse bool) { w.fake.RefuseCloses(map[bool]int{true: rejected}[refuse]) },
		Split: func(newShares, oldShares int64) {
			w.Advance(time.Hour)
			w.fake.Split(symbol, float64(newShares)/float64(oldShares))
		},
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	for name, mode := range map[string]int{"hedging": hedging, "netting": netting} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			brokertest.RunFaults(t, func(t *testing.T) brokertest.Faults {
				w := newFixture(t, func(f *mt5test.Fake) { f.MarginMode = mode })
				return w.faults()
			})
		})
	}
}
