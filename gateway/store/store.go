// Package store is the gateway's SQLite database, which several processes may share.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/pressly/goose/v3"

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
	files *openFiles

	opened  atomic.Bool // the database has been open in this process
	failing atomic.Bool // a use has failed, and none is known to work since
}

// New returns the store in dir, without touching it.
func New(dir string) *Store { return &Store{dir: dir} }

// Path is the database's file.
func (s *Store) Path() string { return filepath.Join(s.dir, "tickside.db") }

// Exists reports whether any process has created the database, even if it has since been lost.
func (s *Store) Exists() bool {
	return s.opened.Load() || s.dir != "" && (exists(s.Path()) || exists(s.markerPath()) || exists(s.Path()+logSuffix))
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
	if err := s.prepare(ctx); err != nil {
		return err
	}
	db, err := connect(s.Path(), "mode=rw&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)"+
		"&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=temp_store(MEMORY)")
	if err != nil {
		return unusable(err)
	}
	if err := s.attach(ctx, db); err != nil {
		db.Close()
		return err
	}
	s.opened.Store(true)
	return nil
}

// attach migrates the database, and makes it the store's.
func (s *Store) attach(ctx context.Context, db *sql.DB) error {
	var tables int
	if err := db.QueryRowContext(ctx, "SELECT count(*) FROM sqlite_schema").Scan(&tables); err != nil {
		return unusable(err)
	}
	if tables == 0 {
		return s.lost("has no tables")
	}
	if err := migrate(ctx, db); err != nil {
		return unusable(err)
	}
	files, err := s.statFiles()
	if err != nil {
		return unusable(err)
	}
	files.generation, _ = s.fileGeneration() // unknown while another process's checkpoint is under way
	conn, err := db.Conn(ctx)
	if err != nil {
		return unusable(err)
	}
	s.db, s.files, s.tx = db, files, &Tx{conn: conn, prepared: map[string]*sql.Stmt{}}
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

// Open opens the database now, or checks the one that is open.
func (s *Store) Open() error { return s.Read(func(*Tx) error { return nil }) }

// Close closes the database. Using the store opens it again. One that was lost stays open until
// the process ends, since closing would write its log into whatever file has taken its place.
func (s *Store) Close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.db == nil {
		return nil
	}
	if err := s.checkOpen(); err != nil {
		return err
	}
	for _, statement := range s.tx.prepared {
		statement.Close()
	}
	err := errors.Join(s.tx.conn.Close(), s.db.Close())
	s.db, s.tx = nil, nil
	return err
}

// Read runs queries outside a transaction. use must not call the Store.
func (s *Store) Read(use func(*Tx) error) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.db == nil {
		err = s.open()
	} else {
		err = s.checkOpen()
	}
	if err == nil {
		err = use(s.tx)
	}
	s.noteFailure(err)
	return err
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
		if committed {
			err = s.checkOpen() // the file may have gone during the write
		}
		return err
	})
}
