// Package barstore keeps the closed bars of outside services in a database that several processes may share.
// It is only a cache, so no method fails: what cannot be read is absent, and what cannot be written is not kept.
//
// Bars are stored in chunks, and each chunk begins with the last bar of the one before. Two chunks are read as
// one run only if they agree on that bar. So whichever chunks are evicted, or written by another process after a
// split, a run has no gap and no change of scale.
package barstore

import (
	"context"
	"database/sql"
	"math"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tickside/tickside/api"
)

const (
	// FileName is the database's name in the state directory.
	FileName = "bars.db"
	// DefaultMaxBytes holds about 11 million bars.
	DefaultMaxBytes = 512 << 20
)

// Key names a series.
type Key struct {
	// Source tells apart services, and their addresses and accounts.
	Source string
	Symbol string
	// Variant is everything else that decides the bars, such as their timeframe.
	Variant string
}

// Store is safe for concurrent use.
type Store struct {
	path     string
	maxBytes int64
	now      func() time.Time

	mu      sync.RWMutex // spares this process's transactions from polling for SQLite's locks
	failing atomic.Bool
}

// New returns the store in a directory. Nothing is created until bars are saved.
func New(dir string, maxBytes int64, now func() time.Time) *Store {
	return &Store{path: filepath.Join(dir, FileName), maxBytes: maxBytes, now: now}
}

// Load returns the newest run that begins before to, cut to its newest limit bars in from..to.
// ok is false if there are none.
func (s *Store) Load(ctx context.Context, key Key, from, to int64, limit int) (_ Run, ok bool) {
	var (
		chunks []Run // newest first
		stale  bool
	)
	ok = s.read(ctx, func(tx *sql.Tx) error {
		count := 0
		err := eachChunk(ctx, tx, key, from, to-1, func(chunk Run) bool {
			if len(chunks) > 0 && !chunk.Meets(chunks[len(chunks)-1]) {
				return false
			}
			inRange, _ := slices.BinarySearch(chunk.Bars.Time, to+1)
			chunks = append(chunks, chunk.Slice(0, inRange))
			count += inRange - 1
			return count < limit
		})
		if err != nil || len(chunks) == 0 {
			return err
		}
		return tx.QueryRowContext(ctx, "SELECT used < ? FROM series WHERE source = ? AND symbol = ? AND variant = ?",
			s.now().Unix()-api.Hour, key.Source, key.Symbol, key.Variant).Scan(&stale)
	})
	if !ok || len(chunks) == 0 {
		return Run{}, false
	}
	if stale {
		s.write(ctx, func(tx *sql.Tx) error {
			_, err := s.markUsed(ctx, tx, key)
			return err
		})
	}
	slices.Reverse(chunks)
	run := Join(chunks...)
	count := run.Bars.Len()
	start, _ := slices.BinarySearch(run.Bars.Time, from)
	switch {
	case start == count:
		return Run{}, false
	case count-start > limit:
		run = run.Slice(count-limit, count)
	case start > 0: // the bar before shows that there is no other since from
		run = run.Slice(start, count)
		run.From, run.Checked = from, s.now().Unix()
	}
	return run, true
}

// eachChunk visits the chunks that span any time in from..to, newest first, until visit returns false.
func eachChunk(ctx context.Context, tx *sql.Tx, key Key, from, to int64, visit func(Run) bool) error {
	rows, err := tx.QueryContext(ctx, `
		SELECT data FROM chunks JOIN series ON series.id = chunks.series
		WHERE source = ? AND symbol = ? AND variant = ? AND last >= ? AND first <= ? ORDER BY first DESC`,
		key.Source, key.Symbol, key.Variant, from, to)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var data []byte
		if err := rows.Scan(&data); err != nil {
			return err
		}
		chunk, err := decode(key, data)
		if err != nil {
			return err
		}
		if chunk.first() > to {
			return errDamaged
		}
		if !visit(chunk) {
			break
		}
	}
	return rows.Err()
}

