package store

import (
	"context"
	"database/sql"
	"encoding/json"
)

// Tx runs statements. Each query text is prepared once, so it must be a
// constant, or one of a few. Statements are short and are never cancelled.
type Tx struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func newTx(db *sql.DB) (*Tx, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, unusable(err)
	}
	return &Tx{conn: conn, prepared: map[string]*sql.Stmt{}}, nil
}

func (tx *Tx) close() error {
	for _, statement := range tx.prepared {
		statement.Close()
	}
	return tx.conn.Close()
}

func (tx *Tx) inTransaction(begin string, work func(*Tx) error) error {
	if err := tx.Exec(begin); err != nil {
		return err
	}
	committed := false
	defer func() {
		if !committed {
			_ = tx.Exec("ROLLBACK") // SQLite may have done so already
		}
	}()
	err := work(tx)
	if err == nil {
		err = tx.Exec("COMMIT")
	}
	committed = err == nil
	return err
}

func (tx *Tx) statement(query string) (*sql.Stmt, error) {
	if statement, ok := tx.prepared[query]; ok {
		return statement, nil
	}
	statement, err := tx.conn.PrepareContext(context.Background(), query)
	if err == nil {
		tx.prepared[query] = statement
	}
	return statement, err
}

// Exec runs a statement.
func (tx *Tx) Exec(query string, args ...any) error {
	_, err := tx.Changes(query, args...)
	return err
}

// Changes runs a statement and counts the rows that it changed.
func (tx *Tx) Changes(query string, args ...any) (int64, error) {
	statement, err := tx.statement(query)
	if err != nil {
		return 0, unusable(err)
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, unusable(err)
	}
	return result.RowsAffected()
}

// Row is a JSON document and its place in its table.
type Row[Body any] struct {
	Seq  int64
	Body Body
}

// Bodies returns the rows' documents. It is never nil, so that JSON has a list.
func Bodies[Body any](rows []Row[Body]) []Body {
	bodies := make([]Body, len(rows))
	for i, row := range rows {
		bodies[i] = row.Body
	}
	return bodies
}

// Select runs a query whose columns are an integer and a JSON document.
func Select[Body any](tx *Tx, query string, args ...any) ([]Row[Body], error) {
	return SelectEncoded[Body](tx, json.Unmarshal, query, args...)
}

// SelectEncoded is Select for documents in another encoding.
func SelectEncoded[Body any](tx *Tx, decode func([]byte, any) error, query string, args ...any) ([]Row[Body], error) {
	statement, err := tx.statement(query)
	if err != nil {
		return nil, unusable(err)
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return nil, unusable(err)
	}
	defer rows.Close()
	var found []Row[Body]
	for rows.Next() {
		var row Row[Body]
		var document []byte
		err = rows.Scan(&row.Seq, &document)
		if err == nil {
			err = decode(document, &row.Body)
		}
		if err != nil {
			return nil, unusable(err)
		}
		found = append(found, row)
	}
	if err := rows.Err(); err != nil {
		return nil, unusable(err)
	}
	return found, nil
}

// Query is Select outside a transaction, for a read of one statement.
func Query[Body any](s *Store, query string, args ...any) (rows []Row[Body], err error) {
	err = s.withReader(func(tx *Tx) error {
		rows, err = Select[Body](tx, query, args...)
		return err
	})
	return rows, err
}

// Document encodes a value for a JSON column. Decimals keep every digit.
func Document(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err) // stored types hold no floats, maps with odd keys or cycles
	}
	return string(encoded)
}
