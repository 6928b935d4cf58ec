package bench_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/bench"
)

func TestOnlyPageRowsReachThePageAndReplaceOnlyTheirOwnTable(t *testing.T) {
	const other = "\nText.\n\n<!-- table: b -->\n| Kept |\n"
	page := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(page, []byte("# Page\n<!-- table: a -->\n| Old |\n|---|\n| 1 |\n"+other),
		0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(bench.PageVariable, page)
	t.Run("benchmark", func(t *testing.T) {
		table := bench.NewTable(t, "a", "Time", "Ratio")
		table.PageRow(bench.Time(12340*time.Nanosecond), bench.Ratio(time.Second, 4*time.Second))
		table.Row("Only", "printed")
		table.PageRowIf(false, "Only", "printed")
		table.PageRowIf(true, bench.Time(1500*time.Millisecond), bench.Number(1234.4))
		bench.NewTable(t, "not on the page", "Time").Row("1 s")
	})
	const want = "# Page\n<!-- table: a -->\n| Time | Ratio |\n|---|---|\n| 12.3 µs | 0.25 |\n| 1.50 s | 1234 |\n" +
		other
	if got, _ := os.ReadFile(page); string(got) != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
