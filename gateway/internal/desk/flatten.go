package desk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/priority"
	"github.com/tickside/tickside/internal/platform/wait"
)

// flattening is one call of flatten. It goes in rounds, and lets go of the account between them while closes fill.
type flattening struct {
	symbols []string
	// problems says, by position, why no close could be begun. closes has the order of each that was.
	problems, closes map[string]string
	// asked has the orders that it has tried to cancel, with the broker's refusal if there was one.
	asked map[string]string
	// waiting is set if another round may get further.
	waiting bool
	result  *api.Flattening
}

// Flatten answers flatten. Like a close, it goes ahead if its caller has gone.
func (d *Desk) Flatten(ctx context.Context, request *api.FlattenRequest) (*api.Flattening, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closePatience)
	defer cancel()
	f := &flattening{
		symbols: request.Symbols, problems: map[string]string{}, closes: map[string]string{},
		asked: map[string]string{},
	}
	round := audited(api.Flatten.Name, request)
	round.continuesOrders = true
	return withWarnings(priority.With(ctx, priority.Exit), func(ctx context.Context) (*api.Flattening, error) {
		if err := d.command(ctx, request.AccountKey, round, f.round); err != nil {
			return nil, err
		}
		deadline := time.Now().Add(outcomePauses * d.pause)
		for f.waiting && time.Now().Before(deadline) && wait.For(ctx, d.pause) {
			if err := d.command(ctx, request.AccountKey, round, f.round); err != nil {
				broker.Warn(ctx, "This is the last known state, because %s.", api.AsError(err).Message)
				break
			}
		}
		return f.result, nil
	})
}

func (f *flattening) covers(symbol string) bool {
	return len(f.symbols) == 0 ||
		slices.ContainsFunc(f.symbols, func(asked string) bool { return ledger.SameSymbol(asked, symbol) })
}

func (f *flattening) coversOrder(o *ledger.Order) bool {
	return f.covers(o.Symbol) || slices.ContainsFunc(o.Legs, func(leg ledger.Leg) bool { return f.covers(leg.Symbol) })
}

func (f *flattening) round(s *session) error {
	if f.result == nil {
		f.warnOfIdleSymbols(s)
	}
	if err := f.cancelOrders(s); err != nil {
		return err
	}
	for position := f.nextToClose(s); position != nil; position = f.nextToClose(s) {
		if err := f.close(s, marketClose(*position, s.protection.Closable(position))); err != nil {
			return err
		}
	}
	if !s.Readable() {
		if err := f.storeCloses(s); err != nil {
			return err
		}
		if len(f.asked) == 0 && len(f.closes) == 0 {
			return s.AccountErr
		}
	}
	if err := f.cancelOrders(s); err != nil { // the exits whose positions have now gone
		return err
	}
	return f.report(s)
}

// warnOfIdleSymbols tells of a symbol in which nothing is open, as it may be misspelt.
func (f *flattening) warnOfIdleSymbols(s *session) {
	for _, symbol := range f.symbols {
		one := flattening{symbols: []string{symbol}}
		held := s.PositionWhere(func(p *broker.Position) bool { return one.covers(p.Symbol) })
		ordered := slices.ContainsFunc(s.Orders, func(o *ledger.Order) bool { return o.Open() && one.coversOrder(o) })
		if held == nil && !ordered && s.Readable() {
			broker.Warn(s.Context, "The account had no position or order in %q. For an option, use the contract's "+
				"symbol.",
				symbol)
		}
	}
}

// cancelOrders cancels all but the exits of positions that are still open.
func (f *flattening) cancelOrders(s *session) error {
	sent := false
	for _, o := range slices.Clone(s.Orders) {
		_, asked := f.asked[o.OrderID]
		protects := o.Closes != "" && o.Working() && (!s.Readable() || s.State.Positions[o.Closes] != nil)
		if asked || protects || o.Status.Final() || o.Status == api.Unknown || !f.coversOrder(o) {
			continue
		}
		sent = sent || o.AtBroker()
		s.Audit(o.OrderID, "cancelling")
		brokerErr, storeErr := s.CancelAndWait(o, "flatten was called")
		if storeErr != nil {
			return storeErr
		}
		f.asked[o.OrderID] = ""
		if brokerErr != nil {
			f.asked[o.OrderID] = "it could not be cancelled: " + api.AsError(brokerErr).Message
		}
		if brokerErr != nil && o.Closes == "" && !s.Readable() {
			o.Obsolete = "flatten was called"
			f.asked[o.OrderID] += "; it is cancelled as soon as the account can be read, unless it fills first"
		}
	}
	if !sent {
		return nil
	}
	return s.catchUp() // an entry may have filled first
}

