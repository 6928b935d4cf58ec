package desk

import (
	"cmp"
	"context"

	"github.com/tickside/tickside/api"
)

// SettleOrder answers settle_order. Should the broker later show the order, its word replaces the operator's.
func (d *Desk) SettleOrder(ctx context.Context, request *api.SettleRequest) (*api.Order, error) {
	return act(ctx, d, request.AccountKey, api.SettleOrder.Name, request, func(s *session) (*api.Order, error) {
		r, err := s.order(request.OrderID)
		if err != nil {
			return nil, err
		}
		filled := request.FilledQuantity
		if request.Status == api.Filled {
			filled = cmp.Or(filled, &r.Quantity)
		}
		switch {
		case r.Status != api.Unknown:
			return nil, r.notWorking("settled: only an unknown one can")
		case filled != nil && (request.Status == api.Rejected || filled.GreaterThan(r.Quantity) || request.Status == api.Filled && !filled.Equal(r.Quantity)):
			return nil, api.Errorf(api.InvalidArgument, "the order is for %s; one that filled in part is cancelled or expired", r.Quantity).At("filledQuantity")
		case filled != nil:
			s.fillTo(r, *filled)
			r.AveragePrice = cmp.Or(request.AveragePrice, r.AveragePrice)
		}
		r.Settled = true
		s.setStatus(r, request.Status, "an operator settled it: "+cmp.Or(request.Reason, "no reason was given"))
		s.noteOrder(r)
		if err := s.catchUp(); err != nil { // a fill needs its stop
			return nil, err
		}
		return r.outcome()
	})
}
