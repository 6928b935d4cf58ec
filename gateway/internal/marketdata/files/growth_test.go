package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/internal/trading/barfile"
)

// longRows of flat's make a file longer than smallFileBytes.
const longRows = 10_000

func minuteRow(minute int, price string) string {
	at := time.Unix(monday+int64(minute)*api.Minute, 0).UTC()
	return fmt.Sprintf("%s,%[2]s,%[2]s,%[2]s,%[2]s,1\n", at.Format(time.RFC3339), price)
}

func appendTo(f *Feed, name, text string) error {
	file, err := os.OpenFile(filepath.Join(f.folder.path, name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

func TestAGrowingFileIsParsedOnce(t *testing.T) {
	f := open(t, map[string]string{"A.csv": flat(api.Minute, longRows, "10")})
	parses := afterEachRead(f, func(int64) error { return nil })
	wantLast(t, f, "A", "10")
	for i := range 20 {
		must(t, appendTo(f, "A.csv", minuteRow(longRows+i, fmt.Sprint(11+i))))
		wantLast(t, f, "A", fmt.Sprint(11+i))
	}
	if parses.Load() != 1 {
		t.Errorf("got %d parses", parses.Load())
	}
}

func TestASmallFileIsReadAtOnceOnlyIfItGainedWholeLines(t *testing.T) {
	start, row := flat(api.Minute, 3, "10"), minuteRow(3, "11")
	for name, test := range map[string]struct {
		before, after string
		isReadAtOnce  bool
	}{
		"a whole row":       {start, start + row, true},
		"half a row":        {start, start + row[:25], false},
		"no line break":     {start, start + strings.TrimSpace(row), false},
		"the rest of a row": {start + strings.TrimSpace(row), start + row, false},
		"a revised row":     {start, flat(api.Minute, 3, "12") + row, false},
		"a cut":             {start + row, start, false},
	} {
		f := open(t, map[string]string{"A.csv": test.before})
		file := &file{name: "A.csv", path: filepath.Join(f.folder.path, "A.csv"), changed: &f.folder.changed}
		_, err := file.load(t.Context(), f.read)
		must(t, err)
		write(t, f, "A.csv", test.after)
		got, err := file.load(t.Context(), f.read)
		must(t, err)
		if got.isExtension != test.isReadAtOnce {
			t.Errorf("%s: read at once is %v", name, got.isExtension)
		}
	}
}

func TestARewriteInTheSameClockStepAsANewRowIsNoticed(t *testing.T) {
	start := flat(api.Minute, 3, "10")
	f := open(t, map[string]string{"A.csv": start})
	wantLast(t, f, "A", "10")
	parses := afterEachRead(f, func(int64) error { return nil })
	path := filepath.Join(f.folder.path, "A.csv")
	must(t, appendTo(f, "A.csv", minuteRow(3, "11")))
	appended, err := os.Stat(path)
	must(t, err)
	wantLast(t, f, "A", "11")
	wantLast(t, f, "A", "11")
	if parses.Load() != 1 {
		t.Errorf("got %d parses of one version", parses.Load())
	}
	if time.Since(appended.ModTime()) >= clockTick {
		t.Skip("the clock has moved on, so a rewrite would have a later time")
	}
	write(t, f, "A.csv", start+minuteRow(3, "12"))
	must(t, os.Chtimes(path, time.Time{}, appended.ModTime()))
	wantLast(t, f, "A", "12")
}

func TestALongFileThatIsRewrittenOrCutIsNoticed(t *testing.T) {
	start := flat(api.Minute, longRows, "10")
	f := open(t, map[string]string{"A.csv": start})
	wantLast(t, f, "A", "10")
	must(t, appendTo(f, "A.csv", minuteRow(longRows, "11")))
	wantLast(t, f, "A", "11")
	write(t, f, "A.csv", start+minuteRow(longRows, "12"))
	wantLast(t, f, "A", "12")

	revised := strings.Replace(start, minuteRow(5000, "10"), minuteRow(5000, "99"), 1)
	write(t, f, "A.csv", revised+minuteRow(longRows, "12")+minuteRow(longRows+1, "13"))
	prices, err := f.PriceHistory(t.Context(), "A", 0)
	if err != nil || prices.Bars.Close[5000] != 99 || prices.Files[0].CutShort {
		t.Fatalf("the revision was missed: %v", err)
	}

	write(t, f, "A.csv", revised)
	for _, added := range []string{"", minuteRow(longRows, "12")} {
		must(t, appendTo(f, "A.csv", added))
		if prices, err = f.PriceHistory(t.Context(), "A", feed.Latest); err != nil || !prices.Files[0].CutShort {
			t.Fatalf("the cut was missed: %v", err)
		}
	}
}

func TestAFileThatGrowsDuringEveryReadIsServed(t *testing.T) {
	for _, unfinished := range []int{0, 15} { // bytes of the next row that the writer has flushed
		rest := minuteRow(3, "10")[unfinished:]
		f := open(t, map[string]string{"A.csv": flat(api.Minute, 3, "10") + minuteRow(3, "10")[:unfinished]})
		afterEachRead(f, func(count int64) error {
			next := minuteRow(3+int(count), "10")
			defer func() { rest = next[unfinished:] }()
			return appendTo(f, "A.csv", rest+next[:unfinished])
		})
		wantLast(t, f, "A", "10")
	}
}

func TestAChangeBetweenTheSampledBlocksIsNoticedSoon(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes 10 MB")
	}
	const rows = 300_000
	start := flat(api.Minute, rows, "10")
	if len(start) < 2*barfile.SampledBytes {
		t.Fatal("the whole file would be compared at once")
	}
	f := open(t, map[string]string{"A.csv": start})
	wantLast(t, f, "A", "10")
	const changed = 3000 // in the second block
	write(t, f, "A.csv", strings.Replace(start, minuteRow(changed, "10"), minuteRow(changed, "99"), 1)+
		minuteRow(rows, "11"))
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		prices, err := f.PriceHistory(t.Context(), "A", 0)
		must(t, err)
		if prices.Bars.Close[changed] == 99 {
			return
		}
	}
	t.Error("the change was never noticed")
}

func TestAnUnfinishedRowGivesHistoryButNoPriceToTradeAt(t *testing.T) {
	f := open(t, map[string]string{"A.csv": flat(api.Minute, longRows, "10")})
	wantLast(t, f, "A", "10")
	row := minuteRow(longRows, "11")
	must(t, appendTo(f, "A.csv", row[:25]))
	series, err := history(t, f, "A", "1m")
	if err != nil || !strings.Contains(fmt.Sprint(series.Warnings), "unfinished") {
		t.Errorf("got %q, %v", series.Warnings, err)
	}
	_, err = f.PriceHistory(t.Context(), "A", feed.Latest)
	wantError(t, err, api.BadData, "unfinished")
	must(t, appendTo(f, "A.csv", row[25:]))
	wantLast(t, f, "A", "11")
}
