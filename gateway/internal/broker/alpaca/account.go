package alpaca

import (
	"cmp"
	"context"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// Account reads the balances, the orders and the positions. A position's id is its symbol.
func (d *Driver) Account(ctx context.Context) (broker.Account, error) {
	summary, err := httpclient.Get[account](ctx, d.trading, "/v2/account", nil)
	if err != nil {
		return broker.Account{}, err
	}
	if summary.Equity == nil {
		return broker.Account{}, malformedReply("the account's equity")
	}
	if summary.Number == "" {
		return broker.Account{}, malformedReply("the account's number")
	}
	d.paperAccount.Store(strings.HasPrefix(summary.Number, "PA"))
	state := broker.Account{Balances: api.Balances{
		Currency: cmp.Or(summary.Currency, "USD"), Cash: summary.Cash, Equity: *summary.Equity,
		Available: summary.BuyingPower,
	}}
	state.ID = summary.Number
	if state.Currency != "USD" {
		return broker.Account{},
			broker.Unsupported("this Alpaca account is in %s, and only accounts in USD can be used",
				httpclient.Redact(state.Currency))
	}
	b, err := d.readState(ctx)
	if err != nil {
		return broker.Account{}, err
	}
	for _, o := range b.working {
		working, err := d.describe(ctx, o)
		if err != nil {
			return broker.Account{}, err
		}
		state.Working = append(state.Working, working)
	}
	for _, p := range b.positions {
		units, err := d.unitsIn(ctx, p.Symbol)
		if err != nil {
			return broker.Account{}, err
		}
		held := b.symbolState(p.Symbol).describe(units)
		held.Option = d.optionTerms(p.Symbol)
		held.Holding = held.Side == api.Long && !summary.Cash.IsNegative()
		state.Positions = append(state.Positions, held)
		state.MarginUsed, state.UnrealizedPnl =
			state.MarginUsed.Add(held.Margin), state.UnrealizedPnl.Add(held.UnrealizedPnl)
	}
	return state, nil
}

func (s symbolState) describe(units api.Decimal) broker.Position {
	exits := s.inForce()
	held := broker.Position{Class: classOf(s.Symbol), Position: api.Position{
		PositionID: s.Symbol, Symbol: s.Symbol, Side: s.direction(), Quantity: s.Quantity.Mul(units),
		AveragePrice: s.AveragePrice,
		StopLoss:     exits.stop, TakeProfit: exits.target, UnrealizedPnl: s.Unrealised,
		CurrentPrice: *cmp.Or(s.CurrentPrice, &s.AveragePrice),
	}}
	if s.CurrentPrice == nil {
		held.PriceProblem, held.Unquoted = "Alpaca gives none", true
	}
	held.Margin = decimal.Max(held.CurrentPrice, decimal.Zero).Mul(held.Quantity)
	return held
}
