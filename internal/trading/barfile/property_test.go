package barfile_test

import (
	"bytes"
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/indicators"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
)

// TestMain fixes the seed, so that a run repeats. -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

func drawBars(t *rapid.T, decimals int) (bars indicators.Bars) {
	step := pick[int64](t, "step", api.Minute, api.Hour, api.Day, api.Week)
	// From 1978: some earlier times in milliseconds also spell yyyymmddhhmm.
	at := rapid.Int64Range(2.6e8/step, 1.9e9/step).Draw(t, "start") * step
	base := rapid.Int64Range(100, 1e8).Draw(t, "base")
	for range rapid.IntRange(2, 30).Draw(t, "bars") {
		prices := make([]float64, 4)
		for i := range prices {
			prices[i] = float64(base+rapid.Int64Range(0, 50).Draw(t, "ticks")) / math.Pow10(decimals)
		}
		volume := float64(rapid.IntRange(0, 1e7).Draw(t, "volume"))
		bars.Append(indicators.Bar{
			Time: at, Open: prices[0], High: slices.Max(prices), Low: slices.Min(prices), Close: prices[1],
			Volume: volume,
		})
		at += step * pick[int64](t, "gap", 1, 1, 3)
	}
	return bars
}

// drawFile writes bars in a random dialect, and gives the options that describe it.
func drawFile(t *rapid.T, bars indicators.Bars, decimals int) (string, barfile.Options) {
	options := barfile.Options{DateOrder: "dmy", DecimalMark: pick(t, "mark", "point", "comma")}
	separator, mark, group := pick(t, "separator", ',', ';', '\t', '|'), ".", pick(t, "group", "", ",", " ", "'")
	if options.DecimalMark == "comma" {
		mark = ","
		if group == "," {
			group = "."
		}
		if separator == ',' {
			separator = ';'
		}
	}
	currency := pick(t, "currency", "", "$", "€ ")
	number := func(value float64, decimals int) string {
		whole, fraction, _ := strings.Cut(strconv.FormatFloat(value, 'f', decimals, 64), ".")
		for at := len(whole) - 3; at > 0; at -= 3 {
			whole = whole[:at] + group + whole[at:]
		}
		return strings.TrimSuffix(whole+mark+fraction, mark)
	}
	layout := pick(t, "times", "", "000", "000000", time.RFC3339, time.DateTime, time.RFC1123Z, "20060102 150405",
		"02/01/2006 15:04", "2.1.2006 15:04:05.000", "1/2/2006 3:04 PM", "Jan 2, 2006 15:04")
	if strings.HasPrefix(layout, "1/2") {
		options.DateOrder = "mdy"
	}
	var rows [][]string
	for i := range bars.Len() {
		bar := bars.At(i)
		row := []string{time.Unix(bar.Time, 0).UTC().Format(layout)}
		if strings.Trim(layout, "0") == "" {
			row[0] = fmt.Sprint(bar.Time, layout)
		}
		for _, price := range []float64{bar.Open, bar.High, bar.Low, bar.Close} {
			row = append(row, currency+number(price, decimals))
		}
		rows = append(rows, append(row, number(bar.Volume, 0)))
	}
	if rapid.Bool().Draw(t, "newest first") {
		slices.Reverse(rows)
	}
	rows = slices.Insert(rows, 0, strings.Fields(pick(t, "header",
		"Date Open High Low Close Volume", "t o h l c v", "DATUM ERÖFFNUNG HOCH TIEF SCHLUSS VOLUMEN")))
	order := rapid.Permutation([]int{0, 1, 2, 3, 4, 5}).Draw(t, "columns")
	var text strings.Builder
	text.WriteString(pick(t, "title", "", "Price history, 2024\n\n"))
	writer := csv.NewWriter(&text)
	writer.Comma, writer.UseCRLF = separator, rapid.Bool().Draw(t, "CRLF")
	for _, row := range rows {
		var cells []string
		for _, column := range order {
			cells = append(cells, row[column])
		}
		if err := writer.Write(cells); err != nil {
			t.Fatal(err)
		}
	}
	writer.Flush()
	return text.String(), options
}

func TestAnyDialectReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		decimals := rapid.IntRange(0, 5).Draw(t, "decimals")
		bars := drawBars(t, decimals)
		text, options := drawFile(t, bars, decimals)
		encoding := pick(t, "encoding", unicode.UTF8, unicode.UTF8BOM,
			unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM))
		encoded, err := encoding.NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		// Without its settings a file may be refused, but never misread.
		for _, given := range []barfile.Options{options, {}} {
			file, err := barfiletest.Read(strings.NewReader(encoded), given)
			if err != nil && given != options && strings.Contains(err.Error(), "; set --") {
				continue
			}
			if diff := cmp.Diff(bars, file.Bars); err != nil || diff != "" || file.Decimals != decimals {
				t.Fatalf("%s\nwith %+v: %v, %d decimals\n%s", text, given, err, file.Decimals, diff)
			}
		}
	})
}

