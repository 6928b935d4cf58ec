package desk

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARestoreKeepsTheStopsAndRevivesNoEntry(t *testing.T) {
	t.Parallel()
	w, backup := onFake(t, basic), filepath.Join(t.TempDir(), "backup.db")
	w.place("buy 10 B stopLoss=90").ok()
	w.gtt("symbol=A side=buy quantity=4 triggerPrice=96 clientOrderID=entry").ok()
	w.must(w.store.Backup(t.Context(), backup, false))
	w.cancel(w.order("entry").OrderID).ok()
	w.must(w.store.Close())
	w.must(os.Rename(backup, w.store.Path()))
	w.restart()

	w.move("A", "95")
	w.move("B", "90")
	w.holds("flat")
	w.same("cancelled", w.order("entry").Status)
	w.mentions(w.status().HaltReason, "restored")
	w.resume()
	w.restart()
	w.place("buy 1 A").ok()
}
