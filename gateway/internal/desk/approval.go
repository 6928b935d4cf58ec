package desk

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/risk"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// mostGrowthPct is how far the value or the risk may have grown, with the price, since an operator was shown it.
const mostGrowthPct = 50

// holdForApproval makes the record wait. The approval says what is asked, and gets its figures and its requester here.
func (s *session) holdForApproval(o *ledger.Order, approval api.Approval, result risk.Result, reason string) {
	approval.Exposure, approval.Before = result.Exposure, result.Before
	approval.Currency = cmp.Or(approval.Currency, s.Snapshot.Currency)
	approval.RequestedBy, approval.Surface = o.Requester, s.Request.Caller.Surface
	if o.Proposal() != nil { // the runner asks, on its caller's behalf
		approval.Surface = ""
	}
	approval.Summary = approvalSummary(o, &approval)
	o.Approval, o.Warnings, o.WiderStop = &approval, result.Warnings, result.WiderStop
	s.Transition(o, ledger.ByDesk, api.PendingApproval, reason)
	o.ExpiresAt = new(s.Now().Add(time.Duration(s.Policy.ApprovalMinutes) * time.Minute).Truncate(time.Second))
}

func (s *session) expireApprovals() {
	for _, o := range s.Orders {
		if o.Status == api.PendingApproval && !s.Now().Before(*o.ExpiresAt) {
			s.Transition(o, ledger.ByDesk, api.Expired, "nobody approved it in time")
			s.AuditOwn("expire", o.OrderID, string(api.Expired))
		}
	}
}

func (s *session) pendingOrder(id string) (*ledger.Order, error) {
	o, err := s.Order(id)
	if err == nil && o.Status != api.PendingApproval {
		err = o.NotWorking("approved or rejected")
	}
	return o, err
}

// ApproveOrder answers approve_order. The order is checked again, at today's prices and limits.
func (d *Desk) ApproveOrder(ctx context.Context, request *api.DecisionRequest) (*api.Order, error) {
	return withWarnings(ctx, func(ctx context.Context) (order *api.Order, err error) {
		err = d.command(ctx, request.AccountKey, audited(api.ApproveOrder.Name, request), func(s *session) (err error) {
			order, err = s.approveOrder(request)
			return err
		})
		if err != nil {
			return nil, err
		}
		return d.awaitOutcome(ctx, order)
	})
}

func (s *session) approveOrder(request *api.DecisionRequest) (*api.Order, error) {
	o, err := s.pendingOrder(request.OrderID)
	switch {
	case err != nil:
		return nil, err
	case o.Requester != "" && o.Requester == s.Request.Caller.Key:
		return nil, api.Errorf(api.Forbidden,
			"a key cannot approve its own order; use another Operator key, or tickside call")
	case s.AccountErr != nil:
		return nil, s.AccountErr
	}
	s.approved, s.approving = true, o
	if o.Proposal() != nil {
		return s.approveRun(o)
	}
	if o.Amendment != nil {
		return s.applyChange(o)
	}
	p, err := s.planApproved(o)
	if err == nil {
		err = s.checkFeatures(p)
	}
	if err == nil {
		err = s.reduceRestingExitsFor(p)
	}
	if err != nil {
		return nil, err
	}
	return s.submit(o, p)
}

// checkAsShown refuses what is being approved if calls made since would make it more than the operator was shown.
func (s *session) checkAsShown(result *risk.Result, terms api.OrderParams) {
	if s.approving == nil || !result.AddsRisk {
		return
	}
	shown := s.approving
	sameTerms := samePrices(terms, shown.OrderParams()) && terms.Type == shown.Type && terms.TIF == shown.TIF &&
		terms.Side == shown.Side && !terms.Quantity.GreaterThan(shown.Quantity)
	if shown.Amendment != nil && !sameTerms {
		result.Violations.Add("approval", "the order or position has changed since this change was asked for, "+
			"so the result would not be the one shown; ask for the change again")
	}
	shownStop := cmp.Or(shown.WiderStop, shown.StopLoss)
	if result.WiderStop != nil && risk.Looser(terms.Side.Direction(), result.WiderStop, shownStop) {
		result.Violations.Add("approval", "since this was asked for, another entry in %s has been given the wider "+
			"stop %s, which could replace the one shown; cancel that entry, or ask again", terms.Symbol,
			result.WiderStop)
	}
	if shown.Approval != nil && len(result.Violations) == 0 {
		checkGrowth(result, "value", &shown.Approval.Value, &result.Exposure.Value)
		checkGrowth(result, "risk", shown.Approval.Risk, result.Exposure.Risk)
	}
}

