package runner

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// longestRetry is the longest wait, in seconds, between two attempts at an exit.
const longestRetry int64 = 5 * api.Minute

func (o *order) waiting() bool { return o.Outcome == api.RunWaiting }

func (o *order) isEntry() bool { return o.Action == api.RunEnter || o.Action == api.RunAdd }

// mustRetry reports whether an entry was sized, and then did not reach the desk or its broker.
func (o *order) mustRetry() bool { return o.waiting() && o.Request != nil && !o.Sent }

// attemptID is the clientOrderID of the order's present attempt.
func (o *order) attemptID() string {
	if o.Failures == 0 {
		return o.ClientOrderID
	}
	return fmt.Sprintf("%s-%d", o.ClientOrderID, o.Failures+1)
}

func marketIntent(symbol int, action strategy.Action, long bool) strategy.Intent {
	return strategy.Intent{
		Symbol: symbol, Action: action, Long: long, Price: exits.None, Stop: exits.None, Target: exits.None,
	}
}

// addOrder adds a waiting order in a book, under the last decision. intent.Long is the side of its position.
func (r *run) addOrder(book int, action api.RunAction, intent strategy.Intent) *order {
	r.OrderCount++
	o := &order{
		RunOrder: api.RunOrder{Symbol: r.Symbols[book], Action: action, Outcome: api.RunWaiting},
		Seq:      r.OrderCount, Bar: *cmp.Or(r.LastBar, &r.FirstBar), Book: book, Intent: intent,
	}
	switch {
	case o.isEntry() && intent.Long:
		o.Side = api.Buy
	case o.isEntry():
		o.Side = api.SellShort
	case intent.Long:
		o.Side = api.Sell
	default:
		o.Side = api.BuyToCover
	}
	r.name(o)
	r.Orders = append(r.Orders, o)
	r.touch(o)
	return o
}

// name gives an order its clientOrderID, from its run, symbol, bar and action.
func (r *run) name(o *order) {
	r.nameFor(o, o.Bar, string(o.Action))
}

func (r *run) nameFor(o *order, bar int64, purpose string) {
	const longestSymbol = 24
	symbol := strings.ToUpper(o.Symbol)
	if len(symbol) > longestSymbol {
		symbol = fmt.Sprintf("%.8x", sha256.Sum256([]byte(symbol)))
	}
	o.ClientOrderID = fmt.Sprintf("run:%s:%s:%s:%s", r.RunID, symbol, timeOf(bar).Format("20060102T150405"), purpose)
}

// addIntent adds the order of an intent at the close of the bar that starts at a time.
func (r *run) addIntent(intent strategy.Intent, bar int64) *order {
	s := r.series[intent.Symbol]
	restate(&intent, 1/s.shares(s.next-1))
	o := r.addOrder(intent.Symbol, api.RunAction(intent.Action), intent)
	r.nameFor(o, bar, string(o.Action))
	return o
}

// addExit adds an order that closes a series' position, for a reason other than a signal.
func (r *run) addExit(s *series, reason api.ExitReason) *order {
	o := r.addOrder(s.index, api.RunExit, marketIntent(s.index, strategy.Exit, s.Quantity.IsPositive()))
	o.ExitReason, o.AtClose = reason, reason == api.ExitEndOfData
	r.nameFor(o, o.Bar, string(reason))
	return o
}

// requestFor is the desk's order for a sized entry.
func (r *run) requestFor(o *order) *api.OrderRequest {
	s, intent := r.series[o.Book], &o.Intent
	request := backtest.RequestOf(intent, o.Quantity.InexactFloat64(), 1)
	request.Symbol = s.symbol
	if request.Type == api.Stop && !o.Sized.Resting { // a broker may refuse a stop order that the price has passed
		request.Type, request.StopPrice = api.Market, nil
	}
	// If the gateway stops, an order that waits for its price must not outlast its day.
	if request.Type != api.Market && !r.OnBars && r.compiled.Timeframe.Nominal() <= api.Day {
		request.TIF = api.ForDay
	}
	if o.Action == api.RunEnter && !o.Hedge && !intent.Target.IsSet() {
		expected := r.compiled.Open(intent, &s.terms, o.Sized.Price, o.Sized.Quantity, 1).Exits
		if expected.Sign()*(float64(expected.NextTarget())-o.Sized.Price) > 0 {
			request.TakeProfit, request.Targets = r.targetsOf(s, &expected)
		}
	}
	return request
}

