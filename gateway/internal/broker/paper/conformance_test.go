package paper_test

import (
	"strings"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
)

func TestConformance(t *testing.T) {
	brokertest.Run(t, func(t *testing.T) brokertest.Harness {
		w, last := newFixture(t), map[string]string{"ABC": "100", "USDJPY": "150"}
		w.options.CommissionPct, w.options.SlippagePct = number("0.1"), number("0.01")
		w.spread("USDJPY", "0.03")
		for symbol, at := range last {
			w.list(symbol, at)
		}
		return brokertest.Harness{
			Broker: w.broker(), Symbols: []string{"ABC", "USDJPY"},
			Reconnect: func() broker.Broker {
				w.Must(w.options.Store.Close())
				return w.broker()
			},
			Move: func(symbol string, to api.Decimal) {
				last[symbol] = to.String()
				w.bars(symbol, strings.Repeat(last[symbol]+" ", 4))
			},
			EndDay: func() {
				for symbol, at := range last {
					w.bars(symbol, strings.Repeat(at+" ", 4))
				}
			},
		}
	})
}

// A paper account has no service to fail, and actions_test.go has its splits.
func TestFaults(t *testing.T) {
	brokertest.RunFaults(t, func(t *testing.T) brokertest.Faults {
		w := newFixture(t)
		w.list("ABC", "100")
		return brokertest.Faults{Kit: w.Kit, Harness: brokertest.Harness{
			Broker: w.broker(), Symbols: []string{"ABC"},
			Move: func(symbol string, to api.Decimal) { w.bars(symbol, strings.Repeat(to.String()+" ", 4)) },
		}}
	})
}
