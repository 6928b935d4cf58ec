package desk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/risk"
)

// PlaceGTTOrder answers place_gtt_order.
func (d *Desk) PlaceGTTOrder(ctx context.Context, request *api.GTTRequest) (*api.Order, error) {
	return d.submitIdempotent(ctx, api.PlaceGTTOrder.Name, request, true,
		func(s *session) (*plan, error) { return s.planGTT(request) })
}

// SetupSwingTrade answers setup_swing_trade.
func (d *Desk) SetupSwingTrade(ctx context.Context, request *api.SwingRequest) (*api.Order, error) {
	return d.submitIdempotent(ctx, api.SetupSwingTrade.Name, request, true,
		func(s *session) (*plan, error) { return s.planGTT(request.AsGTT()) })
}

// planGTT makes a trigger the order that waits for its price: a limit on the
// better side of the market, a stop on the worse.
func (s *session) planGTT(request *api.GTTRequest) (*plan, error) {
	if s.AccountErr != nil {
		return nil, s.AccountErr
	}
	market, err := s.Quote(request.Symbol)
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

func (s *session) planOCO(market broker.InstrumentQuote, request *api.GTTRequest) (*plan, error) {
	position, err := s.namedPosition(api.PositionRef{Symbol: market.Instrument.Symbol})
	if err != nil {
		return nil, err
	}
	if request.Side != "" && request.Side.Direction() == position.Side {
		return nil, api.Errorf(api.InvalidArgument, "%s would add to the %s position; an entry needs triggerPrice",
			request.Side, position.Side).At("side")
	}
	a := s.riskAccount()
	order, err := a.PlanOCO(risk.Market(market), a.Position(position.PositionID), request)
	if err != nil {
		return nil, err
	}
	return &plan{Order: order, gtt: true}, nil
}

// reached tests the quote against a trigger by the shared fill rule, and names what was reached.
func reached(trigger api.OrderParams, quote api.Quote) (level *api.Decimal) {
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
	s.State.UnpricedSymbols = nil
	for _, id := range slices.Sorted(maps.Keys(s.State.Brackets)) {
		if !s.Readable() {
			return nil
		}
		if err := s.fireBracket(id); err != nil {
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

func (s *session) fireEach(fire func(*ledger.Order) error) error {
	for _, o := range s.Orders {
		if !s.Readable() {
			return nil
		}
		if err := fire(o); err != nil {
			return err
		}
	}
	return nil
}

// haltIfUnpriced halts entries once an exit that the gateway holds has been unable to fire for unpricedFor.
func (s *session) haltIfUnpriced() error {
	cause := s.whyExitsCannotFire()
	switch since := s.State.UnpricedSince; {
	case s.lacksPrices(): // only a process that has the prices can tell whether they have failed
	case cause == "":
		s.State.UnpricedSince = time.Time{}
	case since.IsZero():
		s.State.UnpricedSince = s.Now()
	case s.Now().Sub(since) >= unpricedFor && s.State.Halt == "":
		s.HaltOwn(cause)
		return s.CancelEntriesIfHalted()
	}
	return nil
}

func (s *session) whyExitsCannotFire() string {
	if s.quoteErr != nil {
		return s.quoteErr.Error()
	}
	if s.AccountErr != nil && s.protection.DependsOnGateway() {
		return "the gateway holds an exit, but cannot read the account: " + api.AsError(s.AccountErr).Message
	}
	unpriced := s.PositionWhere(func(p *broker.Position) bool {
		return p.PriceProblem != "" && s.Broker.Mode() == api.Paper && s.protection.EffectiveStop(p) != nil
	})
	if unpriced != nil {
		return fmt.Sprintf("the stop of the position in %s cannot fire: %s", unpriced.Symbol, unpriced.PriceProblem)
	}
	return ""
}

// exitReached returns the level of an exit that the price has reached, or nil. An old price
// may mean a closed market, so it counts only if it was made after each of the given times.
func (s *session) exitReached(exit api.OrderParams, set, tried time.Time) *api.Decimal {
	market, err := s.Quote(exit.Symbol)
	if err != nil {
		s.State.UnpricedSymbols = append(s.State.UnpricedSymbols, strings.ToUpper(exit.Symbol))
		s.quoteErr = fmt.Errorf("the gateway holds an exit in %s, but cannot get its price: %s",
			exit.Symbol, api.AsError(err).Message)
		return nil
	}
	if made := market.Quote.Timestamp; s.isStale(market) && (!made.After(set) || !made.After(tried)) {
		return nil
	}
	return reached(exit, market.Quote)
}

// asGateway runs the desk's own order through the gate, before the caller's request is begun.
// It was approved when its trigger was.
func (s *session) asGateway(why string, submit func() (*api.Order, error)) error {
	request := s.Request
	defer func() { s.Request, s.approved, s.Sent = request, false, nil }()
	s.Request = ledger.Request{Action: "trigger", Arguments: why, Caller: api.Caller{Surface: api.Desk}}
	s.approved = true
	_, err := submit()
	if err != nil && (api.HasCode(err, api.StoreUnavailable) || api.AsError(err).Code == api.Internal) {
		return err
	}
	return nil // a refusal is in the ledger
}

// fireBracket closes a position at a level that the gateway holds,
// or at a stop that the broker should hold and does not.
func (s *session) fireBracket(id string) error {
	position := s.Position(id)
	if position == nil {
		return nil
	}
	wanted := s.protection.BracketOf(position)
	exit := api.OrderParams{
		Symbol: position.Symbol, Side: position.Side.Closing(), Type: api.OCO, StopLoss: wanted.Stop,
	}
	if !s.BrokerHoldsStops(position) {
		exit.TakeProfit = wanted.Target
	} else if !risk.Looser(position.Side, position.StopLoss, wanted.Stop) {
		return nil
	}
	if s.Now().Before(wanted.CloseAfter) {
		return nil
	}
	level := s.exitReached(exit, wanted.SetAt, wanted.CloseAfter)
	wanted.CloseFailed = false
	if level == nil {
		s.protection.SetBracket(position, wanted)
		return nil
	}
	// The bracket stays until the position has gone, so a close that fails is tried again.
	wanted.CloseAfter = s.Now().Add(reconcile.RetryAfter)
	s.protection.SetBracket(position, wanted)
	return s.closeAtMarket(*position, nil, exitReason(exit, level),
		fmt.Sprintf("position %s in %s reached %s", id, position.Symbol, level))
}

// fireExit leaves the trigger in place until its order has filled, so a close that fails drops no stop.
func (s *session) fireExit(o *ledger.Order) error {
	position := s.ClosedBy(o)
	if !o.Unsent || position == nil || o.FiredAs != "" || s.Now().Before(o.NotBefore) {
		return nil
	}
	level := s.exitReached(o.OrderParams(), o.CreatedAt, o.NotBefore)
	if level == nil {
		return nil
	}
	o.NotBefore = s.Now().Add(reconcile.RetryAfter)
	return s.closeAtMarket(*position, o, exitReason(o.OrderParams(), level),
		fmt.Sprintf("trigger %s in %s reached %s", o.OrderID, o.Symbol, level))
}

// exitReason names the level of an exit that was reached.
func exitReason(exit api.OrderParams, level *api.Decimal) string {
	if api.SamePrice(level, risk.ProtectiveStop(exit)) {
		return ledger.StopLoss
	}
	return ledger.TakeProfit
}

// closeAtMarket sends a fired exit as an order of its own: the trigger's part of the position, or with none, all of it.
func (s *session) closeAtMarket(position broker.Position, trigger *ledger.Order, reason, why string) error {
	quantity := s.protection.Closable(&position)
	if trigger != nil {
		quantity = decimal.Min(quantity, trigger.Remaining())
	}
	if !quantity.IsPositive() {
		return nil // it is being closed already
	}
	return s.asGateway(why, func() (order *api.Order, err error) {
		p, err := s.planClose(position, &quantity)
		if err == nil {
			err = s.reduceRestingExitsFor(p)
		}
		if err == nil {
			o := s.NewOrder(p.OrderParams, "")
			o.ExitReason = reason
			if trigger != nil {
				trigger.FiredAs = o.OrderID
			}
			order, err = s.submit(o, p)
		}
		if err != nil && s.AccountErr == nil && s.Position(position.PositionID) != nil {
			wanted := s.protection.BracketOf(&position)
			wanted.CloseFailed = true
			s.protection.SetBracket(&position, wanted)
			s.HaltOwn(why + ", but it could not be closed: " + api.AsError(err).Message)
		}
		return order, err
	})
}

// fireEntry waits out an old price or a failed read, which would only have the entry refused for good.
func (s *session) fireEntry(o *ledger.Order) error {
	if !o.Unsent || !o.IsEntry() || s.losses.WhyUnknown() != "" {
		return nil
	}
	market, err := s.Quote(o.Symbol)
	level := reached(o.OrderParams(), market.Quote)
	if err != nil || level == nil || s.isStale(market) {
		return nil //nolint:nilerr // the trigger goes on waiting
	}
	o.Type, o.LimitPrice, o.StopPrice, o.Unsent = api.Market, nil, nil, false
	s.keepMovedExits(o)
	return s.asGateway(fmt.Sprintf("%s reached %s", o.Symbol, level), func() (*api.Order, error) {
		return s.submit(o, s.planAgain(o, market))
	})
}

// keepMovedExits stops a trigger that fires from undoing what modify_position has done since it was made.
func (s *session) keepMovedExits(o *ledger.Order) {
	held := s.Netted(o.Symbol, o.Side.Direction())
	if held == nil || !risk.HasBracket(o.OrderParams()) {
		return
	}
	if wanted := s.protection.BracketOf(held); wanted.Moved && wanted.SetAt.After(o.CreatedAt) {
		o.StopLoss = risk.Tighter(held.Side, o.StopLoss, wanted.Stop)
		o.TakeProfit = cmp.Or(wanted.Target, o.TakeProfit)
	}
}
