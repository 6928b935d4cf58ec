package barfiles_test

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/tickside/tickside/api"
	"github.com/tickside/tickside/internal/bench"
	"github.com/tickside/tickside/internal/trading/barfile"
	"github.com/tickside/tickside/internal/trading/barfile/barfiletest"
)

// firstMinute is the Unix time of the first intraday bar.
const firstMinute = 1600000020

// timedLayout is a way to write a file of bars. Its zero values give a plain file of one-minute bars.
type timedLayout struct {
	name, header string
	time         string // a layout of package time; if empty, Unix seconds
	unit         string // zeros after a Unix time
	zone         string // of the clocks, and given as the setting
	separator    byte
	end          string  // what follows the volume
	level        float64 // of the prices
	decimals     int     // -1 for as many as tell one float64 from the next

	daily, quoted, decimalComma, newestFirst, utf16 bool

	onPage bool // whether docs/performance.md shows it
}

func metaTrader5(name, zone string, utf16 bool) timedLayout {
	return timedLayout{
		name: name, header: "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n",
		time:      "2006.01.02\t15:04:05",
		separator: '\t', end: "\t0\t5\r\n", level: 1.1, decimals: 5, zone: zone, utf16: utf16,
	}
}

var timedLayouts = []timedLayout{
	{name: "MetaTrader 4 (CRLF)", header: "\r\n", time: "2006.01.02,15:04", end: "\r\n", level: 1.1, decimals: 5},
	metaTrader5("MetaTrader 5 (CRLF)", "", false),
	metaTrader5("MetaTrader 5 with a zone set", "Europe/Athens", false),
	metaTrader5("MetaTrader 5 in UTF-16", "", true),
	{name: "Unix seconds", onPage: true},
	{name: "Unix milliseconds, 8 decimals", unit: "000", level: 40_000, decimals: 8},
	{name: "ISO times", time: time.DateTime, onPage: true},
	{name: "ISO times, newest first", time: time.DateTime, newestFirst: true},
	{name: "ISO times in Z", time: time.RFC3339},
	{name: "ISO times with offsets", time: time.RFC3339, zone: "America/New_York"},
	{name: "Times that name their zone", time: time.DateTime + " America/New_York", zone: "America/New_York"},
	{name: "US dates with AM and PM", time: "1/2/2006 3:04 PM"},
	{name: "Quoted fields", time: time.DateTime, quoted: true},
	{
		name: "Semicolons, decimal commas", header: "Datum;Open;High;Low;Close;Volumen\r\n", time: "02.01.2006 15:04",
		separator: ';', end: "\r\n", decimalComma: true,
	},
	{name: "pandas, 17 digits", time: "2006-01-02 15:04:05-07:00", decimals: -1},
	{name: "Dates only, ten files of 100,000", time: time.DateOnly, daily: true},
}

var utf16 = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)

func (l *timedLayout) comma() byte { return cmp.Or(l.separator, ',') }

// write makes a file of a random walk, whose prices and volumes vary in width.
func (l *timedLayout) write(b *testing.B, rows int, zone *time.Location) []byte {
	start, step := int64(firstMinute), int64(api.Minute)
	if l.daily {
		start, step = 0, api.Day
	}
	if l.newestFirst {
		start, step = start+step*int64(rows), -step
	}
	quote := ""
	if l.quoted {
		quote = `"`
	}
	between, end := quote+string(l.comma())+quote, quote+cmp.Or(l.end, "\n")
	data := append(make([]byte, 0, 128*rows), cmp.Or(l.header, "time,open,high,low,close,volume\n")...)
	random, last := rand.New(rand.NewPCG(1, 1)), 1.0
	for i := range int64(rows) {
		data = append(data, quote...)
		if l.time == "" {
			data = append(strconv.AppendInt(data, start+step*i, 10), l.unit...)
		} else {
			data = time.Unix(start+step*i, 0).In(zone).AppendFormat(data, l.time)
		}
		open := last
		last += (1-last)/1000 + random.NormFloat64()/1000
		for _, price := range []float64{
			open, max(open, last) + random.Float64()/1000, min(open, last) - random.Float64()/1000, last,
		} {
			data = strconv.AppendFloat(append(data, between...), price*cmp.Or(l.level, 100), 'f', cmp.Or(l.decimals, 2),
				64)
			if l.decimalComma {
				data[bytes.LastIndexByte(data, '.')] = ','
			}
		}
		data = append(strconv.AppendInt(append(data, between...), int64(math.Exp(5+random.NormFloat64())), 10), end...)
	}
	if l.utf16 {
		var err error
		data, err = utf16.NewEncoder().Bytes(data)
		if err != nil {
			b.Fatal(err)
		}
	}
	return data
}

// split is encoding/csv reusing its record, and refusing stray quotes as we do. It cannot read
// UTF-16 without a decoder.
func (l *timedLayout) split(b *testing.B, data []byte) {
	var text io.Reader = bytes.NewReader(data)
	if l.utf16 {
		text = utf16.NewDecoder().Reader(text)
	}
	reader := csv.NewReader(text)
	reader.Comma, reader.ReuseRecord = rune(l.comma()), true
	for {
		if _, err := reader.Read(); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			b.Fatal(err)
		}
	}
}

// round is the CPU time that each reader took over a million rows.
type round struct{ theirs, ours time.Duration }

func (r round) ratio() float64 { return float64(r.ours) / float64(r.theirs) }

// medianRound gives the readers turns.
func (l *timedLayout) medianRound(b *testing.B) round {
	files, rows := 1, 1_000_000
	if l.daily { // a million days do not fit the years that are read
		files, rows = 10, 100_000
	}
	zone, err := time.LoadLocation(l.zone)
	if err != nil {
		b.Fatal(err)
	}
	data := l.write(b, rows, zone)
	timed := func(read func()) time.Duration {
		runtime.GC()
		before := bench.CPUTime(0)
		for range files {
			read()
		}
		return bench.CPUTime(0) - before
	}
	rounds := make([]round, 7)
	for i := range rounds {
		rounds[i].theirs = timed(func() { l.split(b, data) })
		rounds[i].ours = timed(func() {
			if file, err := barfiletest.Read(bytes.NewReader(data), barfile.Options{Zone: zone}); err != nil ||
				file.Bars.Len() != rows {
				b.Fatalf("%d bars: %v", file.Bars.Len(), err)
			}
		})
	}
	slices.SortFunc(rounds, func(x, y round) int { return cmp.Compare(x.ratio(), y.ratio()) })
	return rounds[len(rounds)/2]
}

// BenchmarkTableBarFiles repeats its own work: run it with -benchtime 1x.
func BenchmarkTableBarFiles(b *testing.B) {
	table := bench.NewTable(b, "bar-files", "1,000,000 rows", "`encoding/csv`", "Tickside", "Ratio")
	for _, layout := range timedLayouts {
		b.Run(layout.name, func(b *testing.B) {
			median := layout.medianRound(b)
			table.PageRowIf(layout.onPage, layout.name, bench.Time(median.theirs), bench.Time(median.ours),
				bench.Ratio(median.ours, median.theirs))
			if median.ratio() > 3 {
				b.Errorf("took %.2f times as long as encoding/csv; want at most 3", median.ratio())
			}
		})
	}
}
