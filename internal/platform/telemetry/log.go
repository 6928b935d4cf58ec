package telemetry

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/tickside/tickside/internal/platform/terminal"
)

// callMessage is the message of the line that each call gets.
const callMessage = "call"

// flushAfter is how long a call's line may wait for others. A write for each would be a sixth of a small call's cost.
const flushAfter = 20 * time.Millisecond

// StartLog makes JSON lines on w the default log. Call flush before the process ends.
func StartLog(w io.Writer, level slog.Level) (flush func()) {
	out := &batchWriter{to: terminal.Writer(w)}
	slog.SetDefault(slog.New(handler{slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level}), out}))
	return out.flush
}

// handler writes times in UTC, and lets only the routine lines of calls wait.
type handler struct {
	slog.Handler
	out *batchWriter
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	record.Time = record.Time.UTC()
	if record.Message != callMessage || record.Level > slog.LevelInfo {
		defer h.out.flush()
	}
	return h.Handler.Handle(ctx, record)
}

// batchWriter joins whole lines into few writes. Unlike a bufio.Writer, it works again after a failed one.
type batchWriter struct {
	to      io.Writer
	mutex   sync.Mutex
	waiting []byte
}

func (w *batchWriter) Write(line []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.waiting) == 0 {
		time.AfterFunc(flushAfter, w.flush)
	}
	w.waiting = append(w.waiting, line...)
	return len(line), nil
}

func (w *batchWriter) flush() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.waiting) > 0 {
		_, _ = w.to.Write(w.waiting) // there is nowhere to report a failure
		w.waiting = w.waiting[:0]
	}
}
