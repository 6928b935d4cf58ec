// Package bench is what the benchmarks share: their tables, a CPU clock, and a server for peers.
package bench

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// PageVariable names the environment variable that holds the path of docs/performance.md, if it is to be updated.
const PageVariable = "TICKSIDE_BENCH_PAGE"

// Table is a benchmark's output, in Markdown. A comparison with a peer also has a few rows on the page, where they
// follow the line <!-- table: NAME -->.
type Table struct {
	rows, pageRows string
}

// NewTable returns a table that is printed when tb ends. If PageVariable is set, its page rows are written too.
func NewTable(tb testing.TB, name string, header ...string) *Table {
	t := &Table{}
	head := "<!-- table: " + name + " -->\n" + line(header) + strings.Repeat("|---", len(header)) + "|\n"
	tb.Cleanup(func() {
		fmt.Print("\n", head, t.rows, "\n")
		if page := os.Getenv(PageVariable); page != "" && t.pageRows != "" {
			if err := replaceTable(page, head+t.pageRows); err != nil {
				tb.Error(err)
			}
		}
	})
	return t
}

// Row adds a row that is only printed.
func (t *Table) Row(cells ...string) {
	t.rows += line(cells)
}

// PageRow adds a row that is printed and belongs on the page.
func (t *Table) PageRow(cells ...string) {
	t.Row(cells...)
	t.pageRows += line(cells)
}

// PageRowIf adds a row that is printed, and that belongs on the page if onPage.
func (t *Table) PageRowIf(onPage bool, cells ...string) {
	if onPage {
		t.PageRow(cells...)
	} else {
		t.Row(cells...)
	}
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// replaceTable puts text in place of its first line and of the table rows that follow that line.
func replaceTable(path, text string) error {
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	marker, _, _ := strings.Cut(text, "\n")
	before, after, found := bytes.Cut(page, []byte(marker+"\n"))
	if !found {
		return fmt.Errorf("%s has no line %s", path, marker)
	}
	for bytes.HasPrefix(after, []byte("|")) {
		_, after, _ = bytes.Cut(after, []byte("\n"))
	}
	return os.WriteFile(path, []byte(string(before)+text+string(after)), 0o644)
}

// Number writes three significant digits, or every whole digit if there are more.
func Number(value float64) string {
	if value == 0 {
		return "0"
	}
	decimals := 2 - int(math.Floor(math.Log10(math.Abs(value))))
	return strconv.FormatFloat(value, 'f', max(decimals, 0), 64)
}

// Time writes a duration in the unit that suits it.
func Time(d time.Duration) string {
	switch {
	case d.Abs() >= time.Second:
		return Number(d.Seconds()) + " s"
	case d.Abs() >= time.Millisecond:
		return Number(d.Seconds()*1e3) + " ms"
	}
	return Number(d.Seconds()*1e6) + " µs"
}

// Ratio writes a ÷ b.
func Ratio(a, b time.Duration) string {
	return strconv.FormatFloat(float64(a)/float64(b), 'f', 2, 64)
}
