package mt4

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// Account reads orders and positions from one file, so they are of one moment.
func (d *Driver) Account(ctx context.Context) (broker.Account, error) {
	return inSession(ctx, d, func(t *session) (account broker.Account, err error) {
		if err := t.checkLoaded(); err != nil {
			return account, err
		}
		b, err := t.indexOpenTickets()
		if err != nil {
			return account, err
		}
		account.ID = idOf(t.account.Number) // the Expert Advisor does not name the server
		account.Balances = api.Balances{
			Currency: t.account.Currency, Cash: t.account.Balance, Equity: t.account.Equity,
			Available: t.account.FreeMargin, MarginUsed: t.account.marginUsed(),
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

// checkLoaded fails if the list of positions is empty because the terminal is still logging in, which the EA
// does not check.
func (t *session) checkLoaded() error {
	listed := metatrader.OpenPositions{Account: t.settings.Login}
	for _, open := range t.open {
		if open.traded() {
			listed.Add(idOf(open.Number), t.utc(open.OpenTime))
		}
	}
	if used := t.account.marginUsed(); len(listed.IDs) == 0 && used.IsPositive() {
		return broker.Unavailable(service+" lists no positions, yet has %s of margin in use, so the list cannot be "+
			"trusted; the terminal may still be logging in", used)
	}
	return t.guard.Check(listed, t.account.Balance, func(last metatrader.OpenPositions) (bool, error) {
		err := t.readHistory(last.Since)
		stillOpen := func(id string) bool {
			return !slices.ContainsFunc(t.closed, func(closed ticket) bool { return idOf(closed.Number) == id })
		}
		return !slices.ContainsFunc(last.IDs, stillOpen), err
	})
}

// closesByTicket reports whether a close may be repeated. The server refuses a ticket that has been closed, so that
// is always safe. After a doubtful close it waits for a sign that the terminal is connected: a bar of the last minutes.
func (t *session) closesByTicket(held ticket) bool {
	const recent = 2 * time.Minute
	doubtful := t.journal.last(func(n *note) bool { return n.Closes == held.Number && n.doubtful() })
	return doubtful == nil || t.hasPriceSince(held.Symbol, t.now().Add(-recent))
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
	p.Class, p.ClosesByTicket = instrument.AssetClass, b.closesByTicket(t)
	p.ClosesOnlyAtMarket = true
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
