package desk

import (
	"cmp"
	"context"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/desk/ledger"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// GetAccountBalances answers get_account_balances.
func (d *Desk) GetAccountBalances(ctx context.Context, request *api.AccountQuery) (*api.AccountBalances, error) {
	return read(ctx, d, *request, func(s *session) (*api.AccountBalances, error) {
		result := &api.AccountBalances{AccountHeader: s.Header(), AsOf: s.asOf(), Balances: s.Snapshot.Balances}
		for _, position := range s.Snapshot.Positions {
			if position.PriceProblem != "" {
				result.Warnings = append(result.Warnings, position.Symbol+" is valued at an old price: "+
					position.PriceProblem)
			}
		}
		return result, s.AccountErr
	})
}

func (s *session) positions(symbol string, onlyHoldings bool) []api.Position {
	positions := []api.Position{}
	for i := range s.Snapshot.Positions {
		if position := &s.Snapshot.Positions[i]; (symbol == "" || ledger.SameSymbol(symbol, position.Symbol)) &&
			(position.Holding || !onlyHoldings) {
			positions = append(positions, s.describe(position))
		}
	}
	return positions
}

// pageOfPositions gives a model as many as suit it. The cursor is the id of the first that
// is left out, so that a position which closes between two pages cannot hide another.
func pageOfPositions(
	ctx context.Context, positions []api.Position, cursor string, spreads spreadsByPosition,
) (shown []api.Position, next string, err error) {
	if cursor != "" {
		first := slices.IndexFunc(positions, func(p api.Position) bool { return p.PositionID == cursor })
		if first < 0 {
			return nil, "", api.Errorf(api.Conflict,
				"the positions have changed since that cursor was given; start again without it").At("cursor")
		}
		positions = positions[first:]
	}
	if count := jsonbind.CountFitting(spreads.beside(positions), ledger.EnvelopeBytes); count < len(positions) &&
		api.CallerOf(ctx).IsModel() {
		return positions[:count], positions[count].PositionID, nil
	}
	return positions, "", nil
}

// GetPositions answers get_positions.
func (d *Desk) GetPositions(ctx context.Context, request *api.PositionsQuery) (*api.Positions, error) {
	return read(ctx, d, request.AccountQuery, func(s *session) (*api.Positions, error) {
		all := s.positions(request.Symbol, false)
		if err := s.nameOwningRuns(all); err != nil {
			return nil, err
		}
		spreads := assignSpreads(s.heldAccount().Spreads(), all)
		positions, next, err := pageOfPositions(ctx, all, request.Cursor, spreads)
		return &api.Positions{
			AccountHeader: s.Header(), AsOf: s.asOf(), Positions: positions, NextCursor: next,
			Spreads: spreads.of(positions), Warnings: s.protection.MissingWarnings(),
		}, cmp.Or(s.AccountErr, err)
	})
}

// GetHoldings answers get_holdings.
func (d *Desk) GetHoldings(ctx context.Context, request *api.PositionsQuery) (*api.Holdings, error) {
	return read(ctx, d, request.AccountQuery, func(s *session) (*api.Holdings, error) {
		holdings, next, err := pageOfPositions(ctx, s.positions(request.Symbol, true), request.Cursor, nil)
		return &api.Holdings{
			AccountHeader: s.Header(), AsOf: s.asOf(), Holdings: holdings, NextCursor: next,
		}, cmp.Or(s.AccountErr, err)
	})
}

// GetOrders answers get_orders.
func (d *Desk) GetOrders(ctx context.Context, request *api.OrdersQuery) (*api.Orders, error) {
	return d.listOrders(ctx, request, ledger.Listed)
}

// ListGTTOrders answers list_gtt_orders.
func (d *Desk) ListGTTOrders(ctx context.Context, request *api.OrdersQuery) (*api.Orders, error) {
	return d.listOrders(ctx, request, ledger.Triggers)
}

func (d *Desk) listOrders(ctx context.Context, request *api.OrdersQuery, list ledger.List) (*api.Orders, error) {
	return read(ctx, d, request.AccountQuery, func(s *session) (*api.Orders, error) {
		page, err := s.ListOrders(list, request)
		result := &api.Orders{AccountHeader: s.Header(), Orders: page.Items, NextCursor: page.Next()}
		if d.readOnly && slices.ContainsFunc(s.Orders, func(o *ledger.Order) bool {
			return o.GTT && o.IsEntry() && o.Working() && o.HeldBy == api.HeldByGateway
		}) {
			result.Warning = "entry triggers fire only while a process runs with --enable-write, and this one does not"
		}
		if s.AccountErr != nil {
			result.Warning = "the broker is unavailable, so this is the last known state: " +
				api.AsError(s.AccountErr).Message
		}
		return result, err
	})
}

// GetTransactions answers get_transactions.
func (d *Desk) GetTransactions(ctx context.Context, request *api.TransactionsQuery) (*api.Transactions, error) {
	return read(ctx, d, request.AccountQuery, func(s *session) (*api.Transactions, error) {
		if err := cmp.Or(s.AccountErr, s.FillsErr); err != nil {
			return nil, err
		}
		page, err := s.ListTransactions(request)
		return &api.Transactions{
			AccountHeader: s.Header(), Transactions: page.Items, Cursor: max(page.Last, request.Since), More: page.More,
		}, err
	})
}

// GetAuditLog answers get_audit_log.
func (d *Desk) GetAuditLog(_ context.Context, request *api.AuditQuery) (*api.AuditLog, error) {
	page, err := ledger.ListAudit(d.store, request)
	return &api.AuditLog{Entries: page.Items, NextCursor: page.Next()}, err
}
