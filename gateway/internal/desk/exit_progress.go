package desk

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/desk/reconcile"
	"github.com/tickside/tickside/internal/trading/calendar"
)

const (
	// An exit needs a person after stuckFailures orders in a row have failed, or after stuckAfter without a fill.
	stuckFailures = 2
	stuckAfter    = 30 * time.Second
	// closedMarketRetry is the longest that a fired stop waits while the market is closed, as a calendar can be wrong.
	closedMarketRetry = 15 * time.Minute
)

// saysMarketClosed matches a broker's refusal for that reason.
var saysMarketClosed = regexp.MustCompile(`(?i)markets?[ _](is |are )?(closed|halted)`)

// followExits brings every exit up to date with its orders and its position. It places no order.
func (s *session) followExits() error {
	for _, o := range s.Orders {
		if !o.Exiting() {
			continue
		}
		if _, err := s.followExit(o); err != nil {
			return err
		}
	}
	return nil
}

// followExit returns the exit's orders that have not ended.
func (s *session) followExit(first *ledger.Order) (pending []*ledger.Order, err error) {
	exit := first.Exit
	if s.Readable() {
		s.stopIfUnneeded(first)
	}
	for _, id := range slices.Clone(exit.Pending) {
		o, err := s.Order(id)
		if err == nil {
			err = s.cancelUnneededLimit(exit, o)
		}
		if err != nil {
			return nil, err
		}
		if o.Status.Final() && slices.Contains(exit.Pending, id) {
			s.countEndedOrder(first, o)
		} else if !o.Status.Final() {
			pending = append(pending, o)
		}
	}
	pending = s.dropOvertaken(exit, pending)
	if first.HasSummary() {
		s.summarise(first, pending)
	} else if len(pending) == 0 {
		first.Exit = nil // one order did it all
	}
	if len(pending) == 0 && exit.Stopped != "" {
		err = s.delayRefiring(first.Closes, exit)
	}
	return pending, err
}

// stopIfUnneeded stops an exit whose position has ended, or is as small as was asked for.
func (s *session) stopIfUnneeded(first *ledger.Order) {
	position, tracked := s.ClosedBy(first), s.State.Positions[first.Closes]
	switch {
	case position != nil && !position.Quantity.GreaterThan(first.Exit.Keep):
		first.Exit.Stop("its position has been reduced by other means")
	case position != nil:
	case tracked == nil || tracked.Side == first.Side.Direction():
		first.Exit.Stop("its position has been closed")
	case tracked.Overdue:
		first.Exit.Stop("the broker no longer lists its position")
	}
}

// cancelUnneededLimit cancels a resting limit of an exit that has stopped, or one that is larger than its position.
func (s *session) cancelUnneededLimit(exit *ledger.Exit, o *ledger.Order) error {
	if !isRestingLimit(o) || !s.Readable() {
		return nil
	}
	position := s.ClosedBy(o)
	if exit.Stopped == "" && (position == nil || !o.Remaining().GreaterThan(position.Quantity)) {
		return nil
	}
	return s.CancelOwn(o, cmp.Or(exit.Stopped, "it no longer fits its position"))
}

// countEndedOrder adds an order to its exit's totals, and decides on the next.
func (s *session) countEndedOrder(first, o *ledger.Order) {
	exit := first.Exit
	exit.Pending = slices.DeleteFunc(exit.Pending, func(id string) bool { return id == o.OrderID })
	if o.FilledQuantity.IsPositive() {
		exit.Filled, exit.Cost = exit.Filled.Add(o.FilledQuantity), exit.Cost.Add(costOf(o))
		exit.Failures, exit.Problem, exit.ProgressAt = 0, "", s.Now()
	}
	switch {
	case o.Status == api.Rejected && exit.Stopped != "" && exit.Announced == "": // such as by its own stop, meanwhile
		exit.Stopped, exit.Refusal = o.Reason+"; "+exit.Stopped, api.BrokerRejected
	case o.Status == api.Filled || exit.Stopped != "":
	case o.Type == api.Limit && o.CancelReason != "":
		exit.Reprices++
	default:
		s.countFailure(first, o)
	}
}

func costOf(o *ledger.Order) api.Decimal {
	return cmp.Or(o.AveragePrice, &decimal.Zero).Mul(o.FilledQuantity)
}

// countFailure schedules the order after one that failed. Market orders and limits take turns while both are refused.
func (s *session) countFailure(first, o *ledger.Order) {
	exit := first.Exit
	exit.Failures++
	exit.Problem = cmp.Or(o.Reason, "an order was "+string(o.Status))
	exit.NextTry = s.Now().Add(backoff(exit.Failures - 1))
	if exit.Failures == 1 && o.Undelivered != ledger.NotSent {
		exit.NextTry = time.Time{}
	}
	terms := s.termsOf(o.Symbol)
	wasTooLarge := largestOrder(terms, o.Quantity).LessThan(o.Quantity)
	if o.Undelivered == "" && !wasTooLarge {
		position := s.ClosedBy(first)
		takesLimit := position == nil || !position.ClosesOnlyAtMarket
		exit.UseLimit, exit.Reprices = o.Type == api.Market && takesLimit, 0
	}

	hours, now := calendar.Described(terms.Instrument.MarketHours), s.Now().Unix()
	closed := ""
	if hours.HasHours() && !terms.BarClock {
		closed = hours.Closed(now)
	}
	switch {
	case !exit.Fired() && s.Broker.Mode() == api.Paper && o.Undelivered == ledger.NotSent:
		exit.Refusal = api.BrokerRejected // its next price may be many bars on
		s.giveUp(first, exit.Problem)
	case closed == "" && !saysMarketClosed.MatchString(o.Reason):
	case !exit.Fired(): // the caller did not ask for a trade at the next open's price
		exit.Refusal = api.BrokerRejected
		s.giveUp(first, exit.Problem+"; "+cmp.Or(closed, "the market is closed"))
	case closed != "":
		untilOpen := time.Duration(hours.NextOpen(now)-now) * time.Second
		exit.Problem += "; " + closed
		exit.UseLimit, exit.NextTry = false, s.Now().Add(min(untilOpen, closedMarketRetry))
	}
}

