package oanda_test

import (
	"testing"

	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

func (r *fixture) paced() broker.Broker {
	r.settings.Rate = httpclient.Limit{}
	r.restart()
	return r.broker
}

func (r *fixture) faults() brokertest.Faults {
	return brokertest.Faults{
		Harness: brokertest.Harness{Broker: r.broker, Symbols: []string{"EUR_USD"}, Move: r.fake.Move},
		Kit:     r.Kit, HidePositionOnce: r.fake.HidePositionOnce,
		RefuseCloses: r.fake.RefuseCloses, ClosesWithLimit: !r.fake.Hedging,
		Outage: r.fake.Outage, Mend: r.fake.Mend,
		DisconnectDuringClose: brokertest.DisconnectDuring(r.fake.Server, "PUT /close"),
		RateLimited:           r.fake.RateLimited,
		RateLimit: func() broker.Broker {
			r.fake.EnforceRateLimit()
			return r.paced()
		},
	}
}

// The fake forgets every ended order by default.
func TestFaults(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"netting", "hedging"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			brokertest.RunFaults(t, func(t *testing.T) brokertest.Faults {
				return newFixture(t, accountKinds[kind]...).faults()
			})
		})
	}
}

func TestRequestsFromFillToStop(t *testing.T) {
	r := parallel(t)
	brokertest.CountRequestsToStop(brokertest.Streaming{Faults: r.faults(), Server: r.fake.Server}, 10)
}

func BenchmarkTableStopAfterFill(b *testing.B) {
	r := newFixture(b)
	r.paced()
	brokertest.TimeStop(b, "OANDA", brokertest.Streaming{Faults: r.faults(), Server: r.fake.Server})
}
