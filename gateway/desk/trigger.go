package desk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/broker"
	"github.com/tickside/tickside/internal/fill"
)

// PlaceGTTOrder answers place_gtt_order.
func (d *Desk) PlaceGTTOrder(ctx context.Context, request *api.GTTRequest) (*api.Order, error) {
	return d.once(ctx, api.PlaceGTTOrder.Name, request, true, func(s *session) (*plan, error) { return s.planGTT(request) })
}

// SetupSwingTrade answers setup_swing_trade.
func (d *Desk) SetupSwingTrade(ctx context.Context, request *api.SwingRequest) (*api.Order, error) {
	return d.once(ctx, api.SetupSwingTrade.Name, request, true, func(s *session) (*plan, error) { return s.planGTT(request.AsGTT()) })
}

// planGTT makes a trigger the order that waits for its price: a limit on the
// better side of the market, a stop on the worse.
func (s *session) planGTT(request *api.GTTRequest) (*plan, error) {
	if s.unread != nil {
		return nil, s.unread
	}
	market, err := s.marketFor(request.Symbol)
	if err != nil {
		return nil, err
	}
	if request.TriggerPrice == nil {
		return s.planOCO(market, request)
	}
	order := &api.OrderRequest{
		Side: request.Side, Size: request.Size, Type: api.Limit, LimitPrice: request.TriggerPrice,
		StopLoss: request.StopLoss, TakeProfit: request.TakeProfit, TIF: api.GTC,
	}
	if now, _ := touch(market.Quote, request.Side.Direction()); request.Side.Direction().Gain(now, *request.TriggerPrice).IsPositive() {
		order.Type, order.LimitPrice, order.StopPrice = api.Stop, nil, request.TriggerPrice
	}
	p, err := s.planAt(market, order)
	if err == nil {
		p.gtt = true
	}
	return p, err
}

func (s *session) planOCO(market broker.Market, request *api.GTTRequest) (*plan, error) {
	position, err := s.named(api.PositionRef{Symbol: market.Instrument.Symbol})
	if err != nil {
		return nil, err
	}
	if request.Side != "" && request.Side.Direction() == position.Side {
		return nil, api.Errorf(api.InvalidArgument, "%s would add to the %s position; an entry needs triggerPrice", request.Side, position.Side).At("side")
	}
	tick, free := market.Instrument.Tick, s.unclaimed(position, nil)
	p := &plan{Market: market, gtt: true, closes: position.PositionID, Terms: api.Terms{
		Symbol: position.Symbol, Side: position.Side.Closing(), Type: api.OCO, Quantity: position.Quantity, TIF: api.GTC,
		StopLoss: onTick(request.StopLoss, tick), TakeProfit: onTick(request.TakeProfit, tick),
	}}
	if cmp.Or(request.Quantity, request.Lots) != nil {
		if p.Quantity, err = units(market.Instrument, request.Quantity, request.Lots); err != nil {
			return nil, err
		}
	}
	if p.Quantity.GreaterThan(free) {
		p.violates("position", "only %s of the %s %s held are not already being closed by other orders", free, position.Quantity, p.Symbol)
	}
	return p, nil
}

// reached tests the quote against a trigger by the shared fill rule, and names what was reached.
func reached(trigger api.Terms, quote api.Quote) (level *api.Decimal) {
	buy := trigger.Side.Direction() == api.Long
	price, _ := touch(quote, trigger.Side.Direction())
	bar := fill.Bar{Open: price.InexactFloat64(), High: price.InexactFloat64(), Low: price.InexactFloat64()}
	stop, limit := protectiveStop(trigger), trigger.LimitPrice
	if trigger.Type == api.OCO {
		limit = trigger.TakeProfit
	}
	if stop != nil {
		if _, hit := fill.Stop(buy, stop.InexactFloat64(), bar); hit {
			return stop
		}
	}
	if limit != nil {
		if _, hit := fill.Limit(buy, limit.InexactFloat64(), bar); hit {
			return limit
		}
	}
	return nil
}

// fireTriggers acts on the stops, targets and triggers that the gateway holds. Exits go first.
func (s *session) fireTriggers() error {
	for _, id := range slices.Sorted(maps.Keys(s.state.Guards)) {
		if err := s.fireGuard(id); err != nil || s.unread != nil {
			return err
		}
	}
	for _, entries := range []bool{false, true} {
		for _, r := range slices.Clone(s.records) {
			if !r.Waiting || r.isEntry() != entries || s.now().Before(r.NotBefore) {
				continue
			}
			if err := s.fire(r); err != nil || s.unread != nil {
				return err
			}
		}
	}
	return nil
}

