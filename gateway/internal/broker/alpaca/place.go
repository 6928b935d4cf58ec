package alpaca

import (
	"context"
	"math/big"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/httpclient"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const mostLegs = 4

// Place sends an order. A position's exits are cancelled for one that cannot rest, and then restored.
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
	closing, wanted := s.reducedBy(direction), levels{request.StopLoss, request.TakeProfit}
	// Only sellShort writes an option.
	mustClose := request.Closes != "" || request.Side == api.BuyToCover ||
		request.Side == api.Sell && class != api.Stock
	if mustClose && !closing || closing && quantity.GreaterThan(s.Quantity) {
		return order{},
			broker.Rejected("the order is for more of %s than there is to close, and at Alpaca no order may cross "+
				"flat; see get_positions", s.Symbol)
	}
	body.Symbol, body.Side, body.Quantity = s.Symbol, sideOf(direction), new(text(quantity))
	if class != api.Crypto {
		body.Intent = intentOf(direction, closing)
	}
	immediate := request.Type == api.Market || request.TIF == api.IOC
	switch {
	case closing && immediate:
		return d.withExitsCancelled(ctx, s, body, levels{})
	case closing && len(s.exits) > 0:
		return order{},
			broker.Unsupported("at Alpaca the stop or target of %s reserves all its shares, so no other exit can "+
				"rest; move them with modify_position, or use place_gtt_order", s.Symbol)
	case immediate && len(s.exits) > 0:
		if err := d.checkOpen(ctx); err != nil {
			return order{}, broker.BeforeWrite(err)
		}
		return d.withExitsCancelled(ctx, s, body, wanted)
	case class == api.Stock && !s.held() && len(s.working) == 0:
		body.attach(wanted)
	}
	return d.post(ctx, body)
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

// attach makes an opening order a bracket, so that its exits act even if nothing watches the fill.
// They take its tif. Those of a day order are not reported, so the desk swaps them for lasting ones.
func (t *orderRequest) attach(exits levels) {
	if t.TIF == string(api.IOC) || exits == (levels{}) {
		return
	}
	t.setExits(exits, bracketClass)
	if exits.stop == nil || exits.target == nil {
		t.Class = otoClass
	}
	if t.Type == "market" {
		t.TIF = string(api.GTC)
	}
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

// checkOpen keeps an entry from queuing for the open, as no stop could be placed against it meanwhile.
func (d *Driver) checkOpen(ctx context.Context) error {
	clock, err := httpclient.Get[struct {
		Open     bool      `json:"is_open"`
		NextOpen time.Time `json:"next_open"`
	}](ctx, d.trading, "/v2/clock", nil)
	if err == nil && !clock.Open {
		opens := calendar.XNYS.NextOpen(max(d.now().Unix(), clock.NextOpen.Unix()))
		return broker.Rejected("the market is closed, and at Alpaca an entry cannot wait for the open beside its "+
			"position's stop; place it once the market opens, at %s", formatTime(time.Unix(opens, 0)))
	}
	return err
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
