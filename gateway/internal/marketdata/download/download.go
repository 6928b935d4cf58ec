// Package download saves a feed's history as bar files, and brings them up to date.
package download

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway/internal/cache"
	"github.com/tickside/tickside/gateway/internal/marketdata"
	"github.com/tickside/tickside/gateway/internal/marketdata/feed"
	"github.com/tickside/tickside/gateway/internal/marketdata/files"
	"github.com/tickside/tickside/internal/platform/secretfile"
)

const (
	// DefaultBars is the most that a download with no start saves.
	DefaultBars = 100_000
	// overlapBars is how many of a file's newest bars an update fetches again, as a feed may revise them.
	overlapBars = 5
	// replacedFolder keeps a rewritten file that had bars which the feed no longer has.
	replacedFolder = "replaced"
)

// Request names a series.
type Request struct {
	Symbol    string
	Timeframe api.Timeframe
	// Start may be zero. It never shortens a file.
	Start api.Moment
	// Progress, if set, is told how much of a long download is done.
	Progress func(done, total int)
}

// Result describes a file after a download.
type Result struct {
	Path, Source string
	Bars, Added  int
	// First and Last are the times of its oldest and newest bars, as written in it.
	First, Last string
	Warnings    []string
}

// Folder is where files are saved.
type Folder struct {
	Dir string
	// Files serves Dir, and Market has every other feed.
	Files  feed.Feed
	Market marketdata.Market
}

// Download saves a series, or updates its file.
func (d Folder) Download(ctx context.Context, request Request) (Result, error) {
	ctx = cache.WithRefresh(ctx, true)
	f := &fetcher{Request: request, market: d.Market}
	saved, path, err := d.open(ctx, request.Symbol, request.Timeframe)
	if err == nil && saved.rows == nil {
		saved, path, err = d.openAsSpelled(ctx, f)
	}
	if err != nil {
		return Result{}, err
	}
	var updated history
	if saved.rows == nil {
		updated, err = f.fetch(ctx, request.Start, api.TimeLimit)
	} else {
		updated, err = d.update(ctx, f, saved, path)
	}
	if err != nil {
		return Result{}, err
	}
	if len(updated.rows) == 0 {
		return Result{}, fmt.Errorf("%s has no closed %s bars of it in that range", updated.source, request.Timeframe)
	}
	if !slices.Equal(updated.rows, saved.rows) {
		if err := writeFile(path, updated, request.Timeframe); err != nil {
			return Result{}, err
		}
	}
	return describe(request, path, updated, len(saved.rows)), nil
}

// openAsSpelled finds the feed that has the symbol, and opens the file under that feed's spelling of it.
func (d Folder) openAsSpelled(ctx context.Context, f *fetcher) (history, string, error) {
	query := feed.Query{Symbol: f.Symbol, Timeframe: f.Timeframe, To: api.TimeLimit, Limit: 1}
	series, _, err := f.market.Series(ctx, query, api.Moment{})
	if api.HasCode(err, api.UnknownSymbol) {
		err = errors.New("no feed has this symbol; name feeds with --feeds yahoo,binance or a broker with --config")
	}
	if err != nil {
		return history{}, "", err
	}
	symbol := f.Symbol
	if strings.EqualFold(series.Symbol, symbol) { // any other spelling would not be served under the user's
		symbol = series.Symbol
	}
	return d.open(ctx, symbol, f.Timeframe)
}

// open reads a series' file. It has no rows if there is none yet.
func (d Folder) open(ctx context.Context, symbol string, timeframe api.Timeframe) (history, string, error) {
	name := files.Name(symbol, timeframe)
	served, _ := d.Files.PriceHistory(ctx, symbol, feed.Latest) // it fails if there is no readable file
	for _, file := range served.Files {
		if strings.EqualFold(file.Name, name) {
			name = file.Name
		} else if file.Timeframe == timeframe {
			return history{}, "", fmt.Errorf(
				"%s already has its %s bars, and is left as it is; move it, or choose another folder with --data",
				file.Name, timeframe)
		}
	}
	path := filepath.Join(d.Dir, name)
	saved, err := readFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return saved, path, fmt.Errorf(
			"%s is not a downloaded file (%w), and is left as it is; move it, or choose another folder with --data",
			name, err)
	}
	return saved, path, nil
}

