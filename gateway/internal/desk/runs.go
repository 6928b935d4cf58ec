package desk

import (
	"context"
	"strings"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/broker"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/trading/risk"
)

// This file is what strategy runs need of the desk, beyond the operations that any caller has.

// Run names the strategy run that is calling.
type Run struct {
	ID string
	// OnBars is set if it trades on the clock of bar files, where a limit on the wall clock's minutes has no meaning.
	OnBars bool
	// ApprovedFor is the account's mode when an operator approved the run, or empty.
	ApprovedFor api.Mode
}

type runKey struct{}

// WithRun returns a context in which the desk takes orders as a run's.
func WithRun(ctx context.Context, run Run) context.Context {
	return context.WithValue(ctx, runKey{}, run)
}

func runOf(ctx context.Context) Run {
	run, _ := ctx.Value(runKey{}).(Run)
	return run
}

// RunOwning names the run that a symbol belongs to in an account, or is empty.
func RunOwning(db *store.Store, account, symbol string) (string, error) {
	rows, err := store.Query[string](db, `SELECT 0, json_quote(name) FROM run_symbols JOIN runs ON id = run
		WHERE run_symbols.account = ? AND symbol = ?`, account, strings.ToUpper(symbol))
	if len(rows) == 0 {
		return "", err
	}
	return rows[0].Body, nil
}

// nameOwningRuns gives each position the run that its symbol belongs to.
func (s *session) nameOwningRuns(positions []api.Position) error {
	if len(positions) == 0 {
		return nil
	}
	owners, err := store.Query[map[string]string](s.Store, `SELECT 0, json_group_object(symbol, name)
		FROM run_symbols JOIN runs ON id = run WHERE run_symbols.account = ?`, s.Key)
	if err != nil {
		return err
	}
	for i := range positions {
		positions[i].RunID = owners[0].Body[strings.ToUpper(positions[i].Symbol)]
	}
	return nil
}

// blockIfRunOwns refuses an entry in a run's symbol, under any of its names, to every other caller.
func (s *session) blockIfRunOwns(blocks *risk.Violations, names []string) {
	for _, symbol := range names {
		owner, err := RunOwning(s.Store, s.Key, symbol)
		switch {
		case err != nil:
			blocks.Add("strategy", "it is not known whether a strategy run trades %s: %v", symbol, err)
		case owner != "" && owner != s.strategy.ID:
			blocks.Add("strategy", "%s belongs to the strategy run %s, until stop_strategy ends it; exits still work",
				symbol, owner)
		}
	}
}

// checkRunsTurn fails with api.RateLimited if a run's next entries would exceed maxOrdersPerMinute. No order is
// recorded, so the run can send the same ones when there is room.
func (s *session) checkRunsTurn(entries int) error {
	limit := s.Policy.Limits.MaxOrdersPerMinute
	if s.strategy.ID == "" || s.strategy.OnBars || s.RecentEntries()+min(entries, limit) <= limit {
		return nil
	}
	return api.Errorf(api.RateLimited, "maxOrdersPerMinute allows %d entries a minute, so it waits its turn", limit)
}

// RunsStrategies reports whether this process owns an account, and may trade in it.
func (d *Desk) RunsStrategies(key string) bool {
	a, err := d.account(key)
	return err == nil && !d.readOnly && a.owner.held()
}

// RunQuote gives a symbol's terms and price as the account's broker has them. It takes no lock.
func (d *Desk) RunQuote(ctx context.Context, key, symbol string) (broker.InstrumentQuote, error) {
	a, err := d.account(key)
	if err != nil {
		return broker.InstrumentQuote{}, err
	}
	return a.currentBroker().InstrumentQuote(ctx, symbol)
}

// Reconciled brings an account's ledger up to date with its broker, and calls use while it holds the account's lock.
func (d *Desk) Reconciled(ctx context.Context, key string, use func(*Inspection) error) error {
	return d.command(ctx, key, task{continuesOrders: true}, func(s *session) error {
		if s.AccountErr != nil {
			return s.AccountErr
		}
		return use(&Inspection{s, map[string]broker.InstrumentQuote{}})
	})
}

// CheckTogether returns the rules that the first of some orders to break any would break, if those before it were
// working. It fails as checkRunsTurn does.
func (v *Inspection) CheckTogether(requests ...*api.OrderRequest) (risk.Violations, error) {
	if err := v.session.checkRunsTurn(len(requests)); err != nil {
		return nil, err
	}
	account := v.session.riskAccount()
	for _, request := range requests {
		market, err := v.Quote(request.Symbol)
		if err != nil {
			return nil, err
		}
		order, err := account.Plan(risk.Market(market), request)
		if err != nil {
			return nil, err
		}
		if violations := account.Check(order).Violations; len(violations) > 0 {
			return violations, nil
		}
		account.Orders = append(account.Orders,
			risk.WorkingOrder{OrderParams: order.OrderParams, Outstanding: order.Quantity})
	}
	return nil, nil
}

// Capabilities are the broker's, for an asset class.
func (v *Inspection) Capabilities(class api.AssetClass) api.Capabilities {
	return v.session.Broker.Capabilities(class)
}

// StopOf is a position's stop, whoever holds it, or nil.
func (v *Inspection) StopOf(position *broker.Position) *api.Decimal {
	return v.session.protection.BracketOf(position).Stop
}

// InUse reports whether the account has a position, or an order that may yet fill, in a symbol.
func (v *Inspection) InUse(symbol string) bool {
	for _, o := range v.session.Orders {
		if o.Open() && ledger.SameSymbol(o.Symbol, symbol) {
			return true
		}
	}
	return !v.session.SignedQuantity(symbol).IsZero()
}

// HasLastingWatcher reports whether any process will go on watching the account after this caller has gone.
func (v *Inspection) HasLastingWatcher() bool {
	return v.session.desk.hasLastingWatcher(v.session.account)
}

// Commit stores what Reconciled has read from the broker, before its own commit. It is only for use within that call.
func (v *Inspection) Commit() error { return v.session.Commit() }
