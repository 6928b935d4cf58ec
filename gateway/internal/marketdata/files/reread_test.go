package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tickside/tickside/api"
)

// settle ages the folder, so that its listing is kept between calls.
func settle(t testing.TB, f *Feed) {
	t.Helper()
	must(t, os.Chtimes(f.folder.path, time.Time{}, time.Unix(monday, 0)))
}

// afterEachRead counts parses, and lets hook act or fail as each one ends.
func afterEachRead(f *Feed, hook func(count int64) error) *atomic.Int64 {
	read, count := f.read, new(atomic.Int64)
	f.read = func(name string, file *io.SectionReader, isGrowing bool) (content, error) {
		content, err := read(name, file, isGrowing)
		return content, errors.Join(err, hook(count.Add(1)))
	}
	return count
}

func TestTheNextCallSeesEveryChange(t *testing.T) {
	for _, prepare := range []func(testing.TB, *Feed){settle, func(testing.TB, *Feed) {}} {
		f := open(t, nil)
		prepare(t, f)
		_, err := f.Quote(t.Context(), "A")
		wantError(t, err, api.UnknownSymbol)
		for _, price := range []string{"1", "2", "3"} {
			write(t, f, "A.csv", flat(api.Day, 3, price))
			wantLast(t, f, "A", price)
		}
		write(t, f, "A.csv", broken)
		prepare(t, f)
		_, err = f.Quote(t.Context(), "A")
		wantError(t, err, api.BadData)
		write(t, f, "A.csv", hourly)
		wantLast(t, f, "A", "11")

		must(t, os.Rename(filepath.Join(f.folder.path, "A.csv"), filepath.Join(f.folder.path, "B.csv")))
		_, err = f.Quote(t.Context(), "A")
		wantError(t, err, api.UnknownSymbol)
		wantLast(t, f, "B", "11")

		must(t, os.RemoveAll(f.folder.path))
		_, err = f.Symbols(t.Context())
		wantError(t, err, api.FeedUnavailable, "folder")
	}
}

func TestCallersShareOneLazyParse(t *testing.T) {
	f := open(t, map[string]string{"A.csv": hourly, "B.csv": hourly, "BAD.csv": broken})
	parses := afterEachRead(f, func(int64) error { return nil })
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			_, goodErr := f.Quote(t.Context(), "A")
			if _, badErr := f.Quote(t.Context(), "BAD"); goodErr != nil || badErr == nil {
				t.Errorf("got %v and %v", goodErr, badErr)
			}
		})
	}
	group.Wait()
	write(t, f, "C.csv", hourly)
	wantLast(t, f, "A", "11")
	if parses.Load() != 2 {
		t.Errorf("got %d parses of two files", parses.Load())
	}
}

func TestASlowParseHoldsUpNobodyElse(t *testing.T) {
	f := open(t, map[string]string{"SLOW.csv": hourly, "QUICK.csv": hourly})
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	parses := afterEachRead(f, func(count int64) error {
		if count == 1 {
			cancel()
			<-release
		}
		return nil
	})
	if _, err := f.Quote(ctx, "SLOW"); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	wantLast(t, f, "QUICK", "11")
	close(release)
	wantLast(t, f, "SLOW", "11")
	if parses.Load() != 2 {
		t.Errorf("got %d parses of two files", parses.Load())
	}
}

func TestAFileCaughtInMidWriteIsNotServed(t *testing.T) {
	f := open(t, map[string]string{"A.csv": flat(api.Day, 3, "0")})
	afterEachRead(f, func(count int64) error {
		if count > maxReads+1 {
			return nil
		}
		return os.WriteFile(filepath.Join(f.folder.path, "A.csv"),
			[]byte(flat(api.Day, 3+int(count), strconv.FormatInt(count, 10))), 0o600)
	})
	_, err := f.Quote(t.Context(), "A")
	wantError(t, err, api.BadData, "keeps changing")
	wantLast(t, f, "A", strconv.Itoa(maxReads+1))
}

func TestAFailedOpenIsTriedAgain(t *testing.T) {
	f := open(t, map[string]string{"A.csv": hourly})
	afterEachRead(f, func(count int64) error {
		if count > 1 {
			return nil
		}
		return &fs.PathError{Op: "open", Path: f.folder.path, Err: errors.New("too many open files")}
	})
	_, err := f.Quote(t.Context(), "A")
	wantError(t, err, api.BadData, "A.csv: too many open files")
	wantLast(t, f, "A", "11")
}

func TestAPanicInTheReaderIsThatFilesProblem(t *testing.T) {
	f := open(t, map[string]string{"A.csv": hourly})
	afterEachRead(f, func(int64) error { panic("out of range") })
	_, err := f.Quote(t.Context(), "A")
	wantError(t, err, api.BadData, "A.csv: ", "out of range")
}
