package tools

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/platform/memory"
	"github.com/tickside/tickside/internal/sidecar/tools/compat"
)

// cancelOrder looks a clientOrderID up, so that a gateway is only ever asked to cancel by orderID.
func cancelOrder(options Options) *Tool {
	byOrderID := forward(options, api.CancelOrder.Route())
	listed := api.Operation[api.CancelArguments, api.Cancellation]{Spec: api.CancelOrder.Spec}
	return raw(listed.Route(), func(ctx context.Context, arguments []byte) (*memory.Buffer, error) {
		input, err := jsonbind.Decode[api.CancelArguments](arguments, compat.ArgumentAliases(listed.Name))
		if err != nil {
			return nil, err
		}
		request := api.CancelRequest{OrderID: input.OrderID, AccountRef: input.AccountRef}
		if input.ClientOrderID != "" {
			order, err := client.OrderByClientID(ctx, options.Gateway, input.AccountRef, input.ClientOrderID)
			if err != nil {
				return nil, err
			}
			request.OrderID = api.List{order.OrderID}
		}
		return byOrderID.run(ctx, jsonbind.MustMarshal(request))
	})
}
