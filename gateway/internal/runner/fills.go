package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// atBroker is what the account holds of one symbol.
type atBroker struct {
	quantity api.Decimal // negative for a short
	stop     exits.Level
}

// reconcile has the desk catch up with the broker, books what has happened, and compares the positions.
func (r *run) reconcile() error {
	ctx, err := r.deskContext()
	if err != nil {
		return err
	}
	held := map[*series]atBroker{}
	err = r.service.Desk.Reconciled(ctx, r.AccountKey, func(account *desk.Inspection) error {
		for _, p := range account.State().Positions {
			s := r.bySymbol[strings.ToUpper(p.Symbol)]
			if s == nil {
				continue
			}
			// its stop has not been matched against the bars
			if r.OnBars && p.PriceProblem != "" && s.Problem == "" && r.Status != api.RunStopped {
				return api.Errorf(api.BadData, "the paper account cannot price %s: %s", p.Symbol, p.PriceProblem)
			}
			held[s] = atBroker{held[s].quantity.Add(p.Side.Gain(decimal.Zero, p.Quantity)), levelOf(account.StopOf(&p))}
		}
		return nil
	})
	if err == nil {
		err = r.bookFills()
	}
	if err != nil {
		return err
	}
	r.reconciledAt = r.now()
	for _, s := range r.series {
		if s.MayBeGone && held[s].quantity.IsZero() && !s.Quantity.IsZero() && !r.hasOrderIn(s) {
			r.bookDisappearance(s)
		}
		s.MayBeGone, s.Mismatch = false, ""
		switch found := held[s]; {
		case !found.quantity.Equal(s.Quantity) && !r.OnBars:
			s.Mismatch = fmt.Sprintf("the broker holds %s and the run %s, so it makes no entry until they "+
				"agree", found.quantity, s.Quantity)
		case s.Position != nil && found.quantity.Equal(s.Quantity):
			s.Position.PlacedStop = found.stop
		}
	}
	return r.settleAll()
}

// hasOrderIn reports whether the desk is working at one of the run's orders in a series.
func (r *run) hasOrderIn(s *series) bool {
	return slices.ContainsFunc(r.Orders, func(o *order) bool { return o.Book == s.index && o.waiting() && o.Sent })
}

// bookFills books the ledger's new transactions in the run's symbols.
func (r *run) bookFills() error {
	const pageSize = 500
	for {
		rows, err := ledger.ReadRecords(r.service.Store, r.AccountKey, r.Cursor, pageSize)
		for _, row := range rows {
			if s := r.bySymbol[strings.ToUpper(row.Body.Symbol)]; s != nil {
				r.bookRecord(s, &row.Body)
			}
			r.Cursor = row.Seq
		}
		if err != nil || len(rows) < pageSize {
			return err
		}
	}
}

func (r *run) bookRecord(s *series, record *ledger.Record) {
	switch note := record.Note; {
	case record.Type == api.FillTransaction:
		r.bookFill(s, record.Transaction)
	case record.Type == api.ChargeTransaction:
		r.Cash, r.Charges = r.Cash.Sub(*record.Commission), r.Charges.Add(*record.Commission)
		if r.log != nil && s == r.hedge {
			r.log.addHedgeIncome(-record.Commission.InexactFloat64())
		}
	case note != nil && note.Split != nil:
		r.bookSplit(s, note.Split)
	case note != nil && note.Ended:
		// The note may come after a new position has been opened, so it counts only if the broker is then flat.
		s.MayBeGone = true
	}
}

func (r *run) bookSplit(s *series, split *broker.Split) {
	ratio := split.New.Div(split.Old).InexactFloat64()
	s.Quantity, s.Outside = s.Quantity.Mul(split.New).DivRound(split.Old, 10), split.Quantity(s.Outside)
	if r.Mode != api.Paper { // only the paper broker reports the sale of a fraction of a share as a fill
		s.Quantity = s.Quantity.Sub(s.Quantity.Mod(split.Step))
	}
	s.Average, s.Price = s.Average/ratio, s.Price/ratio
	if p := s.Position; p != nil {
		p.Position, p.PlacedStop = restated(p.Position, ratio), p.PlacedStop/exits.Level(ratio)
		p.Exits.PutOnTick(split.Tick.InexactFloat64())
		p.TargetsOwed = len(r.compiled.Targets) > 0
		p.Exits.Held = s.Quantity.Abs().InexactFloat64()
	}
	for _, other := range r.series {
		if s == r.hedge {
			other.HedgeHeld, other.HedgeWanted = other.HedgeHeld*ratio, other.HedgeWanted*ratio
		}
	}
}

