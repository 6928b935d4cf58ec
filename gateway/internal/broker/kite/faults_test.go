package kite_test

import (
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/brokertest"
	"github.com/tickside/tickside/internal/fake/kitetest"
)

func (r *fixture) paced() broker.Broker {
	r.EnforceRateLimit()
	r.settings.Unpaced = false
	r.restart()
	return r.driver
}

func (r *fixture) faults() brokertest.Faults {
	return brokertest.Faults{
		Harness: brokertest.Harness{
			Broker: r.driver, Symbols: []string{kitetest.Share}, Patience: time.Nanosecond,
			Move: func(symbol string, price api.Decimal) { r.Glide(symbol, price.InexactFloat64()) },
		},
		Kit: r.Kit, HidePositionOnce: r.HidePositionOnce, ForgetEndedOrders: r.ForgetEndedOrders,
		RefuseCloses: r.RefuseCloses, ClosesWithLimit: true, Outage: r.Outage, Mend: r.Mend,
		DisconnectDuringClose: brokertest.DisconnectDuring(r.Server, "POST /orders/regular"),
		RateLimit:             r.paced, RateLimited: r.RateLimited, LostCloseStays: true,
		Split: func(newShares, oldShares int64) {
			r.Split(kitetest.Share, float64(newShares)/float64(oldShares))
			r.Advance(24 * time.Hour)
		},
	}
}

func (r *fixture) streaming() brokertest.Streaming {
	return brokertest.Streaming{Faults: r.faults(), Server: r.Server, StopRequest: "POST /gtt/triggers"}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	brokertest.RunFaults(t, func(t *testing.T) brokertest.Faults { return newFixture(t).faults() })
}

// Eight share the limit of ten a second. Two are quotes, which a paced driver makes one.
func TestRequestsFromFillToStop(t *testing.T) {
	t.Parallel()
	brokertest.CountRequestsToStop(newFixture(t).streaming(), 11)
}

func BenchmarkTableStopAfterFill(b *testing.B) {
	r := newFixture(b)
	r.paced()
	brokertest.TimeStop(b, "Kite", r.streaming())
}
