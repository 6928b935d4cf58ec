package runner

import (
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/internal/trading/actions"
	"github.com/tickside/tickside/internal/trading/calendar"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// patience is how long, in seconds, the entries of an open wait for an exit to fill or for a symbol's first price.
const patience = 30

// opening is an open that is being traded.
type opening struct {
	// start and date are those of the bars that open.
	start int64
	date  calendar.Date
	// isOpen gives a series its price at this open, or reports that it has none.
	isOpen func(*series) bool
	// isPatient is set while it is worth waiting for an exit or a price, and isStale once entries may not be made.
	isPatient, isStale bool
	// exitsMade, if set, is called between the exits and the entries.
	exitsMade func() error
}

// openOnBars trades the open of the row of the series in r.due.
func (r *run) openOnBars(row int64) error {
	first := r.due[0]
	at := opening{start: first.bars.Time[first.next]}
	if r.compiled.Rebalance != nil {
		at.date = first.line.Date(first.next)
	}
	hasOrders := r.hasWorkAt(&at)
	if !hasOrders && !slices.ContainsFunc(r.due, r.mayFillIn) {
		return nil
	}
	if r.Pace.OpensBefore == 0 { // a restart may find the bars already open
		if err := r.placeLevels(); err != nil {
			return err
		}
		// A level that fills at the open needs no call there, unless its hedge must follow at that price.
		if !hasOrders && !slices.ContainsFunc(r.due, (*series).owesLevels) && r.hedge == nil {
			return nil
		}
		r.showOpen()
	}
	if slices.ContainsFunc(r.series, func(s *series) bool { return !s.Quantity.IsZero() }) {
		if err := r.reconcile(); err != nil {
			return err
		}
	}
	for _, s := range r.due {
		s.setPrice(s.raw(s.next).Open)
	}
	at.isOpen = func(s *series) bool { return s.hasNext() && s.nextKey == row }
	at.exitsMade = func() error { return r.releaseExits(&at) }
	if err := r.open(&at); err != nil {
		return err
	}
	for _, o := range r.Orders {
		switch {
		case !o.mustRetry() || !at.isOpen(r.series[o.Book]):
		case o.RetryAt != 0 && r.now() > o.RetryAt:
			r.lapse(o, "it could not be sent")
		default:
			return api.Errorf(api.BrokerUnavailable, "its entry in %s is not yet sent: %s", o.Symbol, o.Reason)
		}
	}
	return nil
}

// showOpen moves the pace to the open of the series in r.due, and puts their orders in the shares of that day.
func (r *run) showOpen() {
	pace := paper.Pace{Until: math.MaxInt64}
	for _, s := range r.due {
		pace.Until, pace.OpensBefore = min(pace.Until, s.bars.Time[s.next]), max(pace.OpensBefore, s.closedUntil())
		exitsFirst := s.Position != nil && r.isExiting(s) && s.mayReach(s.raw(s.next).Open, s.raw(s.next).Open)
		pace.ExitsWait = pace.ExitsWait || exitsFirst
		for _, o := range r.Orders {
			if o.Book == s.index && o.waiting() && s.next > 0 {
				restate(&o.Intent, s.shares(s.next-1)/s.shares(s.next))
			}
		}
	}
	pace.Until = max(pace.Until, r.Pace.Until)
	r.Pace = pace
}

// releaseExits lets stops and targets fill at the open, now that the run's own exits have.
// The open waits for an exit that has failed only a few times.
func (r *run) releaseExits(at *opening) error {
	const mostFailures = 4
	for _, o := range r.Orders {
		if o.waiting() && !o.isEntry() && o.Failures <= mostFailures && at.isOpen(r.series[o.Book]) {
			return api.Errorf(api.BrokerUnavailable, "its exit from %s is not yet made: %s", o.Symbol, o.Reason)
		}
	}
	if !r.Pace.ExitsWait {
		return nil
	}
	r.Pace.ExitsWait = false
	return r.reconcile()
}

// openOnWall trades the open that follows the last decision, as far as it can now.
func (r *run) openOnWall() error {
	now := r.now()
	if r.LastBar == nil || now < r.OpensAt {
		return nil
	}
	hours := r.hours()
	at := opening{start: r.OpensAt, date: hours.DateOf(r.OpensAt), isStale: now >= r.LapsesAt}
	for _, o := range r.Orders {
		if at.isStale && o.waiting() && o.isEntry() && !o.Hedge && !o.Sent {
			r.lapse(o, "it could not be sent by "+timeText(r.LapsesAt))
		}
		o.Late = o.Late || at.isStale && o.waiting() && !o.Sent && !o.Hedge
	}
	owesLevels := slices.ContainsFunc(r.series, (*series).owesLevels)
	if !r.hasWorkAt(&at) && !owesLevels || !hours.IsOpen(now) {
		return nil
	}
	if r.reconciledAt < r.OpensAt || r.hasMismatch() {
		if err := r.reconcile(); err != nil {
			return err
		}
	}
	// The wait counts from the first attempt, as a delayed feed or a restart can make that late.
	// It leaves the entries at least half of their time.
	if r.PatientUntil == 0 {
		r.PatientUntil = now + min(patience, (r.LapsesAt-now)/2)
	}
	at.isPatient = now < r.PatientUntil
	quoted := map[*series]bool{}
	at.isOpen = func(s *series) bool {
		if _, asked := quoted[s]; !asked {
			quoted[s] = r.quoteAtOpen(s)
		}
		return quoted[s]
	}
	return r.open(&at)
}

// hours is the calendar that all the symbols share.
func (r *run) hours() *calendar.Calendar {
	for _, s := range r.series {
		if s.line.Calendar != nil {
			return s.line.Calendar
		}
	}
	return calendar.UTC
}

// quoteAtOpen gives a series the broker's price, and reports whether there is one from this open on.
func (r *run) quoteAtOpen(s *series) bool {
	market, err := r.service.Desk.RunQuote(r.ctx, r.AccountKey, s.symbol)
	quote := market.Quote
	if err != nil || !s.hasTerms() || !quote.Bid.IsPositive() || quote.Timestamp.Unix() < r.OpensAt-api.Minute {
		return false
	}
	mid := quote.Bid.Add(quote.Ask).InexactFloat64() / 2
	if s.Position == nil && actions.IsSplitSized(s.Price, mid) && s.instrument.AssetClass == api.Stock {
		for _, o := range r.Orders {
			if o.Book == s.index && o.waiting() && !o.Sent && hasLevel(&o.Intent) {
				r.lapse(o, "the price move looks like a split, so its levels may be pre-split prices")
			}
		}
	}
	s.quoted, s.Rate = new(s.terms), market.Rate.InexactFloat64()
	s.quoted.BelowMid, s.quoted.AboveMid = mid-quote.Bid.InexactFloat64(), quote.Ask.InexactFloat64()-mid
	s.setPrice(mid)
	return true
}

func hasLevel(intent *strategy.Intent) bool {
	return intent.Price.IsSet() || intent.Stop.IsSet() || intent.Target.IsSet()
}

func (r *run) hasWorkAt(at *opening) bool {
	return slices.ContainsFunc(r.Orders, func(o *order) bool { return o.waiting() && !o.Sent }) ||
		r.compiled.Rebalance != nil && r.mustRebalance(at)
}

// open makes the exits, and once they are done the entries. It can be called again, and goes on from where it got to.
func (r *run) open(at *opening) error {
	if r.compiled.Rebalance != nil && !at.isStale {
		r.rebalance(at)
	}
	if err := r.makeExits(at); err != nil {
		return err
	}
	exiting := slices.ContainsFunc(r.Orders, func(o *order) bool { return o.waiting() && !o.isEntry() })
	if exiting && at.isPatient {
		return nil
	}
	entries := slices.DeleteFunc(slices.Clone(r.Orders), func(o *order) bool {
		return !o.waiting() || !o.isEntry() || o.Hedge || o.Sent
	})
	slices.SortStableFunc(entries, func(a, b *order) int { return strategy.Compare(a.Intent, b.Intent) })
	for _, o := range entries {
		if r.now() < r.entriesWaitUntil {
			break
		}
		s := r.series[o.Book]
		if !at.isOpen(s) && (at.isPatient || s.isLoading) {
			return nil // the entries after it would take its slot and its money
		}
		if !at.isOpen(s) || !o.waiting() {
			continue
		}
		if err := r.enter(o, at); err != nil {
			return err
		}
	}
	return r.meetLevels(at)
}

func (r *run) makeExits(at *opening) error {
	for _, o := range slices.Clone(r.Orders) {
		if !o.waiting() || o.isEntry() || o.Hedge || o.Sent {
			continue
		}
		// A close needs no price, so on the wall clock the lack of one holds it up only briefly.
		if at.isOpen(r.series[o.Book]) || !r.OnBars && !at.isPatient {
			if err := r.sendExit(o); err != nil {
				return err
			}
		}
	}
	if err := r.balanceHedges(); err != nil {
		return err
	}
	if at.exitsMade != nil {
		if err := at.exitsMade(); err != nil {
			return err
		}
	}
	return r.meetLevels(at)
}

// enter sizes an entry or an add, and sends it.
func (r *run) enter(o *order, at *opening) error {
	s := r.series[o.Book]
	switch {
	case o.Request != nil && r.Status == api.RunRunning && s.Mismatch == "":
		return r.checkAndSend(o)
	case r.Status != api.RunRunning:
		r.finish(o, api.RunRefused, "the run is "+string(r.Status))
	case s.Mismatch != "" || o.Action == api.RunEnter && s.Position != nil:
		// It waits for the broker, or for the exit before it, and lapses if that takes too long.
	case o.Action == api.RunAdd && s.Position == nil:
		r.finish(o, api.RunSkipped, "its position has been closed")
	case o.Action == api.RunEnter && !r.compiled.HasSlot(r.slotsTaken()):
		r.finish(o, api.RunSkipped, noSlot)
	case r.hedge != nil && !at.isOpen(r.hedge):
		if r.OnBars {
			r.finish(o, api.RunSkipped, "its hedge has no bar at this open")
		}
	case r.size(o, at):
		return r.checkAndSend(o)
	}
	return nil
}

// slotsTaken counts the symbols that are held or have an entry order working.
func (r *run) slotsTaken() (taken int) {
	for _, s := range r.series {
		if s.Position != nil {
			taken++
		}
	}
	for _, o := range r.Orders {
		if o.waiting() && o.Request != nil && !o.Hedge && r.series[o.Book].Position == nil {
			taken++
		}
	}
	return taken
}

const noSlot = "every slot of positions.max is taken"

var skipReasons = [strategy.Skips]string{
	strategy.Unaffordable: "the run's funds cannot pay for it",
	strategy.TooSmall:     "its size is below the smallest order",
	strategy.BeyondStop:   "its price is at or beyond its stop",
	strategy.NotPositive:  "its price is 0 or less",
	strategy.NoLevel:      "its stop, target or price has no value",
}

// size gives an entry its request, and sets its cost aside. It reports false if the entry is skipped.
func (r *run) size(o *order, at *opening) bool {
	s := r.series[o.Book]
	if r.Funds == nil {
		r.priceHoldings(at)
		r.Funds = new(r.funds())
	}
	if o.Action == api.RunAdd {
		o.Intent.Stop = s.Position.Exits.Stop
	}
	var sized strategy.Order
	var skip strategy.Skip
	switch {
	case r.compiled.Rebalance != nil:
		sized, skip = r.compiled.Purchase(o.Intent.Long, o.Wanted, s.quote(), *r.Funds)
		r.notePurchase(s, skip == 0 && sized.Quantity >= o.Wanted*(1-1e-9))
	case r.hedge != nil:
		sized, skip = r.compiled.Order(&o.Intent, s.quote(), new(r.hedge.quote()), *r.Funds)
	default:
		sized, skip = r.compiled.Order(&o.Intent, s.quote(), nil, *r.Funds)
	}
	if skip != 0 {
		r.finish(o, api.RunSkipped, skipReasons[skip])
		return false
	}
	r.Funds.Free -= sized.Cost
	o.Sized, o.Quantity, o.Reason = &sized, decimalOf(sized.Quantity), ""
	o.Request = r.requestFor(o)
	return true
}

// priceHoldings gives each holding its price at this open, if it has one.
func (r *run) priceHoldings(at *opening) {
	for _, s := range r.series {
		if !s.Quantity.IsZero() {
			at.isOpen(s)
		}
	}
}
