package runner

import (
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/risk"
	"github.com/tickside/tickside/internal/trading/sizing"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// A pair's hedge follows the fills of its position: each changes the hedge that is wanted, and balanceHedges trades
// the difference.

// checkAndSend sends an entry, unless the limits would refuse the hedge that goes with it.
func (r *run) checkAndSend(o *order) error {
	if r.hedge == nil {
		return r.sendEntry(o)
	}
	ctx, err := r.deskContext()
	if err != nil {
		return err
	}
	hedge := backtest.RequestOf(new(marketIntent(o.Book, strategy.Enter, !o.Intent.Long)), o.Sized.HedgeQuantity, 1)
	hedge.Symbol = r.hedge.symbol
	var broken risk.Violations
	err = r.service.Desk.Reconciled(ctx, r.AccountKey, func(account *desk.Inspection) (err error) {
		broken, err = account.CheckTogether(o.Request, hedge)
		return err
	})
	switch {
	case err != nil:
		r.notSent(o, err)
	case len(broken) > 0:
		r.refuse(o, broken[0].Rule+": "+broken[0].Message, broken[0].Rule)
	default:
		return r.sendEntry(o)
	}
	return nil
}

// wantLessHedge follows the close of a share of a series' position.
func (r *run) wantLessHedge(s *series, share float64) {
	if s.Quantity.IsZero() {
		share = 1
	}
	held := math.Abs(s.HedgeWanted)
	left := approx.DenoiseAs(held-max(0, strategy.HedgeToClose(held, share, r.hedge.terms.Step)), held)
	r.wantHedge(s, math.Copysign(left, s.HedgeWanted))
}

// wantHedge changes the hedge that a series wants. On the bars' clock several fills of one bar are booked together,
// and each has its own hedge order, as it would have had when it happened.
func (r *run) wantHedge(s *series, wanted float64) {
	if r.OnBars && s.HedgeWanted != s.HedgeHeld {
		s.HedgeSteps = append(s.HedgeSteps, s.HedgeWanted)
	}
	s.HedgeWanted = approx.Denoise(wanted)
}

// forgetHedge takes a quantity that somebody has closed by hand out of the pairs, so that it is not traded again.
func (r *run) forgetHedge(quantity float64) {
	for _, s := range r.traded() {
		part := min(quantity, math.Abs(s.HedgeHeld))
		quantity -= part
		s.HedgeHeld -= math.Copysign(part, s.HedgeHeld)
		s.HedgeWanted = math.Copysign(min(math.Abs(s.HedgeWanted), math.Abs(s.HedgeHeld)), s.HedgeWanted)
	}
}

// balanceHedges sends the orders that bring each pair's hedge to what is wanted.
func (r *run) balanceHedges() error {
	if r.hedge == nil {
		return nil
	}
	for _, s := range r.traded() {
		// A change of sides takes two orders.
		for range 2 + len(s.HedgeSteps) {
			o := r.hedgeOrder(s)
			if o == nil || o.Sent {
				break
			}
			send := r.sendExit
			if o.isEntry() {
				send = r.sendEntry
			}
			if err := send(o); err != nil {
				return err
			}
			if o.waiting() {
				break
			}
		}
	}
	return r.sendUnwinds()
}

// hedgeOrder is the order that is working at a series' hedge, or a new one if that is needed, or nil.
func (r *run) hedgeOrder(s *series) *order {
	isIts := func(o *order) bool { return o.Hedge && o.waiting() && o.Intent.Symbol == s.index }
	if i := slices.IndexFunc(r.Orders, isIts); i >= 0 {
		return r.Orders[i]
	}
	target := s.HedgeWanted
	for len(s.HedgeSteps) > 0 && target == s.HedgeWanted {
		if s.HedgeSteps[0] != s.HedgeHeld {
			target = s.HedgeSteps[0]
		}
		s.HedgeSteps = s.HedgeSteps[1:]
	}
	held, wanted := math.Abs(s.HedgeHeld), math.Abs(target)
	if s.HedgeHeld*target < 0 {
		wanted = 0
	}
	change := approx.DenoiseAs(math.Abs(wanted-held), max(wanted, held))
	if wanted > 0 {
		change = sizing.WholeSteps(change, 1, r.hedge.terms.Step)
	}
	var o *order
	switch {
	case change <= 0 || wanted > held && r.Status == api.RunStopped:
		return nil
	case wanted < held:
		o = r.addOrder(r.hedge.index, api.RunReduce, marketIntent(s.index, strategy.Exit, s.HedgeHeld > 0))
	default:
		o = r.addOrder(r.hedge.index, api.RunEnter, marketIntent(s.index, strategy.Enter, target > 0))
	}
	o.Hedge, o.Wanted, o.Quantity = true, change, decimalOf(change)
	o.AtClose = r.OnBars && r.Pace.OpensBefore == 0
	r.nameFor(o, o.Bar, fmt.Sprint("hedge", o.Seq))
	if o.isEntry() {
		o.Request = r.requestFor(o)
	}
	return o
}

// unwindPair closes a position whose hedge could not be had, as half a pair is not the strategy that was tested.
func (r *run) unwindPair(hedge *order) {
	s := r.series[hedge.Intent.Symbol]
	s.HedgeWanted, s.HedgeSteps = s.HedgeHeld, nil
	if s.Position == nil || r.isExiting(s) || r.Status == api.RunStopped {
		return
	}
	r.addExit(s, unhedged).Reason = "its hedge was not filled"
	r.announce(s.symbol, "unhedged", "it is closing %s, as its hedge was not filled: %s", s.symbol, hedge.Reason)
}

// unhedged is the reason of an exit from half a pair.
const unhedged api.ExitReason = "unhedged"

func (r *run) sendUnwinds() error {
	for _, o := range slices.Clone(r.Orders) {
		if o.ExitReason != unhedged || !o.waiting() || o.Sent {
			continue
		}
		if err := r.sendExit(o); err != nil {
			return err
		}
	}
	return nil
}
