package valuation

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// readAccount values an account's positions at the broker's own prices, so that they agree with its equity.
func (a *analysis) readAccount(ctx context.Context) (err error) {
	a.account, err = a.Desk.Inspect(ctx, a.request.AccountRef)
	if err != nil {
		return err
	}
	header, state := a.account.Header(), a.account.State()
	if asked := a.request.Currency; asked != "" && asked != state.Currency {
		return api.Errorf(api.InvalidArgument, "account %s is valued in its own currency, %s; leave currency out",
			header.AccountKey, state.Currency).At("currency")
	}
	a.result = api.Valuation{
		AccountKey: header.AccountKey, Mode: header.Mode,
		Currency: state.Currency, Value: state.Equity, Cash: state.Cash,
	}
	var symbols, old []string
	lots := map[string][]*broker.Position{}
	for i := range state.Positions {
		p := &state.Positions[i]
		symbols, lots[key(p.Symbol)] = append(symbols, p.Symbol), append(lots[key(p.Symbol)], p)
		if p.PriceProblem != "" {
			old = append(old, p.Symbol)
		}
	}
	a.fetchListings(ctx, symbols...)
	for _, symbol := range api.DistinctSymbols(symbols) {
		if err := a.valuePositions(lots[key(symbol)]); err != nil {
			a.cannotValue(symbol, api.AsError(err).Message)
		}
	}
	a.warnOf(a.unpricedSymbols(), "value is the broker's equity, but the other figures leave out %s. See unpriced.")
	a.warnOf(old, "These have no current price, and are valued at an old one: %s. get_positions says why.")
	return nil
}

// valuePositions adds up the positions in one symbol, of which a hedging account may have several.
func (a *analysis) valuePositions(positions []*broker.Position) error {
	first := positions[0]
	terms := a.listings[key(first.Symbol)].terms
	h := &holding{
		symbol: first.Symbol, price: first.CurrentPrice, rate: first.Rate, currency: terms.Currency,
		option: first.Option,
	}
	paidInFull := first.Holding || first.Option != nil
	leveraged := terms.Leverage.GreaterThan(one) || first.Class == api.Forex || first.Class == api.Future
	h.onMargin = leveraged && !paidInFull
	switch {
	case !h.price.IsPositive() && first.Option == nil:
		return api.Errorf(api.BadData, "the broker gives it no price")
	case h.rate.IsPositive():
	case paidInFull:
		h.rate = one
	default:
		market, err := a.account.Quote(first.Symbol)
		if err != nil {
			return err
		}
		h.rate, h.currency = market.Rate, market.Instrument.Currency
	}
	h.gain = new(api.Decimal)
	for _, p := range positions {
		h.quantity = h.quantity.Add(p.Side.Gain(decimal.Zero, p.Quantity))
		h.gain, h.cost = new(h.gain.Add(p.UnrealizedPnl)), h.cost.Add(p.Quantity.Mul(p.AveragePrice).Mul(h.rate))
	}
	a.holdings = append(a.holdings, h)
	return nil
}
