package download

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/platform/secretfile"
)

// header, with one feed's name on every row, is how a downloaded file is told from a user's own.
var header = []string{"time", "open", "high", "low", "close", "volume", "dividend", "split", "adj_close", "source"}

// row is a bar, with the corporate actions whose ex-date it holds. Each is 0 for none.
type row struct {
	indicators.Bar
	dividend, split float64
}

// numbers are in the header's order.
func (r *row) numbers() []*float64 {
	return []*float64{&r.Open, &r.High, &r.Low, &r.Close, &r.Volume, &r.dividend, &r.split}
}

// history is one feed's consecutive bars of a symbol, oldest first.
type history struct {
	symbol, source string
	zone           *time.Location
	rows           []row
	// more is set if the feed has earlier bars than were asked for.
	more     bool
	warnings []string
}

// readFile fails for any file that writeFile did not write.
func readFile(path string) (saved history, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return saved, err
	}
	if !info.Mode().IsRegular() {
		return saved, errors.New("it is not a plain file")
	}
	file, err := os.Open(path)
	if err != nil {
		return saved, err
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.ReuseRecord = true
	if cells, err := reader.Read(); err != nil || !slices.Equal(cells, header) {
		return saved, errors.New("it has other columns")
	}
	for line := 2; ; line++ {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) && line > 2 {
			return saved, nil
		}
		if err == nil {
			err = saved.parseRow(cells)
		}
		if err != nil {
			return saved, fmt.Errorf("line %d is not as it was written: %w", line, err)
		}
	}
}

func (h *history) parseRow(cells []string) error {
	layout := time.RFC3339
	if len(cells[0]) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	at, err := time.Parse(layout, cells[0])
	if err != nil {
		return err
	}
	parsed := row{Bar: indicators.Bar{Time: at.Unix()}}
	for i, number := range parsed.numbers() {
		*number, err = strconv.ParseFloat(cells[i+1], 64)
		if err != nil {
			return err
		}
	}
	source := cells[len(cells)-1]
	if count := len(h.rows); count > 0 && (source != h.source || parsed.Time <= h.rows[count-1].Time) {
		return errors.New("it does not continue the line before")
	}
	h.source, h.rows = source, append(h.rows, parsed)
	return nil
}

// writeFile replaces a file in one step, so that a reader never sees part of it.
func writeFile(path string, h history, timeframe api.Timeframe) error {
	mode := os.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode()
	}
	return secretfile.ReplaceWith(path, func(draft string) error {
		file, err := os.Create(draft)
		if err != nil {
			return err
		}
		return errors.Join(h.write(file, timeframe), file.Chmod(mode), file.Close())
	})
}

func (h *history) write(w io.Writer, timeframe api.Timeframe) error {
	layout, zone := h.timeFormat(timeframe)
	out := csv.NewWriter(bufio.NewWriterSize(w, 64<<10))
	cells := slices.Clone(header)
	_ = out.Write(cells) // the writer keeps its first error
	adjusted := h.adjustedCloses()
	for i, r := range h.rows {
		cells = append(cells[:0], time.Unix(r.Time, 0).In(zone).Format(layout))
		for _, number := range r.numbers() {
			cells = append(cells, strconv.FormatFloat(*number, 'f', -1, 64))
		}
		_ = out.Write(append(cells, strconv.FormatFloat(adjusted[i], 'f', -1, 64), h.source))
	}
	out.Flush()
	return out.Error()
}

// adjustedCloses are adjusted for later dividends too. They show a reader that the other prices are not.
func (h *history) adjustedCloses() []float64 {
	closes, factor := make([]float64, len(h.rows)), 1.0
	for i, r := range slices.Backward(h.rows) {
		closes[i] = r.Close * factor
		if i > 0 && r.dividend > 0 && r.dividend < h.rows[i-1].Close {
			factor *= 1 - r.dividend/h.rows[i-1].Close
		}
	}
	return closes
}

// timeFormat is the exchange's time with its offset. Bars that the feed stamps with
// their trading date, as its midnight in UTC, are written as that date.
func (h *history) timeFormat(timeframe api.Timeframe) (layout string, zone *time.Location) {
	if timeframe.Intraday() || slices.ContainsFunc(h.rows, func(r row) bool { return r.Time%api.Day != 0 }) {
		return time.RFC3339, h.zone
	}
	return time.DateOnly, time.UTC
}
