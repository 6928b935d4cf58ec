package desk

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
)

// fake is a broker in memory with the habits of real ones. It accepts any order,
// repeated or not, and without ReduceOnly lets an exit cross flat.
type fake struct {
	world *world
	mode  api.Mode
	can   api.Capabilities
	// slow leaves orders for the test to fill. renames changes an order's id when it is modified.
	// bare leaves an entry's exits off. nameless keeps no client id, and names no position.
	slow, renames, bare, nameless bool
	// lagging, unless nil, is reported in place of the positions.
	lagging []broker.Position
	// inspect sees each request before it takes effect; replacing is the order that it modifies.
	inspect func(request broker.Request, replacing *fakeOrder)

	// refuses gives the reason for which an order is refused, or "". warns is said of every write.
	refuses func(broker.Request) string
	warns   string
	// maxOrder caps an order. byTicket marks each position ClosesByTicket. forgets answers no question
	// about an order that is not working.
	maxOrder          api.Decimal
	byTicket, forgets bool
	// quoting, if set, sees each quote before it is given.
	quoting func(*broker.InstrumentQuote)

	orders    []*fakeOrder
	positions []*broker.Position
	fills     []broker.Fill
	realised  api.Decimal
	serial    int
}

type fakeOrder struct {
	broker.Order
	client, closes string
	formerIDs      []string
}

func (o *fakeOrder) left() api.Decimal { return o.Quantity.Sub(o.FilledQuantity) }

func (f *fake) id() string { f.serial++; return strconv.Itoa(f.serial) }

func (f *fake) Mode() api.Mode                               { return f.mode }
func (f *fake) Capabilities(api.AssetClass) api.Capabilities { return f.can }
func (*fake) Release()                                       {}

func (f *fake) InstrumentQuote(_ context.Context, symbol string) (broker.InstrumentQuote, error) {
	market := f.world.market(symbol)
	market.MaxOrder = f.maxOrder
	if f.quoting != nil {
		f.quoting(&market)
	}
	return market, nil
}

func (f *fake) last(symbol string) api.Decimal { return f.world.market(symbol).Quote.Last }

func (f *fake) working() []*fakeOrder {
	return slices.DeleteFunc(slices.Clone(f.orders), func(o *fakeOrder) bool { return o.Status.Final() })
}

func (f *fake) book() broker.Account {
	account := broker.Account{Balances: api.Balances{Currency: "USD", Cash: number("100000").Add(f.realised)}}
	for _, held := range f.positions {
		p := *held
		p.CurrentPrice, p.ClosesByTicket = f.last(p.Symbol), f.byTicket
		p.UnrealizedPnl = p.Side.Gain(p.AveragePrice, p.CurrentPrice).Mul(p.Quantity)
		p.Margin = p.CurrentPrice.Mul(p.Quantity).Div(f.world.market(p.Symbol).Instrument.Leverage)
		account.Positions, account.UnrealizedPnl = append(account.Positions, p),
			account.UnrealizedPnl.Add(p.UnrealizedPnl)
	}
	for _, o := range f.working() {
		account.Working = append(account.Working, o.Order)
	}
	account.Equity = account.Cash.Add(account.UnrealizedPnl)
	account.Available = account.Equity
	return account
}

func (f *fake) lag() { f.lagging = append([]broker.Position{}, f.book().Positions...) }

func (f *fake) Account(context.Context) (broker.Account, error) {
	account := f.book()
	if f.lagging != nil {
		account.Positions = slices.Clone(f.lagging)
	}
	return account, nil
}

func (f *fake) find(ref broker.Ref) *fakeOrder {
	for _, o := range f.orders {
		if o.ID == ref.ID || slices.Contains(o.formerIDs, ref.ID) || ref.ID == "" && o.client == ref.ClientID {
			return o
		}
	}
	return nil
}

func (f *fake) Order(_ context.Context, ref broker.Ref) (broker.Order, error) {
	switch o := f.find(ref); {
	case f.forgets && (o == nil || o.Status.Final()):
		return broker.Order{}, api.Errorf(api.NotFound, "no such order")
	case o != nil:
		return o.Order, nil
	}
	return broker.Order{}, broker.ErrNeverPlaced
}

