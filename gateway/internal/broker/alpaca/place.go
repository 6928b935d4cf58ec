package alpaca

import (
	"context"
	"math/big"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

const mostLegs = 4

// Place sends an order. A position's exits make way for a close, and are then restored.
func (d *Driver) Place(ctx context.Context, request broker.Request) (broker.Order, error) {
	place := d.placeSingle
	if len(request.Legs) > 0 {
		place = d.placeLegs
	}
	o, err := place(ctx, request)
	if err != nil {
		return broker.Order{}, err
	}
	described, err := d.describe(ctx, o)
	return described, broker.AfterWrite(err)
}

// RefusesUsedClientIDs implements broker.ClientIDChecker. Alpaca keeps an id even after its order has ended.
func (d *Driver) RefusesUsedClientIDs() bool { return true }

func (d *Driver) placeSingle(ctx context.Context, request broker.Request) (order, error) {
	found, err := d.asset(ctx, request.Symbol)
	if err != nil {
		return order{}, broker.BeforeWrite(err)
	}
	body, err := d.orderRequestOf(request, classOf(found.Symbol))
	if err != nil {
		return order{}, err
	}
	quantity, err := d.contractsIn(ctx, found.Symbol, request.Quantity)
	if err != nil {
		return order{}, broker.BeforeWrite(err)
	}
	s, err := d.readSymbolState(ctx, found.Symbol)
	if err != nil {
		return order{}, broker.BeforeWrite(err)
	}
	direction, class := request.Side.Direction(), classOf(s.Symbol)
	closing := s.reducedBy(direction)
	// Only sellShort writes an option.
	mustClose := request.Closes != "" || request.Side == api.BuyToCover ||
		request.Side == api.Sell && class != api.Stock
	if mustClose && !closing || closing && quantity.GreaterThan(s.Quantity) {
		return order{},
			broker.Rejected("the order is for more of %s than there is to close, and at Alpaca an order cannot "+
				"reverse a position; see get_positions", s.Symbol)
	}
	body.Symbol, body.Side, body.Quantity = s.Symbol, sideOf(direction), new(text(quantity))
	if class != api.Crypto {
		body.Intent = intentOf(direction, closing)
	}
	if closing {
		return d.placeExit(ctx, s, body)
	}
	return d.placeEntry(ctx, s, body, levels{request.StopLoss, request.TakeProfit})
}

// orderRequestOf fills in what single and multi-leg orders share, and refuses what the class lacks.
func (d *Driver) orderRequestOf(request broker.Request, class api.AssetClass) (orderRequest, error) {
	can, tif := d.Capabilities(class), request.TIF
	// It never rests, so any tif that the class has will do.
	if request.Type == api.Market && (tif != api.IOC || !can.IOC) {
		tif = api.ForDay
		if !can.Day {
			tif = api.GTC
		}
	}
	types := map[api.OrderType]bool{
		api.Market: true, api.Limit: true, api.Stop: can.StopOrders, api.StopLimit: can.StopLimit,
	}
	switch {
	case request.GTT:
		return orderRequest{}, broker.Unsupported("Alpaca has no GTT orders")
	case !types[request.Type]:
		return orderRequest{}, broker.Unsupported("Alpaca has no %s orders in the class %s", request.Type, class)
	case !map[api.TimeInForce]bool{api.ForDay: can.Day, api.GTC: can.GTC, api.IOC: can.IOC}[tif]:
		return orderRequest{}, broker.Unsupported("Alpaca has no %s orders in the class %s", tif, class)
	case class == api.Crypto && request.Side == api.SellShort:
		return orderRequest{}, broker.Unsupported("crypto cannot be sold short at Alpaca")
	}
	return orderRequest{
		ClientID: request.ClientID, Type: orderTypes[request.Type], TIF: string(tif),
		LimitPrice: (*text)(request.LimitPrice), StopPrice: (*text)(request.StopPrice),
	}, nil
}

func (t *orderRequest) setExits(exits levels, class string) {
	t.Class = class
	if exits.stop != nil {
		t.StopLoss = &orderRequest{StopPrice: (*text)(exits.stop)}
	}
	if exits.target != nil {
		t.TakeProfit = &orderRequest{LimitPrice: (*text)(exits.target)}
	}
}

// contractsIn turns units into Alpaca's quantity.
func (d *Driver) contractsIn(ctx context.Context, symbol string, quantity api.Decimal) (api.Decimal, error) {
	if classOf(symbol) != api.Option {
		return quantity, nil
	}
	units, err := d.unitsIn(ctx, symbol)
	if err != nil {
		return quantity, err
	}
	contracts, rest := quantity.QuoRem(units, 0)
	if !rest.IsZero() || !contracts.IsPositive() {
		return quantity,
			broker.Rejected("%s units of %s are not a whole number of contracts, each of which is %s units", quantity,
				symbol, units)
	}
	return contracts, nil
}

// ratiosOf gives legs in lowest terms, as Alpaca demands, and how many such sets there are.
func (d *Driver) ratiosOf(ctx context.Context, legs []api.Leg) (sets api.Decimal, ratios []requestLeg, err error) {
	if len(legs) < 2 || len(legs) > mostLegs {
		return sets, nil, broker.Unsupported("at Alpaca a multi-leg order has 2 to %d legs", mostLegs)
	}
	divisor := new(big.Int)
	for _, leg := range legs {
		found, err := d.asset(ctx, leg.Symbol)
		if err != nil {
			return sets, nil, err
		}
		if classOf(found.Symbol) != api.Option ||
			slices.ContainsFunc(ratios, func(other requestLeg) bool { return other.Symbol == found.Symbol }) {
			return sets, nil, broker.Unsupported("at Alpaca each leg must be a different option, which %s is not",
				found.Symbol)
		}
		contracts, err := d.contractsIn(ctx, found.Symbol, leg.Quantity)
		if err != nil {
			return sets, nil, err
		}
		divisor.GCD(nil, nil, divisor, contracts.BigInt())
		ratios = append(ratios, requestLeg{
			Symbol: found.Symbol, Side: sideOf(leg.Side.Direction()), Ratio: text(contracts),
		})
	}
	sets = decimal.NewFromBigInt(divisor, 0)
	for i := range ratios {
		ratios[i].Ratio = text(api.Decimal(ratios[i].Ratio).Div(sets))
	}
	return sets, ratios, nil
}

// placeLegs takes LimitPrice as the net debit per share of one set of legs in lowest terms; a credit is negative.
func (d *Driver) placeLegs(ctx context.Context, request broker.Request) (order, error) {
	body, err := d.orderRequestOf(request, api.Option)
	if err != nil {
		return order{}, err
	}
	if body.TIF != string(api.ForDay) || body.StopPrice != nil {
		return order{}, broker.Unsupported("at Alpaca a multi-leg order is at market, or a limit with tif: day")
	}
	sets, ratios, err := d.ratiosOf(ctx, request.Legs)
	if err != nil {
		return order{}, broker.BeforeWrite(err)
	}
	var b accountState
	b.positions, err = d.readPositions(ctx)
	if err != nil {
		return order{}, broker.BeforeWrite(err)
	}
	for i, leg := range request.Legs {
		s := b.symbolState(ratios[i].Symbol)
		closing := s.reducedBy(leg.Side.Direction())
		if !closing && (request.Closes != "" || leg.Side == api.BuyToCover) ||
			closing && sets.Mul(api.Decimal(ratios[i].Ratio)).GreaterThan(s.Quantity) {
			return order{}, broker.Rejected("the leg in %s is for more than there is to close; see get_positions",
				s.Symbol)
		}
		ratios[i].Intent = intentOf(leg.Side.Direction(), closing)
	}
	body.Class, body.Quantity, body.Legs = multiLeg, new(text(sets)), ratios
	return d.post(ctx, body)
}
