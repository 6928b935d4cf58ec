// Package notes stores what a driver sent and its broker does not keep, so that any process can find an order whose
// reply was lost. A driver saves a note before it sends. All drivers share one table, so a new one needs no migration.
package notes

import (
	"time"

	"github.com/tickside/tickside/gateway/internal/store"
)

// Store holds one account's notes. Body is the driver's own type, whose JSON is a stored format.
type Store[Body any] struct {
	Database        *store.Store
	Driver, Account string
}

// Note is one record. A later one with the same ClientID replaces it.
type Note[Body any] struct {
	ClientID string
	// OrderID is the broker's, for ByOrderID. It may be empty.
	OrderID string
	// Time orders the notes.
	Time time.Time
	// KeepFor counts from the save. With 0, the note stays until it is deleted.
	KeepFor time.Duration
	Body    Body
}

const ofAccount = ` FROM driver_notes WHERE driver = ? AND account = ?`

// Save returns once the note is on disk. It also deletes the account's notes that have expired by now.
func (s Store[Body]) Save(note Note[Body], now time.Time) error {
	var keepUntil *int64
	if note.KeepFor > 0 {
		keepUntil = new(now.Add(note.KeepFor).Unix())
	}
	return s.Database.Write(func(tx *store.Tx) error {
		if err := tx.Exec(`DELETE`+ofAccount+` AND keep_until < ?`, s.Driver, s.Account, now.Unix()); err != nil {
			return err
		}
		return tx.Exec(`REPLACE INTO driver_notes VALUES (?, ?, ?, NULLIF(?, ''), ?, ?, ?)`,
			s.Driver, s.Account, note.ClientID, note.OrderID, note.Time.UnixNano(), keepUntil,
			store.Document(note.Body))
	})
}

// Delete removes a note, if it exists.
func (s Store[Body]) Delete(clientID string) error {
	return s.Database.Write(func(tx *store.Tx) error {
		return tx.Exec(`DELETE`+ofAccount+` AND client_id = ?`, s.Driver, s.Account, clientID)
	})
}

// All returns the notes, oldest first.
func (s Store[Body]) All() ([]*Body, error) {
	rows, err := store.Query[*Body](s.Database, `SELECT noted_at, body`+ofAccount+` ORDER BY noted_at, client_id`,
		s.Driver, s.Account)
	return store.Bodies(rows), err
}

// ByClientID returns nil if there is no such note.
func (s Store[Body]) ByClientID(id string) (*Body, error) { return s.find(` AND client_id = ?`, id) }

// ByOrderID returns nil if there is no such note.
func (s Store[Body]) ByOrderID(id string) (*Body, error) { return s.find(` AND order_id = ?`, id) }

func (s Store[Body]) find(condition, id string) (*Body, error) {
	rows, err := store.Query[*Body](s.Database, `SELECT noted_at, body`+ofAccount+condition, s.Driver, s.Account, id)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0].Body, nil
}
