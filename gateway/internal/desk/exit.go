package desk

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/managed"
	"github.com/tickside/tickside/gateway/internal/priority"
)

// Every close at the market is an exit: a stored intent that the desk works at until the position is out.
// startExit is the one way to begin one. This file sends its orders, and exit_progress.go follows them.

// mostOrdersAtOnce bounds the orders of one exit in one session, so that the account's lock is not held for long.
const mostOrdersAtOnce = 10

// exitRequest asks for some of a position to be closed.
type exitRequest struct {
	position broker.Position
	// quantity is how much to close, and keep how much of the position must stay.
	quantity, keep api.Decimal
	// cause and reason are set if a level was reached, and trigger if that level was an order's.
	cause, reason string
	trigger       *ledger.Order
	// clientOrderID and fingerprint are those of a caller's request.
	clientOrderID, fingerprint string
	// scalesOut are the exits whose next target was reached. It is dropped in the commit that stores the order.
	scalesOut *managed.Exits
	flattens  bool
}

// startExit stores an exit, and sends what can be sent of it now. It returns the order that stands for the exit.
func (s *session) startExit(request exitRequest) (*ledger.Order, error) {
	position := request.position
	exit := &ledger.Exit{Quantity: request.quantity, Keep: request.keep, Cause: request.cause, ProgressAt: s.Now()}
	exit.ScalesOut, exit.Flattens = request.scalesOut != nil, request.flattens
	p := s.planExitOrder(position, exit, request.quantity)
	obstacle := s.makeRoomFor(p)
	if isFault(obstacle) || obstacle != nil && s.Readable() && s.Position(position.PositionID) == nil {
		return nil, obstacle
	}
	first := s.NewOrder(p.OrderParams, request.clientOrderID)
	first.Exit, first.ExitReason = exit, request.reason
	first.Fingerprint, first.Requester = request.fingerprint, s.Request.Caller.Key
	if !exit.Fired() {
		first.RunID = s.strategy.ID
	}
	if request.scalesOut != nil {
		request.scalesOut.DropTarget()
	}
	if request.trigger != nil {
		request.trigger.FiredAs, exit.Trigger = first.OrderID, request.trigger.OrderID
	}
	if err := s.sendExitOrder(exit, first, p, obstacle); err != nil {
		return nil, err
	}
	return first, s.advanceExit(first)
}

// makeRoomFor reduces the position's resting exits, and fails if the order could then still cross flat.
func (s *session) makeRoomFor(p *plan) error {
	if !s.Readable() {
		return api.Errorf(api.BrokerUnavailable, "nothing has been sent, as the account cannot be read: %s",
			api.AsError(s.AccountErr).Message)
	}
	if err := s.reduceRestingExitsFor(p); err != nil {
		return err
	}
	position := s.Position(p.Closes)
	if position == nil || p.Quantity.GreaterThan(s.protection.Closable(position)) {
		return api.Errorf(api.Conflict, "an earlier close of the position has not ended")
	}
	return nil
}

// sendExitOrder passes one order through the gate. If there is an obstacle, that counts as a failed try.
func (s *session) sendExitOrder(exit *ledger.Exit, o *ledger.Order, p *plan, obstacle error) error {
	exit.Pending = append(exit.Pending, o.OrderID)
	exit.WholeTicket = p.position.ClosesByTicket && p.Quantity.Equal(p.position.Quantity)
	if obstacle != nil {
		o.Closes, o.PositionID, o.Undelivered = p.Closes, p.Closes, ledger.NotSent
		s.Reject(o, ledger.ByDesk, api.Conflict, api.AsError(obstacle).Message)
		s.AuditOrder(o)
		return nil
	}
	ordinary := s.Context
	defer func() { s.Context = ordinary }()
	s.Context = priority.With(ordinary, priority.Exit)
	if _, err := s.submit(o, p); isFault(err) {
		return err
	}
	return nil // a refusal is in the ledger
}

// advanceExits works at every exit that has not ended.
func (s *session) advanceExits() error {
	for _, o := range s.Orders {
		if err := s.advanceExit(o); err != nil {
			return err
		}
	}
	return nil
}

