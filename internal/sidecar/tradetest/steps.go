package tradetest

import (
	"context"
	"fmt"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
)

const compareAdvice = "compare it with the broker's own screen, and if they differ, do not trade through this driver"

func (t *testRun) place(terms api.OrderParams) (*api.Order, error) {
	return write(t, api.PlaceOrder, &api.OrderRequest{
		Symbol: terms.Symbol, Side: terms.Side, Size: api.Size{Quantity: &terms.Quantity}, Type: terms.Type,
		TIF:        terms.TIF,
		LimitPrice: terms.LimitPrice, StopLoss: terms.StopLoss, TakeProfit: terms.TakeProfit,
	})
}

// awaitOrder reads an order by its clientOrderID until it has that status and, if one is given, that limit price.
func (t *testRun) awaitOrder(
	ctx context.Context, clientOrderID string, status api.Status, limit *api.Decimal,
) (order api.Order, err error) {
	err = t.await(ctx, func() error {
		found, err := t.orders(api.GetOrders, api.OrdersQuery{ClientOrderID: clientOrderID})
		if err != nil {
			return err
		}
		if len(found) != 1 {
			return fmt.Errorf("%d orders have the clientOrderID %s; %s", len(found), clientOrderID, compareAdvice)
		}
		order = found[0]
		switch {
		case order.Status != status && order.Status.Final():
			return permanentError{fmt.Errorf("it should be %s, but %s", status, describeOrder(order))}
		case order.Status != status:
			return fmt.Errorf("it should be %s, but %s; check that the market is open", status, describeOrder(order))
		case limit != nil && level(order.LimitPrice) != level(limit):
			return fmt.Errorf("order %s is at %s, not %s; %s", order.OrderID, level(order.LimitPrice), limit,
				compareAdvice)
		}
		return nil
	})
	return order, err
}

func (t *testRun) placeLimit(context.Context) (string, error) {
	order, err := t.place(t.limit)
	if err != nil {
		return "", err
	}
	t.resting = *order
	return fmt.Sprintf("buy %s at %s, far below the market", order.Quantity, t.limit.LimitPrice), nil
}

func (t *testRun) findLimit(ctx context.Context) (string, error) {
	order, err := t.awaitOrder(ctx, t.resting.ClientOrderID, api.Accepted, t.limit.LimitPrice)
	return describeOrder(order), err
}

func (t *testRun) modifyLimit(ctx context.Context) (string, error) {
	price := t.lowerLimit.LimitPrice
	_, err := write(t, api.ModifyOrder,
		&api.ModifyOrderRequest{OrderID: t.resting.OrderID, LimitPrice: price, AccountRef: t.Account})
	if err == nil {
		_, err = t.awaitOrder(ctx, t.resting.ClientOrderID, api.Accepted, price)
	}
	return "its price is now " + price.String(), err
}

func (t *testRun) cancel(order api.Order) error {
	_, err := write(t, api.CancelOrder, &api.CancelRequest{OrderID: api.List{order.OrderID}, AccountRef: t.Account})
	return err
}

func (t *testRun) cancelLimit(ctx context.Context) (string, error) {
	err := t.cancel(t.resting)
	if err == nil {
		_, err = t.awaitOrder(ctx, t.resting.ClientOrderID, api.OrderCancelled, nil)
	}
	return "it is cancelled", err
}

func (t *testRun) awaitFill(ctx context.Context, sent *api.Order) (err error) {
	order := *sent
	if order.Status != api.Filled {
		order, err = t.awaitOrder(ctx, sent.ClientOrderID, api.Filled, nil)
	}
	t.filled = append(t.filled, order)
	return err
}