// Fills repeats the last one that it gave.
func (f *fake) Fills(_ context.Context, cursor string) ([]broker.Fill, string, error) {
	given, _ := strconv.Atoi(cursor)
	return f.fills[max(given-1, 0):], strconv.Itoa(len(f.fills)), nil
}

func (f *fake) warn(ctx context.Context) {
	if f.warns != "" {
		broker.Warn(ctx, "%s", f.warns)
	}
}

func (f *fake) refusal(request broker.Request) string {
	switch {
	case request.Closes != "" && f.maxOrder.IsPositive() && request.Quantity.GreaterThan(f.maxOrder):
		return "above the freeze quantity"
	case f.refuses != nil:
		return f.refuses(request)
	}
	return ""
}

func (f *fake) Place(ctx context.Context, request broker.Request) (broker.Order, error) {
	f.warn(ctx)
	if f.inspect != nil {
		f.inspect(request, nil)
	}
	if reason := f.refusal(request); reason != "" {
		return broker.Order{}, broker.Rejected("%s", reason)
	}
	o := &fakeOrder{
		Order: broker.Order{ID: f.id(), Status: api.Accepted}, client: request.ClientID, closes: request.Closes,
	}
	f.orders = append(f.orders, o)
	if !f.nameless {
		o.ClientID = request.ClientID
	}
	return f.work(o, request.OrderParams), nil
}

func (f *fake) work(o *fakeOrder, terms api.OrderParams) broker.Order {
	o.OrderParams = terms
	if o.Type != api.OCO && (f.bare || !f.can.Stops) {
		o.StopLoss, o.TakeProfit = nil, nil
	}
	f.match()
	return o.Order
}

var errEnded = api.Errorf(api.BrokerRejected, "it has ended")

func (f *fake) Modify(ctx context.Context, ref broker.Ref, request broker.Request) (broker.Order, error) {
	f.warn(ctx)
	o := f.find(ref)
	if o.Status.Final() {
		return broker.Order{}, errEnded
	}
	if f.inspect != nil {
		f.inspect(request, o)
	}
	if f.renames {
		o.formerIDs, o.ID = append(o.formerIDs, o.ID), f.id()
	}
	return f.work(o, request.OrderParams), nil
}

func (f *fake) Cancel(ctx context.Context, ref broker.Ref) error {
	f.warn(ctx)
	o := f.find(ref)
	if o.Status.Final() {
		return errEnded
	}
	o.Status = api.OrderCancelled
	return nil
}

func (f *fake) position(match func(*broker.Position) bool) *broker.Position {
	if i := slices.IndexFunc(f.positions, match); i >= 0 {
		return f.positions[i]
	}
	return nil
}

func (f *fake) Protect(ctx context.Context, position broker.Position, stop, target *api.Decimal) error {
	f.warn(ctx)
	p := f.position(func(p *broker.Position) bool { return p.PositionID == position.PositionID })
	if p == nil {
		return errEnded
	}
	p.StopLoss, p.TakeProfit = stop, target
	f.match()
	return nil
}

// hit reports whether an order on that side has reached its stop or its limit.
func (f *fake) hit(symbol string, side api.Side, stop, limit *api.Decimal) bool {
	last, way := f.last(symbol), side.Direction()
	return stop != nil && !way.Gain(*stop, last).IsNegative() || limit != nil && !way.Gain(last, *limit).IsNegative()
}

func (f *fake) match() {
	for _, o := range f.working() {
		stop, limit := o.StopPrice, o.LimitPrice
		if o.Type == api.OCO {
			stop, limit = o.StopLoss, o.TakeProfit
		}
		if !f.slow && !o.Status.Final() && (o.Type == api.Market || f.hit(o.Symbol, o.Side, stop, limit)) {
			f.fill(o, o.left())
		}
	}
	for _, p := range slices.Clone(f.positions) {
		if f.hit(p.Symbol, p.Side.Closing(), p.StopLoss, p.TakeProfit) {
			reason := "takeProfit"
			if f.hit(p.Symbol, p.Side.Closing(), p.StopLoss, nil) {
				reason = "stopLoss"
			}
			f.reduce(p, broker.Fill{Side: p.Side.Closing(), Quantity: p.Quantity, Reason: reason})
		}
	}
}

