package runner

import (
	"math"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/store"
	"github.com/tickside/tickside/internal/platform/telemetry"
)

// lateAfter is how long after a bar's close, in seconds, a run that has not decided on it is late.
const lateAfter = 2 * api.Minute

// Publish adds the runs' gauges. They come from the database, so they show a run that no process is driving.
// /metrics needs no key, so they do not name the runs.
func (s *Service) Publish(metrics *telemetry.Metrics) {
	for _, status := range []api.RunStatus{api.RunPendingApproval, api.RunRunning, api.RunPaused} {
		metrics.Gauge("tickside_runs", "Strategy runs, by status.", map[string]string{"status": string(status)},
			func() float64 { return s.count(`body ->> 'status' = ?`, string(status)) })
	}
	metrics.Gauge("tickside_runs_late", "Strategy runs that are behind their bars, or cannot read them.", nil,
		s.countLate)
}

func (s *Service) countLate() float64 {
	return s.count(`body ->> 'status' IN ('running', 'paused') AND (
		body ->> 'nextClose' < ? OR body ->> 'problem' IS NOT NULL
		OR EXISTS (SELECT 1 FROM json_each(body, '$.books') WHERE value ->> 'problem' IS NOT NULL))`,
		s.Now().Unix()-lateAfter)
}

// count counts the runs that have not ended and whose state meets a condition. It is NaN if they cannot be read.
func (s *Service) count(condition string, argument any) float64 {
	rows, err := store.Query[float64](s.Store,
		`SELECT 0, json_quote(count(*)) FROM run_states WHERE run IN (SELECT run FROM run_symbols) AND `+condition,
		argument)
	switch {
	case err != nil:
		return math.NaN()
	case len(rows) == 0: // there is no database yet
		return 0
	}
	return rows[0].Body
}
