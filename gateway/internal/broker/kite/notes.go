package kite

import (
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

const (
	keepOrderNote = 14 * 24 * time.Hour
	keepGTTNote   = 400 * 24 * time.Hour // a GTT lasts a year
)

// note is what Kite does not keep of something sent to it. It is on disk before
// Kite is asked. Its JSON is a stored format.
type note struct {
	ClientID string `json:"clientID"`
	// ID is that of a GTT, once known. An order is found by its tag.
	ID       string        `json:"id,omitempty"`
	Contract contract      `json:"contract"`
	Type     api.OrderType `json:"type,omitempty"`
	SentAt   time.Time     `json:"sentAt"`
	// Held is the signed size of the position when it was sent.
	Held api.Decimal `json:"held"`
	// Shape is the terms of a GTT, and Twins are those that already had them: together they find it if the reply is lost.
	Shape string   `json:"shape,omitempty"`
	Twins []string `json:"twins,omitempty"`
	// Guard marks a position's own stop and target.
	Guard   bool `json:"guard,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
}

// notebook holds one account's notes. The desk's lock on the account covers it.
type notebook struct {
	store   *store.Store
	account string
}

// all returns the notes, oldest first.
func (n notebook) all() ([]*note, error) {
	rows, err := store.Query[*note](n.store, `SELECT sent_at, body FROM kite_notes WHERE account = ? ORDER BY sent_at`, n.account)
	return store.Bodies(rows), err
}

func (n notebook) save(entry *note, now time.Time) error {
	keep := keepOrderNote
	if entry.Shape != "" && !entry.Deleted {
		keep = keepGTTNote
	}
	return n.store.Write(func(tx *store.Tx) error {
		if err := tx.Exec(`DELETE FROM kite_notes WHERE account = ? AND keep_until < ?`, n.account, now.Unix()); err != nil {
			return err
		}
		return tx.Exec(`REPLACE INTO kite_notes VALUES (?, ?, ?, ?, ?)`, n.account, entry.ClientID, entry.SentAt.UnixNano(), now.Add(keep).Unix(), store.Document(entry))
	})
}

func (n notebook) forget(entry *note) error {
	return n.store.Write(func(tx *store.Tx) error {
		return tx.Exec(`DELETE FROM kite_notes WHERE account = ? AND client_id = ?`, n.account, entry.ClientID)
	})
}