// bookDisappearance books a position that the broker no longer has, and gave no fill for, as closed at its last price.
func (r *run) bookDisappearance(s *series) {
	side := api.Sell
	if s.Quantity.IsNegative() {
		side = api.BuyToCover
	}
	profit := decimalOf(s.Quantity.InexactFloat64() * (s.Price - s.Average) * s.Rate)
	r.bookFill(s, ledger.Transaction{
		Time: timeOf(r.now()), Side: side, Quantity: new(s.Quantity.Abs()), Price: new(decimalOf(s.Price)),
		Commission: &api.Decimal{}, RealizedPnl: &profit, Reason: "the broker no longer has the position",
	})
}

func (r *run) bookFill(s *series, f ledger.Transaction) {
	i := slices.IndexFunc(r.Orders, func(o *order) bool {
		return o.waiting() && o.Sent && o.Book == s.index && o.attemptID() == f.ClientOrderID
	})
	if i < 0 {
		r.bookUnordered(s, f)
		return
	}
	o := r.Orders[i]
	isFirst := o.FilledQuantity.IsZero()
	r.credit(o, f)
	quantity, price := f.Quantity.InexactFloat64(), f.Price.InexactFloat64()
	switch {
	case o.Hedge:
		hedged := r.series[o.Intent.Symbol]
		hedged.HedgeHeld = approx.DenoiseAs(hedged.HedgeHeld+exits.SignOf(o.Side.Direction() == api.Long)*quantity,
			quantity)
	case !o.isEntry():
		r.reducePosition(s, quantity, o.ExitReason == api.ExitTakeProfit)
	default:
		r.raisePosition(s, o, quantity, price, isFirst)
	}
}

// credit adds a fill to its order, to its book's holding and to the cash.
func (r *run) credit(o *order, f ledger.Transaction) {
	s, total := r.series[o.Book], o.FilledQuantity.Add(*f.Quantity)
	o.FillPrice = o.FillPrice.Mul(o.FilledQuantity).Add(f.Price.Mul(*f.Quantity)).DivRound(total, 10)
	o.FilledQuantity, o.AttemptFilled = total, o.AttemptFilled.Add(*f.Quantity)
	o.FilledAt, o.Commission = f.Time, o.Commission.Add(*f.Commission)
	o.Realised = o.Realised.Add(*f.RealizedPnl)
	r.touch(o)

	s.Quantity = s.Quantity.Add(f.Side.Direction().Gain(decimal.Zero, *f.Quantity))
	if o.isEntry() {
		s.Average += (f.Price.InexactFloat64() - s.Average) * f.Quantity.InexactFloat64() / s.Quantity.Abs().InexactFloat64()
	}
	if s.Quantity.IsZero() {
		s.Average = 0
	}
	r.Cash = r.Cash.Add(*f.RealizedPnl).Sub(*f.Commission)
}

func (r *run) raisePosition(s *series, o *order, quantity, price float64, isFirst bool) {
	switch p := s.Position; {
	case p == nil:
		s.Position = &position{Position: r.compiled.Open(&o.Intent, &s.terms, price, quantity, 1)}
		s.Position.PlacedStop = levelOf(o.Request.StopLoss)
		s.NewTrades++
		if o.Sized.Resting {
			s.Position.EnteredInside = new(o.Intent)
		}
		s.Position.TargetsOwed = !r.hasTargetsOf(s, o.Request)
	case isFirst:
		p.Add(price, quantity)
		p.TargetsOwed = len(r.compiled.Targets) > 0
	default:
		p.Exits.Add(price, quantity)
		p.TargetsOwed = p.TargetsOwed || len(r.compiled.Targets) > 0
	}
	r.Refusal = ""
	if r.hedge != nil {
		r.wantHedge(s, s.HedgeWanted-exits.SignOf(o.Intent.Long)*o.Sized.HedgeQuantity*quantity/o.Sized.Quantity)
	}
}

