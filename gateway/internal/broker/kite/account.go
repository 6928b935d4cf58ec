package kite

import (
	"context"
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
)

// Account joins funds, holdings, positions, orders and GTTs.
func (b *Broker) Account(ctx context.Context) (broker.Account, error) {
	user, err := b.userID(ctx)
	if err != nil {
		return broker.Account{}, err
	}
	k, f, err := b.readAll(ctx)
	if err != nil {
		return broker.Account{}, err
	}
	segments, err := get[map[string]segmentFunds](ctx, b, "/user/margins")
	if err != nil {
		return broker.Account{}, err
	}
	if _, ok := segments["equity"]; !ok {
		return broker.Account{}, broker.Unavailable("Kite sent no funds for the equity segment")
	}
	account := broker.Account{ID: user, Working: k.working(f)}
	account.OrphanedExits, err = k.orphanedBrackets(f)
	if err != nil {
		return broker.Account{}, err
	}
	// Kite gives no equity. Net is what is free, so credit comes off it and blocked margin goes back on.
	account.Currency, account.Available, account.Equity = india.Currency, segments["equity"].Net.Round(2), f.pledged
	for _, funds := range segments {
		own := funds.Net.Sub(funds.Available.Collateral).Sub(funds.Available.Adhoc).
			Add(funds.Utilised.Span).Add(funds.Utilised.Exposure)
		account.Cash, account.Equity = account.Cash.Add(own).Sub(funds.Utilised.Unrealised), account.Equity.Add(own)
	}
	for _, id := range slices.Sorted(maps.Keys(f.byID)) {
		p := f.byID[id]
		if p.units.IsZero() {
			continue
		}
		held := b.describePosition(ctx, p)
		held.StopLoss, held.TakeProfit = k.exitsOf(p)
		if held.Holding || held.Class == api.Option { // paid for in full, and so gone from the funds
			account.Equity = account.Equity.Add(p.units.Mul(held.CurrentPrice))
		}
		account.MarginUsed, account.UnrealizedPnl =
			account.MarginUsed.Add(held.Margin), account.UnrealizedPnl.Add(held.UnrealizedPnl)
		account.Positions = append(account.Positions, held)
	}
	account.Cash, account.Equity = account.Cash.Round(2), account.Equity.Round(2)
	return account, nil
}

// userID asks once for each token, as a token is one user's. The next day's may be another's.
func (b *Broker) userID(ctx context.Context) (string, error) {
	token, _ := b.settings.Current() // the request reports a token that cannot be read
	return b.users.Get(ctx, token, func(ctx context.Context) (string, error) {
		profile, err := get[struct {
			UserID string `json:"user_id"`
		}](ctx, b, "/user/profile")
		if err == nil && profile.UserID == "" {
			err = broker.Unavailable("Kite sent a profile without the user's id")
		}
		return profile.UserID, err
	})
}

func (b *Broker) describePosition(ctx context.Context, p *position) broker.Position {
	held := broker.Position{Class: p.class(), Holding: p.Product == delivery, Position: api.Position{
		PositionID: p.positionID(), Symbol: p.symbol(), Side: p.direction(), Quantity: p.units.Abs(),
		AveragePrice: p.price, CurrentPrice: p.last,
	}}
	// A suspended holding is worth the 0 that Kite gives it; it must not block trading for good.
	if !p.last.IsPositive() && p.inDaysBook {
		held.CurrentPrice, held.PriceProblem = p.price, "Kite gives no last price for it"
	}
	held.UnrealizedPnl = held.CurrentPrice.Sub(p.price).Mul(p.units).Round(2)
	margin := held.CurrentPrice.Mul(held.Quantity)
	if held.Class == api.Future {
		margin = margin.Div(b.leverageOf(ctx, p.contract, held.Quantity, held.CurrentPrice))
	}
	held.Margin = margin.Round(2)
	if held.Class == api.Option {
		if listed, err := b.find(ctx, held.Symbol); err == nil { // without terms, the desk opens no more options
			held.Option = listed.optionTerms()
		}
	}
	return held
}

// working lists an order that a GTT fired as that GTT, and one that a bracket fired only once it has stuck.
func (k *orderBook) working(f portfolio) (working []broker.Order) {
	add := func(c contract, o broker.Order) {
		if p := f.of(c.positionID()); !o.Status.Final() && (!c.countsLots() || p.inDaysBook) {
			working = append(working, inUnits(o, p.multiplier))
		}
	}
	for _, o := range k.orders {
		if parent := k.parentOf(o.ID); parent == nil || k.isBracket(parent) && !k.isFiring(parent) {
			add(o.contract, k.describeOrder(&o))
		}
	}
	for _, g := range k.gtts {
		if described, known := k.describeGTT(&g); known && !k.isBracket(&g) {
			add(g.contract(), described)
		}
	}
	return working
}
