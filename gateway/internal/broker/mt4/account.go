package mt4

import (
	"context"
	"fmt"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// Account reads orders and positions from one file, so they are of one moment.
func (d *Driver) Account(ctx context.Context) (broker.Account, error) {
	return inSession(ctx, d, func(t *session) (account broker.Account, err error) {
		b, err := t.indexOpenTickets()
		if err != nil {
			return account, err
		}
		account.ID = idOf(t.account.Number) // the Expert Advisor does not name the server
		account.Balances = api.Balances{
			Currency: t.account.Currency, Cash: t.account.Balance, Equity: t.account.Equity,
			Available: t.account.FreeMargin, MarginUsed: t.account.Equity.Sub(t.account.FreeMargin).Round(2),
		}
		for _, open := range t.open {
			if open.working() {
				account.Working = append(account.Working, b.entry(b.partsOf(open)))
				continue
			}
			position := b.describe(open)
			account.Positions, account.UnrealizedPnl =
				append(account.Positions, position), account.UnrealizedPnl.Add(position.UnrealizedPnl)
		}
		return account, nil
	})
}

// describe never fails, as one position without terms or a price must not block the others' exits.
func (b *ticketIndex) describe(t ticket) broker.Position {
	p := broker.Position{Position: api.Position{
		PositionID: idOf(b.first(t)), Symbol: httpclient.Redact(t.Symbol), Side: t.side().Direction(),
		Quantity:     b.units(t),
		AveragePrice: t.OpenPrice, CurrentPrice: t.OpenPrice, StopLoss: metatrader.Level(t.Stop),
		TakeProfit:    metatrader.Level(t.Target),
		UnrealizedPnl: t.Pnl.Add(t.Swap).Add(t.Commission), // the balance is charged these only at the close
	}}
	instrument, known := b.instruments[strings.ToUpper(t.Symbol)]
	if !known {
		p.PriceProblem = unknownSizeError(t)
		return p
	}
	p.Class = instrument.AssetClass
	latest, err := b.price(instrument.Symbol)
	var rate api.Decimal
	if err == nil {
		p.CurrentPrice = latest.Bid
		if p.Side == api.Short {
			p.CurrentPrice = latest.Ask
		}
		rate, err = latest.rate(instrument, b.account.Currency)
	}
	if err != nil {
		p.PriceProblem = api.AsError(err).Message
	}
	p.Margin = p.Quantity.Mul(p.CurrentPrice).Mul(rate).Div(instrument.Leverage).Round(2)
	return p
}

func unknownSizeError(t ticket) string {
	return fmt.Sprintf("its %s lots cannot be given in units; add %s to the account's symbols in the config", t.Lots,
		httpclient.Redact(t.Symbol))
}
