package runner

import (
	"fmt"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/approx"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/backtestdata"
	"github.com/tickside/tickside/internal/trading/drift"
	"github.com/tickside/tickside/internal/trading/exits"
	"github.com/tickside/tickside/internal/trading/performance"
)

// A run is backtested twice: on the bars as they are now, and on those that it saw. The difference between the two is
// the revised bars. Package drift explains the difference between the second and the run.

// comparison is a run beside its backtest.
type comparison struct {
	drift *api.Drift
	// run and backtest are empty until the backtest has had an open to trade at.
	run, backtest curve
}

// curve is the equity at the close of each bar, by the bar's start.
type curve struct {
	times  []int64
	equity []float64
}

func (c curve) sample(points int) []api.EquityPoint {
	sample := performance.Sample(c.times, c.equity, points)
	for i := range sample {
		sample[i].Value = approx.Round(sample[i].Value, moneyPlaces)
	}
	return sample
}

// addDrift gives a reply the run's drift and that many points of the curves, or a warning that says why it has none.
func (r *run) addDrift(reply *api.Run, orders []store.Row[order], points int) {
	found, err := r.compare(orders)
	switch {
	case err != nil:
		reply.Warnings = append(reply.Warnings, "Its drift cannot be calculated now: "+api.AsError(err).Message)
		return
	case found.drift.Unexplained != 0:
		reply.Warnings = append(reply.Warnings, fmt.Sprintf("No record of the run accounts for %v %s of its drift. "+
			"Compare its decisions with run_backtest: a revision of bars that it did not trade on, such as those of "+
			"the warm-up, can cause this.", found.drift.Unexplained, r.Currency))
	}
	reply.Drift = found.drift
	if points > 0 && len(found.run.times) > 0 {
		reply.Curves = &api.RunCurves{Run: found.run.sample(points), Backtest: found.backtest.sample(points)}
	}
}

func (r *run) compare(orders []store.Row[order]) (found *comparison, err error) {
	if r.LastBar == nil || *r.LastBar <= r.FirstBar { // the backtest has had no open to trade at
		return &comparison{drift: &api.Drift{}}, nil
	}
	const spareBars = 2 // a bar is read only once it has closed
	spec := r.backtestSpec(r.FirstBar, r.compiled.Timeframe.Add(*r.LastBar, spareBars))
	err = r.withBars(spec, func(data *backtestdata.Data) (err error) {
		found, err = r.compareOn(spec, data.Input, orders)
		return err
	})
	return found, err
}

// readOrders reads all the orders, with the state that goes with them.
func (r *run) readOrders() (orders []store.Row[order], err error) {
	err = r.service.Store.Read(func(tx *store.Tx) error {
		states, err := store.Select[state](tx, `SELECT revision, body FROM run_states WHERE run = ?`, r.id)
		if err != nil {
			return err
		}
		r.setState(states[0].Body, states[0].Seq)
		orders, err = store.Select[order](tx, `SELECT seq, body FROM run_orders WHERE run = ?`, r.id)
		return err
	})
	return orders, err
}

func (r *run) compareOn(spec *api.BacktestSpec, input backtest.Input, orders []store.Row[order]) (*comparison, error) {
	markets := marketsOf(&input)
	for i, market := range markets {
		count, _ := slices.BinarySearch(market.Bars.Time, max(*r.LastBar, r.Books[i].Last)+1)
		market.Market, market.First = market.Slice(0, count), min(market.First, count)
	}
	journal, err := backtest.Record(r.ctx, spec, input)
	if err != nil {
		return nil, err
	}
	tested := journal.Summary.NetPnl
	found := &comparison{backtest: curve{journal.Times, journal.Equity}}
	record := &drift.Run{
		Missed: map[drift.Key]drift.Cause{}, Skipped: map[drift.Key]bool{}, Unattended: map[drift.Key]bool{},
		Charges: r.Charges.InexactFloat64(), Booked: r.Cash.Sub(r.Capital).InexactFloat64(),
	}
	revised, err := r.restoreSeenBars(markets, record, &found.run)
	if err == nil && revised {
		journal, err = backtest.Record(r.ctx, spec, input)
	}
	if err != nil {
		return nil, err
	}
	for i := range orders {
		o := &orders[i].Body
		r.recordOrder(record, &journal.Symbols[o.Book], o)
	}
	result := drift.Explain(journal, record)
	result.Parts[drift.RevisedBars] += journal.Summary.NetPnl - tested
	found.drift = result.Report(tested, r.Capital.InexactFloat64())
	return found, nil
}

