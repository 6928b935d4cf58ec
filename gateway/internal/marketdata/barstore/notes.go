package barstore

import (
	"context"
	"database/sql"
	"errors"
)

// LoadNote returns what SaveNote stored under a key, or nil.
func (s *Store) LoadNote(ctx context.Context, key Key) (note []byte) {
	s.read(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `
			SELECT data FROM notes JOIN series ON series.id = notes.series
			WHERE source = ? AND symbol = ? AND variant = ?`, key.Source, key.Symbol, key.Variant).Scan(&note)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return note
}

// SaveNote stores a few bytes about a symbol. They are dropped with its bars.
func (s *Store) SaveNote(ctx context.Context, key Key, note []byte) {
	s.write(ctx, func(tx *sql.Tx) error {
		id, err := s.markUsed(ctx, tx, key)
		if err == nil {
			_, err = tx.ExecContext(ctx, "INSERT OR REPLACE INTO notes VALUES (?, ?)", id, note)
		}
		return err
	})
}
