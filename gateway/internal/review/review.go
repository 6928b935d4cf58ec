// Package review answers get_performance: it turns an account's ledger into trades from flat to flat, their
// statistics and their tax lots. It only reads the ledger, and holds no account's lock while it does.
package review

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/performance"
)

// Reviewer reviews the accounts in a store.
type Reviewer struct {
	Store  *store.Store
	View   func(ctx context.Context, accountKey string) (*ledger.View, error)
	Market Market

	// terms are by symbol, in capitals.
	terms sync.Map
}

// review is one call.
type review struct {
	*Reviewer
	query   *api.PerformanceQuery
	view    *ledger.View
	markets *markets
	result  *api.Review

	// closed, open and charges are those that the query selects.
	closed  []*trade
	open    []openTrade
	charges []charge
}

// openTrade is a trade that has not ended, with the broker's open profit and price.
type openTrade struct {
	*trade
	profit, price float64
}

// GetPerformance answers get_performance.
func (r *Reviewer) GetPerformance(ctx context.Context, query *api.PerformanceQuery) (*api.Review, error) {
	view, err := r.View(ctx, query.AccountKey)
	if err != nil {
		return nil, err
	}
	all, err := r.load(view.AccountKey)
	if err != nil {
		return nil, err
	}
	days, err := ledger.ReadEquity(r.Store, view.AccountKey)
	if err != nil {
		return nil, err
	}
	known := &markets{Reviewer: r, ctx: ctx, wait: marketWait, found: map[string]*terms{}, undated: map[string]bool{}}
	if query.Lots {
		known.wait = lotsWait
	}
	v := &review{
		Reviewer: r, query: query, view: view, markets: known,
		result: &api.Review{AccountHeader: view.AccountHeader, Currency: view.Account.Currency},
	}
	v.choose(all)
	v.summarise(all, days)
	v.group()
	if query.Lots {
		err = v.listLots(ctx)
	} else {
		v.listTrades(ctx)
	}
	return v.result, err
}

// FindTrade returns the closed trade with an id that get_performance gave. It has no R, MAE or MFE.
func (r *Reviewer) FindTrade(tradeID string) (*api.ReviewedTrade, error) {
	digits, _, _ := strings.Cut(tradeID, "-")
	seq, _ := strconv.ParseInt(digits, 10, 64) // any other text names no record
	account, err := ledger.AccountOf(r.Store, seq)
	if err != nil {
		return nil, err
	}
	all, err := r.load(account)
	if err != nil {
		return nil, err
	}
	for _, t := range all.closed {
		if t.Seq == seq && t.id() == tradeID {
			return new(t.describe()), nil
		}
	}
	return nil, api.Errorf(api.NotFound, "there is no closed trade %q; get_performance gives the ids", tradeID).
		At("tradeID")
}

// recoverAs turns a panic into an error, for work outside a request's goroutine. It would otherwise end the
// process, which also watches stops.
func recoverAs(err *error) {
	if panicked := recover(); panicked != nil {
		slog.Error("a review failed", "panic", panicked, "stack", string(debug.Stack()))
		*err = api.Errorf(api.Internal, "the review failed; the gateway's log gives the cause")
	}
}

func (v *review) warn(format string, args ...any) {
	v.result.Warnings = append(v.result.Warnings, fmt.Sprintf(format, args...))
}

// filtered reports whether the query asks for some of the account's trades, whatever their dates.
func (v *review) filtered() bool { return v.query.Symbol+v.query.Tag+v.query.RunID != "" }

func (v *review) matches(t *trade) bool {
	q := v.query
	return (q.Symbol == "" || ledger.SameSymbol(q.Symbol, t.Symbol)) && (q.RunID == "" || q.RunID == t.Run) &&
		(q.Tag == "" || t.hasTag(strings.TrimSpace(q.Tag)))
}

// inPeriod judges a bound that is a date by the symbol's trading date. That is within two days of UTC's, so
// most times need no calendar.
func (v *review) inPeriod(symbol string, at int64) bool {
	const margin = 3 * api.Day
	against := func(bound api.Moment) int64 {
		if bound.IsDate() && max(at-bound.First(), bound.First()-at) < margin {
			return v.markets.dateOf(symbol, at).Unix()
		}
		return at
	}
	start, end := v.query.Start, v.query.End
	return (start.IsZero() || against(start) >= start.First()) && against(end) <= end.Last()
}

func (v *review) choose(all *history) {
	for _, t := range all.closed {
		if v.matches(t) && v.inPeriod(t.Symbol, t.Exited) {
			v.closed = append(v.closed, t)
		}
	}
	slices.SortFunc(v.closed, byExit)
	for _, c := range all.charges {
		if v.matches(&trade{Symbol: c.Symbol}) && v.inPeriod(c.Symbol, c.Time) {
			v.charges = append(v.charges, c)
		}
	}
	// A trading date may be a day ahead of UTC's.
	today := v.view.Today.Day * api.Day
	if v.query.End.Last() >= today && v.query.Start.First() < today+2*api.Day {
		v.chooseOpen(all.open)
	}
	if v.query.Tag != "" && !slices.ContainsFunc(all.closed, v.matches) && len(v.open) == 0 {
		v.warn("No trade matches the tag %q. groupBy tag lists the tags in use.", v.query.Tag)
	}
}

