// Package reports keeps the newest backtest reports in the gateway's database.
package reports

import (
	"context"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
)

// Store holds at most api.MaxReports reports, of api.MaxReportsBytes together.
type Store struct {
	Store *store.Store
	Now   func() time.Time
}

const dropOldest = `DELETE FROM reports WHERE seq IN (
	SELECT seq FROM (
		SELECT seq, count(*) OVER newer AS number, sum(bytes) OVER newer AS total
		FROM reports WINDOW newer AS (ORDER BY seq DESC))
	WHERE number > ? OR total > ?)`

// Save answers save_report.
func (s *Store) Save(_ context.Context, report *api.Report) (*api.ReportEntry, error) {
	entry := &api.ReportEntry{ID: report.ID, SavedAt: s.Now().UTC().Truncate(time.Second)}
	return entry, s.Store.Write(func(tx *store.Tx) error {
		err := tx.Exec("INSERT OR REPLACE INTO reports (id, saved_at, bytes, text) VALUES (?, ?, ?, ?)",
			report.ID, entry.SavedAt.Format(time.RFC3339), len(report.Text), report.Text)
		if err != nil {
			return err
		}
		return tx.Exec(dropOldest, api.MaxReports, api.MaxReportsBytes)
	})
}

// Get answers get_reports.
func (s *Store) Get(_ context.Context, request *api.ReportsRequest) (*api.Reports, error) {
	query, args := "SELECT seq, json_object('id', id, 'savedAt', saved_at) FROM reports ORDER BY seq DESC", []any{}
	if request.ID != "" {
		query, args = "SELECT seq, json_object('id', id, 'savedAt', saved_at, 'text', text) FROM reports WHERE id = ?",
			[]any{request.ID}
	}
	result := &api.Reports{Reports: []api.ReportEntry{}}
	// Assistants list resources as they connect, which is no reason to create a database.
	if s.Store.Exists() {
		rows, err := store.Query[api.ReportEntry](s.Store, query, args...)
		if err != nil {
			return nil, err
		}
		result.Reports = store.Bodies(rows)
	}
	if request.ID != "" && len(result.Reports) == 0 {
		return nil, api.Errorf(api.NotFound,
			"there is no report %q; only the newest %d are kept, so run the backtest again", api.Excerpt(request.ID),
			api.MaxReports).At("id")
	}
	return result, nil
}
