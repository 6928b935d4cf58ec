package desk

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/risk"
)

// This file turns the ledger and the broker's account into the input of package risk.

// riskAccount returns the account as the risk checks see it now. It does no I/O.
func (s *session) riskAccount() *risk.Account {
	a := s.heldAccount()
	if keeper, ok := s.Broker.(broker.EntryStopKeeper); ok {
		a.StopsPerEntry = keeper.KeepsStopsPerEntry()
	}
	a.Approval, a.EntryBlocks = s.Policy.Approval, s.entryBlocks()
	a.MarketOf = s.riskMarket
	if s.approved || s.strategy.ApprovedFor == s.Broker.Mode() {
		a.Approval = &risk.Approval{Never: true}
	}
	if s.ForbidsOrders() {
		a.OrderBlocks.Add("live", reconcile.LiveIsOff)
	}
	a.Orders = make([]risk.WorkingOrder, 0, len(s.Orders))
	for _, o := range s.Orders {
		if o.Working() || o.AwaitsPosition() {
			a.Orders = append(a.Orders, *o.AsWorking())
		}
	}
	for _, t := range s.State.Positions {
		if t.MayStillBeOpen() {
			a.Unlisted = append(a.Unlisted, cmp.Or(t.Underlying, t.Symbol))
		}
	}
	return a
}

func (s *session) riskMarket(symbol string) (risk.Market, error) {
	market, err := s.Quote(symbol)
	return risk.Market(market), err
}

// heldAccount is the part of riskAccount that is enough for a question about positions alone.
func (s *session) heldAccount() *risk.Account {
	a := &risk.Account{
		Now: s.Now(), Balances: s.Snapshot.Balances, Limits: s.Policy.Limits,
		Live: s.Broker.Mode() == api.Live, Hedging: s.Broker.Capabilities("").Hedging,
		Positions: make([]risk.Position, len(s.Snapshot.Positions)),
	}
	for i := range s.Snapshot.Positions {
		a.Positions[i] = s.protection.RiskPosition(&s.Snapshot.Positions[i])
	}
	return a
}

// accountFor is riskAccount, after asking the broker about any external order that can matter to this one.
func (s *session) accountFor(o *risk.Order) *risk.Account {
	bracketed := o.Closes == "" && o.HasExits() && !s.Policy.Limits.AllowNakedOptions
	mayCover := o.Instrument.AssetClass == api.Stock && (bracketed || s.Opposite(o.Symbol, o.Side) != nil)
	if !o.Triggered && (o.Instrument.Option != nil || mayCover) {
		s.identifyExternalOrders()
	}
	a := s.riskAccount()
	s.blockIfRunOwns(&a.EntryBlocks, append([]string{o.Symbol}, o.Aliases...))
	return a
}

// identifyExternalOrders finds out which of the orders that were placed elsewhere are in options.
func (s *session) identifyExternalOrders() {
	for _, o := range s.Orders {
		if !o.Unidentified() {
			continue
		}
		market, err := reconcile.Read(s.Account,
			func(ctx context.Context) (broker.InstrumentQuote, error) {
				return s.Broker.InstrumentQuote(ctx, o.Symbol)
			})
		o.Identified = err == nil || api.HasCode(err, api.UnknownSymbol) || api.HasCode(err, api.Unsupported)
		if err == nil {
			o.Trades = (&risk.Order{OrderParams: o.OrderParams(), Market: risk.Market(market)}).OptionTrades()
		}
	}
}

// describe gives a position as callers see it, with a warning if it is a short option that lacks cover.
func (s *session) describe(position *broker.Position) api.Position {
	described := s.protection.Describe(position)
	if position.Option != nil && position.Side == api.Short {
		a := s.heldAccount()
		warnings := []string{described.Warning, a.CoverWarning(a.Position(position.PositionID))}
		described.Warning = strings.Join(slices.DeleteFunc(warnings, func(w string) bool { return w == "" }), "; ")
	}
	return described
}

// noteUncovered logs and audits each warning once, when the positions show every fill that is known.
// It does not halt, as that would refuse the purchase of new cover.
func (s *session) noteUncovered() error {
	if slices.ContainsFunc(s.Orders, (*ledger.Order).AwaitsPosition) {
		return nil
	}
	warnings := s.heldAccount().CoverWarnings()
	for _, warning := range warnings {
		if !slices.Contains(s.State.Warnings, warning) {
			s.AuditOwn("uncovered", "", warning)
			slog.Warn("a short option lacks cover", "account", s.Key, "warning", warning)
		}
	}
	s.State.Warnings = warnings
	return nil
}