// reducePosition takes a fill out of what the strategy knows of a position.
func (r *run) reducePosition(s *series, quantity float64, atTarget bool) {
	p := s.Position
	if p == nil {
		return
	}
	if r.hedge != nil {
		r.wantLessHedge(s, quantity/p.Exits.Held)
	}
	if s.Quantity.IsZero() {
		s.Position = nil
		return
	}
	exit := exits.Exit{Quantity: quantity}
	if atTarget {
		p.TargetFilled += quantity
		for len(p.Exits.Targets) > 0 && p.Exits.QuantityOf(p.Exits.Targets[0], s.terms.Step) == 0 {
			p.Exits.Reduce(exits.Exit{Reason: fill.TakeProfit})
		}
		if len(p.Exits.Targets) > 0 &&
			p.TargetFilled >= p.Exits.QuantityOf(p.Exits.Targets[0], s.terms.Step)*(1-approx.Noise) {
			exit.Reason, p.TargetFilled = fill.TakeProfit, 0
		}
	}
	p.Exits.Reduce(exit)
}

// bookUnordered books a fill that the run did not order: its stop, a target, or somebody's own trade.
func (r *run) bookUnordered(s *series, f ledger.Transaction) {
	f = s.ownPart(f)
	if !f.Quantity.IsPositive() {
		return
	}
	intent := marketIntent(s.index, strategy.Exit, s.Quantity.IsPositive())
	action := api.RunManual
	switch p := s.Position; {
	case f.Reason == broker.SplitReason:
		action = api.RunReduce
	case p != nil && f.Reason == ledger.StopLoss:
		action, intent.Type, intent.Price = api.RunStopLoss, strategy.StopOrder, p.Exits.Stop
	case p != nil && f.Reason == ledger.TakeProfit:
		action, intent.Type, intent.Price = api.RunTakeProfit, strategy.LimitOrder, p.Exits.NextTarget()
	}
	o := r.addOrder(s.index, action, intent)
	o.ClientOrderID, o.Quantity, o.Hedge = f.ClientOrderID, *f.Quantity, s == r.hedge
	o.Priced, o.MovedByHand = !intent.Price.IsSet(), action == api.RunStopLoss && s.stopIsTightened()
	r.credit(o, f)
	r.reducePosition(s, f.Quantity.InexactFloat64(), action == api.RunTakeProfit)
	if action == api.RunManual {
		r.noteManualClose(s, o, f.Reason)
		return
	}
	r.finish(o, api.RunFilled, "")
}

// ownPart is the part of somebody else's fill that reduces the run's holding. The rest is noted as outside the run.
func (s *series) ownPart(f ledger.Transaction) ledger.Transaction {
	direction := f.Side.Direction()
	against := func(held api.Decimal) api.Decimal {
		return decimal.Max(decimal.Zero, direction.Gain(held, decimal.Zero))
	}
	own := decimal.Min(decimal.Max(decimal.Zero, f.Quantity.Sub(against(s.Outside))), against(s.Quantity))
	s.Outside = s.Outside.Add(direction.Gain(own, *f.Quantity))
	if !own.Equal(*f.Quantity) {
		profit := direction.Gain(*f.Price, decimalOf(s.Average)).Mul(own).Mul(decimalOf(s.Rate))
		f.Commission = new(f.Commission.Mul(own).DivRound(*f.Quantity, 8))
		f.Quantity, f.RealizedPnl = &own, &profit
	}
	return f
}

func (r *run) noteManualClose(s *series, o *order, reason string) {
	if reason == "" {
		reason = "it was closed by hand"
	}
	r.finish(o, api.RunFilled, reason)
	if s == r.hedge {
		r.forgetHedge(o.FilledQuantity.InexactFloat64())
	}
	if s.Quantity.IsZero() && s != r.hedge {
		s.AwaitsSignal = true
	}
	if r.Status != api.RunStopped {
		r.announce(s.symbol, "manualClose", "%s of its %s was closed at %s, not by the run. This has been recorded, "+
			"and the run re-enters only on a new signal.", o.FilledQuantity, s.symbol, o.FillPrice)
	}
}
