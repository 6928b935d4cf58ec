package store

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tickside/tickside/api"
)

const (
	// maintainEvery is also how long writes must pause before a checkpoint.
	maintainEvery = 200 * time.Millisecond
	// probeEvery is how often the disk is tried, and the longest that steady writes put a checkpoint off.
	probeEvery = 3 * time.Second
	// probeBytes is about what an order adds to the log.
	probeBytes = 128 << 10
)

// Usable reports whether the database can be read and written, as far as is known. It never waits.
func (s *Store) Usable() bool {
	if s.failing.Load() {
		return false
	}
	if !s.mutex.TryLock() {
		return true // the call under way makes the same check
	}
	defer s.mutex.Unlock()
	if s.db == nil {
		return s.checkUnopened() == nil
	}
	return s.checkOpen() == nil
}

// noteFailure makes Usable false until Maintain finds that the store works.
func (s *Store) noteFailure(err error) {
	if api.HasCode(err, api.StoreUnavailable) {
		s.failing.Store(true)
	}
}

// Maintain runs until ctx ends. Soon after writes it moves the log into the database's file, so
// that a copy of that file alone is a backup. It also keeps Usable true to the state of the disk.
func (s *Store) Maintain(ctx context.Context) {
	ticker := time.NewTicker(maintainEvery)
	defer ticker.Stop()
	var before fs.FileInfo
	probed, reported := time.Now(), false
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		failing := s.failing.Load()
		if !failing && !s.Exists() {
			continue
		}
		log, err := os.Stat(s.Path() + logSuffix)
		pending := err == nil && log.Size() > 0
		paused := pending && before != nil && log.Size() == before.Size() && log.ModTime().Equal(before.ModTime())
		before = log
		if !failing && !paused && time.Since(probed) < probeEvery {
			continue
		}
		probed = time.Now()
		err = s.maintain(failing || pending)
		if err != nil || failing {
			s.failing.Store(err != nil)
		}
		switch {
		case err != nil && !reported:
			slog.Error("the database is unavailable", "error", err.Error())
		case err == nil && reported:
			slog.Info("the database is available again")
		}
		reported = err != nil
	}
}

func (s *Store) maintain(checkpoint bool) error {
	err := s.Open()
	if err != nil {
		return err
	}
	if checkpoint {
		err = s.checkpoint()
	}
	if err == nil {
		err = s.probeDisk()
	}
	if err != nil && !hasResultCode(err, sqlite3.SQLITE_BUSY) { // when busy, another connection is writing
		return unusable(err)
	}
	return nil
}

// checkpoint has a connection of its own, which waits for nobody, so that orders do not queue behind its syncs.
func (s *Store) checkpoint() error {
	db, err := connect(s.Path(),
		"mode=rw&_txlock=immediate&_pragma=synchronous(NORMAL)&_pragma=checkpoint_fullfsync(1)")
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	var current generation
	err = tx.QueryRow("PRAGMA user_version").Scan(&current)
	next := current.next()
	if err == nil {
		_, err = tx.Exec(next.statement())
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	// PASSIVE copies the pages while writers go on, which leaves TRUNCATE, which excludes them, little to do.
	var blocked, frames, copied int
	for _, mode := range []string{"PASSIVE", "TRUNCATE"} {
		if err := db.QueryRow("PRAGMA wal_checkpoint("+mode+")").Scan(&blocked, &frames, &copied); err != nil {
			return err
		}
	}
	if blocked != 0 {
		return nil // the log is not empty, so the next round tries again
	}
	if err := s.Open(); err != nil { // the marker must not describe a file that has just been replaced
		return err
	}
	return s.writeMarker(next)
}

// probeDisk finds a full or read-only disk before an order does.
func (s *Store) probeDisk() error {
	file, err := os.CreateTemp(s.dir, ".tickside-probe-*")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, probeBytes))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}
