package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/api/decimal"
	"github.com/tickside/tickside/gateway/internal/store"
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

func TestAReadDoesNotDelayAWrite(t *testing.T) {
	db := handle(t, t.TempDir())
	count := func(tx *store.Tx) int {
		rows, err := store.Select[int](tx, `SELECT 0, count(*) FROM accounts`)
		if err != nil {
			t.Fatal(err)
		}
		return rows[0].Body
	}
	err := db.Read(func(reader *store.Tx) error {
		before, written := count(reader), make(chan error)
		go func() {
			written <- db.Write(func(tx *store.Tx) error { return tx.Exec(`INSERT INTO accounts VALUES ('a', '{}')`) })
		}()
		err := <-written
		if after := count(reader); before != 0 || after != 0 {
			t.Errorf("a read saw %d and then %d rows", before, after)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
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
	if err := db.Write(func(tx *store.Tx) error {
		return errors.Join(put(tx, decimal.Zero), failure)
	}); !errors.Is(err, failure) {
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
	for cause, db := range map[string]*store.Store{"format 999, from a newer Tickside": newer,
		"not a database": damaged, "no data directory": store.New("")} {
		if _, err := get(db); !api.HasCode(err, api.StoreUnavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
