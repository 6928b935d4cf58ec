package risk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/internal/trading/sizing"
)

// LegRequest is the market order that trades one leg alone.
func LegRequest(leg api.Leg) *api.OrderRequest {
	size := api.Size{Quantity: &leg.Quantity}
	return &api.OrderRequest{Symbol: leg.Symbol, Side: leg.Side, Size: size, Type: api.Market, TIF: api.GTC}
}

// PlanLegs plans options on one underlying as one order, given the market of each leg.
// Purchases come first, so that no sale precedes its hedge.
// A market order that only closes is planned as if resting exits had made way for it.
func (a *Account) PlanLegs(markets []Market, request *api.OrderRequest) (*Order, error) {
	o, err := a.WithoutRestingExits().planLegs(markets, request)
	if err != nil || o.IsMarketClose() {
		return o, err
	}
	return a.planLegs(markets, request)
}

// IsMarketClose reports whether it is a market order that only reduces positions.
func (o *Order) IsMarketClose() bool { return o.Type == api.Market && o.onlyCloses() }

func (a *Account) planLegs(markets []Market, request *api.OrderRequest) (*Order, error) {
	var legs []*Order
	for i, asked := range request.Legs {
		leg, err := a.Plan(markets[i], LegRequest(asked))
		if err != nil {
			return nil, err
		}
		clashes := func(other *Order) bool {
			return sameSymbol(other.Symbol, leg.Symbol) || !sameSymbol(other.underlying(), leg.underlying())
		}
		if leg.Instrument.Option == nil || slices.ContainsFunc(legs, clashes) {
			return nil, api.Errorf(api.InvalidArgument, "legs must be different options on one underlying, and %s is "+
				"not; place anything else as its own order", leg.Symbol).At(fmt.Sprintf("legs[%d].symbol", i))
		}
		if leg.Closes != "" {
			leg.Side = a.Position(leg.Closes).Side.Closing()
		} else if a.opposite(leg.Symbol, leg.Side) != nil {
			leg.Violations.Add("position", "a leg may not reverse the position in %s; close it first", leg.Symbol)
		}
		legs = append(legs, leg)
	}
	slices.SortStableFunc(legs, func(x, y *Order) int { return cmp.Compare(x.direction(), y.direction()) })
	o := &Order{Legs: legs, Market: legs[0].Market}
	o.OrderParams = api.Combination(o.AsLegs())
	o.Type, o.TIF = request.Type, request.TIF
	o.LimitPrice = limitOnTick(request.LimitPrice, o.Instrument.Tick, api.Long)
	return o, nil
}

// Parts are the order's legs, or the order itself if it has none.
func (o *Order) Parts() []*Order {
	if o.Legs == nil {
		return []*Order{o}
	}
	return o.Legs
}

// AsLegs gives the legs as a caller sees them.
func (o *Order) AsLegs() (legs []api.Leg) {
	for _, leg := range o.Legs {
		legs = append(legs, api.Leg{Symbol: leg.Symbol, Side: leg.Side, Quantity: leg.Quantity})
	}
	return legs
}

// netDebit is the legs' price for one unit of the order; a credit is below 0.
func (o *Order) netDebit() api.Decimal { return holdings(o.OptionTrades()).Debit().Div(o.Quantity) }

// legsRisk is the most that the legs can lose together, in the account's currency, or nil if they uncover a short.
// Where their cover is already held, it is what they add to that.
func (c *check) legsRisk() *api.Decimal {
	switch {
	case len(holdings(c.OptionTrades()).Uncovered()) == 0:
		return new(c.value())
	case c.uncovers || c.isExit():
		return nil
	}
	return new(c.addedMargin())
}

// checkLegs applies the limits to an order of several legs, whose hedges stand in for a stop.
func (c *check) checkLegs() {
	keys, gross := c.positionKeys(c.Replaces), decimal.Zero
	allowed := max(len(keys), c.Limits.MaxOpenPositions)
	for _, leg := range c.Legs {
		alone := c.newCheck(&Order{OrderParams: leg.OrderParams, Market: leg.Market})
		alone.checkSymbol()
		alone.checkQuoteAge()
		c.Violations = append(c.Violations, alone.Violations...)
		gross = gross.Add(leg.valueOf(leg.OrderParams, leg.Quantity))
		keys[strings.ToUpper(leg.Symbol)] = true
	}
	if c.overpayment().GreaterThan(sizing.PercentOf(gross, c.Limits.PriceCollarPct)) {
		c.Violations.Add("priceCollarPct", "limitPrice %s is more than %s%% of the legs' prices through their "+
			"net debit of %s; a credit is below 0", c.LimitPrice, c.Limits.PriceCollarPct, c.netDebit())
	}
	c.checkValue()
	if len(keys) > allowed {
		c.Violations.Add("maxOpenPositions", "each leg is a position, which would make %d, and the limit is %d",
			len(keys), c.Limits.MaxOpenPositions)
	}
	c.checkOptionLimits()
}
