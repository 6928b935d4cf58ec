package desk

import (
	"cmp"
	"context"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
)

// SettleOrder answers settle_order. Should the broker later show the order, its word replaces the operator's.
func (d *Desk) SettleOrder(ctx context.Context, request *api.SettleRequest) (*api.Order, error) {
	return runCommand(ctx, d, api.SettleOrder, request.AccountKey, request, (*session).settleOrder)
}

func (s *session) settleOrder(request *api.SettleRequest) (*api.Order, error) {
	named, err := s.Order(request.OrderID)
	if err != nil {
		return nil, err
	}
	o := s.doubtfulPartOf(named)
	filled := request.FilledQuantity
	if request.Status == api.Filled {
		filled = cmp.Or(filled, &o.Quantity)
	}
	switch {
	case o.Status != api.Unknown:
		return nil, o.NotWorking("settled: only an unknown one can")
	case filled != nil && (request.Status == api.Rejected || filled.GreaterThan(o.Quantity) ||
		request.Status == api.Filled && !filled.Equal(o.Quantity)):
		return nil, api.Errorf(api.InvalidArgument,
			"the order is for %s; one that filled in part is cancelled or expired", o.Quantity).At("filledQuantity")
	case filled != nil:
		s.FillTo(o, *filled)
		o.AveragePrice = cmp.Or(request.AveragePrice, o.AveragePrice)
	}
	o.SetByOperator = true
	s.Transition(o, ledger.ByOperator, request.Status, "an operator settled it: "+
		cmp.Or(request.Reason, "no reason was given"))
	s.AuditOrder(o)
	if err := s.catchUp(); err != nil { // a fill needs its stop
		return nil, err
	}
	return s.outcomeOf(named, "")
}

// doubtfulPartOf returns the first unknown order of an exit, or else the order itself.
func (s *session) doubtfulPartOf(named *ledger.Order) *ledger.Order {
	for _, o := range s.Orders {
		if o.Status == api.Unknown && o.Name().OrderID == named.OrderID {
			return o
		}
	}
	return named
}
