package barstore

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const schema = `
CREATE TABLE IF NOT EXISTS series (
	id INTEGER PRIMARY KEY,
	source TEXT NOT NULL,
	symbol TEXT NOT NULL,
	variant TEXT NOT NULL,
	used INTEGER NOT NULL, -- Unix seconds
	UNIQUE (source, symbol, variant)
);
CREATE TABLE IF NOT EXISTS chunks (
	series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
	first INTEGER NOT NULL, -- the starts of its first and last bars, in Unix seconds
	last INTEGER NOT NULL,
	data BLOB NOT NULL,
	UNIQUE (series, first)
);
CREATE TABLE IF NOT EXISTS notes (
	series INTEGER PRIMARY KEY REFERENCES series ON DELETE CASCADE,
	data BLOB NOT NULL
)`

// Nothing is synced to the disk: the checksums find what a power cut damages. A busy
// database is not worth a long wait, since the bars can be fetched.
const options = "mode=rw&_pragma=busy_timeout(1000)&_pragma=synchronous(OFF)&_pragma=foreign_keys(1)"

// read runs a transaction if the database exists, and reports whether it succeeded.
func (s *Store) read(ctx context.Context, work func(*sql.Tx) error) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if info, err := os.Stat(s.path); err != nil || info.Size() == 0 {
		return false
	}
	return s.succeeded(ctx, s.transact(ctx, options, work))
}

// write runs a transaction, creating the database if it is missing.
func (s *Store) write(ctx context.Context, work func(*sql.Tx) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.create()
	if err == nil {
		err = s.transact(ctx, options+"&_txlock=immediate", func(tx *sql.Tx) error {
			if _, err := tx.ExecContext(ctx, schema); err != nil {
				return err
			}
			return work(tx)
		})
	}
	s.succeeded(ctx, err)
}

// create makes the file private, which SQLite would not.
func (s *Store) create() error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// transact opens the file anew each time, so that anyone may delete it at any time.
func (s *Store) transact(ctx context.Context, options string, work func(*sql.Tx) error) error {
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(s.path)}).EscapedPath()+"?"+options)
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // closing the database rolls back too
		return err
	}
	return tx.Commit()
}

// succeeded logs the first of a row of failures, and deletes a damaged database.
func (s *Store) succeeded(ctx context.Context, err error) bool {
	if ctx.Err() != nil {
		return false
	}
	failedBefore := s.failing.Swap(err != nil)
	if err != nil && !failedBefore {
		slog.Warn("the bar store cannot be used, so bars are fetched", "path", s.path, "error", err.Error())
	}
	if isDamage(err) {
		_ = os.Remove(s.path) // if it stays, bars go on being fetched
	}
	return err == nil
}

func isDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code := failure.Code() & 0xff
		// The generic error is that of tables that are missing or different.
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_ERROR
	}
	return errors.Is(err, errDamaged)
}