// marketsOf lists an input's markets in the order of a run's symbols.
func marketsOf(input *backtest.Input) (markets []*backtest.Market) {
	for i := range input.Markets {
		markets = append(markets, &input.Markets[i])
	}
	if input.Hedge != nil {
		markets = append(markets, input.Hedge)
	}
	return markets
}

// restoreSeenBars puts back the bars as the run saw them, and reports whether any differed. It also records the opens
// that the run was not there for, and its equity.
func (r *run) restoreSeenBars(markets []*backtest.Market, record *drift.Run, own *curve) (revised bool, err error) {
	isCopied, nextBar := make([]bool, len(markets)), make([]int, len(markets))
	missAfter := func(symbol, from, to int) {
		for bar := max(from, markets[symbol].First); bar < to; bar++ {
			record.MissBar(symbol, bar+1, drift.Downtime)
		}
	}
	err = r.eachDecision(func(d *decision) {
		own.times, own.equity = append(own.times, d.bar), append(own.equity, d.Equity)
		for _, saw := range d.Seen {
			market := markets[saw.Book]
			bar, found := slices.BinarySearch(market.Bars.Time, saw.Time)
			if !found {
				continue
			}
			missAfter(saw.Book, nextBar[saw.Book], bar)
			nextBar[saw.Book] = bar + 1
			if d.MissedOpen {
				record.MissBar(saw.Book, bar, drift.Downtime)
			}
			if d.Late && r.compiled.Advances() {
				record.Unattended[drift.Key{Symbol: saw.Book, Bar: bar + 1}] = true
			}
			isCopied[saw.Book] = restoreBar(market, bar, saw.Bar, isCopied[saw.Book])
		}
	})
	for i, market := range markets {
		missAfter(i, nextBar[i], market.Bars.Len())
	}
	return slices.Contains(isCopied, true), err
}

// restoreBar gives a bar the values that were seen, in the shares of its day. Bars are shared,
// so they are copied before
// the first change. It reports whether they have been.
func restoreBar(market *backtest.Market, bar int, saw [5]float64, isCopied bool) bool {
	bars := &market.Bars
	columns := [5]*[]float64{&bars.Open, &bars.High, &bars.Low, &bars.Close, &bars.Volume}
	shares := backtest.SharesAfter(market.Actions, bars.Time[bar])
	for i, factor := range [5]float64{1 / shares, 1 / shares, 1 / shares, 1 / shares, shares} {
		value := approx.Scale(saw[i], factor)
		if math.Abs(value-(*columns[i])[bar]) <= 1e-9*math.Abs(value) {
			continue
		}
		if !isCopied {
			for _, column := range columns {
				*column = slices.Clone(*column)
			}
		}
		(*columns[i])[bar], isCopied = value, true
	}
	return isCopied
}

// eachDecision reads the decisions, oldest first.
func (r *run) eachDecision(use func(*decision)) error {
	pageSize := max(1, 20_000/len(r.Symbols))
	for after := int64(math.MinInt64); r.ctx.Err() == nil; {
		rows, err := store.Query[decision](r.service.Store, `SELECT bar, body FROM run_decisions
			WHERE run = ? AND bar > ? AND bar <= ? ORDER BY bar LIMIT ?`, r.id, after, *r.LastBar, pageSize)
		for i := range rows {
			rows[i].Body.bar = rows[i].Seq
			use(&rows[i].Body)
			after = rows[i].Seq
		}
		if err != nil || len(rows) < pageSize {
			return err
		}
	}
	return r.ctx.Err()
}