// advanceExit sends the orders of an exit that are due, and asks for a person if it is stuck.
func (s *session) advanceExit(first *ledger.Order) error {
	for sent := 0; first.Exiting(); sent++ {
		pending, err := s.followExit(first)
		if err != nil || !first.Exiting() {
			return err
		}
		again := false
		if sent < mostOrdersAtOnce && s.isDue(first, pending) {
			again, err = s.tryAgain(first, pending)
		}
		if err != nil {
			return err
		}
		if !again {
			return s.escalateIfStuck(first, pending)
		}
	}
	return nil
}

// isDue reports whether it is time to send an exit's next order, or to reprice its resting limit.
func (s *session) isDue(first *ledger.Order, pending []*ledger.Order) bool {
	exit := first.Exit
	if exit.Stopped != "" || !s.Readable() || s.ClosedBy(first) == nil || s.Now().Before(exit.NextTry) {
		return false
	}
	for _, o := range pending {
		wait := backoff(len(pending))
		if isRestingLimit(o) {
			wait = backoff(exit.Reprices + 2)
		} else if !o.Repeatable && !s.canResend(o) {
			return false
		}
		if s.Now().Before(o.SentAt.Add(wait)) {
			return false
		}
	}
	return true
}

func isRestingLimit(o *ledger.Order) bool {
	return o.Type == api.Limit && o.Working() && o.Status != api.Unknown
}

// tryAgain takes an exit's next step, and reports whether that changed anything.
func (s *session) tryAgain(first *ledger.Order, pending []*ledger.Order) (changed bool, err error) {
	exit, position := first.Exit, *s.ClosedBy(first)
	if i := slices.IndexFunc(pending, isRestingLimit); i >= 0 {
		return s.withdrawLimit(exit, pending[i], position)
	}
	if i := slices.IndexFunc(pending, s.canResend); i >= 0 {
		return s.resendClose(exit, pending[i])
	}
	quantity := s.nextQuantity(exit, &position)
	// Only a close of the whole position is safe beside one that may yet arrive.
	if !quantity.IsPositive() || len(pending) > 0 && !quantity.Equal(position.Quantity) {
		return false, nil
	}
	if exit.Flattens && s.awaitsHedged(&position) {
		return false, nil
	}
	p := s.planExitOrder(position, exit, quantity)
	if !exit.Fired() && s.closeRemovesHedge(exit, p, &position) {
		s.giveUp(first, "closing the position would now remove an option's hedge")
		return true, nil
	}
	return true, s.asGateway("continuing order "+first.OrderID, func() (*api.Order, error) {
		obstacle := s.makeRoomFor(p)
		if isFault(obstacle) {
			return nil, obstacle
		}
		s.summarise(first, pending)
		o := s.NewOrder(p.OrderParams, "")
		o.PartOf, o.ExitReason, o.RunID = new(first.Name()), first.ExitReason, first.RunID
		return nil, s.sendExitOrder(exit, o, p, obstacle)
	})
}

// closeRemovesHedge reports whether a caller's exit must not go on, because of what has been traded since it began.
func (s *session) closeRemovesHedge(exit *ledger.Exit, p *plan, position *broker.Position) bool {
	if exit.Flattens {
		return s.whyHedgeStays(position) != ""
	}
	return s.accountFor(p.Order).RemovesHedge(p.Order)
}

// awaitsHedged reports whether a hedge must stay only until the close of what it hedges has filled.
func (s *session) awaitsHedged(hedge *broker.Position) bool {
	hedged := s.hedgedBy(hedge)
	if hedged == nil || s.whyHedgeStays(hedge) == "" {
		return false
	}
	return len(s.ExitsInProgress(hedged.PositionID)) > 0 || s.protection.Closable(hedged).IsZero()
}

// withdrawLimit cancels a limit that rests, if the next one would have another price. It reports whether it has ended.
func (s *session) withdrawLimit(exit *ledger.Exit, o *ledger.Order, position broker.Position) (bool, error) {
	exit.Problem = fmt.Sprintf("a limit order at %s has not filled", o.LimitPrice)
	next := marketableLimit(position, s.exitQuote(position.Symbol), exit.Reprices+1)
	if next == nil || next.Equal(*o.LimitPrice) && exit.Reprices >= mostWidenings {
		exit.NextTry = s.Now().Add(backoff(exit.Reprices + 2))
		return false, nil
	}
	if err := s.CancelOwn(o, exit.Problem); err != nil || !o.Status.Final() {
		return false, err
	}
	return true, s.Refresh()
}