// fillNewest fills some of the newest order.
func (f *fake) fillNewest(quantity string) { f.fill(f.orders[len(f.orders)-1], number(quantity)) }

func (f *fake) fill(o *fakeOrder, quantity api.Decimal) {
	o.FilledQuantity, o.AveragePrice, o.Status = o.FilledQuantity.Add(quantity), new(f.last(o.Symbol)),
		api.PartiallyFilled
	if o.left().IsZero() {
		o.Status = api.Filled
	}
	fill, way := broker.Fill{OrderID: o.ID, ClientID: o.ClientID, Side: o.Side}, o.Side.Direction()
	if p := f.position(func(p *broker.Position) bool {
		return p.Symbol == o.Symbol && p.Side != way && (!f.can.Hedging || p.PositionID == o.closes)
	}); p != nil {
		fill.Quantity = decimal.Min(quantity, p.Quantity)
		f.reduce(p, fill)
		quantity = quantity.Sub(fill.Quantity)
	}
	fill.Quantity = quantity
	if quantity.IsZero() {
		return
	}
	p := f.position(func(p *broker.Position) bool {
		return p.Symbol == o.Symbol && p.Side == way && (!f.can.Hedging || p.PositionID == o.PositionID)
	})
	if p == nil {
		p = &broker.Position{Position: api.Position{PositionID: "P" + f.id(), Symbol: o.Symbol, Side: way}}
		f.positions = append(f.positions, p)
	}
	cost := p.AveragePrice.Mul(p.Quantity).Add(f.last(p.Symbol).Mul(quantity))
	p.Quantity = p.Quantity.Add(quantity)
	p.AveragePrice = cost.Div(p.Quantity)
	if o.closes == "" {
		p.StopLoss, p.TakeProfit = cmp.Or(o.StopLoss, p.StopLoss), cmp.Or(o.TakeProfit, p.TakeProfit)
	}
	f.record(p, fill)
	if !f.nameless {
		o.PositionID = p.PositionID
	}
}

func (f *fake) reduce(p *broker.Position, fill broker.Fill) {
	fill.RealizedPnl = p.Side.Gain(p.AveragePrice, f.last(p.Symbol)).Mul(fill.Quantity)
	f.realised, p.Quantity = f.realised.Add(fill.RealizedPnl), p.Quantity.Sub(fill.Quantity)
	f.record(p, fill)
	f.positions = slices.DeleteFunc(f.positions, func(p *broker.Position) bool { return p.Quantity.IsZero() })
	for _, o := range f.working() {
		switch {
		case !f.can.ReduceOnly || o.closes != p.PositionID:
		case p.Quantity.IsZero():
			o.Status = api.OrderCancelled
		default:
			o.Quantity = o.FilledQuantity.Add(decimal.Min(o.left(), p.Quantity))
		}
	}
}

func (f *fake) record(p *broker.Position, fill broker.Fill) {
	fill.ID, fill.Time, fill.Symbol, fill.Price = "F"+f.id(), f.world.now, p.Symbol, f.last(p.Symbol)
	if !f.nameless {
		fill.PositionID = p.PositionID
	}
	f.fills = append(f.fills, fill)
}

// placeElsewhere is an order from the broker's own terminal.
func (f *fake) placeElsewhere(side api.Side, quantity, symbol, limit string) {
	terms := api.OrderParams{
		Symbol: symbol, Side: side, Type: api.Limit, Quantity: number(quantity), LimitPrice: price(limit), TIF: api.GTC,
	}
	_, _ = f.Place(context.Background(), broker.Request{OrderParams: terms})
}

// restate shows a split in the positions, with no fill. A fraction of a share is lost.
func (f *fake) restate(symbol, newShares, oldShares string) {
	for _, p := range f.positions {
		if p.Symbol == symbol {
			p.Quantity = p.Quantity.Mul(number(newShares)).Div(number(oldShares)).Floor()
			p.AveragePrice = p.AveragePrice.Mul(number(oldShares)).Div(number(newShares))
		}
	}
}
