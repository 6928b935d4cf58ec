package kite

import (
	"cmp"
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// freezeQuantities are the most units that the exchanges take in one order, by underlying. Kite's API does not give
// them, and they are revised, so these are at the low end of recent values.
var freezeQuantities = map[string]int{
	"NIFTY": 1800, "BANKNIFTY": 600, "FINNIFTY": 1200, "MIDCPNIFTY": 2800, "NIFTYNXT50": 600,
	"SENSEX": 1000, "BANKEX": 600,
}

// defaultFreezeLots is a cautious figure for any other underlying.
const defaultFreezeLots = 20

// maxOrder is the freeze quantity of a future or option in whole lots, or 0 for anything else.
func (b *Broker) maxOrder(i instrument) api.Decimal {
	if !i.isDerivative() || !i.lot.IsPositive() {
		return decimal.Zero
	}
	units := cmp.Or(b.settings.FreezeQuantities[i.root()], freezeQuantities[i.root()])
	if units == 0 {
		return i.lot.Mul(decimal.NewFromInt(defaultFreezeLots))
	}
	return decimal.Max(decimal.NewFromInt(int64(units)).Div(i.lot).Floor(), one).Mul(i.lot)
}

// checkGTTSize refuses a GTT whose order the exchange would reject when it fires.
func (b *Broker) checkGTTSize(i instrument, quantity api.Decimal) error {
	if most := b.maxOrder(i); most.IsPositive() && quantity.GreaterThan(most) {
		return broker.Rejected("a GTT for %s %s would fail when it fires, as the exchange's freeze quantity is "+
			"assumed to be %s. Keep the position and its working entries within that, or if the exchange allows "+
			"more, set freezeQuantities for %s in the config", quantity, i.symbol(), most, i.root())
	}
	return nil
}

// checkEntrySize refuses an entry after which the position's bracket could be too large, counting the other working
// entries. replaces is the id of the order that it changes, if any.
func (b *Broker) checkEntrySize(
	ctx context.Context, k *orderBook, f portfolio, c contract, entry api.OrderParams, replaces string,
) error {
	p := f.of(c.positionID())
	if c.Product != overnight || cmp.Or(entry.StopLoss, entry.TakeProfit) == nil && k.bracketOf(p) == nil {
		return nil
	}
	found, err := b.find(ctx, c.symbol())
	if err != nil {
		return broker.BeforeWrite(err)
	}
	total := entry.Quantity.Add(p.units.Mul(signOf(transactionOf(entry.Side))))
	for _, o := range k.working(f) {
		switch {
		case o.ID == replaces:
			total = total.Sub(o.FilledQuantity) // it is in both the position and the order
		case o.PositionID == c.positionID() && o.Side.Direction() == entry.Side.Direction():
			total = total.Add(o.Quantity.Sub(o.FilledQuantity))
		}
	}
	return b.checkGTTSize(found, total)
}