// Save stores a run of one or more bars in place of those that it spans.
// If it disagrees with any of them, the symbol's other bars are dropped.
func (s *Store) Save(ctx context.Context, key Key, run Run) {
	if most := int(min(s.maxBytes/2/api.PackedBarBytes, math.MaxInt32)); run.Bars.Len() > most {
		run = run.Slice(run.Bars.Len()-most, run.Bars.Len())
	}
	s.write(ctx, func(tx *sql.Tx) error {
		merged, agrees := run, true
		err := eachChunk(ctx, tx, key, run.first(), run.last(), func(chunk Run) bool {
			merged, agrees = merge(merged, chunk)
			return agrees
		})
		if err == nil && !agrees {
			merged, err = run, dropSymbol(ctx, tx, key)
		}
		if err != nil {
			return err
		}
		if err := s.replace(ctx, tx, key, merged); err != nil {
			return err
		}
		return s.evict(ctx, tx)
	})
}

// merge extends a run by a stored chunk that overlaps it, and reports whether they agree.
func merge(run, chunk Run) (_ Run, agrees bool) {
	earlier, later := run, chunk
	if chunk.first() < run.first() || chunk.first() == run.first() && chunk.From < run.From {
		earlier, later = chunk, run
	}
	switch {
	case !earlier.Meets(later):
		return run, false
	case later.last() <= earlier.last():
		return earlier, true
	}
	return Join(earlier, later), true
}

// replace writes a run that holds every chunk that begins in it, except one that begins at its last bar.
func (s *Store) replace(ctx context.Context, tx *sql.Tx, key Key, run Run) error {
	id, err := s.markUsed(ctx, tx, key)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, "DELETE FROM chunks WHERE series = ? AND first >= ? AND last <= ?",
		id, run.first(), run.last())
	if err != nil {
		return err
	}
	for start := 0; start < max(run.Bars.Len()-1, 1); start += chunkBars - 1 {
		chunk := run.Slice(start, min(start+chunkBars, run.Bars.Len()))
		data, err := chunk.encode(key)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO chunks VALUES (?, ?, ?, ?)",
			id, chunk.first(), chunk.last(), data)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) markUsed(ctx context.Context, tx *sql.Tx, key Key) (id int64, err error) {
	err = tx.QueryRowContext(ctx, `
		INSERT INTO series (source, symbol, variant, used) VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET used = excluded.used RETURNING id`,
		key.Source, key.Symbol, key.Variant, s.now().Unix()).Scan(&id)
	return id, err
}

// evict deletes the oldest bars of the least recently used series until the rest fit. SQLite reuses their pages.
func (s *Store) evict(ctx context.Context, tx *sql.Tx) error {
	for {
		var size int64
		err := tx.QueryRowContext(ctx, `
			SELECT (page_count - freelist_count) * page_size
			FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&size)
		if err != nil || size <= s.maxBytes {
			return err
		}
		var id int64
		if err := tx.QueryRowContext(ctx, "SELECT id FROM series ORDER BY used, id LIMIT 1").Scan(&id); err != nil {
			return err
		}
		for _, statement := range []string{
			"DELETE FROM chunks WHERE series = ?1 AND first = (SELECT min(first) FROM chunks WHERE series = ?1)",
			"DELETE FROM series WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM chunks WHERE series = ?1)",
		} {
			if _, err := tx.ExecContext(ctx, statement, id); err != nil {
				return err
			}
		}
	}
}

// Drop deletes every variant of the key's symbol at its source.
func (s *Store) Drop(ctx context.Context, key Key) {
	s.write(ctx, func(tx *sql.Tx) error { return dropSymbol(ctx, tx, key) })
}

func dropSymbol(ctx context.Context, tx *sql.Tx, key Key) error {
	_, err := tx.ExecContext(ctx, "DELETE FROM series WHERE source = ? AND symbol = ?", key.Source, key.Symbol)
	return err
}
