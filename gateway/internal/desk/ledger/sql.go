package ledger

import (
	"database/sql"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Every query that an order makes goes through an index, so its cost does not grow with history.

// Query picks some of one account's orders. Its first parameter is the account's key.
type Query string

const fromOrders = `SELECT seq, body FROM orders `

// The queries for Ledger.Find.
const (
	ByID       Query = fromOrders + `WHERE account = ? AND id = ?`
	ByClientID Query = fromOrders + `WHERE account = ? AND client_id = ?`
	ByEitherID Query = fromOrders + `WHERE account = ?1 AND id = ?2 UNION ALL ` +
		fromOrders + `WHERE account = ?1 AND client_id = ?2`
	ByBrokerID Query = fromOrders +
		`INDEXED BY orders_by_broker_id WHERE account = ? AND broker_id = ? ORDER BY seq DESC LIMIT 1`
	ByFingerprint Query = fromOrders +
		`INDEXED BY orders_by_fingerprint WHERE account = ? AND fingerprint = ? ORDER BY seq DESC LIMIT 1`
	// Recent picks the newest orders that a caller made and that were not refused.
	Recent Query = fromOrders +
		`INDEXED BY orders_listed WHERE account = ? AND listed AND fingerprint IS NOT NULL ORDER BY seq DESC LIMIT 20`
	// FirstOpenOrNewest leaves out rejected orders.
	FirstOpenOrNewest Query = fromOrders +
		`WHERE account = ? AND status != 'rejected' ORDER BY open DESC, iif(open, seq, -seq) LIMIT 1`
)

const (
	selectOpen  = fromOrders + `INDEXED BY orders_open WHERE account = ? AND open ORDER BY seq`
	selectState = `SELECT 0, body FROM accounts WHERE account = ?`
	upsertState = `INSERT INTO accounts (account, body) VALUES (?, ?)
		ON CONFLICT (account) DO UPDATE SET body = excluded.body`
	insertTransaction = `INSERT INTO transactions (account, fill_id, body) VALUES (?, ?, ?)`
)

// ReadState returns an account's state without its orders.
func ReadState(db *store.Store, account string) (State, error) {
	rows, err := store.Query[State](db, selectState, account)
	if len(rows) == 0 {
		return State{}, err
	}
	return rows[0].Body, nil
}

// ReadOrder returns an order by either of its ids, or nil.
func ReadOrder(db *store.Store, account, id string) (*Order, error) {
	rows, err := store.Query[*Order](db, string(ByEitherID), account, id)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0].Body, nil
}

func orNull(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }

func saveOrder(tx *store.Tx, o *Order, body string) error {
	fingerprint, status := o.Fingerprint, o.Shown().Status
	if status == api.Rejected {
		fingerprint = ""
	}
	return tx.Exec(`INSERT INTO orders (account, id, client_id, broker_id, fingerprint, status, open, listed, gtt, body)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET broker_id = excluded.broker_id, fingerprint = excluded.fingerprint,
			status = excluded.status, open = excluded.open, listed = excluded.listed, body = excluded.body`,
		o.AccountKey, o.OrderID, o.ClientOrderID, orNull(o.BrokerOrderID), orNull(fingerprint),
		string(status), o.Open(), o.listed(), o.GTT, body)
}
