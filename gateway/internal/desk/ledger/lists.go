package ledger

import (
	"cmp"
	"math"
	"slices"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

// mostInPage is more rows than ever fit in a model-sized page.
const mostInPage = 100

// EnvelopeBytes is room for all of a reply but its list.
const EnvelopeBytes = 500

// Page is part of a list. Last is the cursor of its last item, and More is set if the list goes on.
type Page[Item any] struct {
	Items []Item
	Last  api.Cursor
	More  bool
}

// Next is the cursor of the next page, or 0 if there is none.
func (p Page[Item]) Next() api.Cursor {
	if p.More {
		return p.Last
	}
	return 0
}

// readPage runs a query that ends in "LIMIT ?". Without a limit, it keeps as many rows as suit a model.
func readPage[Stored, Item any](
	db *store.Store, convert func(Stored) Item, limit int, text string, args ...any,
) (page Page[Item], err error) {
	most := cmp.Or(limit, mostInPage)
	rows, err := store.Query[Stored](db, text, append(args, most+1)...)
	page.Items = make([]Item, min(len(rows), most))
	for i := range page.Items {
		page.Items[i] = convert(rows[i].Body)
	}
	if limit == 0 {
		page.Items = page.Items[:jsonbind.CountFitting(page.Items, EnvelopeBytes)]
	}
	if len(page.Items) > 0 {
		page.Last = api.Cursor(rows[len(page.Items)-1].Seq)
	}
	page.More = len(page.Items) < len(rows)
	return page, err
}

func before(cursor api.Cursor) int64 { return int64(cmp.Or(cursor, math.MaxInt64)) }

// List is a kind of order. It is a column of the orders table, and has an index of its name.
type List string

// The lists.
const (
	Listed   List = "listed"
	Triggers List = "gtt"
)

// selectOrders names the narrowest index, as SQLite has no statistics to choose by.
func selectOrders(account string, list List, request *api.OrdersQuery) (text string, args []any) {
	index, member, where := string(list), string(list), "account = ?"
	args = []any{account}
	filter := func(column, value, byIndex string) {
		index, where = byIndex, where+" AND "+column+" = ?"
		args = append(args, value)
	}
	switch {
	case request.Status == api.OpenStatuses:
		index, where = "open", where+" AND open AND status NOT IN ('filled', 'cancelled', 'expired', 'rejected')"
	case request.Status != "" && list == Triggers:
		filter("status", string(request.Status), index)
	case request.Status != "":
		filter("status", string(request.Status), "by_status")
	}
	if request.ClientOrderID != "" {
		filter("client_id", request.ClientOrderID, "by_client_id")
	}
	if request.OrderID != "" {
		filter("id", request.OrderID, "by_id")
	}
	if request.ClientOrderID != "" || request.OrderID != "" {
		member = "(" + member + " OR gtt)" // get_orders finds a trigger by its id
	}
	text = fromOrders + "INDEXED BY orders_" + index + " WHERE " + where + " AND " + member
	return text + " AND seq < ? ORDER BY seq DESC LIMIT ?", append(args, before(request.Cursor))
}

// ListOrders gives a page of orders, newest first.
func (l *Ledger) ListOrders(list List, request *api.OrdersQuery) (Page[api.Order], error) {
	text, args := selectOrders(l.Key, list, request)
	return readPage(l.Store, func(o *Order) api.Order { return *o.Reply() }, request.Limit, text, args...)
}

// ListTransactions gives a page of transactions, oldest first.
func (l *Ledger) ListTransactions(request *api.TransactionsQuery) (page Page[api.Transaction], err error) {
	const selectNewest = `SELECT seq, 'true' FROM transactions WHERE account = ? ORDER BY seq DESC LIMIT 1`
	rows, err := store.Query[bool](l.Store, selectNewest, l.Key)
	if err != nil {
		return page, err
	}
	var newest api.Cursor
	if len(rows) > 0 {
		newest = api.Cursor(rows[0].Seq)
	}
	if request.Since > newest {
		return page, api.Errorf(api.InvalidArgument, "since is past this account's last transaction, %d; pass the "+
			"cursor from an earlier response", newest).At("since")
	}
	order := "ASC"
	if request.Newest {
		order = "DESC"
	}
	page, err = readPage(l.Store, func(t Transaction) api.Transaction { return api.Transaction(t) }, request.Limit,
		"SELECT seq, body FROM transactions WHERE account = ? AND seq > ? AND seq <= ? AND body ->> 'type' != ? "+
			"ORDER BY seq "+order+" LIMIT ?",
		l.Key, int64(request.Since), int64(newest), noteType)
	if request.Newest {
		slices.Reverse(page.Items)
		page.Last, page.More = newest, false
	}
	return page, err
}

// ListAudit gives a page of the audit log, newest first.
func ListAudit(db *store.Store, request *api.AuditQuery) (Page[api.AuditEntry], error) {
	return readPage(db, AuditEntry.reply, request.Limit,
		`SELECT seq, body FROM audit WHERE ?1 IN ('', account) AND seq < ?2 ORDER BY seq DESC LIMIT ?3`,
		request.AccountKey, before(request.Cursor))
}
