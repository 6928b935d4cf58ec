package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/platform/secretfile"
)

// markerName is a file that shows that the directory has had a database. It holds the generation
// of the last checkpoint. Its name does not match tickside.db*, so that it outlives their removal.
const markerName = ".tickside-created"

// SQLite keeps its write-ahead log, and the log's index, beside the database under these suffixes.
const (
	logSuffix   = "-wal"
	indexSuffix = "-shm"
)

// generation is the database's user_version. It starts at a random number and rises by one at each
// checkpoint, so it tells the file from an older copy and from another database. 0 is unknown.
type generation int64

// backupGeneration marks a backup that has not been used. It follows no other, so a backup is always seen as
// a replacement when it is restored, and the log of the database before is never applied to it.
const backupGeneration generation = -1

func firstGeneration() generation { return 1 + rand.N[generation](1<<30) }

func (g generation) next() generation {
	if g == 0 {
		return firstGeneration()
	}
	return g + 1
}

// follows reports whether a file that was at the earlier generation can have reached this one.
func (g generation) follows(earlier generation) bool {
	const mostUnseenCheckpoints = 1 << 24
	return g != backupGeneration && (earlier == 0 || earlier <= g && g < earlier+mostUnseenCheckpoints)
}

func (g generation) statement() string { return fmt.Sprintf("PRAGMA user_version = %d", g) }

func connect(path, options string) (*sql.DB, error) {
	return sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+options)
}

// fileGeneration reads the database's own file, leaving out the log. SQLite does the
// reading, since closing the file in any other way would drop this process's POSIX locks on it.
func (s *Store) fileGeneration() (found generation, err error) {
	db, err := connect(s.Path(), "mode=ro&immutable=1")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRow("PRAGMA user_version").Scan(&found)
	return found, err
}

// hasResultCode reports whether err is SQLite's, with that primary result code.
func hasResultCode(err error, code int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == code
}

func (s *Store) markerPath() string { return filepath.Join(s.dir, markerName) }

func (s *Store) writeMarker(g generation) error {
	return secretfile.Replace(s.markerPath(), fmt.Appendln(nil, g))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// lost reports a database that is no longer there.
func (s *Store) lost(how string) error {
	return api.Errorf(api.StoreUnavailable, "the gateway's database %s %s. Stop every tickside that uses it. "+
		"Then copy a backup to that path; or, to start afresh with no orders, positions or halts, "+
		"delete tickside.db* and %s in that folder", s.Path(), how, markerName)
}

// checkUnopened refuses a directory whose database has gone.
func (s *Store) checkUnopened() error {
	info, err := os.Stat(s.Path())
	switch {
	case errors.Is(err, fs.ErrNotExist) && s.Exists():
		return s.lost("is missing")
	case err == nil && info.Size() == 0:
		return s.lost("is empty")
	}
	return nil
}

// prepare creates the database in a new directory, or checks the one that is there. The caller holds the schema lock.
func (s *Store) prepare(ctx context.Context) error {
	if err := s.checkUnopened(); err != nil {
		return err
	}
	if !s.Exists() {
		if err := s.create(ctx); err != nil {
			return unusable(err)
		}
	}
	found, replaced, err := s.compareWithMarker()
	if err != nil {
		return nil //nolint:nilerr // a checkpoint is unfinished, which opening repairs, or opening reports the damage
	}
	if replaced {
		err = s.setLogAside()
	}
	if err == nil && replaced {
		err = s.markRestored(ctx)
	}
	if err == nil && found == backupGeneration {
		found, err = s.adoptBackup(ctx)
	}
	if err == nil && (replaced || !exists(s.markerPath())) {
		err = s.writeMarker(found)
	}
	if err != nil {
		return unusable(err)
	}
	return nil
}

// compareWithMarker returns the file's generation, and whether it is another file than the one last used here.
func (s *Store) compareWithMarker() (found generation, replaced bool, err error) {
	// The marker is read first: another process's checkpoint moves the file on, and only then the marker.
	marker, _ := os.ReadFile(s.markerPath())
	marked, _ := strconv.ParseInt(strings.TrimSpace(string(marker)), 10, 64) // 0, unknown, if it cannot be read
	found, err = s.fileGeneration()
	return found, err == nil && !found.follows(generation(marked)), err
}

// create builds the database under another name, so that a crash never leaves an empty one.
func (s *Store) create(ctx context.Context) error {
	draft := filepath.Join(s.dir, ".tickside-draft")
	// Created here so that it, and the log that copies its mode, are private.
	file, err := os.OpenFile(draft, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	db, err := connect(draft, "_pragma=journal_mode(MEMORY)&_pragma=synchronous(OFF)")
	if err == nil {
		_, err = db.ExecContext(ctx, firstGeneration().statement())
		err = errors.Join(err, migrate(ctx, db), db.Close(), file.Sync())
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, s.Path())
}

// setLogAside keeps the log of a replaced database from being applied to its replacement, which would corrupt it.
func (s *Store) setLogAside() error {
	slog.Warn("the database was restored or replaced since it was last used", "path", s.Path())
	for _, suffix := range []string{logSuffix, indexSuffix} {
		err := os.Rename(s.Path()+suffix, s.Path()+suffix+".replaced")
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// openFiles are the files that a connection has open, as last seen.
type openFiles struct {
	database, log, index fs.FileInfo
	generation           generation
	// overwritten stays set, as the connection's cached pages no longer match the file.
	overwritten error
}

func (s *Store) statFiles() (*openFiles, error) {
	database, databaseErr := os.Stat(s.Path())
	log, logErr := os.Stat(s.Path() + logSuffix)
	index, indexErr := os.Stat(s.Path() + indexSuffix)
	return &openFiles{database: database, log: log, index: index}, errors.Join(databaseErr, logErr, indexErr)
}

// checkOpen refuses to go on with files that no other process, and no restart, would see. The caller holds the mutex.
func (s *Store) checkOpen() error {
	seen := s.files
	if seen.overwritten != nil {
		return seen.overwritten
	}
	now, err := s.statFiles()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s.lost("or its log was deleted while in use")
	case err != nil:
		return unusable(err)
	case !os.SameFile(seen.database, now.database), !os.SameFile(seen.log, now.log),
		!os.SameFile(seen.index, now.index):
		return s.lost("was replaced while in use")
	case now.database.Size() < seen.database.Size():
		seen.overwritten = s.lost("was cut short while in use")
		return seen.overwritten
	case now.database.ModTime().Equal(seen.database.ModTime()):
		return nil
	}
	// Any process's checkpoint changes the file, and so does a copy over it.
	found, err := s.fileGeneration()
	switch {
	case hasResultCode(err, sqlite3.SQLITE_NOTADB), err == nil && !found.follows(seen.generation):
		seen.overwritten = s.lost("was overwritten while in use")
	case err == nil: // otherwise a checkpoint is under way, and the next call looks again
		seen.database, seen.generation = now.database, found
	}
	return seen.overwritten
}
