package review

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/performance"
)

const (
	defaultTrades = 20
	// defaultBytes bounds a reply without maxTrades, less room for the warnings that say what was cut.
	defaultBytes = 9000
	// mostGroups is how many groups a model is given by default.
	mostGroups = 24
	// barReaders is how many trades' bars are read at once.
	barReaders = 4
)

// listTrades describes the newest closed trades and the open ones.
func (v *review) listTrades(ctx context.Context) {
	most := defaultTrades
	if v.query.MaxTrades != nil {
		most = *v.query.MaxTrades
	}
	var shown []openTrade
	for _, t := range v.closed[max(0, len(v.closed)-most):] {
		shown = append(shown, openTrade{trade: t})
	}
	closed := len(shown)
	described := v.describe(ctx, append(shown, v.open[max(0, len(v.open)-most):]...))
	result := v.result
	result.Trades, result.OpenPositions = described[:closed], described[closed:]
	v.warnOfDates()
	if v.query.MaxTrades == nil {
		v.fit(api.CallerOf(ctx).IsModel())
	}
	if len(result.Trades) < len(v.closed) || len(result.OpenPositions) < len(v.open) {
		v.warn("The lists were cut to the newest %d of %d closed trades, and %d of %d open ones; the summary counts "+
			"them all. Raise maxTrades for more.",
			len(result.Trades), len(v.closed), len(result.OpenPositions), len(v.open))
	}
	if slices.ContainsFunc(result.OpenPositions, isPartlyClosed) {
		v.warn("A partly closed position counts as open until it is flat. Its quantity is the total entered, and " +
			"its pnl includes the part already closed.")
	}
}

func isPartlyClosed(trade api.ReviewedTrade) bool {
	return slices.ContainsFunc(trade.Fills, func(fill api.TradeFill) bool { return fill.Reason != "" })
}

func (v *review) warnOfDates() {
	if undated := v.markets.undated; len(undated) > 0 {
		v.warn("No feed gave the calendar of %s, so those trades are dated in UTC.",
			someOf(slices.Collect(maps.Keys(undated))))
	}
}

// describe gives each trade its R, MAE and MFE.
func (v *review) describe(ctx context.Context, trades []openTrade) []api.ReviewedTrade {
	ctx, cancel := context.WithTimeout(ctx, marketWait)
	defer cancel()
	described, problems := make([]api.ReviewedTrade, len(trades)), make([]error, len(trades))
	rounder := performance.RounderFor(v.result.Summary.FinalEquity)
	var readers errgroup.Group
	readers.SetLimit(barReaders)
	for i, t := range trades {
		shown := &described[i]
		*shown = t.describe()
		shown.Pnl = money(t.pnl() + t.profit)
		if t.EntryUnknown {
			continue
		}
		r, rate, terms := v.rOf(t.trade, shown.Pnl), v.rateOf(t.trade), v.markets.of(t.Symbol)
		readers.Go(func() error {
			var excursion performance.Excursion
			excursion, problems[i] = v.excursion(ctx, t, terms, rate)
			figures := api.OpenTrade{RMultiple: performance.Finite(r), MAE: excursion.MAE, MFE: excursion.MFE}
			rounder.Trade(&figures)
			shown.RMultiple = figures.RMultiple
			if problems[i] == nil {
				shown.MAE, shown.MFE = &figures.MAE, &figures.MFE
			}
			return nil
		})
	}
	_ = readers.Wait() // each failure is in problems
	v.warnOfExcursions(trades, problems)
	return described
}

func (v *review) warnOfExcursions(trades []openTrade, problems []error) {
	const mostReasons, longestReason = 2, 200
	symbols := map[string][]string{}
	for i, problem := range problems {
		if problem != nil {
			reason := []rune(problem.Error())
			key := string(reason[:min(len(reason), longestReason)])
			symbols[key] = append(symbols[key], trades[i].Symbol)
		}
	}
	var others []string
	for i, reason := range slices.Sorted(maps.Keys(symbols)) {
		if i < mostReasons {
			v.warn("mae and mfe are null for trades in %s: %s.", someOf(symbols[reason]), reason)
		} else {
			others = append(others, symbols[reason]...)
		}
	}
	if len(others) > 0 {
		v.warn("mae and mfe are also null for trades in %s; ask for one symbol to learn why.", someOf(others))
	}
}

// fit shortens a reply to suit a model: it drops long lists of fills, and then the oldest trades.
func (v *review) fit(forModel bool) {
	const mostFills = 6
	r := v.result
	curve := r.Equity // it is as long as was asked for
	r.Equity = nil
	groups := r.Groups
	r.Groups = groups[:min(len(groups), mostGroups)]
	tooLong := func() bool { return len(store.Document(r)) > defaultBytes }
	droppedFills := false
	for _, list := range [][]api.ReviewedTrade{r.Trades, r.OpenPositions} {
		for i := range list {
			if len(list[i].Fills) > mostFills && tooLong() {
				list[i].Fills, droppedFills = nil, true
			}
		}
	}
	for len(r.Trades)+len(r.OpenPositions) > 1 && tooLong() {
		if len(r.Trades) > len(r.OpenPositions) {
			r.Trades = r.Trades[1:]
		} else {
			r.OpenPositions = r.OpenPositions[1:]
		}
	}
	r.Equity, r.Groups = curve, groups
	if droppedFills {
		v.warn("Long lists of fills were left out; pass maxTrades to get them.")
	}
	if forModel {
		v.cutGroups()
	}
}

func (v *review) cutGroups() {
	if groups := v.result.Groups; len(groups) > mostGroups {
		v.result.Groups = slices.Concat(groups[:mostGroups/2], groups[len(groups)-mostGroups/2:])
		v.warn("groups was cut to the first and last %d of %d; pass maxTrades to get them all.",
			mostGroups/2, len(groups))
	}
}