// checkGrowth refuses a figure that is now far above the one that was shown. A nil one has no cap.
func checkGrowth(result *risk.Result, name string, shown, now *api.Decimal) {
	const advice = "; ask for it again"
	switch {
	case shown == nil:
	case now == nil:
		result.Violations.Add("approval", "the %s was shown as %s, and would now have no cap"+advice, name, shown)
	case now.Sub(*shown).GreaterThan(sizing.PercentOf(*shown, decimal.NewFromInt(mostGrowthPct))):
		result.Violations.Add("approval", "the %s was shown as %s, and would now be %s"+advice, name, shown, now)
	}
}

func (s *session) planApproved(o *ledger.Order) (*plan, error) {
	if o.Legs != nil {
		p, err := s.planLegs(&api.OrderRequest{Legs: o.PlainLegs(), Type: o.Type, LimitPrice: o.LimitPrice, TIF: o.TIF})
		if err != nil {
			return nil, err
		}
		for i, leg := range p.Legs {
			leg.MustClose(o.Trades[i].Closes, "leg")
		}
		return p, nil
	}
	market, err := s.Quote(o.Symbol)
	if err != nil {
		return nil, err
	}
	return s.planAgain(o, market), s.heldAccount().CheckContract(market.Instrument)
}

// applyChange makes an approved change. Its record is ended first, so that no crash can leave it to be approved twice.
func (s *session) applyChange(o *ledger.Order) (*api.Order, error) {
	const unrecorded = "it was approved, but whether the change was made is not recorded; " +
		"check get_orders and get_positions"
	s.Transition(o, ledger.WriteAhead, api.Expired, unrecorded)
	err := s.makeChange(o.Amendment)
	switch {
	case err == nil:
		s.Transition(o, ledger.ByDesk, api.Filled, "approved, and the change was made")
	case api.HasCode(err, api.OutcomeUnknown):
		s.Transition(o, ledger.ByDesk, api.Expired, unrecorded)
	default:
		s.Transition(o, ledger.ByDesk, api.Rejected, api.AsError(err).Message)
	}
	s.AuditOrder(o)
	return o.Reply(), err
}

func (s *session) makeChange(change *ledger.Amendment) error {
	switch {
	case change.Order != nil:
		return withArguments(change.Order, s.changeOrder)
	case change.Position != nil:
		return withArguments(change.Position, s.modifyPosition)
	}
	target, err := s.Order(change.CancelOrder)
	if err == nil {
		_, err = s.cancelForCaller(target)
	}
	return err
}

func withArguments[In, Out any](stored []byte, run func(*In) (Out, error)) error {
	request := new(In)
	err := json.Unmarshal(stored, request)
	if err == nil {
		_, err = run(request)
	}
	return err
}

// RejectOrder answers reject_order.
func (d *Desk) RejectOrder(ctx context.Context, request *api.DecisionRequest) (*api.Order, error) {
	return runCommand(ctx, d, api.RejectOrder, request.AccountKey, request, (*session).rejectOrder)
}

func (s *session) rejectOrder(request *api.DecisionRequest) (*api.Order, error) {
	o, err := s.pendingOrder(request.OrderID)
	if err != nil {
		return nil, err
	}
	s.Transition(o, ledger.ByDesk, api.Rejected, "an operator rejected it: "+
		cmp.Or(request.Reason, "no reason was given"))
	s.AuditOrder(o)
	return o.Outcome()
}
