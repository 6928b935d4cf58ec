package valuation

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
)

// paidPerUnit is a row's price for one unit. People often record what an option's whole contract cost. That shows if
// the price is nearer, as a ratio, to a contract's close on the date of purchase than to a unit's. Without that close,
// it shows if the price is more than a unit can be worth.
func (a *analysis) paidPerUnit(
	ctx context.Context, h *holding, lotSize api.Decimal, row api.PortfolioItem, d *doubts,
) *api.Decimal {
	if h.option == nil || row.Paid == nil || !lotSize.GreaterThan(one) {
		return row.Paid
	}
	paid := row.Paid.InexactFloat64()
	isNearerAContract := func(unit float64) bool { return paid*paid > unit*unit*lotSize.InexactFloat64() }
	then, dated := a.closeOn(ctx, h.symbol, row.PurchaseDate)
	switch {
	case dated && isNearerAContract(then), !dated && paid > a.mostWorth(ctx, h.option):
		d.perContract = append(d.perContract, h.symbol)
		return new(row.Paid.DivRound(lotSize, ratePlaces))
	case !dated && isNearerAContract(h.price.InexactFloat64()):
		d.maybePerContract = append(d.maybePerContract, h.symbol)
	}
	return row.Paid
}

// mostWorth bounds the price of an option's unit: a put is worth less than its strike, and a call than its underlying.
func (a *analysis) mostWorth(ctx context.Context, option *api.OptionTerms) float64 {
	bounds := []float64{option.Strike.InexactFloat64()}
	if option.Type == api.Call {
		bounds = append(bounds, a.history(ctx, option.Underlying).Closes.Values...)
	}
	return slices.Max(bounds)
}
