package desk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// legsWithin is how long after its start an order that goes leg by leg may still send one.
const legsWithin = 30 * time.Second

// planLegs plans options on one underlying as one order. Purchases come first, so that no sale precedes its hedge.
func (s *session) planLegs(request *api.OrderRequest) (*plan, error) {
	var parts []*plan
	for i, leg := range request.Legs {
		market, err := s.marketFor(leg.Symbol)
		if err != nil {
			return nil, err
		}
		part, err := s.planAt(market, &api.OrderRequest{Side: leg.Side, Size: api.Size{Quantity: &leg.Quantity}, Type: api.Market, TIF: api.GTC})
		if err != nil {
			return nil, err
		}
		clashes := func(other *plan) bool {
			return sameSymbol(other.Symbol, part.Symbol) || !sameSymbol(other.underlying(), part.underlying())
		}
		if part.Instrument.Option == nil || slices.ContainsFunc(parts, clashes) {
			return nil, api.Errorf(api.InvalidArgument, "legs must be different options on one underlying, and %s is not; place anything else as its own order", part.Symbol).At(fmt.Sprintf("legs[%d].symbol", i))
		}
		if part.closes == "" && s.opposite(part.Symbol, part.Side) != nil {
			part.violates("position", "a leg may not reverse the position in %s; close it first", part.Symbol)
		} else if part.closes != "" {
			part.Side = s.position(part.closes).Side.Closing()
		}
		parts = append(parts, part)
	}
	slices.SortStableFunc(parts, func(a, b *plan) int { return cmp.Compare(a.direction(), b.direction()) })
	p := &plan{legs: parts, Market: parts[0].Market}
	p.Terms = api.Combination(p.asLegs())
	p.Type, p.TIF, p.LimitPrice = request.Type, request.TIF, limitOnTick(request.LimitPrice, p.Instrument.Tick, api.Long)
	if p.Type == api.Limit && !s.fillsLegsTogether() {
		return nil, api.Errorf(api.Unsupported, "the broker of account %s takes legs one by one, so it cannot keep to a net price; use a market order. Nothing was sent", s.Key).At("type")
	}
	return p, nil
}

func (s *session) fillsLegsTogether() bool { return s.Broker.Capabilities(api.Option).MultiLeg }

func (p *plan) asLegs() (legs []api.Leg) {
	for _, part := range p.legs {
		legs = append(legs, api.Leg{Symbol: part.Symbol, Side: part.Side, Quantity: part.Quantity})
	}
	return legs
}

// isExit reports whether the order only lowers risk. It is known once the plan has been checked.
func (p *plan) isExit() bool {
	reduces := p.closes != "" || p.legs != nil && p.allLegsClose()
	return reduces && !p.uncovers && !p.effect.RaisesRisk()
}

func (p *plan) allLegsClose() bool {
	return !slices.ContainsFunc(p.legs, func(leg *plan) bool { return leg.closes == "" })
}

// legsRisk is the most that checked legs can lose together, in the account's currency, or nil if they uncover a short.
// Where their cover is already held, it is what they add to that.
func (s *session) legsRisk(p *plan) *api.Decimal {
	switch {
	case len(holdings(p.trades()).Uncovered()) == 0:
		return new(p.worth())
	case p.uncovers || p.isExit():
		return nil
	}
	return new(s.margin(p))
}

// checkLegs is check for an order of several legs, whose hedges stand in for a stop.
func (s *session) checkLegs(p *plan) {
	for _, part := range p.legs {
		p.violations = append(p.violations, part.violations...)
	}
	if p.isExit() {
		return
	}
	s.checkAccount(p)
	s.checkNothingMissing(p)
	limits, slots, gross := s.Policy.Limits, s.slots(p.replaces), decimal.Zero
	before := len(slots)
	for _, part := range p.legs {
		part.violations = nil
		s.checkSymbol(part)
		s.checkAge(part)
		p.violations, gross = append(p.violations, part.violations...), gross.Add(part.valueOf(part.Terms, part.Quantity))
		slots[strings.ToUpper(part.Symbol)] = true
	}
	if p.overpayment().GreaterThan(sizing.PercentOf(gross, limits.PriceCollarPct)) {
		p.violates("priceCollarPct", "limitPrice %s is more than %s%% of the legs' prices through their net debit of %s; a credit is below 0",
			p.LimitPrice, limits.PriceCollarPct, holdings(p.trades()).Debit().Div(p.Quantity))
	}
	s.checkValue(p)
	if len(slots) > max(before, limits.MaxOpenPositions) {
		p.violates("maxOpenPositions", "each leg is a position, which would make %d, and the limit is %d", len(slots), limits.MaxOpenPositions)
	}
	s.checkOptionLimits(p)
}

// recordLegs notes what the order does to options, for the limits to count.
func (s *session) recordLegs(r *record, p *plan) {
	r.Trades, r.Legs, r.Reduces = p.trades(), nil, p.legs != nil && p.isExit()
	r.RaisesRisk = p.closes != "" && !p.isExit()
	for i, leg := range p.asLegs() {
		r.Legs, r.Trades[i].Held = append(r.Legs, api.FilledLeg{Leg: leg}), s.heldIn(leg.Symbol)
	}
}

// heldIn is the position in an option, below 0 for a short.
func (s *session) heldIn(symbol string) api.Decimal {
	if position := s.positionWhere(func(held *broker.Position) bool { return sameSymbol(held.Symbol, symbol) }); position != nil {
		return asTrade(position).Quantity
	}
	return decimal.Zero
}

