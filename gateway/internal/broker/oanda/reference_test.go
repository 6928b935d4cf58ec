//go:build reference

package oanda_test

import (
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tickside/tickside/internal/fake/oandatest"
	"github.com/tickside/tickside/internal/fake/upstreamtest"
)

// Under this tag, every exchange of every test is held to the spec.
func init() {
	var once sync.Once
	var spec *upstreamtest.Spec
	followSpec = func(t testing.TB, fake *oandatest.Fake) {
		once.Do(func() { spec = loadSpec(t) })
		if spec == nil {
			t.Fatal("the spec cannot be loaded")
		}
		fake.Follow(spec)
	}
}

// loadSpec adds what Swagger 2 cannot say: the kinds of order request, and that null removes an exit.
func loadSpec(t testing.TB) *upstreamtest.Spec {
	spec := upstreamtest.LoadSpec(t, "../../../../../shared/reference/brokers/data/oanda/v20.json")
	schemas := spec.Documents[0].Components.Schemas
	for name, kind := range map[string]string{
		"MarketOrderRequest": "MARKET", "LimitOrderRequest": "LIMIT", "StopOrderRequest": "STOP",
	} {
		request := schemas[name].Value
		request.Properties["type"] = openapi3.NewStringSchema().WithEnum(kind).NewRef()
		request.Properties["guaranteedStopLossOnFill"] = schemas["StopLossDetails"]
		request.WithoutAdditionalProperties()
		schemas["OrderRequest"].Value.OneOf = append(schemas["OrderRequest"].Value.OneOf, schemas[name])
	}
	for _, name := range []string{"StopLossDetails", "TakeProfitDetails", "TrailingStopLossDetails"} {
		schemas[name].Value.WithNullable().WithoutAdditionalProperties()
	}
	// Guaranteed stops became orders of their own type after this spec was published.
	for _, name := range []string{"Order", "Transaction"} {
		if kind := schemas[name].Value.Properties["type"]; kind != nil {
			kind.Value.Enum = append(kind.Value.Enum, "GUARANTEED_STOP_LOSS", "GUARANTEED_STOP_LOSS_ORDER")
		}
	}
	// So did the US safeguard on trades of one size.
	for _, name := range []string{"OrderCancelReason", "OrderCancelTransaction"} {
		reason := schemas[name].Value
		if property := reason.Properties["reason"]; property != nil {
			reason = property.Value
		}
		reason.Enum = append(reason.Enum, "FIFO_VIOLATION_SAFEGUARD_VIOLATION",
			"FIFO_VIOLATION_SAFEGUARD_PARTIAL_CLOSE_VIOLATION")
	}
	return spec
}
