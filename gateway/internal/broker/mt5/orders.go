package mt5

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// longestFlight is several times as long as an order can be on its way: 60 s
// in the bridge's queue, 30 s in its call, and then the terminal's own time-out.
const longestFlight = 15 * time.Minute

// byServer reports a stop, a target or a stop-out, which carry the magic number of their position's entry.
func (m *origin) byServer() bool { return serverReasons[m.Reason] != "" }

func (m *origin) clientID() string {
	if m.byServer() {
		return ""
	}
	return metatrader.ClientID(int64(m.Magic), m.Comment)
}

// names reports whether ref is the order with that ticket and mark.
func (m *origin) names(ref broker.Ref, id ticket) bool {
	if ref.ID != "" {
		return id.String() == ref.ID
	}
	return ref.ClientID != "" && id != 0 && !m.byServer() && strings.EqualFold(m.Symbol, ref.Symbol) &&
		(int64(m.Magic) == metatrader.Magic(ref.ClientID) || strings.HasPrefix(m.Comment, ref.ClientID))
}

// pick returns the first order that ref names, as a later close may inherit its magic number.
func pick(orders []order, ref broker.Ref) (first *order) {
	for i := range orders {
		if o := &orders[i]; o.names(ref, o.Ticket) && (first == nil || o.Ticket < first.Ticket) {
			first = o
		}
	}
	return first
}

func (o *order) terms(contract metatrader.Contract) api.OrderParams {
	terms := api.OrderParams{
		Symbol: o.Symbol, Side: o.Type.side(), Type: api.Market, Quantity: contract.Units(o.Initial.Decimal),
		TIF:      api.GTC,
		StopLoss: metatrader.Level(o.SL.Decimal), TakeProfit: metatrader.Level(o.TP.Decimal),
	}
	switch o.Type {
	case buyLimit, sellLimit:
		terms.Type, terms.LimitPrice = api.Limit, new(o.Price.Decimal)
	case buyStop, sellStop:
		terms.Type, terms.StopPrice = api.Stop, new(o.Price.Decimal)
	case buyStopLimit, sellStopLimit:
		terms.Type, terms.StopPrice, terms.LimitPrice = api.StopLimit, new(o.Price.Decimal), new(o.StopLimit.Decimal)
	}
	if o.TypeTime == timeDay {
		terms.TIF = api.ForDay
	}
	return terms
}

// describeWorking never fails, as one symbol without terms must not block the others' exits.
func (b *Broker) describeWorking(ctx context.Context, o *order) broker.Order {
	s, err := b.heldSpec(ctx, o.Symbol)
	described := broker.Order{
		ID: o.Ticket.String(), ClientID: o.clientID(), OrderParams: o.terms(s.contract()), Status: api.Accepted,
		FilledQuantity: s.contract().Units(o.Initial.Sub(o.Unfilled.Decimal)), PositionID: o.Position.String(),
	}
	if described.FilledQuantity.IsPositive() {
		described.Status = api.PartiallyFilled
	}
	switch {
	case err != nil:
		described.Reason = api.AsError(unknownSizeError(o.Initial, err)).Message
	case o.TypeTime > timeDay:
		described.Reason = "it was placed with an expiry time, at which the trade server will remove it"
	}
	return described
}

// Order finds an order by its ticket, or else by its magic number.
func (b *Broker) Order(ctx context.Context, ref broker.Ref) (broker.Order, error) {
	ctx, end := b.queue.startAccountCall(ctx)
	defer end()
	found, err := b.search(ctx, ref, ref.SentAt.Unix())
	// An order from elsewhere may be far older than SentAt.
	overdue := ref.ID == "" && ref.ClientID != "" && !ref.SentAt.IsZero() && b.now().Sub(ref.SentAt) > longestFlight
	if err == nil && found.ID == "" && (overdue || ref.ClientID == "") {
		found, err = b.search(ctx, ref, 0)
	}
	if err != nil || found.ID != "" {
		found.ClientID = cmp.Or(ref.ClientID, found.ClientID)
		return found.Order, err
	}
	state, err := b.terminal(ctx)
	if err != nil {
		return broker.Order{}, err
	}
	// Every account has a deal, its first deposit, so a history with none was not read.
	if overdue && len(found.deals) > 0 || ref.ID == "" && b.closeWasLost(ctx, ref, state) {
		return broker.Order{}, broker.ErrNeverPlaced
	}
	return broker.Order{}, api.Errorf(api.NotFound, "MetaTrader 5 does not show the order yet")
}

