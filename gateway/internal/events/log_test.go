package events

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/jsonbind"
)

func get(t *testing.T, db *store.Store, query api.EventsQuery) *api.Events {
	t.Helper()
	onlyPaper := func(context.Context, string) ([]string, error) { return []string{"paper"}, nil }
	page, err := NewLog(db, onlyPaper).Get(t.Context(), &query)
	require.NoError(t, err)
	return page
}

func messages(events []api.Event) (all []string) {
	for _, event := range events {
		all = append(all, event.Message)
	}
	return all
}

func TestPagesGiveEachMatchingEventOnceInOrder(t *testing.T) {
	random, db := rand.New(rand.NewPCG(1, 2)), openStore(t, t.TempDir())
	var all []api.Event
	var want []string
	for i := range 600 {
		event := halt(fmt.Sprint(i, strings.Repeat("<", random.IntN(200))))
		event.Type = []api.EventType{api.HaltEvent, api.FillEvent, api.OrderEvent}[random.IntN(3)]
		event.AccountKey = []string{"paper", "", "another process's"}[random.IntN(3)]
		all = append(all, event)
		if event.Type != api.OrderEvent && event.AccountKey != "another process's" {
			want = append(want, event.Message)
		}
	}
	write(t, db, append(all, api.Event{Type: api.OrderEvent})...)
	types, end := api.List{"halt", "fill"}, stored(t, db)[600].ID

	for _, limit := range []int{0, 1, 7, len(want), 10_000} {
		var got []string
		page := &api.Events{More: true}
		for page.More {
			page = get(t, db, api.EventsQuery{Since: &page.Cursor, Types: types, Page: api.Page{Limit: limit}})
			require.Empty(t, page.Warnings)
			require.True(t, limit > 0 || len(jsonbind.MustMarshal(page)) < api.ModelResultBytes)
			got = append(got, messages(page.Events)...)
		}
		require.Equal(t, want, got)
		require.Equal(t, end, page.Cursor, "the cursor passes events that were filtered out")
	}

	newest := get(t, db, api.EventsQuery{Types: types, Page: api.Page{Limit: 3}})
	require.Equal(t, want[len(want)-3:], messages(newest.Events))
	require.Equal(t, end, newest.Cursor)
	require.NotEmpty(t, newest.Truncated)
}

func TestTheLongestEventFitsAReplyToAModel(t *testing.T) {
	db, text := openStore(t, t.TempDir()), strings.Repeat("\x01", 5000) // six bytes each in JSON
	event := halt(text)
	event.Reason, event.OrderID, event.ClientOrderID = text, text, text
	event.PositionID, event.Symbol, event.Requester = text, text, text
	write(t, db, event, event)
	page := get(t, db, api.EventsQuery{Since: new(api.Cursor(1))})
	require.True(t, page.More)
	require.Less(t, len(jsonbind.MustMarshal(page)), api.ModelResultBytes)
}

func TestTheLogIsPrunedAndSaysWhatWasMissed(t *testing.T) {
	db := openStore(t, t.TempDir())
	write(t, db, halt("1"), halt("2"), halt("3"))
	early := stored(t, db)
	// As if so many had been appended that the next deletion takes the first two.
	const nextPrune = (keptEvents/pruneEvery + 1) * pruneEvery
	require.NoError(t, db.Write(func(tx *store.Tx) error {
		return tx.Exec("UPDATE events SET seq = iif(seq = 3, ?, seq)", nextPrune-1)
	}))
	write(t, db, halt("4"))

	want := map[api.Cursor][]string{0: {missedWarning}, early[0].ID: {missedWarning}, early[1].ID: nil}
	for since, warnings := range want {
		page := get(t, db, api.EventsQuery{Since: &since})
		require.Equal(t, []string{"3", "4"}, messages(page.Events))
		require.Equal(t, warnings, page.Warnings)
	}
}

func TestTheLogStaysWithinItsBound(t *testing.T) {
	if testing.Short() {
		t.Skip("it appends over 100,000 events")
	}
	db := openStore(t, t.TempDir())
	write(t, db, slices.Repeat([]api.Event{halt("")}, 101_000)...)
	count, err := store.Query[int](db, "SELECT 0, count(*) FROM events")
	require.NoError(t, err)
	require.GreaterOrEqual(t, count[0].Body, 100_000)
	require.Less(t, count[0].Body, 100_128)
}

func TestACursorFromBeforeARestoreLosesNothingSilently(t *testing.T) {
	db, restoredDir := openStore(t, t.TempDir()), t.TempDir()
	write(t, db, halt("kept"))
	backup := filepath.Join(t.TempDir(), "backup.db")
	require.NoError(t, db.Backup(t.Context(), backup, false))
	write(t, db, halt("undone"))
	cursor := get(t, db, api.EventsQuery{}).Cursor

	require.NoError(t, os.Rename(backup, filepath.Join(restoredDir, "tickside.db")))
	restored := openStore(t, restoredDir)
	page := get(t, restored, api.EventsQuery{Since: &cursor, WaitSeconds: 25})
	require.Equal(t, []string{unknownCursorWarning}, page.Warnings)
	require.Equal(t, stored(t, restored)[0].ID, page.Cursor)

	write(t, restored, halt("new"), halt("newer"))
	page = get(t, restored, api.EventsQuery{Since: &cursor})
	require.Equal(t, []string{unknownCursorWarning}, page.Warnings)
	require.Equal(t, []string{"new", "newer"}, messages(page.Events))
}

func TestAWaitingReaderSeesConcurrentWritersInOrder(t *testing.T) {
	const writers, each = 3, 20
	dir := t.TempDir()
	reader := openStore(t, dir)
	require.NoError(t, reader.Open())
	var group sync.WaitGroup
	defer group.Wait()
	for range writers {
		db := openStore(t, dir)
		group.Go(func() {
			for range each {
				assert.NoError(t, db.Write(func(tx *store.Tx) error { return Append(tx, halt("")) }))
			}
		})
	}
	var seen []api.Event
	page := &api.Events{}
	for len(seen) < writers*each {
		page = get(t, reader, api.EventsQuery{Since: &page.Cursor, WaitSeconds: 25})
		require.NotEmpty(t, page.Events)
		seen = append(seen, page.Events...)
	}
	require.Equal(t, stored(t, reader), seen)
}

func TestWaitersShareOneCheckWhichStopsWithThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads, newest, woken atomic.Int64
		w := newWatcher(func() (api.Cursor, error) {
			reads.Add(1)
			return api.Cursor(newest.Load()), nil
		})
		impatient, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		go func() { _ = w.awaitAfter(impatient, 0) }() // it checks first, and must hand over
		synctest.Wait()
		for range 50 {
			go func() {
				assert.NoError(t, w.awaitAfter(t.Context(), 0))
				woken.Add(1)
			}()
		}
		time.Sleep(time.Second)
		require.InDelta(t, 40, reads.Load(), 2)
		require.Zero(t, woken.Load())

		newest.Store(7)
		time.Sleep(2 * checkEvery)
		require.EqualValues(t, 50, woken.Load())
		reads.Store(0)
		time.Sleep(time.Second)
		require.Zero(t, reads.Load())
	})
}
