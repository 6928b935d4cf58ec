package desk

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARestoreKeepsTheStopsAndRevivesNoEntry(t *testing.T) {
	t.Parallel()
	backUp := func(w *world, path string) { w.must(w.store.Backup(t.Context(), path, false)) }
	copyFile := func(w *world, path string) {
		w.must(w.store.Close())
		contents, err := os.ReadFile(w.store.Path())
		w.must(err)
		w.must(os.WriteFile(path, contents, 0o600))
		w.restart()
	}
	for _, save := range []func(*world, string){backUp, copyFile} {
		w, path := onFake(t, basic), filepath.Join(t.TempDir(), "copy.db")
		w.place("buy 10 B stopLoss=90").ok()
		w.gtt("symbol=A side=buy quantity=4 triggerPrice=96 clientOrderID=entry").ok()
		save(w, path)
		w.cancel("clientOrderID=entry").ok()
		w.must(w.store.Close())
		w.must(os.Rename(path, w.store.Path()))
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
}
