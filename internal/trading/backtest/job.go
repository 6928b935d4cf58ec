package backtest

import (
	"slices"
	"sync"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/trading/strategy"
)

// maxKeptValues bounds the numbers that the signals of all the symbols keep: 1 GB.
const maxKeptValues = 128_000_000

// job is a plan with its bars.
type job struct {
	*plan
	Input
	clock
	// tracks are the Markets on the clock, and hedge is the Hedge.
	tracks   []*track
	hedge    *track
	currency string
	// rates are by currency, and then by tick.
	rates map[string][]float64
	// rebalanceRows start an allocation's periods, but the first.
	rebalanceRows []int
	// decisionRows are all those at whose open an allocation may choose its weights.
	decisionRows []int
	// windows are a walk-forward's.
	windows []window
	benchmarks

	progress    func(done, total int)
	counting    sync.Mutex
	done, total int

	findings
}

func newJob(p *plan, input Input, progress func(done, total int)) (*job, error) {
	j := &job{plan: p, Input: input, progress: progress, total: 1, currency: input.currency(p.spec)}
	if err := j.checkSize(); err != nil {
		return nil, err
	}
	for i := range j.Markets {
		j.tracks = append(j.tracks, newTrack(&j.Markets[i]))
	}
	if j.Hedge != nil {
		j.hedge = newTrack(j.Hedge)
	}
	j.clock = newClock(j.tracks, j.hedge, len(input.ForeignCurrencies(p.spec)) > 0)
	for _, step := range []func() error{j.checkLength, j.findWindows, j.checkHedge, j.placeRates} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	j.returnPcts = map[[2]int]float64{}
	j.findRebalanceRows()
	return j, nil
}

func (j *job) countDone() {
	j.counting.Lock()
	defer j.counting.Unlock()
	j.done++
	if j.progress != nil {
		j.progress(j.done, j.total)
	}
}

// checkSize refuses what would be too much work, before any price is read.
func (j *job) checkSize() error {
	var longest, total int
	for i := range j.Markets {
		longest = max(longest, j.Markets[i].Bars.Len())
		total += j.Markets[i].Bars.Len()
	}
	return j.CheckSize(longest, total)
}

// CheckSize refuses too much work, given the bars of the longest symbol and of all the symbols together.
func (n *Needs) CheckSize(longest, total int) error {
	const fewerBars = "narrow data.start and data.end, or use a longer timeframe"
	switch columns := n.BytesPerBar / 8; {
	case longest > api.MaxBacktestBars:
		return api.Errorf(api.TooLarge, "%d bars is above the limit of %d; %s", longest, api.MaxBacktestBars,
			fewerBars).At("data")
	case total > api.MaxPortfolioBars:
		return api.Errorf(api.TooLarge, "the symbols have more than the limit of %d bars between them; list fewer, %s",
			api.MaxPortfolioBars, fewerBars).At("data")
	case int64(total)*int64(n.Combinations) > api.MaxSweepSteps:
		return api.Errorf(api.TooLarge, "%d bars × %d combinations is above the limit of %d; use fewer of either",
			total, n.Combinations, int64(api.MaxSweepSteps)).At("sweep")
	case int64(longest)*int64(columns) > api.MaxBacktestValues:
		return api.Errorf(api.TooLarge,
			"%d bars × %d columns is above the limit of %d; use fewer bars, or simpler rules", longest, columns,
			api.MaxBacktestValues).At("indicators")
	case int64(total)*int64(n.signalBytesPerBar/8) > maxKeptValues:
		return api.Errorf(api.TooLarge, "%d bars × the %d columns kept for each symbol is above the limit of %d; "+
			"use fewer symbols or bars, or simpler rules", total, n.signalBytesPerBar/8,
			maxKeptValues).At("data")
	}
	return n.Check(longest)
}

// barsNeeded is how many bars a market must have to trade. A signal needs one more bar to fill on.
func (j *job) barsNeeded(t *track) int { return max(j.MinBars, t.First+1) + 1 }

// readiestBefore is the market with the most bars before a row, beyond those that it needs.
func (j *job) readiestBefore(row int) *track {
	return slices.MaxFunc(j.tracks, func(a, b *track) int {
		return (a.barsBefore(row) - j.barsNeeded(a)) - (b.barsBefore(row) - j.barsNeeded(b))
	})
}

// checkLength requires enough bars of at least one symbol.
func (j *job) checkLength() error {
	need, split := j.barsNeeded, j.split()
	if t := j.readiestBefore(j.rows()); t.Bars.Len() < need(t) {
		return api.Errorf(api.InsufficientBars,
			"the rules need at least %d bars, warm-up included, and there are %d; widen data.start and data.end, "+
				"or use shorter windows", need(t), t.Bars.Len()).At("data")
	}
	if t := j.readiestBefore(split); t.barsBefore(split) < need(t) || j.holdoutPct() > 0 && j.rows()-split < 2 {
		return api.Errorf(api.InsufficientBars,
			"holding out %v%% leaves %d bars in sample, where the rules need %d, and %d to check on, "+
				"where 2 are needed; change holdoutPct, or give more bars",
			j.holdoutPct(), t.barsBefore(split), need(t), j.rows()-split).At("holdoutPct")
	}
	return nil
}

func (j *job) checkHedge() error {
	if j.hedge == nil {
		return nil
	}
	for _, t := range j.tracks {
		switch {
		case t.Symbol == j.hedge.Symbol:
			const problem = "%s cannot hedge itself; take it out of data, which lists the symbols to be hedged"
			return api.Errorf(api.InvalidArgument, problem, t.Symbol).At("hedge.symbol")
		case j.hedge.isEmpty():
			return api.Errorf(api.InsufficientBars, "the hedge, %s, has no bars in the range tested", j.hedge.Symbol).
				At("hedge.symbol")
		case !t.isEmpty() && t.lane != j.hedge.lane:
			return api.Errorf(api.InvalidArgument, "%s and %s are on different calendars, so the two halves of the "+
				"pair could not fill together; if they do trade together, give both one calendar under instruments "+
				"in the --config file", t.Symbol, j.hedge.Symbol).At("hedge.symbol")
		}
	}
	return nil
}

// CheckTerms finds what a strategy needs of an instrument and is not known.
func CheckTerms(s *strategy.Strategy, symbol string, terms *strategy.Terms) error {
	const unknownPip = "the pip of %s is unknown; give the %s as percent or atr, or set instrument.pip"
	switch {
	case terms.Step <= 0 && (s.Size.Units == 0 || s.Hedge != nil):
		const problem = "the quantity step of %s is unknown; give size as units, or set instrument.step"
		return api.Errorf(api.InvalidArgument, problem, symbol).At("size")
	case terms.Pip > 0 || s.Hedge != nil && symbol == s.Hedge.Symbol:
		return nil
	case s.Stop != nil && s.Stop.Pips > 0:
		return api.Errorf(api.InvalidArgument, unknownPip, symbol, "stop").At("stop.pips")
	case s.Target != nil && s.Target.Pips > 0:
		return api.Errorf(api.InvalidArgument, unknownPip, symbol, "target").At("target.pips")
	}
	return nil
}

func (j *job) findRebalanceRows() {
	if j.written.Rebalance == nil {
		return
	}
	var last int64
	for row, start := range j.times {
		period := j.written.Period(start, j.date(row))
		if row == 0 || period > last {
			j.rebalanceRows, last = append(j.rebalanceRows, row), period
		}
	}
	j.rebalanceRows = j.rebalanceRows[1:]
	j.decisionRows = j.withWindowStarts(j.rebalanceRows)
}