func TestNumbersMatchStrconv(t *testing.T) {
	// Odd numbers above 2⁵³, halves above 2⁵² and quarters above 2⁵¹ lie midway between two floats.
	midway := rapid.StringMatching(`9[1-9][0-9]{13}[13579]\.0|[5-8][0-9]{15}\.(5|49|51)|3[0-9]{15}\.(25|75)`)
	anyDigits := rapid.StringMatching(`[0-9]{1,6}\.[0-9]{1,18}|[0-9]{1,20}|0\.[0-9]{17,21}`)
	shortest := rapid.Map(rapid.Float64Range(0.01, 1e6), func(x float64) string {
		return strconv.FormatFloat(x, 'f', -1, 64)
	})
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(rapid.OneOf(midway, anyDigits, shortest), 200, 200).Draw(t, "cells")
		text := header
		for i, cell := range cells {
			text += fmt.Sprintf("%d,%[2]s,%[2]s,-1,%[2]s,1\n", 1710513000+60*i, cell)
		}
		file, err := barfiletest.Read(strings.NewReader(text), barfile.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for i, cell := range cells {
			if want, err := strconv.ParseFloat(cell, 64); err != nil || file.Bars.Close[i] != want {
				t.Fatalf("%s was read as %v, want %v (%v)", cell, file.Bars.Close[i], want, err)
			}
		}
	})
}

func TestCutFileNeverGivesAWrongPrice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		decimals := rapid.IntRange(0, 5).Draw(t, "decimals")
		bars := drawBars(t, decimals)
		text, options := drawFile(t, bars, decimals)
		for end := strings.LastIndexByte(text[:len(text)-1], '\n') + 2; end < len(text); end++ {
			file, err := barfiletest.Read(strings.NewReader(text[:end]), options)
			if err != nil {
				continue
			}
			want := bars
			if file.Bars.Len() < bars.Len() { // the cut row was left out, which the file must say
				want = bars.Slice(0, bars.Len()-1)
				if file.Bars.Time[0] != bars.Time[0] {
					want = bars.Slice(1, bars.Len())
				}
				if len(file.Warnings) == 0 || file.EndProblem == "" {
					t.Fatalf("%s\nlost a row without saying so: %+v", text[:end], file)
				}
			}
			want.Volume = file.Bars.Volume // a cut volume cannot be told from a small one
			if diff := cmp.Diff(want, file.Bars); diff != "" {
				t.Fatalf("%s\n%s", text[:end], diff)
			}
		}
	})
}

// checkPromises fails if data is read into bars that break what Bars promises.
func checkPromises(t rapid.TB, data []byte) {
	file, err := barfiletest.Read(bytes.NewReader(data), barfile.Options{Zone: time.FixedZone("east", 3600)})
	if err != nil {
		return
	}
	if file.Bars.Len() == 0 || file.Timeframe.Nominal() < 0 {
		t.Fatalf("read %+v", file)
	}
	previous := int64(math.MinInt64)
	for i := range file.Bars.Len() {
		bar := file.Bars.At(i)
		sum := bar.Open + bar.High + bar.Low + bar.Close + bar.Volume
		if bar.Time <= previous || bar.Time > 1e11 || math.IsNaN(sum) || math.IsInf(sum, 0) || bar.High < bar.Low ||
			bar.Volume < 0 {
			t.Fatalf("bar %d is %+v", i, bar)
		}
		previous = bar.Time
	}
}

func allSamples() (samples []string) {
	for _, group := range []map[string]string{dailySamples, intradaySamples} {
		for _, sample := range group {
			samples = append(samples, lines(sample))
		}
	}
	for _, refusal := range refusals {
		samples = append(samples, refusal.text)
	}
	slices.Sort(samples)
	return samples
}

func TestDamagedFilesKeepPromises(t *testing.T) {
	samples := allSamples()
	rapid.Check(t, func(t *rapid.T) {
		data := []byte(pick(t, "sample", samples...))
		for range rapid.IntRange(1, 4).Draw(t, "edits") {
			from := rapid.IntRange(0, len(data)).Draw(t, "from")
			to := min(from+rapid.IntRange(0, 8).Draw(t, "length"), len(data))
			data = slices.Replace(data, from, to,
				[]byte(rapid.StringMatching(`[0-9,;.:"\n e-]{0,4}|.`).Draw(t, "insert"))...)
		}
		checkPromises(t, data)
	})
}

func FuzzRead(f *testing.F) {
	for _, sample := range allSamples() {
		f.Add([]byte(sample))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkPromises(t, data) })
}
