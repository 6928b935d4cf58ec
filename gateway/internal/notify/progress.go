package notify

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/events"
	"github.com/tickside/tickside/gateway/internal/store"
)

// progress is a receiver's place in the event log. Its JSON is a stored format.
type progress struct {
	// Delivered is the last event that was sent, or was not wanted.
	Delivered api.Cursor `json:"delivered"`
	// DigestEnd, if above Delivered, is the last event of a digest that may have been sent. A retry is of the same one.
	DigestEnd api.Cursor `json:"digestEnd,omitempty"`
	// Problem is why the last attempt failed, if it did.
	Problem string `json:"problem,omitempty"`
}

// loadProgress starts a new receiver at the end of the log, so that it is not sent history.
func loadProgress(db *store.Store, id string) (progress, error) {
	const query = "SELECT 0, body FROM notification_progress WHERE receiver = ?"
	rows, err := store.Query[progress](db, query, id)
	if err == nil && len(rows) == 0 {
		err = db.Write(func(tx *store.Tx) error {
			end, err := events.NewestID(tx)
			if err == nil {
				err = tx.Exec("INSERT OR IGNORE INTO notification_progress (receiver, body) VALUES (?, ?)",
					id, store.Document(progress{Delivered: end}))
			}
			if err == nil {
				rows, err = store.Select[progress](tx, query, id)
			}
			return err
		})
	}
	if err != nil {
		return progress{}, err
	}
	return rows[0].Body, nil
}

func saveProgress(tx *store.Tx, id string, p progress) error {
	return tx.Exec("UPDATE notification_progress SET body = ? WHERE receiver = ?", store.Document(p), id)
}
