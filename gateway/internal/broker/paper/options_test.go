package paper_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// A box, long one call spread and the put spread between the same strikes, pays their distance wherever the stock ends.
func TestABoxPaysItsWidthThroughDowntime(t *testing.T) {
	t.Parallel()
	w := newFixture(t)
	stock, err := w.market.Quote(t.Context(), "DEMO-STOCK")
	w.Must(err)
	low := stock.Last.IntPart() / 10 * 10
	leg := func(side api.Side, kind string, strike int64) api.Leg {
		return api.Leg{
			Symbol: fmt.Sprintf("DEMO-STOCK260313%s%05d000", kind, strike), Side: side, Quantity: number("100"),
		}
	}
	order, err := w.broker().Place(t.Context(),
		broker.Request{ClientID: "BOX", OrderParams: api.OrderParams{Type: api.Market, TIF: api.GTC}, Legs: []api.Leg{
			leg(api.Buy, "C", low), leg(api.Buy, "P", low+10), leg(api.SellShort, "C", low+10),
			leg(api.SellShort, "P", low),
		}})
	w.Must(err)
	// At most 0.15 of spread a leg.
	if paid := *order.AveragePrice; paid.LessThan(number("9.99")) || paid.GreaterThan(number("10.62")) {
		t.Fatalf("the box cost %s", paid)
	}
	w.Advance(10 * 24 * time.Hour)
	cash := decimal.NewFromInt(101_000).Sub(order.AveragePrice.Shift(2)).String()
	w.wantBalances(cash, cash, "0")
	w.Is("8", len(w.fills()))
}
