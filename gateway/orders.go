package gateway

import (
	"context"

	"github.com/tickside/tickside/api"
)

// OrderByID reads one order or GTT.
func OrderByID(ctx context.Context, c *Client, account api.AccountRef, id string) (*api.Order, error) {
	query := &api.OrdersQuery{OrderID: id, AccountQuery: api.AccountQuery{AccountRef: account}}
	for _, list := range []api.Operation[api.OrdersQuery, api.Orders]{api.GetOrders, api.ListGTTOrders} {
		found, err := Call(ctx, c, list, query)
		if err != nil {
			return nil, err
		}
		if len(found.Orders) == 1 {
			return &found.Orders[0], nil
		}
	}
	return nil, api.Errorf(api.NotFound, "there is no order %s; get_orders lists them", api.Excerpt(id)).At("orderID")
}
