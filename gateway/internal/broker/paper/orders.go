package paper

import (
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/internal/trading/calendar"
)

// submit gives o the request's terms, and fills it or sets it working. If it fails, nothing has changed.
func (s *accountTx) submit(ctx context.Context, o *order, request broker.Request) error {
	t, err := s.tradable(ctx, request.Symbol)
	if err != nil {
		return err
	}
	o.OrderParams, o.Status, o.Leverage = request.OrderParams, api.Accepted, t.Instrument.Leverage
	o.Symbol, o.Placed, o.Watch = t.Instrument.Symbol, t.clock(), watch{Since: t.clock()}
	o.Option, o.PriceCap, o.Managed = t.Instrument.Option, request.PriceCap, request.Managed
	if s.expired(o.Option) {
		return broker.Rejected("%s has expired", o.Symbol)
	}
	if request.GTT {
		o.TIF, o.GTT = api.GTC, true
	}
	if timeframe := t.Timeframe; !t.BarClock || timeframe.Nominal() > 0 && timeframe.Intraday() {
		o.Expires = s.dayOrderEnd(t, o.Placed)
	}
	if err := checkTerms(&o.OrderParams, t.Instrument.Tick); err != nil {
		return err
	}
	if err := s.bind(t, o, request.Closes); err != nil {
		return err
	}
	if err := s.checkEntry(t, o); err != nil {
		return err
	}
	s.followOrder(t)
	s.Working = append(s.Working, o)
	s.changes++
	s.match(t, t.quoteStep())
	if o.TIF == api.IOC && !o.Status.Final() {
		s.end(o, api.OrderCancelled, "it could not fill at once")
	}
	return nil
}

// dayOrderEnd is the close that ends a day order placed at the market's time placed, in Unix seconds.
// A closed market's time stands still, so on a live feed the wall clock decides which session is next.
// On a bar file, placed is the start of the last bar, and the order comes at its end unless it is still forming.
func (s *accountTx) dayOrderEnd(t *ticker, placed int64) int64 {
	now, barEnd := s.now.Unix(), placed+t.Timeframe.Nominal()
	if t.BarClock && (now < placed || now >= barEnd) {
		placed = barEnd
	} else {
		placed = max(placed, now)
	}
	return calendar.Described(t.Instrument.MarketHours).NextClose(placed)
}

// carryDayOrders comes before a file's new bar is observed. Where no hours are known, only that bar shows that the
// one before was the last of its session. A day order that was placed on that one is for the new bar's session.
func (s *accountTx) carryDayOrders(t *ticker, start int64) {
	for _, o := range s.Working {
		if o.Expires == 0 || start < o.Expires || o.Placed < t.Seen.Time || !o.trades(key(t.Instrument.Symbol)) {
			continue
		}
		if market := calendar.Described(t.Instrument.MarketHours); t.BarClock && !market.HasHours() {
			o.Expires = market.NextClose(start)
		}
	}
}

func checkTerms(terms *api.OrderParams, tick api.Decimal) error {
	switch kind := terms.Type; {
	case !slices.Contains([]api.Side{api.Buy, api.Sell, api.SellShort, api.BuyToCover}, terms.Side):
		return broker.Rejected("%q is not a side", terms.Side)
	case !slices.Contains([]api.OrderType{api.Market, api.Limit, api.Stop, api.StopLimit, api.OCO}, kind):
		return broker.Rejected("%q is not an order type", kind)
	case !slices.Contains([]api.TimeInForce{api.ForDay, api.GTC, api.IOC}, terms.TIF):
		return broker.Rejected("%q is not a time in force", terms.TIF)
	case !terms.Quantity.IsPositive():
		return broker.Rejected("the quantity must be above 0")
	case (terms.LimitPrice != nil) != (kind == api.Limit || kind == api.StopLimit):
		return broker.Rejected("limit and stopLimit orders need a limitPrice, and no other takes one")
	case (terms.StopPrice != nil) != (kind == api.Stop || kind == api.StopLimit):
		return broker.Rejected("stop and stopLimit orders need a stopPrice, and no other takes one")
	case kind == api.OCO && (terms.StopLoss == nil || terms.TakeProfit == nil):
		return broker.Rejected("an oco order needs a stopLoss and a takeProfit")
	}
	return checkTicks(tick, terms.LimitPrice, terms.StopPrice, terms.StopLoss, terms.TakeProfit)
}

func checkTicks(tick api.Decimal, prices ...*api.Decimal) error {
	for _, price := range prices {
		if price != nil && (!price.IsPositive() || !price.Mod(tick).IsZero()) {
			return broker.Rejected("the price %s is not a positive multiple of the tick, %s", price, tick)
		}
	}
	return nil
}

