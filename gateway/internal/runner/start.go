package runner

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/barclose"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/backtest"
	"github.com/tickside/tickside/internal/trading/rules"
)

// Start answers start_strategy.
func (s *Service) Start(ctx context.Context, request *api.RunRequest) (*api.Run, error) {
	if request.Spec == nil {
		return nil, api.Errorf(api.InvalidArgument, "a gateway takes spec, and not config or yaml").At("config")
	}
	account, err := s.Desk.Inspect(ctx, request.AccountRef)
	if err != nil {
		return nil, err
	}
	defined := definition{
		RunID: request.RunID, AccountHeader: account.Header(), Spec: *request.Spec,
		Capital: *cmp.Or(request.Capital, new(account.State().Equity)), Currency: account.State().Currency,
		MaxDrawdownPct: request.MaxDrawdownPct, StartedAt: s.Now().UTC().Truncate(time.Second),
		Requester: api.CallerOf(ctx).Key, Fingerprint: fingerprintOf(request, account.Header().AccountKey),
	}
	r, err := s.find(ctx, request.RunID)
	if r == nil && err == nil {
		r, err = s.create(ctx, defined, account)
	}
	if err != nil {
		return nil, err
	}
	if r.Fingerprint != defined.Fingerprint {
		return nil, api.Errorf(api.Conflict, "the run %s was started with another spec, account, capital or "+
			"maxDrawdownPct, and a run never changes; stop it, and start this one under a new runID", r.RunID).At(
			"runID")
	}
	if err := r.askApproval(); err != nil {
		return nil, err
	}
	signal(s.changed)
	shown := r.show()
	shown.Warnings = slices.Concat(r.Warnings, shown.Warnings, r.watcherWarnings(account))
	if shown.Status == api.RunStopped {
		shown.Warnings = append(shown.Warnings, "This run has been stopped. To trade again, use a new runID.")
	}
	return shown, nil
}

func fingerprintOf(request *api.RunRequest, accountKey string) string {
	plain := *request
	plain.RunID, plain.AccountKey = "", accountKey
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(store.Document(plain))))
}

func (r *run) watcherWarnings(account *desk.Inspection) []string {
	if r.Ended || account.HasLastingWatcher() {
		return nil
	}
	return []string{"It trades only while tickside serve or tickside gateway runs on this state directory with " +
		"--enable-write, and neither does now."}
}

