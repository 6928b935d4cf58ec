package valuation

import (
	"cmp"
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/portfolio"
	"github.com/tickside/tickside/internal/trading/risk"
)

// addOrders lists the orders that reach the targets. A holding with no target is sold, unless it is an option.
func (a *analysis) addOrders(ctx context.Context) error {
	if len(a.result.Unpriced) > 0 || !a.result.Value.IsPositive() {
		a.warn("No orders were planned: targets are percentages of the total value, which must be known and above 0.")
		return nil
	}
	targets, err := a.targets(ctx)
	if err != nil {
		return err
	}
	var unreached []string
	a.result.Orders, unreached = portfolio.Rebalance(a.result.Value, targets)
	a.warnOf(unreached, "The target of %s is missed by less than its smallest order.")
	if !slices.ContainsFunc(a.request.Targets, func(t api.NamedNumber) bool { return t.Value > 1 }) &&
		slices.ContainsFunc(a.request.Targets, func(t api.NamedNumber) bool { return t.Value > 0 }) {
		a.warn("targets are percentages, so 0.6 is 0.6%% and not 60%%.")
	}
	if a.account != nil {
		a.result.Warnings = append(a.result.Warnings, a.account.PreviewInTurn(a.result.Orders)...)
	}
	var refused []string
	for _, order := range a.result.Orders {
		if order.Refused != "" {
			refused = append(refused, order.Symbol)
		}
	}
	a.warnOf(refused, "The account would refuse an order in %s; see refused.")
	return nil
}

func (a *analysis) targets(ctx context.Context) ([]portfolio.Target, error) {
	wanted := slices.DeleteFunc(slices.Clone(a.request.Targets), func(t api.NamedNumber) bool {
		_, isCash := api.CashCurrency(t.Name)
		return isCash // it is what the others leave
	})
	if a.account == nil {
		a.fetchListings(ctx, wanted.Names()...)
	}
	var targets []portfolio.Target
	indexes := map[string]int{} // by the feed's own symbol, which may differ from the one asked for
	add := func(symbol string, weightPct api.Decimal) error {
		target, err := a.target(ctx, symbol, weightPct)
		if err != nil {
			cause := api.AsError(err)
			return api.Errorf(cause.Code, "no order can be planned in %s: %s", symbol, cause.Message).At("targets")
		}
		if _, repeated := indexes[key(target.Instrument.Symbol)]; repeated {
			return api.Errorf(api.InvalidArgument, "targets give %s under two names", symbol).At("targets")
		}
		indexes[key(target.Instrument.Symbol)], targets = len(targets), append(targets, target)
		return nil
	}
	for _, target := range wanted {
		if err := add(target.Name, decimal.NewFromFloat(target.Value)); err != nil {
			return nil, err
		}
	}
	var kept []string
	var keptValue api.Decimal
	for _, h := range a.holdings {
		i, hasTarget := indexes[key(h.symbol)]
		if !hasTarget && h.option != nil {
			kept, keptValue = append(kept, h.symbol), keptValue.Add(h.value())
			continue
		}
		if !hasTarget {
			i = len(targets)
			if err := add(h.symbol, decimal.Zero); err != nil {
				return nil, err
			}
		}
		targets[i].Held = targets[i].Held.Add(h.quantity)
	}
	a.warnOf(kept, "Options that have no target are left as they are: %s.")
	return targets, a.checkRoomBeside(keptValue, targets)
}

// checkRoomBeside refuses targets that would spend the value of the options that stay, and so more than the cash.
func (a *analysis) checkRoomBeside(keptValue api.Decimal, targets []portfolio.Target) error {
	var totalPct api.Decimal
	for _, target := range targets {
		totalPct = totalPct.Add(target.WeightPct)
	}
	roomPct := one.Sub(keptValue.Div(a.result.Value)).Shift(2)
	if !keptValue.IsPositive() || !totalPct.GreaterThan(roomPct) {
		return nil
	}
	return api.Errorf(api.InvalidArgument, "targets add up to %s%%, but the options that have no target leave only "+
		"%s%% of the value; lower the targets, or give an option a target of 0 to sell it",
		totalPct, roomPct.Shift(2).Floor().Shift(-2)).At("targets")
}

// target prices a symbol as the account's broker does, or else as the feeds do.
func (a *analysis) target(ctx context.Context, symbol string, weightPct api.Decimal) (portfolio.Target, error) {
	target := portfolio.Target{WeightPct: weightPct}
	if a.account != nil {
		market, err := a.account.Quote(symbol)
		direction := api.Short
		if weightPct.IsPositive() {
			direction = api.Long
		}
		target.Instrument = market.Instrument
		target.UnitValue = risk.MarketPrice(market.Quote, direction).Mul(market.Rate)
		return target, err
	}
	l := a.listing(ctx, symbol)
	by := a.conversion(ctx, symbol, l.terms.Currency)
	target.Instrument, target.UnitValue = l.terms, l.price().Mul(by.rate)
	return target, cmp.Or(l.err, by.err)
}
