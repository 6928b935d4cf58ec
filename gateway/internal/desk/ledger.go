package desk

import (
	"database/sql"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// The ledger's SQL. Every query that an order makes goes through an index, so
// its cost does not grow with history.

func loadState(db *store.Store, account string) (state, error) {
	rows, err := store.Query[state](db, `SELECT 0, body FROM accounts WHERE account = ?`, account)
	if len(rows) == 0 {
		return state{}, err
	}
	return rows[0].Body, nil
}

// Ways to find one account's records.
const (
	selectOpen          = `SELECT seq, body FROM orders INDEXED BY orders_open WHERE account = ? AND open ORDER BY seq`
	selectByID          = `SELECT seq, body FROM orders WHERE account = ? AND id = ?`
	selectByClientID    = `SELECT seq, body FROM orders WHERE account = ? AND client_id = ?`
	selectByEitherID    = `SELECT seq, body FROM orders WHERE id = ?2 AND account = ?1 UNION ALL SELECT seq, body FROM orders WHERE account = ?1 AND client_id = ?2`
	selectByBrokerID    = `SELECT seq, body FROM orders INDEXED BY orders_by_broker_id WHERE account = ? AND broker_id = ? ORDER BY seq DESC LIMIT 1`
	selectRecent        = `SELECT seq, body FROM orders INDEXED BY orders_listed WHERE account = ? AND listed AND fingerprint IS NOT NULL ORDER BY seq DESC LIMIT 20`
	selectByFingerprint = `SELECT seq, body FROM orders INDEXED BY orders_by_fingerprint WHERE account = ? AND fingerprint = ? ORDER BY seq DESC LIMIT 1`
)

// selectFillsSince takes a UTC date. It is run when a loss period begins, not for each order.
const selectFillsSince = `SELECT seq, body FROM transactions
	WHERE account = ? AND fill_id IS NOT NULL AND body ->> 'time' >= ?`

func orNull(text string) sql.NullString { return sql.NullString{String: text, Valid: text != ""} }

func saveRecord(tx *store.Tx, r *record, body string) error {
	fingerprint := r.Fingerprint
	if r.Status == api.Rejected {
		fingerprint = ""
	}
	return tx.Exec(`INSERT INTO orders (account, id, client_id, broker_id, fingerprint, status, open, listed, gtt, body)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET broker_id = excluded.broker_id, fingerprint = excluded.fingerprint,
			status = excluded.status, open = excluded.open, listed = excluded.listed, body = excluded.body`,
		r.AccountKey, r.OrderID, r.ClientOrderID, orNull(r.BrokerOrderID), orNull(fingerprint), string(r.Status), r.open(), r.listed(), r.GTT, body)
}

func saveState(tx *store.Tx, account, body string) error {
	return tx.Exec(`INSERT INTO accounts (account, body) VALUES (?, ?) ON CONFLICT (account) DO UPDATE SET body = excluded.body`, account, body)
}

func saveTransaction(tx *store.Tx, account, fillID string, transaction api.Transaction) error {
	return tx.Exec(`INSERT INTO transactions (account, fill_id, body) VALUES (?, ?, ?)`, account, orNull(fillID), store.Document(transaction))
}

func saveAudit(tx *store.Tx, entry api.AuditEntry) error {
	return tx.Exec(`INSERT INTO audit (account, body) VALUES (?, ?)`, entry.AccountKey, store.Document(entry))
}

func hasFill(db *store.Store, account, fillID string) (bool, error) {
	rows, err := store.Query[bool](db, `SELECT seq, 'true' FROM transactions WHERE account = ? AND fill_id = ?`, account, fillID)
	return len(rows) > 0, err
}
