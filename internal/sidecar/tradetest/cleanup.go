package tradetest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

// maxCleanupFailures is how often the clean-up may be refused before it gives up.
const maxCleanupFailures = 3

// open describes each order, trigger and position in the symbol. Orders
// are read first, so that one which fills meanwhile is not missed.
func (t *testRun) open() (descriptions []string, err error) {
	for _, list := range []api.Operation[api.OrdersQuery, api.Orders]{api.GetOrders, api.ListGTTOrders} {
		orders, err := t.orders(list, api.OrdersQuery{Status: api.OpenStatuses})
		if err != nil {
			return nil, err
		}
		for _, order := range orders {
			descriptions = append(descriptions, describeOrder(order))
		}
	}
	found, err := t.positions()
	if err != nil {
		return nil, err
	}
	for _, position := range found.Positions {
		descriptions = append(descriptions, describePosition(position))
	}
	return descriptions, nil
}

// cleanUp undoes the test's own trades, and fails with a list of whatever is still open in the symbol.
func (t *testRun) cleanUp() error {
	failures := 0
	err := t.await(t.ctx, func() error {
		doubts, refusal := t.unwind()
		open, err := t.open()
		if err != nil {
			return fmt.Errorf(
				"the account cannot be read (%w), so look for a position in %s, "+
					"and for orders whose clientOrderID starts with %s", err, t.Symbol, t.prefix)
		}
		open = append(open, doubts...)
		if len(open) == 0 {
			return refusal
		}
		left := errors.New("this is left: " + strings.Join(open, "; "))
		if refusal == nil {
			return left
		}
		left = fmt.Errorf("%w (%w)", left, refusal)
		failures++
		if failures >= maxCleanupFailures {
			return permanentError{left}
		}
		return left
	})
	if err != nil {
		return fmt.Errorf("%w. Remove it at the broker, or with cancel_order and close_position", err)
	}
	return nil
}

// unwind cancels the test's working orders, or if there are none, sells what they bought. It touches
// nothing else. Doubts are orders or positions that the broker may have but does not list.
func (t *testRun) unwind() (doubts []string, err error) {
	orders, err := t.orders(api.GetOrders, api.OrdersQuery{})
	if err != nil {
		return nil, err
	}
	orders = slices.DeleteFunc(orders, func(order api.Order) bool {
		return !strings.HasPrefix(order.ClientOrderID, t.prefix)
	})
	for _, id := range t.outcomeUnknown {
		if !slices.ContainsFunc(orders, func(order api.Order) bool { return order.ClientOrderID == id }) {
			doubts = append(doubts, "the order with clientOrderID "+id+" may yet arrive")
		}
	}
	var held api.Decimal
	var positionIDs []string
	for _, order := range orders {
		switch {
		case order.Status == api.Unknown || !order.Status.Final() && order.Side != api.Buy:
			return doubts, nil // it must end before anything more is sent
		case !order.Status.Final():
			return doubts, t.cancel(order)
		case order.Side == api.Buy:
			held = held.Add(order.FilledQuantity)
		default:
			held = held.Sub(order.FilledQuantity)
		}
		if order.PositionID != "" {
			positionIDs = append(positionIDs, order.PositionID)
		}
	}
	if !held.IsPositive() {
		return doubts, nil
	}
	found, err := t.positions()
	if err != nil {
		return doubts, err
	}
	for _, position := range found.Positions {
		if position.Side != api.Long ||
			!slices.Contains(positionIDs, position.PositionID) && (len(positionIDs) > 0 || len(found.Positions) > 1) {
			continue
		}
		var quantity *api.Decimal
		t.sawPosition = true
		if position.Quantity.GreaterThan(held) { // someone has added to it
			quantity = &held
		}
		_, err := t.sell(position, quantity)
		return doubts, err
	}
	if !t.sawPosition {
		doubts = append(doubts, fmt.Sprintf("%s %s was bought, and its position has not been listed", held, t.Symbol))
	}
	return doubts, nil
}