// update extends a file's bars at both ends, or fetches them all again if the feed has rescaled them.
func (d Folder) update(ctx context.Context, f *fetcher, saved history, path string) (history, error) {
	if !f.useOnly(saved.source) {
		return history{}, fmt.Errorf("%s came from the feed %q, which is not in use; add it with --feeds or --config",
			filepath.Base(path), api.Excerpt(saved.source))
	}
	kept := max(len(saved.rows)-overlapBars, 0)
	updated, err := f.fetch(ctx, momentOf(saved.rows[kept]), api.TimeLimit)
	if err != nil {
		return history{}, err
	}
	if !continues(saved.rows[kept:], updated.rows) {
		return d.rewrite(ctx, f, saved, path)
	}
	updated.rows = slices.Concat(saved.rows[:kept+1], updated.rows[1:])
	if f.Start.IsZero() || f.Start.First() >= saved.rows[0].Time {
		return updated, nil
	}
	older, err := f.fetch(ctx, f.Start, saved.rows[0].Time)
	if api.HasCode(err, api.Unsupported) || err == nil && len(older.rows) == 0 {
		return updated, nil // the feed does not reach so far back
	} else if err != nil {
		return history{}, err
	}
	if !continues(saved.rows[:1], older.rows[len(older.rows)-1:]) {
		return d.rewrite(ctx, f, saved, path)
	}
	updated.rows = slices.Concat(older.rows, updated.rows[1:])
	updated.warnings = api.MergeWarnings(updated.warnings, older.warnings)
	return updated, nil
}

// continues reports whether fetched rows may replace saved ones: they start with the
// same prices, reach at least as far, and bring no new split.
func continues(saved, fetched []row) bool {
	last := saved[len(saved)-1].Time
	if len(fetched) == 0 || fetched[len(fetched)-1].Time < last {
		return false
	}
	first := fetched[0].Bar
	first.Volume = saved[0].Volume
	return first == saved[0].Bar && !slices.ContainsFunc(fetched[1:], func(r row) bool {
		return r.split != 0 && !slices.ContainsFunc(saved, func(s row) bool { return s.Time == r.Time && s.split != 0 })
	})
}

func (d Folder) rewrite(ctx context.Context, f *fetcher, saved history, path string) (history, error) {
	start := momentOf(saved.rows[0])
	if !f.Start.IsZero() && f.Start.First() < start.First() {
		start = f.Start
	}
	fresh, err := f.fetch(ctx, start, api.TimeLimit)
	if err != nil || len(fresh.rows) == 0 {
		return fresh, err
	}
	if fresh.rows[len(fresh.rows)-1].Time < saved.rows[len(saved.rows)-1].Time {
		return history{}, fmt.Errorf("%s has later bars than %s has, and is left as it is",
			filepath.Base(path), saved.source)
	}
	warning := "The feed's history no longer matches the file, as after a split, so the file was rewritten."
	if fresh.rows[0].Time > saved.rows[0].Time {
		copied, err := d.keepCopy(path)
		if err != nil {
			return history{}, err
		}
		warning += " The feed no longer has its oldest bars, which are kept in " + copied + "."
	}
	fresh.warnings = append(fresh.warnings, warning)
	return fresh, nil
}

func (d Folder) keepCopy(path string) (copied string, err error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	copied = filepath.Join(d.Dir, replacedFolder, d.Market.Now().UTC().Format("20060102T150405"), filepath.Base(path))
	return copied, secretfile.Replace(copied, contents)
}

func describe(request Request, path string, h history, before int) Result {
	layout, zone := h.timeFormat(request.Timeframe)
	format := func(r row) string { return time.Unix(r.Time, 0).In(zone).Format(layout) }
	result := Result{
		Path: path, Source: h.source, Bars: len(h.rows), Added: max(len(h.rows)-before, 0),
		First: format(h.rows[0]), Last: format(h.rows[len(h.rows)-1]), Warnings: h.warnings,
	}
	if h.more {
		result.Warnings = append(result.Warnings, "The feed has earlier bars; ask for them with --start.")
	}
	// No market closes for as long as this, so a later first bar is not a holiday.
	longestClosure := 2*api.Week + request.Timeframe.Nominal()
	if !request.Start.IsZero() && h.rows[0].Time > request.Start.First()+longestClosure {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s has no bars before %s.", h.source, result.First))
	}
	return result
}
