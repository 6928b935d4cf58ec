// Package analysis studies one symbol: it gathers the evidence, reads the chart
// by fixed rules and plans a trade. It sends no order.
package analysis

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/compute"
)

// Service runs the studies of one symbol.
type Service struct {
	Gateway *client.Client
	Compute *compute.Service
	// Permit says whether the context's caller may have a part that draws on another scope.
	Permit func(ctx context.Context, what string, scope api.Scope) error
	Now    func() time.Time
}

// reasonBytes keeps every part's reason within a model-sized reply.
const reasonBytes = 500

func missing(part string, err error) api.MissingPart {
	failure := api.AsError(err)
	return api.MissingPart{Part: part, Code: failure.Code, Reason: clip(failure.Message, reasonBytes)}
}
