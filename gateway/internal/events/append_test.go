package events

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

func openStore(t *testing.T, dir string) *store.Store {
	db := store.New(dir)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func write(t *testing.T, db *store.Store, events ...api.Event) {
	t.Helper()
	require.NoError(t, db.Write(func(tx *store.Tx) error { return Append(tx, events...) }))
}

func halt(message string) api.Event {
	return api.Event{Type: api.HaltEvent, AccountKey: "paper", Mode: api.Paper, Message: message}
}

func stored(t *testing.T, db *store.Store) []api.Event {
	rows, err := store.Query[api.Event](db, "SELECT id, body FROM events ORDER BY id")
	require.NoError(t, err)
	return store.Bodies(rows)
}

func TestEventsCommitOrRollBackWithTheirTransaction(t *testing.T) {
	db := openStore(t, t.TempDir())
	write(t, db, halt("first"), halt("second"))
	require.Error(t, db.Write(func(tx *store.Tx) error {
		return errors.Join(Append(tx, halt("undone")), errors.New("the writer failed"))
	}))
	write(t, db, halt(strings.Repeat("é", 5000)))

	events := stored(t, db)
	require.Len(t, events, 3)
	require.Equal(t, "first", events[0].Message)
	require.Equal(t, "second", events[1].Message)
	require.Equal(t, strings.Repeat("é", 299)+"…", events[2].Message)
	require.Less(t, events[0].ID, events[1].ID)
	require.Less(t, events[1].ID, events[2].ID)
	require.False(t, events[0].Time.IsZero())
}
