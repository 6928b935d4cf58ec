package desk

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/risk"
)

// This file turns the ledger and the broker's account into the input of package risk.

// riskAccount returns the account as the risk checks see it now. It does no I/O.
func (s *session) riskAccount() *risk.Account {
	a := s.heldAccount()
	a.Approval, a.EntryBlocks = s.Policy.Approval, s.entryBlocks()
	if s.approved {
		a.Approval = &risk.Approval{Never: true}
	}
	if s.forbidsOrders() {
		a.OrderBlocks.Add("live", liveIsOff)
	}
	a.Orders = make([]risk.WorkingOrder, 0, len(s.records))
	for _, r := range s.records {
		if r.working() || r.unseen() {
			a.Orders = append(a.Orders, *r.asWorking())
		}
	}
	for _, t := range s.state.Positions {
		if t.mayStillBeOpen() {
			a.Unlisted = append(a.Unlisted, cmp.Or(t.Underlying, t.Symbol))
		}
	}
	return a
}

// heldAccount is the part of riskAccount that is enough for a question about positions alone.
func (s *session) heldAccount() *risk.Account {
	a := &risk.Account{
		Now: s.now(), Balances: s.book.Balances, Limits: s.Policy.Limits,
		Live: s.Broker.Mode() == api.Live, Hedging: s.Broker.Capabilities("").Hedging,
		Positions: make([]risk.Position, len(s.book.Positions)),
	}
	for i := range s.book.Positions {
		a.Positions[i] = s.riskPosition(&s.book.Positions[i])
	}
	return a
}

func (s *session) riskPosition(held *broker.Position) risk.Position {
	p := risk.Position{Position: held.Position, Class: held.Class, Option: held.Option, Margin: held.Margin}
	wanted := s.guardOf(held)
	p.RequestedStop, p.TakeProfit = wanted.Stop, wanted.Target
	p.StopLoss, _ = s.exitsInForce(held)
	if t := s.state.Positions[held.PositionID]; t != nil {
		p.RemovedStop = t.RemovedStop
	}
	return p
}

func (r *record) asWorking() *risk.WorkingOrder {
	return &risk.WorkingOrder{
		Terms: r.Terms, ID: r.OrderID, PositionID: r.PositionID, Closes: r.Closes, Trades: r.Trades, Legs: r.Legs,
		Outstanding: r.outstanding(), Filled: r.FilledQuantity, InPosition: !r.Seen.IsZero(),
		Unsent: r.Waiting, Fired: r.Fired != "", Unconfirmed: r.Status == api.Unknown, Unidentified: r.unidentified(),
	}
}

// accountFor is riskAccount, after asking the broker about any external order that can matter to this one.
func (s *session) accountFor(o *risk.Order) *risk.Account {
	bracketed := o.Closes == "" && risk.HasBracket(o.Terms) && !s.Policy.Limits.AllowNakedOptions
	mayCover := o.Instrument.AssetClass == api.Stock && (bracketed || s.opposite(o.Symbol, o.Side) != nil)
	if !o.Triggered && (o.Instrument.Option != nil || mayCover) {
		s.identifyExternalOrders()
	}
	return s.riskAccount()
}

// unidentified reports whether it is a working order from elsewhere that may be in an option.
// The legs of one in several symbols are not known, and are left to the broker's own rules.
func (r *record) unidentified() bool {
	return r.External && !r.Identified && r.working() && !strings.Contains(r.Symbol, "+")
}

// identifyExternalOrders finds out which of the orders that were placed elsewhere are in options.
func (s *session) identifyExternalOrders() {
	for _, r := range s.records {
		if !r.unidentified() {
			continue
		}
		market, err := ask(s, func(ctx context.Context) (broker.Market, error) { return s.Broker.Terms(ctx, r.Symbol) })
		r.Identified = err == nil || api.HasCode(err, api.UnknownSymbol) || api.HasCode(err, api.Unsupported)
		if err == nil {
			r.Trades = (&risk.Order{Terms: r.Terms, Market: risk.Market(market)}).OptionTrades()
		}
	}
}

// coverWarning says that a position is a short option which lacks cover, or is "".
func (s *session) coverWarning(position *broker.Position) string {
	if position.Option == nil || position.Side == api.Long {
		return ""
	}
	a := s.heldAccount()
	return a.CoverWarning(a.Position(position.PositionID))
}

// noteUncovered logs and audits each warning once, when the positions show every fill that is known.
// It does not halt, as that would refuse the purchase of new cover.
func (s *session) noteUncovered() error {
	if slices.ContainsFunc(s.records, (*record).unseen) {
		return nil
	}
	warnings := s.heldAccount().CoverWarnings()
	for _, warning := range warnings {
		if !slices.Contains(s.state.Warnings, warning) {
			s.noteOwn("uncovered", "", warning)
			slog.Warn("a short option lacks cover", "account", s.Key, "warning", warning)
		}
	}
	s.state.Warnings = warnings
	return nil
}