// recordOrder adds what an order filled, and why it did not fill when the backtest would have.
func (r *run) recordOrder(record *drift.Run, symbol *backtest.JournalSymbol, o *order) {
	due := drift.Key{Symbol: o.Book, Kind: o.kind()}
	due.Bar, _ = slices.BinarySearch(symbol.Bars.Time, o.Bar+1)
	filled := due
	filled.Bar = symbol.BarAt(o.FilledAt.Unix())
	if o.followsDecision() {
		filled.Bar = max(filled.Bar, due.Bar)
		if o.Outcome == api.RunSkipped {
			record.Skipped[due] = true
		} else if o.FilledQuantity.IsZero() || o.FilledQuantity.LessThan(o.Quantity) || filled != due {
			record.Missed[due] = o.whyMissed()
		}
	}
	if o.FilledQuantity.IsZero() {
		return
	}
	fill := drift.Fill{
		Key: filled, Commission: o.Commission.InexactFloat64(), Realised: o.Realised.InexactFloat64(),
		Cause: o.cause(),
	}
	shares := 1.0
	switch {
	case filled.Bar < symbol.Bars.Len():
		shares = backtest.SharesAfter(symbol.Actions, symbol.Bars.Time[filled.Bar])
	case r.Status == api.RunStopped: // the backtest would have gone on
		fill.Cause = drift.ManualAction
	default: // the backtest has yet to see its bar
		record.Booked -= fill.Realised - fill.Commission
		return
	}
	fill.Units = exits.SignOf(o.Side.Direction() == api.Long) * o.FilledQuantity.InexactFloat64() * shares
	fill.Ordered, fill.Price = o.Quantity.InexactFloat64()*shares, o.FillPrice.InexactFloat64()/shares
	if fill.Cause == drift.Unexplained && filled != due && o.followsDecision() {
		fill.Cause = o.whyMissed()
	}
	record.Fills = append(record.Fills, fill)
}

func (o *order) kind() drift.Kind {
	switch {
	case o.isEntry():
		return drift.Entry
	case o.Action == api.RunStopLoss || o.ExitReason == api.ExitStopLoss:
		return drift.Stop
	case o.Action == api.RunTakeProfit || o.ExitReason == api.ExitTakeProfit:
		return drift.Target
	case o.Action == api.RunManual || o.ExitReason != "" && o.ExitReason != api.ExitRebalance:
		return drift.Manual
	}
	return drift.Exit
}

// followsDecision reports whether an order was due at the open after its decision.
func (o *order) followsDecision() bool {
	return o.kind() <= drift.Entry && !o.AtClose && !o.isSplitFraction()
}

// isSplitFraction reports whether it is the broker's sale of the fraction of a share that a split left.
func (o *order) isSplitFraction() bool { return o.Action == api.RunReduce && o.Wanted == 0 }

// cause is why an order was made, or made late, if the backtest has no such reason.
func (o *order) cause() drift.Cause {
	switch {
	case o.ExitReason == unhedged:
		return drift.Refusals
	case o.kind() == drift.Manual || o.MovedByHand:
		return drift.ManualAction
	case o.isSplitFraction():
		return drift.Costs
	case o.Refused:
		return drift.Refusals
	case o.Late:
		return drift.Downtime
	}
	return drift.Unexplained
}

// whyMissed is why an order did not fill in full at its open.
func (o *order) whyMissed() drift.Cause {
	isShort := o.Outcome == api.RunUnfilled || o.Outcome == api.RunFilled && o.FilledQuantity.LessThan(o.Quantity)
	switch {
	case o.Outcome == api.RunUnfilled && o.Intent.Type != "":
		return drift.Slippage // the broker's prices did not reach it
	case o.Outcome == api.RunRefused || o.Refused || isShort:
		return drift.Refusals
	}
	return drift.Downtime
}