// create checks and stores a new run. If another call has just stored one of that name, it returns that.
func (s *Service) create(ctx context.Context, defined definition, account *desk.Inspection) (*run, error) {
	spec := &defined.Spec
	if err := checkSpec(spec); err != nil {
		return nil, err
	}
	symbols, err := backtest.SymbolsOf(spec, func(list string) ([]string, []api.SymbolProblem, error) {
		return s.Market.ListSymbols(ctx, list)
	})
	if err != nil {
		return nil, err
	}
	if len(symbols) > api.MaxRunSymbols {
		return nil, api.Errorf(api.TooLarge, "there are %d symbols, and a run takes up to %d", len(symbols),
			api.MaxRunSymbols).At("spec.data")
	}
	if spec.Hedge != nil {
		symbols = append(slices.Clip(symbols), spec.Hedge.Symbol)
	}
	defined.Symbols = symbols
	r, err := s.newRun(ctx, 0, defined)
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{
		func() error { return r.checkCapital(account) }, r.loadAccount, r.readStart,
		func() error { return r.checkBroker(account) },
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.Warnings = append(r.Warnings, r.startWarnings()...)
	if err := r.admit(account); err != nil {
		return nil, err
	}
	if err := r.insert(); err != nil {
		return nil, err
	}
	return s.find(ctx, r.RunID)
}

// begin gives a run its first state.
func (r *run) begin() {
	capital := r.Capital.InexactFloat64()
	r.setState(state{
		Status: api.RunRunning, Row: math.MinInt64, Cash: r.Capital, Equity: capital, Peak: capital,
		Books: make([]book, len(r.series)),
	}, 0)
}

// readStart reads each symbol's terms and newest bars, and has the run begin with the newest row.
func (r *run) readStart() error {
	const readsAtOnce = 8
	r.begin()
	needs := r.compiled.Needs()
	markets, snapshots := make([]broker.InstrumentQuote, len(r.series)), make([]*barclose.Snapshot, len(r.series))
	group, ctx := errgroup.WithContext(r.ctx)
	group.SetLimit(readsAtOnce)
	for i, s := range r.series {
		group.Go(func() (err error) {
			snapshots[i], err = r.service.Scheduler.Read(ctx, barclose.Want{
				Key: barclose.TradedKeyOf(s.symbol, r.compiled.Timeframe), After: barclose.Latest,
				WarmUp: warmUpFor(&needs),
			})
			if err == nil && snapshots[i].Bars.Len() == 0 {
				err = api.Errorf(api.InsufficientBars, "%s has no closed %s bar yet", s.symbol, r.compiled.Timeframe)
			}
			if err == nil {
				markets[i], err = r.service.Desk.RunQuote(ctx, r.AccountKey, s.symbol)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.OnBars = markets[0].BarClock
	evaluator := rules.NewEvaluator()
	for i, s := range r.series {
		r.setTerms(s, markets[i])
		s.Source, s.Rate, s.Last = snapshots[i].Source, markets[i].Rate.InexactFloat64(), math.MinInt64
		if err := r.readFirstBars(s, evaluator, snapshots[i], &needs); err != nil {
			return err
		}
		if err := r.checkSymbol(s, markets[i]); err != nil {
			return err
		}
		s.moveTo(s.bars.Len() - 1)
		r.Row = max(r.Row, s.nextKey-1)
	}
	r.startAtRow()
	return nil
}

// readFirstBars evaluates the rules on a series' newest bars. If they have a running total, it does so again from
// the bar at which the spec's backtest begins, which gives the total that later windows carry on.
func (r *run) readFirstBars(s *series, on *rules.Evaluator, snapshot *barclose.Snapshot, needs *rules.Needs) error {
	s.Last = snapshot.Bars.Time[snapshot.Bars.Len()-1] - 1
	market, err := r.marketOf(s, &snapshot.SymbolBars, needs, 0)
	if err != nil {
		return err
	}
	found := rules.Totals{}
	found.Carry(market)
	r.setBars(s, on, market, snapshot.Actions)
	if len(found) == 0 {
		return nil
	}
	all, err := r.service.Market.ManyClosedBars(r.ctx, &api.ManyClosedBarsRequest{
		Symbols: []string{s.symbol}, Timeframe: r.compiled.Timeframe, Limit: r.barsSinceStart(needs),
		SessionsOnly: true,
	})
	if err != nil {
		return err
	}
	history := &all.Series[0]
	if history.Problem != "" {
		return api.Errorf(api.FeedUnavailable, "the history of %s cannot be read: %s", s.symbol, history.Problem)
	}
	line := market.Calendar.Timeline(history.Bars.Time, r.compiled.Timeframe)
	whole, err := r.marketOf(s, history, needs, max(0, line.Search(r.Spec.Data.From)-needs.WarmUp))
	if err == nil {
		on.Reset(whole)
		r.compiled.Evaluate(on, whole, &s.terms, nil)
	}
	return err
}

// barsSinceStart is at least as many bars as the spec's backtest has up to now, with its warm-up.
func (r *run) barsSinceStart(needs *rules.Needs) int {
	if r.Spec.Data.From.IsZero() {
		return api.MaxBacktestBars
	}
	const margin = 3 * api.Day // a market's dates start up to a day from UTC's
	span := max(0, r.now()-r.Spec.Data.From.First()) + margin
	return int(min(2*span/r.compiled.Timeframe.Nominal()+int64(needs.WarmUp)+2, api.MaxBacktestBars))
}

// startAtRow makes the row after r.Row the first to be decided on. Each series' next is its last bar, or in a replay
// its first.
func (r *run) startAtRow() {
	r.FirstBar = math.MaxInt64
	for _, s := range r.series {
		switch {
		case !s.hasNext():
		case s.nextKey <= r.Row:
			s.Last = s.bars.Time[s.next]
		case s.nextKey == r.Row+1:
			r.FirstBar, r.Pace.Until = min(r.FirstBar, s.bars.Time[s.next]), max(r.Pace.Until, s.closedUntil())
		}
	}
}

// insert stores the run and gives it its symbols, under the account's lock, so that no order can come between.
func (r *run) insert() error {
	return r.service.Desk.Reconciled(r.ctx, r.AccountKey, func(account *desk.Inspection) error {
		if first, err := r.service.find(r.ctx, r.RunID); first != nil || err != nil {
			return err
		}
		for _, s := range r.series {
			if err := r.checkFree(s.symbol, account); err != nil {
				return err
			}
		}
		if err := account.Commit(); err != nil { // the fills that it has just read are from before the run
			return err
		}
		return r.service.Store.Write(r.insertRows)
	})
}

func (r *run) checkFree(symbol string, account *desk.Inspection) error {
	owner, err := desk.RunOwning(r.service.Store, r.AccountKey, symbol)
	switch {
	case owner != "":
		return api.Errorf(api.Conflict, "%s belongs to the run %s in account %s; stop that one, or use another account",
			symbol, owner, r.AccountKey).At("spec.data")
	case account.InUse(symbol):
		return api.Errorf(api.Conflict, "account %s has a position or an order in %s, and a run needs exclusive use "+
			"of its symbols; close or cancel it, or use another account", r.AccountKey, symbol).At("spec.data")
	}
	return err
}

func (r *run) insertRows(tx *store.Tx) error {
	rows, err := store.Select[int64](tx, `INSERT INTO runs (name, account, definition) VALUES (?, ?, ?)
		RETURNING id, (SELECT json_quote(ifnull(max(seq), 0)) FROM transactions)`,
		r.RunID, r.AccountKey, store.Document(r.definition))
	if err != nil {
		return err
	}
	r.id, r.Cursor = rows[0].Seq, rows[0].Body
	for _, symbol := range r.Symbols {
		err := tx.Exec(`INSERT INTO run_symbols VALUES (?, ?, ?)`, r.AccountKey, strings.ToUpper(symbol), r.id)
		if err != nil {
			return err
		}
	}
	return r.save(tx, store.Document(r.state))
}
