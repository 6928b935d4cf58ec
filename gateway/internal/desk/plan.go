package desk

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/internal/trading/risk"
)

// plan is an order in exact terms, and how it is to be sent.
type plan struct {
	*risk.Order
	gtt bool
	// isClose marks a market close, for which resting exits are reduced.
	isClose bool
	// position is what such a close reduces.
	position broker.Position
	// isExit marks a close that no limit can hold up, which is worked at until it is done.
	isExit bool
	// isChange marks new terms for an order that is working.
	isChange bool
	// flattens marks an exit by flatten, which has itself seen to the order of hedges.
	flattens bool
	// managed are the exits that an entry hands to its position, and priceCap limits a trigger's price.
	managed  *managed.Plan
	priceCap *managed.Cap
}

// planOrder reads the prices that a request needs, and puts it in exact terms.
func (s *session) planOrder(request *api.OrderRequest) (*plan, error) {
	if s.AccountErr != nil {
		return nil, s.AccountErr
	}
	if len(request.Legs) > 0 {
		return s.planLegs(request)
	}
	market, err := s.Quote(request.Symbol)
	if err != nil {
		return nil, err
	}
	return s.planEntry(risk.Market(market), request)
}

func (s *session) planLegs(request *api.OrderRequest) (*plan, error) {
	var markets []risk.Market
	for _, leg := range request.Legs {
		market, err := s.Quote(leg.Symbol)
		if err != nil {
			return nil, err
		}
		markets = append(markets, risk.Market(market))
	}
	order, err := s.riskAccount().PlanLegs(markets, request)
	if err != nil {
		return nil, err
	}
	if order.Type == api.Limit && !s.fillsLegsTogether() {
		return nil, api.Errorf(api.Unsupported, "the broker of account %s takes legs one by one, so it cannot "+
			"guarantee a net price; use a market order. Nothing was sent", s.Key).At("type")
	}
	return &plan{Order: order, isClose: order.IsMarketClose() && s.fillsLegsTogether()}, nil
}

// planLeg plans a leg that is sent alone. One that closes is a market close, for which resting exits make way.
func (s *session) planLeg(leg api.Leg, closes string) (*plan, error) {
	market, err := s.Quote(leg.Symbol)
	if err != nil {
		return nil, err
	}
	order, err := s.riskAccount().WithoutRestingExits().Plan(risk.Market(market), risk.LegRequest(leg))
	if err != nil {
		return nil, err
	}
	order.IsLeg = true
	order.MustClose(closes, "leg")
	return &plan{Order: order, isClose: order.IsMarketClose()}, nil
}

// planAgain plans an order that has been waiting, at today's price.
func (s *session) planAgain(o *ledger.Order, market broker.InstrumentQuote) *plan {
	order := s.riskAccount().Replan(risk.Market(market), o.AsWorking())
	return &plan{Order: order, gtt: o.GTT && o.Type != api.Market && !o.Triggered}
}

func (s *session) check(p *plan) risk.Result { return s.accountFor(p.Order).Check(p.Order) }
