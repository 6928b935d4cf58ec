package barfile

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// countingText counts the bytes that are read of it.
type countingText struct {
	*strings.Reader
	count int
}

func (c *countingText) ReadAt(p []byte, at int64) (int, error) {
	c.count += len(p)
	return c.Reader.ReadAt(p, at)
}

func sectionOf(text string) *io.SectionReader {
	return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text)))
}

// minuteRows writes rows from..to by a format whose arguments are the time, a price and the row's number.
func minuteRows(format, timeLayout string, from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		at := time.Date(2024, 1, 2, 0, i, 0, 0, time.UTC)
		fmt.Fprintf(&text, format, at.Format(timeLayout), 100+i%7, i)
	}
	return text.String()
}

var sameZones = cmp.Comparer(func(a, b *time.Location) bool { return a.String() == b.String() })

func TestExtendingEqualsReadingAgain(t *testing.T) {
	const plain = "%[1]s,%[2]d.25,110.5,90.5,%[2]d.75,%[3]d\n"
	for name, test := range map[string]struct {
		header, row, time string
		utf16             bool
	}{
		"plain":     {"time,open,high,low,close,volume\n", plain, time.RFC3339, false},
		"no header": {"", plain, time.DateTime, false},
		"UTF-16":    {"time,open,high,low,close,volume\n", plain, time.DateTime, true},
		"line breaks first": {
			"time,open,high,low,close,volume", "\n" + strings.TrimSpace(plain), time.DateTime, false,
		},
		"dividends":   {"t,o,h,l,c,dividend\n", plain, time.DateTime, false},
		"two symbols": {"symbol,t,o,h,l,c,v\n", "A," + plain + "B," + plain, time.DateTime, false},
	} {
		encode := func(text string) string { return text }
		if test.utf16 {
			encode = func(text string) string {
				encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
				return encoded
			}
		}
		random, count := rand.New(rand.NewPCG(1, 1)), 4000
		content := test.header + minuteRows(test.row, test.time, 0, count)
		text, err := ReadText(sectionOf(encode(content)), Options{})
		if err != nil {
			t.Fatal(name, err)
		}
		first := text.Series[0].Bars
		for range 8 {
			added := 1 + random.IntN(300)
			content, count = content+minuteRows(test.row, test.time, count, count+added), count+added
			var ok bool
			if text, ok = text.Extend(sectionOf(encode(content))); !ok {
				t.Fatalf("%s: not extended at row %d", name, count)
			}
		}
		want, err := ReadSeries(strings.NewReader(encode(content)), Options{})
		if diff := cmp.Diff(want, text.Series, sameZones); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
		if first.Len() != 4000 || first.At(3999) != want[0].Bars.At(3999) {
			t.Errorf("%s: the first version has changed", name)
		}
	}
}

// The date order is shown only in the middle of this file, which Extend does not parse.
func TestExtendingKeepsTheDateOrder(t *testing.T) {
	const row, layout = "%[1]s,%[2]d,110,90,%[2]d,%[3]d\n", "01/02/2006 15:04"
	const day, february = 24 * 60, 30 * 24 * 60
	content := minuteRows(row, layout, 0, 2*day) + minuteRows(row, layout, 20*day, 20*day+9) +
		minuteRows(row, layout, february+2*day, february+4*day)
	text, err := ReadText(sectionOf(content), Options{DateOrder: DayFirst})
	if err != nil {
		t.Fatal(err)
	}
	text, ok := text.Extend(sectionOf(content + "02/05/2024 00:00,1,1,1,1,1\n"))
	if !ok {
		t.Fatal("not extended")
	}
	times := text.Series[0].Bars.Time
	if got := time.Unix(times[len(times)-1], 0).UTC().Format(time.DateOnly); got != "2024-02-05" {
		t.Error(got)
	}
}

func TestOnlyNewRowsExtendAFile(t *testing.T) {
	const row = "%[1]s,%[2]d.25,110.5,90.5,%[2]d.75,%[3]d\n"
	rows := func(from, to int) string { return minuteRows(row, time.DateTime, from, to) }
	content, next := "t,o,h,l,c,v\n"+rows(0, 8000), rows(8000, 8001)
	for name, changed := range map[string]string{
		"a cut":                  content[:len(content)-100],
		"a changed middle row":   strings.Replace(content, ",4000\n", ",4001\n", 1) + next,
		"a changed last row":     strings.Replace(content, ",7999\n", ",79990\n", 1) + next,
		"an earlier time":        content + "2023-12-01 00:00:00,1,1,1,1,1\n",
		"the last time again":    content + strings.Replace(rows(7999, 8000), ",7999", ",5", 1),
		"a bad row":              content + "2024-03-01 00:00:00,x,1,1,1,1\n" + next,
		"different decimal mark": content + "2024-03-01 00:00:00,\"1,5\",2,1,2,1\n",
		"a second table's head":  content + "OTHER\nt,o,h,l,c,v\n" + next,
	} {
		text, err := ReadText(sectionOf(content), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if _, ok := text.Extend(sectionOf(changed)); ok {
			t.Errorf("%s passed for new rows", name)
		}
	}
}

func TestARowMayArriveInPieces(t *testing.T) {
	const row = "%[1]s,%[2]d.25,110.50,90.50,%[2]d.75,%[3]d\n"
	content, added := minuteRows(row, time.DateTime, 0, 4000), minuteRows(row, time.DateTime, 4000, 4001)
	text, err := ReadText(sectionOf(content), Options{})
	if err != nil {
		t.Fatal(err)
	}
	var volumes []*float64
	for length := range len(added) {
		var ok bool
		if text, ok = text.Extend(sectionOf(content + added[:length+1])); !ok {
			t.Fatalf("not extended by %q", added[:length+1])
		}
		switch got := text.Series[0]; {
		case got.Bars.Len() == 4001 && got.Bars.Close[4000] == 103.75:
			volumes = append(volumes, &got.Bars.Volume[4000])
		case got.Bars.Len() != 4000 || got.EndProblem == "" || len(got.Warnings) != 1:
			t.Fatalf("after %q: %d bars, %q", added[:length+1], got.Bars.Len(), got.Warnings)
		}
	}
	var seen []float64
	for _, volume := range volumes {
		seen = append(seen, *volume)
	}
	if got := text.Series[0]; fmt.Sprint(seen) != "[4 40 400 4000 4000]" || got.EndProblem != "" ||
		got.Warnings != nil {
		t.Errorf("got volumes %v and %q", seen, got.Warnings)
	}
}

func TestExtendingReadsABoundedPart(t *testing.T) {
	if testing.Short() {
		t.Skip("it writes 12 MB")
	}
	const row = "%[1]s,%[2]d.25,110.5,90.5,%[2]d.75,%[3]d\n"
	content := minuteRows(row, time.DateTime, 0, 230_000)
	text, err := ReadText(sectionOf(content), Options{})
	if err != nil {
		t.Fatal(err)
	}
	longer := &countingText{Reader: strings.NewReader(content + minuteRows(row, time.DateTime, 230_000, 230_001))}
	if _, ok := text.Extend(io.NewSectionReader(longer, 0, longer.Size())); !ok || longer.count > SampledBytes*11/10 {
		t.Errorf("read %d of %d bytes: %v", longer.count, longer.Size(), ok)
	}
}
