package desk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/risk"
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
	direction := request.Side.Direction()
	if direction.Gain(risk.MarketPrice(market.Quote, direction), *request.TriggerPrice).IsPositive() {
		order.Type, order.LimitPrice, order.StopPrice = api.Stop, nil, request.TriggerPrice
	}
	planned, err := s.riskAccount().Plan(risk.Market(market), order)
	if err != nil {
		return nil, err
	}
	return &plan{Order: planned, gtt: true}, nil
}

func (s *session) planOCO(market broker.Market, request *api.GTTRequest) (*plan, error) {
	position, err := s.named(api.PositionRef{Symbol: market.Instrument.Symbol})
	if err != nil {
		return nil, err
	}
	if request.Side != "" && request.Side.Direction() == position.Side {
		return nil, api.Errorf(api.InvalidArgument, "%s would add to the %s position; an entry needs triggerPrice", request.Side, position.Side).At("side")
	}
	a := s.riskAccount()
	order, err := a.PlanOCO(risk.Market(market), a.Position(position.PositionID), request)
	if err != nil {
		return nil, err
	}
	return &plan{Order: order, gtt: true}, nil
}

// reached tests the quote against a trigger by the shared fill rule, and names what was reached.
func reached(trigger api.Terms, quote api.Quote) (level *api.Decimal) {
	buy := trigger.Side.Direction() == api.Long
	price := risk.MarketPrice(quote, trigger.Side.Direction())
	bar := fill.Bar{Open: price.InexactFloat64(), High: price.InexactFloat64(), Low: price.InexactFloat64()}
	stop, limit := risk.ProtectiveStop(trigger), trigger.LimitPrice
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

// unpricedFor is how long an exit that the gateway holds may go without a price before entries halt.
const unpricedFor = time.Minute

// fireExits acts on the stops, targets and exit triggers that the gateway holds.
func (s *session) fireExits() error {
	s.state.UnpricedSymbols = nil
	for _, id := range slices.Sorted(maps.Keys(s.state.Guards)) {
		if s.unread != nil {
			return nil
		}
		if err := s.fireGuard(id); err != nil {
			return err
		}
	}
	return s.fireEach(s.fireExit)
}

// fireEntries acts on the entry triggers that the gateway holds. A process that may not trade leaves them waiting.
func (s *session) fireEntries() error {
	if s.desk.readOnly {
		return nil
	}
	return s.fireEach(s.fireEntry)
}

func (s *session) fireEach(fire func(*record) error) error {
	for _, r := range s.records {
		if s.unread != nil {
			return nil
		}
		if err := fire(r); err != nil {
			return err
		}
	}
	return nil
}

// haltIfUnpriced halts entries once an exit that the gateway holds has been unable to fire for unpricedFor.
func (s *session) haltIfUnpriced() error {
	cause := s.whyExitsCannotFire()
	switch since := s.state.UnpricedSince; {
	case s.lacksPrices(): // only a process that has the prices can tell whether they have failed
	case cause == "":
		s.state.UnpricedSince = time.Time{}
	case since.IsZero():
		s.state.UnpricedSince = s.now()
	case s.now().Sub(since) >= unpricedFor && s.state.Halt == "":
		s.haltOwn(cause)
		return s.cancelEntriesIfStopped()
	}
	return nil
}

func (s *session) whyExitsCannotFire() string {
	if s.unpriced != nil {
		return s.unpriced.Error()
	}
	if s.unread != nil && s.holdsExits() {
		return "the gateway holds an exit, but cannot read the account: " + api.AsError(s.unread).Message
	}
	unpriced := s.positionWhere(func(p *broker.Position) bool {
		return p.PriceProblem != "" && s.Broker.Mode() == api.Paper && s.stopOf(p) != nil
	})
	if unpriced != nil {
		return fmt.Sprintf("the stop of the position in %s cannot fire: %s", unpriced.Symbol, unpriced.PriceProblem)
	}
	return ""
}

// holdsExits reports, from the ledger alone, whether any exit depends on the gateway.
func (s *session) holdsExits() bool {
	for id, wanted := range s.state.Guards {
		var class api.AssetClass
		if t := s.state.Positions[id]; t != nil {
			class = t.Class
		}
		if wanted.Owed || s.holder(s.Broker.Capabilities(class).Stops) == api.HeldByGateway {
			return true
		}
	}
	return slices.ContainsFunc(s.records, func(r *record) bool {
		return r.working() && (r.Waiting && r.Closes != "" || r.isEntry() && r.StopLoss != nil && !s.Broker.Capabilities("").Stops)
	})
}

// exitReached returns the level of an exit that the price has reached, or nil. An old price
// may mean a closed market, so it counts only if it was made after each of the given times.
func (s *session) exitReached(exit api.Terms, set, tried time.Time) *api.Decimal {
	market, err := s.marketFor(exit.Symbol)
	if err != nil {
		s.state.UnpricedSymbols = append(s.state.UnpricedSymbols, strings.ToUpper(exit.Symbol))
		s.unpriced = fmt.Errorf("the gateway holds an exit in %s, but cannot get its price: %s", exit.Symbol, api.AsError(err).Message)
		return nil
	}
	if made := market.Quote.Timestamp; s.isOld(market) && (!made.After(set) || !made.After(tried)) {
		return nil
	}
	return reached(exit, market.Quote)
}

// onItsOwn runs the desk's own order through the gate, before the caller's request is begun.
// It was approved when its trigger was.
func (s *session) onItsOwn(why string, submit func() (*api.Order, error)) error {
	request := s.request
	defer func() { s.request, s.audited, s.approved, s.sent = request, false, false, nil }()
	s.request.action, s.request.arguments, s.request.caller = "trigger", why, api.Caller{Surface: api.Desk}
	s.approved = true
	if _, err := submit(); err != nil && (api.HasCode(err, api.StoreUnavailable) || api.AsError(err).Code == api.Internal) {
		return err
	}
	return nil // a refusal is in the ledger
}

// fireGuard closes a position at a level that the gateway holds, or at a stop that the broker should hold and does not.
func (s *session) fireGuard(id string) error {
	position := s.position(id)
	if position == nil {
		return nil
	}
	wanted := s.guardOf(position)
	exit := api.Terms{Symbol: position.Symbol, Side: position.Side.Closing(), Type: api.OCO, StopLoss: wanted.Stop}
	if !s.brokerHoldsStops(position) {
		exit.TakeProfit = wanted.Target
	} else if !risk.Looser(position.Side, position.StopLoss, wanted.Stop) {
		return nil
	}
	if s.now().Before(wanted.CloseAfter) {
		return nil
	}
	level := s.exitReached(exit, wanted.SetAt, wanted.CloseAfter)
	wanted.CloseFailed = false
	if level == nil {
		s.setGuard(position, wanted)
		return nil
	}
	// The guard stays until the position has gone, so a close that fails is tried again.
	wanted.CloseAfter = s.now().Add(retryAfter)
	s.setGuard(position, wanted)
	return s.closeAtMarket(*position, nil, fmt.Sprintf("position %s in %s reached %s", id, position.Symbol, level))
}

// fireExit leaves the trigger in place until its order has filled, so a close that fails drops no stop.
func (s *session) fireExit(r *record) error {
	position := s.closedBy(r)
	if !r.Waiting || position == nil || r.Fired != "" || s.now().Before(r.NotBefore) {
		return nil
	}
	level := s.exitReached(r.Terms, r.CreatedAt, r.NotBefore)
	if level == nil {
		return nil
	}
	r.NotBefore = s.now().Add(retryAfter)
	return s.closeAtMarket(*position, r, fmt.Sprintf("trigger %s in %s reached %s", r.OrderID, r.Symbol, level))
}

// closeAtMarket sends a fired exit as an order of its own: the trigger's part of the position, or with none, all of it.
func (s *session) closeAtMarket(position broker.Position, trigger *record, why string) error {
	quantity := s.closable(&position)
	if trigger != nil {
		quantity = decimal.Min(quantity, trigger.Remaining())
	}
	if !quantity.IsPositive() {
		return nil // it is being closed already
	}
	return s.onItsOwn(why, func() (order *api.Order, err error) {
		p, err := s.planClose(position, &quantity)
		if err == nil {
			err = s.makeWayFor(p)
		}
		if err == nil {
			r := s.newRecord(p.Terms, "")
			if trigger != nil {
				trigger.Fired = r.OrderID
			}
			order, err = s.submit(r, p)
		}
		if err != nil && s.unread == nil && s.position(position.PositionID) != nil {
			wanted := s.guardOf(&position)
			wanted.CloseFailed = true
			s.setGuard(&position, wanted)
			s.haltOwn(why + ", but it could not be closed: " + api.AsError(err).Message)
		}
		return order, err
	})
}

// fireEntry waits out an old price or a failed read, which would only have the entry refused for good.
func (s *session) fireEntry(r *record) error {
	if !r.Waiting || !r.isEntry() || s.lossUnknown() != "" {
		return nil
	}
	market, err := s.marketFor(r.Symbol)
	level := reached(r.Terms, market.Quote)
	if err != nil || level == nil || s.isOld(market) {
		return nil //nolint:nilerr // the trigger goes on waiting
	}
	r.Type, r.LimitPrice, r.StopPrice, r.Waiting = api.Market, nil, nil, false
	s.keepMovedExits(r)
	return s.onItsOwn(fmt.Sprintf("%s reached %s", r.Symbol, level), func() (*api.Order, error) {
		return s.submit(r, s.planAgain(r, market))
	})
}

// keepMovedExits stops a trigger that fires from undoing what modify_position has done since it was made.
func (s *session) keepMovedExits(r *record) {
	held := s.netted(r.Symbol, r.Side.Direction())
	if held == nil || !risk.HasBracket(r.Terms) {
		return
	}
	if wanted := s.guardOf(held); wanted.Moved && wanted.SetAt.After(r.CreatedAt) {
		r.StopLoss = risk.Tighter(held.Side, r.StopLoss, wanted.Stop)
		r.TakeProfit = cmp.Or(wanted.Target, r.TakeProfit)
	}
}

// followExits notes the closes that their positions now show, and credits each
// held exit with what its order has filled, once that order has ended.
func (s *session) followExits() error {
	for _, r := range s.records {
		if position := s.closedBy(r); r.Closes != "" && r.unseen() && (position == nil || !position.Quantity.Equal(r.HeldBefore) || s.lagIsOver(r)) {
			r.Seen = r.FilledQuantity
		}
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
