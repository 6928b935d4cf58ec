package barfile_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/tickside/tickside/internal/barfile"
)

// BenchmarkRead reports, as x-csv, how many times longer Read takes than
// encoding/csv alone. It compares best runs, which a busy machine upsets least.
func BenchmarkRead(b *testing.B) {
	const rows = 1_000_000
	for _, form := range []struct {
		name, header, row string
		separator         rune
		stamp             func(at int64) string
	}{
		{"epoch", "time,open,high,low,close,volume\n", "%s,%.2f,%.2f,%.2f,%.2f,%d\n", ',',
			func(at int64) string { return strconv.FormatInt(at, 10) }},
		{"metatrader", "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n", "%s\t%.2f\t%.2f\t%.2f\t%.2f\t%d\t0\t5\r\n", '\t',
			func(at int64) string { return time.Unix(at, 0).UTC().Format("2006.01.02\t15:04:05") }},
	} {
		b.Run(form.name, func(b *testing.B) {
			data := []byte(form.header)
			for i := range int64(rows) {
				price := 1800 + 100*math.Sin(float64(i)/500)
				data = fmt.Appendf(data, form.row, form.stamp(1600000020+60*i), price, price+1.25, price-1.5, price+0.5, i*7919%5000)
			}
			bestCSV, bestRead := time.Hour, time.Hour
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				runtime.GC()
				bestCSV = min(bestCSV, timeSplitting(b, data, form.separator))
				runtime.GC()
				b.StartTimer()
				start := time.Now()
				if file, err := barfile.Read(bytes.NewReader(data), barfile.Options{}); err != nil || file.Bars.Len() != rows {
					b.Fatalf("%d bars: %v", file.Bars.Len(), err)
				}
				bestRead = min(bestRead, time.Since(start))
			}
			b.ReportMetric(float64(bestRead)/float64(bestCSV), "x-csv")
		})
	}
}

func timeSplitting(b *testing.B, data []byte, separator rune) time.Duration {
	start := time.Now()
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma, reader.ReuseRecord = separator, true
	for {
		if _, err := reader.Read(); errors.Is(err, io.EOF) {
			return time.Since(start)
		} else if err != nil {
			b.Fatal(err)
		}
	}
}
