// Package events is the gateway's event log: what happened to orders, positions and accounts, in commit order.
package events

import (
	"time"
	"unicode/utf8"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

const (
	// keptEvents is how many of the newest events the log always holds.
	keptEvents = 100_000
	// pruneEvery is how many appends share one deletion, so that most orders pay nothing for it.
	pruneEvery = 128

	// The most characters that an event keeps of a sentence, and of a name or an ID.
	maxSentenceLength = 300
	maxNameLength     = 128
)

// Append adds events to the log inside the caller's write transaction, so they commit or roll back with it.
// It sets each event's ID, and its Time if that is zero. Long text is cut short.
//
// An ID is the time of writing in Unix microseconds, or the last ID plus one if that is greater. Writers take
// turns, so IDs rise in commit order. A plain counter would give out the same IDs again once a backup is restored,
// and a reader with a cursor from before the restore would skip the new events without knowing.
func Append(tx *store.Tx, events ...api.Event) error {
	if len(events) == 0 {
		return nil
	}
	id, seq, err := newest(tx)
	if err != nil {
		return err
	}
	now := time.Now().UTC()
	for _, event := range events {
		event.ID = max(id+1, api.Cursor(now.UnixMicro()))
		if event.Time.IsZero() {
			event.Time = now
		}
		seq++
		err := tx.Exec("INSERT INTO events (id, seq, previous, type, account, body) VALUES (?, ?, ?, ?, ?, ?)",
			int64(event.ID), seq, int64(id), string(event.Type), event.AccountKey, store.Document(shortened(event)))
		if err == nil && seq%pruneEvery == 0 {
			err = prune(tx, seq-keptEvents)
		}
		if err != nil {
			return err
		}
		id = event.ID
	}
	return nil
}

// newest returns the last event's ID and sequence number, which are 0 in an empty log.
func newest(tx *store.Tx) (id api.Cursor, seq int64, err error) {
	rows, err := store.Select[int64](tx, "SELECT id, seq FROM events ORDER BY id DESC LIMIT 1")
	if len(rows) == 0 {
		return 0, 0, err
	}
	return api.Cursor(rows[0].Seq), rows[0].Body, nil
}

// prune deletes the events up to that sequence number. It looks only at the oldest rows, so it needs no index.
func prune(tx *store.Tx, through int64) error {
	if through <= 0 {
		return nil
	}
	return tx.Exec("DELETE FROM events WHERE id IN (SELECT id FROM events ORDER BY id LIMIT ?) AND seq <= ?",
		2*pruneEvery, through)
}

// shortened bounds every field whose text a caller or a broker chooses.
func shortened(event api.Event) api.Event {
	for _, sentence := range []*string{&event.Message, &event.Reason} {
		*sentence = cut(*sentence, maxSentenceLength)
	}
	names := []*string{&event.OrderID, &event.ClientOrderID, &event.PositionID, &event.Symbol, &event.Requester}
	for _, name := range names {
		*name = cut(*name, maxNameLength)
	}
	return event
}

func cut(text string, length int) string {
	if utf8.RuneCountInString(text) <= length {
		return text
	}
	return string([]rune(text)[:length-1]) + "…"
}
