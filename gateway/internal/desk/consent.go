package desk

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/risk"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// A strategy run is approved as an order is: by a record in the ledger, which approve_order ends as filled.

// RunConsent asks an operator to approve a run.
type RunConsent struct {
	// ID is the record's clientOrderID. Asking again under it does nothing.
	ID, RunID, Requester string
	Proposal             *api.RunProposal
	// Summary says what is being approved, for where there is no room for the proposal.
	Summary  string
	Warnings []string
}

// AsksApproval reports whether the account has any entry wait for an operator. A run's sizes grow with its equity, so
// it needs approval even where only large orders do.
func (v *Inspection) AsksApproval() bool {
	return v.session.Policy.Approval.MayAsk(v.session.Broker.Mode() == api.Live)
}

// AskToRun puts a run before the operators.
func (d *Desk) AskToRun(ctx context.Context, key string, consent *RunConsent) error {
	return d.command(ctx, key, task{continuesOrders: true}, func(s *session) error {
		o, err := s.Find(ledger.ByClientID, consent.ID)
		if o != nil || err != nil {
			return err
		}
		o = s.NewOrder(api.OrderParams{Type: api.StrategyRun}, consent.ID)
		o.Amendment = &ledger.Amendment{Run: consent.Proposal}
		o.RunID, o.Requester = consent.RunID, consent.Requester
		s.holdForApproval(o, api.Approval{Kind: api.ApprovesRun, Currency: consent.Proposal.Currency},
			risk.Result{Warnings: consent.Warnings, Exposure: runExposure(consent.Proposal)}, consent.Summary)
		s.AuditOwn("ask to run", o.OrderID, string(o.Status))
		return nil
	})
}

// runExposure is a run's capital, and the part of it that is lost when its entries pause.
func runExposure(run *api.RunProposal) api.Exposure {
	exposure := api.Exposure{Value: run.Capital}
	if run.MaxDrawdownPct > 0 {
		exposure.Risk = new(sizing.PercentOf(run.Capital, decimal.NewFromFloat(run.MaxDrawdownPct)).Round(2))
	}
	return exposure
}

func (s *session) approveRun(o *ledger.Order) (*api.Order, error) {
	s.Transition(o, ledger.ByDesk, api.Accepted, "")
	s.Transition(o, ledger.ByDesk, api.Filled, "approved; the run's orders pass the limits without asking again")
	s.AuditOrder(o)
	return o.Reply(), nil
}