// sendEntry sends an order that has its request.
func (r *run) sendEntry(o *order) error {
	o.Sent = true
	r.touch(o)
	ctx, err := r.deskContext()
	if err != nil {
		return err
	}
	request := *o.Request
	request.RunID, request.Idempotency = r.RunID, api.Idempotency{AccountRef: r.account(), ClientOrderID: o.attemptID()}
	_, failure := r.service.Desk.PlaceOrder(ctx, &request)
	if err := r.followUp(o, failure); err != nil || o.Hedge {
		return err
	}
	return r.balanceHedges()
}

// sendExit closes what an order has yet to, and never more than the run holds.
func (r *run) sendExit(o *order) error {
	s := r.series[o.Book]
	quantity := s.Quantity.Abs()
	if o.Wanted > 0 {
		quantity = decimal.Min(quantity, decimalOf(o.Wanted).Sub(o.FilledQuantity))
	}
	if !quantity.IsPositive() || s.Quantity.IsPositive() != o.Intent.Long {
		r.finish(o, api.RunSkipped, "its position was already closed")
		return nil
	}
	if r.now() < o.RetryAt {
		return nil
	}
	o.Sent, o.Quantity = true, o.FilledQuantity.Add(quantity)
	r.touch(o)
	ctx, err := r.deskContext()
	if err != nil {
		return err
	}
	request := api.CloseRequest{
		PositionRef: api.PositionRef{Symbol: s.symbol},
		Idempotency: api.Idempotency{AccountRef: r.account(), ClientOrderID: o.attemptID()},
	}
	if o.Wanted > 0 || !s.Outside.IsZero() {
		request.Quantity = &quantity
	}
	_, failure := r.service.Desk.ClosePosition(ctx, &request)
	return r.followUp(o, failure)
}

// followUp books what came of a call to the desk. failure is the call's.
func (r *run) followUp(o *order, failure error) error {
	if err := r.bookFills(); err != nil {
		return err
	}
	return r.settle(o, failure)
}

// settleAll brings every order that the desk may have up to date. The fills must have been booked.
func (r *run) settleAll() error {
	for _, o := range slices.Clone(r.Orders) {
		if err := r.settle(o, nil); err != nil {
			return err
		}
	}
	return nil
}

// settle ends an order that the ledger shows to be over, or readies its next attempt.
// failure is that of the call that has just sent it, if any.
func (r *run) settle(o *order, failure error) error {
	if !o.waiting() || !o.Sent {
		return nil
	}
	placed, err := ledger.ReadOrder(r.service.Store, r.AccountKey, o.attemptID())
	if err != nil {
		return err
	}
	if placed == nil {
		r.notSent(o, failure)
		return nil
	}
	shown := placed.Shown()
	switch {
	case !shown.Status.Final() || shown.FilledQuantity.GreaterThan(o.AttemptFilled):
	case !o.isEntry() && r.isExitDone(o), o.isEntry() && o.FilledQuantity.IsPositive():
		if shown.Status != api.Filled {
			o.Reason = shown.Reason
		}
		r.finish(o, api.RunFilled, o.Reason)
	case !o.isEntry():
		o.Refused = o.Refused || placed.Undelivered == ""
		r.retry(o, cmp.Or(shown.Reason, "it was "+string(shown.Status)))
	case placed.Undelivered != "":
		o.Failures, o.Sent, o.Reason = o.Failures+1, false, shown.Reason
	case shown.Status == api.Rejected || shown.Status == api.OrderCancelled && !o.Cancelled:
		r.refuse(o, cmp.Or(shown.Reason, "it was cancelled"), firstRule(placed))
	default:
		r.finish(o, api.RunUnfilled, "it did not fill in its bar")
	}
	return nil
}

func (r *run) isExitDone(o *order) bool {
	return r.series[o.Book].Quantity.IsZero() || o.FilledQuantity.GreaterThanOrEqual(o.Quantity)
}

// notSent deals with an attempt that the ledger does not have.
func (r *run) notSent(o *order, failure error) {
	o.Sent = false
	r.touch(o)
	if failure == nil || r.ctx.Err() != nil { // the process stopped before it was sent
		return
	}
	cause := api.AsError(failure)
	switch {
	case !o.isEntry() && r.isExitDone(o):
		r.finish(o, api.RunSkipped, "its position was already closed")
	case !o.isEntry():
		r.retry(o, cause.Message)
	case cause.Code == api.RateLimited && !r.OnBars && !o.Hedge:
		r.postpone(o, cause.Message)
	case slices.Contains([]api.Code{api.InvalidArgument, api.Unsupported, api.RiskRejected, api.Conflict}, cause.Code):
		r.refuse(o, cause.Message, string(cause.Code))
	default:
		o.Reason, o.RetryAt = cause.Message, cmp.Or(o.RetryAt, r.now()+patience)
	}
}

