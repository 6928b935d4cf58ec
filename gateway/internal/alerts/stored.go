package alerts

import (
	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// insert stores an alert with its first states, in place of any of that name.
func insert(tx *store.Tx, d *definition, sources []string, states []state) (replaced bool, err error) {
	replaced, err = remove(tx, d.Name)
	if err == nil {
		err = checkRoom(tx, d.Name, len(states))
	}
	if err != nil {
		return false, err
	}
	added, err := store.Select[int](tx, `INSERT INTO alerts (name, sources, body) VALUES (?, ?, ?) RETURNING id, 0`,
		d.Name, store.Document(sources), store.Document(d))
	if err != nil {
		return false, err
	}
	for i := range states {
		if _, err := saveState(tx, added[0].Seq, &states[i]); err != nil {
			return false, err
		}
	}
	return replaced, nil
}

// checkRoom refuses an alert on that many symbols if it would pass the limit, once any of its name has gone.
func checkRoom(tx *store.Tx, name string, symbols int) error {
	// Counting a whole table is quick, and nearly always shows that there is room.
	counts, err := store.Select[int](tx, `SELECT (SELECT count(*) FROM alerts), (SELECT count(*) FROM alert_states)`)
	if err != nil || counts[0].Seq < api.MaxAlerts && counts[0].Body+symbols <= api.MaxAlerts {
		return err
	}
	counts, err = store.Select[int](tx, `SELECT 0, coalesce(sum(max(1,
		(SELECT count(*) FROM alert_states WHERE alert = id AND symbol != ''))), 0) FROM alerts WHERE name != ?`, name)
	if err != nil || counts[0].Body+max(symbols, 1) <= api.MaxAlerts {
		return err
	}
	return api.Errorf(api.TooLarge, "there can be %d alerts, counting each once for each symbol, and there are "+
		"already %d; delete some with delete_alert, such as those that have fired or expired",
		api.MaxAlerts, counts[0].Body).At("symbols")
}

// remove deletes the alert of a name, and reports whether there was one.
func remove(tx *store.Tx, name string) (bool, error) {
	if err := tx.Exec(`DELETE FROM alert_states WHERE alert = (SELECT id FROM alerts WHERE name = ?)`,
		name); err != nil {
		return false, err
	}
	count, err := tx.Changes(`DELETE FROM alerts WHERE name = ?`, name)
	return count > 0, err
}

// saveState stores a state, and reports whether its alert still exists.
func saveState(tx *store.Tx, id int64, s *state) (bool, error) {
	count, err := tx.Changes(
		`INSERT OR REPLACE INTO alert_states (alert, symbol, body) SELECT id, ?, ? FROM alerts WHERE id = ?`,
		stateKey(s.Symbol), store.Document(s), id)
	return count > 0, err
}

// revision changes whenever an alert is set or deleted.
type revision struct {
	newest int64
	count  int
}

func readRevision(db *store.Store) (revision, error) {
	rows, err := store.Query[int](db, `SELECT coalesce((SELECT max(id) FROM alerts), 0), (SELECT count(*) FROM alerts)`)
	if err != nil {
		return revision{}, err
	}
	return revision{rows[0].Seq, rows[0].Body}, nil
}

// readSources returns the feeds and folders that the alerts were set on.
func readSources(db *store.Store) ([]string, error) {
	rows, err := store.Query[string](db, `SELECT DISTINCT 0, json_quote(value)
		FROM (SELECT DISTINCT sources FROM alerts), json_each(sources)`)
	return store.Bodies(rows), err
}