// searchResult is the outcome of a search. Its ID is empty if there is no trace of the order.
type searchResult struct {
	broker.Order
	// deals are all that were read.
	deals []deal
}

// search looks where an order goes, in that order, so that it cannot slip between two reads.
func (b *Broker) search(ctx context.Context, ref broker.Ref, since int64) (found searchResult, err error) {
	working, err := get[[]order](ctx, b, "/orders", nil)
	if err != nil {
		return found, err
	}
	if o := pick(working, ref); o != nil {
		found.Order = b.describeWorking(ctx, o)
		return found, nil
	}
	ended, err := history[order](ctx, b, "orders", since)
	if err != nil {
		return found, err
	}
	deals, err := history[deal](ctx, b, "deals", since)
	if err != nil {
		return found, err
	}
	found.deals = deals
	o := pick(ended, ref)
	if o == nil {
		i := slices.IndexFunc(deals, func(d deal) bool { return d.isTrade() && d.names(ref, d.Order) })
		if i < 0 {
			return found, nil
		}
		// Its deals are in the history before it is, so its terms are unknown, and so is whether more will fill.
		o = &order{origin: deals[i].origin, Ticket: deals[i].Order}
	}
	found.Order, err = b.describeEnded(ctx, o, deals)
	return found, err
}

func (b *Broker) describeEnded(ctx context.Context, o *order, deals []deal) (broker.Order, error) {
	s, err := b.heldSpec(ctx, o.Symbol)
	if err != nil {
		return broker.Order{}, err
	}
	described := broker.Order{
		ID: o.Ticket.String(), ClientID: o.clientID(), OrderParams: o.terms(s.contract()), Status: api.Accepted,
	}
	var lots, cost api.Decimal
	filledInto := o.Position
	for _, d := range deals {
		if d.Order == o.Ticket && d.isTrade() {
			lots, cost, filledInto = lots.Add(d.Volume.Decimal), cost.Add(d.Volume.Mul(d.Price.Decimal)), d.Position
		}
	}
	if lots.IsPositive() {
		const pricePlaces = 10
		described.Status, described.AveragePrice = api.PartiallyFilled, new(cost.DivRound(lots, pricePlaces))
	}
	described.FilledQuantity, described.PositionID = s.contract().Units(lots), filledInto.String()
	traded := o.State == stateFilled || o.State == statePartial
	switch {
	case traded && lots.LessThan(decimal.Max(o.Initial.Sub(o.Unfilled.Decimal), s.VolumeStep.Decimal)):
		return broker.Order{},
			broker.Unavailable("MetaTrader 5: order %s has traded, but its deals are not in the history yet", o.Ticket)
	case lots.IsPositive() && lots.Equal(o.Initial.Decimal):
		described.Status = api.Filled
	case o.State == stateExpired:
		described.Status = api.Expired
	case o.State == stateRejected && lots.IsZero():
		described.Status, described.Reason = api.Rejected, "the trade server rejected it"
	case traded || o.State == stateCancelled || o.State == stateRejected:
		described.Status = api.OrderCancelled
	}
	// The server gives its reason there.
	if described.Status.Final() && described.Status != api.Filled && o.clientID() != o.Comment {
		described.Reason = cmp.Or(httpclient.Redact(o.Comment), described.Reason)
	}
	return described, nil
}
