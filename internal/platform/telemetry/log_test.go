package telemetry_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tickside/tickside/internal/platform/telemetry"
)

// writes records each write apart.
type writes chan string

func (w writes) Write(p []byte) (int, error) {
	w <- string(bytes.Clone(p))
	return len(p), nil
}

func TestOnlyRoutineCallsWaitToBeLogged(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	synctest.Test(t, func(t *testing.T) {
		log := make(writes, 10)
		flush := telemetry.StartLog(log, slog.LevelInfo)
		call := func() {
			_ = telemetry.NewMetrics().
				Recorder("sidecar", slog.LevelInfo).
				Observe(t.Context(), "health", func() error { return nil })
		}
		expect := func(after string, lines int) {
			t.Helper()
			synctest.Wait()
			if len(log) != 1 {
				t.Fatalf("%d writes after %s", len(log), after)
			}
			if got := <-log; strings.Count(got, `{"time":"2000-01-01T00:00:00`) != lines ||
				strings.Count(got, "Z\",") != lines {
				t.Errorf("after %s: %s", after, got)
			}
		}
		call()
		call()
		time.Sleep(20 * time.Millisecond)
		expect("a wait", 2)
		call()
		slog.Warn("gateway down")
		expect("a warning", 2)
		call()
		flush()
		expect("a flush", 1)
	})
}