// bind ties an order that may only reduce to its position, and checks its quantity.
func (s *accountTx) bind(t *ticker, o *order, closes string) error {
	terms, p := &t.Instrument, s.position(o.Symbol)
	reducible := decimal.Zero
	if p != nil && p.Side != o.Side.Direction() {
		reducible = p.Quantity
	}
	sellsOnlyHoldings := terms.AssetClass == api.Stock || !leveraged(terms.Leverage)
	switch {
	case closes != "":
		if reducible.IsZero() || p.ID != closes {
			return broker.Rejected("there is no position %s in %s for a %s to reduce", closes, o.Symbol, o.Side)
		}
		o.Closes, o.Quantity = closes, decimal.Min(o.Quantity, reducible)
	case o.Type == api.OCO || o.Side == api.BuyToCover || o.Side == api.Sell && sellsOnlyHoldings:
		if o.Quantity.GreaterThan(reducible) {
			return broker.Rejected("this %s of %s %s can only reduce a position, and there is %s to reduce; buy "+
				"opens a long, and sellShort a short",
				o.Side, o.Quantity, o.Symbol, reducible)
		}
		o.Closes = p.ID
	}
	o.PositionID = o.Closes
	// A whole position can always be closed, even if the step has since changed.
	if !o.Quantity.Equal(reducible) &&
		(o.Quantity.LessThan(terms.MinQuantity) || !o.Quantity.Mod(terms.Step).IsZero()) {
		return broker.Rejected("the quantity %s must be a multiple of %s, and at least %s", o.Quantity, terms.Step,
			terms.MinQuantity)
	}
	return nil
}

// checkEntry checks an order's own exits and margin, at the price it is expected to fill at.
func (s *accountTx) checkEntry(t *ticker, o *order) error {
	side := o.Side.Direction()
	if o.Type == api.OCO {
		if !side.Gain(*o.TakeProfit, *o.StopLoss).IsPositive() {
			return broker.Rejected("the stop %s and the target %s are the wrong way round", o.StopLoss, o.TakeProfit)
		}
		return nil
	}
	if !s.opening(o).IsPositive() {
		if o.StopLoss != nil || o.TakeProfit != nil {
			return broker.Rejected("an order that only reduces a position cannot carry a stop or a target")
		}
		return nil
	}
	price, reference := o.restingPrice(), o.restingPrice()
	if h, now := t.test(o.level(), t.quoteStep().Bar); now && (o.Type != api.StopLimit || o.Triggered) {
		price, reference = s.price(t, h), closingPrice(side, t.Quote.Bid, t.Quote.Ask)
	}
	if err := checkExits(side, reference, o.StopLoss, o.TakeProfit); err != nil {
		return err
	}
	return s.checkMargin(t, o, price, true)
}

// restingPrice is what a working entry reserves margin at.
func (o *order) restingPrice() api.Decimal {
	if o.LimitPrice != nil {
		return *o.LimitPrice
	}
	return value(o.StopPrice)
}

func checkExits(side api.Direction, price api.Decimal, stop, target *api.Decimal) error {
	if stop != nil && !side.Gain(*stop, price).IsPositive() {
		return broker.Rejected("a %s's stop at %s would trigger immediately at %s", side, stop, price)
	}
	if target != nil && !side.Gain(price, *target).IsPositive() {
		return broker.Rejected("a %s's target at %s would trigger immediately at %s", side, target, price)
	}
	return nil
}

func (s *accountTx) protect(ctx context.Context, id string, stop, target *api.Decimal) error {
	p := find(s.Positions, func(p *position) bool { return p.ID == id })
	if p == nil {
		return broker.Rejected("position %s is not open", id)
	}
	t, err := s.tradable(ctx, p.Symbol)
	if err != nil {
		return err
	}
	for _, exit := range [][2]*api.Decimal{{stop, p.Stop}, {target, p.Target}} {
		// One that stays is not checked, since a file's tick can change.
		if err := checkTicks(t.Instrument.Tick, exit[0]); err != nil && !api.SamePrice(exit[0], exit[1]) {
			return err
		}
	}
	checked := stop
	if p.MovedAtClose && api.SamePrice(stop, p.Stop) { // break-even may have put it beyond the close
		checked = nil
	}
	if err := checkExits(p.Side, closingPrice(p.Side, t.Quote.Bid, t.Quote.Ask), checked, target); err != nil {
		return err
	}
	if !api.SamePrice(stop, p.Stop) {
		p.StopMovedAt = t.clock()
	}
	if !api.SamePrice(target, p.Target) {
		p.TargetMovedAt = t.clock()
	}
	p.Stop, p.Target, p.Watch = stop, target, watch{Since: t.clock()}
	s.changes++
	return nil
}

func (s *accountTx) end(o *order, status api.Status, reason string) {
	o.Status, o.Reason = status, reason
	s.removeOrder(o)
	s.ended = append(s.ended, &o.Order)
	s.changes++
}

func (s *accountTx) justEnded(ref broker.Ref) *broker.Order {
	return find(s.ended, func(o *broker.Order) bool { return names(ref, o) })
}

func (s *accountTx) notWorking(ref broker.Ref) error {
	ended, err := s.endedOrder(ref)
	if ended == nil {
		ended = s.justEnded(ref)
	}
	switch {
	case ended != nil:
		return broker.Rejected("the order is already %s", ended.Status)
	case err != nil:
		return err
	}
	return broker.Rejected("the paper account has no such order")
}