// freshMarket returns a price that a trigger may act on. If an exit is left unwatched, entries halt.
func (s *session) freshMarket(symbol string, forExit bool) (broker.Market, bool) {
	market, err := s.marketFor(symbol)
	if err != nil && forExit {
		s.haltOwn(fmt.Sprintf("the gateway holds an exit in %s, but cannot get its price: %s", symbol, api.AsError(err).Message))
	}
	// An old price means that the market is closed, and an order would only be refused.
	age := s.now().Unix() - market.Quote.Timestamp.Unix()
	return market, err == nil && (market.Timeless || age <= int64(s.Policy.Limits.MaxQuoteAgeSeconds))
}

// onItsOwn runs the desk's own order through the gate. It was approved when its trigger was.
func (s *session) onItsOwn(why string, submit func() (*api.Order, error)) error {
	request, audited, approved := s.request, s.audited, s.approved
	defer func() { s.request, s.audited, s.approved = request, audited, approved }()
	s.request.action, s.request.arguments, s.request.caller = "trigger", why, api.Caller{Surface: api.Desk}
	s.audited, s.approved = false, true
	if _, err := submit(); err != nil && (api.HasCode(err, api.StoreUnavailable) || api.AsError(err).Code == api.Internal) {
		return err
	}
	return nil // a refusal is in the ledger
}

func (s *session) fireGuard(id string) error {
	position, wanted := s.position(id), s.state.Guards[id]
	if position == nil || s.brokerHoldsStops(position) || s.now().Before(wanted.NotBefore) {
		return nil
	}
	market, ok := s.freshMarket(position.Symbol, true)
	level := reached(api.Terms{Side: position.Side.Closing(), Type: api.OCO, StopLoss: wanted.Stop, TakeProfit: wanted.Target}, market.Quote)
	if !ok || level == nil {
		return nil
	}
	// The guard stays until the position has gone, so a close that fails is tried again.
	wanted.NotBefore = s.now().Add(retryAfter)
	s.setGuard(position, wanted)
	return s.closeAtMarket(*position, nil, fmt.Sprintf("position %s in %s reached %s", id, position.Symbol, level), func(*record) {})
}

// closeAtMarket sends a fired exit as an order of its own. prepare runs before that is stored.
func (s *session) closeAtMarket(position broker.Position, quantity *api.Decimal, why string, prepare func(*record)) error {
	return s.onItsOwn(why, func() (*api.Order, error) {
		p, err := s.planClose(position, quantity)
		if err != nil {
			return nil, err
		}
		r := s.newRecord(p.Terms, "")
		prepare(r)
		order, err := s.submit(r, p)
		if r.Status == api.Rejected {
			s.haltOwn(why + ", but it could not be closed: " + r.Reason)
		}
		return order, err
	})
}

func (s *session) fire(r *record) error {
	if r.Closes != "" {
		return s.fireExit(r)
	}
	market, ok := s.freshMarket(r.Symbol, false)
	level := reached(r.Terms, market.Quote)
	if !ok || level == nil {
		return nil
	}
	r.Type, r.LimitPrice, r.StopPrice, r.Waiting = api.Market, nil, nil, false
	return s.onItsOwn(fmt.Sprintf("%s reached %s", r.Symbol, level), func() (*api.Order, error) {
		p := &plan{Terms: r.Terms, Market: market, replaces: r}
		if s.classify(p); p.closes != "" {
			p.violates("position", "an opposite position in %s has been opened since, which this entry would only reduce", r.Symbol)
		}
		return s.submit(r, p)
	})
}

// fireExit leaves the trigger in place until its order has filled, so a close that fails drops no stop.
func (s *session) fireExit(r *record) error {
	position := s.closedBy(r)
	if position == nil || r.Fired != "" {
		return nil
	}
	market, ok := s.freshMarket(r.Symbol, true)
	level := reached(r.Terms, market.Quote)
	if !ok || level == nil {
		return nil
	}
	r.NotBefore = s.now().Add(retryAfter)
	return s.closeAtMarket(*position, new(r.Remaining()), fmt.Sprintf("trigger %s in %s reached %s", r.OrderID, r.Symbol, level),
		func(order *record) { r.Fired = order.OrderID })
}

// followFired credits each held exit with what its order has filled, once that order has ended.
func (s *session) followFired() error {
	for _, r := range slices.Clone(s.records) {
		if r.Fired == "" {
			continue
		}
		order, err := s.order(r.Fired)
		if err != nil {
			return err
		}
		if !order.Status.Final() {
			continue
		}
		r.Fired, r.FilledQuantity, r.AveragePrice = "", r.FilledQuantity.Add(order.FilledQuantity), cmp.Or(order.AveragePrice, r.AveragePrice)
		if !r.Remaining().IsPositive() {
			s.setStatus(r, api.Filled, "it fired as order "+order.OrderID)
		}
	}
	return nil
}
