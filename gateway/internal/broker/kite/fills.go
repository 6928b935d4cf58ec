package kite

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/tickside/tickside/gateway/internal/broker"
)

// unpricedMark ends a cursor whose trades have been reported without all their charges.
const unpricedMark = "?"

// readTrades returns the day's trades, oldest first.
func (b *Broker) readTrades(ctx context.Context) ([]trade, error) {
	trades, err := getShared[[]trade](ctx, b, "/trades")
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(trades, func(a, b trade) int { return a.at().Compare(b.at().Time) })
	b.lastTrades.Store(&trades)
	return trades, nil
}

// Fills has only today's, as Kite keeps no more. Profit is against the average price. Each trade's charges follow
// it as a charge, so that a failure to price them holds back no fill.
func (b *Broker) Fills(ctx context.Context, cursor string) ([]broker.Fill, string, error) {
	trades, err := b.readTrades(ctx)
	if err != nil || len(trades) == 0 {
		return nil, cursor, err
	}
	next := trades[0].fillID() + "+" + strconv.Itoa(len(trades))
	if cursor == next || cursor == next+unpricedMark && b.charges.paused(b.env.Now()) {
		return nil, cursor, nil
	}
	k, f, err := b.readAllAfter(ctx, trades)
	if err != nil {
		return nil, cursor, err
	}
	charges, complete := b.chargesOf(ctx, k, trades)
	if !complete {
		next += unpricedMark
	}
	var fills []broker.Fill
	for _, t := range trades {
		if t.countsLots() && !f.of(t.positionID()).inDaysBook {
			return nil, cursor, broker.Unavailable("Kite does not yet show the position that a trade in %s made",
				t.symbol())
		}
		p := f.entry(t.contract)
		fill := broker.Fill{
			ID: t.fillID(), OrderID: t.OrderID, PositionID: t.positionID(), Time: cmp.Or(t.at().Time, k.now),
			Symbol: t.symbol(),
			Side:   sideOf(t.Transaction), Quantity: t.Quantity.Mul(p.multiplier), Price: roundFloat(t.Price),
		}
		fill.RealizedPnl = p.opening.add(fill.Quantity.Mul(signOf(t.Transaction)), fill.Price).Round(2)
		k.attribute(&fill)
		fills = append(fills, fill)
		if cost := charges[fill.ID]; !cost.IsZero() {
			fills = append(fills, broker.Charge(fill.ID+"/charges", fill.Time, fill.Symbol, "fee", cost))
		}
	}
	return fills, next, nil
}

func (t trade) at() moment { return cmp.Or(t.FilledAt, t.ExchangedAt) }

// fillID has the order's id in it, as an exchange's trade ids begin again each day.
func (t trade) fillID() string { return t.OrderID + "/" + t.ID }

// attribute names the order, GTT or bracket that a fill came from.
func (k *orderBook) attribute(fill *broker.Fill) {
	o, _ := k.locate(broker.Ref{ID: fill.OrderID})
	switch parent := k.parentOf(fill.OrderID); {
	case parent != nil && k.isBracket(parent):
		fill.Reason = "takeProfit"
		if parent.firedStop() {
			fill.Reason = "stopLoss"
		}
	case parent != nil:
		described, _ := k.describeGTT(parent)
		fill.OrderID, fill.ClientID = described.ID, described.ClientID
	case o != nil:
		fill.ClientID = k.describeOrder(o).ClientID
	}
}
