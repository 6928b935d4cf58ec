package runner

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
	"github.com/tickside/tickside/internal/trading/approx"
)

const (
	// A reply lists this many of a run's symbols, positions and problems, and of a decision's bars and orders.
	mostSymbols, mostPositions, mostProblems, mostSeen, mostOrders = 10, 20, 5, 5, 10
	// defaultDecisions and runsPerPage are the most that are listed unless more are asked for.
	defaultDecisions, runsPerPage = 20, 200
)

// Get answers get_strategies.
func (s *Service) Get(ctx context.Context, query *api.RunsQuery) (*api.Runs, error) {
	before := cmp.Or(int64(query.Cursor), math.MaxInt64)
	switch {
	case query.RunID != "":
		return s.getOne(ctx, query, before-api.TimeLimit) // a cursor is never negative, and a time may be
	case query.Limit != nil:
		return nil, api.Errorf(api.InvalidArgument, "limit counts one run's decisions, so it needs runID").At("limit")
	}
	result := &api.Runs{Runs: []api.Run{}}
	if !s.Store.Exists() {
		return result, nil
	}
	rows, err := store.Query[string](s.Store,
		`SELECT id, json_quote(name) FROM runs WHERE id < ? ORDER BY id DESC LIMIT ?`, before, runsPerPage+1)
	if err != nil {
		return nil, err
	}
	for _, row := range rows[:min(len(rows), runsPerPage)] {
		r, err := s.find(ctx, row.Body)
		if err != nil {
			return nil, err
		}
		result.Runs = append(result.Runs, *r.show())
	}
	if api.CallerOf(ctx).IsModel() {
		result.Runs = result.Runs[:jsonbind.CountFitting(result.Runs, 100)]
	}
	if count := len(result.Runs); 0 < count && count < len(rows) {
		result.NextCursor = api.Cursor(rows[count-1].Seq)
	}
	return result, nil
}

func (s *Service) getOne(ctx context.Context, query *api.RunsQuery, before int64) (*api.Runs, error) {
	r, err := s.find(ctx, query.RunID)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, notFound(query.RunID)
	}
	orders, err := r.readOrders()
	if err != nil {
		return nil, err
	}
	limit := *cmp.Or(query.Limit, new(defaultDecisions))
	if r.LastBar != nil {
		before = min(before, *r.LastBar+1) // the run may have gone on since its state was read
	}
	decisions, err := r.readDecisions(before, limit+1, query.Limit != nil)
	if err != nil {
		return nil, err
	}
	shown, result := r.show(), &api.Runs{}
	if query.Cursor == 0 {
		r.addDrift(shown, orders, query.Equity)
	}
	count := min(limit, len(decisions))
	if api.CallerOf(ctx).IsModel() && query.Limit == nil {
		const driftBytes = 1500
		count = min(count, jsonbind.CountFitting(decisions, len(store.Document(shown))+driftBytes))
	}
	if 0 < count && count < len(decisions) {
		result.NextCursor = api.Cursor(decisions[count-1].Bar.Unix() + api.TimeLimit)
	}
	shown.Decisions = decisions[:count]
	slices.Reverse(shown.Decisions)
	result.Runs = []api.Run{*shown}
	return result, nil
}

// readDecisions returns up to limit of those before a bar, newest first. Unless whole is set, their lists are cut.
func (r *run) readDecisions(before int64, limit int, whole bool) ([]api.RunDecision, error) {
	var decided []store.Row[decision]
	var orders []store.Row[order]
	err := r.service.Store.Read(func(tx *store.Tx) (err error) {
		decided, err = store.Select[decision](tx,
			`SELECT bar, body FROM run_decisions WHERE run = ? AND bar < ? ORDER BY bar DESC LIMIT ?`,
			r.id, before, limit)
		if len(decided) > 0 {
			orders, err = store.Select[order](tx,
				`SELECT bar, body FROM run_orders WHERE run = ? AND bar BETWEEN ? AND ? ORDER BY bar, seq`,
				r.id, decided[len(decided)-1].Seq, decided[0].Seq)
		}
		return err
	})
	byBar := map[int64][]api.RunOrder{}
	for _, row := range orders {
		byBar[row.Seq] = append(byBar[row.Seq], row.Body.RunOrder)
	}
	shown := make([]api.RunDecision, len(decided))
	for i, row := range decided {
		shown[i] = r.showDecision(row.Seq, &row.Body, byBar[row.Seq])
		if !whole {
			shown[i].Seen, shown[i].Orders = firstFew(shown[i].Seen, mostSeen), firstFew(shown[i].Orders, mostOrders)
		}
	}
	return shown, err
}