// giveUp stops a caller's close that must not go on. A caller who has been told otherwise gets an event.
func (s *session) giveUp(first *ledger.Order, cause string) {
	reason := cause + ". The gateway will not try again, so the position stays open until you close it again"
	first.Exit.Stop(reason)
	if first.Exit.Announced != "" {
		s.askForPerson(first, reason)
	}
}

// dropOvertaken ends the doubtful orders of an exit whose other orders have closed the whole ticket.
func (s *session) dropOvertaken(exit *ledger.Exit, pending []*ledger.Order) (left []*ledger.Order) {
	if exit.Filled.LessThan(exit.Quantity) {
		return pending
	}
	exit.Pending = nil
	for _, o := range pending {
		if o.Status == api.Unknown && o.FilledQuantity.IsZero() {
			s.Reject(o, ledger.ByDesk, api.BrokerRejected, "a later order closed the position, so this one did not")
			continue
		}
		left, exit.Pending = append(left, o), append(exit.Pending, o.OrderID)
	}
	return left
}

// summarise works out what callers see of an exit's orders together.
func (s *session) summarise(first *ledger.Order, pending []*ledger.Order) {
	exit := first.Exit
	filled, cost := exit.Filled, exit.Cost
	for _, o := range pending {
		filled, cost = filled.Add(o.FilledQuantity), cost.Add(costOf(o))
	}
	summary := ledger.ExitSummary{
		Status: api.Accepted, Filled: decimal.Min(filled, exit.Quantity), Reason: cmp.Or(exit.Stopped, exit.Problem),
	}
	if cost.IsPositive() {
		summary.AveragePrice = new(cost.Div(filled))
	}
	doubtful := slices.IndexFunc(pending, func(o *ledger.Order) bool { return o.Status == api.Unknown })
	ended := len(pending) == 0 && exit.Stopped != ""
	switch {
	case len(pending) == 0 && !filled.LessThan(exit.Quantity):
		summary.Status, summary.Reason = api.Filled, ""
	case ended && filled.IsZero() && exit.Refusal != "":
		summary.Status = api.Rejected
	case ended:
		summary.Status = api.OrderCancelled
	case doubtful >= 0:
		summary.Status = api.Unknown
		summary.Reason = "its order " + pending[doubtful].OrderID + " is in doubt: " + pending[doubtful].Reason
	case filled.IsPositive():
		summary.Status = api.PartiallyFilled
	}
	s.Summarise(first, summary)
}

// delayRefiring gives a caller who has stopped a fired exit the time to move its level.
func (s *session) delayRefiring(positionID string, exit *ledger.Exit) error {
	after := s.Now().Add(reconcile.RetryAfter)
	if exit.Trigger != "" {
		trigger, err := s.Order(exit.Trigger)
		if err == nil {
			trigger.NotBefore = after
		}
		return err
	}
	if bracket, held := s.State.Brackets[positionID]; held && exit.Fired() && !bracket.CloseAfter.IsZero() {
		bracket.CloseAfter = after
		s.State.Brackets[positionID] = bracket
	}
	return nil
}

// escalateIfStuck asks for a person, once. A market order that the broker has accepted is left to fill.
func (s *session) escalateIfStuck(first *ledger.Order, pending []*ledger.Order) error {
	exit := first.Exit
	accepted := func(o *ledger.Order) bool { return o.Type == api.Market && o.Status != api.Unknown }
	stuck := exit.Failures >= stuckFailures && len(pending) == 0 || s.Now().Sub(exit.ProgressAt) >= stuckAfter
	problem := cmp.Or(first.Shown().Reason, "the position or its other exits have not settled")
	next := "The gateway keeps trying"
	switch doubtful := s.blockingDoubt(first); {
	case exit.Stopped != "":
		return nil
	case doubtful != nil && doubtful.OrderID != exit.Doubted && s.Now().Sub(doubtful.SentAt) >= listedWithin:
		exit.Doubted = doubtful.OrderID
		problem, next = "the broker has not acknowledged the closing order", doubtAdvice(first, doubtful)
	case !stuck || exit.Escalated || doubtful != nil || slices.ContainsFunc(pending, accepted):
		return nil
	}
	exit.Escalated = true
	s.askForPerson(first, problem+". "+next)
	if !exit.Fired() {
		return nil
	}
	s.HaltOwn(exit.Cause + ", but it could not be closed: " + problem)
	return s.CancelEntriesIfHalted()
}

func (s *session) askForPerson(first *ledger.Order, reason string) {
	event := api.Event{
		Type: api.ProtectionEvent, OrderID: first.OrderID, ClientOrderID: first.ClientOrderID,
		PositionID: first.Closes, Symbol: first.Symbol, Reason: reason,
		Message: fmt.Sprintf("The position in %s could not be closed; check it at the broker.", first.Symbol),
	}
	if tracked := s.State.Positions[first.Closes]; tracked != nil && first.ExitReason == ledger.StopLoss {
		tracked.Protected, event.Protected = new(false), new(false)
	}
	s.Emit(event)
	s.AuditOwn("exit", first.OrderID, reason)
}