// nextToClose picks short options first. It returns nil if no more can be closed now.
func (f *flattening) nextToClose(s *session) *broker.Position {
	if !s.Readable() {
		return nil
	}
	ready := func(p *broker.Position) bool {
		return f.covers(p.Symbol) && f.problems[p.PositionID] == "" && f.closes[p.PositionID] == "" &&
			s.protection.Closable(p).IsPositive() && f.whyStays(s, p) == ""
	}
	return cmp.Or(s.PositionWhere(func(p *broker.Position) bool { return isShortOption(p) && ready(p) }),
		s.PositionWhere(ready))
}

func isShortOption(p *broker.Position) bool { return p.Option != nil && p.Side == api.Short }

func underlyingOf(p *broker.Position) string {
	if p.Option != nil {
		return p.Option.Underlying
	}
	return p.Symbol
}

// whyStays says why a position that the call names cannot be closed yet, or is "". A short option goes first, unless
// it limits the loss of an option that is not named: close_position would put that to the limits, as an entry.
func (f *flattening) whyStays(s *session, position *broker.Position) string {
	if !isShortOption(position) {
		return s.whyHedgeStays(position)
	}
	alone := marketClose(*position, position.Quantity).Order
	together, unnamed := *alone, ""
	together.Closes = ""
	for _, p := range s.Snapshot.Positions {
		switch {
		case p.Option == nil || !ledger.SameSymbol(p.Option.Underlying, position.Option.Underlying):
		case f.covers(p.Symbol):
			together.Legs = append(together.Legs, marketClose(p, p.Quantity).Order)
		case p.Side == api.Long && (unnamed == "" || p.Option.Type == position.Option.Type):
			unnamed = p.Symbol
		}
	}
	if unnamed == "" {
		return ""
	}
	if account := s.accountFor(alone); !account.RemovesHedge(alone) || !account.RemovesHedge(&together) {
		return ""
	}
	return "it hedges " + unnamed + ", which is still open; flatten both"
}

// hedgedBy returns a position that a hedge may be protecting, or nil. A short option of the hedge's own type comes
// first, then any short option, and then the underlying. Shares count as a call, and a short sale of them as a put.
func (s *session) hedgedBy(hedge *broker.Position) *broker.Position {
	kind := api.Call
	if hedge.Option != nil {
		kind = hedge.Option.Type
	} else if hedge.Side == api.Short {
		kind = api.Put
	}
	find := func(matches func(*broker.Position) bool) *broker.Position {
		return s.PositionWhere(func(p *broker.Position) bool {
			return ledger.SameSymbol(underlyingOf(p), underlyingOf(hedge)) && matches(p)
		})
	}
	return cmp.Or(
		find(func(p *broker.Position) bool { return isShortOption(p) && p.Option.Type == kind }),
		find(isShortOption),
		find(func(p *broker.Position) bool { return p.Option == nil && hedge.Option != nil }),
	)
}

// whyHedgeStays says what must be closed before a position can be, or is "".
func (s *session) whyHedgeStays(position *broker.Position) string {
	closing := marketClose(*position, position.Quantity).Order
	if isShortOption(position) || !s.accountFor(closing).RemovesHedge(closing) {
		return ""
	}
	underlying := underlyingOf(position)
	if hedged := s.hedgedBy(position); hedged != nil {
		return "it hedges " + hedged.Symbol + ", which is still open; flatten both"
	}
	for _, o := range s.Orders {
		for _, trade := range o.Trades {
			sells := trade.Closes == "" && trade.Quantity.IsNegative() && trade.Terms != nil
			if sells && (o.Working() || o.AwaitsPosition()) && ledger.SameSymbol(trade.Terms.Underlying, underlying) {
				return "it hedges order " + o.OrderID + ", which may yet sell " + trade.Symbol
			}
		}
	}
	for _, tracked := range s.State.Positions {
		if tracked.MayStillBeOpen() && tracked.Side == api.Short && ledger.SameSymbol(tracked.Underlying, underlying) {
			return "it hedges " + tracked.Symbol + ", which may still be open"
		}
	}
	return ""
}

// close begins a position's exit. Only a fault of the gateway's own is an error, so one symbol holds up no other.
func (f *flattening) close(s *session, p *plan) error {
	p.flattens = true
	order, err := s.closeForCaller(p, "", "")
	switch {
	case isFault(err):
		return err
	case err != nil:
		f.problems[p.Closes] = api.AsError(err).Message
	default:
		f.closes[p.Closes] = order.OrderID
	}
	return nil
}