func (r *run) showDecision(bar int64, decided *decision, orders []api.RunOrder) api.RunDecision {
	shown := api.RunDecision{Bar: timeOf(bar), Equity: approx.Round(decided.Equity, moneyPlaces), Orders: orders}
	var others []api.SeenBar
	for _, seen := range decided.Seen {
		prices := seen.Bar
		next := api.SeenBar{
			Symbol: r.Symbols[seen.Book], Open: prices[0], High: prices[1], Low: prices[2], Close: prices[3],
			Volume: prices[4], Values: map[string]float64{},
		}
		for i, value := range seen.Values[:min(len(seen.Values), len(decided.Names))] {
			if value.IsSet() {
				next.Values[decided.Names[i]] = approx.Denoise(float64(value))
			}
		}
		if slices.ContainsFunc(orders, func(o api.RunOrder) bool { return o.Symbol == next.Symbol }) {
			shown.Seen = append(shown.Seen, next)
		} else {
			others = append(others, next)
		}
	}
	shown.Seen = append(shown.Seen, others...)
	return shown
}

func firstFew[Item any](items []Item, most int) []Item { return items[:min(len(items), most)] }

const moneyPlaces = 2

// show describes the run, without its decisions.
func (r *run) show() *api.Run {
	shown := &api.Run{
		RunID: r.RunID, AccountHeader: r.AccountHeader, Status: r.Status, Reason: cmp.Or(r.Reason, r.Waiting),
		Name: r.Spec.Name, Timeframe: r.Spec.Data.Timeframe, Symbols: firstFew(r.Symbols, mostSymbols),
		SymbolCount: len(r.Symbols), StartedAt: r.StartedAt, StoppedAt: r.StoppedAt,
		Currency: r.Currency, Capital: r.Capital, Equity: decimal.NewFromFloat(r.Equity).Round(moneyPlaces),
		DrawdownPct: approx.Round(max(0, r.drawdownPct()), 2), MaxDrawdownPct: r.MaxDrawdownPct,
		Positions: []api.RunPosition{},
	}
	r.showApproval(shown)
	if r.LastBar != nil {
		shown.LastBar = timeOf(*r.LastBar)
	}
	for _, s := range r.series {
		if problem := cmp.Or(s.Problem, s.Mismatch); problem != "" && !r.Ended {
			shown.Problems = append(shown.Problems, api.SymbolProblem{Symbol: s.symbol, Reason: problem})
		}
		if !s.Quantity.IsZero() {
			shown.Positions = append(shown.Positions, s.showPosition())
		}
	}
	shown.Warnings = r.stateWarnings(len(shown.Positions), len(shown.Problems))
	shown.Positions, shown.Problems = firstFew(shown.Positions, mostPositions), firstFew(shown.Problems, mostProblems)
	return shown
}

func (s *series) showPosition() api.RunPosition {
	shown := api.RunPosition{
		Symbol: s.symbol, Side: api.Long, Quantity: s.Quantity.Abs(), EntryPrice: decimalOf(s.Average),
	}
	if s.Quantity.IsNegative() {
		shown.Side = api.Short
	}
	if p := s.Position; p != nil && p.PlacedStop.IsSet() {
		shown.StopLoss = new(decimalOf(float64(p.PlacedStop)))
	}
	return shown
}

func (r *run) stateWarnings(positions, problems int) (warnings []string) {
	add := func(applies bool, warning string) {
		if applies {
			warnings = append(warnings, warning)
		}
	}
	add(r.Problem != "", "It is delayed, and keeps retrying: "+r.Problem)
	add(r.Status == api.RunStopped && !r.Ended,
		"It keeps its symbols until its last orders have ended. Check again with get_strategies.")
	add(r.Ended && positions > 0, "These are the positions that it left to the account when it ended. Each keeps the "+
		"stop that it had, which no longer moves; get_positions shows them as they are now.")
	add(positions > mostPositions, "It holds "+strconv.Itoa(positions)+" positions; get_positions lists them all.")
	add(problems > mostProblems, strconv.Itoa(problems)+" symbols have a problem, of which the first are listed.")
	return warnings
}
