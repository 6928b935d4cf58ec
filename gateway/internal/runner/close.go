package runner

import (
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker/paper"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/fill"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// longestDelay is how long after its open, in seconds, an entry may still be made, if its bar lasts that long.
const longestDelay = 30 * api.Minute

// advance trades and decides on up to a number of rows, while each is complete. It reports whether more may follow.
func (r *run) advance(most int, isComplete func(row int64) bool) (more bool, err error) {
	for range most {
		row, found := r.nextRow()
		if !found || !isComplete(row) {
			return false, nil
		}
		if r.OnBars && r.LastBar != nil && row > r.Opened {
			if err := r.openOnBars(row); err != nil {
				return false, err
			}
			r.Opened = row
		}
		if err := r.close(row); err != nil {
			return false, err
		}
	}
	return true, nil
}

// nextRow finds the oldest row that is not decided on, and puts the series that have a bar in it in r.due.
func (r *run) nextRow() (row int64, found bool) {
	row, r.due = math.MaxInt64, r.due[:0]
	for _, s := range r.series {
		for s.hasNext() && s.nextKey <= r.Row {
			r.closeLateBar(s)
		}
		if !s.hasNext() || s.nextKey > row {
			continue
		}
		if s.nextKey < row {
			row, r.due = s.nextKey, r.due[:0]
		}
		r.due = append(r.due, s)
	}
	return row, len(r.due) > 0
}

// closeLateBar takes in a bar that came after the run had gone on without it. It may give an exit, but no entry.
func (r *run) closeLateBar(s *series) {
	c, isTraded := r.see(s)
	if !isTraded || r.LastBar == nil || r.compiled.Rebalance != nil {
		return
	}
	for _, intent := range r.compiled.Step(nil, []strategy.Close{c}) {
		o := r.addIntent(intent, s.Last)
		o.Late = !o.isEntry()
		if o.isEntry() {
			r.lapse(o, "its bar came too late")
		}
	}
}

// close decides on the row of the series in r.due.
func (r *run) close(row int64) error {
	if err := r.finishBars(); err != nil {
		return err
	}
	first := r.due[0]
	decided := decision{bar: first.bars.Time[first.next], Names: first.names, Seen: make([]seen, len(r.due))}
	if !r.OnBars {
		r.scheduleOpen(first)
		decided.Late = r.now() >= r.LapsesAt
	}
	if r.compiled.Rebalance != nil {
		period := r.compiled.Period(decided.bar, first.line.Date(first.next))
		if r.LastBar == nil {
			r.Period = period
		}
		decided.MissedOpen = period > r.Period
	}
	r.closes = r.closes[:0]
	for i, s := range r.due {
		decided.Seen[i] = s.seen()
		if c, isTraded := r.see(s); isTraded {
			r.closes = append(r.closes, c)
		}
	}
	r.Row, r.Opened, r.LastBar, r.Funds = row, row, new(decided.bar), nil
	r.Equity = r.funds().Equity
	r.checkDrawdown()
	if r.compiled.Rebalance == nil {
		r.intents = r.compiled.Step(r.intents[:0], r.closes)
		for _, intent := range r.intents {
			r.addIntent(intent, decided.bar)
		}
	}
	decided.Equity = r.Equity
	r.decisions = append(r.decisions, decided)
	if r.log != nil {
		r.log.addDecision(&decided)
	}
	r.dropFinishedOrders()
	return nil
}

// finishBars books what filled inside the bars, and ends the entries that were good for them.
func (r *run) finishBars() error {
	mayFill := false
	if r.OnBars {
		until := r.Pace.Until
		for _, s := range r.due {
			until, mayFill = max(until, s.closedUntil()), mayFill || r.mayFillIn(s)
		}
		r.Pace = paper.Pace{Until: until}
	}
	if mayFill {
		if err := r.reconcile(); err != nil {
			return err
		}
	}
	for _, s := range r.due {
		if err := r.endEntries(s); err != nil {
			return err
		}
		if s.ends && s.next == s.bars.Len()-1 && s.Position != nil {
			if err := r.sendExit(r.addExit(s, api.ExitEndOfData)); err != nil {
				return err
			}
		}
	}
	return r.balanceHedges()
}

// closedUntil is the paper.Pace.Until that shows the series' next bar, and nothing of a later row.
func (s *series) closedUntil() int64 {
	return max(min(s.line.Close(s.next), s.endOf(s.next)), s.bars.Time[s.next]+1)
}

// scheduleOpen works out when the open after a series' next bar is.
func (r *run) scheduleOpen(s *series) {
	r.OpensAt = s.line.NextOpen(s.line.Close(s.next))
	r.LapsesAt = r.OpensAt + min(longestDelay, r.compiled.Timeframe.Nominal())
	r.NextClose, r.PatientUntil = r.compiled.Timeframe.Add(r.OpensAt, 1), 0
}

func (s *series) seen() seen {
	bar := s.raw(s.next)
	result := seen{Book: s.index, Time: bar.Time, Bar: [5]float64{bar.Open, bar.High, bar.Low, bar.Close, bar.Volume}}
	if len(s.inputs) > 0 {
		result.Values = make([]exits.Level, len(s.inputs))
	}
	for i, input := range s.inputs {
		result.Values[i] = exits.Level(input.At(s.next))
	}
	return result
}

// see takes a series through the close of its next bar, and returns what the strategy sees of it.
func (r *run) see(s *series) (c strategy.Close, isTraded bool) {
	bar := s.next
	raw := s.raw(bar)
	r.priceOrders(s, raw.Open, raw.Close)
	s.setPrice(raw.Close)
	s.Last = raw.Time
	s.moveTo(bar + 1)
	if s == r.hedge {
		return c, false
	}
	c = strategy.Close{Symbol: s.index, Signals: s.signals, Bar: bar}
	if r.compiled.ReadsPosition() {
		if date := s.line.Date(bar); date != s.TradeDate {
			s.TradeDate, s.Trades = date, 0
		}
		s.Trades += s.NewTrades
		c.TradesToday = s.Trades
	}
	s.NewTrades = 0
	if s.Position != nil && r.compiled.Rebalance == nil && !r.isExiting(s) {
		s.advance(&c)
	}
	if s.AwaitsSignal {
		before := strategy.Close{Symbol: s.index, Signals: s.signals, Bar: max(0, bar-1), TradesToday: c.TradesToday}
		s.AwaitsSignal = r.compiled.Rebalance == nil && c.Position == nil && r.isSameEntry(before, c)
	}
	return c, !s.AwaitsSignal
}

// isSameEntry reports whether two closes of a flat symbol both give an entry, on the same side.
func (r *run) isSameEntry(a, b strategy.Close) bool {
	intents := r.compiled.Step(nil, []strategy.Close{a, b})
	return len(intents) == 2 && intents[0].Long == intents[1].Long
}

// advance takes the series' position through a close, and gives the close that position, in the adjusted shares.
func (s *series) advance(c *strategy.Close) {
	p, shares := s.Position, s.shares(c.Bar)
	prices := fill.Bar{Open: s.bars.Open[c.Bar], High: s.bars.High[c.Bar], Low: s.bars.Low[c.Bar]}
	if entry := p.EnteredInside; entry != nil {
		level := approx.Scale(approx.Denoise(float64(entry.Price)-s.terms.Offset(exits.SignOf(entry.Long), 1)),
			1/shares)
		prices = fill.After(entry.Long, entry.Type == strategy.LimitOrder, level, s.bars.Close[c.Bar], prices)
		p.EnteredInside = nil
	}
	if shares == 1 {
		c.Position = &p.Position
		c.Advance(prices.High, prices.Low)
		return
	}
	c.Position = new(restated(p.Position, shares))
	c.Advance(prices.High, prices.Low)
	p.Position = restated(*c.Position, 1/shares)
}

// priceOrders gives the orders that were due in a series' bar the price that the backtest would have had.
func (r *run) priceOrders(s *series, open, closing float64) {
	for _, o := range r.Orders {
		if o.Book != s.index || o.Priced {
			continue
		}
		asked, from := o.Intent, open
		asked.Long = o.Side.Direction() == api.Long
		if o.AtClose {
			from = closing
		}
		o.ExpectedPrice, o.Priced = strategy.EntryPrice(&asked,
			strategy.Quote{Terms: &s.terms, Price: from, Shares: 1}).Price, true
		o.Late = o.Late || o.waiting() && !o.isEntry() && !o.Sent
		// The broker has just been read, so an exit that it has had for a whole bar is one that it will not fill.
		o.Refused = o.Refused || o.waiting() && !o.isEntry() && !o.Late && r.now() < r.LapsesAt
		r.touch(o)
	}
}

func (r *run) checkDrawdown() {
	r.Peak = max(r.Peak, r.Equity)
	if r.MaxDrawdownPct == 0 || r.Status != api.RunRunning || r.drawdownPct() < r.MaxDrawdownPct {
		return
	}
	r.Status = api.RunPaused
	r.Reason = fmt.Sprintf("its equity fell %.2f%% from its peak, and its maxDrawdownPct is %v",
		r.drawdownPct(), r.MaxDrawdownPct)
	r.announce("", "paused", "paused, as %s. It still exits positions. To trade again, stop it and start a new run.",
		r.Reason)
}

func (s *state) drawdownPct() float64 { return 100 * (s.Peak - s.Equity) / s.Peak }

// isExiting reports whether an order is closing all of a series' position.
func (r *run) isExiting(s *series) bool {
	return slices.ContainsFunc(r.Orders, func(o *order) bool {
		return o.Book == s.index && o.waiting() && o.Action == api.RunExit
	})
}