// chooseOpen gives each open trade the profit of its position at the broker.
func (v *review) chooseOpen(open []*position) {
	listed := slices.Clone(v.view.Account.Positions)
	if v.view.Problem != "" {
		v.warn("The broker cannot be read, so the newest fills and all open profit are missing: %s.", v.view.Problem)
		listed = nil
	}
	var differing, stale []string
	for _, p := range open {
		i := slices.IndexFunc(listed, p.isListedAs)
		if i < 0 {
			i = slices.IndexFunc(listed, p.isLike)
		}
		t, agrees := openTrade{trade: &p.Trade}, false
		if i >= 0 {
			t.profit, t.price = listed[i].UnrealizedPnl.InexactFloat64(), listed[i].CurrentPrice.InexactFloat64()
			agrees = listed[i].Quantity.Sub(p.Held).Abs().InexactFloat64() <= largestRemainder*p.Held.InexactFloat64()
			if listed[i].PriceProblem != "" {
				stale = append(stale, t.Symbol)
			}
			listed = slices.Delete(listed, i, i+1)
		}
		if !agrees {
			differing = append(differing, t.Symbol)
		}
		if v.matches(t.trade) {
			v.open = append(v.open, t)
		}
	}
	for _, p := range listed {
		differing = append(differing, p.Symbol)
	}
	if len(differing) > 0 && v.view.Problem == "" {
		v.warn("The broker's positions in %s do not match the total of the ledger's fills, so those open trades may "+
			"be wrong or missing. A fill may be late, or a position transferred.", someOf(differing))
	}
	if len(stale) > 0 {
		v.warn("The open profit in %s is at an old price; get_positions says why.", someOf(stale))
	}
}

// someOf names the first few of some symbols.
func someOf(symbols []string) string {
	const most = 3
	symbols = slices.Compact(slices.Sorted(slices.Values(symbols)))
	if len(symbols) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(symbols[:most], ", "), len(symbols)-most)
	}
	return strings.Join(symbols, ", ")
}

// rateOf is the account's currency per unit of a trade's prices, or 0 if that cannot be told.
func (v *review) rateOf(t *trade) float64 {
	if t.Rate != 0 {
		return t.Rate
	}
	if v.inOwnCurrency(t.Symbol) {
		return 1
	}
	return t.impliedRate()
}

func (v *review) inOwnCurrency(symbol string) bool {
	currency := v.markets.of(symbol).currency
	return currency != "" && currency == v.view.Account.Currency
}

// rOf is NaN for a trade with no R.
func (v *review) rOf(t *trade, pnl float64) float64 {
	if t.Stop == 0 || t.EntryUnknown {
		return math.NaN()
	}
	return performance.RMultiple(pnl, t.Cost/t.In, t.Stop, t.In, v.rateOf(t))
}

// shortestAnnualised is the shortest period that is given a yearly rate. A day's 1% would be 3,700% a year.
const shortestAnnualised = 90 * 24 * time.Hour

func (v *review) summarise(all *history, days []ledger.EquityDay) {
	var tally performance.Tally
	var closedPnl, openPnl, commission, charges, dividends, other float64
	var unknown []string
	addCosts := func(t *trade) {
		commission, charges, dividends = commission+t.Commission, charges+t.Charges, dividends+t.Dividends
		if t.EntryUnknown {
			unknown = append(unknown, t.Symbol)
		}
	}
	for _, t := range v.closed {
		pnl := money(t.pnl())
		tally.Add(pnl, v.rOf(t, pnl))
		closedPnl += pnl
		addCosts(t)
	}
	for _, t := range v.open {
		openPnl += t.pnl() + t.profit
		addCosts(t.trade)
	}
	for _, c := range v.charges {
		other += c.Cost
	}
	curve := v.curve(all, days, openPnl)
	figures := performance.Figures(&tally, new(performance.CurveOf(curve.values)), curve.times[0],
		curve.times[len(curve.times)-1])
	if figures.To.Sub(figures.From) < shortestAnnualised {
		figures.CagrPct, figures.Calmar = nil, nil
	}
	figures.NetPnl, figures.FinalEquity = money(closedPnl+openPnl-other), money(curve.finalEquity)
	figures.Commission, figures.Dividends, figures.ExposurePct = money(commission), money(dividends), v.exposure(curve)
	performance.RounderFor(figures.FinalEquity).Summary(&figures)
	v.result.Summary = api.ReviewSummary{
		BacktestSummary: figures, ClosedPnl: money(closedPnl), OpenPnl: money(openPnl),
		Charges: money(charges), OtherCharges: money(other),
	}
	v.result.Equity = performance.Sample(curve.times, curve.values, v.query.Equity)
	v.warnOfEarlierEntries()
	if len(unknown) > 0 {
		v.warn("Some trades in %s began before the ledger did (%d in all). Their pnl is the broker's, without "+
			"the costs of entering, and their entry, R, MAE and MFE are null.", someOf(unknown), len(unknown))
	}
}

// warnOfEarlierEntries explains why a period's netPnl may not be its change in equity.
func (v *review) warnOfEarlierEntries() {
	if v.query.Start.IsZero() || v.filtered() || v.query.Lots {
		return
	}
	earlier := func(t *trade) bool { return t.Entered < v.query.Start.First() }
	openEarlier := func(t openTrade) bool { return earlier(t.trade) }
	if slices.ContainsFunc(v.closed, earlier) || slices.ContainsFunc(v.open, openEarlier) {
		v.warn("Some trades began before start. netPnl has their whole result, and returnPct only the period's.")
	}
}
