// Package store is the gateway's SQLite database, which several processes may share.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/tickside/tickside/api"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the database in one state directory. It opens on first use, so a
// process that only computes needs no disk.
type Store struct {
	dir   string
	locks sync.Map // name → *lock
	// announced keeps each name's file open, and so locked.
	announced sync.Map

	mutex sync.Mutex // one connection, used by one caller at a time
	db    *sql.DB
	tx    *Tx
}

// New returns the store in dir, without touching it.
func New(dir string) *Store { return &Store{dir: dir} }

// Path is the database's file.
func (s *Store) Path() string { return filepath.Join(s.dir, "tickside.db") }

// Exists reports whether any process has created the database.
func (s *Store) Exists() bool {
	_, err := os.Stat(s.Path())
	return s.dir != "" && err == nil
}

func (s *Store) makeDir() error {
	if s.dir == "" {
		return errors.New("this user has no data directory")
	}
	return os.MkdirAll(s.dir, 0o700)
}

func unusable(err error) error {
	return api.Errorf(api.StoreUnavailable, "the gateway's database cannot be used: %v; check --state-dir", err).Because(err)
}

// open creates and migrates the database. The caller holds the mutex.
func (s *Store) open() error {
	ctx := context.Background()
	unlock, err := s.Lock(ctx, "schema")
	if err != nil {
		return err
	}
	defer unlock()
	// Created here so that it, and the journal that copies its mode, are private. Closing a
	// file drops this process's POSIX locks on it, so one that exists is not opened.
	if file, err := os.OpenFile(s.Path(), os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	}
	path := (&url.URL{Path: filepath.ToSlash(s.Path())}).EscapedPath()
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=temp_store(MEMORY)")
	if err != nil {
		return unusable(err)
	}
	var conn *sql.Conn
	if err = migrate(ctx, db); err == nil {
		conn, err = db.Conn(ctx)
	}
	if err != nil {
		db.Close()
		return unusable(err)
	}
	s.db, s.tx = db, &Tx{conn: conn, prepared: map[string]*sql.Stmt{}}
	return nil
}

func migrate(ctx context.Context, db *sql.DB) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, files)
	if err != nil {
		return err
	}
	current, newest, err := provider.GetVersions(ctx)
	switch {
	case err != nil || current == newest:
		return err
	case current > newest:
		return fmt.Errorf("it has format %d, from a newer Tickside; this one reads up to %d", current, newest)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes the database. Using the store opens it again.
func (s *Store) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.db == nil {
		return nil
	}
	for _, statement := range s.tx.prepared {
		statement.Close()
	}
	err := errors.Join(s.tx.conn.Close(), s.db.Close())
	s.db, s.tx = nil, nil
	return err
}

// Read runs queries outside a transaction. use must not call the Store.
func (s *Store) Read(use func(*Tx) error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.db == nil {
		if err := s.open(); err != nil {
			return err
		}
	}
	return use(s.tx)
}

// Write runs use in one transaction, which is on disk when Write returns nil.
// It costs one disk sync. use must not call the Store.
func (s *Store) Write(use func(*Tx) error) error {
	return s.Read(func(tx *Tx) error {
		if err := tx.Exec("BEGIN IMMEDIATE"); err != nil {
			return err
		}
		committed := false
		defer func() {
			if !committed {
				_ = tx.Exec("ROLLBACK") // SQLite may have done so already
			}
		}()
		err := use(tx)
		if err == nil {
			err = tx.Exec("COMMIT")
		}
		committed = err == nil
		return err
	})
}
