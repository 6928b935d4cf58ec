package oanda

import (
	"cmp"
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// read gets balances, orders and trades in one request, so they agree. Trades come oldest first.
func (b *Broker) read(ctx context.Context) (*snapshot, error) {
	reply, err := httpclient.Get[struct {
		Account           snapshot
		LastTransactionID string
	}](ctx, b.client, b.path(""), nil)
	if err != nil {
		return nil, err
	}
	s := &reply.Account
	s.LastTransactionID = reply.LastTransactionID
	if s.Currency == "" || s.LastTransactionID == "" || s.Trades == nil || s.Orders == nil {
		return nil, missingFieldError("the account's currency, trades or orders")
	}
	b.accountSettings.Store(new(s.accountSettings))
	slices.SortFunc(s.Trades, func(a, b trade) int { return cmp.Or(len(a.ID)-len(b.ID), cmp.Compare(a.ID, b.ID)) })
	for _, o := range s.Orders {
		i := slices.IndexFunc(s.Trades, func(t trade) bool { return t.ID == o.TradeID })
		if i < 0 {
			continue
		}
		switch t := &s.Trades[i]; o.Type {
		case "STOP_LOSS":
			t.stop = o.Price
		case "GUARANTEED_STOP_LOSS":
			t.guaranteedStop = o.Price
		case "TRAILING_STOP_LOSS":
			t.trailingStop = o.TrailingStopValue
		case "TAKE_PROFIT":
			t.target = o.Price
		}
	}
	return s, nil
}

// cachedSettings reads the account only if nothing has yet.
func (b *Broker) cachedSettings(ctx context.Context) (accountSettings, error) {
	if b.accountSettings.Load() == nil {
		if _, err := b.read(ctx); err != nil {
			return accountSettings{}, err
		}
	}
	return *b.accountSettings.Load(), nil
}

func (t accountSettings) positionID(instrument, tradeID string) string {
	if t.HedgingEnabled {
		return tradeID
	}
	return instrument
}

// tradesOf returns the trades that make up a position.
func (s *snapshot) tradesOf(positionID string, side api.Direction) (trades []trade) {
	for _, t := range s.Trades {
		if s.positionID(t.Instrument, t.ID) == positionID && t.side() == side {
			trades = append(trades, t)
		}
	}
	return trades
}

func (t trade) side() api.Direction { return sideOf(t.CurrentUnits).Direction() }

func (t trade) stopLoss() *api.Decimal { return cmp.Or(t.stop, t.guaranteedStop, t.trailingStop) }

// exitsOf gives the stop and the target by which all of one or more trades are
// out: the furthest of each, or none if a trade has none.
func exitsOf(trades []trade) (stop, target *api.Decimal) {
	stop, target = trades[0].stopLoss(), trades[0].target
	for _, t := range trades[1:] {
		if own := t.stopLoss(); own == nil || stop != nil && t.side().Gain(*stop, *own).IsNegative() {
			stop = own
		}
		if t.target == nil || target != nil && t.side().Gain(*target, *t.target).IsPositive() {
			target = t.target
		}
	}
	return stop, target
}

func (s *snapshot) positions() (positions []broker.Position) {
	for _, first := range s.Trades {
		id := s.positionID(first.Instrument, first.ID)
		trades := s.tradesOf(id, first.side())
		if trades[0].ID != first.ID {
			continue
		}
		p := broker.Position{Position: api.Position{PositionID: id, Symbol: first.Instrument, Side: first.side()}}
		// Both of OANDA's routes for a close refuse one with nothing left to close.
		p.ClosesByTicket, p.ClosesOnlyAtMarket = true, s.HedgingEnabled
		var cost api.Decimal
		for _, t := range trades {
			p.Quantity, cost = p.Quantity.Add(t.CurrentUnits.Abs()), cost.Add(t.CurrentUnits.Abs().Mul(t.Price))
			p.UnrealizedPnl, p.Margin = p.UnrealizedPnl.Add(t.UnrealizedPL), p.Margin.Add(t.MarginUsed)
		}
		if p.Quantity.IsPositive() {
			const places = 10
			p.AveragePrice = cost.DivRound(p.Quantity, places)
			p.StopLoss, p.TakeProfit = exitsOf(trades)
			positions = append(positions, p)
		}
	}
	return positions
}

// Account implements broker.Reader.
func (b *Broker) Account(ctx context.Context) (broker.Account, error) {
	s, err := b.read(ctx)
	if err != nil {
		return broker.Account{}, err
	}
	account := broker.Account{ID: b.accountID, Positions: s.positions(), Balances: api.Balances{
		Currency: s.Currency, Cash: s.Balance, Equity: s.NAV, MarginUsed: s.MarginUsed, UnrealizedPnl: s.UnrealizedPL,
		Available: s.MarginAvailable,
	}}
	for _, o := range s.Orders {
		if o.TradeID == "" {
			account.Working = append(account.Working, s.describe(o, nil, nil))
		}
	}
	b.value(ctx, account.Positions)
	return account, nil
}

// value adds each position's class and price. A failure only marks them, as it must not stop a close.
func (b *Broker) value(ctx context.Context, positions []broker.Position) {
	if len(positions) == 0 {
		return
	}
	var names []string
	for _, p := range positions {
		names = append(names, p.Symbol)
	}
	slices.Sort(names)
	prices, failed := b.pricing(ctx, slices.Compact(names)...)
	var listed []instrument
	if failed == nil {
		listed, failed = b.listed(ctx)
	}
	for i := range positions {
		p := &positions[i]
		if i := slices.IndexFunc(listed, func(terms instrument) bool { return terms.Name == p.Symbol }); i >= 0 {
			p.Class = listed[i].class()
		}
		switch quote, err := prices.quote(p.Symbol); {
		case err != nil:
			p.CurrentPrice, p.PriceProblem = p.AveragePrice, api.AsError(cmp.Or(failed, err)).Message
		case p.Side == api.Long:
			p.CurrentPrice = quote.Bid
		default:
			p.CurrentPrice = quote.Ask
		}
	}
}