// awaitPosition reads until the symbol's one position is long least..most, with the exits of those terms.
func (t *testRun) awaitPosition(ctx context.Context, least, most api.Decimal, exits api.OrderParams) (string, error) {
	err := t.await(ctx, func() error {
		found, err := t.positions()
		if err != nil {
			return err
		}
		if len(found.Positions) != 1 {
			return fmt.Errorf("there are %d positions in %s, not one; %s", len(found.Positions), t.Symbol,
				compareAdvice)
		}
		p := found.Positions[0]
		t.position, t.sawPosition = p, true
		if p.Side != api.Long || p.Quantity.LessThan(least) || p.Quantity.GreaterThan(most) || !p.Protected ||
			level(p.StopLoss) != level(exits.StopLoss) || level(p.TakeProfit) != level(exits.TakeProfit) {
			return fmt.Errorf("it should be long %s, all protected by stop %s and target %s, but %s; %s",
				most, exits.StopLoss, exits.TakeProfit, describePosition(p), compareAdvice)
		}
		return nil
	})
	return fmt.Sprintf("%s, held by the %s", describePosition(t.position), t.position.StopHeldBy), err
}

func (t *testRun) enter(ctx context.Context) (string, error) {
	order, err := t.place(t.entry)
	if err == nil {
		err = t.awaitFill(ctx, order)
	}
	if err != nil {
		return "", err
	}
	afterFee := t.entry.Quantity.Mul(decimal.New(99, -2)) // a crypto broker may take its fee in coin
	return t.awaitPosition(ctx, afterFee, t.entry.Quantity, t.entry)
}

func (t *testRun) moveStop(ctx context.Context) (string, error) {
	_, err := write(t, api.ModifyPosition, &api.ModifyPositionRequest{
		PositionRef: api.PositionRef{PositionID: t.position.PositionID},
		Exits:       api.Exits{StopLoss: t.tightened.StopLoss}, AccountRef: t.Account,
	})
	if err != nil {
		return "", err
	}
	return t.awaitPosition(ctx, t.position.Quantity, t.position.Quantity, t.tightened)
}

// sell closes that much of a position, or with nil all of it.
func (t *testRun) sell(position api.Position, quantity *api.Decimal) (*api.Order, error) {
	return write(t, api.ClosePosition,
		&api.CloseRequest{PositionRef: api.PositionRef{PositionID: position.PositionID}, Quantity: quantity})
}

func (t *testRun) closePart(ctx context.Context) (string, error) {
	rest := t.position.Quantity.Sub(t.smallest)
	if rest.LessThan(t.smallest) {
		return fmt.Sprintf("not tried, as %s cannot be split into orders of at least %s", t.position.Quantity,
			t.smallest), nil
	}
	order, err := t.sell(t.position, &t.smallest)
	if err == nil {
		err = t.awaitFill(ctx, order)
	}
	if err != nil {
		return "", err
	}
	return t.awaitPosition(ctx, rest, rest, t.tightened)
}

func (t *testRun) closeRest(ctx context.Context) (string, error) {
	order, err := t.sell(t.position, nil)
	if err == nil {
		err = t.awaitFill(ctx, order)
	}
	if err != nil {
		return "", err
	}
	return "the position has gone", t.await(ctx, func() error {
		found, err := t.positions()
		if err == nil && len(found.Positions) > 0 {
			return fmt.Errorf("the close filled, but %s; %s", describePosition(found.Positions[0]), compareAdvice)
		}
		return err
	})
}

func (t *testRun) findFills(ctx context.Context) (string, error) {
	return fmt.Sprintf("the broker's fills add up to each of the %d orders", len(t.filled)), t.await(ctx, func() error {
		seen, err := t.transactions(api.TransactionsQuery{Since: t.since, Page: api.Page{Limit: maxPageSize}})
		if err != nil {
			return err
		}
		totals := map[string]api.Decimal{}
		for _, fill := range seen.Transactions {
			if fill.Type == api.FillTransaction && fill.Quantity != nil {
				totals[fill.OrderID] = totals[fill.OrderID].Add(*fill.Quantity)
			}
		}
		for _, order := range t.filled {
			if !totals[order.OrderID].Equal(order.FilledQuantity) {
				return fmt.Errorf("%s, but its fills add up to %s, and the loss limits count on them; %s",
					describeOrder(order), totals[order.OrderID], compareAdvice)
			}
		}
		return nil
	})
}
