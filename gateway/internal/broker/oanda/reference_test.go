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
	followSpec = func(t *testing.T, fake *oandatest.Fake) {
		once.Do(func() { spec = loadSpec(t) })
		if spec == nil {
			t.Fatal("the spec cannot be loaded")
		}
		fake.Follow(spec)
	}
}

// loadSpec adds what Swagger 2 cannot say: the kinds of order request, and that null removes an exit.
func loadSpec(t *testing.T) *upstreamtest.Spec {
	spec := upstreamtest.LoadSpec(t, "../../../../../shared/reference/brokers/data/oanda/v20.json")
	schemas := spec.Documents[0].Components.Schemas
	for name, kind := range map[string]string{
		"MarketOrderRequest": "MARKET", "LimitOrderRequest": "LIMIT", "StopOrderRequest": "STOP",
	} {
		request := schemas[name].Value
		request.Properties["type"] = openapi3.NewStringSchema().WithEnum(kind).NewRef()
		request.WithoutAdditionalProperties()
		schemas["OrderRequest"].Value.OneOf = append(schemas["OrderRequest"].Value.OneOf, schemas[name])
	}
	for _, name := range []string{"StopLossDetails", "TakeProfitDetails", "TrailingStopLossDetails"} {
		schemas[name].Value.WithNullable().WithoutAdditionalProperties()
	}
	return spec
}
