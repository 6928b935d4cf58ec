package backtest

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tickside/tickside/api"
)

const (
	// fewTrades is the count of closed trades below which a leader's figures are mostly luck.
	fewTrades = 10
	// enoughTrades is the usual least sample from which to judge a strategy.
	enoughTrades = 30
)

// evidenceNotes say how much the figures can show.
func (s *simulation) evidenceNotes(report *api.BacktestReport) (n notes) {
	switch {
	case report.WalkForward != nil:
		n = s.walkForwardNotes(report)
	case report.Sweep != nil:
		n = s.sweepNotes(report)
	}
	n.add(s.invalid > 0, "Combinations left out as invalid: %d. The first: %v.", s.invalid, s.firstInvalid)
	summary := &report.Summary
	// An allocation's evidence is its bars: it may hold a symbol throughout, and close no trade.
	n.add(summary.ExposurePct > 0 && summary.Trades < enoughTrades && s.strategy.Rebalance == nil,
		"Too few trades closed to tell skill from luck: %d, and %d is the usual minimum. Test more bars or more "+
			"symbols.", summary.Trades, enoughTrades)
	n.add(summary.ExposurePct > 0 && s.strategy.Costs == api.Costs{}, "%s", s.noCostsNote())
	return n
}

// noCostsNote says where costs can be set. A paper account's replace the strategy's.
func (s *simulation) noCostsNote() string {
	if s.Account != nil && s.Account.Costs != nil {
		return "The account charges no commission or slippage, so real trading would do worse. " +
			"Set the account's costs in the --config file, or omit accountKey to use the strategy's costs."
	}
	return "No costs were charged, so real trading would do worse. Set commission, spread and slippage under costs."
}

func (j *job) sweepNotes(report *api.BacktestReport) (n notes) {
	sweep, leader := report.Sweep, report.Ranking[0]
	n.add(sweep.HeldOutBars > 0,
		"summary and trades are the leader's over all the bars, including those that it was chosen on. "+
			"Judge it by ranking[0].heldOut.")
	n.add(sweep.HeldOutBars == 0,
		"No bars were held out, so every figure is flattered by having been chosen on these same bars.")
	luck := fmt.Sprintf("the luckiest of %d combinations with no edge", sweep.Combinations)
	n = append(n, significanceNotes("The leader", luck, report.Summary.DeflatedSharpe)...)
	n.add(leader.InSample.NetPnl > 0 && j.losingNeighbours > 0 && 2*j.losingNeighbours >= j.neighbours,
		"%d of the leader's %d neighbours, which differ from it by one step of one setting, lost money. "+
			"A result that depends on exact values is usually luck.", j.losingNeighbours, j.neighbours)
	n = append(n, fewTradesNotes(report)...)
	n.add(len(j.inertAxes) > 0, "Varying these settings changed no result: %s.", strings.Join(j.inertAxes, ", "))
	return n
}

// significanceNotes puts a deflated Sharpe ratio, which may be nil, into words.
func significanceNotes(subject, luck string, probability *float64) (n notes) {
	if probability == nil {
		return nil
	}
	shown := math.Floor(100**probability) / 100 // so that 0.949 does not read as 0.95
	n.add(*probability >= significantAbove,
		"%s is statistically significant: it did better than %s would (deflated Sharpe ratio %.2f). "+
			"That allows for no other tests that you ran, and does not mean that it beat the benchmark.",
		subject, luck, shown)
	n.add(*probability < significantAbove,
		"%s is not statistically significant: %s could have done as well (deflated Sharpe ratio %.2f, "+
			"where %v is needed).", subject, luck, shown, significantAbove)
	return n
}

// fewTradesNotes warns of a sweep's leaders that traded too little.
func fewTradesNotes(report *api.BacktestReport) (n notes) {
	leadersBelow := func(trades int) int {
		enough := func(r api.Ranked) bool { return r.InSample.Trades >= trades }
		return len(slices.DeleteFunc(slices.Clone(report.Ranking), enough))
	}
	minTrades, leaders := report.Sweep.MinTrades, len(report.Ranking)
	short, few := leadersBelow(minTrades), leadersBelow(fewTrades)
	n.add(short > 0, "%d of the %d leaders closed fewer trades than minTrades, %d, "+
		"and are listed only because no more combinations reached it.", short, leaders, minTrades)
	n.add(short == 0 && few > 0 && report.Rules.Rebalance == nil,
		"%d of the %d leaders closed fewer than %d trades on the bars ranked, too few to "+
			"tell skill from luck. Give minTrades, such as 30, to rank those last.", few, leaders, fewTrades)
	return n
}

func (j *job) walkForwardNotes(report *api.BacktestReport) (n notes) {
	windows := report.WalkForward.Windows
	var lost, short, unranked int
	for i, w := range windows {
		if w.OutOfSample.NetPnl < 0 {
			lost++
		}
		if w.InSample.Trades < j.minTrades() {
			short++
		}
		if math.IsNaN(j.windows[i].leader.score) {
			unranked++
		}
	}
	n.add(true, "summary and trades cover only the unseen bars, and the rules shown are the last window's. "+
		"Each window starts flat and closes its positions at its end. Windows that lost money: %d of %d.",
		lost, len(windows))
	n = append(n, significanceNotes("The unseen result", "a strategy with no edge", report.Summary.DeflatedSharpe)...)
	n.add(short > 0, "Windows in whose training no combination closed as many trades as minTrades, %d: %d. "+
		"The best of those was traded all the same.", j.minTrades(), short)
	n.add(unranked > 0, "Windows in whose training no combination had a value for %s, so that the first was traded: "+
		"%d. Lengthen walkForward.train.", j.metric(), unranked)
	return n
}
