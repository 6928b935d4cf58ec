package desk

import (
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/risk"
)

// CheckChange answers check_change, by the same steps as modify_order and modify_position.
func (d *Desk) CheckChange(ctx context.Context, request *api.ChangeRequest) (*api.ChangeCheck, error) {
	return withWarnings(ctx, func(ctx context.Context) (*api.ChangeCheck, error) {
		return read(ctx, d, api.AccountQuery{AccountRef: request.AccountRef},
			func(s *session) (*api.ChangeCheck, error) {
				if request.OrderID != "" {
					return s.previewOrderChange(request.OfOrder())
				}
				return s.previewPositionChange(request.OfPosition())
			})
	})
}

func (s *session) previewOrderChange(request *api.ModifyOrderRequest) (*api.ChangeCheck, error) {
	o, err := s.modifiableOrder(request.OrderID)
	if err != nil {
		return nil, err
	}
	p, err := s.planChange(o, request)
	if err != nil {
		return nil, err
	}
	account, before := s.accountFor(p.Order), *p.Order
	before.OrderParams, before.PriceCap = p.Replaces.OrderParams, p.Replaces.PriceCap
	s.fitCap(o.Cap, p.Order, account.CheckChange)
	return s.changeCheck(account.CheckChange(p.Order), account.OrderTerms(&before), account.OrderTerms(p.Order)), nil
}

func (s *session) previewPositionChange(request *api.ModifyPositionRequest) (*api.ChangeCheck, error) {
	position, err := s.namedPosition(request.PositionRef)
	if err != nil {
		return nil, err
	}
	after, _, result, err := s.checkPositionChange(position, request)
	if err != nil {
		return nil, err
	}
	account, held := s.heldAccount(), s.protection.RiskPosition(position)
	before := risk.PlanBracket(after.Market, &held, api.Exits{})
	return s.changeCheck(result, account.PositionTerms(&held, before), account.PositionTerms(&held, after)), nil
}

func (s *session) changeCheck(result risk.Result, before, after api.ChangeTerms) *api.ChangeCheck {
	return &api.ChangeCheck{
		AccountHeader: s.Header(), Currency: s.Snapshot.Currency, Before: before, After: after,
		Passed: len(result.Violations) == 0, Violations: append([]api.Violation{}, result.Violations...),
		NeedsApproval: result.NeedsApproval, Warnings: result.Warnings,
	}
}