// report describes the account as it now stands.
func (f *flattening) report(s *session) error {
	result := &api.Flattening{
		AccountHeader: s.Header(), Left: []api.LeftOpen{}, Closes: []api.FlattenClose{}, Cancelled: []string{},
	}
	f.waiting = false
	if err := f.reportOrders(s, result); err != nil {
		return err
	}
	if s.Readable() {
		result.Left = append(result.Left, f.openPositions(s)...)
	} else {
		result.Left = append(result.Left, f.rememberedAsOpen(s)...)
	}
	result.Flat = len(result.Left) == 0 && s.Readable()
	switch {
	case !s.Readable():
		next := "Closes that have begun go on. Call flatten again once it can be, for any others."
		if !s.desk.hasLastingWatcher(s.account) {
			next = "No lasting gateway runs to keep trying. Call flatten again."
		}
		result.Warnings = []string{"The account cannot be read, so more may be open than is listed: " +
			api.AsError(s.AccountErr).Message + ". " + next}
	case !result.Flat && !s.desk.hasLastingWatcher(s.account):
		result.Warnings = []string{"The account is not flat, and no persistent gateway is running to retry. Call " +
			"flatten again."}
	case !result.Flat:
		result.Warnings = []string{"The account is not flat; see left. Closes already started will continue. Call " +
			"flatten again for the rest."}
	}
	f.result = result
	return nil
}

func (f *flattening) openPositions(s *session) (left []api.LeftOpen) {
	for i := range s.Snapshot.Positions {
		if p := &s.Snapshot.Positions[i]; f.covers(p.Symbol) {
			left = append(left, api.LeftOpen{
				Symbol: p.Symbol, PositionID: p.PositionID, Quantity: p.Quantity, Reason: f.whyOpen(s, p),
			})
		}
	}
	for id, t := range s.State.Positions {
		if !t.MissingSince.IsZero() && f.covers(t.Symbol) {
			left = append(left, api.LeftOpen{
				Symbol: t.Symbol, PositionID: id, Quantity: t.Quantity,
				Reason: "the broker does not list it, but no fill has closed it",
			})
		}
	}
	return left
}

func (f *flattening) reportOrders(s *session, result *api.Flattening) error {
	for _, id := range slices.Concat(slices.Sorted(maps.Values(f.closes)), slices.Sorted(maps.Keys(f.asked))) {
		o, err := s.Order(id)
		if err != nil {
			return err
		}
		_, asked := f.asked[id]
		if o = o.Shown(); !asked {
			result.Closes = append(result.Closes, api.FlattenClose{
				OrderID: id, Symbol: o.Symbol, Status: o.Status, FilledQuantity: o.FilledQuantity,
				AveragePrice: o.AveragePrice,
			})
		} else if o.Status == api.OrderCancelled {
			result.Cancelled = append(result.Cancelled, id)
		}
	}
	for _, o := range s.Orders {
		closesOpen := s.ClosedBy(o) != nil || o.Closes != "" && !s.Readable()
		isClose := o.PartOf != nil || o.Exit != nil && closesOpen // its position tells of it
		if !o.Open() || isClose || !f.coversOrder(o) {
			continue
		}
		reason := cmp.Or(f.asked[o.OrderID], "the broker has not yet reported its final status")
		if closesOpen {
			reason = "it is an exit order, and stays until its position is closed"
		} else if f.asked[o.OrderID] == "" {
			f.waiting = true
		}
		result.Left = append(result.Left,
			api.LeftOpen{Symbol: o.Symbol, OrderID: o.OrderID, Quantity: o.Remaining(), Reason: reason})
	}
	return nil
}

func (f *flattening) whyOpen(s *session, position *broker.Position) string {
	if exits := s.ExitsInProgress(position.PositionID); len(exits) > 0 {
		f.waiting = f.waiting || exits[0].Exit.Problem == ""
		return fmt.Sprintf("order %s is closing it: %s", exits[0].OrderID,
			cmp.Or(exits[0].Shown().Reason, "it has not filled yet"))
	}
	if !s.protection.Closable(position).Equal(position.Quantity) {
		f.waiting = true
		return "a close has been sent, and the broker does not show its result yet"
	}
	if id := f.closes[position.PositionID]; id != "" {
		o, _ := s.Order(id) // reportOrders has loaded it
		return "order " + id + " did not close it all: " + cmp.Or(o.Shown().Reason, "it has grown since")
	}
	return cmp.Or(f.problems[position.PositionID], f.whyStays(s, position), "the account cannot be read")
}
