package desk

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// GetAccountBalances answers get_account_balances.
func (d *Desk) GetAccountBalances(ctx context.Context, request *api.AccountQuery) (*api.AccountBalances, error) {
	return read(ctx, d, *request, func(s *session) (*api.AccountBalances, error) {
		result := &api.AccountBalances{AccountHeader: s.header(), AsOf: s.asOf(), Balances: s.book.Balances}
		for _, position := range s.book.Positions {
			if position.PriceProblem != "" {
				result.Warnings = append(result.Warnings, position.Symbol+" is valued at an old price: "+position.PriceProblem)
			}
		}
		return result, s.unread
	})
}

func (s *session) positions(symbol string, onlyHoldings bool) []api.Position {
	positions := []api.Position{}
	for i := range s.book.Positions {
		if position := &s.book.Positions[i]; (symbol == "" || sameSymbol(symbol, position.Symbol)) && (position.Holding || !onlyHoldings) {
			positions = append(positions, s.describe(position))
		}
	}
	return positions
}

// envelopeBytes is room for all of a reply but its list.
const envelopeBytes = 500

// pageOfPositions gives a model as many as suit it. The cursor is the id of the first that
// is left out, so that a position which closes between two pages cannot hide another.
func pageOfPositions(ctx context.Context, positions []api.Position, cursor string) (shown []api.Position, next string, err error) {
	if cursor != "" {
		first := slices.IndexFunc(positions, func(p api.Position) bool { return p.PositionID == cursor })
		if first < 0 {
			return nil, "", api.Errorf(api.Conflict, "the positions have changed since that cursor was given; start again without it").At("cursor")
		}
		positions = positions[first:]
	}
	if count := store.Fitting(positions, envelopeBytes); count < len(positions) && api.CallerOf(ctx).IsModel() {
		return positions[:count], positions[count].PositionID, nil
	}
	return positions, "", nil
}

// GetPositions answers get_positions.
func (d *Desk) GetPositions(ctx context.Context, request *api.PositionsQuery) (*api.Positions, error) {
	return read(ctx, d, request.AccountQuery, func(s *session) (*api.Positions, error) {
		positions, next, err := pageOfPositions(ctx, s.positions(request.Symbol, false), request.Cursor)
		return &api.Positions{AccountHeader: s.header(), AsOf: s.asOf(), Positions: positions, NextCursor: next, Warnings: s.missingWarnings()}, cmp.Or(s.unread, err)
	})
}

// GetHoldings answers get_holdings.
func (d *Desk) GetHoldings(ctx context.Context, request *api.PositionsQuery) (*api.Holdings, error) {
	return read(ctx, d, request.AccountQuery, func(s *session) (*api.Holdings, error) {
		holdings, next, err := pageOfPositions(ctx, s.positions(request.Symbol, true), request.Cursor)
		return &api.Holdings{AccountHeader: s.header(), AsOf: s.asOf(), Holdings: holdings, NextCursor: next}, cmp.Or(s.unread, err)
	})
}

// mostInPage is more rows than ever fit in a model-sized page.
const mostInPage = 100

// page runs a query that ends in "LIMIT ?". Without a limit, it keeps as many rows as suit a model.
func page[Body any](db *store.Store, limit int, text string, args ...any) (shown []Body, last api.Cursor, more bool, err error) {
	most := cmp.Or(limit, mostInPage)
	rows, err := store.Query[Body](db, text, append(args, most+1)...)
	if shown = store.Bodies(rows[:min(len(rows), most)]); limit == 0 {
		shown = shown[:store.Fitting(shown, envelopeBytes)]
	}
	if len(shown) > 0 {
		last = api.Cursor(rows[len(shown)-1].Seq)
	}
	return shown, last, len(shown) < len(rows), err
}

func before(cursor api.Cursor) int64 { return int64(cmp.Or(cursor, math.MaxInt64)) }

// GetOrders answers get_orders.
func (d *Desk) GetOrders(ctx context.Context, request *api.OrdersQuery) (*api.Orders, error) {
	return d.listOrders(ctx, request, "listed")
}

// ListGTTOrders answers list_gtt_orders.
func (d *Desk) ListGTTOrders(ctx context.Context, request *api.OrdersQuery) (*api.Orders, error) {
	return d.listOrders(ctx, request, "gtt")
}

