package events

import (
	"context"
	"slices"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/drain"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

const (
	// defaultRows is more events than can fit a reply to a model, which is then cut by its size.
	defaultRows = 128
	// envelopeBytes is room in a reply for everything but the events.
	envelopeBytes = 600
)

const (
	missedWarning = "Events were missed: the log no longer goes back to that cursor. Read get_orders and " +
		"get_positions to get the current state."
	unknownCursorWarning = "That cursor is not in this log, so the database may have been restored or replaced. " +
		"Events may have been missed or undone. Read get_orders and get_positions, then continue from this " +
		"response's cursor."
	olderEventsNote = `These are only the newest events; for older ones, pass "0" as since.`
)

// Accounts returns the keys of the accounts whose events the caller may read: the one named, or else all of them.
type Accounts func(ctx context.Context, accountKey string) ([]string, error)

// Log reads the events that any process on the state directory has appended.
type Log struct {
	store    *store.Store
	accounts Accounts
	watcher  *watcher
}

// NewLog returns the log in that store, without touching it.
func NewLog(db *store.Store, accounts Accounts) *Log {
	log := &Log{store: db, accounts: accounts}
	log.watcher = newWatcher(log.newestID)
	return log
}

func (l *Log) newestID() (id api.Cursor, err error) {
	err = l.store.Read(func(tx *store.Tx) error {
		id, err = NewestID(tx)
		return err
	})
	return id, err
}

// NewestID is the last event's, or 0 in an empty log.
func NewestID(tx *store.Tx) (api.Cursor, error) {
	id, _, err := newest(tx)
	return id, err
}

// After returns up to count events that follow the cursor, of every account.
func After(db *store.Store, since api.Cursor, count int) ([]api.Event, error) {
	const query = "SELECT id, body FROM events WHERE id > ? ORDER BY id LIMIT ?"
	rows, err := store.Query[api.Event](db, query, int64(since), count)
	return store.Bodies(rows), err
}

// Get answers get_events. A wait ends early, with no events, when the server begins to stop.
func (l *Log) Get(ctx context.Context, request *api.EventsQuery) (*api.Events, error) {
	waiting, cancel := drain.Until(ctx)
	defer cancel()
	waiting, cancelTimeout := context.WithTimeout(waiting, time.Duration(request.WaitSeconds)*time.Second)
	defer cancelTimeout()
	query := *request
	for {
		page, err := l.read(ctx, &query)
		if err != nil || page.HasNews() || waiting.Err() != nil {
			return page, err
		}
		query.Since = &page.Cursor
		if err := l.watcher.awaitAfter(waiting, page.Cursor); err != nil {
			return nil, err
		}
	}
}

func (l *Log) read(ctx context.Context, query *api.EventsQuery) (*api.Events, error) {
	// The end is fixed before the accounts are listed, so the cursor never passes the events of one just added.
	end, err := l.newestID()
	if err != nil {
		return nil, err
	}
	accounts, err := l.accounts(ctx, query.AccountKey)
	if err != nil {
		return nil, err
	}
	page := &api.Events{Cursor: end}
	var events []api.Event
	err = l.store.Read(func(tx *store.Tx) (err error) {
		events, err = selectEvents(tx, query, accounts, end)
		if err == nil && query.Since != nil {
			page.Warnings, err = cursorWarnings(tx, *query.Since)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	length := min(query.Limit, len(events))
	if query.Limit == 0 {
		length = jsonbind.CountFitting(events, envelopeBytes)
	}
	page.Events = events[:length]
	if query.Since == nil {
		slices.Reverse(page.Events)
	}
	switch {
	case length == len(events):
	case query.Since == nil:
		page.Truncated = olderEventsNote
	default:
		page.More, page.Cursor = true, events[length-1].ID
	}
	return page, nil
}

// selectEvents returns at least one event more than a page holds, if there are that many.
// They run forward from the query's cursor, or without one backward from end.
func selectEvents(tx *store.Tx, query *api.EventsQuery, accounts []string, end api.Cursor) ([]api.Event, error) {
	const matching = `SELECT id, body FROM events WHERE id > ?1 AND id <= ?2
		AND (account = '' OR account IN (SELECT value FROM json_each(?3)))
		AND (json_array_length(?4) = 0 OR type IN (SELECT value FROM json_each(?4)))`
	statement, since := matching+" ORDER BY id DESC LIMIT ?5", api.Cursor(0)
	if query.Since != nil {
		statement, since = matching+" ORDER BY id LIMIT ?5", *query.Since
	}
	count := defaultRows
	if query.Limit > 0 {
		count = query.Limit + 1
	}
	rows, err := store.Select[api.Event](tx, statement,
		int64(since), int64(end), store.Document(accounts), store.Document(query.Types), count)
	return store.Bodies(rows), err
}

// cursorWarnings says why reading on from a cursor may not give every event since. Each cursor that this log has
// given out is 0 or an event's ID.
func cursorWarnings(tx *store.Tx, since api.Cursor) ([]string, error) {
	// The first event at or after the cursor, and the ID of the one before that.
	next, err := store.Select[int64](tx,
		"SELECT id, previous FROM events WHERE id >= ? ORDER BY id LIMIT 1", int64(since))
	switch {
	case err != nil, len(next) == 0 && since == 0:
		return nil, err
	case len(next) == 0:
		return []string{unknownCursorWarning}, nil
	}
	id, previous := api.Cursor(next[0].Seq), api.Cursor(next[0].Body)
	switch {
	case since == id, since == previous:
		return nil, nil
	case since < previous: // that event has been pruned
		return []string{missedWarning}, nil
	}
	return []string{unknownCursorWarning}, nil
}
