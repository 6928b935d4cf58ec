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
	"github.com/tickside/tickside/gateway/internal/lease"
	"github.com/tickside/tickside/gateway/internal/priority"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the database in one state directory. It opens on first use, so a
// process that only computes needs no disk.
type Store struct {
	*database
	level priority.Level
}

// database is what the Stores of every level share.
type database struct {
	dir       string
	unsynced  bool
	locks     sync.Map // name → *lease.Lock
	announced sync.Map // name → *flock.Flock

	using   sync.RWMutex   // read-locked by each use, so that Close can wait for them
	writing priority.Mutex // the turn to use writer
	// readSlots bounds the readers of the lowest level. Those above it are bounded by the accounts' locks.
	readSlots chan struct{}

	mutex  sync.Mutex // guards the rest
	db     *sql.DB
	writer *Tx
	idle   []*Tx // readers' connections
	files  *openFiles

	opened  atomic.Bool // the database has been open in this process
	failing atomic.Bool // a use has failed, and none is known to work since
}

// maxReaders is how many connections serve reads of the lowest level at once.
const maxReaders = 4

// New returns the store in dir, without touching it.
func New(dir string) *Store {
	return &Store{database: &database{dir: dir, readSlots: make(chan struct{}, maxReaders)}}
}

// NewUnsynced is New for a database that will be thrown away. Its writes do not wait for the disk, and its files
// are not watched for damage.
func NewUnsynced(dir string) *Store {
	s := New(dir)
	s.unsynced = true
	return s
}

// At returns the same database, for work of that priority.
func (s *Store) At(level priority.Level) *Store { return &Store{s.database, level} }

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
	return api.Errorf(api.StoreUnavailable, "the gateway's database cannot be used: %v; check --state-dir",
		err).Because(err)
}

// open creates and migrates the database. The caller holds the mutex.
func (s *Store) open() error {
	ctx := context.Background()
	if err := s.makeDir(); err != nil {
		return unusable(err)
	}
	hold, err := lease.New(lease.Options{Dir: s.dir, Name: "schema"}).Acquire(ctx)
	if err != nil {
		return unusable(err)
	}
	defer hold.Release()
	if err := s.prepare(ctx); err != nil {
		return err
	}
	synchronous := "FULL"
	if s.unsynced {
		synchronous = "OFF"
	}
	db, err := connect(s.Path(), "mode=rw&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)"+
		"&_pragma=synchronous("+synchronous+")&_pragma=fullfsync(1)&_pragma=temp_store(MEMORY)")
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
	writer, err := newTx(db)
	if err != nil {
		return err
	}
	s.db, s.files, s.writer = db, files, writer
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
func (s *Store) Open() (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.db == nil {
		err = s.open()
	} else if !s.unsynced {
		err = s.checkOpen()
	}
	s.noteFailure(err)
	return err
}

// Close closes the database. Using the store opens it again. One that was lost stays open until
// the process ends, since closing would write its log into whatever file has taken its place.
func (s *Store) Close() error {
	s.using.Lock()
	defer s.using.Unlock()
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.db == nil {
		return nil
	}
	err := s.checkOpen()
	if err != nil {
		return err
	}
	for _, tx := range append(s.idle, s.writer) {
		err = errors.Join(err, tx.close())
	}
	err = errors.Join(err, s.db.Close())
	s.db, s.writer, s.idle = nil, nil, nil
	return err
}

// use runs work on a database that is open, and is still the file that it was.
func (s *Store) use(work func() error) error {
	s.using.RLock()
	defer s.using.RUnlock()
	err := s.Open()
	if err == nil {
		err = work()
	}
	s.noteFailure(err)
	return err
}

// withReader lends a connection of its own, so that no read delays a write.
func (s *Store) withReader(work func(*Tx) error) error {
	if s.level == priority.Read {
		s.readSlots <- struct{}{}
		defer func() { <-s.readSlots }()
	}
	return s.use(func() error {
		tx, err := s.takeReader()
		if err != nil {
			return err
		}
		defer func() {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.idle = append(s.idle, tx)
		}()
		return work(tx)
	})
}

func (s *Store) takeReader() (*Tx, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.idle) == 0 {
		return newTx(s.db)
	}
	tx := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return tx, nil
}

// Read runs queries that all see the same moment. work must not call the Store.
func (s *Store) Read(work func(*Tx) error) error {
	return s.withReader(func(tx *Tx) error { return tx.inTransaction("BEGIN", work) })
}

// Write runs work in one transaction, which is on disk when Write returns nil.
// It costs one disk sync. work must not call the Store.
func (s *Store) Write(work func(*Tx) error) error {
	_ = s.writing.Lock(priority.With(context.Background(), s.level)) // fails only when its context ends
	defer s.writing.Unlock()
	return s.use(func() error {
		if err := s.writer.inTransaction("BEGIN IMMEDIATE", work); err != nil {
			return err
		}
		return s.Open() // the file may have gone during the write
	})
}
