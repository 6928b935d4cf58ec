package mt5

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

const (
	// overlap covers the hour that the server's clock goes back, and deals that arrive out of order.
	overlap = 2 * api.Hour
	// surelyKept is how long a server keeps a deal in its history.
	surelyKept = api.Week
)

// history reads orders or deals from a Unix time on. The window is a day wider each side, so it needs no zone.
func history[Row any](ctx context.Context, b *Broker, what string, since int64) ([]Row, error) {
	return get[[]Row](ctx, b, "/history/"+what, url.Values{
		"from": {strconv.FormatInt(max(since-api.Day, api.Week), 10)},
		"to":   {strconv.FormatInt(b.now().Unix()+api.Day, 10)},
	})
}

// readFills reads deals. The cursor is the server's wall time of the newest deal seen, so a read that fails as an empty
// list skips nothing.
func (b *Broker) readFills(ctx context.Context, cursor string) (fills []broker.Fill, next string, err error) {
	now := b.now()
	since, err := strconv.ParseInt(cursor, 10, 64)
	resumed := err == nil
	if !resumed {
		since = now.Add(-broker.FillHistory).Unix() - api.Day // the server's clock may be behind UTC
	}
	deals, err := history[deal](ctx, b, "deals", since)
	if err != nil {
		return nil, "", err
	}
	state, err := b.terminal(ctx)
	if err != nil {
		return nil, "", err
	}
	if len(deals) == 0 && resumed && now.Unix()-since < surelyKept {
		return nil, "",
			broker.Unavailable("MetaTrader 5: the terminal's history lacks deals that it had before, so it cannot " +
				"be trusted; if url now leads to another account, give that its own key")
	}
	slices.SortFunc(deals, compareDeals)
	next, server := cursor, b.clock(state)
	for _, d := range deals {
		wall := d.Millis/1000 + state.Offset
		if wall >= since {
			next = strconv.FormatInt(wall, 10)
		}
		if wall < since-overlap {
			continue
		}
		if reason := chargeReasons[d.Type]; reason != "" {
			cost := decimal.Sum(d.Profit.Decimal, d.Swap.Decimal, d.Commission.Decimal, d.Fee.Decimal).Neg()
			fills = append(fills, broker.Charge(d.Ticket.String(), server.recent(d.Millis, now), d.Symbol, reason,
				cost))
		}
		if !d.isTrade() {
			continue
		}
		quantity, err := b.unitsOf(ctx, &d)
		if err != nil {
			return nil, "", err
		}
		fills = append(fills, broker.Fill{
			ID: d.Ticket.String(), OrderID: d.Order.String(), ClientID: d.clientID(), PositionID: d.Position.String(),
			Time: server.recent(d.Millis, now), Symbol: d.Symbol, Side: d.Type.side(), Quantity: quantity,
			Price:      d.Price.Decimal,
			Commission: d.Commission.Add(d.Fee.Decimal).Neg(), RealizedPnl: d.Profit.Add(d.Swap.Decimal),
			Reason: serverReasons[d.Reason],
		})
	}
	slices.SortStableFunc(fills, func(a, b broker.Fill) int { return a.Time.Compare(b.Time) })
	return fills, next, nil
}

// unitsOf is 0 in a symbol whose terms the bridge has never given, as the deal's loss must still count.
func (b *Broker) unitsOf(ctx context.Context, d *deal) (api.Decimal, error) {
	s, err := b.heldSpec(ctx, d.Symbol)
	if api.HasCode(err, api.NotFound) {
		err = nil
	}
	return s.contract().Units(d.Volume.Decimal), err
}
