package kite

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

const (
	// chargesAtOnce is a cautious size for one request; Kite documents no limit.
	chargesAtOnce = 50
	// chargesTimeout is short, as fills wait for it.
	chargesTimeout = 2 * time.Second
	// chargesRetry is the pause after Kite has failed to give them.
	chargesRetry = 30 * time.Second
)

// knownCharges spares asking again about each of the day's trades.
type knownCharges struct {
	mu sync.Mutex
	// totals has, for a trade's fillID, the charges on its order up to and including that trade.
	totals  map[string]api.Decimal
	retryAt time.Time
}

func (c *knownCharges) paused(now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return now.Before(c.retryAt)
}

// executedOrder is an order as it stood after one of its trades.
type executedOrder struct {
	contract
	OrderID     string      `json:"order_id"`
	Transaction string      `json:"transaction_type"`
	Variety     string      `json:"variety"`
	Type        string      `json:"order_type"`
	Quantity    api.Decimal `json:"quantity"`
	Price       api.Decimal `json:"average_price"`

	fillID string
}

// chargesOf returns what each trade added to the charges on its order, by fillID, so that brokerage counts once
// however an order fills. If Kite does not price them all, complete is false and the rest are left out.
func (b *Broker) chargesOf(
	ctx context.Context, k *orderBook, trades []trade,
) (charges map[string]api.Decimal, complete bool) {
	b.charges.mu.Lock()
	defer b.charges.mu.Unlock()
	totals := map[string]api.Decimal{} // without those of earlier days
	var unpriced []executedOrder
	for _, executed := range k.afterEachTrade(trades) {
		if total, ok := b.charges.totals[executed.fillID]; ok {
			totals[executed.fillID] = total
		} else {
			unpriced = append(unpriced, executed)
		}
	}
	if !k.now.Before(b.charges.retryAt) && b.priceOrders(ctx, unpriced, totals) != nil {
		b.charges.retryAt = k.now.Add(chargesRetry)
	}
	b.charges.totals = totals

	charges = map[string]api.Decimal{}
	soFar := map[string]api.Decimal{}
	for _, t := range trades {
		total, ok := totals[t.fillID()]
		if !ok {
			return charges, false
		}
		charges[t.fillID()] = total.Sub(soFar[t.OrderID])
		soFar[t.OrderID] = total
	}
	return charges, true
}

func (k *orderBook) afterEachTrade(trades []trade) (executed []executedOrder) {
	filled := map[string]holding{}
	for _, t := range trades {
		soFar := filled[t.OrderID]
		soFar.add(t.Quantity, t.Price)
		filled[t.OrderID] = soFar
		listed, _ := k.locate(broker.Ref{ID: t.OrderID})
		listed = cmp.Or(listed, &order{Variety: "regular", Type: "LIMIT"})
		executed = append(executed, executedOrder{
			contract: t.contract, OrderID: t.OrderID, Transaction: t.Transaction, Variety: listed.Variety,
			Type: listed.Type, Quantity: soFar.units, Price: soFar.price, fillID: t.fillID(),
		})
	}
	return executed
}

// priceOrders adds to totals from Kite's virtual contract note, which answers in the order of the request.
func (b *Broker) priceOrders(ctx context.Context, orders []executedOrder, totals map[string]api.Decimal) error {
	type priced struct {
		Charges struct {
			Total *api.Decimal `json:"total"`
		} `json:"charges"`
	}
	ctx, cancel := context.WithTimeout(ctx, chargesTimeout)
	defer cancel()
	for some := range slices.Chunk(orders, chargesAtOnce) {
		rows, err := read[[]priced](ctx, b,
			httpclient.Request{Method: http.MethodPost, Path: "/charges/orders", JSON: some})
		if err != nil {
			return err
		}
		if len(rows) != len(some) || slices.ContainsFunc(rows, func(p priced) bool { return p.Charges.Total == nil }) {
			return broker.Unavailable("Kite did not give the charges of every order")
		}
		for i, row := range rows {
			totals[some[i].fillID] = row.Charges.Total.Round(2)
		}
	}
	return nil
}
