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
	return s.planTrigger(risk.Market(market), order, request.MaxGapPct)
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
	if buy && !quote.Ask.IsPositive() { // any ask would be above the bid, which can therefore show only a stop
		bid := quote.Bid.InexactFloat64()
		bar, limit = fill.Bar{Open: bid, High: bid, Low: bid}, nil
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

// heldLevels are the stops, targets and triggers that wait for the gateway to see their price.
func (s *session) heldLevels(withEntries bool) (levels []api.OrderParams) {
	for i := range s.Snapshot.Positions {
		if exit, held := s.heldBracket(&s.Snapshot.Positions[i]); held {
			levels = append(levels, exit)
		}
		if exit, held := s.managedLevel(&s.Snapshot.Positions[i]); held {
			levels = append(levels, exit)
		}
	}
	for _, o := range s.Orders {
		if s.isHeldExit(o) || withEntries && isHeldEntry(o) {
			levels = append(levels, o.OrderParams())
		}
	}
	return levels
}

// heldBracket gives the levels of a position that the gateway must watch:
// those that it holds, or a stop that the broker should hold and does not.
func (s *session) heldBracket(position *broker.Position) (exit api.OrderParams, held bool) {
	wanted := s.protection.BracketOf(position)
	exit = api.OrderParams{Symbol: position.Symbol, Side: position.Side.Closing(), Type: api.OCO, StopLoss: wanted.Stop}
	if !s.BrokerHoldsStops(position) {
		exit.TakeProfit = wanted.Target
	} else if !risk.Looser(position.Side, position.StopLoss, wanted.Stop) {
		return exit, false
	}
	hasFired := slices.ContainsFunc(s.ExitsInProgress(position.PositionID), func(first *ledger.Order) bool {
		return first.Exit.Fired() && first.Exit.Trigger == "" && !first.Exit.ScalesOut
	})
	return exit, risk.HasBracket(exit) && !wanted.Suspended && !hasFired
}

func (s *session) isHeldExit(o *ledger.Order) bool {
	return o.Unsent && !o.Suspended && o.FiredAs == "" && s.ClosedBy(o) != nil
}

func isHeldEntry(o *ledger.Order) bool { return o.Unsent && !o.Suspended && o.IsEntry() }

// fireExits reads the price of each level that the gateway holds, and acts on the exits as their prices come.
func (s *session) fireExits() error {
	s.State.UnpricedSymbols, s.prices = nil, map[string]*quoteRead{}
	if !s.Readable() {
		return nil
	}
	wait, watched := s.desk.priceWait, s.account.watched.Load()
	if !watched { // no later poll will take a slow price
		wait = reconcile.BrokerTimeout
	}
	symbols := symbolsOf(s.heldLevels(s.task.firesEntries && !s.desk.readOnly))
	if err := s.eachRead(symbols, wait, watched, s.fireExitsIn); err != nil {
		return err
	}
	for _, symbol := range symbolsOf(s.heldLevels(false)) {
		if err := s.priceFailure(symbol); err != nil {
			s.State.UnpricedSymbols = append(s.State.UnpricedSymbols, strings.ToUpper(symbol))
			s.quoteErr = fmt.Errorf("the gateway holds an exit in %s, but cannot get its price: %s",
				symbol, api.AsError(err).Message)
		}
	}
	return nil
}

// fireExitsIn acts on the exits in one symbol, unless its price may be that of a corporate action.
func (s *session) fireExitsIn(read *quoteRead) error {
	quote := read.market.Quote
	priced := s.priceFailure(read.symbol) == nil
	onlyBid := read.err == nil && read.market.Instrument.Option != nil && quote.Bid.IsPositive()
	if !priced && !onlyBid || !s.CheckPrice(read.market.Instrument, read.symbol, quote.Bid) {
		return nil
	}
	if priced { // an entry needs both sides
		s.prices[strings.ToUpper(read.symbol)] = read
	}
	for _, id := range slices.Sorted(maps.Keys(s.State.Brackets)) {
		if err := s.fireBracket(id, read); err != nil {
			return err
		}
	}
	if err := s.fireEach(func(o *ledger.Order) error { return s.fireExit(o, read) }); err != nil {
		return err
	}
	return s.manageExitsIn(read)
}

// fireEntries acts on the entry triggers that the gateway holds. A process that may not trade leaves them waiting.
func (s *session) fireEntries() error {
	if s.desk.readOnly {
		return nil
	}
	if err := s.CancelEntriesIfHalted(); err != nil { // a corporate action may just have halted them
		return err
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
	for _, level := range s.heldLevels(false) {
		if unchecked := s.State.History(level.Symbol).Unchecked; unchecked != "" {
			return unchecked
		}
	}
	unpriced := s.PositionWhere(func(p *broker.Position) bool {
		return p.PriceProblem != "" && s.Broker.Mode() == api.Paper && s.protection.EffectiveStop(p) != nil
	})
	if unpriced != nil {
		return fmt.Sprintf("the stop of the position in %s cannot fire: %s", unpriced.Symbol, unpriced.PriceProblem)
	}
	return ""
}

// levelReached returns the level of an exit or a trigger that the price has reached, or nil. An old price may mean
// a closed market, and a slow read may be from before the level was set, so each counts only after the given times.
func (s *session) levelReached(exit api.OrderParams, read *quoteRead, after ...time.Time) *api.Decimal {
	if !ledger.SameSymbol(exit.Symbol, read.symbol) {
		return nil
	}
	for _, earliest := range after {
		if !s.isReadAfter(read, earliest) {
			return nil
		}
	}
	return reached(exit, read.market.Quote)
}

// isReadAfter reports whether a price is known not to be from before a time.
func (s *session) isReadAfter(read *quoteRead, earliest time.Time) bool {
	tooOld := s.isStale(read.market) && !read.market.Quote.Timestamp.After(earliest)
	tooSlow := read.late && read.began.Before(earliest)
	return !tooOld && !tooSlow
}

// asGateway runs the desk's own order through the gate, apart from any caller's request.
// It was approved when its trigger was.
func (s *session) asGateway(why string, submit func() (*api.Order, error)) error {
	request, approved, sent := s.Request, s.approved, s.Sent
	defer func() { s.Request, s.approved, s.Sent = request, approved, sent }()
	s.Request = ledger.Request{Action: "trigger", Arguments: why, Caller: api.Caller{Surface: api.Desk}}
	s.approved = true
	if _, err := submit(); isFault(err) {
		return err
	}
	return nil // a refusal is in the ledger
}

// fireBracket starts a position's exit if the price has reached one of its own levels. They stay until it has gone.
func (s *session) fireBracket(id string, read *quoteRead) error {
	position := s.Position(id)
	if position == nil || !s.Readable() {
		return nil
	}
	wanted := s.protection.BracketOf(position)
	exit, held := s.heldBracket(position)
	level := s.levelReached(exit, read, wanted.SetAt, wanted.CloseAfter)
	if !held || level == nil || s.Now().Before(wanted.CloseAfter) {
		return nil
	}
	wanted.CloseAfter = s.Now().Add(reconcile.RetryAfter)
	s.protection.SetBracket(position, wanted)
	if err := s.stopExits(id, "the whole position is being closed", isFailingScaleOut); err != nil {
		return err
	}
	position = s.Position(id)
	if position == nil {
		return nil
	}
	return s.fire(exitRequest{
		position: *position, quantity: position.Quantity, reason: exitReason(exit, level),
		cause: fmt.Sprintf("position %s in %s reached %s", id, position.Symbol, level),
	})
}

// fireExit leaves the trigger in place until its order has filled, so a close that fails drops no stop.
func (s *session) fireExit(o *ledger.Order, read *quoteRead) error {
	if !s.isHeldExit(o) || s.Now().Before(o.NotBefore) {
		return nil
	}
	level := s.levelReached(o.OrderParams(), read, o.CreatedAt, o.ModifiedAt, o.NotBefore)
	if level == nil {
		return nil
	}
	o.NotBefore = s.Now().Add(reconcile.RetryAfter)
	return s.fire(exitRequest{
		position: *s.ClosedBy(o), quantity: o.Remaining(), trigger: o, reason: exitReason(o.OrderParams(), level),
		cause: fmt.Sprintf("trigger %s in %s reached %s", o.OrderID, o.Symbol, level),
	})
}

// exitReason names the level of an exit that was reached.
func exitReason(exit api.OrderParams, level *api.Decimal) string {
	if api.SamePrice(level, risk.ProtectiveStop(exit)) {
		return ledger.StopLoss
	}
	return ledger.TakeProfit
}

// fire starts the exit for a level that has been reached, for as much as is not being closed already.
func (s *session) fire(request exitRequest) error {
	request.quantity = decimal.Min(request.quantity, s.protection.Closable(&request.position))
	if !request.quantity.IsPositive() {
		return nil
	}
	return s.asGateway(request.cause, func() (*api.Order, error) {
		_, err := s.startExit(request)
		return nil, err
	})
}

// fireEntry waits out an old price or a failed read, which would only have the entry refused for good.
func (s *session) fireEntry(o *ledger.Order) error {
	read := s.prices[strings.ToUpper(o.Symbol)]
	if read == nil || !isHeldEntry(o) || s.losses.WhyUnknown() != "" || s.isStale(read.market) {
		return nil
	}
	market, level := read.market, s.levelReached(o.OrderParams(), read, o.CreatedAt, o.ModifiedAt)
	if level == nil {
		return nil
	}
	side, priceCap := o.Side.Direction(), o.Cap.Price(o.OrderParams())
	if priceCap != nil && side.Gain(*priceCap, risk.MarketPrice(market.Quote, side)).IsPositive() {
		o.Reason = "the price has gapped past its cap, " + priceCap.String() + ", so it waits for it to come back"
		return nil
	}
	o.Type, o.LimitPrice, o.StopPrice, o.Unsent = api.Market, nil, nil, false
	s.keepMovedExits(o)
	if priceCap != nil {
		s.limitToCap(o, market, *priceCap)
	}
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
