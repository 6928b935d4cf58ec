package store_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/store"
)

// handle is what one process has of a state directory.
func handle(t *testing.T, dir string) *store.Store {
	db := store.New(dir)
	t.Cleanup(func() { db.Close() })
	return db
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(tx *store.Tx, value api.Decimal) error {
	return tx.Exec(`REPLACE INTO accounts VALUES ('a', ?)`, store.Document(value))
}

// get is 0 until something is put.
func get(db *store.Store) (value api.Decimal, err error) {
	err = db.Read(func(tx *store.Tx) error {
		rows, err := store.Select[api.Decimal](tx, `SELECT 0, body FROM accounts`)
		if len(rows) > 0 {
			value = rows[0].Body
		}
		return err
	})
	return value, err
}

func want(t *testing.T, db *store.Store, text string) {
	t.Helper()
	if value, err := get(db); err != nil || value.String() != text {
		t.Errorf("got %s and %v, want %s", value, err, text)
	}
}

func TestALockExcludesEveryHandle(t *testing.T) {
	dir := t.TempDir()
	increment := func(db *store.Store) error {
		unlock, err := db.Lock(t.Context(), "counter")
		if err != nil {
			return err
		}
		defer unlock()
		count, err := get(db)
		return errors.Join(err, db.Write(func(tx *store.Tx) error { return put(tx, count.Add(decimal.NewFromInt(1))) }))
	}
	var group sync.WaitGroup
	for range 3 {
		db := handle(t, dir)
		for range 30 {
			group.Go(func() {
				if err := increment(db); err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
	want(t, handle(t, dir), "90")
}

func TestAWaitForALockEndsWithItsCallerAndBlocksNoOther(t *testing.T) {
	dir := t.TempDir()
	holder, other := handle(t, dir), handle(t, dir)
	unlock, err := holder.Lock(t.Context(), "../a")
	must(t, err)
	for _, db := range []*store.Store{holder, other} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if _, err := db.Lock(ctx, "../a"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a held lock gave %v", err)
		}
		cancel()
	}
	unlockOther, err := other.Lock(t.Context(), "../A")
	must(t, err)
	unlockOther()
	unlock()
	unlock, err = other.Lock(t.Context(), "../a")
	must(t, err)
	unlock()
}

func TestHandlesMayCreateTheDatabaseAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new #1 %41")
	if handle(t, dir).Exists() {
		t.Error("it exists before it is used")
	}
	var group sync.WaitGroup
	for range 6 {
		db := handle(t, dir)
		group.Go(func() { want(t, db, "0") })
	}
	group.Wait()
	info, err := os.Stat(store.New(dir).Path())
	if must(t, err); info.Mode().Perm() != 0o600 || info.Size() == 0 {
		t.Errorf("the database has mode %v and %d bytes", info.Mode(), info.Size())
	}
}

func TestAWriteIsExactAndAllOrNothing(t *testing.T) {
	db, failure := handle(t, t.TempDir()), errors.New("stop")
	const exact = "12345678901234567890.000000000000000001"
	must(t, db.Write(func(tx *store.Tx) error { return put(tx, decimal.RequireFromString(exact)) }))
	if err := db.Write(func(tx *store.Tx) error { return errors.Join(put(tx, decimal.Zero), failure) }); !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
	func() {
		defer func() { _ = recover() }()
		_ = db.Write(func(tx *store.Tx) error { panic(put(tx, decimal.Zero)) })
	}()
	want(t, db, exact)
	must(t, db.Close())
	want(t, db, exact)
}

func TestADatabaseThatCannotBeUsedIsRefused(t *testing.T) {
	newer, damaged := handle(t, t.TempDir()), handle(t, t.TempDir())
	must(t, newer.Write(func(tx *store.Tx) error {
		return tx.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`)
	}))
	must(t, newer.Close())
	must(t, os.WriteFile(damaged.Path(), []byte(strings.Repeat("text ", 1000)), 0o600))
	for cause, db := range map[string]*store.Store{"format 999, from a newer Tickside": newer, "not a database": damaged, "no data directory": store.New("")} {
		if _, err := get(db); !api.HasCode(err, api.StoreUnavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