// takesFrom is by how much the order may yet reduce a position.
func (r *record) takesFrom(position *broker.Position) api.Decimal {
	for _, t := range r.coming() {
		if t.Closes == position.PositionID && t.Quantity.Sign() != asTrade(position).Quantity.Sign() {
			return t.Quantity.Abs()
		}
	}
	return decimal.Zero
}

// legsClosing returns the orders at the broker of which one leg reduces the position.
func (s *session) legsClosing(position *broker.Position) (closing []*record) {
	for _, r := range s.records {
		if r.Legs != nil && !r.Waiting && r.takesFrom(position).IsPositive() {
			closing = append(closing, r)
		}
	}
	return closing
}

// followLegs notes the fills that every leg's position now shows, and cancels a resting order that has a leg with too little left to close.
func (s *session) followLegs() error {
	for _, r := range s.records {
		if r.Legs == nil {
			continue
		}
		if err := s.copyLegFills(r); err != nil {
			return err
		}
		if r.unseen() && (s.lagIsOver(r) || !slices.ContainsFunc(r.Trades, func(t trade) bool { return t.Held.Equal(s.heldIn(t.Symbol)) })) {
			r.Seen = r.FilledQuantity
			for i := range r.Trades {
				r.Trades[i].Held = s.heldIn(r.Trades[i].Symbol)
			}
		}
		crossesFlat := func(t trade) bool {
			return t.Closes != "" && !s.isMissing(t.Closes) && s.heldIn(t.Symbol).Add(t.Quantity).Sign() == t.Quantity.Sign()
		}
		if !r.inFlight() && !r.unseen() && slices.ContainsFunc(r.coming(), crossesFlat) {
			if err := s.cancelOwn(r, "the position that one of its legs was to close has been closed"); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyLegFills shows in an order what its legs that were sent alone have filled.
func (s *session) copyLegFills(r *record) error {
	for i, leg := range r.Legs {
		if leg.OrderID == "" {
			continue
		}
		part, err := s.order(leg.OrderID)
		if err != nil {
			return err
		}
		r.Legs[i].FilledQuantity, r.Legs[i].AveragePrice = part.FilledQuantity, part.AveragePrice
	}
	return nil
}

// checkSameLeg refuses a leg that was to close a position and would now open one, or the other way round.
func (p *plan) checkSameLeg(asked trade) {
	if p.closes != asked.Closes {
		p.violates("position", "the position in %s has changed since, so this leg would no longer do what was asked", p.Symbol)
	}
}

func (r *record) legs() (legs []api.Leg) {
	for _, leg := range r.Legs {
		legs = append(legs, leg.Leg)
	}
	return legs
}

// sendNextLegs moves on every order that goes leg by leg. The ledger holds its place, so another session or process can.
func (s *session) sendNextLegs() error {
	for _, r := range s.records {
		if s.desk.readOnly && !r.Reduces {
			continue
		}
		for going := r.Legs != nil && r.Waiting; going && s.unread == nil; {
			var err error
			if going, err = s.sendNextLeg(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// sendNextLeg sends a leg only when all before it have filled. So a failure leaves, at worst, a hedge with nothing to hedge.
func (s *session) sendNextLeg(r *record) (sent bool, err error) {
	if err := s.copyLegFills(r); err != nil {
		return false, err
	}
	debit := decimal.Zero
	for i := range r.Legs {
		leg := &r.Legs[i]
		if leg.OrderID == "" {
			if s.now().Sub(r.CreatedAt) > legsWithin && s.now().Sub(r.SentAt) > legsWithin {
				s.abandonLegs(r, i, "too much time had passed")
				return false, nil
			}
			return true, s.onItsOwn("leg "+leg.Symbol+" of order "+r.OrderID, func() (*api.Order, error) { return s.submitLeg(r, i) })
		}
		part, err := s.order(leg.OrderID)
		if err != nil {
			return false, err
		}
		switch {
		case !part.Status.Final() || part.Status == api.Filled && part.unseen():
			return false, nil
		case part.Status != api.Filled:
			s.abandonLegs(r, i, cmp.Or(part.Reason, "it was "+string(part.Status)))
			return false, nil
		}
		debit = debit.Add(leg.Signed().Mul(*cmp.Or(part.AveragePrice, &decimal.Zero)))
	}
	r.FilledQuantity, r.Seen, r.AveragePrice = r.Quantity, r.Quantity, new(debit.Div(r.Quantity))
	s.setStatus(r, api.Filled, "")
	return false, nil
}

func (s *session) submitLeg(r *record, i int) (*api.Order, error) {
	leg := &r.Legs[i]
	p, err := s.planOrder(&api.OrderRequest{Symbol: leg.Symbol, Side: leg.Side, Size: api.Size{Quantity: &leg.Quantity}, Type: api.Market, TIF: api.GTC})
	if err != nil {
		s.abandonLegs(r, i, api.AsError(err).Message)
		return nil, nil
	}
	p.checkSameLeg(r.Trades[i])
	part := s.newRecord(p.Terms, "")
	p.partOfLegs, part.Requester, leg.OrderID = true, r.Requester, part.OrderID
	return s.submit(part, p)
}

// abandonLegs stops at leg i. What has filled stays: closing it is the caller's decision.
func (s *session) abandonLegs(r *record, i int, cause string) {
	reason := fmt.Sprintf("leg %d of %d (%s %s) did not fill, so no later one was sent: %s", i+1, len(r.Legs), r.Legs[i].Side, r.Legs[i].Symbol, cause)
	if r.Legs[0].FilledQuantity.IsZero() {
		s.refuse(r, api.BrokerRejected, reason+". Nothing was traded")
		return
	}
	s.setStatus(r, api.OrderCancelled, reason+". The legs that filled are still held; see legs")
}
