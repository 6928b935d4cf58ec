package mt4

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/broker/metatrader"
	"github.com/tickside/tickside/gateway/internal/httpclient"
)

// serverPatience is how long a request may be taken to live at the trade server, which gives up after three minutes.
const serverPatience = 5 * time.Minute

// Order finds an entry by its ticket or magic number, and a close by the ticket that it was sent for.
func (d *Driver) Order(ctx context.Context, ref broker.Ref) (broker.Order, error) {
	return inSession(ctx, d, func(t *session) (broker.Order, error) { return t.lookUp(ref) })
}

func (t *session) lookUp(ref broker.Ref) (broker.Order, error) {
	n := t.journal.last(func(n *note) bool { return n.ClientID == ref.ClientID })
	// Asked first, so that the orders which are read next are at least as new.
	overdue := n != nil && n.doubtful() && t.hasPriceSince(n.Symbol, n.SentAt.Add(serverPatience))
	if overdue {
		if err := t.readOrders(); err != nil {
			return broker.Order{}, err
		}
	}
	order, err := t.find(ref, n)
	switch {
	case err != nil:
		return broker.Order{}, err
	case order != nil:
		return *order, nil
	case n == nil:
	case n.Refusal != "":
		return broker.Order{ClientID: n.ClientID, Status: api.Rejected, Reason: n.Refusal}, nil
	case n.Void:
		return broker.Order{}, broker.ErrNeverPlaced
	case overdue && (n.Closes == 0 ||
		slices.ContainsFunc(t.open, func(open ticket) bool { return open.Number == n.Closes })):
		n.Void = true
		if err := t.saveJournal(); err != nil {
			return broker.Order{}, err
		}
		return broker.Order{}, broker.ErrNeverPlaced
	}
	return broker.Order{}, api.Errorf(api.NotFound, "%s does not show the order", service)
}

// hasPriceSince reports whether the terminal has had a price since a time, and so is in touch with its server.
func (t *session) hasPriceSince(symbol string, at time.Time) bool {
	if !t.now().After(at) {
		return false
	}
	start, err := t.lastMinute(symbol)
	return err == nil && start > at.Unix()
}

// find returns nil if the terminal shows nothing of the order. n may be nil.
func (t *session) find(ref broker.Ref, n *note) (*broker.Order, error) {
	if n != nil && n.Closes != 0 {
		if n.Void || n.Refusal != "" {
			return nil, nil
		}
		if err := t.readHistory(n.OpenedAt); err != nil {
			return nil, err
		}
		return t.ticketIndex().exit(n), nil
	}
	b := t.ticketIndex()
	// An order that still has its first ticket is all there. Otherwise some of it is history.
	if parts := b.named(ref); len(parts) == 1 && (b.noted(parts[0]) == parts[0].Number || parts[0].working()) {
		return new(b.entry(parts)), nil
	}
	var since int64
	if n != nil {
		since = n.SentAt.Unix()
	}
	if err := t.readHistory(since); err != nil {
		return nil, err
	}
	b = t.ticketIndex()
	if parts := b.named(ref); len(parts) > 0 {
		return new(b.entry(parts)), nil
	}
	return nil, nil
}

func (b *ticketIndex) where(matches func(ticket) bool) (found []ticket) {
	for _, t := range b.tickets {
		if matches(t) {
			found = append(found, t)
		}
	}
	return found
}

// named returns the tickets of the entry that ref names.
func (b *ticketIndex) named(ref broker.Ref) []ticket {
	magic := metatrader.Magic(ref.ClientID)
	return b.where(func(t ticket) bool {
		return idOf(b.first(t)) == ref.ID ||
			ref.ClientID != "" && t.Magic == magic && strings.EqualFold(t.Symbol, ref.Symbol)
	})
}

func (b *ticketIndex) partsOf(t ticket) []ticket {
	return b.named(broker.Ref{ID: idOf(b.first(t)), ClientID: b.clientID(t), Symbol: t.Symbol})
}

// entry describes an order from its tickets. A filled one no longer shows what type it had.
func (b *ticketIndex) entry(parts []ticket) broker.Order {
	lead := slices.MinFunc(parts, func(x, y ticket) int { return cmp.Compare(b.first(x), b.first(y)) })
	order := broker.Order{
		ID: idOf(b.first(lead)), ClientID: b.clientID(lead), Status: api.Filled,
		OrderParams: api.OrderParams{Symbol: httpclient.Redact(lead.Symbol), Side: lead.side(), TIF: api.GTC},
	}
	var lots, cost api.Decimal
	for _, part := range parts {
		order.Quantity = order.Quantity.Add(b.units(part))
		if part.traded() {
			lots, cost = lots.Add(part.Lots), cost.Add(part.Lots.Mul(part.OpenPrice))
			order.FilledQuantity, order.PositionID = order.FilledQuantity.Add(b.units(part)), order.ID
			continue
		}
		order.StopLoss, order.TakeProfit = metatrader.Level(part.Stop), metatrader.Level(part.Target)
		if strings.HasSuffix(part.Type, "limit") {
			order.Type, order.LimitPrice = api.Limit, &part.OpenPrice
		} else {
			order.Type, order.StopPrice = api.Stop, &part.OpenPrice
		}
		switch {
		case part.working():
			order.Status = api.Accepted
		case strings.Contains(part.Comment, "expiration"):
			order.Status = api.Expired
		case strings.Contains(part.Comment, "no money"):
			order.Status, order.Reason = api.OrderCancelled, httpclient.Redact(part.Comment)
		default:
			order.Status = api.OrderCancelled
		}
	}
	if order.Quantity.IsZero() {
		order.Reason = unknownSizeError(lead)
	}
	if !lots.IsPositive() {
		return order
	}
	order.AveragePrice = new(cost.Div(lots))
	if n := b.entryOf(lead); order.Status == api.Accepted {
		order.Status = api.PartiallyFilled
	} else if n != nil && lots.LessThan(n.Lots) {
		order.Status, order.Reason = api.OrderCancelled, partlyFilled
	}
	return order
}

const partlyFilled = "the broker filled only a part"

// closerOf is the note of the close that ended a ticket, or nil. Without a reply, the size must confirm it.
func (b *ticketIndex) closerOf(t ticket) *note {
	return b.journal.last(func(n *note) bool {
		return n.Closes == t.Number &&
			(n.Done || !n.Void && n.Refusal == "" && t.exitReason() == "" && t.Lots.Equal(n.Lots))
	})
}

// exit describes a close, or returns nil while its ticket is not in the history. It has no ID but its ClientID.
func (b *ticketIndex) exit(n *note) *broker.Order {
	i := slices.IndexFunc(b.closed, func(t ticket) bool { return t.Number == n.Closes })
	if i < 0 {
		return nil
	}
	t := b.closed[i]
	order := &broker.Order{
		ID: n.ClientID, ClientID: n.ClientID, PositionID: idOf(b.first(t)), Status: api.OrderCancelled,
		Reason: "the position was closed by other means first",
		OrderParams: api.OrderParams{
			Symbol: t.Symbol, Side: t.side().Direction().Closing(), Type: api.Market,
			Quantity: b.units(ticket{Symbol: n.Symbol, Lots: n.Lots}),
		},
	}
	if b.closerOf(t) == n {
		order.FilledQuantity, order.AveragePrice, order.Reason = b.units(t), &t.ClosePrice, partlyFilled
		if !t.Lots.LessThan(n.Lots) {
			order.Status, order.Reason = api.Filled, ""
		}
	}
	return order
}
