package mt5

import (
	"context"
	"fmt"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
)

// accountState is the account as the terminal has it.
type accountState struct {
	orders    []order
	positions []position
	account   *account
	terminal  terminal
}

func (k *accountState) position(matches func(position) bool) *position {
	if i := slices.IndexFunc(k.positions, matches); i >= 0 {
		return &k.positions[i]
	}
	return nil
}

// held finds a position on one side: a netted one keeps its id when it is reversed.
func (k *accountState) held(id string, side api.Direction) (*position, error) {
	found := k.position(func(p position) bool {
		return p.Identifier.String() == id && p.Type.side().Direction() == side
	})
	if found == nil {
		return nil, broker.Rejected("MetaTrader 5: the %s position %s is no longer open", side, api.Excerpt(id))
	}
	return found, nil
}

// readState fails where the bridge would pass a failed read off as an empty list.
func (b *Broker) readState(ctx context.Context) (k accountState, err error) {
	for range 2 { // a position may open between two of the reads
		k.orders, err = get[[]order](ctx, b, "/orders", nil)
		if err != nil {
			return k, err
		}
		k.positions, err = get[[]position](ctx, b, "/positions", nil)
		if err != nil {
			return k, err
		}
		k.account, err = b.readAccount(ctx)
		if err != nil {
			return k, err
		}
		k.terminal, err = b.terminal(ctx)
		if err != nil {
			return k, err
		}
		// On an exchange, pending orders tie up margin too.
		inUse := k.account.Margin.IsPositive() && (len(k.orders) == 0 || !k.account.Profit.IsZero())
		// Positions that hedge each other may tie up none, but still float.
		if len(k.positions) > 0 || !inUse && (!k.account.hedges() || k.account.Profit.IsZero()) {
			return k, b.checkLoaded(ctx, &k)
		}
	}
	return k,
		broker.Unavailable("MetaTrader 5: the terminal lists no positions, yet has %s of margin in use and %s of "+
			"open profit, so the list cannot be trusted", k.account.Margin, k.account.Profit)
}

// checkLoaded fails for a terminal that has restarted, and has neither its positions nor their margin yet.
func (b *Broker) checkLoaded(ctx context.Context, k *accountState) error {
	listed := metatrader.OpenPositions{Account: k.account.id()}
	for _, p := range k.positions {
		listed.Add(p.Identifier.String(), p.Millis/1000)
	}
	return b.guard.Check(listed, k.account.Balance.Decimal, func(last metatrader.OpenPositions) (bool, error) {
		deals, err := history[deal](ctx, b, "deals", last.Since)
		stillOpen := func(id string) bool { return !dealsAddUpTo(deals, id, api.Decimal{}) }
		return !slices.ContainsFunc(last.IDs, stillOpen), err
	})
}

// readStateForWrite is readState for a write, which the desk checked against the account that it last saw.
func (b *Broker) readStateForWrite(ctx context.Context) (accountState, error) {
	k, err := b.readState(ctx)
	if err != nil {
		return k, err
	}
	return k, b.checkSame(k.account)
}

// checkSame fails if the terminal has changed accounts since Account last answered.
func (b *Broker) checkSame(a *account) error {
	if reported := b.reportedID.Load(); reported != nil && *reported != a.id() {
		return broker.Unavailable("MetaTrader 5: the terminal has just been switched to another account")
	}
	return nil
}

// Fills fails if the deals that it read may be those of another account.
func (b *Broker) Fills(ctx context.Context, cursor string) ([]broker.Fill, string, error) {
	ctx, end := b.queue.startAccountCall(ctx)
	defer end()
	fills, next, err := b.readFills(ctx, cursor)
	if err != nil || len(fills) == 0 && next == cursor {
		return fills, next, err
	}
	a, err := b.readAccount(ctx)
	if err == nil {
		err = b.checkSame(a)
	}
	if err != nil {
		return nil, "", err
	}
	return fills, next, nil
}

// id includes the server, as a login is unique only there.
func (a *account) id() string { return fmt.Sprintf("%d@%s", a.Login, a.Server) }

func (b *Broker) readAccount(ctx context.Context) (*account, error) {
	a, err := get[account](ctx, b, "/account", nil)
	if err != nil {
		return nil, err
	}
	if a.Login == 0 || a.Currency == "" || a.TradeMode == nil || a.MarginMode == nil {
		return nil,
			broker.Unavailable("MetaTrader 5: the terminal does not describe its account; check that it is logged " +
				"in, and that url ends in /broker/account")
	}
	b.lastAccount.Store(&a)
	return &a, nil
}

// knownAccount is for what seldom changes: the currency and the leverage.
func (b *Broker) knownAccount(ctx context.Context) (*account, error) {
	if a := b.lastAccount.Load(); a != nil {
		return a, nil
	}
	return b.readAccount(ctx)
}

// Account reads the balances, positions and pending orders.
func (b *Broker) Account(ctx context.Context) (broker.Account, error) {
	ctx, end := b.queue.startAccountCall(ctx)
	defer end()
	k, err := b.readState(ctx)
	if err != nil {
		return broker.Account{}, err
	}
	a := k.account
	state := broker.Account{ID: a.id(), Balances: api.Balances{
		Currency: a.Currency, Cash: a.Balance.Decimal, Equity: a.Equity.Decimal,
		MarginUsed: a.Margin.Decimal, UnrealizedPnl: a.Profit.Decimal, Available: a.MarginFree.Decimal,
	}}
	for _, o := range k.orders {
		if o.byServer() { // a position's own stop or target, on its way to being filled
			continue
		}
		state.Working = append(state.Working, b.describeWorking(ctx, &o))
	}
	for _, p := range k.positions {
		state.Positions = append(state.Positions, b.describePosition(ctx, &p, a))
	}
	if ctx.Err() != nil { // symbols went unread for want of time
		return broker.Account{}, broker.Unavailable("MetaTrader 5 did not answer in time")
	}
	b.reportedID.Store(new(a.id()))
	return state, nil
}

// describePosition never fails: a symbol without terms or a rate stops entries, but must not block an exit.
func (b *Broker) describePosition(ctx context.Context, p *position, a *account) broker.Position {
	var rate api.Decimal
	s, err := b.heldSpec(ctx, p.Symbol)
	if err == nil {
		rate, err = b.rate(ctx, &s, a)
	} else {
		err = unknownSizeError(p.Volume, err)
	}
	var problem string
	if err != nil {
		problem = api.AsError(err).Message
	}
	quantity := s.contract().Units(p.Volume.Decimal)
	return broker.Position{
		Position: api.Position{
			PositionID: p.Identifier.String(), Symbol: p.Symbol, Side: p.Type.side().Direction(), Quantity: quantity,
			AveragePrice: p.Open.Decimal, CurrentPrice: p.Current.Decimal, UnrealizedPnl: p.Profit.Add(p.Swap.Decimal),
			StopLoss: metatrader.Level(p.SL.Decimal), TakeProfit: metatrader.Level(p.TP.Decimal), PriceProblem: problem,
		},
		Class: s.class(), Margin: quantity.Mul(p.Current.Decimal).Mul(rate).DivRound(s.leverage(a), 2),
		// On a netting account it is unconfirmed that the server refuses a ticket that has gone; see closeWasLost.
		ClosesByTicket: a.hedges(), ClosesOnlyAtMarket: true,
	}
}

func unknownSizeError(lots number, cause error) error {
	return broker.Unavailable("its %s lots cannot be given in units, so use the terminal for it: %s", lots,
		api.AsError(cause).Message)
}