// nextQuantity sizes an order from the position as it is now. The fills are asked too,
// as the broker's list of positions may lag a stop that has just closed it.
func (s *session) nextQuantity(exit *ledger.Exit, position *broker.Position) api.Decimal {
	free := s.protection.Closable(position)
	if tracked := s.State.Positions[position.PositionID]; tracked != nil {
		free = decimal.Min(free, tracked.LeftByFills, tracked.LeftByOrders)
	}
	return decimal.Min(exit.Quantity.Sub(exit.Filled), free.Sub(exit.Keep))
}

// planExitOrder plans one order of an exit: no larger than the broker takes, and a limit if the market was refused.
func (s *session) planExitOrder(position broker.Position, exit *ledger.Exit, quantity api.Decimal) *plan {
	p := marketClose(position, largestOrder(s.termsOf(position.Symbol), quantity))
	p.Triggered = exit.Fired() || exit.Flattens
	if !exit.UseLimit {
		return p
	}
	if limit := marketableLimit(position, s.exitQuote(position.Symbol), exit.Reprices); limit != nil {
		p.Type, p.LimitPrice = api.Limit, limit
		if s.Broker.Capabilities(position.Class).Day {
			p.TIF = api.ForDay
		}
	}
	return p
}

// stopExit ends an exit at a caller's request, and cancels its orders.
func (s *session) stopExit(first *ledger.Order, reason string) error {
	first.Exit.Stop(reason)
	pending, err := s.followExit(first)
	if err != nil {
		return err
	}
	for _, o := range pending {
		if o.Status == api.Unknown {
			continue
		}
		o.NotBefore = time.Time{} // a caller need not wait for the desk's own pace
		if err := s.CancelOwn(o, reason); err != nil {
			return err
		}
	}
	if first.Exiting() {
		_, err = s.followExit(first)
	}
	return err
}

// stopExits ends the exits of a position that the test picks, and tells the caller.
func (s *session) stopExits(positionID, reason string, picks func(*ledger.Order) bool) error {
	for _, first := range s.ExitsInProgress(positionID) {
		if first.Exit.Stopped != "" || !picks(first) {
			continue
		}
		broker.Warn(s.Context, "The gateway has stopped retrying the earlier close %s, as %s.", first.OrderID, reason)
		if err := s.stopExit(first, reason); err != nil {
			return err
		}
	}
	return nil
}

// outcomeOf is the order's Outcome, with what will become of an exit that has not got out.
func (s *session) outcomeOf(o *ledger.Order, fingerprint string) (*api.Order, error) {
	reply, err := o.Replay(fingerprint)
	if err != nil || !o.Exiting() || o.Exit.Stopped != "" || !o.HasSummary() && o.Status != api.Unknown {
		return reply, err
	}
	next := "The gateway keeps trying until it has closed the rest"
	if doubtful := s.blockingDoubt(o); doubtful != nil {
		next = doubtAdvice(o, doubtful)
	}
	if !s.desk.hasLastingWatcher(s.account) {
		next = "No persistent gateway is running to retry: this process exits when its client does, and the close " +
			"resumes only when another process monitors the account. Run tickside gateway, or close the position at " +
			"the broker"
	}
	reply.Warnings = append(slices.Clone(reply.Warnings), fmt.Sprintf(
		"%s of %s %s is known to be closed. %s. To stop it, call cancel_order with %s.",
		reply.FilledQuantity, reply.Quantity, reply.Symbol, next, reply.OrderID))
	return reply, nil
}

// backoff is the wait after that many failures: a second, doubling up to a minute.
func backoff(failures int) time.Duration {
	return min(time.Second<<min(cmp.Or(failures, 1)-1, 6), time.Minute)
}

// isFault reports whether an error is the gateway's own, and not a refusal.
func isFault(err error) bool {
	return err != nil && (api.HasCode(err, api.StoreUnavailable) || api.AsError(err).Code == api.Internal)
}
