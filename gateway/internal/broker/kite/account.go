package kite

import (
	"cmp"
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/marketdata/india"
	"github.com/tickside/tickside/gateway/internal/marketdata/remote"
)

// Account joins funds, holdings, positions, orders and GTTs.
func (b *Broker) Account(ctx context.Context) (broker.Account, error) {
	user, err := b.profile(ctx)
	if err != nil {
		return broker.Account{}, err
	}
	k, f, err := b.readAll(ctx)
	if err != nil {
		return broker.Account{}, err
	}
	segments, err := getShared[map[string]segmentFunds](ctx, b, "/user/margins")
	if err != nil {
		return broker.Account{}, err
	}
	if _, ok := segments["equity"]; !ok {
		return broker.Account{}, broker.Unavailable("Kite sent no funds for the equity segment")
	}
	account := broker.Account{ID: user.UserID, Working: k.working(f)}
	account.OrphanedExits, err = k.orphanedBrackets(f)
	if err != nil {
		return broker.Account{}, err
	}
	open := f.open()
	b.applyOpenCosts(ctx, open)
	account.Balances = fundsOf(segments, open)
	account.Equity = account.Equity.Add(f.pledged)
	b.applyQuotes(ctx, open)
	for _, p := range open {
		held := b.describePosition(ctx, p)
		held.StopLoss, held.TakeProfit = k.exitsOf(p)
		if held.StopLoss != nil {
			held.StopProblem = user.saleProblem(p, k.now)
		}
		switch {
		case held.Holding || held.Class == api.Option: // paid for in full, and so gone from the funds
			account.Equity = account.Equity.Add(p.units.Mul(held.CurrentPrice))
		case p.Product == funded: // its value less the loan, which is its cost less the margin that was paid
			paid := p.ownFunds.Mul(decimal.Min(p.units, p.opening.units))
			account.Equity = account.Equity.Add(paid).Add(held.UnrealizedPnl)
		}
		account.MarginUsed, account.UnrealizedPnl =
			account.MarginUsed.Add(held.Margin), account.UnrealizedPnl.Add(held.UnrealizedPnl)
		account.Positions = append(account.Positions, held)
	}
	account.Cash, account.Equity = account.Cash.Round(2), account.Equity.Round(2)
	return account, nil
}

// fundsOf leaves holdings and options out of equity. Kite gives no equity. Its net is what is free, so credit comes
// off that and blocked margin goes back on.
func fundsOf(segments map[string]segmentFunds, open []*position) api.Balances {
	balances := api.Balances{Currency: india.Currency, Available: segments["equity"].Net.Round(2)}
	for name, funds := range segments {
		own := funds.Net.Sub(funds.Available.Collateral).Sub(funds.Available.Adhoc).
			Add(funds.Utilised.Span).Add(funds.Utilised.Exposure)
		// Kite's samples disagree on the sign of a loss, so the positions decide it.
		unrealised := funds.Utilised.Unrealised.Abs()
		if dayProfit(name, open).IsNegative() {
			unrealised = unrealised.Neg()
		}
		balances.Cash = balances.Cash.Add(own).Sub(unrealised)
		balances.Equity = balances.Equity.Add(own)
	}
	return balances
}

// dayProfit is the unrealised profit since the last settlement, of a segment's positions that are held on margin.
func dayProfit(segment string, open []*position) (profit api.Decimal) {
	for _, p := range open {
		paidFor := p.Product == delivery || p.Product == funded || p.class() == api.Option
		if !paidFor && (p.class() == api.Commodity) == (segment == "commodity") {
			from := cmp.Or(remote.NilIfZero(p.marked), &p.price)
			profit = profit.Add(p.last.Sub(*from).Mul(p.units))
		}
	}
	return profit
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
