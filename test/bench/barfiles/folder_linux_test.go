package barfiles_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/gateway"
	"github.com/tickside/tickside/gateway/client"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/platform/telemetry"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
	"github.com/tickside/tickside/internal/trading/barfile/formats"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// serveFolder starts a gateway on a folder, at a time after every bar that is written here.
func serveFolder(b *testing.B, dir string) *client.Client {
	const token = "a token for this benchmark alone"
	server, err := gateway.New(gateway.Options{
		Token: token, DataDir: dir, StateDir: b.TempDir(), Ephemeral: true,
		Recorder: telemetry.NewMetrics().Recorder("gateway", slog.LevelDebug),
		Now:      func() time.Time { return time.Date(2045, 1, 1, 0, 0, 0, 0, time.UTC) },
	})
	must(b, err)
	b.Cleanup(server.Stop)
	caller, err := client.NewClient(client.Options{
		URL: "http://embedded", Handler: server, Timeout: time.Minute,
		Token: func() (string, error) { return token, nil },
	})
	must(b, err)
	return caller
}

// timeAppends gives the time of the first call for a file, and the median of the calls that follow each new row.
func timeAppends(b *testing.B, rows int) (first, appended time.Duration) {
	path := filepath.Join(b.TempDir(), "BIG.csv")
	must(b, os.WriteFile(path, new(timedLayout).write(b, rows, time.UTC), 0o600))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(b, err)
	defer file.Close()
	caller := serveFolder(b, filepath.Dir(path))
	request := &api.HistoryRequest{Symbol: "BIG", Frequency: api.Timeframe{Seconds: api.Minute}}
	var times []time.Duration
	for i := range 22 {
		price := float64(100 + i)
		_, err := fmt.Fprintf(file, "%d,%.2f,%.2[2]f,%.2[2]f,%.2[2]f,1\n", firstMinute+(rows+i)*api.Minute, price)
		began := time.Now()
		history, callErr := client.Call(b.Context(), caller, api.GetHistory, request)
		times = append(times, time.Since(began))
		must(b, errors.Join(err, callErr))
		if last := history.Bars[len(history.Bars)-1]; last.Close != price {
			b.Fatalf("got %+v after the row at %v", last, price)
		}
		time.Sleep(100 * time.Millisecond)
	}
	return times[0], median(times[1:])
}

// timeListing gives the time to start on a folder and page through all its symbols.
func timeListing(b *testing.B, files int) time.Duration {
	dir, content := b.TempDir(), new(timedLayout).write(b, 1000, time.UTC)
	for i := range files {
		must(b, os.WriteFile(filepath.Join(dir, fmt.Sprintf("S%d.csv", i)), content, 0o600))
	}
	time.Sleep(time.Second)
	var times []time.Duration
	for range 5 {
		began := time.Now()
		caller, listed := serveFolder(b, dir), 0
		for request := (api.SymbolsRequest{}); listed == 0 || request.Cursor != ""; {
			page, err := client.Call(b.Context(), caller, api.EnumSymbols, &request)
			must(b, err)
			listed, request.Cursor = listed+len(page.Symbols), page.NextCursor
		}
		times = append(times, time.Since(began))
		if listed < files {
			b.Fatalf("listed %d symbols", listed)
		}
	}
	return median(times)
}

// BenchmarkTableBarFilesFolder repeats its own work: run it with -benchtime 1x.
func BenchmarkTableBarFilesFolder(b *testing.B) {
	table := bench.NewTable(b, "bar-folder", "Through the gateway", "Time", "Target")
	row := func(name string, took, target time.Duration) {
		table.Row(name, bench.Time(took), bench.Time(target))
		if took > target {
			b.Errorf("%s took %v; want at most %v", name, took, target)
		}
	}
	row("Starting, and listing 12,000 files of 1,000 rows", timeListing(b, 12_000), 500*time.Millisecond)
	first, appended := timeAppends(b, 10_000_000)
	table.Row("The first `get_history` on 10,000,000 rows", bench.Time(first), "")
	row("`get_history` after each row appended to them", appended, 20*time.Millisecond)
}

// parquetRow has the columns that pandas writes, each of which may be null.
type parquetRow struct {
	Open   float64 `parquet:"open,optional"`
	High   float64 `parquet:"high,optional"`
	Low    float64 `parquet:"low,optional"`
	Close  float64 `parquet:"close,optional"`
	Volume int64   `parquet:"volume,optional"`
	Time   int64   `parquet:"time,optional,timestamp(nanosecond)"`
}

// BenchmarkTableBarFilesParquet repeats its own work: run it with -benchtime 1x.
func BenchmarkTableBarFilesParquet(b *testing.B) {
	const count = 1_000_000
	table := bench.NewTable(b, "parquet", "1,000,000 rows", "Our CSV reader, CPU time", "Parquet", "Ratio")
	text := (&timedLayout{time: time.DateTime}).write(b, count, time.UTC)
	file, err := barfiletest.Read(bytes.NewReader(text), barfile.Options{})
	must(b, err)
	rows := make([]parquetRow, count)
	for i := range rows {
		bar := file.Bars.At(i)
		rows[i] = parquetRow{bar.Open, bar.High, bar.Low, bar.Close, int64(bar.Volume), bar.Time * 1e9}
	}
	timed := func(name string, content []byte) time.Duration {
		runtime.GC()
		before := bench.CPUTime(0)
		series, err := formats.Read(name, formats.InMemory(content), barfile.Options{})
		took := bench.CPUTime(0) - before
		if err != nil || series[0].Bars.At(count-1) != file.Bars.At(count-1) {
			b.Fatalf("%s was misread: %v", name, err)
		}
		return took
	}
	for _, codec := range []compress.Codec{&parquet.Snappy, &parquet.Zstd} {
		var packed bytes.Buffer
		must(b, parquet.Write(&packed, rows, parquet.Compression(codec)))
		var csvTimes, parquetTimes []time.Duration
		for range 7 {
			csvTimes = append(csvTimes, timed("A.csv", text))
			parquetTimes = append(parquetTimes, timed("A.parquet", packed.Bytes()))
		}
		ofCSV, ofParquet := median(csvTimes), median(parquetTimes)
		table.Row(codec.String(), bench.Time(ofCSV), bench.Time(ofParquet), bench.Ratio(ofParquet, ofCSV))
		if ofParquet > ofCSV {
			b.Errorf("Parquet took %v; want at most CSV's %v", ofParquet, ofCSV)
		}
	}
}