// selectOrders makes the query for a list, which is a column and has an index of its name.
// It names the narrowest index, as SQLite has no statistics to choose by.
func selectOrders(account, list string, request *api.OrdersQuery) (text string, args []any) {
	index, where, args := list, "account = ?", []any{account}
	switch request.Status {
	case "":
	case api.OpenStatuses:
		index, where = "open", where+" AND open AND status NOT IN ('filled', 'cancelled', 'expired', 'rejected')"
	default:
		if where, args = where+" AND status = ?", append(args, string(request.Status)); list != "gtt" {
			index = "by_status"
		}
	}
	if request.ClientOrderID != "" {
		index, where, args = "by_client_id", where+" AND client_id = ?", append(args, request.ClientOrderID)
	}
	if request.OrderID != "" {
		index, where, args = "by_id", where+" AND id = ?", append(args, request.OrderID)
	}
	if request.ClientOrderID != "" || request.OrderID != "" {
		list = "(" + list + " OR gtt)" // get_orders finds a trigger by its id
	}
	return "SELECT seq, body FROM orders INDEXED BY orders_" + index + " WHERE " + where + " AND " + list + " AND seq < ? ORDER BY seq DESC LIMIT ?",
		append(args, before(request.Cursor))
}

func (d *Desk) listOrders(ctx context.Context, request *api.OrdersQuery, list string) (*api.Orders, error) {
	return read(ctx, d, request.AccountQuery, func(s *session) (*api.Orders, error) {
		text, args := selectOrders(s.Key, list, request)
		orders, last, more, err := page[api.Order](d.store, request.Limit, text, args...)
		result := &api.Orders{AccountHeader: s.header(), Orders: orders}
		if more {
			result.NextCursor = last
		}
		if d.readOnly && slices.ContainsFunc(s.records, func(r *record) bool { return r.GTT && r.isEntry() && r.working() && r.HeldBy == api.HeldByGateway }) {
			result.Warning = "entry triggers fire only while a process runs with --enable-write, and this one does not"
		}
		if s.unread != nil {
			result.Warning = "the broker cannot be read, so these are as last seen: " + api.AsError(s.unread).Message
		}
		return result, err
	})
}

// GetTransactions answers get_transactions.
func (d *Desk) GetTransactions(ctx context.Context, request *api.TransactionsQuery) (*api.Transactions, error) {
	return read(ctx, d, request.AccountQuery, func(s *session) (*api.Transactions, error) {
		if err := cmp.Or(s.unread, s.unbooked); err != nil {
			return nil, err
		}
		order := "ASC"
		if request.Newest {
			order = "DESC"
		}
		var newest int64
		rows, err := store.Query[bool](d.store, `SELECT seq, 'true' FROM transactions WHERE account = ? ORDER BY seq DESC LIMIT 1`, s.Key)
		if err != nil {
			return nil, err
		} else if len(rows) > 0 {
			newest = rows[0].Seq
		}
		if int64(request.Since) > newest {
			return nil, api.Errorf(api.InvalidArgument, "since is past this account's last transaction, %d; it must be the cursor of an earlier reply", newest).At("since")
		}
		transactions, last, more, err := page[api.Transaction](d.store, request.Limit,
			"SELECT seq, body FROM transactions WHERE account = ? AND seq > ? ORDER BY seq "+order+" LIMIT ?", s.Key, int64(request.Since))
		if request.Newest {
			slices.Reverse(transactions)
			last, more = api.Cursor(newest), false
		}
		return &api.Transactions{AccountHeader: s.header(), Transactions: transactions, Cursor: max(last, request.Since), More: more}, err
	})
}

// GetAuditLog answers get_audit_log.
func (d *Desk) GetAuditLog(_ context.Context, request *api.AuditQuery) (*api.AuditLog, error) {
	entries, last, more, err := page[api.AuditEntry](d.store, request.Limit,
		`SELECT seq, body FROM audit WHERE ?1 IN ('', account) AND seq < ?2 ORDER BY seq DESC LIMIT ?3`, request.AccountKey, before(request.Cursor))
	result := &api.AuditLog{Entries: entries}
	if more {
		result.NextCursor = last
	}
	return result, err
}
