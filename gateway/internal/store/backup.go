package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tickside/tickside/internal/platform/secretfile"
)

// Backup writes a checked copy of the database, as of one moment, to a private file. The file appears whole or
// not at all. It must be new, or with overwrite an earlier backup. The database is only read, so it is
// neither created nor migrated, and writers do not wait.
func (s *Store) Backup(ctx context.Context, path string, overwrite bool) error {
	if err := s.checkBackupSource(); err != nil {
		return err
	}
	if err := s.checkBackupTarget(path, overwrite); err != nil {
		return err
	}
	write := secretfile.CreateWith
	if overwrite {
		write = secretfile.ReplaceWith
	}
	err := write(path, func(draft string) error {
		if err := s.copyTo(ctx, draft); err != nil {
			return err
		}
		return finishBackup(ctx, draft)
	})
	if err != nil {
		return fmt.Errorf("cannot back up %s to %s: %w", s.Path(), path, err)
	}
	return nil
}

func (s *Store) checkBackupSource() error {
	if err := s.checkUnopened(); err != nil {
		return err
	}
	if _, err := os.Stat(s.Path()); err != nil {
		return fmt.Errorf("there is no database to back up: %w; give the gateway's --state-dir", err)
	}
	log, err := os.Stat(s.Path() + logSuffix)
	hasLog := err == nil && log.Size() > 0
	// If the generation cannot be read, a checkpoint is under way, or the copy will report the damage.
	_, replaced, _ := s.compareWithMarker()
	if replaced && hasLog {
		return fmt.Errorf("%s has been replaced, and the log beside it belongs to the database before; "+
			"start tickside on it once, then back it up", s.Path())
	}
	return nil
}

func (s *Store) checkBackupTarget(path string, overwrite bool) error {
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil {
		return fmt.Errorf("the backup's folder cannot be used: %w", err)
	}
	stateDir, err := os.Stat(s.dir)
	if err != nil {
		return err
	}
	name := strings.ToLower(filepath.Base(path))
	reserved := strings.HasPrefix(name, filepath.Base(s.Path())) || strings.HasPrefix(name, ".")
	if reserved && os.SameFile(folder, stateDir) {
		return fmt.Errorf("%s is a name that the gateway keeps for its own files; choose another", path)
	}
	existing, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case existing.IsDir():
		return fmt.Errorf("%s is a folder; name a file in it", path)
	case !existing.Mode().IsRegular() || !isBackup(path):
		return fmt.Errorf("%s exists and is not a backup, so it is left alone; choose another name", path)
	case !overwrite:
		return fmt.Errorf("%s exists; choose another name, or add --overwrite", path)
	}
	return nil
}

// isBackup reads the generation from the file's header: see https://www.sqlite.org/fileformat.html.
// A backup that has been restored and used no longer counts.
func isBackup(path string) bool {
	const magic, userVersionOffset = "SQLite format 3\x00", 60
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	header := make([]byte, userVersionOffset+4)
	_, err = io.ReadFull(file, header)
	version := int32(binary.BigEndian.Uint32(header[userVersionOffset:]))
	return err == nil && string(header[:len(magic)]) == magic && generation(version) == backupGeneration
}

func (s *Store) copyTo(ctx context.Context, path string) error {
	db, err := connect(s.Path(), "mode=ro&_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "VACUUM INTO ?", path)
	return errors.Join(err, db.Close())
}

// finishBackup marks a copy as a backup, and checks it.
func finishBackup(ctx context.Context, path string) error {
	db, err := connect(path, "mode=rw&_pragma=journal_mode(MEMORY)&_pragma=temp_store(MEMORY)")
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.ExecContext(ctx, backupGeneration.statement()); err != nil {
		return err
	}
	var format int
	if err := db.QueryRowContext(ctx, "SELECT max(version_id) FROM goose_db_version").Scan(&format); err != nil {
		return fmt.Errorf("it is not a Tickside database: %w", err)
	}
	var verdict string
	if err := db.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("the copy failed its integrity check: %s", verdict)
	}
	return nil
}

// adoptBackup gives a restored backup a generation of its own. The file is not yet in WAL mode,
// so the change is in the file itself before any log exists.
func (s *Store) adoptBackup(ctx context.Context) (generation, error) {
	db, err := connect(s.Path(), "mode=rw")
	if err != nil {
		return 0, err
	}
	first := firstGeneration()
	_, err = db.ExecContext(ctx, first.statement())
	return first, errors.Join(err, db.Close())
}

// markRestored tells each account's ledger that it may be behind its broker. It comes before anything that stops the
// file from being seen as a replacement, so that a crash cannot lose the mark.
func (s *Store) markRestored(ctx context.Context) error {
	db, err := connect(s.Path(), "mode=rw&_pragma=busy_timeout(10000)")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, `UPDATE accounts SET body = json_set(body, '$.restored', json('true'))`)
	return errors.Join(err, db.Close())
}