// postpone has an entry, and those after it, wait for a rate limit. It is sized again when its turn comes.
func (r *run) postpone(o *order, reason string) {
	const seconds = 5
	r.releaseFunds(o)
	o.Sized, o.Request, o.Quantity, o.Reason = nil, nil, decimal.Zero, reason
	r.entriesWaitUntil = r.now() + seconds
}

// releaseFunds gives the cost of an entry that was not made back to the other entries of its open.
func (r *run) releaseFunds(o *order) {
	if r.Funds != nil && o.Sized != nil && !o.Priced {
		r.Funds.Free += o.Sized.Cost
	}
}

// retry readies the next attempt at an exit, which is never given up. The wait doubles each time.
func (r *run) retry(o *order, reason string) {
	const announceAt = 3
	o.Failures, o.Sent, o.AttemptFilled, o.Reason = o.Failures+1, false, decimal.Zero, reason
	if o.Failures > 1 {
		o.RetryAt = r.now() + min(longestRetry, int64(1)<<min(o.Failures-2, 10))
	}
	if o.Failures == announceAt {
		r.announce(o.Symbol, "exitFailing", "it cannot close %s, and keeps trying: %s", o.Symbol, reason)
	}
	r.touch(o)
}

// firstRule names what refused an order.
func firstRule(placed *ledger.Order) string {
	if len(placed.Violations) == 0 {
		return "broker"
	}
	return placed.Violations[0].Rule
}

// refuse ends an entry that the desk or the broker would not take. Only a change of the cause is announced.
func (r *run) refuse(o *order, reason, cause string) {
	if cause != r.Refusal && cause != "halt" { // a halt has its own event
		r.announce(o.Symbol, "refused", "its entry in %s was not made: %s", o.Symbol, reason)
	}
	r.Refusal = cause
	r.releaseFunds(o)
	r.finish(o, api.RunRefused, reason)
}

func (r *run) lapse(o *order, reason string) {
	if o.Reason != "" {
		reason += ": " + o.Reason
	}
	if !o.Hedge && o.Bar > r.FirstBar { // the open after its first bar may have passed before it was started
		r.lapsed++
	}
	r.finish(o, api.RunLapsed, reason)
}

// announceLapses tells of all the entries that have lapsed in one turn at once.
func (r *run) announceLapses() {
	if r.lapsed > 0 {
		r.announce("", "lapsed", "%d of its entries lapsed, as their open passed before they could be sent. "+
			"Exits that it missed are still made.", r.lapsed)
	}
	r.lapsed = 0
}

func (r *run) finish(o *order, outcome api.RunOutcome, reason string) {
	o.Outcome, o.Reason, o.Request = outcome, reason, nil
	if o.FilledQuantity.IsPositive() {
		o.Outcome = api.RunFilled
	}
	if o.Hedge && o.isEntry() && o.FilledQuantity.LessThan(o.Quantity) {
		r.unwindPair(o)
	}
	r.touch(o)
	if r.log != nil {
		r.log.addOrder(o)
	}
}

// endEntries ends the entries in a series, whose bar is over.
func (r *run) endEntries(s *series) error {
	for i := 0; i < len(r.Orders); i++ {
		o := r.Orders[i]
		switch {
		case o.Book != s.index || !o.waiting() || !o.isEntry() || o.Hedge && r.Status != api.RunStopped:
		case !o.Sent && r.Status == api.RunStopped:
			r.finish(o, api.RunRefused, "the run was stopped")
		case !o.Sent:
			r.lapse(o, "its bar closed before it could be sent")
		case !o.Cancelled:
			if err := r.cancel(o); err != nil {
				return err
			}
			i = -1 // a commit has dropped the orders that are finished
		}
	}
	return nil
}

// cancel asks the desk to cancel an entry. If it is still working at a later turn, it is asked again.
func (r *run) cancel(o *order) error {
	o.Cancelled = true
	r.touch(o)
	ctx, err := r.deskContext()
	if err != nil {
		return err
	}
	// It fails if the order has just filled, which the ledger then shows.
	_, _ = r.service.Desk.CancelOrder(ctx, &api.CancelRequest{
		OrderID: api.List{o.attemptID()}, AccountRef: r.account(),
	})
	return r.followUp(o, nil)
}

// repeatCancels asks again for each cancellation that has not taken effect.
func (r *run) repeatCancels() error {
	for _, o := range slices.Clone(r.Orders) {
		if o.waiting() && o.Cancelled && !o.Sent {
			r.lapse(o, "its bar closed before it could be sent")
		}
		if o.waiting() && o.Cancelled {
			if err := r.cancel(o); err != nil {
				return err
			}
		}
	}
	return nil
}
