package client

import (
	"context"

	"github.com/tickside/tickside/api"
)

// OrderByID reads one order or GTT.
func OrderByID(ctx context.Context, c *Client, account api.AccountRef, id string) (*api.Order, error) {
	query := &api.OrdersQuery{OrderID: id, AccountQuery: api.AccountQuery{AccountRef: account}}
	return oneOrder(ctx, c, query, "orderID", id)
}

// OrderByClientID reads the order or GTT that was placed under a clientOrderID.
func OrderByClientID(ctx context.Context, c *Client, account api.AccountRef, id string) (*api.Order, error) {
	query := &api.OrdersQuery{ClientOrderID: id, AccountQuery: api.AccountQuery{AccountRef: account}}
	return oneOrder(ctx, c, query, "clientOrderID", id)
}

func oneOrder(ctx context.Context, c *Client, query *api.OrdersQuery, field, id string) (*api.Order, error) {
	for _, list := range []api.Operation[api.OrdersQuery, api.Orders]{api.GetOrders, api.ListGTTOrders} {
		found, err := Call(ctx, c, list, query)
		if err != nil {
			return nil, err
		}
		if len(found.Orders) == 1 {
			return &found.Orders[0], nil
		}
	}
	return nil, api.Errorf(api.NotFound, "there is no order %s; get_orders lists them", api.Excerpt(id)).At(field)
}
